"""The last guard against tunnelling, for what the contacts could not foresee or could not hold.

Contacts are made for the motion that is expected. A body that was struck, that ricocheted or that was forced
into a wall has moved otherwise, so its real path is swept against the static and kinematic bodies. It is
swept shrunken, which lets it slide over floors and seams, and is put back in front of whatever it hits. Its
momentum is left alone, since the next tick should find it touching, and stop or bounce it. If it has to be
held back again instead, the hit is inelastic.
"""

from __future__ import annotations

from ...ecs import World
from ...ecs.body.dynamics import free_axes
from ...kernels import Struct, Tables, formula, inline, kernel, local, maximum, minimum, select, subroutine
from ...kernels.elementary_functions import turn
from ...kernels.vectors import ONES, ZERO, Vec, dot, length, rotate, unit
from ..colliders.aabb_tree import Cursor, next_overlap, start_overlap
from ..colliders.shape_table import CAPSULE, CONE, HEIGHTFIELD, HULL, SPHERE, ShapeTable
from ..state.bodies import Bodies, is_dynamic, pair_key, start_pose, velocity_of
from .broad_phase.pair_search import BroadPhase
from .contacts.contact_cache import is_excluded
from .contacts.update import STRAY, NarrowPhase
from .narrow_phase.convex_proxy import Placed, Solid, pose_at, touching, triangle_normal
from .narrow_phase.distance import closest, separation_along
from .narrow_phase.gjk import Gap
from .narrow_phase.midphase import Pairs, next_pair, sensors_among, start_pairs
from .narrow_phase.time_of_impact import NEVER, first_touch
from .reports import as_it_moved

_SHRINK = 0.4  # of a solid's half width: what is taken off all round it for the sweep
_CORE = 0.2  # of its half width: the radius of the ball that is swept where that will not do
_CLEAR = 0.02  # of its half width: how far in front of an obstacle it is put, so that it does not hit again
_WITH_KINEMATIC = 2  # tries. Static bodies have the last word, so nothing is pressed through a wall
_TRIES = 6  # those, the three walls of a corner, and one that finds it clear
_WHIRLING = 1.0  # rad in a tick: a spin that contacts cannot follow
_WEDGED = 0.5  # of its momenta are left to a body that finds no way out, or gravity would wind it up in place


class _Hit(Struct):
    time: float
    row: int  # of the obstacle
    push: Vec  # what puts the body back in front of it


class Sweep(Tables):
    broad: BroadPhase
    narrow: NarrowPhase

    def __init__(self, world: World) -> None:
        super().__init__(broad=world.storage.scratch(BroadPhase), narrow=world.storage.scratch(NarrowPhase))


def stop_tunnelling(world: World) -> None:
    sweep = world.storage.scratch(Sweep)
    sweep.narrow.fit()
    sweep_strays(sweep)


@formula
def _shrink(solid: Solid) -> None:
    kind, cut = solid.kind, _SHRINK * solid.inner
    # Only the support function is asked of a hull or cone, and that scales with the axes.
    scaled = (kind == HULL) | (kind == CONE)
    solid.axes = solid.axes * select(scaled, 1.0 - _SHRINK, 1.0)
    solid.half = select(scaled | (kind <= CAPSULE), solid.half, solid.half - ONES * cut)
    solid.rounding = solid.rounding * (1.0 - _SHRINK)


@formula
def _reduce_to_core(solid: Solid) -> None:
    """It lies at the centroid, since a cone whose bulk is through a mesh is pushed out on the far side."""
    solid.position = solid.position - solid.axes.y * select(solid.kind == CONE, 0.5 * solid.half.y, 0.0)
    solid.kind, solid.half, solid.outer, solid.rounding = SPHERE, ZERO, 0.0, _CORE * solid.inner


@inline
def _sweep_solid(shape_table: ShapeTable, wall: Solid, solid: Solid, whole: bool) -> tuple[float, Vec]:
    """When the solid hits the wall, and the push that it needs at the end."""
    small, gap, near = local(Solid), local(Gap), touching(wall, solid)
    gap.rough, allowed = False, 0.0
    for attempt in range(0 if whole else 1, 2):
        pose_at(solid, 0.0, small)
        if attempt == 0:
            _shrink(small)
        else:
            _reduce_to_core(small)
        closest(shape_table, wall, small, ZERO, near, gap)
        if gap.distance > near:
            break
    if gap.distance > near:
        time = first_touch(shape_table, wall, small, near, gap)
    else:
        time, allowed = 0.0, gap.distance - near  # it is in there already, and must only go no deeper
    buried = (
        shape_table.pieces[wall.piece].kind == HEIGHTFIELD and dot(gap.normal, triangle_normal(wall)) < 0.0
    )
    if time > 1.0 or buried:
        return NEVER, ZERO
    later_wall, later = local(Solid), local(Solid)
    pose_at(wall, 1.0, later_wall)
    pose_at(small, 1.0, later)
    # The plane of the impact turns with the wall.
    normal = rotate(turn(wall.turn * (1.0 - time)), gap.normal)
    beyond = allowed - separation_along(shape_table, later_wall, later, normal)
    return time if beyond > 0.0 else NEVER, normal * (beyond + _CLEAR * solid.inner)


@inline
def _sweep_against(bodies: Bodies, other: int, body: Placed, whole: bool, hit: _Hit) -> None:
    pairs = local(Pairs)
    start_pairs(bodies.shape_table, as_it_moved(bodies, other), body, 0.0, pairs)
    while next_pair(bodies.shape_table, pairs):
        if not sensors_among(bodies.shape_table, pairs.a, pairs.b):
            time, push = _sweep_solid(bodies.shape_table, pairs.a, pairs.b, whole)
            # The trees offer obstacles in any order, so ties go by row.
            if time < hit.time or (time == hit.time and other < hit.row):
                hit.time, hit.row, hit.push = time, other, push


@inline
def _first_hit(broad: BroadPhase, row: int, body: Placed, whole: bool, kinematic: bool, hit: _Hit) -> None:
    bodies, cursor, start = broad.bodies, local(Cursor), body.position + body.center
    reach = ONES * (bodies.shape_table.colliders[body.collider].radius + length(body.center))
    low, high = minimum(start, start + body.travel) - reach, maximum(start, start + body.travel) + reach
    hit.time, hit.row = NEVER, -1
    for search in range(2 if kinematic else 1):
        nodes = broad.others.tree.nodes if search else broad.static.tree.nodes
        start_overlap(cursor, 0, low, high)
        while next_overlap(nodes, cursor):
            other = cursor.item
            if is_dynamic(bodies, other) or bodies.collider[other] < 0:
                continue
            if not is_excluded(bodies, pair_key(row, other)):
                _sweep_against(bodies, other, body, whole, hit)


@inline
def _strike_dead(bodies: Bodies, row: int, hit: _Hit) -> None:
    normal = unit(hit.push * free_axes(bodies.locks[row]))
    approach = dot(bodies.motion[hit.row].travel / bodies.dt - velocity_of(bodies, row), normal)
    bodies.momentum[row] = bodies.momentum[row] + normal * (maximum(approach, 0.0) * bodies.mass[row])
    if bodies.motion[row].angle > _WHIRLING:
        bodies.angular_momentum[row] = bodies.angular_momentum[row] * _WEDGED


@subroutine
def _hold_back(broad: BroadPhase, row: int, whole: bool) -> bool:
    """Returns whether the body hit anything."""
    bodies, hit = broad.bodies, local(_Hit)
    for attempt in range(_TRIES):
        _first_hit(broad, row, as_it_moved(bodies, row), whole, attempt < _WITH_KINEMATIC, hit)
        if hit.time > 1.0:
            return attempt > 0
        if bodies.state[row].clamped:
            _strike_dead(bodies, row, hit)
        bodies.position[row] = bodies.position[row] + hit.push * free_axes(bodies.locks[row])
    bodies.position[row], bodies.rotation[row] = start_pose(bodies, row)
    bodies.momentum[row] = bodies.momentum[row] * _WEDGED
    bodies.angular_momentum[row] = bodies.angular_momentum[row] * _WEDGED
    return True


@inline
def _has_obstacles(bodies: Bodies) -> bool:
    for row in range(bodies.rows):  # noqa: SIM110 - kernels have no generators
        if not is_dynamic(bodies, row) and bodies.collider[row] >= 0:
            return True
    return False


@kernel
def sweep_strays(sweep: Sweep) -> None:
    bodies, sunk = sweep.broad.bodies, sweep.narrow.sunk
    for i in range(bodies.awake_count if _has_obstacles(bodies) else 0):
        row = bodies.awake[i]
        if bodies.collider[row] < 0:
            continue
        limit = STRAY * bodies.shape_table.colliders[bodies.collider[row]].thickness
        moved = bodies.position[row] - start_pose(bodies, row)[0]
        off = moved - bodies.motion[row].travel
        strayed = dot(off, off) > limit * limit
        # A contact gives way to a body that is heavy enough, at once or little by little.
        forced = bodies.constrained[row] and (dot(moved, moved) > limit * limit or sunk[row])
        bodies.state[row].clamped = (strayed or forced) and _hold_back(sweep.broad, row, strayed)
        sunk[row] = False
