"""Turns the narrow phase's patches into a pair's contacts, which inherit the forces of the old ones."""

from __future__ import annotations

from typing import Annotated

from ...geometry._kernel import Column, Struct, formula, inline, local, maximum, minimum, sqrt, subroutine
from ...geometry._vectors import ZERO, Mat, Vec, cross, dot, matrix, reciprocal, tangents, transposed
from ._collide import MAX_PATCHES, Patch, Patches, Placed
from ._pairs import MAX_POINTS, NO_POINT, Contact, Pair, Pairs
from ._patches import nearest_point

_SAME_NORMAL = 0.9  # the least cosine between a patch's normal and that of the contact that it inherits from


class _Earlier(Struct):
    contacts: Annotated[Column[Contact], MAX_PATCHES]


@formula
def _spot(contact: Contact, i: int) -> Vec:
    """Point i, from B's centre of mass."""
    across = cross(contact.normal, contact.tangent)
    return contact.arm_b + contact.tangent * contact.along[i] + across * contact.across[i]


@inline
def _fill(contact: Contact, patch: Patch, a: Placed, b: Placed, into_a: Mat, margin: float) -> float:
    """Everything but the forces. Returns the least separation."""
    least = patch.separations[0]
    for i in range(1, patch.count):
        least = minimum(least, patch.separations[i])
    # Friction acts at the middle of the points that are likely to bear load in this tick.
    fading = 1.0 / (0.25 * margin + 0.5 * abs(dot(b.travel - a.travel, patch.normal)))
    on_a, on_b, total = ZERO, ZERO, 0.0
    for i in range(patch.count):
        weight = maximum(1.0 - (maximum(patch.separations[i], 0.0) - maximum(least, 0.0)) * fading, 0.0)
        on_a, on_b, total = on_a + patch.on_a[i] * weight, on_b + patch.on_b[i] * weight, total + weight
        contact.pushes[i] = weight
    on_a, on_b = on_a * (1.0 / total), on_b * (1.0 / total)
    normal = into_a * patch.normal
    tangent, across = tangents(normal)
    out_of_a = transposed(into_a)
    world_tangent, world_across, radius = out_of_a * tangent, out_of_a * across, 0.0
    for i in range(MAX_POINTS):
        u, v, separation = 0.0, 0.0, NO_POINT
        if i < patch.count:
            offset, separation = patch.on_b[i] - on_b, patch.separations[i]
            u, v = dot(offset, world_tangent), dot(offset, world_across)
            radius += contact.pushes[i] * sqrt(u * u + v * v)
        contact.along[i], contact.across[i], contact.separations[i], contact.pushes[i] = u, v, separation, 0.0
    contact.normal, contact.tangent, contact.radius = normal, tangent, radius / total
    contact.arm_a, contact.arm_b = into_a * (on_a - a.center), into_a * (on_b - b.center)
    contact.frame, contact.shift, contact.twist = a.rotation, ZERO, ZERO
    contact.friction, contact.restitution, contact.rolling = patch.friction, patch.restitution, patch.rolling
    contact.belt_along = dot(patch.surface_velocity, world_tangent)
    contact.belt_across = dot(patch.surface_velocity, world_across)
    contact.part_a, contact.part_b, contact.count = patch.part_a, patch.part_b, patch.count
    contact.rub, contact.roll = ZERO, ZERO
    return least


@inline
def _note_foot(contact: Contact, patch: Patch, a: Placed, b: Placed, into_a: Mat, on_b: bool) -> None:
    k = nearest_point(patch)
    point = patch.on_b[k] if on_b else patch.on_a[k] + (a.position - b.position)
    contact.foot, contact.time = into_a * (point - b.center), patch.time


@inline
def _inherit(new: Contact, old: Contact) -> None:
    """Each old point's push goes to the nearest new point, so the total load is kept whatever they are."""
    for i in range(old.count):
        if old.pushes[i] > 0.0:
            spot, best, nearest = _spot(old, i), 0, NO_POINT
            for k in range(new.count if new.count > 1 else 0):
                apart, above = _spot(new, k) - spot, 10.0 * maximum(new.separations[k], 0.0)
                if dot(apart, apart) + above * above < nearest:
                    best, nearest = k, dot(apart, apart) + above * above
            new.pushes[best] += old.pushes[i]
    cosine, sine = dot(old.tangent, new.tangent), dot(cross(old.normal, old.tangent), new.tangent)
    rub, roll = old.rub, old.roll
    twisting = rub.z * minimum(old.radius * reciprocal(new.radius), 1.0)
    new.rub = Vec(cosine * rub.x + sine * rub.y, cosine * rub.y - sine * rub.x, twisting)
    new.roll = Vec(cosine * roll.x + sine * roll.y, cosine * roll.y - sine * roll.x, roll.z)


@subroutine
def store_patches(pairs: Pairs, pair: Pair, a: Placed, b: Placed, margin: float, found: Patches) -> None:
    """The pair's chain must be long enough."""
    earlier, index, unclaimed = local(_Earlier).contacts, pair.first, (1 << pair.used) - 1
    for k in range(pair.used):
        earlier[k] = pairs.contacts[index]
        index = earlier[k].next
    into_a, index, gap = transposed(matrix(a.rotation)), pair.first, NO_POINT
    dynamic_a, dynamic_b = pairs.bodies.state[pair.rows[0]].dynamic, pairs.bodies.state[pair.rows[1]].dynamic
    for p in range(found.count):
        contact = pairs.contacts[index]
        gap = minimum(gap, _fill(contact, found.patches[p], a, b, into_a, margin))
        if dynamic_a != dynamic_b:
            _note_foot(contact, found.patches[p], a, b, into_a, dynamic_a)
        best, likeness = -1, _SAME_NORMAL
        for k in range(pair.used):
            old = earlier[k]
            cosine = dot(old.normal, contact.normal)
            same_parts = old.part_a == contact.part_a and old.part_b == contact.part_b
            if unclaimed >> k & 1 and cosine > _SAME_NORMAL and cosine + 0.01 * same_parts > likeness:
                best, likeness = k, cosine + 0.01 * same_parts
        if best >= 0:
            unclaimed ^= 1 << best
            _inherit(contact, earlier[best])
        index = contact.next
    pair.used, pair.gap = found.count, gap
