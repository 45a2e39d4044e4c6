"""Outputs that cannot be written, flags that must not be ignored, and errors in a plugin's code."""

import errno
import json
import sys
from pathlib import Path

import pytest

from polhode.game import Recorder, Replay, load_app
from polhode.game.cli import main
from polhode.game.replay.container import Writer


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("good_writes", [0, 4, 5, 7])
def test_a_recording_that_fails_keeps_the_old_file_and_what_it_can(folder, monkeypatch, capsys, good_writes):
    assert main(["run", "yard", "--ticks", "5", "--record", "a.replay"]) == 0
    old, write, left = Path("a.replay").read_bytes(), Writer.write, iter(range(good_writes))

    def fill_disk(self, record):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, record)

    monkeypatch.setattr(Writer, "write", fill_disk)
    assert main(["run", "yard", "--ticks", "200", "--record", "a.replay"]) == 2
    said = capsys.readouterr().err
    assert Path("a.replay").read_bytes() == old and "a.replay: no space left" in said
    assert len(list(folder.iterdir())) == 1 + bool(good_writes)
    if good_writes:
        assert "a.partial.replay" in said and Replay.read("a.partial.replay").last_tick >= 60


def test_the_old_replay_stays_until_the_new_one_is_whole(folder):
    Path("a.replay").write_text("old")
    app = load_app("yard")
    with Recorder(app, "a.replay"):
        app.tick(70)
        assert Path("a.replay").read_text() == "old" and Replay.read("a.partial.replay").last_tick == 60
    assert Replay.read("a.replay").complete and len(list(folder.iterdir())) == 1


def test_an_output_that_cannot_replace_its_file_is_kept_and_the_others_are_written(monkeypatch, capsys):
    replace = Path.replace

    def refuse(self, target):
        if Path(target).name in ("open.csv", "open.snapshot"):
            raise PermissionError(errno.EACCES, "Access is denied", str(self), None, str(target))
        return replace(self, target)

    words = ["run", "yard", "--ticks", "3", "--save", "open.snapshot", "--trace", "open.csv"]
    assert main(words) == 0
    monkeypatch.setattr(Path, "replace", refuse)
    assert main(words) == 2
    said = capsys.readouterr().err
    for ending in ("csv", "snapshot"):
        assert f"open.{ending}: access is denied; the finished file is kept as" in said
        assert Path(f"open.new.{ending}").read_bytes() == Path(f"open.{ending}").read_bytes()


def test_resume_applies_new_settings_and_refuses_other_new_overrides(capsys):
    heavy = ["--set", "beach_ball.rigid_body.mass=9"]
    assert main(["run", "yard", "--ticks", "5", "--save", "saved", *heavy]) == 0
    capsys.readouterr()
    assert (
        main(
            [
                "run",
                "yard",
                "--ticks",
                "5",
                "--resume",
                "saved",
                "--json",
                *heavy,
                "--set",
                "settings.gravity.y=-2",
            ]
        )
        == 0
    )
    app = load_app("yard", overrides={"beach_ball.rigid_body.mass": 9})
    app.tick(5)
    app.world.settings.gravity = (0, -2, 0)
    app.tick(5)
    output = capsys.readouterr()
    assert json.loads(output.out)["hash"] == app.hash() and not output.err
    assert main(["run", "yard", "--resume", "saved", "--set", "beach_ball.rigid_body.mass=8"]) == 2
    assert "--set beach_ball.rigid_body.mass cannot be used with --resume" in capsys.readouterr().err


def test_an_error_in_a_plugin_leads_to_its_code(monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("faulty_rules.py").write_text("""
from polhode.ecs import Plugin, Stage
class Rules(Plugin):
    def build(self, app):
        @app.system(Stage.GAMEPLAY)
        def keep_score(world):
            int("x" if world.tick == 3 else 1)
""")
    plugin = ["--plugin", "faulty_rules.py:Rules"]
    with pytest.raises(ValueError, match=r"'keep_score' of Stage\.GAMEPLAY, in tick 3"):
        main(["run", "yard", *plugin])
    Path("a.yaml").write_text("entities: [{name: a}]\nexpect: [{entity: a, alive: true}]")
    assert main(["test", "a.yaml", *plugin]) == 2
    assert "faulty_rules.py:7, in keep_score" in capsys.readouterr().err
