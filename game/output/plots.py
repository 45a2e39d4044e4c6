"""Charts of one run and of a sweep. Only this module uses matplotlib."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from ...ecs import Transform, World
from ...systems import totals
from ..support.extras import require
from ..support.files import StrPath, check_writable, replacing
from .sampler import Sampler
from .trace import named_bodies

_ENDINGS = (".png", ".svg", ".pdf")
_MAX_SAMPLES = 2000  # more than a chart has pixels across
_MAX_PATHS = 200
_MAX_LABELS = 10  # matplotlib's colours repeat after these


def check_plot_path(path: StrPath) -> None:
    """Raise now, before a long run, if the plot could not be made after it."""
    if Path(path).suffix.lower() not in _ENDINGS:
        raise ValueError(f"{path}: a plot's name must end in {', '.join(_ENDINGS)}")
    check_writable(path)
    require("matplotlib", extra="plot", purpose="plotting")


@contextmanager
def _figure(path: StrPath, title: str, size: tuple[float, float]) -> Generator[Any]:
    matplotlib = require("matplotlib", extra="plot", purpose="plotting")
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    # Names are users' text: a $ in one starts no formula, and a letter that the font lacks is no error.
    style = {"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3, "legend.fontsize": "small"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        figure.suptitle(title)
        yield figure
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=110)


class RunPlot(Sampler):
    """An observer that charts energy, momenta and paths."""

    def __init__(self, world: World, ticks: int) -> None:
        self._times: list[float] = []
        self._totals: list[Any] = []
        self._paths: dict[Any, list[np.ndarray]] = {
            body: [] for body in list(named_bodies(world))[:_MAX_PATHS]
        }
        super().__init__(world, ticks // _MAX_SAMPLES + 1)

    def _sample(self, world: World) -> None:
        self._times.append(world.time)
        self._totals.append(astuple(totals(world)))
        for body, path in self._paths.items():
            if body.alive:
                path.append(np.array(body[Transform].position))

    def save(self, path: StrPath, title: str) -> None:
        kinetic, potential, momentum, angular_momentum = map(np.array, zip(*self._totals, strict=True))
        potential -= potential[0]  # or what merely stands high would dwarf all that happens
        with _figure(path, title, (13, 7.5)) as figure:
            panels = figure.subplot_mosaic("EEPPLL;HHHTTT")
            for panel, label, curves, names in (
                (
                    "E",
                    "energy, J; potential from the start",
                    [kinetic, potential, kinetic + potential],
                    ["kinetic", "potential", "total"],
                ),
                ("P", "momentum, kg·m/s", momentum.T, "xyz"),
                ("L", "L about the origin, kg·m²/s", angular_momentum.T, "xyz"),
            ):
                for curve, name in zip(curves, names, strict=True):
                    panels[panel].plot(self._times, curve, label=name)
                panels[panel].set(xlabel="time, s", title=label)
                panels[panel].legend()
            self._draw_paths(panels["H"], panels["T"])

    def _draw_paths(self, heights: Any, from_above: Any) -> None:
        lines = []
        for points in map(np.array, self._paths.values()):
            lines += heights.plot(self._times[: len(points)], points[:, 1])
            from_above.plot(points[:, 0], points[:, 2], marker="o", markevery=[-1], markersize=3)
        heights.set(xlabel="time, s", title="height y, m")
        from_above.set(xlabel="x, m", ylabel="z, m", title="paths from above")
        from_above.set_aspect("equal", adjustable="datalim")
        from_above.invert_yaxis()  # seen from above with x to the right, z points down the page
        if 0 < len(lines) <= _MAX_LABELS:
            heights.legend(lines, [body.name for body in self._paths])


def plot_sweep(
    path: StrPath, title: str, rows: Sequence[Mapping[str, Any]], keys: Sequence[str], measures: Sequence[str]
) -> None:
    """A panel for each measure against the first swept key, with a line for each value of the second.

    Where further keys or seeds give several runs to a point, they are dots, and the line joins their mean.
    """
    across, second = keys[0], next((key for key in keys[1:] if key != "settings.seed"), None)
    numeric = all(type(row[across]) in (int, float) for row in rows)
    series: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        series.setdefault(str(row[second]) if second else "", []).append(row)
    with _figure(path, title, (8, 1 + 3 * len(measures))) as figure:
        for panel, measure in zip(figure.subplots(len(measures), squeeze=False)[:, 0], measures, strict=True):
            lines = []
            for runs in series.values():
                points: dict[Any, list[float]] = {}
                for run in runs:
                    if (height := _height(run, measure)) is not None:
                        points.setdefault(run[across] if numeric else str(run[across]), []).append(height)
                places = sorted(points) if numeric else list(points)
                lines += panel.plot(places, [np.mean(points[place]) for place in places])
                dots = [(place, height) for place in places for height in points[place]]
                panel.scatter([x for x, _ in dots], [y for _, y in dots], s=12, color=lines[-1].get_color())
            panel.set(xlabel=across, title="share of runs won" if measure == "outcome" else measure)
            if second and len(lines) <= _MAX_LABELS:
                panel.legend(lines, list(series), title=second)


def _height(row: Mapping[str, Any], measure: str) -> float | None:
    value = row[measure]
    if measure == "outcome":
        return None if row["error"] else float(value == "won")
    if isinstance(value, list) and all(isinstance(part, float) for part in value):
        return float(np.sqrt(np.square(value).sum()))
    return float(value) if isinstance(value, int | float) else None
