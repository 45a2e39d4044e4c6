"""Walks up and down a hierarchy. `links` is the store of `Parent`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...ecs.fields.entity import ROW_MASK
from ...ecs.storage.store import Store
from ...kernels import formula
from ...kernels.vectors import IDENTITY, ZERO, Quat, Vec, conjugate, normalized, quat, rotate, unrotate, vec

Pose = tuple[Vec, Quat]


@formula
def compose(outer: Pose, inner: Pose) -> Pose:
    return outer[0] + rotate(outer[1], inner[0]), normalized(outer[1] * inner[1])


def relative(outer: Pose, pose: Pose) -> Pose:
    """The inverse of `compose`."""
    return unrotate(outer[1], pose[0] - outer[0]), normalized(conjugate(outer[1]) * pose[1])


def pose_in(columns: dict[str, np.ndarray], rows: Any) -> Pose:
    return vec(columns["position"][rows]), quat(columns["rotation"][rows])


def parent_rows(links: Store, rows: Any) -> Any:
    return links.columns["entity"][rows] & ROW_MASK


def lineage(links: Store, row: int) -> Iterator[int]:
    """The row, its parent, and so on up to its root."""
    yield row
    for _ in range(links.count):  # bounded, since a damaged snapshot may hold a cycle
        if not (parent := links.columns["entity"].item(row)):
            return
        yield (row := parent & ROW_MASK)


def root_row(links: Store, row: int) -> int:
    return [*lineage(links, row)][-1]


def generations(links: Store, rows: Any) -> Iterator[np.ndarray]:
    """The children of these rows, then their children, and so on, each in the order of slots."""
    children, parents = links.rows, links.columns["entity"][links.rows]
    ids = links.world.storage.slots.ids[np.atleast_1d(rows)]
    for _ in range(links.count):
        found = children[parents == ids[0] if len(ids) == 1 else np.isin(parents, ids)]
        if not len(found):
            return
        yield found
        ids = links.world.storage.slots.ids[found]


def descendants(links: Store, row: int) -> list[int]:
    """Each comes after its parent."""
    return [child for generation in generations(links, row) for child in generation.tolist()]


def poses_within(links: Store, row: int) -> dict[int, Pose]:
    """The row and its descendants, with their poses in its frame."""
    poses: dict[int, Pose] = {row: (ZERO, IDENTITY)}
    for child in descendants(links, row):
        poses[child] = compose(poses[int(parent_rows(links, child))], pose_in(links.columns, child))
    return poses
