"""Makes the shared libraries that a wheel or a packed game carries, with the linker in `ziglang`."""

from __future__ import annotations

import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xxhash

from ..host.targets import shipped_targets
from .cache import symbol_of
from .compiling import object_code

OLDEST_MACOS = "11.0"
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}


def write_libraries(functions: Iterable[Any], folder: Path) -> None:
    """Put these kernels in `folder`, laid out as `loading.PREBUILT` is: one library for each CPU."""
    functions, targets = list(functions), shipped_targets()
    codes = object_code(functions, *targets)
    for target in targets if functions else ():
        symbols = sorted({symbol_of(function, target) for function in functions})
        # Systems tell libraries apart by their files' names, so each gets its own.
        name = f"kernels-{xxhash.xxh3_64_hexdigest(''.join(symbols).encode())}"
        _link([codes[symbol] for symbol in symbols], folder.absolute() / target.cpu / name)


def _link(objects: list[bytes], stem: Path) -> None:
    machine = platform.machine().lower()
    machine = _ARCHITECTURES.get(machine, machine)
    suffix, options = {
        "win32": (".dll", ["-target", f"{machine}-windows-gnu"]),
        "darwin": (".dylib", ["-target", f"{machine}-macos.{OLDEST_MACOS}"]),
        # Python has already loaded the C library, so `memcpy` is found there, whatever its version.
    }.get(sys.platform, (".so", ["-target", f"{machine}-linux-gnu", "-nostdlib", "-Wl,-z,noexecstack"]))
    stem.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        names = [f"{number}.o" for number in range(len(objects))]
        for name, code in zip(names, objects, strict=True):
            Path(scratch, name).write_bytes(code)
        output = stem.name + suffix
        command = [sys.executable, "-m", "ziglang", "cc", "-shared", "-s", *options, *names, "-o", output]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(
                f"linking the kernels failed; it needs `pip install 'polhode[pack]'`:\n{done.stderr}"
            )
        stem.with_name(output).write_bytes(Path(scratch, output).read_bytes())
