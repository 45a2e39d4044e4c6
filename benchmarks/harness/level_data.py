"""Levels as plain data, in the format of docs/levels.md. Every engine is given the same."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Data = dict[str, Any]

GRAVITY = 9.81  # m/s², the default of a level


def shape(kind: str, **keys: Any) -> Data:
    return {"shape": kind, **keys}


def cuboid(x: float, y: float, z: float, **keys: Any) -> Data:
    return shape("box", size=[x, y, z], **keys)


def fixture(collider: Data | list[Data], at: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0)) -> Data:
    """A static entity. `turn` is in degrees about x, then y, then z."""
    return {"transform": {"position": at, "rotation": turn}, "collider": collider}


def mover(
    collider: Data | list[Data], at: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0), **rigid_body: Any
) -> Data:
    return fixture(collider, at, turn) | {"rigid_body": rigid_body}


def floor(width: float, **material: float) -> Data:
    """A slab whose top is y = 0. Not every engine has planes."""
    return fixture(cuboid(width, 2, width, **material), (0, -1, 0))


def pivot(a: str | None, b: str, anchor: ArrayLike, **keys: Any) -> Data:
    """A ball joint between two named entities, or the world and one."""
    return {"joint": {"kind": "ball", "b": b, "anchor": anchor, **keys} | ({"a": a} if a else {})}


def level_of(entities: Iterable[Data], **settings: Any) -> Data:
    return {"settings": settings, "entities": list(entities)}


def as_text(level: Data) -> str:
    """JSON, which is YAML too, with one entity a line."""
    settings, *entities = (
        json.dumps(item, default=lambda array: array.tolist())
        for item in (level["settings"], *level["entities"])
    )
    return f'{{"settings": {settings}, "entities": [\n' + ",\n".join(entities) + "\n]}\n"


def sheet(cells: int, width: float, height: Callable[[Any, Any], Any], **keys: Any) -> Data:
    """A square mesh of 2 × cells² triangles that faces up, at y = height(x, z)."""
    z, x = (np.indices((cells + 1, cells + 1)) / cells - 0.5) * width
    number = np.arange(x.size).reshape(x.shape)
    quads = np.dstack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]]).reshape(-1, 4)
    vertices = np.dstack([x, height(x, z) + np.zeros_like(x), z]).reshape(-1, 3)
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return shape("mesh", vertices=vertices.round(6), triangles=triangles, **keys)


def stone(rng: np.random.Generator, radii: ArrayLike, corners: int, **keys: Any) -> Data:
    """A hull of random points on an ellipsoid. They come in opposite pairs, so it is centred."""
    half = rng.standard_normal((corners // 2, 3))
    half *= np.divide(radii, np.linalg.norm(half, axis=1, keepdims=True))
    return shape("hull", points=np.vstack([half, -half]).round(6), **keys)
