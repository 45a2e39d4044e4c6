"""A body's collider and mass, from those of its descendants.

A descendant with no dynamic body only adds parts, so a mass that the body was given covers them too.
One that has a dynamic body adds that body's mass, which in turn covers its own such descendants.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...ecs import Entity, RigidBody, World
from ...ecs.body.dynamics import DYNAMIC
from ...ecs.body.mass import mass_cells
from ...geometry import MassProperties
from ...kernels.vectors import Quat, Vec, quat, vec
from ..colliders.collider import Collider
from ..colliders.disabled import Disabled
from ..colliders.parts import Compound, Part
from .component import Parent, Root
from .tree import Pose, compose, parent_rows, poses_within, relative

GIVEN = ("_given_mass", "_given_center", "_given_inertia")


def own_compound(world: World, row: int) -> Compound | None:
    return world.storage.shared[world.storage.columns(Collider)["_compound"].item(row)]


def takes_part(world: World, row: int) -> bool:
    """Whether it has a collider that is more than a look, which a sensor that meets nothing is."""
    compound = None if world.storage.store(Disabled).present[row] else own_compound(world, row)
    return compound is not None and not all(p.sensor and p.collides_with == () for p in compound.parts)


def is_held_body(world: World, row: int) -> bool:
    return bool(world.storage.columns(Parent)["_dynamic"][row])


def has_dynamic_body(world: World, row: int) -> bool:
    bodies = world.storage.store(RigidBody)
    return bool(bodies.present[row] and bodies.columns["kind"][row] == DYNAMIC)


@lru_cache(maxsize=4096)
def _moved(compound: Compound, position: tuple[float, ...], rotation: tuple[float, ...]) -> tuple[Part, ...]:
    outer = Vec(*position), Quat(*rotation)
    poses = [compose(outer, (vec(part.position), quat(part.rotation))) for part in compound.parts]
    return tuple(
        replace(part, position=tuple(at), rotation=tuple(turn))
        for part, (at, turn) in zip(compound.parts, poses, strict=True)
    )


def merged_compound(world: World, poses: dict[int, Pose], *, dynamic: bool) -> Compound | None:
    """Of the entities at these poses, the first being the body itself."""
    parts: list[Part] = []
    for place, (row, (position, rotation)) in enumerate(poses.items()):
        if (compound := own_compound(world, row)) and (place == 0 or takes_part(world, row)):
            compound = compound.for_dynamic_body if dynamic else compound
            parts += _moved(compound, tuple(position), tuple(rotation)) if place else compound.parts
    return Compound(parts) if parts else None


def groups(world: World, poses: dict[int, Pose]) -> dict[int, dict[int, Pose]]:
    """For each body among them, the entities whose parts its mass covers, with their poses in its frame."""
    links, (top, *others) = world.storage.store(Parent), poses
    found, owners = {top: {top: poses[top]}}, {top: top}
    for row in others:
        owner = owners[row] = row if is_held_body(world, row) else owners[int(parent_rows(links, row))]
        found.setdefault(owner, {})[row] = poses[row] if owner == top else relative(poses[owner], poses[row])
    return found


def shape_mass(world: World, group: dict[int, Pose]) -> MassProperties | None:
    compound = merged_compound(world, group, dynamic=True)
    return compound and compound.mass_properties


def given(world: World, row: int) -> list[Any]:
    """The mass, centre and inertia that a body was given for itself, each or None."""
    body, kept = world.storage.columns(RigidBody), world.storage.columns(Root)
    return [world.storage.shared[body[name].item(row) or kept[name].item(row)] for name in GIVEN]


def total_mass(world: World, poses: dict[int, Pose]) -> MassProperties:
    """In the frame of the first."""
    each = []
    for row, group in groups(world, poses).items():
        mass, center, inertia = given(world, row)
        own = mass_cells(shape_mass(world, group), mass, center, inertia, True)[0]
        each.append(own.rotated(tuple(poses[row][1])).translated(tuple(poses[row][0])))
    return MassProperties.combined(each)


def part_owner(entity: Entity, part: int) -> Entity:
    """The entity whose collider has a body's part, as a hit or a contact numbers it.

    A body's own parts come first, and then those of its descendants.
    """
    world, left = entity.world, part
    for place, row in enumerate(poses_within(world.storage.store(Parent), entity.row)):
        if (compound := own_compound(world, row)) and (place == 0 or takes_part(world, row)):
            if 0 <= left < len(compound.parts):
                return world.storage.entity_at(row)
            left -= len(compound.parts)
    raise IndexError(f"{entity} has no part {part}")
