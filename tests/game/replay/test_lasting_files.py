"""Files must open in later releases, and in games whose classes have grown."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import pytest

from polhode.ecs import App, Component, Event, Resource, Stage, Transform
from polhode.game import GamePlugin, InputScript, Recorder, Replay, load_app, load_snapshot, save_snapshot
from polhode.game.replay import container as _container
from polhode.geometry.values.value import Value
from polhode.systems.state.version import PHYSICS_VERSION

STORED = sorted(path.parent for path in (Path(__file__).parents[2] / "fixtures").glob("*/*/facts.json"))


def test_this_format_has_stored_files():
    assert f"format-{_container.FORMAT_VERSION}" in {folder.parent.name for folder in STORED}


def assert_whole(app, facts):
    for name, keys in facts["components"].items():
        assert all(app.components[key] in app.world[name] for key in keys.split()), name


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_stored_files_open_whole(folder):
    facts = json.loads((folder / "facts.json").read_text())
    same_physics = facts["physics_version"] == PHYSICS_VERSION
    load_app(folder / "everything.yaml").tick()
    InputScript.read(folder / "everything.inputs.yaml")

    app = App(GamePlugin())
    notes = load_snapshot(app, folder / "everything.snapshot")
    assert bool(notes) != same_physics
    assert_whole(app, facts["snapshot"])
    for name, position in facts["snapshot"]["positions"].items():
        assert app.world[name][Transform].position.tolist() == position
    app.tick(facts["replay"]["tick"] - app.world.tick)

    app = App(GamePlugin())
    verdict = Replay.read(folder / "everything.replay").verify(app=app)
    assert verdict.tick == facts["replay"]["tick"]
    assert verdict.exact if same_physics else "older physics" in verdict.notes[0], repr(verdict)


def game(release):
    """One game in several releases. Each adds something to the one before."""

    @dataclass(frozen=True, eq=False)
    class Paint(Value):
        color: str
        if release >= 3:
            gloss: float = 0.5

    class Wear(Component):
        scratches: int = 7

    class Robot(Component):
        requires: ClassVar = (Wear,) if release >= 2 else ()
        paint: Paint | None = None
        steps: int = 0
        mood: Literal[("calm", "cross") if release < 3 else ("asleep", "cross", "calm")] = "calm"
        if release >= 2:
            charge: float = 0.25

    class Beep(Event):
        pitch: float = 0.0
        if release >= 2:
            loudness: float = 3.0

    class Tally(Resource):
        beeps: int = 0
        if release >= 2:
            record: int = 99

    class Weather(Resource):
        rain: float = 0.1

    app = App(GamePlugin())
    app.world.add_resource(Tally())
    app.register(Robot)
    if release >= 2:
        app.world.add_resource(Weather())
        app.world._plugin_resources.add(Weather)

    @app.system(Stage.GAMEPLAY)
    def walk(world):
        world.query(Robot)[Robot].steps += 1 + (release == 4 and world.tick == 70)
        world.resource(Tally).beeps += len(world.events(Beep))
        world.emit(Beep(440.0))

    return app, locals()


@pytest.fixture
def first_release(folder):
    app, kinds = game(1)
    app.world.spawn(kinds["Robot"](kinds["Paint"]("red")), name="calm")
    app.world.spawn(kinds["Robot"](mood="cross"), name="cross")
    with Recorder(app, "old.replay"):
        app.tick(130)
    save_snapshot(app, "old.snapshot")


def test_a_snapshot_gains_what_was_added_since(first_release):
    app, kinds = game(3)
    load_snapshot(app, "old.snapshot")
    world, Robot = app.world, kinds["Robot"]
    robot = world["calm"][Robot]
    assert (robot.steps, robot.charge, robot.paint) == (130, 0.25, kinds["Paint"]("red", 0.5))
    assert list(world.query(Robot)[Robot].mood) == ["calm", "cross"]
    assert world["cross"][kinds["Wear"]].scratches == 7
    assert (world.resource(kinds["Tally"]).beeps, world.resource(kinds["Tally"]).record) == (129, 99)
    assert world.resource(kinds["Weather"]).rain == 0.1
    assert world.events(kinds["Beep"]).loudness.tolist() == [3.0]
    before = app.hash()
    robot.paint = kinds["Paint"]("red")
    assert app.hash() == before  # the column knows the value by its new digest


def test_new_fields_and_kinds_leave_a_replay_exact(first_release):
    assert Replay.read("old.replay").verify(app=game(2)[0]).exact


def test_new_digests_leave_the_keyframes_to_check(first_release):
    verdict = Replay.read("old.replay").verify(app=game(3)[0])
    assert (bool(verdict), verdict.exact) == (True, False), verdict
    assert "only its keyframes" in verdict.notes[0]
    found = Replay.read("old.replay").verify(app=game(4)[0]).divergence
    assert (found.tick, found.field) == (120, "robot.steps")


def test_a_class_that_is_not_imported_is_asked_for(first_release, monkeypatch):
    monkeypatch.delitem(Component.ecs_classes, "robot")
    app = App(GamePlugin())
    before = app.hash()
    with pytest.raises(ValueError, match=r"old\.snapshot: .*'robot': add the plugin"):
        load_snapshot(app, "old.snapshot")
    assert app.hash() == before


def test_a_newer_format_is_refused_and_unknown_records_are_skipped(pucks, folder, games, monkeypatch):
    app = pucks()
    with Recorder(app, "a.replay"):
        app.tick(5)
    records = list(_container.read_records("a.replay", "replay"))
    for version in (_container.FORMAT_VERSION, _container.FORMAT_VERSION + 1):
        with monkeypatch.context() as patch, Path(f"{version}.replay").open("wb") as file:
            patch.setattr(_container, "FORMAT_VERSION", version)
            writer = _container.Writer(file, "replay")
            for record in records:
                writer.write(record | {"novelty": 1})
                writer.write({"type": "thumbnail", "pixels": np.zeros((2, 2), np.uint8)})
    assert Replay.read(f"{version - 1}.replay").verify(games.Steering()).exact
    with pytest.raises(ValueError, match="upgrade polhode"):
        Replay.read(f"{version}.replay")
