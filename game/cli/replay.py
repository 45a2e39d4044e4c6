"""`polhode replay`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...ecs import App
from ..gameplay.game_plugin import GamePlugin
from ..replay.playback import Playback, verify
from ..replay.player import Replay, ReplayPlayer, recording_of
from ..replay.verdict import Divergence, Verdict
from ..window import require_drawing
from . import CHECK_FAILED
from .options import JsonOption, PluginOption, SetOption, ThreadsOption, load_plugins, open_level
from .output import print_json, progress, tell


def command(
    source: Annotated[str, typer.Argument(metavar="REPLAY", help="A path, or a bundled level's name.")],
    level: Annotated[
        str | None, typer.Option("--level", metavar="LEVEL", help="Try the same inputs on this level.")
    ] = None,
    sets: SetOption = None,
    rewind_every: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Rewind and play again each stretch of N ticks.")
    ] = None,
    max_drift: Annotated[
        float | None,
        typer.Option(metavar="METRES", min=0, help="Accept a run that differs only in poses, by up to this."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show it in a window, with a timeline.")] = False,
    threads: ThreadsOption = 1,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate a replay again, and verify that every tick is as it was recorded."""
    if sets and level is None:
        raise ValueError("--set changes a level, so give --level too")
    replay = Replay.read(source)
    app = App(GamePlugin(), *load_plugins(plugins), threads=threads)
    if watch:
        if as_json or rewind_every or max_drift is not None:
            raise ValueError("--watch does not verify, so it takes no --json, --rewind-every or --max-drift")
        _watch(ReplayPlayer(replay, app=app, level=None if level is None else open_level(level, sets)))
        return
    playback = Playback(recording_of(replay), app, None if level is None else open_level(level, sets))
    for note in playback.notes:
        tell(f"{recording_of(replay).name}: note: {note}")
    with progress("ticks", replay.last_tick) as report:
        verdict = verify(playback, rewind_every=rewind_every, report=report)
    close_enough = max_drift is not None and verdict.drift.distance <= max_drift
    alike = verdict.outcome == verdict.recorded_outcome and playback.in_game is None
    accepted = bool(verdict) or (close_enough and alike)
    if as_json:
        print_json(_document(replay, verdict))
    else:
        print(verdict)
        if accepted and not verdict:
            print(f"accepted: it keeps within {max_drift:g} m, and ends alike")
    if close_enough and not accepted and playback.in_game:
        tell(f"refused: drift excuses poses only, and the game differs at tick {playback.in_game.tick}")
        tell(playback.in_game.describe("recorded against now"))
    if not accepted:
        raise typer.Exit(CHECK_FAILED)


def _watch(player: ReplayPlayer) -> None:
    require_drawing("watching")
    from ..window.shell import Shell
    from ..window.watching import Watching

    for note in player.notes:
        tell(f"note: {note}")
    Shell(None).run(lambda shell: shell.go(Watching(shell, player), player.replay.name))


def divergence_document(divergence: Divergence | None) -> dict[str, Any] | None:
    return divergence and {"entity": divergence.entity, "field": divergence.field, **asdict(divergence)}


def _document(replay: Replay, verdict: Verdict) -> dict[str, Any]:
    kept = ("tick", "time", "hash", "outcome", "ms_per_tick", "exact", "recorded_outcome", "notes")
    return {
        "level": replay.name,
        **{key: getattr(verdict, key) for key in kept},
        "verified": bool(verdict),
        "complete": replay.complete,
        "physics_version": replay.physics_version,
        "divergence": divergence_document(verdict.divergence),
        "drift": asdict(verdict.drift),
    }
