"""The small language that the hot loops are written in: Python, compiled by Numba, with explicit SIMD.

docs/kernels.md is its manual. Beyond that page:

- A `@formula` is compiled by running it on symbolic values, so loops over constants unroll. The same formula
  serves Python floats, NumPy arrays, scalars and eight SIMD lanes.
- Scalars are float64 and int64 whatever they are stored as. Indexing a column with lanes of indices gathers
  or scatters.

`host` is what we need of the machine, `language` the language, `compiler` makes machine code of it and
`runtime` finds and loads that. `vectors`, `elementary_functions` and `thread_pool` are written in the
language. It may import from nothing else of Polhode's, and imports Numba only to compile.
"""

# ruff: noqa: F401 - the names that are not in `__all__` are for the rest of the engine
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
    call_at,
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
    tail,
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
    "Column",
    "Kernel",
    "Struct",
    "Tables",
    "allocate",
    "clamp",
    "floor",
    "formula",
    "inline",
    "kernel",
    "local",
    "maximum",
    "minimum",
    "select",
    "sqrt",
    "subroutine",
]
