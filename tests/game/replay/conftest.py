"""What the tests of input, rewinding and files share."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from polhode.game import Controls, InputScript, load_app
from polhode.game.cli import main
from polhode.game.cli.options import load_plugins
from polhode.levels import Level

HERE = Path(__file__).parent

# Steered by input, and touching nothing.
PUCKS = """
name: Pucks
settings: {gravity: [0, 0, 0]}
entities:
  - {name: puck, rigid_body: {mass: 2}, collider: {shape: sphere, radius: 0.5}}
  - name: drifter
    transform: {position: [0, 50, 0]}
    rigid_body: {velocity: [0, 0, 1], angular_velocity: [1, 2, 3]}
    collider: {shape: box, size: [1, 2, 3]}
"""


@pytest.fixture(scope="session")
def games():
    """The module of the tests' own plugins, and how the command line names one."""
    load_plugins([f"{HERE / 'replay_games.py'}:Steering"])
    import replay_games

    return SimpleNamespace(**vars(replay_games), spec=lambda name: f"{HERE / 'replay_games.py'}:{name}")


@pytest.fixture(scope="session")
def record_tool():
    tools = HERE.parents[2] / "tools"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tools)
        return SimpleNamespace(**runpy.run_path(str(tools / "record.py")))


@pytest.fixture
def pucks(games):
    def make(script=(), overrides=None):
        app = load_app(Level(PUCKS), games.Steering(), overrides=overrides)
        Controls.of(app).play(InputScript(script))
        return app

    return make


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with pucks.yaml in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pucks.yaml").write_text(PUCKS)
    return tmp_path


@pytest.fixture
def polhode(capsys):
    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run
