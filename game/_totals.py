"""Energy and momenta, summed over a world's dynamic bodies."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..ecs import RigidBody, World
from ..geometry._vectors import as_array, cross, dot, vec


class Totals(NamedTuple):
    kinetic_energy: float  # J
    potential_energy: float  # J, in the settings' gravity, zero at the origin
    momentum: list[float]  # kg·m/s
    angular_momentum: list[float]  # about the origin, kg·m²/s


def totals(world: World) -> Totals:
    """Sums are exact, so they are the same on every machine."""
    bodies = world.query(RigidBody)
    body = bodies.where(np.asarray(bodies[RigidBody].kind) == "dynamic")[RigidBody]
    center, momentum = vec(body.world_center), vec(body.momentum)
    weight = np.asarray(body.mass) * np.asarray(body.gravity_scale)
    turning = as_array(cross(center, momentum) + vec(body.angular_momentum))
    return Totals(
        math.fsum(body.kinetic_energy),
        0.0 - math.fsum(weight * dot(center, vec(world.settings.gravity))),
        [math.fsum(axis) for axis in np.asarray(body.momentum).T],
        [math.fsum(axis) for axis in turning.T],
    )
