"""What a HUD should show of a game."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...ecs import Entity, RigidBody, World
from .avatar import Avatar
from .cannon import Cannon
from .driver import Driver
from .flyer import Flyer, Gyro, is_tumbling
from .goal import Goal, Target, objection, pickups_left, share_down, visitors
from .race import Racer, is_racing
from .rules import TimeLimit
from .steering import playing, size

_LOW = 0.2  # the share of fuel or time below which it is a warning


class Fact(NamedTuple):
    """One reading. A `fraction` is for a bar."""

    label: str
    """What it is called."""
    text: str
    """Its value, as shown."""
    fraction: float | None = None
    """How full its bar is, from 0 to 1, or None for no bar."""
    warning: bool = False
    """Whether to show it as urgent."""


def facts(world: World) -> list[Fact]:
    """The readings that this world's gameplay components call for. It changes nothing."""
    found = [fact for place in world.query(Goal) for fact in _of_goal(place)]
    for entity in world.query(Avatar):
        found += _of_avatar(entity)
    racers = [entity for entity in world.query(Racer) if is_racing(entity)]
    for entity in racers:
        found += _of_racer(entity, len(racers) == 1)
    for entity in world.query(Cannon):
        if (shots := entity[Cannon].shots) is not None:
            found.append(Fact("Shots", str(shots), warning=shots <= 1))
    for entity in world.query(TimeLimit):
        limit = entity[TimeLimit]
        left = max(limit.seconds - limit.used, 0.0)
        minutes, seconds = divmod(math.ceil(left - world.dt / 2), 60)
        share = left / limit.seconds
        found.append(Fact("Time left", f"{minutes}:{seconds:02}", share, share < _LOW))
    return found


def _of_goal(place: Entity) -> Iterator[Fact]:
    world, goal = place.world, place[Goal]
    for entity in visitors(place) if playing(world) else ():
        if problem := f"{left} more to find" if (left := pickups_left(world)) else objection(place, entity):
            yield Fact("Goal", problem, warning=True)
        elif goal.hold:
            yield Fact("Goal", "Hold it", min(goal._held / goal.hold, 1.0))
    if goal.targets and len(world.query(Target)):
        share = share_down(world)
        yield Fact(
            "Down", f"{math.floor(100 * share)}% of {goal.targets:.0%}", min(share / goal.targets, 1.0)
        )


def _of_racer(entity: Entity, alone: bool) -> Iterator[Fact]:
    world, racer = entity.world, entity[Racer]
    whose = "" if alone else f"P{entity[Driver].player} "
    yield Fact(f"{whose}km/h", f"{3.6 * size(entity[RigidBody].velocity):.0f}")
    yield Fact(f"{whose}Lap", f"{min(max(racer.lap, 1), racer.laps)} of {racer.laps}")
    if alone and racer.lap and playing(world):
        yield Fact("This lap", f"{(world.tick - racer.lap_start) * world.dt:.1f}")
    if racer.best is not None:
        yield Fact(f"{whose}Best", f"{racer.best:.2f}")


def _of_avatar(entity: Entity) -> Iterator[Fact]:
    avatar, body = entity[Avatar], entity.get(RigidBody)
    if total := avatar.collected + pickups_left(entity.world):
        yield Fact("Found", f"{avatar.collected} of {total}", avatar.collected / total)
    if body is not None and Gyro in entity and entity[Gyro].max_spin is not None:
        yield Fact("Spin", f"{size(body.angular_velocity):.1f} rad/s", warning=is_tumbling(entity))
    if body is not None and avatar.crash_speed is not None:
        speed = size(body.velocity)
        yield Fact("Speed", f"{speed:.1f} m/s", warning=speed > avatar.crash_speed)
    if (flyer := entity.get(Flyer)) is not None and flyer.fuel is not None:
        share = max(1 - flyer.burnt / flyer.fuel, 0.0)
        yield Fact("Fuel", f"{share:.0%}", share, share < _LOW)
    if avatar.lives is not None and avatar.lives + avatar.setbacks > 1:
        yield Fact("Lives", str(avatar.lives), warning=avatar.lives <= 1)
