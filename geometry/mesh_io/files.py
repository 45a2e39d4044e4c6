"""Reads a mesh file's bytes, and those of the files that it names."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote, urlsplit

MAX_FILE_BYTES = 1 << 30


def content_of(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError("this is not a file" if path.exists() else "there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20:,} MiB")
    return path.read_bytes()


def buffer_beside(folder: Path, uri: str) -> bytes:
    name = unquote(uri).replace("\\", "/")
    # The text is judged before the path is resolved: on Windows, resolving //host/share goes to that host.
    local = not urlsplit(name).scheme and not name.startswith("/")
    if not local or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"its buffer {uri!r} lies outside its folder: put it beside the file, or export GLB")
    try:
        return content_of(folder / name)
    except ValueError as error:
        raise ValueError(f"its buffer {uri!r}: {error}") from None
