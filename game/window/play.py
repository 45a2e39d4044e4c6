"""`play`, which opens the window on a level."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ...ecs import App, Event, Frame, Plugin, World
from ...systems.render import Canvas
from ..gameplay.loading import LevelLike, as_level
from ..support.files import StrPath, check_writable
from . import require_drawing
from .options import BUILT_IN_SOUNDS, Options, Sounds, Ticker

if TYPE_CHECKING:
    from .shell import Shell


def play(
    level: LevelLike | None,
    *plugins: Plugin | Callable[[], Sequence[Plugin]],
    hud: Callable[[Canvas, World], object] | None = None,
    sounds: Sounds | None = None,
    ticker: Callable[[App], Ticker] | None = None,
    host: int | str | None = None,
    join: str | None = None,
    code: str | None = None,
    spectate: bool = False,
    record: StrPath | None = None,
    size: tuple[int, int] | None = None,
    quality: Literal["auto", "high", "medium", "low"] = "auto",
    mute: bool = False,
    threads: int = 1,
) -> None:
    """Play a level in a window until the player leaves; with None, the menu of the bundled ones.

    Plugins are built again at each reload; a function among them is called for new ones. `hud` draws each
    frame in place of the title and the readings. `sounds` maps kinds of events, or the names of built-in
    sounds, to files, to functions from the event to a file, or to None for silence.

    With `host` or `join`, it is a match over the network, as for `Online`.
    """
    loaded = None if level is None else as_level(level)
    path = None if record is None else Path(record)
    if path:
        check_writable(path)
        if loaded and loaded.path and path.exists() and path.samefile(loaded.path):
            raise ValueError(f"recording to {path} would overwrite the level: name another file")
    _check_sounds(sounds or {})
    if host is not None or join is not None or code is not None or spectate:
        if loaded is None or ticker is not None:
            raise ValueError("a match over the network needs a level, and takes no ticker")
        ticker = _online(host, join, code, spectate)
    require_drawing("playing")
    from .hud import title_of
    from .menu import Menu
    from .playing import Playing
    from .shell import Shell, quit_game

    def made() -> list[Plugin]:
        return [each for it in plugins for each in ([it] if isinstance(it, Plugin) else it())]

    options = Options(made, threads, path, hud, sounds or {}, ticker)
    app = options.load(loaded) if loaded else None

    def start(shell: Shell) -> None:
        if loaded and app:
            shell.go(Playing(shell, loaded, app, options, leave=("quit", quit_game)), title_of(loaded.name))
        else:
            shell.go(Menu(shell, options))

    Shell(size, quality=quality, muted=mute).run(start)


def _online(
    host: int | str | None, join: str | None, code: str | None, spectate: bool
) -> Callable[[App], Ticker]:
    from ..netplay.host import HostSession
    from ..netplay.udp import Online, check_request

    check_request(host, join, code)
    if spectate and join is None:
        raise ValueError("a spectator joins a match, and cannot host one")

    class Hosting(Online):
        def advance(self, seconds: float) -> Frame:
            frame = super().advance(seconds)
            while isinstance(self.session, HostSession) and self.session.notes:
                print(self.session.notes.popleft(), file=sys.stderr)
            return frame

    def start(app: App) -> Ticker:
        if join is not None:
            return Online(app, join=join, code=code, spectate=spectate)
        online = Hosting(app, host=host, code=code)
        print(f"hosting on UDP port {online.port}; the match's code is {online.code}", file=sys.stderr)
        return online

    return start


def _check_sounds(sounds: Sounds) -> None:
    for kind, sound in sounds.items():
        if kind not in BUILT_IN_SOUNDS and not (isinstance(kind, type) and issubclass(kind, Event)):
            raise ValueError(f"sounds: {kind!r} is no kind of Event, nor one of {', '.join(BUILT_IN_SOUNDS)}")
        if callable(sound) and isinstance(kind, str):
            raise ValueError(f"sounds: {kind!r} takes a file or None, and no function")
        if sound is not None and not callable(sound) and not Path(sound).is_file():
            raise ValueError(f"sounds: there is no file {os.fspath(sound)}")
