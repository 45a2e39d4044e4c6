"""Keeps drag, damping and buoyancy from flinging light bodies.

Such a force changes as the body answers it, and on a light body it does so within the tick. Their systems add
the true force, and note here how stiff it is: its rate times the tick, z. The last system of the stage then
divides the body's *net* force by a lag of 1 or more, which makes it the mean force over the tick. A net force
of zero stays zero, so terminal speeds and draughts are exact.

For a free body the lag comes from the solution of the equation of motion along the flow. Where contacts or
joints bear part of the force, or `rk4` follows it through the tick by itself, the lag is exactly 1 until
stability needs more.
"""

from __future__ import annotations

from ...ecs import App, Plugin, Stage, World
from ...ecs._dynamics import free_axes
from ...geometry._kernel import Column, Struct, Tables, formula, inline, kernel, sqrt
from ...geometry._vectors import ZERO, Vec, dot, length, reciprocal
from .._bodies import Bodies
from .._simulation import simulation, simulation_of

_SAFE = 0.5  # a z below which an explicit step neither overshoots nor rings


class Stiffness(Struct):
    """All zero between force passes."""

    noted: bool
    linear_lag: float  # what viscous damping adds to the lag
    angular_lag: float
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


def _make(world: World) -> Stiffnesses:
    return Stiffnesses(bodies=simulation_of(world).bodies, _noted=False, _staged=False)


def stiffnesses(world: World) -> Stiffnesses:
    """For a system that is about to note some."""
    tables = world._cache(_make)
    if not tables._noted:
        vars(tables)["_noted"] = True
        if len(tables.of) < len(world._slots.ids):
            tables.reserve(len(world._slots.ids), "of")
        if tables._staged != (world.settings.integrator == "rk4"):
            tables.staged = tables._staged = not tables._staged
    return tables


class StiffnessPlugin(Plugin):
    """It goes after the plugins whose systems note stiffness."""

    def build(self, app: App) -> None:
        app.add_system(Stage.DRAG, average_stiff_forces, last=True)


def average_stiff_forces(world: World) -> None:
    """F /= lag and τ /= lag, for the bodies that feel drag, damping or buoyancy."""
    tables = world._cache(_make)
    if tables._noted:
        vars(tables)["_noted"] = False
        simulation(world)
        apply_lags(tables)


@formula
def takes_one_step(tables: Stiffnesses, row: int) -> bool:
    """Whether the accumulated force alone decides the body's next velocity."""
    return (tables.staged | tables.bodies.constrained[row]) == 0


@inline
def _mean_force(tables: Stiffnesses, row: int, coupling: float) -> Vec:
    bodies, z = tables.bodies, tables.of[row]
    force = bodies.force[row]
    # Under u̇ = g − K u², a body nears its terminal speed at the rate λ = √(K g). This is (λ h)².
    driving = length((force - z.air_drag) * free_axes(bodies.locks[row])) * bodies.inverse_mass[row]
    settling = z.quadratic * driving * bodies.dt
    stable = 1.0 + z.linear_lag + max(z.linear + sqrt(settling) + coupling - _SAFE, 0.0)
    if not takes_one_step(tables, row):
        return force * (1.0 / stable)
    # The solution is Δu = (g − K u²) h / (λ h coth λ h + K u h), and the root stands in for λ h coth λ h.
    along = z.linear_lag + sqrt(1.0 + settling * (2 / 3)) + z.air
    across = along - 0.5 * z.air / (
        1.0 + z.air
    )  # a push across the flow turns it, and changes drag half as much
    along, across = 1.0 / max(along, stable), 1.0 / max(across, stable)
    share = dot(force, z.air_drag) * reciprocal(dot(z.air_drag, z.air_drag))
    return force * across + z.air_drag * (share * (along - across))


@kernel
def apply_lags(tables: Stiffnesses) -> None:
    bodies = tables.bodies
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        z = tables.of[row]
        if z.noted:
            coupling = sqrt(z.linear * z.lever) if z.lever > 0.0 else 0.0
            bodies.force[row] = _mean_force(tables, row, coupling)
            lag = 1.0 + z.angular_lag + max(z.angular + coupling - _SAFE, 0.0)
            if lag > 1.0:
                bodies.torque[row] = bodies.torque[row] / lag
            z.linear_lag = z.angular_lag = z.linear = z.angular = z.lever = z.quadratic = z.air = 0.0
            z.noted, z.air_drag = False, ZERO
