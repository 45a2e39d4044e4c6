"""Terrain as a grid of heights, given as numbers or as an image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..values.validation import LONGEST, Floats, Indices, frozen, length, lengths, numbers, numeric_array
from .height_images import brightness
from .shape import Shape


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Heightfield(Shape):
    """`heights` has rows along z and columns along x, and spans `size` = (x, z), centred on the origin."""

    heights: Floats
    """The grid of heights, in m."""
    size: tuple[float, float]
    """Full lengths along x and z, in m."""
    holes: Indices
    """The [row, column] of each cell that is left out. A cell lies between that height and the next ones."""

    def __init__(
        self, heights: ArrayLike, size: float | Sequence[float] | Floats, *, holes: ArrayLike = ()
    ) -> None:
        grid = numbers("heights", heights, (None, None), "rows of numbers")
        if min(grid.shape) < 2:
            raise ValueError("heights must have at least 2 rows and 2 columns")
        if np.abs(grid).max() > LONGEST:
            raise ValueError(f"heights must lie within {LONGEST:g} m of the origin")
        vars(self).update(
            heights=frozen(grid), size=lengths("size", size, 2), holes=_checked_holes(holes, grid)
        )

    def _to_data(self) -> dict[str, Any]:
        return {"heights": self.heights, "size": self.size} | (
            {"holes": self.holes} if len(self.holes) else {}
        )

    @classmethod
    def from_image(
        cls,
        path: str | PathLike[str],
        size: float | Sequence[float] | Floats,
        *,
        height: float = 1.0,
        holes: ArrayLike = (),
    ) -> Heightfield:
        """Black is 0 and white is `height`, in 8 or 16 bits. The image's top row has the lowest z."""
        return cls(length("height", height) * brightness(Path(path)), size, holes=holes)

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
        """Two for each cell that is no hole, row by row, counter-clockwise from above."""
        grid = np.arange(self.heights.size, dtype=np.int32).reshape(self.heights.shape)
        here, along_x, along_z, across = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
        cells = np.stack([here, along_z, along_x, along_x, along_z, across], axis=-1)
        return frozen((cells[solid_cells(self)] if len(self.holes) else cells).reshape(-1, 3))

    @property
    def bounds(self) -> Floats:
        x, z = self.size[0] / 2, self.size[1] / 2
        return np.array([[-x, self.heights.min(), -z], [x, self.heights.max(), z]])


def solid_cells(field: Heightfield) -> np.ndarray:
    """For each cell, whether it is no hole."""
    solid = np.ones(np.subtract(field.heights.shape, 1), bool)
    solid[tuple(field.holes.T)] = False
    return solid


def _checked_holes(holes: ArrayLike, heights: Floats) -> Indices:
    rows, columns = (count - 1 for count in heights.shape)
    wanted = f"a list of [row, column], from [0, 0] to [{rows - 1}, {columns - 1}]"
    cells = numeric_array("holes", holes, wanted, "iuf")
    cells = cells if cells.size else np.zeros((0, 2), int)
    if (
        cells.shape[1:] != (2,)
        or not ((cells >= 0) & (cells < (rows, columns)) & (cells == cells.round())).all()
    ):
        raise ValueError(f"holes must be {wanted}")
    cells = np.unique(cells.astype(np.int32), axis=0)
    if len(cells) == rows * columns:
        raise ValueError("holes must leave at least one cell")
    return frozen(cells)


def _spaced(count: int, span: float) -> Floats:
    return (2 * np.arange(count) - (count - 1)) / (count - 1) * (span / 2)
