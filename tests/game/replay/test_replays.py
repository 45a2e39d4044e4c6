import json

import pytest

from polhode.ecs import App, RigidBody, Stage, Transform
from polhode.game import Controls, Recorder, Replay, ReplayPlayer
from polhode.game.replay import origin as _origin
from polhode.game.replay import playback as _playback
from polhode.game.replay import player as _player
from polhode.geometry import Sphere
from polhode.systems import Collider, PhysicsPlugin

PUSH = [{"tick": 30, "move_x": 1}]


@pytest.fixture
def record(pucks, folder):
    def make(name="a.replay", script=PUSH, ticks=150, overrides=None):
        app = pucks(script, overrides)
        with Recorder(app, name):
            app.tick(ticks)
        return app

    return make


@pytest.fixture
def steering(games):
    return "--plugin", games.spec("Steering")


def test_run_records_what_replay_verifies_without_the_level(folder, polhode, steering):
    (folder / "in.yaml").write_text("- {at: 0.5, move_x: 1}")
    flags = ("--ticks", 150, "--inputs", "in.yaml", "--json", *steering)
    plain = json.loads(polhode("run", "pucks.yaml", *flags).out)
    assert (
        json.loads(polhode("run", "pucks.yaml", *flags, "--record", "a.replay").out)["hash"] == plain["hash"]
    )
    (folder / "pucks.yaml").unlink()
    for more in ((), ("--rewind-every", 7), ("--threads", 2)):
        run = polhode("replay", "a.replay", "--json", *steering, *more)
        found = json.loads(run.out)
        assert (run.status, found["verified"], found["divergence"]) == (0, True, None)
        assert (found["tick"], found["time"], found["outcome"]) == (150, 2.5, "won")
        assert found["hash"] == plain["hash"]
        assert found["ms_per_tick"] > 0
    assert Replay.read("a.replay").level_text.lstrip().startswith("name: Pucks")


def test_resume_goes_on_as_if_unbroken(folder, polhode, steering):
    (folder / "in.yaml").write_text("- {at: 0.2, for: 1, move_x: 1}")
    run = ("run", "pucks.yaml", "--inputs", "in.yaml", "--json", *steering)
    whole = json.loads(polhode(*run, "--ticks", 100).out)
    polhode(*run, "--ticks", 40, "--save", "s")
    resumed = polhode(*run, "--ticks", 60, "--resume", "s", "--save", "s", "--record", "r")
    assert (json.loads(resumed.out)["tick"], json.loads(resumed.out)["hash"]) == (100, whole["hash"])
    assert not resumed.err
    assert json.loads(polhode("replay", "r", "--json", *steering).out)["hash"] == whole["hash"]
    assert "cannot be used" in polhode(*run, "--resume", "s", "--set", "puck.rigid_body.mass=1").err


@pytest.mark.parametrize("flag", ["--record", "--save"])
def test_run_will_not_write_over_its_level(folder, polhode, flag):
    before = (folder / "pucks.yaml").read_bytes()
    run = polhode("run", "pucks.yaml", flag, "./pucks.yaml")
    assert (run.status, (folder / "pucks.yaml").read_bytes()) == (2, before)
    assert "overwrite" in run.err


def test_changed_code_is_found_by_tick_entity_and_field(record, games):
    record()
    verdict = Replay.read("a.replay").verify(games.Steering(newtons=10 + 1e-9, from_tick=77))
    found = verdict.divergence
    assert not verdict
    assert (found.tick, found.seen_at, found.entity, found.field) == (78, 120, "puck", "transform.position")
    assert {each.entity for each in found.differences} == {"puck"}
    # ½ Δa t², with Δa = 1e-9 N / 2 kg
    assert verdict.drift.distance == pytest.approx(0.25e-9 * (73 / 60) ** 2, rel=0.01)


def test_a_missing_plugin_is_named_and_not_imported(record, polhode):
    record()
    run = polhode("replay", "a.replay")
    assert run.status == 1
    assert "diverged at tick 31" in run.out
    assert "plugins that are not loaded now: Steering" in run.err


def test_the_same_inputs_on_an_edited_level(record, polhode, steering):
    record()
    assert polhode("replay", "a.replay", "--level", "pucks.yaml", *steering).status == 0
    run = polhode(
        "replay", "a.replay", "--level", "pucks.yaml", "--set", "puck.rigid_body.mass=8", "--json", *steering
    )
    found = json.loads(run.out)
    assert (run.status, found["tick"], found["outcome"], found["recorded_outcome"]) == (1, 150, None, "won")
    assert [found["divergence"][key] for key in ("tick", "entity", "field")] == [0, "puck", "rigid_body.mass"]
    assert found["drift"]["distance"] == pytest.approx(10 - 2.5)


def test_diff(record, polhode, steering):
    record()
    record("same.replay")
    record("short.replay", ticks=100)
    record("later.replay", [*PUSH, {"tick": 70, "move_x": 0.5}])
    record("rough.replay", overrides={"drifter.collider.friction": 0.9})
    assert polhode("diff", "a.replay", "same.replay").status == 0
    short = polhode("diff", "a.replay", "short.replay")
    assert (short.status, "covers ticks 0 to 100" in short.out) == (1, True)
    for flags, seen_at in ((steering, 71), ((), 120)):  # without the plugin, only keyframes can tell
        run = polhode("diff", "a.replay", "later.replay", "--json", *flags)
        found = json.loads(run.out)["divergence"]
        assert (run.status, found["tick"], found["seen_at"], found["entity"]) == (1, 71, seen_at, "puck")
        assert found["differences"][0] == {
            "entity": None,
            "field": "input.move_x",
            "first": 1,
            "second": 0.5,
            "others": 0,
        }
    assert (
        "drifter: collider.parts.friction: 0.5 against 0.9" in polhode("diff", "a.replay", "rough.replay").out
    )


def test_an_older_physics_version_plays_and_tells_its_drift(record, polhode, steering, monkeypatch):
    record()
    for module in (_origin, _playback):
        monkeypatch.setattr(module, "PHYSICS_VERSION", module.PHYSICS_VERSION + 1)
    same = polhode("replay", "a.replay", *steering)
    assert (same.status, "older physics version" in same.err) == (0, True)
    stronger = ("--level", "pucks.yaml", "--set", "puck.rigid_body.mass=1.99", *steering)
    drifting = polhode("replay", "a.replay", *stronger)
    assert (drifting.status, "drifts by up to 0.0503 m (puck, at tick 150)" in drifting.out) == (1, True)
    assert polhode("replay", "a.replay", *stronger, "--max-drift", 0.06).status == 0
    assert polhode("replay", "a.replay", *stronger, "--max-drift", 0.04).status == 1


def test_a_file_cut_anywhere_plays_up_to_the_cut(record, folder, games):
    record(ticks=240)
    whole, ends = (folder / "a.replay").read_bytes(), set()
    for size in range(0, len(whole), 23):
        (folder / "cut.replay").write_bytes(whole[:size])
        try:
            replay = Replay.read("cut.replay")
        except ValueError as error:
            assert not ends
            assert "cut short" in str(error) or "empty" in str(error)
            continue
        assert not replay.complete
        if replay.last_tick not in ends:
            verdict = replay.verify(games.Steering())
            assert (verdict.exact, verdict.tick) == (True, replay.last_tick)
            assert "cut short" in verdict.notes[0]
        ends.add(replay.last_tick)
    assert ends == {0, 60, 120, 180, 240}


def test_ctrl_c_within_a_tick_keeps_every_whole_tick(pucks, folder, games):
    app = pucks(PUSH)

    @app.system(Stage.SOLVER)
    def interrupt(world):
        if world.tick == 95:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Recorder(app, "a.replay"):
        app.tick(200)
    verdict = Replay.read("a.replay").verify(games.Steering())
    assert (verdict.exact, verdict.tick) == (True, 96)


def test_an_app_of_ones_own_records_and_replays(folder, polhode):
    app = App(PhysicsPlugin())
    with Recorder(app, "a.replay"):
        ball = app.world.spawn(Transform(), RigidBody(), Collider(Sphere(1)))
        app.tick(10)
        ball[RigidBody].velocity = (1, 2, 3)
        app.tick(10)
    assert Replay.read("a.replay").verify(app=App(PhysicsPlugin())).hash == app.hash()
    assert "verified bit for bit" in polhode("replay", "a.replay").out


def test_the_player_seeks_both_ways_within_its_memory(pucks, record, games, monkeypatch):
    record()
    truth = pucks(PUSH)
    hashes = [truth.hash()] + [truth.tick() or truth.hash() for _ in range(150)]
    monkeypatch.setattr(_player, "_SEEK_BYTES", 100_000)
    player = ReplayPlayer(Replay.read("a.replay"), games.Steering())
    Controls.of(player.app).set("move_x", -1)  # a viewer's keys change nothing
    assert not player.seek(100, seconds=0)
    for tick in (100, 3, 149, 150, 0, 77, 76, 500):
        assert player.seek(tick)
        assert player.app.hash() == hashes[min(tick, 150)]
    player.step()
    assert (player.finished, player.divergence, player.app.world.tick) == (True, None, 150)
    assert player._history.bytes <= 100_000


def test_a_small_level_takes_few_bytes_a_tick(record, folder):
    record(ticks=600)
    assert (folder / "a.replay").stat().st_size < 3000 + 600 * 12
