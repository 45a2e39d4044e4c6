"""Times the scenes, and sets the results out as a table and a chart."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from .page import figure, table
from .peers import PEERS, TITLES
from .scenes import SCENES
from .trials import run_jobs

_FAR_BEHIND = 3  # times the fastest; another round would not change such a run's place
_COLORS = {
    "polhode": "#e4572e",
    "rapier": "#2f6690",
    "box3d": "#3a9d8f",
    "jolt": "#8d7bb8",
    "pybullet": "#9aa0a6",
}


class Timing(NamedTuple):
    ms: float
    sound: bool


Timings = dict[str, dict[str, Timing]]  # by scene, then by engine


def time_scenes(scenes: Sequence[str], engines: Sequence[str], threads: int, rounds: int) -> Timings:
    """The best of the rounds. The engines take turns, so that a slow spell of the machine is shared."""
    trials = {scene: SCENES[scene]() for scene in scenes}
    jobs = {scene: trial.job(every_tick=False) for scene, trial in trials.items()}
    best: Timings = {scene: {} for scene in scenes}
    engines = [engine for engine in engines if threads == 1 or engine not in PEERS or PEERS[engine].threaded]
    for turn in range(rounds):
        for engine in engines:
            print(f"{TITLES[engine]}, threads {threads}, round {turn + 1}", file=sys.stderr)
            due = [scene for scene in scenes if turn == 0 or _in_the_race(best[scene], engine)]
            for scene, trace in zip(due, run_jobs(engine, [jobs[s] for s in due], threads), strict=True):
                if trace:
                    timing = Timing(trace.ms_per_tick, bool(trials[scene].judge(trace)))
                    best[scene][engine] = min(timing, best[scene].get(engine, timing))
    return best


def _in_the_race(row: dict[str, Timing], engine: str) -> bool:
    if engine not in PEERS:
        return True
    return engine in row and row[engine].ms < _FAR_BEHIND * _fastest_peer(row)


def _fastest_peer(row: dict[str, Timing]) -> float:
    return min((ms for engine, (ms, sound) in row.items() if sound and engine in PEERS), default=math.inf)


def ratio(row: dict[str, Timing]) -> float | None:
    """Polhode's time ÷ the fastest sound peer's. It is infinite if Polhode's own run was not sound."""
    if "polhode" not in row or _fastest_peer(row) == math.inf:
        return None
    return row["polhode"].ms / _fastest_peer(row) if row["polhode"].sound else math.inf


def _cell(row: dict[str, Timing], engine: str) -> str:
    if engine not in row:
        return "–"
    ms, sound = row[engine]
    if not sound:
        return f"{figure(ms)} ✗"
    return f"**{figure(ms)}**" if ms == min(t.ms for t in row.values() if t.sound) else figure(ms)


def _engines_in(timings: Timings) -> list[str]:
    return [engine for engine in TITLES if any(engine in row for row in timings.values())]


def speed_table(timings: Timings, threads: int) -> str:
    engines = _engines_in(timings)
    ratios = {scene: value for scene, row in timings.items() if (value := ratio(row))}
    rows = [
        [
            scene,
            *(_cell(row, engine) for engine in engines),
            f"{ratios[scene]:.2f}" if scene in ratios else "–",
        ]
        for scene, row in timings.items()
    ]
    text = table([f"ms a tick, {_threads(threads)}", *map(TITLES.__getitem__, engines), "Ratio"], rows)
    if not ratios:
        return text
    lost = ", ".join(f"`{scene}`" for scene, value in ratios.items() if value > 1)
    verdict = f"Polhode loses {lost}." if lost else "Polhode is the fastest in every scene."
    return (
        f"{text}\n\nThe geometric mean of the ratios is **{geometric_mean(ratios.values()):.2f}**. {verdict}"
    )


def _threads(count: int) -> str:
    return f"{count} thread{'s' * (count > 1)}"


def draw_chart(by_threads: dict[int, Timings], path: Path) -> None:
    """A row for each scene, with a dot for each sound run, placed by its time over Polhode's."""
    from matplotlib.figure import Figure

    chart = Figure(figsize=(10, 4.6), dpi=110, layout="constrained")
    panels = chart.subplots(1, len(by_threads), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (threads, timings) in zip(panels, by_threads.items(), strict=True):
        axes.axvline(1, color=_COLORS["polhode"], linewidth=2, label="Polhode")
        for engine, marker in zip(PEERS, "osD^", strict=True):
            dots = [
                (row[engine].ms / row["polhode"].ms, place)
                for place, row in enumerate(timings.values())
                if engine in row and row[engine].sound
            ]
            if dots:
                style = {
                    "color": _COLORS[engine],
                    "marker": marker,
                    "edgecolor": "white",
                    "s": 64,
                    "zorder": 3,
                }
                axes.scatter(*zip(*dots, strict=True), label=TITLES[engine], **style)
        axes.set_xscale("log")
        axes.set_yticks(range(len(timings)), list(timings))
        axes.set(title=_threads(threads), xlabel="time a tick ÷ Polhode's (right of the line is slower)")
        axes.grid(color="#e8e8e8")
        axes.tick_params(which="both", length=0)
        axes.spines[:].set_visible(False)
    low, high = panels[0].get_xlim()
    marks = [mark for mark in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 500) if low <= mark <= high]
    panels[0].set_xticks(marks, [f"{mark}×" for mark in marks])
    panels[0].minorticks_off()
    panels[0].invert_yaxis()
    chart.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    path.parent.mkdir(exist_ok=True)
    chart.savefig(path)
