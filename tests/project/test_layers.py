"""A folder imports only from those above it, and only drawing needs the window's libraries."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["kernels", "geometry", "ecs", "systems", "levels", "game", "pytest_plugin"]
DRAWING = {"pygame", "OpenGL", "pyrr"}
OPTIONAL = DRAWING | {
    "av",
    "matplotlib",
    "dask",
    "distributed",
    "pytest",
    "PyInstaller",
    "gymnasium",
    "pettingzoo",
}


def imports_of(layer):
    """Each import in a folder, inside functions too: its place, the full name, and whether it is relative."""
    for path in sorted((ROOT / layer).rglob("*.py")):
        source = path.relative_to(ROOT)
        package = ".".join(("polhode", *source.parent.parts))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                module = getattr(node, "module", None)
                for alias in node.names:
                    name = "." * level + ".".join(filter(None, (module, alias.name)))
                    yield f"{source.as_posix()}:{node.lineno}", resolve_name(name, package), level > 0


@pytest.fixture(scope="module")
def imports():
    return [entry for layer in LAYERS for entry in imports_of(layer)]


def test_a_folder_imports_only_from_those_above_it(imports):
    ours = [(place, name) for place, name, _ in imports if name.startswith("polhode.")]
    assert len(ours) > 100
    rank = LAYERS.index
    assert not [(at, name) for at, name in ours if rank(name.split(".")[1]) > rank(at.split("/")[0])]


def test_the_source_imports_itself_by_relative_names(imports):
    own = {"polhode", *LAYERS}
    absolute = [at for at, name, relative in imports if name.split(".")[0] in own and not relative]
    assert not [at for at in absolute if "/hook-" not in at]  # PyInstaller runs these outside the package


def test_only_drawing_and_the_window_import_their_libraries(imports):
    places = {at for at, name, _ in imports if name.split(".")[0] in DRAWING}
    assert places
    assert not [at for at in places if not at.startswith(("systems/render/", "game/window/"))]


def test_physics_does_not_import_drawing(imports):
    places = {at for at, name, _ in imports if name.startswith("polhode.systems.render")}
    assert not [at for at in places if at.startswith("systems/") and not at.startswith("systems/render/")]


def test_every_imported_library_is_a_declared_dependency(imports):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in project["dependencies"]}
    libraries = {name.split(".")[0] for _, name, relative in imports if not relative}
    sources = packages_distributions()
    assert not [
        library
        for library in sorted(libraries - sys.stdlib_module_names - OPTIONAL - {"polhode"})
        if not declared & {name.lower().replace("_", "-") for name in sources.get(library, [library])}
    ]


def test_running_needs_no_extra_and_what_does_need_one_names_it(tmp_path):
    program = f"""
import sys
sys.modules.update(dict.fromkeys({sorted(OPTIONAL)}))  # importing any of them now fails
from polhode.game.cli import main
assert main("run yard --ticks 5 --record a.replay --trace a.npz".split()) == 0
assert main("replay a.replay".split()) == main(["--help"]) == 0
for words in ("play yard", "render yard -o a.png", "replay a.replay --watch", "run yard --plot a.png"):
    assert main(words.split()) == 2, words
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"polhode\[(\w+)\]", done.stderr) == ["play", "play", "play", "plot"]
