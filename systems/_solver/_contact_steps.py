"""What the solver does to a batch of contacts: load, warm start, correct and store."""

from __future__ import annotations

from typing import Any

from ...geometry._kernel import (
    any_lane,
    formula,
    gather,
    inline,
    maximum,
    minimum,
    scatter,
    select,
    subroutine,
)
from ...geometry._kernel._lanes import atomic_max
from ...geometry._vectors import ZERO, cross, dot, matrix, reciprocal
from .._collision._pairs import NO_POINT
from ._contact_rows import POINTS, apply_all, opening, push, resist_rolling, rub, total, weigh
from ._softness import COMPLIANCE, FASTEST_MENDING, MENDING, Carry, carried_share
from ._tables import ContactBatch, Members, Solver, lanes_of
from ._twists import Motion, load_motion, store_motion


@formula
def _load(solver: Solver, c: ContactBatch, members: Members) -> None:
    contact, interval = gather(solver.pairs.contacts, lanes_of(members.sources)), 0.5 * solver.h
    r, across = matrix(contact.frame), cross(contact.normal, contact.tangent)
    c.a, c.b = lanes_of(members.a), lanes_of(members.b)
    c.normal, c.tangent, c.bitangent = r * contact.normal, r * contact.tangent, r * across
    c.arm_a, c.arm_b = r * contact.arm_a, r * (contact.arm_b - contact.shift)
    rise = dot(contact.shift + cross(contact.twist, contact.arm_b), contact.normal)
    pitch, roll = dot(contact.twist, contact.tangent), dot(contact.twist, across)
    for i in POINTS:
        c.along[i], c.across[i] = u, v = contact.along[i], contact.across[i]
        c.first_separations[i] = c.separations[i] = contact.separations[i] + (rise + (v * pitch - u * roll))
        c.impulses.pushes[i] = contact.pushes[i] * interval
    c.impulses.rub, c.impulses.roll = contact.rub * interval, contact.roll * interval
    c.radius, c.friction, c.rolling = contact.radius, contact.friction, contact.rolling
    c.belt_along, c.belt_across, c.restitution = contact.belt_along, contact.belt_across, contact.restitution
    c.lasting, c.total, c.interval = total(contact.pushes), 0.0, interval
    c.bouncy, c.rolls = any_lane(contact.restitution > 0.0), any_lane(contact.rolling > 0.0)


@formula
def _note_approach(solver: Solver, c: ContactBatch) -> None:
    speeds, fastest = opening(c, load_motion(solver.velocities, c.a, c.b)), 0.0
    for i in POINTS:
        fastest = maximum(select(c.separations[i] < 0.5 * NO_POINT, -speeds[i], 0.0), fastest)
    c.speed = fastest


@formula
def _take_stances(solver: Solver, c: ContactBatch) -> None:
    a, b = gather(solver.stances, c.a), gather(solver.stances, c.b)
    c.inverse_mass_a, c.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    c.inverse_mass_b, c.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    c.tumbling = any_lane(a.tumbling + b.tumbling > 0.0)


@subroutine
def _reweigh(solver: Solver, c: ContactBatch) -> None:
    _take_stances(solver, c)
    weigh(c)


@inline
def load_contacts(solver: Solver, index: int) -> None:
    c = solver.contact_batch[index]
    _load(solver, c, solver.contacts.members[index])
    _note_approach(solver, c)
    _reweigh(solver, c)
    if c.bouncy:
        atomic_max(solver.flags, 0, 1)


@formula
def _measure(solver: Solver, c: ContactBatch) -> None:
    """Separations are linear in the motion, like the impulses, so a rolling ball neither sinks nor slows."""
    opened = opening(c, load_motion(solver.changes, c.a, c.b))
    for i in POINTS:
        c.separations[i] = c.first_separations[i] + opened[i]


@subroutine
def measure_contacts(solver: Solver, c: ContactBatch) -> None:
    _measure(solver, c)


@inline
def follow_bodies(solver: Solver, c: ContactBatch) -> None:
    """After the bodies have coasted."""
    _measure(solver, c)
    if c.tumbling:  # an impulse through a stale inertia would make energy
        _reweigh(solver, c)


@formula
def warm_start_contacts(solver: Solver, c: ContactBatch, carry: Carry) -> None:
    impulses, motion = c.impulses, load_motion(solver.velocities, c.a, c.b)
    pushes, rubbing, rolling = [impulses.pushes[i] for i in POINTS], impulses.rub, impulses.roll
    share = carried_share(carry, c.lasting * (0.5 * solver.h), total(pushes))
    motion = apply_all(c, motion, [one * share for one in pushes], rubbing * share, rolling * share)
    store_motion(solver.velocities, c.a, c.b, motion)
    scale = share + carry.continued
    for i in POINTS:
        impulses.pushes[i] = pushes[i] * scale
    impulses.rub, impulses.roll = rubbing * scale, rolling * scale
    c.interval = select(carry.continued > 0.0, c.interval * scale, carry.interval)


@formula
def _push_apart(solver: Solver, c: ContactBatch, motion: Motion, softness: float) -> Motion:
    """A gap may close within the sub-step. An overlap is mended only by the soft pass."""
    rate, soft_keep, floors, keeps = 1.0 / solver.h, 1.0 / (1.0 + COMPLIANCE * softness), [], []
    for i in POINTS:
        separation = c.separations[i]
        mending = minimum(separation * (-MENDING * rate), select(softness > 0.0, FASTEST_MENDING, 0.0))
        # The rigid pass leaves an open point alone: the next sub-step must see its full speed, to bounce it.
        unmet = (c.impulses.pushes[i] == 0.0) & (softness == 0.0)
        floors.append(select(separation > 0.0, select(unmet, -NO_POINT, separation * -rate), mending))
        keeps.append(select(separation > 0.0, 1.0, soft_keep))
    return push(c, c.impulses, motion, floors, keeps)


@formula
def _tally(c: ContactBatch) -> None:
    c.total += total([c.impulses.pushes[i] for i in POINTS])


@inline
def correct_contacts(solver: Solver, c: ContactBatch, softness: float) -> None:
    """`softness` is 0 for the rigid pass; otherwise a sub-step ÷ the time that the impulses act over."""
    motion = _push_apart(solver, c, load_motion(solver.velocities, c.a, c.b), softness)
    if softness == 0.0:  # friction has no position to mend, so it needs only the rigid pass
        if c.rolls:
            motion = resist_rolling(c, c.impulses, motion)
        motion = rub(c, c.impulses, motion)
        _tally(c)
    store_motion(solver.velocities, c.a, c.b, motion)


@formula
def store_contacts(solver: Solver, index: int) -> None:
    c = solver.contact_batch[index]
    impulses, rate = c.impulses, 1.0 / c.interval
    pushes = [impulses.pushes[i] * rate + 0.0 for i in POINTS]  # adding 0 turns -0 into +0, for the hash
    load: Any = 0.0
    for i in POINTS:
        load = load + 0.25 * pushes[i] * reciprocal(c.masses[i])
    scatter(
        solver.pairs.contacts,
        lanes_of(solver.contacts.members[index].sources),
        pushes=pushes,
        rub=impulses.rub * rate + ZERO,
        impulse=c.total + 0.0,
        roll=impulses.roll * rate + ZERO,
        speed=c.speed + 0.0,
        load=load * minimum(c.lasting / maximum(total(pushes), 1e-30), 1.0) + 0.0,
    )
