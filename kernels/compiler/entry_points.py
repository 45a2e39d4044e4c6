"""The two ways into a kernel: a CPython function (METH_FASTCALL), and a task for the thread pool.

The function's `self` is a Python callable that raises an exception, given the address and length of
its pickle.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

from ..language import calling
from ..language.memory import Grouped, Layout, Leaf, Link, address_name
from .instructions import BYTES, TASK, TYPES

_i32, _i64, _f64, _VOID = TYPES["i32"], TYPES["i64"], TYPES["f64"], ir.VoidType()
_NULL = BYTES(None)


class Outcome(NamedTuple):
    """Of a call to a kernel's body."""

    failed: Any
    exception: Any  # points to a struct that starts with the address and the length of its pickle
    result: Any  # None, a Num, or a tuple of these


Call = Callable[[Any, list[Any]], Outcome]


def entry_points(name: str, symbol: str, parameters: list[Layout], call: Call) -> ir.Module:
    """`call(builder, arguments)` emits the call to the kernel's body."""
    module = ir.Module(name)
    _PythonFunction(module, symbol).build(name, parameters, call)
    match parameters:
        case [Link(), Leaf("i64")]:
            task = ir.Function(module, TASK, symbol + calling.TASK)
            builder = ir.IRBuilder(task.append_basic_block())
            builder.ret(builder.not_(call(builder, list(task.args)).failed))
    for value in module.global_values:
        if value.name.startswith(symbol):
            value.storage_class = "dllexport"  # means nothing but on Windows
    return module


class _PythonFunction:
    def __init__(self, module: ir.Module, symbol: str) -> None:
        signature = ir.FunctionType(BYTES, [BYTES, BYTES.as_pointer(), _i64])
        self.function = ir.Function(module, signature, symbol + calling.ENTRY)
        self.builder: Any = ir.IRBuilder(self.function.append_basic_block())
        self.table = self._global(
            symbol + calling.API_TABLE, ir.ArrayType(BYTES, len(calling.PYTHON_API))(None)
        )

    def build(self, name: str, parameters: list[Layout], call: Call) -> None:
        builder, (_, given, count) = self.builder, self.function.args
        with builder.if_then(builder.icmp_signed("!=", count, _i64(len(parameters))), likely=False):
            error = pickle.dumps((TypeError, (f"the kernel {name} takes {len(parameters)} arguments",), None))
            self._raise(self._text(error), _i64(len(error)))
        objects = [builder.load(builder.gep(given, [_i64(i)])) for i in range(len(parameters))]
        arguments = [self._unbox(layout, each) for layout, each in zip(parameters, objects, strict=True)]
        thread = self._api("PyEval_SaveThread", BYTES)
        outcome = call(builder, arguments)
        self._api("PyEval_RestoreThread", _VOID, thread)
        with builder.if_then(outcome.failed, likely=False):
            start, length = (builder.extract_value(builder.load(outcome.exception), i) for i in range(2))
            self._raise(start, builder.zext(length, _i64))
        codes, values = self._box(outcome.result)
        builder.ret(self._api("Py_BuildValue", BYTES, self._text(codes.encode()), extra=values))

    def _global(self, name: str, initial: Any) -> Any:
        module = self.function.module
        variable = ir.GlobalVariable(module, initial.type, module.get_unique_name(name))
        variable.initializer = initial
        return variable

    def _text(self, content: bytes) -> Any:
        text = self._global("text", ir.ArrayType(TYPES["i8"], len(content) + 1)(bytearray(content + b"\0")))
        text.global_constant = True
        return self.builder.bitcast(text, BYTES)

    def _api(self, name: str, result: Any, *arguments: Any, extra: list[Any] | None = None) -> Any:
        """Call CPython. `extra` holds the arguments of a variadic function's `...`."""
        builder = self.builder
        signature = ir.FunctionType(result, [a.type for a in arguments], var_arg=extra is not None)
        address = builder.load(builder.gep(self.table, [_i32(0), _i32(calling.PYTHON_API.index(name))]))
        return builder.call(builder.bitcast(address, signature.as_pointer()), [*arguments, *(extra or ())])

    def _raise(self, start: Any, length: Any) -> None:
        where = [self.builder.ptrtoint(start, _i64), length]
        raiser = self.function.args[0]
        self.builder.ret(self._api("PyObject_CallFunction", BYTES, raiser, self._text(b"LL"), extra=where))

    def _return_on_error(self) -> None:
        with self.builder.if_then(
            self.builder.icmp_unsigned("!=", self._api("PyErr_Occurred", BYTES), _NULL), likely=False
        ):
            self.builder.ret(_NULL)

    def _number(self, kind: str, number: Any) -> Any:
        if kind == "bool":
            return self.builder.icmp_signed("!=", self._api("PyObject_IsTrue", _i32, number), _i32(0))
        return self._api("PyFloat_AsDouble" if kind == "f64" else "PyLong_AsLongLong", TYPES[kind], number)

    def _attribute(self, owner: Any, name: str, kind: str) -> Any:
        builder, interned = self.builder, self._global("name", _NULL)
        with builder.if_then(builder.icmp_unsigned("==", builder.load(interned), _NULL), likely=False):
            builder.store(self._api("PyUnicode_InternFromString", BYTES, self._text(name.encode())), interned)
            self._return_on_error()
        member = self._api("PyObject_GetAttr", BYTES, owner, builder.load(interned))
        with builder.if_then(builder.icmp_unsigned("==", member, _NULL), likely=False):
            builder.ret(_NULL)
        value = self._number(kind, member)
        self._api("Py_DecRef", _VOID, member)
        self._return_on_error()
        return value

    def _unbox(self, layout: Layout, given: Any) -> Any:
        match layout:
            case Link(tables):
                return self.builder.inttoptr(self._attribute(given, address_name(tables), "i64"), BYTES)
            case Grouped(group):
                value = ir.ArrayType(_f64, len(group.__slots__))(ir.Undefined)
                for i, name in enumerate(group.__slots__):
                    value = self.builder.insert_value(value, self._attribute(given, name, "f64"), i)
                return value
            case Leaf(kind):
                value = self._number(kind, given)
                self._return_on_error()
                return value
        raise TypeError(f"a kernel cannot take a {layout}")

    def _box(self, result: Any) -> tuple[str, list[Any]]:
        """The format and the arguments for Py_BuildValue."""
        if result is None:
            return "s", [_NULL]
        if isinstance(result, tuple):
            members = [self._box(member) for member in result]
            return f"({''.join(codes for codes, _ in members)})", [v for _, values in members for v in values]
        if result.kind == "bool":
            return "N", [self._api("PyBool_FromLong", BYTES, self.builder.zext(result.value, _i64))]
        return "d" if result.kind == "f64" else "L", [result.value]
