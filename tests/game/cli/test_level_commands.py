"""`polhode check`, `new`, `levels` and `schema`, and the writing of files."""

import json
from pathlib import Path

import pytest

from polhode.game.cli import main
from polhode.game.support.files import replacing


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_new_writes_a_sound_level_and_never_replaces_a_file(capsys):
    assert main(["new", "levels/a b.yaml"]) == 0
    assert main(["check", "levels/a b.yaml"]) == 0
    assert capsys.readouterr().err == ""
    Path("mine.yaml").write_text("precious")
    assert main(["new", "mine.yaml"]) == 2
    assert Path("mine.yaml").read_text() == "precious"


def test_check_goes_on_after_a_bad_level_and_run_says_the_same(capsys):
    Path("bad.yaml").write_text("entities:\n  - rigid_body: {mas: 1}\n")
    Path("good.yaml").write_text("entities: []")
    assert main(["check", "bad.yaml", "absent.yaml", "good.yaml"]) == 2
    out, err = capsys.readouterr()
    told = "bad.yaml:2:18: rigid_body: unknown key 'mas'; did you mean 'mass'?\n"
    assert (out, err) == ("good.yaml: ok\n", told + "absent.yaml: no such file\n")
    assert main(["run", "bad.yaml"]) == 2
    assert capsys.readouterr().err == told
    assert main(["check", "bad.yaml", "--json"]) == 2
    assert [(it["line"], it["column"]) for it in json.loads(capsys.readouterr().out)] == [(2, 18)]


def test_levels_lists_files_that_exist(capsys):
    assert main(["levels", "--json"]) == 0
    levels = {level["name"]: level for level in json.loads(capsys.readouterr().out)}
    assert "yard" in levels
    for level in levels.values():
        assert Path(level["path"]).is_file()
        assert level["replay"] is None or Path(level["replay"]).is_file()


def test_help_lists_every_command(capsys):
    assert main(["--help"]) == 0
    assert {"run", "check", "sweep", "levels", "new", "schema"} <= set(capsys.readouterr().out.split())
    assert main(["rnu"]) == 2


def test_a_failed_write_leaves_the_old_file_and_no_other():
    Path("a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing("a.txt") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.txt", "old")]
