"""Who meets whom, and with what numbers, against closed forms."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import RigidBody, Stage, Transform
from polhode.game import load_app
from polhode.geometry import Box, Capsule, Heightfield, Plane, Sphere
from polhode.levels import Level, LevelError, spawn_prefab
from polhode.systems import (
    Character,
    Collider,
    CollisionGroup,
    ContactBegin,
    Disabled,
    IgnoreCollision,
    Material,
    Parent,
    Part,
    SensorEnter,
    deep_overlaps,
    edit_contacts,
)
from polhode.systems.render import DebugOverlay

G = 9.81
CUBE = Box(1)
GRID = Heightfield(np.zeros((17, 17)), 8, holes=[(0, 0)])


def body(world, position, velocity=(0, 0, 0), shape=CUBE, **options):
    return world.spawn(Transform(position), RigidBody(velocity=velocity), Collider(shape, **options))


def height(entity):
    return entity[Transform].position[1]


@pytest.mark.parametrize(
    "rules, mixed",
    [
        ((None, None), 0.4),
        (("mean", None), 0.5),
        ((None, "min"), 0.2),
        (("product", "min"), 0.16),
        (("geometric_mean", "max"), 0.8),
    ],
)
def test_friction_mixes_by_the_later_rule(physics, rules, mixed):
    app, world = physics()
    world.spawn(Collider(Plane(), friction=0.2, friction_mix=rules[0]))
    crate = body(world, (0, 0.5, 0), (6, 0, 0), friction=0.8, friction_mix=rules[1])
    app.tick(30)
    assert crate[RigidBody].velocity[0] == approx(6 - mixed * G * 0.5, abs=0.02)


@pytest.mark.parametrize(
    "rule, least, bounce", [(None, 0, 0.9), ("min", 0, 0.5), ("product", 1.9, 0.45), (None, 2.1, 0)]
)
def test_restitution_mixes_and_ends_below_a_speed(physics, rule, least, bounce):
    app, world = physics(space=True, min_bounce_speed=least)
    world.spawn(Collider(Plane(), restitution=0.5, restitution_mix=rule))
    ball = body(world, (0, 1, 0), (0, -2, 0), Sphere(0.5), restitution=0.9)
    app.tick(30)
    assert ball[RigidBody].velocity[1] == approx(2 * bounce, abs=0.01)


@pytest.mark.parametrize("wanted, meets", [("a", True), ("b", True), ("c", False)])
def test_any_of_several_layers_is_met(physics, wanted, meets):
    app, world = physics()
    world.spawn(Collider(Box((4, 1, 4)), layer=["b", "a"]))
    crate = body(world, (0, 1, 0), collides_with=[wanted])
    app.tick(30)
    assert height(crate) == approx(1 if meets else 1 - G / 8, abs=0.01)


@pytest.mark.parametrize("speed", [3, 300])
@pytest.mark.parametrize("rule", ["owner", "fellow", "pair", "pair apart", "child"])
def test_a_bolt_leaves_its_shooter_and_hits_the_next(physics, rule, speed):
    app, world = physics(space=True)
    shooter, target = body(world, (0, 0, 0)), world.spawn(Transform((2, 0, 0)), Collider(Box(1)))
    bolt, team = body(world, (0, 0, 0), (speed, 0, 0), Sphere(0.1)), world.spawn()
    gun = world.spawn(Parent(shooter, (0, 0, 0)), Collider(Box(0.2)))
    shooter.add(CollisionGroup(team))
    match rule:
        case "owner" | "fellow":
            bolt.add(CollisionGroup(shooter if rule == "owner" else team))
        case "pair" | "child":
            bolt.add(IgnoreCollision(shooter if rule == "pair" else gun))
        case _:
            world.spawn(IgnoreCollision(shooter, bolt))
    hits = []
    app.on(ContactBegin)(lambda hit: hits.append({hit.a, hit.b}))
    assert not deep_overlaps(world)
    app.tick(40)
    assert hits == [{bolt, target}] and not shooter[Transform].position.any()
    assert bolt[Transform].position[0] == approx(1.4, abs=0.01)


def test_a_rule_starts_and_ends_at_once_and_does_not_pass_to_a_slots_next_entity(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    table, crate = world.spawn(Transform((0, 1.5, 0)), Collider(Box(1))), body(world, (0, 2.5, 0))
    app.tick(60)
    crate.add(IgnoreCollision(table))
    app.tick(60)
    assert height(crate) == approx(0.5, abs=0.01)
    row = table.row
    table.despawn()
    assert world.spawn(Transform((0, 1.5, 0)), Collider(Box(1))).row == row
    crate[Transform].position = (0, 2.6, 0)
    app.tick(60)
    assert height(crate) == approx(2.5, abs=0.01)


def test_each_copy_of_a_prefab_is_a_group_of_its_own():
    member = "{rigid_body: {}, collider: {shape: box, size: 1}, collision_group: {owner: ..}}"
    app = load_app(
        Level(f"prefabs: {{two: {{entities: [{member}, {member}]}}}}\nentities: [collider: {{shape: plane}}]")
    )
    for y in (0.5, 2):
        spawn_prefab(app.world, "two", (0, y, 0))
    app.tick(90)
    positions = app.world.query(RigidBody)[Transform].position
    assert np.array(positions) == approx(np.array([[0, y, 0] for y in (0.5, 0.5, 1.5, 1.5)]), abs=0.01)


@pytest.mark.parametrize("shape", [CUBE, Sphere(0.5), Capsule(0.25, 1)])
@pytest.mark.parametrize("shelf, top", [(Box((8, 0.2, 8)), 3.1), (GRID, 3.0)])
@pytest.mark.parametrize("rise", [2.2, 2.7, 4, 40])
def test_a_one_way_shelf_holds_only_what_clears_it(physics, shape, shelf, top, rise):
    app, world = physics()
    world.spawn(Collider(Plane()))
    world.spawn(Transform((0, 3, 0)), Collider(shelf, one_way=True))
    speed = (2 * G * rise) ** 0.5
    jumper, ticks = body(world, (0.1, 0.5, 0.2), (0, speed, 0), shape), round(60 * speed / G)
    jumper[RigidBody].lock = ("rx", "ry", "rz")
    app.tick(ticks)
    assert height(jumper) == approx(0.5 + rise, abs=0.01)
    app.tick(ticks + 30)
    assert jumper[Transform].position == approx((0.1, 0.5 + top * (rise > top), 0.2), abs=0.01)


def test_a_one_way_part_turns_with_its_collider_and_bears_a_heavy_stack(physics):
    app, world = physics()
    half = 0.5**0.5
    world.spawn(Collider(Box((9, 0.2, 9)), one_way=True))
    gate = Part(Box((2, 0.1, 2)), rotation=(0, 0, -half, half), one_way=True)  # solid from +x
    world.spawn(Transform((0, 1, 3)), Collider(gate))
    passing, held = (
        body(world, (-x, 0.35, 3 + 0.3 * x), (3 * x, 0, 0), Box(0.5), friction=0) for x in (1, -1)
    )
    body(world, (0, 0.6, 0))
    heavy = body(world, (0, 4, 0), density=50_000)
    app.tick(60)
    assert (passing[Transform].position[0], held[Transform].position[0]) == approx((2, 0.3), abs=0.01)
    app.tick(40)
    assert height(heavy) == approx(1.6, abs=0.02)


def test_a_character_jumps_through_a_one_way_shelf_and_drops_back(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    shelf = world.spawn(Transform((0, 2, 0)), Collider(Box((8, 0.2, 8)), one_way=True, material="oak"))
    hero, landings = world.spawn(Transform((0, 0.92, 0)), Character()), []
    app.tick(20)
    standing = height(hero)
    app.on(ContactBegin)(lambda hit: landings.append(hit.material_a or hit.material_b))
    for speed, level in ((5, 0), (7.5, 2.1)):
        hero[Character].jump, peak = speed, 0
        for _ in range(110):
            app.tick()
            peak = max(peak, height(hero) - standing)
        assert peak == approx(speed**2 / (2 * G), abs=0.08) and height(hero) == approx(
            standing + level, abs=0.01
        )
    hero.add(IgnoreCollision(shelf))
    app.tick(60)
    assert height(hero) == approx(standing, abs=0.01) and landings == [None, "oak", None]


def test_each_triangle_has_its_own_friction_and_a_hole_has_none(physics):
    app, world = physics()
    materials = [Material("road", friction=0.8), Material("ice", friction=0.1, friction_mix="min")]
    ground = Heightfield(np.zeros((4, 2)), (40, 30), holes=[(1, 0)])
    world.spawn(Collider(ground, materials=materials, triangle_materials=[[0], [0], [1]]))
    crates = [body(world, (-5, 0.5, z), (6, 0, 0), friction=0.2) for z in (-10, 0, 10)]
    app.tick(30)
    assert [crate[RigidBody].velocity[0] for crate in crates] == approx(
        [6 - 0.2 * G, 6, 6 - 0.05 * G], abs=0.02
    )
    assert height(crates[1]) == approx(0.5 - G / 8)


@pytest.mark.parametrize(
    "keys, message",
    [
        ("materials: [ice, mud], triangle_materials: [0, 1]", "unknown material 'mud'"),
        ("materials: [ice], triangle_materials: [0, 1]", "from 0 to 0, but holds 1"),
        ("materials: [ice], triangle_materials: [0]", "each of the shape's 2 triangles"),
        ("materials: [ice]", "give both"),
        ("holes: [[1, 0]]", r"to \[0, 0\]"),
        ("layer: []", "at least one"),
        ("friction_mix: maximum", "max"),
    ],
)
def test_bad_keys_are_named(keys, message):
    collider = f"{{shape: heightfield, heights: [[0, 0], [0, 0]], size: 1, {keys}}}"
    with pytest.raises(LevelError, match=message):
        load_app(Level(f"materials: {{ice: {{friction: 0}}}}\nentities: [collider: {collider}]"))


@pytest.mark.parametrize("sees", [False, True])
def test_a_sensor_sees_sensors_only_if_it_asks(physics, sees):
    app, world = physics()
    parts = [Part(CUBE, position=(5, 0, 0)), Part(CUBE, sensor=True, sees_sensors=sees)]
    zone, entries = world.spawn(Collider(parts)), []
    visitor = body(world, (0, 3, 0), sensor=True)
    app.on(SensorEnter)(lambda it: entries.append((it.sensor, it.other, it.sensor_part, it.other_part)))
    app.tick(60)
    assert entries == [(zone, visitor, 1, 0)] * sees


def test_edits_last_for_their_tick(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    ball, crate = body(world, (0, 1, 3), (0, -4, 0), Sphere(0.5)), body(world, (0, 0.5, 0))

    def edit(world):
        with edit_contacts(world) as contacts:
            assert abs(contacts.normal[:, 1]) == approx(1) and contacts.friction == approx(0.5)
            if world.tick < 30:
                contacts.friction[:] = 0.25
                contacts.restitution[contacts.involving(ball)] = 1
                contacts.surface_velocity[contacts.b == crate.id] = (-9, 0, 0)

    app.add_system(Stage.COLLISION, edit)
    app.tick(30)
    assert crate[RigidBody].velocity == approx((0.25 * G * 0.5, 0, 0), abs=0.01)
    assert 0.5 * ball[RigidBody].velocity[1] ** 2 + G * height(ball) == approx(8 + G, rel=0.01)
    app.tick(10)
    assert crate[RigidBody].velocity[0] == approx(0.25 * G * 0.5 - 0.5 * G / 6, abs=0.01)
    with pytest.raises(RuntimeError, match=r"Stage\.COLLISION"), edit_contacts(world):
        pass


@pytest.mark.parametrize("start, speed", [(3, 0), (3, 30), (2.1, 0)])
def test_a_dropped_contact_lets_a_body_through_while_the_others_hold(physics, start, speed):
    app, world = physics()
    world.spawn(Collider([Part(Box((9, 0.2, 9)), position=(0, 2, 0), friction=1), Part(Box((9, 0.2, 9)))]))
    crate, parts = body(world, (0, start, 0), (0, -speed, 0)), []

    def drop(world):
        with edit_contacts(world) as contacts:
            contacts.keep[contacts.part_a == 0] = False

    app.add_system(Stage.COLLISION, drop)
    app.on(ContactBegin)(lambda hit: parts.append(hit.part_a))
    app.tick(2)
    assert height(crate) == approx(start - speed / 30 - G / 1800, abs=0.003)
    app.tick(90)
    assert height(crate) == approx(0.6, abs=0.01) and parts == [1]


def test_a_bad_edit_is_refused(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    body(world, (0, 0.5, 0))

    def spoil(world):
        with edit_contacts(world) as contacts:
            contacts.friction[:] = np.nan

    app.add_system(Stage.COLLISION, spoil)
    with pytest.raises(Exception, match="friction must be from 0"):
        app.tick()


def test_the_overlay_draws_the_rules(physics):
    _, world = physics()
    shelf = world.spawn(Transform((0, 1, 0), (1, 0, 0, 0)), Collider(CUBE, one_way=True))
    body(world, (3, 0, 0)).add(IgnoreCollision(shelf))
    body(world, (0, 0, 4)).add(CollisionGroup(shelf), Disabled())
    ends = {
        tuple(point)
        for point in np.round(DebugOverlay("rules").lines(world).points.reshape(-1, 3).astype(float), 3)
    }
    assert {(3, 0, 0), (0, 0, 4), (0, 1, 0), (0, 0.3, 0)} <= ends
