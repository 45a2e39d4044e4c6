"""Draws how a body turns: L, ω, and the polhode that ω traces on the energy ellipsoid."""

from __future__ import annotations

import math

import numpy as np

from ....ecs import Entity, RigidBody, Transform
from ....kernels.vectors import as_array, quat, rotate, unrotate, vec
from .frame import Lines, lines
from .poses import Poses, radii, slot

L_COLOR, OMEGA_COLOR = "gold", "sky"
_CIRCLE = np.linspace(0, 2 * np.pi, 97)
_HALF_SIZE_SPIN = 0.25  # rad/s at which the figure has half its full size: it shrinks as a body is tamed
_LONGEST_ELLIPSOID = 2.5  # times the polhode's reach; a longer one, as of a rod, would only be clutter


def polhode(moments: np.ndarray, spin: np.ndarray) -> np.ndarray:
    """The closed path of ω in the principal frame of a free body, whose `moments` ascend.

    It is where the ellipsoids Σ I ω² = 2E and Σ I² ω² = L² meet. Seen along the axis that it circles, it
    is an ellipse.
    """
    energy = moments * spin * spin
    # It circles the axis of the greatest moment if L² > 2E I₂, and otherwise that of the least.
    axis, other = (2, 0) if (energy * (moments - moments[1])).sum() > 0 else (0, 2)
    gaps = np.abs(moments - moments[axis])
    if gaps[1] <= 1e-9 * moments[2]:  # nothing sets the axes apart, so ω stays where it is
        return np.tile(spin, (len(_CIRCLE), 1))
    share = (energy * gaps).sum()
    path = np.zeros((len(_CIRCLE), 3))
    path[:, other] = math.sqrt(share / (moments[other] * gaps[other])) * np.cos(_CIRCLE)
    path[:, 1] = math.sqrt(share / (moments[1] * gaps[1])) * np.sin(_CIRCLE)
    rest = np.maximum(energy.sum() - (moments * path * path).sum(axis=1), 0)
    path[:, axis] = np.copysign(np.sqrt(rest / moments[axis]), spin[axis])
    return path


class SpinFigure:
    """The figure of one body, on a scale that stays constant while no torque acts."""

    def __init__(self, entity: Entity, poses: Poses) -> None:
        body, row = entity[RigidBody], slot(entity)
        columns = entity.world.storage.columns(RigidBody)
        axes = quat(columns["_axes"][row])
        momentum = as_array(unrotate(quat(entity[Transform].rotation) * axes, vec(body.angular_momentum)))
        self._frame = quat(poses.rotation[row]) * axes
        self._moments = 1 / columns["_inverse_moments"][row]
        self._spin = momentum / self._moments
        self._path = polhode(self._moments, self._spin)
        self._fastest = math.sqrt((self._path * self._path).sum(axis=1).max())
        radius = min(radii(entity.world, np.array([row]))[0], 1e6)
        self._scale = 0.9 * radius / (self._fastest + _HALF_SIZE_SPIN)
        self.center = poses.points(row, body.center_of_mass)
        self.omega = self._placed(self._spin)
        """The tip of ω's arrow."""
        stretch = 1.3 * self._fastest / (math.hypot(*momentum) or 1)
        self.momentum = self.center + np.asarray(body.angular_momentum) * stretch * self._scale
        """The tip of L's."""
        self.still = self._fastest < 0.1 * _HALF_SIZE_SPIN

    def polhode_lines(self) -> list[Lines]:
        path = self._placed(self._path)
        drawn = [lines(path[:-1], path[1:], "rose", 3), lines(self.omega, self.omega, "white", 9)]
        reach = np.sqrt((self._moments * self._spin * self._spin).sum() / self._moments)
        if reach[0] < _LONGEST_ELLIPSOID * self._fastest:
            circle = np.stack([np.cos(_CIRCLE), np.sin(_CIRCLE), 0 * _CIRCLE], axis=1)
            for shift in range(3):
                ring = self._placed(np.roll(circle, shift, axis=1) * reach)
                drawn.insert(0, lines(ring[:-1], ring[1:], "white", 1, 0.16))
        return drawn

    def _placed(self, spin: np.ndarray) -> np.ndarray:
        return self.center + as_array(rotate(self._frame, vec(spin))) * self._scale
