"""Whole mechanisms, against conservation laws from both sides, statics, kinematics and the same compound."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Axis, Collider, Joint, Motor, Part, totals

G = 9.81
Z = (0, 0, 1)


def body(world, at, size=0.4, rotation=(0, 0, 0, 1), **keys):
    """It collides with nothing."""
    collider = Collider(Box(size), collides_with=())
    return world.spawn(Transform(at, rotation), RigidBody(**keys), collider)


def bar(world, start, end, mass=1):
    start, end = np.array(start, float), np.array(end, float)
    turn = Rotation.align_vectors([end - start], [(1, 0, 0)])[0].as_quat()
    return body(world, (start + end) / 2, (np.linalg.norm(end - start), 0.05, 0.05), turn, mass=mass)


def gap(joint):
    return np.linalg.norm(joint.anchor_b - joint.anchor)


def free_mechanism(world, seed):
    """A random tree of up to 20 bodies with masses from 1 to 100 kg. Returns the joints that hold a point."""
    rng, bodies, pinned = np.random.default_rng(seed), [], []
    for _ in range(rng.integers(2, 21)):
        parent = bodies[rng.integers(len(bodies))] if bodies else None
        start = parent[Transform].position if parent else np.zeros(3)
        at = start + Rotation.random(rng=rng).apply((rng.uniform(0.5, 1.5), 0, 0))
        motion = {"velocity": rng.normal(size=3), "angular_velocity": rng.normal(size=3)}
        size, turn = rng.uniform(0.2, 0.8, 3), Rotation.random(rng=rng).as_quat()
        bodies.append(body(world, at, size, turn, mass=10 ** rng.uniform(0, 2), **motion))
        if parent:
            kind = str(rng.choice(["fixed", "ball", "hinge", "slider", "distance", "six_axis"]))
            options = {
                "distance": {"anchor_b": at},
                "six_axis": {"rx": Axis(), "ry": Axis(), "frame": Rotation.random(rng=rng).as_quat()},
            }.get(kind, {"axis": rng.normal(size=3)})
            joint = world.spawn(Joint(kind, bodies[-1], parent, anchor=(start + at) / 2, **options))[Joint]
            pinned += [joint] * (kind not in ("slider", "distance"))
    return pinned


@pytest.mark.parametrize("seed", range(8))
def test_a_free_mechanism_keeps_its_energy_and_momenta(physics, seed):
    app, world = physics(space=True)
    pinned = free_mechanism(world, seed)
    before = totals(world)
    app.tick(2)  # the first velocities disagree with the joints, which is an impact
    energy, size = totals(world).energy, np.linalg.norm(before.angular_momentum)
    for _ in range(20):
        app.tick(30)
        now = totals(world)
        assert now.energy == approx(energy, rel=0.01)
        assert now.angular_momentum == approx(before.angular_momentum, abs=0.005 * size)
        assert now.momentum == approx(before.momentum, abs=1e-3 * np.linalg.norm(before.momentum))
        assert max(map(gap, pinned), default=0) < 1e-3


@pytest.mark.parametrize("count", [6, 40])
def test_a_light_hub_between_heavy_loads_keeps_its_energy(physics, count):
    rng, (app, world) = np.random.default_rng(count), physics(space=True)
    hub = body(world, (0, 0, 0), 0.25, mass=2)
    for k in range(count):
        at = Rotation.random(rng=rng).apply((1.5, 0, 0))
        load = body(world, at, mass=50, velocity=rng.normal(size=3))
        world.spawn(
            Joint(("fixed", "ball", "hinge")[k % 3], load, hub, anchor=at / 2, axis=rng.normal(size=3))
        )
    app.tick(2)
    start = totals(world)
    for _ in range(30):
        app.tick(10)
        assert totals(world).energy == approx(start.energy, rel=0.01)
    size = np.linalg.norm(start.angular_momentum)
    assert totals(world).angular_momentum == approx(start.angular_momentum, abs=0.005 * size)


@pytest.mark.parametrize("seed", range(3))
def test_welded_bodies_move_as_the_same_compound(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    places = np.cumsum(rng.uniform(-0.7, 0.7, (5, 3)), axis=0)
    sizes, densities, spin = rng.uniform(0.2, 0.5, (5, 3)), 10 ** rng.uniform(2, 4, 5), rng.normal(size=3)
    parts = [Part(Box(s), position=p, density=d) for s, p, d in zip(sizes, places, densities, strict=True)]
    whole = world.spawn(
        RigidBody(velocity=(1, 0, 0), angular_velocity=spin), Collider(parts, collides_with=())
    )
    pieces = []
    for part in parts:
        motion = RigidBody(velocity=whole[RigidBody].velocity_at(part.position), angular_velocity=spin)
        collider = Collider(part.shape, density=part.density, collides_with=())
        pieces.append(world.spawn(Transform(part.position), motion, collider))
    for a, b in pairwise(pieces):
        world.spawn(Joint("fixed", b, a))
    app.tick(180)
    for piece, place in zip(pieces, places, strict=True):
        assert piece[Transform].position == approx(whole[Transform].to_world(place), abs=1e-3)


@pytest.mark.parametrize(("load", "stretch"), [(100, 0.002), (1000, 0.01)])
@pytest.mark.parametrize("seed", range(3))
def test_a_swinging_chain_keeps_its_length_and_energy(physics, seed, load, stretch):
    rng, (app, world) = np.random.default_rng(seed), physics()
    count, link = rng.integers(5, 20), rng.uniform(0.2, 1)
    pose = Rotation.from_euler("zy", (-rng.uniform(0, 1.5), rng.uniform(0, 7)))
    way, last, joints = pose.apply((link, 0, 0)), None, []
    for k in range(count + 1):
        size, mass = ((link, link / 5, link / 5), 1) if k < count else (link, load)
        piece = body(world, way * (k + 0.5), size, pose.as_quat(), mass=mass)
        joints.append(world.spawn(Joint("ball", piece, last, anchor=way * k))[Joint])
        last = piece
    start, scale = totals(world).energy, load * G * count * link
    for _ in range(40):
        app.tick(6)
        assert sum(map(gap, joints)) < stretch * count * link
        assert totals(world).energy == approx(start, abs=0.005 * scale)


@pytest.mark.parametrize("kind", ["ball", "hinge", "fixed"])
def test_a_chain_at_rest_reads_its_weight_from_the_first_tick(physics, kind):
    app, world = physics()
    masses, last, joints = [1.0] * 12 + [80.0], None, []
    for k, mass in enumerate(masses):
        piece = body(world, (0, -k - 0.5, 0), (0.2, 1, 0.2), mass=mass)
        limit = 1.1 * G * sum(masses[k:])
        joints.append(
            world.spawn(Joint(kind, piece, last, anchor=(0, -k, 0), axis=Z, break_force=limit))[Joint]
        )
        last = piece
    for _ in range(20):
        app.tick()
        assert [joint.force[1] for joint in joints] == approx(G * np.cumsum(masses[::-1])[::-1], rel=0.01)
    assert not any(joint.broken for joint in joints)


def test_a_four_bar_closes_and_keeps_its_energy(physics):
    app, world = physics()
    points = [(0, 0, 0), (0.3, 0.4, 0), (1.6, 1.1, 0), (1.5, 0, 0)]
    bars = [None, *(bar(world, *points[k : k + 2], mass) for k, mass in enumerate((1, 20, 2))), None]
    ends = [(b or a, a if b else None) for a, b in pairwise(bars)]
    joints = [
        world.spawn(Joint("hinge", *e, anchor=p, axis=Z))[Joint] for e, p in zip(ends, points, strict=True)
    ]
    start, swept = totals(world).energy, 0
    for _ in range(100):
        app.tick(3)
        assert max(map(gap, joints)) < 1e-3
        assert totals(world).energy == approx(start, abs=0.01 * 23 * G)
        swept = max(swept, abs(joints[0].position))
    assert swept > 2


def test_a_scissor_lift_rises_as_its_geometry_says(physics):
    app, world = physics()
    stages, width, rise, last, pins = 4, 1.8, 0.6, None, []
    for k in range(stages):
        low, high = k * rise, (k + 1) * rise
        arms = bar(world, (0, low, 0), (width, high, 0)), bar(world, (width, low, 0), (0, high, 0))
        pins.append(Joint("hinge", *arms, anchor=(width / 2, low + rise / 2, 0), axis=Z))
        if last:
            pins.append(Joint("hinge", arms[0], last[1], anchor=(0, low, 0), axis=Z))
            pins.append(Joint("hinge", arms[1], last[0], anchor=(width, low, 0), axis=Z))
        else:
            shoe = body(world, (width, 0, 0), 0.1, mass=1)
            pins.append(Joint("hinge", arms[0], anchor=(0, 0, 0), axis=Z))
            pins.append(Joint("hinge", arms[1], shoe, anchor=(width, 0, 0), axis=Z))
            world.spawn(Joint("slider", shoe, axis=(1, 0, 0), motor=Motor(speed=-0.3)))
        last = arms
    load = body(world, (0, stages * rise, 0), mass=100)
    pins.append(Joint("hinge", load, last[1], axis=Z))
    pins = [world.spawn(pin)[Joint] for pin in pins]
    app.tick(120)
    span = shoe[Transform].position[0]
    assert span == approx(width - 0.6, abs=0.01)
    assert load[Transform].position[1] == approx(stages * np.sqrt(width**2 + rise**2 - span**2), rel=2e-3)
    assert max(map(gap, pins)) < 1e-3


def test_a_bridge_that_is_built_straight_holds_its_load_and_comes_to_rest(physics):
    app, world = physics()
    planks = [
        world.spawn(Transform((k + 0.5, 0, 0)), RigidBody(mass=5), Collider(Box((0.98, 0.1, 1))))
        for k in range(12)
    ]
    ends = [(planks[0], None), *zip(planks[1:], planks, strict=False), (planks[-1], None)]
    joints = [world.spawn(Joint("hinge", *e, anchor=(k, 0, 0), axis=Z))[Joint] for k, e in enumerate(ends)]
    crate = world.spawn(Transform((5.5, 0.5, 0)), RigidBody(mass=100), Collider(Box(0.6)))
    app.tick(400)
    assert max(map(gap, joints)) < 2e-3 and 0 < crate[Transform].position[1] < 0.36
    assert joints[0].force[1] + joints[-1].force[1] == approx(160 * G, rel=0.02)


@pytest.mark.parametrize("seed", range(2))
def test_a_net_holds_together_and_gains_no_energy(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics()
    count, joints = 14, []
    knots = {
        at: body(world, (at[0], 0, at[1]), 0.8, mass=rng.uniform(1, 2)) for at in np.ndindex(count, count)
    }
    for (x, z), knot in knots.items():
        for dx, dz in ((1, 0), (0, 1)):
            other, anchor = knots.get((x - dx, z - dz)), (x - dx / 2, 0, z - dz / 2)
            if other or dx:
                options = {"swing_limit": 2.5} if seed else {}
                joints.append(world.spawn(Joint("ball", knot, other, anchor=anchor, **options))[Joint])
    start, scale, fastest = totals(world).energy, 1.5 * count**2 * G * count / 2, 0
    for _ in range(10):
        app.tick(15)
        assert start - 0.2 * scale < totals(world).energy < start + 0.005 * scale
        fastest = max(fastest, totals(world).kinetic_energy)
    assert max(map(gap, joints)) < 0.02 and fastest > 0.8 * scale


def test_a_light_foot_bears_a_heavy_machine(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    chassis = world.spawn(Transform((0, 1, 0)), RigidBody(mass=2000), Collider(Box((2, 0.4, 2))))
    feet = []
    for x, z in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        foot = world.spawn(Transform((x, 0.1, z)), RigidBody(mass=0.5), Collider(Sphere(0.1)))
        feet.append(world.spawn(Joint("fixed", chassis, foot, anchor=(x, 0.1, z)))[Joint])
    app.tick(60)
    assert chassis[Transform].position[1] == approx(1, abs=2e-3)
    assert sum(foot.force[1] for foot in feet) == approx(2000 * G, rel=0.01)


def test_mechanisms_give_the_same_bits_on_two_threads_and_after_a_restore(physics):
    hashes = set()
    for threads in (1, 2):
        app, world = physics(space=True, threads=threads)
        for seed in range(30):
            free_mechanism(world, seed % 12)
        app.tick(10)
        saved = app.snapshot()
        for _ in range(2):
            app.restore(saved)
            app.tick(10)
            hashes.add(app.hash())
    assert len(hashes) == 1


@pytest.mark.parametrize("seed", range(12))
def test_a_blow_that_spins_a_link_faster_than_its_substep_makes_no_energy(physics, seed):
    """Newton's method then has other roots, at which the link has gone round once more."""
    rng = np.random.default_rng(seed)
    app, world = physics(space=True, tick_rate=30, max_substeps=4)
    link = world.spawn(
        Transform(), RigidBody(mass=40), Collider(Box((0.5, 0.3, 0.5)), restitution=1, friction=0)
    )
    world.spawn(Joint("ball", link, anchor=(0, 0.2, 0)))
    start = (-rng.uniform(1, 3), *rng.uniform(-0.2, 0.1, 2))
    world.spawn(
        Transform(start), RigidBody(mass=170, velocity=(120, 0, 0)), Collider(Sphere(0.2), friction=0)
    )
    bodies = world.query(RigidBody)[RigidBody]
    before = bodies.kinetic_energy.sum()
    app.tick()
    assert np.linalg.norm(link[RigidBody].angular_velocity) > 10
    assert bodies.kinetic_energy.sum() < 1.01 * before


def test_a_rejected_tick_keeps_energy_and_leaves_its_neighbours_bits_alone(physics):
    def pendulum(world, z, speed):
        """A heavy bob runs out the slack of two light rods."""
        knee = world.spawn(Transform((0.5, 0.6, z)), RigidBody(mass=1))
        bob = world.spawn(Transform((1, 0, z)), RigidBody(mass=100, velocity=(speed, 0, 0)))
        world.spawn(Joint("distance", knee, anchor=(0, 0, z), anchor_b=(0.5, 0.6, z)))
        world.spawn(Joint("distance", bob, knee, anchor=(0.5, 0.6, z), anchor_b=(1, 0, z)))
        return bob

    ends = []
    for with_whip in (False, True):
        app, world = physics(space=True, sleep=False)
        calm, whip = pendulum(world, 0, 0.1), pendulum(world, 1, 4 if with_whip else 0.1)
        app.tick(2)
        before = totals(world).kinetic_energy
        app.tick(20)
        assert totals(world).kinetic_energy == approx(before, rel=0.01)
        ends.append(calm[Transform].position.tolist())
    assert whip[RigidBody].velocity[0] < 0 and ends[0] == ends[1]


@pytest.mark.parametrize("height", [0.11, 0.13, 0.17, 0.23])
def test_an_elastic_link_bounces_back_to_its_height(physics, height):
    app, world = physics(sleep=False)
    world.spawn(Collider(Plane(), friction=0))
    ball = world.spawn(Transform((0, 0.5 + height, 0)), RigidBody(), Collider(Sphere(0.5), restitution=1))
    world.spawn(Joint("slider", ball, axis=(0, 1, 0)))
    app.tick(16)  # one bounce
    speed = ball[RigidBody].velocity[1]
    assert speed > 0 and ball[Transform].position[1] - 0.5 + speed**2 / (2 * 9.81) == approx(height, rel=0.01)


@pytest.mark.parametrize("size", [0.05, 1.0])
def test_a_link_held_in_the_floor_pushes_no_harder_than_a_loose_body_would(physics, size):
    """That is m ω² δ, with ω h = 1.1."""
    (app, world), depth = physics(sleep=False), 0.05 * size
    world.spawn(Collider(Plane()))
    post = world.spawn(Transform((0, size / 2 - depth, 0)), RigidBody(), Collider(Box(size)))
    weld = world.spawn(Joint("fixed", b=post))
    app.tick(120)
    loose = post[RigidBody].mass * (1.1 * 240) ** 2 * depth
    assert 0 < np.linalg.norm(weld[Joint].force) < 10 * loose


@pytest.mark.parametrize("slope", [0.6, 1.0])
@pytest.mark.parametrize("height", [0.13, 0.29])
def test_an_elastic_link_on_a_slanted_rail_rebounds_to_its_height(physics, slope, height):
    app, world = physics(sleep=False)
    world.spawn(Collider(Plane(), friction=0))
    ball = world.spawn(Transform((0, 0.5 + height, 0)), RigidBody(), Collider(Sphere(0.5), restitution=1))
    world.spawn(Joint("slider", b=ball, axis=(np.cos(slope), np.sin(slope), 0)))
    body = ball[RigidBody]
    app.tick(round(120 * np.sqrt(2 * height / G) / np.sin(slope)))
    assert ball[Transform].position[1] - 0.5 + body.kinetic_energy / (body.mass * G) == approx(
        height, rel=0.015
    )
