"""Writes the files that users name, and says early and clearly when it cannot."""

from __future__ import annotations

import errno
import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ...kernels import atomic_write

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Generator[Path]:
    """`atomic_write` for a path that a user gave, which may be unwritable, or a device."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe has no content to lose, and must not be replaced
        return
    with atomic_write(path, precious=True) as scratch:
        yield scratch


def write_file(path: StrPath, content: bytes | str) -> None:
    """Replace the file in one step. Text is written as UTF-8, with its line ends as they are."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def check_writable(path: StrPath) -> None:
    """Raise OSError now, before a long run, if `path` could not be written after it."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "this is a folder; name a file", os.fspath(path))
    if target.exists() and not target.is_file():
        return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(errno.ENOENT, "its folder does not exist", os.fspath(path))
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "no permission to write here", os.fspath(path))
