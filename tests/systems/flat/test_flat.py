"""Two dimensions, against plane geometry and mechanics."""

import math

import numpy as np
import pytest

from polhode.ecs import App, RigidBody, Transform
from polhode.game import GamePlugin, load_app
from polhode.geometry import Box, Circle, chain, polygon
from polhode.levels import Level, LevelError, level_schema, spawn_prefab
from polhode.levels.yaml.reading import Document
from polhode.systems import Character, Collider, Joint, Water
from polhode.systems.render import DebugOverlay

G = 9.81


def star(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(4, 14)
    angles = (np.arange(count) + rng.uniform(0, 0.8, count)) * 2 * math.pi / count
    return (rng.uniform(0.2, 1, (count, 1)) * np.c_[np.cos(angles), np.sin(angles)])[:: rng.choice([1, -1])]


@pytest.mark.parametrize("seed", range(12))
def test_a_polygon_weighs_by_the_shoelace_formulas_and_its_pieces_fill_it(seed):
    (x, y), (u, v) = star(seed).T, np.roll(star(seed), -1, axis=0).T
    cross = x * v - u * y
    area = abs(cross.sum()) / 2
    polar = abs((cross * (x * x + x * u + u * u + y * y + y * v + v * v)).sum()) / 12
    shape = polygon(star(seed))
    mass = shape.mass_properties(1.0)
    assert (mass.mass, mass.inertia_about((0, 0, 0))[2, 2]) == pytest.approx((area, polar))
    pieces = getattr(shape, "pieces", [shape])
    assert sum(piece.mass_properties(1.0).mass for piece in pieces) == pytest.approx(area)
    assert len(pieces) <= len(x) - 2


def test_a_circle_rolls_down_a_chain_as_a_disc(physics):
    app, world = physics(dimensions=2)
    slope = 0.3
    world.spawn(
        Collider(chain([(k * math.cos(slope), -k * math.sin(slope)) for k in np.arange(-2, 20, 0.5)]))
    )
    disc = world.spawn(
        Transform.flat(0.4 * math.sin(slope), 0.4 * math.cos(slope)), RigidBody(), Collider(Circle(0.4))
    )
    app.tick(180)
    speed = 2 / 3 * G * math.sin(slope) * 3
    assert np.linalg.norm(disc[RigidBody].velocity) == pytest.approx(speed, rel=0.005)
    assert disc[RigidBody].angular_velocity == pytest.approx((0, 0, -speed / 0.4), rel=0.005)


def test_a_box_slides_over_a_chains_joins_as_on_one_edge(physics):
    app, world = physics(dimensions=2)
    world.spawn(Collider(chain([(x, 0) for x in np.arange(-2, 30, 0.3)]), friction=0.2))
    box = world.spawn(
        Transform.flat(0, 0.25), RigidBody(velocity=(8, 0, 0)), Collider(Box((1, 0.5, 1)), friction=0.2)
    )
    app.tick(300)
    assert box[Transform].position == pytest.approx((64 / (2 * 0.2 * G), 0.25, 0), rel=0.01)


def test_a_default_hinge_swings_with_a_pendulums_period(physics):
    app, world = physics(dimensions=2)
    rod = world.spawn(
        Transform.flat(math.sin(0.05), -math.cos(0.05), 0.05), RigidBody(), Collider(Box((0.1, 2, 1)))
    )
    world.spawn(Joint("hinge", rod, anchor=(0, 0, 0)))
    angles = [app.tick() or rod[Transform].angle for _ in range(700)]
    period = 2 * np.diff(np.flatnonzero(np.diff(np.sign(angles)))).mean() / 60
    assert period == pytest.approx(2 * math.pi * math.sqrt((1 + 4.01 / 12) / G), rel=0.005)


def test_a_circle_half_as_dense_as_water_floats_half_under(physics):
    app, world = physics(dimensions=2)
    world.spawn(Transform.flat(0, -5), Water(size=(10, 10, 10)))
    disc = world.spawn(RigidBody(linear_damping=3), Collider(Circle(0.1), density=500))
    app.tick(200)
    assert abs(disc[Transform].position[1]) < 0.003


def test_nothing_takes_a_body_or_a_character_out_of_its_plane(physics):
    app, world = physics()
    world.spawn(Collider(chain([(-50, 0), (50, 0)])))
    body = world.spawn(
        Transform.flat(5, 1), RigidBody(lock=["x"], angular_velocity=(1, 2, 3)), Collider(polygon(star(0)))
    )
    hero = world.spawn(Transform.flat(0, 0.91), Character(velocity=(-1, 0, 1)))
    world.settings.dimensions = 2
    app.tick()
    assert body[RigidBody].angular_velocity == pytest.approx((0, 0, 3)) and "x" in body[RigidBody].lock
    body[RigidBody].lock = ()
    body[RigidBody].apply_impulse((0, 0, 500), at=(5, 2, 0))
    app.tick(120)
    assert body[Transform].position[2] == pytest.approx(0, abs=1e-9) and body[Transform].matrix[
        2, 2
    ] == pytest.approx(1)
    assert (
        hero[Transform].position == pytest.approx((-2, 0.91, 0), abs=0.03)
        and hero[Transform].position[2] == 0
    )


def test_angles_are_read_and_written_one_at_a_time_or_in_bulk(physics):
    _, world = physics()
    one, _ = (world.spawn(Transform.flat(0, 0, angle)) for angle in (0.5, 4))
    poses = world.query(Transform)[Transform]
    assert poses.angle == pytest.approx([0.5, 4 - 2 * math.pi])
    poses.angle = [-1, 2]
    one[Transform].angle += 0.25
    assert one[Transform].to_world((1, 0, 0)) == pytest.approx((math.cos(-0.75), math.sin(-0.75), 0))


def test_the_overlay_outlines_a_shape(physics):
    _, world = physics(dimensions=2)
    world.spawn(Transform.flat(3, 1, 1), Collider(polygon(corners := star(1))))
    points = DebugOverlay("outlines").lines(world).points
    perimeter = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).sum()
    assert np.linalg.norm(points[:, 1] - points[:, 0], axis=1).sum() == pytest.approx(perimeter, rel=1e-5)


SHORT = """
settings: {dimensions: 2, gravity: [0, -5]}
prefabs: {shot: {rigid_body: {velocity: [1, 2], angular_velocity: 3}, collider: {shape: box, size: [1, 2]}}}
entities:
  - {prefab: shot, transform: {position: [1, 2], rotation: 30}, repeat: {count: [2, 2], step: [3, 3]}}
"""
LONG = """
settings: {dimensions: 2, gravity: [0, -5, 0]}
entities:
  - rigid_body: {velocity: [1, 2, 0], angular_velocity: [0, 0, 3]}
    collider: {shape: box, size: [1, 2, 1]}
    transform: {position: [1, 2, 0], rotation: [0, 0, 30]}
    repeat: {count: [2, 2, 1], step: [3, 3, 0]}
"""


def test_the_short_forms_mean_the_long_ones_and_only_in_two_dimensions():
    app = load_app(Level(SHORT))
    assert app.hash() == load_app(Level(LONG)).hash()
    assert spawn_prefab(app.world, "shot")[RigidBody].velocity == pytest.approx((1, 2, 0))
    with pytest.raises(LevelError, match="a list of 3 numbers"):
        load_app(Level(SHORT), overrides={"settings.dimensions": 3})
    schema = pytest.importorskip("jsonschema").Draft7Validator(level_schema(App(GamePlugin())))
    assert schema.is_valid(Document(SHORT, "").data)
    assert not schema.is_valid(Document(SHORT.replace("dimensions: 2", "dimensions: 3"), "").data)


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ([(0, 0), (1, 1), (1, 0), (0, 1)], "cross"),
        ([(0, 0), (1, 1), (2, 2)], "one line"),
        ([(0, 0), (1, 1)], "from 3"),
    ],
)
def test_a_bad_polygon_is_refused(points, words):
    with pytest.raises(ValueError, match=words):
        polygon(points)
