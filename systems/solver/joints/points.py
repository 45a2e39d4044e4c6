"""The plain ball joints of a large net, eight at a time, in float32. The iterated solver's short form."""

from __future__ import annotations

from typing import Any

from ....kernels import clamp, formula, gather, maximum, minimum, select, to_f32, to_f64
from ....kernels.vectors import (
    IDENTITY,
    ZERO,
    Mat,
    Sym,
    Vec,
    cross,
    full,
    length,
    reciprocal,
    rotate,
    transposed,
)
from ...state.bodies import start_pose
from ..core.softness import BIAS_RATE, COMPLIANCE, WarmStart, warm_start_share
from ..core.tables import IDLE_SLOTS, Solver, slot_of
from ..core.twists import Motion, apply, load_motion, relative, squared_spin, store_motion
from .frequencies import MEASURED, PER_STRAIN, SMALLEST
from .loading import edges_of
from .rows import MAX_CORRECTION_SPEED, Aim
from .tables import Batch, JointSolver, PointBatch

_SLACK, _SLACK_WITH_LOCKS = 1e-6, 1e-3  # of the trace of J M⁻¹ Jᵀ, added to its diagonal against rounding
_DEFERRAL = 0.5  # s
_NEGLIGIBLE = 1e-9  # m; fading on would end in subnormal numbers, which are slow


def _side(solver: Solver, rows: Any, slots: Any, anchor: Vec) -> tuple[Vec, Vec, Any]:
    """A centre, the anchor from it, and the locks. A side that does not move is a point."""
    bodies, known = solver.bodies, maximum(rows, 0)
    position, rotation = select(rows < 0, (ZERO, IDENTITY), start_pose(bodies, known))
    center = select(slots < IDLE_SLOTS, anchor, bodies.center[known])
    return position + rotate(rotation, center), anchor - center, select(rows < 0, 0, bodies.locks[known])


@formula
def load_points(js: JointSolver, batch: Batch, p: PointBatch) -> None:
    solver, columns, edges, edge = js.solver, js.columns, js.solver.bodies.joint_edges, edges_of(js, batch, 0)
    rows, a, b = edges.joint[edge], edges.a[edge], edges.b[edge]
    p.rows, p.a, p.b = rows, slot_of(solver, a), slot_of(solver, b)
    center_a, p.anchor_a, locks_a = _side(solver, a, p.a, columns.anchor_a[rows])
    center_b, p.anchor_b, locks_b = _side(solver, b, p.b, columns.anchor_b[rows])
    load = to_f32(Vec(*(columns.loads[rows][k] for k in range(3))))
    p.offset, p.interval, p.total = center_b - center_a, 0.5 * solver.h, ZERO
    p.impulse, p.steady_load, p.trust = load * (0.5 * solver.h), length(load), 1.0
    p.slack = select((locks_a | locks_b) != 0, _SLACK_WITH_LOCKS, _SLACK)


@formula
def defer_error(js: JointSolver, p: PointBatch) -> None:
    """Shorter sub-steps are stiffer. Error that predates the change of step is corrected over half a second,
    so that the stiffer spring does not jerk its load, which would ask for more sub-steps still."""
    columns, last, h = js.columns, to_f32(js.columns.substep[p.rows]), js.solver.h
    ratio, before = h / maximum(last, h), to_f32(columns.deferred_error[p.rows])
    fading = select(last > 0.0, _DEFERRAL / (_DEFERRAL + js.solver.bodies.dt), 0.0)
    deferred = (before + (p.error - before) * (1.0 - ratio * ratio)) * fading
    p.deferred = columns.deferred_error[p.rows] = Vec(
        *(select(abs(x) > _NEGLIGIBLE, x, 0.0) for x in deferred)
    )
    columns.substep[p.rows] = h


def _levered(inverse_inertia: Sym, arm: Vec) -> Mat:
    """r* I⁻¹ r*ᵀ: the inverse mass that a point has by turning its body."""
    return Mat(*(cross(arm, row) for row in transposed(Mat(*(cross(arm, r) for r in full(inverse_inertia))))))


def _factorize(p: PointBatch) -> None:
    k = _levered(p.inverse_inertia_a, p.arm_a) + _levered(p.inverse_inertia_b, p.arm_b)
    x, y, z = Vec(k.x.x, k.y.y, k.z.z) + p.inverse_mass_a + p.inverse_mass_b
    slack = p.slack * (x + y + z)
    first = reciprocal(x + slack)
    yx, zx = k.y.x * first, k.z.x * first
    second, below = reciprocal(y + slack - yx * k.y.x), k.z.y - zx * k.y.x
    zy = below * second
    p.inverse_pivots = Vec(first, second, reciprocal(z + slack - zx * k.z.x - zy * below))
    p.factors = Vec(yx, zx, zy)


def _solve(p: PointBatch, rate: Vec) -> Vec:
    (yx, zx, zy), (x, y, z), pivots = p.factors, rate, p.inverse_pivots
    y = y - yx * x
    z = (z - zx * x - zy * y) * pivots.z
    y = y * pivots.y - zy * z
    return Vec(x * pivots.x - yx * y - zx * z, y, z)


@formula
def measure_points(solver: Solver, p: PointBatch) -> None:
    """The curvature and the warm start fade out once a body turns by more than a radian in a sub-step: there
    both are bad guesses, which would feed the spin without bound."""
    a, b = gather(solver.solver_bodies, p.a), gather(solver.solver_bodies, p.b)
    p.inverse_mass_a, p.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    p.inverse_mass_b, p.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    moved = gather(solver.changes, p.b).linear - gather(solver.changes, p.a).linear
    arm_b = p.arm_b = rotate(b.rotation, p.anchor_b)
    arm_a = p.arm_a = p.offset + moved + arm_b
    p.error, m = arm_a - rotate(a.rotation, p.anchor_a), load_motion(solver.velocities, p.a, p.b)
    centripetal_a = cross(m.angular_a, cross(m.angular_a, arm_a) + relative(p, m)[0] * 2.0)
    p.trust = clamp(2.0 - squared_spin(m) * (solver.h * solver.h), 0.0, 1.0)
    p.curvature = (cross(m.angular_b, cross(m.angular_b, arm_b)) - centripetal_a) * (
        p.trust * (0.5 * solver.h)
    )
    _factorize(p)


def _apply(solver: Solver, p: PointBatch, motion: Motion, impulse: Vec) -> None:
    p.total += impulse
    store_motion(solver.velocities, p.a, p.b, apply(p, motion, impulse))


@formula
def warm_start_points(solver: Solver, p: PointBatch, warm_start: WarmStart) -> None:
    share = warm_start_share(warm_start, p.steady_load * (0.5 * solver.h), length(p.impulse)) * p.trust
    _apply(solver, p, load_motion(solver.velocities, p.a, p.b), p.impulse * share)
    p.impulse *= share + warm_start.continued
    p.interval = select(warm_start.continued > 0.0, p.interval * (share + 1.0), warm_start.interval)


@formula
def solve_points(solver: Solver, p: PointBatch, aim: Aim) -> None:
    motion, mass_scale = load_motion(solver.velocities, p.a, p.b), 1.0 / (1.0 + COMPLIANCE * aim.softness)
    bias = (p.error - p.deferred) * select(aim.position, -BIAS_RATE / solver.h, 0.0)
    bias = Vec(*(clamp(x, -MAX_CORRECTION_SPEED, MAX_CORRECTION_SPEED) for x in bias))
    change = _solve(p, bias - p.curvature * aim.lead - relative(p, motion)[0]) * mass_scale
    change -= p.impulse * (1.0 - mass_scale)
    p.impulse += change
    _apply(solver, p, motion, change)


@formula
def store_points(js: JointSolver, p: PointBatch) -> None:
    """An impact that is over within the tick calls for no more sub-steps, so only the steady load counts."""
    columns, rows, load = js.columns, p.rows, p.impulse * (1.0 / p.interval) + ZERO
    for k, member in enumerate(load):
        columns.loads[rows][k] = member
    columns.force[rows] = to_f64(p.total) * (1.0 / js.solver.bodies.dt) + ZERO
    steady = load * minimum(p.steady_load * reciprocal(length(load)), 1.0)
    acceleration = length(relative(p, apply(p, Motion(ZERO, ZERO, ZERO, ZERO), steady))[0])
    acceleration = maximum(acceleration, length(p.curvature) * (2.0 / js.solver.h))
    size = maximum(length(p.anchor_a) + length(p.anchor_b), SMALLEST)
    columns.squared_frequency[rows] = to_f64(acceleration / size) * PER_STRAIN + MEASURED
