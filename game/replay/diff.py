"""Finds where two recordings part."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...ecs import App
from .container import FileError, blaming
from .differences import Comparison, Difference
from .layout import State
from .playback import Playback
from .recording import Recording
from .verdict import Divergence

_NEARBY_TICKS = 600  # how long an unequal input or cache is followed until it shows in an entity


def diverge(a: Recording, b: Recording, new_app: Callable[[], App]) -> Divergence | None:
    """The first difference within the ticks that both cover.

    The hashes give the tick. Both are simulated to it, which gives entity and field exactly; for one that
    this program does not reproduce, its next keyframe stands in.
    """
    first, last = max(a.first_tick, b.first_tick), min(a.last_tick, b.last_tick)
    if first > last:
        spans = " and ".join(f"{each.first_tick} to {each.last_tick}" for each in (a, b))
        raise ValueError(f"the replays have no tick in common: they cover ticks {spans}")
    ours, theirs = (np.array(r.hashes[first - r.first_tick : last + 1 - r.first_tick]) for r in (a, b))
    if not len(unequal := np.flatnonzero(ours != theirs)):
        return None
    tick = first + int(unequal[0])
    inputs = _in_inputs(a, b, tick - 1) if tick > first else []
    sides = _Side(a, new_app), _Side(b, new_app)
    keyframes = {each for each in (*a.keyframes, *b.keyframes) if tick <= each <= last}
    fallback: tuple[int, list[Difference]] | None = None
    for at in sorted({*range(tick, min(tick + _NEARBY_TICKS, last + 1)), *keyframes}):
        states = sides[0].state(at), sides[1].state(at)
        if states[0] is None or states[1] is None:
            continue
        with blaming(f"{a.name} or {b.name}"):
            comparison = Comparison(states[0], states[1])
            if differences := comparison.differences(internal=False):
                return Divergence(tick, at, (*inputs, *differences))
            if fallback is None and (differences := comparison.differences()):
                fallback = at, differences
    seen_at, differences = (tick, []) if inputs else fallback or (None, [])
    return Divergence(tick, seen_at, (*inputs, *differences))


def _in_inputs(a: Recording, b: Recording, tick: int) -> list[Difference]:
    ours, theirs = a.inputs.at(tick), b.inputs.at(tick)
    pairs = {action: (ours.get(action, 0.0), theirs.get(action, 0.0)) for action in sorted(ours | theirs)}
    return [Difference(None, f"input.{action}", x, y) for action, (x, y) in pairs.items() if x != y]


class _Side:
    """A recording's states, asked for in rising order."""

    def __init__(self, recording: Recording, new_app: Callable[[], App]) -> None:
        self._recording, self._new_app = recording, new_app
        self._playback: Playback | None = None
        self._reproducible = True

    def state(self, tick: int) -> State | None:
        if tick in self._recording.keyframes:
            return self._recording.state(self._recording.keyframes[tick])
        try:
            while self._reproducible:
                playback = self._playback = self._playback or Playback(self._recording, self._new_app())
                self._reproducible = playback.exact
                if playback.exact and playback.app.world.tick == tick:
                    return playback.state()
                playback.app.tick()
        except FileError:  # it needs plugins that this program lacks
            self._reproducible = False
        return None
