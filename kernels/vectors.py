"""Vectors, quaternions and 3×3 matrices, of floats, NumPy arrays, or a kernel's scalars or lanes.

Everything here uses only + − × ÷ √, in a fixed order, so it gives the same bits everywhere.
"""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias, overload

import numpy as np

from .language.decorators import formula
from .language.lanes import Group, Number, select, sqrt

__all__ = ["Quat", "Vec", "conjugate", "cross", "dot", "length", "normalized", "rotate", "unit", "unrotate"]


class Vec(Group):
    """A 3-vector. `a * b` of two vectors multiplies them member by member."""

    __slots__ = ("x", "y", "z")
    dimensions = (3,)

    def __init__(self, x: Number, y: Number, z: Number) -> None:
        self.x, self.y, self.z = x, y, z

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: Number) -> Vec:
        if isinstance(other, Vec):
            return Vec(self.x * other.x, self.y * other.y, self.z * other.z)
        return Vec(self.x * other, self.y * other, self.z * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Number) -> Vec:
        if isinstance(other, Vec):
            return Vec(self.x / other.x, self.y / other.y, self.z / other.z)
        return Vec(self.x / other, self.y / other, self.z / other)

    def __neg__(self) -> Vec:
        return Vec(-self.x, -self.y, -self.z)

    def __abs__(self) -> Vec:
        return Vec(abs(self.x), abs(self.y), abs(self.z))

    def __getitem__(self, axis: Number) -> Number:
        return select(axis == 0, self.x, select(axis == 1, self.y, self.z))


class Quat(Group):
    """A quaternion. `a * b` turns by b and then by a."""

    __slots__ = ("x", "y", "z", "w")  # noqa: RUF023 - the order in memory
    dimensions = (4,)

    def __init__(self, x: Number, y: Number, z: Number, w: Number) -> None:
        self.x, self.y, self.z, self.w = x, y, z, w

    def __add__(self, other: Quat) -> Quat:
        return Quat(self.x + other.x, self.y + other.y, self.z + other.z, self.w + other.w)

    def __neg__(self) -> Quat:
        return Quat(-self.x, -self.y, -self.z, -self.w)

    def __mul__(self, b: Number) -> Quat:
        x, y, z, w = self
        if not isinstance(b, Quat):
            return Quat(x * b, y * b, z * b, w * b)
        return Quat(
            (w * b.x + x * b.w) + (y * b.z - z * b.y),
            (w * b.y + y * b.w) + (z * b.x - x * b.z),
            (w * b.z + z * b.w) + (x * b.y - y * b.x),
            (w * b.w - x * b.x) - (y * b.y + z * b.z),
        )


class Mat(Group):
    """A 3×3 matrix, by rows. It multiplies vectors, matrices and numbers with `*`."""

    __slots__ = ("x", "y", "z")
    dimensions = (3, 3)
    row_type = Vec

    def __init__(self, x: Vec, y: Vec, z: Vec) -> None:
        self.x, self.y, self.z = x, y, z

    def __add__(self, other: Mat) -> Mat:
        return Mat(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Mat) -> Mat:
        return Mat(self.x - other.x, self.y - other.y, self.z - other.z)

    def __abs__(self) -> Mat:
        return Mat(abs(self.x), abs(self.y), abs(self.z))

    def __getitem__(self, row: Number) -> Vec:
        return select(row == 0, self.x, select(row == 1, self.y, self.z))

    @overload
    def __mul__(self, other: Vec) -> Vec: ...
    @overload
    def __mul__(self, other: Mat | float) -> Mat: ...
    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Vec):
            return Vec(dot(self.x, other), dot(self.y, other), dot(self.z, other))
        if isinstance(other, Mat):
            return Mat(*(other.x * row.x + other.y * row.y + other.z * row.z for row in self))
        return Mat(self.x * other, self.y * other, self.z * other)


class Sym(Group):
    """A symmetric 3×3 matrix, such as an inertia tensor. It multiplies vectors and numbers with `*`."""

    __slots__ = ("xx", "yy", "zz", "xy", "xz", "yz")  # noqa: RUF023 - the order in memory
    dimensions = (6,)

    def __init__(self, xx: Number, yy: Number, zz: Number, xy: Number, xz: Number, yz: Number) -> None:
        self.xx, self.yy, self.zz, self.xy, self.xz, self.yz = xx, yy, zz, xy, xz, yz

    def __add__(self, other: Sym) -> Sym:
        return Sym(*(a + b for a, b in zip(self, other, strict=True)))

    @overload
    def __mul__(self, other: Vec) -> Vec: ...
    @overload
    def __mul__(self, other: float) -> Sym: ...
    def __mul__(self, other: Any) -> Any:
        return full(self) * other if isinstance(other, Vec) else Sym(*(member * other for member in self))


Vec32: TypeAlias = Annotated[Vec, "f32"]
Quat32: TypeAlias = Annotated[Quat, "f32"]
Sym32: TypeAlias = Annotated[Sym, "f32"]
WideVec: TypeAlias = Annotated[Vec, "f32", "wide"]
WideQuat: TypeAlias = Annotated[Quat, "f32", "wide"]
WideSym: TypeAlias = Annotated[Sym, "f32", "wide"]

ZERO = Vec(0.0, 0.0, 0.0)
ONES = Vec(1.0, 1.0, 1.0)
IDENTITY = Quat(0.0, 0.0, 0.0, 1.0)


def vec(array: Any) -> Vec:
    """Three numbers as a vector of floats, or an (n, 3) array as a vector of arrays."""
    return Vec(*_members(array))


def quat(array: Any) -> Quat:
    """Four numbers, or an (n, 4) array, as a quaternion."""
    return Quat(*_members(array))


def _members(array: Any) -> Any:
    array = np.asarray(array, float)
    return array.tolist() if array.ndim == 1 else array.transpose(-1, *range(array.ndim - 1))


def as_array(group: Group) -> np.ndarray:
    """The inverse of `vec` and `quat`. Matrices give (3, 3) or (n, 3, 3)."""
    if isinstance(group, Sym | Mat):
        rows = full(group) if isinstance(group, Sym) else group
        arrays = [as_array(row) for row in rows]
        if all(array.ndim == 1 for array in arrays):
            return np.array(arrays)
        return np.stack(np.broadcast_arrays(*arrays), -2)
    members = [getattr(group, name) for name in group.__slots__]
    if np.ndarray in map(type, members):
        stacked = np.empty((*np.broadcast(*members).shape, len(members)), np.result_type(*members))
        for k, member in enumerate(members):
            stacked[..., k] = member
        return stacked
    return np.array(members, float)


@formula
def dot(a: Vec, b: Vec) -> Number:
    """The dot product."""
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vec, b: Vec) -> Vec:
    """The cross product."""
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def length(v: Vec) -> Number:
    """The Euclidean length."""
    return sqrt(dot(v, v))


@formula
def reciprocal(value: Number) -> Number:
    """1 / value where it is positive, and otherwise 0."""
    return select(value > 0.0, 1.0 / select(value > 0.0, value, 1.0), 0.0)


@formula
def unit(v: Vec) -> Vec:
    """The vector at length 1, or zero if it is zero."""
    return v * reciprocal(length(v))


@formula
def tangents(n: Vec) -> tuple[Vec, Vec]:
    """Two unit vectors t, b with t × b = n, for a unit vector n."""
    sign = select(n.z < 0.0, -1.0, 1.0)
    a = -1.0 / (sign + n.z)
    b = n.x * n.y * a
    return Vec(1.0 + sign * n.x * n.x * a, sign * b, -sign * n.x), Vec(b, sign + n.y * n.y * a, -n.y)


@formula
def imaginary(q: Quat) -> Vec:
    return Vec(q.x, q.y, q.z)


@formula
def conjugate(q: Quat) -> Quat:
    """The opposite turn."""
    return Quat(-q.x, -q.y, -q.z, q.w)


@formula
def normalized(q: Quat) -> Quat:
    """The quaternion at unit length."""
    return q * (1.0 / sqrt((q.x * q.x + q.y * q.y) + (q.z * q.z + q.w * q.w)))


@formula
def rotate(q: Quat, v: Vec) -> Vec:
    """The vector turned by a unit quaternion."""
    axis = imaginary(q)
    twice = cross(axis, v) * 2.0
    return v + twice * q.w + cross(axis, twice)


@formula
def unrotate(q: Quat, v: Vec) -> Vec:
    """The vector turned by the inverse of a unit quaternion."""
    return rotate(Quat(q.x, q.y, q.z, -q.w), v)


@formula
def rotation_rate(q: Quat, angular_velocity: Vec) -> Quat:
    """q̇ = ½ (ω, 0) q."""
    half = angular_velocity * 0.5
    v = half * q.w + cross(half, imaginary(q))
    return Quat(v.x, v.y, v.z, -dot(half, imaginary(q)))


@formula
def matrix(q: Quat) -> Mat:
    """The rotation matrix of a unit quaternion."""
    x, y, z, w = q
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz, wx, wy, wz = (
        x * x2,
        y * y2,
        z * z2,
        x * y2,
        x * z2,
        y * z2,
        w * x2,
        w * y2,
        w * z2,
    )
    return Mat(
        Vec(1.0 - (yy + zz), xy - wz, xz + wy),
        Vec(xy + wz, 1.0 - (xx + zz), yz - wx),
        Vec(xz - wy, yz + wx, 1.0 - (xx + yy)),
    )


@formula
def quaternion(m: Mat) -> Quat:
    """The unit quaternion of a rotation matrix, from whichever of its four forms is best conditioned."""
    a, b, c = m
    by_x = Quat(1.0 + a.x - b.y - c.z, a.y + b.x, a.z + c.x, c.y - b.z)
    by_y = Quat(a.y + b.x, 1.0 - a.x + b.y - c.z, b.z + c.y, a.z - c.x)
    by_z = Quat(a.z + c.x, b.z + c.y, 1.0 - a.x - b.y + c.z, b.x - a.y)
    by_w = Quat(c.y - b.z, a.z - c.x, b.x - a.y, 1.0 + a.x + b.y + c.z)
    return normalized(select(c.z < 0.0, select(a.x > b.y, by_x, by_y), select(a.x < -b.y, by_z, by_w)))


@formula
def transposed(m: Mat) -> Mat:
    return Mat(Vec(m.x.x, m.y.x, m.z.x), Vec(m.x.y, m.y.y, m.z.y), Vec(m.x.z, m.y.z, m.z.z))


@formula
def outer(a: Vec, b: Vec) -> Mat:
    return Mat(b * a.x, b * a.y, b * a.z)


@formula
def full(s: Sym) -> Mat:
    return Mat(Vec(s.xx, s.xy, s.xz), Vec(s.xy, s.yy, s.yz), Vec(s.xz, s.yz, s.zz))


@formula
def trace(s: Sym) -> Number:
    return s.xx + s.yy + s.zz


@formula
def turned_diagonal(r: Mat, diagonal: Vec) -> Sym:
    """R diag(d) Rᵀ."""
    x, y, z = r.x * diagonal, r.y * diagonal, r.z * diagonal
    return Sym(dot(x, r.x), dot(y, r.y), dot(z, r.z), dot(x, r.y), dot(x, r.z), dot(y, r.z))


@formula
def inverse(s: Sym) -> Sym:
    """The inverse of a positive definite matrix, or zero if it is singular."""
    xx, xy, xz = s.yy * s.zz - s.yz * s.yz, s.xz * s.yz - s.xy * s.zz, s.xy * s.yz - s.xz * s.yy
    cofactors = Sym(
        xx, s.xx * s.zz - s.xz * s.xz, s.xx * s.yy - s.xy * s.xy, xy, xz, s.xy * s.xz - s.xx * s.yz
    )
    return cofactors * reciprocal(s.xx * xx + s.xy * xy + s.xz * xz)
