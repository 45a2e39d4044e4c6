"""Walks Polhode's public names, for the API reference and for the list that pins them."""

from __future__ import annotations

import ast
import importlib
import inspect
import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, cached_property
from typing import Any

import numpy as np

from polhode.ecs.fields.declaration import MISSING, Declared, Field

PACKAGES = (
    "ecs",
    "geometry",
    "systems",
    "levels",
    "game",
    "systems.render",
    "game.netplay",
    "game.cli",
    "game.training",
    "kernels",
)
PROTOCOLS = ("__getitem__", "__setitem__", "__contains__", "__iter__", "__len__", "__bool__", "__enter__")
# Users are handed these and never make them, so their constructors are no promise.
HANDED_OUT = {
    *("Entity", "Events", "Frame", "InvalidValueError", "Query", "Snapshot", "Hit", "Hits", "LevelError"),
    *("Changes", "Contact", "Overlap", "Session", "Storage", "TickContacts", "Ticker", "Totals"),
    *("Controls", "Difference", "Divergence", "ReplayDrift", "Problem", "Replay", "Verdict"),
}
# The engine's own folders share these members, so they have no `_`, but they are no promise.
_DECLARED = "fields public_fields level_key classes cosmetic view values blank copy bound_view always_set"
INTERNAL = {
    "App": {"components", "functions", "plugins", "present", "run_stages"},
    "Kernel": {"address", "function"},
    "Tables": {"field_names", "header_address"},
    "Snapshot": {"births", "kinds", "replaced", "shared", "state"},
    "Storage": {
        *("asleep", "class_named", "deferring", "event_queue", "leaving", "named_classes", "pose_offsets"),
        *("resources", "revision", "scratch_data", "shared", "slots", "stores", "time_offset"),
    },
}
INTERNAL_EVERYWHERE = {
    "digest",
    *(f"ecs_{name}" for name in [*_DECLARED.split(), "in_hash", "validate_write"]),
}


@dataclass(frozen=True)
class Item:
    """A name in a package, or a member of a class."""

    name: str
    kind: str
    doc: str = ""
    signature: inspect.Signature | None = None
    hint: str = ""
    default: str | None = None
    bases: tuple[str, ...] = ()
    members: tuple[Item, ...] = ()


def shown(value: Any) -> str:
    """A default as a user would write it, the same in every process."""
    if isinstance(value, np.ndarray):
        value = tuple(value.tolist())
    text = repr(value)
    return getattr(value, "__name__", "...") if " at 0x" in text else text


def items_of(package: str) -> list[Item]:
    module = importlib.import_module(f"polhode.{package}")
    return [_item(name, getattr(module, name)) for name in sorted(module.__all__)]


@cache
def _exported() -> set[int]:
    modules = [importlib.import_module(f"polhode.{package}") for package in PACKAGES]
    return {id(getattr(module, name)) for module in modules for name in module.__all__}


def _item(name: str, thing: Any) -> Item:
    if inspect.isfunction(inspect.unwrap(thing)):
        return Item(name, "function", inspect.getdoc(thing) or "", inspect.signature(thing))
    if inspect.ismodule(thing):
        inside = tuple(_item(inner, getattr(thing, inner)) for inner in thing.__all__)
        return Item(name, "module", inspect.getdoc(thing) or "", members=inside)
    if not inspect.isclass(thing):
        return Item(name, "alias", "A type for the annotation of a field, which is read as a NumPy array.")
    # What a class has from a public base is listed under that base.
    hidden = itertools.takewhile(lambda base: id(base) not in _exported(), thing.__mro__[1:])
    owners = [*(base for base in hidden if base.__module__.startswith("polhode.")), thing]
    members: dict[str, Item] = {}
    for member in (member for owner in owners for member in _members(owner, thing)):
        if member.doc or member.name not in members:
            members[member.name] = member
    bases = [b for b in thing.__mro__[1:] if id(b) in _exported() or issubclass(b, Exception)]
    made = inspect.isfunction(thing.__init__) and thing.__init__ not in (Declared.__init__, Enum.__init__)
    doc = vars(thing).get("__doc__") or ""
    return Item(
        name,
        "class",
        "" if doc.startswith(f"{name}(") else inspect.cleandoc(doc),
        inspect.signature(thing) if made and name not in HANDED_OUT else None,
        bases=tuple(base.__name__ for base in bases[:1]),
        members=tuple(
            member for member in members.values() if _adds_to(bases[:1], member) and _is_own(thing, member)
        ),
    )


def _adds_to(bases: list[type], member: Item) -> bool:
    """An override is listed only if it has something of its own to say."""
    inherited = [getattr(base, member.name) for base in bases if hasattr(base, member.name)]
    return not inherited or member.doc not in ("", inspect.getdoc(inherited[0]))


def _is_own(cls: type, member: Item) -> bool:
    """Not so if it only assigns an attribute that a base describes, here or in the base's own library."""
    if member.doc or member.kind != "attribute":
        return True
    bases = [base for base in cls.__mro__[1:] if base.__module__.split(".")[0] not in sys.stdlib_module_names]
    return not any(member.name == each.name for base in bases for each in _attributes(base))


def _members(owner: type, cls: type) -> Iterator[Item]:
    attributes = {item.name: item for item in _attributes(owner)}
    for name in dict.fromkeys([*attributes, *vars(owner)]):
        value = vars(owner).get(name)
        if name.startswith("_") and name not in PROTOCOLS:
            continue
        if name in INTERNAL_EVERYWHERE or name in INTERNAL.get(cls.__name__, ()):
            continue
        if isinstance(value, Field):
            hint = inspect.get_annotations(owner)[name]
            default = None if value.default is MISSING else shown(value.default)
            yield Item(name, "field", value.doc, hint=str(hint), default=default)
        elif isinstance(value, property | cached_property):
            getter = value.fget if isinstance(value, property) else value.func
            kind = "attribute" if getattr(value, "fset", None) else "property"
            hint = str(getter.__annotations__.get("return", ""))
            yield Item(
                name, kind, inspect.cleandoc(value.__doc__ or "") or inspect.getdoc(getter) or "", hint=hint
            )
        elif inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            method, bound = getattr(cls, name), inspect.isfunction(value)
            signature = inspect.signature(method)
            signature = signature.replace(parameters=list(signature.parameters.values())[bound:])
            yield Item(name, "method" if bound else "class method", inspect.getdoc(method) or "", signature)
        elif name in attributes:
            declared = getattr(owner, "__dataclass_fields__", {}).get(name)
            doc = attributes[name].doc or (declared.metadata.get("doc", "") if declared else "")
            yield replace(attributes[name], doc=doc)


def _attributes(cls: type) -> Iterator[Item]:
    """What a class's body and its methods assign, each with the docstring under it."""
    tree: Any = ast.parse(inspect.getsource(cls)).body[0]
    bodies = [tree.body, *(node.body for node in tree.body if isinstance(node, ast.FunctionDef))]
    seen = set()
    for body in bodies:
        for node, following in itertools.pairwise([*body, None]):
            if not isinstance(node, ast.Assign | ast.AnnAssign):
                continue
            hint = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            text = getattr(following.value, "value", "") if isinstance(following, ast.Expr) else ""
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            for written in map(ast.unparse, getattr(target, "elts", [target])):
                name = written.removeprefix("self.")
                if name.isidentifier() and (name == written) == (body is tree.body) and name not in seen:
                    seen.add(name)
                    doc = inspect.cleandoc(text) if isinstance(text, str) else ""
                    yield Item(name, "attribute", doc, hint=hint)
