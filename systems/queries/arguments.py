"""Checks on what a query is given. Kernels check nothing, so nothing reaches them unchecked."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ...ecs import Entity, World
from ...ecs.fields.entity import ROW_MASK
from ...geometry.values.validation import LONGEST, Floats
from ...kernels.vectors import Vec, length
from .scene import Scene

Layers: TypeAlias = str | Iterable[str] | None
Excluded: TypeAlias = Entity | Iterable[Entity]

_SHORTEST_DIRECTION = 1e-150  # its square is still a normal float


def _refuse(name: str, wanted: str, value: Any) -> ValueError:
    shown = value.tolist() if isinstance(value, np.ndarray) else value
    return ValueError(f"{name} must be {wanted}, not {reprlib.repr(shown)}")


def _floats(name: str, value: Any, wanted: str) -> Floats:
    try:
        array = np.asarray(value)
    except ValueError:
        raise _refuse(name, wanted, value) from None
    if array.dtype.kind not in "fiu":
        raise _refuse(name, wanted, value)
    return array.astype(float, copy=False)


def point(name: str, value: Any) -> Vec:
    wanted = "3 finite numbers"
    array = _floats(name, value, wanted)
    if array.shape == (3,):
        x, y, z = array.tolist()
        if abs(x) <= LONGEST and abs(y) <= LONGEST and abs(z) <= LONGEST:
            return Vec(x, y, z)
    raise _refuse(name, f"{wanted} within ±{LONGEST:g}", value)


def points(name: str, value: Any) -> Floats:
    """One point, or rows of them."""
    wanted = "3 finite numbers, or an (n, 3) array of them"
    array = _floats(name, value, wanted)
    if array.ndim not in (1, 2) or array.shape[-1] != 3 or not (np.abs(array) <= LONGEST).all():
        raise _refuse(name, f"{wanted}, within ±{LONGEST:g}", value)
    return array


def unit_direction(name: str, vector: Vec) -> Vec:
    size = length(vector)
    if size < _SHORTEST_DIRECTION if isinstance(size, float) else (size < _SHORTEST_DIRECTION).any():
        raise ValueError(f"{name} must not be zero")
    return vector / size


def distance(name: str, value: Any) -> float:
    """Infinity is allowed."""
    if isinstance(value, bool) or not isinstance(value, float | Real) or not float(value) >= 0:
        raise _refuse(name, "a number of 0 or more", value)
    return float(value)


def distances(name: str, value: Any) -> Floats:
    wanted = "a number of 0 or more, or one for each ray"
    array = _floats(name, value, wanted)
    if array.ndim > 1 or not (array >= 0).all():
        raise _refuse(name, wanted, value)
    return array


def finite(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise _refuse(name, "a finite number", value)
    return float(value)


def layer_mask(scene: Scene, layers: Layers) -> int:
    if layers is None:
        return -1
    names = list(layers) if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    if not all(isinstance(name, str) for name in names):
        raise _refuse("layers", "a layer's name or a list of them", layers)
    return scene.bodies.shape_table.layer_mask(names)  # type: ignore[arg-type]


def excluded_rows(world: World, exclude: Excluded) -> list[int]:
    """A despawned entity is left out, as its slot may have gone to another."""
    rows = []
    for entity in exclude if isinstance(exclude, Iterable) and not isinstance(exclude, str) else (exclude,):
        if not isinstance(entity, Entity) or entity.world is not world:
            raise _refuse("exclude", "an entity of this world or a list of them", entity)
        if entity.alive:
            rows.append(entity.id & ROW_MASK)
    return rows
