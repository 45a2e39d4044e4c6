"""Pins all that users may rely on: names, parameters, fields, defaults, level keys, commands and flags.

python tools/surface.py               add what is new to tests/project/surface.txt
python tools/surface.py --check       only compare; the tests do this
python tools/surface.py --unreleased  also drop what has gone, if no release has had it
"""

from __future__ import annotations

import argparse
import inspect
import json
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from public_names import PACKAGES, Item, items_of, shown

from polhode.ecs import App, Stage
from polhode.game import GamePlugin
from polhode.game.cli import _build
from polhode.levels import bundled_levels, level_schema

ROOT = Path(__file__).resolve().parent.parent
STORED = ROOT / "tests" / "project" / "surface.txt"


def python_lines(prefix: str, item: Item) -> Iterator[str]:
    """A line for each fact, so that a compatible change only ever adds lines."""
    name = f"{prefix}.{item.name}"
    yield f"{name} {item.kind}"
    yield from (f"{name} is a {base}" for base in item.bases)
    fields = [member for member in item.members if member.kind == "field"]
    for place, field in enumerate(fields):
        yield f"{name}({field.name}) at {place}" + (f" = {field.default}" if field.default else "")
    for place, parameter in enumerate(item.signature.parameters.values() if item.signature else ()):
        where = f" at {place}" if parameter.kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD else ""
        bare = parameter.replace(annotation=parameter.empty, default=parameter.empty)
        default = "" if parameter.default is parameter.empty else f" = {shown(parameter.default)}"
        if not parameter.name.startswith("_"):
            yield f"{name}({bare}){where}{default}"
    for member in item.members:
        if member.kind != "field":
            yield from python_lines(name, member)


def key_lines(path: str, schema: Any) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    yield from (f"level {path} takes {choice}" for choice in schema.get("enum", ()))
    for key, inner in schema.get("properties", {}).items():
        name = f"{path}.{key}".lstrip(".")
        has_default = isinstance(inner, dict) and "default" in inner
        yield f"level {name}" + (f" = {json.dumps(inner['default'])}" if has_default else "")
        yield from key_lines(name, inner)
    options = [option for word in ("anyOf", "allOf", "oneOf") for option in schema.get(word, ())]
    for inner in (*options, *map(schema.get, ("items", "additionalProperties", "then"))):
        yield from key_lines(path, inner)


def command_lines() -> Iterator[str]:
    group: Any = typer.main.get_command(_build([]))
    for name, command in {"": group, **group.commands}.items():
        title = f"command polhode {name}".strip()
        yield title
        for parameter in command.params:
            default = f" = {shown(parameter.default)}" if parameter.default else ""
            words = parameter.opts if parameter.param_type_name == "option" else [parameter.metavar]
            yield from (f"{title} {word}{default}" for word in words)


def surface() -> set[str]:
    app = App(GamePlugin())
    schema = level_schema(app)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return {
        *(line for name in PACKAGES for item in items_of(name) for line in python_lines(name, item)),
        *key_lines("", schema),
        *key_lines("entities", schema["definitions"]["entity"]),
        *command_lines(),
        *(f"system {name} in {stage.name}" for stage in Stage for name in app.systems(stage)),
        *(f"bundled level {name}" for name in bundled_levels()),
        *(f"extra {name}" for name in project["optional-dependencies"]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--unreleased", action="store_true")
    options = parser.parse_args()
    stored, now = set(STORED.read_text(encoding="utf-8").splitlines()), surface()
    if (gone := sorted(stored - now)) and not options.unreleased:
        print("These were promised, and have gone or changed:", *gone, sep="\n  ")
        return 1
    if not options.check:
        STORED.write_text("".join(f"{line}\n" for line in sorted(now)), encoding="utf-8", newline="\n")
    elif new := sorted(now - stored):
        print("These are new. To promise them, run `python tools/surface.py`:", *new, sep="\n  ")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
