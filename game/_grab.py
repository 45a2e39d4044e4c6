"""Dragging a body by one of its points. It is driven by actions alone, so it records and rewinds."""

from __future__ import annotations

from collections.abc import Iterable

from ..ecs import App, Entity, Plugin, RigidBody, Stage, Transform, World
from ..geometry._vectors import Sym, Vec, cross, inverse, length, vec
from ._briefing import Briefing
from ._input import Controls, Input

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
    local, hand = (Vec(*(actions[name] for name in names)) for names in (_POINT, _HAND))
    if not can_grab(entity) or length(local) + length(hand) > _FARTHEST:
        return
    body, dt = entity[RigidBody], world.dt
    assert body.mass is not None
    point = entity[Transform].to_world(tuple(local))
    wanted = (hand - vec(point)) * min(_CLOSING_RATE, 0.5 / dt)
    change = (wanted - vec(body.velocity_at(point))) * min(1.0, _RESPONSE_RATE * dt)
    change = change - vec(world.settings.gravity) * (body.gravity_scale * dt)

    # A unit impulse e at the arm r changes that point's velocity by e / m + (I⁻¹ (r × e)) × r.
    arm, give = vec(point) - vec(body.world_center), inverse(_symmetric(*map(vec, body.world_inertia)))
    axes = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)
    impulse = inverse(_symmetric(*(e / body.mass + cross(give * cross(arm, e), arm) for e in axes))) * change
    most = _STRENGTH * body.mass * dt
    calming = vec(body.angular_velocity) * (_SPIN_DAMPING * dt / (1.0 + _SPIN_DAMPING * dt))
    body.angular_velocity = tuple(vec(body.angular_velocity) - calming)
    body.velocity = tuple(vec(body.velocity) + cross(calming, arm))  # so the held point's stays as it was
    body.apply_impulse(tuple(impulse * (most / max(length(impulse), most))), at=point)


def _symmetric(x: Vec, y: Vec, z: Vec) -> Sym:
    return Sym(x.x, y.y, z.z, x.y, x.z, y.z)


class GrabPlugin(Plugin):
    def build(self, app: App) -> None:
        app.add_system(Stage.GAMEPLAY, grab)
