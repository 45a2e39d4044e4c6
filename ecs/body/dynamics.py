"""The formulas that relate a body's momenta to its velocities, for Python and for kernels alike.

`frame` is the rotation from the body's principal axes to the world: q times the body's `_axes`.
"""

from __future__ import annotations

from ...kernels import Number, formula, select
from ...kernels.vectors import ONES, Quat, Sym, Vec, inverse, matrix, rotate, turned_diagonal, unrotate

DYNAMIC, KINEMATIC, STATIC = range(3)
"""The cells of `RigidBody.kind`."""

LOCKS = ("x", "y", "z", "rx", "ry", "rz")
"""Bit k of a body's `_locks` is LOCKS[k]."""
TURN_LOCKS, ALL_LOCKS = 0b111000, 0b111111


@formula
def free_axes(locks: Number) -> Vec:
    """1 for each of the low three bits that is clear, and 0 for each that is set."""
    return Vec(*(select((locks & bit) != 0, 0.0, 1.0) for bit in (1, 2, 4)))


@formula
def spin_of(frame: Quat, inverse_moments: Vec, angular_momentum: Vec) -> Vec:
    """ω = I⁻¹ L."""
    return rotate(frame, unrotate(frame, angular_momentum) * inverse_moments)


@formula
def angular_momentum_of(frame: Quat, inverse_moments: Vec, spin: Vec) -> Vec:
    """L = I ω."""
    return rotate(frame, unrotate(frame, spin) / inverse_moments)


@formula
def locked_inverse_inertia(frame: Quat, inverse_moments: Vec, locks: Number) -> Sym:
    """The inverse of the world inertia's block for the free axes, and zero for the locked ones.

    Zeroing rows of I⁻¹ would be wrong: a door turns with its inertia about the hinge, whatever its shape.
    """
    free, i = free_axes(locks >> 3), turned_diagonal(matrix(frame), ONES / inverse_moments)
    xy, xz, yz = free.x * free.y, free.x * free.z, free.y * free.z
    w = inverse(Sym(i.xx, i.yy, i.zz, i.xy * xy, i.xz * xz, i.yz * yz))
    return Sym(w.xx * free.x, w.yy * free.y, w.zz * free.z, w.xy, w.xz, w.yz)


@formula
def allowed_angular_momentum(frame: Quat, inverse_moments: Vec, locks: Number, angular_momentum: Vec) -> Vec:
    """L after the locks have taken up whatever would turn the body about their axes."""
    spin = locked_inverse_inertia(frame, inverse_moments, locks) * angular_momentum
    allowed = angular_momentum_of(frame, inverse_moments, spin)
    return select((locks & TURN_LOCKS) != 0, allowed, angular_momentum)
