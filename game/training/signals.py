"""Numbers of the world, by dotted name: `pole.joint.speed`, `torso.velocity.x`, `*_knee.joint.effort`."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from ...ecs import App, Component, RigidBody, Transform
from ...geometry.values.validation import Floats
from ...kernels.vectors import Vec, as_array, length, quat, rotate, unrotate, vec
from ...levels.yaml.problems import describe, suggest
from ...systems import cast_rays

_SHORT = {
    **dict.fromkeys(("position", "rotation", "up"), Transform),
    **dict.fromkeys(("velocity", "angular_velocity"), RigidBody),
}
_MEMBERS = {"x": 0, "y": 1, "z": 2, "w": 3}
_UP = Vec(0.0, 1.0, 0.0)


class Selection:
    """One component of the entities whose names match, in the level's order. Those that go are left out."""

    def __init__(self, app: App, pattern: str, kind: type[Component]) -> None:
        self._world, self._kind = app.world, kind
        query = app.world.query(kind)
        self.names = [
            name for name in query.names if name and (name == pattern or fnmatchcase(name, pattern))
        ]
        if not self.names:
            hint = suggest(pattern, filter(None, query.names))
            raise ValueError(f"no entity with a {kind.ecs_key} is named {describe(pattern)}; {hint}")
        self._version, self._view, self.present = -1, None, np.ones(len(self.names), bool)

    @property
    def view(self) -> Any:
        """With one entity, its own component, which is cheaper than a query's."""
        world = self._world
        if self._version != world.storage.structure_version:
            self._version = world.storage.structure_version
            self.present = np.array([name in world and self._kind in world[name] for name in self.names])
            query, wanted = world.query(self._kind), set(self.names)
            chosen = query.where(np.array([name in wanted for name in query.names], bool))
            self._view = (
                next(iter(chosen))[self._kind] if len(self.names) == len(chosen) == 1 else chosen[self._kind]
            )
        return self._view

    def read(self, field: str) -> Floats:
        """A row for each entity; zeros for one that has gone."""
        values = np.asarray(getattr(self.view, field), float)
        if len(self.names) == 1 and self.present[0]:
            return values[None]
        if len(values) == len(self.names):
            return values
        whole = np.zeros((len(self.names), *values.shape[1:]))
        whole[self.present] = values
        return whole

    def write(self, field: str, values: Floats) -> None:
        view = self.view
        setattr(view, field, values[0] if len(self.names) == 1 and self.present[0] else values[self.present])


def _squeezed(rows: Floats) -> Floats:
    """Python's own arithmetic is far quicker than NumPy's on one vector."""
    return rows[0] if len(rows) == 1 else rows


class Signal:
    """A vector is measured from the entity named `origin`, and in the axes of the one named `frame`."""

    def __init__(self, app: App, name: str, origin: str | None = None, frame: str | None = None) -> None:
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
            raise ValueError(f"{kind.ecs_key} has no field {describe(self._field)}; {hint}")
        self._entities = Selection(app, ".".join(pattern), kind)
        self._origin, self._frame = (Selection(app, it, Transform) if it else None for it in (origin, frame))
        self._index = None if self._part in (None, "length") else int(_MEMBERS.get(self._part, self._part))
        self.writable = self._field in kind.ecs_public_fields and not (self._up or self._part == "length")
        try:
            self.size = len(values := self.read())
        except (TypeError, ValueError, IndexError):
            raise ValueError(f"{describe(name)} is not a number or a vector of them") from None
        if not np.isfinite(values).all():
            raise ValueError(f"{describe(name)} has no value: it is not set")

    def read(self) -> Floats:
        values = self._entities.read(self._field)
        if self._up:
            values = as_array(rotate(quat(_squeezed(values)), _UP)).reshape(-1, 3)
        if self._origin:
            values = values - self._origin.read("position")
        if self._frame:
            rotation = quat(_squeezed(self._frame.read("rotation")))
            values = as_array(unrotate(rotation, vec(_squeezed(values)))).reshape(-1, 3)
        if self._part == "length":
            return np.array(length(vec(_squeezed(values))), ndmin=1)
        return values.ravel() if self._index is None else values[:, self._index]

    def write(self, flat: Floats) -> None:
        if self._index is None and self.size == len(self._entities.names):
            values = flat
        elif self._index is None:
            values = flat.reshape(len(self._entities.names), -1)
        else:
            values = self._entities.read(self._field).copy()
            values[:, self._index] = flat
        self._entities.write(self._field, values)


class Rays:
    """From an entity's origin along directions in its own axes: each distance, as a share of the reach."""

    def __init__(self, app: App, name: str, directions: Any, reach: float) -> None:
        self._world, self._entities = app.world, Selection(app, name, Transform)
        self._directions, self._reach = vec(np.array(directions, float)), reach
        self.size = len(self.read())

    def read(self) -> Floats:
        world, found = self._world, []
        for name in self._entities.names:
            if name not in world:
                found.append(np.zeros(len(self._directions.x)))
                continue
            pose = world[name][Transform]
            directions = as_array(rotate(quat(pose.rotation), self._directions))
            hits = cast_rays(
                world, pose.position, directions, max_distance=self._reach, exclude=[world[name]]
            )
            found.append(np.minimum(hits.distance / self._reach, 1.0))
        return np.concatenate(found)
