"""Scenes that the tests write, checked against the draft's formulas and SciPy's rotations."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, Component, Plugin, RigidBody, Transform
from polhode.game import GamePlugin, Hazard, Pickup, Recorder, Replay, load_app
from polhode.game.cli import main
from polhode.levels import LevelError, load_level, spawn_prefab
from polhode.systems import Collider, Joint, Parent, SensorEnter
from polhode.systems.render import Appearance, OrbitCamera

WRITER = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "gltf_writer.py"))
PHYSICS = WRITER["PHYSICS"]
CORNERS = (np.arange(8)[:, None] >> np.arange(3) & 1) - 0.5
FACES = [
    0,
    2,
    1,
    1,
    2,
    3,
    4,
    5,
    6,
    5,
    7,
    6,
    0,
    1,
    4,
    1,
    5,
    4,
    2,
    6,
    3,
    3,
    6,
    7,
    0,
    4,
    2,
    2,
    4,
    6,
    1,
    3,
    5,
    3,
    7,
    5,
]


@pytest.fixture
def glb():
    return WRITER["Glb"]()


@pytest.fixture
def saved(glb, tmp_path):
    def save(hidden=()):
        (tmp_path / "scene.glb").write_bytes(glb.content(hidden))
        return tmp_path / "scene.glb"

    return save


def solid(glb, kind="box", sizes=None, **keys):
    return {"collider": {"geometry": {"shape": glb.shape(kind, **sizes or {})}, **keys}}


def cube(glb):
    return glb.mesh(glb.primitive(CORNERS, FACES))


def locked(kind, *axes):
    return {f"{kind}Axes": list(axes), "min": 0, "max": 0}


def joined(glb, limits, drives=(), mass=2, **body):
    """A unit cube, jointed to the world's origin."""
    moved = glb.node("body", solid(glb) | {"motion": {"mass": mass} | body.pop("motion", {})}, **body)
    joint = glb.add("physicsJoints", {"limits": limits, "drives": list(drives)}, PHYSICS)
    glb.node("joint", {"joint": {"connectedNode": moved, "joint": joint}})


@pytest.mark.parametrize("seed", range(6))
def test_a_collider_lies_where_the_nodes_matrices_put_it(glb, saved, seed):
    random, points, children = np.random.default_rng(seed), CORNERS, []
    shape = glb.node("shape", mesh=cube(glb))
    geometry = {"node": shape, "convexHull": bool(seed % 2)}
    for depth in range(3):  # uneven and mirrored scales under rotations, which make shear
        turn, scale, shift = (
            Rotation.random(random_state=random),
            random.uniform(0.5, 2, 3),
            random.normal(size=3),
        )
        scale *= random.choice((-1, 1), 3)
        pose = {"rotation": turn.as_quat().tolist(), "scale": scale.tolist(), "translation": shift.tolist()}
        physics = None if depth else {"collider": {"geometry": geometry}}
        children = [glb.node(f"n{depth}", physics, children=children, **pose)]
        points = turn.apply(points * scale) + shift
    world = load_app(saved((shape,))).world
    found = world["n0"][Transform].to_world(world["n0"][Collider].parts[0].shape.vertices)
    assert np.sort(found, axis=0) == pytest.approx(np.sort(points, axis=0), abs=1e-6)
    assert world["n0"][Parent].entity == world["n1"] and "shape" not in world


@pytest.mark.parametrize(
    ("kind", "sizes", "scale", "volume"),
    [
        ("box", {"size": [1, 2, 3]}, [1, -2, 3], 36),
        ("sphere", {}, [2, 2, 2], 4 / 3 * math.pi),
        ("sphere", {}, [2, 4, 2], 8 / 3 * math.pi),
        ("capsule", {"height": 2, "radiusTop": 1, "radiusBottom": 1}, [1, 1, 1], 10 / 3 * math.pi),
        ("cylinder", {"height": 3, "radiusTop": 0, "radiusBottom": 1}, [1, 2, 1], 2 * math.pi),
        ("cylinder", {"height": 3, "radiusTop": 2, "radiusBottom": 1}, [1, 1, 1], 7 * math.pi),
    ],
)
def test_implicit_shapes_have_their_volumes(glb, saved, kind, sizes, scale, volume):
    glb.node("it", solid(glb, kind, sizes), scale=scale)
    (part,) = load_app(saved()).world["it"][Collider].parts
    assert part.shape.mass_properties().volume == pytest.approx(volume, rel=0.025)


def test_a_body_carries_its_descendants_but_not_another_body(glb, saved):
    free = glb.node("free", solid(glb) | {"motion": {"gravityFactor": 0}}, translation=[0, 9, 0])
    arm = glb.node("arm", solid(glb), translation=[2, 0, 0])
    motion = {"mass": 3, "linearVelocity": [0, 0, 1], "gravityFactor": 0}
    quarter = Rotation.from_euler("y", 90, degrees=True).as_quat().tolist()
    glb.node("body", {"motion": motion}, rotation=quarter, children=[arm, free])
    app = load_app(saved())
    app.tick(60)
    assert app.world["arm"][Transform].position == pytest.approx((1, 0, -2), abs=1e-6)
    assert app.world["free"][Transform].position == pytest.approx((0, 9, 0))
    assert app.world["body"][RigidBody].mass == 3


def test_infinite_inertia_about_two_axes_leaves_the_third(glb, saved):
    turn = Rotation.from_rotvec([0.3, 0.2, 0.9])
    motion = {"mass": 0, "inertiaDiagonal": [0, 2, 0], "inertiaOrientation": turn.as_quat().tolist()}
    glb.node("wheel", solid(glb) | {"motion": motion})
    app, axis = load_app(saved()), turn.apply([0, 1, 0])
    app.world["wheel"][RigidBody].apply_angular_impulse((1, 1, 1))
    app.tick(30)
    assert app.world["wheel"][RigidBody].angular_velocity == pytest.approx(axis * axis.sum() / 2, abs=1e-3)
    assert app.world["wheel"][Transform].position == pytest.approx((0, 0, 0))


def test_filters_and_a_compound_trigger(glb, saved):
    def filtered(**keys):
        return {"collisionFilter": glb.add("collisionFilters", keys, PHYSICS)}

    glb.node("floor", solid(glb, "plane", {"sizeX": 30, "sizeZ": 9}, **filtered(collisionSystems=["a", "b"])))
    cases = {
        "meets": filtered(collisionSystems=["c"], collideWithSystems=["b"]),
        "unfiltered": {},
        "other": filtered(collisionSystems=["c"], collideWithSystems=["c"]),
        "shuns": filtered(notCollideWithSystems=["a", "b"]),
    }
    for x, (name, keys) in enumerate(cases.items()):
        glb.node(name, solid(glb, **keys) | {"motion": {}}, translation=[3 * x, 1, 0])
    halves = [glb.node(None, {"trigger": solid(glb)["collider"]}, translation=[x, 0, 0]) for x in (6, 9)]
    glb.node("net", {"trigger": {"nodes": halves}}, children=halves, translation=[0, -3, 0])
    app, caught = load_app(saved()), []
    app.on(SensorEnter)(lambda event: caught.append((event.sensor.name, event.other.name)))
    app.tick(90)
    assert [app.world[name][Transform].position[1] > 0 for name in cases] == [True, True, False, False]
    assert sorted(caught) == [("net", "other"), ("net", "shuns")]


@pytest.mark.parametrize(("mode", "sag"), [("force", 2 * 9.81 / 100), ("acceleration", 9.81 / 100)])
def test_a_linear_drive_sags_as_its_mode_says(glb, saved, mode, sag):
    drive = {"type": "linear", "mode": mode, "axis": 1, "positionTarget": 1, "stiffness": 100, "damping": 20}
    joined(glb, [locked("linear", 0, 2), locked("angular", 0, 1, 2)], [drive])
    app = load_app(saved())
    app.tick(180)
    assert app.world["body"][Transform].position[1] == pytest.approx(1 - sag, abs=2e-3)


def test_an_angular_drive_of_acceleration_closes_at_its_rate(glb, saved):
    drive = {"type": "angular", "mode": "acceleration", "axis": 2, "velocityTarget": 2, "damping": 1}
    joined(glb, [locked("linear", 0, 1, 2), locked("angular", 0, 1)], [drive], mass=50)
    app = load_app(saved())
    app.tick(60)
    assert app.world["body"][RigidBody].angular_velocity[2] == pytest.approx(2 - 2 / math.e, rel=0.02)


def test_limits_count_from_the_joints_frame_and_not_from_the_start(glb, saved):
    limits = [locked("linear", 0, 1, 2), locked("angular", 0, 2), {"angularAxes": [1], "min": -1, "max": 0.8}]
    start = Rotation.from_rotvec([0, 0.5, 0]).as_quat().tolist()
    joined(glb, limits, rotation=start, motion={"angularVelocity": [0, 1, 0]})
    app = load_app(saved())
    app.tick(60)
    assert Rotation.from_quat(app.world["body"][Transform].rotation).as_rotvec()[1] == pytest.approx(
        0.8, abs=0.01
    )


def test_a_cone_and_a_rope(glb, saved):
    joined(glb, [locked("linear", 0, 1, 2), {"angularAxes": [0, 2], "max": 0.5}])
    assert load_app(saved()).world["joint"][Joint].swing_limit == pytest.approx(0.5)
    glb.tree["extensions"][PHYSICS]["physicsJoints"][0]["limits"] = [{"linearAxes": [0, 1, 2], "max": 2}]
    app = load_app(saved())
    app.tick(120)
    assert app.world["body"][Transform].position == pytest.approx((0, -2, 0), abs=0.01)


@pytest.mark.parametrize(
    ("mode", "mixed"), [(None, 0.4), ("minimum", 0.2), ("maximum", 0.6), ("multiply", 0.12)]
)
def test_friction_combines_as_the_material_says(glb, saved, mode, mixed):
    def material(friction, **keys):
        return glb.add(
            "physicsMaterials", {"staticFriction": friction, "dynamicFriction": friction, **keys}, PHYSICS
        )

    glb.node("floor", solid(glb, "plane", physicsMaterial=material(0.2, frictionCombine=mode)))
    sled = solid(glb, physicsMaterial=material(0.6)) | {"motion": {"linearVelocity": [9, 0, 0]}}
    glb.node("sled", sled, translation=[0, 0.5, 0])
    app = load_app(saved())
    app.tick(60)
    assert app.world["sled"][RigidBody].velocity[0] == pytest.approx(9 - 9.81 * mixed, abs=0.05)


def test_a_mirrored_node_moves_as_its_mirror_image(glb, saved):
    motion = {"linearVelocity": [1, 2, 3], "angularVelocity": [4, 5, 6]}
    glb.node("it", solid(glb) | {"motion": motion}, scale=[1, 1, -1])
    body = load_app(saved()).world["it"][RigidBody]
    assert (*body.velocity, *body.angular_velocity) == pytest.approx((1, 2, -3, -4, -5, 6))


def test_a_scene_as_a_level_is_seen_through_its_camera(glb, saved):
    turn = Rotation.from_euler("YX", [40, -25], degrees=True)
    lens = glb.add("cameras", {"type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.1}})
    glb.node("Camera", camera=lens, translation=[3, 4, 5], rotation=turn.as_quat().tolist())
    glb.node("wall", mesh=cube(glb), translation=[0, 0, -3], scale=[90, 90, 4])
    world = load_app(saved()).world
    view = OrbitCamera(world).view(world)
    assert (*view.eye, view.fov) == pytest.approx((3, 4, 5, 0.7))
    assert np.subtract(view.target, view.eye) / view.distance == pytest.approx(turn.apply([0, 0, -1]))


class Loot(Component):
    gold: int = 0


class Treasure(Plugin):
    def build(self, app):
        app.register(Loot)


def test_extras_overrides_prefabs_and_a_replay_without_the_file(glb, saved, tmp_path):
    mesh = cube(glb)
    glb.node("Cube", mesh=mesh, scale=[9, 1, 9], extras={"hazard": "{reason: Lava}", "cycles": {"a": 1}})
    extras = {"rigid_body.mass": 7, "loot": {"gold": 3}, "pickup": 1}
    glb.node("Cube.001", mesh=mesh, translation=[0, 3, 0], extras=extras)
    scene, path = saved(), tmp_path / "level.yaml"
    path.write_text(
        "prefabs: {room: {file: scene.glb}}\n"
        "entities: [{file: scene.glb, entities: [{name: Cube.001, loot: {gold: 5}}]}]"
    )
    (warning,) = load_level(path).check(App(GamePlugin(), Treasure()))
    assert warning.warning and "'Cube'" in warning.message and "cycles" in warning.message
    app = load_app(path, Treasure(), overrides={"Cube.001.rigid_body.mass": 8})
    world, box = app.world, app.world["Cube.001"]
    spawn_prefab(world, "room", (50, 0, 0), name="far")
    assert (box[Loot].gold, box[RigidBody].mass, world["far_Cube.001"][Loot].gold) == (5, 8, 3)
    assert world["Cube"][Hazard].reason == "Lava" and Pickup in box and box[Appearance].model == "scene.glb#1"
    with Recorder(app, tmp_path / "a.replay"):
        app.tick(90)
    assert box[Transform].position[1] == pytest.approx(1, abs=0.01)
    scene.unlink()
    assert Replay.read(tmp_path / "a.replay").verify(Treasure()).exact


def test_what_is_not_honoured_or_is_wrong_names_its_node(glb, saved, capsys):
    material = glb.add("physicsMaterials", {"staticFriction": 0.9, "dynamicFriction": 0.2}, PHYSICS)
    glb.node("Sled", solid(glb, physicsMaterial=material))
    assert main(["run", str(saved()), "--ticks", "1"]) == 0
    assert "node 'Sled': its static friction" in capsys.readouterr().err
    for physics in (
        {"collider": {"geometry": {"shape": 9}}},
        {"collider": {"x": 1}},
        {"motion": {"mass": -1}},
    ):
        glb.tree["nodes"][0]["extensions"][PHYSICS] = physics
        with pytest.raises(LevelError, match="'Sled'"):
            load_app(saved())
