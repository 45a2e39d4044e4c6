"""Goals, pickups, hazards, checkpoints and time limits, and what a HUD is told of them."""

import pytest
from pytest import approx

from polhode.ecs import RigidBody, Transform
from polhode.game import Avatar, Fact, Flyer, Notice, Outcome, TimeLimit, facts
from polhode.levels import LevelError
from polhode.systems.render import Appearance

# The player drifts along x at 2 m/s, and meets a gate at x after (x − 1) / 2 seconds.
TRACK = """
settings: {gravity: [0, 0, 0]}
prefabs:
  gate: {collider: {shape: box, size: [1, 4, 4], sensor: true}}
entities:
  - name: player
    avatar: {}
    rigid_body: {velocity: [2, 0, 0]}
    collider: {shape: sphere, radius: 0.5}
"""


def track(*gates):
    rows = (
        f"  - {{name: gate_{index}, prefab: gate, transform: {{position: [{x}, 0, 0]}}, {keys}}}\n"
        for index, (x, keys) in enumerate(gates)
    )
    return TRACK + "".join(rows)


def ending(app, seconds=6):
    """The result, and when it came."""
    outcome = app.world.resource(Outcome)
    while outcome.result is None and app.world.time < seconds:
        app.tick()
    return outcome.result, approx(app.world.time, abs=0.04)


def readings(app):
    return {fact.label: fact.text for fact in facts(app.world)}


@pytest.mark.parametrize("sensor", [True, False])
def test_touching_a_goal_wins(game, sensor):
    app = game(track((5, "goal: {reason: Home}")), gate_0__collider__sensor=sensor)
    assert ending(app) == ("won", 2)
    assert app.world.resource(Outcome).reason == "Home"


def test_only_an_avatar_wins_or_collects(game):
    app = game(track((3, "pickup: {required: false}"), (5, "goal: {}")), player__avatar=False)
    assert ending(app) == (None, 6)
    assert app.world["gate_0"].alive


def test_passing_through_a_goal_within_one_tick_wins(game):
    assert ending(game(track((5, "goal: {}")), player__rigid_body__velocity=[900, 0, 0])) == ("won", 0)


@pytest.mark.parametrize(("hold", "result"), [(0.8, ("won", 2.8)), (1.2, (None, 6))])
def test_a_hold_must_be_unbroken(game, hold, result):
    assert ending(game(track((5, f"goal: {{hold: {hold}}}"), (8, f"goal: {{hold: {hold}}}")))) == result


@pytest.mark.parametrize(
    ("strict", "lenient", "advice"),
    [
        ("max_speed: 1.9", "max_speed: 2.1", "Slow down"),
        ("max_spin: 0.9", "max_spin: 1.1", "Stop turning"),
        ("max_tilt: 39", "max_tilt: 41", "Line up"),
    ],
)
def test_a_goal_can_be_particular_and_says_why(game, strict, lenient, advice):
    keys = {"player__transform__rotation": [0, 0, 90], "player__rigid_body__angular_velocity": [1, 0, 0]}
    keys["gate_0__transform__rotation"] = [0, 0, 50]
    app = game(track((5, f"goal: {{{strict}}}")), **keys)
    app.tick(150)
    assert facts(app.world) == [Fact("Goal", advice, warning=True)]
    assert ending(app)[0] is None
    assert ending(game(track((5, f"goal: {{{lenient}}}")), **keys))[0] == "won"


def test_a_goal_s_speed_limit_is_relative_to_it(game):
    moving = "goal: {max_speed: 1.1}, rigid_body: {kind: kinematic, velocity: [1, 0, 0]}"
    assert ending(game(track((3, moving)))) == ("won", 2)


def test_a_goal_is_shut_until_the_required_pickups_are_taken(game):
    gates = (3, "goal: {}"), (6, "pickup: {}"), (9, "goal: {}"), (50, "pickup: {required: false}")
    app = game(track(*gates))
    app.tick(90)
    assert readings(app) == {"Goal": "1 more to find", "Found": "0 of 1"}
    assert ending(app) == ("won", 4)
    assert readings(app) == {"Found": "1 of 1"}


def test_two_avatars_do_not_share_a_pickup(game):
    app = game(track((3, "pickup: {}")), player__repeat={"count": 2, "step": [0, 1.5, 0]})
    app.tick(90)
    assert sorted(app.world.query(Avatar)[Avatar].collected) == [0, 1]


def test_a_pickup_gives_time_and_no_more_fuel_than_the_tank_holds(game):
    keys = {"player__flyer": {"fuel": 10, "burnt": 4}, "player__time_limit": {"seconds": 2}}
    app = game(track((3, "pickup: {fuel: 9, seconds: 1.5}")), **keys)
    assert readings(app) == {"Found": "0 of 1", "Fuel": "60%", "Time left": "0:02"}
    assert ending(app) == ("lost", 3.5)
    assert app.world["player"][Flyer].burnt == 0
    assert readings(app)["Time left"] == "0:00"


def test_targets_count_once_they_have_gone_far_enough(game):
    level = """
entities:
  - {goal: {targets: 0.5}}
  - {target: {distance: 4.905}, rigid_body: {mass: 1}, repeat: {count: 2, step: [1, 0, 0]}}
  - {name: fixed, target: {}, repeat: {count: 2, step: [1, 0, 0]}}
"""
    assert ending(game(level)) == ("won", 1)
    app = game(level, fixed__repeat__count=3)
    assert ending(app)[0] is None
    assert readings(app) == {"Down": "40% of 50%"}


def test_a_hazard_sends_the_avatar_to_its_last_checkpoint_at_rest(game):
    app = game(track((3, "checkpoint: {}, appearance: {}"), (7, "hazard: {reason: Lava}")))
    heard = [(n.kind, n.text) for _ in range(240) for n in app.advance(1 / 60).events(Notice)]
    assert heard == [("checkpoint", "Checkpoint"), ("setback", "Lava")]
    assert app.world["player"][Transform].position == approx((3, 0, 0))
    assert not app.world["player"][RigidBody].velocity.any()
    assert app.world["gate_0"][Appearance].color == "lime"
    with pytest.raises(LevelError, match="did you mean 'lime'"):
        game(track((3, "checkpoint: {color: lme}")))


def test_two_hazards_at_once_take_one_life_and_the_last_life_loses(game):
    app = game(track((3, "hazard: {}"), (3, "hazard: {}")), player__avatar__lives=2)
    app.tick(90)
    assert readings(app) == {"Lives": "1"}
    app.world["player"][RigidBody].velocity = (2, 0, 0)
    assert ending(app) == ("lost", 2.5)


@pytest.mark.parametrize(("limit", "result"), [(1.9, "lost"), (2.1, "won")])
def test_a_crash_onto_the_goal_is_no_win(game, limit, result):
    keys = {"gate_0__collider__sensor": False, "player__avatar": {"lives": 1, "crash_speed": limit}}
    assert ending(game(track((5, "goal: {}")), **keys)) == (result, 2)


@pytest.mark.parametrize("sensor", [True, False])
@pytest.mark.parametrize(("rule", "result"), [("hazard", "lost"), ("goal", "won")])
def test_a_walker_meets_what_it_walks_into_or_onto(game, rule, result, sensor):
    level = f"""
entities:
  - collider: {{shape: plane}}
  - {{transform: {{position: [0, 0.91, 0]}}, walker: {{}}, avatar: {{lives: 1}}}}
  - name: mat
    transform: {{position: [5, 0, 0]}}
    collider: {{shape: box, size: [2, 0.4, 2]}}
    {rule}: {{}}
"""
    app = game(level, {"at": 0.5, "move_x": 1}, mat__collider__sensor=sensor)
    assert ending(app, 1)[0] is None
    assert ending(app)[0] == result


def test_the_first_outcome_stands(game):
    app = game(track((3, "goal: {}"), (5, "hazard: {}")), player__time_limit={"seconds": 2.5})
    app.tick(240)
    assert app.world.resource(Outcome).result == "won"
    assert app.world["player"][TimeLimit].used == approx(1, abs=0.04)
    assert app.world["player"][Avatar].setbacks == 0


def test_a_restore_takes_back_pickups_checkpoints_and_the_outcome(game):
    app = game(track((3, "pickup: {}"), (5, "checkpoint: {}"), (8, "goal: {hold: 0.5}")))
    saved = []
    for _ in range(10):
        saved.append(app.snapshot())
        app.tick(26)
    assert app.world.resource(Outcome).result == "won"
    last = app.hash()
    for snapshot in saved:
        app.restore(snapshot)
        facts(app.world)
        app.tick(260 - app.world.tick)
        assert app.hash() == last
