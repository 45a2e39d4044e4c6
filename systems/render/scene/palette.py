"""The named colours, and the light and sky of each theme."""

from __future__ import annotations

import difflib
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Rgb = tuple[float, float, float]

# Bright hues are for what moves or matters; the muted ones are for the ground that they stand out against.
PALETTE = {
    "coral": "#f2604f",
    "amber": "#f79a3a",
    "gold": "#fbcb45",
    "lime": "#8fd156",
    "teal": "#22b8a6",
    "sky": "#62bdf0",
    "blue": "#3b74dd",
    "violet": "#8d6ce0",
    "rose": "#f07fae",
    "white": "#fbfbf8",
    "cream": "#f1e6cf",
    "sand": "#dcc397",
    "wood": "#c08f5a",
    "clay": "#cd7c58",
    "rust": "#9a5038",
    "stone": "#b4b3ae",
    "slate": "#66738a",
    "ink": "#1a2133",
    "grass": "#8fb377",
    "ice": "#bde6f5",
    "rubber": "#41434e",
    "steel": "#9aa8b8",
}


def spelled(color: Any) -> Any:
    """A colour's name without the capitals, spaces or full stop that it was typed with."""
    if not isinstance(color, str) or color in PALETTE or color.startswith("#"):
        return color
    return unicodedata.normalize("NFKC", color).casefold().replace(" ", "").removesuffix(".")


@lru_cache(maxsize=4096)
def srgb(color: str) -> Rgb:
    """A palette name or a CSS colour as display values from 0 to 1. The palette's names come first."""
    name = spelled(color)
    code = PALETTE.get(name) or str(name)
    if re.fullmatch("#?[0-9a-fA-F]{6}", code):
        red, green, blue = bytes.fromhex(code[-6:])
        return red / 255, green / 255, blue / 255
    from PIL import ImageColor

    try:
        red, green, blue, *alpha = ImageColor.getrgb(code)
    except ValueError:
        close = difflib.get_close_matches(name, [*PALETTE, *ImageColor.colormap], 1)
        advice = f"did you mean {close[0]!r}?" if close else f"use CSS's names, or {', '.join(PALETTE)}"
        raise ValueError(f'{color!r} is neither "#rrggbb" nor the name of a colour; {advice}') from None
    if alpha not in ([], [255]):
        raise ValueError(f"{color!r} is partly clear; give the colour alone, and set opacity")
    return min(red / 255, 1.0), min(green / 255, 1.0), min(blue / 255, 1.0)


def linear(color: str, gain: float = 1.0) -> Rgb:
    """The colour as amounts of light. Gamma is taken as 2, here and in the shaders."""
    red, green, blue = srgb(color)
    return red * red * gain, green * green * gain, blue * blue * gain


@dataclass(frozen=True)
class Theme:
    """Colours are amounts of light; `sun` points toward the sun."""

    zenith: Rgb
    horizon: Rgb
    nadir: Rgb
    sunlight: Rgb
    skylight: Rgb
    bounce: Rgb
    sun: tuple[float, float, float]
    ground: str
    clouds_above: float = 0.0
    clouds_below: float = 0.0
    stars: float = 0.0
    planet: float = 0.0
    hazy: bool = True


THEMES = {
    "day": Theme(
        zenith=linear("#3f86dc"),
        horizon=linear("#d3e6f3"),
        nadir=linear("#8fb0d0"),
        sunlight=linear("#fff3dc", 0.74),
        skylight=linear("#bdd3f5", 0.6),
        bounce=linear("#d8c8b0", 0.42),
        sun=(-0.62, 0.72, 0.3),
        ground="#a2b896",
        clouds_above=0.8,
    ),
    "clouds": Theme(
        zenith=linear("#3b78d6"),
        horizon=linear("#f1e8e6"),
        nadir=linear("#5b8fd6"),
        sunlight=linear("#fff0da", 0.66),
        skylight=linear("#bccff7", 0.6),
        bounce=linear("#cfd3f0", 0.5),
        sun=(-0.6, 0.74, 0.28),
        ground="cream",
        clouds_above=0.35,
        clouds_below=1.0,
    ),
    "golden": Theme(
        zenith=linear("#4a7fc4"),
        horizon=linear("#fbdcb4"),
        nadir=linear("#c8a88c"),
        sunlight=linear("#ffdfae", 1.02),
        skylight=linear("#b3c2ee", 0.55),
        bounce=linear("#d9b592", 0.42),
        sun=(-0.78, 0.5, 0.36),
        ground="sand",
        clouds_above=0.7,
    ),
    "dusk": Theme(
        zenith=linear("#1f2554"),
        horizon=linear("#e59a80"),
        nadir=linear("#4d3a5c"),
        sunlight=linear("#ffc9a0", 1.1),
        skylight=linear("#9c9be0", 0.55),
        bounce=linear("#b58a8c", 0.35),
        sun=(-0.78, 0.46, 0.3),
        ground="#9a8486",
        clouds_above=0.22,
        stars=0.6,
    ),
    "space": Theme(
        zenith=linear("#080b1a"),
        horizon=linear("#111833"),
        nadir=linear("#080b1a"),
        sunlight=linear("#fff8ee", 1.1),
        skylight=linear("#8f9cc8", 0.3),
        bounce=linear("#7fb0f0", 0.42),
        sun=(-0.6, 0.55, 0.58),
        ground="slate",
        stars=1.0,
        planet=1.0,
        hazy=False,
    ),
}
