"""The renderer, and the plugin that runs it once a frame."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from ...ecs import App, Plugin, Stage, World
from .display import open_display
from .scene.camera import OrbitCamera
from .scene.canvas import Canvas
from .scene.components import AppearancePlugin
from .scene.frame import Lines, joined
from .scene.gathering import Ghost, Scene
from .scene.overlay import DebugOverlay, Label
from .scene.view import View

_LARGEST_SIDE = 8192  # pixels
_PANE_GAPS = 180  # of the gap between panes make the picture's height
_LABEL_MARGIN = (70, 130)  # canvas units between a pinned label and the edges, where a HUD usually is


class Renderer:
    """Draws worlds in a resizable pygame window or, with `offscreen`, in memory.

    If pygame already has an OpenGL 3.3 window, that is used. Raises OSError where there is no display or no
    OpenGL. A frame is `draw`, then anything on `canvas`, then `show` or `pixels`.
    """

    def __init__(
        self,
        size: tuple[int, int] | None = None,
        *,
        title: str = "Polhode",
        offscreen: bool = False,
        quality: Literal["high", "medium", "low"] = "high",
    ) -> None:
        if size is not None and not all(1 <= side <= _LARGEST_SIDE for side in size):
            raise ValueError(f"a picture has 1 to {_LARGEST_SIDE} pixels a side, not {size[0]}×{size[1]}")
        self.quality = quality
        """Less than "high" gives up antialiasing and soft shadows, and "low" some resolution too."""
        self.overlay = DebugOverlay()
        """Its `DebugOverlay`."""
        self._pygame: Any = open_display(size, title, visible=not offscreen)
        self._fixed_size = (size or (1280, 720)) if offscreen else None
        from .gl.output import Output

        self._output = Output()
        self._scene: Scene | None = None
        self.canvas = Canvas(self.size)
        """What is drawn on this goes over the present frame."""

    @property
    def size(self) -> tuple[int, int]:
        """In pixels."""
        return self._fixed_size or self._pygame.display.get_window_size()

    def draw(
        self,
        world: World | None,
        view: View | list[View] | None = None,
        *,
        alpha: float = 1.0,
        lines: Lines | None = None,
        ghosts: Sequence[Ghost] = (),
    ) -> None:
        """Begin a frame with the world, `alpha` of the way through its last tick, and any lines of your own.

        With no view, the world's `Camera` is used, and a list of views splits the picture into `panes`. With
        no world, the frame is blank. A ghost is an entity, with a position and rotation for a faint copy.
        """
        self.canvas = Canvas(self.size)
        self._output.blank(self.size)
        if world is None:
            return
        if self._scene is None or self._scene.world is not world:
            self._scene = Scene(world)
        views = view if isinstance(view, list) else [view or self._scene.camera.view(world, alpha=alpha)]
        for each, pane in zip(views, self.panes(len(views)), strict=True):
            picture, labels = self._scene.picture(each, alpha, self.overlay, ghosts)
            if lines is not None:
                picture.overlay = joined([picture.overlay, lines])
            self._output.paint(picture, each, pane, self.quality)
            for label in labels:
                _draw_label(self.canvas, label, each, pane)

    def panes(self, count: int) -> list[tuple[int, int, int, int]]:
        """Where each of so many views goes: x and y from the top left, width and height, in pixels."""
        across = max(1, math.ceil(math.sqrt(count)))
        down, (width, height) = max(1, math.ceil(count / across)), self.size
        gap = max(1, height // _PANE_GAPS)
        wide, high = max(1, (width + gap) // across - gap), max(1, (height + gap) // down - gap)
        return [(k % across * (wide + gap), k // across * (high + gap), wide, high) for k in range(count)]

    def show(self) -> None:
        """Put the frame in the window."""
        if self._fixed_size:
            raise TypeError("an offscreen renderer has no window: call pixels()")
        self._output.present(self._taken_canvas())
        self._pygame.display.flip()

    def pixels(self) -> np.ndarray:
        """The frame as [height, width, 3] bytes of red, green and blue, top row first."""
        return self._output.read(self._taken_canvas())

    def close(self) -> None:
        """Free what the graphics card holds. The window stays until `pygame.quit()`."""
        if self._pygame.display.get_init():
            self._output.close()

    def __enter__(self) -> Self:
        """Closes the renderer when the block ends."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _taken_canvas(self) -> Canvas:
        canvas, self.canvas = self.canvas, Canvas(self.size)
        return canvas


class RenderPlugin(Plugin):
    """Makes each `app.advance` end by drawing the world. Then call `renderer.show()`."""

    def __init__(self, renderer: Renderer) -> None:
        self.renderer = renderer
        """The `Renderer` that draws each frame."""
        self._camera: OrbitCamera | None = None

    @property
    def camera(self) -> OrbitCamera:
        """It is set up from the world as that is when it is first used."""
        self._camera = self._camera or OrbitCamera(self._world)
        return self._camera

    def build(self, app: App) -> None:
        app.add_plugin(AppearancePlugin())
        self._world = app.world
        last = time.perf_counter()

        def render(world: World) -> None:
            nonlocal last
            before, last = last, time.perf_counter()
            alpha = app.frame.alpha
            self.renderer.draw(world, self.camera.view(world, last - before, alpha=alpha), alpha=alpha)

        app.add_system(Stage.RENDER, render)


def _draw_label(canvas: Canvas, label: Label, view: View, pane: tuple[int, int, int, int]) -> None:
    x, y, depth = view.project(label.point, pane[2:])
    x, y = (pane[0] + x) / canvas.scale, (pane[1] + y) / canvas.scale
    corner, half = np.array(pane[:2]) / canvas.scale, np.array(pane[2:]) / canvas.scale / 2
    if not label.pinned:
        if depth > 0 and (np.abs((x, y) - corner - half) <= half).all():
            canvas.box(x - 13, y - 13, 26, 26, opacity=0.7, radius=13)
            canvas.text(
                label.text, x, y - (label.text == "ω"), size=17, color=label.color, bold=True, align="center"
            )
        return
    middle = corner + half
    offset = np.array([x, y - 22]) - middle
    beyond = max((np.abs(offset) / np.maximum(half - _LABEL_MARGIN, 1)).max(), 1e-9)
    text = label.text
    if beyond > 1 or depth <= 0:
        offset /= beyond
        sideways = abs(offset[0]) >= half[0] - _LABEL_MARGIN[0] - 1
        arrow = "←→"[int(offset[0] > 0)] if sideways else "↑↓"[int(offset[1] > 0)]
        text = f"{arrow} {text}" if arrow == "←" else f"{text} {arrow}"
    (x, y), width = middle + offset, canvas.measure(text, size=15, bold=True) + 22
    x = min(max(x, corner[0] + width / 2 + 8), corner[0] + 2 * half[0] - width / 2 - 8)
    canvas.box(x - width / 2, y - 14, width, 28, opacity=0.72, radius=14)
    canvas.text(text, x, y, size=15, color=label.color, bold=True, align="center")
