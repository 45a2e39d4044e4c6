"""One end of a connection: its key, which packets it accepts, and snapshots sent in chunks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from . import packets
from .packets import CHUNK, MAX_SECTIONS, Chunk, Message, PacketError, Status

_REORDERING = 256  # packets by which one may be overtaken, before it counts as stale
_PACKETS_A_SECOND, _BURST = 2000.0, 512.0  # that are read; an honest peer sends at most half of that
_MAX_PACKETS = 8  # that are sent at a time
_CHUNKS_AT_A_TIME, _CHUNK_WINDOW = 6, 64


class TokenBucket:
    """Limits a rate."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst, self._tokens = rate, burst, burst

    def wait(self, seconds: float) -> None:
        self._tokens = min(self._tokens + self._rate * seconds, self._burst)

    def take(self, cost: float = 1.0) -> bool:
        enough = self._tokens >= cost
        self._tokens -= cost * enough
        return enough


class Link:
    def __init__(self, key: bytes, address: Hashable, sends: int) -> None:
        self.address, self._key, self._sends = address, key, sends
        self.status = Status()  # the other end's latest
        self.advantage = 0  # our tick less theirs, when that came
        self.silence = 0.0  # s
        self._heard = False
        self._sent = self._newest = 0
        self._seen = 1  # bit k: the packet that is k older than the newest has come
        self._rate_limit = TokenBucket(_PACKETS_A_SECOND, _BURST)

    def wait(self, seconds: float) -> None:
        """A long frame of our own is no silence of theirs, if something came in it."""
        self.silence, self._heard = 0.0 if self._heard else self.silence + seconds, False
        self._rate_limit.wait(seconds)

    def read(self, packet: bytes, tick: int) -> Message:
        body = packets.unseal(self._key, packet)
        if packet[0] == self._sends:
            raise PacketError("it is our own, sent back")
        age = self._newest - int.from_bytes(body[:8], "little")
        if age >= _REORDERING or (age >= 0 and self._seen >> age & 1):
            raise PacketError("it is stale")
        if not self._rate_limit.take():
            raise PacketError("it comes too soon")
        message = packets.read_message(body)
        if age < 0:
            self._newest, self._seen = message.sequence, self._seen << min(-age, _REORDERING)
            self.status, self.advantage = message.status, max(-999, min(tick - message.status.tick, 999))
        self._seen = (self._seen | 1 << max(age, 0)) & ((1 << _REORDERING) - 1)
        self._heard = True
        return message

    def write(self, status: Status, sections: Iterable[bytes]) -> list[tuple[bytes, Hashable]]:
        """What does not fit goes once the earlier sections have been acknowledged."""
        bodies = [b""]
        for section in sections:
            if len(bodies[-1]) + len(section) > MAX_SECTIONS:
                if len(bodies) == _MAX_PACKETS:
                    break
                bodies.append(b"")
            bodies[-1] += section
        status, first = status._replace(advantage=self.advantage), self._sent + 1
        self._sent += len(bodies)
        messages = (packets.write_message(first + k, status, body) for k, body in enumerate(bodies))
        return [(packets.seal(self._key, self._sends, each), self.address) for each in messages]


class Upload:
    """Goes round the chunks that the other end lacks."""

    def __init__(self, number: int, data: bytes) -> None:
        self.number, self._data, self._next = number, data, 0

    def sections(self, theirs: Status) -> list[bytes]:
        if theirs.transfer > self.number:
            return []
        first, received = (
            (theirs.first_missing, theirs.received) if theirs.transfer == self.number else (0, 0)
        )
        stop = min(first + _CHUNK_WINDOW, -(-len(self._data) // CHUNK))
        missing = [place for place in range(first, stop) if not received >> (place - first) & 1]
        chosen = sorted(missing, key=lambda place: place < self._next)[:_CHUNKS_AT_A_TIME]
        self._next = chosen[-1] + 1 if chosen else 0
        chunks = (
            Chunk(self.number, len(self._data), k, self._data[k * CHUNK : (k + 1) * CHUNK]) for k in chosen
        )
        return [packets.write_chunk(chunk) for chunk in chunks]


class Download:
    def __init__(self, number: int) -> None:
        self.number, self._total, self._first_missing = number, 0, 0
        self._chunks: dict[int, bytes] = {}

    def take(self, chunk: Chunk) -> None:
        if chunk.transfer == self.number and self._total in (0, chunk.total):
            self._total, self._chunks[chunk.place] = chunk.total, chunk.data
            while self._first_missing in self._chunks:
                self._first_missing += 1

    @property
    def data(self) -> bytes | None:
        """None until it is whole."""
        if not self._total or self._first_missing * CHUNK < self._total:
            return None
        return b"".join(self._chunks[place] for place in range(self._first_missing))

    def acknowledged(self, status: Status) -> Status:
        first = self._first_missing
        bits = [1 << k for k in range(_CHUNK_WINDOW) if first + k in self._chunks] if self._chunks else []
        return status._replace(transfer=self.number, first_missing=first, received=sum(bits))  # whole numbers
