"""Teaches Numba the kernel language, and compiles a kernel with the helpers that it calls."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache
from inspect import signature as python_signature
from types import FunctionType
from typing import Any, get_type_hints

from llvmlite import ir
from numba.core import codegen, compiler, errors, imputils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.core.typing.typeof import typeof_impl

from ..language.lanes import Group
from ..language.memory import Record, Struct, layout_of
from ..language.sources import referenced
from .instructions import Num, emitting
from .numba_types import (
    ColumnType,
    GroupType,
    LaidOut,
    LanesType,
    RefType,
    argument_type,
    from_symbol,
    to_symbol,
)

_UNARY = ("neg", "invert")
_BINARY = ("add", "sub", "mul", "truediv", "and_", "or_", "lt", "le", "gt", "ge", "eq", "ne", "getitem")
_IN_PLACE = {"iadd": "add", "isub": "sub", "imul": "mul", "itruediv": "truediv", "iand": "and_", "ior": "or_"}


def _trace(function: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    with emitting(context, builder):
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


class _HelperLibrary(codegen.JITCodeLibrary):
    """Holds a helper's LLVM code, unoptimised. Numba would optimise it and emit machine code at every
    level of the call tree; only the kernel at the root needs that."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compile(function: Any, kinds: tuple[Any, ...], role: str) -> Any:
    context: Any = cpu_target.target_context
    flags: Any = compiler.Flags()
    flags.nrt, flags.error_model, flags.no_cfunc_wrapper, flags.no_rewrites = False, "numpy", True, True
    flags.forceinline = role == "inline"
    library = None
    if role == "kernel":
        flags.release_gil = True
    else:
        flags.no_cpython_wrapper = flags.no_compile = True
        library = _HelperLibrary(context.codegen(), function.__qualname__)
    result: Any = compiler.compile_extra(
        cpu_target.typing_context, context, function, kinds, None, flags, {}, library=library
    )
    return result


def _register_helper(function: Any) -> None:
    compiled = cache(lambda kinds: _compile(function, kinds, function.compiled_as))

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


def compile_kernel(function: Any) -> Any:
    """Numba's compile result for a kernel."""
    with global_compiler_lock:
        _register_language()
        for thing in referenced(function):
            _register(thing)
        hints = get_type_hints(function, include_extras=True)
        kinds = [argument_type(layout_of(hints[name])) for name in python_signature(function).parameters]
        return _compile(function, tuple(kinds), "kernel")
