"""`python -m harness.engines ENGINE THREADS FOLDER` runs the jobs that `trials.py` left in the folder."""

from __future__ import annotations

import gc
import importlib
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from . import BindingLimitError, Job


def run(engine: Any, job: Job) -> dict[str, Any]:
    """Only `step` is timed."""
    states, seconds = [engine.states()], 0.0
    between_ticks = getattr(engine, "between_ticks", lambda tick: None)
    gc.collect()
    for tick in range(1, job.ticks + 1):
        between_ticks(tick)
        seconds -= time.perf_counter()
        engine.step()
        seconds += time.perf_counter()
        if tick % job.every == 0:
            states.append(engine.states())
    engine.close()
    return {"states": np.array(states, float), "ms": 1000 * seconds / job.ticks}


def main(name: str, threads: int, folder: Path) -> None:
    if hasattr(os, "sched_setaffinity"):  # so that no engine gains by threads that it was not asked for
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    adapter = importlib.import_module(f"{__package__}.on_{name}")
    for number, job in enumerate(pickle.loads((folder / "jobs").read_bytes())):
        try:
            np.savez(folder / f"{number}.npz", **run(adapter.Engine(job, threads), job))
        except BindingLimitError:
            continue


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
