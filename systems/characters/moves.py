"""A character's moves: sliding along what it meets, walking, and taking steps."""

from __future__ import annotations

from ...ecs.body.dynamics import DYNAMIC
from ...kernels import Struct, formula, inline, local, minimum, sqrt, subroutine
from ...kernels.vectors import ZERO, Vec, cross, dot, length, unit
from ..queries.search import Best
from ..state.bodies import kind_of
from .shape_casts import (
    GRAZE,
    Characters,
    Ground,
    Mover,
    find_ground,
    find_penetration,
    is_gentle,
    level,
    move,
)

_MAX_SLIDES = 5  # three planes make a corner, and two more allow for rounded ones
_MAX_PUSH_OUTS = 4  # in a tick; whatever overlap is left waits for the next
_MAX_STRIDES = 16  # in a tick, which bounds the cost of a very fast walk
_STRIDE = 0.5  # of the radius: short enough to meet stairs one at a time
_STILL = 1e-6  # of the skin: a shorter move is not made
_STEEPEST_DESCENT = 2.0  # the most that it drops, beyond a step, for each metre walked
_FOOTHOLD = 0.25  # of its mass: a lighter body is kicked, and stepped on only if it stays put
_STAYED_PUT = 0.02  # of a stride: a kicked body that leaves no more room than this has not yielded


class Slide(Struct):
    velocity: Vec  # loses whatever the surfaces met take from the move
    hits: int
    row: int  # of the last entity met


@formula
def _along(vector: Vec, normal: Vec) -> Vec:
    return vector - normal * minimum(dot(vector, normal), 0.0)


@subroutine
def slide(characters: Characters, mover: Mover, travel: Vec, result: Slide, lands: bool) -> None:
    """Move, gliding along surfaces and the creases between them. If it `lands`, gentle ground stops it."""
    last, result.hits = ZERO, 0
    while result.hits < _MAX_SLIDES and length(travel) > _STILL * mover.skin:
        travel *= 1.0 - move(characters, mover, travel)
        normal = mover.hit.normal
        if mover.hit.row < 0:
            return
        result.hits, result.row = result.hits + 1, mover.hit.row
        if lands and is_gentle(mover, normal):
            travel = ZERO
        if dot(_along(travel, normal), last) < -_STILL * mover.skin:
            crease = unit(cross(last, normal))
            travel, result.velocity = crease * dot(travel, crease), crease * dot(result.velocity, crease)
        else:
            travel, result.velocity = _along(travel, normal), _along(result.velocity, normal)
        last = normal


@inline
def depenetrate(characters: Characters, mover: Mover) -> None:
    """Get out of what has moved into the character. It slides, so that it is never pressed through a wall."""
    result = local(Slide)
    result.velocity = ZERO
    for _ in range(_MAX_PUSH_OUTS):
        if not find_penetration(characters, mover):
            return
        normal, depth = mover.hit.normal, -mover.hit.distance
        way_out = (
            mover.up / dot(normal, mover.up) if is_gentle(mover, normal) else normal
        )  # no creep downhill
        slide(characters, mover, way_out * depth, result, False)


@subroutine
def _stride(characters: Characters, mover: Mover, way: Vec, floor: Vec, wall: Best) -> None:
    """Go a level way, rising and sinking with the floor. `wall` gets the first steep thing met."""
    wanted, last, wall.row = way, ZERO, -1
    for _ in range(_MAX_SLIDES):
        if length(way) <= _STILL * mover.skin:
            return
        gradient = floor / dot(floor, mover.up)
        share = move(characters, mover, way - mover.up * dot(way, gradient))
        way, wanted, normal = way * (1.0 - share), wanted * (1.0 - share), mover.hit.normal
        if mover.hit.row < 0:
            return
        if is_gentle(mover, normal):
            floor = normal
            continue
        if wall.row < 0:
            _copy_hit(mover, wall)
        # Square to the line where this surface meets the floor: following that line gains no height on it.
        facing = unit(normal - gradient * dot(normal, mover.up))
        # From what was wanted: turning the way that the last wall left would rock it to and fro in a corner.
        way = wanted - facing * dot(wanted, facing)
        if dot(way, last) < -_STILL * mover.skin:
            return
        last = facing


@formula
def _copy_hit(mover: Mover, target: Best) -> None:
    for name in Best.__annotations__:
        setattr(target, name, getattr(mover.hit, name))


@inline
def _may_step_on(characters: Characters, mover: Mover, wall: Best) -> bool:
    bodies = characters.scene.bodies
    if mover.step_height == 0.0:
        return False
    firm = (
        kind_of(bodies, wall.row) != DYNAMIC
        or bodies.mass[wall.row] >= _FOOTHOLD * characters.mass[mover.row]
    )
    return firm or wall.distance <= _STAYED_PUT


class _Attempt(Struct):
    ground: Ground
    wall: Best


@inline
def _try_step(characters: Characters, mover: Mover, start: Vec, way: Vec) -> bool:
    """Go up, along and down again from `start`. Keep that if it gets farther, onto a low enough ledge."""
    attempt, blocked_at = local(_Attempt), mover.position
    attempt.ground, mover.position = mover.ground, start
    raised = mover.step_height * move(characters, mover, mover.up * mover.step_height)
    _stride(characters, mover, way, mover.up, attempt.wall)
    if dot(mover.position - blocked_at, way) > 1e-3 * dot(way, way):
        drop = find_ground(characters, mover, raised)
        mover.position -= mover.up * drop
        rise = dot(mover.ground.top - attempt.ground.top, mover.up)
        if mover.ground.row >= 0 and rise <= mover.step_height + GRAZE * mover.skin:
            return True
    mover.ground, mover.position = attempt.ground, blocked_at
    return False


@inline
def walk(characters: Characters, mover: Mover, pushed: Best) -> None:
    """Make the tick's walk, keeping to the ground if it is on it. `pushed` gets a dynamic body in its way."""
    way, wall = mover.walk * characters.dt, local(Best)
    pushed.row = -1
    strides = 1 + int(min(length(way) / (_STRIDE * mover.radius), _MAX_STRIDES - 1.0))
    way = way / strides
    descent = min(sqrt(1.0 - mover.steepest * mover.steepest) / mover.steepest, _STEEPEST_DESCENT)
    reach = mover.step_height + descent * length(way)
    for _ in range(strides):
        start, grounded = mover.position, mover.ground.row >= 0
        _stride(characters, mover, way, mover.ground.normal if grounded else mover.up, wall)
        if wall.row >= 0:
            if (
                grounded
                and _may_step_on(characters, mover, wall)
                and _try_step(characters, mover, start, way)
            ):
                continue
            if kind_of(characters.scene.bodies, wall.row) == DYNAMIC:
                pushed.row, pushed.point, pushed.normal = (
                    wall.row,
                    wall.point,
                    unit(level(mover, wall.normal)),
                )
        if grounded:
            drop = find_ground(characters, mover, reach)
            if mover.ground.row >= 0:
                mover.position -= mover.up * drop
