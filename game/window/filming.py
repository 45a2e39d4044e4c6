"""Runs an app and takes pictures of it, through the level's own camera."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...ecs import App
from ...systems.render import Renderer
from .hud import draw_status
from .split_screen import SplitScreen

_SETTLING_SECONDS = 5.0  # before a picture, in which the camera moves as it would have done


class Film:
    """With a `title`, frames carry the HUD. `report` is told how many ticks have run."""

    def __init__(
        self,
        app: App,
        renderer: Renderer,
        *,
        title: str | None = None,
        report: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._screen = SplitScreen(app.world)
        self.camera = self._screen.camera_of(1)
        self._app, self._renderer, self._title, self._report = app, renderer, title, report
        self._first_tick = app.world.tick

    def skip(self, ticks: int) -> None:
        world = self._app.world
        for left in range(ticks, 0, -1):
            self._tick()
            if left * world.dt < _SETTLING_SECONDS:
                self._screen.views(world, world.dt, 1.0)

    def still(self, seconds: float = 0.0, alpha: float = 1.0) -> np.ndarray:
        world = self._app.world
        self._renderer.draw(world, self._screen.views(world, seconds, alpha), alpha=alpha)
        if self._title is not None:
            draw_status(self._renderer.canvas, self._title, world, world.time)
        return self._renderer.pixels()

    def frames(self, count: int, rate: float) -> Iterator[np.ndarray]:
        """From now on, at `rate` a simulated second; a frame that falls between ticks is interpolated."""
        world = self._app.world
        first = world.tick
        for frame in range(count):
            due = first + frame / (rate * world.dt)
            while world.tick < math.ceil(due - 1e-9):
                self._tick()
            yield self.still(1 / rate, min(1.0, 1 - (world.tick - due)))

    def _tick(self) -> None:
        self._app.tick()
        self._renderer.overlay.watch(self._app.world)
        self._report(self._app.world.tick - self._first_tick)
