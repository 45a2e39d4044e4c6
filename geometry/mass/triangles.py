"""Arithmetic and bookkeeping on arrays of triangles: edges, welding, and mass by signed tetrahedra."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats, Indices, positive
from .properties import MassProperties, exact_sum, inertia_from_spread

# Exporters write float32 or six decimals, so what was one point may differ by this share of a model's size.
EXPORT_ROUNDING = 2e-6
_WIDEST_SEAM = 1e-2  # of a typical open edge, so that a vast mesh keeps its small details
_THINNEST = 1e-12  # volume over size cubed, below which points count as lying in one plane

Labels = NDArray[np.intp]


def inner(a: Floats, b: Floats) -> Floats:
    """Scalar products along the last axis, in a fixed order that BLAS does not promise."""
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def box_around(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])


def longest_side(points: Floats) -> float:
    return float(np.ptp(points, axis=0).max())


def area_vectors(vertices: Floats, triangles: Indices) -> Floats:
    """Each triangle's normal times its area."""
    a, b, c = vertices[triangles.T]
    return np.cross(b - a, c - a) / 2


def signed_volumes(vertices: Floats, triangles: Indices) -> Floats:
    """The volume of the tetrahedron that each triangle (d, e, f) makes with the origin: d · (e × f) / 6."""
    return inner(vertices[triangles[:, 0]], area_vectors(vertices, triangles)) / 3


def has_volume(volume: float, points: Floats) -> bool:
    size = longest_side(points)
    return volume > _THINNEST * size * size * size


def mass_by_tetrahedra(vertices: Floats, triangles: Indices, density: float) -> MassProperties:
    """Exact for a closed surface wound outward."""
    density = positive("density", density)
    low, high = box_around(vertices)
    middle = (low + high) / 2  # far from the origin, huge tetrahedra would cancel and leave only rounding
    local = vertices - middle
    volumes = signed_volumes(local, triangles)
    volume = exact_sum(volumes)
    if not has_volume(volume, local):
        raise ValueError("the mesh encloses no volume")
    d, e, f = (local[corner].T for corner in triangles.T)
    total = d + e + f
    center = np.array([exact_sum(volumes * row) for row in total]) / (4 * volume)
    spread = np.zeros((3, 3))
    for i in range(3):
        for j in range(i, 3):
            # Over one tetrahedron, ∫ xᵢ xⱼ dV = V (Σ cornerᵢ cornerⱼ + totalᵢ totalⱼ) / 20.
            products = d[i] * d[j] + e[i] * e[j] + f[i] * f[j] + total[i] * total[j]
            spread[i, j] = exact_sum(volumes * products) / 20 - volume * center[i] * center[j]
    return MassProperties(volume, density * volume, middle + center, density * inertia_from_spread(spread))


def directed_edges(triangles: Indices) -> tuple[Indices, Indices]:
    """The start and the end of every edge; edge k belongs to triangle k // 3."""
    return triangles.ravel(), triangles[:, (1, 2, 0)].ravel()


def edge_labels(triangles: Indices) -> tuple[Labels, Labels]:
    """A label for each directed edge, the same in both directions, and how many edges bear each label."""
    start, end = directed_edges(triangles)
    keys = np.minimum(start, end).astype(np.int64) << 32 | np.maximum(start, end)
    _, labels, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return labels, counts


def first_equal(rows: NDArray[Any]) -> Labels:
    """For each row, the index of the first row that equals it."""
    order = np.lexsort(rows.T)
    ranked = rows[order]
    starts = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))
    first = np.empty(len(rows), np.intp)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first


def weld(vertices: Floats, triangles: Indices) -> tuple[Floats, Indices]:
    """Join equal vertices, close split seams, and drop what is left unused. The order is kept."""
    triangles = _uncollapsed(first_equal(vertices)[triangles])
    labels, counts = edge_labels(triangles)
    start, end = (ends[counts[labels] == 1] for ends in directed_edges(triangles))
    if len(start):
        typical = float(np.median(np.abs(vertices[start] - vertices[end]).max(axis=1)))
        gap = min(EXPORT_ROUNDING * longest_side(vertices), _WIDEST_SEAM * typical)
        rim = np.union1d(start, end)
        joined = np.arange(len(vertices))
        joined[rim] = rim[first_equal(_clusters(vertices[rim], gap)[:, None])]
        triangles = _uncollapsed(joined[triangles])
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    return vertices[used], (np.cumsum(used) - 1)[triangles].astype(np.int32)


def _uncollapsed(triangles: NDArray[Any]) -> Indices:
    a, b, c = triangles.T
    return triangles[(a != b) & (b != c) & (c != a)].astype(np.int32)


def _clusters(points: Floats, gap: float) -> Labels:
    """Label points alike unless a gap along some axis parts them. Rounding to a grid would split pairs."""
    labels = np.zeros(len(points), np.intp)
    for axis in (0, 1, 2, 0, 1):  # x and y again: a chain of neighbours along them may since have broken
        order = np.lexsort((points[:, axis], labels))
        parted = (np.diff(labels[order]) != 0) | (np.diff(points[order, axis]) > gap)
        labels[order] = np.append(0, np.cumsum(parted))
    return labels
