"""The small language that the hot loops are written in: Python, compiled by Numba, with explicit SIMD.

There are four kinds of function.

- `@kernel` is an entry point, called from Python. Its annotations are its one signature: `Tables`,
  `int`, `float`, `bool`, `Vec` or `Quat`. It returns numbers, a tuple of numbers or nothing. It runs
  without the GIL, allocates nothing, and is cached on disk.
- `@inline` and `@subroutine` are Numba functions with loops and branches, called from kernels. The first
  is always inlined; use the second for large ones with several callers. Neither may recurse.
- `@formula` is straight-line code, compiled by running it on symbolic values, which costs almost no
  compile time. It may call any plain Python (loops over constants unroll), but no `@inline`, and it cannot
  branch on data: it uses `select`. The same formula serves Python floats, NumPy arrays, scalars and lanes.

Memory is a `Tables` of `Column`s, whose items are numbers, vectors or `Struct`s. Scalars are float64 and
int64 whatever they are stored as. Indexing a column with lanes of indices gathers or scatters.
Negative indices do not wrap, and bounds are checked only under NUMBA_BOUNDSCHECK=1.

`vectors` and `elementary_functions` are the standard library of the language.

Numba is imported only to compile. docs/kernels.md is the manual.
"""

from .host.cores import usable_cores
from .host.files import atomic_write, cache_folder, write_cache_entry
from .language.decorators import formula, inline, subroutine
from .language.lanes import (
    WIDTH,
    Group,
    Number,
    any_lane,
    atomic_add,
    atomic_max,
    atomic_read,
    clamp,
    first_bit,
    floor,
    gather,
    lane_bits,
    lane_numbers,
    local,
    maximum,
    minimum,
    prefetch,
    scatter,
    select,
    splat,
    sqrt,
    to_f32,
    to_f64,
)
from .language.memory import F32, I8, I32, Column, Struct, Tables, Wide, WideInt, allocate, as_bytes
from .runtime.kernel import Kernel, kernel, load_kernels
from .thread_pool import POOL_KERNELS, SINGLE_THREADED, ThreadPool, WorkRange, claim_work, start_work

__all__ = [
    "F32",
    "I8",
    "I32",
    "POOL_KERNELS",
    "SINGLE_THREADED",
    "WIDTH",
    "Column",
    "Group",
    "Kernel",
    "Number",
    "Struct",
    "Tables",
    "ThreadPool",
    "Wide",
    "WideInt",
    "WorkRange",
    "allocate",
    "any_lane",
    "as_bytes",
    "atomic_add",
    "atomic_max",
    "atomic_read",
    "atomic_write",
    "cache_folder",
    "claim_work",
    "clamp",
    "first_bit",
    "floor",
    "formula",
    "gather",
    "inline",
    "kernel",
    "lane_bits",
    "lane_numbers",
    "load_kernels",
    "local",
    "maximum",
    "minimum",
    "prefetch",
    "scatter",
    "select",
    "splat",
    "sqrt",
    "start_work",
    "subroutine",
    "to_f32",
    "to_f64",
    "usable_cores",
    "write_cache_entry",
]
