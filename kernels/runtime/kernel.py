"""Kernels, the entry points into compiled code. Nothing is loaded or compiled until it is called."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

from ..host.targets import runnable_targets
from ..language import calling
from .cache import symbol_of
from .compiling import object_code
from .loading import Lookup, find_prebuilt, has_prebuilt, load_object, python_function
from .registry import register

P = ParamSpec("P")
R = TypeVar("R")

_loading = threading.RLock()


class Kernel(Generic[P, R]):
    """An entry point into compiled code, which `@kernel` makes."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._entry: Any = None
        self._task = 0
        register(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        load_kernels([self])
        return self._entry(*args, **kwargs)

    @cached_property
    def address(self) -> int:
        """Of its machine code, for the thread pool."""
        load_kernels([self])
        if not self._task:
            raise TypeError(f"to run on a thread pool, {self.function.__name__} must take tables and an int")
        return self._task

    def _adopt(self, symbol: str, lookup: Lookup) -> None:
        self._task = lookup(symbol + calling.TASK)
        self._entry = python_function(self.function.__name__, symbol, lookup)
        # From now on a call goes straight to the machine code, which a small world's tick notices.
        loaded: Any = type("LoadedKernel", (Kernel,), {"__call__": staticmethod(self._entry)})
        self.__class__ = loaded


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Make a function an entry point into compiled code. Its arguments are annotated, and positional."""
    return Kernel(function)


def load_kernels(kernels: Iterable[Kernel[..., Any]]) -> None:
    """Make these kernels ready to call: from a shipped library, from the cache, or by compiling them."""
    with _loading:
        # A build may have left out the best set of kernels.
        targets, missing = runnable_targets(), {}
        target = next((each for each in targets if has_prebuilt(each.cpu)), targets[0])
        for each in [k for k in dict.fromkeys(kernels) if k._entry is None]:
            symbol = symbol_of(each.function, target)
            if lookup := find_prebuilt(symbol, target.cpu):
                each._adopt(symbol, lookup)
            else:
                missing[each] = symbol
        codes = object_code([each.function for each in missing], target)
        for each, symbol in missing.items():
            each._adopt(symbol, load_object(codes[symbol]))
