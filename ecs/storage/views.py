"""The views through which users read and write a component's columns, with every write checked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..fields.component import Component, Rows
from ..fields.declaration import Declared, Field
from ..fields.entity import ROW_MASK, Entity
from ..fields.errors import DeadEntityError, InvalidValueError
from ..fields.kinds import RowError
from .live_array import LiveArray

if TYPE_CHECKING:
    from ..world import World
    from .store import Store


def encode(field: Field, value: Any, world: World) -> Any:
    """The cell for a value that has passed its check."""
    try:
        return field.kind.empty if value is None else field.kind.encode(value, world)
    except ValueError as error:
        raise InvalidValueError(str(error), field.owner.__name__, field.name) from None


def bind(kind: type[Component], view: View) -> Component:
    component = object.__new__(kind)
    _set_view(component, view)
    return component


_set_view = vars(Declared)["ecs_view"].__set__


def check_siblings(world: World, entity: Entity | None, given: dict[type[Component], Component]) -> None:
    """Raise ValueError if these components and the entity's others cannot be together."""
    components = (
        {} if entity is None else {kind: entity[kind] for kind in world.storage.stores if kind in entity}
    )
    components |= given
    for component in components.values():
        component.ecs_check_siblings(components.get)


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

    def _write_cells(self, field: Field, checked: Any) -> Rows | None:
        """Returns the rows that have changed, or None if none has: only those wake anything."""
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
        entity = str(self.world.storage.entity_at(int(rows[getattr(error, "row", 0)]))) if known else ""
        reason = error.reason if isinstance(error, InvalidValueError) else str(error)
        return InvalidValueError(reason, self.store.kind.__name__, name, entity)

    def write(self, field: Field, value: Any) -> None:
        self.verify()
        if isinstance(value, LiveArray) and value.is_current(self, field):
            return  # `view.field += x` has already written it
        rows = self.rows
        try:
            checked = self._checked(field, value)
            if field.constant:
                raise ValueError(
                    f"cannot be changed: add a new {self.store.kind.__name__} in place of this one"
                )
            if field.guard is not None:
                field.guard(self.world, rows, checked)
            if field.set is not None:
                field.set(self.world, rows, checked)
            else:
                rows = self._write_cells(field, checked)
        except ValueError as error:
            raise self.blame(error, field.name) from None
        if rows is not None:
            self.store.notify(rows, field.name)

    def write_edited(self, field: Field, before: np.ndarray, after: np.ndarray) -> None:
        """Write a field that was read as `before`, and then edited in place."""
        self.write(field, after)

    def _validate(self, field: Field, rows: Rows) -> None:
        for row in [rows] if type(rows) is int else rows.tolist():
            entity = self.world.storage.entity_at(row)
            try:
                entity[self.store.kind].ecs_validate_write(field.name)
                if field.structural:
                    check_siblings(self.world, entity, {})
            except ValueError as error:
                place = int(np.searchsorted(np.atleast_1d(self.rows), row))
                raise RowError(getattr(error, "reason", str(error)), place) from None


class OneView(View):
    __slots__ = ("_structure", "entity")

    def __init__(self, store: Store, entity: Entity) -> None:
        """The entity must have the component now."""
        self.store, self.world, self.entity = store, store.world, entity
        self.rows = self.index = entity.id & ROW_MASK
        self._structure = store.world.storage.structure_version

    def verify(self) -> None:
        if self._structure != self.world.storage.structure_version:
            if not self.store.present[self.entity.row]:
                raise KeyError(f"{self.entity} no longer has a {self.store.kind.__name__}")
            self._structure = self.world.storage.structure_version

    def read(self, field: Field) -> Any:
        world = self.world
        if self._structure != world.storage.structure_version:
            self.verify()
        if field.get is None:
            value = field.kind.read(self.store.columns[field.name], self.rows, world)
        else:
            value = field.get(world, self.rows)
        return LiveArray.of(self, field, value) if type(value) is np.ndarray else value

    def _checked(self, field: Field, value: Any) -> Any:
        return field.check(value)

    def _write_cells(self, field: Field, checked: Any) -> Rows | None:
        kind, row = self.store.kind, self.rows
        cell = self.store.columns[field.name][row : row + 1]
        before = cell.tobytes()
        cell[0] = encode(field, checked, self.world)
        if not kind._accumulates and cell.tobytes() == before:
            return None
        if field.structural or kind.validate is not Component.validate:
            try:
                self._validate(field, row)
            except BaseException:
                cell[0] = np.frombuffer(before, cell.dtype).reshape(cell.shape)[0]
                raise
        return row


class ManyView(View):
    __slots__ = ("_births", "_ids", "_structure")

    def __init__(self, store: Store, rows: np.ndarray, ids: np.ndarray, births: np.ndarray) -> None:
        self.store, self.world, self.rows, self._ids = store, store.world, rows, ids
        self._births = births
        unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        self.index = slice(rows[0], rows[-1] + 1) if unbroken else rows
        self._structure = -1

    def verify(self) -> None:
        world = self.world
        if self._structure != world.storage.structure_version:
            slots, index = world.storage.slots, self.index
            same = (slots.ids[index] == self._ids) & (slots.births[index] == self._births)
            if not (same & self.store.present[index]).all():
                raise DeadEntityError("an entity or component of this query has gone: query again")
            self._structure = world.storage.structure_version

    def read(self, field: Field) -> Any:
        self.verify()
        if field.get is not None:
            return LiveArray.of(self, field, field.get(self.world, self.rows))
        cells = _take(self.store.columns[field.name], self.index)
        return LiveArray.of(self, field, field.kind.decode_many(cells, self.world))

    def _checked(self, field: Field, value: Any) -> Any:
        if value is None and field.optional:
            return None
        if field.convert is not None and value is not None and np.ndim(value) < len(field.kind.shape):
            value = field.convert(value)
        checked = field.kind.check_many(value, len(self.rows))
        if isinstance(checked, list) and not field.optional and None in checked:
            raise RowError("must not be None", checked.index(None))
        return checked

    def _write_cells(self, field: Field, checked: Any) -> Rows | None:
        kind, column = self.store.kind, self.store.columns[field.name]
        cells = field.kind.empty if checked is None else field.kind.encode_many(checked, self.world)
        if kind._accumulates:
            _put(column, self.index, cells)
            return self.rows
        before = _take(column, self.index)
        _put(column, self.index, cells)
        rows = self.rows[_differing(before, _take(column, self.index))]
        if len(rows) and (field.structural or kind.validate is not Component.validate):
            try:
                self._validate(field, rows)
            except BaseException:
                _put(column, self.index, before)
                raise
        return rows if len(rows) else None

    def write_edited(self, field: Field, before: np.ndarray, after: np.ndarray) -> None:
        """Only the edited rows: writing the others would fix a derived mass, or refuse the NaN of a None."""
        edited = _differing(before, after)
        if edited.any():
            view = ManyView(self.store, self.rows[edited], self._ids[edited], self._births[edited])
            view.write(field, after[edited])


def _take(column: np.ndarray, index: Any) -> Any:
    return column.take(index, 0) if isinstance(index, np.ndarray) else column[index].copy()


def _put(column: np.ndarray, index: Any, cells: Any) -> None:
    if isinstance(index, np.ndarray) and column.ndim == 2 and np.shape(cells)[:1] == index.shape:
        whole_row = f"V{column.strides[0]}"  # NumPy scatters single items several times faster than rows
        column.view(whole_row).put(index, np.ascontiguousarray(cells, column.dtype).view(whole_row))
    else:
        column[index] = cells


def _differing(before: np.ndarray, after: np.ndarray) -> Any:
    """Whether each row differs. Floats are compared by their bits, so that NaN equals itself."""
    if before.dtype == np.float64:
        before, after = before.view(np.int64), after.view(np.int64)
    differs = before != after
    return differs if differs.ndim == 1 else np.asfortranarray(differs).any(tuple(range(1, differs.ndim)))
