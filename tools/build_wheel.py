"""Builds a wheel for this platform and this Python, with every kernel compiled, into dist/.

python tools/build_wheel.py [FOLDER]

It needs `pip install -e ".[dev]"`. A plain `pip wheel .` gives a wheel without kernels, for any platform.
"""

from __future__ import annotations

import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from polhode.kernels.runtime.linking import OLDEST_MACOS, write_libraries
from polhode.kernels.runtime.loading import PREBUILT
from polhode.kernels.runtime.registry import ROOT, engine_kernels

CHECKOUT = Path(__file__).resolve().parent.parent


def platform_tag() -> str:
    machine = platform.machine().lower()
    macos = f"macosx_{OLDEST_MACOS.replace('.', '_')}_{machine}"
    return {"win32": f"win_{machine}", "darwin": macos}.get(sys.platform, f"manylinux_2_17_{machine}")


def build_wheel(folder: Path) -> Path:
    """Built from the source distribution, so that no stale build folder gets in."""
    if ROOT.resolve() != CHECKOUT:
        raise SystemExit(f"Polhode is imported from {ROOT}: install this checkout with `pip install -e .`")
    folder.mkdir(parents=True, exist_ok=True)
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"  # kernels are matched by bytecode
    with tempfile.TemporaryDirectory() as scratch:

        def run(*words: str | Path) -> None:
            done = subprocess.run([sys.executable, "-m", *words], cwd=scratch, capture_output=True, text=True)
            if done.returncode:
                raise SystemExit(done.stdout + done.stderr)

        run("build", "--outdir", "plain", CHECKOUT)
        run("wheel", "unpack", "--dest", "unpacked", *Path(scratch).glob("plain/*.whl"))
        (tree,) = Path(scratch).glob("unpacked/*")
        write_libraries(engine_kernels(), tree / "polhode" / PREBUILT.relative_to(ROOT))
        (description,) = tree.glob("*.dist-info/WHEEL")
        tag = f"{python}-{python}-{platform_tag()}"
        text = description.read_text().replace("py3-none-any", tag)
        description.write_text(text.replace("Root-Is-Purelib: true", "Root-Is-Purelib: false"))
        run("wheel", "pack", "--dest-dir", folder.resolve(), tree)
    return folder.resolve() / f"{tree.name}-{tag}.whl"


if __name__ == "__main__":
    print(build_wheel(Path(sys.argv[1]) if sys.argv[1:] else CHECKOUT / "dist"))
