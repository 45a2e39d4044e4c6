"""Decides which islands need more sub-steps than the rest.

A soft constraint gives by its load ÷ (mass × frequency²), and the sub-step sets its frequency. So a light
body under a heavy one, a link of a loaded chain, or a very small body gives too much for its size. Each level
of effort takes about √2 times the sub-steps, and halves the give. The load is the last tick's.
"""

from __future__ import annotations

from ...geometry._kernel import inline, kernel, maximum, minimum, subroutine
from ...geometry._vectors import dot, length, rotate, unit
from .._bodies import Bodies
from .._collision._pairs import Pair
from .._islands import is_member, label_islands
from ._softness import GIVE, STIFFNESS
from ._tables import Solver

MOST_EFFORT = 10

_LEAST_LOAD = 10.0  # g: two loose bodies are ready for this before it is measured, which suits small ones
_LINK = 0.5  # m: the size of a link, for a guess at a load that has not been measured yet
_HOLD = 0.5  # s that a level lasts after it was last needed,
_MARGIN = 1.6  # and it counts as needed until the load falls this far below its threshold
_BUCKLING = 1.5  # a column stands while strain × (height / width)² is below 2


@inline
def substeps_at(level: int, usual: int) -> int:
    return (usual * (3 if level % 2 else 2) << level // 2) + 1 >> 1


@inline
def demand(bodies: Bodies, row: int, give: float) -> None:
    """Ask for enough effort for a constraint that gives `give` times what it may at the usual sub-step."""
    state = bodies.state[row]
    if state.dynamic and _MARGIN * give > maximum(0.5 * (1 << state.effort), 1.0):
        state.effort_left = _HOLD
        while give > 1 << state.effort and state.effort < MOST_EFFORT:
            state.effort += 1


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
def _steady_columns(solver: Solver) -> None:
    """A tall, narrow island would buckle on its soft contacts long before they sink noticeably."""
    bodies, root, up = solver.bodies, solver.islands.root, unit(solver.bodies.gravity)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        own, whole, position = solver.extents[row], solver.extents[root[row]], bodies.position[row]
        own.low, own.high = position, position
        whole.low, whole.high = minimum(whole.low, position), maximum(whole.high, position)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if solver.strain[row] > 0.0:
            size = solver.extents[root[row]].high - solver.extents[root[row]].low
            height, thickness = dot(size, abs(up)), bodies.library.colliders[bodies.collider[row]].thickness
            slenderness = height / maximum(length(size - abs(up) * height), thickness)
            demand(bodies, row, solver.strain[row] * slenderness * slenderness * (_BUCKLING / 2))


@inline
def _weigh_contacts(solver: Solver, substeps: int) -> bool:
    """Returns whether some contact bears enough to be at the foot of a column that could buckle."""
    bodies, pairs = solver.bodies, solver.pairs
    period, g, tall = bodies.dt / (substeps * STIFFNESS), length(bodies.gravity), False
    for i in range(bodies.awake_count):
        solver.strain[bodies.awake[i]] = 0.0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        if pair.used:
            load = _load(solver, pair, g)
            strain = load * period * period / pair.thickness
            # Under n equal bodies the load is 2 n g.
            suspect = g > 0.0 and _MARGIN * _BUCKLING * strain * load * load > 8.0 * g * g
            for side in range(2 if suspect or _MARGIN * strain > GIVE else 0):
                row = pair.rows[side]
                demand(bodies, row, strain / GIVE)
                solver.strain[row] = maximum(solver.strain[row], strain)
            tall |= suspect
    return tall


@kernel
def weigh_joints(solver: Solver, substeps: int) -> None:
    bodies, links = solver.bodies, solver.bodies.links
    period, g = bodies.dt / (substeps * STIFFNESS), length(bodies.gravity)
    for link in range(links.count):
        a, b = links.a[link], links.b[link]
        row = b if is_member(bodies, b) else a
        if is_member(bodies, row):
            strain = solver.joint_columns.strain[links.joint[link]]
            if row == b and is_member(bodies, a):  # the heavier may hang on the other at any moment
                ratio = bodies.mass[a] * bodies.inverse_mass[b]
                strain = maximum(strain, g * maximum(ratio, 1.0 / ratio) / _LINK)
            demand(bodies, row, strain * period * period / GIVE)


@kernel
def choose_levels(solver: Solver, substeps: int) -> int:
    """Returns a bit for each level that has bodies."""
    bodies, islands = solver.bodies, solver.islands
    tall, strained = _weigh_contacts(solver, substeps), False
    if tall:
        label_islands(islands)
        _steady_columns(solver)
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
