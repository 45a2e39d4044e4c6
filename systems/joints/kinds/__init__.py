"""The kinds of joint. Each is one file that says what its rows are and works out their Jacobians.

It may import from the layers below `systems`.
"""

from __future__ import annotations

from typing import Any

from ....kernels import Column, subroutine
from . import ball, distance, fixed, gear, hinge, pulley, six_axis, slider, spring
from .coordinates import Geometry, Pose, frames_of

KINDS = tuple(
    module.KIND for module in (fixed, ball, hinge, slider, distance, spring, six_axis, gear, pulley)
)
FIXED, BALL, HINGE, SLIDER, DISTANCE, SPRING, SIX_AXIS, GEAR, PULLEY = range(len(KINDS))
"""The cells of `Joint.kind`."""


@subroutine
def measure(
    kind: int, wanted: int, joint: Geometry, a: Pose, b: Pose, time_left: float, out: Column[Any]
) -> None:
    """Fill in a joint's coordinates for these poses of its bodies, with their Jacobians unless they are bare.

    `wanted` has the bits of a signature, and a kind may leave out what none of them needs. `time_left` is the
    time until the tick ends. A gear has no geometry: see `gear.combine`.
    """
    frames = frames_of(joint, a, b, time_left)
    if kind == BALL:
        ball.measure(frames, joint, a, wanted, out)
    elif kind == HINGE:
        hinge.measure(frames, out)
    elif kind == FIXED or kind == SLIDER:
        fixed.measure(frames, out)
    elif kind == SIX_AXIS:
        six_axis.measure(frames, wanted, out)
    elif kind == PULLEY:
        pulley.measure(frames, joint, a, b, out)
    else:
        distance.measure(frames, out)
