"""Contact against closed forms, over random sizes, speeds and headings."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Capsule, Cylinder, Plane, Sphere
from polhode.systems import Collider, ContactBegin, Joint, totals
from polhode.systems.solver.core.tables import solver_of

G = 9.81
seeds = pytest.mark.parametrize("seed", range(4))


def yaw(rng):
    return Rotation.from_euler("y", rng.uniform(0, 7))


@seeds
def test_a_crate_slides_to_coulombs_stop(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    friction, speed, way = rng.uniform(0.2, 0.7), rng.uniform(2, 6), yaw(rng).apply((1, 0, 0))
    world.spawn(Collider(Plane(), friction=1))
    crate = world.spawn(
        Transform((0, 0.25, 0), yaw(rng).as_quat()),
        RigidBody(velocity=speed * way),
        Collider(Box((1, 0.5, 1)), friction=friction**2),
    )
    app.tick(240)
    distance = speed**2 / (2 * friction * G)
    assert crate[Transform].position[::2] == approx(distance * way[::2], abs=0.002 * distance)


@seeds
@pytest.mark.parametrize(("shape", "share"), [(Sphere(0.5), 5 / 7), (Cylinder(0.5, 1), 2 / 3), (Box(1), 0)])
def test_on_a_slope_round_things_roll_and_a_crate_holds(physics, seed, shape, share):
    rng = np.random.default_rng(seed)
    slope, heading = rng.uniform(0.1, 0.6), yaw(rng)
    app, world = physics(gravity=heading.apply((G * np.sin(slope), -G * np.cos(slope), 0)))
    world.spawn(Collider(Plane(), friction=0.8))
    lying = (heading * Rotation.from_euler("x", np.pi / 2)).as_quat()
    body = world.spawn(Transform((0, 0.5, 0), lying), RigidBody(), Collider(shape, friction=0.8))
    app.tick(120)
    assert body[RigidBody].velocity == approx(heading.apply((2 * share * G * np.sin(slope), 0, 0)), abs=0.01)


@seeds
def test_rolling_friction_stops_a_ball_where_it_should(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    c, radius = rng.uniform(0.05, 0.2), rng.uniform(0.1, 1)
    world.spawn(Collider(Plane()))
    motion = RigidBody(velocity=(2, 0, 0), angular_velocity=(0, 0, -2 / radius))
    ball = world.spawn(Transform((0, radius, 0)), motion, Collider(Sphere(radius), rolling_friction=c))
    app.tick(400)
    assert ball[Transform].position[0] == approx(1.4 * 2**2 / (2 * c * G), rel=0.005)


def test_a_conveyor_brings_a_crate_up_to_its_speed_at_mu_g(physics):
    app, world = physics()
    world.spawn(Collider(Plane(), surface_velocity=(3, 0, 4)))
    crate = world.spawn(Transform((0, 0.25, 0)), RigidBody(), Collider(Box((1, 0.5, 1))))[RigidBody]
    app.tick(30)
    assert crate.velocity == approx(np.array([0.6, 0, 0.8]) * 0.5 * G * 0.5, abs=0.01)
    app.tick(60)
    assert crate.velocity == approx((3, 0, 4), abs=1e-3)


@seeds
def test_fast_balls_meet_each_other_by_the_laws_of_impact(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    radius, speed, bounce, ratio = (
        10 ** rng.uniform(-2, 0),
        rng.uniform(30, 300),
        rng.random(),
        rng.uniform(1, 9),
    )
    turn, sine = Rotation.random(rng=rng), rng.uniform(0, 0.8)
    a, b = (
        world.spawn(
            Transform(turn.apply((-side * 7.3, side * sine * radius, 0))),
            RigidBody(mass=mass, velocity=turn.apply((side * speed, 0, 0))),
            Collider(Sphere(radius), restitution=bounce, friction=0),
        )[RigidBody]
        for side, mass in ((1, 1), (-1, ratio))
    )
    app.tick(30)
    normal = np.array([np.sqrt(1 - sine**2), -sine, 0])
    impulse = normal * (1 + bounce) * 2 * speed * normal[0] * ratio / (1 + ratio)
    assert a.velocity == approx(turn.apply((speed, 0, 0) - impulse), abs=0.02 * speed)
    assert b.velocity == approx(turn.apply((-speed, 0, 0) + impulse / ratio), abs=0.02 * speed)


@seeds
def test_fast_bodies_that_just_miss_each_other_fly_on(physics, seed):
    rng, (app, world), hits = np.random.default_rng(seed), physics(space=True), []
    size, speed, turn = 10 ** rng.uniform(-1.5, 0), rng.uniform(30, 300), Rotation.random(rng=rng)
    for side, shape in ((1, Box(size)), (-1, Sphere(size / 2))):
        pose = Transform(
            turn.apply((-side * rng.uniform(3, 9), side * (size / 2 + 0.002), 0)), turn.as_quat()
        )
        world.spawn(pose, RigidBody(velocity=turn.apply((side * speed, 0, 0))), Collider(shape))
    bodies = world.query(RigidBody)[RigidBody]
    before = np.array(bodies.velocity)
    app.on(ContactBegin)(hits.append)
    app.tick(30)
    assert np.allclose(bodies.velocity, before, atol=1e-5 * speed) and not hits


@pytest.mark.parametrize("size", [0.01, 0.03, 1, 20, 100])
@pytest.mark.parametrize("seed", range(2))
def test_dice_and_slabs_land_and_stack_as_crates_do(physics, size, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    world.spawn(Collider(Plane()))
    shape = Box((size, 0.6 * size, size))
    stack = [
        world.spawn(
            Transform((0, (k + 0.5) * 0.6 * size, 0), yaw(rng).as_quat()), RigidBody(), Collider(shape)
        )
        for k in range(5)
    ]
    pose = Transform((9 * size, 2 * size, 0), Rotation.random(rng=rng).as_quat())
    die = world.spawn(pose, RigidBody(), Collider(Box(size), restitution=0.3))
    app.tick(int(60 * (3 + 3 * np.sqrt(size))))
    assert stack[-1][Transform].position / size == approx((0, 2.7, 0), abs=0.02)
    assert die[Transform].position[1] / size == approx(0.5, abs=0.01)
    assert all(world.query(RigidBody)[RigidBody].asleep)


@seeds
@pytest.mark.parametrize("ratio", [100, 1000])
def test_a_heavy_crate_rests_on_light_ones(physics, seed, ratio):
    rng, (app, world) = np.random.default_rng(seed), physics()
    size = rng.uniform(0.5, 2)
    world.spawn(Collider(Plane()))
    for k, mass in enumerate((1, 1, 1, ratio)):
        at = np.array([rng.uniform(-0.05, 0.05), k + 0.5, rng.uniform(-0.05, 0.05)]) * size
        top = world.spawn(Transform(at, yaw(rng).as_quat()), RigidBody(mass=mass), Collider(Box(size)))
    app.tick(300)
    assert top[Transform].position == approx(at, abs=0.03 * size)


def test_an_elastic_ball_keeps_its_energy(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    world.spawn(Transform((0, 3, 0)), RigidBody(), Collider(Sphere(0.2), restitution=1))
    start = totals(world).energy
    app.tick(1200)
    assert totals(world).energy == approx(start, rel=1e-3)


def test_a_large_heap_has_the_same_hash_on_any_number_of_threads(physics):
    hashes = set()
    for threads in (1, 2, 5):
        app, world = physics(threads=threads)
        world.spawn(Collider(Plane()))
        shapes, last = (Box(0.9), Sphere(0.45), Capsule(0.3, 0.9), Cylinder(0.45, 0.8)), None
        for k, (x, y, z) in enumerate(np.ndindex(14, 5, 14)):
            pose = Transform((x + 0.2 * y, 0.5 + 0.95 * y, z))
            body = world.spawn(pose, RigidBody(), Collider(shapes[k % 4], restitution=0.2 * (k % 3)))
            if z % 2:
                world.spawn(Joint("ball", body, last))
            last = body
        app.tick(40)
        hashes.add(app.hash())
    assert len(hashes) == 1


@pytest.mark.parametrize("tilt", [0, 1e-18, 1e-9, 1e-6, 1e-3])
def test_a_contact_that_locks_cannot_resolve_leaves_the_body_alone(physics, tilt):
    app, world = physics()
    world.settings.gravity = (0, 0, 0)
    world.spawn(Transform((0, -0.49, 0), Rotation.from_euler("z", tilt).as_quat()), Collider(Plane()))
    puck = world.spawn(RigidBody(lock=("y", "rx", "rz"), velocity=(1, 0, 0)), Collider(Sphere(0.5)))
    roller = world.spawn(
        Transform((0, 0, 5), Rotation.from_euler("x", 90, degrees=True).as_quat()),
        RigidBody(lock=("x", "y", "z", "rx", "ry"), angular_velocity=(0, 0, 1)),
        Collider(Cylinder(0.5, 1)),
    )
    app.tick(60)
    assert puck[RigidBody].velocity == approx((1, 0, 0), abs=1e-5)
    assert roller[RigidBody].angular_velocity == approx((0, 0, 1), abs=1e-5)


def levels_of(world):
    return world.storage.scratch(solver_of).level[world.storage.store(RigidBody).rows]


def test_a_coin_on_a_heap_takes_no_more_substeps_and_stays_on_top(physics):
    app, world = physics(sleep=False)
    world.spawn(Collider(Plane()))
    for x, z in np.ndindex(6, 6):
        world.spawn(Transform((x, 0.5, z)), RigidBody(), Collider(Box(1)))
    coin = world.spawn(Transform((2, 1.05, 2)), RigidBody(), Collider(Cylinder(0.012, 0.002), density=8000))
    app.tick(90)
    assert not levels_of(world).any()
    assert coin[Transform].position[1] == approx(1.001, abs=0.16 * 0.002 + 2e-4)


@seeds
def test_a_heavy_block_that_friction_holds_is_no_load_on_a_light_one_just_downhill(physics, seed):
    heading = Rotation.from_euler("y", np.random.default_rng(seed).uniform(0, 360), degrees=True)
    app, world = physics(gravity=heading.apply((G * 0.866, -G * 0.5, 0)), sleep=False)
    world.spawn(Collider(Plane(), friction=3))
    for x, size in ((-2, (4, 0.5, 4)), (0.201, (0.4, 0.1, 0.4))):
        pose = Transform(heading.apply((x, size[1] / 2, 0)), heading.as_quat())
        light = world.spawn(pose, RigidBody(), Collider(Box(size), friction=3))
    app.tick(90)
    assert np.linalg.norm(light[Transform].position[::2]) == approx(0.201, abs=5e-4)
    assert not levels_of(world).any()


def test_max_substeps_caps_the_level(physics):
    levels = []
    for cap in (8192, 8):
        app, world = physics(max_substeps=cap, sleep=False)
        world.spawn(Collider(Plane()))
        for y, mass in ((0.5, 1), (1.5, 500)):
            world.spawn(Transform((0, y, 0)), RigidBody(mass=mass), Collider(Box(1)))
        app.tick(30)
        levels.append(levels_of(world).max())
    assert levels[0] > 2 and levels[1] == 2
