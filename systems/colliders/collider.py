"""The shape of an entity."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...ecs import Component, RigidBody, Transform, World
from ...ecs.body.dynamics import DYNAMIC
from ...ecs.body.rigid_body import HEAVIEST, LIGHTEST, has_given_mass, set_mass_source
from ...ecs.fields.component import ADDED, REMOVED, Rows
from ...ecs.fields.declaration import special
from ...geometry import Heightfield, MassProperties, Mesh, Plane, Shape
from .layers import LayerCount
from .parts import Compound, Part, compound_of


def _of_every_part(name: str) -> Any:
    def read(collider: Collider) -> Any:
        values = {getattr(part, name) for part in collider.parts}
        if len(values) > 1:
            raise ValueError(f"the parts of this collider differ in {name}: read collider.parts")
        return values.pop()

    def write(collider: Collider, value: Any) -> None:
        collider._edit(lambda parts: [replace(part, **{name: value}) for part in parts], name)

    return property(read, write, doc=f"The `{name}` that all the parts share. Setting it sets theirs.")


def _check_layers(world: World, rows: Rows, given: Compound | list[Compound]) -> None:
    world.storage.scratch(LayerCount).admit(Collider, given if isinstance(given, list) else [given], rows)


class Collider(Component):
    """A shape with the options of a `Part`, or several parts. Without a `RigidBody` it is static."""

    requires: ClassVar = (Transform,)
    _compound: Compound = special(structural=True, guard=_check_layers)

    def __init__(self, shape: Shape | Part | Iterable[Part], **options: Any) -> None:
        if isinstance(shape, Shape) or not isinstance(shape, Part | Iterable):
            parts = [Part(shape, **options)]
        else:
            parts = [shape] if isinstance(shape, Part) else list(shape)
            parts = [replace(part, **options) for part in Compound(parts).parts] if options else parts
        self.ecs_view, self.ecs_values = None, {"_compound": compound_of(parts)}

    @property
    def parts(self) -> tuple[Part, ...]:
        """Its shapes, each with its place and material."""
        if isinstance(self._compound, np.ndarray):
            raise TypeError("colliders are read one entity at a time: iterate over the query")
        return self._compound.parts

    @parts.setter
    def parts(self, parts: Iterable[Part]) -> None:
        self._edit(lambda _: parts, "parts")

    shape = _of_every_part("shape")
    density = _of_every_part("density")
    friction = _of_every_part("friction")
    restitution = _of_every_part("restitution")
    rolling_friction = _of_every_part("rolling_friction")
    surface_velocity = _of_every_part("surface_velocity")
    sensor = _of_every_part("sensor")
    layer = _of_every_part("layer")
    collides_with = _of_every_part("collides_with")
    material = _of_every_part("material")
    friction_mix = _of_every_part("friction_mix")
    restitution_mix = _of_every_part("restitution_mix")
    one_way = _of_every_part("one_way")
    sees_sensors = _of_every_part("sees_sensors")

    @property
    def mass_properties(self) -> MassProperties:
        """Of all the parts together, in the entity's frame."""
        return self._compound.mass_properties

    def _edit(self, change: Callable[[tuple[Part, ...]], Iterable[Part]], name: str) -> None:
        old = self._compound
        try:
            many = isinstance(old, np.ndarray)
            self._compound = [Compound(change(c.parts)) for c in old] if many else Compound(change(old.parts))  # type: ignore[assignment]
        except ValueError as error:
            raise (error if self.ecs_view is None else self.ecs_view.blame(error, name)) from None

    def ecs_copy(self) -> Component:
        return self if self.ecs_view is None else Collider(self.parts)

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        body = sibling(RigidBody)
        if body is not None and body.kind == "dynamic":
            for part in () if has_given_mass(body) else self.parts:
                if isinstance(part.shape, Mesh):
                    part.shape.decomposed()  # which refuses one that cannot be weighed
            mass = self._compound.for_dynamic_body.mass_properties.mass
            if not LIGHTEST <= mass <= HEAVIEST:
                raise ValueError(
                    f"its collider weighs {mass:g} kg, and a dynamic body may weigh from {LIGHTEST:g} to "
                    f"{HEAVIEST:g}: change its size or density"
                )

    def ecs_check_world(self, world: World, rows: Rows) -> None:
        _check_layers(world, rows, self._compound)

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        if what == REMOVED:
            if rows != world.storage.leaving and world.storage.store(RigidBody).present[rows]:
                set_mass_source(world, rows, "_shape_mass", [None])
        else:
            _weigh(world, rows, ADDED)

    @classmethod
    def ecs_setup(cls, world: World) -> None:
        world.storage.store(RigidBody).watchers.insert(0, lambda rows, what: _weigh(world, rows, what))

    def __repr__(self) -> str:
        return f"Collider({list(self.parts)})"


def _weigh(world: World, rows: Rows, what: str) -> None:
    """Hand the mass of these entities' colliders to their bodies."""
    if what not in (ADDED, "kind"):
        return
    colliders, bodies = world.storage.store(Collider), world.storage.store(RigidBody)
    for row in [rows] if isinstance(rows, int) else rows.tolist():
        if not (bodies.present[row] and colliders.present[row]):
            continue
        compound = world.storage.shared[colliders.columns["_compound"].item(row)]
        if bodies.columns["kind"][row] == DYNAMIC and compound.for_dynamic_body is not compound:
            compound = compound.for_dynamic_body
            colliders.columns["_compound"][row] = world.storage.shared.keep(compound)
            colliders.notify(row, "_compound")  # so that its convex pieces are packed
        mass = compound.mass_properties if _has_volume(compound, bodies.columns["kind"][row]) else None
        if (mass.digest if mass else 0) != bodies.columns["_shape_mass"][row]:
            set_mass_source(world, row, "_shape_mass", [mass])


def _has_volume(compound: Compound, kind: int) -> bool:
    """Scenery may be a plane or an open mesh, and a large mesh is not worth weighing if nothing pushes it."""
    return kind == DYNAMIC or not any(
        isinstance(part.shape, Plane | Mesh | Heightfield) for part in compound.parts
    )
