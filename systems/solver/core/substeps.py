"""Chooses each island's sub-step level.

A soft constraint's error is its load ÷ (mass × frequency²), and the sub-step sets its frequency. So a light
body under a heavy one, a link of a loaded chain, or a very small body has too large an error for its size.
Each level takes about √2 times the sub-steps, and halves the error. The load is the last tick's.
"""

from __future__ import annotations

from ....kernels import clamp, inline, kernel, maximum, minimum, subroutine
from ....kernels.vectors import dot, length, rotate, unit
from ...state.bodies import Bodies
from ...state.islands import label_islands
from ...state.pairs import Pair, Pairs, next_edge, tangent_to_world
from .softness import ALLOWED_ERROR, STIFFNESS
from .tables import PILED, REJECTED, Extent, Solver

MAX_LEVEL = 10

_LEAST_LOAD = (
    10.0  # g: two bodies of like mass are ready for this before it is measured, which suits small ones
)
_HOLD_GROWTH = 3.0  # a level outlasts its need by this many times as long, so an impact's soon ends,
_HOLD = 0.5  # s: but by no more than this,
_MARGIN = 1.6  # and it counts as needed until the load falls this far below its threshold
_FALL = 0.05  # s for each further level on the way down
_IN_PILE = 0.2  # piled mechanisms may sink 5 times as far: their sub-steps cost that much more
_HEAP = 32  # bodies in an island
_MAX_ALLOWANCE = 16.0  # times the allowed error, in a heap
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


@subroutine
def _is_supported(pairs: Pairs, row: int) -> bool:
    """Whether its contacts bore half of its weight in the last tick, friction included."""
    bodies, lift, edge = pairs.bodies, 0.0, pairs.bodies.state[row].first_edge
    while edge:
        index = pairs.pairs[edge >> 1].first
        for _ in range(pairs.pairs[edge >> 1].used):
            contact = pairs.contacts[index]
            friction, normal = contact.friction_impulse, rotate(contact.frame, contact.normal)
            force = tangent_to_world(contact, friction.x, friction.y)  # on B
            for k in range(contact.count):
                force += normal * contact.normal_impulses[k]
            lift += dot(force, bodies.gravity) * (-1.0 if edge & 1 else 1.0)
            index = contact.next
        edge = next_edge(pairs, edge)
    return lift > 0.5 * bodies.mass[row] * dot(bodies.gravity, bodies.gravity)


@inline
def _load(solver: Solver, pair: Pair, g: float) -> float:
    """m/s²: the pair's greatest load per mass, measured or plainly on its way."""
    bodies, load, index = solver.bodies, g, pair.first
    for _ in range(pair.used):
        load, index = maximum(solver.pairs.contacts[index].load, load), solver.pairs.contacts[index].next
    a, b = pair.rows[0], pair.rows[1]
    if not (bodies.state[a].dynamic and bodies.state[b].dynamic):
        return load
    ratio = bodies.mass[a] * bodies.inverse_mass[b]
    if maximum(ratio, 1.0 / ratio) <= _LEAST_LOAD:
        return maximum(load, _LEAST_LOAD * g)
    contact = solver.pairs.contacts[pair.first]
    down = dot(rotate(contact.frame, contact.normal), bodies.gravity)
    weight = maximum(down * ratio, -down / ratio)  # of the upper one
    return weight if weight > load and not _is_supported(solver.pairs, a if down > 0.0 else b) else load


@inline
def _thickness(bodies: Bodies, row: int) -> float:
    return bodies.shape_table.colliders[bodies.collider[row]].thickness if bodies.collider[row] >= 0 else 0.0


@inline
def _measure_islands(solver: Solver) -> None:
    bodies, root = solver.bodies, solver.islands.root
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        own, whole, position = solver.extents[row], solver.extents[root[row]], bodies.position[row]
        own.low, own.high, own.count, own.thickness = position, position, 0, 0.0
        whole.low, whole.high = minimum(whole.low, position), maximum(whole.high, position)
        whole.count, whole.thickness = whole.count + 1, whole.thickness + _thickness(bodies, row)


@inline
def _allowed_error(bodies: Bodies, row: int, island: Extent) -> float:
    """In a heap, a thin or small body is judged by its length or by its neighbours, who would pay for it."""
    if island.count < _HEAP:
        return ALLOWED_ERROR
    size = maximum(
        island.thickness / island.count, 0.25 * bodies.shape_table.colliders[bodies.collider[row]].radius
    )
    return ALLOWED_ERROR * clamp(size / _thickness(bodies, row), 1.0, _MAX_ALLOWANCE)


@subroutine
def _request_for_contacts(solver: Solver) -> None:
    """A tall, narrow island would buckle on its soft contacts long before they sink noticeably."""
    bodies, up = solver.bodies, unit(solver.bodies.gravity)
    _measure_islands(solver)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if solver.relative_error[row] > 0.0:
            island, error = solver.extents[solver.islands.root[row]], solver.relative_error[row]
            height = dot(island.high - island.low, abs(up))
            width = maximum(length(island.high - island.low - abs(up) * height), _thickness(bodies, row))
            buckling = (height * height) / (width * width) * (_BUCKLING / 2)
            request_substeps(
                bodies, row, error * maximum(1.0 / _allowed_error(bodies, row, island), buckling)
            )


@inline
def _rate_contact_errors(solver: Solver, substeps: int) -> bool:
    """Notes each on its thinner body.

    Returns whether one sinks too far, or might be at the foot of a column.
    """
    bodies, pairs = solver.bodies, solver.pairs
    period, g, found = bodies.dt / (substeps * STIFFNESS), length(bodies.gravity), False
    for i in range(bodies.awake_count):
        solver.relative_error[bodies.awake[i]] = 0.0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        if pair.used:
            load = _load(solver, pair, g)
            error = load * period * period / pair.thickness
            if solver.has_joints and solver.pair_roles[i] == PILED:
                error *= _IN_PILE
            # Under n equal bodies the load is 2 n g.
            tall = g > 0.0 and _MARGIN * _BUCKLING * error * load * load > 8.0 * g * g
            if tall or _MARGIN * error > ALLOWED_ERROR:
                a, b = pair.rows[0], pair.rows[1]
                thinner = _thickness(bodies, a) < _thickness(bodies, b)
                row = a if bodies.state[a].dynamic and (thinner or not bodies.state[b].dynamic) else b
                solver.relative_error[row], found = maximum(solver.relative_error[row], error), True
    return found


@kernel
def choose_levels(solver: Solver, substeps: int, max_substeps: int) -> int:
    """Returns a bit for each level that has bodies."""
    bodies, islands, highest = solver.bodies, solver.islands, MAX_LEVEL
    while highest and substeps_at(highest, substeps) > max_substeps:
        highest -= 1
    solver.max_level = highest
    labelled, raised = _rate_contact_errors(solver, substeps), False
    if labelled:
        label_islands(islands)
        _request_for_contacts(solver)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        state = bodies.state[row]
        if state.substep_level:
            state.substep_hold -= bodies.dt
            if state.substep_hold <= 0.0:
                state.substep_level, state.substep_hold = state.substep_level - 1, _FALL
        solver.level[row], solver.min_level[row] = (
            min(max(state.substep_level, solver.min_level[row]), highest),
            0,
        )
        raised |= solver.level[row] > 0
    if not raised:
        return 1
    if not labelled:
        label_islands(islands)
    levels = 0
    for spread in (False, True):  # up to the roots, and then down from them
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            root = islands.root[row]
            solver.level[row if spread else root] = max(solver.level[row], solver.level[root])
            levels |= (spread and bodies.constrained[row]) << solver.level[row]
    return levels


@kernel
def take_up_rejected(solver: Solver) -> int:
    """After a level has been solved. Returns a bit for each level at which bodies must be solved again."""
    levels, solver.has_rejected = 0, False
    for i in range(solver.bodies.awake_count):
        row = solver.bodies.awake[i]
        if solver.level[row] >= REJECTED:
            solver.level[row] -= REJECTED
            levels |= 1 << solver.level[row]
        elif solver.level[row] == solver.present_level:
            solver.level[row] = -1
    return levels
