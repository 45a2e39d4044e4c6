"""Manifold reduction between bodies, for a wheel or a roller that spans several tiles of a floor.

Each tile gives the ends of its own stretch of the line of contact. Every point is a spring, so the support
would be stiffer on one side and change at each seam, and a wheel that is tipped a little steers. Within one
collider such manifolds are merged. Between colliders, one contact takes the whole line and its loads, and the
others are set aside.
"""

from __future__ import annotations

from typing import Annotated

from ....kernels import Column, Struct, formula, inline, local, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross, dot, length, rotate, unrotate
from ...state.pairs import MAX_POINTS, NO_POINT, Contact, Pairs, next_edge, other_row, tangent_to_world
from ..narrow_phase.convex_proxy import TOUCH

_MAX_CONTACTS = 16
_PARALLEL = 1 - 1e-6  # the cosine of normals that are the same, in float32
_STRAIGHT = 5 * TOUCH  # of the body's thickness: how far from the line a point may lie
_ASIDE = 0.01  # of its thickness: how far it must sink before a contact that was set aside pushes after all


class _Line(Struct):
    """Contacts of two points each. One that has a single point has it twice."""

    count: int
    edges: Annotated[Column[int], _MAX_CONTACTS]
    contacts: Annotated[Column[int], _MAX_CONTACTS]
    points: Annotated[Column[Vec], 2 * _MAX_CONTACTS]  # on the body, from its centre of mass
    separations: Annotated[Column[float], 2 * _MAX_CONTACTS]


@formula
def _from_world(contact: Contact, vector: Vec) -> tuple[float, float]:
    own = unrotate(contact.frame, vector)
    return dot(own, contact.tangent), dot(own, cross(contact.normal, contact.tangent))


@formula
def _middle(contact: Contact, edge: int) -> Vec:
    return rotate(contact.frame, select(edge & 1 == 1, contact.arm_b, contact.arm_a))


@inline
def _is_same_floor(pairs: Pairs, line: _Line, edge: int, contact: Contact) -> bool:
    first, motion = pairs.contacts[line.contacts[0]], pairs.bodies.motion[other_row(pairs, edge)]
    slip = motion.travel - pairs.bodies.motion[other_row(pairs, line.edges[0])].travel
    difference = abs(contact.friction - first.friction) + abs(contact.restitution - first.restitution)
    difference += abs(contact.rolling - first.rolling) + abs(contact.belt_along) + abs(contact.belt_across)
    return difference + motion.angle + dot(slip, slip) == 0.0


@inline
def _gather(pairs: Pairs, row: int, up: Vec, line: _Line) -> bool:
    """False unless the ground contacts with this normal are lines or points of a round body, on one floor."""
    edge, line.count = pairs.bodies.state[row].first_edge, 0
    while edge:
        pair = pairs.pairs[edge >> 1]
        index = pair.first
        for _ in range(pair.used if pair.grounded else 0):
            contact, place = pairs.contacts[index], line.count
            if dot(rotate(contact.frame, contact.normal), up) * (2 * (edge & 1) - 1) > _PARALLEL:
                if not pair.curved or contact.count > 2 or place == _MAX_CONTACTS:
                    return False
                line.edges[place], line.contacts[place], line.count = edge, index, place + 1
                if not _is_same_floor(pairs, line, edge, contact):
                    return False
                for end in range(2):
                    k = minimum(end, contact.count - 1)
                    offset = tangent_to_world(contact, contact.along[k], contact.across[k])
                    line.points[2 * place + end] = _middle(contact, edge) + offset
                    line.separations[2 * place + end] = contact.separations[k]
            index = contact.next
        edge = next_edge(pairs, edge)
    return line.count > 1


@subroutine
def _farthest(line: _Line, start: Vec) -> int:
    best = 0
    for k in range(1, 2 * line.count):
        best = select(length(line.points[k] - start) > length(line.points[best] - start), k, best)
    return best


@inline
def _choose_host(pairs: Pairs, line: _Line) -> int:
    """The tile that the body comes to last in this tick. It outlasts the others, and hands the loads on."""
    host, latest = 0, -1.0
    for k in range(line.count):
        time = pairs.contacts[line.contacts[k]].time
        if latest < time <= 1.0:
            host, latest = k, time
    return host


@inline
def _merge(pairs: Pairs, line: _Line, tail: int, head: int, thickness: float) -> None:
    start, span = line.points[tail], line.points[head] - line.points[tail]
    on_tail = on_head = twisting = spinning = 0.0
    friction, rolling = ZERO, ZERO
    for place in range(line.count):
        contact, sign = pairs.contacts[line.contacts[place]], 2.0 * (line.edges[place] & 1) - 1.0
        for k in range(contact.count):
            share = min(max(dot(line.points[2 * place + k] - start, span) / dot(span, span), 0.0), 1.0)
            on_tail += contact.normal_impulses[k] * (1.0 - share)
            on_head += contact.normal_impulses[k] * share
            contact.normal_impulses[k] = 0.0
            contact.separations[k] += _ASIDE * thickness
        friction += tangent_to_world(contact, contact.friction_impulse.x, contact.friction_impulse.y) * sign
        rolling += tangent_to_world(contact, contact.rolling_impulse.x, contact.rolling_impulse.y) * sign
        twisting, spinning = twisting + contact.friction_impulse.z, spinning + contact.rolling_impulse.z
        contact.friction_impulse, contact.rolling_impulse = ZERO, ZERO
        pairs.pairs[line.edges[place] >> 1].slack = 0.0  # so that the next tick starts from every tile again
    place = _choose_host(pairs, line)
    host, sign = pairs.contacts[line.contacts[place]], 2.0 * (line.edges[place] & 1) - 1.0
    shift = unrotate(host.frame, start + span * 0.5 - _middle(host, line.edges[place]))
    host.arm_a, host.arm_b = host.arm_a + shift, host.arm_b + shift
    host.count, host.radius = 2, 0.5 * length(span)
    for k in range(MAX_POINTS):
        host.along[k], host.across[k] = _from_world(host, span * (k - 0.5 if k < 2 else 0.0))
        host.separations[k] = line.separations[head if k else tail] if k < 2 else NO_POINT
    host.normal_impulses[0], host.normal_impulses[1] = on_tail, on_head
    along, across = _from_world(host, friction * sign)
    host.friction_impulse = Vec(along, across, twisting)
    along, across = _from_world(host, rolling * sign)
    host.rolling_impulse = Vec(along, across, spinning)


@subroutine
def reduce_line_contact(pairs: Pairs, row: int, up: Vec) -> None:
    line = local(_Line)
    if not _gather(pairs, row, up, line):
        return
    thickness, tail = pairs.pairs[line.edges[0] >> 1].thickness, _farthest(line, line.points[0])
    head = _farthest(line, line.points[tail])
    span = line.points[head] - line.points[tail]
    if length(span) < _STRAIGHT * thickness:
        return
    for k in range(2 * line.count):
        offset = line.points[k] - line.points[tail]
        level = line.separations[tail] + (line.separations[head] - line.separations[tail]) * (
            dot(offset, span) / dot(span, span)
        )
        astray = length(cross(offset, span)) / length(span)
        if max(astray, abs(line.separations[k] - level)) > _STRAIGHT * thickness:
            return
    _merge(pairs, line, tail, head, thickness)
