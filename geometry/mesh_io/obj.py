"""Wavefront OBJ geometry.

trimesh reads the other formats. It cuts every polygon into a fan, which covers the notch of a concave one,
and OBJ is the format in which modellers leave such polygons.
"""

from __future__ import annotations

import codecs
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats

_MOST_CLIPPED = 2000  # corners of a concave polygon; clipping ears takes time by their square

Triangle = tuple[int, int, int]


def read_obj(content: bytes) -> tuple[Floats, NDArray[np.int64]]:
    """The vertices and triangles of every object in the file. Materials, normals and lines are skipped."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16").encode()
    points: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    lines = enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1)
    for number, line in lines:
        line = line.partition(b"#")[0]
        while line.startswith((b"v ", b"f ")) and line.endswith(b"\\"):
            line = line[:-1] + b" " + next(lines, (0, b""))[1]
        keyword, *words = line.split() or (b"",)
        try:
            if keyword == b"v":
                points.append((float(words[0]), float(words[1]), float(words[2])))
            elif keyword == b"f":
                face = [int(word.partition(b"/")[0]) for word in words]
                if len(face) < 3 or 0 in face or min(face) < -len(points) or max(face) > len(content):
                    raise ValueError
                faces.append([index - 1 if index > 0 else index + len(points) for index in face])
        except (ValueError, IndexError):
            wanted = (
                "a vertex needs 3 numbers" if keyword == b"v" else "a face needs 3 or more vertices, from 1"
            )
            raise ValueError(f"line {number}: {wanted}") from None
    if faces and (last := max(map(max, faces))) >= len(points):
        raise ValueError(f"a face names vertex {last + 1}, but there are only {len(points)}")
    vertices = np.array(points, np.float64).reshape(-1, 3)
    if not np.isfinite(vertices).all():
        raise ValueError("a vertex is NaN or infinite")
    by_size: dict[int, list[list[int]]] = {}
    for face in faces:
        by_size.setdefault(len(face), []).append(face)
    cut = [_triangulate(vertices, np.array(polygons, np.int64)) for polygons in by_size.values()]
    return vertices, np.concatenate([np.empty((0, 3), np.int64), *cut])


def _triangulate(vertices: Floats, polygons: NDArray[np.int64]) -> NDArray[np.int64]:
    """Polygons of one size: a fan where all its triangles face one way, and clipped ears elsewhere."""
    size = polygons.shape[1]
    fans = polygons[:, [(0, b, c) for b, c in pairwise(range(1, size))]]
    if not 3 < size <= _MOST_CLIPPED:
        return fans.reshape(-1, 3)
    arms = vertices[polygons] - vertices[polygons[:, :1]]
    blades = np.cross(arms[:, 1:-1], arms[:, 2:])
    normals = blades.sum(axis=1)
    for index in np.flatnonzero(((blades * normals[:, None]).sum(axis=2) <= 0).any(axis=1)):
        axis = int(np.abs(normals[index]).argmax())
        across = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normals[index, axis] > 0 else -1]
        fans[index] = polygons[index][np.array(_clip_ears(arms[index][:, across].tolist()))]
    return fans.reshape(-1, 3)


def _clip_ears(outline: list[list[float]]) -> list[Triangle]:
    """Cut a counter-clockwise outline. What is left of one that crosses itself becomes a fan."""

    def turn(a: int, b: int, c: int) -> float:
        (ax, ay), (bx, by), (cx, cy) = outline[a], outline[b], outline[c]
        return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)

    left = list(range(len(outline)))
    ears: list[Triangle] = []
    failures = 0
    while len(left) > 3 and failures < len(left):
        a, b, c = left[:3]
        corners = (outline[a], outline[b], outline[c])
        if turn(a, b, c) > 0 and not any(
            turn(a, b, p) >= 0 and turn(b, c, p) >= 0 and turn(c, a, p) >= 0 and outline[p] not in corners
            for p in left[3:]
        ):
            ears.append((a, b, c))
            del left[1]
            failures = 0
        else:
            failures += 1
        left.append(left.pop(0))
    return ears + [(left[0], b, c) for b, c in pairwise(left[1:])]
