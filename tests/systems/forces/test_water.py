import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

from polhode.ecs import App, RigidBody, StateDerivative, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Mesh, Sphere
from polhode.systems import Collider, Part, PhysicsPlugin, Water

G = 9.81
ROCK = Hull(np.random.default_rng(0).uniform(-1, 1, (14, 3)))
ROCK_CELLS = Delaunay(ROCK.vertices)


def pool(*, integrator="symplectic", sleep=False, **options):
    app = App(PhysicsPlugin())
    app.world.settings.integrator, app.world.settings.sleep = integrator, sleep
    app.world.spawn(Transform(position=(0, -500, 0)), Water(size=(1000, 1000, 1000), **options))
    return app


@pytest.mark.parametrize(
    ("shape", "holds"),
    [
        (Sphere(0.9), lambda x, y, z: x * x + y * y + z * z < 0.81),
        (Box((1, 2, 1.5)), lambda x, y, z: (abs(x) < 0.5) & (abs(z) < 0.75)),
        (Capsule(0.5, 2), lambda x, y, z: x * x + np.maximum(abs(y) - 0.5, 0) ** 2 + z * z < 0.25),
        (Cylinder(0.7, 2), lambda x, y, z: x * x + z * z < 0.49),
        (Cone(1, 2), lambda x, y, z: np.hypot(x, z) < (1 - y) / 2),
        (ROCK, lambda *p: ROCK_CELLS.find_simplex(np.transpose(p)) >= 0),
        (
            Mesh(ROCK.vertices, ROCK.triangles[:, ::-1]),
            lambda *p: ROCK_CELLS.find_simplex(np.transpose(p)) >= 0,
        ),
    ],
)
@pytest.mark.parametrize("size", [(9, 9, 9), (1.2, 0.8, 1.5)])
def test_buoyancy_is_that_of_the_points_under_water(shape, holds, size):
    rng = np.random.default_rng(1)
    points = 2 * qmc.Sobol(3, seed=0).random(1 << 15) - 1
    points, cell = points[holds(*points.T)], 8 / (1 << 15)
    app, cases = App(PhysicsPlugin()), []
    app.world.settings.integrator = "euler"
    for k in range(6):
        turn, within, tilt = Rotation.random(3, rng=rng)
        site, middle = np.array([30.0 * k, 0, 0]), tilt.apply(rng.uniform(-0.7, 0.7, 3) - (0, size[1] / 2, 0))
        app.world.spawn(
            Transform(position=site + middle, rotation=tilt.as_quat()), Water(size=size, density=900)
        )
        part = Part(shape, position=(0, 1, 0), rotation=within.as_quat(), density=1e5)
        pose = Transform(position=site - turn.apply((0, 1, 0)), rotation=turn.as_quat())
        body = app.world.spawn(pose, RigidBody(), Collider(part))
        placed = (turn * within).apply(points)
        wet = placed[(np.abs(tilt.inv().apply(placed - middle)) < np.divide(size, 2)).all(axis=1)]
        cases.append((body, len(wet) * cell, (wet + site - body[RigidBody].world_center).sum(axis=0) * cell))
    app.tick()
    margin = 0.01 * shape.mass_properties().volume
    for body, volume, moment in cases:
        lift = body[StateDerivative].force / G + (0, body[RigidBody].mass, 0)
        assert lift / 900 == pytest.approx((0, volume, 0), abs=margin)
        assert body[StateDerivative].torque / (900 * G) == pytest.approx(
            np.cross(moment, (0, 1, 0)), abs=margin
        )


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_rafts_right_themselves_and_settle_at_their_draught(integrator):
    app, densities = pool(integrator=integrator), (2, 50, 400, 900)
    tilt = Rotation.from_euler("xz", (25, 30), degrees=True).as_quat()
    rafts = [
        app.world.spawn(
            Transform(position=(20 * k, 1, 0), rotation=tilt),
            RigidBody(),
            Collider(Box((3, 0.5, 2)), density=d),
        )
        for k, d in enumerate(densities)
    ]
    app.tick(600)
    for raft, density in zip(rafts, densities, strict=True):
        assert raft[Transform].position[1] == pytest.approx(0.25 - density / 2000, abs=1e-4)
        assert raft[Transform].matrix[1, 1] == pytest.approx(1, abs=1e-6)


def test_every_shape_at_half_density_comes_to_rest_half_under():
    app, rng = pool(), np.random.default_rng(2)
    bodies = [
        app.world.spawn(
            Transform(position=(20 * k, 1, 0), rotation=Rotation.random(rng=rng).as_quat()),
            RigidBody(),
            Collider(shape, density=500),
        )
        for k, shape in enumerate(
            [Sphere(0.3), Capsule(0.2, 2), Cylinder(0.2, 2), Cylinder(1, 0.2), Box(0.05)]
        )
    ]
    app.tick(600)
    assert [body[Transform].position[1] for body in bodies] == pytest.approx([0] * 5, abs=1e-4)
    assert [abs(body[Transform].matrix[1, 1]) for body in bodies[1:4]] == pytest.approx([0, 0, 1], abs=1e-3)


@pytest.mark.parametrize("density", [1, 500, 8000])
def test_a_ball_rises_or_sinks_at_its_terminal_speed(density):
    app = pool()
    ball = app.world.spawn(
        Transform(position=(0, -100, 0)), RigidBody(), Collider(Sphere(0.1), density=density)
    )
    terminal = np.sqrt(8 / 3 * 0.1 * G * abs(density - 1000) / (0.47 * 1000))
    for _ in range(300):
        app.tick()
        assert abs(ball[RigidBody].velocity[1]) < 1.001 * terminal
    assert ball[RigidBody].velocity[1] == pytest.approx(terminal * np.sign(1000 - density), rel=1e-4)


def test_a_current_carries_what_floats():
    app = pool(flow=(2, 0, -1))
    crate = app.world.spawn(RigidBody(), Collider(Box((1, 0.4, 1)), density=500))
    app.tick(900)
    assert crate[RigidBody].velocity == pytest.approx((2, 0, -1), abs=0.01)


def test_without_drag_a_buoy_bobs_on_at_its_natural_period():
    app, heights = pool(drag=0), []
    buoy = app.world.spawn(
        Transform(position=(0, 0.1, 0)), RigidBody(), Collider(Box((3, 1, 3)), density=500)
    )
    for _ in range(300):
        app.tick()
        heights.append(buoy[Transform].position[1])
    assert heights == pytest.approx(0.1 * np.cos(np.sqrt(2 * G) * np.arange(1, 301) / 60), abs=1e-3)
