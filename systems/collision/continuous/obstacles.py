"""Continuous collision against static and kinematic bodies.

The body's real path is cast shrunken, which lets it slide over floors and seams, and it is put back in front
of whatever it hits. Its momentum is left alone, since the next tick should find it touching, and stop or
bounce it. If it has to be clamped again instead, the hit is inelastic.
"""

from __future__ import annotations

from ....ecs.body.dynamics import KINEMATIC, free_axes
from ....kernels import Struct, formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.elementary_functions import turn
from ....kernels.vectors import ONES, ZERO, Vec, dot, length, rotate, unit
from ...colliders.aabb_tree import Cursor, next_overlap
from ...colliders.kinds import BOX, CYLINDER, HEIGHTFIELD, ROUNDED, TRIANGLE
from ...colliders.shape_table import ShapeTable
from ...state.bodies import (
    EMBEDDED,
    Bodies,
    displace,
    is_dynamic,
    kind_of,
    start_pose,
    up_of,
    velocity_of,
)
from ...state.exclusions import is_excluded
from ..broad_phase.pair_search import BroadPhase, start_neighbors
from ..narrow_phase.convex_proxy import (
    ConvexProxy,
    MovingCollider,
    pose_at,
    reduce_to_core,
    touching,
    triangle_normal,
)
from ..narrow_phase.distance import closest, separation_along
from ..narrow_phase.gjk import Gap
from ..narrow_phase.ground import UPWARD
from ..narrow_phase.midphase import ProxyPairs, next_pair, sensors_among, start_pairs
from ..narrow_phase.one_way import pass_each_other
from ..narrow_phase.time_of_impact import NEVER, time_of_impact
from ..reports import as_it_moved

_SHRINK = 0.4  # of a proxy's half width: what is taken off all round it for the cast
_CLEAR = 0.02  # of its half width: how far in front of an obstacle it is put, so that it does not hit again
_WITH_KINEMATIC = 2  # tries. Static bodies have the last word, so nothing is pressed through a wall
_TRIES = 6  # those, the three walls of a corner, and one that finds it clear
_FAST_SPIN = 1.0  # rad in a tick: a spin that contacts cannot follow
_WEDGED = 0.5  # of its momenta are left to a body that finds no way out, or gravity would wind it up in place


class _Hit(Struct):
    time: float
    row: int  # of the obstacle
    offset: Vec  # what puts the body back in front of it


@formula
def _shrink(proxy: ConvexProxy) -> None:
    kind, cut = proxy.kind, _SHRINK * proxy.inner
    # Only the support function is asked of the other kinds, and that scales with the axes.
    scaled = (kind & (ROUNDED | BOX | CYLINDER)) == 0
    proxy.axes = proxy.axes * select(scaled, 1.0 - _SHRINK, 1.0)
    proxy.half = select(scaled | ((kind & ROUNDED) != 0), proxy.half, proxy.half - ONES * cut)
    proxy.rounding = proxy.rounding * (1.0 - _SHRINK)


@subroutine
def cast_shrunken(
    shape_table: ShapeTable, wall: ConvexProxy, proxy: ConvexProxy, whole: bool, rising: Vec
) -> tuple[float, Vec]:
    """When the proxy hits the wall, and the offset that it needs at the end.

    `rising` is up for a body on its way out of a mesh, and otherwise zero.
    """
    small, gap, near = local(ConvexProxy), local(Gap), touching(wall, proxy)
    allowed, entered = 0.0, False
    for attempt in range(0 if whole else 1, 2):
        pose_at(proxy, 0.0, small)
        if attempt == 0:
            _shrink(small)
        else:
            reduce_to_core(small)
        gap.approximate = wall.kind == BOX and small.kind == BOX
        closest(shape_table, wall, small, ZERO, near, gap)
        if gap.distance > near:
            break
        entered = True
    if gap.distance > near:
        time = time_of_impact(shape_table, wall, small, near, gap)
    else:
        time, allowed = 0.0, gap.distance - near  # it is in there already, and must only go no deeper
    if time > 1.0 or pass_each_other(shape_table, wall, proxy, gap.normal, entered):
        return NEVER, ZERO
    if wall.kind == TRIANGLE:  # nothing is kept under the ground
        front = triangle_normal(wall)
        buried = shape_table.children[wall.child].kind == HEIGHTFIELD and dot(gap.normal, front) < 0.0
        if buried or (abs(dot(front, rising)) >= UPWARD and dot(gap.normal, rising) < UPWARD):
            return NEVER, ZERO
    later_wall, later = local(ConvexProxy), local(ConvexProxy)
    pose_at(wall, 1.0, later_wall)
    pose_at(small, 1.0, later)
    # The plane of the impact turns with the wall.
    normal = rotate(turn(wall.turn * (1.0 - time)), gap.normal)
    beyond = allowed - separation_along(shape_table, later_wall, later, normal)
    return time if beyond > 0.0 else NEVER, normal * (beyond + _CLEAR * proxy.inner)


@subroutine
def _cast_against(bodies: Bodies, row: int, other: int, body: MovingCollider, whole: bool, hit: _Hit) -> None:
    if is_dynamic(bodies, other) or bodies.collider[other] < 0 or is_excluded(bodies, row, other):
        return
    pairs, rising = local(ProxyPairs), select(bodies.state[row].overlap == EMBEDDED, up_of(bodies), ZERO)
    start_pairs(bodies.shape_table, as_it_moved(bodies, other), body, 0.0, pairs)
    pairs.cores = not whole
    while next_pair(bodies.shape_table, pairs):
        if not sensors_among(bodies.shape_table, pairs.a, pairs.b):
            time, offset = cast_shrunken(bodies.shape_table, pairs.a, pairs.b, whole, rising)
            # The trees offer obstacles in any order, so ties go by row.
            if time < hit.time or (time == hit.time and other < hit.row):
                hit.time, hit.row, hit.offset = time, other, offset


@formula
def path_bounds(bodies: Bodies, body: MovingCollider) -> tuple[Vec, Vec]:
    """An AABB around all of a body's path, however it turned."""
    start = body.position + body.center
    reach = ONES * (bodies.shape_table.colliders[body.collider].radius + length(body.center))
    return minimum(start, start + body.travel) - reach, maximum(start, start + body.travel) + reach


@inline
def _first_hit(
    broad: BroadPhase, row: int, body: MovingCollider, whole: bool, kinematic: bool, hit: _Hit
) -> None:
    bodies, cursor = broad.bodies, local(Cursor)
    low, high = path_bounds(bodies, body)
    hit.time, hit.row = NEVER, -1
    listed = broad.kinematic_count <= len(broad.kinematic) and not bodies.copy_rows
    for place in range(broad.kinematic_count if kinematic and listed else 0):
        state = bodies.state[broad.kinematic[place]]
        room = minimum(high - state.low, state.high - low)
        if minimum(minimum(room.x, room.y), room.z) >= 0.0:
            _cast_against(bodies, row, broad.kinematic[place], body, whole, hit)
    for search in range(2 if kinematic and not listed else 1):
        tree = broad.others.tree if search else broad.static.tree
        start_neighbors(bodies, tree, cursor, row, low, high)
        while next_overlap(tree.nodes, cursor):
            if not is_dynamic(bodies, cursor.item):
                _cast_against(bodies, row, cursor.item, body, whole, hit)


@inline
def _stop_inelastically(bodies: Bodies, row: int, hit: _Hit) -> None:
    normal = unit(hit.offset * free_axes(bodies.locks[row]))
    approach = dot(bodies.motion[hit.row].travel / bodies.dt - velocity_of(bodies, row), normal)
    bodies.momentum[row] = bodies.momentum[row] + normal * (maximum(approach, 0.0) * bodies.mass[row])
    if bodies.motion[row].angle > _FAST_SPIN:
        bodies.angular_momentum[row] = bodies.angular_momentum[row] * _WEDGED


@subroutine
def clamp_to_obstacles(broad: BroadPhase, row: int, whole: bool, inelastic: bool) -> tuple[bool, bool]:
    """Returns whether the body hit anything, and whether a kinematic body moved it."""
    bodies, hit, driven = broad.bodies, local(_Hit), False
    for attempt in range(_TRIES):
        _first_hit(broad, row, as_it_moved(bodies, row), whole, attempt < _WITH_KINEMATIC, hit)
        if hit.time > 1.0:
            return attempt > 0, driven
        driven |= kind_of(bodies, hit.row) == KINEMATIC
        if inelastic:
            _stop_inelastically(bodies, row, hit)
        bodies.position[row] = bodies.position[row] + hit.offset * free_axes(bodies.locks[row])
    position, rotation = start_pose(bodies, row)
    displace(bodies, row, ZERO, rotation)
    bodies.position[row] = position
    bodies.momentum[row] = bodies.momentum[row] * _WEDGED
    bodies.angular_momentum[row] = bodies.angular_momentum[row] * _WEDGED
    return True, False
