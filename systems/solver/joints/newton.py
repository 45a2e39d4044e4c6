"""Newton's method on C(next pose) = 0, with the Jacobian and the factors of the present pose."""

from __future__ import annotations

from typing import Any

from ....kernels import WIDTH, any_lane, inline, maximum, minimum, select, sqrt, to_f64
from ....kernels.vectors import dot
from ..core.tables import REJECTED
from .factorization import substitute
from .kinematics import predict
from .tables import Batch, JointSolver, bodies_of, rows_of, structure_of

_MAX_STEPS = 16
_CONVERGED = 0.02  # of a row's tolerance,
_ROUNDING = 1e-8  # plus so many m or rad
_LAST_STEP = 20.0  # times that: the step from a smaller error needs no checking
_DIVERGING = 8.0  # times the least error so far
_LOST = 0.4  # of its error: a step that leaves more shows that the sub-step is far too long
_MORE_LEVELS = 3
_MAX_DETOUR = 0.5  # rad in the sub-step: a root that turns a link so differently is another root


@inline
def _has_strayed(js: JointSolver, batch: Batch) -> Any:
    bodies, worst = bodies_of(js, batch)[0], to_f64(0.0)
    for i in range(structure_of(js, batch).link_count):
        change = bodies[i].velocity.angular - bodies[i].first_velocity.angular
        worst = maximum(worst, dot(change, change))
    return worst * (js.solver.h * js.solver.h) > _MAX_DETOUR * _MAX_DETOUR


@inline
def follow_curvature(js: JointSolver, batch: Batch) -> None:
    """Where it diverges, the sub-step is too long for the motion. That lane goes along the tangent instead,
    which can only lose energy, and its rate of convergence asks for more sub-steps.
    """
    rows, count, h = rows_of(js, batch)[0], structure_of(js, batch).row_count, js.solver.h
    bodies, going = bodies_of(js, batch)[0], to_f64(0.0) == 0.0
    first = bodies[0]
    for i in range(structure_of(js, batch).link_count):
        bodies[i].first_velocity = bodies[i].velocity
    best = last = before_last = to_f64(1e30)
    for step in range(_MAX_STEPS):
        predict(js, batch)
        error = to_f64(0.0)
        for number in range(count):
            row = rows[number]
            scale = h / (_CONVERGED * row.tolerance + _ROUNDING)
            error = maximum(error, abs(row.residual - row.curvature) * row.active * scale)
        diverging = ~(error < (best if step == _MAX_STEPS - 1 else _DIVERGING * best))
        if step:
            diverging |= _has_strayed(js, batch)
        converged = (error < 1.0) & ~diverging
        contraction = select(diverging, 1.0, minimum(sqrt(error / before_last), 1.0))
        first.contraction = maximum(first.contraction, select(going & ~converged, contraction, 0.0))
        for number in range(count):
            row = rows[number]
            curvature = select(going, select(diverging, 0.0, row.residual), row.curvature)
            row.residual, row.curvature = select(converged, 0.0, row.curvature - curvature), curvature
            row.offset -= row.residual
        if not any_lane(going & ~converged):
            break
        substitute(js, batch)
        going &= ~diverging & (error > _LAST_STEP)
        best, last, before_last = minimum(best, error), error, last
        if not any_lane(going):
            break


@inline
def review(js: JointSolver, batch: Batch) -> None:
    """Reject the tick of a mechanism that Newton's method could not follow, such as a chain that snaps taut.

    It is solved again with more sub-steps. The batch's other lanes are solved again too, to the same bits.
    """
    solver, bodies = js.solver, bodies_of(js, batch)[0]
    lost = bodies[0].contraction > _LOST
    if solver.present_level < solver.max_level and any_lane(lost):
        finer = min(solver.present_level + _MORE_LEVELS, solver.max_level)
        level: Any = select(lost, finer, solver.present_level)
        solver.has_rejected = True
        for i in range(structure_of(js, batch).link_count):
            for lane in range(WIDTH):
                solver.level[bodies[i].rows[lane]] = REJECTED + level[lane]
