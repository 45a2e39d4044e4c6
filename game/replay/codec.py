"""Turns plain data into bytes and back: JSON for the structure, followed by the bytes of its arrays.

JSON's own numbers, text, lists, booleans and null stand for themselves. All else is an object with one key:

    {"d": {...}}  dict           {"a": [dtype, *shape]}  array, whose bytes come next
    {"t": [...]}  tuple          {"x": 0}  array, as its XOR with the last one at the same keys
    {"b": size}   bytes          {"=": 0}  array, equal to that last one
    {"f": hex}    inf or NaN     {"v": [kind, digest, data]}, and later {"r": number}: a `Value`

An array's bytes are stored plane by plane (every row's first byte, then every row's second), which compresses
far better than row by row. Both ends remember what has passed, so records are read in the order written.
"""

from __future__ import annotations

import json
import math
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...geometry.values.value import Value, value_from_data, value_to_data

MAX_STRUCTURE_BYTES = 64 * 2**20  # of JSON in a record; as Python objects it takes up to 25 times that
REMEMBERED_VALUES = 4096  # past this, a writer forgets which it has stored, so that its memory is bounded

_DTYPES = ("|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f2", "<f4", "<f8")
_LENGTH = struct.Struct("<I")
_FLOAT = struct.Struct(">d")

Keys = tuple[str, ...] | None
"""The dict keys that lead to an item, or None once a list or a value is on the way."""


@dataclass(eq=False)
class StoredValue:
    """A `Value` as a file holds it. It can be compared and stored again without its class."""

    kind: str
    digest: int
    data: dict[str, Any]
    opened: Value | None = field(default=None, repr=False)


def with_values(data: Any) -> Any:
    """A copy of stored data with real values in it. Only classes that are already imported can be named."""
    if isinstance(data, StoredValue):
        if data.opened is None:
            data.opened = value_from_data(data.kind, with_values(data.data))
        return data.opened
    if isinstance(data, dict):
        return {key: with_values(item) for key, item in data.items()}
    return type(data)(map(with_values, data)) if isinstance(data, list | tuple) else data


def byte_rows(array: np.ndarray) -> np.ndarray:
    rows = len(array) if array.ndim else 1
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return flat.reshape(rows, len(flat) // rows if rows else 0)


class Packer:
    def __init__(self) -> None:
        self._values: dict[tuple[str, int], int] = {}
        self._value_count = 0
        self._arrays: dict[Keys, np.ndarray] = {}
        self._blobs: list[bytes] = []

    def pack(self, record: dict[str, Any]) -> bytes:
        self._blobs = []
        if len(self._values) > REMEMBERED_VALUES:
            self._values.clear()
        text = json.dumps(self._node(record, ()), separators=(",", ":")).encode()
        if len(text) > MAX_STRUCTURE_BYTES:
            limit = f"{MAX_STRUCTURE_BYTES >> 20} MiB"
            raise ValueError(f"lists and text pass a file's limit of {limit}: keep large data in arrays")
        return b"".join([_LENGTH.pack(len(text)), text, *self._blobs])

    def _node(self, data: Any, keys: Keys) -> Any:
        if isinstance(data, np.generic):
            data = data.item()
        if isinstance(data, float) and not math.isfinite(data):
            return {"f": _FLOAT.pack(data).hex()}
        if data is None or isinstance(data, int | float | str):
            return data
        if isinstance(data, np.ndarray):
            return self._array(data, keys)
        if isinstance(data, dict):
            inner = {key: None if keys is None else (*keys, key) for key in sorted(data)}
            return {"d": {key: self._node(data[key], path) for key, path in inner.items()}}
        if isinstance(data, list | tuple):
            items = [self._node(item, None) for item in data]
            return items if isinstance(data, list) else {"t": items}
        if isinstance(data, bytes):
            self._blobs.append(data)
            return {"b": len(data)}
        return self._value(data)

    def _value(self, value: Value | StoredValue) -> Any:
        name = (
            (value.kind, value.digest)
            if isinstance(value, StoredValue)
            else (type(value).__name__, value.digest)
        )
        if name in self._values:
            return {"r": self._values[name]}
        data = self._node(value.data if isinstance(value, StoredValue) else value_to_data(value), None)
        self._values[name] = self._value_count
        self._value_count += 1
        return {"v": [*name, data]}

    def _array(self, array: np.ndarray, keys: Keys) -> Any:
        if array.dtype.str not in _DTYPES:
            raise ValueError(f"an array of {array.dtype} cannot be stored in a file")
        rows, last = byte_rows(array), self._arrays.get(keys)
        node: Any = {"a": [array.dtype.str, *array.shape]}
        if keys is not None:
            self._arrays[keys] = array
        if last is not None and last.dtype == array.dtype and last.shape == array.shape:
            rows, node = rows ^ byte_rows(last), {"x": 0}
            if not rows.any():
                return {"=": 0}
        self._blobs.append(rows.T.tobytes())
        return node


class Unpacker:
    """Raises ValueError, or another of `DAMAGE`, for bytes that no `Packer` wrote."""

    def __init__(self) -> None:
        self._values: list[StoredValue] = []
        self._arrays: dict[Keys, np.ndarray] = {}
        self._rest = memoryview(b"")

    def unpack(self, packed: bytes) -> Any:
        self._rest = memoryview(packed)
        (length,) = _LENGTH.unpack(self._take(_LENGTH.size))
        if length > MAX_STRUCTURE_BYTES:
            raise ValueError(
                f"a record passes the limit of {MAX_STRUCTURE_BYTES >> 20} MiB of lists and text"
            )
        return self._data(json.loads(bytes(self._take(length))), ())

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._rest):
            raise ValueError("a record is shorter than it says")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def _data(self, node: Any, keys: Keys) -> Any:
        if isinstance(node, list):
            return [self._data(item, None) for item in node]
        if not isinstance(node, dict):
            return node
        ((tag, content),) = node.items()
        match tag:
            case "d":
                return {k: self._data(v, None if keys is None else (*keys, k)) for k, v in content.items()}
            case "t":
                return tuple(self._data(item, None) for item in content)
            case "b":
                return bytes(self._take(content))
            case "f":
                return _FLOAT.unpack(bytes.fromhex(content))[0]
            case "v":
                kind, digest, data = content
                self._values.append(StoredValue(str(kind), int(digest), dict(self._data(data, None))))
                return self._values[-1]
            case "r":
                return self._values[content]
            case "=":
                return self._arrays[keys]
            case "x":
                last = self._arrays[keys]
                return self._array(last.dtype.str, last.shape, keys, byte_rows(last))
            case "a":
                return self._array(content[0], tuple(content[1:]), keys, None)
        raise ValueError("a record holds an unknown kind of item")

    def _array(self, dtype: str, shape: tuple[int, ...], keys: Keys, base: np.ndarray | None) -> np.ndarray:
        if dtype not in _DTYPES or not all(type(side) is int and 0 <= side < 2**31 for side in shape):
            raise ValueError("an array has no valid type and shape")
        count, width = shape[0] if shape else 1, math.prod(shape[1:]) * np.dtype(dtype).itemsize
        rows = np.frombuffer(self._take(count * width), np.uint8).reshape(width, count).T.copy()
        if base is not None and rows.size:
            rows ^= base
        if dtype == "|b1" and rows.max(initial=0) > 1:
            raise ValueError("an array of booleans holds other numbers")
        array = rows.reshape(-1).view(dtype).reshape(shape)
        if keys is not None:
            self._arrays[keys] = array
        return array


DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, struct.error)
"""What data of the wrong form can raise in code that expects the right one."""
