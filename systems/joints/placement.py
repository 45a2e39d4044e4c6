"""Where joints are now, and how their anchors and axes are fixed to their bodies. `rows` are the joints'."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ...ecs import Transform, World
from ...ecs.fields.component import Rows
from ...ecs.fields.entity import ROW_MASK
from ...kernels import I8, Column, Tables, formula, kernel, select
from ...kernels.elementary_functions import turn
from ...kernels.vectors import (
    IDENTITY,
    ZERO,
    Mat,
    Quat,
    Vec,
    as_array,
    conjugate,
    dot,
    length,
    quat,
    quaternion,
    rotate,
    tangents,
    transposed,
    unit,
    unrotate,
    vec,
)
from .kinds import HINGE, KINDS, PULLEY
from .kinds.coordinates import swing_and_twist, unwound

Columns: TypeAlias = dict[str, np.ndarray]

_X = Vec(1.0, 0.0, 0.0)
_APART = np.array([kind.apart for kind in KINDS])


class JointFrames(Tables):
    """For the angle of one joint, which games read in every tick."""

    rotation: Column[Quat]
    kind: Column[I8]
    a: Column[int]
    b: Column[int]
    frame_a: Column[Quat]
    frame_b: Column[Quat]
    position: Column[float]
    _layout: int  # of the world, when the columns were bound

    def __init__(self, _: World) -> None:
        super().__init__(_layout=-1)


def angle_of(world: World, columns: Columns, rows: Rows) -> Any:
    if type(rows) is not int:
        return Placement(world, columns, rows).angle()
    frames = world.storage.scratch(JointFrames)
    if frames._layout != world.storage.layout_version:
        frames._layout, columns = world.storage.layout_version, columns | world.storage.columns(Transform)
        for name in frames.field_names():
            setattr(frames, name, columns.get(f"_{name}", columns.get(name)))
    return read_angle(frames, rows)


@formula
def _angle(frame_a: Quat, frame_b: Quat, kind: Any, last: Any) -> Any:
    twist = swing_and_twist(conjugate(frame_a) * frame_b).twist
    return select(kind == HINGE, unwound(twist, last), twist)


@formula
def _turned(frames: JointFrames, id: int, frame: Quat) -> Quat:
    return select(id != 0, frames.rotation[id & ROW_MASK], IDENTITY) * frame


@kernel
def read_angle(frames: JointFrames, row: int) -> float:
    a, b = (
        _turned(frames, frames.a[row], frames.frame_a[row]),
        _turned(frames, frames.b[row], frames.frame_b[row]),
    )
    return _angle(a, b, frames.kind[row], frames.position[row])


KERNELS = (read_angle,)


class Placement:
    def __init__(self, world: World, columns: Columns, rows: Rows) -> None:
        self._poses, self._columns, self._rows = world.storage.columns(Transform), columns, rows

    def _cell(self, name: str) -> Any:
        column, rows = self._columns[name], self._rows
        return column.item(rows) if type(rows) is int and column.ndim == 1 else column[rows]

    def _put(self, name: str, value: Vec | Quat) -> None:
        self._columns[name][self._rows] = as_array(value) + 0.0

    def _pose(self, side: str) -> tuple[Vec, Quat]:
        ids = self._cell(side)
        pose = vec(self._poses["position"][ids & ROW_MASK]), quat(self._poses["rotation"][ids & ROW_MASK])
        if type(ids) is int:
            return pose if ids else (ZERO, IDENTITY)
        return select(ids != 0, pose, (ZERO, IDENTITY))

    def frame(self, side: str) -> Quat:
        return self._pose(side)[1] * quat(self._cell(f"_frame_{side}"))

    def anchor(self, side: str) -> Vec:
        position, rotation = self._pose(side)
        return position + rotate(rotation, vec(self._cell(f"_anchor_{side}")))

    def axis(self) -> Vec:
        return rotate(self.frame("a"), _X)

    def angle(self) -> Any:
        return _angle(self.frame("a"), self.frame("b"), self._cell("kind"), self._cell("_position"))

    def travel(self) -> Any:
        a, b, kind = self.anchor("a"), self.anchor("b"), self._cell("kind")
        travel = select(_APART[kind], length(b - a), dot(b - a, self.axis()))
        if not np.any(kind == PULLEY):
            return travel
        over_a, over_b = length(a - vec(self._cell("_wheel_a"))), length(b - vec(self._cell("_wheel_b")))
        return select(kind == PULLEY, over_a + self._cell("_gearing") * over_b, travel)

    def set_anchor(self, side: str, point: Any) -> None:
        """None stands for the origin of b; or, at each end of a rod or spring, for that of its own body."""
        position, rotation = self._pose(side)
        own = _APART[self._cell("kind")] & (self._cell(side) != 0)
        point = select(own, position, self._pose("b")[0]) if point is None else vec(point)
        self._put(f"_anchor_{side}", unrotate(rotation, point - position))

    def set_axis(self, axis: Any) -> None:
        x = unit(vec(axis / np.abs(axis).max(-1, keepdims=True)))
        self.set_frame(quaternion(transposed(Mat(x, *tangents(x)))))

    def set_frame(self, frame: Quat, sides: str = "ab") -> None:
        """The pose of now becomes that of angle 0, if both sides are set."""
        for side in sides:
            self._put(f"_frame_{side}", conjugate(self._pose(side)[1]) * frame)
        self._columns["_position"][self._rows] = self._columns["_positions"][self._rows] = 0.0

    def set_angle(self, angle: Any) -> None:
        self._put("_frame_b", quat(self._cell("_frame_b")) * turn(_X * (angle - self.angle())))
        self._columns["_position"][self._rows] = angle
