"""A character's moves: sliding along what it meets, walking, and taking steps."""

from __future__ import annotations

from ...kernels import Struct, formula, inline, local, minimum, select, sqrt, subroutine
from ...kernels.vectors import ZERO, Vec, cross, dot, length, reciprocal, unit
from ..queries.search import Best
from ..state.bodies import MOVED, is_dynamic
from .pushing import share_of_impact
from .shape_casts import cast_relative, find_ground, find_penetration, move
from .tables import (
    GRAZE,
    STILL,
    Characters,
    Ground,
    Mover,
    is_gentle,
    is_loose,
    level,
    note_hit,
    point_velocity,
)

_MAX_SLIDES = 5  # three planes make a corner, and two more allow for rounded ones
_MAX_PUSH_OUTS = 4  # in a tick; whatever overlap is left waits for the next
_MAX_STRIDES = 16  # in a tick, which bounds the cost of a very fast walk
_STRIDE = 0.5  # of the radius: short enough to meet stairs one at a time
_STEEPEST_DESCENT = 2.0  # the most that it drops, beyond a step, for each metre walked
_FOOTHOLD = 0.25  # of its mass: a lighter body is kicked, and stepped on only if it stays put
_STAYED_PUT = 0.02  # of a stride: a kicked body that leaves no more room than this has not yielded


class Slide(Struct):
    hits: int
    row: int  # of the last entity met
    velocity: Vec  # of a flight: it loses whatever the surfaces met take from the move


@formula
def _along(vector: Vec, normal: Vec) -> Vec:
    return vector - normal * minimum(dot(vector, normal), 0.0)


@formula
def _glide(vector: Vec, normal: Vec, crease: Vec) -> Vec:
    return select(dot(crease, crease) > 0.0, crease * dot(vector, crease), _along(vector, normal))


@inline
def _strike(characters: Characters, mover: Mover, crease: Vec, result: Slide) -> None:
    """The inelastic impact of a flight on `mover.hit`. A landing loads the ground in the next ticks."""
    hit = mover.hit
    surface = point_velocity(characters.scene.bodies, hit.row, hit.point)
    change = _glide(result.velocity - surface, hit.normal, crease) - (result.velocity - surface)
    if not is_gentle(mover, hit.normal):
        change *= share_of_impact(characters, mover, hit.row, hit.point, change)
        mover.slip += level(mover, hit.normal) * min(max(-dot(mover.slip, hit.normal), 0.0), length(change))
    result.velocity += change
    if not is_dynamic(characters.scene.bodies, hit.row):
        mover.carry = surface


@subroutine
def slide(characters: Characters, mover: Mover, travel: Vec, result: Slide, flying: bool) -> None:
    """Move, gliding along surfaces and the creases between them. Gentle ground stops one that is `flying`."""
    last, result.hits = ZERO, 0
    while result.hits < _MAX_SLIDES and length(travel) > STILL * mover.skin:
        travel *= 1.0 - move(characters, mover, travel)
        normal, crease = mover.hit.normal, ZERO
        if mover.hit.row < 0:
            return
        result.hits, result.row = result.hits + 1, mover.hit.row
        note_hit(characters, mover)
        if flying and is_gentle(mover, normal):
            travel = ZERO
        if dot(_along(travel, normal), last) < -STILL * mover.skin:
            crease = unit(cross(last, normal))
            travel = crease * dot(travel, crease)
        if flying:
            _strike(characters, mover, crease, result)
        travel, last = _along(travel, normal), normal


@formula
def _way_out(mover: Mover, normal: Vec) -> Vec:
    """The move that gains a unit along a normal. On gentle ground it is straight up, so nothing creeps."""
    return select(is_gentle(mover, normal), mover.up * reciprocal(dot(normal, mover.up)), normal)


@subroutine
def ride(characters: Characters, mover: Mover, travel: Vec) -> None:
    """Go with the carrier's frame, held back or shoved by whatever moves otherwise.

    Only relative motion counts, so a steadily moving carrier is as good as one at rest. It leaves the
    character among the others' poses at the end of the tick, where the rest of its move is made.
    """
    wanted, result = travel, local(Slide)
    for _ in range(_MAX_SLIDES):
        depth = cast_relative(characters, mover, travel)
        if depth == 0.0:
            mover.position += travel
            return
        note_hit(characters, mover)
        travel += _way_out(mover, mover.hit.normal) * depth
        if mover.carrier < 0:
            mover.carry = point_velocity(characters.scene.bodies, mover.hit.row, mover.hit.point)
    # It has nowhere to go. Sliding takes it through no wall, and lets a kinematic body pass into it.
    mover.ignored = mover.carrier
    slide(characters, mover, wanted, result, False)
    mover.ignored = -1


@inline
def depenetrate(characters: Characters, mover: Mover) -> None:
    """Get out of what has moved into the character. It slides, so that it is never pressed through a wall."""
    bodies, result = characters.scene.bodies, local(Slide)
    for _ in range(_MAX_PUSH_OUTS):
        rise = find_penetration(characters, mover)
        if rise > 0.0:  # it is placed on top, since a velocity would throw its neighbours
            mover.position += mover.up * rise
            bodies.position[mover.row] += mover.up * rise
            bodies.changes[mover.row] |= MOVED
            characters.changed, mover.ground.row = True, -1
        elif mover.hit.row >= 0:
            slide(characters, mover, _way_out(mover, mover.hit.normal) * -mover.hit.distance, result, False)
        else:
            return


@subroutine
def _stride(characters: Characters, mover: Mover, way: Vec, floor: Vec, wall: Best) -> None:
    """Go a level way, rising and sinking with the floor. `wall` gets the first steep thing met."""
    wanted, last, wall.row = way, ZERO, -1
    for _ in range(_MAX_SLIDES):
        if length(way) <= STILL * mover.skin:
            return
        gradient = floor / dot(floor, mover.up)
        share = move(characters, mover, way - mover.up * dot(way, gradient))
        way, wanted, normal = way * (1.0 - share), wanted * (1.0 - share), mover.hit.normal
        if mover.hit.row < 0:
            return
        note_hit(characters, mover)
        if is_gentle(mover, normal) and (
            mover.hit.row == mover.ground.row or not characters.present[mover.hit.row]
        ):
            floor = normal
            continue
        if wall.row < 0:
            _copy_hit(mover, wall)
        # Square to the line where this surface meets the floor: following that line gains no height on it.
        facing = unit(normal - gradient * dot(normal, mover.up))
        # From what was wanted: turning the way that the last wall left would rock it to and fro in a corner.
        way = wanted - facing * dot(wanted, facing)
        if dot(way, last) < -STILL * mover.skin:
            return
        last = facing


@formula
def _copy_hit(mover: Mover, target: Best) -> None:
    for name in Best.__annotations__:
        setattr(target, name, getattr(mover.hit, name))


@inline
def _may_step_on(characters: Characters, mover: Mover, wall: Best) -> bool:
    bodies = characters.scene.bodies
    if mover.step_height == 0.0 or characters.present[wall.row]:
        return False
    firm = (
        not is_loose(characters, wall.row) or bodies.mass[wall.row] >= _FOOTHOLD * characters.mass[mover.row]
    )
    return firm or wall.distance <= _STAYED_PUT


class _Attempt(Struct):
    ground: Ground
    wall: Best


@inline
def _try_step(characters: Characters, mover: Mover, start: Vec, way: Vec) -> bool:
    """Go up, along and down again from `start`. Keep that if it gets farther, onto a low enough ledge."""
    attempt, blocked_at, touches = (
        local(_Attempt),
        mover.position,
        characters.touches[characters.place[mover.row]],
    )
    touched = touches.count
    attempt.ground, mover.position = mover.ground, start
    raised = mover.step_height * move(characters, mover, mover.up * mover.step_height)
    _stride(characters, mover, way, mover.up, attempt.wall)
    if dot(mover.position - blocked_at, way) > 1e-3 * dot(way, way):
        drop = find_ground(characters, mover, raised)
        mover.position -= mover.up * drop
        rise = dot(mover.ground.top - attempt.ground.top, mover.up)
        if (
            mover.ground.row >= 0
            and not characters.present[mover.ground.row]
            and rise <= mover.step_height + GRAZE * mover.skin
        ):
            return True
    mover.ground, mover.position, touches.count = attempt.ground, blocked_at, touched
    return False


@inline
def walk(characters: Characters, mover: Mover, pushed: Best) -> None:
    """Make the tick's walk, keeping to the ground if it is on it. `pushed` gets what is in its way."""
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
            if pushed.row < 0 or is_loose(characters, wall.row):
                pushed.row, pushed.point, pushed.normal = (
                    wall.row,
                    wall.point,
                    unit(level(mover, wall.normal)),
                )
        if grounded:
            drop = find_ground(characters, mover, reach)
            if mover.ground.row >= 0:
                mover.position -= mover.up * drop
