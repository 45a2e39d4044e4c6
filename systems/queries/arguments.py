"""Checks on what a query is given. Kernels check nothing, so nothing reaches them unchecked."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ...ecs import Entity, World
from ...ecs.fields.entity import ROW_MASK
from ...geometry.values.validation import (
    LONGEST,
    NOT_NEGATIVE,
    Floats,
    number,
    numeric_array,
    refusal,
    vector,
)
from ...kernels.vectors import Vec, length
from .scene import Scene

Layers: TypeAlias = str | Iterable[str] | None
Excluded: TypeAlias = Entity | Iterable[Entity]

_SHORTEST_DIRECTION = 1e-150  # its square is still a normal float


def _floats(name: str, value: Any, wanted: str) -> Floats:
    return numeric_array(name, value, wanted).astype(float, copy=False)


def point(name: str, value: Any) -> Vec:
    return Vec(*vector(name, value))


def points(name: str, value: Any) -> Floats:
    """One point, or rows of them."""
    wanted = "3 finite numbers, or an (n, 3) array of them"
    array = _floats(name, value, wanted)
    if array.ndim not in (1, 2) or array.shape[-1] != 3 or not (np.abs(array) <= LONGEST).all():
        raise refusal(name, f"{wanted}, within ±{LONGEST:g}", value)
    return array


def unit_direction(name: str, vector: Vec) -> Vec:
    size = length(vector)
    if size < _SHORTEST_DIRECTION if isinstance(size, float) else (size < _SHORTEST_DIRECTION).any():
        raise ValueError(f"{name} must not be zero")
    return vector / size


def distance(name: str, value: Any) -> float:
    """Infinity is allowed."""
    return math.inf if isinstance(value, float) and value == math.inf else number(name, value, NOT_NEGATIVE)


def distances(name: str, value: Any) -> Floats:
    wanted = "a number of 0 or more, or one for each ray"
    array = _floats(name, value, wanted)
    if array.ndim > 1 or not (array >= 0).all():
        raise refusal(name, wanted, value)
    return array


def layer_mask(scene: Scene, layers: Layers) -> int:
    if layers is None:
        return -1
    names = list(layers) if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    if not all(isinstance(name, str) for name in names):
        raise refusal("layers", "a layer's name or a list of them", layers)
    return scene.bodies.shape_table.layer_mask(names)  # type: ignore[arg-type]


def reusable(exclude: Excluded) -> Excluded:
    """For a query that may have to be run twice."""
    once = not isinstance(exclude, Entity | tuple | list | str) and isinstance(exclude, Iterable)
    return list(exclude) if once else exclude  # type: ignore[arg-type]


def excluded_rows(world: World, exclude: Excluded) -> list[int]:
    """A despawned entity is left out, as its slot may have gone to another."""
    rows = []
    for entity in exclude if isinstance(exclude, Iterable) and not isinstance(exclude, str) else (exclude,):
        if not isinstance(entity, Entity) or entity.world is not world:
            raise refusal("exclude", "an entity of this world or a list of them", entity)
        if entity.alive:
            rows.append(entity.id & ROW_MASK)
    return rows
