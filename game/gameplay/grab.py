"""Dragging a body by one of its points. It is driven by actions alone, so it records and rewinds."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...ecs import Entity, RigidBody, Transform, World
from ..input.actions import Controls, Input
from .briefing import Briefing
from .steering import inner, limited, times

_BODY = "grab"  # the body's id
_POINT = ("grab_at_x", "grab_at_y", "grab_at_z")  # where it is held, in its own frame
_HAND = ("grab_x", "grab_y", "grab_z")  # where that point should be, in the world

_CLOSING_RATE = 12.0  # 1/s: the speed asked for, for each metre between point and hand
_RESPONSE_RATE = 30.0  # 1/s at which the point takes on that speed
_STRENGTH = 150.0  # m/s² at most: enough to throw, and not to force a body through a wall
_SPIN_DAMPING = 4.0  # 1/s, or a dangling body would swing for ever
_FARTHEST = 1e9  # m; an inputs file may hold any number


def can_grab(entity: Entity) -> bool:
    allowed = all(each[Briefing].grab for each in entity.world.query(Briefing))
    return allowed and entity.alive and RigidBody in entity and entity[RigidBody].kind == "dynamic"


def hold(controls: Controls, body: Entity, point: Iterable[float], hand: Iterable[float]) -> None:
    """Pull `point`, in the body's frame, toward `hand` from the next tick on."""
    for action, value in zip((_BODY, *_POINT, *_HAND), (body.id, *point, *hand), strict=True):
        controls.set(action, float(value))


def let_go(controls: Controls) -> None:
    for action in (_BODY, *_POINT, *_HAND):
        controls.set(action, 0.0)


def grab(world: World) -> None:
    actions = world.resource(Input)
    if not 0 < actions[_BODY] < 2**53:
        return
    entity = Entity(world, int(actions[_BODY]))
    local, hand = (np.array([actions[name] for name in names]) for names in (_POINT, _HAND))
    if not can_grab(entity) or np.abs([local, hand]).max() > _FARTHEST:
        return
    body, dt = entity[RigidBody], world.dt
    assert body.mass is not None
    point = entity[Transform].to_world(local)
    wanted = (hand - point) * min(_CLOSING_RATE, 0.5 / dt)
    change = (wanted - body.velocity_at(point)) * min(1.0, _RESPONSE_RATE * dt)
    change -= world.settings.gravity * (body.gravity_scale * dt)

    # A unit impulse e at the arm r changes that point's velocity by e / m + (I⁻¹ (r × e)) × r.
    arm, give = point - body.world_center, _inverse(body.world_inertia)
    turns = np.array([times(give, moment) for moment in np.cross(arm, np.eye(3))])
    impulse = times(_inverse(np.eye(3) / body.mass + np.cross(turns, arm)), change)
    calming = body.angular_velocity * (_SPIN_DAMPING * dt / (1.0 + _SPIN_DAMPING * dt))
    body.angular_velocity -= calming
    body.velocity += np.cross(calming, arm)  # so the held point's stays as it was
    body.apply_impulse(limited(impulse, _STRENGTH * body.mass * dt), at=point)


def _inverse(symmetric: np.ndarray) -> np.ndarray:
    cofactors = np.cross(symmetric[[1, 2, 0]], symmetric[[2, 0, 1]])
    return cofactors / inner(symmetric[0], cofactors[0])
