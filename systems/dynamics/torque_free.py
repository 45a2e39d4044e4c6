"""Turns eight bodies as they would turn with no torque. The trial pose and the integrators share it."""

from __future__ import annotations

from typing import Any

from ...ecs.body.dynamics import TURN_LOCKS, angular_momentum_of
from ...kernels import any_lane, formula, select, subroutine
from ...kernels.vectors import ONES, Quat, Vec, conjugate, dot, normalized, unrotate
from ..state.bodies import Bodies, frame_of
from .free_rotation import long_free_turn


@formula
def is_turn_locked(bodies: Bodies, rows: Any) -> Any:
    return (bodies.locks[rows] & TURN_LOCKS) != 0


@formula
def _in_principal_frame(bodies: Bodies, rows: Any, rotation: Quat, conserved: Vec) -> tuple[Vec, Vec]:
    inverse_moments = select(is_turn_locked(bodies, rows), ONES, bodies.inverse_moments[rows])
    return unrotate(rotation * bodies.axes[rows], conserved), inverse_moments


@formula
def _is_turning(conserved: Vec) -> Any:
    return ~(dot(conserved, conserved) == 0.0)


@formula
def _turned(bodies: Bodies, rows: Any, rotation: Quat, turn: Quat, turning: Any) -> Quat:
    axes = bodies.axes[rows]
    return select(turning, normalized(rotation * axes * turn * conjugate(axes)), rotation)


@subroutine
def turned_freely(bodies: Bodies, rows: Any, rotation: Quat, conserved: Vec, h: float) -> Quat:
    """The rotation after a time h. `conserved` is L; or ω, where a lock takes up the gyroscopic torque."""
    turning = _is_turning(conserved)
    if not any_lane(turning):
        return rotation
    momentum, inverse_moments = _in_principal_frame(bodies, rows, rotation, conserved)
    return _turned(bodies, rows, rotation, long_free_turn(momentum, inverse_moments, h), turning)


@formula
def keep_locked_spin(bodies: Bodies, rows: Any, spin: Vec, moved: Any) -> None:
    """After a turn, give the bodies with a locked rotation the L that goes with this ω."""
    kept = angular_momentum_of(frame_of(bodies, rows), bodies.inverse_moments[rows], spin)
    wanted = is_turn_locked(bodies, rows) & moved
    bodies.angular_momentum[rows] = select(wanted, kept, bodies.angular_momentum[rows])
