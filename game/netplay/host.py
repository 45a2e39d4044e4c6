"""The host: it admits guests, relays their input, and alone decides when a player has gone."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Hashable, Iterator

from ...ecs import App
from ...geometry.values.validation import Bounds, whole_number
from ..gameplay.briefing import count_players
from ..replay.saving import snapshot_to_bytes
from . import packets
from .compatibility import COMPATIBILITY, Compatibility
from .link import Link, TokenBucket, Upload
from .packets import MAX_MATCH_PLAYERS, NO_TICK, NONCE, Disconnect, Inputs, PacketError, Status
from .session import DIAGNOSING, JOINING, MAX_BACKLOG, Session
from .timeline import Timeline

_COOKIE_SECONDS = 10.0  # for which a cookie is good, and as long again at most
_HANDSHAKES_A_SECOND, _ADMISSION_COST = 100.0, 20.0  # an admission packs a snapshot
_JOINING_SECONDS = 60.0  # that a guest may take to fetch the state and catch up
_AHEAD = 256  # ticks by which a guest's input may run ahead
_CHECKSUMS_AT_A_TIME = 64
_NO_STATE = b"\0"  # sent in place of a snapshot that is no longer kept


class _Guest(Link):
    def __init__(self, key: bytes, address: Hashable, player: int, tick: int, state: bytes) -> None:
        super().__init__(key, address, packets.FROM_HOST)
        self.player, self.first_tick, self.first_input = player, tick, NO_TICK
        self.upload = Upload(JOINING, state)
        self.joining = self.delaying = 0.0  # s for which it has not been ready, and has held the match up

    @property
    def name(self) -> str:
        return f"player {self.player}" if self.player else "a spectator"

    @property
    def checked(self) -> int:
        return max(self.status.checked, self.first_tick)

    def known(self, player: int) -> int:
        return max(self.status.known[player - 1], self.first_tick)


class HostSession(Session):
    """Hosts a match as player 1, for those who have its `code`.

    It has places for `players`, by default those that the level has. It begins once `start_with` of them are
    there, by default all, and the others may join later.
    """

    def __init__(
        self,
        app: App,
        code: str,
        *,
        players: int | None = None,
        start_with: int | None = None,
        spectators: int = 8,
        input_delay: int = 2,
        max_prediction: int = 8,
        timeout: float = 5.0,
        version: str = "",
    ) -> None:
        players = max(count_players(app.world), 2) if players is None else players
        whole_number("players", players, Bounds(at_least=2, at_most=MAX_MATCH_PLAYERS))
        start_with = players if start_with is None else start_with
        whole_number("start_with", start_with, Bounds(at_least=1, at_most=players))
        whole_number("spectators", spectators, Bounds(at_least=0, at_most=64))
        super().__init__(
            app,
            code,
            input_delay=input_delay,
            max_prediction=max_prediction,
            timeout=timeout,
            version=version,
        )
        self.player, self.connected = 1, (1,)
        self.notes: deque[str] = deque(maxlen=64)
        """Who has come, who has gone and why, the latest last. Take them out as you show them."""
        self._timeline = self._match = Timeline(app, players)
        self._start_with, self._spectators, self._started = start_with, spectators, False
        self._guests: dict[Hashable, _Guest] = {}
        self._secret, self._time = secrets.token_bytes(32), 0.0
        self._used_cookies: dict[bytes, int] = {}  # with the period in which each was used
        self._handshakes = TokenBucket(_HANDSHAKES_A_SECOND, 2 * _HANDSHAKES_A_SECOND)

    # Admission. Nothing is kept for a guest until it has shown both the code and its address.

    def _receive(self, packet: bytes, address: Hashable) -> None:
        if packet[0] == packets.FROM_GUEST and address in self._guests:
            self._hear(self._guests[address], packet)
            return
        body = packets.unseal(self._key, packet)
        nonce, period = body[:NONCE], int(self._time / _COOKIE_SECONDS)
        if (packet[0], len(body)) == (packets.HELLO, packets.HELLO_BODY) and self._handshakes.take():
            self._reply(packets.CHALLENGE, nonce + self._cookie(address, nonce, period), address)
        elif (packet[0], len(body)) == (packets.JOIN, 2 * NONCE + COMPATIBILITY.size + 1):
            cookie = body[NONCE : 2 * NONCE]
            good = [secrets.compare_digest(cookie, self._cookie(address, nonce, period - k)) for k in (0, 1)]
            if not any(good) or cookie in self._used_cookies or not self._handshakes.take(_ADMISSION_COST):
                raise PacketError("it is stale, or comes too soon")
            if refusal := self._admit(body, address):
                self._reply(packets.REFUSAL, nonce + refusal.encode(), address)
            else:
                self._used_cookies = {old: at for old, at in self._used_cookies.items() if at >= period - 1}
                self._used_cookies[cookie] = period
        else:
            raise PacketError("it is of no use to a host")

    def _cookie(self, address: Hashable, nonce: bytes, period: int) -> bytes:
        return packets.tag(self._secret, nonce + ascii((address, period)).encode())

    def _reply(self, kind: int, body: bytes, address: Hashable) -> None:
        self._outbox.append((packets.seal(self._key, kind, body), address))

    def _admit(self, body: bytes, address: Hashable) -> str | None:
        """Returns why not."""
        if refusal := self._compatibility.refusal(Compatibility(*COMPATIBILITY.unpack(body[2 * NONCE : -1]))):
            return refusal
        if address in self._guests:
            return "this address is in the match already: try again in a few seconds"
        taken = [guest.player for guest in self._guests.values()]
        free = [player for player in range(2, self._match.inputs.players + 1) if player not in taken]
        if body[-1] and taken.count(0) >= self._spectators:
            return "the match has no room for more spectators"
        if not body[-1] and not free:
            return "the match is full: join it as a spectator"
        tick = self._match.final
        state = snapshot_to_bytes(self.app, self._match.states[tick])
        if len(state) > packets.MAX_TRANSFER:
            return f"the world is too large to send: it passes the limit of {packets.MAX_TRANSFER >> 20} MiB"
        key = packets.tag(self._key, body[: 2 * NONCE])
        guest = self._guests[address] = _Guest(key, address, 0 if body[-1] else free[0], tick, state)
        self.notes.append(f"{guest.name} joined")
        return None

    # The match.

    def _hear(self, guest: _Guest, packet: bytes) -> None:
        tick, inputs = self.app.world.tick, self._match.inputs
        sections = guest.read(packet, tick).sections
        for section in sections:
            own = (
                isinstance(section, Inputs)
                and section.player == guest.player
                and guest.first_input != NO_TICK
            )
            if not (own or isinstance(section, Disconnect)):
                raise PacketError("a guest may send only its own input")
        for section in sections:
            if isinstance(section, Inputs):
                inputs.take(section, tick + _AHEAD)
            elif isinstance(section, Disconnect):
                self._drop(guest, section.reason, tell=False)
                return
        if guest.status.ready and guest.player and guest.first_input == NO_TICK:
            guest.first_input = inputs.known[guest.player - 1]
        if guest.status.mismatch != NO_TICK and guest.upload.number == JOINING:
            state = (
                self._match.states.get(guest.status.mismatch)
                if guest.status.mismatch <= self._match.final
                else None
            )
            data = _NO_STATE if state is None else snapshot_to_bytes(self.app, state)
            guest.upload = Upload(DIAGNOSING, data if len(data) <= packets.MAX_TRANSFER else _NO_STATE)

    def _drop(self, guest: _Guest, reason: str, *, tell: bool = True) -> None:
        del self._guests[guest.address]
        if guest.player:
            self._match.inputs.drop_early(guest.player)
        if tell:
            self._tell(guest, f"the host dropped you: {reason}")
        self.notes.append(f"{guest.name} left: {reason}" if reason else f"{guest.name} left")

    def _tell(self, guest: _Guest, reason: str) -> None:
        for _ in range(packets.DISCONNECT_COPIES):
            self._outbox += guest.write(Status(), [packets.write_disconnect(reason)])

    def _update_links(self, seconds: float) -> None:
        self._time += seconds
        self._handshakes.wait(seconds)
        tick, known = self.app.world.tick, self._match.inputs.known
        for guest in list(self._guests.values()):
            guest.wait(seconds)
            awaited = guest.first_input != NO_TICK and tick >= known[guest.player - 1] + self._max_prediction
            guest.delaying = guest.delaying + seconds if awaited else 0.0
            guest.joining = 0.0 if guest.status.ready else guest.joining + seconds
            if max(guest.silence, guest.delaying) > self._timeout:
                self._drop(guest, f"no input came for {self._timeout:g} s")
            elif guest.joining > _JOINING_SECONDS or tick - self._oldest_need(guest) > MAX_BACKLOG:
                self._drop(guest, "it could not keep up")
        self.connected = (1, *sorted(it.player for it in self._guests.values() if it.first_input != NO_TICK))
        self._started |= len(self.connected) >= self._start_with
        late = [guest.name for guest in self._guests.values() if guest.delaying > 0.5]
        missing = f"Waiting for players: {len(self.connected)} of {self._start_with}"
        self.status = missing if not self._started else f"Waiting for {late[0]}" if late else ""

    def _oldest_need(self, guest: _Guest) -> int:
        return min(guest.checked, *map(guest.known, range(1, self._match.inputs.players + 1)))

    def _pace(self, timeline: Timeline) -> tuple[float, int, bool]:
        return float(self._started), 0, False

    def _give_input(self, timeline: Timeline, tick: int) -> None:
        self._poll(timeline, 1, tick)
        for player in range(2, timeline.inputs.players + 1):
            while player not in self.connected and timeline.inputs.known[player - 1] <= tick:
                timeline.inputs.append(player, {})

    def _check(self, timeline: Timeline) -> None:
        guests = self._guests.values()
        checked = min((guest.checked for guest in guests), default=timeline.final)
        timeline.forget(checked, min(map(self._oldest_need, guests), default=timeline.final))

    def _send(self) -> None:
        inputs = self._match.inputs
        connected = sum(1 << player for player in self.connected)  # whole numbers
        status = Status(
            self.app.world.tick, started=self._started, players=inputs.players, connected=connected
        )
        for guest in self._guests.values():
            own = status._replace(
                player=guest.player, first_input=guest.first_input, known=inputs.acknowledged
            )
            self._outbox += guest.write(own, self._sections(guest))

    def _sections(self, guest: _Guest) -> Iterator[bytes]:
        match = self._match
        if guest.status.transfer > JOINING:
            span = range(guest.checked, guest.checked + _CHECKSUMS_AT_A_TIME)
            if values := [match.checksums[tick] for tick in span if tick in match.checksums]:
                yield packets.write_checksums(next(tick for tick in span if tick in match.checksums), values)
            # All players advance together, since a tick can be run only with the input of each.
            stop = min(map(guest.known, range(1, match.inputs.players + 1))) + _AHEAD
            for player in range(1, match.inputs.players + 1):
                end = min(stop, guest.first_input) if player == guest.player else stop
                yield from match.inputs.sections(player, guest.known(player), end)
        yield from guest.upload.sections(guest.status)

    def _send_disconnects(self, reason: str) -> None:
        for guest in self._guests.values():
            self._tell(guest, f"the host has left: {reason}" if reason else "the host has ended the match")
