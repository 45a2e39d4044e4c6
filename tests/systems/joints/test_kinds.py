"""Gears, pulleys, winches, ball motors, six-axis joints and efforts, each against its closed form."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import App, RigidBody, Transform
from polhode.game import GamePlugin
from polhode.geometry import Capsule, Cylinder, Sphere
from polhode.levels import Level
from polhode.systems import Axis, Collider, Joint, Motor, totals

G = 9.81


def ball(world, at=(0, 0, 0), mass=10, **keys):
    """Its inertia is a tenth of its mass."""
    return world.spawn(Transform(at), RigidBody(mass=mass, **keys), Collider(Sphere(0.5), collides_with=()))


@pytest.mark.parametrize("ratio", [-3, 0.25, 40])
def test_gears_share_a_torque_by_their_ratio(physics, ratio):
    app, world = physics(space=True)
    first, second = (world.spawn(Joint("hinge", ball(world, (x, 0, 0), m))) for x, m in ((0, 10), (2, 4)))
    world.spawn(Joint("gear", second, first, ratio=ratio))
    first[Joint].effort = 20
    app.tick(120)
    rate = 20 / (1 + 0.4 * ratio**2)
    assert first[Joint].speed == approx(2 * rate, rel=2e-3)
    assert second[Joint].position == approx(ratio * 2 * rate, rel=2e-3)


def test_a_pinion_is_turned_by_the_weight_of_its_rack(physics):
    app, world = physics()
    pinion = world.spawn(Joint("hinge", ball(world), axis=(0, 0, 1)))
    rack = world.spawn(Joint("slider", ball(world, (1, 0, 0), 5)))
    gear = world.spawn(Joint("gear", rack, pinion, ratio=0.2))
    app.tick(60)
    assert rack[Joint].speed == approx(-G * 5 / (5 + 1 / 0.2**2), rel=2e-3)
    pinion.despawn()
    assert not gear.alive


@pytest.mark.parametrize("ratio", [1, 2])
def test_a_pulley_is_atwoods_machine(physics, ratio):
    app, world = physics()
    a, b = ball(world, (0, 0, 0), 7), ball(world, (3, 0, 0), 5)
    world.spawn(Joint("pulley", b, a, pulleys=((0, 9, 0), (3, 9, 0)), ratio=ratio))
    app.tick(60)
    rise = G * (7 * ratio - 5) / (7 * ratio**2 + 5)
    assert b[RigidBody].velocity[1] == approx(rise, rel=2e-3)
    assert a[RigidBody].velocity[1] == approx(-ratio * rise, rel=2e-3)


def test_a_winch_lifts_what_it_can_and_pays_out_under_more(physics):
    app, world = physics()
    light, heavy = ball(world, (0, -9, 0), 10), ball(world, (3, -9, 0), 20)
    for load in (light, heavy):
        top = load[Transform].position * (1, 0, 0)
        winch = Motor(speed=-1, max_force=150)
        world.spawn(
            Joint("distance", load, anchor=top, anchor_b=top - (0, 9, 0), limits=(0, 30), motor=winch)
        )
    app.tick(60)
    assert light[RigidBody].velocity[1] == approx(1, rel=1e-3)
    assert heavy[RigidBody].velocity[1] == approx(150 / 20 - G, rel=5e-3)


@pytest.mark.parametrize("edit", ["limits", "anchor"])
def test_a_rope_that_is_drawn_in_gives_its_load_that_speed(physics, edit):
    app, world = physics()
    load = ball(world, (0, -9, 0))
    rope = world.spawn(Joint("distance", load, anchor=(0, 0, 0), anchor_b=(0, -9, 0), limits=(0, 9)))[Joint]
    for _ in range(60):
        setattr(rope, edit, (0, 9 - 2 * world.time) if edit == "limits" else (0, 2 * world.time, 0))
        app.tick()
    assert load[RigidBody].velocity[1] == approx(2, rel=0.01)
    assert load[Transform].position[1] == approx(-7, abs=0.04)


@pytest.mark.parametrize("seed", range(4))
def test_a_ball_goes_to_its_target_pose(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    target, limb = Rotation.random(rng=rng), ball(world)
    motor = Motor(target=target.as_rotvec(), stiffness=100, damping=20)
    joint = world.spawn(Joint("ball", limb, axis=rng.normal(size=3), motor=motor))[Joint]
    app.tick(12)
    assert Rotation.from_quat(limb[Transform].rotation).magnitude() == approx(
        target.magnitude() * (1 - 3 * np.exp(-2)), rel=0.03
    )
    app.tick(120)
    assert (target.inv() * Rotation.from_quat(limb[Transform].rotation)).magnitude() < 2e-3
    assert joint.positions[3:] == approx(target.as_rotvec(), abs=2e-3)


def test_friction_in_a_ball_is_the_same_about_every_axis(physics):
    app, world = physics(space=True)
    way = np.array([1, 2, -2]) / 3
    limb = ball(world, angular_velocity=6 * way)
    world.spawn(Joint("ball", limb, motor=Motor(max_force=4)))
    app.tick(60)
    assert limb[RigidBody].angular_velocity == approx(2 * way, abs=0.01)
    app.tick(40)
    assert limb[RigidBody].angular_velocity == approx(0, abs=1e-4)


def test_a_limb_with_friction_comes_to_rest(physics):
    app, world = physics()
    pose = Transform((0.5, 0, 0), Rotation.from_euler("z", np.pi / 2).as_quat())
    limb = world.spawn(pose, RigidBody(mass=4, velocity=(0, 0, 1)), Collider(Capsule(0.1, 1)))
    world.spawn(Joint("ball", limb, anchor=(0, 0, 0), motor=Motor(max_force=3)))
    app.tick(400)
    x, _, z = limb[Transform].position
    assert limb[RigidBody].asleep and 4 * G * np.hypot(x, z) <= 3.01


@pytest.mark.parametrize("index", range(6))
def test_each_of_six_axes_may_be_free_limited_or_driven(physics, index):
    name, frame = ("x", "y", "z", "rx", "ry", "rz")[index], Rotation.from_rotvec((0.3, -0.7, 0.5))
    only, (app, world) = np.eye(6)[index], physics(space=True)
    motion = {"velocity": frame.apply((1, 1, 1)), "angular_velocity": frame.apply((1, 1, 1))}
    axes = Axis(), Axis(limits=(-0.1, 0.4)), Axis(motor=Motor(target=-0.5, stiffness=900, damping=150))
    joints = [
        world.spawn(Joint("six_axis", ball(world, **motion), frame=frame.as_quat(), **{name: axis}))[Joint]
        for axis in axes
    ]
    app.tick(72)
    for joint, position in zip(joints, (1.2, 0.4, -0.5), strict=True):
        assert joint.positions == approx(position * only, abs=2e-3)
    assert joints[0].speeds == approx(only, abs=1e-3)


def test_efforts_are_read_and_written_in_bulk(physics):
    app, world = physics(space=True)
    for kind in ("hinge", "slider", "hinge"):
        world.spawn(Joint(kind, ball(world)))
    joints = world.query(Joint)[Joint]
    joints.effort = [2, 30, -4]
    app.tick(60)
    assert joints.speed == approx([2, 3, -4], rel=1e-4) and joints.position == approx([1, 1.5, -2], rel=1e-3)


def test_an_effort_turns_both_bodies_and_keeps_angular_momentum(physics):
    app, world = physics(space=True)
    a, b = ball(world, mass=10), ball(world, mass=30)
    world.spawn(Joint("ball", b, a, efforts=(0, 0, 0, 3, 0, 0)))
    app.tick(30)
    assert b[RigidBody].angular_velocity == approx((0.5, 0, 0), abs=1e-3)
    assert totals(world).angular_momentum == approx(0, abs=1e-4)


@pytest.mark.parametrize("hertz", [5, 25, 60])
def test_a_stiff_spring_keeps_its_swing(physics, hertz):
    app, world = physics(space=True)
    load, stiffness = ball(world, (1.01, 0, 0)), 10 * (2 * np.pi * hertz) ** 2
    world.spawn(
        Joint("spring", load, anchor=(0, 0, 0), anchor_b=(1.01, 0, 0), rest_length=1, stiffness=stiffness)
    )
    for _ in range(20):
        app.tick(7)
        energy = load[RigidBody].kinetic_energy + stiffness * (load[Transform].position[0] - 1) ** 2 / 2
        assert energy == approx(stiffness * 0.01**2 / 2, rel=0.05)


def test_a_level_gives_the_new_kinds_their_angles_in_degrees():
    level = Level("""
        settings: {gravity: [0, 0, 0]}
        entities:
          - {name: a, rigid_body: {}, collider: &ball {shape: sphere, radius: 0.2}}
          - {name: b, transform: {position: [2, 0, 0]}, rigid_body: {}, collider: *ball}
          - {name: c, transform: {position: [4, 0, 0]}, rigid_body: {}, collider: *ball}
          - {name: crank, joint: {kind: hinge, b: a, motor: {target: 30, stiffness: 900, damping: 90}}}
          - {name: wheel, joint: {kind: hinge, b: b}}
          - {joint: {kind: gear, a: crank, b: wheel, ratio: -2}}
          - {name: arm, joint: {kind: six_axis, b: c, ry: {limits: [0, 45], motor: {speed: 2}}, x: {}}}
    """)
    app = App(GamePlugin())
    assert not level.check(app)
    app.tick(120)
    assert app.world["wheel"][Joint].position == approx(-np.pi / 3, abs=2e-3)
    assert app.world["arm"][Joint].positions[4] == approx(np.pi / 4, abs=2e-3)


def test_a_geared_wheel_is_drawn_to_rest_by_a_brake_on_the_other(physics):
    app, world = physics()
    discs = [
        world.spawn(
            Transform((x, 0, 0)), RigidBody(mass=4, angular_velocity=(0, 3, 0)), Collider(Cylinder(1, 0.2))
        )
        for x in (0, 3)
    ]
    braked, free = (
        world.spawn(Joint("hinge", d, motor=m))
        for d, m in zip(discs, (Motor(max_force=6), None), strict=True)
    )
    world.spawn(Joint("gear", free, braked))
    app.tick(60)
    assert free[Joint].speed == approx(3 - 6 / 4, rel=2e-3)
    app.tick(120)
    assert all(disc[RigidBody].asleep for disc in discs)
