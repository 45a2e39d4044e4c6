"""Compiles the kernel language to machine code, with Numba and LLVM. Only compiling imports it.

It may import from `language`.
"""
