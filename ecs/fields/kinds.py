"""The kinds of field: how each checks a value and keeps it in a NumPy column."""

from __future__ import annotations

import math
import numbers
import types
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

import numpy as np

from ...geometry.values.validation import UNIT_TOLERANCE, Bounds, numeric_array, refusal
from ...geometry.values.value import Value
from .entity import Entity, stored_id

if TYPE_CHECKING:
    from ..world import World

Vec3: TypeAlias = Annotated[Any, (3,)]
"""Three numbers going in, a NumPy array coming out."""
Quaternion: TypeAlias = Annotated[Any, "quaternion"]
"""[x, y, z, w]. It is brought to length 1 on the way in."""
Mat3: TypeAlias = Annotated[Any, (3, 3)]


class RowError(ValueError):
    """One of many values is bad."""

    def __init__(self, reason: str, row: int) -> None:
        super().__init__(reason)
        self.row = row


class Kind:
    """Checks one value at a time. Numeric kinds also do so in bulk."""

    dtype: Any = np.int64
    shape: tuple[int, ...] = ()
    empty: Any = 0  # what a column holds for None
    plural = False  # whether one value is itself a sequence
    normalizes = False  # whether a checked array can differ from the one given

    def check(self, value: Any) -> Any:
        """The value in its standard form. Raises ValueError."""
        raise NotImplementedError

    def encode(self, value: Any, world: World) -> Any:
        return value

    def decode(self, cell: Any, world: World) -> Any:
        return cell.item()

    def read(self, column: np.ndarray, row: int, world: World) -> Any:
        """`decode` of one cell of a column."""
        return self.decode(column.item(row), world)

    def check_many(self, values: Any, count: int) -> Any:
        """One value for each of `count` entities; a single value stands for all. Raises RowError."""
        each = isinstance(values, np.ndarray | list) or (isinstance(values, tuple) and not self.plural)
        if each and len(values) != count:
            raise ValueError(f"needs one value, or one for each of {count} entities, not {len(values)}")
        checked = []
        for row, value in enumerate(values if each else [values] * count):
            try:
                checked.append(None if value is None else self.check(value))
            except ValueError as error:
                raise RowError(str(error), row) from None
        return checked

    def encode_many(self, values: Any, world: World) -> Any:
        return [self.empty if value is None else self.encode(value, world) for value in values]

    def decode_many(self, cells: np.ndarray, world: World) -> np.ndarray:
        values = np.empty(len(cells), object)
        for row, cell in enumerate(cells):
            values[row] = self.decode(cell, world)
        return values


class Numbers(Kind):
    """A finite number or an array of them, within bounds. A float column holds None as NaN."""

    def __init__(self, dtype: type, shape: tuple[int, ...], bounds: dict[str, float]) -> None:
        self.dtype, self.shape, self.bounds = dtype, shape, bounds
        self.empty = math.nan if dtype is float else 0
        limits = Bounds(**bounds)
        self._sound, self._low, self._high = limits.hold, limits.low, limits.high
        self._length = shape[0] if len(shape) == 1 else -1
        self._accepted = {float: "fiu", int: "iu", bool: "b"}[dtype]
        one = {float: "a finite number", int: "a whole number", bool: "true or false"}[dtype]
        self._wanted = Bounds(**bounds).describe(
            "×".join(map(str, shape)) + " finite numbers" if shape else one
        )

    def _array(self, value: Any) -> np.ndarray:
        array = numeric_array("", value, self._wanted, self._accepted)
        if self.dtype is int and array.dtype.kind == "u" and (array > np.iinfo(np.int64).max).any():
            raise refusal("", "a whole number that fits in 64 bits with its sign", value)
        return array

    def check(self, value: Any) -> Any:
        low, high = self._low, self._high
        # The usual forms of a sound value are spared NumPy, which takes several times as long over them.
        if not self.shape:
            if (
                type(value) is self.dtype
                and low <= value <= high
                and (self.dtype is float or abs(value) < 2**63)
            ):
                return value
        else:
            items = value.tolist() if isinstance(value, np.ndarray) else value
            if type(items) in (tuple, list) and len(items) == self._length:
                for item in items:
                    if not (type(item) in (float, int) and low <= item <= high):
                        break
                else:
                    return self._finish(np.array(items, float))
        array = self._array(value)
        if array.shape != self.shape or not all(map(self._sound, array.ravel().tolist())):
            raise refusal("", self._wanted, value)
        return self._finish(np.array(array, self.dtype)) if self.shape else self.dtype(array)

    def check_many(self, values: Any, count: int) -> Any:
        array = self._array(values).astype(self.dtype, copy=False)
        if array.shape != (count, *self.shape):
            if array.shape != self.shape and (array.ndim or self.normalizes):
                raise ValueError(f"needs shape {self.shape} or {(count, *self.shape)}, not {array.shape}")
            array = np.broadcast_to(array, (count, *self.shape))
        sound = self._sound(array) if self.bounds else np.isfinite(array)
        if not sound.all():
            row = int(np.argmin(sound.reshape(count, -1).all(1)))
            raise RowError(str(refusal("", self._wanted, array[row])), row)
        return self._finish(array)

    def _finish(self, array: np.ndarray) -> np.ndarray:
        return array

    def decode(self, cell: Any, world: World) -> Any:
        if self.shape:
            return None if math.isnan(cell.item(0)) else cell.copy()
        return None if cell != cell else cell.item()

    def read(self, column: np.ndarray, row: int, world: World) -> Any:
        if self.shape:
            return self.decode(column[row], world)
        cell = column.item(row)
        return cell if cell == cell else None

    def encode_many(self, values: Any, world: World) -> Any:
        return values

    def decode_many(self, cells: np.ndarray, world: World) -> np.ndarray:
        return cells


class Rotations(Numbers):
    normalizes = True

    def __init__(self) -> None:
        super().__init__(float, (4,), {})

    def _finish(self, array: np.ndarray) -> np.ndarray:
        x, y, z, w = array.tolist() if array.ndim == 1 else array.T
        square = (x * x + y * y) + (z * z + w * w)
        off = abs(square - 1.0) > UNIT_TOLERANCE
        if off is False or not np.any(off):
            return array
        sound = (square > 0) & (square < math.inf)
        if not np.all(sound):
            raise RowError("must be a quaternion [x, y, z, w] whose length is not 0", int(np.argmin(sound)))
        return array / np.where(off, np.sqrt(square), 1.0)[..., None]


class Choice(Kind):
    """One of a few words. The column holds its place among them, and −1 for None."""

    dtype, empty = np.int8, -1

    def __init__(self, choices: tuple[Any, ...]) -> None:
        self.choices = choices

    def check(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) or value not in self.choices:
            raise refusal("", "one of " + ", ".join(map(str, self.choices)), value)
        return self.choices[self.choices.index(value)]

    def encode(self, value: Any, world: World) -> Any:
        return self.choices.index(value)

    def decode(self, cell: Any, world: World) -> Any:
        return None if cell < 0 else self.choices[cell]

    def decode_many(self, cells: np.ndarray, world: World) -> np.ndarray:
        return np.array([*self.choices, None], object)[cells]


class Reference(Kind):
    """Another entity. The column holds its id, whose low 32 bits are its row."""

    def check(self, value: Any) -> Any:
        if not isinstance(value, Entity):
            raise refusal("", "an entity", value)
        return value

    def encode(self, value: Any, world: World) -> Any:
        if value.world is not world:
            raise ValueError(f"{value} belongs to another world")
        return stored_id(value)

    def decode(self, cell: Any, world: World) -> Any:
        return Entity(world, int(cell)) if cell else None


class Shared(Kind):
    """Text, a tuple or a `Value`. The column holds its digest, under which the world keeps it."""

    def __init__(self, hint: Any) -> None:
        self.hint = hint
        self.plural = "tuple" in str(hint)
        self._as_given = [
            each for each in _alternatives(hint) if type(each) is type and issubclass(each, str | Value)
        ]

    def check(self, value: Any) -> Any:
        return value if type(value) in self._as_given else _conform(self.hint, value)

    def encode(self, value: Any, world: World) -> Any:
        return world.storage.shared.keep(value)

    def decode(self, cell: Any, world: World) -> Any:
        return world.storage.shared.table[int(cell)]


class Loose(Kind):
    """A resource's list, dict or other plain data, which is checked when a snapshot is taken."""

    def check(self, value: Any) -> Any:
        return value


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)


def _conform(hint: Any, value: Any) -> Any:
    """The value as immutable data of this type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        errors = []
        for alternative in arguments:
            try:
                return _conform(alternative, value)
            except ValueError as error:
                errors.append(error)
        raise errors[0]
    if origin is tuple:
        if not isinstance(value, tuple | list | np.ndarray):
            raise refusal("", "a list", value)
        hints = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        if len(hints) != len(value):
            raise refusal("", f"a list of {len(hints)}", value)
        return tuple(map(_conform, hints, value))
    if origin in (Annotated, Literal) or hint in (float, int, bool):
        checked = kind_of(hint, {})[0].check(value)
        return tuple(checked.tolist()) if isinstance(checked, np.ndarray) else checked
    if not isinstance(value, hint):
        raise refusal("", "text" if hint is str else f"of the type {hint.__name__}", value)
    return str(value) if hint is str else value


def _immutable(hint: Any) -> bool:
    if get_origin(hint) in (tuple, Union, types.UnionType):
        return all(argument is ... or _immutable(argument) for argument in get_args(hint))
    if get_origin(hint) in (Annotated, Literal):
        return True
    return isinstance(hint, type) and issubclass(hint, str | numbers.Real | Value | types.NoneType)


def kind_of(hint: Any, bounds: dict[str, float]) -> tuple[Kind, bool]:
    """The kind that an annotation stands for, and whether it allows None."""
    options = [option for option in _alternatives(hint) if option is not types.NoneType]
    optional = len(options) < len(_alternatives(hint))
    only = options[0] if len(options) == 1 else None
    if get_origin(only) is Annotated:
        note = get_args(only)[1]
        return Rotations() if note == "quaternion" else Numbers(float, note, bounds), optional
    if only is float or (only in (int, bool) and not optional):
        return Numbers(only, (), bounds), optional
    if get_origin(only) is Literal:
        return Choice(get_args(only)), optional
    if only is Entity:
        return Reference(), optional
    return Shared(hint) if _immutable(hint) else Loose(), optional or hint is Any
