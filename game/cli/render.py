"""`polhode render`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated

import typer

from ...levels import bundled_levels
from ...levels.level import import_warnings
from ...systems.render import DebugOverlay, Renderer
from .. import Controls, InputScript, Replay, ReplayPlayer, load_app
from ..gameplay.runner import tick_count
from ..output.video import GIF_RATES, write_gif, write_mp4, write_png
from ..support.extras import require
from ..support.files import check_writable
from ..testing.suite import is_replay
from ..window import require_drawing
from ..window.filming import Film
from .options import (
    PluginOption,
    SecondsOption,
    SetOption,
    ThreadsOption,
    TicksOption,
    load_plugins,
    open_level,
)
from .output import progress, tell

_DEFAULTS = {".png": ((1280, 720), 1), ".gif": ((640, 360), 25), ".mp4": ((1280, 720), 30)}  # size, frames/s
_LEVEL_SECONDS = 5.0  # of a video of a level
_MAX_GIF_PIXELS = 2**30  # in all its frames, which the encoder holds in memory


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="LEVEL-or-REPLAY", help="A path, a bundled level's name, or NAME.replay for its replay."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=".png, .gif or .mp4.")],
    ticks: TicksOption = None,
    seconds: SecondsOption = None,
    start: Annotated[float, typer.Option(metavar="S", min=0, help="Skip this many seconds first.")] = 0.0,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="1280x720; a GIF, 640x360.")] = None,
    fps: Annotated[int | None, typer.Option(metavar="N", min=1, max=240, help="30; a GIF, 25.")] = None,
    hud: Annotated[bool, typer.Option("--hud", help="Show the goal, the score and the time.")] = False,
    overlay: Annotated[
        str, typer.Option(metavar="LAYERS", help=f"all, or some of: {','.join(DebugOverlay.LAYERS)}.")
    ] = "",
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play the level by this script.")
    ] = None,
    sets: SetOption = None,
    threads: ThreadsOption = 1,
    plugins: PluginOption = None,
) -> None:
    """Draw a level or a replay to a picture or a video, with no display.

    A picture shows the state after the ticks: by default a level's start, or a replay's end. A video lasts
    5 seconds of a level, or the whole of a replay.
    """
    kind = output.suffix.lower()
    if kind not in _DEFAULTS:
        raise ValueError(f"{output}: the name must end in .png, .gif or .mp4")
    pixels, rate = parse_size(size) if size else _DEFAULTS[kind][0], fps or _DEFAULTS[kind][1]
    if kind == ".gif" and rate not in GIF_RATES:
        raise ValueError(f"--fps {rate}: a GIF plays true only at {', '.join(map(str, GIF_RATES))}")
    layers = DebugOverlay.LAYERS if overlay == "all" else filter(None, re.split(r"[,\s]+", overlay))
    lines = DebugOverlay(*layers)
    check_writable(output)

    player = None
    if replay := _replay_in(source):
        if sets or inputs:
            raise ValueError("--set and --inputs are for a level: a replay is drawn as it was recorded")
        player = ReplayPlayer(replay, *load_plugins(plugins))
        app, name, left = player.app, replay.name, replay.last_tick - replay.first_tick
    else:
        level = open_level(source, sets)
        app, name, left = load_app(level, *load_plugins(plugins)), level.name, None
        for problem in import_warnings(level):
            tell(str(problem))
        if inputs:
            Controls.of(app).play(InputScript.read(inputs))
    app.threads, world = threads, app.world
    skipped = tick_count(world, None, start)
    if ticks is None and seconds is None:
        seconds = left * world.dt if left is not None else 0.0 if kind == ".png" else _LEVEL_SECONDS
    count = tick_count(world, ticks, seconds)
    if left is not None:
        skipped, count = min(skipped, left), max(0, min(count, left - skipped))
    frames = 1 if kind == ".png" else max(1, round(count * world.dt * rate))
    if kind == ".gif" and frames * pixels[0] * pixels[1] > _MAX_GIF_PIXELS:
        limit = f"the limit of {_MAX_GIF_PIXELS:,} pixels in a GIF"
        raise ValueError(f"{frames:,} frames are past {limit}: use fewer ticks, a smaller --size, or .mp4")

    require_drawing("rendering")
    if kind == ".mp4":
        require("av", extra="video", purpose="writing MP4")
    with Renderer(pixels, offscreen=True) as renderer, progress("ticks", skipped + count) as report:
        renderer.overlay = lines
        film = Film(app, renderer, title=name if hud else None, report=report)
        film.skip(skipped)
        if kind == ".png":
            film.skip(count)
            write_png(output, film.still())
        elif kind == ".gif":
            write_gif(output, film.frames(frames, rate), rate)
        else:
            write_mp4(output, film.frames(frames, rate), rate, pixels)
    if player:
        for note in player.notes:
            tell(f"{source}: note: {note}")
        if player.divergence:
            tell(f"{source}: warning: it differs from the recording from tick {player.divergence.tick} on")
    shown = f"tick {world.tick}" if kind == ".png" else f"{frames} frames"
    tell(f"wrote {output}: {shown}, {pixels[0]}x{pixels[1]}")


def _replay_in(source: str) -> Replay | None:
    path = Path(source)
    if path.is_file():
        return Replay.read(path) if is_replay(path) else None
    if path.suffix == ".replay":
        return Replay.read(name if (name := source.removesuffix(".replay")) in bundled_levels() else path)
    return None


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text.strip())
    if not match:
        raise ValueError(f"--size {text}: write the width and height in pixels, as in 1280x720")
    return int(match[1]), int(match[2])
