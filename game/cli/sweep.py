"""`polhode sweep`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from ...levels.schema.overrides import parse_value, split_override
from ..sweeps.sweep import sweep
from . import INTERRUPTED
from .options import (
    LevelArgument,
    PluginOption,
    SchedulerOption,
    SecondsOption,
    TicksOption,
    WorkersOption,
    load_plugins,
)
from .output import progress, tell

_DECIMAL = r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,2})?"
_RANGE = re.compile(rf"({_DECIMAL})\.\.({_DECIMAL})(?::([0-9]+))?")


def command(
    level: LevelArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.csv", help="Write a row for each run.")
    ],
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=A,B,C",
            help="Values to try; also 1..5, or 0.1..0.9:5 for five even ones. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Also try settings.seed from 0 to N-1.")
    ] = None,
    measures: Annotated[
        list[str] | None,
        typer.Option(
            "--measure",
            metavar="NAME",
            help="Add a column, such as time_to_win or ball.position.y. Repeatable.",
        ),
    ] = None,
    ticks: TicksOption = None,
    seconds: SecondsOption = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Chart the measures, as .png, .svg or .pdf.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play these inputs in every run.")
    ] = None,
    plugins: PluginOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run a level once for each combination of values. Run it again to carry on after an interruption."""
    grid: dict[str, Iterable[Any]] = {}
    for key, text in map(split_override, sets or ()):
        if key in grid:
            raise ValueError(f"--set {key} is given twice; list all its values at once, as in {key}=1,2,3")
        grid[key] = _values(key, text)
    report: Callable[[int], None] | None = None
    with ExitStack() as stack:

        def show(done: int, total: int) -> None:
            nonlocal report
            if report is None and done:
                tell(f"carrying on: {done:,} of {total:,} runs are already done")
            report = report or stack.enter_context(progress("runs", total))
            report(done)

        try:
            rows = sweep(
                level,
                grid,
                ticks=ticks,
                seconds=seconds,
                seeds=seeds,
                measures=[name.strip() for names in measures or () for name in names.split(",")],
                inputs=inputs,
                plugins=load_plugins(plugins),
                output=output,
                plot=plot,
                workers=workers,
                scheduler=scheduler,
                progress=show,
            )
        except KeyboardInterrupt:
            tell("interrupted; finished runs are kept, and the same command carries on from them")
            raise typer.Exit(INTERRUPTED) from None
    if errors := [row["error"] for row in rows if row["error"]]:
        tell(f"{len(errors):,} of {len(rows):,} runs failed; see the error column. The first: {errors[0]}")
    print(f"wrote {len(rows):,} runs to {output}")


def _values(key: str, text: str) -> Iterable[Any]:
    match = _RANGE.fullmatch(text)
    if match is None:
        quoted = re.sub(r"(^|,) *(#\w+)", r'\1"\2"', text)  # colours, whose quotes the shell has eaten
        return parse_value(key, f"[{quoted}]")
    low, high = Fraction(match[1]), Fraction(match[2])  # exact, so that 0.1..0.5:5 holds 0.3 itself
    if match[3] is None and low.denominator == high.denominator == 1:
        return range(int(low), int(high) + 1)
    count = int(match[3] or 0)
    if count < 2:
        raise ValueError(f"--set {key}: say how many values, at least 2, as in {match[1]}..{match[2]}:5")
    return (float(low + (high - low) * step / (count - 1)) for step in range(count))
