import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Plane, Sphere
from polhode.systems import Character, Collider, Part, PhysicsPlugin, Platform, cast_ray, closest_point

STANDING = 0.91  # half its height, and its skin


def turned(x=0, y=0, z=0):
    return Rotation.from_euler("xyz", (x, y, z), degrees=True).as_quat()


def yard(floor=True):
    app = App(PhysicsPlugin())
    if floor:
        app.world.spawn(Collider(Plane()), name="floor")
    return app


def block(app, size, position, *components, rotation=(0, 0, 0, 1), **options):
    return app.world.spawn(Transform(position, rotation), Collider(Box(size), **options), *components)


def person(app, feet=(0, 0, 0), **fields):
    return app.world.spawn(Transform(np.add(feet, (0, STANDING, 0))), Character(**fields))


def follow(app, entity, seconds):
    """Its positions, and whether it was grounded, after each tick."""
    path, grounded = [], []
    for _ in range(round(seconds / app.world.dt)):
        app.tick()
        path.append(np.array(entity[Transform].position))
        grounded.append(entity[Character].grounded)
    return np.array(path), np.array(grounded)


def test_it_walks_at_the_wanted_speed_over_flush_tiles():
    app = yard(floor=False)
    for i in range(8):
        block(app, (1, 1, 9), (i, -0.5, 0))
    path, grounded = follow(app, person(app, velocity=(3, 5, 1)), 2)
    assert grounded.all() and np.allclose(path[:, 1], STANDING, atol=1e-5)
    assert np.allclose(np.diff(path, axis=0) * 60, (3, 0, 1), atol=1e-3)


def test_a_jump_is_a_parabola_and_needs_ground():
    app = yard()
    hero = person(app, jump=5.0)
    rise, _ = follow(app, hero, 0.5)
    time = np.arange(1, 31) / 60
    assert np.allclose(rise[:, 1] - STANDING, 5 * time - 9.81 / 2 * time**2, atol=1e-9)
    hero[Character].jump = 5.0
    fall, grounded = follow(app, hero, 1)
    assert fall[:, 1].max() < STANDING + 25 / 2 / 9.81 + 1e-6
    assert grounded[32:].all() and hero[Character].ground == app.world["floor"]
    assert fall[:, 1].min() == pytest.approx(STANDING, abs=1e-5)


def test_a_jump_under_a_ceiling_stops_at_the_ceiling():
    app = yard()
    block(app, (9, 0.1, 9), (0, 2.25, 0))
    path, grounded = follow(app, person(app, jump=8.0), 0.5)
    assert 2.18 < path[:, 1].max() + 0.9 <= 2.2
    assert grounded[-1]  # it fell at once, and did not cling until the jump was spent


def test_it_slides_along_a_wall_and_stops_in_a_corner():
    app = yard()
    for i in range(6):
        block(app, (1, 3, 1), (1.5, 1.5, i))
    block(app, (9, 3, 1), (0, 1.5, 5.5))
    path, _ = follow(app, person(app, velocity=np.array([1, 0, 1]) * 3 / math.sqrt(2)), 3)
    assert np.allclose(np.diff(path[30:120], axis=0) * 60, (0, 0, 2.12), atol=5e-3)
    assert np.allclose(path[-20:], (0.69, STANDING, 4.69), atol=1e-3)


@pytest.mark.parametrize("degrees", [20, 45, 70])
def test_it_comes_to_rest_in_sharp_and_blunt_corners(degrees):
    app = yard()
    for side in (-1, 1):
        app.world.spawn(
            Transform((2, 0, 0), turned(y=side * (90 - degrees))),
            Collider(Part(Plane(), rotation=turned(z=90))),
        )
    path, _ = follow(app, person(app, (0, 0, 0.1), velocity=(4, 0, 0.3)), 1.5)
    assert np.allclose(path[-20:], (2 - 0.31 / math.sin(math.radians(degrees)), STANDING, 0), atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_it_climbs_ledges_up_to_its_step_height_and_no_higher(seed):
    rng = np.random.default_rng(seed)
    radius, step = rng.uniform(0.2, 0.5), rng.uniform(0.2, 0.5)
    speed, heading = rng.choice([0.2, 1, 3, 12]), rng.uniform(-1.1, 1.1)
    velocity = speed * np.array([math.cos(heading), 0, math.sin(heading)])
    for ledge in (step * rng.uniform(0.2, 1), step, step + 0.01):
        app = yard()
        block(app, (50, ledge, 50), (25.6, ledge / 2, 0))
        hero = person(app, radius=radius, step_height=step, velocity=velocity)
        path, grounded = follow(app, hero, 1 / velocity[0])
        assert grounded.all()
        assert path[-1, 1] == pytest.approx(0.9 + radius / 30 + (ledge if ledge <= step else 0), abs=1e-3)


@pytest.mark.parametrize("speed", [1, 4, 20])
def test_it_keeps_to_stairs_up_and_down(speed):
    app = yard()
    for i in range(10):
        block(app, (20, 0.2, 4), (11 + 0.27 * i, 0.1 + 0.2 * i, 0))
    hero = person(app, velocity=(speed, 0, 0))
    up, held = follow(app, hero, 6 / speed)
    assert held.all() and up[-1, 1] == pytest.approx(2 + STANDING, abs=1e-3) and up[-1, 0] > 5.5
    hero[Character].velocity = (-speed, 0, 0)
    down, held = follow(app, hero, 6 / speed)
    assert held.all() and down[-1, 1] == pytest.approx(STANDING, abs=1e-3)


def test_it_climbs_a_bevelled_curb():
    app = yard()
    app.world.spawn(
        Collider(Hull([(x, y, z) for x, y in ((1, 0), (1.1, 0.25), (9, 0.25), (9, 0)) for z in (-2, 2)]))
    )
    path, _ = follow(app, person(app, velocity=(1, 0, 0)), 2)
    assert path[-1, 1] == pytest.approx(STANDING + 0.25, abs=1e-3)


def test_it_falls_off_a_high_ledge_without_rolling_round_it():
    app = yard()
    block(app, (2, 3, 2), (0, 1.5, 0))
    path, grounded = follow(app, person(app, (0, 3, 0), velocity=(3, 0, 0)), 1.5)
    dip = 0.31 * (1 - math.sqrt(0.5)) + 3 / 60  # to where the touch is 45° steep, and one tick's walk more
    assert path[np.argmin(grounded), 1] > 3 + STANDING - dip
    assert grounded[-1] and path[-1, 1] == pytest.approx(STANDING, abs=1e-4)


@pytest.mark.parametrize("degrees", [10, 30, 45])
def test_it_holds_on_gentle_slopes_and_walks_them_both_ways(degrees):
    app = yard(floor=False)
    app.world.spawn(Transform(rotation=turned(z=degrees)), Collider(Plane()))
    hero = person(app, (0, 0.3, 0))
    path, _ = follow(app, hero, 2)
    assert np.allclose(path[:, 0], 0, atol=1e-9) and np.ptp(path[40:, 1]) < 1e-6
    for speed in (6, -6):
        hero[Character].velocity = (speed, 0, 0)
        path, grounded = follow(app, hero, 0.5)
        assert grounded.all()
        assert np.allclose(
            np.diff(path, axis=0) * 60, (speed, speed * math.tan(math.radians(degrees)), 0), atol=1e-3
        )


@pytest.mark.parametrize("degrees", [47, 60, 85])
def test_it_slides_down_steep_slopes_and_cannot_walk_up(degrees):
    app = yard()
    app.world.spawn(Transform((2, 0, 0), turned(z=degrees)), Collider(Plane()))
    path, grounded = follow(app, person(app, velocity=(3, 0, 1)), 2)
    assert grounded.all() and np.allclose(path[:, 1], STANDING, atol=1e-3) and path[-1, 2] > 1.9
    path, grounded = follow(
        app, person(app, (1.6 + 2 / math.tan(math.radians(degrees)), 2, -5), velocity=(3, 0, 0)), 2
    )
    assert not grounded[:20].any() and path[-1, 1] == pytest.approx(STANDING, abs=1e-3)


def test_it_can_jump_out_of_a_crevice():
    app = yard(floor=False)
    for degrees in (-60, 60):
        app.world.spawn(Transform(rotation=turned(z=degrees)), Collider(Plane()))
    hero = person(app, (0.1, 1, 0))
    path, grounded = follow(app, hero, 1)
    assert grounded[-10:].all()
    hero[Character].jump = 4.0
    assert follow(app, hero, 0.4)[0][-1, 1] > path[-1, 1] + 0.7


@pytest.mark.parametrize("velocity", [(2, -2, 0), (-5, 6, 3), (0, -20, 0)])
def test_it_rides_a_lift(velocity):
    app = yard(floor=False)
    lift = block(app, (4, 0.2, 4), (0, -0.1, 0), RigidBody(kind="kinematic", velocity=velocity))
    path, grounded = follow(app, person(app), 2)
    assert grounded.all()
    assert np.allclose(path[-1] - lift[Transform].position, (0, 0.1 + STANDING, 0), atol=1e-4)


@pytest.mark.parametrize(("target", "tick_rate"), [((99, 20, 0), 60), ((9, -99, 0), 500)])
def test_it_lands_where_it_jumped_on_a_moving_platform(target, tick_rate):
    app = yard(floor=False)
    app.world.settings.tick_rate = tick_rate
    deck = block(app, (2, 0.2, 2), (0, -0.1, 0), Platform(target=target, speed=5))
    path, grounded = follow(app, person(app, jump=4.0), 1.5)
    assert not grounded[: tick_rate * 3 // 4].any() and grounded[-1]
    assert np.allclose(path[-1] - deck[Transform].position, (0, 0.1 + STANDING, 0), atol=1e-3)


def test_a_turning_platform_carries_its_rider_round():
    app = yard(floor=False)
    block(app, (8, 0.2, 8), (0, -0.1, 0), RigidBody(kind="kinematic", angular_velocity=(0, 1, 0)))
    hero = person(app, (3, 0, 0))
    path, _ = follow(app, hero, 5)
    assert np.allclose(path[-1], (3 * math.cos(5), STANDING, -3 * math.sin(5)), atol=1e-3)
    assert np.allclose(hero[Transform].matrix, Rotation.from_rotvec((0, 5, 0)).as_matrix(), atol=1e-3)


def test_a_wall_that_slides_past_does_not_carry_it_and_one_that_advances_shoves_it():
    app = yard()
    wall = block(app, (1, 3, 40), (0.81, 1.5, 0), RigidBody(kind="kinematic", velocity=(0, 0, 3)))
    hero = person(app, velocity=(1, 0, 0))
    assert np.allclose(follow(app, hero, 1)[0], (0, STANDING, 0), atol=1e-3)
    wall[RigidBody].velocity = (-4, 0, 3)
    assert np.allclose(follow(app, hero, 1)[0][-1], (-4, STANDING, 0), atol=1e-3)


def test_a_press_does_not_force_it_through_the_floor():
    app = yard(floor=False)
    block(app, (9, 0.02, 9), (0, -0.01, 0))
    block(app, (4, 1, 4), (0, 3, 0), Platform(target=(0, 1.5, 0), speed=2))
    assert follow(app, person(app), 1.5)[0][:, 1].min() > STANDING - 1e-3


def test_a_conveyor_carries_it():
    app = yard(floor=False)
    block(app, (20, 1, 2), (0, -0.5, 0), surface_velocity=(2, 0, 0))
    assert np.allclose(follow(app, person(app, velocity=(1, 0, 0)), 1)[0][-1], (3, STANDING, 0), atol=1e-4)


def test_it_never_sinks_into_rough_ground_or_what_stands_on_it():
    rng = np.random.default_rng(0)
    app = yard(floor=False)
    app.world.spawn(Collider(Heightfield(rng.random((30, 30)) * 0.9, 30)))
    for place in rng.uniform(-4, 4, (25, 3)) * (1, 0.2, 1):
        block(
            app,
            rng.uniform(0.3, 2, 3),
            place + np.array([0, 0.8, 0]),
            rotation=Rotation.random(rng=rng).as_quat(),
        )
    hero, covered = person(app, (0, 4, 0)), 0
    for _ in range(40):
        hero[Character].velocity = rng.normal(size=3) * 4 - hero[Transform].position
        hero[Character].jump = rng.choice([0.0, 5.0])
        path, _ = follow(app, hero, 0.25)
        covered += np.linalg.norm(path[-1] - path[0])
        for center in (*(path + np.array([0, 0.6, 0])), *(path - (0, 0.6, 0))):
            assert closest_point(app.world, center, exclude=hero).distance > 0.3
    assert covered > 20


def test_a_crowd_pressing_into_clutter_neither_shakes_nor_hangs_in_the_air():
    rng, app = np.random.default_rng(1), yard(floor=False)
    app.world.spawn(Collider(Heightfield(rng.random((60, 60)) * 0.6, 60)))
    shapes = [Box((1, 0.5, 2)), Sphere(0.6), Cylinder(0.5, 1), Cone(0.7, 1), Capsule(0.3, 2)]
    for i, place in enumerate(rng.uniform((-12, 0, -12), (12, 0.7, 12), (200, 3))):
        app.world.spawn(Transform(place, Rotation.random(rng=rng).as_quat()), Collider(shapes[i % 5]))
    for i in range(40):
        person(app, (i % 8 * 2.5 - 9, 2, i // 8 * 2.5 - 6), velocity=rng.normal(size=3) * 1.5)
    crowd, velocities, grounded = app.world.query(Character), [], []
    app.tick(60)
    for _ in range(180):
        app.tick()
        velocities.append(np.array(crowd[RigidBody].velocity))
        grounded.append(np.array(crowd[Character].grounded))
    reversals = (np.multiply(velocities[1:], velocities[:-1]).sum(2) < -0.01).sum(0)
    assert reversals.max() < 10 and np.diff(grounded, axis=0).sum(0).max() < 15
    assert np.any(grounded[-60:], axis=0).all()


def test_characters_block_each_other():
    app = yard()
    first, still, last = (
        person(app, (-2, 0, 0), velocity=(3, 0, 0)),
        person(app),
        person(app, (2, 0, 0), velocity=(-3, 0, 0)),
    )
    app.tick(90)
    assert np.allclose([e[Transform].position[0] for e in (first, still, last)], (-0.61, 0, 0.61), atol=1e-3)


def test_it_passes_sensors_and_layers_that_it_does_not_collide_with():
    app = yard()
    block(app, (1, 3, 3), (1, 1.5, 0), sensor=True)
    block(app, (1, 3, 3), (3, 1.5, 0), layer="fog")
    block(app, (1, 3, 3), (5, 1.5, 0), collides_with=["crates"])
    hero = person(app, velocity=(7, 0, 0))
    hero[Collider].collides_with = ["default"]
    assert follow(app, hero, 1)[0][-1, 0] == pytest.approx(7)


def test_a_launch_takes_it_off_the_ground():
    app = yard()
    hero = person(app)
    app.tick(2)
    hero[Character].free_velocity = (2, 9.81, 0)
    assert np.allclose(follow(app, hero, 1)[0][-1], (2, STANDING + 9.81 / 2, 0), atol=1e-4)


def test_its_collider_follows_its_size_and_bad_values_are_refused():
    app = yard()
    hero = person(app)
    hero[Character].height = 1.0
    app.tick(30)
    assert hero[Collider].shape == Capsule(0.3, 1.0)
    assert cast_ray(app.world, (0, 5, 0), (0, -1, 0)).point[1] == pytest.approx(1.01, abs=1e-4)
    with pytest.raises(ValueError, match="twice the radius"):
        hero[Character].radius = 0.6
    with pytest.raises(ValueError, match="static"):
        app.world.spawn(Character(), RigidBody(kind="static"))
    with pytest.raises(ValueError, match="capsule"):
        app.world.spawn(Character(), Collider(Sphere(1)))
