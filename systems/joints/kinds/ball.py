"""A spherical joint. Coordinates 3 and 4 are its twist and swing, and 5 to 7 its rotation vector."""

from __future__ import annotations

from typing import Any

from ....kernels import Column, formula, inline, maximum, select, sqrt
from ....kernels.elementary_functions import atan2, rotation_vector
from ....kernels.vectors import conjugate, matrix, reciprocal, transposed
from .coordinates import Coordinate, Frames, Geometry, Pose, set_angle, set_offsets, swing_and_twist
from .description import DRIVEN, LIMITED, LOCK, LOCKED, UNLIMITED, AxisSettings, Kind, axis_settings

_ANY_LIMIT = (LOCKED | LIMITED) << 9 | LIMITED << 12
_DRIVE = DRIVEN << 9


def _settings(joint: Any) -> tuple[AxisSettings, ...]:
    swing = None if joint.swing_limit is None else (-UNLIMITED, joint.swing_limit)
    limits = (joint.twist_limits, swing, None)
    return LOCK, LOCK, LOCK, *(axis_settings(limits[k], joint.motor, k) for k in range(3))


KIND = Kind(
    "ball",
    ("swing_limit", "twist_limits", "motor"),
    _settings,
    coordinates=8,
    main=3,
    drives=(0, 1, 2, 5, 6, 7),
    spatial=True,
)


@formula
def _point(frames: Frames, out: Column[Coordinate]) -> None:
    set_offsets(frames, out)


@formula
def _twist_and_swing(frames: Frames, out: Column[Coordinate]) -> None:
    (x, y, z), turn = frames.axes, swing_and_twist(frames.turn)
    set_angle(out[3], turn.twist, x + (y * turn.z - z * turn.y) * (1.0 / maximum(turn.w, 0.1)))
    sine = sqrt(turn.y * turn.y + turn.z * turn.z)
    axis = select(sine > 0.0, (y * turn.y + z * turn.z) * reciprocal(sine), y)
    set_angle(out[4], 2.0 * atan2(sine, turn.w), axis)


@formula
def _rotation(frames: Frames, joint: Geometry, a: Pose, out: Column[Coordinate]) -> None:
    """In a's own axes. With θ the turn away from the target, the torque of ½ k θ² is exactly −k θ."""
    since_placed = joint.frame_a * frames.turn * conjugate(joint.frame_a)
    values = joint.target + rotation_vector(since_placed * conjugate(joint.target_turn))
    for k, (value, axis) in enumerate(zip(values, transposed(matrix(a.rotation)), strict=True)):
        set_angle(out[5 + k], value, axis)


@inline
def measure(frames: Frames, joint: Geometry, a: Pose, wanted: int, out: Column[Coordinate]) -> None:
    _point(frames, out)
    if wanted & _ANY_LIMIT:
        _twist_and_swing(frames, out)
    if wanted & _DRIVE:
        _rotation(frames, joint, a, out)
