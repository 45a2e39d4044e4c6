"""Gears, a rack and pinion, or a screw: C = position of joint b − ratio × position of joint a.

Its row spans the bodies of both joints, so their carriers take the reaction. It is kept as two coordinates,
one with each joint's bodies, and the first has the value.
"""

from __future__ import annotations

from ....kernels import Column, Number, formula
from .coordinates import Coordinate, Geometry
from .description import LOCK, Kind

KIND = Kind("gear", ("ratio",), lambda _: (LOCK,), coordinates=2)


@formula
def error(joint: Geometry, a: Number, b: Number) -> Number:
    return b - joint.ratio * a - joint.offset


@formula
def combine(joint: Geometry, a: Coordinate, b: Coordinate, out: Column[Coordinate]) -> None:
    out[0].value = error(joint, a.value, b.value)
    for side in range(2):
        out[0].jacobians[side] = b.jacobians[side]
        out[1].jacobians[side] = a.jacobians[side] * -joint.ratio
