"""Keeps drag, damping and buoyancy from flinging light bodies.

Such a force changes as the body answers it, and on a light body it does so within the tick. Their systems add
the true force, and note here how stiff it is: its rate times the tick, z. The last system of the stage turns
that into an implicit drag factor of 1 or more, by which the body answers every force more slowly: factor × m
Δv = F h + λ. That is a linearly implicit step. Where nothing accelerates it changes nothing, so terminal
speeds, draughts and the loads λ of contacts and joints are exact.

`derivative` divides a free body's net force by the factor, and the solver multiplies its bodies' masses by
it. The factor comes from the solution of the equation of motion along the flow. Where the integrator follows
the force through the tick by itself, as `rk4` does, the factor is exactly 1 until stability needs more.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ecs import App, Plugin, Stage, World
from ...ecs.body.dynamics import free_axes
from ...kernels import (
    WIDTH,
    Column,
    Struct,
    Tables,
    any_lane,
    as_bytes,
    formula,
    kernel,
    maximum,
    select,
    sqrt,
)
from ...kernels.vectors import ZERO, Vec, length, rotate, unit
from ..state.bodies import Bodies, batches, clear_drag_factors, eight
from ..state.simulation import ONE_PASS_INTEGRATORS, simulation, simulation_of

_SAFE = 0.5  # a z below which an explicit step neither overshoots nor rings


class Stiffness(Struct):
    """All zero between force passes."""

    noted: bool
    viscous_linear: float  # what viscous damping adds to the factor
    viscous_angular: float
    linear: float  # z of air and water on translation
    angular: float  # and on rotation
    lever: float  # the share of `angular` that comes from forces off the centre, and couples the two
    quadratic: float  # K h, where drag decelerates by K u²; in s/m
    air: float  # the share of `linear` that is drag in air
    air_drag: Vec  # N; only its direction matters


class Stiffnesses(Tables):
    bodies: Bodies
    of: Column[Stiffness]  # by row
    staged: bool  # the integrator evaluates forces through the tick
    _staged: bool  # a copy that Python reads faster
    _noted: bool  # some system has run in this pass


def _make(world: World) -> Stiffnesses:
    tables = Stiffnesses(bodies=simulation_of(world).bodies, _noted=False, _staged=False)

    def clear() -> None:
        """A tick may have been stopped within a force pass."""
        as_bytes(np.asarray(tables.of))[:], tables._noted = 0, False

    simulation_of(world).after_restore.append(clear)
    return tables


def stiffnesses(world: World) -> Stiffnesses:
    """For a system that is about to note some."""
    tables = world.storage.scratch(_make)
    if not tables._noted:
        tables._noted = True
        if len(tables.of) < len(world.storage.slots.ids):
            tables.reserve(len(world.storage.slots.ids), "of")
        if tables._staged != (world.settings.integrator not in ONE_PASS_INTEGRATORS):
            tables.staged = tables._staged = not tables._staged
    return tables


class StiffnessPlugin(Plugin):
    """It goes after the plugins whose systems note stiffness."""

    def build(self, app: App) -> None:
        app.add_system(Stage.DRAG, average_stiff_forces, last=True)


def average_stiff_forces(world: World) -> None:
    """Find the factor of each body that feels drag, damping or buoyancy."""
    tables = world.storage.scratch(_make)
    if tables._noted:
        tables._noted = False
        simulation(world).use_drag_factors(True)
        find_drag_factors(tables)


@formula
def takes_one_step(tables: Stiffnesses, row: Any) -> Any:
    """Whether one force pass decides the body's next velocity."""
    return tables.bodies.constrained[row] | ~tables.staged


@formula
def _noted(tables: Stiffnesses, rows: Any) -> Any:
    return tables.of[rows].noted


@formula
def _set_factors(tables: Stiffnesses, rows: Any) -> None:
    """With nothing noted the factors are 1, so the other lanes come to no harm."""
    bodies, z = tables.bodies, tables.of[rows]
    factors, coupling, viscous = bodies.drag_factors[rows], sqrt(z.linear * z.lever), z.viscous_linear
    others = bodies.force[rows] + rotate(bodies.rotation[rows], bodies.body_force[rows]) - z.air_drag
    # Under u̇ = g − K u², a body nears its terminal speed at the rate λ = √(K g). This is (λ h)².
    driving = length(others * free_axes(bodies.locks[rows])) * bodies.inverse_mass[rows]
    settling = z.quadratic * driving * bodies.dt
    stable = 1.0 + viscous + maximum(z.linear + sqrt(settling) + coupling - _SAFE, 0.0)
    # The solution is Δu = (g − K u²) h / (λ h coth λ h + K u h), and the root stands in for λ h coth λ h.
    along = viscous + sqrt(1.0 + settling * (2 / 3)) + z.air
    # A push across the flow changes the drag half as much. The solver's masses have no direction.
    across = along - select(bodies.constrained[rows], 0.0, 0.5 * z.air / (1.0 + z.air))
    exact = takes_one_step(tables, rows)
    along, across = (1.0 / select(exact, maximum(factor, stable), stable) for factor in (along, across))
    factors.linear, factors.flow = 1.0 - across, unit(z.air_drag) * sqrt(maximum(across - along, 0.0))
    factors.angular = 1.0 - 1.0 / (1.0 + z.viscous_angular + maximum(z.angular + coupling - _SAFE, 0.0))


@kernel
def find_drag_factors(tables: Stiffnesses) -> None:
    bodies = tables.bodies
    for batch in range(batches(bodies.awake_count)):
        rows = eight(bodies.awake, batch)
        if not any_lane(_noted(tables, rows)):
            clear_drag_factors(bodies, rows)
            continue
        _set_factors(tables, rows)
        for i in range(batch * WIDTH, (batch + 1) * WIDTH):
            z = tables.of[bodies.awake[i]]
            z.viscous_linear = z.viscous_angular = z.linear = z.angular = z.lever = z.quadratic = z.air = 0.0
            z.noted, z.air_drag = False, ZERO
