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
from .collide import MAX_PATCHES, Patch, Patches, Placed

SAME_SIDE = 0.9
"""The least cosine between a contact's normal and that of the one that it inherits from."""


class Spot(NamedTuple):
    """A point on each body. One that is not there has the separation NO_POINT."""

    on_a: Vec
    on_b: Vec
    separation: Number


class _Earlier(Struct):
    contacts: Annotated[Column[Contact], MAX_PATCHES]


@formula
def load_reach(margin: Number, travel: Vec, normal: Vec) -> Number:
    """How much farther than a contact's nearest point another may be, and still bear load in this tick."""
    return 0.25 * margin + 0.5 * abs(dot(travel, normal))


def lay_out(contact: Any, spots: list[Spot], tangent: Vec, across: Vec, reach: Number) -> Spot:
    """Set a contact's points about their middle, where friction acts. Returns it, with the least gap."""
    for i in range(MAX_POINTS):
        contact.along[i] = contact.across[i] = contact.normal_impulses[i] = 0.0
        contact.separations[i] = spots[i].separation if i < len(spots) else NO_POINT
    contact.radius, contact.shift, contact.twist, contact.friction_impulse, contact.rolling_impulse = (
        0.0,
        ZERO,
        ZERO,
        ZERO,
        ZERO,
    )
    if len(spots) == 1:
        return spots[0]
    least, fading = spots[0].separation, 1.0 / reach
    for spot in spots[1:]:
        least = minimum(least, spot.separation)
    weights = [
        maximum(1.0 - (maximum(spot.separation, 0.0) - maximum(least, 0.0)) * fading, 0.0) for spot in spots
    ]
    share, on_a, on_b, radius = 1.0 / sum(weights), ZERO, ZERO, 0.0  # not floats
    for spot, weight in zip(spots, weights, strict=True):
        on_a, on_b = on_a + spot.on_a * (weight * share), on_b + spot.on_b * (weight * share)
    for i, spot in enumerate(spots):
        offset = spot.on_b - on_b
        u, v = select(spot.separation < NO_POINT, (dot(offset, tangent), dot(offset, across)), (0.0, 0.0))
        contact.along[i], contact.across[i], radius = u, v, radius + weights[i] * sqrt(u * u + v * v)
    contact.radius = radius * share
    return Spot(on_a, on_b, least)


def inherit(new: Any, old: Any, points: int) -> None:
    """Each old point's push goes to the nearest new point, so the total load is kept whatever they are."""
    cosine, sine = dot(old.tangent, new.tangent), dot(cross(old.normal, old.tangent), new.tangent)

    def turned(x: Number, y: Number) -> tuple[Number, Number]:
        return cosine * x + sine * y, cosine * y - sine * x

    offset, pushes = old.arm_b - new.arm_b, [0.0] * points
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
        pushes = [push + share for push, share in zip(pushes, shares, strict=True)]
    for k, push in enumerate(pushes):
        new.normal_impulses[k] = push
    rub, roll = old.friction_impulse, old.rolling_impulse
    new.friction_impulse = Vec(
        *turned(rub.x, rub.y), rub.z * minimum(old.radius * reciprocal(new.radius), 1.0)
    )
    new.rolling_impulse = Vec(*turned(roll.x, roll.y), roll.z)


@formula
def _inherit_one(new: Contact, old: Contact) -> None:
    inherit(new, old, 1)


@formula
def _inherit_four(new: Contact, old: Contact) -> None:
    inherit(new, old, MAX_POINTS)


@formula
def _lay_out_one(contact: Contact, patch: Patch) -> Spot:
    return lay_out(contact, [Spot(patch.on_a[0], patch.on_b[0], patch.separations[0])], ZERO, ZERO, 0.0)


@formula
def _lay_out_four(contact: Contact, patch: Patch, tangent: Vec, across: Vec, reach: float) -> Spot:
    spots = []
    for i in range(MAX_POINTS):
        k = minimum(i, patch.count - 1)
        spots.append(Spot(patch.on_a[k], patch.on_b[k], select(k == i, patch.separations[k], NO_POINT)))
    return lay_out(contact, spots, tangent, across, reach)


@inline
def _fill(contact: Contact, patch: Patch, a: Placed, b: Placed, into_a: Mat, margin: float) -> float:
    """Everything but the forces. Returns the least separation."""
    normal = into_a * patch.normal
    tangent = tangents(normal)[0]
    world_tangent = transposed(into_a) * tangent
    world_across = cross(patch.normal, world_tangent)
    if patch.count == 1:
        middle = _lay_out_one(contact, patch)
    else:
        reach = load_reach(margin, b.travel - a.travel, patch.normal)
        middle = _lay_out_four(contact, patch, world_tangent, world_across, reach)
    contact.frame, contact.normal, contact.tangent = a.rotation, normal, tangent
    contact.arm_a, contact.arm_b = into_a * (middle.on_a - a.center), into_a * (middle.on_b - b.center)
    contact.friction, contact.restitution, contact.rolling = patch.friction, patch.restitution, patch.rolling
    contact.belt_along = dot(patch.surface_velocity, world_tangent)
    contact.belt_across = dot(patch.surface_velocity, world_across)
    contact.part_a, contact.part_b, contact.count = patch.part_a, patch.part_b, patch.count
    return middle.separation


@inline
def _note_foot(contact: Contact, patch: Patch, a: Placed, b: Placed, into_a: Mat, on_b: bool) -> None:
    k = nearest_point(patch)
    point = patch.on_b[k] if on_b else patch.on_a[k] + (a.position - b.position)
    contact.foot, contact.time = into_a * (point - b.center), patch.time


@subroutine
def store_patches(pairs: Pairs, pair: Pair, a: Placed, b: Placed, margin: float, found: Patches) -> None:
    """The pair's chain must be long enough."""
    earlier, index, unclaimed = local(_Earlier).contacts, pair.first, (1 << pair.used) - 1
    for k in range(pair.used):
        earlier[k] = pairs.contacts[index]
        index = earlier[k].next
    into_a, index, gap = transposed(matrix(a.rotation)), pair.first, NO_POINT
    for p in range(found.count):
        contact = pairs.contacts[index]
        gap = minimum(gap, _fill(contact, found.patches[p], a, b, into_a, margin))
        if pair.grounded:
            _note_foot(contact, found.patches[p], a, b, into_a, pair.grounded == 1)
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
