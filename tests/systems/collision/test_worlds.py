"""Seams and tunnelling, through the whole pipeline."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, ForceAccumulator, RigidBody, Settings, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Plane, Sphere
from polhode.systems import Collider, ContactBegin, Part, PhysicsPlugin

CUBE = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
KINDS = ("sphere", "capsule", "box", "cylinder", "cone", "hull")
LYING = Rotation.from_euler("x", 90, degrees=True)


def new_app(gravity=-9.81):
    app = App(PhysicsPlugin())
    app.world.resource(Settings).gravity = (0, gravity, 0)
    return app


def lay_floor(world, kind, side):
    cells = [(side * x, -side / 2, side * z) for x in range(-2, 14) for z in range(-6, 7)]
    if kind == "bodies":
        for cell in cells:
            world.spawn(Transform(position=cell), Collider(Box(side)))
    elif kind == "parts":
        world.spawn(Collider([Part(Box(side), position=cell) for cell in cells]))
    elif kind == "closed cubes in one mesh":
        cube = Hull(CUBE, scale=side)
        triangles = [cube.triangles + 8 * k for k in range(len(cells))]
        world.spawn(
            Collider(
                Mesh(np.concatenate([cube.vertices + cell for cell in cells]), np.concatenate(triangles))
            )
        )
    else:
        for x in range(0, 16, 4):
            world.spawn(
                Transform(position=(side * x, 0, 0)),
                Collider(Heightfield(np.zeros((13, 5)), (4 * side, 12 * side))),
            )


FLOORS = ("bodies", "parts", "closed cubes in one mesh", "heightfields")


def crossings(floor, kind, seed=None):
    """Yields each tick's change from the first velocity, as shares of it: ahead, and to the side."""
    rng = np.random.default_rng(seed or len(floor + kind))
    for _ in range(3):
        size, heading, drop = 10 ** rng.uniform(-1.3, 0.3), rng.uniform(-0.3, 0.3), rng.choice([0, 0.02])
        side, speed = size * 10 ** rng.uniform(-0.3, 0.6), 10 ** rng.uniform(-0.3, 1.3)
        shape = {
            "sphere": Sphere(size / 2),
            "capsule": Capsule(size / 2, 2 * size),
            "box": Box(size),
            "cone": Cone(size / 2, size),
            "hull": Hull(CUBE, scale=size),
        }.get(kind, Cylinder(size / 2, size))
        rolls = kind in ("sphere", "capsule", "wheel")
        yaw = Rotation.from_euler("y", heading)
        pose = yaw * LYING if rolls else Rotation.from_euler("y", rng.choice([0, rng.uniform(0, 7)]))
        app, velocity = new_app(), yaw.apply((speed, 0, 0))
        lay_floor(app.world, floor, side)
        body = app.world.spawn(
            Transform(
                position=(0, size / 2 + drop, side * rng.choice([0.5, rng.random()])), rotation=pose.as_quat()
            ),
            RigidBody(velocity=velocity, angular_velocity=yaw.apply((0, 0, -2 * rolls * speed / size))),
            Collider(shape, friction=0.5 * rolls),
        )
        for tick in range(min(90, int(10 * side / speed * 60))):
            app.tick()
            now = np.array(body[RigidBody].velocity)
            if tick >= 12 or not rolls:  # on landing, a roller's contacts share the load unevenly for a while
                yield np.abs(yaw.inv().apply(now - velocity)[::2]) / speed
            assert tick < 12 or abs(now[1]) < 0.01, (size, side, speed, drop, tick)


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("kind", [*KINDS, "wheel"])
def test_nothing_trips_on_the_seams_of_a_flat_floor(floor, kind):
    assert max(ahead for ahead, _ in crossings(floor, kind)) < 2e-3


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("kind", [*KINDS, "wheel"])
def test_nothing_is_turned_aside_by_the_seams_of_a_flat_floor(floor, kind):
    assert max(aside for _, aside in crossings(floor, kind)) < 2e-3


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("seed", [103, 105, 110])
def test_a_wheel_keeps_its_line_as_it_lands_and_crosses_seams_aslant(floor, seed):
    assert np.max(list(crossings(floor, "wheel", seed))) < 2e-3


def test_a_lip_between_two_bodies_stops_a_crate_and_a_ramp_lifts_it():
    rng = np.random.default_rng(0)
    for _ in range(10):
        lip, speed = rng.uniform(0.02, 0.05), rng.uniform(0.5, 1.5)
        wedge = Hull([(x, y, z) for x, y in ((0, 0), (4, 0), (4, 0.4)) for z in (-2, 2)])
        app = new_app()
        app.world.spawn(Collider(Plane()))
        app.world.spawn(Transform(position=(2, lip - 0.5, 0)), Collider(Box((4, 1, 4))))
        app.world.spawn(Transform(position=(0, 0, 9)), Collider(wedge))
        stopped, lifted = (
            app.world.spawn(
                Transform(position=(-0.7, 0.5, z)),
                RigidBody(velocity=(v, 0, 0)),
                Collider(Box(1), friction=0),
            )
            for z, v in ((0, speed), (9, 3 * speed))
        )
        app.tick(40)
        assert stopped[Transform].position[0] < -0.3
        assert lifted[RigidBody].velocity[0] > 0.9 * 3 * speed - 0.6
        assert lifted[Transform].position[1] > 0.51


def build_room(world, kind):
    if kind == "mesh":
        room = Hull(CUBE, scale=4)
        world.spawn(Collider(Mesh(room.vertices, room.triangles), restitution=1))
        return
    for axis in np.concatenate([np.eye(3), -np.eye(3)]):
        world.spawn(Transform(position=axis * 2.005), Collider(Box(4.1 - 4.09 * abs(axis)), restitution=1))


def scatter(world, narrow, rng, speed):
    places = (np.indices((3, 2, 2)).reshape(3, -1).T - (1, 0.5, 0.5)) * 1.2
    return [
        world.spawn(
            Transform(position=place, rotation=Rotation.random(rng=rng).as_quat()),
            RigidBody(velocity=rng.normal(size=3) * speed, angular_velocity=rng.normal(size=3) * speed / 3),
            Collider(narrow.shape(kind, rng, 10 ** rng.uniform(-1.5, -0.2))),
        )
        for place, kind in zip(places, KINDS * 2, strict=True)
    ]


@pytest.mark.parametrize("room", ["mesh", "thin walls"])
@pytest.mark.parametrize("speed", [10, 100, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_ricochets_and_huge_forces_take_nothing_out_of_a_closed_room(narrow, room, speed, seed):
    rng, app = np.random.default_rng(speed + seed), new_app()
    build_room(app.world, room)
    bodies = scatter(app.world, narrow, rng, speed)
    for tick in range(120):
        kicked = bodies[tick % len(bodies)]
        kicked[ForceAccumulator].apply(rng.normal(size=3) * kicked[RigidBody].mass * speed * 30)
        app.tick()
        assert np.abs(app.world.query(Transform, RigidBody)[Transform].position).max() < 2.1, tick


@pytest.mark.parametrize("floor", [Box((9, 0.01, 9)), Heightfield(np.zeros((4, 4)), 9)], ids=repr)
@pytest.mark.parametrize("pusher", ["dynamic", "kinematic"])
def test_a_light_body_is_not_pressed_through_the_floor(floor, pusher):
    for speed in (0.5, 5, 50):
        app = new_app()
        app.world.spawn(Collider(floor))
        light = app.world.spawn(
            Transform(position=(0.1, 0.06, 0.2)), RigidBody(), Collider(Box(0.1), density=1)
        )
        app.world.spawn(
            Transform(position=(0, 1.2, 0)), RigidBody(kind=pusher, velocity=(0, -speed, 0)), Collider(Box(2))
        )
        for _ in range(60):
            app.tick()
            x, y, z = light[Transform].position
            assert y > 0 or max(abs(x), abs(z)) > 4.5


def test_a_fast_kinematic_wall_does_not_pass_through_a_body(narrow):
    rng = np.random.default_rng(1)
    for kind in KINDS:
        app, speed = new_app(0), 10 ** rng.uniform(1, 2.5)
        wall = app.world.spawn(
            RigidBody(kind="kinematic", velocity=(speed, 0, 0)), Collider(Box((0.01, 900, 900)))
        )
        pose = Transform(position=(rng.uniform(0.3, 1), 0, 0), rotation=Rotation.random(rng=rng).as_quat())
        body = app.world.spawn(pose, RigidBody(), Collider(narrow.shape(kind, rng, 0.1)))
        app.tick(20)
        assert body[Transform].position[0] > wall[Transform].position[0]


def test_a_near_miss_leaves_the_path_straight_and_posts_no_event(narrow):
    rng = np.random.default_rng(2)
    for kind in KINDS * 3:
        app, speed, events = new_app(0), 10 ** rng.uniform(0, 2.5), []
        app.on(ContactBegin)(lambda *given, events=events: events.append(given))
        body = narrow.Body(
            narrow.shape(kind, rng, 10 ** rng.uniform(-2, 0)), rotation=Rotation.random(rng=rng)
        )
        height = 0.5 + body.height(np.array([0, -1.0, 0])) + rng.uniform(0.001, 0.01)
        app.world.spawn(Collider(Box(1)))
        pose = Transform(
            position=(-1.5 - rng.random() * speed / 60, height, 0), rotation=body.rotation.as_quat()
        )
        flyer = app.world.spawn(pose, RigidBody(velocity=(speed, 0, 0)), Collider(body.shape))
        app.tick(2 + int(180 / speed))
        assert np.allclose(flyer[RigidBody].velocity, (speed, 0, 0), atol=1e-5 * speed)
        assert not events
