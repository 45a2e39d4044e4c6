"""What a host's and a guest's sessions share: the pace of ticks, and the frame."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from ...ecs import App, Frame, Snapshot
from ...geometry.values.validation import Bounds, whole_number
from ...kernels import load_kernels
from ..input.actions import Controls
from . import smoothing
from .compatibility import Compatibility
from .packets import PacketError, check_actions, match_key
from .timeline import Timeline

JOINING, DIAGNOSING = 1, 2  # the numbers of the two transfers of a snapshot
MAX_BACKLOG = 3600  # ticks by which a guest may lag

_LONGEST_FRAME = 0.25  # s; time beyond it is dropped, as `App.advance` drops it
_SEND_PERIOD = 1 / 120  # s, at least
_ROUNDING = 1e-6  # of a tick


class SessionError(ValueError):
    """The match is over for this peer: it was turned away, lost its connection, or fell out of sync."""


class Session:
    """A match as one peer sees it. It has no socket and no clock: you carry its packets, and give it time.

    Local input acts `input_delay` ticks late. That of others is predicted for up to `max_prediction` ticks,
    and beyond that the game waits. A peer that is silent for `timeout` seconds is gone. Peers must have the
    same `version`.
    """

    def __init__(
        self, app: App, code: str, *, input_delay: int, max_prediction: int, timeout: float, version: str
    ) -> None:
        whole_number("input_delay", input_delay, Bounds(at_least=0, at_most=30))
        whole_number("max_prediction", max_prediction, Bounds(at_least=1, at_most=60))
        if not 0 < timeout < math.inf:
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        self.app = app
        """The app that it runs."""
        self.player: int | None = None
        """The player at this machine, whose input you `set` on `Controls`. None for a spectator."""
        self.connected: tuple[int, ...] = ()
        """The players who are there now. The others give no input."""
        self.status = ""
        """What it is waiting for, in words for the player; empty while the match runs."""
        self.rolled_back = 0
        """How many ticks the last frame ran again."""
        self.dropped_packets = 0
        """How many were strangers', stale, damaged or too many."""
        self._controls, self._key = Controls.of(app), match_key(code)
        self._input_delay, self._max_prediction, self._timeout = input_delay, max_prediction, timeout
        self._compatibility = Compatibility.of(app, str(version))
        self._timeline: Timeline | None = None
        self._outbox: list[tuple[bytes, Hashable]] = []
        self._owed = 0.0  # ticks
        self._since_sent = math.inf  # s
        self._closed = False
        app.prepare(everything=False)
        load_kernels(smoothing.KERNELS)

    @property
    def confirmed_tick(self) -> int:
        """The latest tick whose state rests on no prediction."""
        return self._timeline.final if self._timeline else self.app.world.tick

    def snapshot(self, tick: int) -> Snapshot:
        """The state at any tick from `confirmed_tick` to the present."""
        if self._timeline is None or tick not in self._timeline.states:
            raise ValueError(
                f"tick {tick!r} is not kept: ticks {self.confirmed_tick} to {self.app.world.tick} are"
            )
        return self._timeline.states[tick]

    def receive(self, packet: bytes, address: Hashable) -> None:
        """Take a packet, from anyone. An address is whatever tells your peers apart."""
        try:
            if self._closed or not packet:
                raise PacketError("nothing can use it")
            self._receive(bytes(packet), address)
        except PacketError:
            self.dropped_packets += 1

    def outgoing(self) -> list[tuple[bytes, Any]]:
        """The packets to send now, each with its address. They may be lost, repeated or reordered."""
        packets, self._outbox = self._outbox, []
        return packets

    def advance(self, seconds: float) -> Frame:
        """As `App.advance`, after any rollback. The frame has only the events that no earlier one had.

        Raises `SessionError` when the match is over. Any error closes the session.
        """
        if not 0 <= seconds < math.inf:
            raise ValueError(
                f"a frame's length must be a finite number of seconds, at least 0, not {seconds}"
            )
        if self._closed:
            raise SessionError("the session is closed")
        try:
            self._update_links(seconds)
            frame = (
                self._run(self._timeline, seconds) if self._timeline else Frame(0, 1.0, 0.0, self.app.world)
            )
            self._since_sent += seconds
            if self._since_sent >= _SEND_PERIOD:
                self._since_sent = 0.0
                self._send()
        except BaseException as error:
            self._end(str(error) if isinstance(error, SessionError) else "its game stopped with an error")
            raise
        return self.app.present(frame)

    def close(self) -> None:
        """Leave the match, and put the app back to `confirmed_tick`. Send what is `outgoing` once more."""
        self._end("")

    def _end(self, reason: str) -> None:
        if not self._closed:
            self._closed = True
            self._send_disconnects(reason)
            if self._timeline:
                self._timeline.close()

    def _run(self, timeline: Timeline, seconds: float) -> Frame:
        world, taken = self.app.world, min(seconds, max(_LONGEST_FRAME, self.app.world.dt))
        timeline.events.begin_frame()
        self.rolled_back, first = timeline.correct(), world.tick
        rate, catch_up, silent = self._pace(timeline)
        for _ in range(catch_up):
            timeline.step()
        self._owed += taken * world.settings.tick_rate * rate
        while rate and self._owed >= 1 - _ROUNDING:
            self._give_input(timeline, world.tick + self._input_delay)
            if world.tick >= timeline.inputs.confirmed + self._max_prediction:
                break
            timeline.step()
            self._owed -= 1
        self._owed = min(self._owed, 1.0)
        timeline.settle(world.tick - first + (not self.rolled_back))
        timeline.corrections.fade(seconds)
        new, cancelled = timeline.events.end_frame(world.tick, timeline.final)
        self._check(timeline)
        return Frame(
            world.tick - first, max(self._owed, 0.0), seconds - taken, world, {} if silent else new, cancelled
        )

    def _poll(self, timeline: Timeline, player: int, tick: int) -> None:
        while timeline.inputs.known[player - 1] <= tick:
            check_actions(actions := self._controls.poll(player))
            timeline.inputs.append(player, actions)

    def _receive(self, packet: bytes, address: Hashable) -> None:
        raise NotImplementedError

    def _update_links(self, seconds: float) -> None:
        """Let time pass for the connections."""
        raise NotImplementedError

    def _pace(self, timeline: Timeline) -> tuple[float, int, bool]:
        """How fast time runs; how many confirmed ticks to run besides; and whether their events are stale."""
        raise NotImplementedError

    def _give_input(self, timeline: Timeline, tick: int) -> None:
        """Give all the input up to this tick that is this peer's to give."""
        raise NotImplementedError

    def _check(self, timeline: Timeline) -> None:
        """After a frame's ticks: see to the checksums, and forget what nobody needs."""
        raise NotImplementedError

    def _send(self) -> None:
        raise NotImplementedError

    def _send_disconnects(self, reason: str) -> None:
        raise NotImplementedError
