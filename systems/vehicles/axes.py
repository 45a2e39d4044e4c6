"""The three directions of a wheel's contact, as rows between the chassis and the ground."""

from __future__ import annotations

from ...ecs.body.dynamics import free_axes, locked_inverse_inertia
from ...kernels import formula, subroutine
from ...kernels.vectors import Vec, cross, dot
from ..state.bodies import Bodies, frame_of
from .tables import Axis, Mobility, Velocity


@subroutine
def find_mobility(bodies: Bodies, row: int, seconds: float, mobility: Mobility) -> None:
    locks = bodies.locks[row]
    mobility.linear = free_axes(locks) * (bodies.inverse_mass[row] * seconds)
    mobility.angular = (
        locked_inverse_inertia(frame_of(bodies, row), bodies.inverse_moments[row], locks) * seconds
    )


@subroutine
def set_axis(
    axis: Axis, direction: Vec, arm: Vec, chassis: Mobility, ground_arm: Vec, ground: Mobility
) -> None:
    lever, ground_lever = cross(arm, direction), cross(ground_arm, direction)
    axis.direction, axis.lever, axis.ground_lever, axis.bias = direction, lever, ground_lever, 0.0
    axis.linear, axis.angular = chassis.linear * direction, chassis.angular * lever
    axis.ground_linear, axis.ground_angular = ground.linear * direction, ground.angular * ground_lever
    turning = dot(axis.angular, lever) + dot(axis.ground_angular, ground_lever)
    axis.response = dot(axis.linear + axis.ground_linear, direction) + turning


@formula
def rate_along(axis: Axis, chassis: Velocity, ground: Velocity) -> float:
    """Of the chassis over the ground, in m/s."""
    turning = dot(axis.lever, chassis.angular) - dot(axis.ground_lever, ground.angular)
    return dot(axis.direction, chassis.linear - ground.linear) + turning + axis.bias


@formula
def push_chassis(axis: Axis, force: float, chassis: Velocity) -> None:
    chassis.linear, chassis.angular = (
        chassis.linear + axis.linear * force,
        chassis.angular + axis.angular * force,
    )


@formula
def push(axis: Axis, force: float, chassis: Velocity, ground: Velocity) -> None:
    push_chassis(axis, force, chassis)
    ground.linear = ground.linear - axis.ground_linear * force
    ground.angular = ground.angular - axis.ground_angular * force
