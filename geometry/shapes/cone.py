"""The cone."""

from __future__ import annotations

import math
from functools import cache

from ...kernels import Number, formula, maximum, minimum, select, sqrt
from ...kernels.vectors import Vec, dot, unit
from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats
from .primitive import (
    HEIGHT,
    RADIUS,
    UP,
    Core,
    FlowModel,
    Primitive,
    Revolved,
    radial,
    register,
    uniform_solid,
)
from .rays import MISS, RayInterval, clipped, entry
from .tessellation import FLAT_BASE, Form, Model, Scale, lathe_facets, lathe_model


class Cone(Revolved):
    """Its tip is up. The origin is halfway up, a quarter of the height above the centre of mass."""

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, h = self.radius, self.height
        across = 3 * r * r / 20 + 3 * h * h / 80
        return uniform_solid(density, math.pi * r * r * h / 3, (across, 0.3 * r * r, across), center_y=-h / 4)


def _core(cone: Cone) -> Core:
    r, h = cone.radius, cone.height
    return Core(
        (r, h / 2, r), 0.0, min(h / 2, r * h / math.sqrt(r * r + h * h)), math.sqrt(r * r + h * h / 4)
    )


@formula
def _support(half: Vec, direction: Vec) -> Vec:
    rim, up = radial(direction) * half.x, Vec(0.0, half.y, 0.0)
    return select(dot(up, direction) > dot(rim - up, direction), up, rim - up)


@formula
def _ray_cast(half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    radius, half_height = half.x, half.y
    # From the point of the line nearest the tip, the side is a t² + 2 b t + c = 0, negative inside.
    shift = -dot(origin - UP * half_height, direction)
    p, slope = origin - UP * half_height + direction * shift, radius / (2.0 * half_height)
    form = Vec(1.0, -slope * slope, 1.0)
    a, b, c = dot(direction * form, direction), dot(p * form, direction), dot(p * form, p)
    discriminant = b * b - a * c
    root = sqrt(maximum(discriminant, 0.0))
    q = -(b + select(b < 0.0, -root, root))
    by_a = select(a == 0.0, select(q < 0.0, -MISS, MISS), q / select(a == 0.0, 1.0, a))
    by_c = c / select(q == 0.0, 1.0, q)
    near, far = minimum(by_a, by_c), maximum(by_a, by_c)
    # A steep line is inside the double cone beyond both roots; only the lower half counts.
    steep = select(direction.y < 0.0, (far, MISS), (-MISS, near))
    enter, leave = select(a < 0.0, steep, select(discriminant >= 0.0, (near, far), (MISS, -MISS)))
    outward = unit((p + direction * enter) * Vec(1.0, 0.0, 1.0))
    side = RayInterval(enter + shift, leave + shift, unit(outward + UP * slope))
    side = clipped(side, origin, direction, -UP, half_height)
    below_tip = origin.y + direction.y * side.enter <= half_height * (1.0 + 1e-9)
    return entry(RayInterval(side.enter, select(below_tip, side.leave, -MISS), side.normal))


@cache
def _unit_model(sides: int) -> Model:
    # Several rings, or the normals of the tip would streak all the way down.
    rings = [(r, 1 - 2 * r, 2, 1, 0) for r in (1, 0.5, 0.2, 0.05, 0)]
    return lathe_model([*FLAT_BASE[:2], *rings], sides, Form.OTHER)


def _model(cone: Cone, sides: int) -> tuple[Model, Scale]:
    return _unit_model(sides), (cone.radius, cone.height / 2, cone.radius, 0.0)


@cache
def _unit_facets() -> Floats:
    return lathe_facets([(0.0, -1.0), (1.0, -1.0), (0.0, 1.0)])


def _flow(cone: Cone) -> FlowModel:
    r, h = cone.radius, cone.height
    return FlowModel(_unit_facets(), (r, h / 2, r))


register(
    Primitive(
        Cone,
        key="cone",
        dimensions={"radius": RADIUS, "height": HEIGHT},
        core=_core,
        support=_support,
        ray_cast=_ray_cast,
        revolved=True,
        drag_coefficient=0.7,
        model=_model,
        flow=_flow,
    )
)
