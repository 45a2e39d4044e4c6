"""Circles, boxes and concave polygons, poured into a bowl of edges."""

import numpy as np
import pytest

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Circle, chain, polygon
from polhode.systems import Collider, deep_overlaps, totals


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 0.2), (2, 10)])
def test_a_random_heap_stays_sound(physics, seed, scale):
    rng, (app, world) = np.random.default_rng(seed), physics(dimensions=2, gravity=(0, -9.81 * scale, 0))
    bowl = [(-5, 40), *((x, 0.1 * x * x + rng.uniform(0, 0.2)) for x in range(-5, 6)), (5, 40)]
    world.spawn(Collider(chain(scale * np.array(bowl))))
    for k in range(36):
        angles = np.linspace(0, 2 * np.pi, rng.integers(4, 9))[1:]
        corners = rng.uniform(0.2, 0.6, (len(angles), 1)) * np.c_[np.cos(angles), np.sin(angles)]
        shapes = (
            Circle(scale * rng.uniform(0.1, 0.5)),
            Box((*scale * rng.uniform(0.2, 0.9, 2), 1)),
            polygon(scale * corners),
        )
        pose = Transform.flat(scale * (1.4 * (k % 6) - 3.5), scale * (3 + 1.4 * (k // 6)), rng.uniform(0, 6))
        world.spawn(pose, RigidBody(), Collider(shapes[rng.integers(3)], restitution=rng.uniform(0, 0.4)))
    start = energy = totals(world).energy
    for _ in range(12):
        app.tick(30)
        assert totals(world).energy < energy + 0.002 * start
        energy = totals(world).energy
    snapshot, (other, _) = app.snapshot(), physics()
    other.restore(snapshot)
    assert app.tick(30) == other.tick(30) and app.hash() == other.hash()
    x, y, z = world.query(RigidBody, Transform)[Transform].position.T / scale
    assert abs(z).max() < 1e-6 and abs(x).max() < 5 and (y > 0.1 * x * x).all()
    assert not deep_overlaps(world)
