"""Primitives that formulas are built from. The arithmetic ones also work on floats and NumPy arrays."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .decorators import formula

T = TypeVar("T")

WIDTH = 8
"""Lanes in a wide value: one AVX2 register of float32. Narrower CPUs split it and get the same bits."""

Number: TypeAlias = Any
"""A float, a NumPy array, or in a kernel a scalar or eight lanes."""


class Symbol:
    """Base of the values that a formula sees while it is being compiled."""

    __slots__ = ()


class Group:
    """Base of small immutable groups of numbers, such as vectors, that kernels keep in registers."""

    __slots__: tuple[str, ...] = ()
    __array_ufunc__ = None  # makes `array * group` call the group's __rmul__
    dimensions: tuple[int, ...]

    def __iter__(self) -> Any:
        return (getattr(self, name) for name in self.__slots__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{tuple(self)}"


tracing = SimpleNamespace(instructions=None)
"""While the compiler traces a formula, it puts here the functions that emit each primitive."""


def _compiler() -> Any:
    if tracing.instructions is None:
        raise TypeError("lanes, local structs and atomic operations exist only inside a kernel")
    return tracing.instructions


def _each(function: Any, *groups: Any) -> Any:
    first = groups[0]
    members = map(function, *groups)
    return tuple(members) if type(first) is tuple else type(first)(*members)


@formula
def select(condition: Any, yes: T, no: Any) -> T:
    """`yes` where the condition holds and `no` elsewhere, for numbers, groups and tuples of them."""
    if isinstance(yes, Group | tuple):
        return _each(lambda a, b: select(condition, a, b), yes, no)
    if isinstance(condition, Symbol):
        return _compiler().select(condition, yes, no)
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)  # type: ignore[return-value]
    return yes if condition else no  # type: ignore[return-value]


@formula
def minimum(a: Any, b: Any) -> Any:
    """The smaller of two numbers, or of two groups member by member."""
    return _each(minimum, a, b) if isinstance(a, Group) else select(a < b, a, b)


@formula
def maximum(a: Any, b: Any) -> Any:
    """The larger of two numbers, or of two groups member by member."""
    return _each(maximum, a, b) if isinstance(a, Group) else select(a > b, a, b)


@formula
def clamp(value: Any, low: Any, high: Any) -> Any:
    """The nearest value from `low` to `high`."""
    return minimum(maximum(value, low), high)


@formula
def sqrt(value: Number) -> Number:
    """The square root, correctly rounded."""
    if isinstance(value, Symbol):
        return _compiler().call_math("sqrt", value)
    return np.sqrt(value) if isinstance(value, np.ndarray) else math.sqrt(value)


@formula
def floor(value: Number) -> Number:
    """Round down, to a float."""
    if isinstance(value, Symbol):
        return _compiler().call_math("floor", value)
    return np.floor(value) if isinstance(value, np.ndarray) else float(math.floor(value))


@formula
def to_f32(value: T) -> T:
    """Lanes, or a group of lanes, as float32. A scalar is repeated in every lane."""
    return _each(to_f32, value) if isinstance(value, Group) else _compiler().convert(value, "f32", True)


@formula
def to_f64(value: T) -> T:
    """Lanes, or a group of lanes, as float64. A scalar is repeated in every lane."""
    return _each(to_f64, value) if isinstance(value, Group) else _compiler().convert(value, "f64", True)


@formula
def splat(index: int) -> Any:
    """An integer in every lane."""
    return _compiler().convert(index, "i32", True)


@formula
def lane_numbers() -> Any:
    """The lanes 0, 1, ... 7."""
    return _compiler().lane_numbers()


@formula
def lane_bits(mask: Any) -> int:
    """An integer whose bit k is lane k of the mask."""
    return _compiler().lane_bits(mask)


@formula
def any_lane(mask: Any) -> bool:
    """Whether any lane of the mask is set."""
    return lane_bits(mask) != 0


@formula
def first_bit(bits: int) -> int:
    """The place of the lowest bit that is set; 64 if none is."""
    return _compiler().first_bit(bits)


@formula
def local(struct: type[T]) -> T:
    """An uninitialised struct on the stack, valid until the calling function returns."""
    return _compiler().local(struct)


@formula
def tail(column: T, first: int) -> T:
    """A column's items from `first` on, as a column that shares their memory."""
    return _compiler().tail(column, first)


@formula
def prefetch(column: Any, row: int) -> None:
    """Start to fetch an item into the cache, without waiting for it."""
    _compiler().prefetch(column, row)


def gather(column: Any, rows: Any) -> Any:
    """Eight float32 structs, transposed into one object whose fields are lanes. For formulas only.

    It is several times faster than `column[rows].field`. The struct must be a multiple of 16 bytes long.
    """
    return _compiler().gather(column, rows)


def scatter(column: Any, rows: Any, **fields: Any) -> None:
    """The inverse of `gather`. Other fields in a 16-byte block that is written become zero."""
    _compiler().scatter(column, rows, fields)


@formula
def atomic_add(column: Any, row: int, amount: int) -> int:
    """Add to an int64 that threads share, and return what it held before."""
    return _compiler().atomic("add", column, row, amount)


@formula
def atomic_max(column: Any, row: int, value: int) -> int:
    """Raise an int64 that threads share to at least `value`, and return what it held before."""
    return _compiler().atomic("max", column, row, value)


@formula
def atomic_read(column: Any, row: int) -> int:
    """Read an int64 that threads share."""
    return _compiler().atomic_read(column, row)


@formula
def pause() -> None:
    """Tell the CPU that this is a spin loop."""
    _compiler().pause()


@formula
def call_at(address: int, tables: int, number: int) -> bool:
    """Call a kernel that takes tables and an int and returns nothing, by addresses. False if it raised."""
    return _compiler().call_at(address, tables, number)
