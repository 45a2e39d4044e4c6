"""Positions and rotations as levels write them."""

from __future__ import annotations

import math
from typing import Any

from ...ecs.body.transform import FARTHEST
from ...kernels.elementary_functions import sincos_near_zero
from .flat import reading_flat
from .validators import VECTOR, InvalidError, Key, Number, Record, Row, Schema, Validator

_Quaternion = tuple[float, float, float, float]

_POSITION = Row([Number(at_least=-FARTHEST, at_most=FARTHEST)] * 3)


def _half_angle(degrees: float) -> tuple[float, float]:
    """The sine and cosine of half of an angle. Whole quarters come off in degrees, where that is exact."""
    half = math.fmod(degrees / 2, 360)
    quarters = round(half / 90)
    rest = half - 90 * quarters
    if abs(rest) == 45:  # equal parts, so that a right angle leaves no residue of 1e-16
        s, c = math.copysign(math.sqrt(0.5), rest), math.sqrt(0.5)
    else:
        s, c = sincos_near_zero(math.radians(rest))
    return ((s, c), (c, 0.0 - s), (0.0 - s, -c), (-c, s))[quarters % 4]


def _from_angles(x: float, y: float, z: float) -> _Quaternion:
    """Turns about the fixed x, then y, then z axes: q = qz qy qx."""
    (sx, cx), (sy, cy), (sz, cz) = _half_angle(x), _half_angle(y), _half_angle(z)
    return (
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )


def _unit(name: str, parts: tuple[float, ...]) -> list[float]:
    largest = max(map(abs, parts))
    if largest == 0:
        raise ValueError(f"{name} must not be all zeros")
    scaled = [part / largest for part in parts]  # or the squares could overflow
    length = math.sqrt(math.fsum(part * part for part in scaled))
    return [part / length for part in scaled]


def _from_keys(
    axis: tuple[float, ...] | None = None,
    degrees: float | None = None,
    quaternion: tuple[float, ...] | None = None,
) -> tuple[float, ...]:
    if quaternion is not None and axis is None and degrees is None:
        return tuple(_unit("quaternion", quaternion))
    if quaternion is not None or axis is None or degrees is None:
        raise InvalidError("give both axis and degrees, or a quaternion alone")
    sine, cosine = _half_angle(degrees)
    return (*(part * sine for part in _unit("axis", axis)), cosine)


class Rotation(Validator):
    """Read as a unit quaternion [x, y, z, w]."""

    wanted = "three angles in degrees, {axis: [x, y, z], degrees: d} or {quaternion: [x, y, z, w]}"
    _by_keys = Record(
        {"axis": Key(VECTOR), "degrees": Key(Number()), "quaternion": Key(Row([Number()] * 4))},
        build=_from_keys,
    )

    def read(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, dict):
            return self._by_keys.read(value)
        if reading_flat() and not isinstance(value, list):
            return _from_angles(0.0, 0.0, Number().read(value))
        if not isinstance(value, list) or len(value) != 3:
            raise self.refuse(value)
        return _from_angles(*VECTOR.read(value))

    def schema(self) -> Schema:
        return {"anyOf": [VECTOR.schema(), self._by_keys.schema(), *[Number().schema()] * reading_flat()]}


def pose_keys(frame: str) -> dict[str, Key]:
    return {
        "position": Key(_POSITION, f"Of the origin, in {frame}, m.", [0, 0, 0]),
        "rotation": Key(Rotation(), "Angles turn about the fixed x, then y, then z axes.", [0, 0, 0]),
    }


POSE = Record(pose_keys("the world"))
