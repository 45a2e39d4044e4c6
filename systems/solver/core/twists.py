"""The two bodies of eight constraints: how they move against each other, and how an impulse changes that."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import Column, formula, gather, maximum, scatter
from ....kernels.vectors import ZERO, Vec, cross, dot, transposed
from .tables import Twist


class Motion(NamedTuple):
    """The twists of both sides of eight constraints."""

    linear_a: Vec
    angular_a: Vec
    linear_b: Vec
    angular_b: Vec


@formula
def load_motion(twists: Column[Twist], a: Any, b: Any) -> Motion:
    one, other = gather(twists, a), gather(twists, b)
    return Motion(one.linear, one.angular, other.linear, other.angular)


@formula
def store_motion(twists: Column[Twist], a: Any, b: Any, motion: Motion) -> None:
    scatter(twists, a, linear=motion.linear_a, angular=motion.angular_a)
    scatter(twists, b, linear=motion.linear_b, angular=motion.angular_b)


def squared_spin(m: Motion) -> Any:
    """Of the side that turns faster."""
    return maximum(dot(m.angular_a, m.angular_a), dot(m.angular_b, m.angular_b))


def relative(c: Any, m: Motion) -> tuple[Vec, Vec]:
    """B's twist less A's, at the constraint's point."""
    linear = (m.linear_b - m.linear_a) + (cross(m.angular_b, c.arm_b) - cross(m.angular_a, c.arm_a))
    return linear, m.angular_b - m.angular_a


def is_articulated(c: Any) -> bool:
    """Whether a batch is an `ArticulatedContact`. It is known when a formula is traced."""
    return hasattr(c, "coupling_a")


def articulated_twist(c: Any, side: str, linear: Vec, torque: Vec) -> tuple[Vec, Vec]:
    """What an impulse does to one side of an `ArticulatedContact`."""
    coupling = getattr(c, f"coupling_{side}")
    velocity = getattr(c, f"linear_{side}") * linear + coupling * torque
    return velocity, transposed(coupling) * linear + getattr(c, f"inverse_inertia_{side}") * torque


def apply(c: Any, m: Motion, linear: Vec, angular: Vec | None = None) -> Motion:
    """Give B an impulse at the constraint's point, and A the opposite."""
    on_a, on_b = (cross(arm, linear) for arm in (c.arm_a, c.arm_b))
    if angular is not None:
        on_a, on_b = on_a + angular, on_b + angular
    if is_articulated(c):
        c.applied_linear += linear
        c.applied_angular += ZERO if angular is None else angular
        a, b = articulated_twist(c, "a", linear, on_a), articulated_twist(c, "b", linear, on_b)
        return Motion(m.linear_a - a[0], m.angular_a - a[1], m.linear_b + b[0], m.angular_b + b[1])
    return Motion(
        m.linear_a - c.inverse_mass_a * linear,
        m.angular_a - c.inverse_inertia_a * on_a,
        m.linear_b + c.inverse_mass_b * linear,
        m.angular_b + c.inverse_inertia_b * on_b,
    )
