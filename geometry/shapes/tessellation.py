"""Triangles for primitives: models to draw, and the closed surfaces that wind and water act on.

The surfaces decide results, so they use the engine's own sine and cosine. The models do not.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import pairwise

import numpy as np

from ...kernels.elementary_functions import sincos
from ..values.validation import Floats

_SIDES = 32  # of the polygon that stands for a circle
_BALL_SIDES = 16  # fewer on a ball, which has many rings of them
_RINGS = 4  # from its equator to its pole


class Form(IntEnum):
    """What the shaders need to know of a model."""

    OTHER = 0
    BOX = 1
    PLANE = 2
    ROUND = 3
    TURNED = 4


@dataclass(frozen=True, eq=False)
class Model:
    """`vertices` has rows of position, side and normal. Side is ±1 on the two halves of a capsule."""

    vertices: np.ndarray
    triangles: np.ndarray
    form: Form = Form.OTHER


Scale = tuple[float, float, float, float]  # along x, y and z, and how far each half of a capsule moves out


def make_model(
    points: np.ndarray,
    normals: np.ndarray,
    triangles: np.ndarray,
    form: Form = Form.OTHER,
    side: np.ndarray | float = 0.0,
) -> Model:
    vertices = np.empty((len(points), 7), np.float32)
    vertices[:, :3], vertices[:, 3], vertices[:, 4:] = points, side, normals
    return Model(vertices, np.ascontiguousarray(triangles, np.uint32), form)


def lathe_model(profile: Sequence[tuple[float, ...]], sides: int, form: Form) -> Model:
    """Turn rows of (radius, y, normal's radial part, normal's y, side), from the bottom up, about y."""
    radius, y, outward, upward, side = np.repeat(np.array(profile, float), sides, axis=0).T
    angle = np.tile(np.arange(sides) * (2 * np.pi / sides), len(profile))
    x, z = np.sin(angle), np.cos(angle)  # decides no result
    here = np.arange(sides * (len(profile) - 1))
    beside = here - here % sides + (here + 1) % sides
    triangles = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], 1).reshape(-1, 3)
    points = np.stack([radius * x, y, radius * z], 1)
    stretched = points + side[:, None] * (0, 1, 0)
    triangles = triangles[np.abs(face_normals(stretched, triangles)).max(axis=1) > 1e-12]
    return make_model(points, np.stack([outward * x, upward, outward * z], 1), triangles, form, side)


@cache
def ball_model(sides: int) -> Model:
    quarter = np.linspace(0, np.pi / 2, sides // 4 + 1)
    upper = [(np.cos(a), np.sin(a), np.cos(a), np.sin(a), 1) for a in quarter]  # decides no result
    lower = [(r, -y, r, -y, -1) for r, y, *_ in reversed(upper)]
    return lathe_model(lower + upper, sides, Form.ROUND)


FLAT_BASE: list[tuple[float, ...]] = [(0, -1, 0, -1, 0), (1, -1, 0, -1, 0), (1, -1, 1, 0, 0)]


def face_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a)


@cache
def ball_facets(sides: int = _BALL_SIDES, rings: int = _RINGS) -> Floats:
    """Its equator is doubled, a hair apart, so that stretching it makes a capsule."""
    y, radii = sincos(np.arange(rings + 1) * (math.pi / 2 / rings))
    y[0], radii[-1] = 1e-30, 0.0
    upper = list(zip(radii.tolist(), y.tolist(), strict=True))
    return lathe_facets([(radius, -y) for radius, y in upper[::-1]] + upper, sides)


def lathe_facets(profile: list[tuple[float, float]], sides: int = _SIDES) -> Floats:
    """Revolve (radius, y) points, given from the bottom up, about y. Each polygon has its circle's area."""
    step = 2 * math.pi / sides
    x, z = (values * math.sqrt(step / sincos(step)[0]) for values in sincos(np.arange(sides) * step))
    bands = []
    for (lower_radius, lower_y), (upper_radius, upper_y) in pairwise(profile):
        a = np.stack([lower_radius * x, np.full(sides, lower_y), lower_radius * z], axis=1)
        d = np.stack([upper_radius * x, np.full(sides, upper_y), upper_radius * z], axis=1)
        b, c = np.roll(a, -1, axis=0), np.roll(d, -1, axis=0)
        bands += [np.stack([a, b, c], axis=1)] if lower_radius else []
        bands += [np.stack([a, c, d], axis=1)] if upper_radius else []
    return np.concatenate(bands)
