"""Fills the kernel cache with every kernel of the engine, so that parallel tests do not each compile them.

python tools/compile_kernels.py
"""

from polhode.kernels.host.targets import this_machine
from polhode.kernels.runtime.compiling import object_code
from polhode.kernels.runtime.registry import engine_kernels

if __name__ == "__main__":
    print(f"{len(object_code(engine_kernels(), this_machine()))} kernels are in the cache")
