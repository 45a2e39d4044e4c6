"""A revolute joint: only the angle about x is not locked."""

from __future__ import annotations

from ....kernels import Column, formula
from .coordinates import Coordinate, Frames, angle_about, set_angle, set_offsets, sine_about
from .description import LOCK, Kind, axis_settings

KIND = Kind(
    "hinge",
    ("limits", "motor"),
    lambda j: (LOCK, LOCK, LOCK, axis_settings(j.limits, j.motor), LOCK, LOCK),
    main=3,
)


@formula
def measure(frames: Frames, out: Column[Coordinate]) -> None:
    set_offsets(frames, out)
    set_angle(out[3], *angle_about(frames, 0, out[3].value))
    for k in (1, 2):
        set_angle(out[3 + k], *sine_about(frames, k))
