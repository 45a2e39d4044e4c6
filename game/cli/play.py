"""`polhode play`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..window.play import play
from .options import PluginOption, SetOption, ThreadsOption, load_plugins, open_level
from .render import parse_size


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
    host: Annotated[
        str | None, typer.Option(metavar="PORT", help="Host a match on this UDP port, or on ADDRESS:PORT.")
    ] = None,
    join: Annotated[
        str | None, typer.Option(metavar="ADDRESS:PORT", help="Join the match at this host.")
    ] = None,
    code: Annotated[
        str | None,
        typer.Option("--code", metavar="CODE", help="The match's code. A host makes one up by default."),
    ] = None,
    spectate: Annotated[bool, typer.Option("--spectate", help="Join only to watch.")] = False,
    sets: SetOption = None,
    threads: ThreadsOption = 1,
    plugins: PluginOption = None,
) -> None:
    """Open the game. Saving a level's file reloads it."""
    if sets and level is None:
        raise ValueError("--set needs a LEVEL to change")
    pixels = parse_size(size) if size else None
    loaded = None if level is None else open_level(level, sets)
    load_plugins(plugins)
    play(
        loaded,
        lambda: load_plugins(plugins),
        host=host,
        join=join,
        code=code,
        spectate=spectate,
        record=record,
        size=pixels,
        quality=quality,
        mute=mute,
        threads=threads,
    )
