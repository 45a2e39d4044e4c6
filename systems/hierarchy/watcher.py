"""Keeps hierarchies true through every edit: a write at once, an addition or removal when it is complete."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...ecs import Entity, RigidBody, Transform, World
from ...ecs.fields.component import ADDED, REMOVED, Rows
from ...ecs.fields.entity import ROW_MASK
from ...kernels.vectors import as_array
from ..colliders.collider import Collider
from ..colliders.disabled import Disabled
from . import bodies
from .component import Parent, Root
from .merging import has_dynamic_body
from .tree import compose, descendants, generations, parent_rows, pose_in, relative, root_row

_POSE = ("position", "rotation")
_GIVEN_BY = {"mass": "_given_mass", "center_of_mass": "_given_center", "inertia": "_given_inertia"}
_UNMOVED = {"position": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0)}


class HierarchyWatcher:
    """Watches one world. Whatever it notes is dealt with before the edit returns."""

    def __init__(self, world: World) -> None:
        storage = world.storage
        self._world, self._links, self._roots = world, storage.store(Parent), storage.store(Root)
        self._busy = False  # its own edits need no answer
        self._waiting = False  # for the end of a level's spawn
        self._despawning: set[int] = set()
        self._tops: list[int] = []  # of the subtrees that are being despawned; each goes last
        self._left: dict[int, bodies.Departure] = {}
        self._joined: list[int] = []
        self._placed: list[int] = []
        self._changed: dict[int, bool] = {}  # by root: whether its velocity stays as it was given
        watchers = {
            Parent: self._link,
            Transform: self._pose,
            Collider: self._collider,
            Disabled: self._collider,
            RigidBody: self._body,
        }
        for kind, answer in watchers.items():
            storage.store(kind).watchers.append(self._watcher(answer))
        storage.before_despawn.append(self._take_children)
        storage.after_structure.append(self._settle)

    def _watcher(self, answer: Callable[[np.ndarray, str], None]) -> Callable[[Rows, str], None]:
        def watch(rows: Rows, what: str) -> None:
            if self._links.count and not self._busy:
                related = np.atleast_1d(self._links.present[rows] | self._roots.present[rows])
                if related.any():
                    with self._editing():
                        answer(np.atleast_1d(rows)[related], what)
                    if what not in (ADDED, REMOVED):
                        self._settle()

        return watch

    @contextmanager
    def _editing(self) -> Generator[None]:
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    @contextmanager
    def in_bulk(self) -> Generator[None]:
        """Within the block, many children may be linked for the price of one rebuild of their root."""
        outer, self._waiting = self._waiting, True
        try:
            yield
        finally:
            self._waiting = outer
            self._settle()

    def _note(self, row: int, *, keep_velocity: bool = False) -> None:
        self._changed.setdefault(root_row(self._links, row), keep_velocity)

    def _link(self, rows: np.ndarray, what: str) -> None:
        if what == ADDED:
            self._joined += rows.tolist()
        elif what != REMOVED:
            self._fill_blanks(rows, [what], from_world=True)
            self._follow(rows)
            self._note_moved(rows)
        elif (row := rows.item()) not in self._despawning:
            self._left[row] = bodies.departure(self._world, row)

    def _pose(self, rows: np.ndarray, what: str) -> None:
        if what in _POSE:
            children = rows[self._links.present[rows]]
            self._measure(children, [what])
            self._carry(rows)
            self._note_moved(children)
        elif what == ADDED:
            self._placed += rows.tolist()

    def _collider(self, rows: np.ndarray, _: str) -> None:
        for row in rows.tolist():
            if row not in self._despawning:
                self._note(row)

    def _body(self, rows: np.ndarray, what: str) -> None:
        if what in (ADDED, REMOVED, "kind", *_GIVEN_BY):
            for name in _GIVEN_BY.values() if what == REMOVED else filter(None, [_GIVEN_BY.get(what)]):
                self._roots.columns[name][rows] = 0
            if what in (REMOVED, "kind"):
                self._links.columns["_dynamic"][rows] = False
            for row in rows.tolist():
                if row not in self._despawning:
                    self._note(row, keep_velocity=what == ADDED and not self._links.present[row])

    def _take_children(self, entity: Entity) -> None:
        row = entity.row
        if row in self._despawning or not (self._links.present[row] or self._roots.present[row]):
            return
        below = descendants(self._links, row)
        self._despawning.update([row, *below])
        self._tops.append(row)
        for child in reversed(below):
            self._world.storage.entity_at(child).despawn()
        if self._links.present[row]:
            self._note(row)

    def _note_moved(self, rows: np.ndarray) -> None:
        for row in rows.tolist():
            if bodies.motion_of(self._world, root_row(self._links, row)) and bodies.matters(
                self._world, [row, *descendants(self._links, row)]
            ):
                self._note(row)

    def _measure(self, rows: np.ndarray, names: Any) -> None:
        """Set these fields of the children's relative poses from their poses in the world."""
        pose = self._world.storage.columns(Transform)
        found = relative(pose_in(pose, parent_rows(self._links, rows)), pose_in(pose, rows))
        for name in names:
            self._links.columns[name][rows] = as_array(found[_POSE.index(name)])
            self._links.notify(rows, name)

    def _fill_blanks(self, rows: np.ndarray, names: Any, *, from_world: bool) -> None:
        for name in names:
            if len(blank := rows[np.isnan(self._links.columns[name][rows, 0])]):
                self._links.columns[name][blank] = _UNMOVED[name]
                if from_world:
                    self._measure(blank, [name])

    def _place(self, rows: np.ndarray) -> None:
        store = self._world.storage.store(Transform)
        outer = pose_in(store.columns, parent_rows(self._links, rows))
        for name, value in zip(_POSE, compose(outer, pose_in(self._links.columns, rows)), strict=True):
            store.columns[name][rows] = as_array(value)
            store.notify(rows, name)

    def _carry(self, rows: np.ndarray) -> None:
        for generation in generations(self._links, rows):
            self._place(generation)

    def _follow(self, rows: np.ndarray) -> None:
        self._place(rows)
        self._carry(rows)

    def _settle(self) -> None:
        noted = self._left or self._joined or self._placed or self._changed or self._despawning
        if not noted or self._busy or self._waiting:
            return
        ids = self._world.storage.slots.ids
        if any(ids[row] > 0 for row in self._tops):
            return
        self._despawning, self._tops = set(), []
        left, joined, placed, self._left, self._joined, self._placed = (
            self._left,
            self._joined,
            self._placed,
            {},
            [],
            [],
        )
        orphans = [
            row
            for row in joined
            if not self._world.storage.slots.holds(self._links.columns["entity"].item(row))
        ]
        joined = [row for row in joined if row not in orphans]
        try:
            with self._editing():
                self._links.columns["entity"][orphans] = 0
                for row, departure in left.items():
                    self._leave(row, departure)
                self._join(np.array(joined, int))
                if len(moved := np.setdiff1d(placed, joined).astype(int)):
                    self._pose(moved, "rotation")
                    self._pose(moved, "position")
                for root, keep_velocity in list(self._changed.items()):
                    self._rebuild(root, keep_velocity)
        finally:
            self._changed = {}
        for row in orphans:  # its parent was despawned earlier in the same stage
            self._world.storage.entity_at(row).despawn()

    def _rebuild(self, root: int, keep_velocity: bool) -> None:
        if self._world.storage.slots.ids[root] > 0 and not self._links.columns["entity"][root]:
            for row in descendants(self._links, root):
                bodies.hold(self._world, row)
            bodies.rebuild(self._world, root, keep_velocity=keep_velocity)

    def _leave(self, row: int, departure: bodies.Departure) -> None:
        """If it has a new parent already, it is for a moment without one."""
        column = self._links.columns["entity"]
        if (parent := column.item(row)) and root_row(self._links, parent & ROW_MASK) == departure.root:
            self._links.columns["_dynamic"][row] = departure.was_dynamic
            self._changed.setdefault(departure.root, False)
            return
        column[row] = 0
        bodies.release(self._world, row, departure)
        self._rebuild(departure.root, self._changed.pop(departure.root, False))
        column[row] = parent

    def _join(self, rows: np.ndarray) -> None:
        world, links = self._world, self._links
        if not len(rows):
            return
        stays = np.isnan(links.columns["position"][rows, 0]) & np.isnan(links.columns["rotation"][rows, 0])
        self._fill_blanks(rows[stays], _POSE, from_world=True)
        self._fill_blanks(rows, _POSE, from_world=False)
        if len(moved := rows[~stays & ~links.columns["_as_built"][rows]]):
            self._follow(moved)
        for row in rows.tolist():
            root, as_built = root_row(links, row), bool(links.columns["_as_built"][row])
            links.columns["_as_built"][row] = False
            sticks = not as_built and has_dynamic_body(world, row) and has_dynamic_body(world, root)
            pieces = [bodies.momenta(world, each) for each in (root, row)] if sticks else []
            bodies.dissolve(world, row)
            bodies.hold(world, row)
            members = [row] if as_built else [row, *descendants(links, row)]
            bodies.mark_members(world, root, members)
            if sticks:
                self._changed.pop(root, None)
                self._rebuild(root, False)
                bodies.share_momenta(world, root, pieces)
            elif as_built or (bodies.motion_of(world, root) and bodies.matters(world, members)):
                self._changed[root] = as_built or self._changed.get(root, False)


def hierarchy_watcher(world: World) -> HierarchyWatcher:
    return world.storage.scratch(HierarchyWatcher)
