"""The systems that run whichever integrator the settings name."""

from __future__ import annotations

import numpy as np

from ...ecs import App, ForceAccumulator, World
from ...ecs.schedule import FORCE_PASS
from ..state.simulation import MANY_BODIES, ONE_PASS_INTEGRATORS, simulation, simulation_of
from .custom_integrators import INTEGRATORS, step_with
from .runge_kutta import Stages, begin_stages, take_stage
from .symplectic import Leap, leap
from .trial_pose import TrialPoses, drift_bodies, restore_bodies

_RK4 = ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0))  # each stage's weight, and where in the tick the next lies
_FIRST_DRIFT = {"symplectic": 0.5, "semi_implicit": 0.0}  # of a tick


class Integrator:
    def __init__(self, app: App) -> None:
        self._app, self._bodies = app, simulation_of(app.world).bodies
        self._trial = TrialPoses(bodies=self._bodies)
        self._leap, self._stages = Leap(trial=self._trial), Stages(bodies=self._bodies)
        self._drifted, self._room = False, 0
        self._one_tick_forces: dict[str, np.ndarray] = {}

    def drift(self, world: World) -> None:
        """Show the force pass the middle of the tick.

        Other integrators take their free bodies from the start.
        """
        method = world.settings.integrator
        if method == "symplectic":
            world.storage.time_offset = 0.5 * world.dt
        if method in ONE_PASS_INTEGRATORS:
            self._drift(world, 0.5, solver_only=method != "symplectic")

    def hold_forces(self, world: World) -> None:
        """Remember the one-tick forces, which hold in every force pass of the tick."""
        if world.settings.integrator not in ONE_PASS_INTEGRATORS:
            self._one_tick_forces = {
                name: column[: world.storage.slots.used].copy()
                for name, column in world.storage.columns(ForceAccumulator).items()
            }

    def undo_drift(self, world: World) -> None:
        """Put the bodies back where the tick began."""
        if simulation(world).bodies.moving_count:
            if self._room != (room := len(world.storage.slots.ids)):
                self._room = room
                self._trial.reserve(room, "rotation", "drifted")
            restore_bodies(self._trial, self._drifted)
        self._drifted, world.storage.time_offset = False, 0.0

    def integrate(self, world: World) -> None:
        """Take the free and kinematic bodies through the whole tick from their `StateDerivative`."""
        method, bodies = world.settings.integrator, simulation(world).bodies
        if method in _FIRST_DRIFT:
            if count := bodies.free_count:
                self._leap.first_drift = _FIRST_DRIFT[method] * world.dt
                bodies.thread_pool.run(leap, self._leap, count > MANY_BODIES)
        elif method in INTEGRATORS:
            step_with(INTEGRATORS[method], world, lambda fraction: self._force_pass(world, fraction))
        else:
            self._stages.reserve(len(bodies.ids), "start", "total")
            self._stages.splits_fast_turns = method == "rk4"
            begin_stages(self._stages)
            for weight, fraction in _RK4 if method == "rk4" else ():
                take_stage(self._stages, weight, fraction * world.dt, False)
                self._force_pass(world, fraction)
                self._stages.reserve(len(bodies.ids), "start", "total")
            take_stage(self._stages, 1 / 6 if method == "rk4" else 1.0, world.dt, True)

    def _drift(self, world: World, fraction: float, *, solver_only: bool) -> None:
        trial, bodies = self._trial, simulation(world).bodies
        if count := bodies.moving_count:
            trial.h, trial.solver_only, self._drifted = fraction * world.dt, solver_only, True
            bodies.thread_pool.run(drift_bodies, trial, count > MANY_BODIES)

    def _force_pass(self, world: World, fraction: float) -> None:
        """One more, so far into the tick. The free bodies are already there."""
        store = world.storage.store(ForceAccumulator)
        for name, saved in self._one_tick_forces.items():
            store.columns[name][: len(saved)] = saved
            store.columns[name][np.flatnonzero(~store.present[: len(saved)])] = 0
        self._drift(world, fraction, solver_only=True)
        world.storage.time_offset = fraction * world.dt
        self._app.run_stages(FORCE_PASS)
        self.undo_drift(world)
