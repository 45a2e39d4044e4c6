"""Each moving body's expected motion in this tick, and the AABBs that hold it."""

from __future__ import annotations

from typing import Any

from ....kernels import Number, formula, maximum, minimum, select
from ....kernels.vectors import ONES, Vec, dot, length, matrix
from ...state.bodies import Bodies, angular_velocity_of, velocity_of

_MARGIN = 0.04  # of a body's thickness: contacts are made this early, so that a nudge cannot close the gap
_MAX_MARGIN = 0.02  # m
_FAT = 0.05  # of a body's thickness: how far it may stir before its pairs are looked for again
_LOOKAHEAD = 8.0  # ticks of motion that a fat AABB has room for,
_LONGEST_LOOKAHEAD = 0.5  # but no more than this share of the body's radius
_OVERSIZED = 1.25  # a fat AABB this many times as large as a new one would be is made again


@formula
def speculative_margin(bodies: Bodies, thickness: Number) -> Number:
    """The gap below which a body gets speculative contacts. It covers what gravity adds to its motion."""
    fall = length(bodies.gravity) * (bodies.dt * bodies.dt)
    return maximum(minimum(_MARGIN * thickness, _MAX_MARGIN), fall)


@formula
def expect_motion(bodies: Bodies, rows: Any) -> None:
    motion, rotation = bodies.motion[rows], bodies.rotation[rows]
    turn = angular_velocity_of(bodies, rows) * bodies.dt
    bodies.previous_position[rows], bodies.previous_rotation[rows] = bodies.position[rows], rotation
    motion.travel, motion.turn, motion.angle = velocity_of(bodies, rows) * bodies.dt, turn, length(turn)


@formula
def swept_box(bodies: Bodies, rows: Any, collider: Any, ticks: float) -> tuple[Vec, Vec]:
    """A box around the collider for all of this tick, however it turns in so many ticks."""
    packed, motion = bodies.shape_table.colliders[collider], bodies.motion[rows]
    position, r = bodies.position[rows], matrix(bodies.rotation[rows])
    reach = packed.radius + length(bodies.center[rows])
    middle, half = position + r * packed.center, abs(r) * packed.half + ONES * (motion.angle * ticks * reach)
    center = position + r * bodies.center[rows]
    low, high = maximum(middle - half, center - ONES * reach), minimum(middle + half, center + ONES * reach)
    margin = maximum(speculative_margin(bodies, packed.thickness), 2.0 * bodies.state[rows].skin)
    room = ONES * select(bodies.state[rows].dynamic, margin, 0.0)
    return minimum(low, low + motion.travel) - room, maximum(high, high + motion.travel) + room


@formula
def present_box(bodies: Bodies, row: int) -> tuple[Vec, Vec]:
    packed, r = bodies.shape_table.colliders[bodies.collider[row]], matrix(bodies.rotation[row])
    middle, half = bodies.position[row] + r * packed.center, abs(r) * packed.half
    return middle - half, middle + half


@formula
def fat_box(bodies: Bodies, rows: Any, collider: Any) -> tuple[Vec, Vec]:
    packed, travel = bodies.shape_table.colliders[collider], bodies.motion[rows].travel
    low, high = swept_box(bodies, rows, collider, _LOOKAHEAD)
    limit = _LONGEST_LOOKAHEAD * packed.radius
    ahead = travel * minimum(_LOOKAHEAD, limit / maximum(length(travel), 1e-30))
    room = ONES * (_FAT * minimum(packed.thickness, packed.radius))
    return minimum(low, low + ahead) - room, maximum(high, high + ahead) + room


@formula
def needs_new_box(bodies: Bodies, rows: Any) -> Any:
    collider, state = maximum(bodies.collider[rows], 0), bodies.state[rows]
    (low, high), (new_low, new_high) = swept_box(bodies, rows, collider, 1.0), fat_box(bodies, rows, collider)
    spare = minimum(low - state.low, state.high - high)
    outgrown = minimum(minimum(spare.x, spare.y), spare.z) < 0.0
    oversized = dot(state.high - state.low, ONES) > _OVERSIZED * dot(new_high - new_low, ONES)
    return (bodies.collider[rows] >= 0) & (outgrown | oversized)


@formula
def boxes_overlap(bodies: Bodies, a: int, b: int) -> bool:
    one, other = bodies.state[a], bodies.state[b]
    room = minimum(one.high - other.low, other.high - one.low)
    return one.boxed & other.boxed & (minimum(minimum(room.x, room.y), room.z) >= 0.0)
