"""The cylinder."""

from __future__ import annotations

import math
from functools import cache

from ...kernels import Number, formula, select
from ...kernels.vectors import Vec, dot
from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats
from .primitive import (
    HEIGHT,
    RADIUS,
    Core,
    FlowModel,
    Primitive,
    Revolved,
    radial,
    register,
    uniform_solid,
)
from .rays import entry, through_tube
from .tessellation import FLAT_BASE, Form, Model, Scale, lathe_facets, lathe_model


class Cylinder(Revolved):
    """A round cylinder along y. `height` is from end to end."""

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, h = self.radius, self.height
        across = r * r / 4 + h * h / 12
        return uniform_solid(density, math.pi * r * r * h, (across, r * r / 2, across))


def _core(cylinder: Cylinder) -> Core:
    r, h = cylinder.radius, cylinder.height
    return Core((r, h / 2, r), 0.0, min(r, h / 2), math.sqrt(r * r + h * h / 4))


@formula
def _support(half: Vec, direction: Vec) -> Vec:
    rim, up = radial(direction) * half.x, Vec(0.0, half.y, 0.0)
    return select(dot(rim + up, direction) > dot(rim - up, direction), rim + up, rim - up)


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    return entry(through_tube(origin, direction, half.x, half.y))


@cache
def _unit_model(sides: int) -> Model:
    return lathe_model([*FLAT_BASE, (1, 1, 1, 0, 0), (1, 1, 0, 1, 0), (0, 1, 0, 1, 0)], sides, Form.TURNED)


def _model(cylinder: Cylinder, sides: int) -> tuple[Model, Scale]:
    return _unit_model(sides), (cylinder.radius, cylinder.height / 2, cylinder.radius, 0.0)


@cache
def _unit_facets() -> Floats:
    return lathe_facets([(0.0, -1.0), (1.0, -1.0), (1.0, 1.0), (0.0, 1.0)])


def _flow(cylinder: Cylinder) -> FlowModel:
    r, h = cylinder.radius, cylinder.height
    return FlowModel(_unit_facets(), (r, h / 2, r), area=(0.0, 2 * r * h, (0.0, math.pi * r * r, 0.0)))


register(
    Primitive(
        Cylinder,
        key="cylinder",
        dimensions={"radius": RADIUS, "height": HEIGHT},
        core=_core,
        support=_support,
        ray_cast=_ray_cast,
        revolved=True,
        drag_coefficient=0.9,
        model=_model,
        flow=_flow,
    )
)
