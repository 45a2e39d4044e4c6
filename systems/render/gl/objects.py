"""Thin wrappers of OpenGL 3.3's programs, buffers, textures and framebuffers."""

from __future__ import annotations

import ctypes
import importlib
from importlib.resources import files
from typing import Any

import numpy as np

GL: Any = importlib.import_module("OpenGL.GL")  # its names are made at run time, and have no types


class Program:
    """Built from NAME.glsl, which holds both stages, after common.glsl."""

    def __init__(self, name: str, **defines: int) -> None:
        header = "#version 330 core\n" + "".join(f"#define {key} {value}\n" for key, value in defines.items())
        folder = files(__name__.rpartition(".")[0])
        source = "".join((folder / f"{part}.glsl").read_text("utf-8") for part in ("common", name))
        self._id = GL.glCreateProgram()
        for stage, kind in (("VERTEX", GL.GL_VERTEX_SHADER), ("FRAGMENT", GL.GL_FRAGMENT_SHADER)):
            shader = GL.glCreateShader(kind)
            GL.glShaderSource(shader, f"{header}#define {stage}\n{source}")
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise OSError(f"OpenGL refused the shader {name}: {GL.glGetShaderInfoLog(shader)}")
            GL.glAttachShader(self._id, shader)
            GL.glDeleteShader(shader)
        GL.glLinkProgram(self._id)
        if not GL.glGetProgramiv(self._id, GL.GL_LINK_STATUS):
            raise OSError(f"OpenGL refused the shader {name}: {GL.glGetProgramInfoLog(self._id)}")
        self._uniforms: dict[str, tuple[int, int, int]] = {}
        for index in range(GL.glGetProgramiv(self._id, GL.GL_ACTIVE_UNIFORMS)):
            label, count, kind = GL.glGetActiveUniform(self._id, index)
            label = (
                (label if isinstance(label, str) else bytes(label).decode()).rstrip("\0").partition("[")[0]
            )
            self._uniforms[label] = GL.glGetUniformLocation(self._id, label), int(count), int(kind)

    def use(self, **uniforms: Any) -> None:
        """Make it current, and set those of the uniforms that it reads."""
        GL.glUseProgram(self._id)
        for name in uniforms.keys() & self._uniforms.keys():
            place, count, kind = self._uniforms[name]
            if kind == GL.GL_FLOAT_MAT4:
                GL.glUniformMatrix4fv(place, count, False, np.asarray(uniforms[name], np.float32))
            elif kind in _FLOAT_SETTERS:
                _FLOAT_SETTERS[kind](place, count, np.array(uniforms[name], np.float32, ndmin=1))
            else:
                GL.glUniform1i(place, uniforms[name])

    def close(self) -> None:
        GL.glDeleteProgram(self._id)


_FLOAT_SETTERS = {
    GL.GL_FLOAT: GL.glUniform1fv,
    GL.GL_FLOAT_VEC2: GL.glUniform2fv,
    GL.GL_FLOAT_VEC3: GL.glUniform3fv,
    GL.GL_FLOAT_VEC4: GL.glUniform4fv,
}


class Drawable:
    """Triangles that are drawn once for each row of instance data. Widths are the floats of each input."""

    def __init__(
        self,
        vertices: np.ndarray,
        triangles: np.ndarray,
        vertex_widths: tuple[int, ...],
        instance_widths: tuple[int, ...],
    ) -> None:
        self._array = GL.glGenVertexArrays(1)
        self._buffers = GL.glGenBuffers(3)
        self._corners, self._copies = triangles.size, 0
        self.loaded: object = None
        GL.glBindVertexArray(self._array)
        upload(GL.GL_ELEMENT_ARRAY_BUFFER, self._buffers[0], triangles, GL.GL_STATIC_DRAW)
        upload(GL.GL_ARRAY_BUFFER, self._buffers[1], vertices, GL.GL_STATIC_DRAW)
        place = 0
        for divisor, widths in enumerate((vertex_widths, instance_widths)):
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffers[1 + divisor])
            for index, width in enumerate(widths):
                offset = ctypes.c_void_p(4 * sum(widths[:index]))
                GL.glEnableVertexAttribArray(place)
                GL.glVertexAttribPointer(place, width, GL.GL_FLOAT, False, 4 * sum(widths), offset)
                GL.glVertexAttribDivisor(place, divisor)
                place += 1

    def add_paint(self, paint: np.ndarray, first_input: int) -> None:
        """Rows of u, v and a colour, as two more inputs."""
        self._buffers = np.append(self._buffers, GL.glGenBuffers(1)).astype(np.uint32)
        GL.glBindVertexArray(self._array)
        upload(GL.GL_ARRAY_BUFFER, self._buffers[3], paint, GL.GL_STATIC_DRAW)
        for place, width, offset in ((first_input, 2, 0), (first_input + 1, 3, 8)):
            GL.glEnableVertexAttribArray(place)
            GL.glVertexAttribPointer(place, width, GL.GL_FLOAT, False, 20, ctypes.c_void_p(offset))

    @classmethod
    def square(cls, instance_widths: tuple[int, ...]) -> Drawable:
        """Its corners go from (0, 0) to (1, 1)."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
        return cls(corners, np.array([0, 1, 2, 0, 2, 3], np.uint32), (2,), instance_widths)

    def draw(self, instances: np.ndarray) -> None:
        """The same array as last time is taken to be unchanged."""
        if instances is not self.loaded:
            upload(GL.GL_ARRAY_BUFFER, self._buffers[2], instances, GL.GL_DYNAMIC_DRAW)
            self.loaded, self._copies = instances, len(instances)
        GL.glBindVertexArray(self._array)
        GL.glDrawElementsInstanced(GL.GL_TRIANGLES, self._corners, GL.GL_UNSIGNED_INT, None, self._copies)

    def close(self) -> None:
        GL.glDeleteVertexArrays(1, [self._array])
        GL.glDeleteBuffers(len(self._buffers), self._buffers)


def upload(target: int, buffer: int, array: np.ndarray, usage: int) -> None:
    array = np.ascontiguousarray(array)
    GL.glBindBuffer(target, buffer)
    GL.glBufferData(target, array.nbytes, ctypes.c_void_p(array.ctypes.data), usage)


def texture(target: int, *, wrap: int, shrink: int = GL.GL_LINEAR, grow: int = GL.GL_LINEAR) -> int:
    """A new texture, left bound."""
    name = GL.glGenTextures(1)
    GL.glBindTexture(target, name)
    GL.glTexParameteri(target, GL.GL_TEXTURE_MIN_FILTER, shrink)
    GL.glTexParameteri(target, GL.GL_TEXTURE_MAG_FILTER, grow)
    GL.glTexParameteri(target, GL.GL_TEXTURE_WRAP_S, wrap)
    GL.glTexParameteri(target, GL.GL_TEXTURE_WRAP_T, wrap)
    return name


def image_texture(pixels: np.ndarray, wrap: tuple[int, int] | None = None, blocky: bool = False) -> int:
    """A new texture with mipmaps, left bound."""
    flat, grow = GL.GL_TEXTURE_2D, GL.GL_NEAREST if blocky else GL.GL_LINEAR
    name = texture(flat, wrap=GL.GL_CLAMP_TO_EDGE, shrink=GL.GL_LINEAR_MIPMAP_LINEAR, grow=grow)
    for axis, mode in zip((GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T), wrap or (), strict=False):
        if mode in (GL.GL_REPEAT, GL.GL_MIRRORED_REPEAT):
            GL.glTexParameteri(flat, axis, mode)
    height, width = pixels.shape[:2]
    GL.glTexImage2D(flat, 0, GL.GL_RGBA8, width, height, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
    GL.glGenerateMipmap(flat)
    return name


def bind(unit: int, target: int, name: int) -> int:
    """Returns the unit, which is the value of the sampler that reads the texture."""
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    GL.glBindTexture(target, name)
    return unit


class Target:
    """A picture to draw into."""

    def __init__(self, size: tuple[int, int], *, samples: int = 0, depth: bool = False) -> None:
        largest = int(GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE))
        if max(size) > largest:
            raise ValueError(f"this OpenGL draws at most {largest} pixels a side, not {max(size)}")
        self.size = size
        self.name = GL.glGenFramebuffers(1)
        self._buffers = GL.glGenRenderbuffers(2)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.name)
        layers = [(GL.GL_RGBA8, GL.GL_COLOR_ATTACHMENT0), (GL.GL_DEPTH_COMPONENT24, GL.GL_DEPTH_ATTACHMENT)]
        for buffer, (layout, place) in zip(self._buffers, layers[: 1 + depth], strict=False):
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, layout, *size)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, place, GL.GL_RENDERBUFFER, buffer)
        if GL.glCheckFramebufferStatus(GL.GL_FRAMEBUFFER) != GL.GL_FRAMEBUFFER_COMPLETE:
            raise OSError(f"OpenGL has no room for a picture of {size[0]}×{size[1]}")

    def use(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.name)
        GL.glViewport(0, 0, *self.size)

    def copy_to(self, framebuffer: int, size: tuple[int, int], corner: tuple[int, int] = (0, 0)) -> None:
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.name)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, framebuffer)
        method = GL.GL_NEAREST if size == self.size else GL.GL_LINEAR
        far = corner[0] + size[0], corner[1] + size[1]
        GL.glBlitFramebuffer(0, 0, *self.size, *corner, *far, GL.GL_COLOR_BUFFER_BIT, method)

    def read(self) -> np.ndarray:
        """[height, width, 3] bytes, top row first."""
        pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.name)
        GL.glReadPixels(0, 0, *self.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        return np.ascontiguousarray(pixels[::-1, :, :3])

    def close(self) -> None:
        GL.glDeleteFramebuffers(1, [self.name])
        GL.glDeleteRenderbuffers(2, self._buffers)
