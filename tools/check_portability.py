"""Records a level with this CPU's own instructions, and verifies it with only the baseline ones.

The second run compiles its kernels again, so this is not among the tests. It checks both the stored start
and a fresh load of the level, since loading must be as portable as simulating.

    python tools/check_portability.py [LEVEL...]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from polhode.game import Controls, InputScript, Recorder, Replay, load_app
from polhode.game.testing.expect import inputs_beside
from polhode.kernels.host.targets import shipped_targets, this_machine
from polhode.levels import load_level

SMALL_LEVEL = Path(__file__).resolve().parent.parent / "tests" / "game" / "replay" / "scenes" / "heap.yaml"
TICKS = 300
BASELINE = {
    "POLHODE_CPU": "baseline",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4",
    "PYTHONHASHSEED": "1",
}


def record(name: str, path: Path) -> None:
    level = load_level(name)
    app = load_app(level)
    if inputs := inputs_beside(level):
        Controls.of(app).play(InputScript.read(inputs))
    with Recorder(app, path, level=level):
        app.tick(TICKS)


def verify(name: str, path: str) -> bool:
    if (cpu := this_machine().cpu) != shipped_targets()[-1].cpu:
        raise SystemExit(f"the kernels would be compiled for {cpu}, so this would prove nothing")
    verdicts = [Replay.read(path).verify(level=level) for level in (None, load_level(name))]
    for start, verdict in zip(("its stored start", "a fresh load"), verdicts, strict=True):
        print(f"{name}, on a generic CPU, from {start}:\n  {verdict}")
    return all(verdict.exact for verdict in verdicts)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--verify"]:
        return 0 if verify(*arguments[1:]) else 1
    from numpy._core._multiarray_umath import __cpu_dispatch__

    baseline = os.environ | BASELINE | {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__)}
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments or [str(SMALL_LEVEL)]:
            path = Path(folder, "native.replay")
            record(name, path)
            run = subprocess.run(
                [sys.executable, __file__, "--verify", name, path], env=baseline, check=False
            )
            failures += run.returncode != 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
