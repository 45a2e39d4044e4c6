"""Fills the kernel cache, on several cores, so that parallel tests do not each compile the same kernels.

python tools/compile_kernels.py
"""

from __future__ import annotations

import gc
import importlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import polhode
from polhode.kernels import Kernel, usable_cores
from polhode.kernels.runtime import cache as _cache

ROOT = Path(__file__).resolve().parent.parent
MOST_WORKERS = 4  # each spends seconds on importing Numba and on compiling its own helpers


@cache
def kernels() -> dict[str, Any]:
    """The function of every kernel in the package, by its full name."""
    for folder in ("kernels", "geometry", "ecs", "systems", "levels", "game"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            if "@kernel" in path.read_text(encoding="utf-8"):
                parts = path.relative_to(ROOT).with_suffix("").parts
                importlib.import_module(".".join((polhode.__name__, *parts)).removesuffix(".__init__"))
    functions = (found.function for found in gc.get_objects() if type(found) is Kernel)
    return {f"{function.__module__}.{function.__qualname__}": function for function in functions}


def compile_one(name: str) -> None:
    _cache.compile_and_store(kernels()[name])


def main() -> None:
    missing = sorted(name for name, function in kernels().items() if not _cache._path(function).exists())
    print(f"compiling {len(missing)} of {len(kernels())} kernels", flush=True)
    workers = min(usable_cores(), MOST_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(compile_one, missing))


if __name__ == "__main__":
    main()
