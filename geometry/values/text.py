"""Turns a file's bytes into text."""

from __future__ import annotations

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32", "cp1252"]


def decode(content: bytes) -> str:
    """Raises ValueError unless it is UTF-8, UTF-16, UTF-32 or Windows-1252."""
    text = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if text is None:
        raise ValueError("this is not a text file in a known encoding; save it as UTF-8")
    return str(text)
