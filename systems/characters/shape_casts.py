"""A character's shape casts, and what counts as ground.

The capsule keeps a skin's width from everything, so that the solver has nothing to do unless something else
pushes. Others are taken where they will be when the tick ends.
"""

from __future__ import annotations

from ...ecs.body.dynamics import STATIC
from ...geometry.shapes.rays import MISS
from ...kernels import formula, inline, local, subroutine
from ...kernels.elementary_functions import turn
from ...kernels.vectors import ONES, ZERO, Quat, Vec, dot, length, rotate, unit, unrotate
from ..colliders.aabb_tree import start_sweep
from ..colliders.kinds import ROUNDED, TRIANGLE
from ..collision.narrow_phase.convex_proxy import triangle_normal
from ..collision.narrow_phase.distance import closest
from ..collision.narrow_phase.gjk import Gap
from ..collision.narrow_phase.ground import in_column
from ..collision.narrow_phase.one_way import lets_through
from ..queries.search import (
    UNTURNED,
    enter_body,
    improves,
    keep,
    next_body,
    next_child,
    probe_extent,
    set_round_probe,
    start_best,
)
from ..queries.shape_casts import cast_proxy
from ..state.bodies import Bodies, angular_velocity_of, center_of, is_dynamic, kind_of, velocity_of
from ..state.exclusions import is_ignored
from .tables import GRAZE, STILL, Characters, Mover, is_gentle, is_loose, level

_FASTEST_OBSTACLE = 30.0  # m/s: a faster one is noticed only once it is near
_UNDERFOOT = 2.0  # skins: how far below a falling character the ground catches it
_SMALL_BALL = 0.1  # of the skin: the radius of the small ball that is cast to find the top of a ledge
_LEDGE_OFFSETS = (0.01, 0.25, 0.5)  # of the radius, beyond the edge: the later ones reach past a bevel
_PRESSED = 1.5  # skins: how deep a character that is pressed against something may lie
_THROUGH = 2.0  # skins: deeper in a one-way surface, a character is on its way through
_FLOOR_FIRST = 0.2  # of the skin: ground that can be stood on wins over steep ground that is this much nearer


@formula
def pose_after(bodies: Bodies, row: int, travel: Vec, angle: Vec) -> tuple[Vec, Quat]:
    rotation = turn(angle) * bodies.rotation[row]
    return center_of(bodies, row) + travel - rotate(rotation, bodies.center[row]), rotation


@subroutine
def expected_pose(characters: Characters, mover: Mover, row: int) -> tuple[Vec, Quat]:
    """Where another entity will be. A character that is yet to move keeps its place on its carrier."""
    bodies, seconds = characters.scene.bodies, mover.lookahead
    if kind_of(bodies, row) == STATIC or seconds == 0.0:
        return bodies.position[row], bodies.rotation[row]
    velocity = velocity_of(bodies, row)
    if row == mover.carrier:
        velocity += mover.carrier_correction
    elif characters.present[row] and row > mover.row:
        velocity = characters.carry[row]
    return pose_after(bodies, row, velocity * seconds, angular_velocity_of(bodies, row) * seconds)


@inline
def travel_with(bodies: Bodies, mover: Mover, row: int, position: Vec, rotation: Quat) -> Vec:
    """How far the character's feet would go, if they were fixed to a body that goes to this pose."""
    arm = mover.position - mover.up * (mover.half_side + mover.radius) - bodies.position[row]
    return (position - bodies.position[row]) + (rotate(rotation, unrotate(bodies.rotation[row], arm)) - arm)


@inline
def _passes(bodies: Bodies, mover: Mover, gap: Gap) -> bool:
    """Whether the search's proxy is a one-way surface that lets it through."""
    return lets_through(
        bodies.shape_table, mover.search.proxy, gap.normal, gap.distance < -_THROUGH * mover.skin
    )


@inline
def _begin(mover: Mover, start: Vec, travel: Vec) -> None:
    search = mover.search
    search.origin, search.direction = start, travel
    half = probe_extent(search, UNTURNED) + (ONES * _FASTEST_OBSTACLE + abs(mover.carry)) * mover.lookahead
    start_sweep(search.bodies, 0, start - half, start + half, travel, 1.0)


@subroutine
def _enter_next(characters: Characters, mover: Mover) -> bool:
    bodies, search = characters.scene.bodies, mover.search
    while next_body(characters.scene, search):
        row = search.row
        lifted = (
            is_loose(characters, row) and bodies.mass[row] * length(characters.gravity) <= mover.lifted_weight
        )
        if row != mover.row and row != mover.ignored and not (lifted or is_ignored(bodies, mover.row, row)):
            position, rotation = expected_pose(characters, mover, row)
            enter_body(bodies.shape_table, search, bodies.collider[row], position, rotation)
            return True
    return False


@subroutine
def _cast_probe(characters: Characters, mover: Mover, start: Vec, travel: Vec, handicap: float) -> float:
    """The share of `travel` that is free.

    In choosing `mover.hit`, steep surfaces and other characters count `handicap` later.
    """
    bodies, search, gap, free = characters.scene.bodies, mover.search, local(Gap), 1.0
    start_best(mover.hit, 2.0 + handicap)
    _begin(mover, start, travel)
    while _enter_next(characters, mover):
        while next_child(bodies.shape_table, search):
            if search.proxy.kind & ROUNDED:  # two characters keep the thicker of their skins apart
                search.proxy.rounding += max(bodies.state[search.row].skin - mover.skin, 0.0)
            share = cast_proxy(bodies.shape_table, search, travel, GRAZE * mover.skin, gap)
            if share != MISS and not _passes(bodies, mover, gap):
                floor = is_gentle(mover, gap.normal) and not characters.present[search.row]
                free, rank = min(free, share), share + (0.0 if floor else handicap)
                if improves(mover.hit, search, rank):
                    keep(mover.hit, search, rank, gap.point, gap.normal)
    return free


@formula
def _use_capsule(mover: Mover) -> None:
    set_round_probe(mover.search.probe, mover.axes, mover.half_side, mover.radius + mover.skin, mover.radius)


@subroutine
def move(characters: Characters, mover: Mover, travel: Vec) -> float:
    """Go straight until something is in the way, which is then `mover.hit`. Returns the share gone."""
    _use_capsule(mover)
    share = _cast_probe(characters, mover, mover.position, travel, 0.0)
    mover.position += travel * share
    return share


@subroutine
def cast_relative(characters: Characters, mover: Mover, travel: Vec) -> float:
    """Cast a whole tick's travel against each static and kinematic body, as that body sees it.

    `mover.hit` gets the first that it goes into. Returns how far behind that surface it would end, or 0.
    """
    bodies, search, gap, depth = characters.scene.bodies, mover.search, local(Gap), 0.0
    _use_capsule(mover)
    start_best(mover.hit, 2.0)
    _begin(mover, mover.position, travel)
    while next_body(characters.scene, search):
        if is_dynamic(bodies, search.row) or is_ignored(bodies, mover.row, search.row):
            continue
        position, rotation = expected_pose(characters, mover, search.row)
        moved = ZERO
        if kind_of(bodies, search.row) != STATIC:
            moved = travel_with(bodies, mover, search.row, position, rotation)
        search.direction = relative = travel - moved
        if length(relative) <= STILL * mover.skin:
            continue
        enter_body(bodies.shape_table, search, bodies.collider[search.row], position - moved, rotation)
        while next_child(bodies.shape_table, search):
            share = cast_proxy(bodies.shape_table, search, relative, GRAZE * mover.skin, gap)
            beyond = 0.0 if share == MISS else -dot(relative, gap.normal) * (1.0 - share)
            if (
                beyond > GRAZE * mover.skin
                and not _passes(bodies, mover, gap)
                and improves(mover.hit, search, share)
            ):
                keep(mover.hit, search, share, gap.point + moved, gap.normal)
                depth = beyond
    return depth


@inline
def _burial(mover: Mover) -> float:
    """If the triangle faces up and cuts the character's axis, the rise that puts the character on top."""
    triangle = mover.search.proxy
    front = triangle_normal(triangle)
    if dot(front, mover.up) <= 0.0 or not in_column(triangle, mover.up, ZERO):
        return 0.0
    height = dot(triangle.position, front) / dot(mover.up, front)
    feet = mover.half_side + mover.radius
    return height + feet + mover.skin if 0.5 * mover.radius - feet < height < feet - mover.skin else 0.0


@subroutine
def find_penetration(characters: Characters, mover: Mover) -> float:
    """Make `mover.hit` the deepest thing within the skin that the character must give way to.

    Returns how far it must rise, if it is sunk in a mesh or heightfield.
    """
    bodies, search, gap, rise = characters.scene.bodies, mover.search, local(Gap), 0.0
    _use_capsule(mover)
    start_best(mover.hit, -2.0 * GRAZE * mover.skin)
    _begin(mover, mover.position, ZERO)
    gap.approximate = False
    while _enter_next(characters, mover):
        loose, allowed = is_loose(characters, search.row), 0.0
        if characters.present[search.row]:  # another's walk may graze its skin
            allowed = mover.skin - 0.5 * min(mover.skin, bodies.state[search.row].skin)
        elif characters.pressed[mover.row] and not loose:  # the solver is holding it off
            allowed = _PRESSED * mover.skin
        while next_child(bodies.shape_table, search):
            closest(bodies.shape_table, search.proxy, search.probe, ZERO, 0.0, gap)
            if _passes(bodies, mover, gap):
                continue
            if search.proxy.kind == TRIANGLE and gap.distance < -mover.skin:
                rise = max(rise, _burial(mover))
            # The solver parts it from a loose body, unless that is underfoot.
            if (is_gentle(mover, gap.normal) or not loose) and improves(
                mover.hit, search, gap.distance + allowed
            ):
                keep(mover.hit, search, gap.distance + allowed, gap.point, gap.normal)
    return rise


@subroutine
def find_nearest(characters: Characters, mover: Mover, row: int, reach: float) -> bool:
    """Make `mover.hit` the nearest point of one entity as it is now, if within `reach` of the skin."""
    bodies, search, gap = characters.scene.bodies, mover.search, local(Gap)
    _use_capsule(mover)
    start_best(mover.hit, reach)
    search.origin, search.direction, search.margin, search.row = mover.position, ZERO, reach, row
    gap.approximate = False
    enter_body(bodies.shape_table, search, bodies.collider[row], bodies.position[row], bodies.rotation[row])
    while next_child(bodies.shape_table, search):
        closest(bodies.shape_table, search.proxy, search.probe, ZERO, reach, gap)
        rising = (
            dot(characters.free_velocity[mover.row], gap.normal) > 0.0 and not characters.grounded[mover.row]
        )
        leaving = lets_through(bodies.shape_table, search.proxy, gap.normal, rising)
        if not (leaving or _passes(bodies, mover, gap)) and improves(mover.hit, search, gap.distance):
            keep(mover.hit, search, gap.distance, gap.point, gap.normal)
    return mover.hit.row >= 0


@subroutine
def _cast_small_ball(characters: Characters, mover: Mover, point: Vec, above: float, below: float) -> bool:
    """Lower a small ball from above a point to below it. Returns whether it came down on something."""
    size = _SMALL_BALL * mover.skin
    set_round_probe(mover.search.probe, mover.axes, 0.0, size, size)
    share = _cast_probe(characters, mover, point + mover.up * above, mover.up * -(above + below), 0.0)
    return 0.0 < share < 1.0


@inline
def _is_ledge(characters: Characters, mover: Mover, outward: Vec) -> bool:
    """Whether a touch that is too steep to stand on is the edge of ground that is not."""
    ground, reach = mover.ground, mover.step_height + mover.skin
    if dot(mover.walk, outward) >= 0.0:
        # Not climbing it: on stairs it holds, but over a drop the character falls, and does not roll round.
        beside = ground.point + outward * (0.25 * mover.radius)
        if not _cast_small_ball(characters, mover, beside, mover.skin, reach):
            return False
    for offset in _LEDGE_OFFSETS:
        beyond = ground.point - outward * (offset * mover.radius)
        if _cast_small_ball(characters, mover, beyond, reach, mover.skin) and is_gentle(
            mover, mover.hit.normal
        ):
            ground.normal, ground.top = mover.hit.normal, mover.hit.point
            return True
    return False


@inline
def _look_down(characters: Characters, mover: Mover, reach: float) -> float:
    ground, hit, handicap = mover.ground, mover.hit, _FLOOR_FIRST * mover.skin / reach
    _use_capsule(mover)
    share = _cast_probe(characters, mover, mover.position, mover.up * -reach, handicap)
    ground.row, ground.child, ground.triangle, ground.normal = hit.row, hit.child, hit.triangle, hit.normal
    ground.point = ground.top = hit.point
    steep = hit.row >= 0 and not is_gentle(mover, hit.normal)
    if steep and not _is_ledge(characters, mover, unit(level(mover, hit.normal))):
        ground.row = -1
    return share * reach


@subroutine
def find_ground(characters: Characters, mover: Mover, farther: float) -> float:
    """Fill `mover.ground` with what is just underfoot, or up to `farther` lower. Returns the drop to it."""
    while True:
        drop = _look_down(characters, mover, _UNDERFOOT * mover.skin + farther)
        if mover.ground.row >= 0 or farther == 0.0:
            return drop
        farther = 0.0  # a long look may catch on a wall that a short one only grazes
