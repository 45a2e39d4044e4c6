"""Runs a level once for each combination of some values."""

from __future__ import annotations

import itertools
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ecs import App, Plugin
from ...geometry.values.value import digest
from ...levels import Level, LevelError
from ...levels.level import finish_shapes, finished_digests, portable
from ...levels.schema.overrides import as_data
from ..gameplay.game_plugin import GamePlugin
from ..gameplay.loading import LevelLike, as_level, load_app
from ..gameplay.measures import Measures
from ..gameplay.outcome import result_of
from ..gameplay.runner import run_ticks, tick_count
from ..input.actions import Controls
from ..input.script import InputScript, script_data
from ..output.plots import check_plot_path, plot_sweep
from ..output.table import write_csv
from ..support.files import StrPath, check_writable
from .workers import Failure, spread

Row = dict[str, Any]

_MAX_RUNS = 100_000
_SEED = "settings.seed"


def sweep(
    level: LevelLike,
    grid: Mapping[str, Iterable[Any]],
    *,
    ticks: int | None = None,
    seconds: float | None = None,
    seeds: int | None = None,
    measures: Sequence[str] = (),
    inputs: InputScript | StrPath | None = None,
    plugins: Sequence[Plugin] = (),
    output: StrPath | None = None,
    plot: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> list[Row]:
    """Run the level for each combination of `grid`, which maps override keys to their values.

    Returns a row for each run, the last key changing fastest: its values, `hash`, `outcome`, the `measures`
    and `error`, which is None unless the run failed. `seeds=N` adds `settings.seed` from 0 to N - 1.

    `output` is a CSV file to write. Until it is written, finished runs are kept beside it, and the same call
    carries on from them. `progress(done, total)` is called as runs finish. Runs go to `workers` processes,
    so a script must call this under `if __name__ == "__main__":`, or to the Dask cluster at `scheduler`.
    """
    variants = _combinations(grid, seeds)
    if output is not None:
        check_writable(output)
    if plot is not None:
        check_plot_path(plot)
    named = [measures] if isinstance(measures, str) else measures
    wanted = tuple(name for name in dict.fromkeys(named) if name not in ("hash", "outcome"))
    if clash := [name for name in wanted if name in variants[0]]:
        raise ValueError(f"{clash[0]} is swept, so its column cannot also hold a measure")
    source = as_level(level)
    given = [Path(path).resolve() for path in (source.path, inputs) if isinstance(path, str | os.PathLike)]
    if output is not None and Path(output).resolve() in given:
        raise ValueError(f"{output} is one of the sweep's inputs; name another file for the CSV")
    script = inputs if inputs is None or isinstance(inputs, InputScript) else InputScript.read(inputs)
    run = _Run(portable(source), script, tuple(plugins), ticks, seconds, wanted)
    _rehearse(source, run, variants)

    journal = _Journal(output, run.fingerprint())
    results = [journal.find(variant) for variant in variants]
    waiting = [index for index, result in enumerate(results) if result is None]
    report = progress or (lambda done, total: None)
    report(len(variants) - len(waiting), len(variants))
    with closing(
        spread(run, [variants[index] for index in waiting], workers=workers, scheduler=scheduler)
    ) as runs:
        for done, (job, result) in enumerate(runs, start=len(variants) - len(waiting) + 1):
            if isinstance(result, Failure):  # not kept: the cause may be gone by the next try
                results[waiting[job]] = {"error": "; ".join(result.message.splitlines())}
            else:
                results[waiting[job]] = result
                journal.keep(variants[waiting[job]], result)
            report(done, len(variants))

    blank = dict.fromkeys(("hash", "outcome", *wanted, "error"))
    rows = [variant | blank | (result or {}) for variant, result in zip(variants, results, strict=True)]
    if output is not None:
        write_csv(output, list(rows[0]), (row.values() for row in rows))
    if plot is not None:
        varied = [key for key in variants[0] if any(variant[key] != variants[0][key] for variant in variants)]
        plot_sweep(plot, source.name, rows, varied or list(variants[0]), wanted or ["outcome"])
    journal.discard()
    return rows


def _combinations(grid: Mapping[str, Iterable[Any]], seeds: int | None) -> list[Row]:
    if seeds is not None and _SEED in grid:
        raise ValueError(f"give seeds or values for {_SEED}, not both")
    axes = {}
    for key, values in {**grid, **({} if seeds is None else {_SEED: range(seeds)})}.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ValueError(f"{key} needs a list of values, not {values!r}")
        axes[key] = [as_data(value) for value in itertools.islice(values, _MAX_RUNS + 1)]
        if not axes[key]:
            raise ValueError(f"{key} has no values to try")
    if not axes:
        raise ValueError("there is nothing to sweep: give a key with its values, or seeds")
    if math.prod(map(len, axes.values())) > _MAX_RUNS:
        raise ValueError(f"this sweep passes the limit of {_MAX_RUNS:,} runs")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


@dataclass(frozen=True)
class _Run:
    """All that a worker needs but the variant. It names no file, since a cluster shares none with us."""

    level: Level
    inputs: InputScript | None
    plugins: tuple[Plugin, ...]
    ticks: int | None
    seconds: float | None
    measures: tuple[str, ...]

    def start(self, variant: Row) -> tuple[App, Measures, int]:
        app = load_app(self.level, *self.plugins, overrides=variant)
        if self.inputs is not None:
            Controls.of(app).play(self.inputs)
        return app, Measures(app, self.measures), tick_count(app.world, self.ticks, self.seconds)

    def __call__(self, variant: Row) -> Row:
        app, measures, count = self.start(variant)
        run_ticks(app, count, [measures])
        return {"hash": app.hash(), "outcome": result_of(app.world), **measures.values()}

    def fingerprint(self) -> int:
        """Changes with whatever could change a row, but for the code of users' plugins."""
        from importlib.metadata import version

        level, plugins = self.level, [type(plugin).__qualname__ for plugin in self.plugins]
        shapes = finished_digests(level)
        options = [self.inputs and script_data(self.inputs), plugins, self.ticks, self.seconds, self.measures]
        return digest([version("polhode"), level.text, level.overrides, shapes, options])


def _rehearse(source: Level, run: _Run, variants: Sequence[Row]) -> None:
    """Read the meshes that workers will need, compile for them once, and refuse if no run can even start."""
    reader = App(GamePlugin(), *run.plugins)
    for variant in variants:
        with suppress(LevelError):
            finish_shapes(source, reader, variant)
    errors: list[ValueError] = []
    for variant in variants:
        try:
            run.start(variant)[0].prepare(everything=False)
        except ValueError as error:
            errors = errors or [error]
        else:
            return
    raise errors[0]


class _Journal:
    """The finished runs of a sweep whose CSV is not yet written, a line of JSON each."""

    def __init__(self, output: StrPath | None, fingerprint: int) -> None:
        to_file = output is not None and (Path(output).is_file() or not Path(output).exists())
        self._path = Path(f"{output}.partial") if to_file else None
        self._fingerprint = fingerprint
        self._results: dict[int, Row] = {}
        for line in self._path.read_bytes().splitlines() if self._path and self._path.exists() else ():
            with suppress(ValueError, TypeError, RecursionError):  # a line that a crash cut short
                key, result, check = json.loads(line)
                if check == digest([key, result]):
                    self._results[key] = result

    def _key(self, variant: Row) -> int:
        return digest([self._fingerprint, list(variant.items())])

    def find(self, variant: Row) -> Row | None:
        return self._results.get(self._key(variant))

    def keep(self, variant: Row, result: Row) -> None:
        if self._path:
            entry = [self._key(variant), result]
            with self._path.open("a", encoding="utf-8") as file:
                file.write(
                    "\n" + json.dumps([*entry, digest(entry)])
                )  # on a fresh line, even after a cut one

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
