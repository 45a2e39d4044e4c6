"""Keeps compiled kernels in the user's cache folder, one file each, named by a hash of all that shaped it.

A file appears by an atomic rename and carries a checksum, so a killed run or two runs at once do no harm.
Where the folder cannot be written, every run compiles.
"""

from __future__ import annotations

import contextlib
import pickle
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from ..host.files import cache_folder, write_cache_entry
from ..language.sources import fingerprint

_KEEP_SECONDS = (
    30 * 24 * 3600
)  # other versions of a kernel may belong to another install, so they stay a while
_CHECKSUM_BYTES = 16


@cache
def _machine() -> str:
    context: Any = cpu_target.target_context
    config: Any = vars(numba)["config"]
    target = context.codegen().magic_tuple()
    return repr((target, numba.__version__, sys.implementation.cache_tag, config.BOUNDSCHECK, config.OPT))


def _path(function: Any) -> Path:
    key = xxhash.xxh3_128_hexdigest(f"{_machine()}{function.__module__}{fingerprint(function)}".encode())
    return cache_folder() / "kernels" / f"{function.__name__}-{key}.bin"


def load(function: Any) -> Any:
    """The kernel's compile result, or None if the cache has no sound copy."""
    try:
        stored = _path(function).read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if xxhash.xxh3_128_digest(payload) != checksum:
        return None
    with global_compiler_lock:
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))


def compile_and_store(function: Any) -> Any:
    from ..compiler.numba_backend import compile_kernel

    result = compile_kernel(function)
    payload, path = serialize.dumps(result._reduce()), _path(function)
    write_cache_entry(path, xxhash.xxh3_128_digest(payload) + payload)
    with contextlib.suppress(OSError):
        for other in path.parent.glob(f"{function.__name__}-*"):
            if time.time() - other.stat().st_mtime > _KEEP_SECONDS:
                other.unlink()
    return result
