"""Makes one body of a hierarchy, and takes bodies in and out of it with their momentum."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...ecs import Component, RigidBody, Transform, World
from ...ecs.body.dynamics import DYNAMIC, KINEMATIC, STATIC
from ...ecs.body.rigid_body import LIGHTEST, set_mass_source
from ...geometry import MassProperties
from ...kernels.vectors import Vec, as_array, cross, rotate, vec
from ..colliders.collider import Collider
from ..colliders.merged import MergedCollider
from .component import Parent, Root
from .merging import (
    GIVEN,
    given,
    groups,
    has_dynamic_body,
    is_held_body,
    merged_compound,
    own_compound,
    shape_mass,
    takes_part,
    total_mass,
)
from .tree import Pose, descendants, lineage, pose_in, poses_within, root_row


class Motion(NamedTuple):
    """A rigid motion, by the velocity of one point."""

    point: Vec
    velocity: Vec
    spin: Vec


def motion_of(world: World, row: int) -> Motion | None:
    """Of a root's body, or None if that cannot move."""
    bodies = world.storage.store(RigidBody)
    if not bodies.present[row] or bodies.columns["kind"][row] == STATIC:
        return None
    # An edit of its own collider has moved its centre of mass already, and kept the velocity.
    center, body = world.storage.columns(Root)["_center"][row], world.storage.entity_at(row)[RigidBody]
    center = vec(bodies.columns["_center"][row] if np.isnan(center[0]) else center)
    position, rotation = pose_in(world.storage.columns(Transform), row)
    return Motion(position + rotate(rotation, center), vec(body.velocity), vec(body.angular_velocity))


def set_motion(world: World, row: int, motion: Motion) -> None:
    body = world.storage.entity_at(row)[RigidBody]
    body.velocity = as_array(motion.velocity + cross(motion.spin, vec(body.world_center) - motion.point))
    body.angular_velocity = as_array(motion.spin)


def set_kind(world: World, row: int, kind: int) -> None:
    world.storage.columns(RigidBody)["kind"][row] = kind
    world.storage.store(RigidBody).notify(row, "kind")


def hold(world: World, row: int) -> None:
    """Keep a child's own dynamic body from moving by itself."""
    if has_dynamic_body(world, row):
        world.storage.columns(Parent)["_dynamic"][row] = True
        set_kind(world, row, KINEMATIC)


def _ensure(world: World, kind: type[Component], row: int, *, wanted: bool = True) -> None:
    """At once, even within a stage: these components are the hierarchy's own."""
    store = world.storage.store(kind)
    if wanted and not store.present[row]:
        store.put(row, {})
    elif store.present[row] and not wanted:
        store.drop(row)


def _collide_as(world: World, row: int, key: int | None) -> None:
    """`key` is that of a compound, 0 for nothing, or None for its own collider."""
    merged = world.storage.store(MergedCollider)
    if key != (merged.columns["_compound"].item(row) if merged.present[row] else None):
        _ensure(world, MergedCollider, row, wanted=key is not None)
        merged.columns["_compound"][row] = key or 0
        merged.notify(row, "_compound")
        world.storage.store(Collider).notify(row, "_compound")


def _set_mass(world: World, row: int, shape: MassProperties | None, *, whole: bool) -> None:
    """With `whole`, that is the final answer, so what the body was given is put aside."""
    body, kept = world.storage.columns(RigidBody), world.storage.columns(Root)
    for name in GIVEN:
        key = body[name][row] or kept[name][row]
        body[name][row], kept[name][row] = (0, key) if whole else (key, 0)
    set_mass_source(world, row, "_shape_mass", [shape])
    world.storage.store(RigidBody).notify(row, "center_of_mass")


def dissolve(world: World, row: int) -> None:
    """Make a root a body of its own collider alone, as it becomes a child or loses its last one."""
    if world.storage.store(Root).present[row]:
        if world.storage.store(RigidBody).present[row]:
            own = own_compound(world, row)
            dynamic = own is not None and has_dynamic_body(world, row)
            shape = own.mass_properties if own and dynamic else None
            _set_mass(world, row, shape, whole=False)
        _collide_as(world, row, None)
        _ensure(world, Root, row, wanted=False)


def mark_members(world: World, root: int, rows: list[int]) -> None:
    """Have these descendants collide as part of the root's body, or by themselves if it cannot move."""
    bodies = world.storage.store(RigidBody)
    moves = bodies.present[root] and bodies.columns["kind"][root] != STATIC
    _ensure(world, Root, root)
    for row in rows:
        _collide_as(world, row, 0 if moves else None)


def rebuild(world: World, root: int, *, keep_velocity: bool = False) -> None:
    """Update a root's collider and mass. It keeps its rigid motion, or else its centre's velocity."""
    links, motion = world.storage.store(Parent), motion_of(world, root)
    if not (members := descendants(links, root)):
        dissolve(world, root)
        _collide_as(world, root, None)
    else:
        mark_members(world, root, members)
        poses, dynamic = poses_within(links, root) if motion else {}, has_dynamic_body(world, root)
        compound = merged_compound(world, poses, dynamic=dynamic)
        _collide_as(world, root, compound and world.storage.shared.keep(compound))
        world.storage.columns(Root)["_center"][root] = np.nan
        if dynamic:
            whole = any(is_held_body(world, row) for row in members)
            shape = total_mass(world, poses) if whole else compound and compound.mass_properties
            _set_mass(world, root, shape, whole=whole)
            world.storage.columns(Root)["_center"][root] = world.storage.columns(RigidBody)["_center"][root]
    if motion and has_dynamic_body(world, root) and not keep_velocity:
        set_motion(world, root, motion)


def matters(world: World, rows: list[int]) -> bool:
    """Whether any of them adds parts or mass."""
    return any(takes_part(world, row) or is_held_body(world, row) for row in rows)


def momenta(world: World, row: int) -> tuple[Vec, Vec, Vec]:
    """A dynamic body's centre of mass, P and L."""
    body = world.storage.entity_at(row)[RigidBody]
    return vec(body.world_center), vec(body.momentum), vec(body.angular_momentum)


def share_momenta(world: World, root: int, pieces: list[tuple[Vec, Vec, Vec]]) -> None:
    """Give a body the sum of these, as after a collision in which they all stick."""
    body = world.storage.entity_at(root)[RigidBody]
    center, linear, angular = vec(body.world_center), Vec(0.0, 0.0, 0.0), Vec(0.0, 0.0, 0.0)
    for point, momentum, about_itself in pieces:
        linear, angular = linear + momentum, angular + about_itself + cross(point - center, momentum)
    body.momentum, body.angular_momentum = as_array(linear), as_array(angular)


class Departure(NamedTuple):
    """What is known of a child just before it loses its parent."""

    root: int
    motion: Motion | None
    was_dynamic: bool
    becomes_body: bool  # it has none, and is a piece of a dynamic one
    owner: int  # the body whose given mass covers its parts
    share: float  # of that mass, or 0 if none was given


def departure(world: World, row: int) -> Departure:
    links = world.storage.store(Parent)
    root, held = root_row(links, row), is_held_body(world, row)
    bare = not world.storage.store(RigidBody).present[row]
    becomes_body = bare and has_dynamic_body(world, root) and matters(world, [row, *descendants(links, row)])
    owner, share = next((r for r in lineage(links, row) if is_held_body(world, r)), root), 0.0
    if becomes_body and given(world, owner)[0]:
        piece, whole = (_own_shape_mass(world, each) for each in (row, owner))
        share = piece.mass / whole.mass if piece and whole else 0.0
    return Departure(root, motion_of(world, root), held, becomes_body, owner, share)


def _own_shape_mass(world: World, row: int) -> MassProperties | None:
    poses: dict[int, Pose] = poses_within(world.storage.store(Parent), row)
    return shape_mass(world, groups(world, poses)[row])


def release(world: World, row: int, left: Departure) -> None:
    """Make a former child a body that goes on as it moved."""
    entity, mass = world.storage.entity_at(row), None
    if left.share:
        (whole,) = given(world, left.owner)[0]
        mass, rest = max(whole * left.share, LIGHTEST), whole * (1 - left.share)
        kept: Any = world.storage.columns(RigidBody)["_given_mass"]
        kept[left.owner] = world.storage.shared.keep((rest if rest > LIGHTEST else whole,))
    if left.becomes_body and RigidBody not in entity:
        entity.add(RigidBody(mass=mass))
    elif left.was_dynamic and RigidBody in entity:
        set_kind(world, row, DYNAMIC)
    rebuild(world, row)
    if motion_of(world, row):
        set_motion(world, row, left.motion or Motion(*[Vec(0.0, 0.0, 0.0)] * 3))
