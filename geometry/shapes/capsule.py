"""The capsule: a segment along y with a convex radius."""

from __future__ import annotations

import math

from ...kernels import Number, formula, select
from ...kernels.vectors import Vec
from ..mass.properties import DEFAULT_DENSITY, MassProperties
from .primitive import (
    HEIGHT,
    RADIUS,
    UP,
    Core,
    FlowModel,
    Primitive,
    Revolved,
    register,
    signed,
    uniform_solid,
)
from .rays import MISS, RayInterval, entry, through_ball, through_tube
from .tessellation import Model, Scale, ball_facets, ball_model


class Capsule(Revolved):
    """A cylinder with a hemisphere on each end. `height` includes both."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.height < 2 * self.radius:
            raise ValueError(
                f"height is from end to end, so it must be at least twice the radius ({2 * self.radius:g}), "
                f"not {self.height:g}"
            )

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, side = self.radius, self.height - 2 * self.radius
        tube, ball = math.pi * r * r * side, 4 / 3 * math.pi * r * r * r
        # A hemisphere's centre of mass lies 3r/8 beyond the end of the tube.
        across = tube * (r * r / 4 + side * side / 12) + ball * (0.4 * r * r + side * (side / 4 + 3 * r / 8))
        along = (tube / 2 + 0.4 * ball) * r * r
        volume = tube + ball
        return uniform_solid(density, volume, (across / volume, along / volume, across / volume))


def _core(capsule: Capsule) -> Core:
    r, half_side = capsule.radius, capsule.height / 2 - capsule.radius
    return Core((0.0, half_side, 0.0), r, r, half_side)


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    tube = through_tube(origin, direction, rounding, half.y)
    first, normal = select(tube.enter <= tube.leave, tube.enter, MISS), tube.normal
    for end in (UP * half.y, UP * -half.y):
        ball = through_ball(origin - end, direction, rounding)
        first, normal = select(ball.enter <= first, (ball.enter, ball.normal), (first, normal))
    return entry(RayInterval(first, MISS, normal))


def _model(capsule: Capsule, sides: int) -> tuple[Model, Scale]:
    r = capsule.radius
    return ball_model(sides), (r, r, r, capsule.height / 2 - r)


def _flow(capsule: Capsule) -> FlowModel:
    r, stretch = capsule.radius, capsule.height / 2 - capsule.radius
    return FlowModel(ball_facets(), (r, r, r), stretch, (math.pi * r * r, 4 * r * stretch, (0.0, 0.0, 0.0)))


register(
    Primitive(
        Capsule,
        key="capsule",
        dimensions={"radius": RADIUS, "height": HEIGHT},
        core=_core,
        support=signed,
        ray_cast=_ray_cast,
        revolved=True,
        drag_coefficient=0.8,
        model=_model,
        flow=_flow,
    )
)
