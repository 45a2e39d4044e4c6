"""Rotations as quaternions [x, y, z, w], with angles in radians.

These give the same bits on every machine, which `math.sin` and SciPy do not, so a game that turns things
with them replays anywhere. Each argument is one value or an array of n values; one stands for all.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import maximum, select
from ..kernels import vectors as v
from ..kernels.elementary_functions import rotation_vector, turn
from ..kernels.vectors import Mat, Quat, Vec, dot
from .values.validation import Floats, numbers

__all__ = [
    "between",
    "facing",
    "from_axis_angle",
    "from_euler",
    "inverse",
    "multiply",
    "rotate",
    "slerp",
    "to_rotation_vector",
]

_IN_LINE = 1e-14  # the sine of an angle between two directions that is too small to define their plane


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """A right-handed turn about an axis of any length but zero."""
    return v.as_array(turn(_direction("axis", axis) * _number("angle", angle)))


def from_euler(angles: ArrayLike) -> Floats:
    """Turns about the fixed x, then y, then z axes, as a level's `rotation` is."""
    x, y, z = _vector("angles", angles)
    return v.as_array(turn(Vec(0.0, 0.0, z)) * turn(Vec(0.0, y, 0.0)) * turn(Vec(x, 0.0, 0.0)))


def between(start: ArrayLike, end: ArrayLike) -> Floats:
    """The smallest turn that takes one direction to another."""
    a, b = _direction("start", start), _direction("end", end)
    # Half the angle between them has the sine |a − b| / 2 and the cosine |a + b| / 2.
    axis = _normal_to(a, b) * v.length(a - b)
    return v.as_array(v.normalized(Quat(axis.x, axis.y, axis.z, v.length(a + b))))


def facing(direction: ArrayLike, up: ArrayLike = (0.0, 1.0, 0.0)) -> Floats:
    """The rotation that points −z along a direction, and +y as nearly as it can along `up`."""
    forward = _direction("direction", direction)
    right = _normal_to(forward, _direction("up", up))
    return v.as_array(v.quaternion(v.transposed(Mat(right, v.cross(right, forward), -forward))))


def multiply(second: ArrayLike, first: ArrayLike) -> Floats:
    """The turn by `first` and then by `second`."""
    return v.as_array(_rotation("second", second) * _rotation("first", first))


def inverse(rotation: ArrayLike) -> Floats:
    """The opposite turn."""
    return v.as_array(v.conjugate(_rotation("rotation", rotation)))


def rotate(rotation: ArrayLike, vector: ArrayLike) -> Floats:
    """The vector after the turn."""
    return v.as_array(v.rotate(_rotation("rotation", rotation), _vector("vector", vector)))


def slerp(start: ArrayLike, end: ArrayLike, fraction: ArrayLike) -> Floats:
    """That fraction of the way from one rotation to another, at a steady rate and the short way round."""
    a, b = _rotation("start", start), _rotation("end", end)
    return v.as_array(turn(rotation_vector(b * v.conjugate(a)) * _number("fraction", fraction)) * a)


def to_rotation_vector(rotation: ArrayLike) -> Floats:
    """The axis times the angle, which is at most π. Divided by a time, it is an angular velocity."""
    return v.as_array(rotation_vector(_rotation("rotation", rotation)))


def _normal_to(a: Vec, b: Vec) -> Vec:
    """The unit vector along a × b, or any at right angles to a if the two are in line."""
    normal = v.cross(a, b)
    normal -= a * dot(a, normal)  # rounding tilts a short one
    return select(v.length(normal) > _IN_LINE, v.unit(normal), v.tangents(a)[0])


def _rows(name: str, value: Any, shape: tuple[int, ...], one: str) -> Floats:
    if isinstance(value, np.ndarray) and value.shape == (0, *shape):
        return np.zeros(value.shape)
    many = np.ndim(np.asarray(value, object)) > len(shape)
    return numbers(name, value, (None, *shape) if many else shape, f"{one}, or an array of them")


def _number(name: str, value: Any) -> Any:
    array = _rows(name, value, (), "a number")
    return array if array.ndim else array.item()


def _vector(name: str, value: Any) -> Vec:
    return v.vec(_rows(name, value, (3,), "[x, y, z]"))


def _largest(name: str, members: Vec | Quat) -> Any:
    """Dividing by it first keeps a length from overflowing or vanishing."""
    largest = 0.0
    for member in members:
        largest = maximum(abs(member), largest)
    if not np.all(largest):
        raise ValueError(f"{name} must not be zero")
    return largest


def _direction(name: str, value: Any) -> Vec:
    vector = _vector(name, value)
    return v.unit(vector / _largest(name, vector))


def _rotation(name: str, value: Any) -> Quat:
    q = v.quat(_rows(name, value, (4,), "a quaternion [x, y, z, w]"))
    largest = _largest(name, q)
    return v.normalized(Quat(*(member / largest for member in q)))
