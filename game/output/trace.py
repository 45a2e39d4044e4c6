"""The motion of a run's named bodies, tick by tick, as .npz or .csv."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...ecs import Query, RigidBody, Transform, World
from ..support.files import StrPath, check_writable, replacing
from .sampler import Sampler
from .table import write_csv

_WIDTHS = {"position": 3, "rotation": 4, "velocity": 3, "angular_velocity": 3}
_CSV_HEADER = (
    "tick",
    "time",
    "name",
    "x",
    "y",
    "z",
    "qx",
    "qy",
    "qz",
    "qw",
    "vx",
    "vy",
    "vz",
    "wx",
    "wy",
    "wz",
)
_MAX_BYTES = 4 * 2**30  # a trace is held in memory until the run ends


def named_bodies(world: World) -> Query:
    """The named bodies that can move."""
    bodies = world.query(RigidBody)
    named = np.array([name is not None for name in bodies.names], bool)
    return bodies.where(named & (np.asarray(bodies[RigidBody].kind) != "static"))


def check_trace_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".npz", ".csv"):
        raise ValueError(f"{path}: a trace's name must end in .npz or .csv")
    check_writable(path)


class Trace(Sampler):
    """An observer that keeps the present state, and then that after every `every`-th of the next `ticks`.

    It follows the bodies that exist at the start. Once one is despawned its rows hold NaN.
    """

    def __init__(self, world: World, ticks: int, every: int) -> None:
        bodies, rows = named_bodies(world), ticks // every + 1
        self.names = [str(name) for name in bodies.names]
        if rows * (len(bodies) * sum(_WIDTHS.values()) + 2) * 8 > _MAX_BYTES:
            raise ValueError(f"the trace would pass the limit of {_MAX_BYTES >> 30} GiB; raise --every")
        self._ids, self._count = bodies.ids, 0
        self._times = np.empty(rows)
        self._arrays = {name: np.empty((rows, len(bodies), width)) for name, width in _WIDTHS.items()}
        self._all: Query | None = None
        super().__init__(world, every)

    def _sample(self, world: World) -> None:
        if (bodies := world.query(RigidBody)) is not self._all:  # queries are made anew when entities change
            self._all, self._living = bodies, bodies.where(np.isin(bodies.ids, self._ids))
            self._places = np.isin(self._ids, self._living.ids)
        for name, array in self._arrays.items():
            component = self._living[Transform if name in ("position", "rotation") else RigidBody]
            array[self._count] = np.nan
            array[self._count, self._places] = getattr(component, name)
        self._times[self._count] = world.time
        self._count += 1

    def arrays(self) -> dict[str, Any]:
        rows = {name: array[: self._count] for name, array in {"time": self._times, **self._arrays}.items()}
        return {
            "names": np.array(self.names, str),
            "tick": self._start + self._every * np.arange(self._count),
            **rows,
        }

    def save(self, path: StrPath) -> None:
        if Path(path).suffix.lower() == ".csv":
            write_csv(path, _CSV_HEADER, self._rows())
            return
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, **self.arrays())

    def _rows(self) -> Iterator[list[Any]]:
        for row, time in enumerate(self._times[: self._count].tolist()):
            states = np.concatenate([array[row] for array in self._arrays.values()], axis=1).tolist()
            for name, state in zip(self.names, states, strict=True):
                if state[0] == state[0]:
                    yield [self._start + row * self._every, time, name, *state]
