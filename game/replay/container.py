"""The envelope of snapshot and replay files: a header, and then one checksummed chunk for each record.

Together the chunks are one zlib stream, flushed after each. So a file can be read up to any chunk, and
damage (a checksum fails) is told apart from a cut (the bytes run out).
"""

from __future__ import annotations

import os
import struct
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

from ..support.files import StrPath
from .codec import DAMAGE, Packer, Unpacker

FORMAT_VERSION = 2
"""Rises only if an older reader would misread a file. New records and keys need no rise: it skips them."""

MAX_BYTES = 2**30  # of a file, both as stored and unpacked; a snapshot of 100,000 bodies takes a fifth
MAX_RECORDS = 2**20  # a recording adds one or two for every 60 ticks

Kind = Literal["replay", "snapshot"]

# As in PNG, the signature does not survive a transfer that treats the file as text.
_SIGNATURE = b"\x89POLHODE\r\n\x1a\n"
_HEADER = struct.Struct("<12s8sI")  # signature, kind, format version
_CHUNK = struct.Struct("<III")  # stored size, unpacked size, CRC of the stored bytes
_CRC = struct.Struct("<I")  # follows each of those, and covers it and all of them before it
_TOO_LARGE = f"passes the limit of {MAX_BYTES >> 20} MiB or {MAX_RECORDS:,} records"


class FileError(ValueError):
    """A snapshot or replay file cannot be used. The message names it."""


@contextmanager
def blaming(name: str) -> Generator[None]:
    """Whatever goes wrong with a file's data inside this block becomes a FileError."""
    try:
        yield
    except FileError:
        raise
    except DAMAGE as error:
        reason = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        if any(words in reason for words in ("add the plugin", "import the module", "is damaged")):
            raise FileError(f"{name}: {reason}") from None
        raise FileError(f"{name}: the file is damaged: {reason[:200]}") from None


class Writer:
    def __init__(self, file: BinaryIO, kind: Kind, *, effort: int = 6) -> None:
        self._file, self._packer, self._compressor = file, Packer(), zlib.compressobj(effort)
        self._crc = self._records = self._unpacked = 0
        self._write_checked(_HEADER.pack(_SIGNATURE, kind.encode(), FORMAT_VERSION))

    def write(self, record: dict[str, Any]) -> None:
        self.write_packed(self._packer.pack(record))

    def skip(self, record: dict[str, Any]) -> bytes:
        """Pack a record that the reader has already, so that the next ones hold only what differs from it."""
        return self._packer.pack(record)

    def write_packed(self, packed: bytes) -> None:
        self._records, self._unpacked = self._records + 1, self._unpacked + len(packed)
        if self._unpacked > MAX_BYTES or self._records > MAX_RECORDS:
            raise ValueError(f"the file {_TOO_LARGE}")
        stored = self._compressor.compress(packed) + self._compressor.flush(zlib.Z_SYNC_FLUSH)
        self._write_checked(_CHUNK.pack(len(stored), len(packed), zlib.crc32(stored)))
        self._file.write(stored)

    def _write_checked(self, header: bytes) -> None:
        self._crc = zlib.crc32(header, self._crc)
        self._file.write(header + _CRC.pack(self._crc))


def read_records(path: StrPath, kind: Kind) -> Iterator[dict[str, Any]]:
    """The file's whole records. Call it inside `blaming`."""
    unpacker = Unpacker()
    for packed in read_packed(path, kind):
        yield unpacker.unpack(packed)


def read_packed(path: StrPath, kind: Kind) -> Iterator[bytes]:
    with Path(path).open("rb") as file:
        yield from packed_records(file, os.fspath(path), kind)


def is_snapshot_file(path: StrPath) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(_HEADER.size).startswith(_SIGNATURE + b"snapshot")


def packed_records(file: BinaryIO, name: str, kind: Kind, max_bytes: int = MAX_BYTES) -> Iterator[bytes]:
    crc = _check_header(file.read(_HEADER.size + _CRC.size), name, kind)
    chunks = list(_chunks(file, crc, name))  # every size is checked before anything is unpacked
    if sum(size for _, size in chunks) > max_bytes:  # whole numbers
        raise FileError(f"{name}: it passes the limit of {max_bytes >> 20} MiB")
    decompressor = zlib.decompressobj()
    for stored, size in chunks:
        try:
            packed = decompressor.decompress(stored, size + 1)
        except zlib.error:
            raise ValueError("a chunk does not unpack") from None
        if len(packed) != size or decompressor.unconsumed_tail:
            raise ValueError("a chunk is not of the size that it states")
        yield packed


def _check_header(header: bytes, name: str, kind: Kind) -> int:
    if not header.startswith(_SIGNATURE):
        if header.startswith(b"version https://git-lfs"):
            reason = "this is a Git LFS pointer; fetch the file itself with `git lfs pull`"
        elif _SIGNATURE.startswith(header):
            reason = "the file is cut short" if header else "the file is empty"
        elif b"POLHODE" in header[:12]:
            reason = "the file is damaged, as by a transfer that took it for text"
        else:
            reason = f"this is not a Polhode {kind} file"
        raise FileError(f"{name}: {reason}")
    if len(header) < _HEADER.size + _CRC.size:
        raise FileError(f"{name}: the file is cut short")
    crc = zlib.crc32(header[: _HEADER.size])
    if header[_HEADER.size :] != _CRC.pack(crc):
        raise ValueError("its header fails its checksum")
    _, found, version = _HEADER.unpack_from(header)
    if version > FORMAT_VERSION:
        reason = f"the file has format {version}, and this release reads up to {FORMAT_VERSION}"
        raise FileError(f"{name}: {reason}: upgrade polhode")
    if found.rstrip(b"\0") != kind.encode():
        other = "snapshot, which `run --resume` takes" if kind == "replay" else "replay, which `replay` takes"
        raise FileError(f"{name}: this is not a {kind} but a {other}")
    return crc


def _chunks(file: BinaryIO, crc: int, name: str) -> Iterator[tuple[bytes, int]]:
    offset, unpacked = _HEADER.size + _CRC.size, 0
    for _ in range(MAX_RECORDS + 1):
        header = file.read(_CHUNK.size + _CRC.size)
        if len(header) < _CHUNK.size + _CRC.size:
            return
        crc = zlib.crc32(header[: _CHUNK.size], crc)
        if header[_CHUNK.size :] != _CRC.pack(crc):
            if not (header + file.read(MAX_BYTES)).strip(b"\0"):
                return  # a power cut can leave zeros where the last writes should be
            raise ValueError(f"the chunk at byte {offset:,} fails its checksum")
        length, size, checksum = _CHUNK.unpack_from(header)
        unpacked += size
        if max(unpacked, offset + length) > MAX_BYTES:
            break
        stored = file.read(length)
        if len(stored) < length:
            return
        if zlib.crc32(stored) != checksum:
            raise ValueError(f"the chunk at byte {offset:,} fails its checksum")
        offset += len(header) + length
        yield stored, size
    raise FileError(f"{name}: the file {_TOO_LARGE}")
