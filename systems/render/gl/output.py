"""The finished frame: the picture at its full size, with the canvas over it."""

from __future__ import annotations

import numpy as np

from ..scene.canvas import Canvas
from ..scene.frame import Picture
from ..scene.palette import srgb
from ..scene.view import View
from .objects import GL, Target
from .overprint import Overprinter
from .painter import QUALITIES, Painter


class Output:
    def __init__(self) -> None:
        self._painters: dict[str, Painter] = {}
        self._overprinter = Overprinter()
        self._frame = Target((1, 1))
        self._closed = False

    def paint(self, picture: Picture, view: View, pane: tuple[int, int, int, int], quality: str) -> None:
        """Into a part of the frame, which `blank` began: x and y from the top left, width and height."""
        if quality not in QUALITIES:
            raise ValueError(f"quality must be one of {', '.join(QUALITIES)}, not {quality!r}")
        size, corner = pane[2:], (pane[0], self._frame.size[1] - pane[1] - pane[3])
        if quality not in self._painters:
            self._painters[quality] = Painter(QUALITIES[quality])
        share = QUALITIES[quality].resolution
        painted = max(1, round(size[0] * share)), max(1, round(size[1] * share))
        self._painters[quality].paint(picture, view, painted).copy_to(self._frame.name, size, corner)

    def blank(self, size: tuple[int, int]) -> None:
        self._resize(size)
        self._frame.use()
        GL.glClearColor(*srgb("ink"), 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)

    def present(self, canvas: Canvas) -> None:
        self._overprint(canvas)
        self._frame.copy_to(0, self._frame.size)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def read(self, canvas: Canvas) -> np.ndarray:
        self._overprint(canvas)
        return self._frame.read()

    def close(self) -> None:
        if not self._closed:
            for thing in (*self._painters.values(), self._overprinter, self._frame):
                thing.close()
            self._closed = True

    def _resize(self, size: tuple[int, int]) -> None:
        if self._closed:
            raise ValueError("this Renderer is closed")
        if size != self._frame.size:
            old, self._frame = self._frame, Target(size)
            old.close()

    def _overprint(self, canvas: Canvas) -> None:
        self._resize(self._frame.size)
        self._frame.use()
        self._overprinter.paint(canvas, self._frame.size)
