"""Integrators that a game adds by name, as functions of arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, get_args

import numpy as np

from ...ecs import InvalidValueError, Settings, World
from ...ecs.body.dynamics import allowed_angular_momentum
from ...geometry.values.validation import Floats
from ...kernels.vectors import as_array, normalized, quat, rotate, vec
from ..state.simulation import simulation

Step: TypeAlias = Callable[[Floats, Floats, Callable[[Floats, float], Floats], float], Any]

INTEGRATORS: dict[str, Step] = {}
_BUILT_IN = get_args(Settings.ecs_fields["integrator"].hint)
_X, _Q, _P, _L = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)


def add_integrator(name: str, step: Step) -> None:
    """Let `settings.integrator` name `step(state, rate, derivative, h)`, which returns the next state.

    `state` has a row (x, q, P, L) of 13 numbers for each free body, and `rate` is its Ṡ. `derivative(state,
    t)` runs the force pass for another state, t seconds into the tick.
    """
    if not isinstance(name, str) or name in _BUILT_IN:
        raise ValueError(f"an integrator needs a name other than {', '.join(_BUILT_IN)}, not {name!r}")
    if not callable(step):
        raise TypeError(f"an integrator is a function, not {step!r}")
    INTEGRATORS[name] = step
    Settings.ecs_fields["integrator"].add_choice(name)


def step_with(step: Step, world: World, force_pass: Callable[[float], None]) -> None:
    bodies = simulation(world).bodies
    rows, solved = np.array(bodies.free[: bodies.free_count]), bodies.free_count < bodies.moving_count

    def offset(rotation: Floats) -> Floats:
        return as_array(rotate(quat(rotation), vec(bodies.center[rows])))

    def place(state: Any) -> None:
        state = np.asarray(state, float)
        if state.shape != start.shape or not np.isfinite(state).all():
            reason = f"{world.settings.integrator} must give {len(rows)}×13 finite numbers"
            raise InvalidValueError(reason, "Settings", "integrator")
        rotation = normalized(quat(state[:, _Q]))
        frame, moments = rotation * quat(bodies.axes[rows]), vec(bodies.inverse_moments[rows])
        allowed = allowed_angular_momentum(frame, moments, bodies.locks[rows], vec(state[:, _L]))
        bodies.rotation[rows], bodies.position[rows] = (
            as_array(rotation),
            state[:, _X] - offset(as_array(rotation)),
        )
        bodies.momentum[rows], bodies.angular_momentum[rows] = state[:, _P], as_array(allowed)

    def rate() -> Floats:
        columns = bodies.rate_of_position, bodies.rate_of_rotation, bodies.net_force, bodies.net_torque
        return np.hstack([column[rows] for column in columns])

    def derivative(state: Floats, t: float) -> Floats:
        place(state)
        force_pass(t / world.dt)
        return rate()

    rotation = bodies.rotation[rows]
    start = np.hstack(
        [
            bodies.position[rows] + offset(rotation),
            rotation,
            bodies.momentum[rows],
            bodies.angular_momentum[rows],
        ]
    )
    end = step(start.copy(), rate(), derivative, world.dt)
    place(end)
    if solved:  # the solver's bodies take their forces at mid-tick
        derivative(0.5 * (start + end), 0.5 * world.dt)
        place(end)
