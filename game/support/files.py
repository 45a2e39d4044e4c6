"""Writes files so that a failure, or Ctrl-C, leaves the old content in place."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


@contextmanager
def replacing(path: StrPath) -> Generator[Path]:
    """Give a scratch path with the same ending, which replaces `path` if the block ends without an error."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe has no content to lose, and must not be replaced
        return
    target = Path(path).resolve()  # write through a link, not over it
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{Path(path).suffix}")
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
