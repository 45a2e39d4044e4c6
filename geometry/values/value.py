"""Immutable values that are known by their content, and the plain data that they are stored as.

Plain data is None, bool, int, float, str, bytes, numeric NumPy arrays, values, and lists, tuples and
str-keyed dicts of those. Snapshots, replays and hashes are all built from it.
"""

from __future__ import annotations

import dataclasses
import struct
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import xxhash

_COPIED = 16384  # bytes: copying a smaller array costs less than making a view of it
_SEQUENCES, _CONSTANTS = (list, tuple), (int, bytes, type(None))

RARELY_SET = {"rarely_set": True}
"""Metadata for a field that is neither stored nor hashed while it has its default."""


class Value:
    """Base of shapes and other immutable things that a component can hold.

    Declare a subclass with `@dataclass(frozen=True, eq=False)`. Equal content gives equal digests, so a
    column stores only the digest and a thousand crates share one box.
    """

    _classes: ClassVar[dict[str, type[Value]]] = {}

    def __init_subclass__(cls) -> None:
        known = Value._classes.get(cls.__name__)
        if known and known.__module__ != cls.__module__ and known.__module__.startswith("polhode."):
            raise TypeError(f"a value named {cls.__name__} already exists in {known.__module__}")
        Value._classes[cls.__name__] = cls

    def _to_data(self) -> dict[str, Any]:
        """Everything that decides results, as plain data."""
        return {
            field.name: value
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if (value := getattr(self, field.name)) is not field.default or "rarely_set" not in field.metadata
        }

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        """The inverse of `_to_data`. The data may come from a file: raise ValueError if it is unsound."""
        return cls(**data)

    @cached_property
    def digest(self) -> int:
        """A hash of the content, the same in every process. Columns hold it in place of the value."""
        return digest([type(self).__name__, self._to_data()])

    @cached_property
    def _array_bytes(self) -> int:
        return array_bytes(self._to_data())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.digest == other.digest

    def __hash__(self) -> int:
        return self.digest


def array_bytes(data: Any) -> int:
    """The size of the arrays and texts in plain data."""
    if isinstance(data, Value):
        return data._array_bytes
    if isinstance(data, tuple | list | dict):
        items = data.values() if isinstance(data, dict) else data
        return sum([8 if type(item) is float else array_bytes(item) for item in items])  # whole numbers
    return data.nbytes if isinstance(data, np.ndarray) else len(data) if isinstance(data, str | bytes) else 8


def value_to_data(value: Value) -> dict[str, Any]:
    """What is stored of a value."""
    return value._to_data()


def value_from_data(kind: str, data: dict[str, Any]) -> Value:
    """Rebuild a stored value. Only classes that the program has already imported can be named."""
    if kind not in Value._classes:
        raise ValueError(f"unknown kind of value {kind!r}: import the module that defines it first")
    try:
        return Value._classes[kind]._from_data(data)
    except (TypeError, KeyError) as error:
        raise ValueError(f"the stored {kind} is not valid: {error}") from None


def digest(data: Any) -> int:
    """A positive 63-bit hash of plain data, the same in every process and on every machine."""
    hasher = xxhash.xxh3_64()
    _feed(hasher.update, data)
    return hasher.intdigest() >> 1 or 1


@lru_cache(maxsize=4096)
def _key_bytes(key: str) -> bytes:
    return _text_bytes(key)


def _text_bytes(data: str) -> bytes:
    text = data.encode("utf-8", "surrogatepass")
    return b"s%d:%b" % (len(text), text)


@lru_cache(maxsize=1024)
def _array_header(itemsize: int, shape: tuple[int, ...]) -> bytes:
    return b"a%d%a" % (itemsize, shape)


def _feed(update: Any, data: Any) -> None:
    """A recorder hashes a whole world in each tick, so the commonest kinds come first."""
    if isinstance(data, np.ndarray):
        update(_array_header(data.itemsize, data.shape))
        update(
            data.tobytes() if data.nbytes < _COPIED else np.ascontiguousarray(data).reshape(-1).view(np.uint8)
        )
    elif isinstance(data, Value):
        update(b"v%d:" % data.digest)
    elif isinstance(data, dict):
        parts = [b"d%d:" % len(data)]
        for key in sorted(data):
            item = data[key]
            if type(key) is str:
                parts.append(_key_bytes(key))
            else:
                _feed(parts.append, key)
            if type(item) is np.ndarray and item.nbytes < _COPIED:  # as above, but spared two calls
                parts += _array_header(item.itemsize, item.shape), item.tobytes()
            else:
                update(b"".join(parts))
                parts = []
                _feed(update, item)
        update(b"".join(parts))
    elif isinstance(data, float):
        update(struct.pack("<cd", b"f", data))
    elif isinstance(data, str):
        update(_text_bytes(data))
    elif isinstance(data, _SEQUENCES):
        update(b"l%d:" % len(data))
        for item in data:
            _feed(update, item)
    elif isinstance(data, _CONSTANTS):
        update(b"c%a:" % (data,))
    elif isinstance(data, np.generic):
        _feed(update, data.item())
    else:
        raise TypeError(f"the type {type(data).__name__} is not plain data")
