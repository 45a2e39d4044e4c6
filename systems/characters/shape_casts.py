"""A character's shape casts, and what counts as ground.

The capsule keeps a skin's width from everything, so that the solver, to which it is immovable, has nothing
to push. Others are taken where they will be when the tick ends, as far as that is sure.
"""

from __future__ import annotations

from ...ecs.body.dynamics import DYNAMIC, STATIC
from ...geometry.shapes.rays import MISS
from ...kernels import I32, Column, Struct, Tables, formula, inline, local, subroutine
from ...kernels.elementary_functions import turn
from ...kernels.vectors import ONES, ZERO, Mat, Quat, Vec, dot, rotate, unit
from ..colliders.aabb_tree import start_sweep
from ..collision.narrow_phase.distance import closest
from ..collision.narrow_phase.gjk import Gap
from ..queries.scene import Scene
from ..queries.search import (
    UNTURNED,
    Best,
    Search,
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
from ..state.bodies import Bodies, angular_velocity_of, center_of, kind_of, velocity_of

SKIN = 1 / 30
"""Of the radius: a centimetre, for a person."""
GRAZE = 0.02
"""Of the skin: going no deeper than this into it is no hit, so that flush seams do not catch."""

_FASTEST_OBSTACLE = 30.0  # m/s: a faster one is noticed only once it is near
_UNDERFOOT = 2.0  # skins: how far below a falling character the ground catches it
_SMALL_BALL = 0.1  # of the skin: the radius of the small ball that is cast to find the top of a ledge
_LEDGE_OFFSETS = (0.01, 0.25, 0.5)  # of the radius, beyond the edge: the later ones reach past a bevel
_FLOOR_FIRST = 0.2  # of the skin: ground that can be stood on wins over steep ground that is this much nearer


class Characters(Tables):
    """The component's columns, by row."""

    scene: Scene
    rows: Column[I32]
    present: Column[bool]
    radius: Column[float]
    height: Column[float]
    step_height: Column[float]
    max_slope: Column[float]
    velocity: Column[Vec]
    jump: Column[float]
    mass: Column[float]
    push_force: Column[float]
    free_velocity: Column[Vec]
    grounded: Column[bool]
    ground: Column[int]
    ground_normal: Column[Vec]
    load: Column[float]
    # The entities whose velocity or forces the tick changed, for waking them.
    moved: Column[I32]
    moved_count: int
    forced: Column[I32]
    forced_count: int
    dt: float
    gravity: Vec


class Ground(Struct):
    row: int  # -1 for none
    child: int
    point: Vec  # where the capsule touches
    normal: Vec  # of the surface, which at an edge is not that of the touch
    top: Vec  # a point of that surface


class Mover(Struct):
    """One character, during its move."""

    row: int
    position: Vec
    axes: Mat
    up: Vec
    radius: float
    half_side: float  # from the capsule's middle to the centre of either end
    skin: float
    step_height: float
    steepest: float  # the least up · normal that it can stand on
    walk: Vec  # m/s
    lookahead: float  # s: how far on others are taken
    ignored: int  # a row, or -1
    carrier: int  # the row that it stood on when the tick began, or -1
    carry: Vec  # m/s, which it gets from that
    carrier_correction: Vec  # m/s, added to the carrier's velocity
    ground: Ground
    hit: Best  # of the last cast
    search: Search


@formula
def level(mover: Mover, vector: Vec) -> Vec:
    """The part of a vector that is square to up."""
    return vector - mover.up * dot(vector, mover.up)


@formula
def is_gentle(mover: Mover, normal: Vec) -> bool:
    return dot(normal, mover.up) >= mover.steepest


@formula
def pose_after(bodies: Bodies, row: int, travel: Vec, angle: Vec) -> tuple[Vec, Quat]:
    rotation = turn(angle) * bodies.rotation[row]
    return center_of(bodies, row) + travel - rotate(rotation, bodies.center[row]), rotation


@subroutine
def expected_pose(characters: Characters, mover: Mover, row: int, trust_heavy: bool) -> tuple[Vec, Quat]:
    """Where another entity will be.

    A dynamic body may be stopped within the tick, and a character may change its mind: had this one counted
    on their making way, it would crush them. So they are taken to keep their place on its carrier.
    """
    bodies, seconds = characters.scene.bodies, mover.lookahead
    kind = kind_of(bodies, row)
    if kind == STATIC or seconds == 0.0:
        return bodies.position[row], bodies.rotation[row]
    velocity = velocity_of(bodies, row)
    if row == mover.carrier:
        velocity += mover.carrier_correction
    elif (characters.present[row] and row > mover.row) or (
        kind == DYNAMIC and not (trust_heavy and bodies.mass[row] > characters.mass[mover.row])
    ):
        return bodies.position[row] + mover.carry * seconds, bodies.rotation[row]
    return pose_after(bodies, row, velocity * seconds, angular_velocity_of(bodies, row) * seconds)


@inline
def _begin(mover: Mover, start: Vec, travel: Vec) -> None:
    search = mover.search
    search.origin, search.direction = start, travel
    half = probe_extent(search, UNTURNED) + ONES * (_FASTEST_OBSTACLE * mover.lookahead)
    start_sweep(search.bodies, 0, start - half, start + half, travel, 1.0)


@subroutine
def _enter_next(characters: Characters, mover: Mover, trust_heavy: bool) -> bool:
    scene, search = characters.scene, mover.search
    while next_body(scene, search):
        if search.row != mover.row and search.row != mover.ignored:
            position, rotation = expected_pose(characters, mover, search.row, trust_heavy)
            enter_body(
                scene.bodies.shape_table, search, scene.bodies.collider[search.row], position, rotation
            )
            return True
    return False


@subroutine
def _cast_probe(characters: Characters, mover: Mover, start: Vec, travel: Vec, handicap: float) -> float:
    """The share of `travel` that is free. In choosing `mover.hit`, steep surfaces count `handicap` later."""
    shape_table, search, gap, free = characters.scene.bodies.shape_table, mover.search, local(Gap), 1.0
    start_best(mover.hit, 2.0 + handicap)
    _begin(mover, start, travel)
    while _enter_next(characters, mover, False):
        while next_child(shape_table, search):
            share = cast_proxy(shape_table, search, travel, GRAZE * mover.skin, gap)
            if share != MISS:
                free, rank = min(free, share), share + (0.0 if is_gentle(mover, gap.normal) else handicap)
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
def find_penetration(characters: Characters, mover: Mover) -> bool:
    """Make `mover.hit` the deepest thing within the skin that the character must give way to."""
    bodies, search, gap = characters.scene.bodies, mover.search, local(Gap)
    _use_capsule(mover)
    start_best(mover.hit, -2.0 * GRAZE * mover.skin)
    _begin(mover, mover.position, ZERO)
    gap.approximate = False
    while _enter_next(characters, mover, True):
        light = (
            kind_of(bodies, search.row) == DYNAMIC and bodies.mass[search.row] <= characters.mass[mover.row]
        )
        while next_child(bodies.shape_table, search):
            closest(bodies.shape_table, search.proxy, search.probe, ZERO, 0.0, gap)
            if (is_gentle(mover, gap.normal) or not light) and improves(mover.hit, search, gap.distance):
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
    ground.row, ground.child, ground.normal = hit.row, hit.child, hit.normal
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
