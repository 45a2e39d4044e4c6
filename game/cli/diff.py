"""`polhode diff`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ...ecs import App
from ..gameplay.game_plugin import GamePlugin
from ..replay.container import blaming, is_snapshot_file
from ..replay.differences import Comparison
from ..replay.layout import checked_tick
from ..replay.player import Replay
from ..replay.saving import read_state
from ..replay.verdict import Divergence
from . import CHECK_FAILED
from .options import JsonOption, PluginOption, load_plugins
from .output import print_json, tell
from .replay import divergence_document


def command(
    first: Annotated[
        str, typer.Argument(metavar="A", help="A replay or a snapshot, or a bundled level's name.")
    ],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the tick, entity and field at which two replays or snapshots differ. Exit status 1 if they do."""
    load_plugins(plugins)
    if is_snapshot_file(first) or is_snapshot_file(second):
        _diff_snapshots(first, second, as_json)
        return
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


def _diff_snapshots(first: str, second: str, as_json: bool) -> None:
    states = []
    for name in (first, second):
        with blaming(name), Path(name).open("rb") as file:
            states.append(read_state(file, name))
    with blaming(f"{first} or {second}"):
        ticks = [checked_tick(state.tick) for state in states]
        differences = Comparison(*states).differences()
    same = not differences and ticks[0] == ticks[1]
    if as_json:
        divergence = None if same else Divergence(ticks[0], ticks[0], tuple(differences))
        print_json({"same": same, "ticks": ticks, "divergence": divergence_document(divergence)})
    elif same:
        print(f"they are the same, at tick {ticks[0]}")
    else:
        print(f"they differ ({first} at tick {ticks[0]} against {second} at tick {ticks[1]})")
        for difference in differences:
            print(f"  {difference}")
    if not same:
        raise typer.Exit(CHECK_FAILED)
