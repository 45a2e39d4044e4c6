"""A rope over two wheels that are fixed in the world: C = a's length + ratio × b's length."""

from __future__ import annotations

from ....kernels import Column, formula
from ....kernels.vectors import cross, length, unit
from .coordinates import Coordinate, Frames, Geometry, Pose, Spatial, set_coordinate
from .description import Kind
from .distance import rope_settings

KIND = Kind(
    "pulley",
    ("pulleys", "ratio", "limits", "motor"),
    lambda joint: rope_settings(joint, (0.0, joint.first_length)),
    coordinates=1,
    apart=True,
)


@formula
def measure(frames: Frames, joint: Geometry, a: Pose, b: Pose, out: Column[Coordinate]) -> None:
    rope_a, rope_b = a.position + frames.arm_a - joint.wheel_a, b.position + frames.arm_b - joint.wheel_b
    pull_a, pull_b = unit(rope_a), unit(rope_b) * joint.ratio
    on_a, on_b = Spatial(pull_a, cross(frames.arm_a, pull_a)), Spatial(pull_b, cross(frames.arm_b, pull_b))
    set_coordinate(out[0], length(rope_a) + joint.ratio * length(rope_b), on_a, on_b)
