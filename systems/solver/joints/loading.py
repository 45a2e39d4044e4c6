"""Brings eight mechanisms from their components into a batch. It writes no state, so it can be done again."""

from __future__ import annotations

from typing import Any

from ....ecs.body.dynamics import TURN_LOCKS
from ....kernels import (
    WIDTH,
    Column,
    any_lane,
    clamp,
    formula,
    inline,
    lane_numbers,
    maximum,
    minimum,
    select,
    subroutine,
    tail,
    to_f64,
)
from ....kernels.elementary_functions import turn
from ....kernels.vectors import IDENTITY, ONES, ZERO, Vec, dot, length, reciprocal, rotate, unit
from ...joints.kinds import BALL, GEAR, PULLEY
from ...joints.kinds.coordinates import NOTHING, Coordinate
from ...joints.kinds.description import AXES, EVERYTHING, RIGID, SETTINGS, AxisSettings
from ...state.bodies import is_dynamic, start_pose
from ..core.tables import slot_of
from .factorization import assemble
from .kinematics import measure_joints
from .rows import AT_LIMIT, limits_now
from .tables import (
    DRIVE,
    LIMIT,
    LOCK,
    VECTOR_DRIVE,
    WINCH,
    Batch,
    Body,
    JointLayout,
    JointSolver,
    Row,
    WideJoint,
    bodies_of,
    cell,
    coordinates_of,
    joints_of,
    rows_of,
    structure_of,
)

# Rows that repeat each other, or a chain that is pulled straight, make J M⁻¹ Jᵀ singular. So each row has a
# compliance: a share of the mechanism's inverse mass or, where there are loops or locks, of its mean link's.
_TREE_COMPLIANCE, _LOOP_COMPLIANCE = 1e-5, 1e-3
_MAX_ACCELERATION = 2e4  # m/s² of that mass: the most force that an error gives, when joints cannot all hold

STIFFEST = 0.25
"""(ω h)², up to which a spring is stable with no damping, even with 16 on one body."""


@formula
def edges_of(js: JointSolver, batch: Batch, member: int) -> Any:
    return js.members[js.mechanisms[batch.mechanisms[lane_numbers() & (WIDTH - 1)]].first_member + member]


@formula
def _load_body(js: JointSolver, body: Body, rows: Any) -> None:
    bodies, known = js.solver.bodies, maximum(rows, 0)
    position, rotation = select(rows < 0, (ZERO, IDENTITY), start_pose(bodies, known))
    body.rows, body.slots, body.impulse = rows, slot_of(js.solver, rows), NOTHING
    body.start = position + rotate(rotation, select(rows < 0, ZERO, bodies.center[known]))
    body.pose.rotation, body.axes = rotation, bodies.axes[known]
    body.inverse_moments = select(
        (bodies.locks[known] & TURN_LOCKS) != 0, ONES, bodies.inverse_moments[known]
    )


def _sustained(shift: Vec, before: Vec) -> Vec:
    """As much of an edit as repeats the last tick's is a motion.

    The rest is a teleport, and gives no speed.
    """
    return shift * clamp(dot(shift, before) * reciprocal(dot(shift, shift)), 0.0, 1.0)


def _anchor_shift(js: JointSolver, last: Vec, body: Body, anchor: Vec) -> tuple[Vec, Vec]:
    """How far the game has moved an anchor: on a dynamic body, or together with any other.

    Also what the next tick will compare it with.
    """
    bodies, known = js.solver.bodies, maximum(body.rows, 0)
    fixed = (body.rows >= 0) & ~is_dynamic(bodies, known)
    start, end = start_pose(bodies, known), (bodies.position[known], bodies.rotation[known])
    now, later = (
        select(fixed, position + rotate(rotation, anchor), anchor) for position, rotation in (start, end)
    )
    return select(fixed, now - last, rotate(body.pose.rotation, now - last)), later


@formula
def _load_joint(js: JointSolver, joint: WideJoint, a: Body, b: Body) -> None:
    columns, bodies, rows, geometry = js.columns, js.solver.bodies, joint.rows, joint.geometry
    anchor_a, anchor_b = columns.anchor_a[rows], columns.anchor_b[rows]
    geometry.anchor_a = anchor_a - select(a.rows < 0, ZERO, bodies.center[maximum(a.rows, 0)])
    geometry.anchor_b = anchor_b - bodies.center[b.rows]
    geometry.frame_a, geometry.frame_b = columns.frame_a[rows], columns.frame_b[rows]
    shift_a, joint.next_anchor_a = _anchor_shift(js, columns.last_anchor_a[rows], a, anchor_a)
    shift_b, joint.next_anchor_b = _anchor_shift(js, columns.last_anchor_b[rows], b, anchor_b)
    shift = joint.anchor_shift = select(columns.has_run[rows], shift_b - shift_a, ZERO)
    geometry.anchor_velocity = _sustained(shift, columns.last_anchor_shift[rows]) * (1.0 / bodies.dt)


def settings_of(js: JointSolver, rows: Any, axis: int) -> AxisSettings:
    return AxisSettings(*(js.columns.settings[rows][axis * SETTINGS + k] for k in range(SETTINGS)))


@formula
def _load_target(js: JointSolver, joint: WideJoint) -> None:
    target = joint.geometry.target = Vec(*(settings_of(js, joint.rows, axis).target for axis in (3, 4, 5)))
    joint.geometry.target_turn = turn(target)


@formula
def _load_gearing(js: JointSolver, joint: WideJoint) -> None:
    columns, geometry = js.columns, joint.geometry
    geometry.ratio, geometry.offset = columns.gearing[joint.rows], columns.first_length[joint.rows]
    geometry.wheel_a, geometry.wheel_b = columns.wheel_a[joint.rows], columns.wheel_b[joint.rows]
    geometry.anchor_velocity, joint.arm_b = ZERO, ZERO


@formula
def _engage(js: JointSolver, joint: WideJoint, out: Coordinate) -> None:
    """A gear holds its joints as they stand in its first tick."""
    error = select(js.columns.has_run[joint.rows], 0.0, out.value)
    joint.geometry.offset += error
    out.value -= error


@inline
def _load_joints(js: JointSolver, batch: Batch) -> None:
    structure, bodies, (joints, layouts) = (
        structure_of(js, batch),
        bodies_of(js, batch)[0],
        joints_of(js, batch),
    )
    edges, columns, coordinates = js.solver.bodies.joint_edges, js.columns, coordinates_of(js, batch)[0]
    batch.forced = False
    for i in range(structure.joint_count):
        joint, layout = joints[i], layouts[i]
        joint.total = NOTHING
        if layout.member < 0:
            continue
        edge = edges_of(js, batch, layout.member)
        rows = joint.rows = edges.joint[edge]
        if layout.kind != GEAR:
            for side in range(2):
                _load_body(
                    js, bodies[layout.b if side else layout.a], edges.b[edge] if side else edges.a[edge]
                )
            _load_joint(js, joint, bodies[layout.a], bodies[layout.b])
        if layout.kind == GEAR or layout.kind == PULLEY:
            _load_gearing(js, joint)
        if layout.kind == BALL:
            _load_target(js, joint)
        coordinates[layout.first_coordinate + layout.main].value = columns.position[
            rows
        ]  # to count turns from
        batch.forced |= any_lane(columns.effort[rows] != 0.0)
        for axis in range(AXES if layout.spatial else 0):
            coordinates[layout.first_coordinate + axis].value = cell(columns.positions, rows, axis)
            batch.forced |= any_lane(cell(columns.efforts, rows, axis) != 0.0)


@formula
def _add_mass(js: JointSolver, body: Body, origin: Vec, share: float, sums: tuple) -> tuple:
    bodies, (mass, moment, second, locks) = js.solver.bodies, sums
    own, arm = bodies.mass[body.rows] * share, body.start - origin
    second += own * dot(arm, arm) + share / bodies.inverse_moments[body.rows].z
    return mass + own, moment + arm * own, second, locks | (bodies.locks[body.rows] != 0)


@formula
def _load_row(js: JointSolver, row: Row, rows: Any, slot: int, compliance: Any, tolerance: Any) -> None:
    load = js.columns.loads[rows][slot]
    row.steady_load, row.interval, row.impulse = load, 0.5 * js.solver.h, load * (0.5 * js.solver.h)
    row.compliance = row.min_compliance = compliance
    row.tolerance, row.active = tolerance, 1.0
    row.curvature = row.drift = row.held = row.base = row.applied = 0.0


@formula
def _load_limit(js: JointSolver, row: Row, rows: Any, axis: int) -> None:
    row.low, row.high = settings_of(js, rows, axis)[:2]
    row.low_speed = row.high_speed = 0.0


@formula
def _load_limit_speeds(js: JointSolver, row: Row, rows: Any) -> None:
    last, has_run, dt = js.columns.last_limits[rows], js.columns.has_run[rows], js.solver.bodies.dt
    row.low_shift, row.high_shift = select(has_run, (row.low - last[0], row.high - last[1]), (0.0, 0.0))
    row.low_speed = _sustained(ONES * row.low_shift, ONES * last[2]).x / dt
    row.high_speed = _sustained(ONES * row.high_shift, ONES * last[3]).x / dt


@formula
def _guess_limit(js: JointSolver, row: Row, rows: Any, value: Any) -> None:
    low, high = limits_now(row, js.solver.bodies.dt)
    row.sign = select(
        row.impulse != 0.0,
        select(row.impulse > 0.0, 1.0, -1.0),
        select(value - low < high - value, 1.0, -1.0),
    )
    new = ~js.columns.has_run[rows] & (minimum(value - low, high - value) <= AT_LIMIT)
    row.active = select((row.impulse != 0.0) | new | (row.low == row.high), 1.0, 0.0)


@formula
def _load_drive(js: JointSolver, row: Row, rows: Any, axis: int, inverse_mass: Any) -> None:
    """A spring that the sub-step cannot resolve is damped, as an implicit step would damp it."""
    s, h = settings_of(js, rows, axis), js.solver.h
    row.low, row.high, row.speed, row.position, row.stiffness, row.max_force = *s[:5], s.max_force
    row.damping = minimum(
        s.damping + maximum(s.stiffness * h - reciprocal(inverse_mass) * (STIFFEST / h), 0.0), RIGID
    )
    row.sign = select(row.impulse > 0.0, 1.0, -1.0)
    row.active = select((row.damping > 0.0) & (abs(row.steady_load) < 0.999 * s.max_force), 1.0, 0.0)


@formula
def _load_winch(js: JointSolver, row: Row, rows: Any, value: Any) -> None:
    """A winch that is new starts with its rope just taut."""
    paid_out = js.columns.paid_out[rows]
    row.low = js.columns.drum_stop[rows]
    length = minimum(select(paid_out > 0.0, paid_out, value), row.high)
    row.position = select(row.stiffness > 0.0, row.position, length)
    slack = (row.impulse == 0.0) & js.columns.has_run[rows]
    row.active, row.sign = select(slack, 0.0, row.active), select(slack, 1.0, -1.0)


@formula
def _load_vector(rows: Column[Row]) -> None:
    """The three rows of a ball's drive have one damping, and are all active or none."""
    load = Vec(*(rows[k].steady_load for k in range(3)))
    damping = maximum(maximum(rows[0].damping, rows[1].damping), rows[2].damping)
    active = select((damping > 0.0) & (length(load) < 0.999 * rows[0].max_force), 1.0, 0.0)
    for k, sign in enumerate(unit(load)):
        row = rows[k]
        row.damping, row.active, row.sign, row.low, row.high = damping, active, sign, -RIGID, RIGID


@formula
def _hold_weld(row: Row, compliance: Any) -> None:
    row.steady_load = row.interval = row.impulse = row.tolerance = row.curvature = row.drift = 0.0
    row.compliance, row.active, row.applied = compliance, 1.0, 0.0


@inline
def _load_rows(js: JointSolver, batch: Batch, joint: WideJoint, layout: JointLayout, scales: tuple) -> None:
    (rows, layouts), coordinates = rows_of(js, batch), coordinates_of(js, batch)[0]
    (linear, angular, tolerance), matrix = scales, tail(js.matrix, batch.first_entry)
    for number in range(layout.first_row, layout.end_row):
        row, own = rows[number], layouts[number]
        coordinate = coordinates[own.coordinate]
        compliance = select(
            dot(coordinate.jacobians[1].linear, coordinate.jacobians[1].linear) > 0.0, linear, angular
        )
        if layout.member < 0:
            _hold_weld(row, compliance)
            continue
        _load_row(js, row, joint.rows, own.axis + AXES * (own.role >= DRIVE), compliance, tolerance)
        row.drift = dot(coordinate.jacobians[1].linear, joint.geometry.anchor_velocity)
        if own.role == LIMIT:
            _load_limit(js, row, joint.rows, own.axis)
            if own.axis == layout.main:
                _load_limit_speeds(js, row, joint.rows)
            _guess_limit(js, row, joint.rows, coordinate.value)
        elif own.role != LOCK:
            _load_drive(js, row, joint.rows, own.axis, matrix[own.first_entry])
            if own.role == WINCH:
                _load_winch(js, row, joint.rows, coordinate.value)
            elif own.role == VECTOR_DRIVE and own.axis == 5:
                _load_vector(tail(rows, number - 2))


@subroutine
def load_mechanisms(js: JointSolver, batch: Batch) -> None:
    structure, (bodies, links), (joints, layouts) = (
        structure_of(js, batch),
        bodies_of(js, batch),
        joints_of(js, batch),
    )
    batch.time_left, batch.interval, h = js.solver.bodies.dt, 0.5 * js.solver.h, js.solver.h
    _load_joints(js, batch)
    measure_joints(js, batch, EVERYTHING if batch.forced else 0)
    assemble(js, batch)
    zero, origin = to_f64(0.0), bodies[0].start
    sums = (zero, to_f64(ZERO), zero, zero != 0.0)
    for i in range(structure.link_count):
        sums = _add_mass(js, bodies[i], origin, 1.0 / links[i].pieces, sums)
    mass, moment, second, locked = sums
    bodies[0].inverse_total_mass, soft = 1.0 / mass, locked | (structure.has_loops != 0)
    bodies[0].contraction = 0.0
    share = select(soft, to_f64(_LOOP_COMPLIANCE), _TREE_COMPLIANCE)
    tolerance = share * select(soft, to_f64(1.0), 10.0) * (_MAX_ACCELERATION * h * h)
    share *= select(soft, to_f64(structure.link_count), 1.0)
    for i in range(structure.joint_count):
        joint, layout, point = joints[i], layouts[i], to_f64(ZERO)
        if layout.kind == GEAR:
            _engage(js, joint, coordinates_of(js, batch)[0][layout.first_coordinate])
        elif layout.member >= 0:
            point = bodies[layout.b].start + joint.arm_b - origin
        inertia = second + dot(point, point * mass - moment * 2.0)  # the polar moment about the joint
        _load_rows(js, batch, joint, layout, (share / mass, share / inertia, tolerance))
