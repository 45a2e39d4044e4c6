"""Turns the narrow phase's points into a pair's contacts, which inherit the forces of the old ones.

`lay_out` and `inherit` serve one contact or eight, with as many points as they are given.
"""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

from ....kernels import (
    Column,
    Number,
    Struct,
    formula,
    inline,
    local,
    maximum,
    minimum,
    select,
    sqrt,
    subroutine,
)
from ....kernels.vectors import ZERO, Mat, Vec, cross, dot, matrix, reciprocal, tangents, transposed
from ...state.pairs import MAX_POINTS, NO_POINT, Contact, Pair, Pairs
from ..narrow_phase.manifold import nearest_point
from .collide import MAX_MANIFOLDS, Manifold, Manifolds, MovingCollider

SAME_SIDE = 0.9
"""The least cosine between a contact's normal and that of the one that it inherits from."""


class ContactPoint(NamedTuple):
    """A point on each body. One that is not there has the separation NO_POINT."""

    on_a: Vec
    on_b: Vec
    separation: Number


class _Earlier(Struct):
    contacts: Annotated[Column[Contact], MAX_MANIFOLDS]


@formula
def load_reach(margin: Number, travel: Vec, normal: Vec) -> Number:
    """How much farther than a contact's nearest point another may be, and still bear load in this tick."""
    return 0.25 * margin + 0.5 * abs(dot(travel, normal))


def lay_out(
    contact: Any, candidates: list[ContactPoint], tangent: Vec, across: Vec, reach: Number
) -> ContactPoint:
    """Set a contact's points about their middle, where friction acts. Returns it, with the least gap."""
    for i in range(MAX_POINTS):
        contact.along[i] = contact.across[i] = contact.normal_impulses[i] = 0.0
        contact.separations[i] = candidates[i].separation if i < len(candidates) else NO_POINT
    contact.radius, contact.shift, contact.twist, contact.friction_impulse, contact.rolling_impulse = (
        0.0,
        ZERO,
        ZERO,
        ZERO,
        ZERO,
    )
    if len(candidates) == 1:
        return candidates[0]
    least, fading = candidates[0].separation, 1.0 / reach
    for candidate in candidates[1:]:
        least = minimum(least, candidate.separation)
    weights = [
        maximum(1.0 - (maximum(candidate.separation, 0.0) - maximum(least, 0.0)) * fading, 0.0)
        for candidate in candidates
    ]
    share, on_a, on_b, radius = 1.0 / sum(weights), ZERO, ZERO, 0.0  # not floats
    for candidate, weight in zip(candidates, weights, strict=True):
        on_a, on_b = on_a + candidate.on_a * (weight * share), on_b + candidate.on_b * (weight * share)
    for i, candidate in enumerate(candidates):
        offset = candidate.on_b - on_b
        u, v = select(
            candidate.separation < NO_POINT, (dot(offset, tangent), dot(offset, across)), (0.0, 0.0)
        )
        contact.along[i], contact.across[i], radius = u, v, radius + weights[i] * sqrt(u * u + v * v)
    contact.radius = radius * share
    return ContactPoint(on_a, on_b, least)


def inherit(new: Any, old: Any, points: int) -> None:
    """Each old point's impulse goes to the nearest new point, so the total load is kept whatever they are."""
    cosine, sine = dot(old.tangent, new.tangent), dot(cross(old.normal, old.tangent), new.tangent)

    def turned(x: Number, y: Number) -> tuple[Number, Number]:
        return cosine * x + sine * y, cosine * y - sine * x

    offset, impulses = old.arm_b - new.arm_b, [0.0] * points
    start = dot(offset, new.tangent), dot(offset, cross(new.normal, new.tangent))
    for i in range(MAX_POINTS):
        u, v = turned(old.along[i], old.across[i])
        misses = [
            Vec(new.along[k] - start[0] - u, new.across[k] - start[1] - v, 10.0 * maximum(gap, 0.0))
            for k, gap in enumerate(new.separations[k] for k in range(points))
        ]
        nearest, shares = dot(misses[0], misses[0]), [old.normal_impulses[i]]
        for miss in misses[1:]:
            nearer, nearest = dot(miss, miss) < nearest, minimum(dot(miss, miss), nearest)
            shares = [select(nearer, 0.0, share) for share in shares] + [
                select(nearer, old.normal_impulses[i], 0.0)
            ]
        impulses = [impulse + share for impulse, share in zip(impulses, shares, strict=True)]
    for k, impulse in enumerate(impulses):
        new.normal_impulses[k] = impulse
    friction, roll = old.friction_impulse, old.rolling_impulse
    new.friction_impulse = Vec(
        *turned(friction.x, friction.y), friction.z * minimum(old.radius * reciprocal(new.radius), 1.0)
    )
    new.rolling_impulse = Vec(*turned(roll.x, roll.y), roll.z)


@formula
def _inherit_one(new: Contact, old: Contact) -> None:
    inherit(new, old, 1)


@formula
def _inherit_four(new: Contact, old: Contact) -> None:
    inherit(new, old, MAX_POINTS)


@formula
def _lay_out_one(contact: Contact, manifold: Manifold) -> ContactPoint:
    return lay_out(
        contact, [ContactPoint(manifold.on_a[0], manifold.on_b[0], manifold.separations[0])], ZERO, ZERO, 0.0
    )


@formula
def _lay_out_four(
    contact: Contact, manifold: Manifold, tangent: Vec, across: Vec, reach: float
) -> ContactPoint:
    candidates = []
    for i in range(MAX_POINTS):
        k = minimum(i, manifold.count - 1)
        candidates.append(
            ContactPoint(
                manifold.on_a[k], manifold.on_b[k], select(k == i, manifold.separations[k], NO_POINT)
            )
        )
    return lay_out(contact, candidates, tangent, across, reach)


@inline
def _fill(
    contact: Contact, manifold: Manifold, a: MovingCollider, b: MovingCollider, into_a: Mat, margin: float
) -> float:
    """Everything but the forces. Returns the least separation."""
    normal = into_a * manifold.normal
    tangent = tangents(normal)[0]
    world_tangent = transposed(into_a) * tangent
    world_across = cross(manifold.normal, world_tangent)
    if manifold.count == 1:
        middle = _lay_out_one(contact, manifold)
    else:
        reach = load_reach(margin, b.travel - a.travel, manifold.normal)
        middle = _lay_out_four(contact, manifold, world_tangent, world_across, reach)
    contact.frame, contact.normal, contact.tangent = a.rotation, normal, tangent
    contact.arm_a, contact.arm_b = into_a * (middle.on_a - a.center), into_a * (middle.on_b - b.center)
    contact.friction, contact.restitution, contact.rolling = (
        manifold.friction,
        manifold.restitution,
        manifold.rolling,
    )
    contact.pivot = manifold.pivot
    contact.belt_along = dot(manifold.surface_velocity, world_tangent)
    contact.belt_across = dot(manifold.surface_velocity, world_across)
    contact.part_a, contact.part_b, contact.count = manifold.part_a, manifold.part_b, manifold.count
    contact.triangle_a, contact.triangle_b = manifold.triangle_a + 1, manifold.triangle_b + 1
    return middle.separation


@inline
def _note_foot(
    contact: Contact, manifold: Manifold, a: MovingCollider, b: MovingCollider, into_a: Mat, on_b: bool
) -> None:
    k = nearest_point(manifold)
    point = manifold.on_b[k] if on_b else manifold.on_a[k] + (a.position - b.position)
    contact.foot, contact.time = into_a * (point - b.center), manifold.time


@subroutine
def store_manifolds(
    pairs: Pairs, pair: Pair, a: MovingCollider, b: MovingCollider, margin: float, found: Manifolds
) -> None:
    """The pair's chain must be long enough."""
    earlier, index, unclaimed = local(_Earlier).contacts, pair.first, (1 << pair.used) - 1
    for k in range(pair.used):
        earlier[k] = pairs.contacts[index]
        index = earlier[k].next
    into_a, index, gap = transposed(matrix(a.rotation)), pair.first, NO_POINT
    for p in range(found.count):
        contact = pairs.contacts[index]
        gap = minimum(gap, _fill(contact, found.manifolds[p], a, b, into_a, margin))
        if pair.grounded:
            _note_foot(contact, found.manifolds[p], a, b, into_a, pair.grounded == 1)
        best, likeness = -1, SAME_SIDE
        for k in range(pair.used):
            old = earlier[k]
            cosine = dot(old.normal, contact.normal)
            score = cosine + 0.01 * ((old.part_a == contact.part_a) & (old.part_b == contact.part_b))
            better = (unclaimed >> k & 1 != 0) & (cosine > SAME_SIDE) & (score > likeness)
            best, likeness = select(better, (k, score), (best, likeness))
        if best >= 0:
            unclaimed ^= 1 << best
            if contact.count == 1:
                _inherit_one(contact, earlier[best])
            else:
                _inherit_four(contact, earlier[best])
        index = contact.next
    pair.used, pair.gap = found.count, gap
