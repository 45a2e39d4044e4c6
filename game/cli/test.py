"""`polhode test`."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..sweeps.workers import Failure, spread
from ..testing.suite import PackedTest, Result, find_tests, pack_test, run_test
from . import BAD_INPUT, CHECK_FAILED
from .options import JsonOption, PluginOption, SchedulerOption, WorkersOption, load_plugins
from .output import print_json, progress, tell


def command(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Levels, replays, folders of them, or bundled levels' names."),
    ],
    plugins: PluginOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run levels' expect blocks, with NAME.inputs.yaml where there is one, and verify replays."""
    loaded = load_plugins(plugins)  # a mistake here is told once, and not for every file
    files = find_tests(paths)
    if not files:
        raise ValueError(f"there is no level or replay in {', '.join(paths)}")
    done: dict[int, Result] = {}
    tests = [pack_test(loaded, file) for file in files] if scheduler else files
    work = spread(partial(_run, plugins), tests, workers=workers, scheduler=scheduler)
    with progress("tests", len(files)) as report, closing(work):
        for index, result in work:
            if isinstance(result, Failure):
                result = Result(str(files[index]), "error", f"{files[index]}: {result.message}")
            done[index] = result
            report(len(done))
    results = [done[index] for index in range(len(files))]
    counts = Counter(result.status for result in results)
    if as_json:
        print_json([asdict(result) for result in results])
    else:
        for result in results:
            (tell if result.status == "error" else print)(result.message)
        errors = f", {counts['error']} could not be run" if counts["error"] else ""
        print(f"{counts['passed']} passed, {counts['failed']} failed{errors}")
    if counts["passed"] < len(results):
        raise typer.Exit(BAD_INPUT if counts["error"] else CHECK_FAILED)


def _run(plugins: list[str] | None, test: Path | PackedTest | Result) -> Result:
    return run_test(load_plugins(plugins), test)
