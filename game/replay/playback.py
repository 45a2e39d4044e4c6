"""Feeds a recording to an app, and compares what the app does with what was recorded."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...ecs import App, Snapshot
from ...systems.state.version import PHYSICS_VERSION
from ..gameplay.outcome import result_of
from ..input.actions import Controls
from .container import blaming
from .differences import Comparison, Difference
from .layout import State, encodes_otherwise, fitted, hash_within
from .patches import patched
from .recording import Recording, short_hash
from .rewind import Rewind
from .verdict import Divergence, ReplayDrift, Verdict

if TYPE_CHECKING:
    from ...levels import Level


class Playback:
    """Starts from the recorded state or, to try the inputs on something else, from a level."""

    def __init__(self, recording: Recording, app: App, level: Level | None = None) -> None:
        self.recording, self.app = recording, app
        self.notes = recording.origin.notes(app)
        self.drift = ReplayDrift()
        self.in_game: Divergence | None = None  # the first difference that no drift excuses
        self._edited: list[Difference] = []  # such differences at the start, which are another level's own
        self._edits = recording.edits if level is None else {}
        self._patches = recording.patches if level is None else {}
        self._mismatch: int | None = None  # the first tick whose hash is not the recorded one
        self._seen: tuple[int, list[Difference]] | None = None  # the first keyframe that differs
        if level is None:
            self._restore(recording.start)
        else:
            level.spawn(app)
            if recording.edits or recording.patches:
                self.notes.append("changes that Python made between ticks are not made to another level")
        self._branch = app.world.storage.slots.branch  # there is one history, so handles outlive a seek
        app.world.storage.scratch(Controls)._playback = recording.inputs.at
        app.before_tick = [self._edit, *app.before_tick]
        app.after_tick = [*app.after_tick, self._check]
        self._check(app)
        # Hashes cover the engine's caches and the digests of values, which may change without any effect.
        self._hashes_decide = recording.origin.physics == PHYSICS_VERSION
        unexplained = self._mismatch is not None and self._seen is None and not self._internal()
        with blaming(recording.name):
            recoded = level is None and encodes_otherwise(recording.layout, recording.shared, app.world)
        self._hashes_mean_nothing = unexplained or recoded
        if self._hashes_mean_nothing and self._hashes_decide:
            self.notes.append("its classes have changed since, so only its keyframes can be compared")
        if recording.end is None:
            self.notes.append(f"the recording was cut short; it plays up to tick {recording.last_tick}")

    @property
    def finished(self) -> bool:
        return self.app.world.tick >= self.recording.last_tick

    @property
    def exact(self) -> bool:
        return self._mismatch is None

    @property
    def divergence(self) -> Divergence | None:
        mismatch = None if self._hashes_mean_nothing else self._mismatch
        if self._seen is not None:
            tick, differences = self._seen
            return Divergence(tick if mismatch is None else mismatch, tick, tuple(differences))
        return Divergence(mismatch, None, ()) if mismatch is not None and self._hashes_decide else None

    def state(self) -> State:
        return State.of(self.app.snapshot(), self.app.world)

    def close(self) -> None:
        """Leave the app to its own controls."""
        app = self.app
        app.world.storage.scratch(Controls)._playback = None
        app.world.storage.slots.branch = app.world.storage.slots.restores
        app.before_tick = [each for each in app.before_tick if each != self._edit]
        app.after_tick = [each for each in app.after_tick if each != self._check]

    def _restore(self, data: dict) -> None:
        with blaming(self.recording.name):
            self.app.restore(fitted(self.recording.state(data), self.app.world))

    def _edit(self, app: App) -> None:
        if app.world.tick in self._edits:
            self._restore(self._edits[app.world.tick])
        elif patch := self._patches.get(app.world.tick):
            recording = self.recording
            with blaming(recording.name):
                app.restore(patched(app.snapshot(), patch, recording.shared, recording.layout, app.world))
        app.world.storage.slots.branch = self._branch

    def _check(self, app: App) -> None:
        recording, tick = self.recording, app.world.tick
        recorded = recording.hash_at(tick)
        if recorded is None:
            return
        state = app.snapshot()
        if (self._mismatch is None or tick < self._mismatch) and not self._matches(state, recorded):
            self._mismatch = tick
        if self._mismatch is not None and tick >= self._mismatch and tick in recording.keyframes:
            with blaming(recording.name):
                comparison = self._comparison()
                distance, entity = comparison.drift()
                if self._seen is None and (differences := comparison.differences(internal=False)):
                    self._seen = tick, differences
                if tick == recording.first_tick:
                    self._edited = comparison.in_game()
                elif self.in_game is None and (
                    found := [each for each in comparison.in_game() if each not in self._edited]
                ):
                    self.in_game = Divergence(tick, tick, tuple(found))
            if distance > self.drift.distance:
                self.drift = ReplayDrift(distance, entity, tick)

    def _matches(self, state: Snapshot, recorded: int) -> bool:
        if short_hash(state.hash) == recorded:
            return True
        return short_hash(hash_within(self.recording.layout, state, self.app.world)) == recorded

    def _comparison(self) -> Comparison:
        return Comparison(self.recording.state(self.recording.keyframes[self.app.world.tick]), self.state())

    def _internal(self) -> bool:
        """Whether a level's start differs from the recorded one, if only in the engine's own fields."""
        if self.app.world.tick not in self.recording.keyframes or not self._hashes_decide:
            return False
        with blaming(self.recording.name):
            differences = self._comparison().differences()
        self._seen = (self.app.world.tick, differences) if differences else None
        return bool(differences)


def verify(
    playback: Playback, *, rewind_every: int | None = None, report: Callable[[int], object] = int
) -> Verdict:
    """Play to the end. With `rewind_every`, each stretch of that many ticks is rewound and played again."""
    if rewind_every is not None and rewind_every < 1:
        raise ValueError(f"rewind_every must be at least 1, not {rewind_every}")
    app, recording = playback.app, playback.recording
    app.prepare(everything=False)
    rewind = Rewind(app, seconds=(rewind_every + 1) * app.world.dt) if rewind_every else None
    start, ticks, seconds = app.world.tick, 0, 0.0

    # Only what lies between these two is timed: not the hashes.
    def begin(_: App) -> None:
        nonlocal seconds
        seconds -= time.perf_counter()

    def end(_: App) -> None:
        nonlocal seconds, ticks
        seconds, ticks = seconds + time.perf_counter(), ticks + 1

    app.before_tick, app.after_tick = [*app.before_tick, begin], [end, *app.after_tick]
    try:
        while not playback.finished:
            app.tick()
            if rewind and rewind_every and (app.world.tick - start) % rewind_every == 0:
                app.tick(rewind.rewind(rewind_every))
            report(app.world.tick)
    finally:
        app.before_tick.remove(begin)
        app.after_tick.remove(end)
        playback.close()
        if rewind:
            rewind.close()
    return Verdict(
        name=recording.name,
        tick=app.world.tick,
        time=app.world.time,
        hash=app.hash(),
        outcome=result_of(app.world),
        recorded_outcome=recording.outcome,
        divergence=playback.divergence,
        drift=playback.drift,
        exact=playback.exact,
        notes=tuple(playback.notes),
        ms_per_tick=1000 * seconds / max(ticks, 1),
    )
