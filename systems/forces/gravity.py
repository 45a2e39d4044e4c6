"""Uniform gravity."""

from __future__ import annotations

from ...ecs import World
from ...kernels import kernel
from ..state.bodies import Bodies
from ..state.simulation import simulation


def gravity(world: World) -> None:
    """F += m g, times each body's `gravity_scale`."""
    add_weight(simulation(world).bodies)


@kernel
def add_weight(bodies: Bodies) -> None:
    g = bodies.gravity
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        bodies.force[row] += g * (bodies.mass[row] * bodies.gravity_scale[row])
