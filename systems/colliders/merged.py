"""Colliders that take part in the physics as one, on behalf of a hierarchy."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from ...ecs import Component, World
from .collider import Collider
from .disabled import Disabled
from .parts import Compound


class MergedCollider(Component):
    """Replaces the `Collider` in the physics: a body's takes in its children's, and a child's is nothing."""

    ecs_key: ClassVar = "polhode.merged_collider"

    _compound: Compound | None = None


def compound_keys(world: World) -> np.ndarray:
    """By row, the key of the compound that it collides as, or 0."""
    storage = world.storage
    keys = storage.columns(Collider)["_compound"]
    if storage.has_any(MergedCollider):
        merged = storage.store(MergedCollider)
        keys = np.where(merged.present, merged.columns["_compound"], keys)
    return np.where(storage.store(Disabled).present, 0, keys) if storage.has_any(Disabled) else keys
