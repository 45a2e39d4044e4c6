"""Names the entities and fields in which two states differ. It needs none of their classes."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...ecs.fields.declaration import Declared
from ...ecs.fields.entity import ROW_MASK
from ...ecs.snapshot import kind_named
from ...geometry.values.value import Value, value_to_data
from .codec import StoredValue, byte_rows
from .layout import State
from .origin import printable

# The order of a report: likely causes come before their effects, and the engine's own fields last.
_EXISTENCE, _RESOURCE, _SETTING, _MOTION, _INTERNAL = range(5)
_MOTION_FIELDS = (
    "transform.position",
    "transform.rotation",
    "rigid_body.momentum",
    "rigid_body.angular_momentum",
)
_DERIVED_BUT_PUBLIC = {"_mass": "mass", "_center": "center_of_mass", "_locks": "lock"}
_WHOLE = ("_compound",)  # a column that holds all of its component
_NOTHING = "absent"
_PHYSICS = ("ecs", "systems", "levels")


@dataclass(frozen=True)
class Difference:
    """One field that differs. Where it does so in several entities, this is the largest case."""

    entity: str | None
    """Its name, or `#` and its slot. None for a resource."""
    field: str
    """As in `transform.position` or `settings.gravity`."""
    first: Any
    """The recorded value, or that of the first replay."""
    second: Any
    """The value in the second."""
    others: int = 0
    """How many more entities differ in this field."""

    def __str__(self) -> str:
        where = self.field if self.entity is None else f"{self.entity}: {self.field}"
        more = f" (and in {self.others:,} more)" if self.others else ""
        digits = next((n for n in (5, 8, 11, 14) if _text(self.first, n) != _text(self.second, n)), 17)
        return printable(f"{where}: {_text(self.first, digits)} against {_text(self.second, digits)}{more}")


def _text(value: Any, digits: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_text(item, digits) for item in value)}]"
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


class _Side:
    def __init__(self, state: State) -> None:
        self.state = state
        self.ids: np.ndarray = state.data["entities"]["ids"]
        names = _content(state.data["entities"]["names"])[1]
        self.names: dict[int, str] = dict(zip(names["ids"].tolist(), names["names"], strict=True))

    def label(self, id: int) -> str:
        return printable(self.names.get(id, f"#{id & ROW_MASK}"))

    def label_at(self, row: Any) -> str:
        return self.label(self.ids.item(row))

    @cached_property
    def rows(self) -> dict[str | int, int]:
        """Of the living entities, by name or else by id: an edited level may have moved the named ones."""
        return {self.names.get(id) or id: row for row, id in enumerate(self.ids.tolist()) if id > 0}

    def present(self, key: str, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.ids), bool)
        if data := self.state.data["components"].get(key):
            mask[data["first"] : data["first"] + len(data["present"])] = data["present"]
        return mask[rows]

    def columns(self, key: str) -> dict[str, np.ndarray]:
        return self.state.data["components"][key]["columns"]

    def cells(self, key: str, name: str, rows: np.ndarray) -> np.ndarray:
        return self.columns(key)[name][rows - self.state.data["components"][key]["first"]]

    def meaning(self, key: str, name: str) -> Any:
        return self.state.layout["components"][key].get(name)

    def value(self, meaning: Any, cell: np.ndarray) -> Any:
        if meaning is None:
            return cell.tolist()
        if meaning == "shared":
            return self.state.shared.get(int(cell))
        if meaning == "entity":
            return self.label(int(cell)) if cell else None
        return None if cell < 0 else meaning[int(cell)]


class Comparison:
    """Two states side by side. Kinds and fields that only one of their layouts knows are left out, and so
    is what is cosmetic."""

    def __init__(self, first: State, second: State) -> None:
        self._a, self._b, self._kinds = _Side(first), _Side(second), first.kinds | second.kinds
        both = [key for key in self._a.rows if key in self._b.rows]
        self._rows = tuple(np.array([side.rows[key] for key in both], int) for side in (self._a, self._b))

    def differences(self, *, internal: bool = True) -> list[Difference]:
        found = [*self._in_existence(), *self._in_resources()]
        for key in self._common("components"):
            found += self._in_component(key)
        found.sort(key=lambda entry: entry[0])
        shown = [difference for rank, difference in found if rank < _INTERNAL]
        return shown or [difference for _, difference in found if internal]

    def in_game(self) -> list[Difference]:
        """Those that no drift excuses: in which entities exist, and in all that is not the physics' own."""
        found = [difference for _, difference in self._in_existence()]
        ours, theirs = self._a.state.data["resources"], self._b.state.data["resources"]
        for key in self._common("resources"):
            if self._layer_of("resources", key) not in _PHYSICS and key in ours and key in theirs:
                for name in sorted(ours[key].keys() & theirs[key].keys()):
                    if parts := _first_difference(ours[key][name], theirs[key][name], f"{key}.{name}"):
                        found.append(Difference(None, *parts))
        for key in self._common("components"):
            layer = self._layer_of("components", key)
            for rank, difference in self._in_component(key):
                # The bundled players' private fields only follow their poses, as in when they last stood.
                if rank == _EXISTENCE or not (layer in _PHYSICS or (layer == "game" and rank == _INTERNAL)):
                    found.append(difference)
        return found

    def drift(self) -> tuple[float, str | None]:
        """The largest distance between one entity's two positions, in m, and that entity."""
        rows_a, rows_b = self._sharing("transform")
        if not len(rows_a):
            return 0.0, None
        gaps = self._a.cells("transform", "position", rows_a) - self._b.cells("transform", "position", rows_b)
        with np.errstate(all="ignore"):
            distances = np.nan_to_num(np.sqrt((gaps * gaps).sum(1)))
        worst = int(distances.argmax())
        return float(distances[worst]), self._a.label_at(rows_a[worst]) if distances[worst] else None

    def _layer_of(self, family: str, key: str) -> str:
        """The layer of Polhode that defines a kind, or nothing for a game's own."""
        kind = kind_named(self._kinds, family, key)
        package, _, rest = kind.__module__.partition(".")
        return (
            rest.partition(".")[0]
            if package == "polhode" and kind.ecs_fields is not Declared.ecs_fields
            else ""
        )

    def _common(self, family: str) -> list[str]:
        used = {*self._a.state.data[family], *self._b.state.data[family]}
        used = {key for key in used if not kind_named(self._kinds, family, key).ecs_cosmetic}
        return sorted(used & self._a.state.layout[family].keys() & self._b.state.layout[family].keys())

    def _sharing(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        both = self._a.present(key, self._rows[0]) & self._b.present(key, self._rows[1])
        return self._rows[0][both], self._rows[1][both]

    def _in_existence(self) -> Iterator[tuple[float, Difference]]:
        a, b = self._a, self._b
        for side, other, values in ((a, b, ("present", _NOTHING)), (b, a, (_NOTHING, "present"))):
            if alone := [row for key, row in side.rows.items() if key not in other.rows]:
                yield _EXISTENCE, Difference(side.label_at(alone[0]), "entity", *values, len(alone) - 1)

    def _in_resources(self) -> Iterator[tuple[float, Difference]]:
        ours, theirs = self._a.state.data["resources"], self._b.state.data["resources"]
        for key in self._common("resources"):
            if key in ours and key in theirs and (found := _first_difference(ours[key], theirs[key], key)):
                declared = self._a.state.layout["resources"][key]
                public = any(name in ours[key] and not name.startswith("_") for name in declared)
                yield _RESOURCE if public else _INTERNAL, Difference(None, *found)

    def _in_component(self, key: str) -> Iterator[tuple[float, Difference]]:
        a, b = self._a, self._b
        has = a.present(key, self._rows[0])
        if len(odd := np.flatnonzero(has != b.present(key, self._rows[1]))):
            values = ("present", _NOTHING) if has[odd[0]] else (_NOTHING, "present")
            yield _EXISTENCE, Difference(a.label_at(self._rows[0][odd[0]]), key, *values, len(odd) - 1)
        rows = self._sharing(key)
        for name in sorted(a.columns(key).keys() & b.columns(key).keys()) if len(rows[0]) else ():
            shown = _DERIVED_BUT_PUBLIC.get(name, name)
            field = key if name in _WHOLE else f"{key}.{shown}"
            if difference := self._in_column(key, name, field, *rows):
                if field in _MOTION_FIELDS:
                    yield _MOTION + _MOTION_FIELDS.index(field) / len(_MOTION_FIELDS), difference
                else:
                    hidden = field.startswith(f"{key}._") and self._layer_of("components", key)
                    yield _INTERNAL if hidden else _SETTING, difference

    def _in_column(
        self, key: str, name: str, field: str, rows_a: np.ndarray, rows_b: np.ndarray
    ) -> Difference | None:
        a, b = self._a, self._b
        ours, theirs = a.cells(key, name, rows_a), b.cells(key, name, rows_b)
        meanings = a.meaning(key, name), b.meaning(key, name)
        if ours.shape != theirs.shape:
            return Difference(
                a.label_at(rows_a[0]), field, ours[0].tolist(), theirs[0].tolist(), len(ours) - 1
            )
        dtype = np.result_type(ours, theirs)
        ours, theirs = ours.astype(dtype), theirs.astype(dtype)
        unequal = (byte_rows(ours) != byte_rows(theirs)).any(1) | (meanings[0] != meanings[1])
        places = np.flatnonzero(unequal)
        if meanings == (None, None) and len(places):
            with np.errstate(all="ignore"):
                gaps = abs(ours[places].astype(float) - theirs[places].astype(float))
            worst = places[gaps.reshape(len(places), -1).max(1).argmax()]
            values = _shown(ours[worst]), _shown(theirs[worst])
            return Difference(a.label_at(rows_a[worst]), field, *values, len(places) - 1)
        verdicts: dict[tuple[int, int], tuple[str, Any, Any] | None] = {}
        cases = []
        for place in places.tolist():
            pair = ours.item(place), theirs.item(place)
            if pair not in verdicts:
                values = a.value(meanings[0], ours[place]), b.value(meanings[1], theirs[place])
                verdicts[pair] = _first_difference(*values, field)
            if found := verdicts[pair]:
                cases.append((place, found))
        if not cases:
            return None
        place, (path, first, second) = cases[0]
        return Difference(a.label_at(rows_a[place]), path, first, second, len(cases) - 1)


def _content(value: Value | StoredValue) -> tuple[str, dict[str, Any]]:
    return (
        (value.kind, value.data)
        if isinstance(value, StoredValue)
        else (type(value).__name__, value_to_data(value))
    )


def _first_difference(a: Any, b: Any, path: str, same: set[Any] | None = None) -> tuple[str, Any, Any] | None:
    """Where two pieces of plain data first part. Keys that only one has are fields that were added since."""
    same = set() if same is None else same  # values may hold each other many times over
    if isinstance(a, Value | StoredValue) and isinstance(b, Value | StoredValue):
        (kind, ours), (other, theirs) = _content(a), _content(b)
        if a.digest == b.digest or (id(a), id(b)) in same:
            return None
        same.add((id(a), id(b)))
        return _first_difference(ours, theirs, path, same) if kind == other else (path, kind, other)
    if isinstance(a, dict) and isinstance(b, dict):
        inside = ((a[key], b[key], f"{path}.{key}") for key in sorted(a.keys() & b.keys()))
    elif isinstance(a, list | tuple) and isinstance(b, list | tuple) and len(a) == len(b):
        inside = (
            (x, y, path if len(a) == 1 else f"{path}[{k}]") for k, (x, y) in enumerate(zip(a, b, strict=True))
        )
    elif isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if a.shape == b.shape and a.tobytes() == b.tobytes():
            return None
        if a.shape != b.shape or a.dtype != b.dtype or a.ndim == 0 or a.size <= 4:
            return path, _shown(a), _shown(b)
        row = int((byte_rows(a) != byte_rows(b)).any(1).argmax())
        return f"{path}[{row}]", _shown(a[row]), _shown(b[row])
    else:
        simple = all(
            each is None or isinstance(each, int | float | str | bytes | np.generic) for each in (a, b)
        )
        return None if simple and (a == b or (a != a and b != b)) else (path, _shown(a), _shown(b))
    return next(filter(None, (_first_difference(*each, same) for each in inside)), None)


def _shown(value: Any) -> Any:
    """Something short that JSON can hold."""
    if isinstance(value, Value | StoredValue):
        return _content(value)[0]
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 9:
            return f"an array of shape {value.shape}"
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value] if len(value) <= 9 else f"a list of {len(value)}"
    if isinstance(value, float) and not abs(value) < float("inf"):
        return None if value != value else str(value)
    if isinstance(value, dict):
        return "a mapping"
    return value if value is None or isinstance(value, int | float | str) else reprlib.repr(value)
