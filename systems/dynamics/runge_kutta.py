"""Explicit Runge-Kutta steps on S = (x, q, P, L): Euler's has one stage, and the classical one four."""

from __future__ import annotations

from ...ecs.body.dynamics import allowed_angular_momentum
from ...kernels import Column, Struct, Tables, formula, kernel
from ...kernels.vectors import ZERO, Quat, Vec, normalized, rotate
from ..state.bodies import Bodies, frame_of
from ..state.changes import NO_ROTATION


class State(Struct):
    position: Vec  # of the origin; or, in a sum of derivatives, the velocity of the centre of mass
    rotation: Quat
    momentum: Vec
    angular_momentum: Vec


class Stages(Tables):
    bodies: Bodies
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


@kernel
def take_stage(stages: Stages, weight: float, h: float, last: bool) -> None:
    """Add Ṡ to the sum. Then go to S₀ + Ṡ h for the next stage, or to S₀ + sum × h after the last."""
    bodies = stages.bodies
    for i in range(bodies.free_count):
        row = bodies.free[i]
        start, total = stages.start[row], stages.total[row]
        velocity, turning = bodies.rate_of_position[row], bodies.rate_of_rotation[row]
        force, torque = bodies.net_force[row], bodies.net_torque[row]
        total.position += velocity * weight
        total.rotation = total.rotation + turning * weight
        total.momentum += force * weight
        total.angular_momentum += torque * weight
        if last:
            velocity, turning, force, torque = (
                total.position,
                total.rotation,
                total.momentum,
                total.angular_momentum,
            )
        rotation, center = normalized(start.rotation + turning * h), bodies.center[row]
        swing = rotate(start.rotation, center) - rotate(rotation, center)
        bodies.position[row], bodies.rotation[row] = start.position + (velocity * h + swing), rotation
        bodies.momentum[row] = start.momentum + force * h
        bodies.angular_momentum[row] = allowed_angular_momentum(
            frame_of(bodies, row),
            bodies.inverse_moments[row],
            bodies.locks[row],
            start.angular_momentum + torque * h,
        )
