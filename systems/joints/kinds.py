"""The kinds of joint, and how the turn between a joint's two frames is measured.

Each body carries a frame whose origin is its anchor and whose x is the joint's axis. The frames are parallel
when the joint is made.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...kernels import Number, floor, formula, select, sqrt
from ...kernels.elementary_functions import atan2
from ...kernels.vectors import Quat, conjugate

FIXED, BALL, HINGE, SLIDER, DISTANCE, SPRING = range(6)
"""The cells of `Joint.kind`."""

UNLIMITED = 1e15
"""Stands for no limit, and leaves room in float32 to be multiplied."""


class Turn(NamedTuple):
    """B's frame as seen from A's: a twist about x, and then a swing, which is the quaternion (0, y, z, w)."""

    twist: Number  # rad, from −π to π
    y: Number
    z: Number
    w: Number


@formula
def turn_between(frame_a: Quat, frame_b: Quat) -> Turn:
    q = conjugate(frame_a) * frame_b
    x, y, z, w = select(q.w < 0.0, -q, q)
    size = sqrt(x * x + w * w)
    # Swung right round, it has no twist to speak of.
    sine, cosine = select(size > 1e-6, (x / (size + 1e-30), w / (size + 1e-30)), (0.0, 1.0))
    return Turn(2.0 * atan2(sine, cosine), cosine * y - sine * z, sine * y + cosine * z, size)


@formula
def unwound(angle: Number, near: Number) -> Number:
    """The angle plus the whole turns that bring it closest to `near`."""
    return angle + math.tau * floor((near - angle) * (1 / math.tau) + 0.5)
