"""Keeps the energy books of each island that has joints, or whose contacts are under great strain.

A light body that is levered or squeezed between heavy ones can outrun its sub-steps, or make the warm start
overshoot, and then the error feeds on itself. So kinetic energy is set against the most work that forces,
springs, motors, belts, kinematic bodies and the game's own edits can have done. Past a tolerance, a surplus
is taken out of the island's motion. One that has joints also gets more sub-steps, and they trust their warm
start less.
"""

from __future__ import annotations

from ...ecs.body.dynamics import TURN_LOCKS
from ...kernels import clamp, inline, kernel, maximum, minimum, sqrt
from ...kernels.vectors import ZERO, dot, length
from ..state.bodies import AWAKE, Bodies, center_of
from ..state.islands import ANCHORED, is_member, label_islands
from .core.softness import MAX_CORRECTION_SPEED
from .core.tables import Account, Solver
from .substeps import request_substeps

STRAINED = 5
"""The level of effort from which an island with no joints is checked."""

# Shares of an island's recent kinetic energy.
_CREDIT = 0.02  # of its losses that it may win back, as joints that were stretched do
_TOLERANCE = 0.01  # the most surplus that it may keep
_SUSPECT = 0.002  # a gain in one tick that raises the alarm

_SETTLING = 2.0  # times what its joints hold by stretching may be won back too
_SWING = 4.0  # times its weight: the most load that counts for that, as at the bottom of a swing
_STRETCH = 0.04  # of its larger body's radius: a joint that gapes wider is failing, not stretching
_STIR = 1e-3  # J/kg, counted as kinetic energy even at rest, so that settling is no surplus
_MOST_DOUBT = 0.5  # a pass with no warm start can only lose energy, but it holds a load less well
_MOST_ENERGY = 1e30  # J that a float32 holds with room to spare
_MEMORY = 2.0  # s over which a surplus, and the recent energy, fade


@inline
def _open_accounts(solver: Solver) -> None:
    """Each root's account becomes its island's."""
    bodies, accounts, root = solver.bodies, solver.accounts, solver.islands.root
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        own, whole, state = accounts[row], accounts[root[row]], bodies.state[row]
        if not bodies.constrained[row]:
            own.gain, own.kinetic = 0.0, 0.0
        own.surplus, own.recent, own.mass = own.gain + state.surplus, state.recent_energy, bodies.mass[row]
        own.momentum, own.jointed = bodies.momentum[row], False
        own.checked, own.pinned = solver.level[row] >= STRAINED, (solver.islands.marks[row] & ANCHORED) != 0
        whole.pinned |= (bodies.locks[row] & ~TURN_LOCKS) != 0
        own.weight, own.elastic = own.mass * abs(bodies.gravity_scale[row]) * length(bodies.gravity), 0.0
        if row != root[row]:
            whole.weight += own.weight
            whole.gain, whole.surplus = whole.gain + own.gain, whole.surplus + own.surplus
            whole.kinetic, whole.recent = whole.kinetic + own.kinetic, whole.recent + own.recent
            whole.mass, whole.momentum = whole.mass + own.mass, whole.momentum + own.momentum


@inline
def _account_of(solver: Solver, a: int, b: int) -> Account:
    return solver.accounts[solver.islands.root[b if is_member(solver.bodies, b) else a]]


@inline
def _debit(solver: Solver, a: int, b: int, work: float) -> Account:
    account = _account_of(solver, a, b)
    account.gain, account.surplus = account.gain - work, account.surplus - work
    return account


@inline
def _radius(bodies: Bodies, row: int) -> float:
    if not is_member(bodies, row):
        return 0.0
    return bodies.shape_table.colliders[bodies.collider[row]].radius if bodies.collider[row] >= 0 else 0.5


@inline
def _held_back(bodies: Bodies, row: int) -> bool:
    return is_member(bodies, row) and bodies.state[row].clamped


@inline
def _kinematic_rates(bodies: Bodies, a: int, b: int) -> tuple[float, float]:
    """If one side is kinematic: the most speed that it has within the other's reach, and its spin."""
    own, other = (b, a) if is_member(bodies, b) else (a, b)
    if other < 0 or bodies.activity[other] != AWAKE or bodies.state[other].dynamic:
        return 0.0, 0.0
    motion = bodies.motion[other]
    lever = length(center_of(bodies, own) - center_of(bodies, other)) + _radius(bodies, own)
    return (length(motion.travel) + motion.angle * lever) / bodies.dt, motion.angle / bodies.dt


@inline
def _debit_drives(solver: Solver) -> None:
    bodies, links, pairs, joints = (
        solver.bodies,
        solver.bodies.joint_edges,
        solver.pairs,
        solver.joint_columns,
    )
    for link in range(links.count):
        a, b = links.a[link], links.b[link]
        if is_member(bodies, a) or is_member(bodies, b):
            row, (speed, spin) = links.joint[link], _kinematic_rates(bodies, a, b)
            if _held_back(bodies, a) or _held_back(bodies, b):  # the sweep has opened it, not the game
                joints.imposed[row] = 0.0
            force, torque = length(joints.force[row]), length(joints.torque[row])
            imposed = joints.imposed[row]
            carried = force * (speed * bodies.dt + imposed) + torque * (spin * bodies.dt + imposed)
            account = _debit(solver, a, b, joints.work[row] + carried)
            stretch = minimum(joints.gap[row], _STRETCH * maximum(_radius(bodies, a), _radius(bodies, b)))
            account.elastic += minimum(force + torque, _SWING * account.weight) * stretch
            account.jointed, account.checked = True, True
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        a, b, index = pair.rows[0], pair.rows[1], pair.first
        if not (
            pair.used and (is_member(bodies, a) or is_member(bodies, b)) and _account_of(solver, a, b).checked
        ):
            continue
        speed, weight = _kinematic_rates(bodies, a, b)[0], _account_of(solver, a, b).weight
        rising = clamp(-pair.gap / bodies.dt, 0.0, MAX_CORRECTION_SPEED)  # out of an overlap
        for _ in range(pair.used):
            contact = pairs.contacts[index]
            sliding = speed + abs(contact.belt_along) + abs(contact.belt_across)
            lifting = minimum(contact.impulse, weight * bodies.dt) * rising
            _debit(solver, a, b, contact.impulse * (speed + contact.friction * sliding) + lifting)
            index = contact.next


@inline
def _settle(bodies: Bodies, account: Account) -> None:
    """Motion is calmed about the island's centre of mass, which keeps its momentum, unless it is pinned."""
    fading, checked = _MEMORY / (_MEMORY + bodies.dt), account.checked
    account.recent = maximum(account.kinetic, account.recent * fading) if checked else 0.0
    credit = _CREDIT * account.recent + _SETTLING * account.elastic
    faded = maximum(account.surplus - account.gain, 0.0) * (1.0 - fading)  # of earlier ticks' surplus
    account.surplus = maximum(account.surplus - faded, -credit) if checked else 0.0
    # A surplus is kinetic energy too, and must not raise its own allowance.
    scale = maximum(account.recent - maximum(account.surplus, 0.0), 0.0) + _STIR * account.mass
    excess = account.surplus - _TOLERANCE * scale
    suspect = account.jointed and minimum(account.gain, account.surplus) > _SUSPECT * scale
    account.alarm = minimum(account.surplus / (_TOLERANCE * scale), 1.0) if suspect else 0.0
    account.momentum, account.calm = ZERO if account.pinned else account.momentum, 1.0
    if excess > 0.0:
        inner = account.kinetic - 0.5 * dot(account.momentum, account.momentum) / account.mass
        account.calm = sqrt(maximum(1.0 - excess / maximum(inner, 1e-300), 0.0))
        account.surplus, account.recent = account.surplus - excess, maximum(account.recent - excess, 0.0)


@inline
def _doubt_joints(solver: Solver) -> None:
    bodies, links, doubt = solver.bodies, solver.bodies.joint_edges, solver.joint_columns.doubt
    for link in range(links.count):
        a, b, row = links.a[link], links.b[link], links.joint[link]
        if is_member(bodies, a) or is_member(bodies, b):
            alarm = _account_of(solver, a, b).alarm
            doubt[row] = maximum(doubt[row] - _MOST_DOUBT * bodies.dt / _MEMORY, _MOST_DOUBT * alarm * alarm)


@kernel
def remove_surplus(solver: Solver) -> None:
    bodies, islands = solver.bodies, solver.islands
    label_islands(islands)
    _open_accounts(solver)
    _debit_drives(solver)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        account, state = solver.accounts[islands.root[row]], bodies.state[row]
        if row == islands.root[row]:
            _settle(bodies, account)
        share = bodies.mass[row] / account.mass
        state.surplus = clamp(account.surplus * share, -_MOST_ENERGY, _MOST_ENERGY)
        state.recent_energy = minimum(account.recent * share, _MOST_ENERGY)
        if account.alarm:
            request_substeps(bodies, row, 2.0 * (1 << solver.level[row]))  # one level more than it has had
        if account.calm < 1.0:
            carried = account.momentum * share
            bodies.momentum[row] = carried + (bodies.momentum[row] - carried) * account.calm + ZERO
            bodies.angular_momentum[row] = bodies.angular_momentum[row] * account.calm + ZERO
    _doubt_joints(solver)
