"""Copies what a resource holds into plain data, and back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ...geometry.values.value import Value
from .entity import Entity, stored_id
from .random_numbers import Random

if TYPE_CHECKING:
    from ..world import World
    from .declaration import Field


@dataclass(frozen=True, eq=False)
class _StoredEntity(Value):
    id: int


@dataclass(frozen=True, eq=False)
class _StoredDict(Value):
    """Pairs keep the keys' types and their order, which a system may depend on."""

    pairs: list[Any]


@dataclass(frozen=True, eq=False)
class _StoredGenerator(Value):
    state: str
    increment: str
    spare: tuple[int, int]


@dataclass(frozen=True, eq=False)
class _StoredRandom(Value):
    state: str


_IMMUTABLE = (type(None), int, float, str, bytes, Value)
_stored_entity = lru_cache(maxsize=4096)(_StoredEntity)  # so that each is hashed once, not in every tick


def freeze(value: Any, place: Field) -> Any:
    if isinstance(value, _IMMUTABLE):
        return value
    if isinstance(value, Entity):
        return _stored_entity(stored_id(value))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return np.array(value) if isinstance(value, np.ndarray) else value.item()
    if type(value) is list or type(value) is tuple:
        return type(value)([freeze(item, place) for item in value])
    if type(value) is dict:
        return _StoredDict([[freeze(key, place), freeze(item, place)] for key, item in value.items()])
    if type(value) is Random:
        return _StoredRandom(hex(value.state))
    if isinstance(value, np.random.Generator) and isinstance(value.bit_generator, np.random.PCG64):
        state = value.bit_generator.state
        spare = state["has_uint32"], state["uinteger"]
        return _StoredGenerator(hex(state["state"]["state"]), hex(state["state"]["inc"]), spare)
    raise TypeError(
        f"{place.owner.__name__}.{place.name} holds a {type(value).__name__}, which a snapshot cannot keep: "
        "use numbers, text, numeric arrays, entities, lists, tuples, dicts or Random(seed)"
    )


def thaw(data: Any, world: World) -> Any:
    if isinstance(data, np.ndarray):
        return data.copy()
    if isinstance(data, list | tuple):
        return type(data)(thaw(item, world) for item in data)
    if isinstance(data, _StoredDict):
        return {thaw(key, world): thaw(item, world) for key, item in data.pairs}
    if isinstance(data, _StoredEntity):
        return Entity(world, data.id)
    if isinstance(data, _StoredRandom):
        random = Random()
        random.state = int(data.state, 16) % 2**64
        return random
    if isinstance(data, _StoredGenerator):
        bits = np.random.PCG64(0)
        bits.state = {
            "bit_generator": "PCG64",
            "state": {"state": int(data.state, 16), "inc": int(data.increment, 16)},
            "has_uint32": data.spare[0],
            "uinteger": data.spare[1],
        }
        return np.random.Generator(bits)
    return data
