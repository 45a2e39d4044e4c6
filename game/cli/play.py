"""`polhode play`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..support.files import check_writable
from ..window import require_drawing
from .options import PluginOption, SetOption, ThreadsOption, load_plugins, open_level
from .render import parse_size

if TYPE_CHECKING:
    from ..window.shell import Shell


def command(
    level: Annotated[
        str | None, typer.Argument(metavar="[LEVEL]", help="A path or a bundled name; with none, the menu.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the last level played, as a replay.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Of the window, in pixels.")] = None,
    quality: Annotated[
        Literal["auto", "high", "medium", "low"], typer.Option(help="auto steps down if frames are slow.")
    ] = "auto",
    mute: Annotated[bool, typer.Option("--mute", help="Start with the sound off.")] = False,
    sets: SetOption = None,
    threads: ThreadsOption = 1,
    plugins: PluginOption = None,
) -> None:
    """Open the game. Saving a level's file reloads it."""
    if sets and level is None:
        raise ValueError("--set needs a LEVEL to change")
    if record:
        check_writable(record)
    pixels = parse_size(size) if size else None
    loaded = None if level is None else open_level(level, sets)
    if record and loaded and loaded.path and record.exists() and record.samefile(loaded.path):
        raise ValueError(f"--record {record} would overwrite the level: name another file")
    load_plugins(plugins)
    require_drawing("playing")
    from ..window.hud import title_of
    from ..window.menu import Menu
    from ..window.playing import Options, Playing
    from ..window.shell import Shell, quit_game

    options = Options(lambda: load_plugins(plugins), threads, record)
    app = options.load(loaded) if loaded else None

    def start(shell: Shell) -> None:
        if loaded and app:
            shell.go(Playing(shell, loaded, app, options, leave=("quit", quit_game)), title_of(loaded.name))
        else:
            shell.go(Menu(shell, options))

    Shell(pixels, quality=quality, muted=mute).run(start)
