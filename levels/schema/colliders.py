"""Colliders and materials as levels write them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from ...systems import Collider, Part
from ..yaml.problems import describe, suggest
from ..yaml.typed import as_one_of
from .poses import pose_keys
from .shapes import SHAPE_KEYS, ShapeStore
from .validators import (
    VECTOR,
    Choice,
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

MATERIAL = Record(
    {
        "density": Key(Number(above=0), "In kg/m³.", Part.density),
        "friction": Key(Number(at_least=0), "Two surfaces mix it by the geometric mean.", Part.friction),
        "restitution": Key(Number(at_least=0, at_most=1), "Two surfaces use the larger.", Part.restitution),
        "rolling_friction": Key(
            Number(at_least=0),
            "The c of the torque c·N·r; two surfaces use the larger.",
            Part.rolling_friction,
        ),
        "surface_velocity": Key(VECTOR, "Makes a conveyor; in the world, m/s.", [0, 0, 0]),
        "sensor": Key(Flag(), "Reports what overlaps it, and pushes nothing.", Part.sensor),
        "layer": Key(Text(), "Any name.", Part.layer),
        "collides_with": Key(Many(Text()), "The layers that it meets, if they meet its own; by default all."),
    },
    doc="Keys that colliders share by naming the material.",
)
PART_KEYS = {
    "shape": Key(Choice(SHAPE_KEYS), "Each shape has keys of its own.", required=True),
    **pose_keys("the entity's frame"),
    "material": Key(Text(), "The name of one of the level's materials; the collider's own keys override it."),
    **MATERIAL.keys,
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
        if isinstance(material, str | int) and str(material) not in self.materials:
            message = f"unknown material {describe(material)}; {suggest(str(material), self.materials)}"
            faults.append(Fault(("material",), message))
        if faults:
            raise InvalidError(faults)
        del keys["shape"]
        surface = self.materials[str(material)] if keys.pop("material", None) is not None else {}
        sizes = {name: keys.pop(name) for name in SHAPE_KEYS[kind] if name in keys}
        weighs = self.body != "not dynamic" and not (surface | keys).get("sensor")
        shape = self.shapes.shape(kind, sizes, dynamic=weighs, mass_given=self.body == "given a mass")
        return built(lambda **given: Part(shape, **surface | given), keys)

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
        message=f"a {kind} has no {key}; it takes {', '.join(SHAPE_KEYS[kind]) or 'no sizes'}"
    )
