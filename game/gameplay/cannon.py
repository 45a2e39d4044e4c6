"""A cannon that the player aims, and its shots."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from ...ecs import Component, Entity, RigidBody, Transform, World, field
from ...geometry import Sphere, quaternions
from ...systems import Collider, ContactBegin, explode
from ...systems.render import Annotation, Appearance
from ..input.players import player_field
from .avatar import Notice, end_game
from .steering import axis, clamped, playing, pressed

_FINE_AIM = 0.25  # of its turning speed, while `brake` is held
_SETTLING = 9.0  # s after the last shot, for it to land and for what it hit to fall
_FLASH_SECONDS, _FLASH_OPACITY = 0.35, 0.7
_FLASH_SIZE = 0.6  # of the blast's radius, whose rim does next to nothing
_ANGLE = {"angle": True, "at_least": -math.pi, "at_most": math.pi}


class Cannon(Component):
    """Aims its entity's −z by `move_x` and `move_y`, finely with `brake`, and fires a ball on `jump`."""

    requires: ClassVar = (Transform, Annotation)
    yaw: float = field(0.0, **_ANGLE, doc="0 aims along −z, and more turns left.")
    pitch: float = field(math.radians(20), **_ANGLE, doc="Upward.")
    max_yaw: float = field(math.radians(60), angle=True, at_least=0, at_most=math.pi, doc="To either side.")
    min_pitch: float = field(0.0, **_ANGLE, doc="The lowest that it aims.")
    max_pitch: float = field(math.radians(70), **_ANGLE, doc="The highest that it aims.")
    turn_speed: float = field(0.3, at_least=0, doc="In rad/s.")
    shots: int | None = field(
        None, at_least=0, doc="The game is lost soon after the last; by default, no end."
    )
    reload: float = field(1.0, at_least=0, doc="Seconds between shots.")
    speed: float = field(30.0, above=0, at_most=1e4, doc="Of a shot, in m/s.")
    barrel: float = field(1.5, at_least=0, doc="How far along its path a shot appears, in m.")
    radius: float = field(0.4, at_least=1e-3, at_most=1e3, doc="Of a shot, in m.")
    mass: float = field(500.0, at_least=1e-6, at_most=1e12, doc="Of a shot, in kg.")
    blast_radius: float = field(
        0.0, at_least=0, at_most=1e6, doc="Of the burst where a shot first hits, in m."
    )
    blast_speed: float = field(10.0, at_least=0, at_most=1e4, doc="What the burst's middle gives, in m/s.")
    player: int = player_field()
    _since_shot: float = 1e9  # s

    def validate(self) -> None:
        if np.any(self.min_pitch > self.max_pitch):
            raise ValueError("min_pitch must not be above max_pitch")


class CannonShell(Component):
    """A shot that has yet to burst."""

    radius: float
    speed: float


class CannonFlash(Component):
    """The glow of a burst."""

    seconds: float = _FLASH_SECONDS


def aim_cannons(world: World) -> None:
    spent = True
    for entity in world.query(Cannon):
        cannon = entity[Cannon]
        player = cannon.player
        pace = world.dt * (_FINE_AIM if axis(world, "brake", player) > 0 else 1.0)
        left, up = -pace * axis(world, "move_x", player), pace * axis(world, "move_y", player)
        yaw = clamped(cannon.yaw + left * cannon.turn_speed, cannon.max_yaw)
        pitch = max(cannon.min_pitch, min(cannon.max_pitch, cannon.pitch + up * cannon.turn_speed))
        if (yaw, pitch) != (cannon.yaw, cannon.pitch):
            cannon.yaw, cannon.pitch = yaw, pitch
        rotation, way = _aimed(yaw, pitch)
        if abs(entity[Transform].rotation - rotation).max() > 1e-12:  # a write would wake what touches it
            entity[Transform].rotation = rotation
        cannon._since_shot += world.dt
        if pressed(world, "jump", player) and cannon.shots != 0 and cannon._since_shot >= cannon.reload:
            _fire(entity, way * cannon.speed)
        entity[Annotation].arc = way * (cannon.speed if playing(world) and cannon.shots != 0 else 0.0)
        spent = spent and cannon.shots == 0 and cannon._since_shot > _SETTLING
    if spent:
        end_game(world, "lost", "Out of shots")


@lru_cache(maxsize=16)
def _aimed(yaw: float, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """The barrel's rotation and direction."""
    rotation = quaternions.from_euler((pitch, yaw, 0.0))
    return rotation, quaternions.rotate(rotation, (0.0, 0.0, -1.0))


def _fire(entity: Entity, velocity: np.ndarray) -> None:
    world, cannon = entity.world, entity[Cannon]
    # It starts on the very arc that was shown, a barrel's length along it.
    time, gravity = cannon.barrel / cannon.speed, np.asarray(world.settings.gravity)
    shot = world.spawn(
        Transform(position=entity[Transform].position + (velocity + gravity * (time / 2)) * time),
        RigidBody(mass=cannon.mass, velocity=velocity + gravity * time),
        Collider(Sphere(cannon.radius), rolling_friction=0.3),
        Appearance(color="ink", pattern="plain", gloss=0.8),
        Annotation(trail=0.6),
    )
    if cannon.blast_radius:
        shot.add(CannonShell(cannon.blast_radius, cannon.blast_speed))
    cannon._since_shot = 0.0
    if cannon.shots is not None:
        cannon.shots -= 1
    world.emit(Notice("shot", entity))


def burst_shells(world: World) -> None:
    for shot in world.query(CannonShell):
        hits = world.events(ContactBegin).involving(shot)
        if not len(hits):
            continue
        shell, center = shot[CannonShell], shot[Transform].position
        explode(world, center, radius=shell.radius, speed=shell.speed, exclude=[shot])
        world.spawn(
            Transform(position=center),
            Collider(Sphere(_FLASH_SIZE * shell.radius), sensor=True, collides_with=()),
            Appearance(color="amber", pattern="plain", glow=1.0, opacity=_FLASH_OPACITY),
            CannonFlash(),
        )
        shot.remove(CannonShell)
        world.emit(Notice("blast", shot))


def fade_flashes(world: World) -> None:
    for entity in world.query(CannonFlash):
        flash = entity[CannonFlash]
        flash.seconds -= world.dt
        if flash.seconds > 0:
            entity[Appearance].opacity = _FLASH_OPACITY * flash.seconds / _FLASH_SECONDS
        else:
            entity.despawn()
