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

Importing this package does not import Numba; the first call of a kernel does.
"""

from .language.decorators import Kernel, formula, inline, kernel, load_kernels, subroutine
from .language.lanes import (
    WIDTH,
    Number,
    any_lane,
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
from .language.memory import F32, I8, I32, Column, Struct, Tables, Wide, WideInt, allocate

__all__ = [
    "F32",
    "I8",
    "I32",
    "WIDTH",
    "Column",
    "Kernel",
    "Number",
    "Struct",
    "Tables",
    "Wide",
    "WideInt",
    "allocate",
    "any_lane",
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
    "subroutine",
    "to_f32",
    "to_f64",
]
