"""Winning: by reaching a place, by collecting, by knocking things down, or by all of these."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, ClassVar

import numpy as np

from ...ecs import Component, Entity, RigidBody, Transform, Vec3, World, field
from ...geometry import quaternions
from ...systems import Collider, ContactBegin, ContactEnd, SensorEnter, SensorExit
from .avatar import Avatar, end_game
from .rules import Pickup
from .steering import playing, size


class Goal(Component):
    """Wins the game once no required pickup is left, and enough targets are down.

    If its entity has a collider, usually a sensor, an avatar must also be touching that.
    """

    requires: ClassVar = (Transform,)
    max_speed: float | None = field(None, above=0, doc="Of the avatar, relative to the goal, in m/s.")
    max_spin: float | None = field(None, above=0, doc="Of the avatar, in rad/s.")
    max_tilt: float | None = field(
        None, above=0, at_most=math.pi, angle=True, doc="Between the avatar's y axis and the goal's."
    )
    targets: float = field(1.0, at_least=0, at_most=1, doc="The share of the targets that must be down.")
    hold: float = field(0.0, at_least=0, doc="For how many seconds all of this must be true.")
    reason: str = field("", doc="What the winner is told.")
    _held: float = 0.0  # s
    _visitors: tuple[int, ...] = ()  # ids of the avatars that touch it: once for sensors, and once for solids


class Target(Component):
    """Something to knock down. It stays down for good once it has been far enough from where it started."""

    requires: ClassVar = (Transform,)
    distance: float = field(1.0, above=0, doc="How far it must go, in m.")
    down: bool = field(False, doc="Whether it has.")
    _placed: bool = False
    _start: Vec3 = (0.0, 0.0, 0.0)


def watch_targets(world: World) -> None:
    """There may be thousands, so this works on whole columns."""
    query = world.query(Target, Transform)
    targets, position = query[Target], query[Transform].position
    if not np.all(targets._placed):
        targets._start = np.where(np.asarray(targets._placed)[:, None], targets._start, position)
        targets._placed = True
    x, y, z = np.asarray(position - targets._start).T
    gone = x * x + y * y + z * z > targets.distance * targets.distance
    if np.any(gone > targets.down):
        targets.down = gone | targets.down


def share_down(world: World) -> float:
    query = world.query(Target)
    return np.count_nonzero(query[Target].down) / len(query) if len(query) else 1.0


def pickups_left(world: World) -> int:
    return int(np.count_nonzero(world.query(Pickup)[Pickup].required))


def visitors(place: Entity) -> list[Entity]:
    return [entity for entity in place.world.query(Avatar) if entity.id in place[Goal]._visitors]


def objection(place: Entity, entity: Entity) -> str | None:
    """Why a goal does not yet accept this avatar."""
    goal, body, carrier = place[Goal], entity.get(RigidBody), place.get(RigidBody)
    if goal.max_tilt is not None:
        tilt = quaternions.between(entity[Transform].matrix[:, 1], place[Transform].matrix[:, 1])
        if size(quaternions.to_rotation_vector(tilt)) > goal.max_tilt:
            return "Line up"
    if body is not None and goal.max_spin is not None and size(body.angular_velocity) > goal.max_spin:
        return "Stop turning"
    if body is not None and goal.max_speed is not None:
        velocity = body.velocity if carrier is None else body.velocity - carrier.velocity
        if size(velocity) > goal.max_speed:
            return "Slow down"
    return None


def _avatars_in(place: Entity, sensed: type[Any], solid: type[Any]) -> list[int]:
    """The ids of the avatars that this tick's events of two kinds pair with a goal."""
    world = place.world
    if not world.storage.event_queue.published or Collider not in place:
        return []
    others = [event.other for event in world.events(sensed).involving(place)]
    others += [event.a if event.b == place else event.b for event in world.events(solid).involving(place)]
    return [other.id for other in others if other.alive and Avatar in other]


def _is_met(place: Entity) -> bool:
    world = place.world
    if Collider in place and not (
        place[Goal]._visitors and any(not objection(place, entity) for entity in visitors(place))
    ):
        return False
    return not pickups_left(world) and share_down(world) >= place[Goal].targets


def judge_goals(world: World) -> None:
    for place in world.query(Goal) if playing(world) else ():
        goal = place[Goal]
        # Arrivals count before the judging and departures after it, so going straight through wins too.
        if came := _avatars_in(place, SensorEnter, ContactBegin):
            goal._visitors = (*goal._visitors, *came)
        if _is_met(place):
            goal._held += world.dt
            if goal._held >= goal.hold:
                end_game(world, "won", goal.reason)
        elif goal._held:
            goal._held = 0.0
        if went := _avatars_in(place, SensorExit, ContactEnd):
            goal._visitors = tuple((Counter(goal._visitors) - Counter(went)).elements())
