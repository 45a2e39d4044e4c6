"""Finds kernels: each is noted as it is defined, so importing their modules is enough."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

PACKAGE = __name__.partition(".")[0]
_LAYERS = ("kernels", "geometry", "ecs", "systems", "levels", "game")
_DEFINES_KERNEL = re.compile(rb"@(\w+\.)*kernel\b|\bkernel\(")

_functions: list[Callable[..., Any]] = []


def register(function: Callable[..., Any]) -> None:
    _functions.append(function)


def defined_kernels() -> list[Any]:
    """The function of every kernel that this process has defined so far."""
    return list(_functions)


def may_define_kernels(source: Path) -> bool:
    return bool(_DEFINES_KERNEL.search(source.read_bytes()))


def is_engine_kernel(function: Any) -> bool:
    return function.__module__.startswith(f"{PACKAGE}.")


def engine_kernels() -> list[Any]:
    """The function of every kernel in Polhode. This imports the modules that have one."""
    root = Path(__file__).parents[2]
    for path in sorted(path for layer in _LAYERS for path in (root / layer).rglob("*.py")):
        if may_define_kernels(path):
            parts = path.relative_to(root).with_suffix("").parts
            importlib.import_module(".".join((PACKAGE, *parts)).removesuffix(".__init__"))
    return list(filter(is_engine_kernel, _functions))
