"""Numba's types for lanes, groups, structs and columns, and their conversion to and from symbols."""

from __future__ import annotations

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.datamodel.registry import register_default
from numba.core.pythonapi import NativeValue, unbox

from ..language.lanes import Group
from ..language.memory import Grouped, Layout, Leaf, Link, Record, address_name
from .instructions import BYTES, TYPES, Items, Num, Ref, assemble, flatten, llvm_type, unify

_SCALARS = {"f64": types.float64, "i64": types.int64, "bool": types.boolean}


class LaidOut(types.Type):
    """A type that is told apart by its layout."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(f"{type(self).__name__}({layout})")

    @property
    def key(self) -> Any:
        return self.layout

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return type(self).__name__, ()  # each compiled function has a unique id in its name anyway


class LanesType(LaidOut):
    pass


class GroupType(LaidOut):
    pass


class RefType(LaidOut):
    pass


class ColumnType(LaidOut):
    pass


@register_default(LanesType)
@register_default(GroupType)
@register_default(RefType)
@register_default(ColumnType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LaidOut) -> None:
        layout = kind.layout
        if isinstance(kind, LanesType):
            bits = llvm_type(layout.kind, True)
        elif isinstance(kind, GroupType):
            bits = ir.ArrayType(
                llvm_type(layout.leaf.kind, layout.leaf.wide), math.prod(layout.group.dimensions)
            )
        else:
            bits = BYTES if isinstance(kind, RefType) else ir.LiteralStructType([BYTES, TYPES["i64"]])
        super().__init__(manager, kind, bits)


def argument_type(layout: Layout) -> Any:
    """The type of a kernel's argument."""
    if isinstance(layout, Link):
        return RefType(Record(layout.tables))
    return _SCALARS[layout.kind] if isinstance(layout, Leaf) else GroupType(layout)


@unbox(RefType)
def _unbox_tables(kind: RefType, tables: Any, c: Any) -> NativeValue:
    address = cgutils.alloca_once_value(c.builder, BYTES(None))
    number = c.pyapi.object_getattr_string(tables, address_name(kind.layout.struct))
    with c.builder.if_then(cgutils.is_not_null(c.builder, number)):
        c.builder.store(c.pyapi.long_as_voidptr(number), address)
        c.pyapi.decref(number)
    return NativeValue(c.builder.load(address), is_error=cgutils.is_null(c.builder, number))


@unbox(GroupType)
def _unbox_group(kind: GroupType, group: Any, c: Any) -> NativeValue:
    value = cgutils.alloca_once(c.builder, c.context.get_value_type(kind), zfill=True)
    for i, name in enumerate(kind.layout.group.__slots__):
        member = c.pyapi.object_getattr_string(group, name)
        with c.builder.if_then(cgutils.is_not_null(c.builder, member)):
            c.builder.store(c.pyapi.float_as_double(member), cgutils.gep_inbounds(c.builder, value, 0, i))
            c.pyapi.decref(member)
    return NativeValue(c.builder.load(value), is_error=c.pyapi.c_api_error())


def to_symbol(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """What a formula sees of a Numba value."""
    if isinstance(kind, LanesType):
        return Num(value, kind.layout.kind, True)
    if isinstance(kind, GroupType):
        leaf = kind.layout.leaf
        leaves = [Num(v, leaf.kind, leaf.wide) for v in cgutils.unpack_tuple(builder, value)]
        return assemble(kind.layout.group, leaves)
    if isinstance(kind, RefType):
        return Ref(value, kind.layout)
    if isinstance(kind, ColumnType):
        return Items(builder.extract_value(value, 0), builder.extract_value(value, 1), kind.layout)
    if isinstance(kind, types.BaseTuple):
        values = cgutils.unpack_tuple(builder, value, len(kind))
        members = [to_symbol(context, builder, k, v) for k, v in zip(kind.types, values, strict=True)]  # type: ignore[attr-defined]
        return kind.instance_class(*members) if isinstance(kind, types.BaseNamedTuple) else tuple(members)  # type: ignore[attr-defined]
    if isinstance(kind, types.TypeRef):
        return kind.instance_type.layout.struct
    for name, family in (("bool", types.Boolean), ("i64", types.Integer), ("f64", types.Float)):
        if isinstance(kind, family):
            return Num(context.cast(builder, value, kind, _SCALARS[name]), name, False)
    raise TypeError(f"a formula cannot take a {kind}")


def from_symbol(context: Any, builder: Any, symbol: Any) -> tuple[Any, Any]:
    """The Numba type and value of what a formula returned."""
    if symbol is None:
        return types.none, context.get_dummy_value()
    if isinstance(symbol, Ref):
        return RefType(symbol._record), symbol._at
    if isinstance(symbol, Items):
        return ColumnType(symbol.item), cgutils.pack_struct(builder, [symbol.at, symbol.length])
    if isinstance(symbol, Group):
        leaves = unify(flatten(symbol), floating=True)
        kind = GroupType(Grouped(type(symbol), Leaf(leaves[0].kind, leaves[0].wide)))
        return kind, cgutils.pack_array(builder, [leaf.value for leaf in leaves])
    if isinstance(symbol, tuple):
        kinds, values = zip(*(from_symbol(context, builder, member) for member in symbol), strict=True)
        kind = types.BaseTuple.from_types(kinds, type(symbol))
        return kind, context.make_tuple(builder, kind, values)
    (number,) = unify([symbol])
    return LanesType(Leaf(number.kind, True)) if number.wide else _SCALARS[number.kind], number.value
