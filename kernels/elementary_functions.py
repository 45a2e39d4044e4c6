"""Sines, exponentials and their kin from + − × ÷ √ alone: libm's differ in the last bit between CPUs.

Each is good to a few units in the last place, and works on floats, NumPy arrays, scalars and lanes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .language.decorators import formula
from .language.lanes import Number, clamp, floor, maximum, minimum, select, sqrt
from .vectors import Quat, Vec, dot, imaginary, length

__all__ = ["atan2", "cos", "exp", "log", "sin"]

SMALL_ANGLE = 0.4  # rad: six terms of the series for half of it are exact to float64

# Each constant is split so that its first part times a modest integer is exact.
_HALF_PI = (1.5707963267341256, 6.077100506506192e-11)
_LN_2 = (0.6931471803691238, 1.9082149292705877e-10)

_SINE = tuple((-1 if k % 2 else 1) / math.factorial(2 * k + 1) for k in range(9))
_COSINE = tuple((-1 if k % 2 else 1) / math.factorial(2 * k) for k in range(9))
_EXPONENTIAL = tuple(1 / math.factorial(k) for k in range(14))
_ODD_RECIPROCALS = tuple(1 / (2 * k + 1) for k in range(12))
_POWERS_OF_TWO = tuple((float(1 << k), float(1 << (1 << k))) for k in range(9, -1, -1))


def polynomial(x: Number, coefficients: Sequence[float]) -> Number:
    """c₀ + c₁ x + c₂ x² + ..., for formulas."""
    total: Number = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def sincos_near_zero(angle: Number, terms: int = len(_SINE)) -> tuple[Number, Number]:
    """Sine and cosine for |angle| ≤ π/4, by the first terms of their series. For formulas."""
    square = angle * angle
    return angle * polynomial(square, _SINE[:terms]), polynomial(square, _COSINE[:terms])


@formula
def sincos(angle: Number) -> tuple[Number, Number]:
    quarters = floor(angle * (2 / math.pi) + 0.5)
    s, c = sincos_near_zero((angle - quarters * _HALF_PI[0]) - quarters * _HALF_PI[1])
    quadrant = quarters - 4.0 * floor(quarters * 0.25)
    s, c = select((quadrant == 1.0) | (quadrant == 3.0), (c, -s), (s, c))
    return select(quadrant >= 2.0, (-s, -c), (s, c))


@formula
def sin(angle: Number) -> Number:
    """The sine of an angle in radians."""
    return sincos(angle)[0]


@formula
def cos(angle: Number) -> Number:
    """The cosine of an angle in radians."""
    return sincos(angle)[1]


@formula
def atan2(y: Number, x: Number) -> Number:
    """The angle of the point (x, y), from −π to π."""
    large = maximum(abs(x), abs(y))
    t = minimum(abs(x), abs(y)) / select(large > 0.0, large, 1.0)
    for _ in range(2):  # halve the angle, so that the series is short
        t = t / (1.0 + sqrt(1.0 + t * t))
    angle = 4.0 * t * polynomial(-(t * t), _ODD_RECIPROCALS)
    angle = select(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = select(x < 0.0, math.pi - angle, angle)
    return select(y < 0.0, -angle, angle)


@formula
def exp(x: Number) -> Number:
    """eˣ, for float64. It is 0 below −708, and stops growing at 708."""
    bounded = clamp(x, -708.0, 708.0)
    doublings = floor(bounded * (1 / 0.6931471805599453) + 0.5)
    result = polynomial((bounded - doublings * _LN_2[0]) - doublings * _LN_2[1], _EXPONENTIAL)
    left, scale = abs(doublings), 1.0
    for count, power in _POWERS_OF_TWO:
        scale = scale * select(left >= count, power, 1.0)
        left = select(left >= count, left - count, left)
    return select(x < -708.0, 0.0, result * select(doublings < 0.0, 1.0 / scale, scale))


@formula
def log(x: Number) -> Number:
    """The natural logarithm of a positive float64."""
    doublings = 0.0
    for count, power in _POWERS_OF_TWO:
        large, small = x >= power * 0.75, x < 1.5 / power
        x = x * select(large, 1.0 / power, select(small, power, 1.0))
        doublings = doublings + select(large, count, select(small, -count, 0.0))
    t = (x - 1.0) / (x + 1.0)
    return doublings * _LN_2[0] + (2.0 * t * polynomial(t * t, _ODD_RECIPROCALS) + doublings * _LN_2[1])


@formula
def turn(rotation: Vec) -> Quat:
    """The quaternion of a rotation vector: the axis times the angle in radians."""
    angle = length(rotation)
    s, c = sincos(angle * 0.5)
    v = rotation * (s / select(angle > 0.0, angle, 1.0))
    return Quat(v.x, v.y, v.z, c)


@formula
def small_turn(rotation: Vec) -> Quat:
    """`turn`, up to SMALL_ANGLE, with no root and no division."""
    square = 0.25 * dot(rotation, rotation)
    v = rotation * (0.5 * polynomial(square, _SINE[:6]))
    return Quat(v.x, v.y, v.z, polynomial(square, _COSINE[:6]))


@formula
def rotation_vector(q: Quat) -> Vec:
    """The inverse of `turn`, the short way round."""
    size = length(imaginary(q))
    angle = 2.0 * atan2(size, abs(q.w))
    return imaginary(q) * (select(q.w < 0.0, -angle, angle) / select(size > 0.0, size, 1.0))
