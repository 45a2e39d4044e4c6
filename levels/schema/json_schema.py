"""The JSON Schema of levels, for editors."""

from __future__ import annotations

from typing import Any

from ...ecs import App
from ...systems import Collider
from .colliders import MATERIAL, ColliderValidator
from .components import settings_validator, summary, validator_of
from .expect import EXPECTATION
from .flat import flat_forms
from .sections import FORMAT, REPEAT
from .shapes import ShapeStore
from .training import TRAINING

_TEXT = {"type": ["string", "number", "boolean"]}


def level_schema(app: App) -> dict[str, Any]:
    """The JSON Schema (draft 7) of the levels that `app` can spawn, its own components included."""
    sections, definitions = {}, {}
    for name, flat in (("entity", False), ("flat_entity", True)):
        entity = {"$ref": f"#/definitions/{name}"}
        with flat_forms(flat):
            definitions[name] = _entity(app, entity)
            sections[flat] = {
                "settings": settings_validator().schema(),
                "materials": {"type": ["object", "null"], "additionalProperties": MATERIAL.schema()},
                "prefabs": {"type": ["object", "null"], "additionalProperties": entity},
                "entities": {"type": ["array", "null"], "items": entity},
            }
    two = {"type": "object", "properties": {"dimensions": {"const": 2}}, "required": ["dimensions"]}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Polhode level",
        "type": "object",
        "properties": {
            "format": {"const": FORMAT},
            "name": _TEXT,
            "description": _TEXT,
            **sections[True],
            "training": TRAINING.schema(),
            "expect": {"type": ["array", "null"], "items": EXPECTATION},
        },
        # The short forms are for two dimensions only.
        "if": {"properties": {"settings": two}, "required": ["settings"]},
        "else": {"properties": sections[False]},
        "patternProperties": {r"^(x-|\$)": {}},
        "additionalProperties": False,
        "definitions": definitions,
    }


def _entity(app: App, entity: dict[str, str]) -> dict[str, Any]:
    keys: dict[str, Any] = {
        "name": _TEXT
        | {"description": "Lets joints, overrides, traces and expectations refer to the entity."},
        "prefab": _TEXT | {"description": "Start from this prefab; the entity's own keys override its keys."},
        "repeat": REPEAT.schema(),
        "parent": _TEXT
        | {"description": "The entity that it is fixed to, and that its transform is relative to."},
        "file": {
            "description": "Another program's file, whose entities come with it: a path, or a mapping.",
            "type": ["string", "object"],
        },
        "entities": {
            "description": "Entities that come with it, placed in its frame and named NAME_OWN.",
            "type": ["array", "null"],
            "items": entity,
        },
    }
    for key, kind in app.components.items():
        validator = (
            ColliderValidator({}, ShapeStore(None), "not dynamic") if kind is Collider else validator_of(kind)
        )
        keys[key] = {"description": summary(kind), "anyOf": [validator.schema(), {"type": "boolean"}]}
    return {"type": "object", "properties": keys, "additionalProperties": False}
