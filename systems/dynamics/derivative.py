"""Works out Ṡ, the rate of change of the state S = (x, q, P, L)."""

from __future__ import annotations

from typing import Any

from ...ecs import InvalidValueError, World
from ...ecs.body.dynamics import free_axes
from ...kernels import WIDTH, any_lane, atomic_max, first_bit, formula, kernel, lane_bits, local, select
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import Vec, dot, rotation_rate
from ..state.bodies import Bodies, angular_velocity_of, batches, eight, in_solver, velocity_of
from ..state.simulation import MANY_BODIES, simulation

_RUNAWAY = 1e12  # m/s and rad/s: beyond this the solver's float32 would overflow


def derivative(world: World) -> None:
    """Ṡ = (v, ½ (ω, 0) q, F, τ), into `StateDerivative`."""
    bodies = simulation(world).bodies
    stopped: list[int] = []
    while True:
        bodies.thread_pool.run(differentiate, bodies, bodies.moving_count > MANY_BODIES)
        if not (runaway := bodies.runaway.item(0)):
            break
        bodies.runaway[0], row = 0, bodies.moving.item(bodies.moving_count - runaway)
        if row in stopped:
            raise FloatingPointError(f"the pose of {world.storage.entity_at(row)} is not finite")
        stopped.append(row)
        for column in (bodies.momentum, bodies.angular_momentum, bodies.force, bodies.torque):
            column[row] = 0.0  # so that the tick can be finished
    if stopped:
        reason = "its forces or velocities are too large to be simulated, so it was stopped"
        raise InvalidValueError(reason, "RigidBody", entity=str(world.storage.entity_at(stopped[0])))


@formula
def _differentiate(bodies: Bodies, rows: Any) -> tuple[Vec, Vec]:
    """Returns v and ω."""
    velocity, spin = velocity_of(bodies, rows), angular_velocity_of(bodies, rows)
    bodies.rate_of_position[rows] = velocity
    bodies.rate_of_rotation[rows] = rotation_rate(bodies.rotation[rows], spin)
    bodies.net_force[rows] = bodies.force[rows] * free_axes(bodies.locks[rows])
    bodies.net_torque[rows], bodies.is_free[rows] = bodies.torque[rows], ~in_solver(bodies, rows)
    return velocity, spin


@formula
def _average(bodies: Bodies, rows: Any) -> None:
    """A free body's mean force and torque over the tick, as its drag answers them."""
    factors, free = bodies.drag_factors[rows], bodies.is_free[rows]
    force, torque = bodies.net_force[rows], bodies.net_torque[rows]
    mean = force * (1.0 - factors.linear) - factors.flow * dot(force, factors.flow)
    bodies.net_force[rows] = select(free, mean * free_axes(bodies.locks[rows]), force)
    bodies.net_torque[rows] = select(free, torque * (1.0 - factors.angular), torque)


@formula
def _running_away(bodies: Bodies, rows: Any, velocity: Vec, spin: Vec) -> Any:
    gain = bodies.net_force[rows] * (bodies.inverse_mass[rows] * bodies.dt)
    spin_gain = bodies.net_torque[rows] * (bodies.inverse_moments[rows].x * bodies.dt)
    size = dot(velocity, velocity) + dot(spin, spin) + dot(gain, gain) + dot(spin_gain, spin_gain)
    return ~(size < _RUNAWAY * _RUNAWAY)


@kernel
def differentiate(bodies: Bodies, worker: int) -> None:
    work = local(WorkRange)
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.moving_count), 16):
        for batch in range(work.start, work.stop):
            rows = eight(bodies.moving, batch)
            velocity, spin = _differentiate(bodies, rows)
            if bodies.has_drag_factors:
                _average(bodies, rows)
            wild = _running_away(bodies, rows, velocity, spin)
            if any_lane(wild):
                atomic_max(
                    bodies.runaway, 0, bodies.moving_count - batch * WIDTH - first_bit(lane_bits(wild))
                )
