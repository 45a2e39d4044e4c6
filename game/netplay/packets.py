"""What peers send each other, and the checks on it. Numbers are little-endian.

A packet is a byte for its kind, a body, and 16 bytes of keyed BLAKE2b over both. The handshake is keyed by
the match's code, and the rest by a key of that one connection:

    HELLO      guest  its nonce, padded so that no reply is longer
    CHALLENGE  host   that nonce, and a cookie that only reaches the guest's true address
    JOIN       guest  both of those, and the `Compatibility` on which it plays
    REFUSAL    host   the nonce, and the reason
    FROM_HOST, FROM_GUEST   a sequence number, a `Status`, and any number of sections

Every packet repeats all that has not been acknowledged, so none is ever sent again or waited for.
"""

from __future__ import annotations

import hashlib
import hmac
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..input.actions import Actions
from ..input.players import owner
from ..replay.origin import printable

PROTOCOL = 1
"""Rises with any change to what follows the handshake, whose layout stays."""

HELLO, CHALLENGE, JOIN, REFUSAL, FROM_HOST, FROM_GUEST = range(6)

MAX_PACKET = 1200  # bytes, which pass any route unfragmented
MAX_MATCH_PLAYERS = 4
DISCONNECT_COPIES = 3  # are sent, since nothing acknowledges them
MAX_ACTIONS = 24  # that one player holds in one tick; with the next, any one tick fits in a packet
MAX_NAME = 32  # bytes of an action's name
MAX_VALUE = float(1 << 53)
MAX_TEXT = 600  # bytes of a reason
CHUNK = 1024  # bytes of a snapshot in one packet
MAX_TRANSFER = 8 * 2**20  # bytes of a snapshot as it is sent
NONCE = 16  # bytes, of a cookie too
HELLO_BODY = 64  # bytes
NO_TICK = 2**32 - 1

_TAG = 16
_STRETCH = 20_000  # rounds, which make guessing a code from a captured packet that much slower
_SEQUENCE = struct.Struct("<Q")
_STATUS = struct.Struct(f"<Ih??BBBIIIBIQ{MAX_MATCH_PLAYERS}I")
_INPUTS, _CHECKSUMS, _CHUNK, _DISCONNECT = range(4)
_INPUTS_HEAD, _CHECKSUMS_HEAD, _CHUNK_HEAD = map(struct.Struct, ("<BIB", "<IB", "<BIIH"))
_SHORT, _VALUE = struct.Struct("<H"), struct.Struct("<d")
MAX_SECTIONS = MAX_PACKET - 1 - _SEQUENCE.size - _STATUS.size - _TAG  # bytes in one packet


class PacketError(ValueError):
    """No honest peer would have sent this."""


class Status(NamedTuple):
    """Where the sender stands. A field that only the other side uses is 0."""

    tick: int = 0
    advantage: int = 0  # its tick less the receiver's, as it last heard that
    started: bool = False  # host: the match is running
    ready: bool = False  # guest: it has caught up
    player: int = 0  # host: the guest's, or 0 for a spectator
    players: int = 0  # host: how many places the match has
    connected: int = 0  # host: a bit for each player who is there
    first_input: int = NO_TICK  # host: the tick from which the guest gives its player's input
    checked: int = 0  # guest: its checksums agree before this tick
    mismatch: int = NO_TICK  # guest: a tick whose checksum differs
    transfer: int = 0  # guest: the number of the transfer that it is receiving,
    first_missing: int = 0  # the first chunk that it lacks,
    received: int = 0  # and a bit for each of the 64 from that one on
    known: tuple[int, ...] = (0,) * MAX_MATCH_PLAYERS  # it has each player's input before these ticks


class Inputs(NamedTuple):
    player: int
    first: int
    ticks: list[Actions]


class Checksums(NamedTuple):
    first: int
    values: tuple[int, ...]


class Chunk(NamedTuple):
    transfer: int
    total: int  # bytes
    place: int
    data: bytes


class Disconnect(NamedTuple):
    reason: str


Section: TypeAlias = Inputs | Checksums | Chunk | Disconnect


class Message(NamedTuple):
    sequence: int
    status: Status
    sections: list[Section]


def match_key(code: str) -> bytes:
    """Capitals, spaces and hyphens do not count, since people read a code out and type it."""
    if not isinstance(code, str) or not (plain := "".join(code.casefold().replace("-", " ").split())):
        raise ValueError(f"a match's code is some text, not {code!r}")
    return hashlib.pbkdf2_hmac("sha256", plain.encode("utf-8", "replace"), b"polhode match", _STRETCH)


def tag(key: bytes, data: bytes) -> bytes:
    return hashlib.blake2b(data, key=key, digest_size=_TAG).digest()


def seal(key: bytes, kind: int, body: bytes) -> bytes:
    packet = bytes([kind]) + body
    return packet + tag(key, packet)


def unseal(key: bytes, packet: bytes) -> bytes:
    """The body."""
    if not _TAG < len(packet) <= MAX_PACKET or not hmac.compare_digest(
        packet[-_TAG:], tag(key, packet[:-_TAG])
    ):
        raise PacketError("it is a stranger's, or damaged")
    return packet[1:-_TAG]


def check_actions(actions: Actions) -> None:
    if len(actions) > MAX_ACTIONS:
        raise PacketError(f"online, a player may hold {MAX_ACTIONS} actions at once, not {len(actions)}")
    for name, value in actions.items():
        if not name.isprintable() or not 0 < len(name.encode()) <= MAX_NAME or owner(name)[0] != 1:
            raise PacketError(f"online, an action has a bare name of up to {MAX_NAME} bytes, not {name!r}")
        if not abs(value) <= MAX_VALUE:
            raise PacketError(f"online, the action {name!r} must be within ±{MAX_VALUE:g}, not {value!r}")


def write_message(sequence: int, status: Status, sections: bytes) -> bytes:
    return _SEQUENCE.pack(sequence) + _STATUS.pack(*status[:-1], *status.known) + sections


def write_inputs(player: int, first: int, ticks: Sequence[Actions]) -> Iterator[bytes]:
    """Sections that each fit in a packet. A tick lists its changes, and spells a name only the first time."""
    start = 0
    while start < len(ticks):
        names: dict[str, int] = {}
        body, before, count = b"", {}, 0
        for actions in ticks[start : start + 255]:
            changes = {} if actions == before else dict.fromkeys(before, 0.0) | actions
            changes = {name: value for name, value in changes.items() if value != before.get(name)}
            entry = bytes([len(changes)])
            for name, value in changes.items():
                spelling = b"" if name in names else bytes([len(name.encode())]) + name.encode()
                entry += bytes([names.setdefault(name, len(names))]) + spelling + _VALUE.pack(value)
            if 1 + _INPUTS_HEAD.size + len(body) + len(entry) > MAX_SECTIONS:
                break
            body, before, count = body + entry, actions, count + 1
        yield bytes([_INPUTS]) + _INPUTS_HEAD.pack(player, first + start, count) + body
        start += count


def write_checksums(first: int, values: Sequence[int]) -> bytes:
    return (
        bytes([_CHECKSUMS])
        + _CHECKSUMS_HEAD.pack(first, len(values))
        + struct.pack(f"<{len(values)}I", *values)
    )


def write_chunk(chunk: Chunk) -> bytes:
    return bytes([_CHUNK]) + _CHUNK_HEAD.pack(*chunk[:3], len(chunk.data)) + chunk.data


def write_disconnect(reason: str) -> bytes:
    text = reason.encode("utf-8", "replace")[:MAX_TEXT]
    return bytes([_DISCONNECT]) + _SHORT.pack(len(text)) + text


def read_text(data: bytes) -> str:
    """A peer's words, without the codes that would steer a terminal."""
    return "\n".join(map(printable, data[:MAX_TEXT].decode("utf-8", "replace").split("\n")))


class _Reader:
    def __init__(self, body: bytes) -> None:
        self.rest = body

    def take(self, size: int) -> bytes:
        if size > len(self.rest):
            raise PacketError("it is shorter than it says")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def numbers(self, layout: struct.Struct) -> tuple:
        return layout.unpack(self.take(layout.size))

    def byte(self) -> int:
        return self.take(1)[0]


def read_message(body: bytes) -> Message:
    """All of it is checked before any of it is used. Raises only PacketError."""
    reader, sections = _Reader(body), []
    (sequence,), numbers = reader.numbers(_SEQUENCE), reader.numbers(_STATUS)
    status = Status(*numbers[:-MAX_MATCH_PLAYERS], known=numbers[-MAX_MATCH_PLAYERS:])
    if not status.player <= status.players <= MAX_MATCH_PLAYERS:
        raise PacketError("its players are not valid")
    while reader.rest:
        kind = reader.byte()
        if kind == _INPUTS:
            sections.append(_read_inputs(reader))
        elif kind == _CHECKSUMS:
            first, count = reader.numbers(_CHECKSUMS_HEAD)
            sections.append(Checksums(first, struct.unpack(f"<{count}I", reader.take(4 * count))))
        elif kind == _CHUNK:
            transfer, total, place, size = reader.numbers(_CHUNK_HEAD)
            if not (total <= MAX_TRANSFER and 0 < size == min(CHUNK, total - place * CHUNK)):
                raise PacketError("a chunk is out of place")
            sections.append(Chunk(transfer, total, place, reader.take(size)))
        elif kind == _DISCONNECT:
            sections.append(Disconnect(read_text(reader.take(*reader.numbers(_SHORT)))))
        else:
            raise PacketError("it has an unknown section")
    return Message(sequence, status, sections)


def _read_inputs(reader: _Reader) -> Inputs:
    player, first, count = reader.numbers(_INPUTS_HEAD)
    if not 1 <= player <= MAX_MATCH_PLAYERS:
        raise PacketError("its input is nobody's")
    names: list[str] = []
    ticks: list[Actions] = []
    actions: Actions = {}
    for _ in range(count):
        changes = {}
        for _ in range(reader.byte()):
            place = reader.byte()
            if place == len(names):
                names.append(reader.take(reader.byte()).decode("utf-8", "surrogateescape"))
            elif place > len(names):
                raise PacketError("an action has no name")
            (changes[names[place]],) = reader.numbers(_VALUE)
        if changes:
            actions = {name: value for name, value in (actions | changes).items() if value}
            check_actions(actions)
        ticks.append(actions)
    return Inputs(player, first, ticks)
