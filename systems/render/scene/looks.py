"""Chooses how each part of a collider looks, from its Appearance and, where that is silent, its physics."""

from __future__ import annotations

import math
from typing import NamedTuple

from ....geometry import Box, Heightfield, Plane, Sphere
from ....geometry.shapes.primitive import primitive_of
from ....kernels.vectors import quat, unrotate, vec
from ...colliders.parts import Part
from .components import Appearance
from .frame import FIELD, PATTERNS
from .palette import Rgb, Theme, linear

_HUES = ("amber", "blue", "coral", "teal", "gold", "violet", "rose")
_SLIPPERY = 0.08  # friction below which a fixed surface is drawn as ice
_BOUNCY = 0.6  # restitution above which it is drawn as rubber


class Look(NamedTuple):
    """The fields of an instance that follow its scale."""

    color: Rgb
    opacity: float
    accent: Rgb
    glow: float
    pattern: int
    pattern_size: float
    gloss: float


class _Guess(NamedTuple):
    color: str
    pattern: str
    gloss: float
    accent: str | None = None


def look_of(part: Part, index: int, given: Appearance, motion: str, hue: int, theme: Theme) -> Look:
    """`motion` is a RigidBody's kind, and `hue` picks the colour of a dynamic body that has none."""
    guess = _guess(part, motion, hue, theme)
    chosen = given.colors[index] if index < len(given.colors) else given.color
    color = linear(chosen or guess.color)
    # A sensor with a pattern, a turn or an opacity of 1 is a thing, such as a coin, and not a region.
    is_region = part.sensor and given.pattern == "auto" and given.opacity != 1 and not given.turn_speed
    pattern = guess.pattern if given.pattern == "auto" else given.pattern
    accent = given.accent or (guess.accent if pattern == guess.pattern else None)
    return Look(
        color,
        (0.28 if is_region else 1.0) if given.opacity is None else given.opacity,
        linear(accent) if accent else _shade(color, pattern),
        given.glow,
        FIELD if is_region else PATTERNS.index(pattern),
        given.pattern_size or _pattern_size(part, pattern),
        guess.gloss if given.gloss is None else given.gloss,
    )


def flow_of(part: Part, rotation: object) -> tuple[float, ...]:
    """A conveyor's velocity in its own frame, given the entity's rotation."""
    return tuple(unrotate(quat(rotation) * quat(part.rotation), vec(part.surface_velocity)))


def _guess(part: Part, motion: str, hue: int, theme: Theme) -> _Guess:
    shape = part.shape
    if part.sensor:
        return _Guess("teal", "plain", 0.6)
    if any(part.surface_velocity):
        return _Guess("rubber", "arrows", 0.1, "gold")
    if motion == "dynamic":
        primitive = primitive_of(shape)
        pattern = "ball" if primitive and primitive.curved else "plain"  # so that its rolling shows
        return _Guess(_HUES[hue % len(_HUES)], pattern, 0.7 if isinstance(shape, Sphere) else 0.3)
    if isinstance(shape, Heightfield):
        return _Guess(theme.ground, "strata", 0.0, "#8a7460")
    if part.friction < _SLIPPERY:
        return _Guess("ice", "grid", 0.9, "white")
    if isinstance(shape, Plane):
        return _Guess(theme.ground, "grid", 0.0)
    if part.restitution > _BOUNCY:
        return _Guess("rubber", "checker", 0.2)
    if motion == "kinematic":
        return _Guess("sky", "grid" if isinstance(shape, Box) else "ball", 0.3)
    return _Guess("cream", "grid" if isinstance(shape, Box) else "speckle", 0.1)


def _shade(color: Rgb, pattern: str) -> Rgb:
    """An accent that shows against the colour: darker on a light one, and lighter on a dark one."""
    red, green, blue = color
    brightness = 0.25 * red + 0.65 * green + 0.1 * blue
    if pattern == "ball":
        return linear("white" if brightness < 0.75 else "slate")
    if brightness < 0.12:
        return red + 0.06, green + 0.06, blue + 0.07
    share = {"grid": 0.74, "checker": 0.76, "speckle": 0.74}.get(pattern, 0.55)
    return red * share, green * share * 0.98, blue * share * 0.98


def _pattern_size(part: Part, pattern: str) -> float:
    """In metres: a round number for ground, so that it can be used as a ruler."""
    low, high = part.shape.bounds
    _, middle, longest = sorted((high - low).tolist())
    if math.isinf(longest):
        return {"planks": 0.4, "bricks": 0.8}.get(pattern, 2.0)
    if pattern == "strata":
        return longest / 40
    if pattern in ("grid", "checker") and middle >= 2:
        return 10.0 ** max(0, math.floor(math.log10(middle / 20)))
    cells = {"grid": 2, "checker": 2, "bricks": 3, "speckle": 3, "arrows": 3}.get(pattern, 4)
    return min(middle / cells, max({"planks": 0.35, "bricks": 0.9}.get(pattern, 0.5), middle / 60))
