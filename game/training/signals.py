"""Numbers of the world, by dotted name: `pole.joint.speed`, `torso.velocity.x`, `*_knee.joint.effort`."""

from __future__ import annotations

from fnmatch import fnmatchcase
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from ...ecs import App, Component, Query, RigidBody, Transform
from ...geometry.values.validation import Floats
from ...kernels.vectors import Vec, as_array, length, quat, rotate, unrotate, vec
from ...levels.yaml.problems import describe, suggest
from ...systems import cast_rays

Chosen: TypeAlias = np.ndarray | None
"""Some of the copies, by number; or all."""

_SHORT = {
    **dict.fromkeys(("position", "rotation", "up"), Transform),
    **dict.fromkeys(("velocity", "angular_velocity"), RigidBody),
}
_MEMBERS = {"x": 0, "y": 1, "z": 2, "w": 3}
_UP = Vec(0.0, 1.0, 0.0)


class Selection:
    """One component of the entities whose names match, in the level's order. Those that go are left out.

    In a world of several copies of the level, the last has the names, and the others' rows come before it.
    """

    def __init__(self, app: App, copies: int, pattern: str, kind: type[Component]) -> None:
        self._world, self._kind, self._copies = app.world, kind, copies
        query = app.world.query(kind)
        self.names = [
            name for name in query.names if name and (name == pattern or fnmatchcase(name, pattern))
        ]
        if not self.names:
            hint = suggest(pattern, filter(None, query.names))
            raise ValueError(f"no entity with a {kind.ecs_level_key} is named {describe(pattern)}; {hint}")
        self._version, self._alone, self._whole = -1, False, False
        self._rows, self._ids = np.zeros(0, np.intp), b""

    def _bind(self) -> None:
        world, ids = self._world, self._world.storage.slots.ids
        self._version = world.storage.structure_version
        if (
            self._whole
            and self._ids == ids[self._rows][world.storage.store(self._kind).present[self._rows]].tobytes()
        ):
            return  # they are all still there, as after most resets
        self._present = np.array([name in world and self._kind in world[name] for name in self.names])
        rows = np.array([world[name].row for name in compress(self.names, self._present)], np.intp)
        stride = world.storage.slots.used // self._copies
        self._rows = rows + stride * np.arange(1 - self._copies, 1)[:, None]
        self._whole, self._ids = bool(self._present.all()), ids[self._rows].tobytes()
        self._alone = (
            self._whole and self._rows.size == 1
        )  # one entity's own component is cheaper than a query's
        self._view = (
            world[self.names[0]][self._kind] if self._alone else Query(world, self._rows.ravel())[self._kind]
        )

    def view(self, chosen: Chosen = None) -> Any:
        if self._version != self._world.storage.structure_version:
            self._bind()
        if chosen is None or self._copies == 1:
            return self._view
        return Query(self._world, self._rows[chosen].ravel())[self._kind]

    def read(self, field: str, view: Any) -> Floats:
        """A row for each entity, copy by copy; zeros for one that has gone."""
        values = np.asarray(getattr(view, field), float)
        if self._whole:
            return values[None] if self._alone else values
        whole = np.zeros((len(self.names), *values.shape[1:]))
        whole[self._present] = values
        return whole

    def write(self, field: str, view: Any, values: Floats) -> None:
        setattr(view, field, values[0] if self._alone else values if self._whole else values[self._present])


def _squeezed(rows: Floats) -> Floats:
    """Python's own arithmetic is far quicker than NumPy's on one vector."""
    return rows[0] if len(rows) == 1 else rows


class Signal:
    """A vector is measured from the entity named `origin`, and in the axes of the one named `frame`."""

    def __init__(
        self, app: App, copies: int, name: str, origin: str | None = None, frame: str | None = None
    ) -> None:
        words = name.split(".")
        self._part = words.pop() if words[-1] in (*_MEMBERS, "length") or words[-1].isdecimal() else None
        if len(words) > 2 and words[-2] in app.components:
            kind, pattern = app.components[words[-2]], words[:-2]
        elif len(words) > 1 and words[-1] in _SHORT:
            kind, pattern = _SHORT[words[-1]], words[:-1]
        else:
            raise ValueError(
                f"expected ENTITY.COMPONENT.FIELD, such as pole.joint.speed, found {describe(name)}"
            )
        self._up = words[-1] == "up" and kind is Transform
        self._field = "rotation" if self._up else words[-1]
        if self._field.startswith("_") or not hasattr(kind, self._field):
            hint = suggest(self._field, [*kind.ecs_public_fields, *vars(kind)])
            raise ValueError(f"{kind.ecs_level_key} has no field {describe(self._field)}; {hint}")
        self._entities = Selection(app, copies, ".".join(pattern), kind)
        self._origin, self._frame = (
            Selection(app, copies, it, Transform) if it else None for it in (origin, frame)
        )
        self._index = None if self._part in (None, "length") else int(_MEMBERS.get(self._part, self._part))
        self._copies, self._count = copies, len(self._entities.names)
        if any(len(each.names) > 1 for each in (self._origin, self._frame) if each):
            raise ValueError("`from` and `in` each name one entity")
        self.writable = self._field in kind.ecs_public_fields and not (self._up or self._part == "length")
        try:
            self.size = (values := self.read()).shape[1]
        except (TypeError, ValueError, IndexError):
            raise ValueError(f"{describe(name)} is not a number or a vector of them") from None
        if not np.isfinite(values).all():
            raise ValueError(f"{describe(name)} has no value: it is not set")

    def read(self, chosen: Chosen = None) -> Floats:
        """A row for each copy."""
        values = self._entities.read(self._field, self._entities.view(chosen))
        if self._up:
            values = as_array(rotate(quat(_squeezed(values)), _UP)).reshape(-1, 3)
        if self._origin:
            values = values - self._origin.read("position", self._origin.view(chosen)).repeat(self._count, 0)
        if self._frame:
            rotation = quat(
                _squeezed(self._frame.read("rotation", self._frame.view(chosen)).repeat(self._count, 0))
            )
            values = as_array(unrotate(rotation, vec(_squeezed(values)))).reshape(-1, 3)
        if self._part == "length":
            values = np.asarray(length(vec(_squeezed(values))))
        elif self._index is not None:
            values = values[:, self._index]
        return values.reshape(self._copies if chosen is None else len(chosen), -1)

    def write(self, rows: Floats, chosen: Chosen = None, *, adding: bool = False) -> None:
        view = self._entities.view(chosen)
        values = rows.ravel() if self.size == self._count else rows.reshape(-1, self.size // self._count)
        if adding or self._index is not None:
            given, values = values, self._entities.read(self._field, view).copy()
            part = values if self._index is None else values[:, self._index]
            part[:] = part + given if adding else given
        self._entities.write(self._field, view, values)


class Rays:
    """From an entity's origin along directions in its own axes: each distance, as a share of the most."""

    def __init__(self, app: App, name: str, directions: Any, max_distance: float) -> None:
        self._world, self._entities = app.world, Selection(app, 1, name, Transform)
        self._directions, self._max_distance = vec(np.array(directions, float)), max_distance
        self.size = self.read().shape[1]

    def read(self) -> Floats:
        world, found = self._world, []
        for name in self._entities.names:
            if name not in world:
                found.append(np.zeros(len(self._directions.x)))
                continue
            pose = world[name][Transform]
            directions = as_array(rotate(quat(pose.rotation), self._directions))
            hits = cast_rays(
                world, pose.position, directions, max_distance=self._max_distance, exclude=[world[name]]
            )
            found.append(np.minimum(hits.distance / self._max_distance, 1.0))
        return np.concatenate(found)[None]
