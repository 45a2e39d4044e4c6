"""Reads the brightness of an image at its full depth."""

from __future__ import annotations

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..values.validation import Floats

MAX_IMAGE_SIDE = 4097  # pixels, as the largest usual terrain export: 33 million triangles

_FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "PPM", "TGA", "WEBP", "GIF")
_LUMA = (299, 587, 114)  # thousandths, as Pillow has them
_BITS_PER_SAMPLE = 258  # a TIFF's tag
# Pillow keeps the high byte of a 16-bit channel. Told the other byte order, it keeps the low one.
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def brightness(path: Path) -> Floats:
    """From 0 to 1, alpha aside. The values of a floating-point image are taken as they are."""
    from PIL import Image

    if not path.is_file():
        raise ValueError(f"{path}: there is no such file")
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # Pillow's own about large images
            Image.open(path, formats=_FORMATS) as image,
        ):
            if max(image.size) > MAX_IMAGE_SIDE:
                raise ValueError(f"it has a side of {max(image.size)} pixels; the limit is {MAX_IMAGE_SIDE}")
            if image.mode == "F":
                return np.asarray(image, np.float64)
            if image.mode.startswith("I"):
                return np.asarray(image, np.float64) / 65535
            if not _has_deep_channels(image):
                return np.asarray(image.convert("L"), np.float64) / 255
            with Image.open(path, formats=_FORMATS) as again:
                return _deep_brightness(image, again)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path}: cannot be read as an image of heights: {error}") from None


def _arguments(tile: Any) -> tuple[Any, ...]:
    """Of a tile's decoder. The first names the layout of the file's pixels."""
    return tile[3] if isinstance(tile[3], tuple) else (tile[3],)


def _has_deep_channels(image: Any) -> bool:
    if image.format == "TIFF":
        return np.max(image.tag_v2.get(_BITS_PER_SAMPLE, 1)) > 8
    if image.format == "PPM":
        return image.mode == "RGB" and image.tile[0][0] != "raw" and _arguments(image.tile[0])[1] > 255
    return image.format == "PNG" and ";16" in _arguments(image.tile[0])[0]


def _read_as(image: Any, layout: str) -> np.ndarray:
    def changed(tile: Any) -> Any:
        arguments = (layout, *_arguments(tile)[1:])
        return tile._replace(args=arguments) if hasattr(tile, "_replace") else (*tile[:3], arguments)

    image.tile = [changed(tile) for tile in image.tile]
    return np.asarray(image, np.int32)


def _deep_brightness(image: Any, again: Any) -> Floats:
    layout = _arguments(image.tile[0])[0]
    if layout == "LA;16B":
        pixels = _read_as(image, "RGBA")  # the two bytes of grey, and the two of alpha
        return (pixels[..., 0] * 256 + pixels[..., 1]) / 65535
    if layout[:-1] not in ("RGB;16", "RGBA;16", "RGBX;16"):
        raise ValueError("its 16-bit channels would be read at 8 bits; save it as a PNG, or in plain grey")
    pixels = _read_as(image, layout) * 256 + _read_as(again, layout[:-1] + _OTHER_ORDER[layout[-1]])
    return (pixels[..., :3] * _LUMA).sum(axis=2) / 1000 / 65535
