"""The kinds of child shape, as kernels tell them apart, and the dispatch to each primitive's formulas.

A kind is one bit, so a set of kinds is a mask: `kind & ROUNDED`. Which bit it is decides nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...geometry.shapes.primitive import primitives
from ...kernels import formula, inline, select
from ...kernels.vectors import Vec

HULL, TRIANGLE, MESH, HEIGHTFIELD = 1, 2, 4, 8
KIND_OF = {primitive.key: 16 << place for place, primitive in enumerate(primitives())}

# The primitives that some pair has a closed form for. Any other goes by GJK and EPA.
SPHERE, CAPSULE, CONE, CYLINDER, BOX, PLANE = (
    KIND_OF[key] for key in ("sphere", "capsule", "cone", "cylinder", "box", "plane")
)

ROUNDED = SPHERE | CAPSULE  # a point or a segment, with a convex radius
TRIANGULATED = MESH | HEIGHTFIELD
CURVED = sum(KIND_OF[it.key] for it in primitives() if it.curved)  # whole numbers
REVOLVED = sum(KIND_OF[it.key] for it in primitives() if it.revolved)  # whole numbers

_FLATNESS = ((SPHERE, -2), (CAPSULE, -1), (CONE, 1), (CYLINDER, 2), (BOX, 3), (TRIANGLE, 4), (PLANE, 5))


@formula
def flatness(kind: int) -> int:
    """The flatter shape of a pair is taken as the first, since its faces are the likelier separating axes."""
    rank = 0
    for other, its_rank in _FLATNESS:
        rank = select(kind == other, its_rank, rank)
    return rank


def _users(name: str) -> list[tuple[Any, int]]:
    """Each distinct formula of that name, with the mask of the kinds that use it."""
    users: dict[Any, int] = {}
    for primitive in primitives():
        if function := getattr(primitive, name):
            users[function] = users.get(function, 0) | KIND_OF[primitive.key]
    return list(users.items())


def _support_among(users: list[tuple[Any, int]]) -> Callable[[int, Vec, Vec], Vec]:
    """A chain of `if`s, built from closures since kernels cannot index a table of functions."""
    (own, kinds), *rest = users
    if not rest:
        return formula(lambda kind, half, direction: own(half, direction))
    others = _support_among(rest)

    @inline
    def support(kind: int, half: Vec, direction: Vec) -> Vec:
        return own(half, direction) if kind & kinds else others(kind, half, direction)

    return support


def _ray_cast_among(users: list[tuple[Any, int]]) -> Callable[[int, Vec, float, Vec, Vec], tuple[float, Vec]]:
    (own, kinds), *rest = users
    if not rest:
        return formula(lambda kind, half, rounding, origin, direction: own(half, rounding, origin, direction))
    others = _ray_cast_among(rest)

    @inline
    def ray_cast(kind: int, half: Vec, rounding: float, origin: Vec, direction: Vec) -> tuple[float, Vec]:
        if kind & kinds:
            return own(half, rounding, origin, direction)
        return others(kind, half, rounding, origin, direction)

    return ray_cast


primitive_support = _support_among(_users("support"))
primitive_ray_cast = _ray_cast_among(_users("ray_cast"))
