"""The trial pose at which the force pass sees the bodies.

Forces that are taken at x + v h/2 and then held through the tick give x₁ = x₀ + v₀ h + F h² / 2m and
v₁ = v₀ + F h / m. That is the leapfrog (drift, kick, drift), whether the integrator or the solver takes the
step.
"""

from __future__ import annotations

from typing import Any

from ...kernels import WIDTH, Column, Tables, any_lane, formula, inline, kernel, local, select
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import ZERO, Quat, Vec, dot, imaginary
from ..state.bodies import (
    Bodies,
    angular_velocity_of,
    batches,
    eight,
    in_solver,
    move,
    velocity_of,
)
from .torque_free import is_turn_locked, keep_locked_spin, turned_freely


class TrialPoses(Tables):
    bodies: Bodies
    solver_only: bool  # the free bodies stay where the integrator has them
    h: float  # s into the tick
    rotation: Column[Quat]  # by row: at which the derivative was taken
    drifted: Column[bool]  # by row: that was half a tick of free turning from where it now is


@formula
def _is_chosen(trial: TrialPoses, rows: Any) -> Any:
    return in_solver(trial.bodies, rows) | ~trial.solver_only


@formula
def _move_chosen(bodies: Bodies, rows: Any, chosen: Any, h: float, rotation: Quat) -> None:
    move(
        bodies,
        rows,
        velocity_of(bodies, rows) * select(chosen, h, 0.0),
        select(chosen, rotation, bodies.rotation[rows]),
    )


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
            for i in range(batch * WIDTH, (batch + 1) * WIDTH):
                row = bodies.moving[i]
                if _is_chosen(trial, row):
                    bodies.previous_position[row] = bodies.position[row]
                    bodies.previous_rotation[row] = bodies.rotation[row]
            _drift(trial, eight(bodies.moving, batch))


@kernel
def restore_bodies(trial: TrialPoses, drifted: bool) -> None:
    bodies = trial.bodies
    for i in range(bodies.moving_count):
        row = bodies.moving[i]
        trial.rotation[row], start = bodies.rotation[row], bodies.previous_rotation[row]
        # A pose that the game has set since has no start pose, so it stays.
        undone = (
            drifted
            and _is_chosen(trial, row)
            and (start.w != 0.0 or dot(imaginary(start), imaginary(start)) > 0.0)
        )
        trial.drifted[row] = undone
        if undone:
            spin = angular_velocity_of(bodies, row) if is_turn_locked(bodies, row) else ZERO
            bodies.position[row], bodies.rotation[row] = bodies.previous_position[row], start
            if is_turn_locked(bodies, row):
                keep_locked_spin(bodies, row, spin, undone)
