"""Where a ray enters each simple shape, in the shape's own frame.

Directions have length 1. Each function returns the distance and the outward normal there; the distance is
`MISS` if the ray never passes from outside to inside, so also if it starts inside.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...kernels import Number, formula, maximum, minimum, select, sqrt
from ...kernels.vectors import ZERO, Vec, cross, dot, tangents, unit

MISS = math.inf

_UP = Vec(0.0, 1.0, 0.0)


class Passage(NamedTuple):
    """The stretch of a line that lies inside a convex solid, and the normal where it enters."""

    enter: Number
    leave: Number
    normal: Vec


@formula
def whole_line() -> Passage:
    return Passage(-MISS, MISS, ZERO)


@formula
def clipped(passage: Passage, origin: Vec, direction: Vec, normal: Vec, offset: Number) -> Passage:
    """What is left of a passage in the half-space normal · x ≤ offset."""
    height, rate = dot(normal, origin) - offset, dot(normal, direction)
    crossing = -height / select(rate == 0.0, 1.0, rate)
    later = (rate < 0.0) & (crossing > passage.enter)
    leave = select(rate > 0.0, crossing, select((rate == 0.0) & (height > 0.0), -MISS, MISS))
    return Passage(
        select(later, crossing, passage.enter),
        minimum(passage.leave, leave),
        select(later, normal, passage.normal),
    )


@formula
def entry(passage: Passage) -> tuple[Number, Vec]:
    enters = (passage.enter >= 0.0) & (passage.enter <= passage.leave)
    return select(enters, passage.enter + 0.0, MISS), passage.normal


def _through_ball(origin: Vec, direction: Vec, radius: Number) -> Passage:
    """Measured from the nearest approach, which keeps its digits far away. `direction` has any length."""
    rate = dot(direction, direction)
    moving = rate > 0.0
    nearest = -dot(origin, direction) / select(moving, rate, 1.0)
    beside = origin + direction * nearest
    room = radius * radius - dot(beside, beside)
    half = sqrt(maximum(room, 0.0) / select(moving, rate, 1.0))
    enter, leave = select(moving, (nearest - half, nearest + half), (-MISS, MISS))
    enter, leave = select(room >= 0.0, (enter, leave), (MISS, -MISS))
    return Passage(enter, leave, unit(beside - direction * half))


def _through_tube(origin: Vec, direction: Vec, radius: Number, half_height: Number) -> Passage:
    side = _through_ball(Vec(origin.x, 0.0, origin.z), Vec(direction.x, 0.0, direction.z), radius)
    return clipped(clipped(side, origin, direction, _UP, half_height), origin, direction, -_UP, half_height)


@formula
def ray_plane(origin: Vec, direction: Vec) -> tuple[Number, Vec]:
    return entry(clipped(whole_line(), origin, direction, _UP, 0.0))


@formula
def ray_sphere(origin: Vec, direction: Vec, radius: Number) -> tuple[Number, Vec]:
    return entry(_through_ball(origin, direction, radius))


@formula
def ray_box(origin: Vec, direction: Vec, half: Vec) -> tuple[Number, Vec]:
    passage = whole_line()
    for axis, offset in zip((Vec(1.0, 0.0, 0.0), _UP, Vec(0.0, 0.0, 1.0)), half, strict=True):
        facing = axis * select(dot(axis, direction) < 0.0, 1.0, -1.0)
        passage = clipped(passage, origin, direction, facing, offset)
        passage = clipped(passage, origin, direction, -facing, offset)
    return entry(passage)


@formula
def ray_cylinder(origin: Vec, direction: Vec, radius: Number, half_height: Number) -> tuple[Number, Vec]:
    return entry(_through_tube(origin, direction, radius, half_height))


@formula
def ray_capsule(origin: Vec, direction: Vec, radius: Number, half_side: Number) -> tuple[Number, Vec]:
    """`half_side` is from the middle to the centre of either end."""
    tube = _through_tube(origin, direction, radius, half_side)
    first, normal = select(tube.enter <= tube.leave, tube.enter, MISS), tube.normal
    for end in (_UP * half_side, _UP * -half_side):
        ball = _through_ball(origin - end, direction, radius)
        first, normal = select(ball.enter <= first, (ball.enter, ball.normal), (first, normal))
    return entry(Passage(first, MISS, normal))


@formula
def ray_cone(origin: Vec, direction: Vec, radius: Number, half_height: Number) -> tuple[Number, Vec]:
    # From the point of the line nearest the tip, the side is a t² + 2 b t + c = 0, negative inside.
    shift = -dot(origin - _UP * half_height, direction)
    p, slope = origin - _UP * half_height + direction * shift, radius / (2.0 * half_height)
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
    side = Passage(enter + shift, leave + shift, unit(outward + _UP * slope))
    side = clipped(side, origin, direction, -_UP, half_height)
    below_tip = origin.y + direction.y * side.enter <= half_height * (1.0 + 1e-9)
    return entry(Passage(side.enter, select(below_tip, side.leave, -MISS), side.normal))


@formula
def ray_triangle(origin: Vec, direction: Vec, a: Vec, b: Vec, c: Vec) -> tuple[Number, Vec]:
    """From its counter-clockwise side only. Neighbours agree on a shared edge, so no ray slips between."""
    across, along = tangents(direction)
    (ax, ay), (bx, by), (cx, cy) = ((dot(p - origin, across), dot(p - origin, along)) for p in (a, b, c))
    inside = (ax * by <= ay * bx) & (bx * cy <= by * cx) & (cx * ay <= cy * ax)
    normal = unit(cross(b - a, c - a))
    passage = clipped(whole_line(), origin, direction, normal, dot(normal, a))
    return entry(Passage(passage.enter, select(inside, MISS, -MISS), normal))
