"""What the solver does to a batch of contacts: load, warm start, solve and store."""

from __future__ import annotations

from typing import Any

from ....kernels import (
    any_lane,
    atomic_max,
    formula,
    gather,
    inline,
    maximum,
    minimum,
    scatter,
    select,
    subroutine,
)
from ....kernels.vectors import ONES, ZERO, cross, dot, matrix, reciprocal
from ...state.pairs import NO_POINT
from ..core.softness import (
    BIAS_RATE,
    COMPLIANCE,
    MAX_CORRECTION_SPEED,
    STIFFNESS,
    WarmStart,
    warm_start_share,
)
from ..core.tables import BatchIndices, ContactBatch, Solver, lanes_of
from ..core.twists import Motion, is_articulated, load_motion, store_motion
from .equations import (
    POINTS,
    apply_all,
    normal_velocities,
    prepare,
    solve_block,
    solve_friction,
    solve_normal,
    solve_rolling,
    total,
)
from .turning import note_turning, turn_contacts

_IMPACT_SPEED = 1.0  # m/s of approach, above which a manifold's points are solved as a block
_HELD = 2.0  # times its mechanism's mass, or the other body's: the most that a link's contact is stiff for
_OVERLAP, _UNLOADED = 1e-3, 1.0  # m and m/s²


@formula
def _load(solver: Solver, c: ContactBatch, indices: BatchIndices) -> None:
    contact, interval = gather(solver.pairs.contacts, lanes_of(indices.sources)), 0.5 * solver.h
    r, across = matrix(contact.frame), cross(contact.normal, contact.tangent)
    c.a, c.b = lanes_of(indices.a), lanes_of(indices.b)
    c.normal, c.tangent, c.bitangent = r * contact.normal, r * contact.tangent, r * across
    c.arm_a, c.arm_b = r * contact.arm_a, r * (contact.arm_b - contact.shift)
    rise = dot(contact.shift + cross(contact.twist, contact.arm_b), contact.normal)
    pitch, roll = dot(contact.twist, contact.tangent), dot(contact.twist, across)
    for i in POINTS:
        c.along[i], c.across[i] = u, v = contact.along[i], contact.across[i]
        c.first_separations[i] = c.separations[i] = contact.separations[i] + (rise + (v * pitch - u * roll))
        c.impulses.normal_impulses[i] = contact.normal_impulses[i] * interval
    c.impulses.friction_impulse, c.impulses.rolling_impulse = (
        contact.friction_impulse * interval,
        contact.rolling_impulse * interval,
    )
    c.pivot = contact.pivot
    c.radius, c.friction, c.rolling = contact.radius, contact.friction, contact.rolling
    c.belt_along, c.belt_across, c.restitution = contact.belt_along, contact.belt_across, contact.restitution
    c.steady_load, c.total, c.interval = total(contact.normal_impulses), 0.0, interval
    c.bouncy, c.rolls = any_lane(contact.restitution > 0.0), any_lane(contact.rolling > 0.0)


@formula
def _note_approach(solver: Solver, c: ContactBatch) -> None:
    motion = load_motion(solver.velocities, c.a, c.b)
    note_turning(solver, c, motion)
    speeds, fastest = normal_velocities(c, motion), 0.0
    for i in POINTS:
        fastest = maximum(select(c.separations[i] < 0.5 * NO_POINT, -speeds[i], 0.0), fastest)
    c.speed = fastest


@formula
def _read_solver_bodies(solver: Solver, c: ContactBatch) -> None:
    a, b = gather(solver.solver_bodies, c.a), gather(solver.solver_bodies, c.b)
    c.inverse_mass_a, c.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    c.inverse_mass_b, c.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    c.tumbling = any_lane(a.tumbling + b.tumbling > 0.0)


@formula
def _read_tumbling_bodies(solver: Solver, c: ContactBatch) -> None:
    """The other lanes keep their inertias, so that no result depends on which contacts share a batch."""
    a, b = gather(solver.solver_bodies, c.a), gather(solver.solver_bodies, c.b)
    now, before = (a.inverse_inertia, b.inverse_inertia), (c.inverse_inertia_a, c.inverse_inertia_b)
    c.inverse_inertia_a, c.inverse_inertia_b = select(a.tumbling + b.tumbling > 0.0, now, before)


@subroutine
def _prepare(solver: Solver, c: ContactBatch, again: bool) -> None:
    if again:
        _read_tumbling_bodies(solver, c)
    else:
        _read_solver_bodies(solver, c)
    prepare(c)


@formula
def defer_overlaps(solver: Solver, c: ContactBatch) -> None:
    """Shorter sub-steps are stiffer, and in a wedge they would turn an overlap into energy.

    So what the load's own δ = f h² / (m (ω h)²) does not account for is scaled down to act with the usual
    sub-step's stiffness.
    """
    for i in POINTS:
        loaded = (
            c.impulses.normal_impulses[i]
            * reciprocal(c.normal_masses[i])
            * (2.0 * solver.h / (STIFFNESS * STIFFNESS))
        )
        deferred = maximum(-c.separations[i] - loaded, 0.0) * (1.0 - solver.overlap_share)
        c.first_separations[i] = c.separations[i] = c.separations[i] + deferred


@inline
def load_manifolds(solver: Solver, c: ContactBatch, indices: BatchIndices) -> None:
    _load(solver, c, indices)
    _note_approach(solver, c)


@inline
def load_contacts(solver: Solver, index: int) -> None:
    c = solver.contact_batch[index]
    load_manifolds(solver, c, solver.contacts.indices[index])
    _prepare(solver, c, False)
    if solver.overlap_share < 1.0:
        defer_overlaps(solver, c)
    if c.bouncy:
        atomic_max(solver.flags, 0, 1)


@formula
def _measure(solver: Solver, c: ContactBatch) -> None:
    """Separations are linear in the motion, like the impulses, so a rolling ball neither sinks nor slows."""
    opened = normal_velocities(c, load_motion(solver.changes, c.a, c.b))
    for i in POINTS:
        c.separations[i] = c.first_separations[i] + opened[i]


@subroutine
def measure_contacts(solver: Solver, c: ContactBatch) -> None:
    _measure(solver, c)


@inline
def update_contacts(solver: Solver, c: ContactBatch, last: bool) -> None:
    """After positions have been integrated."""
    turning = c.following or c.any_carried
    if turning:
        turn_contacts(solver, c, last)
    if turning or c.tumbling:  # an impulse through a stale effective mass would make energy
        _prepare(solver, c, True)
    _measure(solver, c)


@formula
def warm_start_contacts(solver: Solver, c: ContactBatch, warm_start: WarmStart) -> None:
    impulses, motion = c.impulses, load_motion(solver.velocities, c.a, c.b)
    normals, rubbing, rolling = (
        [impulses.normal_impulses[i] for i in POINTS],
        impulses.friction_impulse,
        impulses.rolling_impulse,
    )
    share = warm_start_share(warm_start, c.steady_load * (0.5 * solver.h), total(normals))
    motion = apply_all(c, motion, [one * share for one in normals], rubbing * share, rolling * share)
    store_motion(solver.velocities, c.a, c.b, motion)
    scale = share + warm_start.continued
    for i in POINTS:
        impulses.normal_impulses[i] = normals[i] * scale
    impulses.friction_impulse, impulses.rolling_impulse = rubbing * scale, rolling * scale
    c.interval = select(warm_start.continued > 0.0, c.interval * scale, warm_start.interval)


def _share_of_bias(c: ContactBatch, point: int) -> Any:
    """Joints may hold a link in an overlap. It then pushes as a loose body would, and not without bound."""
    least = minimum(dot(c.inverse_mass_a, ONES), dot(c.inverse_mass_b, ONES))
    heaviest = 3.0 * _HELD / select(least > 0.0, least, dot(c.inverse_mass_a + c.inverse_mass_b, ONES))
    return heaviest / maximum(c.normal_masses[point], heaviest)


def _targets(solver: Solver, c: ContactBatch, softness: float) -> tuple[list[Any], list[Any]]:
    """A speculative contact may close its gap, vₙ ≥ −s / h. An overlap has a bias only in the soft pass."""
    rate, soft_mass_scale, targets, mass_scales = 1.0 / solver.h, 1.0 / (1.0 + COMPLIANCE * softness), [], []
    for i in POINTS:
        separation = c.separations[i]
        bias = minimum(separation * (-BIAS_RATE * rate), select(softness > 0.0, MAX_CORRECTION_SPEED, 0.0))
        if is_articulated(c):
            bias *= _share_of_bias(c, i)
        # The relax pass leaves an open point alone: the next sub-step must see its full speed, to bounce it.
        unmet = (c.impulses.normal_impulses[i] == 0.0) & (softness == 0.0)
        targets.append(select(separation > 0.0, select(unmet, -NO_POINT, separation * -rate), bias))
        mass_scales.append(select(separation > 0.0, 1.0, soft_mass_scale))
    return targets, mass_scales


@formula
def _solve_non_penetration(solver: Solver, c: ContactBatch, motion: Motion, softness: float) -> Motion:
    return solve_normal(c, c.impulses, motion, *_targets(solver, c, softness))


@formula
def _needs_block(c: ContactBatch) -> Any:
    """For several points: an impact; a wheel, which an uneven load would steer; or an overlap with no load,
    which would keep what the relax pass left."""
    unloaded = (c.first_separations[0] < -_OVERLAP) & (c.steady_load < _UNLOADED * c.normal_masses[0])
    return ((c.speed > _IMPACT_SPEED) | (c.precessing > 0.0) | unloaded) & (c.separations[1] < 0.5 * NO_POINT)


@formula
def _solve_blocks(solver: Solver, c: ContactBatch, motion: Motion, softness: float) -> Motion:
    return solve_block(c, c.impulses, motion, *_targets(solver, c, softness), _needs_block(c))


@formula
def _accumulate(c: ContactBatch) -> None:
    c.total += total([c.impulses.normal_impulses[i] for i in POINTS])


@inline
def solve_contacts(solver: Solver, c: ContactBatch, softness: float) -> None:
    """`softness` is 0 for the relax pass; otherwise a sub-step ÷ the time that the impulses act over."""
    motion = load_motion(solver.velocities, c.a, c.b)
    if any_lane(_needs_block(c)):
        motion = _solve_blocks(solver, c, motion, softness)
    motion = _solve_non_penetration(solver, c, motion, softness)
    if softness == 0.0:  # friction has no position to correct, so it needs only the relax pass
        if c.rolls:
            motion = solve_rolling(c, c.impulses, motion)
        motion = solve_friction(c, c.impulses, motion)
        _accumulate(c)
    store_motion(solver.velocities, c.a, c.b, motion)


@formula
def store_contacts(solver: Solver, c: ContactBatch, indices: BatchIndices) -> None:
    impulses, rate = c.impulses, 1.0 / c.interval
    normals = [
        impulses.normal_impulses[i] * rate + 0.0 for i in POINTS
    ]  # adding 0 turns -0 into +0, for the hash
    load: Any = 0.0
    for i in POINTS:
        load = load + 0.25 * normals[i] * reciprocal(c.normal_masses[i])
    scatter(
        solver.pairs.contacts,
        lanes_of(indices.sources),
        normal_impulses=normals,
        friction_impulse=impulses.friction_impulse * rate + ZERO,
        impulse=c.total + 0.0,
        rolling_impulse=impulses.rolling_impulse * rate + ZERO,
        speed=c.speed + 0.0,
    )
    steady = minimum(c.steady_load / maximum(total(normals), 1e-30), 1.0)
    solver.pairs.contacts[lanes_of(indices.sources)].load = load * steady + 0.0  # the rest of its block stays
