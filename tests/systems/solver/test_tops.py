"""Tops, wheels and coins on ice, against the closed form of steady precession."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Capsule, Cone, Cylinder, Plane
from polhode.systems import Collider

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
