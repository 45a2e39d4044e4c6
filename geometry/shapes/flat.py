"""Shapes for two dimensions. Each is a slab about z = 0, 1 m deep, so a density is one per square metre."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import LONGEST, Floats, numbers
from .hull import Hull
from .mesh import Mesh
from .primitive import uniform_solid
from .sphere import Sphere

DEPTH = 1.0  # m
_CHAIN_DEPTH = 2 * DEPTH  # so that no slab meets a chain's front or back edge
_MAX_CORNERS = 1000  # of a polygon, whose sides are checked against each other


@dataclass(frozen=True, eq=False)
class Circle(Sphere):
    """It collides as a sphere, which is fast and exact, and weighs as a disc 1 m deep."""

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        square = self.radius * self.radius
        across = square / 4 + DEPTH * DEPTH / 12
        return uniform_solid(density, math.pi * square * DEPTH, (across, across, square / 2))


def polygon(points: ArrayLike) -> Hull | Mesh:
    """A solid outline of [x, y] points, 1 m deep. It may run either way round, and be concave."""
    outline = _outline(points, closed=True)
    if not 3 <= len(outline) <= _MAX_CORNERS:
        raise ValueError(f"points must be from 3 to {_MAX_CORNERS:,} different corners, not {len(outline):,}")
    _refuse_crossing(outline)
    area = math.fsum(_cross(outline - outline[0], np.roll(outline, -1, axis=0) - outline[0]).tolist())
    if area == 0:
        raise ValueError("points must enclose some area, but they lie on one line")
    outline = outline if area > 0 else outline[::-1].copy()
    if _is_convex(outline):
        return Hull(_extruded(outline, DEPTH))
    from mapbox_earcut import triangulate_float64

    count = len(outline)
    ears = triangulate_float64(outline, np.array([count], np.uint32)).reshape(-1, 3).astype(np.int64)
    solid = Mesh(
        _extruded(outline, DEPTH), np.concatenate([ears + count, ears[:, ::-1], _walls(count, count)])
    )
    pieces = tuple(Hull(_extruded(outline[piece], DEPTH)) for piece in _convex_pieces(outline, ears.tolist()))
    return Mesh._from_data(solid._to_data() | {"pieces": pieces, "_envelope": Hull(solid.vertices)})


def chain(points: ArrayLike, *, loop: bool = False) -> Mesh:
    """Edges through [x, y] points, solid from both sides, for scenery. Bodies slide over its joins."""
    outline = _outline(points, closed=loop)
    if len(outline) < 2 + loop:
        raise ValueError(f"points must be at least {2 + loop} different ones, not {len(outline)}")
    return Mesh(_extruded(outline, _CHAIN_DEPTH), _walls(len(outline), len(outline) - (not loop)))


def _outline(points: ArrayLike, *, closed: bool) -> Floats:
    """Without a point that repeats the one before it."""
    outline = numbers("points", points, (None, 2), "a list of [x, y] points")
    if np.abs(outline).max() > LONGEST:
        raise ValueError(f"points must lie within {LONGEST:g} m of the origin")
    outline = outline[np.r_[True, np.diff(outline, axis=0).any(axis=1)]]
    return outline[:-1] if closed and len(outline) > 1 and (outline[0] == outline[-1]).all() else outline


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _refuse_crossing(outline: Floats) -> None:
    ends = np.roll(outline, -1, axis=0)
    sides, starts = (ends - outline)[:, None], outline[:, None]
    straddles = np.sign(_cross(sides, outline - starts)) * np.sign(_cross(sides, ends - starts)) < 0
    if len(crossing := np.argwhere(straddles & straddles.T)):
        one, other = (outline[side].tolist() for side in crossing[0])
        raise ValueError(f"points must go once round, but the sides from {one} and from {other} cross")


def _is_convex(outline: Floats) -> bool:
    sides = np.roll(outline, -1, axis=0) - outline
    return bool((_cross(sides, np.roll(sides, -1, axis=0)) >= 0).all())


def _extruded(outline: Floats, depth: float) -> Floats:
    """The back's points, and then the front's."""
    return np.concatenate([np.c_[outline, np.full(len(outline), z)] for z in (-depth / 2, depth / 2)])


def _walls(count: int, sides: int) -> np.ndarray:
    a = np.arange(sides)
    b = (a + 1) % count
    return np.concatenate([np.stack([a, b, b + count], axis=1), np.stack([a, b + count, a + count], axis=1)])


def _convex_pieces(outline: Floats, triangles: list[list[int]]) -> list[list[int]]:
    """Hertel and Mehlhorn's: drop each diagonal without which its two pieces are still convex."""
    pieces = dict(enumerate(triangles))
    owners = {(piece[k - 1], piece[k]): key for key, piece in pieces.items() for k in range(3)}
    for a, b in list(owners):
        if a < b and (b, a) in owners:
            one, other = (pieces[owners[side]] for side in ((a, b), (b, a)))
            one, other = (
                one[one.index(b) :] + one[: one.index(b)],
                other[other.index(a) :] + other[: other.index(a)],
            )
            if _is_convex(outline[joined := one + other[1:-1]]):
                key = owners[a, b]
                del pieces[owners[b, a]]
                pieces[key] = joined
                owners.update({(joined[k - 1], joined[k]): key for k in range(len(joined))})
    return list(pieces.values())
