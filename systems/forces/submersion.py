"""How much of a part lies within a box of water, and where.

With d = y − level, the divergence theorem gives the volume below a level as ∮ d nᵧ dA. That is zero on the
level itself and on upright walls, so only the part's own surface, clipped to the box, needs summing.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from ...kernels import Column, Struct, clamp, formula, inline, local, maximum, minimum, select, subroutine
from ...kernels.vectors import ZERO, Mat, Vec
from .drag import WetPart, WetParts

_MOST_CORNERS = 16  # five cuts add five to a triangle's three; the rest is room for rounding


class Submerged(NamedTuple):
    volume: float
    moment: Vec  # ∫ r dV about the part's centre, in the water's axes
    waterline: float  # the area that the part cuts out of the surface


class Polygon(Struct):
    count: int
    corners: Annotated[Column[Vec], _MOST_CORNERS]


@formula
def _less(a: Submerged, b: Submerged) -> Submerged:
    return Submerged(a.volume - b.volume, a.moment - b.moment, a.waterline)


@formula
def _cap(radius: float, level: float) -> Submerged:
    """The part of a ball below a level."""
    depth = clamp(level + radius, 0.0, 2.0 * radius)
    square = depth * (2.0 * radius - depth)  # of the radius of the cut
    volume = math.pi * depth * depth * (radius - depth / 3.0)
    return Submerged(volume, Vec(0.0, -0.25 * math.pi * square * square, 0.0), math.pi * square)


@formula
def _add_prism(total: Submerged, a: Vec, b: Vec, c: Vec, level: float) -> Submerged:
    """Add the signed prism between a triangle and the level above it."""
    area = 0.5 * ((b.z - a.z) * (c.x - a.x) - (b.x - a.x) * (c.z - a.z))  # as seen from above
    a, b, c = (Vec(p.x, p.y - level, p.z) for p in (a, b, c))
    corners = a + b + c
    volume = area * corners.y / 3.0
    moment = (a * a.y + b * b.y + c * c.y + corners * corners.y) * (area / 12.0)
    moment = Vec(moment.x, 0.5 * moment.y + level * volume, moment.z)
    return Submerged(total.volume + volume, total.moment + moment, total.waterline - area)


@subroutine
def _cut(source: Polygon, kept: Polygon, axis: int, sign: float, limit: float) -> None:
    """Keep what has sign × (its coordinate − limit) ≤ 0."""
    kept.count = 0
    for k in range(source.count):
        start, end = source.corners[k - 1 if k else source.count - 1], source.corners[k]
        before, after = sign * (start[axis] - limit), sign * (end[axis] - limit)
        if (before > 0.0) != (after > 0.0) and kept.count < _MOST_CORNERS:
            kept.corners[kept.count] = start + (end - start) * (before / (before - after))
            kept.count += 1
        if after <= 0.0 and kept.count < _MOST_CORNERS:
            kept.corners[kept.count] = end
            kept.count += 1


@formula
def _corner(part: WetPart, placement: Mat, axis: Vec, origin: Vec, corner: Vec) -> Vec:
    return placement * corner + origin + axis * select(corner.y > 0.0, part.stretch, -part.stretch)


@subroutine
def _below(wet: WetParts, part: WetPart, turn: Mat, low: Vec, high: Vec, level: float) -> Submerged:
    walled = max(low.x, low.z) > -part.radius or min(high.x, high.z) < part.radius
    if part.is_ball and not walled:
        return _cap(part.radius, level)
    one, other = local(Polygon), local(Polygon)
    placement, axis, origin = turn * part.placement, turn * part.axis, turn * part.origin
    total = Submerged(0.0, ZERO, 0.0)
    for index in range(part.first_facet, part.end_facet):
        facet = wet.facets[index]
        a = _corner(part, placement, axis, origin, facet.x)
        b = _corner(part, placement, axis, origin, facet.y)
        c = _corner(part, placement, axis, origin, facet.z)
        if minimum(a.y, minimum(b.y, c.y)) > level:
            continue
        if not walled and maximum(a.y, maximum(b.y, c.y)) <= level:
            total = _add_prism(total, a, b, c, level)
            continue
        one.count, one.corners[0], one.corners[1], one.corners[2] = 3, a, b, c
        if walled:
            for side in range(0, 3, 2):
                _cut(one, other, side, -1.0, low[side])
                _cut(other, one, side, 1.0, high[side])
        _cut(one, other, 1, 1.0, level)
        for k in range(2, other.count):
            total = _add_prism(total, other.corners[0], other.corners[k - 1], other.corners[k], level)
    fill = part.volume / part.facet_volume  # facets only approximate a round shape
    return Submerged(total.volume * fill, total.moment * fill, max(total.waterline, 0.0))


@inline
def submerged(wet: WetParts, part: WetPart, turn: Mat, low: Vec, high: Vec) -> Submerged:
    """`low` and `high` bound the water from the part's centre. `turn` goes from the entity to the water."""
    if max(low.x, low.y, low.z) >= part.radius or min(high.x, high.y, high.z) <= -part.radius:
        return Submerged(0.0, ZERO, 0.0)
    if max(low.x, low.y, low.z) <= -part.radius and min(high.x, high.y, high.z) >= part.radius:
        return Submerged(part.volume, ZERO, 0.0)
    inside = _below(wet, part, turn, low, high, min(high.y, part.radius))
    if low.y > -part.radius:
        inside = _less(inside, _below(wet, part, turn, low, high, low.y))
    return inside
