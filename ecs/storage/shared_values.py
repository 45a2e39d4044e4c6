"""The table of texts, tuples and values that columns refer to by digest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...geometry.values.value import Value, array_bytes, digest

_SLACK = 2**20  # bytes that may be added before the table is first collected
_OVERHEAD = 1024  # bytes, about, that Python spends on an entry besides its content


class SharedValues:
    """`table` only ever gains entries, so snapshots share it; garbage collection makes a new one."""

    def __init__(self) -> None:
        self.table: dict[int, Any] = {0: None}
        self._bytes, self._collect_at = 0, _SLACK

    def __getitem__(self, key: int) -> Any:
        return self.table[key]

    def keep(self, value: Any) -> int:
        key = value.digest if isinstance(value, Value) else digest(value)
        if key not in self.table:
            self.table[key] = value
            self._bytes += _OVERHEAD + array_bytes(value)
        return key

    def adopt(self, table: dict[int, Any]) -> None:
        if table is not self.table:
            for key in table.keys() - self.table.keys():
                self.table[key] = table[key]
                self._bytes += _OVERHEAD + array_bytes(table[key])

    @property
    def needs_collection(self) -> bool:
        return self._bytes > self._collect_at

    def collect_garbage(self, columns: Iterable[np.ndarray]) -> None:
        self.table = {0: None} | still_used(self.table, columns)
        self._bytes = sum(_OVERHEAD + array_bytes(value) for value in self.table.values())  # whole numbers
        self._collect_at = 2 * self._bytes + _SLACK


def still_used(table: dict[int, Any], columns: Iterable[np.ndarray]) -> dict[int, Any]:
    """The entries whose digests appear in any of these columns."""
    cells = [column for column in columns if column.dtype == np.int64 and column.ndim == 1]
    keys = np.intersect1d(np.fromiter(table, np.int64), np.concatenate([np.zeros(0, np.int64), *cells]))
    return {key: table[key] for key in keys.tolist() if key}
