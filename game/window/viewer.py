"""Shows an app that other code steps: in a window at its own speed, or as pictures."""

from __future__ import annotations

import numpy as np

from ...ecs import App
from ...systems.render import OrbitCamera, Renderer
from . import require_drawing


class Viewer:
    def __init__(self, app: App, size: tuple[int, int], *, window: bool) -> None:
        require_drawing("rendering")
        import pygame

        self._world, self._camera = app.world, OrbitCamera(app.world)
        self._renderer, self._clock = (
            Renderer(size, offscreen=not window),
            pygame.time.Clock() if window else None,
        )
        self._pump = pygame.event.pump

    def draw(self, seconds: float) -> np.ndarray | None:
        """The frame that lies so long after the last. A window shows it, and gives nothing."""
        self._renderer.draw(self._world, self._camera.view(self._world, seconds))
        if self._clock is None:
            return self._renderer.pixels()
        self._renderer.show()
        self._pump()
        self._clock.tick(1 / seconds)
        return None

    def close(self) -> None:
        self._renderer.close()
