"""A character's tick: plan the move, set the velocity that makes it, and press on the bodies it meets."""

from __future__ import annotations

import numpy as np

from ...ecs import App, Plugin, Stage, World
from ...ecs.body.dynamics import DYNAMIC, KINEMATIC, free_axes, locked_inverse_inertia
from ...kernels import clamp, formula, inline, kernel, local, subroutine
from ...kernels.elementary_functions import cos
from ...kernels.vectors import ZERO, Vec, conjugate, cross, dot, length, matrix, reciprocal, rotate, unrotate
from ..colliders.aabb_tree_building import build_tree
from ..queries.scene import present_scene, refresh_scene
from ..queries.search import Best
from ..state.bodies import (
    DISTURBED,
    FORCED,
    Bodies,
    angular_velocity_of,
    center_of,
    frame_of,
    kind_of,
    velocity_of,
)
from ..state.simulation import simulation_of
from .component import Character
from .moves import Slide, depenetrate, slide, walk
from .shape_casts import GRAZE, SKIN, Characters, Mover, expected_pose, find_ground, level

_SLOPE_TOLERANCE = 1e-5  # of a cosine: a ramp built at exactly `max_slope` can be climbed
_AT_REST = 1e-3  # skins a second: a slower move is rounding, and would keep the neighbours awake
_WEDGED = 0.01  # of a tick's fall: getting no farther than this is being stuck


@formula
def _prepare(characters: Characters, mover: Mover, row: int) -> None:
    bodies, search, radius = characters.scene.bodies, mover.search, characters.radius[row]
    mover.row, mover.position, mover.axes = row, bodies.position[row], matrix(conjugate(bodies.rotation[row]))
    mover.up, mover.radius, mover.skin = mover.axes.y, radius, SKIN * radius
    mover.half_side, mover.step_height = 0.5 * characters.height[row] - radius, characters.step_height[row]
    mover.steepest = cos(characters.max_slope[row]) - _SLOPE_TOLERANCE
    mover.walk = level(mover, characters.velocity[row])
    mover.lookahead, mover.ignored, mover.carrier, mover.carry, mover.carrier_correction = (
        0.0,
        -1,
        -1,
        ZERO,
        ZERO,
    )
    capsule = bodies.shape_table.children[bodies.shape_table.colliders[bodies.collider[row]].first]
    search.layers, search.own_layers, search.sensors = capsule.collides_with, capsule.layer, False
    search.limit, search.margin, search.nearest = 1.0, GRAZE * mover.skin, False


@formula
def _point_velocity(bodies: Bodies, row: int, point: Vec) -> Vec:
    return velocity_of(bodies, row) + cross(angular_velocity_of(bodies, row), point - center_of(bodies, row))


@formula
def _belt_velocity(bodies: Bodies, mover: Mover) -> Vec:
    belt, normal = bodies.shape_table.children[mover.ground.child].surface_velocity, mover.ground.normal
    return belt - normal * dot(belt, normal)


@subroutine
def _ground_velocity(bodies: Bodies, mover: Mover) -> Vec:
    return _point_velocity(bodies, mover.ground.row, mover.ground.point) + _belt_velocity(bodies, mover)


@subroutine
def _inverse_effective_mass(bodies: Bodies, row: int, point: Vec, direction: Vec) -> float:
    """The speed that a point of a dynamic body gains along a direction from a unit impulse there."""
    lever, locks = cross(point - center_of(bodies, row), direction), bodies.locks[row]
    turning = locked_inverse_inertia(frame_of(bodies, row), bodies.inverse_moments[row], locks) * lever
    return bodies.inverse_mass[row] * dot(direction * free_axes(locks), direction) + dot(lever, turning)


@subroutine
def _press(characters: Characters, row: int, point: Vec, force: Vec) -> None:
    bodies = characters.scene.bodies
    bodies.force[row] = bodies.force[row] + force
    bodies.torque[row] = bodies.torque[row] + cross(point - center_of(bodies, row), force)
    characters.forced[characters.forced_count] = row
    characters.forced_count += 1


@inline
def _ride(characters: Characters, mover: Mover) -> None:
    """Go along with the ground: with its exact turn, or the rider of a turntable would spiral off."""
    bodies, ground, result = characters.scene.bodies, mover.ground, local(Slide)
    row, mover.carrier = ground.row, ground.row
    if kind_of(bodies, row) == DYNAMIC:
        # It follows a sinking body a tick late: leading it down would drive it, with no limit to the force.
        mover.carrier_correction = mover.up * max(
            -dot(_point_velocity(bodies, row, ground.point), mover.up), 0.0
        )
    foot = mover.position - mover.up * (mover.half_side + mover.radius)
    position, rotation = expected_pose(characters, mover, row, False)
    arm = foot - bodies.position[row]
    swing = rotate(rotation, unrotate(bodies.rotation[row], arm)) - arm
    travel = (position - bodies.position[row]) + swing
    mover.carry, mover.ignored, result.velocity = travel / characters.dt, row, ZERO
    slide(characters, mover, travel, result, False)
    mover.ignored, ground.top = -1, ground.top + travel
    slide(characters, mover, _belt_velocity(bodies, mover) * characters.dt, result, False)


@inline
def _fly(characters: Characters, mover: Mover, velocity: Vec) -> tuple[Vec, int]:
    """A tick of free flight. Returns the new velocity, and the row that it is wedged on, or -1.

    Between steep surfaces that let it go no lower, it counts as standing, so that it can at least jump.
    """
    gain = characters.gravity * (characters.scene.bodies.gravity_scale[mover.row] * characters.dt)
    result, start, travel = local(Slide), mover.position, (velocity + gain * 0.5) * characters.dt
    result.velocity = velocity + gain
    slide(characters, mover, travel, result, True)
    fall, fallen = -dot(travel, mover.up), dot(start - mover.position, mover.up)
    # Along a crease of slope θ it gets sin²θ of its fall; a crease that is gentle enough holds it.
    held = max(1.0 - mover.steepest * mover.steepest, _WEDGED) if result.hits > 1 else _WEDGED
    wedged = result.hits > 0 and abs(fallen) < held * fall
    return result.velocity, result.row if wedged else -1


@inline
def _push(characters: Characters, mover: Mover, pushed: Best) -> None:
    """Bring a body in the way up to walking speed, as far as the character's strength goes."""
    bodies, row, ahead = characters.scene.bodies, pushed.row, -pushed.normal
    # As near the height of its centre of mass as the character reaches, so that a crate does not tip.
    reach = mover.half_side + mover.radius
    height = clamp(dot(center_of(bodies, row) - mover.position, mover.up), -reach, reach)
    point = mover.position + level(mover, pushed.point - mover.position) + mover.up * height
    closing = dot(mover.walk + mover.carry - _point_velocity(bodies, row, point), ahead)
    force = closing * reciprocal(_inverse_effective_mass(bodies, row, point, ahead) * characters.dt)
    if force > 0.0:
        _press(characters, row, point, ahead * min(force, characters.push_force[mover.row]))


@inline
def _weigh_on_ground(characters: Characters, mover: Mover, gained: float) -> None:
    """Load the ground with m (g + a), where the character has just `gained` upward speed by following it.

    Taken as it is, that would make a plank lighter than the character shake without bound. So the load goes
    toward it by the share of an inelastic collision between the two: stable for any masses, with the same
    impulse in the end.
    """
    bodies, ground, row = characters.scene.bodies, mover.ground, mover.row
    mass, load = characters.mass[row], characters.load[row]
    weight = max(-mass * bodies.gravity_scale[row] * dot(characters.gravity, mover.up), 0.0)
    if kind_of(bodies, ground.row) == DYNAMIC:
        share = 1.0 / (1.0 + mass * _inverse_effective_mass(bodies, ground.row, ground.point, mover.up))
        load = max(load + share * (weight - load + mass * gained / characters.dt), 0.0)
        _press(characters, ground.row, ground.point, mover.up * -load)
    characters.load[row] = load if kind_of(bodies, ground.row) == DYNAMIC else weight


@inline
def _push_off(characters: Characters, mover: Mover, speed: float) -> None:
    bodies, ground = characters.scene.bodies, mover.ground
    if kind_of(bodies, ground.row) == DYNAMIC:
        inverse_mass = 1.0 / characters.mass[mover.row] + _inverse_effective_mass(
            bodies, ground.row, ground.point, mover.up
        )
        _press(characters, ground.row, ground.point, mover.up * (-speed / (inverse_mass * characters.dt)))


@subroutine
def _land(characters: Characters, mover: Mover, velocity: Vec) -> float:
    """Find ground just under a character in flight, unless it is leaving it. Returns the drop to it."""
    drop = find_ground(characters, mover, 0.0)
    if mover.ground.row >= 0:
        leaving = dot(velocity - _ground_velocity(characters.scene.bodies, mover), mover.up) > 0.0
        # One that was placed on a sinking lift has not left it.
        if leaving and (dot(velocity, mover.up) > 0.0 or drop > GRAZE * mover.skin):
            mover.ground.row = -1
    return drop if mover.ground.row >= 0 else 0.0


@inline
def _set_motion(characters: Characters, mover: Mover) -> None:
    """A kinematic body has unit mass and inertia, so its momenta are its velocities."""
    bodies, row = characters.scene.bodies, mover.row
    travel, spin = mover.position - bodies.position[row], ZERO
    velocity = travel / characters.dt if length(travel) > _AT_REST * mover.skin * characters.dt else ZERO
    if mover.ground.row >= 0:
        spin = mover.up * dot(angular_velocity_of(bodies, mover.ground.row), mover.up)
    if length(velocity - bodies.momentum[row]) + length(spin - bodies.angular_momentum[row]) > 0.0:
        bodies.momentum[row], bodies.angular_momentum[row] = velocity + ZERO, spin + ZERO
        characters.moved[characters.moved_count] = row
        characters.moved_count += 1


@inline
def _record(characters: Characters, row: int, support: int, normal: Vec, velocity: Vec) -> None:
    characters.grounded[row], characters.jump[row] = support >= 0, 0.0
    characters.ground[row] = characters.scene.bodies.ids[support] if support >= 0 else 0
    characters.ground_normal[row], characters.free_velocity[row] = normal + ZERO, velocity + ZERO


@inline
def _tick(characters: Characters, mover: Mover) -> None:
    bodies, row, ground, pushed = characters.scene.bodies, mover.row, mover.ground, local(Best)
    velocity, jump = characters.free_velocity[row], characters.jump[row]
    if characters.grounded[row]:
        find_ground(characters, mover, mover.step_height)
    else:
        _land(characters, mover, velocity)
    mover.lookahead = characters.dt

    if jump > 0.0 and ground.row >= 0:
        _push_off(characters, mover, jump)
        velocity, ground.row = _ground_velocity(bodies, mover) + mover.up * jump, -1
    elif jump > 0.0 and characters.grounded[row]:  # it is wedged, or its ground has only just gone
        velocity += mover.up * jump
    ridden = ZERO  # of the velocity: what has moved it already, should it walk off its ground
    if ground.row >= 0:
        ridden = velocity
        _ride(characters, mover)
    depenetrate(characters, mover)
    walk(characters, mover, pushed)
    if pushed.row >= 0:
        _push(characters, mover, pushed)

    onward, wedged_on = velocity, -1
    if ground.row < 0:
        onward, wedged_on = _fly(characters, mover, velocity - ridden)
        onward += ridden
        drop = _land(characters, mover, velocity)
        mover.position -= mover.up * drop
    if ground.row >= 0:
        onward = _ground_velocity(bodies, mover)
        _weigh_on_ground(characters, mover, dot(onward - velocity, mover.up))
        _record(characters, row, ground.row, ground.normal, onward)
    else:
        characters.load[row] = 0.0
        normal, onward = (mover.up, ZERO) if wedged_on >= 0 else (ZERO, onward)
        _record(characters, row, wedged_on, normal, onward)
    _set_motion(characters, mover)


@kernel
def plan_moves(characters: Characters) -> None:
    """In the order of their slots, so that each avoids where the earlier ones are going."""
    bodies, mover = characters.scene.bodies, local(Mover)
    characters.moved_count = characters.forced_count = 0
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if bodies.collider[row] >= 0 and kind_of(bodies, row) == KINEMATIC:
            _prepare(characters, mover, row)
            _tick(characters, mover)


class _Controller:
    def __init__(self, world: World) -> None:
        self.characters = Characters(scene=present_scene(world))
        self.bound_to = (-1, -1)

    def bind(self, world: World) -> Characters:
        characters, store = self.characters, world.storage.store(Character)
        if self.bound_to != (world.storage.layout_version, world.storage.structure_version):
            self.bound_to = world.storage.layout_version, world.storage.structure_version
            for name, column in store.columns.items():
                setattr(characters, name.lstrip("_"), column)
            characters.present, characters.rows = store.present, store.rows.astype(np.int32)
            characters.reserve(store.count, "moved")
            characters.reserve(3 * store.count, "forced")  # what it jumps from, pushes and lands on
        return characters


def move_characters(world: World) -> None:
    """Give each character the velocity that takes it through this tick's move."""
    present_scene(world)
    characters, simulation = world.storage.scratch(_Controller).bind(world), simulation_of(world)
    characters.dt, characters.gravity = world.dt, world.settings.gravity
    plan_moves(characters)
    if count := characters.moved_count:
        simulation.touch(characters.moved[:count], DISTURBED)
    if count := characters.forced_count:
        simulation.touch(characters.forced[:count], FORCED)


class CharacterPlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(Character)
        app.add_system(Stage.GAMEPLAY, move_characters, when=Character, last=True)
        app.use_kernels(refresh_scene, build_tree, plan_moves, when=Character)
