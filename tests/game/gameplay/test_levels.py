"""The bundled games. When the physics has changed, `python tools/record.py` records them again."""

import ast
import importlib
import runpy
from pathlib import Path

import pytest

from polhode.ecs import RigidBody
from polhode.game import Avatar, Controls, Goal, InputScript, Outcome, Racer, Replay, Target, load_app
from polhode.levels import bundled_levels

ROOT = Path(__file__).parents[3]
TOOL = runpy.run_path(str(ROOT / "tools" / "pilots.py"))
games = pytest.mark.parametrize("name", TOOL["PILOTS"])
IDLE_SECONDS = 30
MOST_BYTES = 300_000


def test_every_level_that_can_be_won_has_a_pilot():
    winnable = {
        name for name in bundled_levels() if any(map(len, map(load_app(name).world.query, (Goal, Racer))))
    }
    assert winnable == set(TOOL["PILOTS"])


@games
def test_its_replay_wins_and_is_small(name):
    replay = Replay.read(name)
    assert replay.outcome == "won" and replay.verify().exact
    assert bundled_levels()[name].with_suffix(".replay").stat().st_size < MOST_BYTES


@games
def test_its_inputs_win_the_level_as_it_is_now(name):
    app = load_app(name)
    Controls.of(app).play(InputScript.read(bundled_levels()[name].with_suffix(".inputs.yaml")))
    app.tick(Replay.read(name).last_tick)
    assert app.world.resource(Outcome).result == "won"


@games
def test_its_pilot_wins_without_a_setback_under_other_physics(name):
    app = load_app(name, overrides={"settings.substeps": 5, "settings.seed": 7})
    TOOL["fly"](app, TOOL["PILOTS"][name](app.world))
    assert app.world.resource(Outcome).result == "won"
    assert not any(app.world.query(Avatar)[Avatar].setbacks)


@games
def test_doing_nothing_neither_wins_nor_comes_to_harm(name):
    app = load_app(name)
    app.tick(60 * IDLE_SECONDS)
    world = app.world
    assert world.resource(Outcome).result is None
    assert not any(world.query(Target)[Target].down)
    assert all(each[Avatar].setbacks == each[Avatar].collected == 0 for each in world.query(Avatar))


def test_the_siege_has_a_thousand_stones_which_stand_asleep():
    app = load_app("siege")
    app.tick(180)
    stones = app.world.query(Target, RigidBody)
    assert len(stones) >= 1000 and all(stones[RigidBody].asleep)


def test_the_game_uses_only_public_names():
    private = []
    for path in [*(ROOT / "game" / "_gameplay").glob("*.py"), *(ROOT / "game" / "_window").glob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == 3:
                public = getattr(importlib.import_module(f"polhode.{node.module}"), "__all__", ())
                private += [(path.name, each.name) for each in node.names if each.name not in public]
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                owner = ast.unparse(node.value).rpartition(".")[2]
                private += [(path.name, node.attr)] * (owner in ("world", "app", "entity", "body"))
    assert not private
