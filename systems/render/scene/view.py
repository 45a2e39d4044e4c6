"""Where a picture is taken from. This is the only module that uses pyrr."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Point = tuple[float, float, float]

# The nearest and farthest things drawn, in distances from the eye to its target; 24 bits of depth span them.
_NEAR, _FAR = 0.02, 600.0


@dataclass(frozen=True)
class View:
    """An eye that looks at `target`, with y up. `fov` is the angle from top to bottom, in radians."""

    eye: Point
    """Where the camera is."""
    target: Point = (0.0, 0.0, 0.0)
    """The point that it looks at."""
    fov: float = math.radians(50)
    """The field of view from top to bottom, in radians."""

    def __post_init__(self) -> None:
        if not 0 < self.distance < math.inf:
            raise ValueError("a view's eye and target must be two different finite points")
        if not 0 < self.fov < math.pi:
            raise ValueError(f"a view's fov is in radians, between 0 and π, not {self.fov}")

    @property
    def distance(self) -> float:
        """From the eye to the target, in m."""
        return math.dist(self.eye, self.target)

    def ray(self, pixel: tuple[float, float], size: tuple[int, int]) -> np.ndarray:
        """The unit direction from the eye through `pixel` (from the top left) of a picture of `size`."""
        right, up, forward = axes(self)
        step = 2 * math.tan(self.fov / 2) / size[1]
        direction = forward + right * (pixel[0] - size[0] / 2) * step - up * (pixel[1] - size[1] / 2) * step
        return direction / math.hypot(*direction)

    def project(self, point: ArrayLike, size: tuple[int, int]) -> tuple[float, float, float]:
        """The pixel that shows `point`, and the point's depth in metres: negative behind the eye."""
        x, y, depth = (axes(self) * np.subtract(point, self.eye)).sum(axis=1).tolist()
        pixels = size[1] / (2 * math.tan(self.fov / 2) * max(abs(depth), 1e-9))
        return size[0] / 2 + x * pixels, size[1] / 2 - y * pixels, depth


def axes(view: View) -> np.ndarray:
    """Rows of right, up and forward."""
    return _axes(np.subtract(view.target, view.eye))


def _axes(forward: np.ndarray) -> np.ndarray:
    x, y, z = (forward / math.hypot(*forward)).tolist()
    level = math.hypot(x, z)
    right_x, right_z = (-z / level, x / level) if level > 1e-9 else (1.0, 0.0)
    return np.array(
        [(right_x, 0, right_z), (-right_z * y, right_z * x - right_x * z, right_x * y), (x, y, z)]
    )


def depth_range(view: View) -> tuple[float, float]:
    """In metres."""
    return _NEAR * view.distance, _FAR * view.distance


def camera_matrices(view: View, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """World to eye and eye to clip space, for row vectors: GL reads them as they lie in memory."""
    look = _matrices().create_look_at(np.array(view.eye, float), np.array(view.target, float), axes(view)[1])
    return look, _matrices().create_perspective_projection(math.degrees(view.fov), aspect, *depth_range(view))


def sun_matrices(
    sun: np.ndarray, center: np.ndarray, radius: float, texels: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same for a shadow map around `center`. It moves by whole texels, so that shadows do not crawl."""
    frame = _axes(-sun)
    texel = 2 * radius / texels
    center = (frame * (np.round((frame * center).sum(axis=1) / texel) * texel)[:, None]).sum(axis=0)
    look = _matrices().create_look_at(center + sun * radius, center, frame[1])
    return look, _matrices().create_orthogonal_projection(
        -radius, radius, -radius, radius, -radius, 3 * radius
    )


def _matrices() -> Any:
    from pyrr import matrix44

    return matrix44
