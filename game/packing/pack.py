"""Makes the folder: gathers a game's contents, and runs PyInstaller on them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...ecs import Plugin
from ...kernels.host.files import PACKED_CACHE
from ...kernels.runtime.registry import PACKAGE, ROOT
from ...levels import load_level
from ..gameplay.loading import load_app
from ..support.extras import require
from . import contents, hook_folders
from .freezing import NEVER_PACKED, check_script

_CONTENTS = "_internal"  # PyInstaller's folder, beside the program
_LEVEL_FOLDER = "game"
# The player's graphics driver needs the player's own, which may be newer than ours.
_SYSTEM_LIBRARIES = ("libstdc++.so.6", "libgcc_s.so.1")
# Libraries that ours would bring along, and do without.
_UNUSED = ("tkinter", "pkg_resources", "setuptools", "psutil", "jinja2", "IPython", "pandas")
_USES_MESHES = re.compile(rb"Mesh\b|load_mesh|load_points")
_START_LEVEL = """\
import sys
from pathlib import Path
from polhode.game.cli.packed import main
sys.exit(main(Path(__file__).parent / {level!r}, {plugins!r}))
"""
_ENTER_FOLDER = "import os, sys\nos.chdir(sys._MEIPASS)\n"


@dataclass
class Game:
    """What goes into the folder, besides Polhode and Python."""

    start: Path | str  # a script, or the text of one
    files: dict[Path, Path]  # from each file to its place in the folder
    modules: list[Path]
    loaded: contents.Loaded
    options: list[str] = field(default_factory=list)  # more for PyInstaller


def level_game(
    name: str, specs: Sequence[str], plugins: Callable[[], list[Plugin]], more: Sequence[Path]
) -> Game:
    """`specs` are the plugins as --plugin names them, and `plugins` makes them."""
    level = load_level(name)
    load_app(level, *plugins())  # raises what is wrong with it
    path = Path(os.path.normpath(Path(level.path or name).absolute()))
    imports = [_by_module(spec) for spec in specs]
    names = [spec.partition(":")[0] for spec in imports]
    sources = [Path(str(sys.modules[module].__file__)) for module in names]
    modules = contents.own_modules(sources)
    own = [path, *contents.named_in_level(path), *_included(more)]
    own += filter(Path.is_file, [path.with_suffix(".replay")])
    loaded = contents.try_loading([path], [], plugins)
    own += loaded.files
    top = Path(os.path.commonpath([file.parent for file in own]))
    files = {file: _LEVEL_FOLDER / file.relative_to(top) for file in own}
    options = [f"--hidden-import={module}" for module in names]
    for folder in dict.fromkeys(map(contents.import_root, sources)):
        options.append(f"--paths={folder}")
        files = _beside_code([m for m in modules if folder in m.parents], folder) | files
    return Game(
        _START_LEVEL.format(level=files[path].as_posix(), plugins=imports), files, modules, loaded, options
    )


def script_game(script: Path, more: Sequence[Path]) -> Game:
    script = script.resolve(strict=True)
    modules, folder = contents.own_modules([script]), script.parent
    check_script(script)
    named = [*_beside_code(modules, folder), *_included(more)]
    levels = list(filter(contents.is_level, named))
    in_levels = [file for level in levels for file in contents.named_in_level(level)]
    meshes = [file for file in named if contents.is_mesh(file) and file not in in_levels]
    loaded = contents.try_loading(levels, meshes, list)
    files = [*named, *in_levels, *loaded.files]
    if outside := [file for file in files if folder not in file.parents]:
        raise ValueError(f"{outside[0]} is outside the script's folder, {folder}: move it in")
    return Game(script, {file: file.relative_to(folder) for file in files}, modules, loaded)


def _by_module(spec: str) -> str:
    place, _, name = spec.rpartition(":")
    return f"{Path(place).stem if place.endswith('.py') else place}:{name}"


def _beside_code(modules: list[Path], folder: Path) -> dict[Path, Path]:
    return {file: file.relative_to(folder) for m in modules for file in contents.named_in_code(m, folder)}


def _included(paths: Sequence[Path]) -> list[Path]:
    return [file for path in paths for file in contents.files_in(path.resolve(strict=True))]


def check_output(output: Path) -> None:
    """Only an empty folder or a packed game may be replaced."""
    is_ours = (output / _CONTENTS / PACKAGE).is_dir() and len(list(output.iterdir())) == 2
    if output.exists() and not is_ours and (not output.is_dir() or any(output.iterdir())):
        raise ValueError(f"{output} holds more than a packed game, and would be lost: name another with -o")


def pack(game: Game, name: str, output: Path) -> Path:
    """Make the folder `output`, and return the program in it. A failure leaves an earlier one as it was."""
    for module in ("PyInstaller", "ziglang"):
        require(module, extra="pack", purpose="packing")
    check_output(output)
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".packing-") as scratch:
        made = _freeze(game, name, Path(scratch))
        cache = PACKAGE / PACKED_CACHE.relative_to(ROOT)
        pieces = {entry: cache / entry.parent.name / entry.name for entry in game.loaded.cache_entries}
        for file, place in (game.files | pieces).items():
            (made / _CONTENTS / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, made / _CONTENTS / place)
        for library in _SYSTEM_LIBRARIES:
            (made / _CONTENTS / library).unlink(missing_ok=True)
        program = next(path.name for path in made.iterdir() if path.is_file())
        if isinstance(game.start, str):
            _run([made / program, "run", "--ticks", "1"], made, "the packed game does not start")
        if output.exists():
            output.rename(Path(scratch, "replaced"))
        made.rename(output)
    return output / program


def _freeze(game: Game, name: str, scratch: Path) -> Path:
    options = ["--name", name, "--log-level=WARN", "--noupx", *game.options]
    options += [f"--additional-hooks-dir={folder}" for folder in hook_folders()]
    if isinstance(game.start, str):
        script = scratch / "start_level.py"
        script.write_text(game.start, encoding="utf-8")
    else:
        script = game.start
        (scratch / "enter_folder.py").write_text(_ENTER_FOLDER)
        options.append(f"--runtime-hook={scratch / 'enter_folder.py'}")
    code = b"\n".join(module.read_bytes() for module in game.modules)
    needed = contents.MESH_LIBRARIES if _USES_MESHES.search(code) else game.loaded.libraries
    for library in (*NEVER_PACKED, *_UNUSED, *contents.MESH_LIBRARIES):
        if library not in needed and not re.search(rb"(import|from) +%b\b" % library.encode(), code):
            options.append(f"--exclude-module={library}")
    if "coacd" in needed:
        options.append("--collect-binaries=coacd")
    if sys.platform == "win32":
        options.append("--hide-console=hide-early")
    _run([sys.executable, "-m", "PyInstaller", *options, script], scratch, "PyInstaller failed")
    return scratch / "dist" / name


def _run(command: list[str | Path], folder: Path, complaint: str) -> None:
    environment = {k: v for k, v in os.environ.items() if k not in ("NUMBA_BOUNDSCHECK", "PYTHONOPTIMIZE")}
    if subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=False
    ).returncode:
        raise OSError(f"{complaint}; the reason is above")
