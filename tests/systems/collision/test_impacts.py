"""Impacts at any moment of a tick, bodies that are struck within one, and bodies that start overlapping."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from polhode.ecs import App, ForceAccumulator, RigidBody, Transform
from polhode.geometry import Box, Capsule, Cylinder, Heightfield, Hull, Mesh, Plane, Sphere
from polhode.systems import Collider, PhysicsPlugin, deep_overlaps


def space():
    app = App(PhysicsPlugin())
    app.world.settings.gravity = (0, 0, 0)
    return app


@pytest.mark.parametrize("shape", [Sphere(0.5), Box(1), Capsule(0.5, 2)], ids=repr)
@pytest.mark.parametrize("moving_wall", [False, True])
def test_a_bounce_is_the_same_at_round_and_unround_times(shape, moving_wall):
    rng = np.random.default_rng(0)
    for speed in (2, 3, 5, 6, 12, 15, 30, 120):
        for distance in (1, 2, 1 + 1e-5, 2 - 1e-5, 1 + speed / 240, rng.uniform(1, 2)):
            app = space()
            wall = app.world.spawn(Transform((-0.5, 0, 0)), Collider(Box((1, 4, 4)), restitution=0.8))
            if moving_wall:
                wall.add(RigidBody(mass=3))
            body = app.world.spawn(
                Transform((0.5 + distance, 0, 0)), RigidBody(mass=1, velocity=(-speed, 0, 0)), Collider(shape)
            )
            app.tick(int(60 * distance / speed) + 5)
            share = 1.8 * (0.75 if moving_wall else 1) - 1
            assert body[RigidBody].velocity / speed == pytest.approx((share, 0, 0), abs=0.01), (
                speed,
                distance,
            )


@pytest.mark.parametrize("shape", [Box(0.4), Box((0.1, 1, 0.6)), Cylinder(0.3, 0.5)], ids=repr)
@pytest.mark.parametrize("restitution", [0, 0.5])
@pytest.mark.parametrize("speed", [5, 60, 400])
def test_a_square_hit_gives_no_spin_or_sideways_speed(shape, restitution, speed):
    for distance in (3, 3.37):
        app = space()
        app.world.spawn(Collider(Plane(), restitution=restitution))
        body = app.world.spawn(
            Transform((0, distance, 0)), RigidBody(velocity=(0, -speed, 0)), Collider(shape)
        )
        app.tick(int(60 * distance / speed) + 5)
        assert body[RigidBody].velocity / speed == pytest.approx((0, restitution, 0), abs=0.005)
        assert np.abs(body[RigidBody].angular_velocity).max() * 0.3 < 0.005 * speed


@pytest.mark.parametrize("speed", [8, 12, 40])
def test_pool_balls_keep_their_order(speed):
    radius = 0.0286
    for gap in np.linspace(0.01, 0.2, 10):
        app = App(PhysicsPlugin())
        app.world.spawn(Collider(Plane()))
        balls = [
            app.world.spawn(
                Transform((x, radius, 0)),
                RigidBody(mass=0.17, velocity=(speed * (x < 0), 0, 0)),
                Collider(Sphere(radius), restitution=0.95, friction=0.2),
            )
            for x in (-0.5, 0, 2 * radius + gap)
        ]
        for _ in range(12):
            app.tick()
            assert np.diff([ball[Transform].position[0] for ball in balls]).min() > radius
        assert balls[2][RigidBody].velocity[0] > 0.8 * speed


@pytest.mark.parametrize("cause", ["blow", "force", "bat"])
def test_whatever_changes_its_speed_a_body_does_not_pass_through_thin_neighbours(cause):
    rng = np.random.default_rng(len(cause))
    for _ in range(15):
        app, size, speed = space(), 10 ** rng.uniform(-1.5, -0.5), 10 ** rng.uniform(0.7, 2)
        places = np.cumsum([0, *(size + rng.uniform(0.05, 0.4, 2) * speed / 60)])
        shapes = [rng.choice([Sphere(size / 2), Box(size)]), *[Box((size / 10, 4 * size, 4 * size))] * 2]
        row = [
            app.world.spawn(Transform((x, 0, 0)), RigidBody(mass=10 ** rng.uniform(-1, 1)), Collider(shape))
            for x, shape in zip(places, shapes, strict=True)
        ]
        if cause == "force":
            row[0][ForceAccumulator].apply((row[0][RigidBody].mass * speed * 60, 0, 0))
        else:
            body = RigidBody(
                kind="kinematic" if cause == "bat" else "dynamic", mass=5, velocity=(speed, 0, 0)
            )
            start = Transform((-size - rng.uniform(0, 2) * speed / 60, 0, 0))
            row.insert(0, app.world.spawn(start, body, Collider(Box(size), restitution=rng.random())))
        for _ in range(6):
            app.tick()
            assert np.diff([body[Transform].position[0] for body in row]).min() > 0, (size, speed)


@pytest.mark.parametrize("depth", [1, 0.1, 0.01])
def test_thin_boxes_that_are_locked_to_a_plane_do_not_merge(depth):
    app, rng = App(PhysicsPlugin()), np.random.default_rng(0)
    app.world.spawn(Transform((0, -0.5, 0)), Collider(Box((12, 1, depth))))
    for x in (-5.5, 5.5):
        app.world.spawn(Transform((x, 10, 0)), Collider(Box((1, 20, depth))))
    for i in range(60):
        place = (i % 6 * 1.5 - 4 + rng.uniform(-0.2, 0.2), 1 + i // 6 * 1.6, 0)
        pose = Transform(place, Rotation.from_euler("z", rng.uniform(0, 3)).as_quat())
        app.world.spawn(pose, RigidBody(lock=("z", "rx", "ry"), mass=1), Collider(Box((1, 1, depth))))
    while not np.all(app.world.query(RigidBody)[RigidBody].asleep):
        assert app.world.time < 30
        app.tick(60)
    assert pdist(np.array(app.world.query(RigidBody, Transform)[Transform].position)).min() > 0.97


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("shape", [Sphere(0.5), Box(1), Capsule(0.2, 1), Cylinder(0.5, 0.4)], ids=repr)
def test_bodies_that_start_inside_each_other_come_apart_with_no_speed(shape, count):
    app, rng = space(), np.random.default_rng(count)
    for place in rng.uniform(-0.15, 0.15, (count, 3)):
        app.world.spawn(Transform(place, Rotation.random(rng=rng).as_quat()), RigidBody(), Collider(shape))
    app.tick(180)
    bodies = app.world.query(RigidBody)[RigidBody]
    assert not deep_overlaps(app.world, share=0.01)
    assert np.abs(bodies.velocity).max() < 5e-3 and np.abs(bodies.angular_velocity).max() < 0.01


def test_a_wide_thin_wall_stands():
    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Plane()))
    for level in range(30):
        for i in range(12 - level % 2):
            place = (0.4 * i + 0.2 * (level % 2), 0.1 + 0.2 * level, 0)
            app.world.spawn(Transform(place), RigidBody(), Collider(Box((0.4, 0.2, 0.2))))
    bricks = app.world.query(RigidBody, Transform)
    start = np.array(bricks[Transform].position)
    app.tick(400)
    assert np.abs(bricks[Transform].position - start).max() < 0.05 and np.all(bricks[RigidBody].asleep)


@pytest.mark.parametrize("size", [0.05, 0.3])
def test_light_things_fall_asleep_on_a_rough_mesh(size):
    app, rng = App(PhysicsPlugin()), np.random.default_rng(0)
    land = Heightfield(rng.random((41, 41)) * 0.15 * size, 28 * size)
    app.world.spawn(Collider(Mesh(land.vertices, land.triangles)))
    shapes = [
        Box(size),
        Box(size * np.array((1, 0.1, 1.5))),
        Hull(rng.uniform(-0.5, 0.5, (12, 3)) * size),
    ]
    for i in range(25):
        pose = Transform(
            np.array((i % 5 - 2, 0.4, i // 5 - 2)) * 3 * size, Rotation.random(rng=rng).as_quat()
        )
        app.world.spawn(pose, RigidBody(), Collider(shapes[i % 3], density=20))
    app.tick(600)
    assert np.all(app.world.query(RigidBody)[RigidBody].asleep)
