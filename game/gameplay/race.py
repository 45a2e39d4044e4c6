"""Laps through gates, for one player or several."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from ...ecs import Component, Entity, RigidBody, Transform, World, field
from ...systems import SensorEnter
from ...systems.render import Camera
from .avatar import Avatar, Notice, end_game, set_back
from .driver import Driver
from .steering import axis, playing, pressed, size

_OVERTURNED = 0.4  # the cosine of the tilt from which no car rights itself
_STRANDED_SPEED, _STRANDED_SECONDS = 2.0, 1.5  # m/s and s


class Gate(Component):
    """A sensor that racers pass in order. A setback puts them at the last one passed, facing its −z."""

    ecs_key: ClassVar = "polhode.gate"
    requires: ClassVar = (Transform,)
    order: int = field(0, at_least=0, doc="Its place in the lap. Gate 0 is the start and the finish.")


class Racer(Component):
    """Wins by finishing its laps first. The action `recover`, or lying overturned, is a setback.

    An inactive camera that follows it is turned on when its player first drives, which is how one joins.
    """

    ecs_key: ClassVar = "polhode.racer"
    requires: ClassVar = (Driver,)
    ecs_not_in_levels: ClassVar = ("lap", "gate", "lap_start", "best")
    laps: int = field(3, at_least=1, doc="How many it must finish.")
    skip: int = field(2, at_least=0, doc="How many gates in a row it may miss.")
    lap: int = field(0, at_least=0, doc="The one that it is on; 0 until it has crossed the start.")
    gate: int = field(0, at_least=0, doc="The order of the last gate that counted.")
    lap_start: int = field(0, doc="The tick at which this lap began.")
    best: float | None = field(None, doc="Its fastest lap, in s.")
    _stranded: float = 0.0  # s


def is_racing(entity: Entity) -> bool:
    """Whether its player has joined."""
    cameras = [each[Camera] for each in entity.world.query(Camera) if each[Camera].follow == entity]
    return not cameras or any(camera.active for camera in cameras)


def activate_racer_cameras(world: World) -> None:
    for each in world.query(Camera):
        camera = each[Camera]
        car = None if camera.active else camera.follow
        if car and car.alive and Racer in car and axis(world, "move_y", car[Driver].player):
            camera.active = True


def judge_racers(world: World) -> None:
    for entity in world.query(Racer) if playing(world) else ():
        for entry in world.events(SensorEnter).involving(entity):
            if entry.sensor.alive and Gate in entry.sensor:
                _pass(entity, entry.sensor)
        racer = entity[Racer]
        overturned = entity[Transform].matrix[1, 1] < _OVERTURNED
        if overturned and size(entity[RigidBody].velocity) < _STRANDED_SPEED:
            racer._stranded += world.dt
        elif racer._stranded:
            racer._stranded = 0.0
        if racer._stranded > _STRANDED_SECONDS or pressed(world, "recover", entity[Driver].player):
            set_back(entity, "Back on the road")


def _pass(entity: Entity, gate: Entity) -> None:
    world, racer, order = entity.world, entity[Racer], gate[Gate].order
    orders = sorted(set(np.ravel(world.query(Gate)[Gate].order).tolist()))
    ahead = [*(each for each in orders if each > racer.gate), 0] if racer.lap else [0]
    # With few gates, skipping them all would make a lap of crossing the line twice.
    if order not in ahead[: min(racer.skip, (len(orders) - 1) // 3) + 1]:
        return
    racer.gate, avatar = order, entity[Avatar]
    avatar.home, avatar._home_rotation = gate[Transform].position, gate[Transform].rotation
    if order:
        return
    if racer.lap:
        seconds = (world.tick - racer.lap_start) * world.dt
        racer.best = min(seconds, racer.best or seconds)
        world.emit(Notice("checkpoint", entity, f"Lap {racer.lap}: {seconds:.2f} s"))
        if racer.lap == racer.laps:
            rivals = sum(map(is_racing, world.query(Racer))) > 1  # whole numbers
            winner = f"Player {entity[Driver].player} wins. " if rivals else ""
            end_game(world, "won", f"{winner}Best lap: {racer.best:.2f} s")
    racer.lap, racer.lap_start = racer.lap + 1, world.tick
