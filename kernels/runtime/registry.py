"""Finds kernels: each is noted as it is defined, so importing their modules is enough."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

PACKAGE = __name__.partition(".")[0]
ROOT = Path(__file__).parents[2]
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
    return (function.__module__ or "").startswith(f"{PACKAGE}.")


def engine_files() -> list[Path]:
    """Polhode's source and data files."""
    paths = (path for layer in _LAYERS for path in (ROOT / layer).rglob("[!.]*"))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def module_name(source: Path) -> str:
    return ".".join((PACKAGE, *source.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")


def engine_kernels() -> list[Any]:
    """The function of every kernel in Polhode. This imports the modules that have one."""
    for path in engine_files():
        if path.suffix == ".py" and may_define_kernels(path):
            importlib.import_module(module_name(path))
    return list(filter(is_engine_kernel, _functions))
