"""Chooses each island's sub-step level.

A soft constraint's error is its load ÷ (mass × frequency²), and the sub-step sets its frequency. So a light
body under a heavy one, a link of a loaded chain, or a very small body has too large an error for its size.
Each level takes about √2 times the sub-steps, and halves the error. The load is the last tick's.
"""

from __future__ import annotations

from ....kernels import inline, kernel, maximum, minimum, subroutine
from ....kernels.vectors import dot, length, rotate, unit
from ...state.bodies import Bodies
from ...state.islands import label_islands
from ...state.pairs import Pair
from .softness import ALLOWED_ERROR, STIFFNESS
from .tables import PILED, Solver

MAX_LEVEL = 10

_LEAST_LOAD = 10.0  # g: two loose bodies are ready for this before it is measured, which suits small ones
_HOLD_GROWTH = 3.0  # a level outlasts its need by this many times as long, so an impact's soon ends,
_HOLD = 0.5  # s: but by no more than this,
_MARGIN = 1.6  # and it counts as needed until the load falls this far below its threshold
_FALL = 0.05  # s for each further level on the way down
_IN_PILE = 0.2  # piled mechanisms may sink 5 times as far: their sub-steps cost that much more
_BUCKLING = 1.5  # a column stands while relative error × (height / width)² is below 2


@inline
def substeps_at(level: int, usual: int) -> int:
    return (usual * (3 if level % 2 else 2) << level // 2) + 1 >> 1


@inline
def level_for(error: float) -> int:
    level = 0
    while error > 1 << level and level < MAX_LEVEL:
        level += 1
    return level


@inline
def request_substeps(bodies: Bodies, row: int, error: float) -> None:
    """Raise the level for a constraint whose error at the usual sub-step is `error` times the allowed."""
    state = bodies.state[row]
    if state.dynamic and _MARGIN * error > maximum(0.5 * (1 << state.substep_level), 1.0):
        state.substep_level = max(state.substep_level, level_for(error))
        state.substep_hold = minimum(maximum(state.substep_hold, 0.0) + _HOLD_GROWTH * bodies.dt, _HOLD)


@inline
def _load(solver: Solver, pair: Pair, g: float) -> float:
    """m/s²: the pair's greatest load per mass, measured or plainly on its way."""
    bodies, load, index = solver.bodies, g, pair.first
    for _ in range(pair.used):
        load, index = maximum(solver.pairs.contacts[index].load, load), solver.pairs.contacts[index].next
    a, b = pair.rows[0], pair.rows[1]
    if bodies.state[a].dynamic and bodies.state[b].dynamic:
        load, ratio = maximum(load, _LEAST_LOAD * g), bodies.mass[a] * bodies.inverse_mass[b]
        if maximum(ratio, 1.0 / ratio) > _LEAST_LOAD:
            contact = solver.pairs.contacts[pair.first]
            down = dot(rotate(contact.frame, contact.normal), bodies.gravity)
            load = maximum(load, maximum(down * ratio, -down / ratio))  # the upper one's weight
    return load


@subroutine
def _prevent_buckling(solver: Solver) -> None:
    """A tall, narrow island would buckle on its soft contacts long before they sink noticeably."""
    bodies, root, up = solver.bodies, solver.islands.root, unit(solver.bodies.gravity)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        own, whole, position = solver.extents[row], solver.extents[root[row]], bodies.position[row]
        own.low, own.high = position, position
        whole.low, whole.high = minimum(whole.low, position), maximum(whole.high, position)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if solver.relative_error[row] > 0.0:
            size = solver.extents[root[row]].high - solver.extents[root[row]].low
            height, thickness = (
                dot(size, abs(up)),
                bodies.shape_table.colliders[bodies.collider[row]].thickness,
            )
            slenderness = height / maximum(length(size - abs(up) * height), thickness)
            request_substeps(
                bodies, row, solver.relative_error[row] * slenderness * slenderness * (_BUCKLING / 2)
            )


@inline
def _rate_contact_errors(solver: Solver, substeps: int) -> bool:
    """Returns whether some contact bears enough to be at the foot of a column that could buckle."""
    bodies, pairs = solver.bodies, solver.pairs
    period, g, tall = bodies.dt / (substeps * STIFFNESS), length(bodies.gravity), False
    for i in range(bodies.awake_count):
        solver.relative_error[bodies.awake[i]] = 0.0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        if pair.used:
            load = _load(solver, pair, g)
            relative_error = load * period * period / pair.thickness
            if solver.has_joints and solver.pair_roles[i] == PILED:
                relative_error *= _IN_PILE
            # Under n equal bodies the load is 2 n g.
            suspect = g > 0.0 and _MARGIN * _BUCKLING * relative_error * load * load > 8.0 * g * g
            for side in range(2 if suspect or _MARGIN * relative_error > ALLOWED_ERROR else 0):
                row = pair.rows[side]
                request_substeps(bodies, row, relative_error / ALLOWED_ERROR)
                solver.relative_error[row] = maximum(solver.relative_error[row], relative_error)
            tall |= suspect
    return tall


@kernel
def choose_levels(solver: Solver, substeps: int) -> int:
    """Returns a bit for each level that has bodies."""
    bodies, islands = solver.bodies, solver.islands
    tall, raised = _rate_contact_errors(solver, substeps), False
    if tall:
        label_islands(islands)
        _prevent_buckling(solver)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        state = bodies.state[row]
        if state.substep_level:
            state.substep_hold -= bodies.dt
            if state.substep_hold <= 0.0:
                state.substep_level, state.substep_hold = state.substep_level - 1, _FALL
        solver.level[row], solver.min_level[row] = max(state.substep_level, solver.min_level[row]), 0
        raised |= solver.level[row] > 0
    if not raised:
        return 1
    if not tall:
        label_islands(islands)
    levels = 0
    for spread in (False, True):  # up to the roots, and then down from them
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            root = islands.root[row]
            solver.level[row if spread else root] = max(solver.level[row], solver.level[root])
            levels |= (spread and bodies.constrained[row]) << solver.level[row]
    return levels
