"""What a game asks of the window."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ...ecs import App, Event, Frame, Plugin, World
from ...levels import Level
from ...systems.render import Canvas
from ..gameplay.loading import load_app
from ..support.files import StrPath

Sounds = Mapping[type[Event] | str, StrPath | Callable[[Any], StrPath | None] | None]
BUILT_IN_SOUNDS = ("impact", "pickup", "checkpoint", "setback", "shot", "blast", "won", "lost")


class Ticker(Protocol):
    """Runs the ticks of `play` in the window's place, as a network session must.

    If it has a `status`, the window shows that text while it is not empty.
    """

    @property
    def local_players(self) -> Sequence[int]:
        """The players whom this machine's keys and gamepads steer, and whose cameras it shows."""
        ...

    def advance(self, seconds: float) -> Frame:
        """Called once a frame, as `App.advance` would be. Local input has been `set` on `Controls`."""
        ...

    def close(self) -> None:
        """Called when the level is left."""
        ...


@dataclass(frozen=True)
class Options:
    """What holds for every level that is played."""

    plugins: Callable[[], Sequence[Plugin]] = tuple
    threads: int = 1
    record: Path | None = None
    hud: Callable[[Canvas, World], object] | None = None
    sounds: Sounds = field(default_factory=dict)
    ticker: Callable[[App], Ticker] | None = None

    def load(self, level: Level) -> App:
        return load_app(level, *self.plugins(), threads=self.threads)
