"""`polhode diff`."""

from __future__ import annotations

from typing import Annotated

import typer

from ...ecs import App
from ..gameplay.game_plugin import GamePlugin
from ..replay.player import Replay
from . import CHECK_FAILED
from .options import JsonOption, PluginOption, load_plugins
from .output import print_json, tell
from .replay import divergence_document


def command(
    first: Annotated[str, typer.Argument(metavar="A", help="A replay's path, or a bundled level's name.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the first tick, entity and field at which two replays differ. Exit status 1 if they do."""
    load_plugins(plugins)
    a, b = Replay.read(first), Replay.read(second)
    if a.physics_version != b.physics_version:
        tell(f"note: their physics versions differ: {a.physics_version} and {b.physics_version}")
    divergence = a.diff(b, new_app=lambda: App(GamePlugin(), *load_plugins(plugins)))
    spans = [(each.first_tick, each.last_tick) for each in (a, b)]
    same = divergence is None and spans[0] == spans[1]
    if as_json:
        print_json({"same": same, "ticks": spans, "divergence": divergence_document(divergence)})
    elif divergence is not None:
        print(f"they first differ at tick {divergence.tick}")
        print(divergence.describe(f"{first} against {second}"))
    elif same:
        print(f"they are the same, from tick {a.first_tick} to {a.last_tick}")
    else:
        print("they agree in every tick that both have, but")
        for name, (start, stop) in zip((first, second), spans, strict=True):
            print(f"  {name} covers ticks {start} to {stop}")
    if not same:
        raise typer.Exit(CHECK_FAILED)
