"""Finds the code and constants that a kernel is built from, and fingerprints them.

Numba's own cache notices changes only in a function's own file. This fingerprint covers exactly what the
kernel uses, wherever it is defined, so an edit recompiles what it must and nothing else.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_type_hints

import xxhash

from .lanes import Group
from .memory import Fixed, Grouped, Link, Record, Span, Struct, Tables

_LANGUAGE = (
    "language/lanes",
    "language/memory",
    "compiler/instructions",
    "compiler/numba_types",
    "compiler/numba_backend",
)
_LIBRARIES = ("numpy", "math", "builtins", "typing", "operator", "functools", "itertools", "types")


def referenced(function: FunctionType) -> list[Any]:
    """Every function and class that a kernel can reach, itself first."""
    found = [function, *(h for h in get_type_hints(function).values() if _is_ours(h))]
    seen = set(found)
    for thing in found:
        for other in _summary(thing)[1]:
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def fingerprint(function: FunctionType) -> str:
    parts = [_language(), repr(function.__annotations__), *(_summary(t)[0] for t in referenced(function))]
    return xxhash.xxh3_128_hexdigest("\n".join(parts).encode())


@cache
def _language() -> str:
    files = [Path(__file__).parents[1] / f"{name}.py" for name in _LANGUAGE]
    return xxhash.xxh3_128_hexdigest(b"".join(file.read_bytes() for file in files))


def _is_ours(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        return thing.__module__.partition(".")[0] not in _LIBRARIES
    return (
        isinstance(thing, type) and thing is not tuple and issubclass(thing, Group | Struct | Tables | tuple)
    )


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@cache
def _summary(thing: Any) -> tuple[str, list[Any]]:
    """A function's or class's own content as text, and the functions and classes that it names."""
    text: list[Any] = [thing.__qualname__]
    named: list[Any] = []
    if isinstance(thing, FunctionType):
        codes = list(_codes(thing.__code__))
        names = [name for code in codes for name in code.co_names]
        text += [getattr(thing, "compiled_as", None), names, thing.__defaults__]
        text += [(c.co_code, [k for k in c.co_consts if not isinstance(k, CodeType)]) for c in codes]
        named += [thing.__globals__[name] for name in names if name in thing.__globals__]
        named += [cell.cell_contents for cell in thing.__closure__ or ()]
        for module in [m for m in named if isinstance(m, ModuleType)]:
            named += [vars(module)[name] for name in names if name in vars(module)]
    elif issubclass(thing, Struct | Tables):
        for name, layout in Record(thing).fields.items():
            text.append((name, layout))
            while isinstance(layout, Fixed | Span):
                layout = layout.item
            match layout:
                case Grouped(other) | Link(other) | Record(other):
                    named.append(other)
    else:
        text.append(getattr(thing, "_fields", None) or thing.__slots__)
        named += [method for method in vars(thing).values() if isinstance(method, FunctionType)]
        named += [getattr(thing, "row_type", None)]
    constants = [value for value in named if isinstance(value, int | float | str | tuple | Group)]
    named += [type(value) for value in constants]
    return repr((text, constants)), [value for value in named if _is_ours(value)]
