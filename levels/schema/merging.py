"""Lays an entity's keys over those of its prefab or its imported file."""

from __future__ import annotations

from typing import Any

from ..yaml.typed import as_one_of
from .shapes import SHAPE_KEYS


def merge_keys(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key; lists and scalars replace. Keys that no longer apply are dropped."""
    merged = dict(base)
    if isinstance(shape := base.get("shape"), str) and isinstance(new := own.get("shape"), str):
        shape, new = as_one_of(shape, SHAPE_KEYS), as_one_of(new, SHAPE_KEYS)
        for key in set(SHAPE_KEYS.get(shape, ())) - set(SHAPE_KEYS.get(new, ())):
            merged.pop(key, None)
    for key, value in own.items():
        below = merged.get(key)
        merged[key] = value
        if not isinstance(value, dict) or not isinstance(below, dict):
            continue
        if key != "rotation" or "quaternion" not in below | value:
            merged[key] = merge_keys(below, value) if value else below
    return merged
