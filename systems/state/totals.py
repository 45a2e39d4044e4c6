"""Energy and momenta, summed over a world's dynamic bodies."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...ecs import RigidBody, World
from ...geometry.values.validation import Floats
from ...kernels.vectors import Vec, cross, dot, vec
from ..colliders.disabled import Disabled


@dataclass(frozen=True, eq=False, slots=True)
class Totals:
    """What a closed system conserves, in SI units."""

    kinetic_energy: float
    """In J."""
    potential_energy: float
    """In the settings' gravity alone, and zero at the origin."""
    momentum: Floats
    """In kg·m/s."""
    angular_momentum: Floats
    """About the origin."""

    @property
    def energy(self) -> float:
        """Kinetic and potential."""
        return self.kinetic_energy + self.potential_energy


def totals(world: World) -> Totals:
    """The sums over all dynamic bodies. They are rounded once, so they are the same on every machine."""
    bodies = world.query(RigidBody, without=Disabled)
    body = bodies.where(np.asarray(bodies[RigidBody].kind) == "dynamic")[RigidBody]
    center, momentum = vec(body.world_center), vec(body.momentum)
    weight = np.asarray(body.mass) * np.asarray(body.gravity_scale)
    return Totals(
        math.fsum(body.kinetic_energy),
        0.0 - math.fsum(weight * dot(center, vec(world.settings.gravity))),
        _sum(momentum),
        _sum(cross(center, momentum) + vec(body.angular_momentum)),
    )


def _sum(vectors: Vec) -> Floats:
    return np.array([math.fsum(axis) for axis in vectors])
