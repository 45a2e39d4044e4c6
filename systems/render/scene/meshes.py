"""Triangles for every shape. Shapes that differ only in size share one model, and so one draw call."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....geometry import Heightfield, Hull, Mesh, Plane, Shape
from ....geometry.shapes.primitive import primitive_of
from ....geometry.shapes.tessellation import Model, Scale, face_normals, make_model

PLANE_REACH = 1e3  # m
_CREASE = 0.85  # cosine of the angle (32°) past which an edge of a mesh is drawn sharp
_BUSIEST_VERTEX = 32  # faces; smoothing costs the square of this, so busier vertices stay flat


def model_of(shape: Shape, *, coarse: bool = False) -> tuple[Model, Scale]:
    """`coarse` asks for fewer triangles, where there are very many round things."""
    if primitive := primitive_of(shape):
        return primitive.model_of(shape, 12 if coarse else 36)
    if isinstance(shape, Hull | Mesh | Heightfield):
        return _from_triangles(shape), (1.0, 1.0, 1.0, 0.0)
    raise TypeError(f"the type {type(shape).__name__} cannot be drawn")


@lru_cache(maxsize=4096)
def tessellate(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Any shape's points, their normals, and its triangles, which are counter-clockwise from outside.

    They are float32 and uint32, and read-only, as equal shapes share them. A plane is a square of 2 km.
    """
    if isinstance(shape, Plane):
        corners = PLANE_REACH * np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)])
        model, scale = make_model(corners, np.array([0, 1, 0]), np.array([0, 1, 2, 0, 2, 3])), (1, 1, 1, 0)
    else:
        model, scale = model_of(shape)
    points = model.vertices[:, :3] * scale[:3] + model.vertices[:, 3:4] * (0, scale[3], 0)
    normals = _unit(model.vertices[:, 4:] / scale[:3])
    triangles = model.triangles.reshape(-1, 3)
    triangles = triangles[face_normals(points, triangles).any(axis=1)]  # a ball has a capsule's empty waist
    arrays = points.astype(np.float32), normals.astype(np.float32), triangles
    for array in arrays:
        array.flags.writeable = False
    return arrays


@lru_cache(maxsize=8192)
def _from_triangles(shape: Hull | Mesh | Heightfield) -> Model:
    points, triangles = shape.vertices, shape.triangles
    faces = face_normals(points, triangles)
    if isinstance(shape, Heightfield):
        normals = _summed(triangles.ravel(), np.repeat(faces, 3, axis=0), len(points))
        return make_model(points, _unit(normals), triangles)
    corners = np.arange(triangles.size).reshape(-1, 3)
    return make_model(points[triangles.ravel()], _corner_normals(triangles, faces), corners)


def _corner_normals(triangles: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """For each corner, the mean normal of the faces at its vertex that lie nearly flat with its own."""
    order = np.argsort(triangles.ravel(), kind="stable")
    vertex = triangles.ravel()[order]
    weighted = faces[order // 3]
    direction, total = _unit(weighted), weighted.copy()
    quiet = np.bincount(vertex)[vertex] <= _BUSIEST_VERTEX
    for gap in range(1, _BUSIEST_VERTEX):
        first = np.flatnonzero((vertex[gap:] == vertex[:-gap]) & quiet[gap:])
        if not len(first):
            break
        first = first[(direction[first] * direction[first + gap]).sum(axis=1) > _CREASE]
        total[first] += weighted[first + gap]
        total[first + gap] += weighted[first]
    normals = np.empty_like(total)
    normals[order] = _unit(total)
    return normals


def _summed(rows: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.stack([np.bincount(rows, part, count) for part in vectors.T], 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=1, keepdims=True)), 1e-300)
