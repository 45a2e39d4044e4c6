"""What the solver does to bodies, eight at a time: load, integrate, and write back."""

from __future__ import annotations

from typing import Any

from ....ecs.body.dynamics import TURN_LOCKS, angular_momentum_of, free_axes, locked_inverse_inertia, spin_of
from ....kernels import (
    WIDTH,
    any_lane,
    formula,
    gather,
    inline,
    maximum,
    minimum,
    scatter,
    select,
    subroutine,
    to_f32,
    to_f64,
)
from ....kernels.vectors import (
    IDENTITY,
    ONES,
    ZERO,
    Sym,
    conjugate,
    dot,
    length,
    matrix,
    normalized,
    transposed,
    turned_diagonal,
)
from ...dynamics.free_rotation import free_turn
from ...state.bodies import Bodies, eight, move, start_pose, velocity_of
from .revolution import find_axis, load_axes, publish_axes
from .tables import BodyBatch, Solver

_TUMBLING = 0.1  # rad in a tick, times the relative spread of the moments, above which inertia is followed
_SLENDER = 4.0  # a ratio of moments above which it always is, since any blow may set such a body tumbling


@formula
def _load(solver: Solver, batch: BodyBatch, rows: Any, is_dynamic: float) -> Any:
    """Returns the lanes that have a locked rotation."""
    bodies, slots = solver.bodies, solver.slot[rows]
    rotation, axes, locks = start_pose(bodies, rows)[1], bodies.axes[rows], bodies.locks[rows]
    frame, inverse_moments = rotation * axes, bodies.inverse_moments[rows]
    spin, locked = spin_of(frame, inverse_moments, bodies.angular_momentum[rows]), (locks & TURN_LOCKS) != 0
    inverse_mass = free_axes(locks) * to_f32(bodies.inverse_mass[rows] * is_dynamic)
    inverse_inertia = turned_diagonal(matrix(to_f32(frame)), to_f32(inverse_moments * is_dynamic))
    steady = locked | (is_dynamic == 0.0)
    batch.rows, batch.slots, batch.start, batch.turned, batch.axes = rows, slots, frame, IDENTITY, axes
    batch.inverse_moments, batch.steady = select(steady, ONES, inverse_moments), select(steady, 1.0, 0.0)
    batch.inverse_mass, batch.inverse_inertia = inverse_mass, inverse_inertia
    batch.acceleration, batch.torque = bodies.net_force[rows] * inverse_mass, bodies.net_torque[rows]
    spread = (inverse_moments.x / inverse_moments.z - 1.0) * select(steady, 0.0, 1.0)
    gyroscopic = dot(spin, spin) * (spread * spread) * (bodies.dt * bodies.dt)
    batch.tumbling = select((gyroscopic > _TUMBLING * _TUMBLING) | (spread > _SLENDER), 1.0, 0.0)
    scatter(solver.velocities, slots, linear=velocity_of(bodies, rows), angular=spin * free_axes(locks >> 3))
    scatter(solver.changes, slots, linear=ZERO, angular=ZERO)
    return locked


@formula
def _lock(bodies: Bodies, batch: BodyBatch, locked: Any, is_dynamic: float) -> None:
    rows = batch.rows
    held = locked_inverse_inertia(to_f64(batch.start), bodies.inverse_moments[rows], bodies.locks[rows])
    batch.inverse_inertia = select(locked, to_f32(held * is_dynamic), batch.inverse_inertia)


@formula
def _add_drag_to_masses(bodies: Bodies, batch: BodyBatch) -> None:
    """(m + k h) Δv = F h + λ. Scaling the mass, and not the force, leaves the loads on supports exact."""
    factors = bodies.drag_factors[batch.rows]
    linear, angular = to_f32(1.0 - factors.linear), to_f32(1.0 - factors.angular)
    batch.inverse_mass, batch.acceleration = batch.inverse_mass * linear, batch.acceleration * linear
    batch.inverse_inertia = batch.inverse_inertia * angular
    batch.inverse_moments = batch.inverse_moments * angular


@formula
def _publish_solver_body(solver: Solver, batch: BodyBatch) -> None:
    scatter(
        solver.solver_bodies,
        batch.slots,
        inverse_mass=batch.inverse_mass,
        tumbling=batch.tumbling,
        rotation=batch.start * batch.turned * conjugate(batch.axes),
        inverse_inertia=batch.inverse_inertia,
        precessing=batch.precessing,
    )


@subroutine
def load_bodies(solver: Solver, index: int, dynamic: bool) -> None:
    batch, is_dynamic = solver.body_batch[index], 1.0 if dynamic else 0.0
    locked = _load(solver, batch, eight(solver.rows, index), is_dynamic)
    if any_lane(locked):
        _lock(solver.bodies, batch, locked, is_dynamic)
    followed, batch.precessing = False, 0.0
    for place in range(index * WIDTH, (index + 1) * WIDTH):
        followed |= find_axis(solver, solver.rows[place])
    if followed:
        load_axes(solver, batch)
    if solver.bodies.has_drag_factors and is_dynamic > 0.0:
        _add_drag_to_masses(solver.bodies, batch)
    _publish_solver_body(solver, batch)


@formula
def integrate_velocity(solver: Solver, batch: BodyBatch, seconds: float) -> None:
    velocity = gather(solver.velocities, batch.slots)
    linear = velocity.linear + batch.acceleration * seconds
    angular = velocity.angular + batch.inverse_inertia * batch.torque * seconds
    scatter(solver.velocities, batch.slots, linear=linear, angular=angular)


@formula
def remember_velocity(solver: Solver, batch: BodyBatch) -> None:
    velocity = gather(solver.velocities, batch.slots)
    batch.suspended_linear, batch.suspended_angular = velocity.linear, velocity.angular


@formula
def suspend_warm_start(solver: Solver, batch: BodyBatch, seconds: float) -> None:
    """Keep no more of what has happened since `remember_velocity` than the forces alone could do.

    The rest is the warm start's guess, which is far off after a blow. A bounce would make it real.
    """
    velocity = gather(solver.velocities, batch.slots)
    gain, most = velocity.linear - batch.suspended_linear, length(batch.acceleration) * seconds
    kept = gain * minimum(most / maximum(length(gain), 1e-30), 1.0)
    scatter(solver.accelerations, batch.slots, linear=kept * (1.0 / seconds), angular=ZERO)
    scatter(
        solver.velocities, batch.slots, linear=batch.suspended_linear + kept, angular=batch.suspended_angular
    )
    batch.suspended_linear, batch.suspended_angular = gain - kept, velocity.angular - batch.suspended_angular


@formula
def resume_warm_start(solver: Solver, batch: BodyBatch) -> None:
    velocity = gather(solver.velocities, batch.slots)
    linear, angular = velocity.linear + batch.suspended_linear, velocity.angular + batch.suspended_angular
    scatter(solver.velocities, batch.slots, linear=linear, angular=angular)


@formula
def _integrate_position(solver: Solver, batch: BodyBatch) -> None:
    """The same turn as a free body's, which keeps L: this is what makes a gyroscope precess."""
    slots, h, inverse_moments = batch.slots, solver.h, batch.inverse_moments
    velocity, change = gather(solver.velocities, slots), gather(solver.changes, slots)
    before = transposed(matrix(batch.start * batch.turned))
    step, momentum = free_turn(before * velocity.angular / inverse_moments, inverse_moments, h)
    turned = normalized(batch.turned * step)
    after, steady = matrix(batch.start * turned), batch.steady > 0.0
    spin = select(steady, velocity.angular, after * (momentum * inverse_moments))
    inertia: Sym = select(steady, batch.inverse_inertia, turned_diagonal(after, inverse_moments))
    batch.turned, batch.inverse_inertia = turned, inertia
    angle = change.angular + (velocity.angular + spin) * (0.5 * h)
    scatter(solver.changes, slots, linear=change.linear + velocity.linear * h, angular=angle)
    scatter(solver.velocities, slots, linear=velocity.linear, angular=spin)


@inline
def integrate_position(solver: Solver, batch: BodyBatch) -> None:
    turned = batch.turned
    _integrate_position(solver, batch)
    if any_lane(batch.precessing > 0.0):
        publish_axes(solver, batch, turned)
    _publish_solver_body(solver, batch)


@formula
def write_back(solver: Solver, batch: BodyBatch) -> None:
    bodies, rows = solver.bodies, batch.rows
    velocity, axes = gather(solver.velocities, batch.slots), bodies.axes[rows]
    frame = normalized(bodies.rotation[rows] * axes * to_f64(batch.turned))
    move(bodies, rows, to_f64(gather(solver.changes, batch.slots).linear), frame * conjugate(axes))
    bodies.momentum[rows] = to_f64(velocity.linear) * bodies.mass[rows] + ZERO
    spin = to_f64(velocity.angular)
    bodies.angular_momentum[rows] = angular_momentum_of(frame, bodies.inverse_moments[rows], spin) + ZERO
