"""Terrain as a grid of heights, given as numbers or as an image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..values.validation import LONGEST, Floats, Indices, frozen, length, lengths, numbers
from .height_images import brightness
from .shape import Shape


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Heightfield(Shape):
    """`heights` has rows along z and columns along x, and spans `size` = (x, z), centred on the origin."""

    heights: Floats
    """The grid of heights, in m."""
    size: tuple[float, float]
    """Full lengths along x and z, in m."""

    def __init__(self, heights: ArrayLike, size: float | Sequence[float] | Floats) -> None:
        grid = numbers("heights", heights, (None, None), "rows of numbers")
        if min(grid.shape) < 2:
            raise ValueError("heights must have at least 2 rows and 2 columns")
        if np.abs(grid).max() > LONGEST:
            raise ValueError(f"heights must lie within {LONGEST:g} m of the origin")
        vars(self).update(heights=frozen(grid), size=lengths("size", size, 2))

    @classmethod
    def from_image(
        cls, path: str | PathLike[str], size: float | Sequence[float] | Floats, *, height: float = 1.0
    ) -> Heightfield:
        """Black is 0 and white is `height`, in 8 or 16 bits. The image's top row has the lowest z."""
        return cls(length("height", height) * brightness(Path(path)), size)

    def __repr__(self) -> str:
        return f"<Heightfield of {self.heights.shape[0]}×{self.heights.shape[1]} heights, size {self.size}>"

    @cached_property
    def vertices(self) -> Floats:
        """One for each height, row by row."""
        rows, columns = self.heights.shape
        x, z = np.meshgrid(_spaced(columns, self.size[0]), _spaced(rows, self.size[1]))
        return frozen(np.stack([x, self.heights, z], axis=-1).reshape(-1, 3))

    @cached_property
    def triangles(self) -> Indices:
        """Two for each cell, row by row, counter-clockwise from above."""
        grid = np.arange(self.heights.size, dtype=np.int32).reshape(self.heights.shape)
        here, along_x, along_z, across = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
        return frozen(np.stack([here, along_z, along_x, along_x, along_z, across], axis=-1).reshape(-1, 3))

    @property
    def bounds(self) -> Floats:
        x, z = self.size[0] / 2, self.size[1] / 2
        return np.array([[-x, self.heights.min(), -z], [x, self.heights.max(), z]])


def _spaced(count: int, span: float) -> Floats:
    return (2 * np.arange(count) - (count - 1)) / (count - 1) * (span / 2)
