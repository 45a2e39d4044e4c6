"""From a level to an app that is ready to tick."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ...ecs import App, Plugin
from ...levels import Level, load_level
from .game_plugin import GamePlugin

LevelLike = Level | str | os.PathLike[str]


def load_app(
    level: LevelLike, *plugins: Plugin, overrides: Mapping[str, Any] | None = None, threads: int = 1
) -> App:
    """An app with `GamePlugin` and your own plugins, and the level spawned in it.

    `level` is a `Level`, a path or a bundled level's name. Raises `LevelError`.
    """
    app = App(GamePlugin(), *plugins, threads=threads)
    as_level(level, overrides).spawn(app)
    return app


def as_level(level: LevelLike, overrides: Mapping[str, Any] | None = None) -> Level:
    if not isinstance(level, Level):
        return load_level(level, overrides=overrides)
    return level.with_overrides(overrides) if overrides else level
