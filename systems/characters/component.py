"""A character: a capsule that is moved by rules made for walking."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from ...ecs import Component, Entity, RigidBody, Vec3, World, field
from ...ecs.fields.component import ADDED, Rows
from ...ecs.fields.declaration import special
from ...geometry import Capsule
from ...geometry.values.validation import FASTEST
from ..colliders.collider import Collider

_SIZES: dict[str, Any] = {"at_least": 1e-3, "at_most": 1e3}  # m
_VELOCITIES: dict[str, Any] = {"at_least": -FASTEST, "at_most": FASTEST}
_UPRIGHT: Any = ("rx", "ry", "rz")


class Character(Component):
    """A capsule that walks, jumps and climbs steps. Its transform is its centre, and its own y is up."""

    ecs_not_in_levels: ClassVar = ("grounded", "ground", "ground_normal")

    radius: float = field(0.3, **_SIZES, doc="In m.")
    height: float = field(1.8, **_SIZES, doc="From end to end, in m. It grows once there is head room.")
    step_height: float = field(
        0.3, at_least=0, at_most=1e3, doc="The highest ledge that it walks onto, in m."
    )
    max_slope: float = field(
        math.pi / 4,
        at_least=0,
        at_most=1.56,
        angle=True,
        doc="The steepest ground that it stands on and climbs.",
    )
    velocity: Vec3 = field(
        (0.0, 0.0, 0.0),
        **_VELOCITIES,
        doc="The wanted walk over the ground, in m/s. The part along up is ignored.",
    )
    jump: float = field(
        0.0,
        at_least=0,
        at_most=FASTEST,
        doc="A take-off speed in m/s, for the next tick only and from the ground.",
    )
    mass: float = field(80.0, at_least=1e-6, at_most=1e12, doc="In kg. Its rigid body takes it.")
    push_force: float = field(
        600.0, at_least=0, doc="The hardest that it pushes, pulls or resists a body, in N."
    )
    free_velocity: Vec3 = field(
        (0.0, 0.0, 0.0),
        **_VELOCITIES,
        doc="Its velocity besides the walk: the ground's, or that of its flight.",
    )
    grounded: bool = field(False, doc="Set by each tick: whether it stands on something.")
    ground: Entity | None = field(None, doc="Set by each tick: what it stands on.")
    ground_normal: Vec3 = field(
        (0.0, 0.0, 0.0), doc="Set by each tick: the normal there, or zero in the air."
    )
    traction: float = field(
        0.5,
        at_least=0,
        at_most=1e6,
        doc="The friction coefficient of its feet, against knock-back, wind and water.",
    )

    # What the last tick left.
    _load: float = 0.0  # N, on the ground
    _walk: Vec3 = (0.0, 0.0, 0.0)  # m/s that it wanted
    _planned: Vec3 = (0.0, 0.0, 0.0)  # m/s that its body was given
    _recorded: Vec3 = (0.0, 0.0, 0.0)  # `free_velocity`, which may have been written since
    _slip: Vec3 = (0.0, 0.0, 0.0)  # the level part of that which came from being pushed
    _carry: Vec3 = (0.0, 0.0, 0.0)  # m/s, of what it last stood on or flew into
    _spin: Vec3 = (0.0, 0.0, 0.0)  # rad/s, with its ground
    _acceleration: Vec3 = (0.0, 0.0, 0.0)  # m/s², by the forces on it besides gravity
    _hold: Vec3 = (0.0, 0.0, 0.0)  # m/s², with which it stands against a steady load
    _loaded: bool = False  # it has a joint, or a dynamic body pushed it
    _pressed: bool = False  # it was pushed through its skin, against something that cannot give way
    # For drawing. A zero quaternion means unknown.
    _last_position: Vec3 = special((0.0, 0.0, 0.0), transient=True)
    _last_rotation: Annotated[Any, (4,)] = special((0.0, 0.0, 0.0, 0.0), transient=True)

    def validate(self) -> None:
        if self.height < 2 * self.radius:
            raise ValueError(
                f"height is from end to end, so it must be at least twice the radius ({2 * self.radius:g}), "
                f"not {self.height:g}"
            )

    def ecs_companions(self) -> tuple[Component, ...]:
        return RigidBody(mass=self.mass, lock=_UPRIGHT), Collider(Capsule(self.radius, self.height))

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        body, collider = sibling(RigidBody), sibling(Collider)
        if body is not None and body.kind == "static":
            raise ValueError("a character's rigid body cannot be static")
        if collider is not None and not isinstance(collider.parts[0].shape, Capsule):
            raise ValueError("a character's collider must begin with its capsule; leave it out to get one")

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        if what == "free_velocity":
            world.storage.columns(cls)["grounded"][rows] = False
        elif what in (ADDED, "mass"):
            for row in np.atleast_1d(rows).tolist():
                entity = world.storage.entity_at(row)
                fit_body(entity)
                if what == ADDED:
                    fit_collider(entity)


def fit_body(entity: Entity) -> None:
    """Make its rigid body dynamic, of the character's mass, and unable to turn."""
    body, mass = entity.get(RigidBody), entity[Character].mass
    if body is None:
        return
    if body.kind != "dynamic":
        body.velocity, body.kind = (0.0, 0.0, 0.0), "dynamic"
    if body.mass != mass:
        body.mass = mass
    if missing := [axis for axis in _UPRIGHT if axis not in body.lock]:
        body.lock = (*body.lock, *missing)


def fit_collider(entity: Entity) -> None:
    """Give its capsule the character's size."""
    character, collider = entity[Character], entity.get(Collider)
    capsule = Capsule(character.radius, character.height)
    if collider is not None and collider.parts[0].shape != capsule:
        collider.parts = replace(collider.parts[0], shape=capsule), *collider.parts[1:]
