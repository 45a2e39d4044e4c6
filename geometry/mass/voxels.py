"""Mass properties by counting the cells of a grid that lie inside a surface, closed or not."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats, Indices, positive
from .properties import MassProperties, inertia_from_spread
from .surface import components
from .triangles import box_around, directed_edges, edge_labels

MAX_RESOLUTION = 512  # cells a side; the grids then take about 1 GB

_STEPS = 1 << 16  # corners are snapped to this many steps a cell, which makes the test for crossings exact
_BATCH = 1 << 19  # (triangle, column) pairs handled at once, to bound memory
_NO_VOLUME = "no voxel lies inside the mesh: it is a sheet, or too thin for this resolution"

Cells = NDArray[np.bool_]


def checked_resolution(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 2 <= int(value) <= MAX_RESOLUTION:
        raise ValueError(f"voxels must be a whole number from 2 to {MAX_RESOLUTION}, not {value!r}")
    return int(value)


def mass_by_voxels(vertices: Floats, triangles: Indices, density: float, resolution: int) -> MassProperties:
    """Cut the bounding box into `resolution` cells a side, and weigh those whose centres are inside.

    Inside is where the surface winds round a point, so parts that overlap count once.
    """
    density = positive("density", density)
    low, high = box_around(vertices)
    cell = (high - low) / resolution
    if not cell.all():
        raise ValueError(_NO_VOLUME)
    inside = _inside((vertices - low) / cell, triangles, resolution)
    count = int(np.count_nonzero(inside))
    if not count:
        raise ValueError(_NO_VOLUME)
    # The sums over cells are of whole numbers, and so exact.
    index = np.arange(resolution, dtype=np.int64)
    means, spread = np.zeros(3), np.zeros((3, 3))
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        table = inside.transpose(i, j, k).sum(axis=2, dtype=np.int64)
        first, second = (int((table.sum(axis=axis) * index).sum()) for axis in (1, 0))
        squares = int((table.sum(axis=1) * index * index).sum())
        products = int((table * index[:, None] * index).sum())
        means[i] = first / count + 0.5
        spread[i, i] = (squares * count - first * first) / (count * count) + 1 / 12  # a cell's own share
        spread[i, j] = spread[j, i] = (products * count - first * second) / (count * count)
    volume = count * float(cell[0] * cell[1] * cell[2])
    inertia = density * volume * inertia_from_spread(spread * cell[:, None] * cell)
    return MassProperties(volume, density * volume, low + means * cell, inertia)


def _inside(points: Floats, triangles: Indices, resolution: int) -> Cells:
    """`points` are in cells. Holes are spanned by lids; cracks are outvoted."""
    corners = points[triangles]
    lids = _lids(points, triangles)
    inside = _windings(np.concatenate([corners, lids]), resolution)[..., :-1] != 0
    if len(lids):
        # Lids would cancel a patch that is cracked all round, so add what is walled in on four sides of six.
        walls = np.zeros(inside.shape, np.int8)
        for axes in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            behind, view = _windings(corners[..., axes], resolution), walls.transpose(axes)
            view += behind[..., :-1] != 0
            view += behind[..., :-1] != behind[..., -1:]
        inside |= walls >= 4
    return inside


def _lids(points: Floats, triangles: Indices) -> Floats:
    """The corners of triangles that join each hole's rim to its middle."""
    edges, _ = edge_labels(triangles)
    start, end = directed_edges(triangles)
    excess = np.bincount(edges, np.where(start < end, 1, -1)).astype(np.intp)
    ends = np.empty((len(excess), 2), np.intp)
    ends[edges] = np.sort(np.stack([start, end], axis=1), axis=1)
    rim = np.repeat(np.where(excess[:, None] > 0, ends, ends[:, ::-1]), np.abs(excess), axis=0)
    hole = components(len(points), rim[:, 0], rim[:, 1])[rim[:, 0]]
    middles = [np.bincount(hole, x)[hole] / np.bincount(hole)[hole] for x in points[rim[:, 0]].T]
    return np.stack([points[rim[:, 1]], points[rim[:, 0]], np.stack(middles, axis=1)], axis=1)


def _windings(corners: Floats, resolution: int) -> NDArray[np.int8]:
    """Entries less exits along the last axis, up to each cell's centre; one more cell holds the total."""
    crossings = np.zeros((resolution, resolution, resolution + 1), np.int8)
    flat = np.rint((corners[..., :2] - 0.5) * _STEPS).astype(np.int64)  # columns stand at whole cells
    first = -(-flat.min(axis=1) // _STEPS)
    spans = flat.max(axis=1) // _STEPS - first + 1
    counts = spans[:, 0] * spans[:, 1]
    ends = np.cumsum(counts)
    for start in range(0, int(ends[-1]), _BATCH):
        pair = np.arange(start, min(start + _BATCH, int(ends[-1])))
        triangle = np.searchsorted(ends, pair, side="right")
        column = first[triangle] + np.stack(
            np.divmod(pair - (ends - counts)[triangle], spans[triangle, 1]), 1
        )
        arms = flat[triangle] - _STEPS * column[:, None]
        after, before = arms[:, (1, 2, 0)], arms[:, (2, 0, 1)]
        weights = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]
        # A column that meets an edge exactly passes an infinitesimal step aside, for every triangle alike.
        run = before - after
        sides = np.sign(
            np.where(weights != 0, weights, np.where(run[..., 1] != 0, -run[..., 1], run[..., 0]))
        )
        hit = np.abs(sides.sum(axis=1)) == 3
        shares = weights[hit] * corners[triangle[hit], :, 2]
        depth = (shares[:, 0] + shares[:, 1] + shares[:, 2]) / weights[hit].sum(axis=1)
        layer = np.clip(np.floor(depth + 0.5), 0, resolution).astype(np.intp)
        np.add.at(crossings, (*column[hit].T, layer), -sides[hit, 0].astype(np.int8))
    return np.cumsum(crossings, axis=2, dtype=np.int8, out=crossings)
