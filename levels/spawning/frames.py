"""Poses that are relative: a child's to its parent, and a member's to the entity whose `entities` list it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...ecs import Entity, RigidBody, Transform
from ...ecs.fields.declaration import Field
from ...kernels.vectors import IDENTITY, ZERO, quat, rotate, vec
from ...systems.hierarchy.tree import Pose, compose, pose_in
from ..schema.outline import Entry
from ..schema.validators import Fault, InvalidError

POSITION, ROTATION = (Transform.ecs_fields[name] for name in ("position", "rotation"))
_VELOCITIES = [RigidBody.ecs_fields[name] for name in ("velocity", "angular_velocity")]
_MAX_NAMES = 20  # in a message


class Link(NamedTuple):
    entry: Entry
    base: Entity
    pose: Pose  # in the base's frame


def pose_of(own: Mapping[Field, Any]) -> Pose:
    return vec(own[POSITION]) if POSITION in own else ZERO, quat(
        own[ROTATION]
    ) if ROTATION in own else IDENTITY


def world_poses(links: dict[Entity, Link], own: dict[Entity, dict[Field, Any]]) -> dict[Entity, Pose]:
    """Of the linked entities and their bases, each after its base's. Raises InvalidError for a cycle.

    `own` has the values of all the entities that are being spawned.
    """
    poses: dict[Entity, Pose] = {}
    for start in links:
        chain: dict[Entity, Link] = {}
        entity = start
        while entity in links and entity not in poses:
            if entity in chain:
                raise _cycle(list(chain.values())[list(chain).index(entity) :])
            chain[entity], entity = links[entity], links[entity].base
        if entity not in poses:
            present = entity.world.storage.columns(Transform)
            poses[entity] = pose_of(own[entity]) if entity in own else pose_in(present, entity.row)
        for child, link in reversed(chain.items()):
            poses[child] = compose(poses[link.base], link.pose)
    return poses


def turn_velocities(own: dict[Field, Any], frame: Pose) -> None:
    for field in _VELOCITIES:
        if field in own:
            own[field] = tuple(rotate(frame[1], vec(own[field])))


def placed_keys(kind: type, keys: dict[str, Any], offset: Any, frame: Pose | None) -> dict[str, Any]:
    """A component's keys in the world, from those of a repeat's first copy, in a holder's frame."""
    keys = dict(keys)
    for name in getattr(kind, "_level_points", ()) if offset or frame else ():
        if name in keys:
            keys[name] = _placed(keys[name], offset, frame)
    turned = getattr(kind, "_level_turned", None)
    return turned(keys, frame[1]) if frame and turned else keys


def _placed(points: Any, offset: Any, frame: Pose | None) -> tuple[Any, ...]:
    if not points or isinstance(points[0], tuple):
        return tuple(_placed(point, offset, frame) for point in points)
    point = vec(points) + vec(offset) if offset else vec(points)
    return tuple(frame[0] + rotate(frame[1], point) if frame else point)


def _cycle(links: list[Link]) -> InvalidError:
    names = " -> ".join(link.entry.local or ".." for link in (*links[:_MAX_NAMES], links[0]))
    child = next(link.entry for link in links if link.entry.keys.get("parent") is not None)
    return InvalidError([Fault((*child.path, "parent"), f"these entities form a cycle: {names}; break it")])
