"""Links a kernel's IR, optimises it and emits an object file, with LLVM."""

from __future__ import annotations

import gc
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from ..host.targets import Target
from .numba_frontend import translate


@cache
def _target_machine(target: Target) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # With "jitdefault", llvmlite emits ELF on Windows, where its JIT loads nothing else.
    model = "jitdefault" if target.for_windows_jit else "small"
    architecture = llvm.Target.from_triple(llvm.get_process_triple())
    return architecture.create_target_machine(cpu=target.cpu, opt=3, reloc="pic", codemodel=model)


def compile_kernel(function: Any, symbol: str, target: Target) -> bytes:
    """Position-independent object code, which needs nothing but the C library."""
    collecting = gc.isenabled()
    gc.disable()  # Numba makes millions of objects, and searching them for cycles would take long
    try:
        return _emit(function, translate(function, symbol, target.checks_bounds), symbol, target)
    finally:
        if collecting:
            gc.enable()


def _emit(function: Any, modules: list[Any], symbol: str, target: Target) -> bytes:
    machine, module = _target_machine(target), modules[0].clone()
    module.triple, module.data_layout = modules[1].triple, str(machine.target_data)
    for other in modules[1:]:
        other.data_layout = module.data_layout
        module.link_in(other, preserve=True)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.startswith((symbol, "llvm.")):
            value.linkage = "internal"
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    _refuse_outside_calls(function, module)
    return machine.emit_object(module)


def _refuse_outside_calls(function: Any, module: Any) -> None:
    """Code that needs Numba's run-time library, or an address in this process, would crash when loaded."""
    for value in (*module.functions, *module.global_variables):
        outside = value.is_declaration and not value.name.startswith("llvm.")
        if outside or value.name.startswith("numba.dynamic"):
            raise TypeError(
                f"the kernel {function.__name__} needs {value.name}, which is not in the kernel language: "
                "a kernel cannot print or allocate, and takes its mathematics from polhode.kernels"
            )
