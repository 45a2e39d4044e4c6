"""Runs an app with no window, and times it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from ...ecs import App, World
from .outcome import result_of

DEFAULT_SECONDS = 10.0
_MAX_TICKS = 10**9  # half a year at 60 Hz

# For each kind of event that `--events` lists, the fields that it shows as `a` and `b`.
_EVENT_SIDES = {
    "contact_begin": ("a", "b"),
    "contact_end": ("a", "b"),
    "sensor_enter": ("sensor", "other"),
    "sensor_exit": ("sensor", "other"),
    "joint_break": ("a", "b"),
}


def tick_count(world: World, ticks: int | None, seconds: float | None) -> int:
    """The length of a run that is given in ticks, in seconds, or not at all."""
    if ticks is not None and seconds is not None:
        raise ValueError("give ticks or seconds, not both")
    count = (
        ticks
        if ticks is not None
        else (DEFAULT_SECONDS if seconds is None else seconds) * world.settings.tick_rate
    )
    if not 0 <= count <= _MAX_TICKS:
        raise ValueError(f"a run must be from 0 to {_MAX_TICKS:,} ticks long, not {count}")
    return math.floor(count + 0.5)


def run_ticks(
    app: App,
    count: int,
    observers: Sequence[Callable[[App], object]] = (),
    *,
    stop: Callable[[], bool] = lambda: False,
) -> float:
    """Run `count` ticks, or until `stop()`, calling each observer after each.

    Returns the mean wall time of a tick in ms, which leaves out the compiling and the observers.
    """
    app.prepare(everything=False)
    started, spent, done = 0.0, 0.0, 0

    # The clock runs inside the tick's own hooks, since a recorder's work there is no part of the simulation.
    def begin(_: App) -> None:
        nonlocal started
        started = time.perf_counter()

    def end(_: App) -> None:
        nonlocal spent
        spent += time.perf_counter() - started

    app.before_tick, app.after_tick = [*app.before_tick, begin], [end, *app.after_tick]
    try:
        while done < count and not stop():
            app.tick()
            done += 1
            for observer in observers:
                observer(app)
    finally:
        app.before_tick.remove(begin)
        app.after_tick.remove(end)
    return 1000 * spent / done if done else 0.0


def report_of(app: App, ms_per_tick: float) -> dict[str, Any]:
    """What `--json` tells of every run."""
    world = app.world
    return {
        "tick": world.tick,
        "time": world.time,
        "hash": app.hash(),
        "outcome": result_of(world),
        "ms_per_tick": ms_per_tick,
    }


class EventLog:
    """An observer that lists contacts, sensor crossings and broken joints, by entity name."""

    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []

    def __call__(self, app: App) -> None:
        world = app.world
        published = {kind.ecs_key: kind for kind in world.storage.event_queue.published}
        for key, sides in _EVENT_SIDES.items():
            if key in published:
                events = world.events(published[key])
                a, b = ([entity and entity.name for entity in getattr(events, side)] for side in sides)
                self.events += [
                    {"tick": world.tick, "kind": key, "a": x, "b": y} for x, y in zip(a, b, strict=True)
                ]
