"""Colliders as lines: their edges, or in a flat world, where they cut the plane z = 0 of their entities."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....ecs import World
from ....geometry import Plane, Sphere
from ....geometry.shapes.primitive import primitive_of
from ....geometry.shapes.tessellation import face_normals
from ....kernels.vectors import as_array, quat, rotate, vec
from ...colliders.collider import Collider
from ...colliders.parts import Compound, Part
from .frame import Lines, lines
from .meshes import PLANE_REACH, tessellate
from .poses import Poses, unit

_GRID = 20  # m from its origin, to which a plane is ruled
_SHARP, _FLAT = 0.9, 0.9999  # cosines of the angle between two faces


def outline_lines(world: World, poses: Poses, color: str) -> list[Lines]:
    store, drawn = world.storage.store(Collider), []
    flat = world.settings.dimensions == 2
    keys = store.columns["_compound"][store.rows]
    for key in np.unique(keys).tolist():
        rows, ends = store.rows[keys == key], _outline(world.storage.shared[key], flat).reshape(-1, 3)
        axes = poses.directions(rows[:, None], np.eye(3))
        points = (ends @ axes + poses.position[rows, None]).reshape(-1, 3)
        drawn.append(lines(points[::2], points[1::2], color, 1.6))
    return drawn


@lru_cache(maxsize=4096)
def _outline(compound: Compound, flat: bool) -> np.ndarray:
    """[n, 2, 3], in the entity's frame."""
    return np.concatenate([_of_part(part, flat) for part in compound.parts])


def _of_part(part: Part, flat: bool) -> np.ndarray:
    def placed(points: np.ndarray) -> np.ndarray:
        return as_array(vec(part.position) + rotate(quat(part.rotation), vec(points.astype(float))))

    if isinstance(part.shape, Plane):
        return placed(np.array([[(-PLANE_REACH, 0, 0), (PLANE_REACH, 0, 0)]]) if flat else _plane_grid())
    points, _, triangles = tessellate(part.shape)
    if flat:
        found = [_section(placed(points)[triangles], 2)]
    elif (primitive := primitive_of(part.shape)) and primitive.curved:
        found = [placed(_section(points[triangles], axis)) for axis in range(3)]
        found += [placed(_edges(points, triangles, _SHARP))]
    else:
        found = [placed(_edges(points, triangles, _FLAT))]
    if flat and isinstance(part.shape, Sphere):  # a spoke, to show it turn
        found += [placed(np.array([[(0, 0, 0), (part.shape.radius, 0, 0)]]))]
    return np.concatenate(found)


def _plane_grid() -> np.ndarray:
    rules = np.array([[(x, 0, -_GRID), (x, 0, _GRID)] for x in range(-_GRID, _GRID + 1, 2)])
    return np.concatenate([rules, rules[..., ::-1]])


def _section(start: np.ndarray, axis: int) -> np.ndarray:
    """Where triangles, given by their corners, cross the plane on which this coordinate is 0."""
    end = np.roll(start, -1, axis=1)
    crosses = (start[..., axis] > 0) != (end[..., axis] > 0)  # two sides of a triangle do, or none
    start, end = start[crosses], end[crosses]
    return (start + (end - start) * (start[:, axis] / (start - end)[:, axis])[:, None]).reshape(-1, 2, 3)


def _edges(points: np.ndarray, triangles: np.ndarray, cosine: float) -> np.ndarray:
    """Those at a rim, and those whose faces meet at more than the angle that has this cosine."""
    points, welded = np.unique(points + 0.0, axis=0, return_inverse=True)
    triangles = welded.ravel()[triangles]
    pairs = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2), axis=1)
    edges, which = np.unique(pairs, axis=0, return_inverse=True)
    summed = np.zeros((len(edges), 3))
    np.add.at(summed, which.ravel(), unit(face_normals(points.astype(float), triangles)).repeat(3, axis=0))
    return points[edges[(summed * summed).sum(axis=1) < 2 + 2 * cosine]]
