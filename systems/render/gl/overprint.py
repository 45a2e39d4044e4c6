"""Draws a Canvas over the picture. Pieces of text are set once, and kept in one texture."""

from __future__ import annotations

import numpy as np

from ..scene.canvas import Canvas, Image, Text, typeset
from .objects import GL, Drawable, Program, bind, image_texture, texture

_ATLAS_SIDE = 4096  # texels: a line of text across a 4K screen fits
_MOST_IMAGES = 256  # that are kept as textures


class Overprinter:
    def __init__(self) -> None:
        self._program = Program("canvas")
        self._square = Drawable.square((4, 4, 4))
        self._atlas = texture(GL.GL_TEXTURE_2D, wrap=GL.GL_CLAMP_TO_EDGE)
        self._side = side = min(_ATLAS_SIDE, int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE)))
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_R8, side, side, 0, GL.GL_RED, GL.GL_UNSIGNED_BYTE, None)
        self._placed: dict[Text, tuple[int, int, int, int, int, int]] = {}
        self._images: dict[str, int] = {}
        self._x = self._y = self._row_height = 0
        self._rows: list[tuple[float, ...]] = []

    def paint(self, canvas: Canvas, size: tuple[int, int]) -> None:
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
        self._program.use(picture_size=size, image=1, atlas=bind(0, GL.GL_TEXTURE_2D, self._atlas))
        for x, y, color, mark in canvas._marks:
            if isinstance(mark, Text):
                left, top, width, height, u, v = self._placed.get(mark) or self._place(mark)
                self._rows.append((x + left, y + top, width, height, *color, u, v, 0, 0))
            elif isinstance(mark, Image):
                self._use_image(mark)
                self._rows.append((x, y, mark.width, mark.height, *color, -2, -2, 0, 0))
                self._flush()
            else:
                self._rows.append((x, y, mark.width, mark.height, *color, -1, -1, mark.radius, mark.fade))
        self._flush()

    def close(self) -> None:
        self._program.close()
        self._square.close()
        GL.glDeleteTextures(1 + len(self._images), [self._atlas, *self._images.values()])

    def _use_image(self, image: Image) -> None:
        bind(1, GL.GL_TEXTURE_2D, self._images.get(image.path, 0))
        if image.path not in self._images:
            if len(self._images) >= _MOST_IMAGES:
                GL.glDeleteTextures(1, [self._images.pop(next(iter(self._images)))])
            self._images[image.path] = image_texture(image.pixels)
        bind(0, GL.GL_TEXTURE_2D, self._atlas)

    def _flush(self) -> None:
        if self._rows:
            self._square.draw(np.array(self._rows, np.float32))
            self._rows.clear()

    def _place(self, text: Text) -> tuple[int, int, int, int, int, int]:
        ink, left, top = typeset(text)
        ink = np.ascontiguousarray(ink[: self._side, : self._side])
        height, width = ink.shape
        if self._x + width > self._side:
            self._x, self._y, self._row_height = 0, self._y + self._row_height, 0
        if self._y + height > self._side:
            self._flush()
            self._placed.clear()
            self._x = self._y = self._row_height = 0
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glTexSubImage2D(
            GL.GL_TEXTURE_2D, 0, self._x, self._y, width, height, GL.GL_RED, GL.GL_UNSIGNED_BYTE, ink
        )
        self._placed[text] = left, top, width, height, self._x, self._y
        self._x, self._row_height = self._x + width, max(self._row_height, height)
        return self._placed[text]
