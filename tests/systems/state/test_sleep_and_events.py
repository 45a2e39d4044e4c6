"""Who wakes, and what is reported."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import ForceAccumulator, RigidBody, Transform
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Collider, ContactBegin, ContactEnd, Part, SensorEnter, SensorExit


def heard(app, kind):
    events = []
    app.on(kind)(events.append)
    return events


@pytest.mark.parametrize(
    "change",
    [
        lambda ledge: ledge.despawn(),
        lambda ledge: ledge.remove(Collider),
        lambda ledge: setattr(ledge[Collider], "shape", Box(0.1)),
        lambda ledge: setattr(ledge[Transform], "position", (9, 0, 0)),
        lambda ledge: setattr(ledge[Collider], "collides_with", ["ghosts"]),
        lambda ledge: setattr(ledge[Collider], "sensor", True),
        lambda ledge: setattr(ledge.world.settings, "gravity", (0, 9.81, 0)),
    ],
)
def test_a_sleeping_stack_moves_in_the_very_tick_in_which_it_loses_its_ledge(physics, change):
    app, world = physics()
    ledge = world.spawn(Collider(Box((3, 1, 3))))
    for y in (1, 2, 3):
        world.spawn(Transform((0, y, 0)), RigidBody(), Collider(Box(1)))
    app.tick(90)
    cubes = world.query(RigidBody)[RigidBody]
    assert all(cubes.asleep)
    change(ledge)
    app.tick()
    assert np.abs(cubes.velocity[:, 1]).mean() == approx(9.81 / 60, rel=0.02)
    assert np.abs(cubes.velocity[:, 1]).min() > 0.1


def test_a_sleeper_in_space_takes_all_of_a_push(physics):
    app, world = physics(space=True)
    cube = world.spawn(RigidBody(mass=1), Collider(Box(1)))
    app.tick(60)
    assert cube[RigidBody].asleep
    for _ in range(60):
        cube[ForceAccumulator].apply((2, 0, 0))
        app.tick()
    assert cube[RigidBody].velocity == approx((2, 0, 0))


def test_a_hit_wakes_its_own_island_and_no_other(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    for at in ((0, 0.5, 0), (0, 1.5, 0), (5, 0.5, 0)):
        world.spawn(Transform(at), RigidBody(), Collider(Box(1)))
    app.tick(90)
    world.spawn(Transform((-1, 0.5, 0)), RigidBody(velocity=(5, 0, 0)), Collider(Sphere(0.2)))
    app.tick(6)
    assert world.query(RigidBody)[RigidBody].asleep.tolist() == [False, False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_beginnings_and_ends_alternate_for_every_pair(physics, seed):
    rng, (app, world), open_pairs, total = np.random.default_rng(seed), physics(), Counter(), 0
    world.spawn(Collider(Plane(), restitution=0.5))
    for tick in range(300):
        if tick % 4 == 0:
            sensor, at = rng.random() < 0.3, rng.uniform((-1, 0.5, -1), (1, 3, 1))
            world.spawn(Transform(at), RigidBody(), Collider(Box(rng.uniform(0.2, 1, 3)), sensor=sensor))
        if tick % 7 == 6:
            bodies = list(world.query(RigidBody))
            bodies[rng.integers(len(bodies))].despawn()
        for body in world.query(RigidBody) if tick == 299 else ():
            body.despawn()
        app.tick()
        for kind, step in ((ContactBegin, 1), (ContactEnd, -1)):
            for event in world.events(kind):
                open_pairs["contact", *sorted((event.a.id, event.b.id))] += step
        for kind, step in ((SensorEnter, 1), (SensorExit, -1)):
            for event in world.events(kind):
                open_pairs["sensor", event.sensor.id, event.other.id] += step
        assert set(open_pairs.values()) <= {0, 1}
        total = max(total, open_pairs.total())
    assert total > 20 and open_pairs.total() == 0


@pytest.mark.parametrize("gone", [0, 1])
def test_a_compound_enters_once_sleeps_inside_and_exits_when_either_goes(physics, gone):
    app, world = physics()
    world.spawn(Collider(Plane()))
    zone = world.spawn(Collider(Box(4), sensor=True))
    parts = [Part(Box(0.5), position=(x, 0, 0)) for x in (-0.5, 0, 0.5)]
    body = world.spawn(Transform((0, 3, 0)), RigidBody(), Collider(parts))
    enters, exits = heard(app, SensorEnter), heard(app, SensorExit)
    app.tick(180)
    assert body[RigidBody].asleep and len(enters) == 1 and not exits
    (zone, body)[gone].despawn()
    app.tick(5)
    assert [(event.sensor, event.other) for event in exits] == [(zone, body)]


def test_a_bullet_does_not_skip_a_thin_sensor(physics):
    app, world = physics(space=True)
    world.spawn(Transform((7, 0, 0)), Collider(Box((0.001, 1, 1)), sensor=True))
    world.spawn(RigidBody(velocity=(900, 0, 0)), Collider(Sphere(0.005)))
    enters, exits = heard(app, SensorEnter), heard(app, SensorExit)
    app.tick(3)
    assert len(enters) == len(exits) == 1


def test_a_contact_tells_its_point_normal_impulse_and_speed(physics):
    app, world = physics(space=True)
    floor = world.spawn(Collider(Plane()))
    world.spawn(
        Transform((2, 0.93, 3)),
        RigidBody(mass=3, velocity=(0, -4, 0)),
        Collider(Sphere(0.5), restitution=0.5),
    )
    hits = heard(app, ContactBegin)
    app.tick(30)
    (hit,) = hits
    assert hit.point == approx((2, 0, 3), abs=0.07)  # a tick's travel
    assert hit.normal == approx((0, 1 if hit.a == floor else -1, 0))
    assert (hit.speed, hit.impulse) == approx((4, 3 * 4 * 1.5), rel=1e-3)
