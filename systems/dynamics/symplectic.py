"""The default integrator: half a drift, the forces, a kick, and half a drift.

It is second order with one force pass a tick, exact for constant forces, and keeps orbits closed.
"""

from __future__ import annotations

from typing import Any

from ...ecs.body.dynamics import TURN_LOCKS, allowed_angular_momentum, angular_momentum_of, spin_of
from ...kernels import (
    Tables,
    any_lane,
    floor,
    formula,
    inline,
    kernel,
    local,
    minimum,
    select,
    sqrt,
    subroutine,
)
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import ONES, Quat, Vec, conjugate, dot, normalized, unrotate
from ..state.bodies import Bodies, batches, eight, frame_of, move, velocity_of
from .free_rotation import free_turn

_WOBBLE = 0.0015  # the largest product of the two split angles in one step; it keeps energy within 0.03%
_SWEEP = 2.0  # rad: the largest turn in one step, where the Padé form is good to 2e-8
_MOST_STEPS = 64.0


@formula
def _step_count(momentum: Vec, inverse_moments: Vec, h: float) -> Any:
    a, b, c = inverse_moments
    spin = momentum * inverse_moments
    need = (a - b) * (b - c) * dot(momentum, momentum) * (1 / _WOBBLE) + dot(spin, spin) * (
        1 / (_SWEEP * _SWEEP)
    )
    return minimum(floor(sqrt(abs(need)) * h) + 1.0, _MOST_STEPS)


@formula
def _one_step(turn: Quat, momentum: Vec, inverse_moments: Vec, h: Any, wanted: Any) -> tuple[Quat, Vec]:
    step, after = free_turn(momentum, inverse_moments, h)
    return select(wanted, (turn * step, after), (turn, momentum))


@subroutine
def drift_batch(bodies: Bodies, batch: int, h: float) -> None:
    """Let eight free bodies coast for a time h."""
    rows = eight(bodies.free, batch)
    frame, inverse_moments = frame_of(bodies, rows), bodies.inverse_moments[rows]
    momentum = unrotate(frame, bodies.angular_momentum[rows])
    locked = _turn_locked(bodies, rows)
    if any_lane(locked):  # a lock takes up the gyroscopic torque, so ω stays as it is
        momentum = select(locked, momentum * inverse_moments, momentum)
        inverse_moments = select(locked, ONES, inverse_moments)
    steps = _step_count(momentum, inverse_moments, h)
    turn, momentum = free_turn(momentum, inverse_moments, h / steps)
    done = 1.0
    while any_lane(steps > done):
        turn, momentum = _one_step(turn, momentum, inverse_moments, h / steps, steps > done)
        done += 1.0
    axes, rotation = bodies.axes[rows], bodies.rotation[rows]
    turned = normalized(frame * turn * conjugate(axes))
    rotation = select(dot(momentum, momentum) > 0.0, turned, rotation)
    move(bodies, rows, velocity_of(bodies, rows) * h, rotation)
    if any_lane(locked):
        _keep_spin(bodies, rows, frame, locked)


@formula
def _turn_locked(bodies: Bodies, rows: Any) -> Any:
    return (bodies.locks[rows] & TURN_LOCKS) != 0


@formula
def _keep_spin(bodies: Bodies, rows: Any, old_frame: Quat, locked: Any) -> None:
    inverse_moments, momentum = bodies.inverse_moments[rows], bodies.angular_momentum[rows]
    kept = angular_momentum_of(
        frame_of(bodies, rows), inverse_moments, spin_of(old_frame, inverse_moments, momentum)
    )
    bodies.angular_momentum[rows] = select(locked, kept, momentum)


@subroutine
def respect_locks(bodies: Bodies, batch: int) -> None:
    rows = eight(bodies.free, batch)
    if any_lane(_turn_locked(bodies, rows)):
        bodies.angular_momentum[rows] = allowed_angular_momentum(
            frame_of(bodies, rows),
            bodies.inverse_moments[rows],
            bodies.locks[rows],
            bodies.angular_momentum[rows],
        )


@inline
def kick_batch(bodies: Bodies, batch: int) -> None:
    rows = eight(bodies.free, batch)
    bodies.momentum[rows] += bodies.net_force[rows] * bodies.dt
    bodies.angular_momentum[rows] += bodies.net_torque[rows] * bodies.dt
    respect_locks(bodies, batch)


class Leap(Tables):
    bodies: Bodies
    kick: bool  # first take the whole tick's impulse
    h: float  # then coast for so long


@kernel
def leap(step: Leap, worker: int) -> None:
    work, bodies = local(WorkRange), step.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.free_count), 8):
        for batch in range(work.start, work.stop):
            if step.kick:
                kick_batch(bodies, batch)
            drift_batch(bodies, batch, step.h)
