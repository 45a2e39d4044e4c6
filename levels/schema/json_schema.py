"""The JSON Schema of levels, for editors."""

from __future__ import annotations

from typing import Any

from ...ecs import App
from ...systems import Collider
from .colliders import MATERIAL, ColliderValidator
from .components import settings_validator, summary, validator_of
from .expect import EXPECTATION
from .outline import FORMAT, REPEAT
from .shapes import ShapeStore


def level_schema(app: App) -> dict[str, Any]:
    """The JSON Schema (draft 7) of the levels that `app` can spawn, its own components included."""
    text = {"type": ["string", "number", "boolean"]}
    keys: dict[str, Any] = {
        "name": text
        | {"description": "Lets joints, overrides, traces and expectations refer to the entity."},
        "prefab": text | {"description": "Start from this prefab; the entity's own keys override its keys."},
        "repeat": REPEAT.schema(),
        "parent": text
        | {"description": "The entity that it is fixed to, and that its transform is relative to."},
        "entities": {
            "description": "Entities that come with it, placed in its frame and named NAME_OWN.",
            "type": ["array", "null"],
            "items": {"$ref": "#/definitions/entity"},
        },
    }
    for key, kind in app.components.items():
        validator = (
            ColliderValidator({}, ShapeStore(None), dynamic=False) if kind is Collider else validator_of(kind)
        )
        keys[key] = {"description": summary(kind), "anyOf": [validator.schema(), {"type": "boolean"}]}
    entity = {"$ref": "#/definitions/entity"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Polhode level",
        "type": "object",
        "properties": {
            "format": {"const": FORMAT},
            "name": text,
            "description": text,
            "settings": settings_validator().schema(),
            "materials": {"type": ["object", "null"], "additionalProperties": MATERIAL.schema()},
            "prefabs": {"type": ["object", "null"], "additionalProperties": entity},
            "entities": {"type": ["array", "null"], "items": entity},
            "expect": {"type": ["array", "null"], "items": EXPECTATION},
        },
        "patternProperties": {r"^(x-|\$)": {}},
        "additionalProperties": False,
        "definitions": {"entity": {"type": "object", "properties": keys, "additionalProperties": False}},
    }
