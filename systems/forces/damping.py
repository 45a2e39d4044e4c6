"""Viscous friction: a body's `linear_damping` and `angular_damping`."""

from __future__ import annotations

from ...ecs import App, Plugin, RigidBody, Stage, World
from ...kernels import Column, formula, inline, kernel, subroutine
from ...kernels.elementary_functions import exp, polynomial
from ..state.simulation import simulation
from .binding import ComponentTables
from .implicit_drag import Stiffnesses, find_drag_factors, stiffnesses, takes_one_step

# z / (1 − e^(−z)) − z / 2 in powers of z², whose coefficients are Bernoulli's numbers over factorials.
_SERIES = (1.0, 1 / 12, -1 / 720, 1 / 30240, -1 / 1209600, 1 / 47900160)
_SERIES_LIMIT = 0.25  # it is exact to rounding below this, where the closed form cancels


class DampingPlugin(Plugin):
    def build(self, app: App) -> None:
        app.add_system(Stage.DRAG, damping, last=True)
        app.use_kernels(
            add_damping, find_drag_factors, when=lambda world: world.storage.scratch(_Census).any_damped()
        )


class Dampers(ComponentTables):
    linear_damping: Column[float]
    angular_damping: Column[float]


class _Census:
    """Whether any body is damped, so that a world with none pays nothing."""

    def __init__(self, world: World) -> None:
        self._store = world.storage.store(RigidBody)
        self._revision, self._found = -1, False

    def any_damped(self) -> bool:
        store = self._store
        if self._revision != store.revision:
            self._revision = store.revision
            self._found = bool(
                store.columns["linear_damping"].any() or store.columns["angular_damping"].any()
            )
        return self._found


def damping(world: World) -> None:
    """F −= c P and τ −= c L, with the factor that makes each decay exactly as e^(−ct)."""
    if world.storage.scratch(_Census).any_damped():
        simulation(world)
        add_damping(Dampers.of(world, RigidBody), stiffnesses(world))


@formula
def _series(z: float) -> float:
    return 0.5 * z + polynomial(z * z, _SERIES)


@subroutine
def _exact_factor(z: float) -> float:
    return _series(z) if z < _SERIES_LIMIT else z / (1.0 - exp(-z))


@inline
def _factor(tables: Stiffnesses, row: int, rate: float) -> float:
    z = rate * tables.bodies.dt
    return _exact_factor(z) if takes_one_step(tables, row) else max(z, 1.0)


@kernel
def add_damping(dampers: Dampers, tables: Stiffnesses) -> None:
    bodies = dampers.bodies
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        linear, angular, z = dampers.linear_damping[row], dampers.angular_damping[row], tables.of[row]
        if linear > 0.0:
            bodies.force[row] -= bodies.momentum[row] * linear
            z.noted, z.viscous_linear = True, _factor(tables, row, linear) - 1.0
        if angular > 0.0:
            bodies.torque[row] -= bodies.angular_momentum[row] * angular
            z.noted, z.viscous_angular = True, _factor(tables, row, angular) - 1.0
