"""Joints between bodies with locked axes, as in a game that keeps to a plane."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Sphere
from polhode.systems import Collider, Joint, Motor

FLAT = ("z", "rx", "ry")


def ball(world, at, radius, **keys):
    return world.spawn(Transform(at), RigidBody(**keys), Collider(Sphere(radius)))


def swung_chain(physics, kind, radius, lock):
    app, world = physics()
    last = None
    for i, mass in enumerate([1, 1, 1, 20]):
        link = ball(world, (i + 1, 0, 0), radius, mass=mass, lock=lock)
        world.spawn(Joint(kind, link, last, anchor=(i, 0, 0), axis=(0, 0, 1)))
        last = link
    app.tick(60)
    return np.array(last[Transform].position)


@pytest.mark.parametrize("radius", [0.03, 0.3])
@pytest.mark.parametrize("kind", ["ball", "hinge"])
def test_locks_that_a_chain_never_strains_change_nothing(physics, kind, radius):
    free = swung_chain(physics, kind, radius, ())
    assert swung_chain(physics, kind, radius, FLAT) == approx(free, abs=0.01)


def test_a_motor_turns_a_locked_wheel(physics):
    app, world = physics()
    wheel = ball(world, (0, 0, 0), 0.5, mass=10, lock=FLAT)
    world.spawn(Joint("hinge", wheel, axis=(0, 0, 1), motor=Motor(speed=100, max_force=2)))
    app.tick(60)
    assert wheel[RigidBody].angular_velocity[2] == approx(2 / (0.4 * 10 * 0.5**2), rel=5e-3)


@pytest.mark.parametrize("seed", range(12))
def test_joints_at_odds_with_the_locks_make_no_energy(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    world.settings.gravity = (0, 0, 0)
    bodies = [ball(world, (0, 0, 0), 0.1, mass=3, lock=FLAT)]
    for at in rng.standard_normal((3, 3)):
        velocity = 5 * rng.standard_normal(3) * (1, 1, 0)
        bodies.append(ball(world, at, 0.1, mass=30, lock=FLAT, velocity=velocity))
        kind, axis = str(rng.choice(["hinge", "slider"])), rng.standard_normal(3)
        world.spawn(Joint(kind, bodies[-1], bodies[0], anchor=at / 2, axis=axis, limits=(-0.3, 0.3)))
    start = sum(body[RigidBody].kinetic_energy for body in bodies)
    momentum = sum(body[RigidBody].momentum for body in bodies)
    least = momentum @ momentum / (2 * 93)  # that of the centre of mass, which no joint can take
    for _ in range(60):
        app.tick()
        assert 0.999 * least < sum(body[RigidBody].kinetic_energy for body in bodies) < 1.03 * start
        assert all(body[RigidBody].velocity[2] == 0 for body in bodies)
