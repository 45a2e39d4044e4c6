"""What each row asks for in a pass, and the active set: which limits hold, and which drives saturate.

Rows with bounds are a linear complementarity problem, solved by block principal pivoting (Júdice and Pires,
1994): solve with a guess at the active set, switch the rows that were guessed wrongly, and solve again.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import (
    Column,
    any_lane,
    clamp,
    formula,
    inline,
    maximum,
    minimum,
    select,
    subroutine,
    tail,
    to_f64,
)
from ....kernels.vectors import Vec, dot, length, unit
from ...joints.kinds.description import RIGID, UNLIMITED
from ..core.softness import BIAS_RATE, WarmStart, warm_start_share
from .kinematics import add_impulse, apply_impulses, row_rate
from .tables import (
    COLORED_CONTACTS,
    DIRECT,
    DRIVE,
    LIMIT,
    LOCK,
    UNTOUCHED,
    VECTOR_DRIVE,
    WINCH,
    Batch,
    JointSolver,
    Row,
    coordinates_of,
    rows_of,
    structure_of,
)

MAX_CORRECTION_SPEED = 30.0
"""m/s and rad/s, for a joint whose bodies have been moved apart."""

AT_LIMIT = 1e-5
"""m and rad: a coordinate this near its limit is at it."""

_SIGNIFICANT = 1e-3  # m/s and rad/s, or a share of a bound: a wrong guess that errs by less waits a sub-step
_SIGNIFICANT_AMONG_CONTACTS = 0.05  # whose own errors are larger
_UNBOUNDED = 10.0 * UNLIMITED


class Aim(NamedTuple):
    """What a pass aims for.

    A joint's path is curved, and bodies move along a chord of it. The position pass aims for the chord that
    starts here, the relax pass expects the one that has just ended, and the tick's last pass takes the
    tangent.
    """

    position: bool
    lead: float  # how many times its curvature a row's rate is, beyond J v
    softness: float  # of contacts, as in `solve_contacts`


@formula
def _correction(row: Row, error: Any, h: float, direct: bool) -> Any:
    """The rate that removes an error. What is beyond a direct row's tolerance is left to `project`."""
    soft = clamp(error * (-BIAS_RATE / h), -MAX_CORRECTION_SPEED, MAX_CORRECTION_SPEED)
    return select(direct, clamp(error, -row.tolerance, row.tolerance) * (-1.0 / h), soft)


@formula
def limits_now(row: Row, time_left: float) -> tuple[Any, Any]:
    return row.low - row.low_speed * time_left, row.high - row.high_speed * time_left


def _least_rate(row: Row, room: Any, pressed: Any, aim: Aim, h: float, direct: bool) -> Any:
    """Away from a limit that is `room` behind.

    Like a speculative contact, it may be reached in the sub-step.
    """
    bias = select((room > 0.0) & (row.low != row.high), room * (-1.0 / h), _correction(row, room, h, direct))
    return select(
        aim.position, bias, select(pressed | (room <= AT_LIMIT) | (row.low == row.high), 0.0, -_UNBOUNDED)
    )


@formula
def _aim_limit(row: Row, value: Any, aim: Aim, h: float, time_left: float, direct: bool) -> None:
    low, high = limits_now(row, time_left)
    row.min_rate = row.low_speed + _least_rate(row, value - low, row.impulse > 0.0, aim, h, direct)
    row.max_rate = row.high_speed - _least_rate(row, high - value, row.impulse < 0.0, aim, h, direct)
    row.target = select(row.sign > 0.0, row.min_rate, row.max_rate)


@formula
def _aim_drive(row: Row, value: Any, h: float) -> None:
    """A motor that pressed on at its limit would only load the limit."""
    row.target = clamp(
        row.speed, minimum(row.low - value, 0.0) * (1.0 / h), maximum(row.high - value, 0.0) * (1.0 / h)
    )


@formula
def reel_speed(row: Row, h: float) -> Any:
    return clamp(
        row.speed, minimum(row.low - row.position, 0.0) / h, maximum(row.high - row.position, 0.0) / h
    )


@formula
def _aim_winch(row: Row, value: Any, aim: Aim, h: float) -> None:
    """Without a spring, the rope is a limit that moves at the drum's speed."""
    slack = row.position - value
    taking_up = select(
        aim.position,
        maximum(slack, -row.tolerance) / h,
        select((slack > AT_LIMIT) & (row.impulse == 0.0), UNLIMITED, 0.0),
    )
    row.target = select(row.stiffness > 0.0, row.speed, reel_speed(row, h) + taking_up)


@subroutine
def aim_rows(js: JointSolver, batch: Batch, aim: Aim) -> None:
    """Set the targets for a pass."""
    structure, (rows, layouts), h = structure_of(js, batch), rows_of(js, batch), js.solver.h
    coordinates, direct = coordinates_of(js, batch)[0], structure.method == DIRECT
    for number in range(structure.row_count):
        row, role, value = rows[number], layouts[number].role, coordinates[layouts[number].coordinate].value
        row.first_impulse, row.offset = row.impulse, row.drift + row.curvature * aim.lead
        if role == LOCK:
            row.target = _correction(row, value, h, direct) * (1.0 if aim.position else 0.0)
        elif role == LIMIT:
            _aim_limit(row, value, aim, h, batch.time_left, direct)
        elif role == WINCH:
            _aim_winch(row, value, aim, h)
        else:
            _aim_drive(row, value, h)
        if role <= LIMIT and (aim.lead < 0.0 or not direct):
            row.base = row.impulse
        # A limit that is far off cannot stay active, or it would pull its coordinate there.
        if role == LIMIT or role == WINCH:
            far = (abs(row.target) >= 0.5 * UNLIMITED) & (row.active > 0.0)
            if any_lane(far):
                row.active, row.held, batch.factored = (
                    select(far, 0.0, row.active),
                    select(far, 0.0, row.held),
                    False,
                )
                if role == WINCH:
                    row.sign = select(far, 1.0, row.sign)


@formula
def _bound(row: Row, role: int, interval: float) -> Any:
    """A drive's impulse at the bound that `sign` names. A winch cannot push."""
    return select((role == WINCH) & (row.sign > 0.0), 0.0, row.sign * row.max_force * interval)


@formula
def _begin_drive(row: Row, role: int, value: Any, interval: float, last_interval: float) -> None:
    """The spring is explicit, which keeps its energy, and the damper is implicit, which keeps it stable.

    So λ = τ k (target − C) + τ c (speed − Ċ), which is a row with the compliance 1 / (τ c).
    """
    bound, before = row.max_force * interval, row.impulse * (interval / last_interval)
    spring = row.stiffness * (row.position - value) * interval
    row.base = select(row.damping >= RIGID, before, spring)
    row.compliance = row.min_compliance + 1.0 / maximum(row.damping * interval, 1e-30)
    undamped = clamp(spring, -bound, select(role == WINCH, 0.0, bound))
    row.held = select(row.damping > 0.0, _bound(row, role, interval), undamped)
    row.impulse, row.interval = before, interval


def _members(rows: Column[Row], name: str) -> Vec:
    return Vec(*(getattr(rows[k], name) for k in range(3)))


def _assign(rows: Column[Row], name: str, values: Vec) -> None:
    for k, value in enumerate(values):
        setattr(rows[k], name, value)


@formula
def _bound_vector(rows: Column[Row], interval: float) -> None:
    """A ball's three rows share one bound, on the length of their torque."""
    bound, spring = rows[0].max_force * interval, _members(rows, "base")
    undamped = unit(spring) * minimum(length(spring), bound)
    _assign(rows, "held", select(rows[0].damping > 0.0, unit(_members(rows, "sign")) * bound, undamped))


@formula
def is_warm_started(js: JointSolver, batch: Batch) -> bool:
    """A direct solve needs no guess, but the coloured contacts before it must see the joints' loads."""
    return (structure_of(js, batch).method != DIRECT) | (batch.contact == COLORED_CONTACTS)


@subroutine
def begin_interval(js: JointSolver, batch: Batch, warm_start: WarmStart) -> None:
    """Start the impulses of a sub-step, or of the tick's last half step."""
    structure, (rows, layouts), h = structure_of(js, batch), rows_of(js, batch), js.solver.h
    coordinates, direct, continued = (
        coordinates_of(js, batch)[0],
        structure.method == DIRECT,
        warm_start.continued,
    )
    interval, warm = 0.5 * h if continued else warm_start.interval, is_warm_started(js, batch)
    for number in range(structure.row_count):
        row, layout = rows[number], layouts[number]
        row.first_impulse = row.impulse * continued
        if layout.role >= DRIVE:
            _begin_drive(row, layout.role, coordinates[layout.coordinate].value, interval, batch.interval)
            row.impulse, row.first_impulse = row.impulse * (1.0 if warm else 0.0), 0.0
            batch.factored &= interval == batch.interval
            if layout.role == VECTOR_DRIVE and layout.axis == 5:
                _bound_vector(tail(rows, number - 2), interval)
        elif direct:
            row.base = row.impulse * (continued * (1.0 + warm_start.lasting))
            share = warm_start_share(warm_start, abs(row.steady_load) * (0.5 * h), abs(row.impulse))
            row.impulse = row.first_impulse + row.impulse * share * (1.0 if warm else 0.0)
            row.interval = row.interval * continued + interval
        else:
            scale = (
                warm_start_share(warm_start, abs(row.steady_load) * (0.5 * h), abs(row.impulse)) + continued
            )
            row.impulse *= scale
            row.interval = row.interval * scale if continued else to_f64(interval)
        if warm:
            add_impulse(js, batch, layout.coordinate, layout.end_coordinate, row.impulse - row.first_impulse)
    batch.interval = interval


@formula
def _residual(row: Row, rate: Any) -> Any:
    return row.target - (rate + row.offset) - row.compliance * (row.impulse - row.base)


@subroutine
def set_residuals(js: JointSolver, batch: Batch) -> None:
    """Give the rows that are not active their impulses, and the rest what they still lack."""
    (rows, layouts), count, changed = rows_of(js, batch), structure_of(js, batch).row_count, False
    for number in range(count):
        row, layout = rows[number], layouts[number]
        if layout.role != LOCK:
            change = (row.held - row.impulse) * (1.0 - row.active)
            if any_lane(change != 0.0):
                row.impulse, changed = select(row.active > 0.0, row.impulse, row.held), True
                add_impulse(js, batch, layout.coordinate, layout.end_coordinate, change)
    if changed:
        apply_impulses(js, batch)
    for number in range(count):
        row = rows[number]
        row.residual = (
            _residual(row, row_rate(js, batch, layouts[number]))
            if any_lane(row.active > 0.0)
            else to_f64(0.0)
        )


@formula
def _switch_limit(row: Row, rate: Any, chosen: Any, may_add: bool) -> Any:
    """Switch the chosen lanes, if they are wrong. Returns how wrong each lane was."""
    active, rate = row.active > 0.0, rate + row.offset
    pulling = select(row.low == row.high, 0.0, -row.impulse * row.sign / maximum(row.inverse_pivot, 1e-30))
    passing = select(may_add, maximum(row.min_rate - rate, rate - row.max_rate), 0.0)
    error = select(active, pulling, passing)
    switch = chosen & (error > 0.0)
    row.sign = select(switch & ~active, select(rate < row.min_rate, 1.0, -1.0), row.sign)
    row.active, row.target = (
        select(switch, 1.0 - row.active, row.active),
        select(row.sign > 0.0, row.min_rate, row.max_rate),
    )
    return error


@formula
def _switch_drive(row: Row, role: int, rate: Any, interval: float, chosen: Any, may_add: bool) -> Any:
    active, bound = row.active > 0.0, row.max_force * interval
    pushing = select(role == WINCH, row.impulse / maximum(row.inverse_pivot, 1e-30), 0.0)
    beyond = maximum(abs(row.impulse) / maximum(bound, 1e-30) - 1.0, pushing)
    error = select(
        active,
        beyond,
        select(may_add & (row.damping > 0.0) & (bound > 0.0), -row.sign * _residual(row, rate), 0.0),
    )
    switch = chosen & (error > 0.0)
    row.sign = select(switch & active, select(row.impulse > 0.0, 1.0, -1.0), row.sign)
    row.held = select(switch, _bound(row, role, interval), row.held)
    row.active = select(switch, 1.0 - row.active, row.active)
    return error


@formula
def _switch_vector(
    rows: Column[Row], rates: Vec, inverse_mass: Any, interval: float, chosen: Any, may_add: bool
) -> Any:
    """At its bound, the torque turns toward the one that a Gauss-Seidel step would ask for."""
    first, impulse = rows[0], _members(rows, "impulse")
    active, bound, damped = first.active > 0.0, first.max_force * interval, first.damping > 0.0
    residual = Vec(*(_residual(rows[k], rate) for k, rate in enumerate(rates)))
    error = select(
        active,
        length(impulse) / maximum(bound, 1e-30) - 1.0,
        select(may_add & damped, -dot(unit(impulse), residual), 0.0),
    )
    switch, wanted = chosen & (error > 0.0), impulse + residual * (1.0 / (inverse_mass + first.compliance))
    direction = select(chosen, unit(select(active, impulse, wanted)), _members(rows, "sign"))
    _assign(rows, "sign", direction)
    _assign(rows, "held", select(chosen & damped, direction * bound, _members(rows, "held")))
    flag = select(switch, 1.0 - first.active, first.active)
    _assign(rows, "active", Vec(flag, flag, flag))
    return error


@subroutine
def switch_rows(js: JointSolver, batch: Batch, chosen: Any, may_add: bool) -> Any:
    """Correct the active set in the chosen lanes. Returns the lanes in which it was significantly wrong."""
    (rows, layouts), worst, matrix = rows_of(js, batch), to_f64(0.0), tail(js.matrix, batch.first_entry)
    for number in range(structure_of(js, batch).row_count):
        row, layout = rows[number], layouts[number]
        if layout.role == LOCK or (layout.role == VECTOR_DRIVE and layout.axis != 3):
            continue
        rate = row_rate(js, batch, layout)
        if layout.role == LIMIT:
            error = _switch_limit(row, rate, chosen, may_add)
        elif layout.role == VECTOR_DRIVE:
            second, third = layouts[number + 1], layouts[number + 2]
            rates = Vec(rate, row_rate(js, batch, second), row_rate(js, batch, third))
            inverse_mass = matrix[layout.first_entry] + matrix[second.first_entry] + matrix[third.first_entry]
            error = _switch_vector(tail(rows, number), rates, inverse_mass, batch.interval, chosen, may_add)
        else:
            error = _switch_drive(row, layout.role, rate, batch.interval, chosen, may_add)
        worst = maximum(worst, error)
        batch.factored &= not any_lane(chosen & (error > 0.0))
    return worst > (_SIGNIFICANT if batch.contact == UNTOUCHED else _SIGNIFICANT_AMONG_CONTACTS)


@formula
def _wind(row: Row, value: Any, h: float) -> None:
    slipping = ((row.active == 0.0) & (row.sign < 0.0)) | (row.damping < RIGID)
    wound = row.position + reel_speed(row, h) * h
    row.position = select(row.stiffness > 0.0, row.position, select(slipping, maximum(wound, value), wound))


@inline
def wind_winches(js: JointSolver, batch: Batch) -> None:
    """After the bodies have moved. A drum that its load overpowers pays out what that takes."""
    (rows, layouts), coordinates = rows_of(js, batch), coordinates_of(js, batch)[0]
    for number in range(structure_of(js, batch).row_count):
        if layouts[number].role == WINCH:
            _wind(rows[number], coordinates[layouts[number].coordinate].value, js.solver.h)
