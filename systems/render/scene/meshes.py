"""Triangles for every shape. Shapes that differ only in size share one model, and so one draw call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np

from ....geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Plane, Shape, Sphere

_CREASE = 0.85  # cosine of the angle (32°) past which an edge of a mesh is drawn sharp
_BUSIEST_VERTEX = 32  # faces; smoothing costs the square of this, so busier vertices stay flat


class Form(IntEnum):
    """What the shaders need to know of a model."""

    OTHER = 0
    BOX = 1
    PLANE = 2
    ROUND = 3
    TURNED = 4


@dataclass(frozen=True, eq=False)
class Model:
    """`vertices` has rows of position, side and normal. Side is ±1 on the two halves of a capsule."""

    vertices: np.ndarray
    triangles: np.ndarray
    form: Form = Form.OTHER


Scale = tuple[float, float, float, float]  # along x, y and z, and how far each half of a capsule moves out


def model_of(shape: Shape, *, coarse: bool = False) -> tuple[Model, Scale]:
    """`coarse` asks for fewer triangles, where there are very many round things."""
    sides = 12 if coarse else 36
    match shape:
        case Box(size=(x, y, z)):
            return _cube(), (x / 2, y / 2, z / 2, 0.0)
        case Sphere(radius=r):
            return _ball(sides), (r, r, r, 0.0)
        case Capsule(radius=r, height=h):
            return _ball(sides), (r, r, r, h / 2 - r)
        case Cylinder(radius=r, height=h):
            return _cylinder(sides), (r, h / 2, r, 0.0)
        case Cone(radius=r, height=h):
            return _cone(sides), (r, h / 2, r, 0.0)
        case Plane():
            return _disc(), (1.0, 1.0, 1.0, 0.0)
        case Hull() | Mesh() | Heightfield():
            return _from_triangles(shape), (1.0, 1.0, 1.0, 0.0)
    raise TypeError(f"a {type(shape).__name__} cannot be drawn")


def _model(
    points: np.ndarray, normals: np.ndarray, triangles: np.ndarray, form: Form, side: np.ndarray | float = 0.0
) -> Model:
    vertices = np.empty((len(points), 7), np.float32)
    vertices[:, :3], vertices[:, 3], vertices[:, 4:] = points, side, normals
    return Model(vertices, np.ascontiguousarray(triangles, np.uint32), form)


@cache
def _cube() -> Model:
    points, normals = [], []
    for axis in range(3):
        normal, u, v = np.roll(np.eye(3), -axis, axis=0)
        for sign in (1, -1):
            points += [sign * (normal + a * u) + b * v for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
            normals += [sign * normal] * 4
    triangles = (4 * np.arange(6)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return _model(np.array(points), np.array(normals), triangles, Form.BOX)


def _lathe(profile: Sequence[tuple[float, ...]], sides: int, form: Form) -> Model:
    """Turn rows of (radius, y, normal's radial part, normal's y, side), from the bottom up, about y."""
    radius, y, outward, upward, side = np.repeat(np.array(profile, float), sides, axis=0).T
    angle = np.tile(np.arange(sides) * (2 * np.pi / sides), len(profile))
    x, z = np.sin(angle), np.cos(angle)
    here = np.arange(sides * (len(profile) - 1))
    beside = here - here % sides + (here + 1) % sides
    triangles = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], 1).reshape(-1, 3)
    points = np.stack([radius * x, y, radius * z], 1)
    stretched = points + side[:, None] * (0, 1, 0)
    triangles = triangles[np.abs(_face_normals(stretched, triangles)).max(axis=1) > 1e-12]
    return _model(points, np.stack([outward * x, upward, outward * z], 1), triangles, form, side)


@cache
def _ball(sides: int) -> Model:
    quarter = np.linspace(0, np.pi / 2, sides // 4 + 1)
    upper = [(np.cos(a), np.sin(a), np.cos(a), np.sin(a), 1) for a in quarter]
    lower = [(r, -y, r, -y, -1) for r, y, *_ in reversed(upper)]
    return _lathe(lower + upper, sides, Form.ROUND)


_BASE: list[tuple[float, ...]] = [(0, -1, 0, -1, 0), (1, -1, 0, -1, 0), (1, -1, 1, 0, 0)]


@cache
def _cylinder(sides: int) -> Model:
    return _lathe([*_BASE, (1, 1, 1, 0, 0), (1, 1, 0, 1, 0), (0, 1, 0, 1, 0)], sides, Form.TURNED)


@cache
def _cone(sides: int) -> Model:
    # Several rings, or the normals of the tip would streak all the way down.
    rings = [(r, 1 - 2 * r, 2, 1, 0) for r in (1, 0.5, 0.2, 0.05, 0)]
    return _lathe([*_BASE[:2], *rings], sides, Form.OTHER)


@cache
def _disc() -> Model:
    """Rings that shrink toward the middle, which the shader puts under the eye: huge triangles jitter."""
    return _lathe([(r, 0, 0, 1, 0) for r in (1, 0.1, 0.01, 0.001, 0)], 12, Form.PLANE)


@lru_cache(maxsize=8192)
def _from_triangles(shape: Hull | Mesh | Heightfield) -> Model:
    points, triangles = shape.vertices, shape.triangles
    faces = _face_normals(points, triangles)
    if isinstance(shape, Heightfield):
        normals = _summed(triangles.ravel(), np.repeat(faces, 3, axis=0), len(points))
        return _model(points, _unit(normals), triangles, Form.OTHER)
    corners = np.arange(triangles.size).reshape(-1, 3)
    return _model(points[triangles.ravel()], _corner_normals(triangles, faces), corners, Form.OTHER)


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


def _face_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a)


def _summed(rows: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.stack([np.bincount(rows, part, count) for part in vectors.T], 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=1, keepdims=True)), 1e-300)
