"""What has changed in a world since a renderer last looked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....ecs import Entity, Transform, World
from ...colliders.collider import Collider
from .components import Appearance


class Changes(NamedTuple):
    """One frame's, of the entities that have a `Transform`. Apply them in this order."""

    despawned: list[Entity]
    """Those to remove. A dead handle still works as a key."""
    spawned: list[Entity]
    """Those to add. One whose collider or appearance has changed is in both lists."""
    moved: list[Entity]
    """Those to place, which include the spawned ones."""
    positions: np.ndarray
    """[n, 3]: of `moved`, between the last two ticks."""
    rotations: np.ndarray
    """[n, 4]: likewise, as x, y, z and w."""


class ChangeTracker:
    """Keeps another renderer in step with a world. It compares states, so it follows restores and rewinds."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._entities: dict[int, Entity] = {}  # by row
        self._keys = np.zeros((3, 0), np.int64)  # id, birth and collider; the id is 0 if it is not shown
        self._poses = np.zeros((0, 7))  # as the last tick left them; NaN if shown short of that
        self._looks: dict[str, np.ndarray] = {}
        self._looks_revision = -1

    def changes(self, alpha: float = 1.0) -> Changes:
        """Since the last call; at the first, everything is spawned. `alpha` is the frame's."""
        storage, count = self._world.storage, len(self._world.storage.slots.ids)
        transforms, grown = storage.store(Transform), count - len(self._poses)
        if grown:
            self._keys = np.pad(self._keys, ((0, 0), (0, grown)))
            self._poses = np.pad(self._poses, ((0, grown), (0, 0)))
        shapes = storage.columns(Collider)["_compound"].view(np.int64)
        keys = np.stack([storage.slots.ids, storage.slots.births, shapes]) * transforms.present
        renewed = np.flatnonzero((keys != self._keys).any(axis=0) | self._restyled(count)).tolist()
        self._keys = keys
        despawned = [self._entities.pop(row) for row in renewed if row in self._entities]
        born = {row: storage.entity_at(row) for row in renewed if transforms.present[row]}
        self._entities |= born

        columns = transforms.columns
        poses = np.hstack([columns["position"], columns["rotation"]])
        self._poses[renewed] = np.nan
        rows = np.flatnonzero((poses != self._poses).any(axis=1) & transforms.present)
        if not len(rows):
            return Changes(despawned, [], [], np.empty((0, 3)), np.empty((0, 4)))
        view = transforms.view_of_many(rows, storage.slots.ids[rows], storage.slots.births[rows])
        positions, rotations = view.interpolated(alpha)
        start = np.hstack([columns["_previous_position"][rows], columns["_previous_rotation"][rows]])
        gliding = start[:, 3:].any(axis=1) & (start != poses[rows]).any(axis=1) & (alpha != 1)
        self._poses[rows] = np.where(gliding[:, None], np.nan, poses[rows])
        moved = [self._entities[row] for row in rows.tolist()]
        return Changes(despawned, list(born.values()), moved, positions, rotations)

    def _restyled(self, count: int) -> np.ndarray:
        store, changed = self._world.storage.store(Appearance), np.zeros(count, bool)
        if store.revision != self._looks_revision:
            # As bytes, since a number that is left out is a NaN.
            looks = {name: it.reshape(count, -1).view(np.uint8).copy() for name, it in store.columns.items()}
            for name, before in self._looks.items():
                changed[: len(before)] |= (looks[name][: len(before)] != before).any(axis=1)
            self._looks, self._looks_revision = looks, store.revision
        elif self._looks and len(next(iter(self._looks.values()))) != count:  # the columns have grown
            self._looks_revision = -1
            return self._restyled(count)
        return changed
