"""No package uses or overrides another's `_private` name.

A package is a layer, or a folder directly inside `systems` or `game`.
"""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["kernels", "geometry", "ecs", "systems", "levels", "game", "pytest_plugin"]


def package_of(path):
    folders = Path(path).parent.parts
    return "/".join(folders[: 2 if folders[0] in ("systems", "game") else 1])


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name != "_"


def members(cls):
    """The names that a class's body defines, or that its methods assign to `self` or `cls`."""
    for node in cls.body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        yield from (getattr(target, "id", getattr(target, "name", "")) for target in targets)
    for node in ast.walk(cls):
        stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if stored and ast.unparse(node.value) in ("self", "cls"):
            yield node.attr


def trespasses(sources):
    trees = {path: ast.parse(text) for path, text in sources.items()}
    classes = [(p, n) for p, tree in trees.items() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]
    owners, named = defaultdict(set), defaultdict(list)
    for path, cls in classes:
        named[cls.name].append((package_of(path), cls))
        for name in filter(is_private, members(cls)):
            owners[name].add(package_of(path))

    def inherited(cls, package):
        for base in map(ast.unparse, cls.bases):
            candidates = [(home, c) for home, c in named[base] if c is not cls]
            for home, parent in [each for each in candidates if each[0] == package] or candidates:
                yield from ((name, home) for name in members(parent))
                yield from inherited(parent, home)

    for path, cls in classes:
        foreign = {name for name, home in inherited(cls, package_of(path)) if home != package_of(path)}
        yield from (f"{path}: {cls.name}.{name}" for name in foreign & {*members(cls)} if is_private(name))
    for path, tree in trees.items():
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        libraries = {alias.name for node in imports if not getattr(node, "level", 0) for alias in node.names}
        for node in ast.walk(tree):
            # Names that no class of ours has belong to libraries, as a named tuple's `_replace` does.
            ours = isinstance(node, ast.Attribute) and owners.get(node.attr)
            if ours and package_of(path) not in ours and ast.unparse(node.value) not in libraries:
                yield f"{path}:{node.lineno}: {node.attr}"
            if isinstance(node, ast.ImportFrom) and node.level:
                module = Path(path).parents[node.level - 1].joinpath(*(node.module or "").split("."))
                home = package_of(module if f"{module.as_posix()}.py" in trees else module / "__init__.py")
                private = [alias.name for alias in node.names if is_private(alias.name)]
                yield from (f"{path}:{node.lineno}: {name}" for name in private if home != package_of(path))


@pytest.mark.parametrize(
    "use",
    [
        "world._hook()",
        "from ...ecs.world import _helper",
        "class Child(World):\n    def _hook(self): ...",
    ],
)
def test_each_kind_of_use_is_found(use):
    owner = {"ecs/world.py": "class World:\n    def _hook(self): ..."}
    assert list(trespasses(owner | {"systems/forces/wind.py": use}))
    assert not list(trespasses(owner | {"ecs/body/mass.py": use}))


def test_no_package_uses_the_private_names_of_another():
    paths = [path for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
    sources = {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    assert len(sources) > 200
    assert not list(trespasses(sources))
