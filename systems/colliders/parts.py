"""What a collider is made of: shapes, each with a place, a material and a layer."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import Heightfield, MassProperties, Mesh, Shape
from ...geometry.mass.properties import DEFAULT_DENSITY
from ...geometry.shapes.heightfield import solid_cells
from ...geometry.shapes.mesh import in_pieces
from ...geometry.shapes.primitive import primitive_of
from ...geometry.values.validation import Floats, frozen, numeric_array, positive, unit_quaternion, vector
from ...geometry.values.value import RARELY_SET, Value
from .materials import STILL, Material, Mix, checked_surface, material_name

_ORIGIN = (0.0, 0.0, 0.0)
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_REMEMBERED = 256
_recent: dict[tuple[Any, ...], Compound] = {}


@dataclass(frozen=True, eq=False)
class Part(Value):
    """One shape of a collider.

    `position` and `rotation` (a quaternion [x, y, z, w]) place it in the entity's frame. `density` is in
    kg/m³. `rolling_friction` is c of the resisting torque c·N·r. `surface_velocity`, in world space, makes
    a conveyor. A `sensor` reports what overlaps it and pushes nothing. Two parts meet when each has a `layer`
    among the other's `collides_with`, None being every layer.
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
    surface_velocity: Sequence[float] | Floats = STILL
    """Of a conveyor's surface, in world space, in m/s."""
    sensor: bool = False
    """Whether it only reports overlaps."""
    layer: str | Iterable[str] = "default"
    """The name of its collision layer, or of several."""
    collides_with: Iterable[str] | None = None
    """The layers that it meets; None for all."""
    material: str | None = field(default=None, metadata=RARELY_SET)
    """A name for its surface, which hits and events give."""
    friction_mix: Mix | None = field(default=None, metadata=RARELY_SET)
    """How its friction mixes with another surface's. If neither says, by the geometric mean."""
    restitution_mix: Mix | None = field(default=None, metadata=RARELY_SET)
    """How its restitution does. If neither says, the larger is used."""
    one_way: bool = field(default=False, metadata=RARELY_SET)
    """Whether it is solid only from its own +y side."""
    sees_sensors: bool = field(default=False, metadata=RARELY_SET)
    """Whether, as a sensor, it reports other sensors too."""
    materials: Iterable[Material] = field(default=(), metadata=RARELY_SET)
    """Of a mesh's or a heightfield's triangles, in place of its own surface."""
    triangle_materials: ArrayLike | None = field(default=None, metadata=RARELY_SET)
    """An index into `materials` for each of the shape's `triangles`, or rows of a heightfield's cells."""

    def __post_init__(self) -> None:
        if not isinstance(self.shape, Shape):
            raise ValueError(f"shape must be a shape, such as Sphere(0.5), not {reprlib.repr(self.shape)}")
        if self.materials != () or self.triangle_materials is not None:
            vars(self).update(_checked_triangles(self))
        vars(self).update(
            checked_surface(self),
            position=_vector("position", self.position),
            rotation=_UNTURNED if self.rotation is _UNTURNED else unit_quaternion(self.rotation),
            density=positive("density", self.density),
            sensor=_flag("sensor", self.sensor),
            one_way=_flag("one_way", self.one_way),
            sees_sensors=_flag("sees_sensors", self.sees_sensors),
            layer=_own_layers(self.layer),
            collides_with=_layers("each of collides_with", self.collides_with),
            material=None if self.material is None else material_name("material", self.material),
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
        return frozenset(
            name for part in self.parts for name in (*layers_of(part), *(part.collides_with or ()))
        )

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


def layers_of(part: Part) -> Iterable[str]:
    return (part.layer,) if isinstance(part.layer, str) else part.layer


def _checked_triangles(part: Part) -> dict[str, Any]:
    shape = part.shape
    if not isinstance(shape, Mesh | Heightfield):
        raise ValueError("materials and triangle_materials are for a mesh or a heightfield")
    materials = tuple(part.materials) if isinstance(part.materials, Iterable) else (None,)
    if not all(isinstance(material, Material) for material in materials):
        raise ValueError(f"materials must be a list of Material, not {reprlib.repr(part.materials)}")
    if not materials or part.triangle_materials is None:
        raise ValueError("materials and triangle_materials go together: give both")
    chosen = numeric_array("triangle_materials", part.triangle_materials, "whole numbers", "iub")
    wanted = f"one number for each of the shape's {len(shape.triangles)} triangles"
    if isinstance(shape, Heightfield):
        cells = solid_cells(shape)
        wanted += f", or {len(cells)} rows of {cells.shape[1]}, one for each cell"
        chosen = np.repeat(chosen[cells], 2) if chosen.shape == cells.shape else chosen
    if chosen.shape != (len(shape.triangles),):
        raise ValueError(f"triangle_materials must be {wanted}, not {'×'.join(map(str, chosen.shape)) or 1}")
    for index in (int(chosen.min()), int(chosen.max())):
        if not 0 <= index < len(materials):
            raise ValueError(
                f"triangle_materials must count from 0 to {len(materials) - 1}, but holds {index}"
            )
    return {"materials": materials, "triangle_materials": frozen(chosen.astype(np.int32))}


def _flag(key: str, value: Any) -> bool:
    if value is not False and not isinstance(value, bool | np.bool_):
        raise ValueError(f"{key} must be true or false, not {reprlib.repr(value)}")
    return bool(value)


def _vector(key: str, value: Any) -> tuple[float, ...]:
    return _ORIGIN if value is _ORIGIN else vector(key, value)


def _layer(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{key} must be a layer's name, not {reprlib.repr(value)}")
    return str(value)


def _own_layers(value: Any) -> str | tuple[str, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return _layer("layer", value)
    if not (names := _layers("layer", value)):
        raise ValueError("layer must name at least one layer")
    return names if len(names) > 1 else min(names)


def _layers(key: str, value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    names = value if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    return tuple(sorted({_layer(key, name) for name in names}))
