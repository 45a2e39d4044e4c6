"""Components that keep particular entities from colliding."""

from __future__ import annotations

from typing import ClassVar

from ...ecs import Component, Entity, field
from ...ecs.fields.declaration import special


class CollisionGroup(Component):
    """The entity meets neither the group's owner nor the other entities that name that owner."""

    ecs_key: ClassVar = "polhode.collision_group"

    owner: Entity = field(doc="Any entity, which stands for the group. In a prefab, `..` is each copy's own.")


class IgnoreCollision(Component):
    """Two entities do not meet. For more pairs than one, put each on an entity of its own, as with joints."""

    ecs_key: ClassVar = "polhode.ignore_collision"

    other: Entity = special(constant=True, doc="One of the two.")
    entity: Entity | None = special(None, constant=True, doc="The second; by default, the one that has this.")
