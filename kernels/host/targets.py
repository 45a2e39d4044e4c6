"""The instruction sets that kernels are compiled for. All give the same bits."""

from __future__ import annotations

import os
import platform
from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

# By the name that POLHODE_CPU takes: LLVM's name, and features that only CPUs of that level have.
_X86_LEVELS = {
    "avx512": ("x86-64-v4", ("AVX512F", "AVX512BW", "AVX512CD", "AVX512DQ", "AVX512VL")),
    "avx2": ("x86-64-v3", ("AVX2", "FMA3", "F16C")),
    "baseline": ("x86-64", ()),
}
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


class Target(NamedTuple):
    """All that machine code depends on, besides its source and the platform."""

    cpu: str  # as LLVM names it
    checks_bounds: bool = False
    for_windows_jit: bool = False


def _allowed_levels() -> list[tuple[str, tuple[str, ...]]]:
    names, limit = list(_X86_LEVELS), os.environ.get("POLHODE_CPU") or "avx512"
    if limit not in names:
        raise ValueError(f"POLHODE_CPU must be one of {', '.join(names)}, not {limit!r}")
    return list(_X86_LEVELS.values())[names.index(limit) :]


def shipped_targets() -> list[Target]:
    """Those that a wheel or a packed game has kernels for: all that POLHODE_CPU allows."""
    return [Target(cpu) for cpu, _ in _allowed_levels()] if _IS_X86 else [Target("generic")]


def runnable_targets() -> list[Target]:
    """Those that run here and that POLHODE_CPU allows, the best first."""
    cpus = [cpu for cpu, features in _allowed_levels() if all(map(__cpu_features__.get, features))]
    checks_bounds = os.environ.get("NUMBA_BOUNDSCHECK", "") not in ("", "0")
    return [Target(cpu, checks_bounds, os.name == "nt") for cpu in (cpus if _IS_X86 else ["generic"])]


def this_machine() -> Target:
    """The best of those. It is the one in use, unless shipped kernels leave it out."""
    return runnable_targets()[0]
