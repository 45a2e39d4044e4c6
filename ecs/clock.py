"""The fixed-step accumulator, which turns frames of any length into whole ticks."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TypeVar

from .events import Batch, Event, Events
from .world import World

E = TypeVar("E", bound=Event)

_ROUNDING = 1e-6  # of a tick: 144 frames of 1/144 s must make 60 ticks, although their sum falls just short


@dataclass
class Frame:
    """What one call of `App.advance` did."""

    ticks: int
    """How many ticks ran."""
    alpha: float
    """How far the frame lies between the last two ticks, from 0 to 1, for `Transform.interpolated`."""
    dropped: float
    """Seconds that were not simulated because the frame was too long to catch up with."""
    _world: World = field(repr=False)
    _events: dict[type[Event], list[Batch]] = field(repr=False, default_factory=dict)
    _cancelled: dict[type[Event], list[Batch]] = field(repr=False, default_factory=dict)

    def events(self, kind: type[E]) -> Events[E]:
        """The events of all this frame's ticks. Each reaches exactly one frame."""
        return Events(self._world, kind, self._events.get(kind, []))

    def cancelled(self, kind: type[E]) -> Events[E]:
        """Events of earlier frames that a network session's rollback has undone."""
        return Events(self._world, kind, self._cancelled.get(kind, []))


class Clock:
    """Belongs to the loop, not to the world: frame lengths never reach a snapshot or a hash."""

    def __init__(self) -> None:
        self._owed = 0.0  # ticks
        self._left = 0

    def put_back(self, ticks: int) -> None:
        """Leave these ticks, which did not run, to the next frame."""
        self._left = ticks

    def frame(self, world: World, seconds: float, longest: float) -> Frame:
        if not 0 <= seconds < math.inf:
            raise ValueError(
                f"a frame's length must be a finite number of seconds, at least 0, not {seconds}"
            )
        if not longest >= 0:
            raise ValueError(f"max_catch_up must be a number of seconds, at least 0, not {longest}")
        seconds, self._left = seconds + self._left * world.dt, 0
        taken = min(seconds, max(longest, world.dt))
        self._owed += taken * world.settings.tick_rate
        ticks = int(self._owed + _ROUNDING)
        self._owed -= ticks
        return Frame(ticks, max(self._owed, 0.0), seconds - taken, world)
