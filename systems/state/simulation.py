"""The physics' own state: columns bound, changes noticed, snapshots saved and loaded."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...ecs import ForceAccumulator, Resource, RigidBody, StateDerivative, Transform, World
from ...ecs.fields.component import ADDED, REMOVED, Rows
from ...kernels import WIDTH, allocate
from ...kernels.vectors import vec
from ..colliders.collider import Collider
from ..colliders.disabled import Disabled
from ..colliders.filters import CollisionGroup
from ..colliders.merged import compound_keys
from .bodies import ASLEEP, DISTURBED, FORCED, MOVED, RESHAPED, Bodies
from .changes import sort_bodies, take_in_changes
from .pairs import Pairs
from .shrinking import SHRINK_PERIOD, shrink
from .sleep_events import report_all_awake
from .stored_state import load_state, save_state, verify_state

MANY_BODIES = 400
"""Below this, handing a pass over the bodies to other threads costs more than it saves."""

ONE_PASS_INTEGRATORS = ("symplectic", "semi_implicit", "euler")
"""Those that run the force pass once a tick."""

_COLUMNS: dict[Any, str] = {
    Transform: "position rotation _previous_position _previous_rotation",
    RigidBody: "kind momentum angular_momentum _mass _center _inverse_mass _inverse_moments _axes _locks "
    "gravity_scale _spin_is_asked _sleep_is_asked",
    ForceAccumulator: "force torque _turning _body_force _body_torque _leverage",
}
_DERIVATIVE = {
    "velocity": "rate_of_position",
    "rotation_rate": "rate_of_rotation",
    "force": "net_force",
    "torque": "net_torque",
    "free": "is_free",
}
_RESHAPING = (ADDED, REMOVED, "kind", "center_of_mass")
_REPORTS_A_PAIR = 8  # it may be dropped with three, be made again, and give five more


class Simulation(Resource):
    """Contacts, sleep and the like: what a tick needs besides the components."""

    __setattr__ = object.__setattr__  # it has no fields to misspell, and is written in every tick

    def attach(self, world: World) -> Simulation:
        self._world = world
        self.bodies = Bodies(runaway=allocate(int, 1))
        self.pairs = Pairs(bodies=self.bodies, pair_count=1, contact_count=1)
        self.pairs.reserve(WIDTH, "pairs", "contacts", "active", "near")
        self._layout = -1
        self.dirty = False  # `changes` has something in it
        self._unpacked: list[Rows] = []  # rows whose collider has changed
        self._packed = np.zeros(0, np.int64)  # by row, the key of what `bodies.collider` stands for
        self._conditions: tuple[Any, ...] = ()  # the settings under which the sleepers fell asleep
        self.boxes_wanted = True  # some entity may have `needs_box`
        self.newly_placed = False  # some entity was spawned or moved from outside before this tick's pairs
        self._has_drag_factors = False
        self.restores = 0
        self.relink: Callable[[], None] | None = None  # set while `links` are out of date
        self.refilter: Callable[[], None] | None = None  # and while `exclusions` are
        self.sleep_asked = True  # some body may have been told to sleep
        self.contacts_are_open = False  # they have been found, and not yet solved
        self.has_dropped = False  # `exclusions.dropped` has something in it
        self._min_bounce_speed = 0.0
        self.after_restore: list[Callable[[], None]] = []
        watch = {
            kind: world.storage.store(kind).watchers
            for kind in (Transform, RigidBody, ForceAccumulator, Collider)
        }
        watch[Transform].append(lambda rows, _: self.touch(rows, MOVED))
        watch[RigidBody].append(self._body_changed)
        watch[ForceAccumulator].append(lambda rows, _: self.touch(rows, FORCED))
        watch[Collider].append(self._collider_changed)
        world.storage.store(Disabled).watchers.append(self._collider_changed)
        world.storage.asleep = self._asleep
        existing = world.storage.store(Transform).rows
        self._collider_changed(existing, ADDED)
        self.touch(existing, MOVED | FORCED)
        return self

    def touch(self, rows: Rows, change: int) -> None:
        """Note a change from outside. The next system to need the bodies takes it in."""
        if self._layout != self._world.storage.layout_version:
            self._bind()
        self.bodies.changes[rows] |= change
        self.dirty = True

    def _body_changed(self, rows: Rows, what: str) -> None:
        self.touch(rows, RESHAPED if what in _RESHAPING else DISTURBED)
        if what == "_sleep_is_asked":
            self.sleep_asked = True

    def _collider_changed(self, rows: Rows, _: str) -> None:
        self._unpacked.append(rows)
        self.touch(rows, RESHAPED)

    def _asleep(self, rows: Rows) -> Any:
        bodies = self.look()
        # Whether a written force wakes a body is known only once the tick has added them all up.
        return (bodies.activity[rows] == ASLEEP) & (bodies.changes[rows] & ~FORCED == 0)

    def look(self) -> Bodies:
        """The bodies as they are, for reading. Unlike `update`, this leaves the state and its hash alone."""
        world, bodies = self._world, self.bodies
        if self._layout != world.storage.layout_version:
            self._bind()
        bodies.rows = world.storage.slots.used
        if self._unpacked or bodies.shape_table.crowded:
            self._pack()
        if self.relink:
            relink, self.relink = self.relink, None
            relink()
        if self.refilter:
            refilter, self.refilter = self.refilter, None
            refilter()
        return bodies

    def _pack(self) -> None:
        storage, table = self._world.storage, self.bodies.shape_table
        column, rows = compound_keys(self._world), np.hstack([(), *self._unpacked]).astype(int)
        own = column[rows].tolist()
        keys = sorted(set(own))
        compounds = [storage.shared[key] for key in keys]
        if table.crowded or not table.has_layers_for(filter(None, compounds)):
            table.collect(set(column[column != 0].tolist()))
        packed = {key: table.add(it) if it else -1 for key, it in zip(keys, compounds, strict=True)}
        self.bodies.collider[rows] = [packed[key] for key in own]
        self._packed[rows], self._unpacked = column[rows], []

    def update(self, sort: bool = True) -> None:
        """Take in what has changed. Only systems of a tick may call this."""
        bodies = self.look()
        if self.dirty:
            self.make_room()
            self.boxes_wanted |= take_in_changes(self.pairs)
            self.dirty = False
        if sort and (bodies.lists_are_stale or self.pairs.active_is_stale):
            sort_bodies(self.pairs, False)

    def begin_tick(self) -> None:
        settings, bodies = self._world.settings, self.look()
        conditions = (*settings.gravity.tolist(), settings.tick_rate, settings.sleep, settings.air_density)
        if conditions != self._conditions:
            settings.gravity = settings.gravity  # an edit in place has not been checked
            self._set_conditions(conditions)
            self.touch(np.flatnonzero(np.asarray(bodies.activity) == ASLEEP), DISTURBED)
            if not settings.sleep:
                report_all_awake(self._world, bodies)
        if settings.min_bounce_speed != self._min_bounce_speed:
            self._min_bounce_speed = bodies.min_bounce_speed = settings.min_bounce_speed
        self.use_drag_factors(False)
        self.update(sort=False)
        if not self._world.tick % SHRINK_PERIOD:
            shrink(self.pairs)

    def use_drag_factors(self, wanted: bool) -> None:
        if wanted != self._has_drag_factors:
            self._has_drag_factors = self.bodies.has_drag_factors = wanted

    def _set_conditions(self, conditions: tuple[Any, ...]) -> None:
        self._conditions = conditions
        if conditions:
            self.bodies.gravity, self.bodies.dt = vec(conditions[:3]), 1.0 / conditions[3]

    def make_room(self, more_pairs: int = 0) -> None:
        pairs = self.pairs
        count = pairs.pair_count + more_pairs + 1
        if count > len(pairs.pairs) or _REPORTS_A_PAIR * count > len(pairs.reports):
            pairs.reserve(count, "pairs", "active", "near")
            held = pairs.reports[: pairs.report_count]
            pairs.reports = allocate(
                held.dtype, _REPORTS_A_PAIR * len(pairs.pairs)
            )  # untouched pages are free
            pairs.reports[: len(held)] = held

    def _bind(self) -> None:
        world, bodies = self._world, self.bodies
        for kind, names in _COLUMNS.items():
            for name in names.split():
                setattr(bodies, name.lstrip("_"), world.storage.columns(kind)[name])
        for name, alias in _DERIVATIVE.items():
            setattr(bodies, alias, world.storage.columns(StateDerivative)[name])
        bodies.ids, bodies.has_body = world.storage.slots.ids, world.storage.store(RigidBody).present
        bodies.disabled = world.storage.store(Disabled).present
        if len(bodies.exclusions.groups):
            bodies.exclusions.groups = world.storage.columns(CollisionGroup)["owner"]
        capacity = len(bodies.ids)
        bodies.reserve(capacity, "state", "activity", "changes", "motion", "constrained", "drag_factors")
        bodies.reserve(capacity, "collider", fill=-1)
        self._packed = np.concatenate([self._packed, np.zeros(capacity - len(self._packed), np.int64)])
        bodies.reserve(capacity + WIDTH, "moving", "awake", "free")
        self._layout = world.storage.layout_version

    def ecs_save(self) -> dict[str, Any]:
        if self._layout != self._world.storage.layout_version:
            self._bind()
        return save_state(self.pairs, self._world.storage.slots.used) | {"conditions": self._conditions}

    def ecs_load(self, data: dict[str, Any], world: World) -> None:
        if not hasattr(self, "_world"):
            raise ValueError("the snapshot needs an app that has the PhysicsPlugin")
        if self._layout != world.storage.layout_version:
            self._bind()
        rows = world.storage.slots.used
        load_state(self.pairs, data, rows, max(rows, self.bodies.rows))
        self.bodies.rows = rows
        if (conditions := tuple(data.get("conditions", ()))) is not self._conditions:
            self._set_conditions(conditions)
        changed = (compound_keys(world) != self._packed).nonzero()[0]
        self._unpacked = [changed] if len(changed) else []
        self.dirty = self.boxes_wanted = self.sleep_asked = self.bodies.lists_are_stale = True
        self.contacts_are_open, self.bodies.exclusions.dropped = False, np.zeros(0, np.int64)
        self.restores += 1
        for watcher in self.after_restore:
            watcher()

    def ecs_verify(self, world: World) -> None:
        verify_state(self.pairs, world.storage.slots.used, compound_keys(world) != 0)


def simulation(world: World) -> Simulation:
    """The world's simulation with every change taken in, for a system of the tick."""
    sim: Any = world.storage.resources[Simulation]
    if sim.dirty or sim._layout != world.storage.layout_version:
        sim.update()
    return sim


def simulation_of(world: World) -> Simulation:
    """The world's simulation as it stands, for code that may run between ticks."""
    sim: Any = world.storage.resources.get(Simulation)
    if sim is None:
        raise TypeError("this needs a world whose app has the PhysicsPlugin")
    return sim
