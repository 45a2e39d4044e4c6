"""Continuous collision between dynamic bodies, by motion clamping.

Two real paths are cast against each other. If they cross, the body that ran into the other is held where it
was beside that one at the time of impact. So the next tick finds the same normal and the same velocities, and
the impact is only late. A body does not wait for one that is much lighter: that one is moved out of its way
instead. Whichever was moved is looked at again, so a row of bodies keeps its order.
"""

from __future__ import annotations

from ....ecs.body.dynamics import free_axes
from ....kernels import (
    I8,
    I32,
    Column,
    Struct,
    Tables,
    clamp,
    formula,
    inline,
    local,
    maximum,
    minimum,
    select,
    subroutine,
)
from ....kernels.elementary_functions import turn
from ....kernels.vectors import ONES, ZERO, Vec, dot, length, matrix, reciprocal
from ...colliders.aabb_tree import FAR, Cursor, next_overlap
from ...colliders.aabb_tree_building import move_item
from ...colliders.shape_table import ShapeTable
from ...state.bodies import (
    EMBEDDED,
    Bodies,
    displace,
    start_pose,
)
from ...state.changes import wake
from ...state.exclusions import is_excluded
from ..broad_phase.bounds import present_box
from ..broad_phase.pair_search import BroadPhase, start_neighbors
from ..contacts.update import SAFE_FRACTION
from ..narrow_phase.convex_proxy import (
    ConvexProxy,
    MovingCollider,
    pose_at,
    support,
    touching,
)
from ..narrow_phase.distance import separation_along
from ..narrow_phase.gjk import Gap
from ..narrow_phase.midphase import ProxyPairs, next_pair, sensors_among, start_pairs
from ..narrow_phase.one_way import pass_each_other
from ..narrow_phase.time_of_impact import NEVER, time_of_impact
from ..reports import as_it_moved
from .obstacles import cast_shrunken, clamp_to_obstacles, path_bounds

_HEAVIER = 4.0  # a ratio of masses above which the heavier body is never held
_HARMLESS = 0.1  # of the thinner half width: an overlap that is left to the next tick's contacts
_MAX_MOVES = 8  # of one body in a tick


class FastBodies(Tables):
    """The bodies whose real paths are to be cast against their neighbours'. It is scratch."""

    broad: BroadPhase
    rows: Column[I32]
    count: int
    weights: Column[float]  # by row: its mass, or that of what is pushing it; 0 if it is not listed
    waiting: Column[bool]  # by row: it has not been cast since it was moved
    moves: Column[I8]  # by row
    clear: Column[bool]  # by row: it has been cast since it was moved, and crosses nothing


class _Crossing(Struct):
    time: float
    row: int  # of the other body
    offset: Vec  # what puts this body in front of the other
    apart: bool  # they began the tick apart, so that the time is that of their surfaces
    chasing: bool  # this body advanced the farther toward the other


@formula
def _tight_path_bounds(bodies: Bodies, row: int, body: MovingCollider) -> tuple[Vec, Vec]:
    """Around its boxes at both ends, and the arcs between. A plank's is far smaller than its ball's."""
    packed, r = bodies.shape_table.colliders[body.collider], matrix(body.rotation)
    middle, half = body.position + r * packed.center, abs(r) * packed.half
    (low, high), (least, most) = present_box(bodies, row), path_bounds(bodies, body)
    bulge = ONES * (0.125 * dot(body.turn, body.turn) * (packed.radius + length(body.center)))
    low, high = minimum(low, middle - half) - bulge, maximum(high, middle + half) + bulge
    return maximum(low, least), minimum(high, most)


@subroutine
def add_fast_body(fast: FastBodies, row: int, weight: float) -> None:
    """Its leaf is grown to hold its real path, so that other fast bodies find it."""
    bodies, tree = fast.broad.bodies, fast.broad.others.tree
    if fast.weights[row] == 0.0:
        fast.rows[fast.count] = row
        fast.count += 1
    fast.weights[row], fast.waiting[row] = maximum(maximum(fast.weights[row], weight), bodies.mass[row]), True
    fast.clear[row] = False
    if tree.place[row] >= 0:
        low, high = _tight_path_bounds(bodies, row, as_it_moved(bodies, row))
        move_item(tree, row, low, high)


@formula
def _pass_near(bodies: Bodies, a: int, b: int) -> bool:
    """A first test, by their origins alone: each strays at most twice its centre's offset from a line."""
    start, reach = start_pose(bodies, b)[0] - start_pose(bodies, a)[0], 0.0
    travel = (bodies.position[b] - bodies.position[a]) - start
    for row in (a, b):
        reach = (
            reach
            + bodies.shape_table.colliders[bodies.collider[row]].radius
            + 2.0 * length(bodies.center[row])
        )
    nearest = start + travel * clamp(-dot(start, travel) * reciprocal(dot(travel, travel)), 0.0, 1.0)
    return dot(nearest, nearest) < reach * reach


@formula
def _may_cross(bodies: Bodies, a: MovingCollider, b: MovingCollider) -> bool:
    """Whether their bounding spheres meet, and they move enough to matter."""
    one, other = bodies.shape_table.colliders[a.collider], bodies.shape_table.colliders[b.collider]
    reach_a, reach_b = one.radius + length(a.center), other.radius + length(b.center)
    offset, travel = (b.position + b.center) - (a.position + a.center), b.travel - a.travel
    nearest = offset + travel * clamp(-dot(offset, travel) * reciprocal(dot(travel, travel)), 0.0, 1.0)
    moved = length(travel) + length(a.turn) * reach_a + length(b.turn) * reach_b
    return (length(nearest) < reach_a + reach_b) & (
        moved > SAFE_FRACTION * minimum(one.thickness, other.thickness)
    )


@inline
def _cast_pair(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, crossing: _Crossing) -> None:
    """B is of the body that is being cast."""
    gap, near, end_a, end_b = local(Gap), touching(a, b), local(ConvexProxy), local(ConvexProxy)
    crossing.time = time_of_impact(shape_table, a, b, near, gap)
    if crossing.time > 1.0:
        return
    pose_at(a, 1.0, end_a)
    pose_at(b, 1.0, end_b)
    normal, crossing.apart = gap.normal, crossing.time > 0.0
    depth = -separation_along(shape_table, end_a, end_b, normal)
    crossing.offset = normal * (depth + near)
    if depth < _HARMLESS * minimum(a.inner, b.inner) or pass_each_other(shape_table, a, b, normal, False):
        crossing.time = NEVER
        return
    by_a = support(shape_table, end_a, normal) - support(shape_table, a, normal)
    by_b = support(shape_table, b, -normal) - support(shape_table, end_b, -normal)
    crossing.chasing = dot(by_b - by_a, normal) >= 0.0
    if not crossing.apart:  # they have a contact, and may slide and roll round each other
        crossing.time, crossing.offset = cast_shrunken(shape_table, a, b, True, ZERO)


@inline
def _is_known_clear(fast: FastBodies, row: int, other: int) -> bool:
    """From the other's cast. It is the cast body that is shrunken, so the thinner one's says more."""
    if not fast.clear[other] or fast.moves[row]:
        return False
    bodies, colliders = fast.broad.bodies, fast.broad.bodies.shape_table.colliders
    return colliders[bodies.collider[other]].thickness <= colliders[bodies.collider[row]].thickness


@inline
def _first_crossing(fast: FastBodies, row: int, first: _Crossing) -> None:
    bodies, cursor, pairs, crossing = fast.broad.bodies, local(Cursor), local(ProxyPairs), local(_Crossing)
    body, first.time, first.row = as_it_moved(bodies, row), NEVER, -1
    low, high = _tight_path_bounds(bodies, row, body)
    start_neighbors(bodies, fast.broad.others.tree, cursor, row, low, high)
    while next_overlap(fast.broad.others.tree.nodes, cursor):
        crossing.row = cursor.item
        state = bodies.state[crossing.row]
        if crossing.row == row or not state.dynamic or bodies.collider[crossing.row] < 0:
            continue
        if _is_known_clear(fast, row, crossing.row) or not _pass_near(bodies, row, crossing.row):
            continue
        other = as_it_moved(bodies, crossing.row)
        if not _may_cross(bodies, other, body) or is_excluded(bodies, row, crossing.row):
            continue
        if state.overlap == EMBEDDED and bodies.state[row].overlap == EMBEDDED:
            continue
        start_pairs(bodies.shape_table, other, body, 0.0, pairs)
        while next_pair(bodies.shape_table, pairs):
            if not sensors_among(bodies.shape_table, pairs.a, pairs.b):
                _cast_pair(bodies.shape_table, pairs.a, pairs.b, crossing)
                # The tree offers bodies in any order, so ties go by row.
                if crossing.time < first.time or (crossing.time == first.time and crossing.row < first.row):
                    _copy(crossing, first)


@formula
def _copy(source: _Crossing, target: _Crossing) -> None:
    for name in _Crossing.__annotations__:
        setattr(target, name, getattr(source, name))


@formula
def _hold_at_impact(bodies: Bodies, row: int, other: int, time: float) -> None:
    body, leader = as_it_moved(bodies, row), as_it_moved(bodies, other)
    back = (leader.travel - body.travel) * (1.0 - time)
    displace(bodies, row, back * free_axes(bodies.locks[row]), turn(body.turn * time) * body.rotation)


@inline
def _is_jointed(bodies: Bodies, row: int) -> bool:
    """Held in place, it would leave its joints open, and a spring would speed it up in every tick."""
    return row < len(bodies.joint_edges.jointed) and bodies.joint_edges.jointed[row]


@inline
def _is_free(bodies: Bodies, row: int, offset: Vec) -> bool:
    return dot(offset * free_axes(bodies.locks[row]), offset) > 0.01 * dot(offset, offset)


@inline
def _weight(fast: FastBodies, row: int, offset: Vec) -> float:
    """Against being moved by this offset. One that is locked that way cannot be."""
    bodies = fast.broad.bodies
    return maximum(fast.weights[row], bodies.mass[row]) if _is_free(bodies, row, offset) else FAR


@inline
def _resolve(fast: FastBodies, row: int, crossing: _Crossing) -> bool:
    """Returns whether a body was moved."""
    bodies, offset = fast.broad.bodies, crossing.offset
    chaser, target = (row, crossing.row) if crossing.chasing else (crossing.row, row)
    weight = _weight(fast, chaser, offset)
    # What a kinematic body drives cannot wait, even for one that it drives too.
    pushes = _is_free(bodies, target, offset) and (
        weight >= FAR or weight > _HEAVIER * _weight(fast, target, offset)
    )
    moved = target if pushes else chaser
    if fast.moves[moved] == _MAX_MOVES:
        return False
    fast.moves[moved] += 1
    wake(bodies, moved)
    if crossing.apart and not pushes and not _is_jointed(bodies, chaser):
        _hold_at_impact(bodies, chaser, target, crossing.time)
    else:
        offset = select(moved == row, offset, -offset)
        bodies.position[moved] = bodies.position[moved] + offset * free_axes(bodies.locks[moved])
    driven = clamp_to_obstacles(fast.broad, moved, True, False)[1]
    add_fast_body(fast, moved, FAR if driven else weight if pushes else 0.0)
    return True


@subroutine
def clamp_fast_bodies(fast: FastBodies) -> None:
    bodies, tree, crossing, busy = fast.broad.bodies, fast.broad.others.tree, local(_Crossing), True
    while busy:
        busy, place = False, 0
        while place < fast.count:
            row, place = fast.rows[place], place + 1
            if fast.waiting[row]:
                _first_crossing(fast, row, crossing)
                fast.clear[row] = crossing.time > 1.0
                fast.waiting[row] = crossing.time <= 1.0 and _resolve(fast, row, crossing)
                busy |= fast.waiting[row]
    for place in range(fast.count):
        row = fast.rows[place]
        fast.weights[row], fast.moves[row], fast.clear[row] = 0.0, 0, False
        if tree.place[row] >= 0:
            move_item(tree, row, bodies.state[row].low, bodies.state[row].high)
    fast.count = 0
