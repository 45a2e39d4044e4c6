"""A ball that is driven by spinning it, so that ice, rubber and slopes all tell."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from ...ecs import Component, Entity, RigidBody, World, field
from ...geometry import Sphere
from ...systems import Collider, cast_shape
from ..input.players import player_field
from .avatar import Avatar
from .steering import JUMP_PATIENCE, UP, axis, cross, inner, limited, playing, pressed, wanted_way

_SPIN_PER_ACCELERATION = 3.5  # a solid ball's inertia about its contact, over that about its centre
# Ground is felt for with a smaller ball, which misses the walls that the real one touches.
_FEELER, _REACH = 0.8, 0.35  # radii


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
        way = wanted_way(world, roller.player)
        braking = axis(world, "brake", roller.player) > 0 or not playing(world)
        low, high = entity[Collider].parts[0].shape.bounds
        radius = float((high - low).max()) / 2
        if braking or way.any():
            wanted = cross(UP, way) * (0.0 if braking else roller.speed / radius)
            limit = _SPIN_PER_ACCELERATION * roller.acceleration / radius * world.dt
            change = limited(wanted - body.angular_velocity, limit)
            if change.any():
                body.angular_velocity += change
        if way.any() and inner(body.velocity, way) < roller.speed * inner(way, way):
            body.velocity += way * (roller.nudge * world.dt)
        if roller.jump:
            _jump(entity, radius)


def _jump(entity: Entity, radius: float) -> None:
    world, roller, body = entity.world, entity[Roller], entity[RigidBody]
    feeler, reach = Sphere(_FEELER * radius), _REACH * radius
    ground = cast_shape(world, feeler, body.world_center, -UP, max_distance=reach, exclude=[entity])
    # Just after a jump the ground is still in reach, but the ball is leaving it.
    standing = ground is not None and inner(body.velocity, np.asarray(ground.normal)) < roller.jump / 2
    roller._footing = JUMP_PATIENCE if standing else max(roller._footing - world.dt, 0.0)
    asked = pressed(world, "jump", roller.player)
    roller._wish = JUMP_PATIENCE if asked else max(roller._wish - world.dt, 0.0)
    if roller._wish and roller._footing:
        body.velocity += UP * (roller.jump - min(body.velocity[1], 0.0))
        roller._wish = roller._footing = 0.0
