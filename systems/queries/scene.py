"""The colliders as queries see them: a tree of their present boxes, brought up to date when it is asked for.

It is apart from the broad phase, whose fat AABBs are state that a query must not touch. A world that is
never asked anything never builds it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ecs import World
from ...kernels import I32, Column, Struct, Tables, formula, kernel, maximum, minimum, select
from ...kernels.vectors import ONES, Quat, Vec, dot, length, matrix, rotate
from ..colliders.aabb_tree import FAR
from ..colliders.aabb_tree_building import Tree, insert_item, move_item, refit, remove_item, write_box
from ..state.bodies import Bodies
from ..state.simulation import simulation_of

_FEW_MOVES = 64  # beyond this many, one pass over the whole tree is cheaper than a climb from each leaf
_TOLERATED_WEAR = 64.0  # besides one for every two colliders; a rebuild then costs little for each move


class CachedPose(Struct):
    """An entity as the tree last saw it."""

    position: Vec
    rotation: Quat
    collider: int  # its row of the shape table, plus 1, so that 0 means none


class Found(Struct):
    """One answer to a query."""

    row: int  # the entity's, or -1 for none
    part: int
    distance: float
    point: Vec
    normal: Vec
    probe_row: int  # the other entity's row, in a survey of the world against itself
    triangle: int
    material: int  # the digest of its name, or 0


class Scene(Tables):
    bodies: Bodies
    tree: Tree
    seen: Column[CachedPose]
    low: Column[Vec]
    high: Column[Vec]
    wear: float  # how far boxes have moved since the tree was built, each in its own widths
    # The present query, and its answers. There may be more of those than fit.
    excluded: Column[bool]
    origins: Column[Vec]
    directions: Column[Vec]
    limits: Column[float]
    probe_rows: Column[I32]
    found: Column[Found]


@formula
def _differs(seen: CachedPose, position: Vec, rotation: Quat, collider: int) -> bool:
    differs: Any = seen.collider != collider + 1
    for old, new in zip((*seen.position, *seen.rotation), (*position, *rotation), strict=True):
        differs |= old != new
    return differs


@formula
def _cache_pose(scene: Scene, row: int) -> float:
    """Record an entity's pose and box, and return the wear that the change causes."""
    bodies, seen = scene.bodies, scene.seen[row]
    position, rotation, packed = (
        bodies.position[row],
        bodies.rotation[row],
        bodies.shape_table.colliders[bodies.collider[row]],
    )
    center = position + rotate(rotation, packed.center)
    half = select(packed.unbounded, ONES * FAR, abs(matrix(rotation)) * packed.half)
    wear = minimum(length(position - seen.position) / maximum(dot(half, ONES), 1 / FAR), 1.0)
    seen.position, seen.rotation, seen.collider = position, rotation, bodies.collider[row] + 1
    scene.low[row], scene.high[row] = center - half, center + half
    return wear


@kernel
def refresh_scene(scene: Scene) -> bool:
    """Take in every change of pose or shape. Returns whether the tree should be built again."""
    bodies, tree = scene.bodies, scene.tree
    moves, count, full = 0, 0, False
    for row in range(len(scene.seen)):
        seen = scene.seen[row]
        if bodies.collider[row] < 0:
            if seen.collider != 0:
                seen.collider = 0
                remove_item(tree, row)
            continue
        count += 1
        if not _differs(seen, bodies.position[row], bodies.rotation[row], bodies.collider[row]):
            continue
        scene.wear += _cache_pose(scene, row)
        moves += 1
        if tree.place[row] < 0:
            scene.wear += 1.0
            full = full or not insert_item(tree, row, scene.low[row], scene.high[row])
        elif moves <= _FEW_MOVES:
            move_item(tree, row, scene.low[row], scene.high[row])
        else:
            write_box(tree, row, scene.low[row], scene.high[row])
    if moves > _FEW_MOVES:
        refit(tree)
    return full or scene.wear > _TOLERATED_WEAR + 0.5 * count


class _SceneCache:
    def __init__(self, world: World) -> None:
        self.simulation = simulation_of(world)
        self.scene = Scene(bodies=self.simulation.bodies)
        self.scene.reserve(1, "found")
        self.scene.tree.build((), ())
        self.revision, self._collections = -1, 0

    def refresh(self) -> None:
        scene, rows = self.scene, len(self.simulation.look().ids)
        if len(scene.seen) < rows:
            scene.reserve(rows, "seen", "low", "high", "excluded")
            scene.seen = scene.seen[:rows]
            scene.tree.reserve(rows, "place", fill=-1)
        if self._collections != scene.bodies.shape_table.collections:  # its rows may have gone to others
            self._collections, scene.seen["rotation"] = scene.bodies.shape_table.collections, 0.0
        if refresh_scene(scene):
            present = np.flatnonzero(scene.seen["collider"])
            scene.tree.build(scene.low[present], scene.high[present], present)
            scene.wear = 0.0


def present_scene(world: World) -> Scene:
    cache = world.storage.scratch(_SceneCache)
    if cache.revision != world.storage.revision:
        cache.refresh()
        cache.revision = world.storage.revision
    return cache.scene
