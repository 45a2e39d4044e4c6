"""Which module imports which kind of file."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

_MODULES = {".urdf": ".urdf", ".gltf": ".gltf", ".glb": ".gltf"}
SUFFIXES = tuple(_MODULES)


class ExtraKey(str):
    """An entity's key that may be another program's, so that an unknown one is only a warning."""


class Imported(NamedTuple):
    keys: dict[str, Any]  # of an entity, as a level would write them
    warnings: list[str]


class Importer(Protocol):
    def read(self, path: Path, folder: Path, options: dict[str, Any]) -> Imported:
        """`folder` is the level's. Raises ValueError, which names the place in the file."""
        ...

    def as_level(self, name: str) -> dict[str, Any]:
        """The level that a command runs when it is given a file of this name."""
        ...


def importer_of(path: Path) -> Importer | None:
    module = _MODULES.get(path.suffix.lower())
    return import_module(module, __package__) if module else None  # type: ignore[return-value]
