"""The base of observers that look at the world every K-th tick."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ...ecs import App, World


class Sampler(ABC):
    """An observer that samples the present state, and then that after every `every`-th tick."""

    def __init__(self, world: World, every: int) -> None:
        self._start, self._every = world.tick, every
        self._sample(world)

    def __call__(self, app: App) -> None:
        if (app.world.tick - self._start) % self._every == 0:
            self._sample(app.world)

    @abstractmethod
    def _sample(self, world: World) -> None: ...
