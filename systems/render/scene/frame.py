"""What one picture holds, as arrays: the scene fills these in and the GL code draws them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ....geometry import Shape
from ....geometry.shapes.tessellation import Model
from .meshes import model_of
from .palette import Theme, srgb

PATTERNS = ("plain", "checker", "stripes", "grid", "planks", "bricks", "ball", "speckle", "arrows", "strata")
# The shaders' numbers for patterns: those above, and then these, which no appearance can ask for.
WATER, FLAME, FIELD = range(len(PATTERNS), len(PATTERNS) + 3)
WORLD = -1  # as an instance's slot: it is placed in the world and not on an entity

# Seven groups of four floats, which are the vertex shader's inputs in this order.
INSTANCE = np.dtype(
    [
        ("position", "f4", 3),  # in the entity's frame
        ("slot", "f4"),
        ("rotation", "f4", 4),
        ("scale", "f4", 4),
        ("color", "f4", 3),
        ("opacity", "f4"),
        ("accent", "f4", 3),
        ("glow", "f4"),
        ("pattern", "f4"),
        ("pattern_size", "f4"),
        ("gloss", "f4"),
        ("form", "f4"),
        ("flow", "f4", 3),  # m/s at which the pattern slides, in the part's frame
        ("spin", "f4"),  # rad/s about the world's y
    ]
)


class Lines(NamedTuple):
    """Straight lines in world space. One of no length is a dot."""

    points: np.ndarray
    """[n, 2, 3]: the two ends, in metres."""
    colors: np.ndarray
    """[n, 4]: red, green, blue and opacity, from 0 to 1."""
    widths: np.ndarray
    """[n]: in pixels of a picture 720 high."""


def lines(start: ArrayLike, end: ArrayLike, color: str, width: ArrayLike, opacity: ArrayLike = 1.0) -> Lines:
    points = np.stack(np.broadcast_arrays(start, end), axis=-2, dtype=np.float32).reshape(-1, 2, 3)
    colors = np.empty((len(points), 4), np.float32)
    colors[:, :3], colors[:, 3] = srgb(color), opacity
    return Lines(points, colors, np.full(len(points), width, np.float32))


NO_LINES = lines(np.empty((0, 3)), np.empty((0, 3)), "white", 1)


def joined(parts: list[Lines]) -> Lines:
    return Lines(*(np.concatenate(arrays) for arrays in zip(NO_LINES, *parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Batch:
    """Copies of one model. A batch that lasts from frame to frame is sent to the graphics card once."""

    model: Model
    instances: np.ndarray


def batch(shape: Shape, count: int, **fields: Any) -> Batch:
    """Copies of a shape of half size 1, in the world's frame unless `slot` is given."""
    model = model_of(shape)[0]
    instances = np.zeros(count, INSTANCE)
    usual = {"slot": WORLD, "rotation": (0, 0, 0, 1), "opacity": 1, "pattern_size": 1, "form": model.form}
    for name, value in (usual | fields).items():
        instances[name] = value
    return Batch(model, instances)


@dataclass
class Picture:
    theme: Theme
    sun: np.ndarray
    fog: float  # 1/m
    time: float
    poses: np.ndarray  # [1 + slots, 8]: position, a spare, rotation; row 0 is the world's
    solid: list[Batch] = field(default_factory=list)
    clear: list[Batch] = field(default_factory=list)  # drawn in this order, after the solid ones
    pools: list[np.ndarray] = field(default_factory=list)  # of water: centre, half size, rotation and colour
    lines: Lines = NO_LINES  # hidden by what is in front of them
    overlay: Lines = NO_LINES  # drawn over everything
