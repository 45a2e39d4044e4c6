"""Whether a sensor overlaps something solid, at any time in a tick and at its end."""

from __future__ import annotations

from ...geometry._kernel import inline, local, subroutine
from ...geometry._vectors import ZERO
from ._closest import closest
from ._gjk import Gap
from ._impact import advance, steps_of_turning
from ._library import Library
from ._solid import Placed, Solid, pose_at, shift, sway, touching
from ._walk import Pairs, next_pair, sensors_among, start_pairs

_INSIDE = 0.01  # of the touching distance: how near counts as inside


@inline
def _overlaps(library: Library, a: Solid, b: Solid) -> tuple[bool, bool]:
    """During the tick, and at its end."""
    later_a, later_b, gap, near = local(Solid), local(Solid), local(Gap), _INSIDE * touching(a, b)
    gap.rough = False
    pose_at(a, 1.0, later_a)
    pose_at(b, 1.0, later_b)
    closest(library, later_a, later_b, ZERO, near, gap)
    if gap.distance <= near:
        return True, True
    steps = steps_of_turning(a, b, sway(a, b) + sway(b, a))
    travel = (b.travel - a.travel) / steps
    for step in range(steps):
        # Each step is swept with the solids turned as at its middle.
        pose_at(a, (step + 0.5) / steps, later_a)
        pose_at(b, (step + 0.5) / steps, later_b)
        shift(later_b, travel * -0.5)
        closest(library, later_a, later_b, travel, near, gap)
        if advance(library, later_a, later_b, travel, near, near, gap)[0]:
            return True, False
    return False, False


@subroutine
def sensed(library: Library, a: Placed, b: Placed) -> int:
    """Bit 0: a sensor of A overlaps a solid part of B at some time in the motion. Bit 1: the reverse.

    Bits 2 and 3 say the same of the motion's end.
    """
    pairs, bits = local(Pairs), 0
    start_pairs(library, a, b, 0.0, pairs)
    while next_pair(library, pairs):
        sensor = sensors_among(library, pairs.a, pairs.b)
        if 0 < sensor < 3 and not bits & sensor << 2:
            during, after = _overlaps(library, pairs.a, pairs.b)
            bits |= sensor * during | (sensor << 2) * after
    return bits
