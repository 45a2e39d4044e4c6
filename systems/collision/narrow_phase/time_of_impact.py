"""Where two moving solids meet in a tick, if they do.

A patch from the nearest points at the tick's start would stop a body that was going to pass by. So a pair
that is closing is first moved to its time of impact, and the patch found there is carried back.
"""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import Vec, dot
from ...colliders.shape_table import ShapeTable
from .clipping import NEITHER, Window, build_patch
from .convex_proxy import Solid, pose_at, shift, sway, touching, tumble
from .distance import closest
from .gjk import Gap, stays_beyond
from .manifold import Patch

NEVER = 2.0
"""A time of impact, in ticks, that does not come."""

_MAX_ADVANCES = 32  # a head-on hit takes one, and a graze halves what is left with each
_STRUCK = 0.01  # of the touching distance: how near a cast comes
_STEP_ANGLE = 0.25  # rad: over this much turning, points move nearly in straight lines
_MAX_STEPS = 16


@subroutine
def advance(
    shape_table: ShapeTable, a: Solid, b: Solid, travel: Vec, near: float, slack: float, gap: Gap
) -> tuple[bool, float]:
    """Shift B along `travel`, without turning, until it is within `near` of A or is sure to miss.

    The gap must be that of their present places, and is kept so; see `closest` for `slack`, which must be at
    least `near`. Returns whether they met, and the share of `travel` that B has moved.
    """
    share = 0.0
    for _ in range(_MAX_ADVANCES):
        if gap.distance <= near:
            break
        if stays_beyond(gap.normal, gap.distance, travel * (1.0 - share), 0.5 * near):
            return False, share
        # A lies wholly behind the gap's plane, so B can go as far as that.
        step = (gap.distance - 0.5 * near) / -dot(gap.normal, travel)
        share += step
        shift(b, travel * step)
        closest(shape_table, a, b, travel * (1.0 - share), slack, gap)
    return True, share


@formula
def turns_little(a: Solid, b: Solid, swaying: float) -> bool:
    """Whether the solids may be taken not to turn for a whole tick."""
    return 2.0 * swaying < minimum(a.inner, b.inner)


@formula
def passing_margin(margin: float, struck: bool, travel: Vec) -> float:
    """The margin is for bodies at rest, which anything may nudge. One that flies past gets none."""
    return select(struck | (dot(travel, travel) <= margin * margin), margin, 0.0)


@inline
def steps_of_turning(a: Solid, b: Solid, swaying: float) -> int:
    """Into how many steps to cut the tick, so that in each the solids may be taken not to turn."""
    if turns_little(a, b, swaying):
        return 1
    steps = maximum(maximum(tumble(a), tumble(b)) / _STEP_ANGLE, 2.0 * swaying / minimum(a.inner, b.inner))
    return 1 + int(minimum(steps, _MAX_STEPS - 1.0))


@subroutine
def first_touch(shape_table: ShapeTable, a: Solid, b: Solid, near: float, gap: Gap) -> float:
    """The share of the tick after which they come within `near`, or NEVER. The gap is left as it is then."""
    steps, later_a, later_b = steps_of_turning(a, b, sway(a, b) + sway(b, a)), local(Solid), local(Solid)
    travel, gap.rough = (b.travel - a.travel) / steps, False
    for step in range(steps):
        # Each step is swept with the solids turned as at its middle.
        pose_at(a, (step + 0.5) / steps, later_a)
        pose_at(b, (step + 0.5) / steps, later_b)
        shift(later_b, travel * -0.5)
        closest(shape_table, later_a, later_b, travel, near, gap)
        hit, share = advance(shape_table, later_a, later_b, travel, near, near, gap)
        if hit:
            return (step + share) / steps
    return NEVER


@subroutine
def _strike(
    shape_table: ShapeTable,
    a: Solid,
    b: Solid,
    margins: tuple[float, float],
    swaying: float,
    gap: Gap,
    patch: Patch,
) -> float:
    """Fill the patch at the time of impact, and return that. The margins are for a hit, and for a miss."""
    steps, touch = steps_of_turning(a, b, swaying), touching(a, b)
    near, time = _STRUCK * touch, 0.0
    slack, later_a, later_b = margins[1] + near + swaying / steps, local(Solid), local(Solid)
    for attempt in range(2 * _MAX_STEPS):
        span = minimum(1.0 / steps, 1.0 - time)
        travel = (b.travel - a.travel) * span
        pose_at(a, time, later_a)
        pose_at(b, time, later_b)
        if attempt > 0:
            closest(shape_table, later_a, later_b, travel, slack, gap)
        hit, share = gap.distance <= touch, 0.0
        if not hit:
            hit, share = advance(shape_table, later_a, later_b, travel, near, slack, gap)
        time, ahead = time + share * span, (1.0 - share) * span
        if not stays_beyond(gap.normal, gap.distance, travel * (1.0 - share), slack):
            window = Window(margins[0], time, 1.0 - time) if hit else Window(margins[1], time, ahead)
            soonest = build_patch(shape_table, later_a, later_b, gap, window, NEITHER, patch)
            if hit and patch.count == 0:
                # Corner met corner, and no faces overlap.
                gap.rough = False
                closest(shape_table, later_a, later_b, travel, slack + touch, gap)
                build_patch(shape_table, later_a, later_b, gap, window, NEITHER, patch)
            if hit:
                return time
            # Where turning closes the gap, go and look: the points move on arcs, which may pass by.
            ahead = ahead if steps == 1 else minimum(soonest, ahead)
        time += ahead
        if time > 1.0 - 1e-9:
            break
        patch.count = 0
    return NEVER


@subroutine
def meet(shape_table: ShapeTable, a: Solid, b: Solid, margin: float, patch: Patch) -> tuple[float, float]:
    """Fill the patch, which may get no points.

    Returns the share of the tick after which they touch, or NEVER; and a lower bound on their distance.
    """
    gap, travel, swaying = local(Gap), b.travel - a.travel, sway(a, b) + sway(b, a)
    gap.rough, patch.count = True, 0
    closest(shape_table, a, b, travel, margin + swaying, gap)
    distance = gap.distance
    if stays_beyond(gap.normal, distance, travel, margin + swaying):
        return NEVER, distance
    struck = distance <= touching(a, b)
    passing = passing_margin(margin, struck, travel)
    if struck or (stays_beyond(gap.normal, distance, travel, 0.0) and turns_little(a, b, swaying)):
        build_patch(shape_table, a, b, gap, Window(passing, 0.0, 1.0), NEITHER, patch)
        return 0.0 if struck else NEVER, distance
    return _strike(shape_table, a, b, (margin, passing), swaying, gap, patch), distance
