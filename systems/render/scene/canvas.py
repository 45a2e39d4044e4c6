"""Text and boxes to draw over a picture, laid out in units that scale with it."""

from __future__ import annotations

import io
import re
from functools import lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import numpy as np

from .palette import srgb

_SMALLEST = (960, 720)  # units: a canvas is at least this wide and this high, and exactly one of them
_LONGEST_TEXT = 400  # characters in one line; no screen shows more
_HALF_CAPITAL = 0.36  # of the font's size: from the middle of a capital down to the baseline
_FINENESS = 3  # text is set this much larger and then shrunk, or letters would snap to pixels unevenly
_ALIGN = {"left": 0.0, "center": 0.5, "right": 1.0}


class Text(NamedTuple):
    words: str
    pixels: int
    bold: bool


class _Box(NamedTuple):
    width: float
    height: float
    radius: float
    fade: bool


class Canvas:
    """Collects text and boxes for `Renderer.show`. Units are pixels of a picture 720 high, from the top left.

    Colours are those of `Appearance`.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.scale = min(size[0] / _SMALLEST[0], size[1] / _SMALLEST[1])
        """Pixels in a unit."""
        self.width = size[0] / self.scale
        """Of the picture, in the canvas's units."""
        self.height = size[1] / self.scale
        """Of the picture, in the canvas's units."""
        self._marks: list[tuple[int, int, tuple[float, ...], Text | _Box]] = []

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        *,
        color: str = "ink",
        opacity: float = 1.0,
        radius: float = 0.0,
        fade: bool = False,
    ) -> None:
        """With `fade`, the box thins out to nothing at its right edge."""
        left, top, across, down = (round(value * self.scale) for value in (x, y, width, height))
        box = _Box(across, down, min(radius * self.scale, across / 2, down / 2), fade)
        self._marks.append((left, top, (*srgb(color), opacity), box))

    def text(
        self,
        words: str,
        x: float,
        y: float,
        *,
        size: float = 16,
        color: str = "white",
        opacity: float = 1.0,
        bold: bool = False,
        align: Literal["left", "center", "right"] = "left",
    ) -> float:
        """Draw one line whose capitals are centred on `y`, and return its width."""
        pieces, width = _pieces(self._text(words, size, bold))
        left, baseline = x * self.scale - _ALIGN[align] * width, (y + _HALF_CAPITAL * size) * self.scale
        for offset, piece in pieces:
            self._marks.append((round(left + offset), round(baseline), (*srgb(color), opacity), piece))
        return width / self.scale

    def measure(self, words: str, *, size: float = 16, bold: bool = False) -> float:
        """The width that `text` would return."""
        return _pieces(self._text(words, size, bold))[1] / self.scale

    def _text(self, words: str, size: float, bold: bool) -> Text:
        return Text(words[:_LONGEST_TEXT], max(1, round(size * self.scale)), bold)


@lru_cache(maxsize=4096)
def _pieces(text: Text) -> tuple[list[tuple[float, Text]], float]:
    """Digits are set one by one and equally wide, so that a running clock neither shakes nor costs."""
    pieces, x = [], 0.0
    printable = "".join(letter if letter.isprintable() else " " for letter in text.words)
    for words in re.findall(r"[0-9]|[^0-9]+", printable):
        piece = text._replace(words=words)
        room = _advance(text._replace(words="0") if words.isdigit() else piece)
        pieces.append((x + (room - _advance(piece)) / 2, piece))
        x += room
    return pieces, x


@lru_cache(maxsize=4096)
def _advance(text: Text) -> float:
    return _font(text.pixels, text.bold).getlength(text.words) / _FINENESS


@lru_cache(maxsize=64)
def _font(pixels: int, bold: bool) -> Any:
    from PIL import ImageFont

    data = (files(__name__.rpartition(".")[0]) / "Manrope.ttf").read_bytes()
    font = ImageFont.truetype(io.BytesIO(data), pixels * _FINENESS)
    font.set_variation_by_axes([800 if bold else 600])
    return font


def typeset(text: Text) -> tuple[np.ndarray, int, int]:
    """The ink as rows of bytes, and where its top left corner lies from the start of the baseline."""
    from PIL import Image, ImageDraw

    font = _font(text.pixels, text.bold)
    left, top, right, bottom = font.getbbox(text.words, anchor="ls")
    left, top = left // _FINENESS, top // _FINENESS
    image = Image.new("L", (right - (left - 1) * _FINENESS, bottom - (top - 1) * _FINENESS))
    ImageDraw.Draw(image).text((-left * _FINENESS, -top * _FINENESS), text.words, 255, font, anchor="ls")
    return np.asarray(image.reduce(_FINENESS)), left, top
