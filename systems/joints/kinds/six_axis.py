"""A joint whose six axes are each locked, limited, free or driven."""

from __future__ import annotations

from typing import Any

from ....kernels import Column, formula, select
from .coordinates import Coordinate, Frames, angle_about, set_angle, set_offsets, sine_about
from .description import LOCK, LOCKED, AxisSettings, Kind, axis_settings

NAMES = ("x", "y", "z", "rx", "ry", "rz")


def _settings(joint: Any) -> tuple[AxisSettings, ...]:
    axes = (getattr(joint, name) for name in NAMES)
    return tuple(LOCK if axis is None else axis_settings(axis.limits, axis.motor) for axis in axes)


KIND = Kind("six_axis", (*NAMES, "frame", "frame_b"), _settings, spatial=True)


@formula
def measure(frames: Frames, signature: int, out: Column[Coordinate]) -> None:
    """An angle has no meaning at a half turn about another axis, but a lock must still hold there."""
    set_offsets(frames, out)
    for k in range(3):
        locked = (signature & LOCKED << 3 * (3 + k)) != 0
        set_angle(
            out[3 + k], *select(locked, sine_about(frames, k), angle_about(frames, k, out[3 + k].value))
        )
