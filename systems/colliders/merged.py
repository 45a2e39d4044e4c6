"""Colliders that take part in the physics as one, on behalf of a hierarchy."""

from __future__ import annotations

import numpy as np

from ...ecs import Component, World
from .collider import Collider
from .parts import Compound


class MergedCollider(Component):
    """Replaces the `Collider` in the physics: a body's takes in its children's, and a child's is nothing."""

    _compound: Compound | None = None


def compound_keys(world: World) -> np.ndarray:
    """By row, the key of the compound that it collides as, or 0."""
    own = world.storage.columns(Collider)["_compound"]
    if not world.storage.has_any(MergedCollider):
        return own
    merged = world.storage.store(MergedCollider)
    return np.where(merged.present, merged.columns["_compound"], own)
