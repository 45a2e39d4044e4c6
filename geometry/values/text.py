"""Turns a file's bytes into text."""

from __future__ import annotations

import codecs

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32", "cp1252"]


def decode(content: bytes) -> str:
    """Raises ValueError unless it is UTF-8, UTF-16, UTF-32 or Windows-1252."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0)
    # By its own ranking, a short text in UTF-8 can lose to the garbled reading of it as Windows-1252.
    utf_8 = (each for each in readings if "utf_8" in each.could_be_from_charset and b"\0" not in content)
    text = next(utf_8, None) or readings.best()
    if text is None:
        raise ValueError("this is not a text file in a known encoding; save it as UTF-8")
    return str(text)


def decode_keywords(content: bytes) -> str:
    """For formats of ASCII words and numbers, whose names and comments may be in any encoding."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "latin-1", "replace")
