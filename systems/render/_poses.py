"""Where things are in one frame, and how large."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ...ecs import Entity, Query, Transform, World
from ...ecs._entity import ROW_MASK
from ...geometry._vectors import as_array, quat, rotate, vec
from .._collider import Collider
from .._parts import Compound

_SHAPELESS_RADIUS = 0.5  # m, as for the mass of a body with no collider


class Poses:
    """Every entity's pose between the last two ticks. Index -1, the last row, is the world's."""

    def __init__(self, world: World, alpha: float) -> None:
        placed = world.query(Transform)
        self.position = np.zeros((world._slots.used + 1, 3))
        self.rotation = np.zeros((world._slots.used + 1, 4))
        self.rotation[:, 3] = 1
        if len(placed):
            index = placed[Transform]._bound().index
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
    keys, which = np.unique(world._columns(Collider)["_compound"][rows], return_inverse=True)
    return np.array([_radius(world._shared[key]) for key in keys.tolist()], float)[which]


@lru_cache(maxsize=65536)
def _radius(compound: Compound | None) -> float:
    if compound is None:
        return _SHAPELESS_RADIUS
    return max(
        math.hypot(*part.position) + math.hypot(*np.abs(part.shape.bounds).max(axis=0))
        for part in compound.parts
    )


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
