"""Forces, the loop and the integrators, for bodies that touch nothing."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from polhode.ecs import ForceAccumulator, RigidBody, Stage, StateDerivative, Transform
from polhode.geometry import Box, Sphere
from polhode.systems import Collider, ConstantForce, Part

INTEGRATORS = ("symplectic", "euler", "semi_implicit", "rk4")
FRAMES = ([1 / 20], [1 / 60], [1 / 144], [1 / 1000], [0.003, 0.041, 0.017, 0.0001])


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_forces_do_not_depend_on_the_frame_rate(physics, integrator):
    hashes = set()
    for frames in FRAMES:
        app, world = physics(space=True, integrator=integrator)
        standing, repeated, once = (world.spawn(RigidBody(mass=2)) for _ in range(3))
        standing.add(ConstantForce((10, 0, 0)))
        once[ForceAccumulator].apply((10, 0, 0))
        app.add_system(Stage.GAMEPLAY, lambda _, body=repeated: body[ForceAccumulator].apply((10, 0, 0)))
        for seconds in itertools.takewhile(lambda _, w=world: w.tick < 115, itertools.cycle(frames)):
            app.advance(seconds)
        app.tick(120 - world.tick)
        assert [body[RigidBody].velocity[0] for body in (standing, repeated, once)] == approx(
            [10, 10, 1 / 12]
        )
        hashes.add(app.hash())
    assert len(hashes) == 1


def test_a_body_whose_centre_is_off_its_origin(physics):
    app, world = physics(space=True)
    cube = world.spawn(RigidBody(mass=6), Collider([Part(Box(1), position=(1, 0, 0))]))
    pose, body = cube[Transform], cube[RigidBody]
    pose.position, pose.rotation = pose.position, pose.rotation
    assert body.world_center == approx((1, 0, 0))
    body.apply_impulse((0, 0, 6), at=(0, 0, 0))
    assert body.velocity == approx((0, 0, 1)) and body.angular_velocity == approx((0, 6, 0))
    app.tick(60)
    assert body.world_center == approx((1, 0, 1))


def tumbler(physics, **settings):
    """A lopsided body on a spring that pulls at a point, as a user's force system."""
    app, world = physics(**settings)
    body = world.spawn(RigidBody(mass=2, inertia=(1, 2, 2.5), momentum=(1, 0, 0), angular_momentum=(1, 4, 1)))

    @app.system(Stage.FORCES)
    def spring(_):
        point = body[Transform].to_world((0.3, 0.2, 0))
        body[ForceAccumulator].apply(-20 * point, at=point)

    return app, body


def slope(_, state):
    x, q, momentum, turning = np.split(state, (3, 7, 10))
    r = Rotation.from_quat(q).as_matrix()
    spin, arm = r @ (r.T @ turning / (1, 2, 2.5)), r @ (0.3, 0.2, 0)
    force = -20 * (x + arm)
    turn = np.append(q[3] * spin + np.cross(spin, q[:3]), -spin @ q[:3]) / 2
    return np.concatenate([momentum / 2, turn, force + np.array([0, -2 * 9.81, 0]), np.cross(arm, force)])


START = np.array([0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 4, 1.0])


def state_of(body):
    pose, motion = body[Transform], body[RigidBody]
    return np.concatenate([pose.position, pose.rotation, motion.momentum, motion.angular_momentum])


def test_euler_is_the_state_plus_its_derivative_times_the_step(physics):
    (app, body), state = tumbler(physics, integrator="euler"), START.copy()
    for _ in range(30):
        app.tick()
        state += slope(0, state) / 60
        state[3:7] /= np.linalg.norm(state[3:7])
    assert state_of(body) == approx(state, abs=1e-12)


@pytest.mark.parametrize(("integrator", "order"), list(zip(INTEGRATORS, (2, 1, 1, 4), strict=True)))
def test_each_integrator_converges_on_scipy_at_its_order(physics, integrator, order):
    exact, errors = solve_ivp(slope, (0, 1), START, method="DOP853", rtol=1e-13, atol=1e-13).y[:, -1], []
    for rate in (120, 240):
        app, body = tumbler(physics, integrator=integrator, tick_rate=rate)
        app.tick(rate)
        errors.append(np.linalg.norm(state_of(body) - exact))
    assert math.log2(errors[0] / errors[1]) == approx(order, abs=0.15)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spin", [8, 300])
def test_a_free_body_keeps_its_energy_and_angular_momentum(physics, spin, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    shape = Box(10 ** rng.uniform(-2, 0, 3))
    body = world.spawn(RigidBody(angular_velocity=spin * rng.normal(size=3)), Collider(shape))[RigidBody]
    energy, turning = body.kinetic_energy, np.array(body.angular_momentum)
    app.tick(1200)
    assert body.kinetic_energy == approx(energy, rel=1e-3)
    assert body.world_inertia @ body.angular_velocity == approx(turning, rel=1e-9)


def test_the_helpers_agree_with_differences_of_the_motion(physics):
    app, world = physics(space=True, tick_rate=100_000)
    entity = world.spawn(RigidBody(velocity=(1, 2, 3), angular_velocity=(3, -1, 2)), Collider(Box((1, 2, 3))))
    pose, body = entity[Transform], entity[RigidBody]
    point, matrix = pose.to_world((1, 1, 0)), np.array(pose.matrix)
    velocity, rate = body.velocity_at(point), body.matrix_rate
    app.tick()
    assert (pose.to_world((1, 1, 0)) - point) / world.dt == approx(velocity, abs=1e-3)
    assert (pose.matrix - matrix) / world.dt == approx(rate, abs=1e-3)
    assert entity[StateDerivative].velocity == approx((1, 2, 3))


def test_locked_axes_do_not_move_and_the_free_one_has_its_own_inertia(physics):
    app, world = physics()
    tilt = Rotation.from_euler("x", 0.5).as_quat()
    door = world.spawn(
        Transform(rotation=tilt),
        RigidBody(mass=1, inertia=(1, 2, 3), lock=("y", "rx", "rz")),
        ConstantForce((1, 0, 0), torque=(1, 1, 1)),
    )
    app.tick(60)
    moment = 2 * math.cos(0.5) ** 2 + 3 * math.sin(0.5) ** 2
    assert door[RigidBody].velocity == approx((1, 0, 0))
    assert door[RigidBody].angular_velocity == approx((0, 1 / moment, 0))


def test_a_system_of_the_physics_can_be_replaced(physics):
    app, world = physics()
    ball = world.spawn(RigidBody(mass=2), Collider(Sphere(1)))

    def sideways(world):
        world.query(ForceAccumulator)[ForceAccumulator].force += (4, 0, 0)

    app.replace_system("gravity", sideways)
    app.tick(60)
    assert ball[Transform].position == approx((1, 0, 0))


@pytest.mark.parametrize(("space", "axis"), [("world", (1, 0, 0)), ("body", (0, 1, 0))])
def test_torques_and_angular_impulses_act_in_the_frame_that_is_asked_for(physics, space, axis):
    app, world = physics(space=True)
    quarter = Rotation.from_euler("z", math.pi / 2).as_quat()
    turned, struck = (world.spawn(Transform(rotation=quarter), RigidBody()) for _ in range(2))
    turned[ForceAccumulator].apply_torque((120, 0, 0), space=space)
    struck[RigidBody].apply_angular_impulse((2, 0, 0), space=space)
    app.tick(3)
    assert np.allclose(world.query(RigidBody)[RigidBody].angular_momentum, 2 * np.array(axis))
