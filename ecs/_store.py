"""One component's columns, and the views through which users read and write them.

Every column has a row for every entity slot, so one index reaches all of a body's components. Rows of
entities that lack the component hold its defaults, so the bytes depend only on the present state.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..geometry._kernel import allocate
from ._component import ADDED, REMOVED, Component, Rows
from ._entity import ROW_MASK, Entity
from ._errors import DeadEntityError, InvalidValueError
from ._fields import MISSING, Field
from ._kinds import Loose, RowError
from ._live_array import LiveArray

if TYPE_CHECKING:
    from ._world import World


class Store:
    def __init__(self, world: World, kind: type[Component]) -> None:
        self.world, self.kind = world, kind
        self.count = 0
        self.revision = 0  # rises with every change that is made from Python, and with a restore
        self.watchers: list[Callable[[Rows, str], None]] = []
        self.present = np.zeros(0, bool)
        self.columns: dict[str, np.ndarray] = {}
        self.defaults: dict[str, Any] = {}
        self._rows: np.ndarray | None = None
        for name, field in kind._fields.items():
            if isinstance(field.kind, Loose):
                raise TypeError(
                    f"{kind.__name__}.{name}: a column cannot hold a {field.hint}; use numbers, text, Vec3, "
                    "Quaternion, Literal, Entity or tuples, or keep it in a Resource"
                )
            if field.get is None:
                default = field.default
                self.defaults[name] = 0 if default is MISSING else encode(field, field.check(default), world)
                self.columns[name] = np.zeros((0, *field.kind.shape), field.dtype or field.kind.dtype)
        self.grow(len(world._slots.ids))

    def grow(self, capacity: int) -> None:
        old = len(self.present)
        self.present = np.concatenate([self.present, np.zeros(capacity - old, bool)])
        for name, column in self.columns.items():
            grown = self.columns[name] = allocate((column.dtype, column.shape[1:]), capacity)
            grown[:old] = column
            if np.any(self.defaults[name]):  # zeros take no memory until they are written
                grown[old:] = self.defaults[name]

    @property
    def rows(self) -> np.ndarray:
        """The rows that have the component, ascending."""
        if self._rows is None:
            self._rows = np.flatnonzero(self.present)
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
            self.world._census += 1
        self.count, self._rows = count, None
        self.world._structure += 1

    def notify(self, rows: Rows, what: str) -> None:
        self.revision += 1
        self.world._revision += 1
        self.kind._changed(self.world, rows, what)
        for watcher in self.watchers:
            watcher(rows, what)

    def announce(self, row: int) -> None:
        self.notify(row, ADDED)

    def view_of(self, entity: Entity) -> Any:
        return _bind(self.kind, OneView(self, entity))

    def view_of_many(self, rows: np.ndarray, ids: np.ndarray) -> Any:
        return _bind(self.kind, ManyView(self, rows, ids))

    def _span(self) -> slice:
        return slice(int(self.rows[0]), int(self.rows[-1]) + 1) if self.count else slice(0, 0)

    def save(self) -> dict[str, Any]:
        span, fields = self._span(), self.kind._fields
        columns = {name: c[span].copy() for name, c in self.columns.items() if not fields[name].transient}
        return {"first": span.start, "present": self.present[span].copy(), "columns": columns}

    def load(self, data: dict[str, Any] | None) -> None:
        """Columns that the data lacks get their defaults, so snapshots outlive the addition of a field."""
        span = slice(data["first"], data["first"] + len(data["present"])) if data else slice(0, 0)
        if span != self._span():
            self._clear(self._span())
        if data:
            self.present[span] = data["present"]
            for name, column in self.columns.items():
                if name in data["columns"]:
                    column[span] = data["columns"][name]
                else:
                    column[span] = self.defaults[name] if np.any(self.defaults[name]) else 0
        self._recount(int(np.count_nonzero(self.present[span])))
        self.revision += 1


def encode(field: Field, value: Any, world: World) -> Any:
    """The cell for a value that has passed its check."""
    try:
        return field.kind.empty if value is None else field.kind.encode(value, world)
    except ValueError as error:
        raise InvalidValueError(str(error), field.owner.__name__, field.name) from None


def _bind(kind: type[Component], view: View) -> Component:
    component = kind.__new__(kind)
    object.__setattr__(component, "_view", view)
    return component


class View:
    """Some rows of a store. `rows` is an int or an array; `index` is the same, as a slice if it can be."""

    __slots__ = ("index", "rows", "store", "world")
    store: Store
    world: World
    rows: Rows
    index: Any

    def verify(self) -> None:
        """Raise if an entity or its component has gone."""
        raise NotImplementedError

    def read(self, field: Field) -> Any:
        raise NotImplementedError

    def _checked(self, field: Field, value: Any) -> Any:
        raise NotImplementedError

    def _encoded(self, field: Field, checked: Any) -> Any:
        raise NotImplementedError

    def check(self, field: Field, value: Any, name: str = "") -> Any:
        """The value as `field` would take it, or an error that names the entity."""
        try:
            return self._checked(field, value)
        except ValueError as error:
            raise self.blame(error, name or field.name) from None

    def blame(self, error: ValueError, name: str) -> InvalidValueError:
        rows = np.atleast_1d(self.rows)
        known = isinstance(error, RowError) or len(rows) == 1
        entity = str(self.world._entity_at(int(rows[getattr(error, "row", 0)]))) if known else ""
        reason = error.reason if isinstance(error, InvalidValueError) else str(error)
        return InvalidValueError(reason, self.store.kind.__name__, name, entity)

    def write(self, field: Field, value: Any) -> None:
        self.verify()
        if isinstance(value, LiveArray) and value.is_current(self, field):
            return  # `view.field += x` has already written it
        checked, store = self.check(field, value), self.store
        try:
            if field.constant:
                raise ValueError(f"cannot be changed: add a new {store.kind.__name__} in place of this one")
            if field.set is not None:
                field.set(self.world, self.rows, checked)
            elif field.structural or store.kind.validate is not Component.validate:
                self._write_on_trial(field, self._encoded(field, checked))
            else:
                store.columns[field.name][self.index] = self._encoded(field, checked)
        except ValueError as error:
            raise self.blame(error, field.name) from None
        store.notify(self.rows, field.name)

    def _write_on_trial(self, field: Field, cells: Any) -> None:
        column, world = self.store.columns[field.name], self.world
        before = column[self.index].copy()
        column[self.index] = cells
        for place, row in enumerate(np.atleast_1d(self.rows).tolist()):
            entity = world._entity_at(row)
            try:
                entity[self.store.kind].validate()
                if field.structural:
                    world._check_fit(entity, {})
            except ValueError as error:
                column[self.index] = before
                raise RowError(getattr(error, "reason", str(error)), place) from None


class OneView(View):
    __slots__ = ("entity",)

    def __init__(self, store: Store, entity: Entity) -> None:
        self.store, self.world, self.entity = store, store.world, entity
        self.rows = self.index = entity.id & ROW_MASK

    def verify(self) -> None:
        if not self.store.present[self.entity._row]:
            raise KeyError(f"{self.entity} no longer has a {self.store.kind.__name__}")

    def read(self, field: Field) -> Any:
        self.verify()
        if field.get is None:
            value = field.kind.decode(self.store.columns[field.name][self.rows], self.world)
        else:
            value = field.get(self.world, self.rows)
        return LiveArray.of(self, field, value) if isinstance(value, np.ndarray) else value

    def _checked(self, field: Field, value: Any) -> Any:
        return field.check(value)

    def _encoded(self, field: Field, checked: Any) -> Any:
        return encode(field, checked, self.world)


class ManyView(View):
    __slots__ = ("_ids", "_structure")

    def __init__(self, store: Store, rows: np.ndarray, ids: np.ndarray) -> None:
        self.store, self.world, self.rows, self._ids = store, store.world, rows, ids
        unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        self.index = slice(rows[0], rows[-1] + 1) if unbroken else rows
        self._structure = -1

    def verify(self) -> None:
        world = self.world
        if self._structure != world._structure:
            if not ((world._slots.ids[self.index] == self._ids) & self.store.present[self.index]).all():
                raise DeadEntityError("an entity or component of this query has gone: query again")
            self._structure = world._structure

    def read(self, field: Field) -> Any:
        self.verify()
        if field.get is not None:
            return LiveArray.of(self, field, field.get(self.world, self.rows))
        column = self.store.columns[field.name]
        cells = column.take(self.rows, 0) if self.index is self.rows else column[self.index].copy()
        return LiveArray.of(self, field, field.kind.decode_many(cells, self.world))

    def _checked(self, field: Field, value: Any) -> Any:
        if value is None and field.optional:
            return None
        checked = field.kind.check_many(value, len(self.rows))
        if isinstance(checked, list) and not field.optional and None in checked:
            raise RowError("must not be None", checked.index(None))
        return checked

    def _encoded(self, field: Field, checked: Any) -> Any:
        return field.kind.empty if checked is None else field.kind.encode_many(checked, self.world)
