"""Where colliders cut the plane z = 0 of their entities, which is all that a flat world is."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....ecs import World
from ....geometry import Plane, Sphere
from ....kernels.vectors import as_array, quat, rotate, vec
from ...colliders.collider import Collider
from ...colliders.parts import Compound, Part
from .frame import Lines, lines
from .meshes import model_of
from .poses import Poses

_PLANE_REACH = 1e3  # m


def outline_lines(world: World, poses: Poses, color: str) -> list[Lines]:
    store, drawn = world.storage.store(Collider), []
    keys = store.columns["_compound"][store.rows]
    for key in np.unique(keys).tolist():
        rows, ends = store.rows[keys == key], _outline(world.storage.shared[key]).reshape(-1, 3)
        points = poses.points(np.repeat(rows, len(ends)), np.tile(ends, (len(rows), 1)))
        drawn.append(lines(points[::2], points[1::2], color, 1.6))
    return drawn


@lru_cache(maxsize=4096)
def _outline(compound: Compound) -> np.ndarray:
    """[n, 2, 3], in the entity's frame."""
    return np.concatenate([_of_part(part) for part in compound.parts])


def _of_part(part: Part) -> np.ndarray:
    def placed(points: np.ndarray) -> np.ndarray:
        return as_array(vec(part.position) + rotate(quat(part.rotation), vec(points)))

    if isinstance(part.shape, Plane):
        return placed(np.array([[(-_PLANE_REACH, 0, 0), (_PLANE_REACH, 0, 0)]]))
    model, scale = model_of(part.shape)
    points = model.vertices[:, :3] * np.array(scale[:3])
    points[:, 1] += model.vertices[:, 3] * scale[3]
    start = placed(points)[model.triangles.reshape(-1, 3)]
    end = np.roll(start, -1, axis=1)
    crosses = (start[..., 2] > 0) != (end[..., 2] > 0)  # two sides of a triangle do, or none
    start, end = start[crosses], end[crosses]
    cuts = (start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:]))).reshape(-1, 2, 3)
    if isinstance(part.shape, Sphere):  # a spoke, to show it turn
        cuts = np.concatenate([cuts, placed(np.array([[(0, 0, 0), (part.shape.radius, 0, 0)]]))])
    return cuts
