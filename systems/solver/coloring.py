"""Graph colouring: sorts constraints into batches in which no body appears twice, and gives bodies slots.

It starts afresh in every tick and goes in the order of the pairs, so the colours are no part of the state.
"""

from __future__ import annotations

from ...kernels import WIDTH, first_bit, inline, kernel, subroutine
from ..state.bodies import batches, pad
from .core.substeps import substeps_at
from .core.tables import ARTICULATED, COLORS, IDLE_SLOTS, IMPACT_ITERATIONS, ConstraintSet, Solver, slot_of

_OVERFLOW = COLORS - 1


@inline
def _list_bodies(solver: Solver, level: int) -> None:
    bodies, count = solver.bodies, 0
    for dynamic in (True, False):
        for i in range(bodies.moving_count if dynamic or bodies.moving_count > bodies.awake_count else 0):
            row = bodies.moving[i]
            if bodies.constrained[row] and bodies.state[row].dynamic == dynamic:
                solver.slot[row] = 0
                isolated = solver.has_joints and solver.isolated[row]
                if not dynamic or (solver.level[row] == level and not isolated):
                    slot = solver.slot[row] = IDLE_SLOTS + count
                    solver.rows[count], solver.colors_taken[slot], solver.last_color[slot] = row, 0, -1
                    count += 1
        pad(solver.rows, count)
        solver.body_batches, count = batches(count), batches(count) * WIDTH
        if dynamic:
            solver.dynamic_batches = solver.body_batches


@inline
def _is_dynamic(solver: Solver, slot: int) -> bool:
    return 0 <= slot - IDLE_SLOTS < solver.dynamic_batches * WIDTH


@inline
def _enter(solver: Solver, kind: ConstraintSet, source: int, a: int, b: int) -> None:
    entry = kind.entries[kind.entry_count]
    kind.entry_count += 1
    entry.source, entry.a, entry.b, entry.color = source, a, b, -1
    if _is_dynamic(solver, a) and _is_dynamic(solver, b):
        color = entry.color = min(first_bit(~(solver.colors_taken[a] | solver.colors_taken[b])), _OVERFLOW)
        for slot in (a, b):
            solver.colors_taken[slot] |= 1 << color
            solver.last_color[slot] = max(solver.last_color[slot], color)


@subroutine
def _make_batches(solver: Solver, kind: ConstraintSet) -> int:
    for color in range(COLORS):
        kind.filled[color] = 0
    for i in range(kind.entry_count):
        entry = kind.entries[i]
        if entry.color < 0:  # what cannot be pushed has the last word, so that nothing is squeezed through it
            slot = entry.a if _is_dynamic(solver, entry.a) else entry.b
            entry.color = solver.last_color[slot] = min(solver.last_color[slot] + 1, _OVERFLOW)
        kind.filled[entry.color] += WIDTH if entry.color == _OVERFLOW else 1
    total = 0
    for color in range(COLORS):
        count = batches(kind.filled[color])
        kind.starts[color], kind.filled[color] = total, total * WIDTH
        if count:
            solver.color_count = max(solver.color_count, color + 1)
        for batch in range(total + max(count - 1, 0) * (color != _OVERFLOW), total + count):
            indices = kind.indices[batch]
            for lane in range(WIDTH):
                indices.sources[lane], indices.a[lane], indices.b[lane] = 0, 0, 0
        total += count
    kind.starts[COLORS] = total
    for i in range(kind.entry_count):
        entry = kind.entries[i]
        place = kind.filled[entry.color]
        kind.filled[entry.color] = place + (WIDTH if entry.color == _OVERFLOW else 1)
        indices, lane, idle = kind.indices[place >> 3], place & 7, i * IDLE_SLOTS // kind.entry_count
        indices.sources[lane], indices.a[lane], indices.b[lane] = (
            entry.source,
            entry.a or idle,
            entry.b or idle,
        )
    return total


@kernel
def plan(solver: Solver, levels: int, usual_substeps: int) -> tuple[bool, int, int]:
    """Plans the lowest of the levels, which have a bit each.

    Returns whether the solver has room for it, how many batches of contacts it has, and that level.
    """
    pairs, level = solver.pairs, first_bit(levels)
    solver.present_level, solver.substeps = level, substeps_at(level, usual_substeps)
    solver.h = solver.bodies.dt / solver.substeps
    solver.overlap_share = (usual_substeps * usual_substeps) / (solver.substeps * solver.substeps)
    for flag in range(min(len(solver.flags), solver.substeps * IMPACT_ITERATIONS + 1)):
        solver.flags[flag] = 0
    _list_bodies(solver, level)
    solver.contacts.entry_count = solver.isolated_stages = solver.joint_stages = solver.color_count = 0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        if pair.used and not (solver.has_joints and solver.pair_roles[i] == ARTICULATED):
            a, b, contact = slot_of(solver, pair.rows[0]), slot_of(solver, pair.rows[1]), pair.first
            for k in range(pair.used if _is_dynamic(solver, a) or _is_dynamic(solver, b) else 0):
                contact = pairs.contacts[contact].next if k else contact
                _enter(solver, solver.contacts, contact, a, b)
    contacts = _make_batches(solver, solver.contacts)
    fits = solver.body_batches <= len(solver.body_batch) and contacts <= len(solver.contact_batch)
    return fits and solver.substeps * IMPACT_ITERATIONS < len(solver.flags), contacts, level
