"""Reads the solver's contact points, for the overlay."""

from __future__ import annotations

import numpy as np

from ....ecs import RigidBody, World
from ....kernels.vectors import as_array, quat, rotate, vec
from ...state.simulation import simulation_of
from .poses import Poses


def contact_points(world: World, poses: Poses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points that pushed in the last tick, the force on the smaller side of each, and its slot."""
    tables = simulation_of(world).pairs
    pairs, contacts = np.asarray(tables.pairs)[: tables.pair_count], np.asarray(tables.contacts)
    alive = (world.storage.slots.ids[pairs["rows"]] == pairs["ids"]).all(axis=1)
    owners = np.flatnonzero(alive & (pairs["ids"][:, 0] != 0) & (pairs["used"] > 0))
    links, found = pairs["first"][owners], [np.zeros((2, 0), int)]
    while len(owners):
        found.append(np.stack([links, pairs["rows"][owners, 1]]))
        more = pairs["used"][owners] >= len(found)
        owners, links = owners[more], contacts["next"][links[more]]
    chosen, rows = np.concatenate(found, axis=1)
    pushes = contacts["normal_impulses"][chosen]
    which, corner = np.nonzero((pushes > 0) & (np.arange(pushes.shape[1]) < contacts["count"][chosen, None]))
    at, rows = chosen[which], rows[which]
    frame, normal, tangent = quat(contacts["frame"][at]), contacts["normal"][at], contacts["tangent"][at]
    arm = contacts["arm_b"][at] + tangent * contacts["along"][at, corner, None]
    arm += np.cross(normal, tangent) * contacts["across"][at, corner, None]
    points = poses.points(rows, world.storage.columns(RigidBody)["_center"][rows]) + as_array(
        rotate(frame, vec(arm))
    )
    return points, as_array(rotate(frame, vec(normal))) * pushes[which, corner, None], rows
