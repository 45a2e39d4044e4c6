"""Writes docs/api.md from the signatures and docstrings of the public names.

python tools/api_reference.py [--check]
"""

from __future__ import annotations

import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from public_names import PACKAGES, Item, items_of, shown

from polhode.ecs import App, Settings
from polhode.game import GamePlugin

PAGE = Path(__file__).resolve().parent.parent / "docs" / "api.md"
INTRODUCTION = """\
# API reference

<!-- Written by tools/api_reference.py from the docstrings. -->

These are all the public names. Import each from its package, as in `from polhode.ecs import App`; the modules
inside a package are private. Units are SI, angles are radians, y is up, and quaternions are `[x, y, z, w]`.
The fields of a component, resource or event are also its constructor's arguments, in order. Those that a
level can set are described in [the level reference](levels.md#reference), where angles are degrees.
"""
PROTOCOLS = {
    "__getitem__": "it[{}]",
    "__setitem__": "it[{}] = {}",
    "__contains__": "{} in it",
    "__iter__": "for each in it",
    "__len__": "len(it)",
    "__bool__": "bool(it)",
    "__enter__": "with it",
}


class Verbatim(str):
    __repr__ = str.__str__


def call(item: Item) -> str:
    """How it is called, with defaults and the type of the result."""
    assert item.signature is not None
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else Verbatim(shown(each.default)),
        )
        for each in item.signature.parameters.values()
    ]
    if item.name in PROTOCOLS:
        return PROTOCOLS[item.name].format(*parameters)
    result = item.signature.return_annotation
    telling = isinstance(result, str) and result not in ("None", "Any") and len(result) > 1
    return f"{item.name}{inspect.Signature(parameters)}" + (f" -> {result}" if telling else "")


def row(owner: Item, member: Item) -> str:
    if member.signature:
        usage = (f"{owner.name}." if member.kind == "class method" else "") + call(member)
    else:
        hint = re.sub(r"^ClassVar\[(.*)\]$", r"\1", member.hint)
        usage = member.name + (f": {hint}" if hint not in ("", "Any") else "")
        usage += f" = {member.default}" if member.default else ""
    cells = (" ".join(cell.replace("|", r"\|").split()) for cell in (f"`{usage}`", member.doc))
    return "| " + " | ".join(cells) + " |"


@cache
def level_keys() -> dict[str, tuple[str, set[str]]]:
    """By class name: its key in levels, and the fields that the level reference describes."""
    kinds = [Settings, *App(GamePlugin()).components.values()]
    return {k.__name__: (k.ecs_level_key, set(k.ecs_public_fields) - set(k.ecs_not_in_levels)) for k in kinds}


def section(item: Item) -> Iterator[str]:
    yield f"### {item.name}"
    usage = f"`{call(item)}`" if item.signature else ""
    yield ", ".join(filter(None, [usage, *(f"{'e' if usage else 'E'}xtends `{b}`." for b in item.bases)]))
    yield item.doc
    key, in_levels = level_keys().get(item.name, ("", ()))
    fields = [member.name for member in item.members if member.kind == "field"]
    members = [each for each in item.members if each.kind != "field" or each.name not in in_levels]
    if len(members) < len(item.members):
        listed = ", ".join(f"`{name}`" for name in fields)
        yield f"Fields: {listed}. See [`{key}`](levels.md#{key}) for those that a level can set."
    if members:
        yield "\n".join(["| Member | |", "|---|---|", *(row(item, member) for member in members)])


def page() -> str:
    contents, blocks = ["| Package | Names |", "|---|---|"], []
    for package in PACKAGES:
        name, items = f"polhode.{package}", items_of(package)
        links = ", ".join(f"[{item.name}](#{item.name.lower()})" for item in items)
        contents.append(f"| [`{name}`](#{name.replace('.', '')}) | {links} |")
        summary = (importlib.import_module(name).__doc__ or "").split("\n\n")[0]
        blocks += [f"## {name}", summary, *(block for item in items for block in section(item))]
    return (
        "\n\n".join(block.strip() for block in (INTRODUCTION, "\n".join(contents), *blocks) if block) + "\n"
    )


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8", newline="\n")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/api.md is out of date: run `python tools/api_reference.py`")
