"""The box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...kernels import Number, formula, select
from ...kernels.vectors import Vec, dot
from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats, lengths
from .primitive import (
    UP,
    Core,
    Dimension,
    FlowModel,
    Primitive,
    centered_bounds,
    register,
    signed,
    uniform_solid,
)
from .rays import clipped, entry, whole_line
from .shape import Shape
from .tessellation import Form, Model, Scale, make_model


@dataclass(frozen=True, eq=False, init=False)
class Box(Shape):
    """`size` is the full length of each side; one number makes a cube."""

    size: tuple[float, float, float]
    """Full lengths along x, y and z, in m."""

    def __init__(self, size: float | Sequence[float] | Floats) -> None:
        vars(self).update(size=lengths("size", size, 3))

    @property
    def bounds(self) -> Floats:
        return centered_bounds(*self.size) / 2

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        x, y, z = self.size
        return uniform_solid(
            density, x * y * z, ((y * y + z * z) / 12, (x * x + z * z) / 12, (x * x + y * y) / 12)
        )


def _core(box: Box) -> Core:
    x, y, z = box.size
    return Core((x / 2, y / 2, z / 2), 0.0, min(box.size) / 2, math.sqrt(x * x + y * y + z * z) / 2)


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    """The slab test."""
    interval = whole_line()
    for axis, offset in zip((Vec(1.0, 0.0, 0.0), UP, Vec(0.0, 0.0, 1.0)), half, strict=True):
        facing = axis * select(dot(axis, direction) < 0.0, 1.0, -1.0)
        interval = clipped(interval, origin, direction, facing, offset)
        interval = clipped(interval, origin, direction, -facing, offset)
    return entry(interval)


@cache
def _cube_model() -> Model:
    points, normals = [], []
    for axis in range(3):
        normal, u, v = np.roll(np.eye(3), -axis, axis=0)
        for sign in (1, -1):
            points += [sign * (normal + a * u) + b * v for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
            normals += [sign * normal] * 4
    triangles = (4 * np.arange(6)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return make_model(np.array(points), np.array(normals), triangles, Form.BOX)


@cache
def _cube_facets() -> Floats:
    square = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
    pair = np.array([[(0.5, *square[k]) for k in triangle] for triangle in ((0, 1, 2), (0, 2, 3))])
    near = np.concatenate([np.roll(pair, axis, axis=2) for axis in range(3)])
    return np.concatenate([near, -near[:, ::-1]])


def _model(box: Box, _: int) -> tuple[Model, Scale]:
    x, y, z = box.size
    return _cube_model(), (x / 2, y / 2, z / 2, 0.0)


def _flow(box: Box) -> FlowModel:
    x, y, z = box.size
    return FlowModel(_cube_facets(), box.size, area=(0.0, 0.0, (y * z, z * x, x * y)))


register(
    Primitive(
        Box,
        key="box",
        dimensions={"size": Dimension("Full lengths, m; one makes a cube.", 3)},
        core=_core,
        support=signed,
        ray_cast=_ray_cast,
        curved=False,
        drag_coefficient=1.05,
        model=_model,
        flow=_flow,
    )
)
