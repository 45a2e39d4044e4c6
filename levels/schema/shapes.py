"""Shapes as levels write them, inline or in files."""

from __future__ import annotations

import copy
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...geometry import Circle, Heightfield, Hull, Mesh, Shape, chain, load_mesh, load_points, polygon
from ...geometry.shapes.mesh import in_pieces
from ...geometry.shapes.primitive import Dimension, primitives
from ...geometry.values.value import digest
from ..importers.formats import SUFFIXES, Imported, importer_of
from ..yaml.problems import describe, suggest
from .validators import (
    VECTOR,
    Either,
    Fault,
    Flag,
    InvalidError,
    Key,
    Many,
    Number,
    Row,
    Text,
    built,
    omission,
)

_LENGTH = Number(above=0)
_SCALE = Key(Either(Number(), VECTOR), "One factor, or one for each axis; a negative one mirrors.", 1)
_FLAT_POINTS = Many(Row([Number()] * 2))
_MESH_FILE = Key(Text(), "An OBJ, STL, PLY, glTF or GLB file, relative to the level.")


def _key(dimension: Dimension) -> Key:
    lengths = _LENGTH if dimension.axes == 1 else Either(Row([_LENGTH] * dimension.axes), _LENGTH)
    return Key(lengths, dimension.doc, required=True)


SHAPE_KEYS: dict[str, dict[str, Key]] = {
    **{it.key: {name: _key(dimension) for name, dimension in it.dimensions.items()} for it in primitives()},
    "hull": {"points": Key(Many(VECTOR), "The hull wraps these, m."), "file": _MESH_FILE, "scale": _SCALE},
    "mesh": {
        "vertices": Key(Many(VECTOR), "m."),
        "triangles": Key(
            Many(Row([Number(whole=True, at_least=0)] * 3)),
            "Vertices, counted from 0, counter-clockwise from outside.",
        ),
        "file": _MESH_FILE,
        "scale": _SCALE,
        "voxels": Key(
            Number(whole=True, at_least=1), "Weigh the mesh by voxels at this resolution, if it is open."
        ),
    },
    "heightfield": {
        "heights": Key(Many(Many(Number())), "Rows along z, columns along x, m."),
        "file": Key(Text(), "A greyscale image, relative to the level; its top row has the lowest z."),
        "height": Key(_LENGTH, "That of white in the image, m.", 1),
        "size": Key(Either(Row([_LENGTH] * 2), _LENGTH), "Full lengths along x and z, m.", required=True),
        "holes": Key(
            Many(Row([Number(whole=True, at_least=0)] * 2)),
            "The [row, column] of each cell that is left out.",
        ),
    },
    "circle": {
        "radius": Key(_LENGTH, "It collides as a sphere, and weighs as a disc 1 m deep; m.", required=True)
    },
    "polygon": {
        "points": Key(_FLAT_POINTS, "The [x, y] corners of an outline, convex or not; m.", required=True)
    },
    "chain": {
        "points": Key(_FLAT_POINTS, "The [x, y] points that its edges join; m.", required=True),
        "loop": Key(Flag(), "Whether the last is joined to the first.", False),
    },
}

_PRIMITIVES: dict[str, Callable[..., Shape]] = {it.key: it.shape for it in primitives()} | {"circle": Circle}
# For each shape that is kept once it is made: its maker, and the keys that a file may stand in for.
_INLINE: dict[str, tuple[Callable[..., Shape], tuple[str, ...]]] = {
    "hull": (Hull, ("points",)),
    "mesh": (Mesh, ("vertices", "triangles")),
    "heightfield": (Heightfield, ("heights",)),
    "polygon": (polygon, ("points",)),
    "chain": (chain, ("points",)),
}
FINISHED_SHAPES = re.compile(
    "|".join([*_INLINE, "file"]), re.IGNORECASE
)  # without these, there is nothing to store


class ShapeStore:
    """Makes shapes, and keeps those that took files or mesh libraries.

    Such libraries differ from machine to machine, so a level travels with its finished shapes. Without a
    `folder` no file is ever opened.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.finished: dict[int, Shape] = {}
        self.imported: dict[str, Imported] = {}
        self.opened: dict[Path, None] = {}
        self._refused: dict[int, list[Fault]] = {}

    def sealed(self) -> ShapeStore:
        """A store that knows all that this one ever learns, and opens no files."""
        twin = copy.copy(self)
        twin.folder = None
        return twin

    def shape(self, kind: str, keys: dict[str, Any], *, dynamic: bool, mass_given: bool = False) -> Shape:
        if dynamic and kind in ("plane", "heightfield", "chain"):
            message = f"a {kind} has no finite mass; leave out the rigid_body, or make it static or kinematic"
            raise InvalidError([Fault(("shape",), message)])
        if kind in _PRIMITIVES:
            return built(_PRIMITIVES[kind], keys)
        moves = dynamic and kind == "mesh"
        identity = digest([kind, repr(sorted(keys.items())), moves, moves and mass_given])
        if identity not in self.finished:
            if self.folder is None and identity in self._refused:
                raise InvalidError(self._refused[identity])
            try:
                shape = self._from_file(kind, dict(keys)) if "file" in keys else _from_keys(kind, keys)
                if moves and isinstance(shape, Mesh):
                    shape = built(partial(in_pieces, shape) if mass_given else shape.decomposed, {})
            except InvalidError as error:
                self._refused[identity] = error.faults
                raise
            self.finished[identity] = shape
        return self.finished[identity]

    def import_file(self, value: Any) -> Imported:
        """From an entity's `file`: a path, or a mapping of `path` and options. Raises ValueError."""
        options = dict(value) if isinstance(value, dict) else {"path": value}
        identity, name = repr(sorted(options.items())), options.pop("path", None)
        if identity not in self.imported:
            importer = importer_of(Path(name)) if isinstance(name, str) else None
            if importer is None:
                raise ValueError(
                    f"expected the path of a {' or '.join(SUFFIXES)} file, found {describe(name)}"
                )
            path = self._locate(str(name))
            try:
                self.imported[identity] = importer.read(path, self.folder or path.parent, options)
            except (ValueError, OSError) as error:
                raise ValueError(f"{name}: {error}") from None
        return self.imported[identity]

    def _from_file(self, kind: str, keys: dict[str, Any]) -> Shape:
        for key in _INLINE[kind][1]:
            if key in keys:
                raise InvalidError([Fault((key,), f"give {key} or a file, not both", True)])
        try:
            path = self._locate(keys.pop("file"))
            if kind == "hull":
                return Hull(load_points(path), **keys)
            return load_mesh(path, **keys) if kind == "mesh" else Heightfield.from_image(path, **keys)
        except (ValueError, OSError) as error:
            raise InvalidError([Fault(("file",), str(error))]) from None

    def _locate(self, name: str) -> Path:
        if self.folder is None:
            raise ValueError(f"cannot open {describe(name)}: this level was given as text, with no folder")
        # Levels move between systems: Windows writes backslashes, and macOS takes accents apart.
        portable = name.replace("\\", "/")
        for spelling in (
            name,
            unicodedata.normalize("NFC", portable),
            unicodedata.normalize("NFD", portable),
        ):
            if (path := self.folder / spelling).is_file():
                self.opened[path] = None
                return path
        path = self.folder / portable
        beside = sorted(file.name for file in path.parent.iterdir()) if path.parent.is_dir() else []
        hint = suggest(path.name, beside)
        hint = hint if hint.endswith("?") else "paths start from the level's folder"
        raise ValueError(f"{describe(name)} is not found in {path.parent}; {hint}")


def _from_keys(kind: str, keys: dict[str, Any]) -> Shape:
    build, needed = _INLINE[kind]
    if not all(key in keys for key in needed):
        raise InvalidError([omission(f"a {kind} needs {' and '.join(needed)}, or a file")])
    if "height" in keys:
        raise InvalidError([Fault(("height",), "height scales an image; leave it out beside heights", True)])
    return built(build, keys)
