"""The sphere: a point with a convex radius."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ...kernels import Number, formula
from ...kernels.vectors import Vec
from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats, length
from .primitive import (
    RADIUS,
    Core,
    FlowModel,
    Primitive,
    centered_bounds,
    register,
    signed,
    uniform_solid,
)
from .rays import entry, through_ball
from .shape import Shape
from .tessellation import ball_facets, ball_model


@dataclass(frozen=True, eq=False)
class Sphere(Shape):
    """A solid ball."""

    radius: float
    """In m."""

    def __post_init__(self) -> None:
        vars(self).update(radius=length("radius", self.radius))

    @property
    def bounds(self) -> Floats:
        return centered_bounds(self.radius, self.radius, self.radius)

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r = self.radius
        return uniform_solid(density, 4 / 3 * math.pi * r * r * r, (0.4 * r * r,) * 3)


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    return entry(through_ball(origin, direction, rounding))


def _flow(sphere: Sphere) -> FlowModel:
    r = sphere.radius
    return FlowModel(ball_facets(), (r, r, r), area=(math.pi * r * r, 0.0, (0.0, 0.0, 0.0)), radius=r)


register(
    Primitive(
        Sphere,
        key="sphere",
        dimensions={"radius": RADIUS},
        core=lambda sphere: Core((0.0, 0.0, 0.0), sphere.radius, sphere.radius, 0.0),
        support=signed,
        ray_cast=_ray_cast,
        revolved=True,
        drag_coefficient=0.47,
        model=lambda sphere, sides: (ball_model(sides), (sphere.radius, sphere.radius, sphere.radius, 0.0)),
        flow=_flow,
    )
)
