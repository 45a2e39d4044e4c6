"""Colliders and materials as levels write them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from ...systems import Collider, Material, Part
from ...systems.colliders.materials import MIXES
from ..yaml.problems import KeyPath, describe, suggest
from ..yaml.typed import as_one_of
from .poses import pose_keys
from .shapes import SHAPE_KEYS, ShapeStore
from .validators import (
    VECTOR,
    Choice,
    Either,
    Fault,
    Flag,
    InvalidError,
    Key,
    Many,
    Number,
    Record,
    Schema,
    Text,
    Validator,
    built,
    omission,
)

_INDEX = Number(whole=True, at_least=0)
MATERIAL = Record(
    {
        "density": Key(Number(above=0), "In kg/m³.", Part.density),
        "friction": Key(Number(at_least=0), "Coulomb's coefficient.", Part.friction),
        "restitution": Key(
            Number(at_least=0, at_most=1), "The share of its speed that a bounce returns.", Part.restitution
        ),
        "friction_mix": Key(
            Choice(MIXES), "The later of two surfaces' rules is used; with none, geometric_mean."
        ),
        "restitution_mix": Key(Choice(MIXES), "Likewise; with none, max."),
        "rolling_friction": Key(
            Number(at_least=0),
            "The c of the torque c·N·r; two surfaces use the larger.",
            Part.rolling_friction,
        ),
        "surface_velocity": Key(VECTOR, "Makes a conveyor; in the world, m/s.", [0, 0, 0]),
        "sensor": Key(Flag(), "Reports what overlaps it, and pushes nothing.", Part.sensor),
        "sees_sensors": Key(Flag(), "As a sensor, it reports other sensors too.", Part.sees_sensors),
        "one_way": Key(Flag(), "It is solid only from its own +y side.", Part.one_way),
        "layer": Key(Many(Text()), "Any name, or several.", Part.layer),
        "collides_with": Key(Many(Text()), "The layers that it meets, if they meet its own; by default all."),
    },
    doc="Keys that colliders share by naming the material.",
)
PART_KEYS = {
    "shape": Key(Choice(SHAPE_KEYS), "Each shape has keys of its own.", required=True),
    **pose_keys("the entity's frame"),
    "material": Key(Text(), "The name of one of the level's materials; the collider's own keys override it."),
    **MATERIAL.keys,
    "materials": Key(Many(Text()), "The names of the materials of a mesh's or a heightfield's triangles."),
    "triangle_materials": Key(
        Either(Many(_INDEX), Many(Many(_INDEX))),
        "A place in materials, counted from 0, for each triangle; or rows of a heightfield's cells.",
    ),
}
_PARTS = {shape: Record(PART_KEYS | keys) for shape, keys in SHAPE_KEYS.items()}
_ANY_SHAPE_KEYS = {
    name: key._replace(required=False) for keys in SHAPE_KEYS.values() for name, key in keys.items()
}


Body = Literal["not dynamic", "weighed", "given a mass"]
"""What a collider's entity asks of its shapes."""


class ColliderValidator(Validator):
    wanted = "a mapping with a shape, or a list of those for a compound"

    def __init__(self, materials: Mapping[str, dict[str, Any]], shapes: ShapeStore, body: Body) -> None:
        self.materials, self.shapes, self.body = materials, shapes, body

    def read(self, value: Any) -> Collider:
        if not isinstance(value, list):
            return built(lambda: Collider([self._part(value)]), {})
        if not value:
            raise self.refuse(value)
        parts, faults = [], []
        for index, item in enumerate(value):
            try:
                parts.append(self._part(item))
            except InvalidError as error:
                faults += error.under(index)
        if faults:
            raise InvalidError(faults)
        return built(lambda: Collider(parts), {})

    def _part(self, value: Any) -> Part:
        if not isinstance(value, dict):
            raise self.refuse(value, "write it like {shape: sphere, radius: 0.5}")
        kind = as_one_of(value.get("shape"), _PARTS)
        if not isinstance(kind, str) or kind not in _PARTS:
            Record(PART_KEYS).read({key: item for key, item in value.items() if key not in _ANY_SHAPE_KEYS})
            raise InvalidError([omission("'shape' is missing")])
        faults: list[Fault] = []
        try:
            keys = _PARTS[kind].read(value)
        except InvalidError as error:
            keys, faults = {}, [_of_another_shape(fault, kind) for fault in error.faults]
        material = as_one_of(value.get("material"), self.materials)
        named: dict[KeyPath, Any] = {
            ("materials", k): name for k, name in enumerate(keys.get("materials", ()))
        }
        for path, name in ({("material",): material} | named).items():
            if isinstance(name, str | int) and str(name) not in self.materials:
                message = f"unknown material {describe(name)}; {suggest(str(name), self.materials)}"
                faults.append(Fault(path, message))
        if faults:
            raise InvalidError(faults)
        del keys["shape"]
        surface: dict[str, Any] = {}
        if keys.pop("material", None) is not None:
            surface = self.materials[str(material)] | {"material": str(material)}
        if named:
            keys["materials"] = [self._material(name, surface | keys) for name in named.values()]
        sizes = {name: keys.pop(name) for name in SHAPE_KEYS[kind] if name in keys}
        weighs = self.body != "not dynamic" and not (surface | keys).get("sensor")
        shape = self.shapes.shape(kind, sizes, dynamic=weighs, mass_given=self.body == "given a mass")
        return built(lambda **given: Part(shape, **surface | given), keys)

    def _material(self, name: str, part: dict[str, Any]) -> Material:
        """What the level's material leaves unsaid is as the part has it."""
        keys = part | self.materials[name]
        surface = {key: keys[key] for key in Material.__dataclass_fields__ if key in keys}
        return built(lambda **given: Material(name, **given), surface)

    def schema(self) -> Schema:
        part = Record(PART_KEYS).schema()
        part["properties"] |= {name: {} for name in _ANY_SHAPE_KEYS}
        others = dict.fromkeys(PART_KEYS, True)
        part["allOf"] = [
            {
                "if": {"properties": {"shape": {"const": shape}}, "required": ["shape"]},
                "then": {
                    "properties": others | Record(keys).schema()["properties"],
                    "additionalProperties": False,
                },
            }
            for shape, keys in SHAPE_KEYS.items()
        ]
        return {"anyOf": [part, {"type": "array", "items": part, "minItems": 1}]}


def _of_another_shape(fault: Fault, kind: str) -> Fault:
    key = fault.path[0] if len(fault.path) == 1 else None
    if key not in _ANY_SHAPE_KEYS or key in SHAPE_KEYS[kind]:
        return fault
    return fault._replace(
        message=f"this {kind} has no {key}; it takes {', '.join(SHAPE_KEYS[kind]) or 'no sizes'}"
    )
