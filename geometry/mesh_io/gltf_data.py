"""A glTF or GLB file's JSON, and the arrays that its accessors describe."""

from __future__ import annotations

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ..values.text import decode
from .files import buffer_beside

MAX_ELEMENTS = 50_000_000  # vertices and indices, counting every instance

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_CHUNK = struct.Struct("<I4s")  # length and kind
_GLB_HEADER = 12  # bytes


def too_large() -> ValueError:
    return ValueError(f"it has more than the limit of {MAX_ELEMENTS:,} vertices and indices")


class GltfData:
    """Buffers are opened when they are first needed, and only from the file's own folder."""

    def __init__(self, content: bytes, folder: Path) -> None:
        chunks = _chunks(content) if content.startswith(b"glTF") else {b"JSON": content}
        try:
            self.tree: dict[str, Any] = json.loads(decode(bytes(chunks[b"JSON"]).rstrip(b" ")).rstrip("\0"))
        except ValueError as error:
            raise ValueError(f"it is damaged, or is not glTF ({error})") from None
        if not (version := str(self.tree.get("asset", {}).get("version", "2"))).startswith("2"):
            raise ValueError(f"it is glTF {version[:9]}: export it as glTF 2")
        self.folder, self._binary = folder, chunks.get(b"BIN\0")
        self._buffers: dict[int, Any] = {}
        self._room = 4 * MAX_ELEMENTS  # for rows of accessors, of which a vertex may have several

    def item(self, kind: str, index: Any) -> Any:
        items = self.tree.get(kind, ())
        if type(index) is not int or not 0 <= index < len(items):
            raise ValueError(f"it is damaged: it names {kind}[{index!r:.20}], which is not there")
        return items[index]

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        start, length = view.get("byteOffset", 0), view["byteLength"]
        buffer = self._buffer(view["buffer"])
        if not 0 <= start <= start + length <= len(buffer):
            raise ValueError(f"it is cut short: buffer {view['buffer']} ends before its view {index} does")
        return memoryview(buffer)[start : start + length]

    def _buffer(self, index: int) -> Any:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is None and self._binary is None:
                raise ValueError(f"it is cut short or damaged: buffer {index} has no data")
            if uri is None:
                self._buffers[index] = self._binary
            elif uri.startswith("data:"):
                self._buffers[index] = base64.b64decode(uri.partition(",")[2] + "==")
            else:
                self._buffers[index] = buffer_beside(self.folder, uri)
        return self._buffers[index]

    def accessor(self, index: int, decoded: np.ndarray | None = None) -> np.ndarray:
        """A row for each element. `decoded` stands in for the buffer view of a compressed one."""
        accessor = self.item("accessors", index)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        self._room -= count
        if count > MAX_ELEMENTS or self._room < 0:
            raise too_large()
        if decoded is not None:
            rows = np.array(decoded).reshape(-1, width)
        elif "bufferView" in accessor:
            rows = self._rows(accessor, dtype, count, width)
        else:
            rows = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            places = sparse["indices"]
            places = self._rows(places, np.dtype(_COMPONENTS[places["componentType"]]), sparse["count"], 1)
            rows[places[:, 0]] = self._rows(sparse["values"], dtype, sparse["count"], width)
        if accessor.get("normalized") and rows.dtype.kind in "iu":
            return np.maximum(rows / np.iinfo(dtype).max, -1.0)
        return rows.astype(np.float64 if rows.dtype.kind == "f" else np.int64)

    def _rows(self, source: dict[str, Any], dtype: np.dtype, count: int, width: int) -> np.ndarray:
        view, offset = self.view(source["bufferView"]), source.get("byteOffset", 0)
        size = width * dtype.itemsize
        stride = self.item("bufferViews", source["bufferView"]).get("byteStride") or size
        if min(count, offset, stride - size) < 0 or (
            count and offset + (count - 1) * stride + size > len(view)
        ):
            raise ValueError(f"it is damaged: an accessor does not fit in buffer view {source['bufferView']}")
        return np.ndarray((count, width), dtype, view, offset, (stride, dtype.itemsize)).copy()


def _chunks(content: bytes) -> dict[bytes, Any]:
    if content[4:8] == b"\1\0\0\0":
        raise ValueError("it is glTF 1: export it as glTF 2")
    chunks, offset = {}, _GLB_HEADER
    while offset + _CHUNK.size <= len(content):
        length, kind = _CHUNK.unpack_from(content, offset)
        offset += _CHUNK.size + length
        chunks.setdefault(kind, memoryview(content)[offset - length : offset])
    return chunks
