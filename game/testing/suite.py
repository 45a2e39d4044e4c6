"""Finds the levels and replays under some paths, and runs each as a test."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...ecs import App, Plugin
from ...levels import Level, LevelError, bundled_levels, load_level
from ...levels.level import finish_shapes, portable
from ..gameplay.game_plugin import GamePlugin
from ..input.script import InputScript
from ..replay.player import Replay
from ..support.errors import summary
from .expect import check_expectations, inputs_beside

_LEVEL_ENDINGS = (".yaml", ".yml", ".json")
# A top-level key tells a level from the other YAML and JSON in a project, even if the level is broken.
_LEVEL_KEY = re.compile(rb"""^[^\s\w#]*(entities|expect)["']?[ \t]*:|"(entities|expect)"\s*:\s*\[""", re.M)
_SNIFFED_BYTES = 2**22


@dataclass(frozen=True)
class Result:
    path: str
    status: Literal["passed", "failed", "error"]
    """An error is a file that could not be run at all."""
    message: str


def is_replay(path: Path) -> bool:
    if path.suffix.lower() == ".replay":
        return True
    with path.open("rb") as file:
        return file.read(8).endswith(b"POLHODE")


def is_test(path: Path) -> bool:
    """Whether a file that was met in a folder is a level or a replay."""
    if path.suffix.lower() not in _LEVEL_ENDINGS or not path.is_file():
        return path.suffix.lower() == ".replay" and path.is_file()
    with path.open("rb") as file:
        text = file.read(_SNIFFED_BYTES).replace(b"\0", b"")  # as good as decoding UTF-16, for these words
    return bool(_LEVEL_KEY.search(text.replace(b"\r", b"\n")))


def find_tests(paths: Iterable[str]) -> list[Path]:
    """Files as they are, folders searched, and for a bundled level's name, that level and its replay."""
    return list(dict.fromkeys(found for path in paths for found in _tests_at(path)))


def _tests_at(name: str) -> Iterator[Path]:
    if Path(name).is_dir():
        for folder, folders, files in os.walk(name):
            skipped = (
                each for each in folders if each[0] == "." or Path(folder, each, "pyvenv.cfg").exists()
            )
            folders[:] = sorted(set(folders) - set(skipped))
            yield from filter(is_test, (Path(folder, file) for file in sorted(files) if file[0] != "."))
    elif not Path(name).exists() and (level := bundled_levels().get(name)):
        yield from (path for path in (level, level.with_suffix(".replay")) if path.exists())
    else:
        yield Path(name)


@dataclass(frozen=True)
class PackedTest:
    """A test with all that it reads, for a machine that shares no files with this one."""

    path: Path
    content: Level | Replay
    inputs: InputScript | None = None


def pack_test(plugins: Sequence[Plugin], path: Path) -> PackedTest | Result:
    """The result at once, if the file cannot be read."""
    try:
        packed = _open(path)
        if isinstance(packed.content, Replay):
            return packed
        with suppress(LevelError):  # the run will tell
            finish_shapes(packed.content, App(GamePlugin(), *plugins), {})
        return replace(packed, content=portable(packed.content))
    except (ValueError, OSError) as error:
        return Result(str(path), "error", summary(error))


def _open(path: Path) -> PackedTest:
    if path.is_file() and is_replay(path):
        return PackedTest(path, Replay.read(path))
    level = load_level(path)
    beside = inputs_beside(level)
    return PackedTest(path, level, InputScript.read(beside) if beside else InputScript([]))


def run_test(plugins: Sequence[Plugin], test: Path | PackedTest | Result) -> Result:
    if isinstance(test, Result):
        return test
    path = test if isinstance(test, Path) else test.path
    try:
        packed = _open(test) if isinstance(test, Path) else test
        if isinstance(packed.content, Replay):
            verdict = packed.content.verify(*plugins)
            return Result(str(path), "passed" if verdict else "failed", repr(verdict))
        level = packed.content
        failures = check_expectations(level, *plugins, inputs=packed.inputs)
    except (ValueError, OSError) as error:
        return Result(str(path), "error", summary(error))
    if failures:
        return Result(str(path), "failed", "\n".join(map(str, failures)))
    met = f"{len(level.expect)} of {len(level.expect)} expectations met"
    return Result(str(path), "passed", f"{path}: {met if level.expect else 'it loads, and expects nothing'}")
