"""URDF files of our own, against closed forms."""

import pickle

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import App, RigidBody, Transform
from polhode.game import load_app
from polhode.levels import Level, LevelError, load_level, spawn_prefab
from polhode.levels.level import portable
from polhode.systems import Joint, PhysicsPlugin

G = 9.81
CUBE = "".join(f"v {x} {y} {z}\n" for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)) + "f 1 2 3\n"


def link(name, mass=None, at="0 0 0", inertia=0.01, geometry="", more=""):
    moments = f'<inertia ixx="{inertia}" iyy="{inertia}" izz="{inertia}"/>'
    inertial = f'<inertial><origin xyz="{at}"/><mass value="{mass}"/>{moments}</inertial>' * (
        mass is not None
    )
    collision = f"<collision><geometry>{geometry}</geometry></collision>" * bool(geometry)
    return f'<link name="{name}">{inertial}{collision}{more}</link>'


def joint(name, kind, parent, child, at="0 0 0", axis="0 1 0", more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<origin xyz="{at}"/><axis xyz="{axis}"/>{more}</joint>'


@pytest.fixture
def placed(tmp_path):
    def level(*elements, options="", more=""):
        (tmp_path / "r.urdf").write_text(f'<?xml version="1.0"?><robot name="r">{"".join(elements)}</robot>')
        return Level(f"entities: [{{name: r, file: {{path: r.urdf, {options}}}, {more}}}]", folder=tmp_path)

    return level


ARM = (
    link("world"),
    link("upper", 2, "0.5 0 0"),
    link("lower", 1, "0.5 0 0"),
    link("tool", 3),
    joint(
        "shoulder", "revolute", "world", "upper", "0 0 2", more='<limit lower="-2" upper="2" effort="500"/>'
    ),
    joint("elbow", "continuous", "upper", "lower", "1 0 0"),
    joint("flange", "fixed", "lower", "tool", "1 0 0"),
)


def test_an_arm_is_turned_to_y_up_and_held_by_the_torques_of_statics(placed):
    app = load_app(placed(*ARM, options="hold: true, positions: {elbow: 60}"))
    app.tick(3)
    world = app.world
    assert world["r_tool"][Transform].position == approx((1.5, 2 - np.sin(np.pi / 3), 0), abs=1e-4)
    assert world["r_elbow"][Joint].position == approx(np.pi / 3, abs=1e-4)
    torques = [world[name][Joint].torque @ world[name][Joint].axis for name in ("r_shoulder", "r_elbow")]
    assert torques == approx([-G * (1 + 1.25 + 4.5), -G * (0.25 + 1.5)], rel=1e-3)


def test_limits_keep_the_files_zero_and_the_robot_starts_within_them(placed):
    limit = '<limit lower="0.5" upper="1" effort="1"/>'
    app = load_app(placed(*ARM[:2], joint("pin", "revolute", "world", "upper", more=limit)))
    assert app.world["r_pin"][Joint].position == approx(0.5)
    app.tick(90)
    assert app.world["r_pin"][Joint].position == approx(1, abs=1e-3)
    assert app.world["r_upper"][RigidBody].world_center[1] == approx(-0.5 * np.sin(1), abs=1e-3)


def test_damping_and_friction_act_together_and_a_mimic_follows(placed):
    dynamics, mimic = (
        '<dynamics damping="20" friction="4"/>',
        '<mimic joint="lift" multiplier="-3" offset="0.2"/>',
    )
    app = load_app(
        placed(
            *(link("world"), link("cage", 2), link("dial", 1)),
            joint("lift", "prismatic", "world", "cage", axis="0 0 1", more=dynamics),
            joint("needle", "continuous", "world", "dial", more=mimic),
        )
    )
    app.tick(90)
    lift, needle = app.world["r_lift"][Joint], app.world["r_needle"][Joint]
    assert lift.speed == approx(-(2 * G - 4) / 20, rel=5e-3)
    assert needle.position == approx(0.2 - 3 * lift.position, abs=1e-3)


def test_a_massless_link_between_two_joints_changes_nothing(placed):
    cross = link("cross"), joint("yaw", "continuous", "world", "cross", axis="1 0 0")
    swung = []
    for parent, more in (("world", ()), ("cross", cross)):
        app = load_app(placed(*ARM[:2], joint("pin", "continuous", parent, "upper"), *more))
        app.tick(40)
        swung.append(app.world["r_pin"][Joint].position)
    assert swung[0] > 2 and swung[1] == approx(swung[0], abs=2e-3)


def test_a_file_is_a_level_in_which_the_robot_stands_on_a_floor(tmp_path):
    (tmp_path / "bot" / "meshes").mkdir(parents=True)
    (tmp_path / "bot" / "urdf").mkdir()
    (tmp_path / "bot" / "meshes" / "cube.obj").write_text(CUBE)
    mesh = '<mesh filename="package://bot/meshes/cube.obj" scale="0.1 0.2 0.3"/>'
    path = tmp_path / "bot" / "urdf" / "bot.URDF"
    path.write_text(f"<robot>{link('body', geometry=mesh)}</robot>", encoding="utf-16")
    app = load_app(pickle.loads(pickle.dumps(portable(load_level(path)))))
    app.tick(60)
    body = app.world["robot_body"]
    assert body[RigidBody].mass == approx(1000 * 0.2 * 0.4 * 0.6)
    assert body[Transform].position == approx((0, 0.3, 0), abs=1e-3)


def test_a_level_overrides_a_link_by_name_and_needs_no_renderer(placed):
    red = '<visual><material name="red"><color rgba="1 0 0 1"/></material></visual>'
    ball = link("ball", 1, geometry='<sphere radius="1"/>', more=red)
    app = App(PhysicsPlugin())
    placed(ball, more="entities: [{name: ball, rigid_body: {velocity: [2, 0, 0]}}]").spawn(app)
    assert app.world["r_ball"][RigidBody].momentum == approx((2, 0, 0))


def test_a_prefab_with_a_file_is_spawned_in_play(placed, tmp_path):
    placed(*ARM)
    app = load_app(Level("prefabs: {arm: {file: r.urdf}}\nentities: []", folder=tmp_path))
    (tmp_path / "r.urdf").unlink()
    spawn_prefab(app.world, "arm", (5, 0, 0), name="a")
    assert app.world["a_tool"][Transform].position == approx((7, 2, 0))


@pytest.mark.parametrize(
    ("elements", "options", "message"),
    [
        ([link("a", geometry='<mesh filename="no.stl"/>')], "", "link 'a': the mesh 'no.stl' is not found"),
        ([link("a", "heavy")], "", "link 'a': `value` must be a number, not 'heavy'"),
        ([link("a", 1, geometry='<box size="1 0 1"/>')], "", "link 'a': size"),
        ([link("a"), link("b")], "", "links 'a' and 'b' both have no parent"),
        ([link("a"), joint("j", "hinge", "a", "a")], "", "joint 'j': unknown type 'hinge'"),
        ([link("a"), joint("j", "fixed", "a", "a")], "", "link 'a' is its own ancestor"),
        ([link("a", "${mass}")], "", "xacro"),
        (["<link>"], "", "not well-formed XML"),
        ([link("a", 1e30)], "", "'a': mass"),
        (ARM, "positions: {elbo: 1}", "did you mean 'elbow'"),
        (ARM, "fix: true", "did you mean 'fixed'"),
    ],
)
def test_a_fault_names_its_place(placed, elements, options, message):
    with pytest.raises(LevelError, match=message) as caught:
        load_app(placed(*elements, options=options))
    assert caught.value.problems[0].line == 1
