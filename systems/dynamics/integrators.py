"""The systems that run whichever integrator the settings name."""

from __future__ import annotations

import numpy as np

from ...ecs import App, ForceAccumulator, StateDerivative, World
from ...ecs.schedule import FORCE_PASS
from ..state.simulation import MANY_BODIES, simulation, simulation_of
from .runge_kutta import Stages, begin_stages, take_stage
from .symplectic import Leap, leap

_RK4 = ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0))  # each stage's weight, and where in the tick the next lies


class Integrator:
    def __init__(self, app: App) -> None:
        self._app = app
        bodies = simulation_of(app.world).bodies
        self._leap, self._stages = Leap(bodies=bodies), Stages(bodies=bodies)
        self._one_tick_forces: dict[str, np.ndarray] = {}

    def drift(self, world: World) -> None:
        """The first half step of `symplectic`, after which forces see the middle of the tick."""
        if world.settings.integrator == "symplectic":
            self._coast(world, False, 0.5)
            world.storage.time_offset = 0.5 * world.dt

    def hold_forces(self, world: World) -> None:
        """Remember the one-tick forces, which hold in all four passes of `rk4`."""
        if world.settings.integrator == "rk4":
            self._one_tick_forces = _copy(world, ForceAccumulator)

    def integrate(self, world: World) -> None:
        """Move the bodies that touch nothing, and the kinematic ones, from their `StateDerivative`."""
        method = world.settings.integrator
        if method in ("symplectic", "semi_implicit"):
            self._coast(world, True, 0.5 if method == "symplectic" else 1.0)
        else:
            self._stages.reserve(len(simulation(world).bodies.ids), "start", "total")
            begin_stages(self._stages)
            if method == "rk4":
                self._runge_kutta(world)
            else:
                take_stage(self._stages, 1.0, world.dt, True)
        world.storage.time_offset = 0.0

    def _coast(self, world: World, kick: bool, fraction: float) -> None:
        step, bodies = self._leap, simulation(world).bodies
        if count := bodies.free_count:
            step.kick, step.h = kick, fraction * world.dt
            bodies.thread_pool.run(leap, step, count > MANY_BODIES)

    def _runge_kutta(self, world: World) -> None:
        at_start = _copy(world, StateDerivative)  # which the solver uses for the bodies that touch
        for weight, fraction in _RK4:
            take_stage(self._stages, weight, fraction * world.dt, False)
            _paste(world, ForceAccumulator, self._one_tick_forces)
            world.storage.time_offset = fraction * world.dt
            self._app.run_stages(FORCE_PASS)
            self._stages.reserve(len(simulation(world).bodies.ids), "start", "total")
        take_stage(self._stages, 1 / 6, world.dt, True)
        _paste(world, StateDerivative, at_start)


def _copy(world: World, kind: type) -> dict[str, np.ndarray]:
    return {
        name: column[: world.storage.slots.used].copy()
        for name, column in world.storage.columns(kind).items()
    }


def _paste(world: World, kind: type, columns: dict[str, np.ndarray]) -> None:
    store = world.storage.store(kind)
    for name, saved in columns.items():
        store.columns[name][: len(saved)] = saved
        store.columns[name][np.flatnonzero(~store.present[: len(saved)])] = 0
