"""Cuts a mesh file's polygons into triangles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats


def triangulate(vertices: Floats, faces: Iterable[Sequence[int]]) -> NDArray[np.int64]:
    """Triangles that cover the faces, with their winding. Each face has three or more corners."""
    by_size: dict[int, list[Sequence[int]]] = {}
    for face in faces:
        by_size.setdefault(len(face), []).append(face)
    cut = [triangulate_alike(vertices, np.array(polygons, np.int64)) for polygons in by_size.values()]
    return np.concatenate([np.empty((0, 3), np.int64), *cut])


def unstripped(strip: NDArray[np.int64]) -> NDArray[np.int64]:
    """The triangles of a strip, all wound as its first."""
    triangles = np.stack([strip[:-2], strip[1:-1], strip[2:]], axis=1)
    triangles[1::2] = triangles[1::2, ::-1]
    return triangles


def triangulate_alike(vertices: Floats, polygons: NDArray[np.int64]) -> NDArray[np.int64]:
    """Polygons of one size: a fan where all its triangles face one way, and ear clipping elsewhere."""
    size = polygons.shape[1]
    fans = polygons[:, [(0, b, c) for b, c in pairwise(range(1, size))]]
    if size == 3:
        return fans.reshape(-1, 3)
    from mapbox_earcut import triangulate_float64

    arms = vertices[polygons] - vertices[polygons[:, :1]]
    areas = np.cross(arms[:, 1:-1], arms[:, 2:])
    normals = areas.sum(axis=1)
    kept = np.ones(fans.shape[:2], bool)
    for index in np.flatnonzero(((areas * normals[:, None]).sum(axis=2) <= 0).any(axis=1)):
        # Seen along the normal, the outline runs counter-clockwise, as earcut's triangles always do.
        axis = int(np.abs(normals[index]).argmax())
        across = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normals[index, axis] > 0 else -1]
        outline = np.ascontiguousarray(arms[index][:, across])
        ears = triangulate_float64(outline, np.array([size], np.uint32)).reshape(-1, 3)
        fans[index, : len(ears)], kept[index, len(ears) :] = polygons[index][ears], False
    return fans[kept]
