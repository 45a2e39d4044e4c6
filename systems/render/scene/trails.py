"""Remembers where entities have been."""

from __future__ import annotations

import numpy as np

from ....ecs import Query, Transform, World
from .frame import Lines, lines
from .poses import Poses, slots

_SAMPLE_SECONDS = 1 / 31  # so that every second tick counts at 60 a second
_JUMP = 8.0  # a step this many times the one before it and the one after is a teleport, and is not drawn


class Trails:
    """Samples of position, by time and entity. Going back in time forgets what followed."""

    def __init__(self) -> None:
        self._ids = np.zeros(0, np.int64)
        self._times = np.zeros(0)
        self._points = np.zeros((0, 0, 3), np.float32)

    def note(self, world: World, query: Query, longest: float) -> None:
        if not np.array_equal(query.ids, self._ids):
            _, new, old = np.intersect1d(query.ids, self._ids, return_indices=True)
            points = np.full((len(self._times), len(query), 3), np.nan, np.float32)
            points[:, new] = self._points[:, old]
            self._ids, self._points = query.ids, points
        kept = slice(*np.searchsorted(self._times, [world.time - longest, world.time], "right"))
        self._times, self._points = self._times[kept], self._points[kept]
        if not len(self._times) or world.time - self._times[-1] >= _SAMPLE_SECONDS:
            self._times = np.append(self._times, world.time)
            now = np.asarray(query[Transform].position, np.float32)
            self._points = np.concatenate([self._points, now[None]])

    def lines(self, world: World, query: Query, seconds: np.ndarray, poses: Poses) -> Lines:
        """`query` is the one last noted, and `seconds` the length of each of its trails."""
        past = self._times < world.time - 0.5 * world.dt  # the present tick lies ahead of what is drawn
        points = np.concatenate([self._points[past], poses.position[slots(query)][None]], dtype=np.float32)
        fade = 1 - (world.time - self._times[past])[:, None] / seconds
        step = np.abs(np.diff(points, axis=0)).sum(axis=2)
        beside = np.pad(step, ((1, 1), (0, 0)))
        shown = (fade > 0) & (step > 0) & (step < _JUMP * np.maximum(beside[:-2], beside[2:]))
        return lines(points[:-1][shown], points[1:][shown], "white", 1 + 2 * fade[shown], 0.7 * fade[shown])
