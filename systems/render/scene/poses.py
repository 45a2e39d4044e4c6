"""Where things are in one frame, and how large."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ....ecs import Entity, Query, Transform, World
from ....ecs.fields.entity import ROW_MASK
from ....geometry import Plane, Sphere
from ....kernels.vectors import as_array, quat, rotate, vec
from ...colliders.collider import Collider
from ...colliders.parts import Compound

_SHAPELESS = Sphere(0.5)  # as for the mass of a body with no collider
_CORNERS = np.arange(8)[:, None] >> np.arange(3) & 1  # for each, whether its x, y and z are the high ones


class Poses:
    """Every entity's pose between the last two ticks. Index -1, the last row, is the world's."""

    def __init__(self, world: World, alpha: float) -> None:
        self.ago = (1 - alpha) * world.dt  # s before the end of the last tick
        placed = world.query(Transform)
        self.position = np.zeros((world.storage.slots.used + 1, 3))
        self.rotation = np.zeros((world.storage.slots.used + 1, 4))
        self.rotation[:, 3] = 1
        if len(placed):
            index = placed[Transform].ecs_bound_view().index
            self.position[index], self.rotation[index] = placed[Transform].interpolated(alpha)

    def points(self, slots: np.ndarray | int, local: object) -> np.ndarray:
        return self.position[slots] + self.directions(slots, local)

    def directions(self, slots: np.ndarray | int, local: object) -> np.ndarray:
        return as_array(rotate(quat(self.rotation[slots]), vec(local)))

    def packed(self) -> np.ndarray:
        """As `Picture.poses`."""
        rows = np.zeros((len(self.position), 8), np.float32)
        rows[1:, :3], rows[1:, 4:], rows[0, 7] = self.position[:-1], self.rotation[:-1], 1
        return rows


def slot(entity: Entity) -> int:
    return entity.id & ROW_MASK


def slots(query: Query) -> np.ndarray:
    return query.ids & ROW_MASK


def radii(world: World, rows: np.ndarray) -> np.ndarray:
    """Of a ball about each entity's origin that holds its collider; infinite for a plane."""
    return lengths(np.abs(_boxes(world, rows)).max(axis=1))[:, 0]


def corners(world: World, query: Query) -> np.ndarray:
    """[n, 8, 3]: of a box around each collider, in the world."""
    rows = slots(query)
    local = _boxes(world, rows)[:, _CORNERS, np.arange(3)]
    return Poses(world, 1.0).points(np.repeat(rows, 8), local.reshape(-1, 3)).reshape(-1, 8, 3)


def _boxes(world: World, rows: np.ndarray) -> np.ndarray:
    keys, which = np.unique(world.storage.columns(Collider)["_compound"][rows], return_inverse=True)
    return np.array([_box(world.storage.shared[key]) for key in keys.tolist()]).reshape(-1, 2, 3)[which]


@lru_cache(maxsize=16384)
def _box(compound: Compound | None) -> np.ndarray:
    """The lowest and the highest corner, in the entity's frame."""
    if compound is None:
        return _SHAPELESS.bounds
    if any(isinstance(part.shape, Plane) for part in compound.parts):
        return Plane().bounds
    points = np.concatenate(
        [
            as_array(
                vec(part.position)
                + rotate(quat(part.rotation), vec(part.shape.bounds[_CORNERS, np.arange(3)]))
            )
            for part in compound.parts
        ]
    )
    return np.array([points.min(axis=0), points.max(axis=0)])


def lengths(vectors: np.ndarray) -> np.ndarray:
    """With the last axis kept, so that vectors can be divided by them."""
    return np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(lengths(vectors), 1e-300)


def turn_up_to(directions: np.ndarray) -> np.ndarray:
    """The shortest turns that take +y to these directions, as quaternions."""
    x, y, z = unit(directions).T
    opposite = y < 1e-12 - 1
    return unit(np.stack([np.where(opposite, 1, z), 0 * y, -x, 1 + y], axis=-1))
