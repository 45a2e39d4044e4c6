"""Runs the accuracy cases, and sets the errors out as a table."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .cases import CASES
from .page import figure, table
from .peers import TITLES
from .trials import run_jobs

Errors = dict[str, dict[str, float]]  # by engine, then by case


def measure_errors(cases: Sequence[str], engines: Sequence[str]) -> Errors:
    trials = [CASES[name].make() for name in cases]
    jobs = [trial.job(every_tick=True) for trial in trials]
    return {
        engine: {
            name: CASES[name].error(trial, trace) if trace else math.nan
            for name, trial, trace in zip(cases, trials, run_jobs(engine, jobs), strict=True)
        }
        for engine in engines
    }


def passes(name: str, error: float) -> bool:
    return error <= CASES[name].limit


def _cell(name: str, error: float) -> str:
    text = "0" if error == 0 else "< 0.01" if error < 0.01 else figure(error, 2)
    return text if passes(name, error) else f"{text} ✗"


def accuracy_table(errors: Errors) -> str:
    columns = list(errors.values())
    rows = [
        [name, str(case.make.__doc__), f"{case.limit} {case.unit}", *(_cell(name, c[name]) for c in columns)]
        for name, case in CASES.items()
        if name in columns[0]
    ]
    counts = [f"**{sum(passes(*item) for item in column.items())}**" for column in columns]
    total = ["", f"**Within the limit, of {len(rows)}**", "", *counts]
    return table(["Case", "Error", "Limit", *map(TITLES.__getitem__, errors)], [*rows, total], words=2)
