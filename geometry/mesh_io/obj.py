"""Wavefront OBJ geometry."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from ..values.text import decode
from ..values.validation import Floats
from .polygons import triangulate


def read_obj(content: bytes) -> tuple[Floats, NDArray[np.int64]]:
    """The vertices and triangles of every object in the file. Materials, normals and lines are skipped."""
    points: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    lines = enumerate(re.split(r"\r\n?|\n", decode(content)), 1)
    for number, line in lines:
        line = line.partition("#")[0]
        while line.startswith(("v ", "f ")) and line.endswith("\\"):
            line = line[:-1] + " " + next(lines, (0, ""))[1]
        keyword, *words = line.split() or ("",)
        try:
            if keyword == "v":
                points.append((float(words[0]), float(words[1]), float(words[2])))
            elif keyword == "f":
                face = [int(word.partition("/")[0]) for word in words]
                if len(face) < 3 or 0 in face or min(face) < -len(points) or max(face) > len(content):
                    raise ValueError
                faces.append([index - 1 if index > 0 else index + len(points) for index in face])
        except (ValueError, IndexError):
            wanted = (
                "a vertex needs 3 numbers" if keyword == "v" else "a face needs 3 or more vertices, from 1"
            )
            raise ValueError(f"line {number}: {wanted}") from None
    if faces and (last := max(map(max, faces))) >= len(points):
        raise ValueError(f"a face names vertex {last + 1}, but there are only {len(points)}")
    vertices = np.array(points, np.float64).reshape(-1, 3)
    if not np.isfinite(vertices).all():
        raise ValueError("a vertex is NaN or infinite")
    return vertices, triangulate(vertices, faces)
