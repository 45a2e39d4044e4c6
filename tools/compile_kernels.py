"""Fills the kernel cache with every kernel of the engine, so that parallel tests do not each compile them.

python tools/compile_kernels.py              for this machine
python tools/compile_kernels.py --shipped    for every CPU that a wheel serves
"""

import sys

from polhode.kernels.host.targets import shipped_targets, this_machine
from polhode.kernels.runtime.compiling import object_code
from polhode.kernels.runtime.registry import engine_kernels

if __name__ == "__main__":
    targets = shipped_targets() if sys.argv[1:] == ["--shipped"] else [this_machine()]
    print(f"{len(object_code(engine_kernels(), *targets))} kernels are in the cache")
