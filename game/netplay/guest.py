"""A guest: it fetches the host's state, keeps to the host's clock, and checks itself against the host."""

from __future__ import annotations

import secrets
from collections.abc import Hashable

from ...ecs import App
from ..replay.container import blaming
from ..replay.differences import Comparison
from ..replay.layout import State
from ..replay.verdict import Divergence
from . import packets
from .compatibility import COMPATIBILITY
from .host_state import HOSTS_STATE, adopt, hosts_state
from .link import Download, Link
from .packets import NO_TICK, NONCE, Checksums, Chunk, Inputs, PacketError, Status
from .session import DIAGNOSING, JOINING, MAX_BACKLOG, Session, SessionError
from .timeline import Timeline

_HANDSHAKE_PERIOD = 0.1  # s between packets of the handshake
_SMOOTHING = 0.05  # the weight of each frame in the measured lead
_GAIN, _MAX_SKEW = 0.02, 0.1  # of the clock's rate: for each tick of lead, and in all
_CATCH_UP = 16  # more ticks in one frame, at most
_SPECTATOR_LAG = 8  # ticks that a spectator keeps in hand, against jitter and loss
_TOO_OLD = 30  # ticks of lag beyond which events are not handed out


class GuestSession(Session):
    """Joins the match whose host is at `address`, as the next free player or as a spectator.

    The app must hold the same level as the host's did, freshly loaded. It then takes on the host's state.
    """

    def __init__(
        self,
        app: App,
        code: str,
        address: Hashable,
        *,
        spectate: bool = False,
        input_delay: int = 2,
        max_prediction: int = 8,
        timeout: float = 5.0,
        version: str = "",
    ) -> None:
        super().__init__(
            app,
            code,
            input_delay=input_delay,
            max_prediction=max_prediction,
            timeout=timeout,
            version=version,
        )
        self.status = "Connecting"
        self.desync: Divergence | None = None
        """The tick, entities and fields, once it has found that its state differs from the host's."""
        self._host, self._spectating, self._nonce = address, bool(spectate), secrets.token_bytes(NONCE)
        self._cookie, self._link = b"", None
        self._max_prediction = 0 if spectate else max_prediction
        self._download = Download(JOINING)
        self._ending: str | None = None
        self._waited = self._since_handshake = self._stalled = 0.0  # s
        self._lead = 0.0  # ticks by which this peer is ahead of where it should be
        self._ready = False
        self._checked, self._mismatch = 0, NO_TICK
        self._theirs: dict[int, int] = {}  # the host's checksums

    @property
    def joined(self) -> bool:
        """Whether it has been admitted and has the host's state. From then on, `player` is known."""
        return self._timeline is not None

    def _receive(self, packet: bytes, address: Hashable) -> None:
        if address != self._host:
            raise PacketError("it is not the host's")
        if packet[0] == packets.FROM_HOST and self._link:
            self._hear(self._link, packet)
            return
        body = packets.unseal(self._key, packet)
        if body[:NONCE] != self._nonce or (self._link and self._link.status.players):
            raise PacketError("it is stale")
        if packet[0] == packets.REFUSAL:
            self._ending = packets.read_text(body[NONCE:])
        elif (packet[0], len(body), self._link) == (packets.CHALLENGE, 2 * NONCE, None):
            self._cookie, self._since_handshake = body[NONCE:], _HANDSHAKE_PERIOD
            self._link = Link(packets.tag(self._key, body), self._host, packets.FROM_GUEST)
        else:
            raise PacketError("it is of no use to a guest")

    def _hear(self, link: Link, packet: bytes) -> None:
        timeline, horizon = self._timeline, self.app.world.tick + MAX_BACKLOG
        for section in link.read(packet, self.app.world.tick).sections:
            if isinstance(section, Chunk):
                self._download.take(section)
            elif isinstance(section, Inputs):
                if timeline and section.player <= timeline.inputs.players:
                    own = section.player == self.player
                    timeline.inputs.take(section, min(horizon, link.status.first_input) if own else horizon)
            elif isinstance(section, Checksums):
                numbered = enumerate(section.values, section.first)
                self._theirs.update(entry for entry in numbered if self._checked <= entry[0] < horizon)
            else:
                self._ending = section.reason

    def _update_links(self, seconds: float) -> None:
        link = self._link
        self._since_handshake += seconds
        if self._ending is not None:
            raise self._failure(self._ending)
        if link:
            link.wait(seconds)
        if link is None or not link.status.players:
            self._waited += seconds
            if self._waited > self._timeout:
                raise self._failure("the host does not answer: check its address and the match's code")
            return
        if link.silence > self._timeout:
            raise self._failure(f"the connection is lost: the host has been silent for {self._timeout:g} s")
        if self._timeline is None and (data := self._download.data):
            self._begin(data, link.status)
        self.connected = tuple(k for k in range(1, link.status.players + 1) if link.status.connected >> k & 1)
        if timeline := self._timeline:
            waits = self.app.world.tick >= timeline.inputs.confirmed + self._max_prediction
            self._stalled = self._stalled + seconds if waits else 0.0
            started = link.status.started
            self.status = (
                "Waiting for players" if not started else "Waiting for input" * (self._stalled > 0.5)
            )

    def _failure(self, reason: str) -> SessionError:
        if self._mismatch == NO_TICK:
            return SessionError(reason)
        self.desync = self.desync or Divergence(self._mismatch, None, ())
        fields = f"\n{self.desync.describe('the host against the guest')}" if self.desync.differences else ""
        return SessionError(f"out of sync with the host at tick {self._mismatch}{fields}")

    def _begin(self, data: bytes, theirs: Status) -> None:
        try:
            adopt(self.app, data)
        except ValueError as error:
            raise SessionError(str(error)) from None
        if self.app.world.tick >= NO_TICK // 2 or self._spectating != (not theirs.player):
            raise SessionError(f"{HOSTS_STATE} is not valid")
        self.player, self._checked = theirs.player or None, self.app.world.tick
        self._timeline, self._download = Timeline(self.app, theirs.players), Download(DIAGNOSING)

    def _pace(self, timeline: Timeline) -> tuple[float, int, bool]:
        """Each side sees the other late by the same latency, so half the difference is the true lead."""
        assert self._link is not None
        theirs, tick, confirmed = self._link.status, self.app.world.tick, timeline.inputs.confirmed
        if self._spectating:
            lead, behind = tick - (confirmed - _SPECTATOR_LAG), confirmed - 2 * _SPECTATOR_LAG - tick
        else:
            lead, behind = (self._link.advantage - theirs.advantage) / 2, min(confirmed, theirs.tick) - tick
        self._ready |= tick >= theirs.tick - self._max_prediction if not self._spectating else True
        if behind > self._max_prediction:
            self._lead = 0.0
            return 1.0, min(behind, _CATCH_UP), behind > _TOO_OLD
        self._lead += _SMOOTHING * (max(-_TOO_OLD, min(lead, _TOO_OLD)) - self._lead)
        return theirs.started * (1.0 - max(-_MAX_SKEW, min(_GAIN * self._lead, _MAX_SKEW))), 0, False

    def _give_input(self, timeline: Timeline, tick: int) -> None:
        assert self._link is not None
        if self.player and timeline.inputs.known[self.player - 1] >= self._link.status.first_input:
            self._poll(timeline, self.player, tick)

    def _check(self, timeline: Timeline) -> None:
        assert self._link is not None
        while self._mismatch == NO_TICK and self._checked in self._theirs and self._checked < timeline.hashed:
            if self._theirs.pop(self._checked) != timeline.checksums[self._checked]:
                self._mismatch = self._checked
            else:
                self._checked += 1
        if self._mismatch != NO_TICK and (data := self._download.data):
            self._diagnose(timeline, data)
            raise self._failure("")
        sent = self._link.status.known[self.player - 1] if self.player else timeline.final
        if timeline.final - min(self._checked, sent) > MAX_BACKLOG:
            raise self._failure("the host has stopped acknowledging the match")
        timeline.forget(self._checked, sent)

    def _diagnose(self, timeline: Timeline, data: bytes) -> None:
        """If either side no longer has that state, the tick is all that can be told."""
        if ours := timeline.states.get(self._mismatch):
            try:
                with blaming(HOSTS_STATE):
                    found = Comparison(hosts_state(data), State.of(ours, self.app.world)).differences()
            except ValueError:
                return
            self.desync = Divergence(self._mismatch, self._mismatch, tuple(found))

    def _send(self) -> None:
        link, timeline = self._link, self._timeline
        if link and link.status.players:
            status = Status(
                self.app.world.tick, ready=self._ready, checked=self._checked, mismatch=self._mismatch
            )
            sections = ()
            if timeline:
                status = status._replace(known=timeline.inputs.acknowledged)
                if self.player:
                    start = max(link.status.known[self.player - 1], link.status.first_input)
                    sections = timeline.inputs.sections(self.player, start, NO_TICK)
            self._outbox += link.write(self._download.acknowledged(status), sections)
        elif self._since_handshake >= _HANDSHAKE_PERIOD:
            self._since_handshake = 0.0
            kind, body = packets.HELLO, self._nonce.ljust(packets.HELLO_BODY, b"\0")
            if link:
                compatibility = COMPATIBILITY.pack(*self._compatibility) + bytes([self._spectating])
                kind, body = packets.JOIN, self._nonce + self._cookie + compatibility
            self._outbox.append((packets.seal(self._key, kind, body), self._host))

    def _send_disconnects(self, reason: str) -> None:
        if self._link and self._link.status.players:
            for _ in range(packets.DISCONNECT_COPIES):
                self._outbox += self._link.write(Status(), [packets.write_disconnect(reason)])
