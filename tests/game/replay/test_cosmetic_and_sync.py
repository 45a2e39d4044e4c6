import itertools
import json

import pytest

from polhode.ecs import App, Component, Plugin, Resource, RigidBody, Stage, Transform
from polhode.game import (
    Recorder,
    Replay,
    ReplayPlayer,
    Rewind,
    SyncError,
    check_sync,
    diff_snapshots,
    load_app,
    snapshot_from_bytes,
    snapshot_to_bytes,
)
from polhode.game.cli import main
from polhode.levels import Level
from polhode.systems.render import Appearance

LEVEL = """
entities:
  - collider: {shape: plane}
  - {name: ball, transform: {position: [0, 1, 0]}, rigid_body: {}, collider: {shape: sphere, radius: 0.5},
     roller: {}, appearance: {color: coral}}
"""


class Glitter(Component, cosmetic=True):
    amount: float = 0.0


class ScreenEffects(Resource, cosmetic=True):
    shake: float = 0.0
    marks: list = []  # noqa: RUF012 - each world gets its own copy


class Tally(Component):
    _points: int = 0


class Tallying(Plugin):
    gain = 1

    def build(self, app):
        app.register(Tally)

        @app.system(Stage.GAMEPLAY)
        def count(world):
            world["ball"][Tally]._points += self.gain


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return load_app(Level(LEVEL))


def test_cosmetic_state_is_restored_but_not_hashed(app):
    ball, effects = app.world["ball"], app.world.add_resource(ScreenEffects())
    before = app.snapshot()
    ball.add(Glitter(2))
    ball[Appearance].color, effects.shake = "blue", 3
    assert app.hash() == before.hash and not diff_snapshots(app, before, app.snapshot())
    app.restore(before)
    assert (Glitter in ball, ball[Appearance].color, effects.shake) == (False, "coral", 0)


def test_a_namesake_in_another_world_does_not_make_a_component_cosmetic():
    app, kind = App(), type("Namesake", (Component,), {"__annotations__": {"size": int}})
    thing = app.world.spawn(kind(1))
    type("Namesake", (Component,), {}, cosmetic=True)
    before = app.snapshot()
    thing[kind].size = 2
    assert app.hash() != before.hash and diff_snapshots(app, before, app.snapshot())


def test_a_recoloured_level_passes_its_replay_and_a_recolouring_is_recorded(app):
    with Recorder(app, "a.replay"):
        app.tick(5)
        app.world["ball"][Appearance].color = "lime"
        app.tick(5)
    assert Replay.read("a.replay").verify(level=Level(LEVEL.replace("coral", "blue"))).exact
    player = ReplayPlayer(Replay.read("a.replay"))
    player.seek(10)
    assert player.app.world["ball"][Appearance].color == "lime"


def test_reading_cosmetic_state_in_a_tick_warns_and_writing_it_does_not(app, recwarn):
    ball, effects = app.world["ball"], app.world.add_resource(ScreenEffects())

    def decorate(world):
        ball[Appearance].color, effects.shake = "blue", 1
        effects.marks.append(world.tick)

    app.add_system(Stage.GAMEPLAY, decorate)
    app.add_system(Stage.RENDER, lambda _: ball[Appearance].color)
    app.advance(0.1)
    assert not recwarn
    app.add_system(Stage.EVENTS, lambda _: (ball[Appearance].color, effects.shake))
    app.tick()
    assert [str(each.message).split()[0] for each in recwarn] == ["Appearance.color", "ScreenEffects.shake"]
    assert recwarn[0].filename == __file__


def test_drift_does_not_excuse_a_difference_in_the_games_own_state(app, monkeypatch, capsys):
    with Recorder(app := load_app(Level(LEVEL.replace("roller", "tally")), Tallying()), "a.replay"):
        app.tick(70)
    monkeypatch.setattr("polhode.game.cli.replay.load_plugins", lambda _: [Tallying()])
    assert main(["replay", "a.replay", "--max-drift", "0"]) == 0
    monkeypatch.setattr(Tallying, "gain", 2)
    assert main(["replay", "a.replay", "--max-drift", "0"]) == 1
    assert "ball: tally._points: 60 against 120" in capsys.readouterr().err


def test_any_kept_tick_passes_through_bytes_whole_or_against_a_base():
    app, other = load_app("yard"), load_app("yard")
    rewind, hashes = Rewind(app, megabytes=1), [app.hash()]
    for _ in range(150):
        app.tick()
        hashes.append(app.hash())
    first = 150 - rewind.available + 1
    base, later = rewind.snapshot(first), rewind.snapshot(first + 1)
    assert [base.hash, later.hash, app.hash()] == [*hashes[first : first + 2], hashes[-1]]
    whole, changes = snapshot_to_bytes(app, base), snapshot_to_bytes(app, later, base=base)
    assert len(changes) < 0.8 * len(whole)
    received = snapshot_from_bytes(other, whole)
    other.restore(snapshot_from_bytes(other, changes, base=received))
    other.tick(149 - first)
    assert other.hash() == hashes[-1]
    for wrong in (None, later):
        with pytest.raises(ValueError, match=f"from a base, of tick {first}"):
            snapshot_from_bytes(other, changes, base=wrong)
    with pytest.raises(ValueError, match="damaged"):
        snapshot_from_bytes(other, whole[:-9] + bytes(9))
    with pytest.raises(ValueError, match="not kept"):
        rewind.snapshot(151)


def test_a_diff_of_snapshots_names_entity_and_field(app, tmp_path, capsys):
    before = app.snapshot()
    app.world["ball"][RigidBody].gravity_scale = 2
    (difference,) = diff_snapshots(app, before, app.snapshot())
    assert (difference.entity, difference.field, difference.second) == ("ball", "rigid_body.gravity_scale", 2)
    (tmp_path / "a").write_bytes(snapshot_to_bytes(app, before))
    (tmp_path / "b").write_bytes(snapshot_to_bytes(app))
    assert main(["diff", "a", "a"]) == 0 and main(["diff", "a", "b"]) == 1
    assert "ball: rigid_body.gravity_scale: 1 against 2" in capsys.readouterr().out
    assert main(["diff", "a", "marble"]) == 2


@pytest.mark.parametrize("name", ["marble", "lander", "siege"])
def test_bundled_games_are_in_sync(name, polhode_sync):
    assert polhode_sync(name, ticks=40, rollback=3).world.tick == 40


def test_the_sync_test_leaves_the_run_as_it_would_have_been(app):
    straight = load_app(Level(LEVEL))
    straight.tick(30)
    check_sync(app, 30)
    assert app.hash() == straight.hash() and app.world["ball"][Appearance].color == "coral"


def test_the_sync_test_names_state_outside_the_world(app):
    calls = itertools.count()

    @app.system(Stage.GAMEPLAY)
    def drift(world):
        if world.tick >= 11:
            world["ball"][RigidBody].magnus = next(calls)

    with pytest.raises(SyncError, match="outside the world") as caught:
        check_sync(app, 30)
    divergence = caught.value.divergence
    assert (divergence.tick, divergence.entity, divergence.field) == (12, "ball", "rigid_body.magnus")


def test_the_sync_test_finds_a_dependence_on_cosmetic_state():
    app = App()
    thing, effects = app.world.spawn(Transform()), app.world.add_resource(ScreenEffects())

    @app.system(Stage.GAMEPLAY)
    def mark(world):
        effects.marks.append(1)
        thing[Transform].position = (len(effects.marks), 0, 0)

    with pytest.raises(SyncError, match="depends on cosmetic state"):
        check_sync(app, 5, rollback=2)


def test_the_sync_command(app, tmp_path, capsys):
    (tmp_path / "a.yaml").write_text(LEVEL)
    (tmp_path / "leaky.py").write_text(
        "import itertools\nfrom polhode.ecs import *\ncalls = itertools.count()\n"
        "class Leak(Plugin):\n def build(self, app):\n"
        "  app.add_system(Stage.GAMEPLAY, lambda w: setattr(w['ball'][RigidBody], 'magnus', next(calls)))\n"
    )
    assert main(["sync", "a.yaml", "--ticks", "10"]) == 0
    capsys.readouterr()
    assert main(["sync", "a.yaml", "--plugin", "leaky.py:Leak", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["divergence"]["field"] == "rigid_body.magnus"
