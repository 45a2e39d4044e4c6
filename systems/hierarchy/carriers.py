"""For whatever is attached to a child, and so acts on the body that carries it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...ecs import World
from ...kernels.vectors import IDENTITY, ZERO, Quat, Vec, as_array, quat, vec
from ..colliders.merged import MergedCollider
from .component import Parent
from .tree import Pose, compose, lineage, pose_in, root_row


def watch_carriers(world: World, changed: Callable[[], None]) -> None:
    """Call a function whenever the answers below may have changed."""
    for kind in (Parent, MergedCollider):
        world.storage.store(kind).watchers.append(lambda *_: changed())


def carriers(world: World, rows: np.ndarray) -> np.ndarray:
    """For each row, that of the moving body which it is part of, or itself. -1 stays -1."""
    if not world.storage.has_any(Parent):
        return rows
    links, found = world.storage.store(Parent), rows.copy()
    for place in np.flatnonzero(
        (rows >= 0) & links.present[rows] & world.storage.store(MergedCollider).present[rows]
    ):
        found[place] = root_row(links, int(rows[place]))
    return found


def poses_in_carriers(world: World, rows: np.ndarray) -> Pose:
    """Of one child or more, as arrays."""
    links, poses = world.storage.store(Parent), []
    for row in rows.tolist():
        pose: tuple[Vec, Quat] = ZERO, IDENTITY
        for child in [*lineage(links, row)][-2::-1]:
            pose = compose(pose, pose_in(links.columns, child))
        poses.append(pose)
    return vec([as_array(pose[0]) for pose in poses]), quat([as_array(pose[1]) for pose in poses])
