"""Finds the contacts and sensor overlaps that began or ended in this tick, and posts them as events."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ecs import World
from ...kernels import Column, Tables, formula, inline, kernel, maximum, subroutine
from ...kernels.elementary_functions import rotation_vector
from ...kernels.vectors import conjugate, rotate
from ..colliders.surfaces import material_name
from ..state.bodies import Bodies, center_of, start_pose
from ..state.pairs import (
    CONTACT_BEGIN,
    CONTACT_END,
    SENSOR_ENTER,
    SENSOR_EXIT,
    Contact,
    Pair,
    Pairs,
    Report,
    report,
)
from ..state.simulation import simulation, simulation_of
from .broad_phase.bounds import speculative_margin
from .contacts.collide import MovingCollider, sensed
from .events import ContactBegin, ContactEnd, SensorEnter, SensorExit
from .narrow_phase.sensors import sensed_parts

_SOURCES = {"sensor": "a", "other": "b", "sensor_part": "part_a", "other_part": "part_b", "_tick": "tick"}
_EVENTS = [
    (event, [(name, _SOURCES.get(name, name)) for name in (*event.ecs_fields, "_tick")])
    for event in (ContactBegin, ContactEnd, SensorEnter, SensorExit)
]
_FLUSH = 1e-6  # of the thinner body: surfaces this near touch even if neither pushes


class Outbox(Tables):
    pairs: Pairs
    sorted: Column[Report]

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs)


def report_contacts(world: World) -> None:
    sim = simulation(world)
    pairs = sim.pairs
    if sim.has_dropped:
        sim.has_dropped, pairs.bodies.exclusions.dropped = False, np.zeros(0, np.int64)
    if find_touches(pairs):
        find_crossings(pairs)
    if count := pairs.report_count:
        outbox, start = world.storage.scratch(Outbox), 0
        if len(outbox.sorted) < count:
            outbox.reserve(count, "sorted")
        ends = sort_reports(outbox, world.tick)
        if names := pairs.bodies.shape_table.material_names:
            begun = outbox.sorted[: ends[0]]
            for key in {*begun["material_a"].tolist(), *begun["material_b"].tolist()} - {0}:
                world.storage.shared.keep(names[key])
        for (event, sources), end in zip(_EVENTS, ends, strict=True):
            if end > start:
                rows: Any = np.frombuffer(outbox.sorted[start:end].tobytes(), outbox.sorted.dtype)  # copies
                world.storage.event_queue.post_batch(event, {name: rows[source] for name, source in sources})
            start = end


@inline
def _sort_out(outbox: Outbox, kind: int, end: int, tick: int) -> int:
    for i in range(outbox.pairs.report_count):
        if outbox.pairs.reports[i].kind == kind:
            outbox.sorted[end] = outbox.pairs.reports[i]
            outbox.sorted[end].tick, end = tick, end + 1
    return end


@kernel
def sort_reports(outbox: Outbox, tick: int) -> tuple[int, int, int, int]:
    """Empties the reports into the outbox. Returns where those of each kind end."""
    begun = _sort_out(outbox, CONTACT_BEGIN, 0, tick)
    ended = _sort_out(outbox, CONTACT_END, begun, tick)
    entered = _sort_out(outbox, SENSOR_ENTER, ended, tick)
    left = _sort_out(outbox, SENSOR_EXIT, entered, tick)
    outbox.pairs.report_count = 0
    return begun, ended, entered, left


@subroutine
def name_surfaces(bodies: Bodies, pair: Pair, contact: Contact, entry: Report) -> None:
    table, a, b = bodies.shape_table, bodies.collider[pair.rows[0]], bodies.collider[pair.rows[1]]
    entry.part_a, entry.triangle_a = contact.part_a, contact.triangle_a - 1
    entry.part_b, entry.triangle_b = contact.part_b, contact.triangle_b - 1
    entry.material_a = material_name(table, a, entry.part_a, entry.triangle_a)
    entry.material_b = material_name(table, b, entry.part_b, entry.triangle_b)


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
        name_surfaces(pairs.bodies, pair, hardest, entry)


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
        elif pair.gap > 0.0 and pair.gap > 0.5 * speculative_margin(pairs.bodies, pair.thickness):
            pair.touching = False
            report(pairs, CONTACT_END, pair.ids[0], pair.ids[1])
    return sensors


@formula
def as_it_moved(bodies: Bodies, row: int) -> MovingCollider:
    """A collider at its pose when the tick began, with the motion that it has really made."""
    position, rotation = start_pose(bodies, row)
    center = rotate(rotation, bodies.center[row])
    turn = rotation_vector(bodies.rotation[row] * conjugate(rotation))
    return MovingCollider(
        bodies.collider[row], position, rotation, center, center_of(bodies, row) - (position + center), turn
    )


@kernel
def find_crossings(pairs: Pairs) -> None:
    bodies = pairs.bodies
    for i in range(pairs.near_count):
        pair, bits = pairs.pairs[pairs.near[i]], 0
        if pair.sensor:
            bits = sensed(
                bodies.shape_table, as_it_moved(bodies, pair.rows[0]), as_it_moved(bodies, pair.rows[1])
            )
        for side in range(2 if bits or pair.sensing else 0):
            was, during, now = pair.sensing >> side & 1, bits >> side & 1, bits >> side + 2 & 1
            if during and not was:
                entry = report(pairs, SENSOR_ENTER, pair.ids[side], pair.ids[1 - side])
                zone, visitor = as_it_moved(bodies, pair.rows[side]), as_it_moved(bodies, pair.rows[1 - side])
                entry.part_a, entry.part_b = sensed_parts(bodies.shape_table, zone, visitor)
            if (was or during) and not now:
                report(pairs, SENSOR_EXIT, pair.ids[side], pair.ids[1 - side])
        pair.sensing = bits >> 2
