"""The default car, driven by keys."""

import math

import pytest

from polhode.ecs import RigidBody, Transform
from polhode.game import Controls, Recorder, Replay, load_app
from polhode.levels import Level
from polhode.systems import Vehicle

LEVEL = """
entities:
  - collider: {shape: plane, friction: 0.5}
  - {name: car, transform: {position: [0, 0.7, 0]}, collider: {shape: box, size: [1.7, 0.5, 4]}, driver: {}}
"""


def hold(app, seconds, **keys):
    """Returns the widest slide, in degrees."""
    for action in ("move_x", "move_y", "jump"):
        Controls.of(app).set(action, keys.get(action, 0))
    widest = 0
    for _ in range(round(seconds * 60)):
        app.tick()
        x, _, z = app.world["car"][Vehicle].local_velocity
        widest = max(widest, abs(math.degrees(math.atan2(x, abs(z) + 1))))
    return widest


def test_one_key_brakes_and_then_reverses_and_an_idle_car_sleeps():
    app = load_app(Level(LEVEL))
    car = app.world["car"]
    hold(app, 3, move_y=1, move_x=0.2)
    assert car[Vehicle].speed > 10 and car[Transform].position[0] > 1
    hold(app, 2.5, move_y=-1)
    assert car[Vehicle].speed < -1
    hold(app, 2, jump=1)
    hold(app, 3)
    assert car[RigidBody].asleep


@pytest.mark.parametrize("friction", [0.5, 0.15])
def test_swerving_lifting_off_and_braking_at_40_m_s_do_not_spin_it(friction):
    app = load_app(Level(LEVEL, overrides={"entities.0.collider.friction": friction}))
    hold(app, 12, move_y=1)
    moves = [
        {"move_y": 1, "move_x": 1},
        {"move_y": 1, "move_x": -1},
        {"move_x": 1},
        {"move_y": -1, "move_x": -1},
    ]
    assert 2 < max(hold(app, 1.5, **keys) for keys in moves) < 12


def test_a_handbrake_turn_slides_recovers_and_replays(tmp_path):
    app = load_app(Level(LEVEL))
    with Recorder(app, tmp_path / "a.replay"):
        hold(app, 4, move_y=1)
        assert max(hold(app, 0.7, jump=1, move_x=1), hold(app, 2, move_y=1)) > 25
        assert hold(app, 1, move_y=1) < 2
    assert Replay.read(tmp_path / "a.replay").verify().hash == app.hash()
