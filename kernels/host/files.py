"""Atomic writes, and the user's cache folder."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import sys
from collections.abc import Generator
from pathlib import Path

PACKED_CACHE = Path(__file__).with_name("cache")


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str], *, precious: bool = False) -> Generator[Path]:
    """Give a scratch path with the same ending, which replaces `path` if the block ends without an error.

    So a failure or Ctrl-C leaves the old content in place, and no reader sees half a file. If only the
    replacing is refused, as Windows does for a file that is open, a `precious` one is kept beside it.
    """
    target = Path(path).resolve()  # write through a link, not over it
    scratch = target.with_name(f".{os.urandom(6).hex()}.partial{Path(path).suffix}")
    finished = False
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        finished = precious
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if finished:
            with contextlib.suppress(OSError):
                scratch = scratch.rename(unused_beside(target, "new"))
            reason = f"{error.strerror or error}; the finished file is kept as {scratch}"
            raise OSError(error.errno, reason, os.fspath(path)) from None
        if error.errno and error.filename in (None, str(scratch)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if not finished:
            scratch.unlink(missing_ok=True)


def unused_beside(path: Path, tag: str) -> Path:
    """NAME.TAG.ENDING, with a number after the tag if that is taken."""
    names = (f"{path.stem}.{tag}{number if number > 1 else ''}{path.suffix}" for number in itertools.count(1))
    return next(beside for beside in map(path.with_name, names) if not os.path.lexists(beside))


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
