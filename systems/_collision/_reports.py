"""Finds the contacts and sensor overlaps that began or ended in this tick, and posts them as events."""

from __future__ import annotations

import numpy as np

from ...ecs import World
from ...geometry._functions import rotation_vector
from ...geometry._kernel import formula, inline, kernel, maximum
from ...geometry._vectors import conjugate, rotate
from .._bodies import Bodies, center_of, start_pose
from .._events import ContactBegin, ContactEnd, SensorEnter, SensorExit
from .._simulation import simulation
from ._bounds import skin
from ._collide import Placed, sensed
from ._pairs import CONTACT_BEGIN, CONTACT_END, SENSOR_ENTER, SENSOR_EXIT, Pair, Pairs, report

_EVENTS = {
    CONTACT_BEGIN: ContactBegin,
    CONTACT_END: ContactEnd,
    SENSOR_ENTER: SensorEnter,
    SENSOR_EXIT: SensorExit,
}
_SOURCES = ("a", "b", "point", "normal", "impulse", "speed")  # of each event's fields, in order
_FLUSH = 1e-6  # of the thinner body: surfaces this near touch even if neither pushes


def report_contacts(world: World) -> None:
    pairs = simulation(world).pairs
    if find_touches(pairs):
        find_crossings(pairs)
    if kinds := pairs.reported_kinds:
        reports = pairs.reports[: pairs.report_count]
        for kind, event in _EVENTS.items():
            if kinds >> kind & 1:
                rows = reports.take(np.flatnonzero(reports["kind"] == kind))
                columns = {name: rows[source] for name, source in zip(event._fields, _SOURCES, strict=False)}
                world._mailbox.post_many(event, len(rows), **columns)
        pairs.report_count = pairs.reported_kinds = 0


@inline
def _begin_if_touching(pairs: Pairs, pair: Pair) -> None:
    index, hardest, total, speed = pair.first, pairs.contacts[pair.first], 0.0, 0.0
    for _ in range(pair.used):
        contact = pairs.contacts[index]
        if contact.impulse > hardest.impulse:
            hardest = contact
        index, total, speed = contact.next, total + contact.impulse, maximum(speed, contact.speed)
    if total > 0.0 or pair.gap <= _FLUSH * pair.thickness:
        pair.touching = True
        entry = report(pairs, CONTACT_BEGIN, pair.ids[0], pair.ids[1])
        point = center_of(pairs.bodies, pair.rows[1]) + rotate(hardest.frame, hardest.arm_b)
        entry.point, entry.normal = point, rotate(hardest.frame, hardest.normal)
        entry.impulse, entry.speed = total, speed


@kernel
def find_touches(pairs: Pairs) -> bool:
    """Returns whether there are sensors to look at."""
    sensors = False
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        sensors |= pair.sensor | (pair.sensing != 0)
        if not pair.touching:
            if pair.used:
                _begin_if_touching(pairs, pair)
        # It ends only once the gap is clear, so that a body that merely trembles reports nothing.
        elif pair.gap > 0.0 and pair.gap > 0.5 * skin(pairs.bodies, pair.thickness):
            pair.touching = False
            report(pairs, CONTACT_END, pair.ids[0], pair.ids[1])
    return sensors


@formula
def as_it_moved(bodies: Bodies, row: int) -> Placed:
    """A collider at its pose when the tick began, with the motion that it has really made."""
    position, rotation = start_pose(bodies, row)
    center = rotate(rotation, bodies.center[row])
    turn = rotation_vector(bodies.rotation[row] * conjugate(rotation))
    return Placed(
        bodies.collider[row], position, rotation, center, center_of(bodies, row) - (position + center), turn
    )


@kernel
def find_crossings(pairs: Pairs) -> None:
    bodies = pairs.bodies
    for i in range(pairs.near_count):
        pair, bits = pairs.pairs[pairs.near[i]], 0
        if pair.sensor:
            bits = sensed(
                bodies.library, as_it_moved(bodies, pair.rows[0]), as_it_moved(bodies, pair.rows[1])
            )
        for side in range(2 if bits or pair.sensing else 0):
            was, during, now = pair.sensing >> side & 1, bits >> side & 1, bits >> side + 2 & 1
            if during and not was:
                report(pairs, SENSOR_ENTER, pair.ids[side], pair.ids[1 - side])
            if (was or during) and not now:
                report(pairs, SENSOR_EXIT, pair.ids[side], pair.ids[1 - side])
        pair.sensing = bits >> 2
