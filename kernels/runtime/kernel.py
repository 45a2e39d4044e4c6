"""Kernels, the entry points into compiled code. Nothing is loaded or compiled until it is called."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_loading = threading.RLock()


class Kernel(Generic[P, R]):
    """An entry point into compiled code."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.compiled: Any = None
        self.entry: Any = None
        self.__doc__ = function.__doc__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        load_kernels([self])
        return self.entry(*args)

    @cached_property
    def address(self) -> int:
        """Of its machine code, for `call_at`."""
        load_kernels([self])
        return self.compiled.library.get_pointer_to_function(self.compiled.fndesc.llvm_func_name)

    def adopt(self, compiled: Any) -> None:
        if compiled is not None:
            self.entry, self.compiled = compiled.entry_point, compiled
            # From now on a call goes straight to the machine code, which a small world's tick notices.
            loaded: Any = type("LoadedKernel", (Kernel,), {"__call__": staticmethod(self.entry)})
            self.__class__ = loaded


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Make an entry point. Its arguments are positional."""
    return Kernel(function)


def load_kernels(kernels: Iterable[Kernel[..., Any]]) -> None:
    """Make these kernels ready to call, from the cache or by compiling them, with progress on stderr."""
    wanted = [k for k in dict.fromkeys(kernels) if k.entry is None]
    if not wanted:
        return
    from . import cache as _cache

    with _loading:
        for k in wanted:
            k.adopt(k.compiled or _cache.load(k.function))
        missing = [k for k in wanted if k.entry is None]
        for done, k in enumerate(missing):
            _show_progress(done, len(missing))
            # Another process may have compiled it meanwhile.
            k.adopt(_cache.load(k.function) or _cache.compile_and_store(k.function))
        if missing:
            _show_progress(len(missing), len(missing))


def _show_progress(done: int, total: int) -> None:
    if sys.stderr is None:  # a windowed program on Windows
        return
    if done == 0:
        sys.stderr.write("polhode: compiling for this machine (once; later runs use the cache) ")
    if sys.stderr.isatty():
        counter = f"{done}/{total}"
        sys.stderr.write(counter + ("\n" if done == total else "\b" * len(counter)))
    else:
        sys.stderr.write(" done\n" if done == total else ".")
    sys.stderr.flush()
