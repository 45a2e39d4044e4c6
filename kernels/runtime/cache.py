"""Keeps kernels' object code in the user's cache folder, one file each, named by the kernel's symbol.

A file appears by an atomic rename and carries a checksum, so a killed run or two runs at once do no harm.
Where the folder cannot be written, every run compiles.
"""

from __future__ import annotations

import contextlib
import platform
import sys
import time
from pathlib import Path
from typing import Any

import xxhash

from ..host.files import cache_folder, write_cache_entry
from ..host.targets import Target
from ..language.sources import fingerprint

_KEEP_SECONDS = (
    30 * 24 * 3600
)  # other versions of a kernel may belong to another install, so they stay a while
_CHECKSUM_BYTES = 16


def symbol_of(function: Any, target: Target) -> str:
    """A kernel's name, and a hash of all that shapes its machine code. So stale code is never found."""
    place = sys.platform, platform.machine(), sys.implementation.cache_tag, *target
    name = function.__name__.encode("ascii", "ignore").decode().strip("<>")
    return f"polhode_{name}_{xxhash.xxh3_128_hexdigest(f'{place}{fingerprint(function)}'.encode())}"


def _path(symbol: str) -> Path:
    return cache_folder() / "kernels" / f"{symbol}.bin"


def read(symbol: str) -> bytes | None:
    """The object code, or None if the cache has no sound copy."""
    try:
        stored = _path(symbol).read_bytes()
    except OSError:
        return None
    checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return code if xxhash.xxh3_128_digest(code + symbol.encode()) == checksum else None


def write(symbol: str, code: bytes) -> None:
    path = _path(symbol)
    write_cache_entry(path, xxhash.xxh3_128_digest(code + symbol.encode()) + code)
    with contextlib.suppress(OSError):
        for other in path.parent.glob(f"{symbol.rpartition('_')[0]}_*"):
            if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                other.unlink()
