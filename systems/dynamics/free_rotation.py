"""How a body turns when no torque acts on it.

With inverse moments a ≥ b ≥ c and L in the principal frame, the energy is
½ b L² + ½ (a − b) Lx² + ½ (c − b) Lz². Each term alone gives a steady turn about one axis, and the first
commutes with the others, so: half of x, all of z, half of x, and a turn about L. Every piece is a rotation,
which keeps L exactly and the energy within a bound for ever. A body with two equal moments turns exactly.

A body that spins too fast for one such step takes longer steps of fourth order, from the same two turns: the
six-stage splitting of Blanes and Moan, "Practical symplectic partitioned Runge-Kutta and Runge-Kutta-Nyström
methods", 2002.
"""

from __future__ import annotations

from typing import Any

from ...kernels import Number, any_lane, floor, formula, inline, minimum, select, sqrt, subroutine
from ...kernels.vectors import Quat, Vec, dot

_WOBBLE = 0.0015  # the largest product of the two split angles in one step; it keeps energy within 0.03%
_MAX_TURN = 2.0  # rad in one step, where the Padé form is good to 2e-8
_LONG_WOBBLE = 1.5  # the same for a step of fourth order
_MAX_STEPS = 32.0
_X_SHARES = (0.0792036964311957, 0.353172906049774, -0.0420650803577195, 0.2193769557534996)
_Z_SHARES = (0.209515106613362, -0.143851773179818, 0.434336666566456)  # both run there and back


def _half_turn(square: Number) -> tuple[Number, Number]:
    """sin(θ/2) / θ and cos(θ/2), from θ².

    Both come from a Padé form of tan(θ/4), so they make a unit quaternion at any angle, with one division.
    The angle is off by 3e-11 θ⁹.
    """
    top, bottom = 26.25 - 0.15625 * square, 105.0 + square * (square * (1 / 256) - 2.8125)
    tops, bottoms = top * top * square, bottom * bottom
    scale = 1.0 / (tops + bottoms)
    return (top + top) * bottom * scale, (bottoms - tops) * scale


def _spun(angle: Number, u: Number, v: Number) -> tuple[Number, Number, Number, Number]:
    """The half-angle's sine and cosine, and L's other two members as the body turns under them."""
    ratio, c = _half_turn(angle * angle)
    s = ratio * angle
    sine, fall = (s + s) * c, (s + s) * s
    return s, c, u + (sine * v - fall * u), v - (sine * u + fall * v)


@formula
def steady_turn(rotation: Vec) -> Quat:
    """The quaternion of a rotation vector of up to a few radians."""
    ratio, c = _half_turn(dot(rotation, rotation))
    return Quat(rotation.x * ratio, rotation.y * ratio, rotation.z * ratio, c)


@formula
def free_turn(momentum: Vec, inverse_moments: Vec, h: Number) -> tuple[Quat, Vec]:
    """The turn in time h, to multiply the principal frame by on the right, and L in the new frame."""
    a, b, c = inverse_moments
    x, y, z = momentum
    about_x, about_z = (a - b) * (0.5 * h), (c - b) * h
    s1, c1, y, z = _spun(about_x * x, y, z)
    s2, c2, x, y = _spun(about_z * z, x, y)
    s3, c3, y, z = _spun(about_x * x, y, z)
    sum_s, sum_c = s1 * c3 + c1 * s3, c1 * c3 - s1 * s3
    wobble = Quat(c2 * sum_s, s2 * (c1 * s3 - s1 * c3), s2 * (c1 * c3 + s1 * s3), c2 * sum_c)
    return steady_turn(momentum * (b * h)) * wobble, Vec(x, y, z)


@formula
def _step_counts(momentum: Vec, inverse_moments: Vec, h: float) -> tuple[Any, Any]:
    """Whether one step of second order is too few, and how many of fourth order are enough."""
    a, b, c = inverse_moments
    spin, squared = momentum * inverse_moments, dot(momentum, momentum)
    product, turning = abs((a - b) * (b - c)), dot(spin, spin) * (1 / (_MAX_TURN * _MAX_TURN))
    fast = (product * squared * (1 / _WOBBLE) + turning) * (h * h) >= 1.0
    need = sqrt(product) * abs(a - c) * squared * (1 / _LONG_WOBBLE) + turning
    return fast, minimum(floor(sqrt(need) * h) + 1.0, _MAX_STEPS)


@formula
def _about_x(turn: Quat, momentum: Vec, rate: Any) -> tuple[Quat, Vec]:
    (x, y, z, w), (s, c, u, v) = turn, _spun(rate * momentum.x, momentum.y, momentum.z)
    return Quat(c * x + s * w, c * y + s * z, c * z - s * y, c * w - s * x), Vec(momentum.x, u, v)


@formula
def _about_z(turn: Quat, momentum: Vec, rate: Any) -> tuple[Quat, Vec]:
    (x, y, z, w), (s, c, u, v) = turn, _spun(rate * momentum.z, momentum.x, momentum.y)
    return Quat(c * x + s * y, c * y - s * x, c * z + s * w, c * w - s * z), Vec(u, v, momentum.z)


@formula
def _where(lanes: Any, yes: tuple[Quat, Vec], no: tuple[Quat, Vec]) -> tuple[Quat, Vec]:
    return select(lanes, yes, no)


@subroutine
def _fourth_order_turn(momentum: Vec, inverse_moments: Vec, h: Any) -> tuple[Quat, Vec]:
    a, b, c = inverse_moments.x, inverse_moments.y, inverse_moments.z
    turn = steady_turn(momentum * (b * h))
    for stage in range(7):
        turn, momentum = _about_x(turn, momentum, (a - b) * h * _X_SHARES[min(stage, 6 - stage)])
        if stage < 6:
            turn, momentum = _about_z(turn, momentum, (c - b) * h * _Z_SHARES[min(stage, 5 - stage)])
    return turn, momentum


@inline
def long_free_turn(momentum: Vec, inverse_moments: Vec, h: float) -> Quat:
    """`free_turn` for eight bodies, each in as many steps as its spin needs."""
    fast, steps = _step_counts(momentum, inverse_moments, h)
    turn, done = free_turn(momentum, inverse_moments, h)[0], 0.0
    while any_lane(fast & (steps > done)):
        step, after = _fourth_order_turn(momentum, inverse_moments, h / steps)
        turn, momentum = _where(
            fast & (steps > done), (turn * step if done else step, after), (turn, momentum)
        )
        done += 1.0
    return turn
