"""Snapshots along one timeline, kept within a budget of memory."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ...ecs import Snapshot

_SMALL = 2048  # bytes: comparing a smaller array takes longer than its memory is worth
_OVERHEAD = 160  # bytes that Python spends on an array or a dict, besides its content


class _Kept(NamedTuple):
    snapshot: Snapshot
    large: list[np.ndarray]  # which other snapshots may share
    own_bytes: int


class History:
    """Snapshots by tick. An array that has not changed since the one before is kept once."""

    def __init__(self) -> None:
        self.ticks: list[int] = []
        self.bytes = 0
        self._kept: dict[int, _Kept] = {}
        self._users: Counter[int] = Counter()  # of each large array, by its id

    def __contains__(self, tick: int) -> bool:
        return tick in self._kept

    def at_or_before(self, tick: int) -> Snapshot | None:
        place = bisect_right(self.ticks, tick)
        return self._kept[self.ticks[place - 1]].snapshot if place else None

    def keep(self, snapshot: Snapshot) -> int:
        """Returns its size in bytes, with what it shares."""
        tick = snapshot.tick
        if tick in self._kept:
            self.drop(tick)
        earlier = self.at_or_before(tick)
        large: list[np.ndarray] = []
        own_bytes = share(snapshot.state, earlier and earlier.state, large)
        if (births := snapshot.births) is not None:
            if earlier is not None and births.size and _same(births, earlier.births):
                births = snapshot.births = earlier.births
            large.append(births)  # type: ignore[arg-type]
        self._kept[tick] = _Kept(snapshot, large, own_bytes)
        self.ticks.insert(bisect_left(self.ticks, tick), tick)
        self.bytes += own_bytes
        for array in large:
            self._users[id(array)] += 1
            if self._users[id(array)] == 1:
                self.bytes += array.nbytes
        return own_bytes + sum(array.nbytes for array in large)

    def drop(self, tick: int) -> None:
        kept = self._kept.pop(tick)
        del self.ticks[bisect_left(self.ticks, tick)]
        self.bytes -= kept.own_bytes
        for array in kept.large:
            self._users[id(array)] -= 1
            if not self._users[id(array)]:
                del self._users[id(array)]
                self.bytes -= array.nbytes

    def drop_after(self, tick: int) -> None:
        while self.ticks and self.ticks[-1] > tick:
            self.drop(self.ticks[-1])


def share(tree: dict[str, Any], earlier: Any, large: list[np.ndarray]) -> int:
    """Swap large arrays for their equals in `earlier`, and list them. Returns the size of all the rest."""
    size = _OVERHEAD
    twins = earlier if type(earlier) is dict else {}
    for key, item in tree.items():
        if type(item) is dict:
            size += share(item, twins.get(key), large)
        elif type(item) is not np.ndarray:
            size += _size(item)
        elif item.nbytes < _SMALL:
            size += _OVERHEAD + item.nbytes
        else:
            if _same(item, twins.get(key)):
                item = tree[key] = twins[key]
            large.append(item)
    return size


def _size(item: Any) -> int:
    if isinstance(item, np.ndarray):
        return _OVERHEAD + item.nbytes
    if isinstance(item, list | tuple | dict):
        return _OVERHEAD + sum(map(_size, item.values() if isinstance(item, dict) else item))
    return 32


def _same(array: np.ndarray, other: Any) -> bool:
    """Bit for bit: as numbers, -0.0 would equal 0.0."""
    if type(other) is not np.ndarray or other.shape != array.shape or other.dtype != array.dtype:
        return False
    word = np.uint8 if array.nbytes % 8 else np.uint64
    ours, theirs = (
        np.ascontiguousarray(each).reshape(-1).view(np.uint8).view(word) for each in (array, other)
    )
    middle = len(ours) // 2
    return bool(ours[middle] == theirs[middle]) and bool((ours == theirs).all())
