"""Text, boxes and images to draw over a picture, laid out in units that scale with it."""

from __future__ import annotations

import io
import os
import re
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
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
    font: str | None


class Image(NamedTuple):
    path: str
    pixels: np.ndarray
    width: int
    height: int


class _Box(NamedTuple):
    width: float
    height: float
    radius: float
    fade: bool


class Canvas:
    """Collects what is drawn at `Renderer.show`. Units are pixels of a picture 720 high, from the top left.

    Colours are those of `Appearance`.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.scale = min(size[0] / _SMALLEST[0], size[1] / _SMALLEST[1])
        """Pixels in a unit."""
        self.width = size[0] / self.scale
        """Of the picture, in the canvas's units."""
        self.height = size[1] / self.scale
        """Of the picture, in the canvas's units."""
        self._marks: list[tuple[int, int, tuple[float, ...], Text | Image | _Box]] = []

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

    def image(
        self,
        path: str | os.PathLike[str],
        x: float,
        y: float,
        width: float,
        height: float | None = None,
        *,
        opacity: float = 1.0,
    ) -> None:
        """Draw an image file, which is read once. With no `height` it keeps its proportions."""
        pixels = _pixels(os.fspath(path))
        tall: float = width * pixels.shape[0] / pixels.shape[1] if height is None else height
        left, top, across, down = (round(value * self.scale) for value in (x, y, width, tall))
        self._marks.append((left, top, (1, 1, 1, opacity), Image(os.fspath(path), pixels, across, down)))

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
        font: str | os.PathLike[str] | None = None,
    ) -> float:
        """Draw one line whose capitals are centred on `y`, and return its width.

        `font` is a TrueType or OpenType file, or the file name of a font that the system has.
        """
        pieces, width = _pieces(self._text(words, size, bold, font))
        left, baseline = x * self.scale - _ALIGN[align] * width, (y + _HALF_CAPITAL * size) * self.scale
        for offset, piece in pieces:
            self._marks.append((round(left + offset), round(baseline), (*srgb(color), opacity), piece))
        return width / self.scale

    def measure(
        self, words: str, *, size: float = 16, bold: bool = False, font: str | os.PathLike[str] | None = None
    ) -> float:
        """The width that `text` would return."""
        return _pieces(self._text(words, size, bold, font))[1] / self.scale

    def _text(self, words: str, size: float, bold: bool, font: str | os.PathLike[str] | None) -> Text:
        return Text(
            words[:_LONGEST_TEXT], max(1, round(size * self.scale)), bold, os.fspath(font) if font else None
        )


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
    return _font(text.pixels, text.bold, text.font).getlength(text.words) / _FINENESS


@lru_cache(maxsize=256)
def _pixels(path: str) -> np.ndarray:
    from ....geometry.mesh_io.files import content_of
    from ....geometry.mesh_io.surfaces import read_image

    try:
        return read_image(io.BytesIO(content_of(Path(path))))
    except ValueError as error:
        raise ValueError(f"the image {path}: {error}") from None


@lru_cache(maxsize=64)
def _font(pixels: int, bold: bool, path: str | None) -> Any:
    from PIL import ImageFont

    if path is not None:
        try:
            return ImageFont.truetype(path, pixels * _FINENESS)
        except OSError:
            raise ValueError(f"the font {path} is not found, or is not TrueType or OpenType") from None
    data = (files(__name__.rpartition(".")[0]) / "Manrope.ttf").read_bytes()
    font = ImageFont.truetype(io.BytesIO(data), pixels * _FINENESS)
    font.set_variation_by_axes([800 if bold else 600])
    return font


def typeset(text: Text) -> tuple[np.ndarray, int, int]:
    """The ink as rows of bytes, and where its top left corner lies from the start of the baseline."""
    from PIL import Image, ImageDraw

    font = _font(text.pixels, text.bold, text.font)
    left, top, right, bottom = font.getbbox(text.words, anchor="ls")
    left, top = left // _FINENESS, top // _FINENESS
    image = Image.new("L", (right - (left - 1) * _FINENESS, bottom - (top - 1) * _FINENESS))
    ImageDraw.Draw(image).text((-left * _FINENESS, -top * _FINENESS), text.words, 255, font, anchor="ls")
    return np.asarray(image.reduce(_FINENESS)), left, top
