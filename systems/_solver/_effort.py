"""Decides which islands need more sub-steps than the rest.

A soft constraint gives by its load ÷ (mass × frequency²), and its frequency goes with the sub-step. So a light
body under a heavy one, a link of a loaded chain or a very small body gives too much for its size, and
doubling the sub-steps cuts that to a quarter. The load is the one measured in the last tick.
"""

from __future__ import annotations

from ...geometry._kernel import inline, kernel, maximum
from ...geometry._vectors import length
from .._bodies import Bodies
from .._islands import label_islands
from ._softness import STIFFNESS
from ._tables import Solver

MOST_EFFORT = 5
"""Doublings of the sub-steps."""

_GIVE = 0.004  # of its thickness: how far a body may sink into another
_HOLD = 0.5  # s that extra effort lasts, so that it does not flicker as a load swings


@inline
def demand(bodies: Bodies, row: int, give: float) -> None:
    """Ask for enough effort for a constraint that gives `give` times what it may at the usual sub-step."""
    state, effort = bodies.state[row], 0
    while give > 1.0 and effort < MOST_EFFORT:
        give, effort = 0.25 * give, effort + 1
    if state.dynamic and effort >= state.effort:
        state.effort, state.effort_left = effort, _HOLD


@kernel
def choose_levels(solver: Solver, substeps: int) -> int:
    """Returns a bit for each level that has bodies."""
    bodies, pairs, islands = solver.bodies, solver.pairs, solver.islands
    if bodies.free_count == bodies.moving_count:
        return 0
    period = bodies.dt / (substeps * STIFFNESS)
    give_per_load, weight = period * period / _GIVE, length(bodies.gravity)
    for i in range(pairs.active_count):
        pair = pairs.pairs[pairs.active[i]]
        load, contact = 0.0, pair.first
        for _ in range(pair.used):
            load, contact = (
                maximum(pairs.contacts[contact].load, maximum(load, weight)),
                pairs.contacts[contact].next,
            )
        if load * give_per_load > pair.thickness:
            for side in range(2):
                demand(bodies, pair.rows[side], load * give_per_load / pair.thickness)
    strained = False
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        state = bodies.state[row]
        if state.effort:
            state.effort_left -= bodies.dt
            if state.effort_left <= 0.0:
                state.effort, state.effort_left = state.effort - 1, _HOLD
        solver.level[row] = state.effort
        strained |= state.effort > 0
    if not strained:
        return 1
    label_islands(islands)
    levels = 0
    for spread in (False, True):  # up to the roots, and then down from them
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            root = islands.root[row]
            solver.level[row if spread else root] = max(solver.level[row], solver.level[root])
            levels |= (spread and bodies.constrained[row]) << solver.level[row]
    return levels
