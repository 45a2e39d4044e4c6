"""Runs ticks on predicted input, and runs them again when the prediction proves wrong."""

from __future__ import annotations

from ...ecs import App, Snapshot
from ..input.actions import Actions, Controls
from ..input.players import MAX_PLAYERS
from ..replay.recording import short_hash
from .events import EventFilter
from .inputs import InputLog
from .smoothing import Corrections

_KEPT_STATES = 120  # final ticks, at most, whose snapshots wait to explain a desync


class Timeline:
    """A tick's state is the one with which it begins. It is *final* once all input before it is known."""

    def __init__(self, app: App, players: int) -> None:
        self._app, self._world, self._controls = app, app.world, Controls.of(app)
        self.final = self.hashed = self._oldest = app.world.tick
        self.inputs = InputLog(players, self.final)
        self.states: dict[int, Snapshot] = {self.final: app.snapshot()}
        self.checksums: dict[int, int] = {}  # of final ticks before `hashed`
        self.events, self.corrections = EventFilter(app.world), Corrections(app.world)
        self._used: dict[int, list[Actions]] = {}  # by tick, from `final` on
        self._assigned: list[Actions | None] = [None] * players
        self._branch = app.world.storage.slots.branch  # it is one history, so handles outlive a rollback
        for player in range(1, MAX_PLAYERS + 1):
            self._controls.assign(player, {})

    def step(self) -> None:
        tick = self._world.tick
        row = self._used[tick] = self.inputs.at(tick)
        for index, actions in enumerate(row):
            if actions != self._assigned[index]:
                self._assigned[index] = actions
                self._controls.assign(index + 1, actions)
        self._app.tick()
        self.states[tick + 1] = self._app.snapshot()
        self.events.note(tick)

    def correct(self) -> int:
        """Returns how many ticks were run again."""
        now = self._world.tick
        wrong = next(
            (tick for tick in range(self.final, now) if self._used[tick] != self.inputs.at(tick)), now
        )
        if wrong < now:
            self.events.undo(wrong, now)
            with self.corrections.rolling_back():
                self._app.restore(self.states[wrong])
                self._world.storage.slots.branch = self._branch
                for _ in range(wrong, now):
                    self.step()
        return now - wrong

    def settle(self, hashes: int) -> None:
        """Note what has become final, and work out up to so many of the checksums."""
        confirmed = min(self.inputs.confirmed, self._world.tick)
        # Input that was given since the last correction, as for a player who has gone, may need another.
        while self.final < confirmed and self._used[self.final] == self.inputs.at(self.final):
            del self._used[self.final]
            self.final += 1
        stop = min(max(self.hashed + hashes, self.final - _KEPT_STATES // 4), self.final + 1)
        for tick in range(self.hashed, stop):
            self.checksums[tick] = short_hash(self.states[tick].hash)
        self.hashed = max(self.hashed, stop)

    def forget(self, checked: int, acknowledged: int) -> None:
        """No peer needs checksums from before the one tick, or input from before the other."""
        self.hashed = max(self.hashed, min(checked, self.final))
        while self._oldest < max(min(checked, self.final), self.final - _KEPT_STATES):
            del self.states[self._oldest]
            self._oldest += 1
        while self.checksums and (oldest := next(iter(self.checksums))) < min(checked, self.final):
            del self.checksums[oldest]
        self.inputs.forget_before(min(acknowledged, self.final))

    def close(self) -> None:
        """Leave the app in its last final state, with its own controls."""
        storage = self._world.storage
        if self._world.tick != self.final or self._app.halted:
            self._app.restore(self.states[self.final])
        storage.slots.branch, storage.pose_offsets = storage.slots.restores, None
        for player in range(1, MAX_PLAYERS + 1):
            self._controls.assign(player, None)
