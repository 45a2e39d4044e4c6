"""The plane: a half-space, and the one primitive that is unbounded."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...kernels import Number, formula
from ...kernels.vectors import Vec
from ..values.validation import Floats
from .primitive import UP, Core, Primitive, register
from .rays import clipped, entry, whole_line
from .shape import Shape
from .tessellation import Form, Model, lathe_model


@dataclass(frozen=True, eq=False)
class Plane(Shape):
    """The half-space below y = 0."""

    @property
    def bounds(self) -> Floats:
        return np.array([[-np.inf, -np.inf, -np.inf], [np.inf, 0.0, np.inf]])


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    return entry(clipped(whole_line(), origin, direction, UP, 0.0))


@cache
def _disc() -> Model:
    """Rings that shrink toward the middle, which the shader puts under the eye: huge triangles jitter."""
    return lathe_model([(r, 0, 0, 1, 0) for r in (1, 0.1, 0.01, 0.001, 0)], 12, Form.PLANE)


register(
    Primitive(
        Plane,
        key="plane",
        dimensions={},
        core=lambda _: Core((math.inf, math.inf, math.inf), 0.0, math.inf, math.inf),
        support=None,
        ray_cast=_ray_cast,
        curved=False,
        model=lambda _, sides: (_disc(), (1.0, 1.0, 1.0, 0.0)),
    )
)
