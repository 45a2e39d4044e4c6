"""A ball that is driven by spinning it, so that ice, rubber and slopes all tell."""

from __future__ import annotations

from functools import lru_cache
from typing import ClassVar

from ...ecs import Component, Entity, RigidBody, World, field
from ...geometry import Shape, Sphere
from ...kernels import kernel
from ...kernels.vectors import ZERO, Vec, cross, dot, vec
from ...systems import Collider, cast_shape
from ...systems.state.bodies import Bodies, angular_velocity_of, velocity_of
from ...systems.state.simulation import simulation_of
from ..input.players import player_field
from .avatar import Avatar
from .steering import JUMP_PATIENCE, UP, at_most, axis, playing, pressed, wanted_way

_SPIN_PER_ACCELERATION = 3.5  # a solid ball's inertia about its contact, over that about its centre
# Ground is felt for with a smaller ball, which misses the walls that the real one touches.
_FEELER, _REACH = 0.8, 0.35  # radii
_UP, _DOWN = vec(UP), (0.0, -1.0, 0.0)


class Roller(Component):
    """A ball that rolls by `move_x` and `move_y`, as the camera sees them, and obeys `jump` and `brake`."""

    requires: ClassVar = (Avatar, RigidBody)
    speed: float = field(7.0, above=0, doc="The fastest that it drives itself, in m/s.")
    acceleration: float = field(8.0, at_least=0, doc="Where it has grip, in m/s².")
    nudge: float = field(2.0, at_least=0, doc="Steering that needs no grip, for ice and flight. In m/s².")
    jump: float = field(4.5, at_least=0, doc="The take-off speed, in m/s.")
    player: int = player_field()
    _wish: float = 0.0  # s for which a press of jump still counts
    _footing: float = 0.0  # s for which the last ground still counts


def roll(world: World) -> None:
    for entity in world.query(Roller, Collider):
        roller, body = entity[Roller], entity[RigidBody]
        if body.kind != "dynamic":
            continue
        bodies, row, player, dt = simulation_of(world).look(), entity.row, roller.player, world.dt
        way = wanted_way(world, player)
        braking = axis(world, "brake", player) > 0 or not playing(world)
        radius, feeler = _sizes(entity[Collider].parts[0].shape)
        if braking or way is not ZERO:
            speed, limit = roller.speed, _SPIN_PER_ACCELERATION * roller.acceleration / radius * dt
            changed, *spin = steer_spin(bodies, row, way, 0.0 if braking else speed / radius, limit)
            if changed:
                body.angular_velocity = spin
            nudged, *velocity = nudge(bodies, row, way, speed, roller.nudge * dt)
            if nudged:
                body.velocity = velocity
        if roller.jump:
            _jump(entity, feeler, _REACH * radius)


@lru_cache(maxsize=64)
def _sizes(shape: Shape) -> tuple[float, Sphere]:
    """Its radius, and the ball that feels for the ground."""
    low, high = shape.bounds
    radius = float((high - low).max()) / 2
    return radius, Sphere(_FEELER * radius)


@kernel
def steer_spin(
    bodies: Bodies, row: int, way: Vec, rate: float, limit: float
) -> tuple[bool, float, float, float]:
    """Whether ω changes, and to what."""
    spin = angular_velocity_of(bodies, row)
    change = at_most(cross(_UP, way) * rate - spin, limit)
    spin = spin + change
    return dot(change, change) > 0.0, spin.x, spin.y, spin.z


@kernel
def nudge(bodies: Bodies, row: int, way: Vec, speed: float, gain: float) -> tuple[bool, float, float, float]:
    """Whether v changes, and to what."""
    velocity = velocity_of(bodies, row)
    slow = dot(velocity, way) < speed * dot(way, way)
    velocity = velocity + way * gain
    return slow, velocity.x, velocity.y, velocity.z


def _jump(entity: Entity, feeler: Sphere, reach: float) -> None:
    world, roller, body = entity.world, entity[Roller], entity[RigidBody]
    ground = cast_shape(world, feeler, body.world_center, _DOWN, max_distance=reach, exclude=entity)
    # Just after a jump the ground is still in reach, but the ball is leaving it.
    standing = ground is not None and dot(vec(body.velocity), vec(ground.normal)) < roller.jump / 2
    footing = JUMP_PATIENCE if standing else max(roller._footing - world.dt, 0.0)
    wish = JUMP_PATIENCE if pressed(world, "jump", roller.player) else max(roller._wish - world.dt, 0.0)
    if wish and footing:
        body.velocity += UP * (roller.jump - min(body.velocity[1], 0.0))
        wish = footing = 0.0
    if wish != roller._wish or footing != roller._footing:
        roller._wish, roller._footing = wish, footing
