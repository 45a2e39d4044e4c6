import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, ForceAccumulator, RigidBody, Stage, StateDerivative, Transform
from polhode.geometry import Box, Sphere
from polhode.systems import Attractor, Collider, ConstantForce, Part, PhysicsPlugin

INTEGRATORS = ["symplectic", "euler", "semi_implicit", "rk4"]


def space(**settings):
    app = App(PhysicsPlugin())
    for name, value in ({"gravity": (0, 0, 0)} | settings).items():
        setattr(app.world.settings, name, value)
    return app


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_a_standing_force_acts_until_it_is_removed(integrator):
    app = space(integrator=integrator)
    body = app.world.spawn(RigidBody(mass=2), ConstantForce((10, 0, 0)))
    deck = app.world.spawn(RigidBody(kind="kinematic"), ConstantForce((10, 0, 0)))
    app.tick(120)
    body.remove(ConstantForce)
    app.tick(10)
    assert body[RigidBody].velocity == pytest.approx((10, 0, 0))
    assert not deck[RigidBody].velocity.any()


@pytest.mark.parametrize("frame", ["world", "body"])
def test_a_force_at_a_point_turns_about_the_centre_of_mass(frame):
    app, turn = space(integrator="euler"), Rotation.random(rng=1)
    force, torque, at, center = np.random.default_rng(2).normal(size=(4, 3))
    body = app.world.spawn(
        Transform(rotation=turn.as_quat()),
        RigidBody(),
        Collider(Part(Box(1), position=center)),
        ConstantForce(force, torque, frame, at),
    )
    app.tick()
    if frame == "body":
        force, torque = turn.apply([force, torque])
    assert body[StateDerivative].force == pytest.approx(force)
    assert body[StateDerivative].torque == pytest.approx(torque + np.cross(turn.apply(at - center), force))


def test_attractors_add_fade_inside_and_spare_themselves():
    app = space(integrator="euler")
    planet = app.world.spawn(RigidBody(mass=1), Attractor(strength=64, radius=2))
    app.world.spawn(Transform(position=(4, 2, 0)), Attractor(strength=-8))
    outside = app.world.spawn(Transform(position=(4, 0, 0)), RigidBody(mass=3, gravity_scale=0.5))
    inside = app.world.spawn(Transform(position=(1, 0, 0)), RigidBody(mass=1))
    on_it = app.world.spawn(Transform(position=(4, 2, 0)), RigidBody(mass=1))
    app.tick()
    assert outside[StateDerivative].force == pytest.approx((-6, -3, 0))
    assert inside[StateDerivative].force == pytest.approx((-8, 0, 0) - 8 * np.array((3, 2, 0)) / 13**1.5)
    assert planet[StateDerivative].force == pytest.approx(-8 * np.array((4, 2, 0)) / 20**1.5)
    assert on_it[StateDerivative].force == pytest.approx(-64 * np.array((4, 2, 0)) / 20**1.5)


def test_an_orbit_closes_after_keplers_period():
    app = space(tick_rate=600 / (2 * np.pi * np.sqrt(5**3 / 400)))
    app.world.spawn(Attractor(strength=400))
    moon = app.world.spawn(Transform(position=(4, 0, 0)), RigidBody(velocity=(0, 0, np.sqrt(120))))
    app.tick(600)
    assert moon[Transform].position == pytest.approx((4, 0, 0), abs=5e-3)


@pytest.mark.parametrize("integrator", INTEGRATORS[:3])
@pytest.mark.parametrize("rate", [1e-6, 0.7, 14.9, 15.1, 200, 1e9])
def test_damping_is_exact_at_any_rate(integrator, rate):
    app = space(integrator=integrator, gravity=(0, -10, 0))
    motion = {"velocity": (5, 0, 0), "angular_velocity": (0, 4, 0)}
    body = app.world.spawn(
        RigidBody(**motion, linear_damping=rate, angular_damping=rate), Collider(Sphere(1))
    )
    app.tick(6)
    left = np.exp(-rate / 10)
    expected = (5 * left, 10 / rate * np.expm1(-rate / 10), 0)
    assert body[RigidBody].velocity == pytest.approx(expected, rel=1e-11, abs=1e-15)
    assert body[RigidBody].angular_velocity == pytest.approx((0, 4 * left, 0), rel=1e-11, abs=1e-15)


@pytest.mark.parametrize(("rate", "ticks", "tolerance"), [(2, 30, 1e-7), (1000, 25, 1e-6)])
def test_rk4_follows_mild_damping_and_survives_fierce(rate, ticks, tolerance):
    app = space(integrator="rk4", gravity=(0, -10, 0))
    body = app.world.spawn(RigidBody(velocity=(0, 5, 0), linear_damping=rate))
    app.tick(ticks)
    expected = -10 / rate + (5 + 10 / rate) * np.exp(-rate * ticks / 60)
    assert body[RigidBody].velocity[1] == pytest.approx(expected, abs=tolerance)


def test_damping_balances_a_users_force_and_can_be_set_later():
    app = space()
    body = app.world.spawn(RigidBody(mass=2))
    app.add_system(Stage.FORCES, lambda _: body[ForceAccumulator].apply((600, 0, 0), space="body"))
    app.tick(3)
    body[RigidBody].linear_damping = 100
    app.tick(30)
    assert body[RigidBody].velocity == pytest.approx((3, 0, 0))
