"""Light bodies that pass their drag or buoyancy on to a load."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Cylinder, Plane, Sphere
from polhode.systems import Collider, Joint, Water, Wind

G, AIR = 9.81, 1.225


@pytest.mark.parametrize(("density", "load"), [(10, 200), (1, 600), (100, 50)])
def test_a_raft_sinks_as_archimedes_says(physics, density, load):
    app, world = physics()
    world.spawn(Transform((0, -25, 0)), Water(size=(100, 50, 100)))
    raft = world.spawn(Transform((0, 0.1, 0)), RigidBody(), Collider(Box((2, 0.3, 2)), density=density))
    world.spawn(Transform((0, 0.35, 0)), RigidBody(mass=load), Collider(Box((1, 0.2, 1))))
    app.tick(900)
    assert 0.15 - raft[Transform].position[1] == approx((1.2 * density + load) / 4000, rel=0.02)


@pytest.mark.parametrize("mass", [3, 0.1])
def test_a_parachute_falls_at_its_terminal_speed(physics, mass):
    app, world = physics()
    world.spawn(Wind())
    level = RigidBody(mass=mass, lock=("rx", "ry", "rz"))
    canopy = world.spawn(Transform((0, 5, 0)), level, Collider(Cylinder(3.5, 0.05)))
    load = world.spawn(RigidBody(mass=90), Collider(Sphere(0.05)))
    world.spawn(Joint("distance", load, canopy, limits=(0, 5)))
    app.tick(360)
    terminal = np.sqrt(2 * (90 + mass) * G / (AIR * 0.9 * np.pi * 3.5**2))
    assert -load[RigidBody].velocity[1] == approx(terminal, rel=0.005)


def test_a_paper_sail_draws_a_cart_as_the_closed_form_says(physics):
    app, world = physics()
    world.spawn(Wind(velocity=(12, 0, 0)))
    cart = world.spawn(RigidBody(mass=200))
    sail = world.spawn(Transform((0, 2, 0)), RigidBody(mass=0.05), Collider(Box((0.002, 2, 2))))
    world.spawn(Joint("slider", cart, axis=(1, 0, 0)))
    world.spawn(Joint("fixed", sail, cart))
    app.tick(180)
    k = 0.5 * AIR * 1.05 * 4 / 200.05
    assert cart[RigidBody].velocity[0] == approx(12 - 12 / (1 + k * 12 * 3), rel=0.01)


@pytest.mark.parametrize("rate", [0.5, 200])
def test_a_damped_body_slides_to_rest_exactly_and_keeps_its_weight(physics, rate):
    app, world = physics(sleep=False)
    world.spawn(Collider(Plane(), friction=0))
    body = RigidBody(mass=2, velocity=(1, 0, 0), linear_damping=rate)
    crate = world.spawn(Transform((0, 0.5, 0)), body, Collider(Box(1), friction=0))
    hanger = world.spawn(Transform((0, 5, 0)), RigidBody(mass=2, linear_damping=rate))
    hook = world.spawn(Joint("fixed", hanger))[Joint]
    app.tick(2)
    assert crate[RigidBody].velocity[0] == approx(np.exp(-rate * world.time), rel=1e-3)
    assert hook.force[1] == approx(2 * G, rel=1e-3)
