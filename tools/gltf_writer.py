"""Writes GLB files with physics, for the track of `rally` and for tests."""

from __future__ import annotations

import io
import json
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

PHYSICS, SHAPES = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3"}


class Glb:
    """Each method adds one item, and returns its index."""

    def __init__(self) -> None:
        self.tree: dict[str, Any] = {"asset": {"version": "2.0"}, "extensions": {PHYSICS: {}, SHAPES: {}}}
        self._binary = bytearray()

    def add(self, kind: str, item: dict[str, Any], extension: str | None = None) -> int:
        items = (self.tree["extensions"][extension] if extension else self.tree).setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def material(
        self, color: ArrayLike = (1, 1, 1), image: Image.Image | None = None, gloss: float = 0
    ) -> int:
        pbr = {
            "baseColorFactor": [*np.asarray(color).tolist(), 1],
            "roughnessFactor": 1 - gloss,
            "metallicFactor": 0,
        }
        if image is not None:
            image.save(png := io.BytesIO(), "PNG", optimize=True)
            source = self.add("images", {"bufferView": self._view(png.getvalue()), "mimeType": "image/png"})
            pbr["baseColorTexture"] = {"index": self.add("textures", {"source": source})}
        return self.add("materials", {"pbrMetallicRoughness": pbr})

    def primitive(
        self, points: ArrayLike, triangles: ArrayLike, material: int | None = None, **attributes: ArrayLike
    ) -> dict[str, Any]:
        """For `mesh`. Attributes have glTF's names, such as TEXCOORD_0."""
        arrays = {name: np.asarray(rows, "<f4") for name, rows in {"POSITION": points, **attributes}.items()}
        corners = np.asarray(triangles, "<u2" if len(arrays["POSITION"]) < 65535 else "<u4").reshape(-1, 1)
        made = {"attributes": {name: self._accessor(rows) for name, rows in arrays.items()}}
        return (
            made | {"indices": self._accessor(corners)} | ({} if material is None else {"material": material})
        )

    def mesh(self, *primitives: dict[str, Any]) -> int:
        return self.add("meshes", {"primitives": list(primitives)})

    def shape(self, kind: str, **sizes: Any) -> int:
        return self.add("shapes", {"type": kind, kind: sizes}, SHAPES)

    def node(self, name: str | None, physics: dict[str, Any] | None = None, **keys: Any) -> int:
        keys |= {"extensions": {PHYSICS: physics}} if physics else {}
        return self.add("nodes", keys | ({"name": name} if name else {}))

    def content(self, hidden: tuple[int, ...] = ()) -> bytes:
        """Its scene is every node without a parent, but for the hidden ones."""
        nodes = self.tree.get("nodes", [])
        inner = {child for node in nodes for child in node.get("children", ())} | set(hidden)
        tree = self.tree | {
            "extensionsUsed": [PHYSICS, SHAPES],
            "scene": 0,
            "scenes": [{"nodes": [index for index in range(len(nodes)) if index not in inner]}],
        }
        tree |= {"buffers": [{"byteLength": len(self._binary)}]} if self._binary else {}
        text = json.dumps(tree, separators=(",", ":")).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary))]
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks if data)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def _accessor(self, rows: np.ndarray) -> int:
        component = {"<f4": 5126, "<u4": 5125, "<u2": 5123}[rows.dtype.str]
        accessor = {"componentType": component, "count": len(rows), "type": _TYPES[rows.shape[1]]}
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", accessor | bounds | {"bufferView": self._view(rows.tobytes())})
