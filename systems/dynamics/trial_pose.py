"""The trial pose at which the force pass sees the bodies.

Forces that are taken at x + v h/2 and then held through the tick give x₁ = x₀ + v₀ h + F h² / 2m and
v₁ = v₀ + F h / m. That is the leapfrog (drift, kick, drift), whether the integrator or the solver takes the
step.
"""

from __future__ import annotations

from typing import Any

from ...kernels import Column, Tables, any_lane, formula, inline, kernel, local, select
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import Quat, Vec
from ..state.bodies import (
    Bodies,
    angular_velocity_of,
    batches,
    eight,
    in_solver,
    move,
    start_pose,
    velocity_of,
)
from .coasting import is_turn_locked, keep_locked_spin, turned_freely


class TrialPoses(Tables):
    bodies: Bodies
    solver_only: bool  # the free bodies stay where the integrator has them
    h: float  # s into the tick
    rotation: Column[Quat]  # by row: at which the derivative was taken


@formula
def _is_chosen(trial: TrialPoses, rows: Any) -> Any:
    return in_solver(trial.bodies, rows) | ~trial.solver_only


@formula
def _move_chosen(bodies: Bodies, rows: Any, chosen: Any, h: float, rotation: Quat) -> None:
    now = bodies.position[rows], bodies.rotation[rows]
    bodies.previous_position[rows], bodies.previous_rotation[rows] = select(
        chosen, now, start_pose(bodies, rows)
    )
    move(bodies, rows, velocity_of(bodies, rows) * select(chosen, h, 0.0), select(chosen, rotation, now[1]))


@formula
def _spin_if_locked(bodies: Bodies, rows: Any) -> Vec:
    return select(
        is_turn_locked(bodies, rows), angular_velocity_of(bodies, rows), bodies.angular_momentum[rows]
    )


@inline
def _drift(trial: TrialPoses, rows: Any) -> None:
    bodies, chosen = trial.bodies, _is_chosen(trial, rows)
    locked = any_lane(is_turn_locked(bodies, rows))
    conserved = _spin_if_locked(bodies, rows) if locked else bodies.angular_momentum[rows]
    rotation = turned_freely(bodies, rows, bodies.rotation[rows], conserved, trial.h)
    _move_chosen(bodies, rows, chosen, trial.h, rotation)
    if locked:
        keep_locked_spin(bodies, rows, conserved, chosen)


@kernel
def drift_bodies(trial: TrialPoses, worker: int) -> None:
    work, bodies = local(WorkRange), trial.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.moving_count), 8):
        for batch in range(work.start, work.stop):
            _drift(trial, eight(bodies.moving, batch))


@formula
def _restore(trial: TrialPoses, rows: Any, drifted: bool) -> Any:
    """A pose that the game has set since has no start pose, so it stays."""
    bodies, chosen = trial.bodies, _is_chosen(trial, rows) & drifted
    now = bodies.position[rows], bodies.rotation[rows]
    trial.rotation[rows] = now[1]
    bodies.position[rows], bodies.rotation[rows] = select(chosen, start_pose(bodies, rows), now)
    return chosen


@kernel
def restore_bodies(trial: TrialPoses, drifted: bool) -> None:
    bodies = trial.bodies
    for batch in range(batches(bodies.moving_count)):
        rows = eight(bodies.moving, batch)
        if any_lane(is_turn_locked(bodies, rows)):
            spin = _spin_if_locked(bodies, rows)
            keep_locked_spin(bodies, rows, spin, _restore(trial, rows, drifted))
        else:
            _restore(trial, rows, drifted)
