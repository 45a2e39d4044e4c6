"""The components of a hierarchy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from ...ecs import Component, Entity, InvalidValueError, Quaternion, RigidBody, Transform, Vec3, World, field
from ...ecs.fields.component import Rows
from ...ecs.fields.declaration import special
from ...geometry.values.validation import LONGEST
from ..colliders.collider import Collider
from ..colliders.parts import compound_of
from .tree import descendants, generations, lineage, root_row


class Parent(Component):
    """Fixes the entity to another. It follows that one's motion, and its collider and mass join that body.

    With neither `position` nor `rotation`, it stays where it is.
    """

    ecs_key: ClassVar = "polhode.parent"
    requires: ClassVar = (Transform,)

    entity: Entity = special(constant=True, doc="The parent.")
    position: Vec3 | None = field(
        None, at_least=-LONGEST, at_most=LONGEST, doc="In the parent's frame, in m."
    )
    rotation: Quaternion | None = field(None, doc="In the parent's frame.")

    _dynamic: bool = False  # its own body is dynamic, and is kinematic only while it is a child
    _as_built: bool = False  # it is made together with its parent, so it brings no momentum

    def ecs_check_world(self, world: World, rows: Rows) -> None:
        parent = self.entity
        if not parent.alive:
            raise InvalidValueError(f"{parent} has been despawned", "Parent", "entity")
        # During a stage, an entity that has just been spawned is still waiting for its components.
        if not (world.storage.deferring or Transform in parent):
            raise InvalidValueError(f"{parent} has no transform to follow", "Parent", "entity")
        if isinstance(rows, int):
            links = world.storage.store(Parent)
            if rows in (above := [*lineage(links, parent.row)]):
                names = [str(world.storage.entity_at(row)) for row in (rows, *above[: above.index(rows) + 1])]
                raise InvalidValueError(f"would make a cycle: {' -> '.join(names)}", "Parent", "entity")
            if _is_dynamic(root_of(parent)):
                _check_movable(world, [rows, *descendants(links, rows)])

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        if (
            (collider := sibling(Collider)) is not None
            and self.entity is not None  # it is between two parents
            and self.entity.alive
            and _is_dynamic(root_of(self.entity))
        ):
            compound_of(list(collider.parts)).for_dynamic_body.mass_properties  # noqa: B018 - it may raise


class Root(Component):
    """On the top entity of a hierarchy."""

    ecs_key: ClassVar = "polhode.root"

    _center: Vec3 | None = None  # of mass, when it was last weighed
    # What its `RigidBody` was given, which is kept here while the mass of other bodies is added to it.
    _given_mass: tuple[float, ...] | None = None
    _given_center: tuple[float, ...] | None = None
    _given_inertia: tuple[float, ...] | None = None

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        view, body = self.ecs_view, sibling(RigidBody)
        if view is not None and body is not None and body.kind == "dynamic":
            _check_movable(view.world, descendants(view.world.storage.store(Parent), view.rows))


def root_of(entity: Entity) -> Entity:
    """Its topmost ancestor, which has the body that it is part of; or itself, if it has no parent."""
    storage = entity.world.storage
    return storage.entity_at(root_row(storage.store(Parent), entity.row))


def children_of(entity: Entity) -> list[Entity]:
    """The entities whose parent it is, in the order of their slots."""
    storage = entity.world.storage
    return [storage.entity_at(int(row)) for row in next(generations(storage.store(Parent), entity.row), ())]


def link_as_built(parent: Entity, position: Any, rotation: Any) -> Parent:
    """For an entity that is made together with its parent, whose velocities then stay as they were given."""
    link = Parent(parent, position, rotation)
    link.ecs_values["_as_built"] = True
    return link


def _is_dynamic(entity: Entity) -> bool:
    return RigidBody in entity and entity[RigidBody].kind == "dynamic"


def _check_movable(world: World, rows: list[int]) -> None:
    """Raise ValueError unless these entities' colliders can be part of a dynamic body."""
    for row in rows:
        try:
            if compound := world.storage.shared[world.storage.columns(Collider)["_compound"].item(row)]:
                compound.for_dynamic_body.mass_properties  # noqa: B018 - it may raise
        except ValueError as error:
            raise ValueError(
                f"{world.storage.entity_at(row)} cannot be part of a dynamic body: {error}"
            ) from None
