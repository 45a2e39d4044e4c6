"""Random vehicles on rough ground among loose bodies, driven at random."""

import numpy as np
import pytest

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Heightfield, Plane, Sphere
from polhode.systems import Collider, Tire, Vehicle, Wheel, totals


def spawn_vehicle(world, rng, place):
    axles = np.linspace(-1.4, 1.4, rng.integers(2, 5))
    shared = {
        "radius": rng.uniform(0.2, 0.5),
        "travel": rng.uniform(0.08, 0.4),
        "anti_roll": rng.uniform(0, 2),
        "tire": Tire(friction=rng.uniform(0.3, 4)),
    }
    wheels = [
        Wheel((x, -0.4, z), max_steer=0.5 * (z < -1), drive=rng.integers(2), **shared)
        for z in axles
        for x in (-0.9, 0.9)
    ]
    aids = {
        "anti_lock": rng.random() < 0.5,
        "traction_control": rng.random() < 0.5,
        "axle_lock": rng.random(),
    }
    return world.spawn(
        Transform((6 * place - 9, 2, 0)),
        RigidBody(mass=10 ** rng.uniform(2, 4)),
        Collider(Box((1.7, 0.5, 4))),
        Vehicle(wheels[rng.integers(2) :], **aids),
    )


def play(app, seed, ticks, *, powered):
    rng = np.random.default_rng(seed)
    for _ in range(ticks // 30):
        for car in app.world.query(Vehicle):
            vehicle = car[Vehicle]
            vehicle.throttle, vehicle.steer = rng.uniform(-1, 1, 2) * (powered, 1)
            vehicle.brake, vehicle.handbrake = (rng.random(2) < 0.15) * 1.0
        app.tick(30)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_rally_stays_sound(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(tick_rate=[60, 30][seed % 2])
    world.spawn(Collider(Heightfield(rng.uniform(0, 0.4, (30, 30)), size=(80, 80))))
    world.spawn(Collider(Plane()))
    for k in range(30):
        shape = Box(rng.uniform(0.1, 1, 3) * (2, 0.3, 2)) if k % 3 else Sphere(rng.uniform(0.05, 0.3))
        at = (4 * (k % 6) - 10, 1, (4 + 2.5 * (k // 12)) * (-1) ** (k // 6))
        world.spawn(
            Transform(at), RigidBody(mass=10 ** rng.uniform(-1, 2.5)), Collider(shape, rolling_friction=0.1)
        )
    cars = [spawn_vehicle(world, rng, place) for place in range(4)]
    play(app, seed, 240, powered=True)
    cars.pop(1).despawn()
    cars[0][Vehicle].wheels = cars[0][Vehicle].wheels[:-1]
    snapshot = app.snapshot()
    play(app, seed, 120, powered=True)
    other, _ = physics()
    other.restore(snapshot)
    play(other, seed, 120, powered=True)
    assert other.hash() == app.hash()

    bodies = world.query(RigidBody)
    assert np.linalg.norm(bodies[RigidBody].velocity, axis=1).max() < 60
    assert bodies[Transform].position[:, 1].min() > -0.05
    # With the engines off, only the springs and the spinning wheels have energy to give.
    before, stored = totals(world).energy, sum(5 * car[RigidBody].mass for car in cars)
    for stretch in range(10):
        play(app, seed + stretch, 30, powered=False)
        assert totals(world).energy < 1.1 * before + stored
