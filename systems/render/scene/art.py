"""Finds and reads the models that appearances name. Only drawing and `polhode check` ever open them."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....ecs import World
from ....geometry import load_mesh
from ....geometry.mesh_io.files import content_of
from ....geometry.shapes.tessellation import Model, make_model
from .components import Appearance
from .meshes import model_of


@dataclass(frozen=True, eq=False, kw_only=True)
class PaintedModel(Model):
    """`paint` has a row for each vertex: u, v, and its colour as amounts of light."""

    paint: np.ndarray
    image: np.ndarray | None
    wrap: tuple[int, int]
    blocky: bool


class Piece(NamedTuple):
    model: Model
    opacity: float = 1.0
    gloss: float = 0.3
    glow: float = 0.0


class Art:
    """A world's models. It is scratch data, so a replay holds their names alone."""

    def __init__(self, world: World) -> None:
        self.folders: list[Path] = []
        """Where models are looked for, before the working folder."""
        self.files: dict[Path, object] = {}
        self.problems: dict[str, str] = {}  # by model
        self._pieces: dict[str, list[Piece] | None] = {}

    def pieces(self, name: str, *, quiet: bool = False) -> list[Piece] | None:
        """None if it cannot be read, which is said once."""
        if name not in self._pieces:
            known = set(self.problems.values())
            try:
                self._pieces[name] = self._read(name)
            except (ValueError, OSError, LookupError, TypeError, AttributeError) as error:
                reason = error if isinstance(error, ValueError | OSError) else f"it is damaged ({error!r})"
                self._pieces[name], self.problems[name] = None, f"the model {_split(name)[0]!r}: {reason}"
            if not quiet and name in self.problems and self.problems[name] not in known:
                print(f"warning: {self.problems[name]}", file=sys.stderr)
        return self._pieces[name]

    def _read(self, name: str) -> list[Piece]:
        from ....geometry.mesh_io.gltf_data import GltfData
        from ....geometry.mesh_io.surfaces import GltfSurfaces

        file, node = _split(name)
        if file.startswith("//"):  # on Windows, a look at it would go to that host
            raise ValueError("it is on another machine")
        path = next((it for folder in [*self.folders, Path()] if (it := folder / file).is_file()), None)
        if path is None:
            raise ValueError("there is no such file; paths start from the level's or the replay's folder")
        if path.suffix.lower() not in (".gltf", ".glb"):
            self.files[path] = None
            return [Piece(model_of(load_mesh(path))[0])]
        if not isinstance(source := self.files.setdefault(path, None), GltfSurfaces):
            source = self.files[path] = GltfSurfaces(GltfData(content_of(path), path.parent))
        told, pieces = len(source.problems), []
        for it in source.of(source.scene.node_named(node) if node else None):
            plain = make_model(it.points, it.normals, it.triangles)
            paint = np.hstack([it.uv, it.colors ** (2 / 2.2)], dtype=np.float32)  # our gamma is 2
            model = PaintedModel(
                plain.vertices, plain.triangles, paint=paint, image=it.image, wrap=it.wrap, blocky=it.blocky
            )
            pieces.append(Piece(model, it.opacity, it.gloss, it.glow))
        if source.problems[told:]:
            self.problems[name] = f"the model {file!r}: {'; '.join(source.problems[told:])}"
        return pieces


def _split(name: str) -> tuple[str, str]:
    """The file, and the node after a "#"."""
    name = name.replace("\\", "/")
    ends = [at + len(end) for end in (".gltf", ".glb") if (at := name.lower().find(f"{end}#")) >= 0]
    return (name[: min(ends)], name[min(ends) + 1 :]) if ends else (name, "")


def look_for_art_in(world: World, folder: Path | None) -> None:
    folders = world.storage.scratch(Art).folders
    if folder is not None and folder.absolute() not in folders:
        folders.append(folder.absolute())


def read_models(world: World) -> None:
    """Open every file that drawing it would."""
    for entity in world.query(Appearance):
        if model := entity[Appearance].model:
            world.storage.scratch(Art).pieces(model)
