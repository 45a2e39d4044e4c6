"""The symplectic integrators: a drift with the derivative's ẋ and q̇, a kick by its F and τ, and a drift.

With equal drifts that is the leapfrog, the default: second order with one force pass a tick, exact for
constant forces, and it keeps orbits closed. With no first drift it is the semi-implicit Euler method.
"""

from __future__ import annotations

from typing import Any

from ...ecs.body.dynamics import angular_momentum_of, free_axes, locked_inverse_inertia, spin_of
from ...kernels import Tables, any_lane, formula, inline, kernel, local, select
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import Quat, Vec, conjugate, imaginary, rotation_rate
from ..state.bodies import Bodies, angular_velocity_of, batches, eight, move
from .torque_free import is_turn_locked, keep_locked_spin, turned_freely
from .trial_pose import TrialPoses


class Leap(Tables):
    trial: TrialPoses
    first_drift: float  # s


@formula
def _read_turning(trial: TrialPoses, rows: Any) -> Vec:
    """What a free turn conserves, from ω = 2 q̇ q⁻¹."""
    bodies, rotation = trial.bodies, trial.rotation[rows]
    spin = imaginary(bodies.rate_of_rotation[rows] * conjugate(rotation)) * 2.0
    momentum = angular_momentum_of(rotation * bodies.axes[rows], bodies.inverse_moments[rows], spin)
    return select(is_turn_locked(bodies, rows), spin, momentum)


@formula
def _is_as_drifted(trial: TrialPoses, rows: Any) -> Any:
    """Whether q̇ is the body's own, so that the first drift ends at the trial pose."""
    bodies, rotation = trial.bodies, trial.rotation[rows]
    spin = spin_of(rotation * bodies.axes[rows], bodies.inverse_moments[rows], bodies.angular_momentum[rows])
    x, y, z, w = (
        a == b for a, b in zip(rotation_rate(rotation, spin), bodies.rate_of_rotation[rows], strict=True)
    )
    return x & y & z & w & trial.drifted[rows] & ~is_turn_locked(bodies, rows)


@formula
def _either(mask: Any, one: tuple[Quat, Vec], other: tuple[Quat, Vec]) -> tuple[Quat, Vec]:
    return select(mask, one, other)


@formula
def _angular_impulse(bodies: Bodies, rows: Any) -> Vec:
    return bodies.net_torque[rows] * bodies.dt


@formula
def _spin_gain(bodies: Bodies, rows: Any, rotation: Quat, impulse: Vec) -> Vec:
    """Δω for the bodies with a locked rotation, and ΔL for the rest."""
    frame = rotation * bodies.axes[rows]
    allowed = locked_inverse_inertia(frame, bodies.inverse_moments[rows], bodies.locks[rows]) * impulse
    return select(is_turn_locked(bodies, rows), allowed, impulse)


@formula
def _finish(bodies: Bodies, rows: Any, rotation: Quat, second_drift: float) -> None:
    impulse = bodies.net_force[rows] * bodies.dt
    travel = bodies.rate_of_position[rows] * bodies.dt + impulse * (bodies.inverse_mass[rows] * second_drift)
    move(bodies, rows, travel, rotation)
    bodies.momentum[rows] += impulse
    bodies.angular_momentum[rows] += _angular_impulse(bodies, rows)


@formula
def _allowed_spin(bodies: Bodies, rows: Any, gain: Vec) -> Vec:
    return (angular_velocity_of(bodies, rows) + gain) * free_axes(bodies.locks[rows] >> 3)


@inline
def _leap(step: Leap, rows: Any) -> None:
    bodies, plain = step.trial.bodies, _is_as_drifted(step.trial, rows)
    rotation, conserved = step.trial.rotation[rows], bodies.angular_momentum[rows]
    if any_lane(~plain):
        turned, read = bodies.rotation[rows], _read_turning(step.trial, rows)
        if step.first_drift > 0.0:
            turned = turned_freely(bodies, rows, turned, read, step.first_drift)
        rotation, conserved = _either(plain, (rotation, conserved), (turned, read))
    gain, second_drift = _angular_impulse(bodies, rows), bodies.dt - step.first_drift
    locked, spin = is_turn_locked(bodies, rows), gain
    if any_lane(locked):
        gain = _spin_gain(bodies, rows, rotation, gain)
        spin = _allowed_spin(bodies, rows, gain)
    _finish(bodies, rows, turned_freely(bodies, rows, rotation, conserved + gain, second_drift), second_drift)
    if any_lane(locked):
        keep_locked_spin(bodies, rows, spin, locked)


@kernel
def leap(step: Leap, worker: int) -> None:
    work, bodies = local(WorkRange), step.trial.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.free_count), 8):
        for batch in range(work.start, work.stop):
            _leap(step, eight(bodies.free, batch))
