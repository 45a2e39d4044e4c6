"""Explicit Runge-Kutta steps on S = (x, q, P, L): Euler's has one stage, and the classical one four."""

from __future__ import annotations

from typing import Any

from ...ecs.body.dynamics import allowed_angular_momentum
from ...kernels import Column, Struct, Tables, any_lane, formula, kernel, select
from ...kernels.vectors import ZERO, Quat, Vec, dot, normalized, rotate
from ..state.bodies import Bodies, batches, eight, frame_of
from ..state.changes import NO_ROTATION
from .torque_free import is_turn_locked, turned_freely

_FAST_TURN = 0.25
"""|L| h ÷ the least moment, in rad.

Above it the stages of `rk4` no longer follow a tumble, and gain energy.
"""


class State(Struct):
    position: Vec  # of the origin; or, in a sum of derivatives, the velocity of the centre of mass
    rotation: Quat
    momentum: Vec
    angular_momentum: Vec


class Stages(Tables):
    bodies: Bodies
    splits_fast_turns: bool
    start: Column[State]  # by row
    total: Column[State]  # the weighted sum of the derivatives so far


@formula
def _fill(state: State, position: Vec, rotation: Quat, momentum: Vec, angular_momentum: Vec) -> None:
    state.position, state.rotation = position, rotation
    state.momentum, state.angular_momentum = momentum, angular_momentum


@kernel
def begin_stages(stages: Stages) -> None:
    b = stages.bodies
    for row in range(b.rows):  # all of them, since a later stage's forces may wake one
        _fill(stages.start[row], b.position[row], b.rotation[row], b.momentum[row], b.angular_momentum[row])
        _fill(stages.total[row], ZERO, NO_ROTATION, ZERO, ZERO)


@formula
def _add_derivative(stages: Stages, rows: Any, weight: float) -> None:
    b, total = stages.bodies, stages.total[rows]
    total.position += b.rate_of_position[rows] * weight
    total.rotation = total.rotation + b.rate_of_rotation[rows] * weight
    total.momentum += b.net_force[rows] * weight
    total.angular_momentum += b.net_torque[rows] * weight


@formula
def _take_sum(stages: Stages, rows: Any) -> None:
    b, total = stages.bodies, stages.total[rows]
    b.rate_of_position[rows], b.rate_of_rotation[rows] = total.position, total.rotation
    b.net_force[rows], b.net_torque[rows] = total.momentum, total.angular_momentum


@formula
def _turning(stages: Stages, rows: Any, h: float) -> tuple[Quat, Quat, Vec, Vec, Any]:
    """q₀ + q̇ h, q₀, L at both ends, and the lanes that turn too fast for the first."""
    b, start = stages.bodies, stages.start[rows]
    before, after = start.angular_momentum, start.angular_momentum + b.net_torque[rows] * h
    turn = before * (b.inverse_moments[rows].x * b.dt)
    fast = (dot(turn, turn) > _FAST_TURN * _FAST_TURN) & ~is_turn_locked(b, rows) & stages.splits_fast_turns
    return normalized(start.rotation + b.rate_of_rotation[rows] * h), start.rotation, before, after, fast


@formula
def _either(fast: Any, split: Quat, plain: Quat) -> Quat:
    return select(fast, split, plain)


@formula
def _advance(stages: Stages, rows: Any, h: float, rotation: Quat, angular_momentum: Vec) -> None:
    b, start = stages.bodies, stages.start[rows]
    swing = rotate(start.rotation, b.center[rows]) - rotate(rotation, b.center[rows])
    b.position[rows], b.rotation[rows] = start.position + (b.rate_of_position[rows] * h + swing), rotation
    b.momentum[rows] = start.momentum + b.net_force[rows] * h
    b.angular_momentum[rows] = allowed_angular_momentum(
        frame_of(b, rows), b.inverse_moments[rows], b.locks[rows], angular_momentum
    )


@kernel
def take_stage(stages: Stages, weight: float, h: float, last: bool) -> None:
    """Add Ṡ to the sum, which after the last stage becomes Ṡ. Then take the free bodies to S₀ + Ṡ h."""
    bodies = stages.bodies
    for batch in range(batches(bodies.moving_count)):
        _add_derivative(stages, eight(bodies.moving, batch), weight)
        if last:
            _take_sum(stages, eight(bodies.moving, batch))
    for batch in range(batches(bodies.free_count)):
        rows = eight(bodies.free, batch)
        rotation, start, before, after, fast = _turning(stages, rows, h)
        if any_lane(fast):
            middle = turned_freely(bodies, rows, start, before, 0.5 * h)
            rotation = _either(fast, turned_freely(bodies, rows, middle, after, 0.5 * h), rotation)
        _advance(stages, rows, h, rotation, after)
