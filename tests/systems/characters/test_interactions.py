"""Characters among other things: room, momentum, carriers, contacts, forces and joints."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box, Heightfield, Mesh, Plane, Sphere
from polhode.systems import (
    Character,
    Collider,
    ConstantForce,
    ContactBegin,
    ContactEnd,
    Joint,
    Part,
    PhysicsPlugin,
    Water,
    Wind,
    contacts_of,
    explode,
)

from .test_characters import STANDING, block, follow, person, turned, yard

G = 9.81
FLAT = Heightfield(np.zeros((9, 9)), (8, 8))
FLOORS = {"box": Box((8, 1e-3, 8)), "heightfield": FLAT, "mesh": Mesh(FLAT.vertices, FLAT.triangles)}


def feet(hero):
    return hero[Transform].position[1] - hero[Collider].shape.height / 2


def listen(app):
    heard = []
    app.on(ContactBegin)(lambda hit: heard.append(("begin", {hit.a, hit.b}, hit.speed)))
    app.on(ContactEnd)(lambda hit: heard.append(("end", {hit.a, hit.b}, 0)))
    return lambda *pair: [(what, speed) for what, both, speed in heard if both == set(pair)]


@pytest.mark.parametrize("floor", FLOORS)
def test_crouching_and_standing_up_keep_its_feet_in_place(floor):
    for x, z in np.random.default_rng(0).uniform(-2, 2, (5, 2)):
        app = yard(floor=False)
        app.world.spawn(Collider(FLOORS[floor]))
        hero = person(app, (x, 0, z))
        for height in (1.1, 1.8, 0.6, 2.5):
            hero[Character].height = height
            for _ in range(3):
                app.tick()
                assert hero[Collider].shape.height == height and hero[Character].grounded
                assert feet(hero) == approx(0.01, abs=1e-3)


def test_it_waits_for_head_room_but_lifts_what_is_light():
    app = yard()
    block(app, (2, 0.1, 2), (0, 1.3, 0))
    hero = app.world.spawn(Transform((0, 0.51, 0)), Character(height=1.0))
    hero[Character].height = 1.8
    app.tick(20)
    assert hero[Collider].shape.height == 1 and feet(hero) == approx(0.01, abs=1e-4)
    hero[Character].velocity = (2, 0, 0)
    app.tick(60)
    assert hero[Collider].shape.height == 1.8 and feet(hero) == approx(0.01, abs=1e-4)
    hero[Character].height, hero[Character].velocity = 1.0, (0, 0, 0)
    block(app, 0.4, (hero[Transform].position[0], 1.25, 0), RigidBody(mass=2))
    app.tick(30)
    hero[Character].height = 1.8
    app.tick(30)
    assert hero[Collider].shape.height == 1.8 and feet(hero) == approx(0.01, abs=0.011)


@pytest.mark.parametrize("form", ["heightfield", "mesh"])
def test_one_that_is_partly_sunk_comes_out_on_top(form):
    rng = np.random.default_rng(0)
    for sunk in (0.05, 0.17, 0.3, 0.5, 0.8, 0.97):
        app, slope = yard(floor=False), rng.uniform(0, 0.6)
        land = Heightfield(np.tile(slope * np.linspace(-2, 2, 21), (21, 1)), 4)
        app.world.spawn(Collider(land if form == "heightfield" else Mesh(land.vertices, land.triangles)))
        x, z = rng.choice([0, 1]) * rng.uniform(-1, 1, 2)
        hero = person(app, (x, slope * x - 1.8 * sunk, z))
        path, grounded = follow(app, hero, 0.2)
        assert grounded[-1] and path[-1] == approx(
            (x, slope * x + 0.6 + 0.31 * np.hypot(1, slope), z), abs=1e-3
        )


@pytest.mark.parametrize("walk", [0, 1.5, 4])
@pytest.mark.parametrize("mass", [2000, 20000])
def test_a_boulder_loses_only_what_the_characters_mass_and_strength_can_take(walk, mass):
    app = yard()
    body = RigidBody(mass=mass, velocity=(-5, 0, 0))
    boulder = app.world.spawn(Transform((2, 1, 0)), body, Collider(Sphere(1), friction=0))
    hero = person(app, velocity=(walk, 0, 0))
    app.tick(60)
    lost = mass * (5 + boulder[RigidBody].velocity[0])
    assert 80 * 4 < lost < 80 * (5 + walk) + 600
    assert hero[Transform].position[0] < boulder[Transform].position[0] - 1.28


@pytest.mark.parametrize("mass", [1, 20, 80, 400])
@pytest.mark.parametrize("restitution", [0, 0.6])
def test_a_blow_shares_momentum_by_mass(mass, restitution):
    app = yard()
    ball = app.world.spawn(
        Transform((-1.03, 1, 0)),
        RigidBody(mass=mass, velocity=(6, 0, 0), gravity_scale=0),
        Collider(Sphere(0.3), friction=0, restitution=restitution),
    )
    hero = person(app, traction=0, push_force=0)
    app.tick(20)
    impulse = (1 + restitution) * 6 / (1 / mass + 1 / 80)
    assert hero[Character].free_velocity == approx((impulse / 80, 0, 0), rel=0.02, abs=1e-3)
    assert ball[RigidBody].velocity[0] == approx(6 - impulse / mass, abs=0.05)


@pytest.mark.parametrize("force", [100, 600])
def test_it_pushes_a_heavy_body_with_its_push_force(force):
    app = yard()
    crate = block(app, 1, (0.9, 0.5, 0), RigidBody(mass=1000), friction=0)
    person(app, velocity=(3, 0, 0), push_force=force)
    app.tick(120)
    assert crate[RigidBody].momentum[0] == approx(2 * force, rel=0.05)


def test_a_wall_behind_it_stops_a_boulder_and_it_stays_in_front():
    app = yard()
    block(app, (0.05, 3, 3), (-1, 1.5, 0))
    body = RigidBody(mass=2000, velocity=(-5, 0, 0))
    boulder = app.world.spawn(Transform((2, 1, 0)), body, Collider(Sphere(1), friction=0))
    path, _ = follow(app, person(app), 1.5)
    assert path[:, 0].min() > -0.72 and boulder[Transform].position[0] > path[-1, 0] + 1.28


def test_it_bears_a_crate_on_its_head_and_both_fall_asleep():
    app = yard()
    hero = person(app)
    crate = block(app, 0.5, (0, 2.3, 0), RigidBody(mass=200, lock=("rx", "rz")))
    app.tick(150)
    assert crate[RigidBody].asleep and crate[Transform].position[1] == approx(2.05, abs=0.012)
    assert sum(c.force for c in contacts_of(hero) if c.other != crate) == approx(280 * G, rel=0.02)


@pytest.mark.parametrize("seed", range(16))
def test_a_character_of_any_size_blocks_another_and_is_not_moved(seed):
    rng, app, crowd = np.random.default_rng(seed), yard(), []
    for x in rng.permutation([0, -4]):
        radius = 10 ** rng.uniform(-1.2, 0.1)
        height = radius * rng.uniform(2, 7)
        character = Character(radius=radius, height=height, velocity=(-x * rng.uniform(0.7, 2), 0, 0))
        crowd.append((x, app.world.spawn(Transform((x, height / 2 + radius / 30, 0)), character)))
    (_, walker), (_, stander) = sorted(crowd, key=lambda entry: entry[0])
    before = np.array([one[Transform].position for one in (walker, stander)])
    app.tick(100)
    assert stander[Transform].position == approx(before[1], abs=1e-5)
    assert walker[Transform].position[1] == approx(before[0, 1], abs=1e-3)
    assert -2.7 < walker[Transform].position[0] < 0
    assert stander in [contact.other for contact in contacts_of(walker)]


def ride_in_a_wagon(seed, velocity):
    """The path, in the wagon's frame, of a character that walks and jumps about in it."""
    rng, app = np.random.default_rng(seed), yard(floor=False)
    radius = rng.uniform(0.15, 0.5)
    height = radius * rng.uniform(2.5, 6)
    parts = [Part(Box((4.4, 0.2, 4.4)), position=(0, y, 0)) for y in (-0.1, height + 0.6)]
    parts += [Part(Box((0.05, 4, 4.4)), position=(x, 2, 0)) for x in (-2, 2)]
    parts += [Part(Box((4.4, 4, 0.05)), position=(0, 2, z)) for z in (-2, 2)]
    parts += [Part(Box((1, 0.2, 4)), position=(1.5, 0.1, 0))]
    for pieces in [parts] if seed % 2 else parts:
        wagon = app.world.spawn(RigidBody(kind="kinematic", velocity=velocity), Collider(pieces))
    hero = app.world.spawn(
        Transform((-1.95 + 1.1 * radius, height / 2 + radius / 30, 0)),
        Character(radius=radius, height=height),
    )
    app.tick(2)
    path = []
    for turn in range(8):
        hero[Character].velocity, hero[Character].jump = (
            rng.normal(size=3) * 3 * (turn > 0),
            rng.choice([0, 2, 5]),
        )
        if turn == 5:
            hero[RigidBody].apply_impulse(rng.normal(size=3) * 200)
        for _ in range(25):
            app.tick()
            path.append(wagon[Transform].to_local(hero[Transform].position))
    return np.array(path)


@pytest.mark.parametrize("seed", range(12))
def test_on_a_steadily_moving_carrier_all_is_as_at_rest(seed):
    rng = np.random.default_rng(seed)
    velocity = rng.normal(size=3) * 10 ** rng.uniform(0, 1.8) * (1, rng.choice([0, 0.5]), 1)
    assert np.abs(ride_in_a_wagon(seed, velocity) - ride_in_a_wagon(seed, (0, 0, 0))).max() < 2e-3


def test_it_lands_where_it_jumped_on_a_heavy_free_wagon():
    app = yard()
    parts = [Part(Box((4, 0.2, 3)), position=(0, 0.1, 0)), Part(Box((0.2, 3, 3)), position=(-1.9, 1.7, 0))]
    app.world["floor"][Collider].friction = 0
    wagon = app.world.spawn(RigidBody(mass=1e4, velocity=(20, 0, 0)), Collider(parts))
    hero = person(app, (-1.47, 0.2, 0))
    app.tick(5)
    hero[Character].jump = 4
    app.tick(70)
    assert wagon[Transform].to_local(hero[Transform].position) == approx((-1.47, 0.2 + STANDING, 0), abs=0.01)


def test_it_touches_floors_walls_crates_and_characters_once_each():
    app = yard()
    heard, floor = listen(app), app.world["floor"]
    hero = person(app, (0, 1, 0))
    app.tick(40)
    assert heard(hero, floor) == [("begin", approx(np.sqrt(2 * G), abs=0.2))]
    (contact,) = contacts_of(hero)
    assert contact.other == floor and contact.force == approx(80 * G)
    assert contact.normal == approx((0, 1, 0)) and contact.point == approx((0, 0, 0), abs=1e-6)
    assert contacts_of(floor)[0].normal == approx((0, -1, 0))
    wall = block(app, (1, 3, 1), (-2, 1.5, 0))
    for x, other in ((-3, wall), (3, person(app, (1, 0, 0)))):
        hero[Character].velocity = (x, 0, 0)
        app.tick(60)
        assert heard(hero, other) == [("begin", approx(3))]
    other.despawn()
    crate = block(app, 1, (2, 0.5, 0), RigidBody(mass=10))
    app.tick(90)
    assert heard(hero, crate) == [("begin", approx(3))] and crate[Transform].position[0] > 5
    hero[Character].velocity, hero[Character].jump = (-3, 0, 0), 4
    app.tick(20)
    for left in (floor, wall, other, crate):
        assert [what for what, _ in heard(hero, left)] == ["begin", "end"]


@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
def test_what_runs_into_a_standing_character_touches_it(kind):
    app = yard()
    heard, hero = listen(app), person(app)
    app.tick(60)
    body = RigidBody(kind=kind, mass=1, velocity=(7, 0, 0), gravity_scale=0)
    ball = app.world.spawn(Transform((-2, 1, 0)), body, Collider(Sphere(0.2), restitution=0.5))
    app.tick(30)
    assert heard(hero, ball)[0] == ("begin", approx(7, rel=0.01))
    assert [what for what, _ in heard(hero, ball)] == ["begin", "end"][: 1 + (kind == "dynamic")]


@pytest.mark.parametrize("how", ["free_velocity", "impulse", "explosion"])
@pytest.mark.parametrize("traction", [0.5, 2])
def test_a_knock_slides_it_to_coulombs_stop(how, traction):
    app = yard()
    hero = person(app, traction=traction)
    app.tick(60)
    if how == "free_velocity":
        hero[Character].free_velocity = (6, 0, 0)
    elif how == "impulse":
        hero[RigidBody].apply_impulse((480, 0, 0))
    else:
        assert explode(app.world, (-1.3, 1, 0), radius=2, speed=12) == [hero]
    path, grounded = follow(app, hero, 1.5)
    assert grounded.all() and path[-1] == approx((18 / (traction * G) - 0.05, STANDING, 0), abs=0.01)


def test_a_blast_from_below_throws_it_and_a_wall_ends_its_slide():
    app = yard()
    hero = person(app)
    block(app, (1, 9, 9), (4.5, 0, 0))
    app.tick(5)
    hero[RigidBody].apply_impulse((400, 240, 0))
    path, _ = follow(app, hero, 1.2)
    assert path[:, 1].max() == approx(STANDING + 9 / 2 / G, abs=1e-3)
    assert path[-1, 0] == approx(3.69, abs=1e-3) and not hero[Character].free_velocity.any()


@pytest.mark.parametrize("force", [300, 600])
def test_a_steady_force_moves_it_only_beyond_its_traction(force):
    app = yard()
    hero = person(app)
    hero.add(ConstantForce(force=(force, 0, 0)))
    assert follow(app, hero, 2)[0][-1, 0] == approx(2 * max(force / 80 - 0.5 * G, 0), rel=0.02, abs=1e-9)


def test_a_breeze_leaves_it_standing_and_a_storm_blows_it_along():
    for speed, moves in ((10, False), (50, True)):
        app = yard()
        app.world.spawn(Wind(velocity=(speed, 0, 0)))
        path, grounded = follow(app, person(app), 1)
        assert grounded.all() and (path[-1, 0] > 1 if moves else path[-1, 0] == 0)


def test_it_wades_in_the_shallows_and_floats_with_the_stream_in_the_deep():
    app = yard()
    app.world.spawn(Water(size=(99, 1, 99)))
    path, grounded = follow(app, person(app, velocity=(6, 0, 0)), 2)
    assert grounded.all() and 2 < path[-1, 0] < 10
    app = yard()
    app.world.spawn(Water(size=(99, 8, 99), flow=(1, 0, 0)))
    hero = person(app)
    app.tick(1500)
    # Four fifths of the capsule's volume, which is that of a cylinder 1.6 m long, are under water.
    assert hero[Transform].position[1] == approx(4 - (0.8 * 1.6 - 0.8), abs=0.01)
    assert hero[Character].free_velocity == approx((1, 0, 0), abs=0.03)


def test_it_swings_on_a_rope():
    app, length, angle = yard(floor=False), 4, 0.3
    start = np.array((np.sin(angle), -np.cos(angle), 0)) * length
    hero = app.world.spawn(Transform(start), Character())
    app.world.spawn(Joint(kind="distance", b=hero, limits=(0, length), anchor=(0, 0, 0), anchor_b=start))
    period = 2 * np.pi * np.sqrt(length / G) * (1 + angle**2 / 16)
    path, _ = follow(app, hero, period)
    assert np.linalg.norm(path, axis=1) == approx(length, abs=5e-3)
    assert path[-1] == approx(start, abs=0.03) and path[:, 0].min() == approx(-start[0], abs=0.03)


def test_a_chain_of_light_links_bears_it():
    app, above, joints = yard(floor=False), None, []
    for k in range(5):
        pose = Transform((0, -0.25 - 0.5 * k, 0))
        link = app.world.spawn(pose, RigidBody(mass=1), Collider(Box((0.05, 0.4, 0.05))))
        joints.append(app.world.spawn(Joint(kind="ball", a=above, b=link, anchor=(0, -0.5 * k, 0))))
        above = link
    hero = app.world.spawn(Transform((0, -3.5, 0)), Character())
    app.world.spawn(Joint(kind="ball", a=above, b=hero, anchor=(0, -2.5, 0)))
    assert follow(app, hero, 2)[0][:, 1] == approx(-3.5, abs=0.02)
    assert np.linalg.norm(joints[0][Joint].force) == approx(85 * G, rel=0.02)


def test_a_tether_stops_it_and_it_does_not_recoil():
    app = yard()
    hero = person(app, (1, 0, 0), velocity=(4, 0, 0))
    anchors = {"anchor": (0, STANDING, 0), "anchor_b": (1, STANDING, 0)}
    rope = app.world.spawn(Joint(kind="distance", b=hero, limits=(0, 3), **anchors))
    path, grounded = follow(app, hero, 2)
    assert grounded.all() and path[60:] == approx(np.tile((3, STANDING, 0), (60, 1)), abs=0.01)
    assert np.linalg.norm(rope[Joint].force) == approx(600, rel=0.05)
    hero[Character].velocity = (0, 0, 0)
    assert follow(app, hero, 1)[0][-1] == approx((3, STANDING, 0), abs=0.02)


@pytest.mark.parametrize(("mass", "towed"), [(60, True), (2000, False)])
def test_it_tows_what_it_is_strong_enough_for(mass, towed):
    app = yard()
    cart = block(app, (2, 1.8, 2), (-3, 0.9, 0), RigidBody(mass=mass))
    hero = person(app, velocity=(2, 0, 0))
    app.world.spawn(
        Joint(kind="distance", limits=(0, 2), a=cart, b=hero, anchor=(-2, 0.3, 0), anchor_b=(0, 0.3, 0))
    )
    app.tick(180)
    assert cart[RigidBody].velocity[0] == approx(2 * towed, rel=0.04, abs=5e-3)
    assert hero[Transform].position[0] - cart[Transform].position[0] == approx(3, abs=0.01)


@pytest.mark.parametrize("pull", [200, 1200])
def test_it_stands_firm_against_a_rope_up_to_its_strength(pull):
    app = yard()
    hero = person(app)
    load = app.world.spawn(
        Transform((3, STANDING, 0)), RigidBody(mass=20, gravity_scale=0), ConstantForce(force=(pull, 0, 0))
    )
    app.world.spawn(
        Joint(
            kind="distance", limits=(0, 3), a=hero, b=load, anchor=(0, STANDING, 0), anchor_b=(3, STANDING, 0)
        )
    )
    assert follow(app, hero, 2)[0][-1, 0] == approx(2 * max(pull - 600, 0) / 100, rel=0.05, abs=0.005)


def test_its_turning_glides_between_ticks_but_not_on_a_respawn():
    app = yard()
    hero = person(app)
    app.tick(60)
    hero[Transform].rotation = turned(y=40)
    app.tick()
    assert hero[Transform].interpolated(0.5)[1] == approx(turned(y=20))
    hero[Transform].position, hero[Transform].rotation = (5, STANDING, 0), turned(y=90)
    app.tick()
    assert hero[Transform].interpolated(0.5)[1] == approx(turned(y=90))


def test_a_restored_tussle_ends_the_same():
    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Plane()))
    app.world.spawn(Transform((3, 1, 0)), RigidBody(mass=500, velocity=(-4, 0, 0)), Collider(Sphere(1)))
    for x in (0, -1):
        person(app, (x, 0, 0.1 * x), velocity=(2, 0, 0))
    app.tick(25)
    saved = app.snapshot()
    app.tick(60)
    end = app.hash()
    app.restore(saved)
    app.tick(60)
    assert app.hash() == end


def test_a_body_of_its_own_is_taken_over_and_given_back():
    app = yard()
    hero = app.world.spawn(
        Transform((0, 3, 0)), RigidBody(kind="kinematic", gravity_scale=0.5, lock=("z",)), Character(mass=50)
    )
    hero[Character].velocity = (1, 0, 1)
    assert follow(app, hero, 0.5)[0][-1] == approx((0.5, 3 - G / 16, 0))
    assert (hero[RigidBody].kind, hero[RigidBody].mass) == ("dynamic", 50)
    hero.remove(Character)
    app.tick(120)
    assert hero[Transform].position[1] == approx(0.9, abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_treading_on_a_light_ball_shoots_neither_away(seed):
    rng, app = np.random.default_rng(seed), yard()
    radius = rng.uniform(0.1, 0.4)
    ball = app.world.spawn(Transform((0, radius, 0)), RigidBody(mass=0.3), Collider(Sphere(radius)))
    hero = person(app, (rng.uniform(0.02, 0.2), 2 * radius + 0.5, 0))
    app.tick(90)
    assert np.linalg.norm(ball[RigidBody].velocity) < 8 and abs(hero[Transform].position[0]) < 3
