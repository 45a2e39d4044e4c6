"""`polhode run`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ...ecs import App
from ...levels.level import import_warnings
from ..gameplay.loading import load_app
from ..gameplay.runner import EventLog, report_of, run_ticks, tick_count
from ..input.actions import Controls
from ..input.script import InputScript, script_warnings
from ..output.plots import RunPlot, check_plot_path
from ..output.trace import Trace, check_trace_path
from ..replay.recorder import Recorder
from ..replay.saving import resume_snapshot, save_snapshot
from ..support.files import check_writable
from . import BAD_INPUT, INTERRUPTED, message_of
from .options import (
    JsonOption,
    LevelArgument,
    PluginOption,
    SecondsOption,
    SetOption,
    ThreadsOption,
    TicksOption,
    load_plugins,
    open_level,
)
from .output import patient_interrupts, print_json, progress, tell
from .summary import print_summary


def command(
    level: LevelArgument,
    ticks: TicksOption = None,
    seconds: SecondsOption = None,
    sets: SetOption = None,
    threads: ThreadsOption = 1,
    plugins: PluginOption = None,
    inputs: Annotated[Path | None, typer.Option(metavar="FILE", help="Play these scripted inputs.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Record the run as a replay.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a snapshot at the end.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from a snapshot, for --ticks more.")
    ] = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the named bodies' motion, as .npz or .csv.")
    ] = None,
    every: Annotated[int, typer.Option(metavar="K", min=1, help="Trace every K-th tick.")] = 1,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Chart energy, momenta and paths, as .png, .svg or .pdf."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="List contacts, sensors and broken joints.")
    ] = False,
    profile: Annotated[bool, typer.Option("--profile", help="Show the time that each system takes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate a level with no window, for 10 seconds unless told otherwise."""
    if trace:
        check_trace_path(trace)
    if plot:
        check_plot_path(plot)
    loaded = open_level(level, sets)
    app = load_app(loaded, *load_plugins(plugins), threads=threads)
    for problem in import_warnings(loaded):
        tell(str(problem))
    _check_outputs({"--record": record, "--save": save}, {"the level": loaded.path, "--inputs": inputs})
    _check_outputs({"--record": record}, {"--resume": resume, "--save": save})
    if resume:
        for note in resume_snapshot(app, resume, loaded):
            tell(f"{resume}: note: {note}")
    world, first_tick = app.world, app.world.tick
    count = tick_count(world, ticks, seconds)
    script = InputScript.read(inputs) if inputs else None
    if script:
        Controls.of(app).play(script)

    tracer = Trace(world, count, every) if trace else None
    chart = RunPlot(world, count) if plot else None
    log = EventLog() if events else None
    observers: list[Callable[[App], object]] = [observer for observer in (tracer, chart, log) if observer]
    unwritten: list[OSError] = []

    def write(output: Callable[[], object]) -> None:
        """One output that fails must not cost the others."""
        try:
            output()
        except OSError as error:
            unwritten.append(error)

    app.prepare(everything=False)
    with ExitStack() as stack:
        report = stack.enter_context(progress("ticks", count))
        interrupted = stack.enter_context(patient_interrupts())
        timings = stack.enter_context(app.profile()) if profile else None
        recorder = stack.enter_context(Recorder(app, record, level=loaded)) if record else None
        observers.append(lambda _: report(world.tick - first_tick))
        ms_per_tick = run_ticks(app, count, observers, stop=interrupted)
        if recorder:
            write(recorder.close)

    if save:
        write(lambda: save_snapshot(app, save, level=loaded))
    for warning in script_warnings(script, world) if script and count else ():
        tell(f"{inputs}: warning: {warning}")
    if trace and tracer:
        write(lambda: tracer.save(trace))
    if plot and chart:
        write(lambda: chart.save(plot, loaded.name))
    result: dict[str, Any] = {"level": loaded.name, **report_of(app, ms_per_tick)}
    if timings is not None:
        slowest_first = sorted(timings.items(), key=lambda item: -item[1])
        result["profile"] = {name: 1000 * spent / (world.tick - first_tick) for name, spent in slowest_first}
    if log:
        result["events"] = log.events
    if as_json:
        print_json(result)
    else:
        print_summary(result, world)
    if unwritten:
        for error in unwritten:
            tell(message_of(error))
        raise typer.Exit(BAD_INPUT)
    if interrupted():
        tell(f"interrupted at tick {world.tick}; the results so far are written")
        raise typer.Exit(INTERRUPTED)


def _check_outputs(outputs: dict[str, Path | None], others: dict[str, Path | None]) -> None:
    for flag, path in outputs.items():
        if path:
            check_writable(path)
            for name, other in others.items():
                if other and path.resolve() == other.resolve():
                    raise ValueError(f"{flag} {path} would overwrite the file of {name}")
