"""Reading OBJ, STL, PLY and glTF files. Lengths are taken as metres, and axes as they are."""

from __future__ import annotations

import codecs
import io
import json
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..shapes.mesh import Mesh
from ..values.validation import Floats, coordinates
from .obj import read_obj

MAX_FILE_BYTES = 1 << 30
MAX_GLTF_ELEMENTS = 50_000_000  # vertices and indices, counting every instance

_ENDINGS = (".obj", ".stl", ".ply", ".gltf", ".glb")
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
_GLB_HEADER = struct.Struct("<4s8xI4x")  # the magic word, and the length of the JSON that follows


def load_mesh(path: str | PathLike[str], *, scale: ArrayLike = 1.0, voxels: int | None = None) -> Mesh:
    """Every object in the file, where the file places it, as one mesh. The options are `Mesh`'s."""
    with _naming(path):
        vertices, triangles = _read(Path(path))
        if not len(triangles):
            raise ValueError("it holds no triangles")
        return Mesh(vertices, triangles, scale=scale, voxels=voxels)


def load_points(path: str | PathLike[str]) -> Floats:
    """The vertices of a mesh file or a point cloud, for a `Hull`."""
    with _naming(path):
        vertices, _ = _read(Path(path))
        if not len(vertices):
            raise ValueError("it holds no points")
        return coordinates("vertices", vertices)


@contextmanager
def _naming(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path) -> tuple[Floats, NDArray[np.int64]]:
    content, ending = _content(path), path.suffix.lower()
    if ending not in _ENDINGS:
        raise ValueError(f"a mesh file must end in {', '.join(_ENDINGS[:-1])} or {_ENDINGS[-1]}")
    if ending == ".obj":
        return read_obj(content)
    try:
        return _read_with_trimesh(content.removeprefix(codecs.BOM_UTF8), ending[1:], path.parent)
    except _Refused:
        raise
    except Exception as error:  # its parsers raise whatever a damaged file happens to cause
        raise ValueError(f"it is damaged, or is not {ending[1:].upper()} ({error!r:.200})") from None


class _Refused(ValueError):
    """A problem that is already put in the user's terms."""


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise _Refused("this is not a file" if path.exists() else "there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _Refused(f"it is larger than the limit of {MAX_FILE_BYTES >> 20:,} MiB")
    return path.read_bytes()


def _read_with_trimesh(content: bytes, kind: str, folder: Path) -> tuple[Floats, NDArray[np.int64]]:
    import trimesh

    # trimesh is handed bytes and no path, so it can open nothing itself.
    buffers: Any = _gltf_buffers(content, folder) if kind in ("gltf", "glb") else {}
    with warnings.catch_warnings(action="ignore"):
        scene = trimesh.load_scene(io.BytesIO(content), kind, buffers, process=False, skip_materials=True)
    vertices, triangles = [np.empty((0, 3))], [np.empty((0, 3), np.int64)]
    count = 0
    for node in sorted(scene.graph.nodes_geometry, key=str):
        matrix, name = scene.graph[node]
        part = scene.geometry[name]
        points, faces = (
            np.asarray(part.vertices, np.float64),
            np.asarray(getattr(part, "faces", ()), np.int64),
        )
        if faces.size and not 0 <= faces.min() <= faces.max() < len(points):
            raise _Refused("a face names a vertex that is not there")
        x, y, z, origin = matrix[:3].T
        mirrored = (np.cross(x, y) * z).sum() < 0
        vertices.append(points[:, :1] * x + points[:, 1:2] * y + points[:, 2:] * z + origin)
        triangles.append(count + faces.reshape(-1, 3)[:, :: -1 if mirrored else 1])
        count += len(points)
    return np.concatenate(vertices), np.concatenate(triangles)


def _gltf_buffers(content: bytes, folder: Path) -> dict[str, bytes]:
    """Check that a glTF can be read truly, and fetch the files that it names from its own folder."""
    if content.startswith(b"glTF"):
        content = content[_GLB_HEADER.size :][: _GLB_HEADER.unpack_from(content)[1]]
    tree = json.loads(content)
    for extension in _COMPRESSIONS:
        if extension in tree.get("extensionsRequired", ()):
            raise _Refused(f"it is compressed with {extension}: export it without compression")
    accessors = tree.get("accessors", [])
    sizes = []
    for mesh in tree.get("meshes", ()):
        sizes.append(0)
        for primitive in mesh["primitives"]:
            used = (primitive["attributes"].get("POSITION"), primitive.get("indices"))
            for accessor in (accessors[index] for index in used if index is not None):
                if "sparse" in accessor or accessor.get("normalized") or primitive.get("mode") == 6:
                    raise _Refused("it has sparse or normalized positions, or fans: export plain triangles")
                sizes[-1] += accessor["count"]
    placed = sum(sizes[node["mesh"]] for node in tree.get("nodes", ()) if "mesh" in node)  # whole numbers
    if max(placed, sum(accessor["count"] for accessor in accessors)) > MAX_GLTF_ELEMENTS:  # whole numbers
        raise _Refused(f"it has more than the limit of {MAX_GLTF_ELEMENTS:,} vertices and indices")
    uris = (buffer.get("uri", "data:") for buffer in tree.get("buffers", ()))
    return {uri: _beside(folder, uri) for uri in uris if not uri.startswith("data:")}


def _beside(folder: Path, uri: str) -> bytes:
    name = unquote(uri).replace("\\", "/")
    # The text is judged before the path is resolved: on Windows, resolving //host/share goes to that host.
    local = not urlsplit(name).scheme and not name.startswith("/")
    if not local or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise _Refused(f"its buffer {uri!r} lies outside its folder: put it beside the file, or export GLB")
    try:
        return _content(folder / name)
    except _Refused as error:
        raise _Refused(f"its buffer {uri!r}: {error}") from None
