"""Internal-edge filtering between separate static or kinematic bodies.

`internal_edges/filtering.py` has the rule. This pass finds the contacts that may be ghosts, and has their
pairs made again.
"""

from __future__ import annotations

from typing import Annotated

from ....kernels import Column, Struct, formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import Vec, dot, length, rotate
from ...colliders.aabb_tree import FAR
from ...state.bodies import center_of
from ...state.pairs import MAX_POINTS, Contact, Pair, Pairs, next_edge, other_row
from ..internal_edges.filtering import hides
from ..narrow_phase.manifold import (
    MAX_NEIGHBOURS,
    MAX_PLANES,
    SAME_NORMAL,
    ContactPlane,
    Manifolds,
    PairContext,
)
from .collide import flush_within
from .contact_cache import remake
from .line_contacts import reduce_line_contact

_EARLIEST = 32  # of a body's contacts are kept as planes
_NEAR = 0.05  # of its thickness: a ground this near to a contact's point may cover it


class _Support(Struct):
    """A contact of the body, seen from its origin."""

    plane: ContactPlane
    edge: int
    time: float
    separation: float


class _Supports(Struct):
    """In the order in which they touch."""

    count: int
    items: Annotated[Column[_Support], _EARLIEST + 1]
    turns: Annotated[Column[int], _EARLIEST]  # their edges, in the order that they had at first


@formula
def _describe(pairs: Pairs, edge: int, pair: Pair, contact: Contact, support: _Support) -> None:
    bodies, mover, plane = pairs.bodies, edge & 1, support.plane
    a, b = pair.rows[0], pair.rows[1]
    frame, origin = bodies.rotation[a], bodies.position[pair.rows[mover]]
    fixed_on_a = (bodies.position[a] - origin) + rotate(frame, pair.place + contact.foot)
    fixed_on_b = (center_of(bodies, b) - origin) + rotate(frame, contact.foot)
    separation = contact.separations[0]
    for i in range(1, MAX_POINTS):
        separation = minimum(separation, contact.separations[i])
    separation += dot(contact.shift, contact.normal) - length(contact.twist) * pair.reach
    plane.normal = rotate(frame, contact.normal) * select(mover == 1, 1.0, -1.0)
    plane.point, plane.depth = select(mover == 1, fixed_on_a, fixed_on_b), maximum(-separation, 0.0)
    support.edge, support.time, support.separation = edge, contact.time, separation


@formula
def _later(one: _Support, other: _Support, tolerance: float) -> bool:
    farther = one.separation > other.separation + tolerance
    return (one.time > other.time) | ((one.time == other.time) & farther)


@subroutine
def _add_contacts(pairs: Pairs, edge: int, supports: _Supports) -> None:
    pair, new = pairs.pairs[edge >> 1], local(_Support)
    index = pair.first
    for _ in range(pair.used):
        _describe(pairs, edge, pair, pairs.contacts[index], new)
        index, place = pairs.contacts[index].next, supports.count
        while place > 0 and _later(supports.items[place - 1], new, 0.0):
            supports.items[place] = supports.items[place - 1]
            place -= 1
        supports.items[place], supports.count = new, minimum(supports.count + 1, _EARLIEST)


@inline
def _take_planes(
    supports: _Supports, own: _Support, tolerance: float, offset: Vec, context: PairContext
) -> None:
    """Add the earlier planes that hide a contact. `offset` leads from the origin of B to the body's."""
    for k in range(supports.count):
        other = supports.items[k]
        if (
            other.edge == own.edge
            or _later(other, own, 0.01 * tolerance)
            or context.plane_count == MAX_PLANES
        ):
            continue
        if hides(other.plane, own.plane.normal, own.plane.point, tolerance):
            context.planes[context.plane_count] = other.plane
            plane = context.planes[context.plane_count]
            plane.mover, plane.point = own.edge & 1, other.plane.point + offset
            context.plane_count += 1


@inline
def _take_neighbours(pairs: Pairs, row: int, own: _Support, reach: float, context: PairContext) -> None:
    """Add the body's other grounds whose AABBs come within `reach` of a contact's point."""
    bodies, pair, edge = pairs.bodies, pairs.pairs[own.edge >> 1], pairs.bodies.state[row].first_edge
    point = bodies.position[row] + own.plane.point
    while edge and context.neighbour_count < MAX_NEIGHBOURS:
        other = other_row(pairs, edge)
        outside = maximum(bodies.state[other].low - point, point - bodies.state[other].high)
        near = maximum(maximum(outside.x, outside.y), outside.z) < reach
        if near and edge != own.edge and pairs.pairs[edge >> 1].grounded and pairs.pairs[edge >> 1].solid:
            for k in range(context.neighbour_count):
                near &= context.neighbours[k].row != other
            neighbour = context.neighbours[context.neighbour_count]
            neighbour.row, neighbour.collider, neighbour.rotation = (
                other,
                bodies.collider[other],
                bodies.rotation[other],
            )
            neighbour.origin = bodies.position[other] - bodies.position[pair.rows[1]]
            context.neighbour_count += near
        edge = next_edge(pairs, edge)


@subroutine
def _filter_pair(pairs: Pairs, row: int, edge: int, supports: _Supports, found: Manifolds) -> None:
    bodies, pair, own, context = pairs.bodies, pairs.pairs[edge >> 1], local(_Support), found.context
    tolerance = flush_within(bodies.shape_table, bodies.collider[pair.rows[0]], bodies.collider[pair.rows[1]])
    index, context.mover, context.plane_count, context.neighbour_count = pair.first, edge & 1, 0, 0
    context.earliest = supports.items[0].plane.normal
    for _ in range(pair.used):
        _describe(pairs, edge, pair, pairs.contacts[index], own)
        _take_planes(supports, own, tolerance, bodies.position[row] - bodies.position[pair.rows[1]], context)
        _take_neighbours(pairs, row, own, _NEAR * pair.thickness, context)
        index = pairs.contacts[index].next
    if context.neighbour_count:  # an edge may be tested at some way from the contact, so the rest follow
        _take_neighbours(pairs, row, own, FAR, context)
    if context.plane_count + context.neighbour_count and remake(pairs, pair, found, False):
        kept = 0
        for k in range(supports.count):
            supports.items[kept] = supports.items[k]
            kept += supports.items[k].edge != edge
        supports.count = kept
        _add_contacts(pairs, edge, supports)


@inline
def _next_ground(pairs: Pairs, edge: int) -> int:
    """This edge, or the next that has contacts with a body that is not dynamic, or 0."""
    while edge and (pairs.pairs[edge >> 1].used == 0 or not pairs.pairs[edge >> 1].grounded):
        edge = next_edge(pairs, edge)
    return edge


@subroutine
def filter_between_bodies(pairs: Pairs, row: int, found: Manifolds) -> None:
    """Rid a dynamic body of its ghost contacts. It takes two grounds to have any."""
    first = _next_ground(pairs, pairs.bodies.state[row].first_edge)
    supports, edge, total = local(_Supports), first, 0
    supports.count = 0
    while edge:
        _add_contacts(pairs, edge, supports)
        edge, total = _next_ground(pairs, next_edge(pairs, edge)), total + pairs.pairs[edge >> 1].used
    count, level = supports.count, True
    for k in range(count):
        supports.turns[k] = supports.items[k].edge
        level &= dot(supports.items[k].plane.normal, supports.items[0].plane.normal) > SAME_NORMAL
    # The earliest go first, as a filtered contact may hide a later one.
    for k in range(0 if level else count):
        _filter_pair(pairs, row, supports.turns[k], supports, found)
    edge = first if total > count else 0
    while edge:
        _filter_pair(pairs, row, edge, supports, found)
        edge = _next_ground(pairs, next_edge(pairs, edge))
    if supports.count > 1:
        reduce_line_contact(pairs, row, supports.items[0].plane.normal)
