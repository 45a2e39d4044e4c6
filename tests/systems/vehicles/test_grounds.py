"""A car and what it drives on."""

import math

import numpy as np
import pytest

from polhode.ecs import ForceAccumulator, RigidBody, Stage, Transform
from polhode.geometry import Box, Heightfield, Mesh, Plane, Sphere, quaternions
from polhode.systems import Collider, Joint, Platform, Tire, Vehicle, cast_shape, totals

G, MASS = 9.81, 1200


def each(car, name):
    return [getattr(wheel, name) for wheel in car[Vehicle].wheel_states]


def tiles(world):
    for x, z in np.ndindex(4, 100):
        world.spawn(Transform((2 * x - 3.15, -0.5, 10 - 2 * z)), Collider(Box((2, 1, 2))))


def triangles(world):
    points = [(x - 4.15, 0, 10 - z) for z in range(200) for x in range(9)]
    cells = [9 * z + x for z in range(199) for x in range(8)]
    faces = [face for k in cells for face in ((k, k + 1, k + 9), (k + 1, k + 10, k + 9))]
    world.spawn(Collider(Mesh(points, faces)))


def heightfield(world):
    world.spawn(Transform((0.1, 0, -90)), Collider(Heightfield(np.zeros((201, 201)), size=(200, 200))))


@pytest.mark.parametrize("road", [tiles, triangles, heightfield])
def test_seams_give_no_bump_at_60_m_s(garage, road):
    loads = []
    for build in (road, lambda world: world.spawn(Collider(Plane()))):
        app, car = garage(ground=False)
        build(app.world)
        app.tick(180)
        car[RigidBody].velocity, car[Transform].position[2] = (0, 0, -60), 0.0003
        loads.append([app.tick() or each(car, "load") for _ in range(170)])
        assert car[Transform].position[2] < -160
    assert np.abs(np.subtract(*loads)).max() < 1e-3 * MASS * G / 4


def test_each_wheel_feels_its_own_ground(garage):
    app, car = garage(ground=False)
    ice = app.world.spawn(Transform((-5, -1, 0)), Collider(Box((10, 2, 10)), friction=0.02))
    road = app.world.spawn(Transform((5, -1, 0)), Collider(Box((10, 2, 10)), friction=0.72))
    app.world.spawn(Transform((0, 0.1, 0)), Collider(Box((9, 0.1, 9)), sensor=True))
    app.world.spawn(Transform((0, 0.1, 0)), Collider(Box((9, 0.1, 9)), collides_with=["ghosts"]))
    app.tick(60)
    assert each(car, "ground") == [ice, road, ice, road]
    assert each(car, "friction") == pytest.approx([0.2, 1.2, 0.2, 1.2])


@pytest.mark.parametrize("raft_mass", [800, 5000])
def test_driving_on_a_free_raft_keeps_the_momentum_at_zero(garage, raft_mass):
    app, car = garage(ground=False, at=(0, 0.8, 0), throttle=0.5)
    app.world.spawn(Collider(Plane(), friction=0))
    raft = app.world.spawn(Transform((0, 0.1, -5)), RigidBody(mass=raft_mass), Collider(Box((4, 0.2, 20))))
    app.tick(100)
    speed = -car[RigidBody].velocity[2]
    assert speed > 1.5 and abs(totals(app.world).momentum[2]) < 1e-3 * MASS * speed
    assert car[Vehicle].speed == pytest.approx(speed + raft[RigidBody].velocity[2], rel=0.03)


@pytest.mark.parametrize("deck_mass", [60, 300, 3000])
def test_a_weighbridge_reads_its_weight_and_they_sleep_together(garage, deck_mass):
    app, car = garage(ground=False, at=(0, 0.7, 0), brake=1)
    deck = app.world.spawn(RigidBody(mass=deck_mass), Collider(Box((3, 0.2, 5))))
    scale = app.world.spawn(Joint("fixed", deck))
    app.tick(400)
    assert scale[Joint].force[1] == pytest.approx((MASS + deck_mass) * G, rel=0.01)
    assert car[RigidBody].asleep and deck[RigidBody].asleep
    scale.despawn()
    app.tick(60)
    assert car[Transform].position[1] < -3


def test_it_stands_on_light_planks_and_flings_no_debris(garage):
    app, car = garage(ground=False, at=(0, 0.7, 0))
    app.world.spawn(Collider(Plane()))
    spots = [(x, 0.02, z) for x in (-0.85, 0.85) for z in (-1.33, 1.33)]
    planks = [
        app.world.spawn(Transform(at), RigidBody(mass=2), Collider(Box((0.5, 0.04, 0.8)))) for at in spots
    ]
    balls = [
        app.world.spawn(
            Transform((0.8 + 0.02 * k, 0.06, -6 - 3 * k)), RigidBody(mass=0.2), Collider(Sphere(0.06))
        )
        for k in range(6)
    ]
    app.tick(400)
    assert car[RigidBody].asleep and set(each(car, "ground")) == set(planks)
    assert each(car, "compression") == pytest.approx([0.1] * 4, rel=0.02)
    car[Vehicle].throttle, fastest = 0.3, 0
    for _ in range(400):
        app.tick()
        fastest = max(fastest, *(np.linalg.norm(body[RigidBody].velocity) for body in planks + balls))
    assert car[Transform].position[2] < -25 and fastest < 2 * car[Vehicle].speed


def test_it_rides_a_platform_that_starts_while_it_sleeps(garage):
    app, car = garage(ground=False, handbrake=1)
    ferry = app.world.spawn(
        Transform((0, -0.5, 0)), Platform(acceleration=2, speed=5), Collider(Box((6, 1, 8)))
    )
    app.tick(240)
    assert car[RigidBody].asleep
    place = ferry[Transform].to_local(car[Transform].position)
    ferry[Platform].target = (20, 8, -15)
    app.tick(800)
    assert ferry[Transform].position == pytest.approx((20, 8, -15))
    assert ferry[Transform].to_local(car[Transform].position) == pytest.approx(place, abs=0.01)
    assert car[RigidBody].asleep


def test_it_keeps_its_place_on_a_turntable_and_goes_with_a_conveyor(garage):
    app, car = garage(ground=False, brake=1, at=(4, 0.6, 0))
    spinning = RigidBody(kind="kinematic", angular_velocity=(0, 0.8, 0))
    table = app.world.spawn(Transform((0, -0.5, 0)), spinning, Collider(Box((20, 1, 20))))
    app.tick(300)
    place = table[Transform].to_local(car[Transform].position)
    app.tick(1200)
    assert table[Transform].to_local(car[Transform].position) == pytest.approx(place, abs=0.01)

    app, car = garage(ground={"surface_velocity": (1, 0, -2)}, brake=1)
    assert car[RigidBody].velocity == pytest.approx((1, 0, -2), abs=0.01) and abs(car[Vehicle].speed) < 0.01


def test_it_wakes_for_its_controls_and_when_its_ground_goes(garage):
    app, car = garage()
    assert car[RigidBody].asleep
    car[Vehicle].throttle = -0.5
    app.tick(120)
    assert car[Vehicle].speed < -3 and car[Vehicle].gear == -1
    car[Vehicle].throttle, car[Vehicle].brake = 0, 1
    app.tick(300)
    assert car[RigidBody].asleep
    app.world["ground"].despawn()
    app.tick(30)
    assert car[RigidBody].velocity[1] == pytest.approx(-G / 2, rel=1e-6) and each(car, "ground") == [None] * 4


def test_a_steady_push_moves_no_braked_car(garage):
    app, car = garage(brake=1, settings={"sleep": False})
    app.add_system(Stage.FORCES, lambda _: car[ForceAccumulator].apply((3000, 0, 4000)))
    app.tick(300)
    start = car[Transform].position.copy()
    app.tick(1200)
    assert np.linalg.norm(car[Transform].position - start) < 1e-4


@pytest.mark.parametrize("height", [1.5, 6])
def test_a_drop_ends_on_its_wheels_and_lower_each_bounce(garage, height):
    app, car = garage()
    rest, car[Transform].position[1] = car[Transform].position[1], height
    app.tick(round(60 * math.sqrt(2 * height / G)) + 5)
    assert max(app.tick() or car[Transform].position[1] for _ in range(300)) < rest + 0.1 * height
    assert car[Transform].position[1] == pytest.approx(rest, abs=1e-3)


def test_a_coasting_car_with_no_rolling_friction_keeps_its_speed(garage, wheels):
    app, car = garage(wheels=wheels(tire=Tire(rolling_friction=0), drive=0), speed=20)
    app.tick(600)
    assert car[Vehicle].speed == pytest.approx(20, rel=1e-4)


def test_wheels_find_jagged_ground_where_a_shape_cast_does(garage):
    rng, (app, car) = np.random.default_rng(0), garage(ground=False)
    app.world.spawn(Collider(Heightfield(rng.uniform(0, 0.15, (60, 60)), size=(18, 18))))
    touching = 0
    for _ in range(60):
        pose = car[Transform]
        pose.position = rng.uniform((-5, 0.68, -5), (5, 0.75, 5))
        pose.rotation = quaternions.from_euler(rng.uniform(-1, 1, 3) * (0.03, 3, 0.03))
        up = pose.matrix[:, 1]
        starts = [(pose.to_world(wheel.position) + 0.4 * up, wheel.radius) for wheel in car[Vehicle].wheels]
        hits = [
            cast_shape(app.world, Sphere(r), at, -up, max_distance=0.4, exclude=[car]) for at, r in starts
        ]
        app.tick()
        for hit, wheel in zip(hits, car[Vehicle].wheel_states, strict=True):
            assert (hit is None) == (wheel.ground is None)
            touching += hit is not None
            assert hit is None or [*wheel.point, *wheel.normal] == pytest.approx(
                [*hit.point, *hit.normal], abs=1e-4
            )
    assert 100 < touching < 240


@pytest.mark.parametrize(("speed", "height", "hop"), [(2, 0.2, 0.05), (40, 0.1, 0.05), (15, 0.2, 0.25)])
def test_it_mounts_a_kerb_and_is_not_launched(garage, speed, height, hop):
    app, car = garage(speed=speed)
    rest, car[Vehicle].throttle = car[Transform].position[1] + height, 0.2
    app.world.spawn(Transform((0, height / 2, -105)), Collider(Box((10, height, 200))))
    assert max(app.tick() or car[Transform].position[1] for _ in range(240)) < rest + hop
    assert car[Transform].position[1] == pytest.approx(rest, abs=0.005)
