"""The equations of eight joints.

A row is one direction of the relative twist at the joint. The rows that a joint holds at zero are solved
together and exactly, so a long lever or a tiny body costs no iterations. A coordinate that it leaves free is
then solved with the mass that it has under those rows, as a door's motor feels the door about its hinge.

A batch of plain ball joints takes a short form, whose three rows are the world's axes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import Number, clamp, formula, maximum, minimum, select, sqrt
from ....kernels.vectors import ZERO, Mat, Sym, Vec, cross, dot, full, reciprocal, trace, transposed
from ..core.joint_tables import HELD, POINT, Coordinate, JointBatch
from ..core.softness import BIAS_RATE, COMPLIANCE
from ..core.twists import Motion, apply, relative

Six = tuple[Vec, Vec]
"""A twist or a wrench: its linear and angular parts."""

AT_REST = Motion(ZERO, ZERO, ZERO, ZERO)

_SLACK = 1e-6  # of the whole response, added to each row's, against rounding
_CRAMPED_SLACK = 1e-3  # the same for bodies with locks, which can leave a row with nothing else
_FASTEST_MENDING = 30.0  # m/s and rad/s, for a joint whose bodies have been moved apart
_STIFFEST = 0.25  # (ω h)², up to which a spring is stable with no damping, even with 16 on one body


def _place(row: int, column: int) -> int:
    return row * (row - 1) // 2 + column


def along(row: Any, twist: Six) -> Number:
    return dot(row.linear, twist[0]) + dot(row.angular, twist[1])


def rates(j: JointBatch, count: int, twist: Six) -> list[Any]:
    """The twist along each held row."""
    return list(twist[0]) if count == POINT else [along(j.rows[i], twist) for i in range(count)]


def wrench(j: JointBatch, impulses: list[Any]) -> tuple[Vec, Any]:
    """What impulses along the held rows add up to. The short form has no angular part."""
    if len(impulses) == POINT:
        return Vec(*impulses), None
    linear, angular = (
        [getattr(j.rows[i], part) * impulses[i] for i in rows]
        for part, rows in (("linear", range(POINT)), ("angular", range(POINT - 1, HELD)))
    )
    return linear[0] + linear[1] + linear[2], angular[0] + angular[1] + angular[2]


def answer(j: JointBatch, linear: Vec, angular: Vec | None) -> Six:
    """The relative twist that an impulse causes."""
    return relative(j, apply(j, AT_REST, linear, angular))


def give(j: JointBatch, motion: Motion, linear: Vec, angular: Vec | None) -> Motion:
    j.total.linear += linear
    if angular is not None:
        j.total.angular += angular
    return apply(j, motion, linear, angular)


def _levered(inverse_inertia: Sym, arm: Vec) -> Mat:
    """r* I⁻¹ r*ᵀ: how a point yields by turning its body."""
    return Mat(*(cross(arm, row) for row in transposed(Mat(*(cross(arm, r) for r in full(inverse_inertia))))))


def _point_response(j: JointBatch) -> list[list[Any]]:
    turning = _levered(j.inverse_inertia_a, j.arm_a) + _levered(j.inverse_inertia_b, j.arm_b)
    response = [list(row) for row in turning]
    for i, inverse_mass in enumerate(j.inverse_mass_a + j.inverse_mass_b):
        response[i][i] += inverse_mass
    return response


def _slack(j: JointBatch, row: Any = None) -> Number:
    point, turning = _point_response(j), j.inverse_inertia_a + j.inverse_inertia_b
    linear, angular = point[0][0] + point[1][1] + point[2][2], trace(turning)
    if row is None:
        return _SLACK * linear
    # A long lever dwarfs the response along it, which the slack must still stay well below.
    x, y, z = j.inverse_mass_a + j.inverse_mass_b
    cramped = _CRAMPED_SLACK * select(x + y + z > 0.0, sqrt((x + y + z) * reciprocal(linear)), 1.0)
    share = select(j.locks != 0, maximum(cramped, _SLACK), _SLACK)
    return share * (linear * dot(row.linear, row.linear) + angular * dot(row.angular, row.angular))


def factorize(j: JointBatch, count: int) -> None:
    if count == POINT:
        response, slacks = _point_response(j), [_slack(j)] * POINT
    else:
        rows = [j.rows[i] for i in range(count)]
        response = [rates(j, count, answer(j, row.linear, row.angular)) for row in rows]
        slacks = [_slack(j, row) for row in rows]
        for i, slack in enumerate(slacks):
            j.slacks[i] = select(j.locks != 0, slack, 0.0)
    for i in range(count):
        pivot = j.pivots[i] = reciprocal(response[i][i] + slacks[i])
        for k in range(i + 1, count):
            factor = j.factors[_place(k, i)] = response[k][i] * pivot
            for m in range(i + 1, k + 1):
                response[k][m] -= factor * response[m][i]


def _solve(j: JointBatch, wanted: list[Any]) -> list[Any]:
    """The impulses that change the held rows' rates by so much."""
    x, count = list(wanted), len(wanted)
    for i in range(count):
        for k in range(i):
            x[i] -= j.factors[_place(i, k)] * x[k]
    for i in reversed(range(count)):
        x[i] *= j.pivots[i]
        for k in range(i + 1, count):
            x[i] -= j.factors[_place(k, i)] * x[k]
    return x


@formula
def reduce(j: JointBatch, coordinate: Coordinate) -> None:
    row = coordinate.row
    linear, angular = wrench(j, _solve(j, rates(j, HELD, answer(j, row.linear, row.angular))))
    coordinate.reduced.linear, coordinate.reduced.angular = reduced = (
        row.linear - linear,
        row.angular - angular,
    )
    coordinate.mass = reciprocal(maximum(along(row, answer(j, *reduced)), 0.0) + _slack(j, row))


class Pass(NamedTuple):
    """What a pass of the solver aims for.

    A joint's path is curved, and the bodies coast along a chord of it. So the soft pass aims for the chord
    that starts here, and the rigid pass expects the one that has just ended. Forcing the tangent in between
    would take energy out of every swing; only the tick's last pass does, after its last half kick.
    """

    h: float
    keep: float  # the share of its impulse that a soft row keeps
    lead: float  # how many bends each rate should be
    mending: float  # the rate to aim for, per error


@formula
def aim_of(h: float, softness: float, moved: bool) -> Pass:
    lead = select(softness > 0.0, -1.0, select(moved, 1.0, 0.0))
    return Pass(h, 1.0 / (1.0 + COMPLIANCE * softness), lead, select(softness > 0.0, -BIAS_RATE / h, 0.0))


def _mending(aim: Pass, error: Number) -> Number:
    return clamp(error * aim.mending, -_FASTEST_MENDING, _FASTEST_MENDING)


def _effective(j: JointBatch, impulses: list[Any]) -> list[Any]:
    """Without the part that only strains against locks. That would pile up, and burst out on a turn."""
    idle = _solve(j, [j.slacks[i] * impulse for i, impulse in enumerate(impulses)])
    return [whole - part for whole, part in zip(impulses, idle, strict=True)]


def hold(j: JointBatch, count: int, motion: Motion, aim: Pass, cramped: bool = False) -> Motion:
    now = rates(j, count, relative(j, motion))
    aims = [_mending(aim, j.errors[i] - j.excused[i]) + aim.lead * j.bends[i] for i in range(count)]
    rigid = _solve(j, [aims[i] - now[i] for i in range(count)])
    rigid = _effective(j, rigid) if cramped else rigid
    changes = [rigid[i] * aim.keep - j.impulses[i] * (1.0 - aim.keep) for i in range(count)]
    for i in range(count):
        j.impulses[i] += changes[i]
    return give(j, motion, *wrench(j, changes))


def push_along(j: JointBatch, coordinate: Coordinate, motion: Motion, impulse: Number) -> Motion:
    return give(j, motion, coordinate.reduced.linear * impulse, coordinate.reduced.angular * impulse)


def rate_of(j: JointBatch, coordinate: Coordinate, motion: Motion, aim: Pass) -> Number:
    return along(coordinate.row, relative(j, motion)) - aim.lead * coordinate.bend


def _window(coordinate: Coordinate, aim: Pass) -> list[tuple[Number, Number]]:
    """The least and the most rate that the limits allow, each with the share of its impulse that it keeps."""
    locked, ends = coordinate.low == coordinate.high, []
    for limit, sign in ((coordinate.low, 1.0), (coordinate.high, -1.0)):
        error = (coordinate.position - limit) - coordinate.excused
        short = (error * sign > 0.0) & ~locked
        ends.append(
            (select(short, error * (-1.0 / aim.h), _mending(aim, error)), select(short, 1.0, aim.keep))
        )
    return ends


@formula
def stop(j: JointBatch, coordinate: Coordinate, motion: Motion, aim: Pass) -> Motion:
    rate, before = rate_of(j, coordinate, motion, aim), coordinate.stop
    low, high = (keep * (before + coordinate.mass * (end - rate)) for end, keep in _window(coordinate, aim))
    coordinate.stop = after = maximum(low, 0.0) + minimum(high, 0.0)
    return push_along(j, coordinate, motion, after - before)


@formula
def drive(j: JointBatch, motion: Motion, aim: Pass) -> Motion:
    """The spring is explicit, which keeps its energy. The damper is implicit, which keeps it stable."""
    axial, motor = j.axial, j.drive
    too_stiff = maximum(motor.stiffness * aim.h - axial.mass * (_STIFFEST / aim.h), 0.0)
    grip = (motor.damping + too_stiff) * motor.interval
    # A motor that pressed on at its limit would only make the limit give.
    (least, _), (most, _) = _window(axial, aim)
    miss = clamp(motor.speed, least, most) - rate_of(j, axial, motion, aim)
    scale, before, bound = reciprocal(grip + axial.mass), motor.impulse, motor.most * motor.interval
    wanted = (grip * scale) * (before + axial.mass * miss) + (axial.mass * scale) * (
        motor.pull * motor.interval
    )
    motor.impulse = after = clamp(wanted, -bound, bound)
    return push_along(j, axial, motion, after - before)
