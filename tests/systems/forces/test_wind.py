import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.ecs import App, RigidBody, StateDerivative, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Mesh, Sphere
from polhode.systems import Collider, Part, PhysicsPlugin, Wind, wind_at

AIR, G = 1.225, 9.81
INTEGRATORS = ["symplectic", "euler", "semi_implicit", "rk4"]
ROCK = Hull(np.random.default_rng(0).normal(size=(12, 3)) + 1)
BOULDER = Hull(Rotation.random(200, rng=1).apply((1, 0, 0)) * (1, 2, 0.7))
BALL = Rotation.random(20_000, rng=2).apply((1, 0, 0))
RIM = np.array([(np.cos(a), 0, np.sin(a)) for a in np.linspace(0, 2 * np.pi, 500)])
UP = np.array([0, 1.0, 0])


def airy(*winds, **settings):
    app = App(PhysicsPlugin())
    for name, value in ({"gravity": (0, 0, 0), "sleep": False} | settings).items():
        setattr(app.world.settings, name, value)
    for wind in winds:
        app.world.spawn(wind)
    return app


def shadow(points, direction):
    """The area and centroid of a convex shape's shadow."""
    axes = np.linalg.svd([direction])[2][1:]
    flat = points @ axes.T
    a = flat[ConvexHull(flat).vertices]
    b = np.roll(a, -1, axis=0)
    areas = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    return areas.sum(), areas @ (a + b) / (3 * areas.sum()) @ axes


@pytest.mark.parametrize(
    ("shape", "points", "tolerance"),
    [
        (Sphere(0.5), 0.5 * BALL, 1e-3),
        (Box((1, 2, 3)), (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * (1, 2, 3), 1e-6),
        (Capsule(0.5, 3), np.vstack([0.5 * BALL + UP, 0.5 * BALL - UP]), 1e-3),
        (Cylinder(0.5, 2), np.vstack([0.5 * RIM + UP, 0.5 * RIM - UP]), 1e-3),
        (Cone(0.8, 2), np.vstack([0.8 * RIM - UP, UP]), 5e-3),
        (ROCK, ROCK.vertices, 1e-6),
        (Mesh(ROCK.vertices, ROCK.triangles), ROCK.vertices, 1e-6),
        (BOULDER, BOULDER.vertices, 3e-2),
    ],
)
def test_drag_acts_on_the_shadow_of_every_shape(shape, points, tolerance):
    flow = np.array([2.0, -3, 6])
    app, bodies = airy(Wind(flow), integrator="euler"), []
    within = Rotation.random(rng=3)
    part = Part(shape, rotation=within.as_quat(), position=(1, 2, 3), density=1e9)
    for k, turn in enumerate(Rotation.random(11, rng=4)):
        pose = Transform(position=(50 * k, 0, 0), rotation=turn.as_quat())
        bodies.append((turn, app.world.spawn(pose, RigidBody(drag_coefficient=1.3), Collider(part))))
    app.tick()
    for turn, body in bodies:
        area, centroid = shadow((turn * within).apply(points - shape.mass_properties().center_of_mass), flow)
        force = AIR / 2 * 1.3 * area * 7 * flow
        assert body[StateDerivative].force == pytest.approx(force, rel=tolerance)
        margin = tolerance * np.linalg.norm(force)
        assert body[StateDerivative].torque == pytest.approx(np.cross(centroid, force), abs=margin)


def test_a_tail_gives_torque_and_a_sensor_gives_none():
    app = airy(Wind((10, 0, 0)), integrator="euler")
    tail = Part(Box((0.01, 1, 1)), position=(0, 0, 2), density=1e-9)
    parts = [Part(Sphere(0.1), density=1e9), tail, Part(Sphere(5), position=(0, 9, 0), sensor=True)]
    body = app.world.spawn(RigidBody(drag_coefficient=1), Collider(parts))
    app.tick()
    assert body[StateDerivative].torque == pytest.approx((0, AIR * 100, 0), abs=1e-6)


def test_a_spinning_plate_is_braked_as_strip_theory_says():
    app = airy(Wind(), integrator="euler")
    plate = Collider(Box((2, 10, 1e-3)), density=1e6)
    body = app.world.spawn(RigidBody(angular_velocity=(0, 3, 0), drag_coefficient=1), plate)
    app.tick()
    strips = AIR / 2 * 10 * 2**4 / 32 * 3**2
    assert body[StateDerivative].torque == pytest.approx((0, -strips, 0), rel=0.1, abs=1e-9)


@pytest.mark.parametrize("integrator", INTEGRATORS)
@pytest.mark.parametrize("mass", [1e-7, 1e-4, 1e-2])
def test_light_bodies_reach_their_terminal_speed_from_below(integrator, mass):
    app = airy(Wind(), gravity=(0, -G, 0), integrator=integrator)
    body = app.world.spawn(RigidBody(mass=mass, linear_damping=3), Collider(Sphere(0.25)))
    terminal = np.roots([AIR / 2 * 0.47 * np.pi / 16, 3 * mass, -mass * G]).max()
    for _ in range(90):
        app.tick()
        assert 0 < -body[RigidBody].velocity[1] < terminal * 1.001
    assert -body[RigidBody].velocity[1] == pytest.approx(terminal, rel=1e-6)


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_no_shape_or_lightness_is_flung(integrator):
    rng = np.random.default_rng(5)
    app = airy(Wind((40, 0, 0)), integrator=integrator)
    shapes = [Sphere(0.2), Box((1, 0.001, 0.5)), Capsule(0.02, 1), Cylinder(0.3, 0.01), Cone(0.2, 1), ROCK]
    for k in range(48):
        parts = [Part(shapes[k % 6], density=10 ** rng.uniform(-3, 1))]
        parts += [Part(shapes[k % 5], position=rng.normal(size=3), density=10 ** rng.uniform(-3, 1))] * (
            k > 23
        )
        pose = Transform(position=(0, 500 * k, 0), rotation=Rotation.random(rng=rng).as_quat())
        app.world.spawn(pose, RigidBody(angular_velocity=rng.normal(size=3) * 10), Collider(parts))
    bodies = app.world.query(RigidBody)[RigidBody]

    def energy():
        """As the air sees it, in which drag can only take energy away."""
        moving = bodies.mass * ((bodies.velocity - (40, 0, 0)) ** 2).sum(axis=1)
        return np.array(moving + (bodies.angular_velocity * bodies.angular_momentum).sum(axis=1))

    start = energy()
    for _ in range(60):
        app.tick()
        assert (energy() <= start).all()
    assert (energy() < 0.3 * start).all()


@pytest.mark.parametrize(("integrator", "limit", "gain"), [("symplectic", 3e-3, 3), ("rk4", 1e-6, 12)])
def test_a_lob_through_a_crosswind_converges_at_the_integrators_order(integrator, limit, gain):
    wind, k = np.array([0, 0, 4.0]), AIR / 2 * 0.47 * np.pi * 0.02**2 / 0.0027

    def rates(_, s):
        return [*s[3:], *(k * np.linalg.norm(wind - s[3:]) * (wind - s[3:]) - G * UP)]

    exact = solve_ivp(rates, (0, 1), [0, 0, 0, 10, 6, 0], "DOP853", rtol=1e-13, atol=1e-13).y[:3, -1]
    errors = []
    for rate in (60, 120):
        app = airy(Wind(wind), gravity=(0, -G, 0), integrator=integrator, tick_rate=rate)
        ball = app.world.spawn(RigidBody(mass=0.0027, velocity=(10, 6, 0)), Collider(Sphere(0.02)))
        app.tick(rate)
        errors.append(np.linalg.norm(ball[Transform].position - exact))
    assert errors[0] < limit
    assert errors[0] > gain * errors[1]


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_backspin_lifts_and_adds_no_speed(integrator):
    app = airy(Wind(), integrator=integrator)
    motion = {"velocity": (10, 0, 0), "angular_velocity": (0, 0, 200)}
    ball = app.world.spawn(
        RigidBody(**motion, mass=0.4, magnus=0.8, drag_coefficient=0), Collider(Sphere(0.1))
    )
    app.tick(60)
    angle = 0.8 * AIR / 2 * np.pi * 0.1**3 * 200 / 0.4
    assert ball[RigidBody].velocity == pytest.approx((10 * np.cos(angle), 10 * np.sin(angle), 0), rel=1e-4)
    assert np.linalg.norm(ball[RigidBody].velocity) == pytest.approx(10, rel=1e-9)


def test_regions_add_and_turn_and_without_wind_there_is_no_air():
    app = airy()
    ball = app.world.spawn(
        Transform(position=(99, 0, 0)), RigidBody(velocity=(9, 0, 0)), Collider(Sphere(0.1))
    )
    app.tick(5)
    assert ball[RigidBody].velocity[0] == pytest.approx(9, rel=1e-15)
    assert not wind_at(app.world, (0, 0, 0)).any()
    turn = Rotation.from_euler("y", 90, degrees=True).as_quat()
    fan = app.world.spawn(Transform(position=(0, 5, 0), rotation=turn), Wind((0, 3, 0), size=(10, 2, 2)))
    app.tick(5)
    assert ball[RigidBody].velocity[0] < 8.999
    app.world.spawn(Wind((1, 0, 0)))
    points = [(0, 5, 4), (4, 5, 0), (0, 0, 0)]
    assert wind_at(app.world, points).tolist() == [[1, 3, 0], [1, 0, 0], [1, 0, 0]]
    fan[Transform].position = (0, 0, 0)
    fan[Wind].velocity = (0, 7, 0)
    assert wind_at(app.world, points).tolist() == [[1, 0, 0], [1, 0, 0], [1, 7, 0]]
    with pytest.raises(ValueError, match="points"):
        wind_at(app.world, (1, 2))


def test_gusts_are_bounded_seeded_and_drift_downwind():
    points = np.random.default_rng(6).uniform(-500, 500, (4000, 3))

    def gusts(seed, own_seed=0, ticks=0, at=points):
        app = airy(Wind((8, 0, 0), gust=3, seed=own_seed), seed=seed)
        app.tick(ticks)
        return wind_at(app.world, at) - (8, 0, 0)

    assert 2 < np.linalg.norm(gusts(1), axis=1).max() <= 3
    assert gusts(1).mean(axis=0) == pytest.approx((0, 0, 0), abs=0.1)
    assert np.array_equal(gusts(1), gusts(1))
    assert min(np.abs(gusts(1) - other).mean() for other in (gusts(2), gusts(1, 1), gusts(1, ticks=60))) > 0.2
    assert np.corrcoef(gusts(1)[:, 0], gusts(1, ticks=60, at=points + np.array([8, 0, 0]))[:, 0])[0, 1] > 0.7


def test_bodies_feel_the_sampled_wind_in_any_company_on_any_threads_and_after_a_restore():
    def make():
        app = airy(Wind((8, 0, 0), gust=5), Wind((0, 4, 0), size=(900, 9, 9)), integrator="euler")
        for k in range(500):
            shape = ROCK if k % 50 == 9 else Sphere(1)
            app.world.spawn(Transform(position=(9 * k, 0, 0)), RigidBody(mass=1e12), Collider(shape))
        return app

    app = make()
    bodies = app.world.query(RigidBody, Transform, StateDerivative)
    flow = wind_at(app.world, bodies[Transform].position)
    app.tick()
    balls = np.arange(500) % 50 != 9
    expected = AIR / 2 * 0.47 * np.pi * np.linalg.norm(flow, axis=1, keepdims=True) * flow
    assert np.array(bodies[StateDerivative].force)[balls] == pytest.approx(expected[balls], rel=1e-9)
    saved, other = app.snapshot(), App(PhysicsPlugin(), threads=2)
    other.restore(saved)
    app.tick(5)
    other.tick(5)
    assert app.hash() == other.hash()
