"""Ṡ of the present state, without a step."""

from __future__ import annotations

from ...ecs import App, Stage, StateDerivative
from ..state.simulation import simulation_of

_UP_TO_TORQUE = (Stage.COLLISION, Stage.FORCES, Stage.DRAG, Stage.TORQUE)
_DERIVATIVE = (Stage.DERIVATIVE,)


def evaluate_derivative(app: App) -> None:
    """Fill each awake body's `StateDerivative` from the state as it stands, which stays as it is."""
    sim, storage, before = simulation_of(app.world), app.world.storage, app.snapshot()
    try:
        app.run_stages(_UP_TO_TORQUE)
        sim.use_drag_factors(False)
        app.run_stages(_DERIVATIVE)
        columns = {name: column.copy() for name, column in storage.columns(StateDerivative).items()}
    finally:
        app.restore(before)
    for name, column in columns.items():
        storage.columns(StateDerivative)[name][: len(column)] = column
