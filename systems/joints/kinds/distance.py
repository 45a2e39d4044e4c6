"""A rod or a rope: one coordinate, the distance between the anchors. Its motor is a winch."""

from __future__ import annotations

from typing import Any

from ....kernels import Column, formula, select
from ....kernels.vectors import length, reciprocal
from .coordinates import Coordinate, Frames, set_length
from .description import UNLIMITED, AxisSettings, Kind, axis_settings

SHORTEST = 1e-5
"""m. A shorter rod has no direction to speak of, and is solved as a ball joint."""


def rope_settings(joint: Any, default: tuple[float, float]) -> tuple[AxisSettings, ...]:
    """A winch's rope can always go slack, so its least length stops only the drum."""
    low, high = joint.limits or ((0.0, UNLIMITED) if joint.motor else default)
    pushes = low > 0.0 and not joint.motor
    return (axis_settings((low if pushes else -UNLIMITED, high), joint.motor),)


KIND = Kind(
    "distance",
    ("limits", "motor"),
    lambda joint: rope_settings(joint, (joint.first_length, joint.first_length)),
    coordinates=1,
    apart=True,
)


@formula
def measure(frames: Frames, out: Column[Coordinate]) -> None:
    distance = length(frames.gap)
    direction = select(distance > 0.0, frames.gap * reciprocal(distance), frames.axes.x)
    set_length(out[0], distance, direction, frames.arm_a, frames.arm_b)
