"""Components that keep particular entities from colliding."""

from __future__ import annotations

from ...ecs import Component, Entity, field
from ...ecs.fields.declaration import special


class CollisionGroup(Component):
    """The entity meets neither the group's owner nor the other entities that name that owner."""

    owner: Entity = field(doc="Any entity, which stands for the group. In a prefab, `..` is each copy's own.")


class IgnoreCollision(Component):
    """Two entities do not meet. For more pairs than one, put each on an entity of its own, as with joints."""

    other: Entity = special(constant=True, doc="One of the two.")
    entity: Entity | None = special(None, constant=True, doc="The second; by default, the one that has this.")
