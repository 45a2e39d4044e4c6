"""What a collider is made of: shapes, each with a place, a material and a layer."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...geometry import MassProperties, Mesh, Shape
from ...geometry.mass.properties import DEFAULT_DENSITY
from ...geometry.shapes.mesh import in_pieces
from ...geometry.shapes.primitive import primitive_of
from ...geometry.values.validation import LONGEST, Bounds, Floats, number, positive, unit_quaternion, vector
from ...geometry.values.value import Value

_ORIGIN = (0.0, 0.0, 0.0)
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_COEFFICIENT = Bounds(at_least=0, at_most=LONGEST)
_FRACTION = Bounds(at_least=0, at_most=1)
_REMEMBERED = 256
_recent: dict[tuple[Any, ...], Compound] = {}


@dataclass(frozen=True, eq=False)
class Part(Value):
    """One shape of a collider.

    `position` and `rotation` (a quaternion [x, y, z, w]) place it in the entity's frame. `density` is in
    kg/m³. `rolling_friction` is c of the resisting torque c·N·r. `surface_velocity`, in world space, makes
    a conveyor. A `sensor` reports what overlaps it and pushes nothing. Two parts meet when each one's `layer`
    is among the other's `collides_with`, None being every layer.
    """

    shape: Shape
    """Its geometry."""
    _: KW_ONLY
    position: Sequence[float] | Floats = _ORIGIN
    """In the entity's frame, in m."""
    rotation: Sequence[float] | Floats = _UNTURNED
    """A quaternion, in the entity's frame."""
    density: float = DEFAULT_DENSITY
    """In kg/m³."""
    friction: float = 0.5
    """Coulomb's coefficient μ."""
    restitution: float = 0.0
    """The share of the approach speed that a bounce returns, from 0 to 1."""
    rolling_friction: float = 0.0
    """c of the resisting torque c·N·r."""
    surface_velocity: Sequence[float] | Floats = _ORIGIN
    """Of a conveyor's surface, in world space, in m/s."""
    sensor: bool = False
    """Whether it only reports overlaps."""
    layer: str = "default"
    """The name of its collision layer."""
    collides_with: Iterable[str] | None = None
    """The layers that it meets; None for all."""

    def __post_init__(self) -> None:
        if not isinstance(self.shape, Shape):
            raise ValueError(f"shape must be a shape, such as Sphere(0.5), not {reprlib.repr(self.shape)}")
        if not isinstance(self.sensor, bool | np.bool_):
            raise ValueError(f"sensor must be true or false, not {reprlib.repr(self.sensor)}")
        vars(self).update(
            position=_vector("position", self.position),
            rotation=_UNTURNED if self.rotation is _UNTURNED else unit_quaternion(self.rotation),
            density=positive("density", self.density),
            friction=number("friction", self.friction, _COEFFICIENT),
            restitution=number("restitution", self.restitution, _FRACTION),
            rolling_friction=number("rolling_friction", self.rolling_friction, _COEFFICIENT),
            surface_velocity=_vector("surface_velocity", self.surface_velocity),
            sensor=bool(self.sensor),
            layer=_layer("layer", self.layer),
            collides_with=_layers(self.collides_with),
        )

    def mass_properties(self) -> MassProperties:
        """In the entity's frame."""
        mass = self.shape.mass_properties(self.density)
        if self.rotation != _UNTURNED:
            mass = mass.rotated(self.rotation)
        return mass if self.position == _ORIGIN else mass.translated(self.position)


@dataclass(frozen=True, eq=False, init=False)
class Compound(Value):
    """All the parts of one collider."""

    parts: tuple[Part, ...]

    def __init__(self, parts: Iterable[Part]) -> None:
        parts = tuple(parts)
        if not parts:
            raise ValueError("a collider needs at least one part")
        for part in parts:
            if not isinstance(part, Part):
                raise ValueError(f"each part must be a Part, not {reprlib.repr(part)}")
        vars(self).update(parts=parts)

    @cached_property
    def mass_properties(self) -> MassProperties:
        """In the entity's frame. Sensors weigh nothing, unless there is nothing else.

        Raises ValueError for a plane, a heightfield or an open mesh.
        """
        weighed = [part for part in self.parts if not part.sensor] or self.parts
        return MassProperties.combined(part.mass_properties() for part in weighed)

    @cached_property
    def layer_names(self) -> frozenset[str]:
        """The layers that its parts are on or collide with."""
        return frozenset(name for part in self.parts for name in (part.layer, *(part.collides_with or ())))

    @cached_property
    def for_dynamic_body(self) -> Compound:
        """With its meshes cut into convex pieces. Raises ValueError if a part encloses no finite volume."""
        for part in self.parts:
            if type(part.shape).mass_properties is Shape.mass_properties:
                part.shape.mass_properties()
        if not any(isinstance(part.shape, Mesh) and not part.shape.pieces for part in self.parts):
            return self
        return Compound(
            replace(part, shape=in_pieces(part.shape)) if isinstance(part.shape, Mesh) else part
            for part in self.parts
        )


def compound_of(parts: list[Part]) -> Compound:
    """Equal colliders of one simple shape share a compound, so it is hashed and weighed only once."""
    part = parts[0] if len(parts) == 1 else None
    if type(part) is not Part or primitive_of(part.shape) is None:
        return Compound(parts)
    values: Any = (part.shape, part)
    content = [getattr(value, name) for value in values for name in value.__dataclass_fields__]
    key = (type(part.shape), *(item for item in content if item is not part.shape))
    if len(_recent) >= _REMEMBERED:
        _recent.clear()
    return _recent.get(key) or _recent.setdefault(key, Compound(parts))


def _vector(field: str, value: Any) -> tuple[float, ...]:
    return _ORIGIN if value is _ORIGIN else vector(field, value)


def _layer(field: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{field} must be a layer's name, not {reprlib.repr(value)}")
    return str(value)


def _layers(value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    return tuple(sorted({_layer("each of collides_with", name) for name in names}))
