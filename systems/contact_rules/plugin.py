"""Keeps the simulation's exclusions in step with the groups and the ignored pairs."""

from __future__ import annotations

import numpy as np

from ...ecs import App, Plugin, RigidBody, World
from ...ecs.fields.component import ADDED, Rows
from ...ecs.fields.entity import ROW_MASK
from ..colliders.collider import Collider
from ..colliders.disabled import Disabled
from ..colliders.filters import CollisionGroup, IgnoreCollision
from ..hierarchy.carriers import carriers, watch_carriers
from ..state.bodies import RESHAPED, pair_key
from ..state.simulation import simulation_of
from .editing import apply_edits, list_contacts


class ContactRulesPlugin(Plugin):
    """For an app that has the rest of the physics."""

    def build(self, app: App) -> None:
        for component in (CollisionGroup, IgnoreCollision, Disabled):
            app.register(component)
        app.use_kernels(list_contacts, apply_edits, when=lambda _: False)
        _Watcher(app.world)


class _Watcher:
    def __init__(self, world: World) -> None:
        self._world, self._sim = world, simulation_of(world)
        self._groups, self._ignored = (
            world.storage.store(CollisionGroup),
            world.storage.store(IgnoreCollision),
        )
        self._groups.watchers.append(self._group_changed)
        self._ignored.watchers.append(self._pair_changed)
        self._watching = False
        self._sim.after_restore.append(self._outdate)
        self._outdate()

    def _outdate(self) -> None:
        self._sim.refilter = self._refilter

    def _group_changed(self, rows: Rows, _: str) -> None:
        self._outdate()
        self._sim.touch(rows, RESHAPED)

    def _pair_changed(self, rows: Rows, _: str) -> None:
        self._outdate()
        moves = self._world.storage.store(RigidBody).present
        for a, b in self._ends(np.atleast_1d(rows)).T.tolist():
            # Either side finds their pair, and a floor has many more.
            self._sim.touch(a if moves[a] else b, RESHAPED)

    def _collider_changed(self, _: Rows, what: str) -> None:
        """It may be in the slot of an entity that was ignored."""
        if what == ADDED and self._ignored.count:
            self._outdate()

    def _ends(self, rows: np.ndarray) -> np.ndarray:
        """Two arrays: the rows of the bodies that these keep apart, where both entities still exist."""
        columns, alive = self._ignored.columns, self._world.storage.slots.ids
        given = columns["entity"][rows]
        ids = np.stack([np.where(given == 0, alive[rows], given), columns["other"][rows]])
        ends = (ids & ROW_MASK)[:, (alive[ids & ROW_MASK] == ids).all(axis=0)]
        return carriers(self._world, ends.ravel()).reshape(2, -1)

    def _refilter(self) -> None:
        exclusions, nothing = self._sim.bodies.exclusions, np.zeros(0, np.int64)
        exclusions.groups = self._groups.columns["owner"] if self._groups.count else nothing
        exclusions.ignored = nothing
        if self._ignored.count:
            exclusions.ignored = np.unique(pair_key(*self._ends(self._ignored.rows)))
            if not self._watching:
                self._watching = True
                self._world.storage.store(Collider).watchers.append(self._collider_changed)
                watch_carriers(self._world, self._outdate)
