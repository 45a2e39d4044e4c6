"""Pairs of entities whose fat AABBs overlap, their contacts, and the reports that they give rise to.

Pairs and contacts live in pools with free lists. Row 0 of each is never used, so 0 means none. An edge is
one end of a pair, numbered 2 × pair + side; each entity has a doubly linked list of its edges.
"""

from __future__ import annotations

from typing import Annotated

from ...kernels import F32, I8, I32, Column, Struct, Tables, formula, inline, subroutine
from ...kernels.vectors import Quat32, Vec, Vec32, cross, rotate
from .bodies import Bodies

MAX_POINTS = 4
NO_POINT = 1e9
"""m. The separation of a point that is not there: the solver then never lets it push."""

# Kinds of report.
CONTACT_BEGIN, CONTACT_END, SENSOR_ENTER, SENSOR_EXIT = range(4)


class Pair(Struct):
    """The larger entity is side 0, called A, and the other is B. Most passes read only the first 64 bytes."""

    rows: Annotated[Column[I32], 2]
    first: I32  # of its chain of contacts
    used: I8  # how many at the head of that chain have points
    touching: bool  # as last reported
    sensing: I8  # as last reported: bit k is set while side k's sensor holds the other side
    sensor: bool  # either side has a sensor
    # B's centre of mass and rotation in A's frame when the contacts were made, and how far it may drift.
    place: Vec
    turn: Quat32
    slack: F32  # m; negative if the contacts must be made again
    reach: F32  # m, from B's centre of mass to its farthest point
    gap: F32  # m, the least separation then, or NO_POINT
    thickness: F32  # m, of the thinner body that can be pushed
    solid: bool  # they can push each other
    curved: bool  # either side has a round part
    is_round: bool  # `spheres_and_capsules.py` can take it
    grounded: I8  # if just one side is dynamic, that side + 1
    pressing: F32  # N with which a character pushes or stands on the other side, besides the contacts' force
    padding: Annotated[Column[I8], 16]  # to two cache lines
    ids: Annotated[Column[int], 2]  # 0 if the pair is free; they outlive the entities, for the last report
    next: Annotated[Column[I32], 2]  # edges
    previous: Annotated[Column[I32], 2]


class Contact(Struct):
    """Up to four points that share a normal, in A's axes. Each line below is one 16-byte block.

    Point i lies `along[i]` along the tangent and `across[i]` along normal × tangent from the middle, where
    friction acts. `arm_a` and `arm_b` run from each centre of mass to that middle.
    """

    frame: Quat32  # A's rotation now
    shift: Vec32  # how far B has moved since the points were made
    friction: F32
    twist: Vec32  # and turned
    restitution: F32
    normal: Vec32
    rolling: F32  # m: the resisting torque per newton of load
    tangent: Vec32
    radius: F32  # m: the points' mean distance from the middle, which is the lever of twisting friction
    arm_a: Vec32
    belt_along: F32  # m/s, of B's surface relative to A's
    arm_b: Vec32
    belt_across: F32
    along: Annotated[Column[F32], MAX_POINTS]
    across: Annotated[Column[F32], MAX_POINTS]
    separations: Annotated[Column[F32], MAX_POINTS]
    # What the solver leaves: impulses on B per second, in N, which warm start the next tick.
    normal_impulses: Annotated[Column[F32], MAX_POINTS]
    friction_impulse: Vec32  # along, across, and the twisting torque ÷ radius
    impulse: F32  # N·s, along the normal, in the whole tick
    rolling_impulse: Vec32  # N·m, about tangent, normal × tangent and normal
    speed: F32  # m/s of approach
    load: F32  # m/s²: the lasting force per mass that it has to move
    pivot: F32  # as in `Manifold`
    triangle_a: I32  # its place in the shape's `triangles` plus 1, so that 0 means none
    triangle_b: I32
    next: I32
    part_a: I32
    part_b: I32
    count: I32  # of points
    # For internal-edge filtering.
    foot: Vec32  # the nearest point of a side that is not dynamic, from B's centre of mass as it was
    time: F32  # the share of that tick after which they were to touch


class Report(Struct):
    kind: int
    tick: int
    a: int  # ids
    b: int
    point: Vec
    normal: Vec
    impulse: float
    speed: float
    part_a: int
    part_b: int
    triangle_a: int
    triangle_b: int
    material_a: int  # digests of names
    material_b: int


class Pairs(Tables):
    bodies: Bodies
    # State.
    pairs: Column[Pair]
    pair_count: int  # rows ever used
    free_pair: int
    contacts: Column[Contact]
    contact_count: int
    free_contact: int
    free_by_copy: Column[I32]  # in a batch each copy has a free list, so that its pairs keep their order
    # Derived.
    active: Column[I32]  # the pairs with a moving body, ascending
    active_count: int
    active_is_stale: bool
    near: Column[I32]  # those of them that have contacts or sensors, or were touching
    near_count: int
    reports: Column[Report]
    report_count: int


@formula
def other_row(pairs: Pairs, edge: int) -> int:
    return pairs.pairs[edge >> 1].rows[1 - (edge & 1)]


@formula
def next_edge(pairs: Pairs, edge: int) -> int:
    return pairs.pairs[edge >> 1].next[edge & 1]


@formula
def tangent_to_world(contact: Contact, along: float, across: float) -> Vec:
    return rotate(contact.frame, contact.tangent * along + cross(contact.normal, contact.tangent) * across)


@formula
def report(pairs: Pairs, kind: int, a: int, b: int) -> Report:
    entry = pairs.reports[pairs.report_count]
    pairs.report_count += 1
    entry.kind, entry.a, entry.b = kind, a, b
    return entry


@inline
def _first_free(pairs: Pairs, row: int) -> int:
    return pairs.free_by_copy[row // pairs.bodies.copy_rows] if pairs.bodies.copy_rows else pairs.free_pair


@inline
def _set_first_free(pairs: Pairs, row: int, index: int) -> None:
    if pairs.bodies.copy_rows:
        pairs.free_by_copy[row // pairs.bodies.copy_rows] = index
    else:
        pairs.free_pair = index


@subroutine
def add_pair(pairs: Pairs, a: int, b: int) -> None:
    index = _first_free(pairs, a)
    if index:
        _set_first_free(pairs, a, pairs.pairs[index].first)
    else:
        index = pairs.pair_count
        pairs.pair_count += 1
    pairs.pairs[index] = pairs.pairs[0]
    pair = pairs.pairs[index]
    pair.rows[0], pair.rows[1], pair.slack = a, b, -1.0
    for side in range(2):
        state, edge = pairs.bodies.state[pair.rows[side]], 2 * index + side
        pair.ids[side], pair.next[side] = pairs.bodies.ids[pair.rows[side]], state.first_edge
        if state.first_edge:
            pairs.pairs[state.first_edge >> 1].previous[state.first_edge & 1] = edge
        state.first_edge = edge
        state.degree += 1
    pairs.active_is_stale = True


@subroutine
def drop_pair(pairs: Pairs, index: int) -> None:
    """Remove a pair, and report the end of whatever it had begun."""
    pair = pairs.pairs[index]
    if pair.touching:
        report(pairs, CONTACT_END, pair.ids[0], pair.ids[1])
    for side in range(2):
        if pair.sensing >> side & 1:
            report(pairs, SENSOR_EXIT, pair.ids[side], pair.ids[1 - side])
        state, before, after = pairs.bodies.state[pair.rows[side]], pair.previous[side], pair.next[side]
        if before:
            pairs.pairs[before >> 1].next[before & 1] = after
        else:
            state.first_edge = after
        if after:
            pairs.pairs[after >> 1].previous[after & 1] = before
        state.degree -= 1
    contact = pair.first
    while contact:
        following = pairs.contacts[contact].next
        pairs.contacts[contact].next = pairs.free_contact
        pairs.free_contact, contact = contact, following
    row = pair.rows[0]
    pairs.pairs[index] = pairs.pairs[0]
    pair.first = _first_free(pairs, row)
    _set_first_free(pairs, row, index)
    pairs.active_is_stale = True


@inline
def lengthen_chain(pairs: Pairs, pair: Pair, wanted: int, may_allocate: bool) -> bool:
    """Give a pair at least so many contacts, which it keeps for life. False if it cannot have them now."""
    last, contact = 0, pair.first
    for _ in range(wanted):
        if contact == 0:
            if not may_allocate:
                return False
            contact = pairs.free_contact
            if contact:
                pairs.free_contact = pairs.contacts[contact].next
            elif pairs.contact_count < len(pairs.contacts):
                contact = pairs.contact_count
                pairs.contact_count += 1
            else:
                return False
            pairs.contacts[contact] = pairs.contacts[0]
            if last:
                pairs.contacts[last].next = contact
            else:
                pair.first = contact
        last, contact = contact, pairs.contacts[contact].next
    return True
