"""One component's columns.

Every column has a row for every entity slot, so one index reaches all of a body's components. Rows of
entities that lack the component hold its defaults, so the bytes depend only on the present state.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...kernels import allocate
from ..fields.component import REMOVED, Component, Rows
from ..fields.declaration import MISSING, Field
from ..fields.entity import Entity
from ..fields.kinds import Loose
from .views import ManyView, OneView, bind, encode

if TYPE_CHECKING:
    from ..world import World

_MAX_BOUND = 1024  # components of single entities that are kept for the next time that they are asked for


class _Span:
    """A store's columns from its first row to its last, ready to be copied while its rows stay the same."""

    def __init__(self, store: Store) -> None:
        self.rows = slice(int(store.rows[0]), int(store.rows[-1]) + 1) if store.count else slice(0, 0)
        self.present = store.present[self.rows].copy()
        self.mask = self.present.tobytes()
        self.stored: dict[str, np.ndarray] = {}
        self.transient: list[tuple[np.ndarray, Any]] = []  # with their defaults
        for name, column in store.columns.items() if store.count else ():
            if store.kind.ecs_fields[name].transient:
                self.transient.append(
                    (column[self.rows], store.defaults[name] if np.any(store.defaults[name]) else 0)
                )
            else:
                self.stored[name] = column[self.rows]


class Store:
    def __init__(self, world: World, kind: type[Component]) -> None:
        self.world, self.kind = world, kind
        self.count = 0
        self.revision = 0  # rises with every change that is made from Python, and with a restore
        self.watchers: list[Callable[[Rows, str], None]] = []
        self.present = np.zeros(0, bool)
        self.defaults: dict[str, Any] = {}
        self._rows: np.ndarray | None = None
        self._span: _Span | None = None
        for name, field in kind.ecs_fields.items():
            require_column(field)
            if field.get is None:
                default = field.default
                self.defaults[name] = 0 if default is MISSING else encode(field, field.check(default), world)
        self.grow(len(world.storage.slots.ids))

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """Made on first use, so that a component that nothing has takes no memory."""
        fields = {name: self.kind.ecs_fields[name] for name in self.defaults}
        empty = {name: np.zeros((0, *f.kind.shape), f.dtype or f.kind.dtype) for name, f in fields.items()}
        return {name: self._lengthened(name, column) for name, column in empty.items()}

    @property
    def made_columns(self) -> dict[str, np.ndarray]:
        return vars(self).get("columns", {})

    def grow(self, capacity: int) -> None:
        self._span = None
        self.present = np.concatenate([self.present, np.zeros(capacity - len(self.present), bool)])
        for name, column in self.made_columns.items():
            self.columns[name] = self._lengthened(name, column)

    def _lengthened(self, name: str, column: np.ndarray) -> np.ndarray:
        grown = allocate((column.dtype, column.shape[1:]), len(self.present))
        grown[: len(column)] = column
        if np.any(self.defaults[name]):  # zeros take no memory until they are written
            grown[len(column) :] = self.defaults[name]
        return grown

    @property
    def rows(self) -> np.ndarray:
        """The rows that have the component, ascending."""
        if self._rows is None:
            self._rows = self.present.nonzero()[0]
        return self._rows

    def put(self, row: int, cells: dict[str, Any]) -> None:
        self.present[row] = True
        for name, cell in cells.items():
            self.columns[name][row] = cell
        self._recount(self.count + 1)

    def drop(self, row: int) -> None:
        self.notify(row, REMOVED)
        self._clear(row)
        self._recount(self.count - 1)

    def _clear(self, rows: Any) -> None:
        self.present[rows] = False
        for name, column in self.columns.items():
            column[rows] = self.defaults[name]

    def _recount(self, count: int) -> None:
        if bool(count) != bool(self.count):
            self.world.storage._kinds_version += 1
        self.count, self._rows, self._span = count, None, None
        self.world.storage.structure_version += 1

    def notify(self, rows: Rows, what: str) -> None:
        self.revision += 1
        self.world.storage.revision += 1
        self.kind.ecs_changed(self.world, rows, what)
        for watcher in self.watchers:
            watcher(rows, what)

    def view_of(self, entity: Entity) -> Any:
        storage, key = self.world.storage, (self.kind, entity.id)
        if storage._bound_at != storage.structure_version or len(storage._bound) > _MAX_BOUND:
            storage._bound, storage._bound_at = {}, storage.structure_version
        if key not in storage._bound:
            storage._bound[key] = bind(self.kind, OneView(self, entity))
        return storage._bound[key]

    def view_of_many(self, rows: np.ndarray, ids: np.ndarray, births: np.ndarray) -> Any:
        return bind(self.kind, ManyView(self, rows, ids, births))

    def _spanned(self) -> _Span:
        if self._span is None:
            self._span = _Span(self)
        return self._span

    def save(self) -> dict[str, Any]:
        span = self._span or self._spanned()
        columns = {name: column.copy() for name, column in span.stored.items()}
        return {"first": span.rows.start, "present": span.present, "columns": columns}

    def load(self, data: dict[str, Any] | None) -> None:
        """Columns that the data lacks get their defaults, so snapshots outlive the addition of a field."""
        self.revision += 1
        if not data:
            if self.count:
                self._clear(self._spanned().rows)
                self._recount(0)
            return
        old, given = self._span or self._spanned(), data["columns"]
        if (
            data["first"] == old.rows.start
            and data["present"].tobytes() == old.mask
            and given.keys() == old.stored.keys()
        ):
            for name, column in old.stored.items():
                column[...] = given[name]
            for column, default in old.transient:
                column[...] = default
            return
        span = slice(data["first"], data["first"] + len(data["present"]))
        if span != old.rows:
            self._clear(old.rows)
        self.present[span] = data["present"]
        for name, column in self.columns.items():
            if name in given:
                column[span] = given[name]
            else:
                column[span] = self.defaults[name] if np.any(self.defaults[name]) else 0
        self._recount(int(np.count_nonzero(self.present[span])))


def require_column(field: Field) -> None:
    if isinstance(field.kind, Loose):
        raise TypeError(
            f"{field.owner.__name__}.{field.name}: a column cannot hold a {field.hint}; use numbers, text, "
            "Vec3, Quaternion, Literal, Entity or tuples, or keep it in a Resource"
        )
