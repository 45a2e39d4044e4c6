"""Speculative contacts at the time of impact, which is found by conservative advancement (Mirtich, 1996).

At a distance d along the normal n, B can go the share d / (−n · travel) of its way without touching A.

A manifold from the nearest points at the tick's start would stop a body that was going to pass by. So a pair
that is closing is first moved to its time of impact, and the manifold found there is carried back.
"""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, select, sqrt, subroutine
from ....kernels.vectors import ZERO, Vec, dot, length
from ...colliders.aabb_tree import FAR
from ...colliders.kinds import BOX
from ...colliders.shape_table import ShapeTable
from .clipping import NEITHER, SpeculativeWindow, build_manifold
from .convex_proxy import ConvexProxy, pose_at, rotation_bound, shift, touching, visible_turn
from .distance import closest, roughly_closest, separation_along
from .gjk import Gap, stays_beyond
from .locked_axes import is_locked_in, leave_within_freedom
from .manifold import Manifold, PairContext

NEVER = 2.0
"""A time of impact, in ticks, that does not come."""

_MAX_ADVANCES = 32  # a head-on hit takes one, and a graze halves what is left with each
_CAST_TOLERANCE = 0.01  # of the touching distance: how near a cast comes
_STEP_ANGLE = 0.25  # rad: over this much turning, points move nearly in straight lines
_MAX_STEPS = 16
_MAX_SKIPS = 6


@subroutine
def conservative_advance(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, travel: Vec, near: float, slack: float, gap: Gap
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
def turns_little(a: ConvexProxy, b: ConvexProxy, rotation_reach: float) -> bool:
    """Whether the proxies may be taken not to turn for a whole tick."""
    return 2.0 * rotation_reach < minimum(a.inner, b.inner)


@formula
def passing_margin(margin: float, in_contact: bool, travel: Vec) -> float:
    """The margin is for bodies at rest, which anything may nudge. One that flies past gets none."""
    return select(in_contact | (dot(travel, travel) <= margin * margin), margin, 0.0)


@inline
def steps_of_turning(a: ConvexProxy, b: ConvexProxy, rotation_reach: float) -> int:
    """Into how many steps to cut the tick, so that in each the proxies may be taken not to turn."""
    if turns_little(a, b, rotation_reach):
        return 1
    steps = maximum(
        maximum(visible_turn(a), visible_turn(b)) / _STEP_ANGLE,
        2.0 * rotation_reach / minimum(a.inner, b.inner),
    )
    return 1 + int(minimum(steps, _MAX_STEPS - 1.0))


@formula
def _curvature(proxy: ConvexProxy) -> float:
    """k such that at the time t none of its points is farther than k t (1 − t) from its own chord."""
    return 0.5 * dot(proxy.turn, proxy.turn) * (length(proxy.position - proxy.pivot) + proxy.outer)


@subroutine
def _apart_until(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, near: float, shortest: float, start: Gap
) -> float:
    """A time before which they do not come within `near`, or NEVER. `start` is their gap at time 0.

    Along a fixed axis, each two points' distance is a straight line in time, less their arcs' curvature. So
    the gap stays above a parabola through its values now and at the end, and the first root of that is safe.
    """
    end_a, end_b, later_a, later_b = (
        local(ConvexProxy),
        local(ConvexProxy),
        local(ConvexProxy),
        local(ConvexProxy),
    )
    gap, curvature, time = local(Gap), _curvature(a) + _curvature(b), 0.0
    gap.normal, gap.distance, gap.approximate = start.normal, start.distance, start.approximate
    if gap.distance <= near:
        return 0.0
    pose_at(a, 1.0, end_a)
    pose_at(b, 1.0, end_b)
    for _ in range(_MAX_SKIPS):
        left = 1.0 - time
        now, sag = gap.distance - near, curvature * left * left
        closing = gap.distance - separation_along(shape_table, end_a, end_b, gap.normal) + sag
        square = closing * closing - 4.0 * sag * now
        if square < 0.0 or closing + sqrt(square) <= 2.0 * now:
            return NEVER
        ahead = left * 2.0 * now / (closing + sqrt(square))
        time += ahead
        if ahead < shortest:
            break
        pose_at(a, time, later_a)
        pose_at(b, time, later_b)
        roughly_closest(shape_table, later_a, later_b, ZERO, FAR, near, gap)
        if gap.distance <= near:
            break
    return time


@subroutine
def time_of_impact(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, near: float, gap: Gap) -> float:
    """The share of the tick after which they come within `near`, or NEVER. The gap is left as it is then."""
    travel, rotation_reach = b.travel - a.travel, rotation_bound(a, b) + rotation_bound(b, a)
    gap.approximate = a.kind == BOX and b.kind == BOX  # a shrunken hull has only its support function
    roughly_closest(shape_table, a, b, travel, near + rotation_reach, near, gap)
    if gap.distance <= near:
        return 0.0
    if stays_beyond(gap.normal, gap.distance, travel, near + rotation_reach):
        return NEVER
    steps, later_a, later_b = steps_of_turning(a, b, rotation_reach), local(ConvexProxy), local(ConvexProxy)
    first = int(steps * _apart_until(shape_table, a, b, near, 1.0 / steps, gap)) if steps > 1 else 0
    travel = travel / steps
    for step in range(first, steps):
        # Each step is swept with the proxies turned as at its middle.
        pose_at(a, (step + 0.5) / steps, later_a)
        pose_at(b, (step + 0.5) / steps, later_b)
        shift(later_b, travel * -0.5)
        closest(shape_table, later_a, later_b, travel, near, gap)
        hit, share = conservative_advance(shape_table, later_a, later_b, travel, near, near, gap)
        if hit:
            return (step + share) / steps
    return NEVER


@subroutine
def _manifold_at_impact(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    margins: tuple[float, float],
    rotation_reach: float,
    gap: Gap,
    manifold: Manifold,
) -> float:
    """Fill the manifold at the time of impact, and return that. The margins are for a hit, and for a miss."""
    steps, touch = steps_of_turning(a, b, rotation_reach), touching(a, b)
    near, time = _CAST_TOLERANCE * touch, 0.0
    slack, later_a, later_b = (
        margins[1] + near + rotation_reach / steps,
        local(ConvexProxy),
        local(ConvexProxy),
    )
    if steps > 2:
        time = _apart_until(shape_table, a, b, margins[1] + touch, 1.0 / steps, gap)
        if time > 1.0 - 1e-9:
            return NEVER
    for attempt in range(2 * _MAX_STEPS):
        span = minimum(1.0 / steps, 1.0 - time)
        travel = (b.travel - a.travel) * span
        pose_at(a, time, later_a)
        pose_at(b, time, later_b)
        if attempt > 0 or time > 0.0:
            closest(shape_table, later_a, later_b, travel, slack, gap)
        hit, share = gap.distance <= touch, 0.0
        if not hit:
            hit, share = conservative_advance(shape_table, later_a, later_b, travel, near, slack, gap)
        time, ahead = time + share * span, (1.0 - share) * span
        if not stays_beyond(gap.normal, gap.distance, travel * (1.0 - share), slack):
            window = (
                SpeculativeWindow(margins[0], time, 1.0 - time)
                if hit
                else SpeculativeWindow(margins[1], time, ahead)
            )
            soonest = build_manifold(shape_table, later_a, later_b, gap, window, NEITHER, manifold)
            if hit and manifold.count == 0:
                # Corner met corner, and no faces overlap.
                gap.approximate = False
                closest(shape_table, later_a, later_b, travel, slack + touch, gap)
                build_manifold(shape_table, later_a, later_b, gap, window, NEITHER, manifold)
            if hit:
                return time
            # Where turning closes the gap, go and look: the points move on arcs, which may pass by.
            ahead = ahead if steps == 1 else minimum(soonest, ahead)
        time += ahead
        if time > 1.0 - 1e-9:
            break
        manifold.count = 0
    return NEVER


@subroutine
def collide_convex(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, context: PairContext, manifold: Manifold
) -> tuple[float, float]:
    """Fill the manifold, which may get no points.

    Returns the share of the tick after which they touch, or NEVER; and a lower bound on their distance.
    """
    gap, travel, rotation_reach = local(Gap), b.travel - a.travel, rotation_bound(a, b) + rotation_bound(b, a)
    gap.approximate, manifold.count, margin = True, 0, context.margin
    closest(shape_table, a, b, travel, margin + rotation_reach, gap)
    distance = gap.distance
    if stays_beyond(gap.normal, distance, travel, margin + rotation_reach):
        return NEVER, distance
    if is_locked_in(a, b, context.locked, gap):
        leave_within_freedom(shape_table, a, b, context.locked, gap)
    in_contact = distance <= touching(a, b)
    passing = passing_margin(margin, in_contact, travel)
    if in_contact or (stays_beyond(gap.normal, distance, travel, 0.0) and turns_little(a, b, rotation_reach)):
        build_manifold(shape_table, a, b, gap, SpeculativeWindow(passing, 0.0, 1.0), NEITHER, manifold)
        return 0.0 if in_contact else NEVER, distance
    return _manifold_at_impact(shape_table, a, b, (margin, passing), rotation_reach, gap, manifold), distance
