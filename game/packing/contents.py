"""Finds what a game is made of: its modules, its files, and the mesh libraries that loading them takes."""

from __future__ import annotations

import ast
import contextlib
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...ecs import Plugin
from ...geometry import load_mesh
from ...kernels import cache_folder
from ...levels import LevelError, load_level
from ...systems.render.scene.art import read_models
from ..gameplay.loading import load_app

MESH_LIBRARIES = ("scipy", "coacd", "manifold3d", "DracoPy")
_MESH_SUFFIXES = (".obj", ".stl", ".ply", ".gltf", ".glb")
_LEVEL_SUFFIXES = (".yaml", ".yml")
_LONGEST_NAME = 200


class Loaded(NamedTuple):
    """What loading a game's levels and meshes used."""

    files: list[Path]
    cache_entries: list[Path]  # the convex pieces of its meshes
    libraries: list[str]


def import_root(source: Path) -> Path:
    """The folder that must be on the search path for this module to be imported."""
    return next(folder for folder in source.parents if not (folder / "__init__.py").exists())


def own_modules(starts: Iterable[Path]) -> list[Path]:
    """These Python files, and those beside them that they import, however indirectly."""
    found: list[Path] = []
    for start in starts:
        finder = ModuleFinder([str(import_root(start))])
        try:
            finder.run_script(str(start))
        except SyntaxError as error:
            raise ValueError(f"{error.filename}:{error.lineno}: {error.msg}") from None
        found += [Path(file) for module in finder.modules.values() if (file := vars(module)["__file__"])]
    return [path for path in dict.fromkeys(found) if path.suffix == ".py"]


def files_in(path: Path) -> list[Path]:
    """A file itself, or all in a folder that are neither hidden nor Python."""
    if not path.is_dir():
        return [path]
    inside = (each for each in sorted(path.iterdir()) if not each.name.startswith((".", "__pycache__")))
    return [file for each in inside if each.suffix != ".py" for file in files_in(each)]


def _existing(names: Iterable[Any], folder: Path) -> Iterator[Path]:
    for name in names:
        if isinstance(name, str) and len(name) < _LONGEST_NAME and not Path(name).is_absolute():
            path = Path(os.path.normpath(folder / name.replace("\\", "/")))
            if os.path.exists(path):  # noqa: PTH110 - Path.exists raises on some names
                yield path


def named_in_code(source: Path, folder: Path) -> list[Path]:
    """The files below `folder` that a string in the source names, and those in a folder that one names."""
    strings = [
        node.value for node in ast.walk(ast.parse(source.read_bytes())) if isinstance(node, ast.Constant)
    ]
    paths = [path for start in {folder, source.parent} for path in _existing(strings, start)]
    below = [path for path in paths if folder in path.parents and path.suffix != ".py"]
    return [file for path in below if not path.name.startswith(".") for file in files_in(path)]


def named_in_level(level: Path) -> list[Path]:
    """The files that a level's values name. Some are opened only when they are drawn or played."""
    values = [getattr(token, "value", None) for token in yaml.scan(load_level(level).text)]
    values = [it.partition("#")[0] if isinstance(it, str) and ".gl" in it.lower() else it for it in values]
    for value in values:
        if isinstance(value, str) and Path(value).is_absolute() and os.path.isfile(value):  # noqa: PTH113
            raise ValueError(f"{level}: a player will have no {value}; give its path from the level's folder")
    return [path for path in _existing(values, level.parent) if path.is_file() and path.suffix]


def is_level(path: Path) -> bool:
    if path.suffix.lower() not in _LEVEL_SUFFIXES:
        return False
    try:
        return "entities" in load_level(path).text
    except LevelError:
        return False


def is_mesh(path: Path) -> bool:
    return path.suffix.lower() in _MESH_SUFFIXES


def try_loading(levels: list[Path], meshes: list[Path], plugins: Callable[[], list[Plugin]]) -> Loaded:
    """Load them in a new process, and see what that opens and imports. Their meshes are cut up first."""
    _load(levels, meshes, plugins)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_watch_loading, levels, meshes, plugins).result()


def _load(levels: list[Path], meshes: list[Path], plugins: Callable[[], list[Plugin]]) -> None:
    for level in levels:
        with contextlib.suppress(LevelError):  # a script's level may need the script's own components
            read_models(load_app(level, *plugins()).world)
    for path in meshes:
        with contextlib.suppress(ValueError):  # an open mesh cannot move, so it needs no pieces
            mesh = load_mesh(path)
            mesh.mass_properties()
            mesh.decomposed()


def _watch_loading(levels: list[Path], meshes: list[Path], plugins: Any) -> Loaded:
    names: list[Any] = []
    sys.addaudithook(lambda event, details: names.append(details[0]) if event == "open" else None)
    _load(levels, meshes, plugins)
    paths = (Path(os.fsdecode(name)).absolute() for name in list(names) if not isinstance(name, int))
    opened = [Path(os.path.normpath(path)) for path in dict.fromkeys(paths) if path.is_file()]
    entries = [path for path in opened if path.parent.parent == cache_folder().absolute()]
    folders = {path.parent for level in levels for path in (level, *named_in_level(level))}
    folders.update(path.parent for path in meshes)
    own = [path for path in opened if path not in entries and any(_is_data(path, f) for f in folders)]
    pieces = [path for path in entries if path.parent.name != "kernels"]
    return Loaded(own, pieces, [name for name in MESH_LIBRARIES if name in sys.modules])


def _is_data(path: Path, folder: Path) -> bool:
    """Whether it is in the folder, and no part of a Python installation there."""
    if not path.is_relative_to(folder) or path.suffix in (".py", ".pyc"):
        return False
    return not any(
        re.fullmatch(r"\..*|site-packages|.*\.egg-info", part) for part in path.relative_to(folder).parts
    )
