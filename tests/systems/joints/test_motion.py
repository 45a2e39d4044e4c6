"""Jointed bodies against closed forms, SciPy and conservation laws."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Plane
from polhode.systems import Collider, Joint, Motor, totals

G = 9.81
KINDS = ("fixed", "ball", "hinge", "slider", "distance", "spring")


def body(world, at, shape=None, rotation=(0, 0, 0, 1), **keys):
    return world.spawn(Transform(at, rotation), RigidBody(**keys), Collider(shape or Box(0.4)))


@pytest.mark.parametrize("kind", ["hinge", "ball"])
def test_a_double_pendulum_follows_scipy(physics, kind):
    def slope(_, state):  # two uniform rods of 1 kg and 1 m, with angles from the downward vertical
        a, b, u, v = state
        coupling, sine = np.cos(a - b) / 2, np.sin(a - b) / 2
        loads = -sine * v * v - 1.5 * G * np.sin(a), sine * u * u - 0.5 * G * np.sin(b)
        return u, v, *np.linalg.solve([[4 / 3, coupling], [coupling, 1 / 3]], loads)

    exact = solve_ivp(slope, (0, 1), (np.pi / 2, np.pi / 2, 0, 0), rtol=1e-10, atol=1e-12, dense_output=True)
    app, world = physics()
    upper, lower = (body(world, (x, 0, 0), Box((1, 0.01, 0.01)), mass=1) for x in (0.5, 1.5))
    world.spawn(Joint(kind, upper, anchor=(0, 0, 0), axis=(0, 0, 1)))
    world.spawn(Joint(kind, lower, upper, anchor=(1, 0, 0), axis=(0, 0, 1)))
    for _ in range(60):
        app.tick()
        a, b = exact.sol(world.time)[:2]
        tip = np.sin(a) + np.sin(b), -np.cos(a) - np.cos(b), 0
        assert lower[Transform].to_world((0.5, 0, 0)) == approx(tip, abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mass", [0.01, 7, 5000])
def test_a_hanging_load_reports_its_weight(physics, kind, mass):
    app, world = physics()
    options = {
        "slider": {"axis": (1, 0, 0)},
        "distance": {"anchor_b": (0, 0, 0)},
        "spring": {"anchor_b": (0, 0, 0), "stiffness": 100 * mass, "damping": 20 * mass},
    }.get(kind, {})
    joint = world.spawn(Joint(kind, body(world, (0, 0, 0), mass=mass), anchor=(0, 1, 0), **options))
    app.tick(180)
    assert joint[Joint].force == approx((0, mass * G, 0), abs=0.01 * mass * G)


def test_a_weld_reports_the_moment_of_a_cantilever(physics):
    app, world = physics()
    joint = world.spawn(Joint("fixed", body(world, (1, 0, 0), Box((2, 0.2, 0.2)), mass=5), anchor=(0, 0, 0)))
    app.tick(60)
    assert joint[Joint].torque == approx((0, 0, 5 * G), abs=0.01 * 5 * G)


@pytest.mark.parametrize(
    ("kind", "limited"), [*((k, False) for k in KINDS), *((k, True) for k in KINDS[1:4])]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_tumbling_pair_keeps_its_momenta_and_energy(physics, kind, seed, limited):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    a, b = (
        body(
            world,
            (x, 0, 0),
            Box(rng.uniform(0.3, 0.8, 3)),
            Rotation.random(rng=rng).as_quat(),
            velocity=rng.normal(size=3),
            angular_velocity=3 * rng.normal(size=3),
        )
        for x in (-0.5, 0.5)
    )
    options = {
        "ball": {"swing_limit": 1.8, "twist_limits": (-0.4, 0.3)},
        "hinge": {"limits": (-1, 4)},
        "slider": {"limits": (-0.3, 0.3)},
        "distance": {"anchor_b": (0.3, 0.1, 0)},
        "spring": {"anchor_b": (0.3, 0.1, 0), "stiffness": 5000},
    }.get(kind if limited or kind in KINDS[4:] else None, {})
    joint = world.spawn(Joint(kind, b, a, anchor=(-0.1, 0, 0.1), axis=rng.normal(size=3), **options))[Joint]
    before, length = totals(world), joint.travel

    def energy():
        return totals(world).energy + (kind == "spring") * 2500 * (joint.travel - length) ** 2

    app.tick(2)  # the first velocities disagree with the joint, which is an impact
    start, mass = energy(), a[RigidBody].mass + b[RigidBody].mass
    assert start < 1.005 * before.energy
    # Limits are inelastic, but cannot take the motion of the centre of mass.
    least = before.momentum @ before.momentum / (2 * mass) if limited else 0.995 * start
    for _ in range(30):
        app.tick(6)
        assert least < energy() < 1.005 * start
    after = totals(world)
    for name in ("momentum", "angular_momentum"):
        start = getattr(before, name)
        assert getattr(after, name) == approx(start, abs=1e-3 * np.linalg.norm(start))


@pytest.mark.parametrize("seed", range(4))
def test_a_ball_keeps_within_its_swing_and_twist(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    swing, twist = rng.uniform(0.3, 2), rng.uniform(0.1, 1)
    limb = body(world, (0, 0.5, 0), Capsule(0.15, 1), angular_velocity=8 * rng.normal(size=3))
    joint = world.spawn(
        Joint("ball", limb, anchor=(0, 0, 0), swing_limit=swing, twist_limits=(-twist, twist))
    )
    leans = []
    for _ in range(180):
        app.tick()
        _, y, _, w = limb[Transform].rotation
        leans.append(np.arccos(limb[Transform].matrix[1, 1].clip(-1, 1)))
        assert joint[Joint].angle == approx(2 * np.arctan(y / w))
        assert abs(joint[Joint].angle) < twist + 0.02
    assert max(leans) == approx(swing, abs=0.02)


def test_a_motor_gives_its_most_until_it_has_its_speed_and_counts_turns(physics):
    app, world = physics(space=True)
    wheel = body(world, (0, 0, 0), Cylinder(1, 0.2), mass=4)  # 2 kg·m²
    joint = world.spawn(Joint("hinge", wheel, motor=Motor(speed=6, max_force=8)))[Joint]
    app.tick(60)
    assert wheel[RigidBody].angular_velocity == approx((0, 4, 0), abs=1e-3)
    app.tick(120)
    assert joint.angle == approx(4 * 1.5**2 / 2 + 6 * 1.5, rel=1e-3)
    joint.motor = Motor(speed=-1)
    app.tick(2)
    assert wheel[RigidBody].angular_velocity[1] == approx(-1, abs=1e-4)


def test_a_servo_moves_as_a_damped_spring(physics):
    app, world = physics(space=True)
    motor = Motor(target=0.5, stiffness=80, damping=4)
    joint = world.spawn(Joint("slider", body(world, (0, 0, 0), mass=2), axis=(1, 2, 2), motor=motor))[Joint]
    rate = np.sqrt(40 - 1)
    for _ in range(20):
        app.tick(6)
        left = np.exp(-world.time) * (np.cos(rate * world.time) + np.sin(rate * world.time) / rate)
        assert joint.travel == approx(0.5 * (1 - left), abs=0.005)


@pytest.mark.parametrize("seed", range(5))
def test_a_gyroscope_precesses_level(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    radius, spin, heading = rng.uniform(0.2, 1), rng.uniform(60, 200), rng.uniform(0, 7)
    arm, pose = radius * rng.uniform(0.5, 1.5), Rotation.from_euler("zy", (-np.pi / 2, heading))
    axle, rate = pose.apply((0, 1, 0)), G * arm / (radius**2 / 2 * spin)
    motion = {"angular_velocity": spin * axle + (0, rate, 0), "velocity": np.cross((0, rate, 0), arm * axle)}
    disc = body(world, arm * axle, Cylinder(radius, radius / 5), pose.as_quat(), **motion)
    world.spawn(Joint("ball", disc, anchor=(0, 0, 0)))
    app.tick(120)
    expected = Rotation.from_euler("y", 2 * rate).apply(axle)
    assert disc[Transform].position / arm == approx(expected, abs=0.02 * 2 * rate)


@pytest.mark.parametrize("seed", range(3))
def test_a_fast_top_stays_up_and_a_still_one_falls(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    world.spawn(Collider(Plane()))
    size, lean = rng.uniform(0.1, 0.5), Rotation.from_euler("xy", (np.pi + 0.1, rng.uniform(0, 7)))
    up = lean.apply((0, -1, 0))
    tops = [
        body(world, up * size / 2 + (x, 0, 0), Cone(size, size), lean.as_quat(), angular_velocity=up * spin)
        for x, spin in ((0, 35 / np.sqrt(size)), (9, 0))
    ]
    app.tick(300)
    spun, still = (-top[Transform].matrix[1, 1] for top in tops)
    assert spun > np.cos(0.2) and still < np.cos(0.7)
