"""A character that the player walks."""

from __future__ import annotations

from typing import ClassVar

from ...ecs import Component, Transform, World, field
from ...geometry import quaternions
from ...kernels.vectors import as_array
from ...systems import Character
from ..input.players import player_field
from .avatar import Avatar
from .steering import JUMP_PATIENCE, axis, limited, pressed, wanted_way

_CREEP = 0.4  # of its speed, while `brake` is held
_TURN_RATE = 14.0  # 1/s at which it comes to face the way that it walks


class Walker(Component):
    """Walks by `move_x` and `move_y`, as the camera sees them, leaps by `jump`, and creeps by `brake`."""

    requires: ClassVar = (Avatar, Character)
    speed: float = field(4.5, above=0, at_most=1e3, doc="In m/s.")
    acceleration: float = field(30.0, above=0, doc="In m/s², also in the air.")
    jump: float = field(5.0, at_least=0, at_most=1e3, doc="The take-off speed, in m/s.")
    player: int = player_field()
    _wish: float = 0.0  # s for which a press of jump still counts


def walk(world: World) -> None:
    for entity in world.query(Walker):
        walker, character = entity[Walker], entity[Character]
        player = walker.player
        way = as_array(wanted_way(world, player)) * (_CREEP if axis(world, "brake", player) > 0 else 1.0)
        change = limited(way * walker.speed - character.velocity, walker.acceleration * world.dt)
        if change.any():
            character.velocity += change
        walker._wish = JUMP_PATIENCE if pressed(world, "jump", player) else max(walker._wish - world.dt, 0.0)
        if walker._wish and character.grounded:
            character.jump, walker._wish = walker.jump, 0.0
        if way.any():
            pose = entity[Transform]
            ahead = quaternions.facing(way)
            pose.rotation = quaternions.slerp(pose.rotation, ahead, min(_TURN_RATE * world.dt, 1.0))
