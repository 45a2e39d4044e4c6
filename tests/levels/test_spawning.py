"""Prefabs, materials, repeats, overrides and users' own components."""

import math
import pickle
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, Component, Entity, Plugin, RigidBody, Transform, Vec3, field
from polhode.game import GamePlugin, load_app
from polhode.geometry import Box, Sphere
from polhode.geometry.values.value import Value
from polhode.levels import Level, LevelError, level_schema
from polhode.systems import Collider

CRATES = """
materials:
  ice: {density: 917, friction: 0.02}
prefabs:
  base: {rigid_body: {linear_damping: 1}, collider: {shape: box, size: [1, 1, 1], material: ice}}
  crate: {prefab: base, rigid_body: {angular_damping: 2}, collider: {restitution: 0.5}}
entities:
  - {name: one, prefab: crate, collider: {friction: 0.3}}
  - {name: ball, prefab: crate, rigid_body: , collider: {shape: sphere, radius: 1}}
  - {name: fixed, prefab: crate, rigid_body: false}
  - name: many
    prefab: crate
    transform: {position: [0, 0.5, 7]}
    repeat: {count: [3, 2, 1], step: [1.5, 1, 9]}
"""


def world_of(text, **overrides):
    return load_app(Level(text), LeashPlugin(), overrides=overrides).world


def test_prefabs_merge_deeply_and_own_keys_override_materials():
    world = world_of(CRATES)
    body, collider = world["one"][RigidBody], world["one"][Collider]
    assert (body.mass, body.linear_damping, body.angular_damping) == (917, 1, 2)
    assert (collider.friction, collider.restitution) == (0.3, 0.5)
    assert world["many_0"][Collider].friction == 0.02
    assert world["ball"][Collider].shape == Sphere(1)
    assert world["ball"][RigidBody].linear_damping == 1
    assert RigidBody not in world["fixed"]


def test_a_grid_counts_along_x_first():
    world = world_of(CRATES)
    positions = [world[f"many_{i}"][Transform].position.tolist() for i in range(6)]
    assert positions == [[x, y, 7] for y in (0.5, 1.5) for x in (0, 1.5, 3)]
    assert len(world) == 9


def test_a_single_count_makes_a_line():
    world = world_of("entities: [{name: a, repeat: {count: 3, step: [1, 2, 3]}}, {repeat: {count: 0}}]")
    assert world.query(Transform)[Transform].position.tolist() == [[0, 0, 0], [1, 2, 3], [2, 4, 6]]


def test_rotations_match_scipy():
    rng = np.random.default_rng(0)
    angles = [*rng.uniform(-720, 720, (20, 3)).tolist(), [90, -180, 270], [-90, 450, 0]]
    given = [*angles, "{axis: [0, 3, 4], degrees: 50}", "{quaternion: [0, 0, 2, 2]}"]
    world = world_of("entities:\n" + "".join(f"- transform: {{rotation: {one}}}\n" for one in given))
    last = Rotation.from_rotvec([[0, 30, 40], [0, 0, 90]], degrees=True)
    expected = Rotation.concatenate([Rotation.from_euler("xyz", angles, degrees=True), last])
    found = Rotation.from_quat(np.array(world.query(Transform)[Transform].rotation))
    assert (found * expected.inv()).magnitude().max() < 1e-14


@pytest.mark.parametrize("count", [3, 40])
def test_spawning_together_equals_spawning_one_by_one(count):
    rng = np.random.default_rng(count)
    app, lines = App(GamePlugin()), ["entities:"]
    for i in range(count):
        at, velocity, spin = rng.uniform(-9, 9, (3, 3)).tolist()
        keys = [{"mass": 3.0, "lock": ["y", "rx"]}, {"kind": "kinematic"}, {}][i % 3]
        keys = keys | {"velocity": velocity, "angular_velocity": spin}
        pose = {"position": at, "rotation": {"quaternion": [0.5, -0.5, 0.5, 0.5]}}
        part = {"shape": "box", "size": [1, 2, 3], "position": [1, 0, 0]}
        lines.append(f"- {{name: b{i}, transform: {pose}, rigid_body: {keys}, collider: {part}}}")
        collider = Collider(Box((1, 2, 3)), position=(1, 0, 0))
        app.world.spawn(Transform(at, (0.5, -0.5, 0.5, 0.5)), RigidBody(**keys), collider, name=f"b{i}")
    assert load_app(Level("\n".join(lines))).hash() == app.hash()


def test_overrides_reach_every_kind_of_place():
    overrides = {
        "settings.tick_rate": 120,
        "settings.gravity.y": -1.6,
        "materials.ice.friction": 0.125,
        "prefabs.base.rigid_body.linear_damping": 4,
        "one.rigid_body.mass": 3,
        "one.collider.size.1": 2,
        "entities.1.rigid_body.velocity": np.array([1, 2, 3]),
        "many.repeat.count": 2,
        "many_1.transform.position.x": 50,
    }
    world = world_of(CRATES, **overrides)
    assert (world.settings.tick_rate, world.settings.gravity.tolist()) == (120, [0, -1.6, 0])
    assert (world["ball"][Collider].friction, world["ball"][RigidBody].linear_damping) == (0.125, 4)
    assert (world["one"][RigidBody].mass, world["one"][Collider].shape) == (3, Box((1, 2, 1)))
    assert world["ball"][RigidBody].velocity.tolist() == [1, 2, 3]
    assert world["many_1"][Transform].position.tolist() == [50, 1.5, 16]
    assert world["many_0"][Collider].shape == Box(1)  # which shared its list with `one`
    assert "many_2" not in world


def test_a_variant_leaves_its_level_alone_and_pickles():
    level = Level(CRATES)
    before = load_app(level).hash()
    variant = level.with_overrides({"prefabs.base.collider.size.0": 5})
    assert load_app(pickle.loads(pickle.dumps(variant))).hash() == load_app(variant).hash() != before
    assert load_app(level).hash() == before


def test_a_failed_spawn_changes_nothing():
    app = load_app(Level(CRATES))
    before = app.hash()
    with pytest.raises(LevelError, match="'one' is already in the world"):
        Level("settings: {seed: 5}\nentities: [{name: new}, {name: one}]").spawn(app)
    assert app.hash() == before


@dataclass(frozen=True, eq=False)
class Winch(Value):
    speed: float
    limits: tuple[float, float] | None = None


class Leash(Component):
    """Ties one entity to another."""

    _level_points: ClassVar = ("post",)
    to: Entity | None = None
    post: Vec3 = (0, 0, 0)
    swing: float = field(math.pi, angle=True, at_most=math.pi)
    knot: Literal["bowline", "hitch"] = "hitch"
    loops: int = 1
    winch: Winch | None = None


class LeashPlugin(Plugin):
    def build(self, app):
        app.register(Leash)


def test_a_registered_component_is_read_from_its_fields():
    text = """
    entities:
      - {name: dog, leash: {to: owner, swing: 90, knot: bowline, loops: 3, winch: {speed: 2, limits: [1, 4]}}}
      - {name: owner, leash: }
    """
    world = world_of(text)
    leash = world["dog"][Leash]
    assert (leash.to, leash.swing, leash.knot, leash.loops) == (world["owner"], math.pi / 2, "bowline", 3)
    assert leash.winch == Winch(2.0, (1.0, 4.0))
    assert world["owner"][Leash].to is None


def test_copies_name_their_neighbours_and_move_their_points():
    text = """
    entities:
      - {name: tie, leash: {to: "post_{i+1}", post: [1, 0, 0]}, repeat: {count: 2, step: [0, 0, 5]}}
      - {name: post, repeat: {count: 3}}
    """
    ties = world_of(text).query(Leash)[Leash]
    assert [entity.name for entity in ties.to] == ["post_1", "post_2"]
    assert ties.post.tolist() == [[1, 0, 0], [1, 0, 5]]
    with pytest.raises(LevelError, match=r":3:33: .*names no entity for some copies"):
        world_of(text, **{"tie.repeat.count": 3})


def test_bounds_of_an_angle_are_told_in_degrees():
    with pytest.raises(LevelError, match="of at most 180, found 181"):
        world_of("entities: [{leash: {swing: 181}}]")


def test_the_schema_has_registered_components():
    entity = level_schema(App(GamePlugin(), LeashPlugin()))["definitions"]["entity"]["properties"]
    swing = entity["leash"]["anyOf"][0]["properties"]["swing"]
    assert swing == {"type": "number", "maximum": 180, "default": 180}
