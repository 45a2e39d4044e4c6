"""The pytest plugin: fixtures for levels and replays, and the collection of both as tests.

pytest imports this in every project that has Polhode installed. So it lies outside `polhode.game`, and
imports nothing of Polhode until a test needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..ecs import App, Plugin
    from ..game import InputScript, Verdict


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("polhode").addoption(
        "--polhode", action="store_true", help="collect every Polhode level and replay as a test"
    )
    parser.addini("polhode_files", "patterns of the levels and replays to collect as tests", "args")
    parser.addini("polhode_plugins", "MODULE:NAME of each plugin that those levels and replays need", "args")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".replay", ".yaml", ".yml", ".json"):
        return None
    config = parent.config
    named = file_path.suffix == ".replay" and parent.session.isinitpath(file_path)
    if not (
        named or config.getoption("polhode") or any(map(file_path.match, config.getini("polhode_files")))
    ):
        return None
    from ..game.testing.suite import is_test

    return _File.from_parent(parent, path=file_path) if is_test(file_path) else None


class _File(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield _Item.from_parent(self, name="replay" if self.path.suffix.lower() == ".replay" else "expect")


class _Item(pytest.Item):
    def runtest(self) -> None:
        from ..game.testing.suite import run_test

        result = run_test(_configured_plugins(self.config), self.path)
        if result.status != "passed":
            pytest.fail(result.message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


def _configured_plugins(config: pytest.Config) -> list[Plugin]:
    from ..game.cli.options import load_plugins

    def from_root(spec: str) -> str:
        return str(config.rootpath / spec) if spec.rpartition(":")[0].endswith(".py") else spec

    return load_plugins(map(from_root, config.getini("polhode_plugins")))


def _located(request: pytest.FixtureRequest, name: str | Path) -> str | Path:
    """Beside the test's file, or else under the project's root, or else as it is: a bundled level's name."""
    places = (request.path.parent / name, request.config.rootpath / name)
    return next((place for place in places if place.is_file()), name)


@pytest.fixture
def polhode_level(request: pytest.FixtureRequest) -> Callable[..., App]:
    """`polhode_level(path, *plugins, overrides=None, inputs=None)` gives an app that is ready to tick."""
    from ..game import Controls, InputScript, load_app

    def load(
        level: str | Path,
        *plugins: Plugin,
        overrides: Mapping[str, Any] | None = None,
        inputs: InputScript | str | Path | None = None,
    ) -> App:
        app = load_app(
            _located(request, level), *plugins, *_configured_plugins(request.config), overrides=overrides
        )
        if inputs is not None:
            script = (
                inputs if isinstance(inputs, InputScript) else InputScript.read(_located(request, inputs))
            )
            Controls.of(app).play(script)
        return app

    return load


@pytest.fixture
def polhode_replay(request: pytest.FixtureRequest) -> Callable[..., Verdict]:
    """`polhode_replay(path, *plugins, level=None)` gives its verdict, or fails the test."""
    from ..game import Replay
    from ..levels import load_level

    def verify(replay: str | Path, *plugins: Plugin, level: str | Path | None = None) -> Verdict:
        verdict = Replay.read(_located(request, replay)).verify(
            *plugins,
            *_configured_plugins(request.config),
            level=None if level is None else load_level(_located(request, level)),
        )
        if not verdict:
            pytest.fail(repr(verdict), pytrace=False)
        return verdict

    return verify


@pytest.fixture
def polhode_sync(polhode_level: Callable[..., App]) -> Callable[..., App]:
    """`polhode_sync(path, *plugins, ticks=600, rollback=8, overrides=None, inputs=None)` runs the sync test.

    With no `inputs`, the players' input is random.
    """
    from ..game import SyncError, check_sync

    def check(
        level: str | Path, *plugins: Plugin, ticks: int = 600, rollback: int = 8, **options: Any
    ) -> App:
        app = polhode_level(level, *plugins, **options)
        try:
            check_sync(app, ticks, rollback=rollback, seed=0 if options.get("inputs") is None else None)
        except SyncError as error:
            failure = str(error)
        else:
            return app
        pytest.fail(failure, pytrace=False)

    return check
