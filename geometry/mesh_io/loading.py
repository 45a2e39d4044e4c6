"""Reading OBJ, STL, PLY and glTF files. Lengths are taken as metres, and axes as they are."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..shapes.mesh import Mesh
from ..values.validation import Floats, coordinates
from .files import content_of
from .gltf import read_gltf
from .obj import read_obj
from .ply import read_ply
from .stl import read_stl

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply}
_ENDINGS = (*_READERS, ".gltf", ".glb")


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
    content, ending = content_of(path), path.suffix.lower()
    if ending not in _ENDINGS:
        raise ValueError(f"a mesh file must end in {', '.join(_ENDINGS[:-1])} or {_ENDINGS[-1]}")
    if content.startswith(b"version https://git-lfs"):
        raise ValueError("this is a Git LFS pointer; fetch the file itself with `git lfs pull`")
    try:
        with np.errstate(all="ignore"):  # what is not finite is refused afterwards
            return _READERS[ending](content) if ending in _READERS else read_gltf(content, path.parent)
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        raise ValueError(f"it is damaged, or is not {ending[1:].upper()} ({error!r:.200})") from None
