"""What PyInstaller cannot see for itself: data files, modules imported by name, and the kernels."""

from __future__ import annotations

import importlib
import importlib.util
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from ...kernels.host.targets import shipped_targets
from ...kernels.language.sources import COMPILER_SOURCES
from ...kernels.runtime.cache import symbol_of
from ...kernels.runtime.linking import write_libraries
from ...kernels.runtime.loading import PREBUILT, find_prebuilt
from ...kernels.runtime.registry import (
    PACKAGE,
    ROOT,
    defined_kernels,
    engine_files,
    engine_kernels,
    may_define_kernels,
    module_name,
)

_FOR_DEVELOPERS = tuple(f"{PACKAGE}.{name}" for name in ("kernels.compiler", "game.packing"))
NEVER_PACKED = (*_FOR_DEVELOPERS, "numba", "llvmlite", "matplotlib", "dask", "distributed", "pytest", "av")
"""Polhode's own imports of these are not followed. A game's are."""
_DRAWING = ("pygame", "OpenGL.GL", "pyrr")
_MAIN_GUARD = re.compile(rb"^if +__name__ *== *['\"]__main__['\"]", re.MULTILINE)


def _work_folder(name: str) -> Path:
    from PyInstaller.config import CONF

    folder = Path(str(CONF["workpath"]), name)
    shutil.rmtree(folder, ignore_errors=True)  # an earlier build's
    return folder


def pre_find_module_path(api: Any) -> None:
    """In an editable install no folder is called `polhode`, so PyInstaller is shown a copy that is."""
    if not (ROOT / "pyproject.toml").exists():
        return
    folder = _work_folder("polhode-source")
    for path in engine_files():
        copy = folder / PACKAGE / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    (folder / PACKAGE / "__init__.py").touch()
    api.search_dirs = [str(folder)]


def hook(api: Any) -> None:
    from PyInstaller import isolated
    from PyInstaller.utils.hooks import collect_submodules, copy_metadata

    files = engine_files()
    modules = [module_name(path) for path in files if path.suffix == ".py"]
    api.add_imports(*(m for m in modules if not m.startswith(_FOR_DEVELOPERS) and not m.endswith("__main__")))
    if all(importlib.util.find_spec(name.partition(".")[0]) for name in _DRAWING):
        api.add_imports(*_DRAWING, *collect_submodules("OpenGL.platform"))
    # The compiler's text is part of every kernel's fingerprint.
    data = [path for path in files if path.suffix != ".py" or path in COMPILER_SOURCES]
    api.add_datas([(str(path), str(PACKAGE / path.parent.relative_to(ROOT))) for path in data])
    api.add_datas(copy_metadata(PACKAGE))

    own = [
        (str(node.identifier), node.filename, type(node).__name__ == "Script")
        for node in api.module_graph.iter_graph()
        if (node.filename or "").endswith(".py") and str(node.identifier).partition(".")[0] != PACKAGE
        if Path(node.filename).is_file() and has_own_kernels(Path(node.filename))
    ]
    folder = _work_folder("polhode-kernels")
    isolated.call(_link_in_child, __name__, own, str(folder))
    place = PACKAGE / PREBUILT.relative_to(ROOT)
    api.add_datas([(str(path), str(place / path.parent.name)) for path in folder.glob("*/*")])


def has_own_kernels(source: Path) -> bool:
    return PACKAGE.encode() in source.read_bytes() and may_define_kernels(source)


def check_script(script: Path) -> None:
    """Raise ValueError if finding the script's kernels would start its game."""
    if has_own_kernels(script) and not _MAIN_GUARD.search(script.read_bytes()):
        raise ValueError(
            f"{script}: packing imports this script to find its kernels, which would start the game; put "
            'what it does under `if __name__ == "__main__":`, or move the kernels to a module'
        )


def _link_in_child(module: str, own: list[tuple[str, str, bool]], folder: str) -> None:
    """PyInstaller sends this function's code alone to a new process, so it can use no global."""
    from importlib import import_module

    import_module(module).link_kernels(own, folder)


def link_kernels(own: list[tuple[str, str, bool]], folder: str) -> None:
    """Link the game's kernels, and those of the engine that did not come compiled."""
    engine_kernels()
    for name, path, is_script in own:
        if is_script:
            check_script(Path(path))
            _import_script(path)
        else:
            importlib.import_module(name)

    def is_shipped(function: Any) -> bool:
        return all(find_prebuilt(symbol_of(function, target), target.cpu) for target in shipped_targets())

    write_libraries([function for function in defined_kernels() if not is_shipped(function)], Path(folder))


def _import_script(path: str) -> None:
    name = f"script_{len(sys.modules)}"  # not __main__, and not the name of any module
    spec: Any = importlib.util.spec_from_file_location(name, path)
    sys.path.insert(0, str(Path(path).parent))
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
