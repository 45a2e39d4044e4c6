"""STL, in binary or as text."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from ..values.text import decode_keywords
from ..values.validation import Floats

_HEADER = 84  # bytes, of which the last four count the triangles
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_FACET = re.compile(r"\bouter\s+loop\b(.*?)\bendloop\b", re.DOTALL)


def read_stl(content: bytes) -> tuple[Floats, NDArray[np.int64]]:
    """Three vertices for each triangle. Binary files often begin with "solid" too, so the length decides."""
    room, count = (
        (len(content) - _HEADER) // _TRIANGLE.itemsize,
        int.from_bytes(content[80:_HEADER], "little"),
    )
    count = count or room  # a writer that cannot seek leaves it 0
    if 0 < count <= room:
        vertices = np.frombuffer(content, _TRIANGLE, count, _HEADER)["corners"]
    elif "\0" not in (text := decode_keywords(content).lower().rstrip("\0")) and "solid" in text:
        vertices = _from_text(text)
    elif room < 0:
        raise ValueError("it is cut short, or is not STL")
    else:
        raise ValueError(f"it is cut short: its header counts {count:,} triangles, and {room:,} are there")
    vertices = vertices.astype(np.float64).reshape(-1, 3)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _from_text(text: str) -> Floats:
    if text.rfind("endsolid") < text.rfind("endloop"):
        raise ValueError("it is cut short: there is no endsolid after its last facet")
    numbers = []
    for facet in _FACET.finditer(text):
        words = facet[1].split()
        try:
            if len(words) != 12 or words[::4] != ["vertex"] * 3:
                raise ValueError
            numbers += [float(word) for place, word in enumerate(words) if place % 4]
        except ValueError:
            line = text.count("\n", 0, facet.start()) + 1
            raise ValueError(f"line {line}: a facet needs 3 vertices of 3 numbers") from None
    return np.array(numbers)
