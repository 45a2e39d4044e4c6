"""The levels that come with the package."""

from __future__ import annotations

import os
from pathlib import Path

from .yaml.problems import LevelError, Problem, suggest

_FOLDER = Path(__file__).with_name("bundled")


def bundled_levels() -> dict[str, Path]:
    """Each bundled level's name and file. Its replay, if it has one, lies beside it as NAME.replay."""
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml")) if path.suffixes == [".yaml"]}


def find_level(level: str | os.PathLike[str]) -> Path:
    """The file that a path or a bundled level's name stands for. A file of that name comes first."""
    path, name = Path(level), os.fspath(level)
    bundled = bundled_levels()
    if name in bundled and not path.is_file():
        return bundled[name]
    if path.exists():
        return path
    message = "no such file"
    if name == path.stem:
        nearby = [file.name for file in Path().glob("*.yaml") if file.stem == name]
        message += f", and no bundled level has this name; {suggest(name, nearby or bundled)}"
    raise LevelError([Problem(name, 0, 0, message)])
