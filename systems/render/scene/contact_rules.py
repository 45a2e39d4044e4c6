"""What the overlay shows of the contact rules."""

from __future__ import annotations

import numpy as np

from ....ecs import Transform, World
from ....ecs.fields.entity import ROW_MASK
from ....kernels.vectors import Vec, as_array, quat, rotate
from ...colliders.collider import Collider
from ...colliders.disabled import Disabled
from ...colliders.filters import CollisionGroup, IgnoreCollision
from .frame import Lines, lines
from .poses import Poses

_SOLID_SIDE = 0.7  # m: the length of a one-way part's arrow


def rule_lines(world: World, poses: Poses, color: str, dot: float) -> list[Lines]:
    """A line to a group's owner and between an ignored pair, and a dark dot on what is switched off."""
    storage, drawn = world.storage, []
    ids = np.where(storage.store(Transform).present, storage.slots.ids, -1)
    for kind, name in ((CollisionGroup, "owner"), (IgnoreCollision, "other")):
        if storage.has_any(kind):
            rows, columns = storage.store(kind).rows, storage.columns(kind)
            given = columns["entity"][rows] if kind is IgnoreCollision else 0 * rows
            ends = np.stack([np.where(given == 0, storage.slots.ids[rows], given), columns[name][rows]])
            ends = (ends & ROW_MASK)[:, (ids[ends & ROW_MASK] == ends).all(axis=0)]
            drawn.append(lines(poses.position[ends[0]], poses.position[ends[1]], color, 1.5))
    off = poses.position[storage.store(Disabled).rows]
    return [*drawn, lines(off, off, color, dot + 5), lines(off, off, "ink", dot + 1)]


def solid_sides(world: World, poses: Poses) -> tuple[np.ndarray, np.ndarray]:
    """For each one-way part, its origin and a vector toward the side from which it is solid."""
    storage, starts, vectors = world.storage, [np.zeros((0, 3))], [np.zeros((0, 3))]
    rows = storage.store(Collider).rows
    keys = storage.columns(Collider)["_compound"][rows]
    for key in np.unique(keys).tolist():
        for part in (part for part in storage.shared[key].parts if part.one_way):
            chosen, up = rows[keys == key], as_array(rotate(quat(part.rotation), Vec(0.0, _SOLID_SIDE, 0.0)))
            starts.append(poses.points(chosen, np.tile(part.position, (len(chosen), 1))))
            vectors.append(poses.points(chosen, np.tile(up + part.position, (len(chosen), 1))) - starts[-1])
    return np.concatenate(starts), np.concatenate(vectors)
