"""`polhode schema`."""

from __future__ import annotations

from typing import Annotated

import typer

from ...ecs import App
from ...levels import level_schema
from ...levels.schema.reference import level_reference
from ..gameplay.game_plugin import GamePlugin
from .options import PluginOption, load_plugins
from .output import print_json


def command(
    plugins: PluginOption = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a reference for people instead.")
    ] = False,
) -> None:
    """Print the JSON Schema of levels, for editors."""
    app = App(GamePlugin(), *load_plugins(plugins))
    if markdown:
        print(level_reference(app), end="")
    else:
        print_json(level_schema(app))
