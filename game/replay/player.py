"""Replay files, and a player that can seek in them."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...ecs import App, Plugin
from ...levels import bundled_levels
from ...systems.render.scene.art import look_for_art_in
from ..gameplay.game_plugin import GamePlugin
from ..support.files import StrPath
from .diff import diverge
from .history import History
from .playback import Playback, verify
from .recording import Recording
from .verdict import Divergence, Verdict

if TYPE_CHECKING:
    from ...levels import Level

_SEEK_BYTES = 128 * 2**20  # of snapshots to seek to; past this, every other one is dropped
_FIRST_SPACING = 8  # ticks between them


class Replay:
    """A recorded game. Get one with `Replay.read`.

    A file is only data: whoever plays it supplies the code, as plugins or as a new `app` that has them.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    @classmethod
    def read(cls, source: StrPath) -> Replay:
        """Read a file, or the replay of the bundled level of that name. Raises ValueError if damaged."""
        return cls(Recording.read(find_replay(source)))

    @property
    def name(self) -> str:
        """Of the level, or else of the file."""
        return self._recording.origin.name or Path(self._recording.name).stem

    @property
    def level_text(self) -> str:
        """The source of the level that was played, if the recorder was told of one."""
        return self._recording.origin.text

    @property
    def physics_version(self) -> int:
        """Of the release that recorded it."""
        return self._recording.origin.physics

    @property
    def first_tick(self) -> int:
        """The world's tick when recording began."""
        return self._recording.first_tick

    @property
    def last_tick(self) -> int:
        """The world's tick when recording ended."""
        return self._recording.last_tick

    @property
    def complete(self) -> bool:
        """False if the recording was cut short, as by a crash."""
        return self._recording.end is not None

    @property
    def outcome(self) -> str | None:
        """How the recorded game stood at the end: "won", "lost" or None."""
        return self._recording.outcome

    def verify(
        self,
        *plugins: Plugin,
        app: App | None = None,
        level: Level | None = None,
        rewind_every: int | None = None,
    ) -> Verdict:
        """Simulate it again, from its own start or from `level`, and compare every tick."""
        return verify(Playback(self._recording, _app_with(plugins, app), level), rewind_every=rewind_every)

    def diff(self, other: Replay, *, new_app: Callable[[], App] | None = None) -> Divergence | None:
        """Where the two part, or None if they agree in every tick that both have.

        `new_app` makes an app with the plugins that they need. Without those, only keyframes can name fields.
        """
        return diverge(self._recording, other._recording, new_app or (lambda: App(GamePlugin())))


def recording_of(replay: Replay) -> Recording:
    """The contents of the replay's file."""
    return replay._recording


class ReplayPlayer:
    """Plays a replay in `app`, which it feeds the recorded inputs in place of any others."""

    def __init__(
        self, replay: Replay, *plugins: Plugin, app: App | None = None, level: Level | None = None
    ) -> None:
        self.replay = replay
        """The replay that it plays."""
        self.app = _app_with(plugins, app)
        """The app that it plays in."""
        self._playback = Playback(replay._recording, self.app, level)
        for path in (Path(replay._recording.name), bundled_levels().get(replay.name)):
            look_for_art_in(self.app.world, path.parent if path else None)
        self._history, self._spacing = History(), _FIRST_SPACING
        self._history.keep(self.app.snapshot())
        self.app.after_tick.append(self._remember)

    @property
    def finished(self) -> bool:
        """Whether it has reached the last tick."""
        return self._playback.finished

    @property
    def divergence(self) -> Divergence | None:
        """Where the ticks played so far first differ from the recording."""
        return self._playback.divergence

    @property
    def notes(self) -> tuple[str, ...]:
        """What the viewer should know, such as that the physics version is another."""
        return tuple(self._playback.notes)

    def step(self, ticks: int = 1) -> None:
        """Play on, but not past the end."""
        self.app.tick(max(min(ticks, self.replay.last_tick - self.app.world.tick), 0))

    def seek(self, tick: int, *, seconds: float | None = None) -> bool:
        """Go to a tick, or to the nearer end. Returns whether it got there.

        What has not been played yet must be simulated. With `seconds`, that stops after about so much wall
        time: call again in the next frame.
        """
        world = self.app.world
        tick = max(min(tick, self.replay.last_tick), self._history.ticks[0])
        nearest = self._history.at_or_before(tick)
        if nearest is not None and not nearest.tick <= world.tick <= tick:
            self.app.restore(nearest)
        deadline = math.inf if seconds is None else time.perf_counter() + seconds
        while world.tick < tick:
            self.app.tick()
            if time.perf_counter() > deadline:
                break
        return world.tick == tick

    def _remember(self, app: App) -> None:
        history, tick = self._history, app.world.tick
        if tick % self._spacing or tick in history or tick > self.replay.last_tick:
            return
        history.keep(app.snapshot())
        while history.bytes > _SEEK_BYTES and len(history.ticks) > 1:
            self._spacing *= 2
            for dropped in [each for each in history.ticks[1:] if each % self._spacing]:
                history.drop(dropped)


def _app_with(plugins: tuple[Plugin, ...], app: App | None) -> App:
    app = app or App(GamePlugin())
    for plugin in plugins:
        app.add_plugin(plugin)
    return app


def find_replay(source: StrPath) -> StrPath:
    """A path as it is, or the replay of the bundled level that it names."""
    from ...levels import bundled_levels

    level = None if Path(source).is_file() else bundled_levels().get(os.fspath(source))
    if level is None:
        return source
    if not level.with_suffix(".replay").is_file():
        raise ValueError(f"the bundled level {os.fspath(source)!r} has no replay")
    return level.with_suffix(".replay")
