"""The table of texts, tuples and values that columns refer to by digest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...geometry.values.value import Value, digest

_SLACK = 1024  # entries that may be added before the table is first collected


class SharedValues:
    """`table` only ever gains entries, so snapshots share it; garbage collection makes a new one."""

    def __init__(self) -> None:
        self.table: dict[int, Any] = {0: None}
        self._collect_at = _SLACK

    def __getitem__(self, key: int) -> Any:
        return self.table[key]

    def keep(self, value: Any) -> int:
        key = value.digest if isinstance(value, Value) else digest(value)
        self.table.setdefault(key, value)
        return key

    def adopt(self, table: dict[int, Any]) -> None:
        if table is not self.table:
            self.table = table | self.table

    @property
    def needs_collection(self) -> bool:
        return len(self.table) > self._collect_at

    def collect_garbage(self, columns: Iterable[np.ndarray]) -> None:
        self.table = {0: None} | still_used(self.table, columns)
        self._collect_at = 2 * len(self.table) + _SLACK


def still_used(table: dict[int, Any], columns: Iterable[np.ndarray]) -> dict[int, Any]:
    """The entries whose digests appear in any of these columns."""
    cells = [column for column in columns if column.dtype == np.int64 and column.ndim == 1]
    keys = np.intersect1d(np.fromiter(table, np.int64), np.concatenate([np.zeros(0, np.int64), *cells]))
    return {key: table[key] for key in keys.tolist() if key}
