"""A vehicle that the player drives."""

from __future__ import annotations

from functools import lru_cache
from typing import ClassVar

from ...ecs import Component, World, field
from ...kernels.elementary_functions import atan2
from ...systems import Vehicle, Wheel
from ..input.players import player_field
from .avatar import Avatar
from .steering import axis, clamped, playing

_ACTIONS = ("move_y", "move_x", "brake", "jump")
_STANDING = 0.5  # m/s, below which the pedals change direction, and the brakes hold an idle car
_CRAWLING = 2.0  # m/s, below which the way that it slides means nothing
_UNDERSTEER = 0.2  # of the peak slip angle: what the front tyres need beyond the rear ones
_ORDINARY_SLIDE = 0.35  # of that angle and the steering's: sliding less than this is just cornering
_COUNTERSTEER = 1.3  # above 1, the front tyres let go as a slide grows, so that the rear ones can end it


class Driver(Component):
    """Drives by `move_y`, which also brakes and reverses, and steers by `move_x`. `jump` is the handbrake."""

    ecs_key: ClassVar = "polhode.driver"
    requires: ClassVar = (Avatar, Vehicle)
    steer_speed: float = field(3.0, above=0, doc="How many times full lock it can steer in a second.")
    cornering: float = field(
        9.0, above=0, doc="At speed it steers only enough for this, so that a key does not spin it. In m/s²."
    )
    player: int = player_field()


def drive(world: World) -> None:
    for entity in world.query(Driver):
        driver, vehicle = entity[Driver], entity[Vehicle]
        pedal, wheel, braking, handbrake = (axis(world, action, driver.player) for action in _ACTIONS)
        speed = vehicle.speed
        against = pedal * speed < 0 and abs(speed) > _STANDING
        parked = not playing(world) or (pedal == 0 and abs(speed) < _STANDING)
        vehicle.throttle = 0.0 if against else pedal if vehicle.gearbox.automatic else abs(pedal)
        vehicle.brake = 1.0 if parked else max(braking, abs(pedal) if against else 0.0)
        vehicle.handbrake = max(handbrake, 0.0)
        change = _aim(driver, vehicle, wheel) - vehicle.steer
        vehicle.steer = clamped(vehicle.steer + clamped(change, driver.steer_speed * world.dt), 1.0)


def _aim(driver: Driver, vehicle: Vehicle, wheel: float) -> float:
    """The steering for a position of the stick. As with a real car's caster, it follows a slide."""
    wheelbase, full_lock, slip_angle = _geometry(vehicle.wheels)
    sideways, _, backward = vehicle.local_velocity.tolist()
    if not full_lock or -backward < _CRAWLING:
        return wheel
    enough = atan2(wheelbase * driver.cornering, backward * backward) + _UNDERSTEER * slip_angle
    slide = atan2(sideways, -backward)
    slide -= clamped(slide, _ORDINARY_SLIDE * (slip_angle + enough))
    return clamped((wheel * min(enough, full_lock) + _COUNTERSTEER * slide) / full_lock, 1.0)


@lru_cache(maxsize=16)
def _geometry(wheels: tuple[Wheel, ...]) -> tuple[float, float, float]:
    """The wheelbase, the angle of full lock, and the peak slip angle of the wheel that has it."""
    lengthwise, steered = [wheel.position[2] for wheel in wheels], max(wheels, key=lambda w: abs(w.max_steer))
    return max(lengthwise) - min(lengthwise), abs(steered.max_steer), steered.tire.peak_slip_angle
