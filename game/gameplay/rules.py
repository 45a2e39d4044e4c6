"""Pickups, hazards, checkpoints and time limits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from ...ecs import Component, Entity, Transform, World, field
from ...systems import ContactBegin, SensorEnter
from ...systems.render import Appearance
from .avatar import Avatar, Notice, end_game, set_back
from .flyer import Flyer
from .steering import playing


class Pickup(Component):
    """Vanishes when an avatar touches it. Its collider is usually a sensor."""

    required: bool = field(True, doc="Whether goals stay shut until it is taken.")
    fuel: float = field(0.0, at_least=0, doc="Seconds of burn that it gives a flyer.")
    seconds: float = field(0.0, at_least=0, doc="What it adds to the time limit.")


class Hazard(Component):
    """Touching it is a setback: the avatar loses a life, and goes back to its last checkpoint."""

    reason: str = field("Ouch", doc="What the player is told.")


class Checkpoint(Component):
    """Once an avatar has touched it, setbacks put the avatar at this entity's position."""

    requires: ClassVar = (Transform,)
    color: str | None = field("lime", doc="What its appearance turns to when it is reached.")
    reached: bool = field(False, doc="Each counts once, so going back over an old one loses no ground.")

    def validate(self) -> None:
        Appearance(color=self.color)


class TimeLimit(Component):
    """The game is lost when the time has run out."""

    seconds: float = field(above=0, doc="From the start.")
    used: float = field(0.0, at_least=0, doc="Seconds gone by.")


def _touches(avatar: Entity) -> Iterator[tuple[Entity, float]]:
    """What it began to touch in this tick, and how fast it hit."""
    world = avatar.world
    for entry in world.events(SensorEnter).involving(avatar):
        yield entry.sensor if entry.other == avatar else entry.other, 0.0
    for hit in world.events(ContactBegin).involving(avatar):
        yield hit.a if hit.b == avatar else hit.b, hit.speed


def meet_avatars(world: World) -> None:
    if not (world.storage.event_queue.published and playing(world)):
        return
    taken: list[Entity] = []  # they stay until the stage ends, and two avatars must not share one
    for entity in world.query(Avatar):
        crash_speed, trouble = entity[Avatar].crash_speed, None
        for other, speed in _touches(entity):
            if not other.alive:
                continue
            if Pickup in other and other not in taken:
                taken.append(other)
                _take(entity, other)
            if Checkpoint in other and not other[Checkpoint].reached:
                _reach(entity, other)
            if Hazard in other:
                trouble = other[Hazard].reason
            elif crash_speed is not None and speed > crash_speed:
                trouble = f"Crashed at {speed:.1f} m/s"
        if trouble is not None:  # once, however many things it hit
            set_back(entity, trouble)


def _take(entity: Entity, item: Entity) -> None:
    world, pickup = entity.world, item[Pickup]
    entity[Avatar].collected += int(pickup.required)
    if (flyer := entity.get(Flyer)) is not None:
        flyer.burnt = max(flyer.burnt - pickup.fuel, 0.0)
    for limit in world.query(TimeLimit):
        limit[TimeLimit].seconds += pickup.seconds
    gains = [f"+{pickup.seconds:g} s"] * bool(pickup.seconds) + ["Fuel"] * bool(pickup.fuel)
    world.emit(Notice("pickup", entity, ", ".join(gains)))
    item.despawn()


def _reach(entity: Entity, place: Entity) -> None:
    checkpoint = place[Checkpoint]
    checkpoint.reached = True
    entity[Avatar].home = place[Transform].position
    if checkpoint.color is not None and Appearance in place:
        place[Appearance].color = checkpoint.color
    entity.world.emit(Notice("checkpoint", entity, "Checkpoint"))


def count_down(world: World) -> None:
    for entity in world.query(TimeLimit) if playing(world) else ():
        limit = entity[TimeLimit]
        used = limit.used = limit.used + world.dt
        if used > limit.seconds - world.dt / 2:  # the nearest tick, whatever the sum's rounding
            end_game(world, "lost", "Out of time")
