"""Every body takes the same path from forces to motion, and each system on it does its own job."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import ForceAccumulator, RigidBody, Settings, Stage, StateDerivative, Transform
from polhode.game import load_app
from polhode.geometry import Box, Cone, Plane, Sphere
from polhode.levels import Level
from polhode.systems import Collider, ConstantForce, Joint, Motor, Wind, add_integrator, evaluate_derivative
from polhode.systems.dynamics.custom_integrators import INTEGRATORS

K = 40.0


def heun(state, rate, derivative, h):
    return state + (rate + derivative(state + rate * h, h)) * (h / 2)


@pytest.fixture(autouse=True)
def with_heun(monkeypatch):
    field = Settings.ecs_fields["integrator"]
    for name in ("hint", "kind"):
        monkeypatch.setattr(field, name, getattr(field, name))
    monkeypatch.setitem(INTEGRATORS, "heun", heun)
    add_integrator("heun", heun)


def on_a_spring(physics, support, **settings):
    app, world = physics(space=support == "nothing", sleep=False, **settings)
    crate = world.spawn(Transform((1, 0.5, 0)), RigidBody(mass=1), Collider(Box(1), friction=0))
    if support == "ice":
        world.spawn(Collider(Plane(), friction=0))
    elif support == "slider":
        world.spawn(Joint("slider", crate, axis=(1, 0, 0)))
    app.add_system(
        Stage.FORCES, lambda _: crate[ForceAccumulator].apply((-K * crate[Transform].position[0], 0, 0))
    )
    return app, crate


@pytest.mark.parametrize("support", ["ice", "slider"])
@pytest.mark.parametrize("integrator", ["symplectic", "semi_implicit", "euler", "rk4", "heun"])
def test_a_supported_body_on_a_spring_keeps_its_energy(physics, support, integrator):
    app, crate = on_a_spring(physics, support, integrator=integrator)
    for _ in range(20):
        app.tick(17)
        assert crate[Transform].position[0] ** 2 + crate[RigidBody].velocity[0] ** 2 / K == approx(
            1, abs=0.004
        )


@pytest.mark.parametrize(
    ("support", "integrator"),
    [*((s, "symplectic") for s in ("nothing", "ice", "slider")), ("nothing", "heun")],
)
def test_it_is_second_order_whatever_supports_it(physics, support, integrator):
    errors = []
    for rate in (30, 60):
        app, crate = on_a_spring(physics, support, tick_rate=rate, integrator=integrator)
        app.tick(rate * 6 // 5)
        errors.append(abs(crate[Transform].position[0] - np.cos(np.sqrt(K) * 1.2)))
    assert errors[0] / errors[1] == approx(4, rel=0.15)


def test_a_replaced_integrator_takes_the_whole_step_for_the_free_bodies(physics):
    def euler(world):
        bodies = world.query(Transform, StateDerivative)
        bodies = bodies.where(bodies[StateDerivative].free)
        bodies[Transform].position += np.array(bodies[StateDerivative].velocity) * world.dt

    app, world = physics(space=True)
    free, held = (world.spawn(Transform((0, y, 0)), RigidBody(velocity=(1, 0, 0))) for y in (0, 5))
    world.spawn(Joint("slider", held, axis=(1, 0, 0)))
    app.replace_system("integrate", euler)
    app.tick(60)
    assert [body[Transform].position[0] for body in (free, held)] == approx([1, 1], abs=1e-5)


@pytest.mark.parametrize("integrator", ["symplectic", "semi_implicit", "euler"])
def test_the_integrator_reads_the_rates_of_the_derivative(physics, integrator):
    def halve(world):
        rates = world.query(StateDerivative)[StateDerivative]
        rates.velocity, rates.rotation_rate = np.array(rates.velocity) / 2, np.array(rates.rotation_rate) / 2

    app, world = physics(space=True, integrator=integrator)
    body = world.spawn(RigidBody(velocity=(1, 0, 0), angular_velocity=(0, 1, 0)))
    app.add_system(Stage.DERIVATIVE, halve)
    app.tick(60)
    assert body[Transform].position == approx((0.5, 0, 0))
    assert body[Transform].rotation == approx((0, np.sin(0.25), 0, np.cos(0.25)), abs=1e-5)


@pytest.mark.parametrize("summed", [True, False])
def test_built_in_forces_at_a_point_turn_a_body_through_sum_torques(physics, summed):
    app, world = physics(space=True)
    world.spawn(Wind(velocity=(10, 0, 0), size=(4, 4, 4)))
    blown = world.spawn(RigidBody(), Collider(Cone(0.3, 1), density=20))
    pushed = world.spawn(Transform((0, 9, 0)), RigidBody(), ConstantForce(force=(1, 0, 0), at=(0, 1, 0)))
    if not summed:
        app.remove_system("sum_torques")
    app.tick(5)
    for body in (blown, pushed):
        assert body[RigidBody].velocity[0] > 0 and body[RigidBody].angular_momentum.any() == summed


def test_a_pose_that_a_force_system_sets_is_kept(physics):
    app, world = physics(space=True)
    body = world.spawn(RigidBody(velocity=(60, 0, 0)))
    app.add_system(Stage.FORCES, lambda _: setattr(body[Transform], "position", (0, 7, 0)))
    app.tick()
    assert body[Transform].position == approx((1, 7, 0))


def test_the_derivative_is_evaluated_without_a_step(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    resting = world.spawn(Transform((5, 0.5, 0)), RigidBody(mass=3), Collider(Box(1)))
    flying = world.spawn(Transform((0, 9, 0)), RigidBody(mass=2, velocity=(3, 0, 0), linear_damping=30))
    flying[ForceAccumulator].apply((0, 0, 4), at=(1, 9, 0))
    before = app.hash()
    evaluate_derivative(app)
    rate = flying[StateDerivative]
    assert rate.velocity == approx((3, 0, 0)) and rate.torque == approx((0, -4, 0))
    assert rate.force == approx((-180, -2 * 9.81, 4))
    assert rate.free and not resting[StateDerivative].free
    assert app.hash() == before


def test_a_level_may_name_an_added_integrator():
    app = load_app(Level("settings: {integrator: heun}\nentities: [{name: a, rigid_body: {}}]"))
    app.tick(60)
    assert app.world["a"][Transform].position[1] == approx(-9.81 / 2)


def test_an_integrator_that_gives_nonsense_is_named(physics):
    add_integrator("heun", lambda state, *_: state[:, :3])
    app, world = physics(integrator="heun")
    world.spawn(RigidBody())
    with pytest.raises(ValueError, match="heun must give 1×13 finite numbers"):
        app.tick()


@pytest.mark.parametrize("spin", [3, 40, 300])
def test_rk4_keeps_the_energy_of_a_fast_tumble(physics, spin):
    app, world = physics(space=True, integrator="rk4")
    rod = world.spawn(RigidBody(angular_velocity=(spin, spin / 3, 1)), Collider(Box((0.02, 0.1, 1))))[
        RigidBody
    ]
    energy = rod.kinetic_energy
    app.tick(300)
    assert rod.kinetic_energy == approx(energy, rel=2e-3)


@pytest.mark.parametrize("rate", [0.03, 1e-3, 1e-4])
def test_nothing_sleeps_while_it_gathers_speed(physics, rate):
    app, world = physics()
    world.spawn(Collider(Plane(), friction=0))
    push = ConstantForce(force=(rate * 2e4, 0, 0))
    on_ice = world.spawn(Transform((0, 0.5, 0)), RigidBody(mass=2e4), Collider(Box(1), friction=0), push)
    turning_back = world.spawn(Transform((0, 5, 0)), RigidBody(mass=2e4, velocity=(-2 * rate, 0, 0)), push)
    world.spawn(Joint("slider", turning_back, axis=(1, 0, 0)))
    disc = world.spawn(Transform((0, 9, 0)), RigidBody(mass=1000), Collider(Sphere(0.5)))
    world.spawn(Joint("hinge", disc, motor=Motor(speed=1, max_force=100 * rate)))
    app.tick(600)
    speeds = (
        on_ice[RigidBody].velocity[0],
        turning_back[RigidBody].velocity[0],
        disc[RigidBody].angular_velocity[1],
    )
    assert speeds == approx((10 * rate, 8 * rate, 10 * rate), rel=0.02)
