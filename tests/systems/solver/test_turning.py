"""Contacts that turn within a tick: tops, coins, rocking toys and roundabouts, against closed forms."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Plane, Sphere
from polhode.systems import Collider, Joint, Motor, Part

G = 9.81
UP = np.array([0.0, 1.0, 0.0])


def precess(physics, shape, tilt, height, lever, spin, sense=1):
    """The floor's push m g has this lever: I₁ Ω² cos θ sin θ − I₃ ω Ω sin θ + m g lever = 0.

    Returns the errors of Ω, of the tilt and of the energy after five seconds.
    """
    app, world = physics()
    world.spawn(Collider(Plane(), friction=0))
    rotation = Rotation.from_euler("z", tilt + np.pi * (sense < 0))
    top = world.spawn(Transform((0, height, 0), rotation.as_quat()), RigidBody(), Collider(shape, friction=0))
    body, pose, axis = top[RigidBody], top[Transform], rotation.apply(sense * UP)
    across, along = np.diag(body.inertia)[:2] / body.mass
    roots = np.roots([across * np.cos(tilt), -along * spin, G * lever / np.sin(tilt)])
    rate = min(roots.real, key=abs)
    body.angular_velocity = rate * UP + (spin - rate * np.cos(tilt)) * axis
    pose.position += (height - body.world_center[1]) * UP

    def energy():
        return body.kinetic_energy + body.mass * G * body.world_center[1]

    start, axes = energy(), [axis]
    for _ in range(300):
        app.tick()
        axes.append(Rotation.from_quat(pose.rotation).apply(sense * UP))
    x, y, z = np.transpose(axes)
    turned = np.unwrap(np.arctan2(x, z))
    return (turned[-1] - turned[0]) / (5 * rate) - 1, abs(np.arccos(y) - tilt).max(), energy() / start - 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tip", ["round", "sharp"])
def test_a_top_precesses_at_its_rate_and_keeps_its_energy(physics, tip, seed):
    rng = np.random.default_rng(seed)
    size, tilt = rng.uniform(0.04, 0.3), rng.uniform(0.2, 0.6)
    if tip == "round":
        shape, reach, rounding, sense = Capsule(size, 3 * size), size / 2, size, 1
    else:
        shape, reach, rounding, sense = Cone(size, size), 0.75 * size, 0, -1
    spin, height = rng.uniform(25, 40) / np.sqrt(size), rounding + reach * np.cos(tilt)
    rate, lean, energy = precess(physics, shape, tilt, height, reach * np.sin(tilt), spin, sense)
    assert (rate, lean, energy) == (approx(0, abs=0.03), approx(0, abs=0.03), approx(0, abs=0.003))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spin", [0, 30])
def test_a_leaning_disc_goes_round_on_its_rim(physics, spin, seed):
    rng = np.random.default_rng(seed)
    radius, tilt = rng.uniform(0.3, 0.6), rng.uniform(0.7, 1)
    half, (sine, cosine) = radius / 20, (np.sin(tilt), np.cos(tilt))
    height, lever = radius * sine + half * cosine, half * sine - radius * cosine
    rate, lean, energy = precess(physics, Cylinder(radius, 2 * half), tilt, height, lever, spin)
    assert (rate, lean, energy) == (approx(0, abs=0.03), approx(0, abs=0.03), approx(0, abs=0.02))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rolls_on", ["ball", "wheel"])
def test_a_roly_poly_toy_rocks_at_its_period_and_gains_nothing(physics, rolls_on, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(sleep=False)
    radius, lean = rng.uniform(0.1, 0.5), 0.2
    low, moment = rng.uniform(0.2, 0.5) * radius, 0.3 * radius**2
    shape = Sphere(radius) if rolls_on == "ball" else Cylinder(radius, radius)
    world.spawn(Collider(Plane(), friction=1))
    rotation = Rotation.from_euler("xz", (np.pi / 2, lean))
    toy = world.spawn(
        Transform((0, radius, 0), rotation.as_quat()),
        RigidBody(mass=1, center_of_mass=(0, 0, low), inertia=(moment,) * 3),
        Collider(shape, friction=1),
    )
    rolled = []
    for _ in range(600):
        app.tick()
        rolled.append(toy[Transform].position[0] / radius - lean)
    assert np.abs(rolled[-150:]).max() == approx(lean, rel=0.03)
    crossings = np.flatnonzero(np.diff(np.sign(rolled)))
    period = 2 * np.pi * np.sqrt((moment + (radius - low) ** 2) / (G * low))
    assert np.diff(crossings).mean() / 30 == approx(period, rel=0.02)


@pytest.mark.parametrize("shape", [Capsule(0.05, 0.3), Cylinder(0.04, 1)], ids=["capsule", "pipe"])
@pytest.mark.parametrize("speed", [10, 30])
def test_a_rod_rolls_straight_on_however_fast(physics, shape, speed):
    app, world = physics()
    world.spawn(Collider(Plane(), friction=0.8))
    rod = world.spawn(
        Transform((0, shape.radius, 0), Rotation.from_euler("x", np.pi / 2).as_quat()),
        RigidBody(velocity=(speed, 0, 0), angular_velocity=(0, 0, -speed / shape.radius)),
        Collider(shape, friction=0.8),
    )
    app.tick(300)
    far, high, aside = rod[Transform].position
    assert far == approx(5 * speed, abs=0.005)
    assert high == approx(shape.radius, abs=0.001)
    # Nothing restores its heading, and single precision lets about a millionth of its spin turn it.
    assert abs(aside) < 0.5 * far * (1e-6 * far / shape.radius)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("driven_by", ["the game", "a motor"])
def test_a_crate_keeps_its_place_on_a_roundabout(physics, driven_by, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    rate, out, kind = (
        rng.uniform(0.5, 2),
        rng.uniform(0.8, 1.5),
        "dynamic" if driven_by == "a motor" else "kinematic",
    )
    turning = {"angular_velocity": (0, rate, 0)}
    disc = world.spawn(
        Transform((0, -0.1, 0)), RigidBody(kind=kind, **turning), Collider(Cylinder(3, 0.2), friction=1)
    )
    if kind == "dynamic":
        world.spawn(Joint("hinge", b=disc, axis=UP, motor=Motor(speed=rate)))
    crate = world.spawn(
        Transform((out, 0.1, 0)),
        RigidBody(velocity=(0, 0, -out * rate), **turning),
        Collider(Box(0.2), friction=1),
    )
    app.tick(1200)
    place = Rotation.from_quat(disc[Transform].rotation).inv().apply(np.array(crate[Transform].position))
    assert place == approx((out, 0.1, 0), abs=0.003)


def part(shape, position=(0, 0, 0), rotation=(0, 0, 0, 1)):
    return Part(shape, position=position, rotation=rotation, friction=2)


ALONG_Z, ALONG_X = (Rotation.from_euler(axis, np.pi / 2).as_quat() for axis in "xz")
WEIGHT = part(Box((0.2, 0.1, 0.1)), position=(0, -0.6, 0))
SPIKE = Hull([(0, 0, 0), (0.02, 0.1, 0), (-0.01, 0.1, 0.02), (-0.01, 0.1, -0.02)])
ROCKERS = {  # what stands still, with its top at the origin, and what rocks on it
    "a plank on a log": (
        [part(Cylinder(0.5, 2), (0, -0.5, 0), ALONG_Z)],
        [part(Box((1.5, 0.05, 0.4)), (0, 0.025, 0))],
    ),
    "a plank on a ball": ([part(Sphere(0.4), (0, -0.4, 0))], [part(Box((1, 0.1, 1)), (0, 0.05, 0))]),
    "a hanger on a peg": (
        [part(Capsule(0.02, 1), (0, -0.02, 0), ALONG_Z)],
        [part(Box((0.4, 0.04, 0.04)), (0, 0.02, 0)), WEIGHT],
    ),
    "a hook on a peg": (
        [part(Capsule(0.02, 1), (0, -0.02, 0), ALONG_Z)],
        [part(Capsule(0.02, 0.4), (0, 0.02, 0), ALONG_X), WEIGHT],
    ),
    "an axle on rails": (
        [part(Box((2, 0.1, 0.05)), (0, -0.05, z)) for z in (-0.3, 0.3)],
        [part(Cylinder(0.02, 0.8), (0, 0.02, 0), ALONG_Z), part(Sphere(0.1), (0, -0.5, 0))],
    ),
    "a toy on its point": (
        [part(Box((0.1, 0.1, 0.1)), (0, -0.05, 0))],
        [
            part(SPIKE),
            *(
                part(Box(0.08), (0.3 * np.cos(a), -0.2, 0.3 * np.sin(a)))
                for a in np.arange(3) * 2 * np.pi / 3
            ),
        ],
    ),
}


@pytest.mark.parametrize("name", ROCKERS)
def test_what_rocks_on_a_pivot_keeps_its_swing(physics, name):
    app, world = physics(sleep=False)
    still, rocking = ROCKERS[name]
    for each in still:
        world.spawn(Collider([each]))
    body = world.spawn(Transform(), RigidBody(), Collider(rocking))[RigidBody]
    body.angular_velocity, body.velocity = (0, 0, 0.6), np.cross((0, 0, 0.6), body.world_center)
    start, energies = body.kinetic_energy, []
    for _ in range(900):
        app.tick()
        energies.append(body.kinetic_energy)
    assert max(energies[-240:]) == approx(start, rel=0.03)


@pytest.mark.parametrize("rate", [2, 9])
def test_a_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate(physics, rate):
    (app, world), radius, place, velocity = physics(), 0.05, np.array([0.15, 0.05, 0]), np.array([0, 0, 0.1])
    turntable = RigidBody(kind="kinematic", angular_velocity=rate * UP)
    world.spawn(Transform((0, -0.1, 0)), turntable, Collider(Cylinder(3, 0.2), friction=1))
    spin = np.cross(UP, velocity - np.cross(rate * UP, place)) / radius
    ball = world.spawn(
        Transform(place),
        RigidBody(velocity=velocity, angular_velocity=spin),
        Collider(Sphere(radius), friction=1),
    )
    app.tick(600)
    expected = Rotation.from_rotvec(10 * 2 / 7 * rate * UP).apply(velocity)
    assert ball[RigidBody].velocity == approx(expected, abs=0.002)
