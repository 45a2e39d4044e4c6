"""Measures what a game pays besides its ticks: start-up, loading, bulk access, snapshots and growth."""

from __future__ import annotations

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from harness.level_data import as_text, cuboid, floor, level_of, mover
from harness.page import figure, machine, table, write_section
from harness.scenes import TOYS, grid, poured

from polhode.ecs import App, ForceAccumulator, RigidBody, Transform
from polhode.game import GamePlugin, load_app, load_snapshot, save_snapshot
from polhode.levels import Level

_RUN = ("-m", "polhode.game.cli", "run", "yard", "--ticks", "1")
_BARE_NUMBA = ("-c", "import numba; numba.njit(lambda x: x + 1)(1)")
_LAYERS = 8  # of each scene, so that only its width grows
_SIDES = (20, 62, 112)
_TICKS = 120


def best(action: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(action, number=1, repeat=repeat))


def pile(side: int) -> str:
    return as_text(poured(TOYS, (side, _LAYERS, side), 0).level)


def stacks(side: int) -> str:
    crates = [mover(cuboid(1, 1, 1), at * (1.5, 1, 1.5)) for at in grid((side, _LAYERS, side), 1, 0.5)]
    return as_text(level_of([floor(2 * side), *crates], sleep=False))


def start_up() -> list[list[str]]:
    with tempfile.TemporaryDirectory() as cache:

        def python(words: tuple[str, ...]) -> Callable[[], object]:
            environment = os.environ | {"POLHODE_CACHE": cache}
            return lambda: subprocess.run(
                [sys.executable, *words], env=environment, check=True, capture_output=True
            )

        cold, warm, bare = best(python(_RUN), 1), best(python(_RUN), 5), best(python(_BARE_NUMBA), 5)
    return [
        ["The first `polhode run yard`, which compiles", f"{figure(cold, 2)} s"],
        ["A later one, to its first tick", f"{figure(warm, 2)} s"],
        ["For comparison: importing Numba and compiling `x + 1`", f"{figure(bare, 2)} s"],
    ]


def access() -> list[list[str]]:
    text = as_text(level_of([mover(TOYS[i % 4], at) for i, at in enumerate(grid((25, 16, 25), 2, 1))]))
    loading = best(lambda: load_app(Level(text)), 3)
    app = load_app(Level(as_text(poured(TOYS, (10, 20, 10), 0).level)))
    app.tick(240)
    saved, world, push = app.snapshot(), app.world, np.ones((2000, 3))

    def read() -> object:
        pose = world.query(Transform, RigidBody)[Transform]
        return pose.position, pose.rotation

    def add_force() -> None:
        world.query(ForceAccumulator)[ForceAccumulator].force += push

    def go_back() -> None:
        app.restore(saved)
        app.tick()

    times = {
        "A tick of 2,000 bodies in a pile": best(app.tick, 30),
        "Their snapshot": best(app.snapshot, 30),
        "Restoring it": best(lambda: app.restore(saved), 30),
        "Restoring it and ticking": best(go_back, 30),
        "Reading their poses": best(read, 300),
        "Adding an array of forces to them": best(add_force, 300),
    }
    rows = [[name, f"{figure(1000 * seconds, 2)} ms"] for name, seconds in times.items()]
    return [["Loading a level of 10,000 entities", f"{figure(loading, 2)} s"], *rows]


def grown(scene: Callable[[int], str], start: Path) -> list[str]:
    """Run in a new process, whose growth after a tiny run of the same scene is the memory."""
    load_app(Level(scene(2))).tick(_TICKS)
    process, app = psutil.Process(), App(GamePlugin())
    before = process.memory_info().rss
    load_snapshot(app, start)
    app.tick()
    count, tick = len(app.world.query(RigidBody)), best(lambda: app.tick(_TICKS), 1) / _TICKS
    memory = (process.memory_info().rss - before) / count
    return [
        scene.__name__,
        f"{count:,}",
        figure(1e3 * tick),
        figure(1e6 * tick / count),
        figure(memory / 1000, 2),
    ]


def growth() -> Iterator[list[str]]:
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for scene, side in itertools.product((stacks, pile), _SIDES):
            save_snapshot(load_app(Level(scene(side))), start := Path(folder, "start"))
            yield pool.submit(grown, scene, start).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the tables in the docs")
    options = parser.parse_args()
    costs = table(["Cost", "Best time"], start_up() + access())
    sizes = table(["Scene", "Bodies", "ms a tick", "µs a body", "kB a body"], growth())
    print(text := f"{costs}\n\n{sizes}\n\n{machine()}")
    if options.write:
        write_section("budgets", text)


if __name__ == "__main__":
    main()
