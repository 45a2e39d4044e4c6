"""Parents, prefabs of many entities, and prefabs in play."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, Plugin, RigidBody, Stage, Transform
from polhode.game import GamePlugin, Recorder, Replay, load_app, load_snapshot, save_snapshot
from polhode.levels import Level, LevelError, load_level, spawn_prefab
from polhode.systems import Collider, Joint, Parent

PREFABS = """
settings: {gravity: [0, 0, 0]}
materials: {lead: {density: 11000}}
prefabs:
  bolt: {rigid_body: {mass: 2}, collider: {shape: sphere, radius: 0.1, material: lead}}
  flail:
    prefab: bolt
    entities:
      - {name: tip, parent: .., transform: {position: [0, 0.3, 0]}, collider: {shape: box, size: 0.1}}
      - name: link
        prefab: bolt
        transform: {position: [1, 0, 0]}
        rigid_body: {velocity: [0, 0, 1]}
        repeat: {count: 2, step: [1, 0, 0]}
      - {name: pin, joint: {kind: hinge, a: .., b: link_0, anchor: [0.5, 0, 0]}}
      - {joint: {kind: six_axis, a: link_0, b: link_1, anchor: [1.5, 0, 0], ry: {}}}
"""
TURN = Rotation.from_euler("xyz", (20, 50, -30), degrees=True)


def load(entities="", **options):
    return load_app(Level(f"{PREFABS}entities: [{entities}]"), **options)


def test_a_childs_transform_is_relative_whatever_the_order_and_velocities_stay_as_written():
    app = load(
        "{name: c, parent: b, transform: {position: [0, 1, 0]}, prefab: bolt},"
        "{name: b, parent: a, transform: {position: [2, 0, 0], rotation: [90, 0, 0]}},"
        "{name: a, prefab: bolt, transform: {position: [0, 5, 0], rotation: [20, 50, -30]},"
        " rigid_body: {velocity: [1, 0, 0], angular_velocity: [0, 3, 0]}}"
    )
    a, c = app.world["a"], app.world["c"]
    assert c[Transform].position == pytest.approx(TURN.apply((2, 0, 1)) + np.array((0, 5, 0)))
    assert [a[RigidBody].mass, *a[RigidBody].velocity, *a[RigidBody].angular_velocity] == pytest.approx(
        [4, 1, 0, 0, 0, 3, 0]
    )
    app.tick(20)
    assert a[Transform].to_local(c[Transform].position) == pytest.approx((2, 0, 1))


def test_a_turned_copy_moves_as_the_unturned_one_turned():
    app = load("{name: one, prefab: flail}")
    two = spawn_prefab(app.world, "flail", (0, 20, 0), TURN.as_quat(), name="two")
    app.tick(60)
    for member in ("", "_tip", "_link_0", "_link_1"):
        plain, turned = (app.world[copy + member][Transform].position for copy in ("one", "two"))
        assert turned == pytest.approx(TURN.apply(np.array(plain)) + np.array((0, 20, 0)), abs=2e-3)
    assert abs(app.world["one_link_1"][Transform].position[2]) > 0.3
    assert app.world["two_pin"][Joint].a == two == app.world["two_tip"][Parent].entity


def test_a_copy_in_play_is_the_copy_in_the_level():
    written = load(
        "{name: x, prefab: flail, transform: {position: [1, 2, 3]}}", overrides={"x_link.rigid_body.mass": 7}
    )
    played = load()
    spawn_prefab(played.world, "flail", (1, 2, 3), name="x", overrides={"link.rigid_body.mass": 7})
    assert played.hash() == written.hash() and played.world["x_link_1"][RigidBody].mass == 7


def test_copies_have_their_own_names_and_go_with_their_members():
    world = load("{name: row, prefab: flail, repeat: {count: 2, step: [0, 5, 0]}}, {prefab: flail}").world
    assert world["row_1_pin"][Joint].b == world["row_1_link_0"] and len(world) == 18
    first, second = (spawn_prefab(world, "flail", (0, y, 9)) for y in (0, 5))
    assert (first.name, second.name, spawn_prefab(world, "bolt").name) == ("flail_0", "flail_1", None)
    first.despawn()
    assert len(world) == 25 and "flail_0_tip" not in world and "flail_1_tip" in world


class Gun(Plugin):
    def build(self, app):
        @app.system(Stage.GAMEPLAY)
        def fire(world):
            if world.tick % 10 == 5:
                shot = spawn_prefab(world, "rock" if world.tick % 20 == 5 else "flail", (0, world.tick, 0))
                shot[RigidBody].apply_impulse((0, 0, 4))


def test_a_system_fires_prefabs_and_the_replay_needs_neither_level_nor_mesh(tmp_path):
    (tmp_path / "rock.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    (tmp_path / "a.yaml").write_text(
        PREFABS + "  rock: {rigid_body: {mass: 4}, collider: {shape: hull, file: rock.obj}}\n"
    )
    app = load_app(load_level(tmp_path / "a.yaml"), Gun())
    (tmp_path / "rock.obj").unlink()
    save_snapshot(app, tmp_path / "a.snapshot")
    with Recorder(app, tmp_path / "a.replay"):
        app.tick(6)
        assert next(iter(app.world))[Transform].position == pytest.approx((0, 5, 1 / 60))
        app.tick(40)
    assert Replay.read(tmp_path / "a.replay").verify(Gun()).hash == app.hash()
    other = App(GamePlugin(), Gun())
    load_snapshot(other, tmp_path / "a.snapshot")
    other.tick(46)
    assert other.hash() == app.hash() and len(app.world.query(Collider)) == 11


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"prefab": "blot"}, "unknown prefab 'blot'; did you mean 'bolt'"),
        (
            {"prefab": "bolt", "overrides": {"rigid_body.mass": -1}},
            "prefab 'bolt': mass: expected a number",
        ),
        ({"prefab": "flail", "overrides": {"lnik.rigid_body.mass": 1}}, "named 'lnik'; did you mean 'link"),
        ({"prefab": "flail", "name": "x"}, "'x_tip' is already in the world"),
    ],
)
def test_a_bad_call_names_its_cause_and_leaves_nothing(arguments, words):
    world = load("{name: x_tip}").world
    for _ in range(2):
        with pytest.raises(LevelError, match=words):
            spawn_prefab(world, **arguments)
    assert len(world) == 1


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("entities:\n- {name: a, parent: b}\n- {name: b, parent: a}", 2, "cycle: a -> b -> a"),
        ("entities:\n- {name: hull}\n- {parent: hul}", 3, "did you mean 'hull'"),
        ("entities:\n- {parent: ..}", 2, "only within"),
        (
            "entities:\n- {name: a, rigid_body: {}}\n- {parent: a, collider: {shape: plane}}",
            3,
            "no finite mass",
        ),
        ("prefabs:\n  p:\n    entities: [{prefab: p}]\nentities: [{prefab: p}]", 3, "among its own entities"),
        ("prefabs:\n  p:\n    entities:\n    - {rigid_body: {mass: -1}}\nentities: [{prefab: p}]", 4, "mass"),
        ("prefabs:\n  p:\n    entities:\n    - {rigid_body: {mass: -1}}\nentities: []", 4, "mass"),
        ("entities:\n- {repeat: {count: 9000}, entities: [{repeat: {count: 9000}}]}", 2, "limit"),
    ],
)
def test_a_fault_is_told_at_its_line(text, line, words):
    with pytest.raises(LevelError, match=words) as caught:
        load_app(Level(text))
    assert [problem.line for problem in caught.value.problems] == [line]
