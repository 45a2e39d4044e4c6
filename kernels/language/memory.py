"""How kernels see memory: structs, columns and tables of columns, laid out from their annotations."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import numpy as np

from .lanes import WIDTH, Group

T = TypeVar("T")

F32: TypeAlias = Annotated[float, "f32"]
I32: TypeAlias = Annotated[int, "i32"]
I8: TypeAlias = Annotated[int, "i8"]
Wide: TypeAlias = Annotated[Any, "f32", "wide"]
WideInt: TypeAlias = Annotated[Any, "i32", "wide"]

_DTYPES = {"f64": "<f8", "f32": "<f4", "i64": "<i8", "i32": "<i4", "i8": "i1", "bool": "?"}
_CODES: dict[str, Any] = {"f64": "d", "f32": "f", "i64": "q", "i32": "i", "i8": "b", "bool": "?"}
CACHE_LINE = 64  # bytes


class Column(Generic[T]):
    """A run of items. In Python it is a NumPy array; `Annotated[Column[T], 4]` is four items in place."""

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> T: ...
        @overload
        def __getitem__(self, index: slice | np.ndarray | tuple[Any, ...] | list[int] | str) -> Any: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def __len__(self) -> int: ...
        def __get__(self, owner: Any, kind: Any = None) -> Self: ...
        def __set__(self, owner: Any, value: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...
        def __array__(self) -> np.ndarray: ...


class Struct:
    """A record with annotated fields. Kernels hold references to structs; Python sees NumPy records."""

    @classmethod
    def dtype(cls) -> np.dtype:
        """The NumPy type of its records."""
        return Record(cls).dtype


@dataclass(frozen=True)
class Leaf:
    """One number, or eight side by side."""

    kind: str
    wide: bool = False

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((_DTYPES[self.kind], (WIDTH,) if self.wide else ()))


@dataclass(frozen=True)
class Grouped:
    """A vector or another group of leaves."""

    group: type[Group]
    leaf: Leaf

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((self.leaf.dtype.base, self.group.dimensions + self.leaf.dtype.shape))


@dataclass(frozen=True)
class Fixed:
    """A few items in place."""

    item: Layout
    length: int

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((self.item.dtype.base, (self.length, *self.item.dtype.shape)))


@dataclass(frozen=True)
class Span:
    """The address and length of a column."""

    item: Layout
    dtype: ClassVar[np.dtype] = np.dtype(("<i8", (2,)))


@dataclass(frozen=True)
class Link:
    """The address of other tables."""

    tables: type[Tables]
    dtype: ClassVar[np.dtype] = np.dtype("<i8")


@dataclass(frozen=True)
class Record:
    """The fields of a struct, or of the header of tables."""

    struct: type

    @property
    def fields(self) -> dict[str, Layout]:
        return _describe(self.struct)[0]

    @property
    def dtype(self) -> np.dtype:
        return _describe(self.struct)[1]

    def offset(self, name: str) -> int:
        return self.dtype.fields[name][1]  # type: ignore[index]


Layout: TypeAlias = Leaf | Grouped | Fixed | Span | Link | Record


@cache
def _describe(struct: type) -> tuple[dict[str, Layout], np.dtype]:
    hints = get_type_hints(struct, include_extras=True)
    fields = {name: layout_of(hint) for name, hint in hints.items() if not name.startswith("_")}
    return fields, np.dtype([(name, layout.dtype) for name, layout in fields.items()], align=True)


def layout_of(hint: Any) -> Layout:
    """The layout that an annotation stands for."""
    hint, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    if get_origin(hint) is Column:
        item = layout_of(get_args(hint)[0])
        return Fixed(item, notes[0]) if notes else Span(item)
    if hint in (float, int, bool, Any):
        default = {int: "i64", bool: "bool"}.get(hint, "f64")
        return Leaf(notes[0] if notes else default, "wide" in notes)
    if issubclass(hint, Group):
        return Grouped(hint, Leaf(notes[0] if notes else "f64", "wide" in notes))
    return Link(hint) if issubclass(hint, Tables) else Record(hint)


def parameters_of(function: Any) -> list[Layout]:
    """The layouts of a kernel's arguments."""
    hints, code = get_type_hints(function, include_extras=True), function.__code__
    layouts = []
    for name in code.co_varnames[: code.co_argcount]:
        hint = hints.get(name)
        if hint not in (int, float, bool) and not (
            isinstance(hint, type) and issubclass(hint, Tables | Group)
        ):
            raise TypeError(
                f"the kernel {function.__name__} must annotate {name!r} as int, float, bool, Vec, Quat or a "
                "subclass of Tables; arrays go in the columns of tables"
            )
        layouts.append(layout_of(hint))
    return layouts


_STRIDE = 64  # the fewest rows that a column grows by


def allocate(dtype: Any, length: int) -> np.ndarray:
    """A zeroed array that starts on a cache line. `dtype` may be a `Struct` class."""
    dtype = dtype.dtype() if isinstance(dtype, type) and issubclass(dtype, Struct) else np.dtype(dtype)
    size = length * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype.base).reshape(length, *dtype.shape)


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A row of bytes per item. Unlike NumPy's copy of records, a copy of this is fast and keeps padding."""
    return array.view(np.uint8).reshape(len(array), array.itemsize * math.prod(array.shape[1:]))


class Tables:
    """What a kernel works on: named columns, numbers, vectors and links to other tables.

    Python assigns arrays to the columns, which start empty, and alone may resize them. Numbers and
    vectors can be read and written from both sides. Kernels do not see names that start with `_`.
    """

    _layouts: dict[str, Any]

    def __init__(self, **values: Any) -> None:
        record = Record(type(self))
        if "_layouts" not in vars(type(self)):
            type(self)._layouts = record.fields
            for name, layout in record.fields.items():
                setattr(type(self), name, _accessor(name, layout, record.offset(name)))
        self._header = header = allocate(np.int64, max(1, -(-record.dtype.itemsize // 8)))
        self._cells = {code: header.view(np.uint8).data.cast(code) for code in _CODES.values()}
        self.header_address = header.ctypes.data
        # Named after the class, so that a kernel refuses tables of another kind.
        setattr(self, address_name(type(self)), self.header_address)
        for name, layout in record.fields.items():
            if isinstance(layout, Span):
                setattr(self, name, allocate(layout.item.dtype, 0))
            elif isinstance(layout, Link) and name not in values:
                setattr(self, name, layout.tables())
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def field_names(cls) -> tuple[str, ...]:
        """The names that kernels see, in the order of their annotations."""
        return tuple(Record(cls).fields)

    def reserve(self, length: int, *names: str, fill: int = 0) -> None:
        """Make these columns at least `length` long, keeping their contents."""
        for name in names:
            old = getattr(self, name)
            if len(old) < length:
                room = max(length, len(old) + max(len(old) // 2, _STRIDE))
                new = allocate(self._layouts[name].item.dtype, room)
                as_bytes(new)[: len(old)] = as_bytes(old)
                if fill:
                    new[len(old) :] = fill
                setattr(self, name, new)


class _Pointer:
    """Keeps the header's address of a column or link in step with the attribute, which is read as usual."""

    def __init__(self, name: str, layout: Span | Link, offset: int) -> None:
        self.name, self.layout, self.word = name, layout, offset // 8

    def __set__(self, tables: Tables, value: Any) -> None:
        if isinstance(self.layout, Link):
            tables._header[self.word] = getattr(value, address_name(self.layout.tables))
        else:
            item = self.layout.item.dtype
            if value.dtype != item.base or value.shape[1:] != item.shape or not value.flags.c_contiguous:
                raise TypeError(f"{type(tables).__name__}.{self.name} takes a contiguous array of {item}")
            tables._header[self.word : self.word + 2] = value.ctypes.data, len(value)
        vars(tables)[self.name] = value


def _accessor(name: str, layout: Layout, offset: int) -> Any:
    """How Python reaches one field of a header."""
    if isinstance(layout, Span | Link):
        return _Pointer(name, layout, offset)
    if isinstance(layout, Leaf) and not layout.wide:
        code, place = _CODES[layout.kind], offset // layout.dtype.itemsize

        def set_number(tables: Tables, value: Any) -> None:
            tables._cells[code][place] = value

        return property(lambda tables: tables._cells[code][place], set_number)

    def cell(tables: Tables) -> np.ndarray:
        return np.ndarray((1,), layout.dtype, tables._header, offset)

    def set_cell(tables: Tables, value: Any) -> None:
        cell(tables)[0] = tuple(value) if isinstance(value, Group) else value

    return property(lambda tables: cell(tables)[0], set_cell)


def address_name(tables: type) -> str:
    return f"_address_of_{tables.__name__}"
