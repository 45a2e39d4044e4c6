"""Atomic writes, and the user's cache folder."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Generator
from pathlib import Path

PACKED_CACHE = Path(__file__).with_name("cache")


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Generator[Path]:
    """Give a scratch path with the same ending, which replaces `path` if the block ends without an error.

    So a failure or Ctrl-C leaves the old content in place, and no reader sees half a file.
    """
    target = Path(path).resolve()  # write through a link, not over it
    scratch = target.with_name(f".{os.urandom(6).hex()}.partial{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        scratch.unlink(missing_ok=True)


def cache_folder() -> Path:
    """`POLHODE_CACHE`, or else the system's usual place for a user's caches. A packed game brings its own."""
    if getattr(sys, "frozen", False) and PACKED_CACHE.is_dir():
        return PACKED_CACHE
    import platformdirs

    return Path(os.environ.get("POLHODE_CACHE") or platformdirs.user_cache_dir("polhode", appauthor=False))


def write_cache_entry(path: Path, content: bytes) -> None:
    """Write it whole or not at all. A cache that cannot be written only costs time, so that is no error."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as scratch:
            scratch.write_bytes(content)
