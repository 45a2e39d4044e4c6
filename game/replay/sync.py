"""The sync test: rolls back after every tick, to find state that is kept outside the world."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ...ecs import App, Component, Random, Resource, Snapshot
from ...ecs.fields.declaration import MISSING
from ..gameplay.briefing import count_players
from ..input.actions import Actions, Controls, actions_of
from ..input.bindings import WINDOW_ACTIONS, Action, Bindings
from .saving import diff_snapshots
from .verdict import Divergence

_CHANGES = 0.05  # the chance that a random player changes an action in a tick


class SyncError(AssertionError):
    """Ticks that were run again ended in another state."""

    def __init__(self, message: str, divergence: Divergence) -> None:
        super().__init__(message)
        self.divergence = divergence
        """The tick, the entities and the fields."""


class _Tick(NamedTuple):
    before: Snapshot
    actions: Actions
    branch: int
    after: Snapshot


def check_sync(app: App, ticks: int, *, rollback: int = 8, seed: int | None = None) -> None:
    """After each of these ticks, run the last `rollback` again. Raises `SyncError` if they differ.

    They are run again with cosmetic state at its defaults, so a game that depends on that fails too. With a
    `seed`, the players press their keys at random; otherwise the input is what `Controls` was given.
    """
    for name, value, least in (("ticks", ticks, 0), ("rollback", rollback, 1)):
        if type(value) is not int or value < least:
            raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")
    Controls.of(app)
    press = None if seed is None else _random_players(app, seed)
    past: deque[_Tick] = deque(maxlen=rollback)
    state, slots = app.snapshot(), app.world.storage.slots
    for _ in range(ticks):
        if press:
            press()
        branch = slots.branch
        app.tick()
        past.append(_Tick(state, actions_of(app.world), branch, state := app.snapshot()))
        try:
            if divergence := _run_again(app, past, _without_cosmetics(past[0].before, app)):
                raise _explained(divergence, _run_again(app, past, past[0].before), past[0].before.tick)
        finally:
            app.restore(state)


def _explained(without: Divergence, with_cosmetics: Divergence | None, start: int) -> SyncError:
    divergence = with_cosmetics or without
    cause = (
        "a system depends on something outside the world, such as a global, the clock or `random`"
        if with_cosmetics
        else "a system depends on cosmetic state"
    )
    lines = (
        f"out of sync at tick {divergence.tick}, when run again from tick {start}",
        divergence.describe("the first time against the second"),
        f"  {cause}",
    )
    return SyncError("\n".join(lines), divergence)


def _run_again(app: App, past: deque[_Tick], start: Snapshot) -> Divergence | None:
    """Unseen by recorders and traces."""
    controls = Controls.of(app)
    app.restore(start)
    outer = app.before_tick, app.after_tick, controls._playback
    app.before_tick, app.after_tick = [], []
    controls._playback = lambda tick: past[tick - start.tick].actions
    try:
        for first in past:
            app.world.storage.slots.branch = first.branch
            app.tick()
            if (second := app.snapshot()).hash != first.after.hash:
                return Divergence(second.tick, second.tick, tuple(diff_snapshots(app, first.after, second)))
    finally:
        app.before_tick, app.after_tick, controls._playback = outer
    return None


def _without_cosmetics(snapshot: Snapshot, app: App) -> Snapshot:
    """A restore gives their defaults to the fields that a snapshot lacks."""

    def required(family: type[Component | Resource], key: str, values: dict[str, Any]) -> dict[str, Any]:
        kind = app.world.storage.class_named(family, key)
        optional = [name for name, field in kind.ecs_fields.items() if field.default is not MISSING]
        return (
            {name: it for name, it in values.items() if name not in optional} if kind.ecs_cosmetic else values
        )

    state = snapshot.state
    return snapshot.replaced(
        components={
            key: data | {"columns": required(Component, key, data["columns"])}
            for key, data in state["components"].items()
        },
        resources={key: required(Resource, key, data) for key, data in state["resources"].items()},
    )


def _random_players(app: App, seed: int) -> Callable[[], None]:
    controls, random = Controls.of(app), Random(seed)
    bindings = Bindings([each[Action] for each in app.world.query(Action)], count_players(app.world))
    values = {
        action: (-1.0, 0.0, 1.0) if bindings.is_axis(action) else (0.0, 0.0, 1.0)
        for action in bindings.labels
        if action not in WINDOW_ACTIONS
    }

    def press() -> None:
        for player in range(1, bindings.players + 1):
            for action, choices in values.items():
                if random.random() < _CHANGES:
                    controls.set(action, random.choice(choices), player=player)

    return press
