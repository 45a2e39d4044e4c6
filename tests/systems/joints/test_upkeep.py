"""Making, changing, breaking and losing joints."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import App, InvalidValueError, RigidBody, Transform
from polhode.game import GamePlugin
from polhode.geometry import Box
from polhode.levels import Level
from polhode.systems import Collider, Joint, JointBreak, Motor


def crate(world, at=(0, 0, 0)):
    return world.spawn(Transform(at), RigidBody(mass=10), Collider(Box(1)))


def test_the_default_anchors_are_the_bodies_origins(physics):
    _, world = physics()
    a, b = crate(world, (1, 2, 3)), crate(world, (4, 6, 3))
    hinge, rod = (world.spawn(Joint(kind, b, a))[Joint] for kind in ("hinge", "distance"))
    assert np.allclose([hinge.anchor, hinge.anchor_b, hinge.axis], [(4, 6, 3), (4, 6, 3), (0, 1, 0)])
    assert np.allclose([rod.anchor, rod.anchor_b], [(1, 2, 3), (4, 6, 3)]) and rod.travel == approx(5)


@pytest.mark.parametrize(("limit", "breaks"), [(95, True), (110, False)])
def test_it_breaks_once_when_it_carries_too_much(physics, limit, breaks):
    app, world = physics()
    load, heard = crate(world), []
    joint = world.spawn(Joint("fixed", load, break_force=limit))
    app.on(JointBreak)(heard.append)
    app.tick(60)
    assert [(event.joint, event.a, event.b) for event in heard] == [(joint, None, load)] * breaks
    assert joint[Joint].broken == breaks == (load[Transform].position[1] < -4)


@pytest.mark.parametrize("collide", [False, True])
def test_joined_bodies_collide_only_if_asked_to_or_once_it_has_gone(physics, collide):
    app, world = physics(space=True)
    a, b = crate(world), crate(world, (0.5, 0, 0))
    joint = world.spawn(Joint("slider", b, a, axis=(1, 0, 0), collide=collide))
    app.tick(60)
    assert joint[Joint].travel == approx(0.5 * collide, abs=0.01)
    joint.despawn()
    app.tick(60)
    assert b[Transform].position[0] - a[Transform].position[0] == approx(1, abs=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda joint: joint.despawn(),
        lambda joint: joint[Joint].a.despawn(),
        lambda joint: setattr(joint[Joint], "broken", True),
        lambda joint: setattr(joint[Joint], "limits", (-2, 0)),
        lambda joint: setattr(joint[Joint], "motor", Motor(speed=1)),
    ],
)
def test_a_sleeper_wakes_in_the_tick_in_which_its_joint_changes(physics, change):
    app, world = physics()
    load = crate(world)
    joint = world.spawn(Joint("slider", load, world.spawn(Transform((0, 2, 0))), limits=(0, 1)))
    app.tick(90)
    assert load[RigidBody].asleep
    change(joint)
    app.tick()
    assert abs(load[RigidBody].velocity[1]) > 0.1


def test_a_slow_motor_keeps_its_body_awake(physics):
    app, world = physics()
    joint = world.spawn(Joint("hinge", crate(world), motor=Motor(speed=0.001)))
    app.tick(300)
    assert joint[Joint].angle == approx(0.005, rel=0.01)


def test_a_body_takes_its_joints_along(physics):
    app, world = physics()
    a, b, c = (crate(world, (x, 0, 0)) for x in (0, 2, 4))
    joints = [world.spawn(Joint("fixed", *pair)) for pair in ((a,), (b, a), (c, b))]
    app.tick(10)
    b.despawn()
    b.despawn()
    app.tick(60)
    assert [joint.alive for joint in joints] == [True, False, False]
    assert a[Transform].position[1] > -0.01 and c[Transform].position[1] < -4


def test_a_bad_joint_is_refused_and_changes_nothing(physics):
    app, world = physics()
    a, gone = crate(world), crate(world)
    gone.despawn()
    joint, before = world.spawn(Joint("hinge", a)), app.hash()
    for attempt, words in [
        (lambda: world.spawn(Joint("ball", gone)), "despawned"),
        (lambda: world.spawn(Joint("ball", a, a)), "two different bodies"),
        (lambda: world.spawn(Joint("spring", a)), "needs a stiffness"),
        (lambda: setattr(joint[Joint], "axis", (0, 0, 0)), "axis"),
        (lambda: setattr(joint[Joint], "limits", (1, -1)), "reversed"),
        (lambda: setattr(joint[Joint], "swing_limit", 1), "for a ball joint"),
    ]:
        with pytest.raises(InvalidValueError, match=words):
            attempt()
    assert app.hash() == before


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("b: dor", "did you mean 'door'"),
        ("a: door, b: door", "two different bodies"),
        ("b: door, axis: [0, 0, 0]", "axis"),
        ("b: door, limits: [90, 0]", "reversed"),
    ],
)
def test_a_bad_joint_in_a_level_is_told_with_its_line(keys, words):
    text = f"entities:\n  - {{name: door, rigid_body: {{}}}}\n  - joint: {{kind: hinge, {keys}}}\n"
    (problem,) = Level(text).check(App(GamePlugin()))
    assert problem.line == 3 and words in problem.message
