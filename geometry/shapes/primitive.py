"""Primitives: the shapes that a few numbers describe, each centred on its origin with its axis along y.

A primitive's file defines its class and calls `register`. Collision, queries, levels, drawing, wind and water
all go by that record. docs/shapes.md, "Adding a shape", has the steps.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...kernels import Number, formula, select
from ...kernels.vectors import ONES, Vec, as_array, dot, unit, vec
from ..mass.properties import MassProperties
from ..values.validation import Floats, length, positive
from .shape import Shape
from .tessellation import Model, Scale, ball_facets, ball_model, make_model

UP = Vec(0.0, 1.0, 0.0)

_FLOW_SIDES, _FLOW_RINGS = 32, 8  # of a surface made from a support function: within 1% of a ball's area


class Core(NamedTuple):
    """A convex shape as kernels know it: a core, with a convex radius added all round. In metres."""

    half: tuple[float, float, float]  # the half extents of the core's AABB, about the origin
    rounding: float  # the convex radius
    inner: float  # half the shape's least width, with the rounding
    outer: float  # the radius of the core's bounding sphere about the origin


class Dimension(NamedTuple):
    """A level key that holds a length; or, if `axes` is above 1, one for each or one for them all."""

    doc: str
    axes: int = 1


RADIUS = Dimension("m.")
HEIGHT = Dimension("From end to end, along y, m.")


class FlowModel(NamedTuple):
    """What wind and water need: a closed surface, and the projected area where that has a closed form."""

    # The surface is `facets`, times `scale`, with its upper and lower halves then drawn `stretch` apart each.
    facets: Floats  # (n, 3, 3), counter-clockwise from outside
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    stretch: float = 0.0
    # (disc, tube, faces): along a unit vector u the area is disc + tube |u × ŷ| + faces · |u|.
    area: tuple[float, float, tuple[float, float, float]] | None = None
    radius: float | None = None  # of the bounding sphere about the centroid, if not the surface's own


@dataclass(frozen=True)
class Primitive:
    """All that the engine needs of a primitive besides its class, which has the bounds and the mass."""

    shape: type[Shape]
    key: str  # its name in levels
    dimensions: dict[str, Dimension]  # its level keys, which are its constructor's arguments
    core: Callable[[Any], Core]
    # Formulas, in the shape's own frame. A plane alone has no support function.
    support: Callable[[Vec, Vec], Vec] | None  # (half, direction of any length): the core's farthest point
    ray_cast: Callable[[Vec, float, Vec, Vec], tuple[Number, Vec]]  # (half, rounding, origin, direction)
    curved: bool = True  # it can roll, so its contact points are found afresh more often
    revolved: bool = False  # a turn about y leaves it unchanged
    drag_coefficient: float = 0.8  # typical at Reynolds numbers from 10⁴ to 10⁵, averaged over its facings
    # Without these, both surfaces are made from the support function.
    model: Callable[[Any, int], tuple[Model, Scale]] | None = None  # (shape, sides of a circle)
    flow: Callable[[Any], FlowModel] | None = None

    def model_of(self, shape: Shape, sides: int) -> tuple[Model, Scale]:
        return (
            self.model(shape, sides) if self.model else (_sampled_model(shape, sides), (1.0, 1.0, 1.0, 0.0))
        )

    def flow_of(self, shape: Shape) -> FlowModel:
        if self.flow:
            return self.flow(shape)
        directions = ball_facets(_FLOW_SIDES, _FLOW_RINGS)
        return FlowModel(_sample(shape, directions.reshape(-1, 3))[0].reshape(directions.shape))


_registered: dict[type, Primitive] = {}


def register(primitive: Primitive) -> None:
    """Call it as `polhode.geometry` is imported: the kernels' dispatch is laid out after that, once."""
    _registered[primitive.shape] = primitive


def primitives() -> list[Primitive]:
    """In the order of their keys."""
    return sorted(_registered.values(), key=lambda primitive: primitive.key)


def primitive_of(shape: object) -> Primitive | None:
    """None for a hull, a mesh or a heightfield."""
    for base in type(shape).__mro__:
        if base in _registered:
            return _registered[base]
    return None


def _sample(shape: Shape, on_ball: Floats) -> tuple[Floats, Floats]:
    """Points of the surface and their normals: those of a unit ball that is stretched to the shape's AABB."""
    primitive: Any = primitive_of(shape)
    core = primitive.core(shape)
    half = Vec(*core.half)
    normals = unit(vec(on_ball) / (half + ONES * core.rounding))
    return as_array(primitive.support(half, normals) + normals * core.rounding), as_array(normals)


@lru_cache(maxsize=1024)
def _sampled_model(shape: Shape, sides: int) -> Model:
    ball = ball_model(sides)
    points, normals = _sample(shape, ball.vertices[:, :3].astype(float))
    return make_model(points, normals, ball.triangles)


@dataclass(frozen=True, eq=False)
class Revolved(Shape):
    """A solid of revolution about y. `height` is from end to end."""

    radius: float
    """In m."""
    height: float
    """Along y, from end to end, in m."""

    def __post_init__(self) -> None:
        vars(self).update(radius=length("radius", self.radius), height=length("height", self.height))

    @property
    def bounds(self) -> Floats:
        return centered_bounds(self.radius, self.height / 2, self.radius)


def centered_bounds(x: float, y: float, z: float) -> Floats:
    """The bounds of a shape with these half extents."""
    return np.array([[-x, -y, -z], [x, y, z]])


def uniform_solid(
    density: float, volume: float, gyration: Sequence[float], center_y: float = 0.0
) -> MassProperties:
    """`gyration` holds the moments of inertia per kilogram, in m²."""
    mass = positive("density", density) * volume
    return MassProperties(volume, mass, (0.0, center_y, 0.0), [mass * square for square in gyration])


@formula
def signed(size: Vec, direction: Vec) -> Vec:
    """The corner of the box ±size that lies farthest along a direction."""
    return Vec(*(select(d < 0.0, -s, s) for s, d in zip(size, direction, strict=True)))


@formula
def radial(direction: Vec) -> Vec:
    """The unit vector perpendicular to y that is nearest to a direction."""
    flat = Vec(direction.x, 0.0, direction.z)
    return select(dot(flat, flat) > 1e-200, unit(flat), Vec(1.0, 0.0, 0.0))
