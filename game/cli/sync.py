"""`polhode sync`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..gameplay.loading import load_app
from ..gameplay.runner import tick_count
from ..input.actions import Controls
from ..input.script import InputScript
from ..replay.sync import SyncError, check_sync
from . import CHECK_FAILED
from .options import (
    JsonOption,
    LevelArgument,
    PluginOption,
    SecondsOption,
    SetOption,
    TicksOption,
    load_plugins,
    open_level,
)
from .output import print_json, progress
from .replay import divergence_document


def command(
    level: LevelArgument,
    ticks: TicksOption = None,
    seconds: SecondsOption = None,
    rollback: Annotated[int, typer.Option(metavar="N", min=1, help="Go back this many ticks each time.")] = 8,
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play these scripted inputs, and not random ones.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Of the random inputs.")] = 0,
    sets: SetOption = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Roll back after every tick, to find state that is kept outside the world. Exit status 1 if there is."""
    app = load_app(open_level(level, sets), *load_plugins(plugins))
    if inputs:
        Controls.of(app).play(InputScript.read(inputs))
    count, failure = tick_count(app.world, ticks, seconds), None
    with progress("ticks", count) as report:
        app.after_tick.append(lambda _: report(app.world.tick))
        try:
            check_sync(app, count, rollback=rollback, seed=None if inputs else seed)
        except SyncError as error:
            failure = error
    if as_json:
        divergence = divergence_document(failure and failure.divergence)
        print_json({"in_sync": failure is None, "tick": app.world.tick, "divergence": divergence})
    else:
        print(failure or f"in sync for {count} ticks, each followed by a rollback of {rollback}")
    if failure:
        raise typer.Exit(CHECK_FAILED)
