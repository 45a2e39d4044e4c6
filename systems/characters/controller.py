"""A character's tick: take in what has pushed it, plan its move, and set the velocity that makes it."""

from __future__ import annotations

from ...ecs import World
from ...ecs.body.dynamics import free_axes
from ...kernels import inline, kernel, local, subroutine
from ...kernels.vectors import ZERO, Vec, dot, length
from ..colliders.surfaces import material_of, triangle_number
from ..queries.scene import present_scene
from ..queries.search import Best
from ..state.bodies import DISTURBED, Bodies, angular_velocity_of, velocity_of
from ..state.simulation import simulation_of
from .fitting import fit_characters
from .moves import Slide, depenetrate, ride, slide, walk
from .pushing import push, push_off, weigh_on_ground
from .shape_casts import expected_pose, find_ground, travel_with
from .tables import (
    GRAZE,
    Characters,
    Mover,
    characters_of,
    free_acceleration,
    is_loose,
    is_ready,
    level,
    point_velocity,
    prepare,
)
from .traction import ease_off, keep_on_landing, resist

_AT_REST = 1e-3  # skins a second: a slower move is rounding, and would keep the neighbours awake
_WEDGED = 0.01  # of a tick's fall: getting no farther than this is being stuck


@inline
def _belt_velocity(bodies: Bodies, mover: Mover) -> Vec:
    table, ground = bodies.shape_table, mover.ground
    material = material_of(table, ground.child, triangle_number(table, ground.child, ground.triangle))
    belt, normal = material.surface_velocity, ground.normal
    return belt - normal * dot(belt, normal)


@subroutine
def _ground_velocity(bodies: Bodies, mover: Mover) -> Vec:
    return point_velocity(bodies, mover.ground.row, mover.ground.point) + _belt_velocity(bodies, mover)


@inline
def _ride_ground(characters: Characters, mover: Mover) -> None:
    """Go along with the ground: with its exact turn, or the rider of a turntable would spiral off."""
    bodies, ground, result = characters.scene.bodies, mover.ground, local(Slide)
    row, mover.carrier = ground.row, ground.row
    if is_loose(characters, row):
        # It follows a sinking body a tick late: leading it down would drive it, with no limit to the force.
        sinking = -dot(point_velocity(bodies, row, ground.point), mover.up)
        mover.carrier_correction = mover.up * max(sinking, 0.0)
    position, rotation = expected_pose(characters, mover, row)
    travel = travel_with(bodies, mover, row, position, rotation)
    mover.carry = travel / characters.dt
    ride(characters, mover, travel)
    ground.top += travel
    slide(characters, mover, _belt_velocity(bodies, mover) * characters.dt, result, False)


@inline
def _fly(characters: Characters, mover: Mover, velocity: Vec, gain: Vec, covered: Vec) -> tuple[Vec, int]:
    """A tick of flight, of which it has `covered` some. Returns its velocity, and what wedges it, or -1.

    Between steep surfaces that let it go no lower, it counts as standing, so that it can at least jump.
    """
    result, start, travel = local(Slide), mover.position, (velocity + gain * 0.5) * characters.dt - covered
    result.velocity = velocity + gain
    slide(characters, mover, travel, result, True)
    fall, fallen = -dot(travel, mover.up), dot(start - mover.position, mover.up)
    # Along a crease of slope θ it gets sin²θ of its fall; a crease that is gentle enough holds it.
    held = max(1.0 - mover.steepest * mover.steepest, _WEDGED) if result.hits > 1 else _WEDGED
    wedged = result.hits > 0 and abs(fallen) < held * fall
    return result.velocity, result.row if wedged else -1


@subroutine
def _land(characters: Characters, mover: Mover, velocity: Vec) -> float:
    """Find ground just under a character in flight, unless it is leaving it. Returns the drop to it."""
    drop = find_ground(characters, mover, 0.0)
    if mover.ground.row < 0:
        return 0.0
    over = velocity - _ground_velocity(characters.scene.bodies, mover)
    # One that was placed on a sinking lift has not left it.
    placed = (
        characters.ground[mover.row] == 0 and dot(velocity, mover.up) <= 0.0 and drop <= GRAZE * mover.skin
    )
    if dot(over, mover.up) > _AT_REST * mover.skin and not placed:
        mover.ground.row = -1
        return 0.0
    keep_on_landing(mover, over)
    return drop


@inline
def _take_pushes(characters: Characters, mover: Mover) -> tuple[Vec, Vec]:
    """Returns its free velocity, and the part of that which contacts, joints and impulses have just given."""
    bodies, row, velocity = characters.scene.bodies, mover.row, characters.free_velocity[mover.row]
    kick, written = velocity_of(bodies, row) - characters.planned[row], velocity - characters.recorded[row]
    if length(written) > 0.0 and length(velocity) == 0.0:  # it has been told to stop, as on a respawn
        mover.slip, mover.carry, kick = ZERO, ZERO, ZERO
    else:
        mover.slip += level(mover, kick + written)
    return velocity + kick, kick


@inline
def _is_thrown(characters: Characters, mover: Mover, kick: Vec) -> bool:
    """Whether a kick has outdone its weight, and done more than stop a step down."""
    bodies, normal = characters.scene.bodies, mover.ground.normal
    weight = -dot(free_acceleration(characters, mover.row), normal) * characters.dt
    leaving = dot(velocity_of(bodies, mover.row) - _ground_velocity(bodies, mover), normal)
    return dot(kick, normal) > max(weight, _AT_REST * mover.skin) and leaving > 0.0


@inline
def _find_footing(characters: Characters, mover: Mover, velocity: Vec, kick: Vec) -> Vec:
    """Decide whether it begins the tick on the ground. Returns its free velocity."""
    bodies, row, ground, jump = characters.scene.bodies, mover.row, mover.ground, characters.jump[mover.row]
    if characters.grounded[row]:
        find_ground(characters, mover, mover.step_height)
    else:
        _land(characters, mover, velocity)
    if ground.row < 0:  # it may be wedged, or its ground has only just gone
        return velocity + mover.up * (jump if characters.grounded[row] else 0.0)
    floor, rise = _ground_velocity(bodies, mover), 0.0
    thrown = _is_thrown(characters, mover, kick)
    if not (thrown or jump > 0.0 or dot(free_acceleration(characters, row), mover.up) > 0.0):
        return velocity
    if thrown:
        rise = max(min(dot(kick, mover.up), dot(velocity_of(bodies, row) - floor, mover.up)), 0.0)
    if jump > 0.0:
        push_off(characters, mover, jump)
    mover.carry, ground.row = point_velocity(bodies, ground.row, ground.point), -1
    return floor + mover.slip + mover.up * (jump + rise)


@inline
def _set_motion(characters: Characters, mover: Mover) -> None:
    bodies, row = characters.scene.bodies, mover.row
    travel, spin = (mover.position - bodies.position[row]) * free_axes(bodies.locks[row]), ZERO
    velocity = travel / characters.dt if length(travel) > _AT_REST * mover.skin * characters.dt else ZERO
    if mover.ground.row >= 0 and bodies.has_body[mover.ground.row]:
        spin = mover.up * dot(angular_velocity_of(bodies, mover.ground.row), mover.up)
    bodies.momentum[row], characters.spin[row] = velocity * bodies.mass[row] + ZERO, spin + ZERO
    characters.planned[row] = velocity_of(bodies, row)
    if length(velocity) + length(spin) > 0.0:
        bodies.changes[row] |= DISTURBED
        characters.changed = True


@inline
def _record(characters: Characters, mover: Mover, support: int, normal: Vec, velocity: Vec) -> None:
    row = mover.row
    characters.grounded[row], characters.jump[row] = support >= 0, 0.0
    characters.ground[row] = characters.scene.bodies.ids[support] if support >= 0 else 0
    characters.free_velocity[row] = characters.recorded[row] = velocity + ZERO
    characters.ground_normal[row], characters.slip[row] = normal + ZERO, mover.slip + ZERO
    characters.carry[row] = mover.carry + ZERO


@inline
def _tick(characters: Characters, mover: Mover) -> None:
    bodies, row, ground, pushed = characters.scene.bodies, mover.row, mover.ground, local(Best)
    dt, start, gain = characters.dt, mover.position, free_acceleration(characters, row) * characters.dt
    mover.walk = level(mover, characters.velocity[row] * free_axes(bodies.locks[row]))
    velocity, kick = _take_pushes(characters, mover)
    velocity, mover.lookahead = _find_footing(characters, mover, velocity, kick), dt

    before, blown = mover.slip, level(mover, characters.acceleration[row]) * dt
    mover.slip, gain = before + blown, gain - blown
    ease_off(characters, mover)
    resist(characters, mover, kick)
    velocity, characters.walk[row] = velocity + (mover.slip - before), mover.walk + ZERO
    characters.touches[characters.place[row]].velocity = velocity + mover.walk

    if ground.row >= 0:
        _ride_ground(characters, mover)
        mover.walk, covered = mover.walk + mover.slip, velocity * dt  # should it walk off its ground
    else:
        ride(characters, mover, mover.carry * dt)
        covered = mover.position - start
    depenetrate(characters, mover)
    walk(characters, mover, pushed)
    if pushed.row >= 0:
        push(characters, mover, pushed)

    onward, wedged_on = velocity, -1
    if ground.row < 0:
        onward, wedged_on = _fly(characters, mover, velocity, gain, covered)
        drop = _land(characters, mover, velocity + gain * 0.5)
        mover.position -= mover.up * drop
    if ground.row >= 0:
        onward, mover.carry = (
            _ground_velocity(bodies, mover),
            point_velocity(bodies, ground.row, ground.point),
        )
        weigh_on_ground(characters, mover, dot(onward - velocity, mover.up))
        _record(characters, mover, ground.row, ground.normal, onward + mover.slip)
    elif wedged_on >= 0:
        characters.load[row], mover.slip, mover.carry = 0.0, ZERO, point_velocity(bodies, wedged_on, start)
        _record(characters, mover, wedged_on, mover.up, mover.carry)
    else:
        characters.load[row] = 0.0
        _record(characters, mover, -1, ZERO, onward)
    _set_motion(characters, mover)


@kernel
def plan_moves(characters: Characters) -> None:
    """In the order of their slots, so that each avoids where the earlier ones are going."""
    mover = local(Mover)
    for place in range(len(characters.rows)):
        row, touches = characters.rows[place], characters.touches[place]
        characters.place[row], touches.owner, touches.count = place, characters.scene.bodies.ids[row], 0
        if is_ready(characters, row):
            prepare(characters, mover, row)
            _tick(characters, mover)


def move_characters(world: World) -> None:
    """Give each character the velocity that takes it through this tick's move."""
    present_scene(world)
    characters = characters_of(world)
    characters.dt, characters.gravity, characters.changed = world.dt, world.settings.gravity, False
    fit_characters(world, characters)
    plan_moves(characters)
    if characters.changed:
        simulation_of(world).touch([], DISTURBED)
