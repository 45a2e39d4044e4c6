"""The body that the player plays as, and what happens when it comes to grief."""

from __future__ import annotations

import math
from typing import ClassVar, Literal

from ...ecs import Component, Entity, Event, Quaternion, RigidBody, Transform, Vec3, World, field
from ...systems import Character
from .outcome import Outcome
from .steering import playing


class Avatar(Component):
    """What goals, pickups, hazards and checkpoints respond to. Each kind of player brings it along."""

    requires: ClassVar = (Transform,)
    lives: int | None = field(None, at_least=0, doc="Each setback takes one; by default there is no end.")
    crash_speed: float | None = field(None, above=0, doc="Hitting anything faster is a setback. In m/s.")
    collected: int = field(0, at_least=0, doc="How many required pickups it has taken.")
    setbacks: int = field(0, at_least=0, doc="How many it has had.")
    home: Vec3 | None = field(None, doc="Where a setback puts it; by default, where it starts.")
    _home_rotation: Quaternion | None = None


class Notice(Event):
    """Something that the player should hear of."""

    kind: Literal["pickup", "checkpoint", "setback", "shot", "blast"] = field(doc="What happened.")
    entity: Entity = field(doc="The avatar, or the cannon or its shot.")
    text: str = field("", doc="What the player is told.")


def end_game(world: World, result: Literal["won", "lost"], reason: str) -> None:
    if playing(world):
        outcome = world.resource(Outcome)
        outcome.result, outcome.reason = result, reason


def note_homes(world: World) -> None:
    columns = world.storage.columns(Avatar)  # which hold None as NaN
    for entity in world.query(Avatar):
        if math.isnan(columns["_home_rotation"].item(entity.row, 0)):
            entity[Avatar]._home_rotation = entity[Transform].rotation
        if math.isnan(columns["home"].item(entity.row, 0)):
            entity[Avatar].home = entity[Transform].position


def set_back(entity: Entity, reason: str) -> None:
    """Take a life, and send the avatar home unless that was its last."""
    world, avatar, pose = entity.world, entity[Avatar], entity[Transform]
    if not playing(world) or avatar.home is None or avatar._home_rotation is None:
        return
    avatar.setbacks += 1
    if avatar.lives is not None:
        avatar.lives = max(avatar.lives - 1, 0)
    if avatar.lives == 0:
        end_game(world, "lost", reason)
        return
    pose.position, pose.rotation = avatar.home, avatar._home_rotation
    if (character := entity.get(Character)) is not None:
        character.velocity = character.free_velocity = (0.0, 0.0, 0.0)
    elif (body := entity.get(RigidBody)) is not None:
        body.velocity = body.angular_velocity = (0.0, 0.0, 0.0)
    world.emit(Notice("setback", entity, reason))
