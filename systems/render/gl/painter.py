"""Draws a Picture: shadow maps, solid bodies, sky, translucent bodies, lines."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ....geometry.shapes.tessellation import Form, Model
from ..scene.art import PaintedModel
from ..scene.frame import FIELD, FLAME, PATTERNS, WATER, Batch, Lines, Picture
from ..scene.view import View, camera_matrices, depth_range, sun_matrices
from .objects import GL, Drawable, Program, Target, bind, image_texture, texture, upload

_MOST_POOLS = 4  # that tint what lies in them; the surfaces of the rest are still drawn
_ONCE = np.zeros((1, 1), np.float32)
_WHITE = np.full((1, 1, 4), 255, np.uint8)
_PAINT_INPUT, _IMAGE_UNIT = 9, 3
_NAMES = {
    **{form.name: form.value for form in Form},
    **{name.upper(): number for number, name in enumerate(PATTERNS)},
    **{"WATER": WATER, "FLAME": FLAME, "FIELD": FIELD},
}


@dataclass(frozen=True)
class Quality:
    resolution: float  # share of the frame's pixels a side
    samples: int  # a pixel
    shadow_texels: int  # a side
    taps: int  # a side of the square over which a shadow is blurred
    reaches: tuple[float, ...]  # each shadow map's radius, in distances from the eye to its target


QUALITIES = {
    "high": Quality(1.0, 4, 2048, 3, (1.5, 7.0)),
    "medium": Quality(1.0, 0, 1536, 1, (2.5,)),
    "low": Quality(0.6, 0, 1024, 1, (2.2,)),
}


class Painter:
    """Owns the GL objects that drawing needs, in the context that is current when it is made."""

    def __init__(self, quality: Quality) -> None:
        self._quality = quality
        self._samples = min(quality.samples, int(GL.glGetIntegerv(GL.GL_MAX_SAMPLES)))
        self._programs: dict[tuple[Any, ...], Program] = {}
        self._drawables: dict[tuple[Model, int], Drawable] = {}
        self._idle: dict[tuple[Model, int], Drawable] = {}
        self._images: dict[tuple[Any, ...], tuple[int, object]] = {}  # each texture, with its pixels
        self._screen, self._line = Drawable.square(()), Drawable.square((3, 3, 4, 1))
        self._target: Target | None = None
        self._pose_buffer, self._poses = GL.glGenBuffers(1), GL.glGenTextures(1)
        self._shadow_target = GL.glGenFramebuffers(1)

        self._shadows = texture(layers := GL.GL_TEXTURE_2D_ARRAY, wrap=GL.GL_CLAMP_TO_EDGE)
        GL.glTexParameteri(layers, GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE)
        extent = quality.shadow_texels, quality.shadow_texels, len(quality.reaches)
        GL.glTexImage3D(
            layers, 0, GL.GL_DEPTH_COMPONENT16, *extent, 0, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, None
        )
        self._noise = texture(GL.GL_TEXTURE_2D, wrap=GL.GL_REPEAT)
        side = len(_noise())
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RG8, side, side, 0, GL.GL_RG, GL.GL_FLOAT, _noise())

    def paint(self, picture: Picture, view: View, size: tuple[int, int]) -> Target:
        if self._target is None or self._target.size != size:
            old, self._target = self._target, Target(size, samples=self._samples, depth=True)
            if old:
                old.close()
        self._idle, self._drawables = self._drawables, {}
        solid, clear = self._paired(picture.solid), self._paired(picture.clear)
        for drawable in self._idle.values():
            drawable.close()
        if self._idle:
            used = {_image_key(model) for model, _ in self._drawables if isinstance(model, PaintedModel)}
            for key in self._images.keys() - used:
                GL.glDeleteTextures(1, [self._images.pop(key)[0]])

        uniforms = self._uniforms(picture, view, size)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glDepthMask(True)
        GL.glDisable(GL.GL_BLEND)
        uniforms |= self._cast_shadows(solid, picture.sun, view, uniforms)

        self._target.use()
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        pools = min(len(picture.pools), _MOST_POOLS)
        self._draw(self._shaded(solid, uniforms, CLEAR=0, POOLS=pools))
        GL.glDepthMask(False)
        theme = picture.theme
        sky = self._program("sky", STARS=int(theme.stars > 0), PLANET=int(theme.planet))
        sky.use(**uniforms)
        GL.glDisable(GL.GL_CULL_FACE)
        self._screen.draw(_ONCE)

        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
        if clear:
            self._draw_clear(clear, uniforms)
        GL.glDisable(GL.GL_CULL_FACE)
        self._draw_lines(picture.lines, uniforms)
        GL.glDisable(GL.GL_DEPTH_TEST)
        self._draw_lines(picture.overlay, uniforms)
        GL.glDepthMask(True)
        return self._target

    def close(self) -> None:
        owned = [*self._programs.values(), *self._drawables.values(), self._screen, self._line]
        for thing in owned + ([self._target] if self._target else []):
            thing.close()
        GL.glDeleteTextures(3, [self._poses, self._shadows, self._noise])
        for name, _ in self._images.values():
            GL.glDeleteTextures(1, [name])
        GL.glDeleteBuffers(1, [self._pose_buffer])
        GL.glDeleteFramebuffers(1, [self._shadow_target])

    def _program(self, name: str, **defines: int) -> Program:
        key = (name, *defines.items())
        if key not in self._programs:
            self._programs[key] = Program(name, **defines)
        return self._programs[key]

    def _body_program(self, **defines: int) -> Program:
        quality = self._quality
        shadows = {
            "CASCADES": len(quality.reaches),
            "TAPS": quality.taps,
            "SHADOW_TEXELS": quality.shadow_texels,
        }
        return self._program("body", **_NAMES, **shadows, **{"SHADOW": 0, "PAINTED": 0} | defines)

    def _paired(self, batches: list[Batch]) -> list[tuple[Drawable, Batch]]:
        """Each batch with buffers of its own: last frame's, where that had a batch of the same model."""
        pairs = []
        for batch in batches:
            key = (batch.model, 0)
            while key in self._drawables:
                key = (batch.model, key[1] + 1)
            drawable = self._idle.pop(key, None)
            if drawable is None:
                drawable = Drawable(batch.model.vertices, batch.model.triangles, (4, 3), (4,) * 7)
                if isinstance(batch.model, PaintedModel):
                    drawable.add_paint(batch.model.paint, _PAINT_INPUT)
            self._drawables[key] = drawable
            pairs.append((drawable, batch))
        return pairs

    def _uniforms(self, picture: Picture, view: View, size: tuple[int, int]) -> dict[str, Any]:
        upload(GL.GL_TEXTURE_BUFFER, self._pose_buffer, picture.poses, GL.GL_STREAM_DRAW)
        poses = bind(0, GL.GL_TEXTURE_BUFFER, self._poses)
        GL.glTexBuffer(GL.GL_TEXTURE_BUFFER, GL.GL_RGBA32F, self._pose_buffer)
        look, lens = camera_matrices(view, size[0] / size[1])
        near, far = depth_range(view)
        pools = np.reshape(picture.pools[:_MOST_POOLS], (-1, 13))
        return vars(picture.theme) | {
            "world_to_eye": look,
            "eye_to_clip": lens,
            "eye": view.eye,
            "sun": picture.sun,
            "fog": picture.fog,
            "time": picture.time,
            "picture_size": size,
            "near": near,
            "plane_radius": 0.9 * far,
            "poses": poses,
            "noise": bind(1, GL.GL_TEXTURE_2D, self._noise),
            "pool_center": pools[:, :3],
            "pool_half_size": pools[:, 3:6],
            "pool_turn": pools[:, 6:10],
            "pool_color": pools[:, 10:],
        }

    def _cast_shadows(
        self, solid: list[tuple[Drawable, Batch]], sun: np.ndarray, view: View, uniforms: dict[str, Any]
    ) -> dict[str, Any]:
        texels = self._quality.shadow_texels
        bind(2, GL.GL_TEXTURE_2D_ARRAY, 0)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._shadow_target)
        GL.glDrawBuffer(GL.GL_NONE)
        GL.glReadBuffer(GL.GL_NONE)
        GL.glViewport(0, 0, texels, texels)
        GL.glEnable(GL.GL_DEPTH_CLAMP)  # what lies between the sun and the map still casts its shadow
        # Sizes go in steps, since a map that grew smoothly would make every shadow's edge shimmer.
        distance = 1.25 ** math.ceil(math.log(view.distance, 1.25))
        ahead = np.subtract(view.target, view.eye) / view.distance * (1, 0, 1)
        matrices, sizes = [], []
        for layer, reach in enumerate(self._quality.reaches):
            radius = reach * distance
            look, lens = sun_matrices(sun, view.target + ahead * 0.6 * (radius - distance), radius, texels)
            GL.glFramebufferTextureLayer(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, self._shadows, 0, layer)
            GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
            program = self._body_program(SHADOW=1, CLEAR=0, POOLS=0)
            program.use(**uniforms | {"world_to_eye": look, "eye_to_clip": lens})
            self._draw([pair for pair in solid if pair[1].model.form != Form.PLANE])
            matrices.append((look[:, :, None] * lens).sum(axis=1))
            sizes.append(2 * radius / texels)
        GL.glDisable(GL.GL_DEPTH_CLAMP)
        return {
            "shadows": bind(2, GL.GL_TEXTURE_2D_ARRAY, self._shadows),
            "world_to_shadow": [matrices[0], matrices[-1]],
            "shadow_texel": [sizes[0], sizes[-1]],
        }

    def _shaded(
        self, pairs: list[tuple[Drawable, Batch]], uniforms: dict[str, Any], **defines: int
    ) -> Iterator[tuple[Drawable, Batch]]:
        """Each pair, once the program and the texture that it needs are in place."""
        current = None
        for drawable, batch in pairs:
            model = batch.model
            if (painted := isinstance(model, PaintedModel)) != current:
                self._body_program(**defines, PAINTED=int(painted)).use(**uniforms, image=_IMAGE_UNIT)
                current = painted
            if isinstance(model, PaintedModel):
                if (key := _image_key(model)) not in self._images:
                    bind(_IMAGE_UNIT, GL.GL_TEXTURE_2D, 0)
                    pixels = _WHITE if model.image is None else model.image
                    self._images[key] = image_texture(pixels, model.wrap, model.blocky), pixels
                bind(_IMAGE_UNIT, GL.GL_TEXTURE_2D, self._images[key][0])
            yield drawable, batch

    def _draw(self, pairs: Iterable[tuple[Drawable, Batch]]) -> None:
        GL.glCullFace(GL.GL_BACK)
        for drawable, batch in pairs:
            # A mesh may be open, and show its back.
            (GL.glDisable if batch.model.form == Form.OTHER else GL.glEnable)(GL.GL_CULL_FACE)
            drawable.draw(batch.instances)

    def _draw_clear(self, pairs: list[tuple[Drawable, Batch]], uniforms: dict[str, Any]) -> None:
        GL.glEnable(GL.GL_CULL_FACE)
        GL.glEnable(GL.GL_POLYGON_OFFSET_FILL)
        GL.glPolygonOffset(1, 2)  # water and sensors often lie flush with a wall, which should win
        for hidden in (GL.GL_FRONT, GL.GL_BACK):
            GL.glCullFace(hidden)
            for drawable, batch in self._shaded(pairs, uniforms, CLEAR=1, POOLS=0):
                drawable.draw(batch.instances)
        GL.glDisable(GL.GL_POLYGON_OFFSET_FILL)

    def _draw_lines(self, lines: Lines, uniforms: dict[str, Any]) -> None:
        if len(lines.points):
            self._program("line").use(**uniforms)
            columns = [lines.points.reshape(-1, 6), lines.colors, lines.widths[:, None]]
            self._line.draw(np.concatenate(columns, axis=1, dtype=np.float32))


def _image_key(model: PaintedModel) -> tuple[Any, ...]:
    return id(model.image), model.wrap, model.blocky


@cache
def _noise(side: int = 512) -> np.ndarray:
    """Two fields of random waves that tile, with values about 0.5."""
    frequency = side * np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    white = np.fft.rfft2(np.random.default_rng(7).standard_normal((2, side, side)))
    fields = np.fft.irfft2(white * [(frequency + 3) ** -2.3, (frequency + 6) ** -2.0]).transpose(1, 2, 0)
    fields = 0.5 + 0.16 * (fields - fields.mean(axis=(0, 1))) / fields.std(axis=(0, 1))
    return np.ascontiguousarray(fields.clip(0, 1), np.float32)
