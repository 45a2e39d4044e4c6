"""Gives eight mechanisms' joints their readings, and closes the gaps that the sub-steps have left open."""

from __future__ import annotations

from typing import Any

from ....kernels import any_lane, clamp, formula, inline, maximum, minimum, select, subroutine, to_f64
from ....kernels.vectors import IDENTITY, ZERO, cross, length, normalized, rotate
from ...dynamics.free_rotation import steady_turn
from ...joints.kinds import GEAR, SPRING
from ...joints.kinds.coordinates import NOTHING, Coordinate, Spatial
from ...joints.kinds.description import AXES, EVERYTHING
from ...state.bodies import move
from .factorization import factorize, substitute
from .frequencies import rate_mechanisms
from .kinematics import coordinate_rate, measure_joints, read_velocities
from .rows import MAX_CORRECTION_SPEED
from .tables import (
    DIRECT,
    DRIVE,
    LIMIT,
    LOCK,
    UNTOUCHED,
    WINCH,
    Batch,
    Body,
    JointSolver,
    Row,
    WideJoint,
    bodies_of,
    coordinates_of,
    joints_of,
    rows_of,
    set_cell,
    structure_of,
)

_CREEP = 1e-4  # m/s and rad/s: a servo that is slower has arrived, or is blocked
_NEGLIGIBLE = 1e-5  # m and rad: a smaller gap is not worth a projection
_MAX_TURN = 0.3  # rad in one projection, within which its linear step holds


@formula
def add_to_total(joint: WideJoint, coordinate: Coordinate, impulse: Any) -> None:
    on_b = coordinate.jacobians[1] * impulse
    joint.total += Spatial(on_b.linear, on_b.angular - cross(joint.arm_b, on_b.linear))


@subroutine
def add_applied_to_totals(js: JointSolver, batch: Batch) -> None:
    """Before the Jacobians change."""
    (rows, layouts), joints = rows_of(js, batch), joints_of(js, batch)[0]
    coordinates = coordinates_of(js, batch)[0]
    for number in range(structure_of(js, batch).row_count):
        row, layout = rows[number], layouts[number]
        if any_lane(row.applied != 0.0):
            add_to_total(joints[layout.joint], coordinates[layout.coordinate], row.applied)
            row.applied = 0.0


@formula
def _store_joint(js: JointSolver, joint: WideJoint, touched: bool) -> None:
    columns, rows, rate = js.columns, joint.rows, 1.0 / js.solver.bodies.dt
    joint.tension = minimum(length(joint.total.linear) * rate, length(columns.force[rows]))
    joint.tension = select(columns.has_run[rows] & touched, joint.tension, length(joint.total.linear) * rate)
    columns.force[rows], columns.torque[rows] = (part * rate + ZERO for part in joint.total)
    columns.has_run[rows], columns.paid_out[rows] = True, 0.0


@formula
def _store_anchors(js: JointSolver, joint: WideJoint) -> None:
    columns, rows = js.columns, joint.rows
    columns.last_anchor_a[rows], columns.last_anchor_b[rows] = joint.next_anchor_a, joint.next_anchor_b
    columns.last_anchor_shift[rows] = joint.anchor_shift + ZERO


@formula
def _store_limits(js: JointSolver, rows: Any, row: Row) -> None:
    for k, value in enumerate((row.low, row.high, row.low_shift, row.high_shift)):
        js.columns.last_limits[rows][k] = value


@formula
def _is_running(row: Row, value: Any, rate: Any) -> Any:
    closing = select(row.position > value, rate, -rate) > _CREEP
    return (row.speed != 0.0) & (rate * row.speed > 0.5 * (row.speed * row.speed)) | (
        row.stiffness > 0.0
    ) & closing


@inline
def _store_joints(js: JointSolver, batch: Batch) -> None:
    (joints, layouts), (rows, row_layouts) = joints_of(js, batch), rows_of(js, batch)
    columns, coordinates = js.columns, coordinates_of(js, batch)[0]
    for i in range(structure_of(js, batch).joint_count):
        joint, layout, running = joints[i], layouts[i], to_f64(0.0) != 0.0
        if layout.member < 0:
            continue
        _store_joint(js, joint, batch.contact != UNTOUCHED)
        if layout.kind == GEAR:
            columns.first_length[joint.rows] = joint.geometry.offset
        else:
            _store_anchors(js, joint)
        for number in range(layout.first_row, layout.end_row):
            row, own = rows[number], row_layouts[number]
            set_cell(
                columns.loads, joint.rows, own.axis + AXES * (own.role >= DRIVE), row.impulse / row.interval
            )
            if own.role >= DRIVE and layout.kind != SPRING:
                running |= _is_running(
                    row, coordinates[own.coordinate].value, coordinate_rate(js, batch, own.coordinate)
                )
            if own.role == LIMIT and own.axis == layout.main:
                _store_limits(js, joint.rows, row)
            if own.role == WINCH:
                columns.paid_out[joint.rows] = select(row.stiffness > 0.0, 0.0, row.position)
        columns.running[joint.rows] = running


@inline
def _store_positions(js: JointSolver, batch: Batch) -> None:
    (joints, layouts), columns, coordinates = joints_of(js, batch), js.columns, coordinates_of(js, batch)[0]
    count, spatial = structure_of(js, batch).joint_count, False
    for i in range(count):
        joints[i].geometry.target, joints[i].geometry.target_turn = ZERO, IDENTITY
        spatial |= layouts[i].spatial != 0
    if spatial:
        measure_joints(js, batch, EVERYTHING)
    for i in range(count):
        rows, layout = joints[i].rows, layouts[i]
        for axis in range(-1, AXES * layout.spatial if layout.member >= 0 else -1):
            number = layout.first_coordinate + (layout.drives[axis] if axis >= 0 else layout.main)
            value, rate = coordinates[number].value + 0.0, coordinate_rate(js, batch, number) + 0.0
            if axis < 0:
                columns.position[rows], columns.rate[rows] = value, rate
            else:
                set_cell(columns.positions, rows, axis, value)
                set_cell(columns.rates, rows, axis, rate)


@formula
def _excess(row: Row, role: int, value: Any) -> Any:
    error = select(role == LOCK, value, value - clamp(value, row.low, row.high))
    return (error - clamp(error, -row.tolerance, row.tolerance)) * row.active


@formula
def _displace(js: JointSolver, body: Body, scale: Any) -> None:
    """L turns with the body, which keeps its energy."""
    bodies, rows, turn = js.solver.bodies, body.rows, steady_turn(body.velocity.angular * scale)
    rotation = select(scale > 0.0, normalized(turn * bodies.rotation[rows]), bodies.rotation[rows])
    move(bodies, rows, body.velocity.linear * scale, rotation)
    bodies.angular_momentum[rows] = rotate(turn, bodies.angular_momentum[rows]) + ZERO


@inline
def _project(js: JointSolver, batch: Batch) -> None:
    """One Newton step on the poses alone, so that an opened joint closes without throwing its bodies."""
    structure, (bodies, links), (rows, layouts) = (
        structure_of(js, batch),
        bodies_of(js, batch),
        rows_of(js, batch),
    )
    coordinates, worst = coordinates_of(js, batch)[0], to_f64(0.0)
    for number in range(structure.row_count):
        row, own = rows[number], layouts[number]
        row.residual = (
            -_excess(row, own.role, coordinates[own.coordinate].value) if own.role <= LIMIT else to_f64(0.0)
        )
        worst = maximum(worst, abs(row.residual))
    if not any_lane(worst > _NEGLIGIBLE):
        return
    for i in range(structure.link_count):
        bodies[i].velocity = NOTHING
    substitute(js, batch)
    largest, farthest = to_f64(1.0), MAX_CORRECTION_SPEED * js.solver.bodies.dt
    for i in range(structure.link_count):
        step = bodies[i].velocity
        largest = maximum(largest, maximum(length(step.linear) / farthest, length(step.angular) / _MAX_TURN))
    for i in range(structure.link_count):
        if links[i].source == i:
            _displace(js, bodies[i], select(worst > _NEGLIGIBLE, 1.0 / largest, 0.0))


@subroutine
def store_mechanisms(js: JointSolver, batch: Batch) -> None:
    """After the bodies have been written back."""
    if not batch.factored:
        factorize(js, batch)
    read_velocities(js, batch)
    add_applied_to_totals(js, batch)
    _store_joints(js, batch)
    _store_positions(js, batch)
    rate_mechanisms(js, batch)
    if structure_of(js, batch).method == DIRECT:
        _project(js, batch)
