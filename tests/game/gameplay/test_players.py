"""Rollers, walkers, flyers and cannons, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.game import Avatar, Cannon, Flyer, Outcome
from polhode.levels import LevelError
from polhode.systems import Collider
from polhode.systems.render import Annotation, Flame

G = 9.81
BALL = """
entities:
  - {name: ground, collider: {shape: plane, friction: 1}}
  - name: player
    transform: {position: [0, 0.5, 0]}
    roller: {speed: 6, acceleration: 3, nudge: 0, jump: 4}
    collider: {shape: sphere, radius: 0.5, friction: 1}
"""
PERSON = """
entities:
  - {name: ground, collider: {shape: plane}}
  - {name: player, transform: {position: [0, 0.91, 0]}, walker: {speed: 6, jump: 4}}
"""
CRAFT = """
settings: {gravity: [0, 0, 0]}
entities:
  - name: player
    flyer: {}
    rigid_body: {mass: 10, inertia: [4, 4, 4]}
    collider: {shape: sphere, radius: 1}
  - {name: engine, thruster: {body: player, force: [0, 20, 0], at: [0, -1, 0]}}
"""
GUN = """
entities:
  - {name: gun, transform: {position: [0, 5, 0]}, cannon: {speed: 20, pitch: 30, shots: 2, reload: 1}}
"""
both = pytest.mark.parametrize("level", [BALL, PERSON], ids=["roller", "walker"])


def after(app, seconds, kind=RigidBody):
    app.tick(round(seconds * app.world.settings.tick_rate))
    return app.world["player"][kind]


def heights(app, ticks):
    return np.array([after(app, app.world.dt, Transform).position[1] for _ in range(ticks)])


@pytest.mark.parametrize("rate", [60, 240])
def test_a_roller_gains_speed_at_its_acceleration(game, rate):
    app = game(BALL, {"at": 0, "move_x": 1}, settings__tick_rate=rate)
    assert after(app, 1).velocity[0] == approx(3, rel=0.03)


def test_on_ice_a_roller_has_only_its_nudge(game):
    app = game(BALL, {"at": 0, "move_x": 1}, ground__collider__friction=0, player__roller__nudge=2)
    assert after(app, 1).velocity == approx((2, 0, 0), abs=1e-3)


def test_the_brake_stops_a_roller(game):
    app = game(BALL, {"at": 0, "for": 2, "move_y": 1}, {"at": 2, "brake": 1})
    assert after(app, 2).velocity[2] < -5
    assert after(app, 3).velocity == approx((0, 0, 0), abs=0.01)


@both
@pytest.mark.parametrize(
    ("actions", "way"),
    [
        ({"move_y": 1}, (0, 0, -1)),
        ({"move_y": 1, "view_yaw": math.pi / 2}, (-1, 0, 0)),
        ({"move_x": 1, "move_y": -1}, (0.5**0.5, 0, 0.5**0.5)),
        ({"move_x": 0.5}, (0.5, 0, 0)),
        ({"move_x": -1e300}, (-1, 0, 0)),
    ],
)
def test_steering_is_as_the_camera_sees_it_and_never_passes_the_top_speed(game, level, actions, way):
    assert after(game(level, {"at": 0, **actions}), 4).velocity == approx(6 * np.array(way), abs=0.03)


@both
def test_a_jump_rises_as_its_speed_says_and_none_starts_in_the_air(game, level):
    taps = [{"tick": tick, "tap": "jump"} for tick in (10, 12, 14, 30)]
    path = heights(game(level, *taps), 120)
    assert path.max() - path[5] == approx(4**2 / (2 * G), abs=0.04)
    assert path[70:] == approx(path[5], abs=0.01)


@both
def test_a_jump_pressed_just_before_landing_counts(game, level):
    path = heights(game(level, {"tick": 10, "tap": "jump"}, {"tick": 55, "tap": "jump"}), 120)
    assert path[65:].max() - path[5] > 0.7


def test_a_roller_does_not_jump_off_a_wall(game):
    wall = {"ground__transform__rotation": [0, 0, 90], "player__transform__position": [-0.5, 0, 0]}
    assert heights(game(BALL, {"tick": 2, "tap": "jump"}, **wall), 30).max() <= 0


def test_a_walker_turns_to_face_its_way(game):
    pose = after(game(PERSON, {"at": 0, "move_y": -1}, {"at": 1, "move_y": 0, "move_x": 1}), 2, Transform)
    assert Rotation.from_quat(np.array(pose.rotation)).apply((0, 0, -1)) == approx((1, 0, 0), abs=1e-3)


@both
def test_nothing_steers_once_the_game_is_over(game, level):
    app = game(level, {"at": 0, "move_x": 1}, {"at": 0.2, "tap": "jump"})
    app.world.resource(Outcome).result = "lost"
    assert after(app, 0.5).velocity == approx((0, 0, 0), abs=1e-3)


def test_a_thruster_pushes_in_the_body_s_frame_and_shows_a_flame(game):
    app = game(CRAFT, {"at": 0, "for": 1, "jump": 0.5}, player__transform__rotation=[0, 0, 90])
    assert after(app, 1).velocity == approx((-1, 0, 0), abs=1e-9)
    assert app.world["engine"][Flame].power == 0.5
    assert after(app, 1).velocity == approx((-1, 0, 0), abs=1e-9)
    assert app.world["engine"][Flame].power == 0


def test_a_thruster_off_centre_turns_the_body_by_r_cross_f(game):
    keys = {"engine__thruster__at": [0.5, -1, 0], "engine__thruster__action": "-move_x"}
    app = game(CRAFT, {"at": 0, "move_x": 1}, {"at": 1, "move_x": -1}, **keys)
    assert not after(app, 1).angular_momentum.any()
    assert after(app, 1).angular_momentum == approx((0, 0, 10), abs=1e-6)


def test_fuel_runs_out_and_that_is_a_setback_which_fills_the_tank(game):
    app = game(CRAFT, {"at": 0, "for": 3, "jump": 1}, player__flyer__fuel=1.5)
    assert after(app, 3).velocity[1] == approx(3, abs=0.04)
    assert after(app, 5, Avatar).setbacks == 1
    assert app.world["player"][Flyer].burnt == 0
    assert app.world["player"][Transform].position == approx((0, 0, 0))


def test_a_flyer_s_brake_slows_it_evenly_to_rest(game):
    app = game(CRAFT, {"at": 0, "brake": 1}, player__flyer__brake=2, player__rigid_body__velocity=[3, 0, 4])
    assert after(app, 1).velocity == approx((1.8, 0, 2.4))
    assert not after(app, 2).velocity.any()


@pytest.mark.parametrize(
    ("action", "axis"), [("move_y", (1, 0, 0)), ("move_x", (0, -1, 0)), ("turn", (0, 0, -1))]
)
def test_a_gyro_turns_at_its_speed_and_then_steadies(game, action, axis):
    app = game(CRAFT, {"at": 0, "for": 2, action: 1}, player__gyro={"torque": 50, "speed": 0.8})
    assert after(app, 2).angular_velocity == approx(0.8 * np.array(axis), abs=2e-3)
    assert after(app, 2).angular_velocity == approx((0, 0, 0), abs=2e-3)


def test_a_tumbling_gyro_gives_only_the_torque_that_is_asked_for(game):
    keys = {"player__gyro": {"torque": 6, "max_spin": 1}, "player__rigid_body__angular_velocity": [5, 0, 0]}
    app = game(CRAFT, {"at": 1, "move_y": -1}, **keys)
    assert after(app, 1).angular_momentum == approx((20, 0, 0))
    assert after(app, 1).angular_momentum == approx((14, 0, 0))


def test_a_gyro_rights_its_body(game):
    app = game(CRAFT, player__gyro={"torque": 50, "upright": 2}, player__transform__rotation=[40, 0, 50])
    assert after(app, 3, Transform).matrix[:, 1] == approx((0, 1, 0), abs=0.01)


def test_a_shot_flies_along_the_arc_that_was_shown(game):
    app = game(GUN, {"tick": 1, "tap": "jump"}, gun__cannon__yaw=20)
    app.tick()
    shown = np.array(app.world["gun"][Annotation].arc)
    assert shown == approx(Rotation.from_euler("xy", (30, 20), degrees=True).apply((0, 0, -20)))
    app.tick(60)
    (shot,) = app.world.query(RigidBody, Collider)
    x, y, z = shot[Transform].position
    time = z / shown[2]
    assert (x, y) == approx((shown[0] * time, 5 + shown[1] * time - G * time**2 / 2))


def test_a_cannon_turns_within_its_limits(game):
    app = game(GUN, {"at": 0, "move_x": 1, "move_y": 1}, {"at": 1, "for": 1, "brake": 1})
    cannon = app.world["gun"][Cannon]
    app.tick(120)
    assert cannon.yaw == approx(-0.3 * 1.25)
    app.tick(300)
    assert (cannon.yaw, cannon.pitch) == approx(np.radians([-60, 70]))
    with pytest.raises(LevelError, match="min_pitch"):
        game(GUN, gun__cannon__min_pitch=80)


def test_a_cannon_reloads_runs_out_and_then_loses(game):
    app = game(GUN, *({"at": at, "tap": "jump"} for at in (0, 0.5, 1.2, 3)))
    for ticks, shots in ((60, 1), (60, 2), (300, 2)):
        app.tick(ticks)
        assert len(app.world.query(RigidBody)) == shots
    assert app.world.resource(Outcome).result is None
    app.tick(240)
    assert app.world.resource(Outcome).reason == "Out of shots"


@pytest.mark.parametrize("radius", [0, 6])
def test_a_shell_bursts_once_where_it_hits_and_its_flash_fades(game, radius):
    scene = """
  - {transform: {position: [0, 5, -10]}, collider: {shape: box, size: [1, 9, 1]}}
  - name: player
    transform: {position: [3.5, 5, -9.1]}
    rigid_body: {}
    collider: {shape: sphere, radius: 0.5}
"""
    cannon = {"pitch": 0, "blast_radius": radius, "blast_speed": 10}
    app = game(GUN + scene, {"at": 0, "tap": "jump"}, gun__cannon=cannon, settings__gravity=[0, 0, 0])
    assert after(app, 1.5).velocity[0] == approx(5 if radius else 0, rel=0.02)
    assert len(app.world.query(Collider)) == 3
