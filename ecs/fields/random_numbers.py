"""Random numbers whose bits are the same on every machine."""

from __future__ import annotations

import math
import operator
from collections.abc import MutableSequence, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ...kernels.elementary_functions import log

T = TypeVar("T")
Size: TypeAlias = int | tuple[int, ...] | None

_MASK = 2**64 - 1
_STEP = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio


def _mix(z: Any) -> Any:
    """SplitMix64's output function (Steele, Lea and Flood 2014), for an int or an array of uint64."""
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    z = (z ^ z >> 27) * 0x94D049BB133111EB & _MASK
    return z ^ z >> 31


class Random:
    """A generator that gives the same bits on every machine and in every release. Keep it in a `Resource`.

    The methods are named as NumPy's are. With a `size` they give an array: of the very numbers that so many
    single calls would give.
    """

    def __init__(self, seed: int = 0) -> None:
        self.state = _mix(operator.index(seed) & _MASK)
        """All of its state: a whole number of 64 bits."""

    def __repr__(self) -> str:
        return f"<Random {self.state:016x}>"

    def _bits(self) -> int:
        self.state = self.state + _STEP & _MASK
        return _mix(self.state)

    def random(self, size: Size = None) -> Any:
        """Uniform from 0 up to, but without, 1."""
        if size is None:
            return (self._bits() >> 11) / (1 << 53)
        count = np.empty(size, bool).size
        states = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(_STEP) + np.uint64(self.state)
        self.state = self.state + count * _STEP & _MASK
        return ((_mix(states) >> 11) / float(1 << 53)).reshape(size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Any:
        """Uniform between two numbers, or between two arrays of them."""
        low, high, size = _broadcast(low, high, size)
        return low + (high - low) * self.random(size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Any:
        """Normal, with the mean `loc` and the standard deviation `scale`."""
        loc, scale, size = _broadcast(loc, scale, size)
        return loc + scale * _filled(self._standard_normal, size, float)

    def _standard_normal(self) -> float:
        x, _, square = self._in_disc()  # Marsaglia's polar method
        return x * math.sqrt(-2.0 * log(square) / square)

    def _in_disc(self) -> tuple[float, float, float]:
        while True:
            x, y = 2.0 * self.random() - 1.0, 2.0 * self.random() - 1.0
            if 0.0 < (square := x * x + y * y) < 1.0:
                return x, y, square

    def direction(self) -> np.ndarray:
        """A unit vector, uniform over the sphere."""
        x, y, square = self._in_disc()
        scale = 2.0 * math.sqrt(1.0 - square)
        return np.array([x * scale, y * scale, 1.0 - 2.0 * square])

    def integers(self, low: int, high: int | None = None, size: Size = None) -> Any:
        """Whole numbers from `low` up to, but without, `high`. Given one bound, from 0 up to that."""
        low, high = (0, operator.index(low)) if high is None else (operator.index(low), operator.index(high))
        span = high - low
        if not 0 < span <= _MASK:
            raise ValueError(f"high must be above low, by less than 2**64, and {high} is not so for {low}")
        fair = _MASK + 1 - (_MASK + 1) % span  # bits from here on would favour the lowest results

        def draw() -> int:
            while (bits := self._bits()) >= fair:
                pass
            return low + bits % span

        return _filled(draw, size, np.int64)

    def choice(self, items: Sequence[T] | np.ndarray) -> T:
        """One of the items, each as likely as another."""
        if not len(items):
            raise ValueError("there is nothing to choose from")
        chosen: Any = items[self.integers(len(items))]
        return chosen

    def shuffle(self, items: MutableSequence[Any] | np.ndarray) -> None:
        """Put a list, or the rows of an array, in a random order."""
        order = list(range(len(items)))
        for last in range(len(items) - 1, 0, -1):
            other = self.integers(last + 1)
            order[last], order[other] = order[other], order[last]
        items[:] = items[order] if isinstance(items, np.ndarray) else [items[place] for place in order]


def _broadcast(a: Any, b: Any, size: Size) -> tuple[Any, Any, Size]:
    if isinstance(a, int | float) and isinstance(b, int | float):
        return a, b, size
    a, b = np.asarray(a, float), np.asarray(b, float)
    return a, b, np.broadcast_shapes(a.shape, b.shape) or None if size is None else size


def _filled(draw: Any, size: Size, dtype: type) -> Any:
    if size is None:
        return draw()
    return np.array([draw() for _ in range(np.empty(size, bool).size)], dtype).reshape(size)
