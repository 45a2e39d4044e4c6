"""A craft: thrusters that push where they are mounted, gyros that turn it, and the fuel that both need."""

from __future__ import annotations

import math
from typing import ClassVar

from ...ecs import Component, Entity, ForceAccumulator, RigidBody, Vec3, World, field
from ...ecs.body.dynamics import angular_momentum_of
from ...kernels import kernel, minimum
from ...kernels.vectors import ZERO, Vec, cross, length, rotate, vec
from ...systems.render import Annotation, Flame
from ...systems.state.bodies import Bodies, angular_velocity_of, frame_of
from ...systems.state.simulation import simulation_of
from ..input.players import player_field
from .avatar import Avatar, Notice, set_back
from .steering import UP, at_most, axis, limited, playing, size, view_axes

_UP = vec(UP)
_GLIDE = 6.0  # s with an empty tank, in which it may still coast to a goal or to more fuel
_BRAKE_BURN = 0.5  # s of fuel a second
_GYRO_RATE = 6.0  # 1/s at which gyros close in on the spin that they want
_AT_REST = 1e-3  # rad/s; gyros leave less than this alone, so that a parked craft can sleep


class Flyer(Component):
    """A body that thrusters drive. Running dry is a setback, and any setback fills the tank."""

    requires: ClassVar = (Avatar, RigidBody)
    fuel: float | None = field(None, above=0, doc="The tank, in seconds of burn; by default it has no end.")
    burnt: float = field(0.0, at_least=0, doc="How much of that has gone.")
    brake: float = field(0.0, at_least=0, doc="How hard `brake` slows it, whichever way it drifts. In m/s².")
    show_path: bool = field(False, doc="Keep its annotation's `arc` on the path that it would coast along.")
    player: int = player_field()  # of its thrusters and gyro too
    _dry: float = 0.0  # s since the tank ran out


class Thruster(Component):
    """Pushes a flyer at a point, and so turns it too unless it points through the centre of mass."""

    body: Entity | None = field(None, doc="The flyer; by default, its own entity.")
    force: Vec3 = field(doc="At full throttle, in the body's frame, in N. The exhaust goes the other way.")
    at: Vec3 = field((0.0, 0.0, 0.0), doc="The nozzle, in the body's frame.")
    action: str = field("jump", doc='Its throttle. With "-move_x", it fires when `move_x` is negative.')
    burn: float = field(1.0, at_least=0, doc="Seconds of fuel that a second at full throttle takes.")
    flame: float = field(1.0, at_least=0, doc="The length of its flame, in m.")


class Gyro(Component):
    """Turns a body about the camera's axes, and holds it steady when it is left alone."""

    requires: ClassVar = (RigidBody,)
    torque: float = field(above=0, doc="The most that it gives, in N·m.")
    speed: float = field(1.0, at_least=0, doc="How fast it turns the body, in rad/s.")
    pitch: str = field(
        "move_y", doc='The action that turns it up. A leading "-" reverses it, and "" is none.'
    )
    yaw: str = field("move_x", doc="The action that turns it right.")
    roll: str = field("turn", doc="The action that turns it clockwise.")
    upright: float = field(0.0, at_least=0, doc="How eagerly it brings the body's y axis up, in 1/s.")
    max_spin: float | None = field(
        None, above=0, doc="Above this many rad/s it steadies nothing, and the actions give bare torque."
    )


def _player(craft: Entity) -> int:
    return craft[Flyer].player if Flyer in craft else 1


def has_fuel(flyer: Flyer) -> bool:
    return flyer.fuel is None or flyer.burnt < flyer.fuel


def fire_thrusters(world: World) -> None:
    for entity in world.query(Thruster):
        thruster = entity[Thruster]
        craft = thruster.body or entity
        if not craft.alive or RigidBody not in craft:
            continue
        flyer = craft.get(Flyer)
        asked = axis(world, thruster.action, 1 if flyer is None else flyer.player)
        throttle = asked if asked > 0 and (flyer is None or has_fuel(flyer)) else 0.0
        if throttle:
            craft[ForceAccumulator].apply(thruster.force * throttle, at=thruster.at, space="body")
            if flyer is not None:
                flyer.burnt += throttle * thruster.burn * world.dt
        if (flame := entity.get(Flame)) is not None:
            if flame.power != throttle:
                flame.power = throttle
        elif throttle and thruster.flame and thruster.force.any():
            entity.add(Flame(craft, thruster.at, -thruster.force, thruster.flame, throttle))


def fly(world: World) -> None:
    refilled = [notice.entity for notice in world.events(Notice) if notice.kind == "setback"]
    for entity in world.query(Flyer):
        flyer, body = entity[Flyer], entity[RigidBody]
        if entity in refilled:
            flyer.burnt = 0.0
        # A craft that has docked must not drift off again.
        braking = axis(world, "brake", flyer.player) if playing(world) else 1.0
        if braking > 0 and flyer.brake and has_fuel(flyer) and body.velocity.any():
            body.velocity -= limited(body.velocity, braking * flyer.brake * world.dt)
            flyer.burnt += braking * _BRAKE_BURN * world.dt * playing(world)
        if flyer.show_path and Annotation in entity:
            entity[Annotation].arc = body.velocity
        dry = 0.0 if has_fuel(flyer) else flyer._dry + world.dt
        if dry != flyer._dry:
            flyer._dry = 0.0 if dry > _GLIDE else dry
        if dry > _GLIDE:
            set_back(entity, "Out of fuel")


def is_tumbling(entity: Entity) -> bool:
    limit = entity[Gyro].max_spin
    return limit is not None and size(entity[RigidBody].angular_velocity) > limit


def turn_gyros(world: World) -> None:
    for entity in world.query(Gyro):
        gyro, player = entity[Gyro], _player(entity)
        right, ahead = view_axes(world, player)
        pitch, yaw, roll = (
            axis(world, gyro.pitch, player),
            axis(world, gyro.yaw, player),
            axis(world, gyro.roll, player),
        )
        asked = right * pitch - _UP * yaw + ahead * roll if pitch or yaw or roll else ZERO
        max_spin = math.inf if gyro.max_spin is None else gyro.max_spin
        bodies = simulation_of(world).look()
        impulse = gyro_impulse(
            bodies, entity.row, asked, gyro.torque, gyro.speed, gyro.upright, max_spin, world.dt
        )
        if any(impulse):
            entity[RigidBody].apply_angular_impulse(impulse)


@kernel
def gyro_impulse(
    bodies: Bodies,
    row: int,
    asked: Vec,
    torque: float,
    speed: float,
    upright: float,
    max_spin: float,
    dt: float,
) -> tuple[float, float, float]:
    asked, spin = at_most(asked, 1.0), angular_velocity_of(bodies, row)
    impulse = asked * (torque * dt)
    if length(spin) <= max_spin:
        change = asked * speed + cross(rotate(bodies.rotation[row], _UP), _UP) * upright - spin
        share = 0.0 if length(change) < _AT_REST else minimum(_GYRO_RATE * dt, 1.0)
        impulse = angular_momentum_of(frame_of(bodies, row), bodies.inverse_moments[row], change * share)
    impulse = at_most(impulse, torque * dt)
    return impulse.x, impulse.y, impulse.z
