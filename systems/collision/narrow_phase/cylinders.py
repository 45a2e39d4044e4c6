"""Short cuts for cylinders, where the general search is slowest.

Each finds one way of meeting, a side against a cylinder or box, or a rim against a rim, and then proves that
it is the nearest. An overlap is taken only if it is shallow, and the caller allows a rough gap.
"""

from __future__ import annotations

from ....kernels import clamp, formula, inline, minimum, select, subroutine
from ....kernels.vectors import Vec, cross, dot, length, reciprocal, unit
from ...colliders.kinds import BOX
from .convex_proxy import ConvexProxy, outward
from .gjk import Gap, precision

SHALLOW = 0.1
"""Of a proxy's half width: sunk less than this into a face, it leaves by that face."""

_MAX_STEPS = 12  # after which the general search takes over
_SQUARE = 1e-6  # rad: how far from perpendicular to a side or rim a normal may be


@formula
def _beyond(proxy: ConvexProxy, point: Vec) -> Vec:
    """From the nearest point of a cylinder or box to a point, both in its own frame."""
    past, flat = point - clamp(point, -proxy.half, proxy.half), Vec(point.x, 0.0, point.z)
    outside = 1.0 - minimum(proxy.half.x * reciprocal(length(flat)), 1.0)
    return select(proxy.kind == BOX, past, flat * outside + Vec(0.0, past.y, 0.0))


@formula
def _deepest(a: ConvexProxy, b: ConvexProxy, gap: Gap) -> float:
    return select(gap.approximate, -SHALLOW * minimum(a.inner, b.inner), 0.0)


@subroutine
def by_side(a: ConvexProxy, b: ConvexProxy, gap: Gap) -> bool:
    """Try the side of A. The squared distance of B is convex along A's axis, so its slope has one root."""
    middle, axis = b.axes * (a.position - b.position), b.axes * a.axes.y
    low, high = -a.half.y, a.half.y
    below, above = dot(axis, _beyond(b, middle + axis * low)), dot(axis, _beyond(b, middle + axis * high))
    if below >= 0.0 or above <= 0.0:
        return False
    last = 0.0
    for _ in range(_MAX_STEPS):
        place = low + (high - low) * (below / (below - above))
        offset = _beyond(b, middle + axis * place)
        slope, apart = dot(axis, offset), length(offset)
        if abs(slope) <= _SQUARE * apart:
            distance = apart - a.half.x
            if apart <= precision(a, b) or distance < _deepest(a, b, gap) or abs(place) > a.half.y + distance:
                return False
            normal = unit(outward(b, axis * slope - offset))
            gap.normal, gap.distance, gap.witnessed = normal, distance, True
            gap.point = a.position + a.axes.y * place + normal * a.half.x
            return True
        # False position. An end that stays twice counts for half, or it would stay for ever.
        staying, last = select(slope * last > 0.0, 0.5, 1.0), slope
        if slope < 0.0:
            low, below, above = place, slope, above * staying
        else:
            high, above, below = place, slope, below * staying
    return False


@formula
def _spoke(cylinder: ConvexProxy, direction: Vec) -> Vec:
    return unit(direction - cylinder.axes.y * dot(direction, cylinder.axes.y))


@formula
def _to_end(cylinder: ConvexProxy, direction: Vec) -> Vec:
    return cylinder.axes.y * select(dot(direction, cylinder.axes.y) < 0.0, -cylinder.half.y, cylinder.half.y)


@inline
def by_rims(a: ConvexProxy, b: ConvexProxy, guess: Vec, gap: Gap) -> bool:
    """Try the rims that face each other along a guess at the normal, by Newton's method on their angles."""
    end_a, end_b = _to_end(a, guess), _to_end(b, -guess)
    between, radius_a, radius_b = (b.position + end_b) - (a.position + end_a), a.half.x, b.half.x
    spoke_a, spoke_b = _spoke(a, between), _spoke(b, -between)
    for _ in range(_MAX_STEPS):
        u, v = cross(a.axes.y, spoke_a), cross(b.axes.y, spoke_b)
        offset, cosine = between + spoke_b * radius_b - spoke_a * radius_a, dot(u, v)
        curve_a, curve_b = 1.0 + dot(offset, spoke_a) / radius_a, 1.0 - dot(offset, spoke_b) / radius_b
        scale, miss_a, miss_b = (
            reciprocal(curve_a * curve_b - cosine * cosine),
            dot(offset, u),
            dot(offset, v),
        )
        turn_a = (miss_a * curve_b - miss_b * cosine) * (scale / radius_a)
        turn_b = (miss_a * cosine - miss_b * curve_a) * (scale / radius_b)
        if abs(turn_a) + abs(turn_b) <= _SQUARE:
            normal = unit(cross(u, v))
            normal = select(dot(normal, spoke_a) < 0.0, -normal, normal)
            distance = dot(normal, offset)
            # Both points must be the farthest of their cylinders along the normal.
            facing = minimum(minimum(dot(normal, end_a), -dot(normal, end_b)), -dot(normal, spoke_b))
            if scale == 0.0 or facing <= 0.0 or distance < _deepest(a, b, gap):
                return False
            gap.normal, gap.distance, gap.witnessed = normal, distance, True
            gap.point = a.position + end_a + spoke_a * radius_a
            return True
        spoke_a = unit(spoke_a + u * clamp(turn_a, -1.0, 1.0))
        spoke_b = unit(spoke_b + v * clamp(turn_b, -1.0, 1.0))
    return False
