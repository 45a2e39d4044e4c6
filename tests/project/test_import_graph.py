"""No import circle, between modules or between folders. Imports for types alone do not count."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["kernels", "geometry", "ecs", "systems", "levels", "game", "pytest_plugin"]


def running_imports(node):
    if isinstance(node, ast.ImportFrom) and node.level:
        yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from running_imports(child)


def imported_files(path):
    package = ".".join(("polhode", *path.parent.parts))
    for node in running_imports(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        base = Path(*resolve_name("." * node.level + (node.module or ""), package).split(".")[1:])
        for alias in node.names:
            places = (base / alias.name, base)
            files = [file for place in places for file in (Path(f"{place}.py"), place / "__init__.py")]
            yield next(file for file in files if (ROOT / file).exists())


@pytest.fixture(scope="module")
def edges():
    paths = [path.relative_to(ROOT) for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
    return [(path, target) for path in paths for target in imported_files(path)]


def circle(edges):
    graph = defaultdict(list)
    for source, target in edges:
        if source != target:
            graph[str(source)].append(str(target))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return " <- ".join(error.args[1])
    return None


def test_a_circle_is_found():
    assert circle([("a", "b"), ("b", "c"), ("c", "a")])


def test_modules_import_each_other_in_no_circle(edges):
    assert len(edges) > 500
    assert not circle(edges)


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_folders_import_each_other_in_no_circle(edges, depth):
    """Each file counts as the folder that holds it at this depth."""
    assert not circle([Path(*path.parent.parts[:depth]) for path in edge] for edge in edges)
