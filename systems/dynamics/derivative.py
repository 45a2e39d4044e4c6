"""Works out Ṡ, the rate of change of the state S = (x, q, P, L)."""

from __future__ import annotations

from typing import Any

from ...ecs import InvalidValueError, World
from ...ecs.body.dynamics import free_axes
from ...kernels import WIDTH, any_lane, atomic_max, first_bit, formula, kernel, lane_bits, local
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import dot, rotation_rate
from ..state.bodies import Bodies, angular_velocity_of, batches, eight, velocity_of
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
def _differentiate(bodies: Bodies, rows: Any) -> Any:
    """Returns the lanes that are running away."""
    velocity, spin = velocity_of(bodies, rows), angular_velocity_of(bodies, rows)
    force, torque = bodies.force[rows] * free_axes(bodies.locks[rows]), bodies.torque[rows]
    bodies.rate_of_position[rows] = velocity
    bodies.rate_of_rotation[rows] = rotation_rate(bodies.rotation[rows], spin)
    bodies.net_force[rows], bodies.net_torque[rows] = force, torque
    kick = force * (bodies.inverse_mass[rows] * bodies.dt)
    twirl = torque * (bodies.inverse_moments[rows].x * bodies.dt)
    size = dot(velocity, velocity) + dot(spin, spin) + dot(kick, kick) + dot(twirl, twirl)
    return ~(size < _RUNAWAY * _RUNAWAY)


@kernel
def differentiate(bodies: Bodies, worker: int) -> None:
    work = local(WorkRange)
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.moving_count), 16):
        for batch in range(work.start, work.stop):
            wild = _differentiate(bodies, eight(bodies.moving, batch))
            if any_lane(wild):
                atomic_max(
                    bodies.runaway, 0, bodies.moving_count - batch * WIDTH - first_bit(lane_bits(wild))
                )
