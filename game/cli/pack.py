"""`polhode pack`."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..window import require_drawing
from .options import PluginOption, load_plugins


def command(
    source: Annotated[
        str, typer.Argument(metavar="LEVEL-or-SCRIPT", help="A level's path or bundled name, or a .py file.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="By default dist/NAME.")
    ] = None,
    include: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Pack this file or folder too. Repeatable.")
    ] = None,
    plugins: PluginOption = None,
) -> None:
    """Make a folder that runs the game on this kind of system, with no Python."""
    from ..packing.pack import check_output, level_game, pack, script_game

    name = Path(source).stem
    output = output or Path("dist", name)
    check_output(output)
    if source.lower().endswith(".py"):
        if plugins:
            raise ValueError("--plugin is for a level; a script imports its own plugins")
        game = script_game(Path(source), include or ())
    else:
        require_drawing("packing a level")
        game = level_game(source, plugins or (), partial(load_plugins, plugins), include or ())
    for place in game.files.values():
        print(f"packing {place.as_posix()}", file=sys.stderr)
    print(pack(game, name, output))
