"""What the shapes' ray casts are built from, in a shape's own frame.

Directions have length 1. A ray cast returns the distance and the outward normal there; the distance is
`MISS` if the ray never passes from outside to inside, so also if it starts inside.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...kernels import Number, formula, maximum, minimum, select, sqrt
from ...kernels.vectors import ZERO, Vec, cross, dot, tangents, unit

MISS = math.inf

_UP = Vec(0.0, 1.0, 0.0)


class RayInterval(NamedTuple):
    """The stretch of a line that lies inside a convex shape, and the normal where it enters."""

    enter: Number
    leave: Number
    normal: Vec


@formula
def whole_line() -> RayInterval:
    return RayInterval(-MISS, MISS, ZERO)


@formula
def clipped(interval: RayInterval, origin: Vec, direction: Vec, normal: Vec, offset: Number) -> RayInterval:
    """What is left of an interval in the half-space normal · x ≤ offset."""
    height, rate = dot(normal, origin) - offset, dot(normal, direction)
    crossing = -height / select(rate == 0.0, 1.0, rate)
    later = (rate < 0.0) & (crossing > interval.enter)
    leave = select(rate > 0.0, crossing, select((rate == 0.0) & (height > 0.0), -MISS, MISS))
    return RayInterval(
        select(later, crossing, interval.enter),
        minimum(interval.leave, leave),
        select(later, normal, interval.normal),
    )


@formula
def entry(interval: RayInterval) -> tuple[Number, Vec]:
    """An interval as a ray cast's result."""
    enters = (interval.enter >= 0.0) & (interval.enter <= interval.leave)
    return select(enters, interval.enter + 0.0, MISS), interval.normal


def through_ball(origin: Vec, direction: Vec, radius: Number) -> RayInterval:
    """Measured from the nearest approach, which keeps its digits far away. `direction` has any length."""
    rate = dot(direction, direction)
    moving = rate > 0.0
    nearest = -dot(origin, direction) / select(moving, rate, 1.0)
    beside = origin + direction * nearest
    room = radius * radius - dot(beside, beside)
    half = sqrt(maximum(room, 0.0) / select(moving, rate, 1.0))
    enter, leave = select(moving, (nearest - half, nearest + half), (-MISS, MISS))
    enter, leave = select(room >= 0.0, (enter, leave), (MISS, -MISS))
    return RayInterval(enter, leave, unit(beside - direction * half))


def through_tube(origin: Vec, direction: Vec, radius: Number, half_height: Number) -> RayInterval:
    side = through_ball(Vec(origin.x, 0.0, origin.z), Vec(direction.x, 0.0, direction.z), radius)
    return clipped(clipped(side, origin, direction, _UP, half_height), origin, direction, -_UP, half_height)


@formula
def ray_triangle(origin: Vec, direction: Vec, a: Vec, b: Vec, c: Vec) -> tuple[Number, Vec]:
    """From its counter-clockwise side only. Neighbours agree on a shared edge, so no ray slips between."""
    across, along = tangents(direction)
    (ax, ay), (bx, by), (cx, cy) = ((dot(p - origin, across), dot(p - origin, along)) for p in (a, b, c))
    inside = (ax * by <= ay * bx) & (bx * cy <= by * cx) & (cx * ay <= cy * ax)
    normal = unit(cross(b - a, c - a))
    interval = clipped(whole_line(), origin, direction, normal, dot(normal, a))
    return entry(RayInterval(interval.enter, select(inside, MISS, -MISS), normal))
