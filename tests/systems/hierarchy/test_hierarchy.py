"""Hierarchies against compound colliders, SciPy's rotations and the laws of conservation."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import InvalidValueError, RigidBody, Stage, Transform
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import (
    Character,
    Collider,
    Joint,
    Parent,
    Part,
    Wind,
    cast_ray,
    children_of,
    part_owner,
    root_of,
    totals,
)
from polhode.systems.render import DebugOverlay

TURN = Rotation.from_euler("xyz", (20, 50, -30), degrees=True).as_quat()


def random_body(world, rng):
    pose = Transform(rng.uniform(-3, 3, 3), Rotation.random(random_state=rng.integers(1 << 30)).as_quat())
    given = {"mass": rng.uniform(1, 50)} if rng.random() < 0.5 else {}
    body = RigidBody(velocity=rng.normal(size=3), angular_velocity=rng.normal(size=3), **given)
    return world.spawn(pose, body, Collider(Box(rng.uniform(0.1, 0.4, 3)), collides_with=()))


def books(world):
    """Mass, its first moment, P and L about the origin."""
    bodies = [entity[RigidBody] for entity in world.query(RigidBody) if entity[RigidBody].kind == "dynamic"]
    each = [
        (
            b.mass,
            *(b.mass * b.world_center),
            *b.momentum,
            *(b.angular_momentum + np.cross(b.world_center, b.momentum)),
        )
        for b in bodies
    ]
    return np.sum(each, axis=0)


def test_a_grandchild_follows_by_composed_poses(physics):
    app, world = physics(space=True)
    top = world.spawn(RigidBody(velocity=(1, 0, 2), angular_velocity=(1, 2, 0)))
    middle = world.spawn(Parent(top, (1, 2, 3), TURN))
    low = world.spawn(Parent(middle, (0, 1, 0)))

    def check():
        turn = Rotation.from_quat(top[Transform].rotation)
        offset = np.add(middle[Parent].position, Rotation.from_quat(TURN).apply((0, 1, 0)))
        assert low[Transform].position == pytest.approx(top[Transform].position + turn.apply(offset))
        assert low[Transform].matrix == pytest.approx((turn * Rotation.from_quat(TURN)).as_matrix())

    check()
    app.tick(50)
    check()
    top[Transform].rotation = TURN
    check()
    middle[Parent].position = (5, 0, 0)
    check()
    middle[Transform].position = top[Transform].to_world((0, 0, 7))
    assert middle[Parent].position == pytest.approx((0, 0, 7))
    check()
    before = low[Transform].position.copy()
    app.tick()
    assert low[Transform].interpolated(0)[0] == pytest.approx(before)
    assert children_of(top) == [middle] and root_of(low) == top
    assert len(DebugOverlay("parents").lines(world).points) == 4


@pytest.mark.parametrize("body", [{}, {"mass": 30}])
def test_children_tumble_and_blow_about_as_the_same_compound_does(physics, body):
    ends = []
    for by_children in (True, False):
        app, world = physics()
        world.spawn(Collider(Plane()))
        world.spawn(Wind(velocity=(8, 0, 0)))
        parts = [
            Part(Box((1, 0.2, 0.3))),
            Part(Sphere(0.3), position=(0.6, 0, 0)),
            Part(Box(0.3), position=(0, 0.5, 0), rotation=TURN),
        ]
        root = world.spawn(
            Transform((0, 2, 0), TURN), RigidBody(**body), Collider(parts[: 1 if by_children else 3])
        )
        for part in parts[1:] if by_children else ():
            world.spawn(Parent(root, part.position, part.rotation), Collider(part.shape))
        app.tick(70)
        ends.append([root[RigidBody].mass, *root[Transform].position, *root[Transform].rotation])
        app.tick(600)
        assert root[RigidBody].asleep
    assert ends[0] == pytest.approx(ends[1], abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_attaching_and_detaching_conserve_mass_and_momenta(physics, seed):
    rng, (app, world) = np.random.default_rng(seed), physics(space=True)
    pieces = [random_body(world, rng) for _ in range(5)]
    pieces += [
        world.spawn(Parent(pieces[k], rng.normal(size=3)), Collider(Sphere(0.1), collides_with=()))
        for k in (0, 0, 5)[:2]
    ]
    for _ in range(30):
        before, energy = books(world), totals(world).kinetic_energy
        child, parent = rng.choice(len(pieces), 2, replace=False)
        child, parent = pieces[child], pieces[parent]
        place = child[Transform].position.copy()
        if Parent in child and rng.random() < 0.5:
            child.remove(Parent)
            assert totals(world).kinetic_energy == pytest.approx(energy)
        elif root_of(parent) != root_of(child):
            child.add(Parent(parent))
            assert totals(world).kinetic_energy <= energy * (1 + 1e-9)
        assert books(world) == pytest.approx(before, rel=1e-9, abs=1e-8)
        assert child[Transform].position == pytest.approx(place)
        app.tick(2)


def test_a_held_body_reports_its_velocity_and_gets_its_own_mass_back(physics):
    app, world = physics(space=True)
    hub = world.spawn(RigidBody(mass=5, angular_velocity=(0, 2, 0)), Collider(Sphere(0.5)))
    stone = world.spawn(
        Transform((2, 0, 0)), RigidBody(mass=3, linear_damping=0.5), Collider(Sphere(0.1)), Parent(hub)
    )
    app.tick(10)
    assert hub[RigidBody].mass == pytest.approx(8)
    assert stone[RigidBody].velocity == pytest.approx(hub[RigidBody].velocity_at(stone[Transform].position))
    stone[RigidBody].mass, hub[RigidBody].mass = 4, 6
    assert hub[RigidBody].mass == pytest.approx(10)
    stone.remove(Parent)
    assert (hub[RigidBody].mass, stone[RigidBody].mass, stone[RigidBody].kind) == (6, 4, "dynamic")


def test_hits_name_the_body_and_its_part_names_the_child(physics):
    _, world = physics()
    root = world.spawn(RigidBody(kind="kinematic"))
    near, far = (world.spawn(Parent(root, (x, 0, 0)), Collider(Box(1))) for x in (2, 4))
    hit = cast_ray(world, (4, 5, 0), (0, -1, 0))
    assert hit.entity == root and part_owner(root, hit.part) == far
    far[Collider].shape = Box(2)
    near.despawn()
    assert cast_ray(world, (4, 5, 0), (0, -1, 0)).distance == pytest.approx(4)
    assert cast_ray(world, (2, 5, 0), (0, -1, 0)) is None
    root.remove(RigidBody)  # scenery is not merged
    root[Transform].position = (0, 1, 0)
    hit = cast_ray(world, (4, 5, 0), (0, -1, 0))
    assert (hit.entity, hit.distance) == (far, pytest.approx(3))


def test_a_character_carries_a_crate_and_drops_it(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    hero = world.spawn(Transform((0, 0.91, 0)), Character(velocity=(2, 0, 0)))
    crate = world.spawn(Transform((3, 0.2, 3)), RigidBody(), Collider(Box(0.4)))
    app.tick(60)
    crate[RigidBody].velocity = (2, 0, 0)  # or picking it up would slow the character for a moment
    crate.add(Parent(hero, (0, 1.5, 0)))
    app.tick(60)
    assert crate[Transform].position == pytest.approx((4, 2.41, 0), abs=0.01)
    crate[Parent].position = (0, 0, 1)
    crate.remove(Parent)
    assert crate[RigidBody].velocity == pytest.approx((2, 0, 0), abs=1e-3)
    app.tick(120)
    assert crate[Transform].position[1] == pytest.approx(0.2, abs=0.01)


def test_despawning_takes_the_children_and_their_mass(physics):
    app, world = physics(space=True)
    root = world.spawn(RigidBody(), Collider(Box(1), density=1))
    arm = world.spawn(Parent(root, (1, 0, 0)), Collider(Box(1), density=2))
    hand = world.spawn(Parent(arm, (1, 0, 0)), Collider(Box(1), density=4))
    leg = world.spawn(Parent(root, (0, -1, 0)), Collider(Box(1), density=8))
    assert root[RigidBody].mass == pytest.approx(15)
    arm.despawn()
    assert not hand.alive and root[RigidBody].mass == pytest.approx(9)
    late = []
    app.add_system(Stage.GAMEPLAY, lambda _: root.despawn() or late.append(world.spawn(Parent(leg))))
    app.tick()
    assert len(world) == 0 and late


def test_cycles_and_scenery_on_a_dynamic_body_are_refused(physics):
    app, world = physics()
    a = world.spawn(Transform(), name="a")
    b = world.spawn(Parent(a), name="b")
    floor = world.spawn(Parent(b), Collider(Plane()), name="floor")
    ball, before = world.spawn(RigidBody(), Collider(Sphere(1))), app.hash()
    for edit, words in [
        (lambda: a.add(Parent(floor)), "'a' -> entity 'floor' -> entity 'b' -> entity 'a'"),
        (lambda: a.add(Parent(a)), "cycle"),
        (lambda: a.add(RigidBody()), "'floor' cannot be part of a dynamic body"),
        (lambda: b.add(Parent(ball)), "'floor' cannot be part of a dynamic body"),
        (lambda: world.spawn(Parent(ball), Collider(Plane())), "plane"),
    ]:
        with pytest.raises(InvalidValueError, match=words):
            edit()
    assert app.hash() == before


@pytest.mark.parametrize("kind", ["hinge", "ball", "distance"])
def test_a_joint_on_a_child_acts_as_one_on_its_root_until_the_child_leaves(physics, kind):
    ends = []
    for on_child in (False, True):
        app, world = physics()
        root = world.spawn(RigidBody(), Collider(Box(0.5)))
        arm = world.spawn(Parent(root, (1, 0, 0), TURN))
        hook = world.spawn(Parent(arm, (0, 0.2, 0)), RigidBody(), Collider(Box(0.2)))
        world.spawn(Joint("fixed", hook, root))
        anchors = {"anchor": (1, 1, 0), "anchor_b": (1, 0.5, 0) if kind == "distance" else None}
        joint = world.spawn(Joint(kind, hook if on_child else root, axis=(0, 0, 1), **anchors))
        app.tick(40)
        app.restore(app.snapshot())
        app.tick(40)
        ends.append([*root[Transform].position, *root[Transform].rotation])
    assert ends[0] == pytest.approx(ends[1], abs=1e-4) and ends[0][0] > 0.5
    next(iter(world.query(Joint))).despawn()
    hook.remove(Parent)
    app.tick(120)
    assert root[Transform].position[1] < -10
    assert np.linalg.norm(joint[Joint].anchor_b - (1, 1, 0)) == pytest.approx(
        0.5 * (kind == "distance"), abs=0.01
    )
