"""Sums the torques of forces that act at a point, and clears the accumulators once they have been used."""

from __future__ import annotations

from ...ecs import World
from ...kernels import kernel
from ...kernels.vectors import ZERO, Mat, cross, matrix, transposed
from ..state.bodies import Bodies
from ..state.changes import clear_accumulator
from ..state.simulation import simulation


def sum_torques(world: World) -> None:
    """τ += Σ r × F, and forces given in the body's frame are turned into the world's."""
    add_torques(simulation(world).bodies)


def clear_forces(world: World) -> None:
    clear_accumulators(simulation(world).bodies)


@kernel
def add_torques(bodies: Bodies) -> None:
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if bodies.turning[row]:
            # With r = R r₀, Σ r × F = Σₖ (R eₖ) × (Σ r₀ₖ F): nine numbers hold any number of forces.
            r, leverage = matrix(bodies.rotation[row]), bodies.leverage[row]
            axes = transposed(r)
            moment = cross(axes.x, leverage.x) + cross(axes.y, leverage.y) + cross(axes.z, leverage.z)
            bodies.force[row] += r * bodies.body_force[row]
            bodies.torque[row] += r * bodies.body_torque[row] + moment
            bodies.body_force[row], bodies.body_torque[row] = ZERO, ZERO
            bodies.leverage[row], bodies.turning[row] = Mat(ZERO, ZERO, ZERO), False


@kernel
def clear_accumulators(bodies: Bodies) -> None:
    for i in range(bodies.moving_count):
        row = bodies.moving[i]
        clear_accumulator(bodies, row)
        bodies.spin_is_asked[row] = False
