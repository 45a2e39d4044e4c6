"""Restitution. A bounce is resolved in the sub-step in which it happens, at its time of impact.

The impact is first made inelastic; then its normal impulses are applied again, times the restitution
(Poisson's hypothesis, which makes no energy in an off-centre hit). Impacts are taken one manifold at a time,
repeatedly, so a blow travels down a row of balls. Positions then lose Δv times the time before the impact.
"""

from __future__ import annotations

from typing import Annotated, Any

from ....kernels import (
    Column,
    Struct,
    Wide,
    any_lane,
    clamp,
    formula,
    local,
    maximum,
    minimum,
    select,
    subroutine,
)
from ....kernels.vectors import ZERO, dot, length
from ...state.pairs import MAX_POINTS, NO_POINT
from ..core.tables import ContactBatch, Impulses, Solver
from ..core.twists import Motion, is_articulated, load_motion, relative, store_motion
from .equations import (
    POINTS,
    apply_normal_impulses,
    normal_velocities,
    solve_block,
    solve_friction,
    solve_normal,
    total,
)
from .steps import measure_contacts

_ITERATIONS = 4  # for one manifold's normal and friction impulses to agree
_LOOKAHEAD = 0.01  # of a sub-step: or rounding would let the relax pass stop an impact that falls on its end
_SLOWEST = 0.01  # m/s: a slower approach does not bounce,
_SETTLING = 4.0  # nor one that gravity could give in so many sub-steps, so that bouncing comes to an end


class _Impact(Struct):
    impulses: Impulses
    targets: Annotated[Column[Wide], MAX_POINTS]
    delay: Wide  # s into the sub-step


@formula
def _detect(solver: Solver, c: ContactBatch, motion: Motion, impact: _Impact) -> Any:
    """Returns the lanes that are struck in this sub-step."""
    h, speeds = solver.h, normal_velocities(c, motion)
    slowest = _SLOWEST + _SETTLING * h * length(solver.bodies.gravity)
    latest = h * (1.0 + _LOOKAHEAD)
    delay, fastest, closing = latest, 0.0, []
    for i in POINTS:
        closing.append(c.separations[i] + speeds[i] * latest < 0.0)
        hit = (
            closing[i]
            & (speeds[i] < -maximum(slowest, solver.bodies.min_bounce_speed))
            & (c.impulses.normal_impulses[i] < -0.5 * speeds[i] * c.normal_masses[i])
        )
        delay = minimum(select(hit, maximum(c.separations[i] / -speeds[i], 0.0), latest), delay)
        fastest = maximum(select(hit, -speeds[i], 0.0), fastest)
    struck = (fastest > 0.0) & (c.restitution > 0.0)
    if is_articulated(c):  # it cannot be rewound, so it bounces where it is
        delay = delay * 0.0
    # Velocities belong to the middle of the sub-step, and the bodies are at rest at the moment of impact.
    gain = relative(c, load_motion(solver.accelerations, c.a, c.b))[0]
    rest = clamp(dot(gain, c.normal) * (0.5 * h - delay), -0.5 * slowest, 0.5 * slowest)
    for i in POINTS:
        impact.targets[i], impact.impulses.normal_impulses[i] = (
            select(struck & closing[i], rest, -NO_POINT),
            0.0,
        )
    impact.impulses.friction_impulse, impact.delay = ZERO, delay
    c.speed = maximum(select(struck, fastest + rest, 0.0), c.speed)
    return struck


@formula
def _compress(c: ContactBatch, impact: _Impact, motion: Motion) -> Motion:
    targets, rigid = [impact.targets[i] for i in POINTS], [1.0] * MAX_POINTS
    motion = solve_block(c, impact.impulses, motion, targets, rigid, c.restitution > 0.0)
    motion = solve_normal(c, impact.impulses, motion, targets, rigid)
    return solve_friction(c, impact.impulses, motion)


@formula
def _expand(c: ContactBatch, impact: _Impact, motion: Motion) -> Motion:
    extra = [impact.impulses.normal_impulses[i] * c.restitution for i in POINTS]
    for i in POINTS:
        impact.impulses.normal_impulses[i] += extra[i]
    c.total += total([impact.impulses.normal_impulses[i] for i in POINTS])
    return solve_friction(c, impact.impulses, apply_normal_impulses(c, motion, extra))


@formula
def _rewind_to_impact(solver: Solver, c: ContactBatch, before: Motion, after: Motion, delay: Any) -> None:
    if is_articulated(c):  # moving one link alone would open its joints
        return
    change = load_motion(solver.changes, c.a, c.b)
    a = change.linear_a - (after.linear_a - before.linear_a) * delay
    b = change.linear_b - (after.linear_b - before.linear_b) * delay
    store_motion(solver.changes, c.a, c.b, Motion(a, change.angular_a, b, change.angular_b))


@subroutine
def bounce(solver: Solver, c: ContactBatch) -> bool:
    """Returns whether anything was struck."""
    impact, before = local(_Impact), load_motion(solver.velocities, c.a, c.b)
    measure_contacts(solver, c)
    if not any_lane(_detect(solver, c, before, impact)):
        return False
    motion = before
    for _ in range(_ITERATIONS):
        motion = _compress(c, impact, motion)
    motion = _expand(c, impact, motion)
    store_motion(solver.velocities, c.a, c.b, motion)
    _rewind_to_impact(solver, c, before, motion, impact.delay)
    return True
