"""The rewind buffer."""

from __future__ import annotations

import math
import numbers
from bisect import bisect_right

from ...ecs import App, Snapshot
from ...ecs.snapshot import cosmetic_digest
from ..input.actions import Actions, Controls, actions_of
from .follower import Follower, fingerprint
from .history import History

# When memory runs short, old snapshots are thinned out before any time is given up, and going back simulates
# the gaps again. The latest stretch stays whole, so that the gap before it can be filled a little at a time.
_WIDEST_GAP = 30  # ticks
_WHOLE_SHARE = 1 / 3  # of the memory, at most, for that stretch


class Rewind(Follower):
    """Keeps an app's last `seconds`, or as much of them as fits in `megabytes`, to go back to exactly."""

    def __init__(self, app: App, *, seconds: float = 60.0, megabytes: float = 256.0) -> None:
        if not (seconds > 0 and megabytes > 0):
            raise ValueError(f"seconds and megabytes must be above 0, not {seconds} and {megabytes}")
        self._seconds, self._budget = seconds, megabytes * 2**20
        self._start_over(app.snapshot())
        super().__init__(app)

    @property
    def available(self) -> int:
        """How many ticks back it can go now."""
        self._look(self._app)
        return self._app.world.tick - self._history.ticks[0]

    def rewind(self, ticks: int = 1) -> int:
        """Go back to the end of an earlier tick, and forget what followed. Returns how many ticks it went."""
        if not isinstance(ticks, numbers.Integral) or ticks < 0:
            raise ValueError(f"ticks must be a whole number, at least 0, not {ticks!r}")
        if self._closed:
            raise ValueError("this Rewind is closed")
        ticks = min(int(ticks), self.available)
        if ticks or self._app.halted:
            target = self._app.world.tick - ticks
            self._cut(target)
            self._fill_to(target)
            self._look_behind(target, max(ticks, 1))
            self._app.restore(self._latest)
            self._mark = fingerprint(self._app.world)
        return ticks

    def snapshot(self, tick: int) -> Snapshot:
        """The state at the end of any tick that it can go back to. The app stays where it is."""
        now = self._app.world.tick
        if not isinstance(tick, numbers.Integral) or not now - self.available <= tick <= now:
            raise ValueError(f"tick {tick!r} is not kept: ticks {now - self.available} to {now} are")
        if tick == now:
            return self._app.snapshot()
        if tick not in self._history:
            present = self._app.snapshot()
            try:
                self._fill_to(tick)
            finally:
                self._app.restore(present)
                self._mark = fingerprint(self._app.world)
        return self._history.at_or_before(tick)  # type: ignore[return-value]

    @property
    def _latest(self) -> Snapshot:
        return self._history.at_or_before(self._history.ticks[-1])  # type: ignore[return-value]

    def _start_over(self, state: Snapshot) -> None:
        self._history = History()
        self._history.keep(state)
        self._first_input = state.tick
        self._inputs: list[Actions] = []  # of each tick from `_first_input` on
        self._branches: list[int] = []  # likewise, so that what is spawned again keeps its handles
        self._edited: set[int] = set()  # ticks that cannot be reached by simulating the one before
        self._thinned = state.tick  # up to here
        self._gap = _WIDEST_GAP

    def _cut(self, tick: int) -> None:
        self._history.drop_after(tick)
        del self._inputs[tick - self._first_input :], self._branches[tick - self._first_input :]
        self._edited = {edited for edited in self._edited if edited <= tick}
        self._thinned = min(self._thinned, self._history.ticks[-1])

    def _look_behind(self, tick: int, pace: int) -> None:
        """Fill so much of the next gap that, at this pace, it is full by the time that it is reached."""
        history = self._history
        stretch = range(tick - 1, max(tick - 1 - self._gap, history.ticks[0]), -1)
        missing = next((each for each in stretch if each not in history), None)
        if missing is not None:
            start = history.ticks[bisect_right(history.ticks, missing) - 1]
            self._fill_to(min(start + math.ceil((missing - start) * pace / (tick - missing)), missing))

    def _fill_to(self, tick: int) -> None:
        """Simulate up to a tick in a gap, with the inputs that it had, unseen by recorders and traces."""
        start = self._history.at_or_before(tick)
        if start is None or start.tick == tick:
            return
        app, controls = self._app, self._app.world.storage.scratch(Controls)
        app.restore(start)
        self._thinned = min(self._thinned, start.tick)
        outer = app.before_tick, app.after_tick, controls._playback
        app.before_tick, app.after_tick = [], []
        controls._playback = lambda at: self._inputs[at - self._first_input]
        try:
            while app.world.tick < tick:
                app.world.storage.slots.branch = self._branches[app.world.tick - self._first_input]
                app.tick()
                self._history.keep(app.snapshot())
        finally:
            app.before_tick, app.after_tick, controls._playback = outer
            app.world.storage.slots.branch = app.world.storage.slots.restores

    def _moved(self, state: Snapshot) -> None:
        tick, history = state.tick, self._history
        if not history.ticks[0] <= tick <= history.ticks[-1]:
            self._start_over(state)
            return
        self._cut(tick)
        if tick not in history or tick == history.ticks[0]:
            history.keep(state)
            self._edited.add(tick)
        elif self._latest.hash != state.hash or cosmetic_digest(self._latest) != cosmetic_digest(state):
            self._edited.add(tick + 1)

    def _ticked(self, state: Snapshot) -> None:
        history = self._history
        size = history.keep(state)
        self._gap = max(1, min(_WIDEST_GAP, int(self._budget * _WHOLE_SHARE / size)))
        self._inputs.append(actions_of(self._app.world))
        self._branches.append(self._app.world.storage.slots.branch)
        oldest = state.tick - self._seconds * self._app.world.settings.tick_rate
        while len(history.ticks) > 2 and (
            history.ticks[1] <= oldest or (history.bytes > self._budget and not self._thin())
        ):
            self._edited.discard(history.ticks[0])
            history.drop(history.ticks[0])
        forgotten = history.ticks[0] - self._first_input
        del self._inputs[:forgotten], self._branches[:forgotten]
        self._first_input = history.ticks[0]

    def _thin(self) -> bool:
        """Drop the oldest snapshots that can be simulated again. Returns whether the rest fit."""
        history = self._history
        ticks = history.ticks
        place = max(bisect_right(ticks, self._thinned), 1)
        while history.bytes > self._budget and ticks[place] < ticks[-1] - self._gap:
            if ticks[place + 1] - ticks[place - 1] <= self._gap and ticks[place] not in self._edited:
                history.drop(ticks[place])
            else:
                self._thinned = ticks[place]
                place += 1
        return history.bytes <= self._budget
