"""Brings machine code into the process: from a shared library that was shipped, or from object code."""

from __future__ import annotations

import ctypes
import os
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ..language import calling

Lookup = Callable[[str], int]
"""From a symbol to its address, or to 0."""

PREBUILT = Path(__file__).with_name("prebuilt")
"""Where a wheel or a packed game has its shared libraries, in a folder for each CPU."""

_METH_FASTCALL = 0x80
_definitions: list[Any] = []  # CPython keeps no reference to these, and they must outlive their functions


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _address(library: Any, symbol: str) -> int:
    return ctypes.cast(getattr(library, symbol, None), ctypes.c_void_p).value or 0  # type: ignore[arg-type]


@cache
def _libraries(cpu: str) -> list[ctypes.CDLL]:
    return [ctypes.CDLL(os.fspath(path)) for path in sorted((PREBUILT / cpu).glob("kernels-*"))]


def has_prebuilt(cpu: str) -> bool:
    return bool(_libraries(cpu))


def find_prebuilt(symbol: str, cpu: str) -> Lookup | None:
    """The shipped library that has this kernel, if one has."""
    for library in _libraries(cpu):
        if _address(library, symbol + calling.ENTRY):
            return lambda name, library=library: _address(library, name)
    return None


@cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    # llvmlite's own memory manager keeps an object's sections within reach of each other.
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine, use_lmm=True)


@cache
def load_object(code: bytes) -> Lookup:
    """Relocate object code into this process, with LLVM's loader. Numba is not needed."""
    from llvmlite.binding import ObjectFileRef

    _engine().add_object_file(ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return _engine().get_global_value_address


def _raise(address: int, length: int) -> None:
    kind, arguments, _ = pickle.loads(ctypes.string_at(address, length))
    raise kind(*arguments or ())


@cache
def _python_api() -> bytes:
    addresses = [_address(ctypes.pythonapi, name) for name in calling.PYTHON_API]
    return bytes((ctypes.c_void_p * len(addresses))(*addresses))


def python_function(name: str, symbol: str, lookup: Lookup) -> Callable[..., Any]:
    """The kernel as a built-in function."""
    ctypes.memmove(lookup(symbol + calling.API_TABLE), _python_api(), len(_python_api()))
    _definitions.append(
        _MethodDefinition(name.encode(), lookup(symbol + calling.ENTRY), _METH_FASTCALL, None)
    )
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return prototype(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.byref(_definitions[-1]), _raise, None)
