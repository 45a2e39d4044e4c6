import math

import pytest

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Plane
from polhode.systems import Collider, Vehicle, Wheel


@pytest.fixture
def wheels():
    """Makes four wheels with a wheelbase of 2.6 m and a track of 1.6 m."""

    def make(front=None, rear=None, **shared):
        axles = (-1.3, {"max_steer": math.radians(30)} | (front or {})), (1.3, rear or {})
        return [Wheel((x, -0.35, z), **shared | own) for z, own in axles for x in (-0.8, 0.8)]

    return make


@pytest.fixture
def garage(physics):
    """Makes an app with a car of 1,200 kg, which has settled on a plane unless `ground` is False."""

    def make(*, ground=True, speed=0.0, at=(0, 0.6, 0), body=None, settings=None, **vehicle):
        app, world = physics(**settings or {})
        if ground:
            world.spawn(Collider(Plane(), **({} if ground is True else ground)), name="ground")
        chassis = RigidBody(**{"mass": 1200} | (body or {}))
        car = world.spawn(
            Transform(at), chassis, Collider(Box((1.7, 0.5, 4))), Vehicle(**vehicle), name="car"
        )
        if ground:
            app.tick(round(3 / world.dt))
        if speed:
            car[RigidBody].velocity = (0, 0, -speed)
            car[Transform].position += (0, 0, 1)  # after a teleport, the wheels roll at its speed
        return app, car

    return make
