"""Turns a kernel and the helpers that it calls into unoptimised LLVM IR, with Numba.

All use of Numba, whose interface for this is private, is in this file: its types for lanes, groups, structs
and columns, the tracing of formulas, and its calling convention.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, codegen, compiler, errors, imputils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.datamodel import models
from numba.core.datamodel.registry import register_default
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.core.typing.typeof import typeof_impl

from ..language.lanes import Group
from ..language.memory import Grouped, Layout, Leaf, Link, Record, Struct, parameters_of
from ..language.sources import referenced
from .entry_points import Outcome, entry_points
from .instructions import (
    BYTES,
    TYPES,
    Items,
    Num,
    Ref,
    assemble,
    convert,
    emitting,
    flatten,
    llvm_type,
    unify,
)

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


_UNARY = ("neg", "invert")
_BINARY = ("add", "sub", "mul", "truediv", "and_", "or_", "lt", "le", "gt", "ge", "eq", "ne", "getitem")
_IN_PLACE = {"iadd": "add", "isub": "sub", "imul": "mul", "itruediv": "truediv", "iand": "and_", "ior": "or_"}


_checks_bounds = False  # Numba's compiler lock guards this


def _trace(function: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    fail = partial(context.call_conv.return_user_exc, builder, IndexError) if _checks_bounds else None
    with emitting(builder, fail):
        symbols = [to_symbol(context, builder, k, v) for k, v in zip(kinds, values, strict=True)]
        return from_symbol(context, builder, function(*symbols))


@cache
def _result_type(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """Trace a function into a module that is thrown away, to learn what it returns."""
    context: Any = cpu_target.target_context
    host = ir.Function(ir.Module(), context.call_conv.get_function_type(types.none, ()), "trial")
    builder = ir.IRBuilder(host.append_basic_block())
    values = [context.get_value_type(kind)(ir.Undefined) for kind in kinds]
    try:
        return _trace(function, context, builder, kinds, values)[0]
    except (TypeError, AttributeError) as error:
        raise errors.TypingError(f"in {function.__name__}: {error}") from error


def _declare(key: Any, result_type: Callable[[tuple[Any, ...]], Any]) -> None:
    """Give Numba the type of calls to `key`; `result_type` returns None for calls that are not ours."""

    def generic(_: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            raise errors.TypingError(f"{key.__name__}: calls inside kernels take no keywords")
        kinds = tuple(types.unliteral(kind) for kind in arguments)
        result = result_type(kinds)
        return None if result is None else templates.signature(result, *kinds)

    template = type("Template", (templates.AbstractTemplate,), {"key": key, "generic": generic})
    templates.infer_global(key, types.Function(template))


def _register_traced(key: Any, function: Callable[..., Any], patterns: list[tuple[Any, ...]] | None) -> None:
    """Compile calls to `key` by tracing `function`: all of them, or those whose types fit a pattern."""

    def result_type(kinds: tuple[Any, ...]) -> Any:
        def fits(pattern: tuple[Any, ...]) -> bool:
            return all(p is types.Any or isinstance(k, p) for k, p in zip(kinds, pattern, strict=False))

        return _result_type(function, kinds) if patterns is None or any(map(fits, patterns)) else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _trace(function, context, builder, call.args, values)[1]

    _declare(key, result_type)
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        imputils.lower_builtin(key, *pattern)(lower)


class _Library(codegen.JITCodeLibrary):
    """Holds one function's IR. Numba's own would link, optimise and emit machine code at every level of
    the call tree, and only the kernel at the root needs that."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.modules: list[Any] = []
        self.needs: list[Any] = []

    def add_ir_module(self, ir_module: Any) -> None:
        self.modules.append(llvm.parse_assembly(cgutils.normalize_ir_text(str(ir_module))))

    def add_linking_library(self, library: Any) -> None:
        self.needs.append(library)

    def finalize(self) -> None:
        self._finalized = True


@cache
def _compile(function: Any, kinds: tuple[Any, ...]) -> Any:
    context: Any = cpu_target.target_context
    flags: Any = compiler.Flags()
    flags.nrt, flags.error_model, flags.no_rewrites = False, "numpy", True
    flags.no_cfunc_wrapper = flags.no_cpython_wrapper = flags.no_compile = True
    flags.forceinline = getattr(function, "compiled_as", None) == "inline"
    library = _Library(context.codegen(), function.__qualname__)
    try:
        return compiler.compile_extra(
            cpu_target.typing_context, context, function, kinds, None, flags, {}, library=library
        )
    except errors.NumbaError as error:  # Numba would repeat its own, twice, for each caller
        raise TypeError(f"{function.__name__} cannot be compiled: {error}") from None


def _register_helper(function: Any) -> None:
    compiled = partial(_compile, function)

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        result = compiled(call.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, call, values)

    _declare(function, lambda kinds: compiled(kinds).signature.return_type)
    imputils.lower_builtin(function, types.VarArg(types.Any))(lower)


@cache
def _getter(name: str) -> Callable[[Any], Any]:
    return lambda owner: getattr(owner, name)


class _Fields(templates.AttributeTemplate):
    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _result_type(_getter(name), (kind,))


def _get_field(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    return _trace(_getter(name), context, builder, [kind], [value])[1]


def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    _trace(lambda owner, value: setattr(owner, name, value), context, builder, call.args, values)


@cache
def _register_language() -> None:
    for owner in (GroupType, RefType):
        templates.infer_getattr(type("Fields", (_Fields,), {"key": owner}))
        imputils.lower_getattr_generic(owner)(_get_field)
    imputils.lower_setattr_generic(RefType)(_set_field)
    either = [(LaidOut, LaidOut), (LaidOut, types.Number), (types.Number, LaidOut), (LaidOut, types.Boolean)]
    for name in _BINARY:
        _register_traced(getattr(operator, name), getattr(operator, name), either)
    for name, plain in _IN_PLACE.items():
        _register_traced(getattr(operator, name), getattr(operator, plain), either)
    for name in _UNARY:
        _register_traced(getattr(operator, name), getattr(operator, name), [(LaidOut,)])
    _register_traced(abs, abs, [(GroupType,), (LanesType,)])
    _register_traced(len, lambda column: Num(column.length, "i64", False), [(ColumnType,)])
    _register_traced(operator.setitem, operator.setitem, [(ColumnType, types.Any, types.Any)])

    @imputils.lower_cast(types.Number, LanesType)
    @imputils.lower_cast(GroupType, GroupType)
    def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
        """For a field of lanes that is given one number, or one vector."""
        leaf = target.layout.leaf if isinstance(target, GroupType) else target.layout

        def widen(one: Any) -> Any:
            leaves = [convert(number, leaf.kind, leaf.wide) for number in flatten(one)]
            return assemble(target.layout.group, leaves) if isinstance(one, Group) else leaves[0]

        return _trace(widen, context, builder, [source], [value])[1]

    @typeof_impl.register(Group)
    def _type_of_constant(group: Group, _: Any) -> Any:
        return _result_type(lambda: group, ())

    @imputils.lower_constant(GroupType)
    def _constant(context: Any, builder: Any, _: Any, group: Group) -> Any:
        return _trace(lambda: group, context, builder, [], [])[1]


@cache
def _register(thing: Any) -> None:
    if isinstance(thing, FunctionType):
        role = getattr(thing, "compiled_as", None)
        if role == "formula":
            _register_traced(thing, thing, None)
        elif role is not None:
            _register_helper(thing)
    elif issubclass(thing, Group):
        _register_traced(thing, thing, None)
    elif issubclass(thing, Struct):
        templates.infer_global(thing, types.TypeRef(RefType(Record(thing))))


def _returned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A kernel's result as None, a scalar, or a tuple of these."""
    if isinstance(kind, types.NoneType):
        return None
    if isinstance(kind, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        members = cgutils.unpack_tuple(builder, value, len(kind))
        return tuple(_returned(context, builder, k, v) for k, v in zip(kind.types, members, strict=True))
    if not isinstance(kind, types.Boolean | types.Integer | types.Float):
        raise TypeError(
            "a kernel returns numbers, a tuple of numbers or nothing; store the rest in its tables"
        )
    return to_symbol(context, builder, kind, value)


def _call(compiled: Any, builder: Any, arguments: list[Any]) -> Outcome:
    context: Any = cpu_target.target_context
    callee = context.declare_function(builder.module, compiled.fndesc)
    callee.attributes.add("noinline")
    returns, takes = compiled.signature.return_type, compiled.signature.args
    status, value = context.call_conv.call_function(builder, callee, returns, takes, arguments)
    return Outcome(status.is_error, status.excinfoptr, _returned(context, builder, returns, value))


def _after_the_compiler(trace: Any) -> Any:
    """Of a traceback, the calls within a formula. Numba's before them run to hundreds."""
    kept = None
    while trace:
        if trace.tb_frame.f_globals is globals():
            kept = trace.tb_next
        trace = trace.tb_next
    return kept


def translate(function: Any, symbol: str, checks_bounds: bool) -> list[Any]:
    """LLVM modules, which the caller must not change: the kernel's entry points, and all that they call."""
    global _checks_bounds
    with global_compiler_lock:
        if checks_bounds != _checks_bounds:
            _checks_bounds = checks_bounds
            _compile.cache_clear()
        _register_language()
        for thing in referenced(function):
            _register(thing)
        layouts = parameters_of(function)
        try:
            compiled = _compile(function, tuple(map(argument_type, layouts)))
        except Exception as error:
            raise error.with_traceback(_after_the_compiler(error.__traceback__)) from None
        entries = entry_points(function.__name__, symbol, layouts, partial(_call, compiled))
        modules, libraries = [llvm.parse_assembly(str(entries))], [compiled.library]
        for library in libraries:
            if isinstance(library, _Library):
                modules += library.modules
                libraries += [other for other in dict.fromkeys(library.needs) if other not in libraries]
            else:  # one of Numba's own functions, such as `max`
                modules.append(library._get_module_for_linking())
        return modules
