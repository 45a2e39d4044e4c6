"""Takes in what was done to entities from outside: wakes whom it concerns, and lists who moves."""

from __future__ import annotations

from ...ecs.body.dynamics import DYNAMIC, STATIC
from ...kernels import formula, inline, kernel, subroutine
from ...kernels.vectors import ZERO, Mat, Quat, dot
from .bodies import ASLEEP, AWAKE, FORCED, INERT, MOVED, RESHAPED, Bodies, clear_drag_factors, kind_of, pad
from .exclusions import is_ignored
from .pairs import Pairs, drop_pair, next_edge, other_row

NO_ROTATION = Quat(0.0, 0.0, 0.0, 0.0)


@subroutine
def wake(bodies: Bodies, row: int) -> None:
    """Wake a body and the island that it sleeps in."""
    bodies.state[row].still_for = 0.0
    while bodies.activity[row] == ASLEEP:
        state = bodies.state[row]
        bodies.activity[row], bodies.lists_are_stale = AWAKE, True
        clear_drag_factors(bodies, row)
        if bodies.has_body[row]:
            bodies.previous_position[row], bodies.previous_rotation[row] = (
                bodies.position[row],
                bodies.rotation[row],
            )
        row, state.next_sleeper, state.still_for = state.next_sleeper, 0, 0.0


@formula
def stop(bodies: Bodies, row: int) -> None:
    """Forget the motion of a body that has left the moving list."""
    motion = bodies.motion[row]
    motion.travel, motion.turn, motion.angle = ZERO, ZERO, 0.0
    bodies.previous_rotation[row], bodies.constrained[row] = NO_ROTATION, False
    bodies.rate_of_position[row], bodies.rate_of_rotation[row] = ZERO, NO_ROTATION
    bodies.net_force[row], bodies.net_torque[row], bodies.is_free[row] = ZERO, ZERO, False


@inline
def clear_accumulator(bodies: Bodies, row: int) -> None:
    bodies.force[row], bodies.torque[row] = ZERO, ZERO
    if bodies.turning[row]:
        bodies.body_force[row], bodies.body_torque[row] = ZERO, ZERO
        bodies.leverage[row], bodies.turning[row] = Mat(ZERO, ZERO, ZERO), False


@inline
def can_pair(bodies: Bodies, a: int, b: int) -> bool:
    if bodies.collider[a] < 0 or bodies.collider[b] < 0:
        return False
    one, other = (
        bodies.shape_table.colliders[bodies.collider[a]],
        bodies.shape_table.colliders[bodies.collider[b]],
    )
    if one.layers & other.collides_with == 0 or other.layers & one.collides_with == 0:
        return False
    liveliest = min(kind_of(bodies, a), kind_of(bodies, b))
    if liveliest == STATIC or is_ignored(bodies, a, b):
        return False
    sensed = (one.sensor and other.solid) or (other.sensor and one.solid)
    sensed |= (one.sees_sensors and other.sensor) or (other.sees_sensors and one.sensor)
    return sensed if liveliest != DYNAMIC else sensed or (one.solid and other.solid)


@inline
def _review_pairs(pairs: Pairs, row: int) -> None:
    bodies, edge = pairs.bodies, pairs.bodies.state[row].first_edge
    while edge:
        pair, other, following = pairs.pairs[edge >> 1], other_row(pairs, edge), next_edge(pairs, edge)
        wake(bodies, other)
        if bodies.changes[row] & RESHAPED:
            pair.slack = -1.0
            if pair.ids[edge & 1] != bodies.ids[row] or not can_pair(bodies, row, other):
                drop_pair(pairs, edge >> 1)
        edge = following


@inline
def _take_in(pairs: Pairs, row: int) -> None:
    bodies = pairs.bodies
    changes, state, kind = bodies.changes[row], bodies.state[row], kind_of(bodies, row)
    if kind != DYNAMIC:
        clear_accumulator(bodies, row)
    if changes == FORCED:
        force, torque = bodies.force[row], bodies.torque[row]
        if not (bodies.turning[row] or dot(force, force) + dot(torque, torque) > 0.0):
            return
    wake(bodies, row)
    if changes & RESHAPED:
        bodies.activity[row], bodies.lists_are_stale = (INERT if kind == STATIC else AWAKE), True
        state.dynamic = kind == DYNAMIC
        clear_drag_factors(bodies, row)
        if kind == STATIC:
            stop(bodies, row)
            state.substep_level, state.substep_hold = 0, 0.0
    if changes & (MOVED | RESHAPED):
        state.needs_box = True
        _review_pairs(pairs, row)


@kernel
def take_in_changes(pairs: Pairs) -> bool:
    """Returns whether an entity needs a new box."""
    bodies, links, seen = pairs.bodies, pairs.bodies.joint_edges, 0
    for link in range(links.count):  # a static body is in no island, so nothing else would tell its load
        a, b = links.a[link], links.b[link]
        if a >= 0 and (bodies.changes[a] | bodies.changes[b]) & (MOVED | RESHAPED):
            wake(bodies, a)
            wake(bodies, b)
    for row in range(bodies.rows):
        if bodies.changes[row]:
            _take_in(pairs, row)
            seen |= bodies.changes[row]
            bodies.changes[row] = 0
    return seen & (MOVED | RESHAPED) != 0


@subroutine
def _refresh_lists(pairs: Pairs) -> None:
    """The lists are functions of the state alone, so that a restored world has the same ones."""
    bodies = pairs.bodies
    if bodies.lists_are_stale:
        moving = awake = 0
        for row in range(bodies.rows):
            if bodies.activity[row] == AWAKE:
                bodies.moving[moving], bodies.awake[awake] = row, row
                moving += 1
                awake += bodies.state[row].dynamic
        pad(bodies.moving, moving)
        pad(bodies.awake, awake)
        bodies.moving_count, bodies.awake_count = moving, awake
        bodies.lists_are_stale, pairs.active_is_stale = False, True
    if pairs.active_is_stale:
        count = 0
        for index in range(1, pairs.pair_count):
            pair = pairs.pairs[index]
            pairs.active[count] = index
            lively = (bodies.activity[pair.rows[0]] == AWAKE) | (bodies.activity[pair.rows[1]] == AWAKE)
            count += lively & (pair.ids[0] != 0)
        pairs.active_count, pairs.active_is_stale = count, False


@kernel
def update_lists(pairs: Pairs) -> None:
    _refresh_lists(pairs)


@kernel
def sort_bodies(pairs: Pairs, afresh: bool) -> None:
    """Decide who is moved by the solver and who by the integrator."""
    bodies, links = pairs.bodies, pairs.bodies.joint_edges
    for link in range(links.count):
        a, b = links.a[link], links.b[link]
        if a >= 0 and bodies.activity[a] != bodies.activity[b]:
            for driver, driven in ((a, b), (b, a)):
                if bodies.activity[driver] == AWAKE and bodies.state[driven].dynamic:
                    wake(bodies, driven)
    _refresh_lists(pairs)
    if afresh:  # within a tick nobody goes back to the integrator, which may have run
        for i in range(bodies.moving_count):
            bodies.constrained[bodies.moving[i]] = False
    near = 0
    for i in range(pairs.active_count):
        pair = pairs.pairs[pairs.active[i]]
        pairs.near[near] = pairs.active[i]
        near += (pair.used | pair.sensing | pair.touching | pair.sensor) != 0
        bodies.constrained[pair.rows[0]] |= pair.used > 0
        bodies.constrained[pair.rows[1]] |= pair.used > 0
    pairs.near_count = near
    for link in range(links.count):
        bodies.constrained[links.b[link]] = True
        if links.a[link] >= 0:
            bodies.constrained[links.a[link]] = True
    count = 0
    for i in range(bodies.moving_count):
        row = bodies.free[count] = bodies.moving[i]
        count += not (bodies.constrained[row] and bodies.state[row].dynamic)
    pad(bodies.free, count)
    bodies.free_count = count
