"""Compiles kernels in other processes, since Numba and LLVM each use one core.

These are plain subprocesses: `multiprocessing` would run the user's script again in each.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import Any

from ..host.targets import Target
from . import cache
from .registry import defined_kernels

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def compile_here(symbol: str, function: Any, target: Target) -> bytes:
    if code := cache.read(symbol):  # another process has compiled it meanwhile
        return code
    from ..compiler.machine_code import compile_kernel

    code = compile_kernel(function, symbol, target)
    cache.write(symbol, code)
    return code


def compile_in_workers(jobs: dict[str, tuple[Any, Target]], count: int) -> Iterator[tuple[str, bytes]]:
    """Start on these kernels in order, and yield each one's symbol and object code when it is done.

    One worker takes all of a kernel's targets, since they share Numba's half of the work. One that fails is
    left out, so that the caller compiles it and sees the error itself.
    """
    workers: list[subprocess.Popen[bytes]] = []
    idle: SimpleQueue[Any] = SimpleQueue()
    by_kernel: dict[Any, dict[str, Target]] = {}
    for symbol, (function, target) in jobs.items():
        by_kernel.setdefault(function, {})[symbol] = target

    def ask(function: Any) -> dict[str, bytes]:
        worker = idle.get()
        try:
            pickle.dump((function.__module__, function.__name__, by_kernel[function]), worker.stdin)
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return {}
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        with contextlib.suppress(OSError):  # an embedded or emulated Python may be unable to start itself
            for _ in range(count):
                workers.append(_start())
                idle.put(workers[-1])
        for done in as_completed([threads.submit(ask, function) for function in by_kernel if workers]):
            yield from done.result().items()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            with contextlib.suppress(OSError), worker:  # closes its pipes, and waits for it
                pass


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable or "", *["-O"] * sys.flags.optimize, "-c", _PROGRAM, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """A worker's life. It ends when its input does."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that is printed gets among the answers
    while True:
        module, name, targets = pickle.load(sys.stdin.buffer)
        codes = {}
        with contextlib.suppress(Exception):
            importlib.import_module(module)
            named = [function for function in defined_kernels() if function.__name__ == name]
            for symbol, target in targets.items():
                # No symbol matches if the source has changed since the caller imported it.
                function = next(each for each in named if cache.symbol_of(each, target) == symbol)
                codes[symbol] = compile_here(symbol, function, target)
        pickle.dump(codes, answers)
        answers.flush()
        gc.freeze()  # what Numba keeps need not be searched for cycles again
