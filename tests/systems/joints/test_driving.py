"""A mechanism keeps the work that the game does on it by its edits."""

import itertools

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import App, RigidBody, Transform
from polhode.game import GamePlugin
from polhode.geometry import Box, Cylinder, Sphere
from polhode.levels import Level
from polhode.systems import Collider, Joint, Motor


def ball(world, at, **keys):
    return world.spawn(Transform(at), RigidBody(mass=10, **keys), Collider(Sphere(0.2)))


@pytest.mark.parametrize("rate", [0.005, 1])
def test_a_trolley_coasts_on_while_it_hoists(physics, rate):
    app, world = physics()
    trolley, load = (ball(world, (0, y, 0), velocity=(0.3, 0, 0)) for y in (0, -5))
    world.spawn(Joint("slider", trolley, axis=(1, 0, 0)))
    rope = world.spawn(Joint("distance", load, trolley, limits=(0, 5)))[Joint]
    for _ in range(180):
        rope.limits = (0, 5 - rate * world.time)
        app.tick()
    assert (
        load[Transform].position[0] == approx(0.9, rel=1e-3) and load[Transform].position[1] > 2.5 * rate - 5
    )
    assert trolley[RigidBody].velocity[0] == approx(0.3, rel=1e-3)


def test_a_whirling_ball_speeds_up_as_its_rope_is_drawn_in(physics):
    app, world = physics(space=True)
    load = ball(world, (4, 0, 0), velocity=(0, 0, 2))
    rope = world.spawn(Joint("distance", load, anchor=(0, 0, 0), anchor_b=(4, 0, 0), limits=(0, 4)))[Joint]
    for _ in range(240):
        rope.limits = (0, max(4 - world.time, 1))
        app.tick()
    assert np.linalg.norm(load[RigidBody].velocity) == approx(8, rel=0.01)


@pytest.mark.parametrize("through", ["anchor", "transform"])
def test_a_pendulum_swings_on_while_its_pivot_is_raised(physics, through):
    app, world = physics()
    hook, bob = world.spawn(RigidBody(kind="kinematic")), ball(world, (0, -2, 0), velocity=(1, 0, 0))
    joint, speeds = world.spawn(Joint("ball", bob, hook, anchor=(0, 0, 0)))[Joint], []
    for _ in range(300):
        owner, name = (joint, "anchor") if through == "anchor" else (hook[Transform], "position")
        setattr(owner, name, (0, world.time, 0))
        app.tick()
        speeds.append(abs(bob[RigidBody].velocity[0]))
    assert max(speeds[-100:]) == approx(1, rel=0.05)


def test_a_wheel_spins_on_while_a_floor_that_is_moved_by_hand_lifts_it(physics):
    app, world = physics()
    floor = world.spawn(Transform((0, -0.5, 0)), Collider(Box((9, 1, 9))))
    stand = world.spawn(Transform((0, 0.5, 0)), RigidBody(mass=50), Collider(Box(1)))
    wheel = world.spawn(
        Transform((0, 1.2, 0)), RigidBody(mass=5, angular_velocity=(0, 3, 0)), Collider(Cylinder(0.5, 0.1))
    )
    world.spawn(Joint("hinge", wheel, stand))
    for _ in range(120):
        floor[Transform].position = (0, 0.3 * world.time - 0.5, 0)
        app.tick()
    assert stand[Transform].position[1] > 1 and wheel[RigidBody].angular_velocity[1] == approx(3, rel=0.01)


def test_a_kinematic_shaft_turns_its_flywheel(physics):
    app, world = physics(space=True)
    shaft, wheel = (
        world.spawn(RigidBody(kind="kinematic", angular_velocity=(0, 5, 0))),
        world.spawn(RigidBody()),
    )
    world.spawn(Joint("fixed", wheel, shaft))
    app.tick(5)
    assert wheel[RigidBody].angular_velocity == approx((0, 5, 0), abs=1e-3)


def test_a_sluggish_servo_arrives_before_it_sleeps(physics):
    app, world = physics(space=True)
    body = ball(world, (0, 0, 0))
    joint = world.spawn(Joint("slider", body, motor=Motor(target=0.1, stiffness=20, damping=40)))[Joint]
    app.tick(1800)
    assert joint.travel == approx(0.1, abs=1e-3) and body[RigidBody].asleep


def test_a_motors_damping_alone_is_viscous_friction(physics):
    app, world = physics(space=True)
    body = ball(world, (0, 0, 0), velocity=(0, 2, 0))
    world.spawn(Joint("slider", body, motor=Motor(damping=10)))
    app.tick(60)
    assert body[RigidBody].velocity[1] == approx(2 / np.e, rel=0.01)


@pytest.mark.parametrize("ticks", [5, 90])
def test_a_hook_that_loses_its_transform_lets_go_and_no_stranger_takes_over(physics, ticks):
    app, world = physics()
    hook, load = world.spawn(Transform()), ball(world, (0, -2, 0))
    rope = world.spawn(Joint("distance", load, hook))
    app.tick(ticks)
    hook.remove(Transform)
    hook.despawn()
    world.spawn(Transform((10, 10, 0)))
    saved = app.snapshot()
    app.tick(60)
    assert not rope.alive and load[Transform].position == approx((0, -2 - 9.81 / 2, 0), abs=0.01)
    end = app.hash()
    app.restore(saved)
    app.tick(60)
    assert app.hash() == end


@pytest.mark.parametrize(
    ("body", "joint", "words"),
    [
        ("collider: {shape: box, size: 1}", "kind: hinge", "can move nothing"),
        ("platform: {}", "kind: distance, anchor: [0, 3, 0], anchor_b: [0, 0, 0]", "can move nothing"),
        ("rigid_body: {}", "kind: spring, anchor: [0, 3, 0], stiffness: 9", "give `anchor_b`"),
    ],
)
def test_a_joint_that_cannot_do_what_was_meant_gets_a_warning(body, joint, words):
    text = f"entities:\n  - {{name: it, {body}}}\n  - joint: {{b: it, {joint}}}\n"
    (problem,) = Level(text).check(App(GamePlugin()))
    assert problem.warning and problem.line == 3 and words in problem.message


def test_a_heavy_hammock_swings_on_although_its_joints_stretch_and_settle(physics):
    app, world = physics()
    places = [(8 * np.sin(a), -8 * np.cos(a), 0) for a in np.linspace(-0.9, 0.9, 30)]
    beads = [ball(world, at, velocity=(0, 0, 0.3)) for at in places]
    for a, b in itertools.pairwise(beads):
        world.spawn(Joint("ball", b, a, anchor=(a[Transform].position + b[Transform].position) / 2))
    for end in (beads[0], beads[-1]):
        world.spawn(Joint("ball", end))
    app.tick(240)
    speeds = [app.tick() or abs(beads[15][RigidBody].velocity[2]) for _ in range(240)]
    assert max(speeds) > 0.3
