"""Reads a batch's bodies from the solver, and measures its joints before and after the sub-step."""

from __future__ import annotations

from typing import Annotated, Any

from ....kernels import (
    Column,
    Struct,
    formula,
    gather,
    inline,
    local,
    scatter,
    select,
    subroutine,
    tail,
    to_f64,
)
from ....kernels.vectors import conjugate, dot, normalized, unrotate
from ...dynamics.free_rotation import free_turn
from ...joints.kinds import GEAR, gear, measure
from ...joints.kinds.coordinates import (
    NOTHING,
    UNIT_AXES,
    BareCoordinate,
    Coordinate,
    Spatial,
    power,
    set_angle,
    set_length,
)
from ...joints.kinds.description import AXES
from ..core.tables import IDLE_SLOTS, Solver
from .tables import (
    VECTOR_DRIVE,
    Batch,
    Body,
    JointSolver,
    RowLayout,
    WideJoint,
    bodies_of,
    coordinates_of,
    joints_of,
    rows_of,
    structure_of,
)

_MAX_COORDINATES = 8


class _Coordinates(Struct):
    items: Annotated[Column[BareCoordinate], _MAX_COORDINATES]


@formula
def _read_pose(solver: Solver, body: Body, pieces: float) -> None:
    now = gather(solver.solver_bodies, body.slots)
    body.pose.position = body.start + to_f64(gather(solver.changes, body.slots).linear)
    body.pose.rotation = select(body.slots < IDLE_SLOTS, body.pose.rotation, normalized(to_f64(now.rotation)))
    body.inverse_mass = to_f64(now.inverse_mass) * pieces
    body.inverse_inertia = to_f64(now.inverse_inertia) * pieces


@formula
def _read_velocity(solver: Solver, body: Body) -> None:
    velocity = gather(solver.velocities, body.slots)
    body.velocity = body.first_velocity = to_f64(Spatial(velocity.linear, velocity.angular))


@formula
def write_velocity(solver: Solver, body: Body, velocity: Spatial) -> None:
    scatter(solver.velocities, body.slots, linear=velocity.linear, angular=velocity.angular)


@subroutine
def read_velocities(js: JointSolver, batch: Batch) -> None:
    bodies = bodies_of(js, batch)[0]
    for i in range(structure_of(js, batch).body_count):
        _read_velocity(js.solver, bodies[i])


@subroutine
def write_velocities(js: JointSolver, batch: Batch) -> None:
    """The links of a split hub each have a share of its mass, so it takes the mean of their velocities."""
    bodies, links = bodies_of(js, batch)
    for i in range(structure_of(js, batch).link_count - 1, -1, -1):
        source = bodies[links[i].source]
        if links[i].source != i:
            source.velocity = source.velocity + bodies[i].velocity
        else:
            write_velocity(js.solver, source, source.velocity * (1.0 / links[i].pieces))


@formula
def response(body: Body, impulse: Spatial) -> Spatial:
    """M⁻¹ times an impulse."""
    return Spatial(body.inverse_mass * impulse.linear, body.inverse_inertia * impulse.angular)


@formula
def _rate(a: Body, b: Body, coordinate: Coordinate) -> Any:
    return power(coordinate.jacobians[0], a.velocity) + power(coordinate.jacobians[1], b.velocity)


@formula
def _angular_rate(a: Body, b: Body, coordinate: Coordinate) -> Any:
    return dot(coordinate.jacobians[1].angular, b.velocity.angular - a.velocity.angular)


@inline
def coordinate_rate(js: JointSolver, batch: Batch, number: int) -> Any:
    (coordinates, ends), bodies = coordinates_of(js, batch), bodies_of(js, batch)[0]
    a, b, coordinate = bodies[ends[number].a], bodies[ends[number].b], coordinates[number]
    return _angular_rate(a, b, coordinate) if ends[number].angular else _rate(a, b, coordinate)


@subroutine
def row_rate(js: JointSolver, batch: Batch, layout: RowLayout) -> Any:
    """J v."""
    rate = coordinate_rate(js, batch, layout.coordinate)
    if layout.end_coordinate > layout.coordinate + 1:
        rate += coordinate_rate(js, batch, layout.coordinate + 1)
    return rate


@formula
def _add(a: Body, b: Body, coordinate: Coordinate, impulse: Any) -> None:
    for side, body in enumerate((a, b)):
        body.impulse += coordinate.jacobians[side] * impulse


@formula
def _add_angular(a: Body, b: Body, coordinate: Coordinate, impulse: Any) -> None:
    torque = coordinate.jacobians[1].angular * impulse
    a.impulse = Spatial(a.impulse.linear, a.impulse.angular - torque)
    b.impulse = Spatial(b.impulse.linear, b.impulse.angular + torque)


@subroutine
def add_impulse(js: JointSolver, batch: Batch, first: int, end: int, impulse: Any) -> None:
    """Jᵀ λ along a run of coordinates. `apply_impulses` then changes the velocities."""
    (coordinates, ends), bodies = coordinates_of(js, batch), bodies_of(js, batch)[0]
    for number in range(first, end):
        a, b = bodies[ends[number].a], bodies[ends[number].b]
        if ends[number].angular:
            _add_angular(a, b, coordinates[number], impulse)
        else:
            _add(a, b, coordinates[number], impulse)


@subroutine
def apply_impulses(js: JointSolver, batch: Batch) -> None:
    bodies = bodies_of(js, batch)[0]
    for i in range(structure_of(js, batch).link_count):
        body = bodies[i]
        body.velocity, body.impulse = body.velocity + response(body, body.impulse), NOTHING


@formula
def _weld_to_itself(out: Column[Coordinate]) -> None:
    """The links of a split hub have one pose, so only their velocities need holding together."""
    for k, axis in enumerate(UNIT_AXES):
        set_length(out[k], 0.0, axis, NOTHING.linear, NOTHING.linear)
        set_angle(out[3 + k], 0.0, axis)


@formula
def _note_arm(joint: WideJoint, body: Body) -> None:
    joint.arm_b = unrotate(conjugate(body.pose.rotation), joint.geometry.anchor_b)


@subroutine
def measure_joints(js: JointSolver, batch: Batch, wanted: int) -> None:
    """Every coordinate and its Jacobian, at the solver's present poses. `wanted` adds to each signature."""
    structure, (bodies, links), (joints, layouts) = (
        structure_of(js, batch),
        bodies_of(js, batch),
        joints_of(js, batch),
    )
    coordinates = coordinates_of(js, batch)[0]
    for i in range(structure.body_count):
        _read_pose(js.solver, bodies[i], links[i].pieces * 1.0 if i < structure.link_count else 0.0)
    for i in range(structure.joint_count):
        joint, layout = joints[i], layouts[i]
        out = tail(coordinates, layout.first_coordinate)
        if layout.kind == GEAR:
            gear.combine(joint.geometry, coordinates[layout.a], coordinates[layout.b], out)
        elif layout.member < 0:
            _weld_to_itself(out)
        else:
            a, b = bodies[layout.a], bodies[layout.b]
            measure(
                layout.kind, layout.signature | wanted, joint.geometry, a.pose, b.pose, batch.time_left, out
            )
            _note_arm(joint, b)
    batch.factored = False


@formula
def _advance(body: Body, h: float) -> None:
    """As the solver will move it."""
    frame = body.pose.rotation * body.axes
    step = free_turn(unrotate(frame, body.velocity.angular) / body.inverse_moments, body.inverse_moments, h)[
        0
    ]
    body.trial.position = body.pose.position + body.velocity.linear * h
    body.trial.rotation = frame * step * conjugate(body.axes)


@subroutine
def predict(js: JointSolver, batch: Batch) -> None:
    """Put in each row's `residual` its curvature at the present velocities: (C(next) − C) / h − J v."""
    structure, bodies, h = structure_of(js, batch), bodies_of(js, batch)[0], js.solver.h
    (joints, layouts), (rows, row_layouts) = joints_of(js, batch), rows_of(js, batch)
    coordinates, trial = coordinates_of(js, batch)[0], local(_Coordinates).items
    for i in range(structure.body_count):
        _advance(bodies[i], h)
    for i in range(structure.joint_count):
        joint, layout = joints[i], layouts[i]
        now = tail(coordinates, layout.first_coordinate)
        if layout.kind != GEAR and layout.member >= 0:
            for axis in range(3, min(layout.coordinate_count, AXES)):
                trial[axis].value = now[axis].value  # to count whole turns from
            a, b = bodies[layout.a], bodies[layout.b]
            measure(
                layout.kind, layout.signature, joint.geometry, a.trial, b.trial, batch.time_left - h, trial
            )
        for number in range(layout.first_row, layout.end_row):
            row, own = rows[number], row_layouts[number]
            row.residual = 0.0  # a gear's coordinates are straight, but for what their joints leave open
            if layout.kind != GEAR and layout.member >= 0 and own.role != VECTOR_DRIVE:
                k = own.coordinate - layout.first_coordinate
                row.residual = (
                    (trial[k].value - now[k].value) * (1.0 / h) - row_rate(js, batch, own) - row.drift
                )
