"""Gets kernels' object code: from the cache, or by compiling what it lacks, on all cores.

Runs from a clone, wheels and packed games all get their kernels by this one path.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Generator, Iterable
from typing import Any

from ..host.cores import usable_cores
from ..host.targets import Target
from ..language.sources import referenced
from . import cache
from .registry import is_engine_kernel

_MOST_WORKERS = 8  # each takes 300 MB, and beyond this the largest kernel alone sets the time
_MESSAGE = "polhode: compiling for this machine (once; later runs use the cache)"


def object_code(functions: Iterable[Any], *targets: Target) -> dict[str, bytes]:
    """The object code of these kernels, by symbol. Compiling shows its progress on stderr."""
    wanted = {cache.symbol_of(f, target): (f, target) for f in functions for target in targets}
    codes = {symbol: code for symbol in wanted if (code := cache.read(symbol))}
    missing = {symbol: job for symbol, job in wanted.items() if symbol not in codes}
    if not missing:
        return codes
    if getattr(sys, "frozen", False):
        name = next(function.__name__ for function, _ in missing.values())
        raise RuntimeError(
            f"this game was packed without the kernel {name}: define each "
            "kernel at the top level of a module, and pack it again without NUMBA_BOUNDSCHECK or --optimize"
        )
    from .workers import compile_here, compile_in_workers

    sizes = {symbol: _size(function) for symbol, (function, _) in missing.items()}
    with _progress(sum(sizes.values())) as advance:  # whole numbers
        # Importing a user's module again may do anything, so workers take only the engine's kernels.
        shared = sorted((s for s in missing if is_engine_kernel(missing[s][0])), key=lambda s: -sizes[s])
        if (count := min(usable_cores(), len(shared), _MOST_WORKERS)) > 1:
            for symbol, code in compile_in_workers({s: missing[s] for s in shared}, count):
                codes[symbol] = code
                advance(sizes[symbol])
        for symbol in [s for s in missing if s not in codes]:
            codes[symbol] = compile_here(symbol, *missing[symbol])
            advance(sizes[symbol])
    return codes


def _size(function: Any) -> int:
    """Roughly in proportion to the time that it takes to compile."""
    return sum(len(thing.__code__.co_code) for thing in referenced(function) if hasattr(thing, "__code__"))


@contextlib.contextmanager
def _progress(total: int) -> Generator[Callable[[int], object]]:
    """A bar on a terminal, and a dot for each kernel in a log."""
    if sys.stderr is None:  # a windowed program on Windows
        yield lambda _: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False) as bar:
            task = bar.add_task("polhode: compiling (once)", total=total)
            yield lambda amount: bar.advance(task, amount)
    else:
        print(_MESSAGE, end=" ", file=sys.stderr, flush=True)
        try:
            yield lambda _: print(".", end="", file=sys.stderr, flush=True)
        finally:
            print(file=sys.stderr, flush=True)
