"""Finds the code and constants that a kernel is built from, and fingerprints them.

Numba's own cache notices changes only in a function's own file. This fingerprint covers exactly what the
kernel uses, wherever it is defined, so an edit recompiles what it must and nothing else. It holds no
docstring, line number or module name, and is taken from bytecode, so it is the same in a packed game.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, partial
from opcode import opmap
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, get_type_hints

import numpy as np
import xxhash

from .lanes import Group
from .memory import Leaf, Record, Struct, Tables

_LIBRARIES = (
    "numpy",
    "math",
    "builtins",
    "typing",
    "operator",
    "functools",
    "itertools",
    "types",
    "collections",
)
_PLAIN = {type(None), int, float, bool, str, bytes, Leaf}  # their `repr` says it all
_KERNELS = Path(__file__).parents[1]
COMPILER_SOURCES = (
    *(_KERNELS / "language" / f"{name}.py" for name in ("calling", "lanes", "memory")),
    *(
        _KERNELS / "compiler" / f"{name}.py"
        for name in ("entry_points", "instructions", "machine_code", "numba_frontend")
    ),
)
"""The files that shape every kernel's machine code."""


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
    parameters = [getattr(hint, "__qualname__", "") for hint in get_type_hints(function).values()]
    parts = [_compiler(), *parameters, *(_summary(thing)[0] for thing in referenced(function))]
    return xxhash.xxh3_128_hexdigest("\n".join(parts).encode())


@cache
def _compiler() -> str:
    return xxhash.xxh3_128_hexdigest("".join(file.read_text("utf-8") for file in COMPILER_SOURCES).encode())


def _is_ours(thing: Any) -> bool:
    if isinstance(thing, FunctionType):
        return (thing.__module__ or "").partition(".")[0] not in _LIBRARIES
    return (
        isinstance(thing, type) and thing is not tuple and issubclass(thing, Group | Struct | Tables | tuple)
    )


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _global_names(code: CodeType) -> Iterator[str]:
    """`co_names` has attributes' names too, and `dis` is too slow for every start."""
    operations, arguments, at = code.co_code[::2], code.co_code[1::2], -1
    while (at := operations.find(opmap["LOAD_GLOBAL"], at + 1)) >= 0:
        high = arguments[at - 1] if operations[at - 1] == opmap["EXTENDED_ARG"] else 0
        yield code.co_names[(high << 8 | arguments[at]) >> 1]


@cache
def _summary(thing: Any) -> tuple[str, list[Any]]:
    """A hash of a function's or class's own content, and the functions and classes that it names."""
    content: list[Any] = [thing.__qualname__]
    names: list[str] = []
    if isinstance(thing, FunctionType):
        codes = list(_codes(thing.__code__))
        names = [name for code in codes for name in code.co_names]
        content += [
            getattr(thing, "compiled_as", None),
            " ".join(names),
            thing.__defaults__,
            thing.__kwdefaults__,
        ]
        for code in codes:
            constants = [k for k in code.co_consts if not isinstance(k, CodeType)]
            if code is thing.__code__ and thing.__doc__ is not None and constants[:1] == [thing.__doc__]:
                constants[0] = "docstring"
            content += [code.co_code, code.co_argcount, " ".join(code.co_varnames), constants]
        used = dict.fromkeys(name for code in codes for name in _global_names(code))
        content += [(name, thing.__globals__[name]) for name in used if name in thing.__globals__]
        content += [cell.cell_contents for cell in thing.__closure__ or ()]
    elif issubclass(thing, Struct | Tables):
        content.append(Record(thing).fields)
    else:
        content += [
            getattr(thing, name, None)
            for name in ("_fields", "_field_defaults", "__slots__", "dimensions", "row_type")
        ]
        members = [item for base in thing.__mro__ if _is_ours(base) for item in vars(base).items()]
        content += [(name, member) for name, member in members if isinstance(member, FunctionType | property)]
    walk = _Walk(names)
    return xxhash.xxh3_64_hexdigest(walk.describe(content).encode()), walk.reached


class _Walk:
    """Describes constants as text that is the same in every process, and notes the code among them."""

    def __init__(self, names: list[str]) -> None:
        self.names = names  # of an object, only attributes with these names can matter
        self.reached: list[Any] = []
        self._open: list[int] = []

    def describe(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return repr(value)
        if type(value) in (list, tuple) and _PLAIN.issuperset(map(type, value)):
            return repr(value)
        if id(value) in self._open:
            return "itself"
        self.reached += filter(_is_ours, (value, type(value)))
        self._open.append(id(value))
        label = value.__qualname__ if isinstance(value, type | FunctionType) else type(value).__qualname__
        text = f"{label}({','.join(map(self.describe, self._parts(value)))})"
        self._open.pop()
        return text

    def _parts(self, value: Any) -> Any:
        match value:
            case list() | tuple() | Group():
                return value
            case FunctionType():
                return ()
            case Mapping():
                return value.items()
            case set() | frozenset():
                return sorted(map(self.describe, value))
            case np.ndarray() | np.generic():
                return (
                    str(value.dtype),
                    value.shape,
                    value.tolist() if value.dtype.hasobject else value.tobytes(),
                )
            case Enum():
                return value.name, value.value
            case property():
                return (value.fget,)
            case MethodType():
                return value.__func__, value.__self__
            case partial():
                return value.func, value.args, value.keywords
            case type() if issubclass(value, Tables):  # its first instance gives it attributes for its fields
                return [
                    getattr(value, n, None)
                    for n in self.names
                    if n not in value.field_names() and n[0] != "_"
                ]
            case type() if issubclass(value, Enum):
                return list(value)
        if isinstance(value, ModuleType):  # getattr might import more
            return [(name, vars(value)[name]) for name in self.names if name in vars(value)]
        fields = () if isinstance(value, type) else getattr(value, "__dataclass_fields__", ())
        names = dict.fromkeys([*fields, *(name for name in self.names if not name.startswith("__"))])
        return [
            getattr(value, "__name__", None),
            *((name, getattr(value, name)) for name in names if hasattr(value, name)),
        ]
