"""Brings eight joints from their components into a batch."""

from __future__ import annotations

from typing import Any

from ....kernels import any_lane, clamp, formula, maximum, minimum, select, sqrt, subroutine, to_f32
from ....kernels.vectors import IDENTITY, ZERO, Vec, rotate
from ...joints.kinds import BALL, DISTANCE, UNLIMITED
from ...state.bodies import start_pose
from ..core.joint_tables import HELD, POINT, JointBatch
from ..core.tables import IDLE_SLOTS, BatchIndices, Solver, lanes_of
from .steps import held_size, measure_joints

_SHORTEST_ROD = 1e-5  # m: a shorter one has no direction to speak of, and is solved as a ball joint
_LEISURE = 0.5  # s
_NEGLIGIBLE = 1e-9  # m and rad; fading on would end in subnormal numbers, which are slow


def _side(solver: Solver, rows: Any, slots: Any, anchor: Vec) -> tuple[Vec, Vec, Any]:
    """A centre, the anchor from it, and the turn that a stance leaves out. An idle side is a point."""
    bodies, known, idle = solver.bodies, maximum(rows, 0), slots < IDLE_SLOTS
    position, rotation = select(rows < 0, (ZERO, IDENTITY), start_pose(bodies, known))
    center = select(idle, anchor, bodies.center[known])
    return position + rotate(rotation, center), anchor - center, select(idle, rotation, IDENTITY)


def _links(indices: BatchIndices) -> list[Any]:
    """Spare lanes repeat the first, so they work out and store the same values."""
    columns = (indices.sources, indices.a, indices.b)
    return [select(lanes_of(indices.sources) < 0, column[0], lanes_of(column)) for column in columns]


def _locks(solver: Solver, link: Any) -> Any:
    bodies = solver.bodies
    a, b = (
        select(row < 0, 0, bodies.locks[maximum(row, 0)])
        for row in (bodies.joint_edges.a[link], bodies.joint_edges.b[link])
    )
    return a | b


@formula
def _load_points(solver: Solver, j: JointBatch, indices: BatchIndices) -> None:
    links, joints = solver.bodies.joint_edges, solver.joint_columns
    link, j.a, j.b = _links(indices)
    j.joint = rows = links.joint[link]
    center_a, j.anchor_a, _ = _side(solver, links.a[link], j.a, joints.anchor_a[rows])
    center_b, j.anchor_b, _ = _side(solver, links.b[link], j.b, joints.anchor_b[rows])
    j.offset, j.interval = center_b - center_a, 0.5 * solver.h
    j.total.linear, j.total.angular, j.trust = ZERO, ZERO, 1.0 - joints.doubt[rows]
    for i, force in enumerate(joints.holding[rows]):
        j.impulses[i] = force * (0.5 * solver.h)
    j.lasting = held_size(j, POINT) * (2.0 / solver.h)
    j.limited = any_lane((joints.low[rows] > -UNLIMITED) | (joints.high[rows] < UNLIMITED))
    j.swings = any_lane(joints.swing_limit[rows] >= 0.0)
    j.locks = _locks(solver, link)
    j.cramped = any_lane(j.locks != 0)
    j.general = j.limited | j.swings | j.cramped | any_lane(joints.kind[rows] != BALL)


@formula
def _load_rest(solver: Solver, j: JointBatch, indices: BatchIndices) -> None:
    links, joints, link, rows = solver.bodies.joint_edges, solver.joint_columns, _links(indices)[0], j.joint
    axial, swing, motor, interval = j.axial, j.swing, j.drive, 0.5 * solver.h
    j.frame_a = _side(solver, links.a[link], j.a, ZERO)[2] * joints.frame_a[rows]
    j.frame_b = _side(solver, links.b[link], j.b, ZERO)[2] * joints.frame_b[rows]
    kind, high, leaning = joints.kind[rows], joints.high[rows], joints.swing_limit[rows]
    pinned = (kind == DISTANCE) & (high < _SHORTEST_ROD)
    j.kind, axial.low, axial.high = select(
        pinned, (BALL, -UNLIMITED, UNLIMITED), (kind, joints.low[rows], high)
    )
    swing.low, swing.high = -UNLIMITED, select(leaning >= 0.0, leaning, UNLIMITED)
    j.impulses[3], j.impulses[4], swing.stop = joints.tilting[rows] * interval
    axial.position, axial.stop = joints.position[rows], joints.stopping[rows] * interval
    for coordinate in (axial, swing):  # they are worked out only if some lane needs them
        coordinate.reduced.linear, coordinate.reduced.angular, coordinate.mass = ZERO, ZERO, 0.0
    motor.speed, motor.target, motor.most = joints.speed[rows], joints.target[rows], joints.most_force[rows]
    motor.stiffness, motor.damping = joints.stiffness[rows], joints.damping[rows]
    motor.interval = interval
    motor.impulse = minimum(maximum(to_f32(joints.driving[rows]), -motor.most), motor.most) * interval
    j.driven, j.lasting = any_lane(motor.most > 0.0), held_size(j, HELD) * (2.0 / solver.h)
    axial.stop, swing.stop = select(j.limited, axial.stop, 0.0), select(j.swings, swing.stop, 0.0)


def _excuse(solver: Solver, j: JointBatch, errors: list[Any], before: list[Any]) -> list[Any]:
    """Shorter sub-steps are stiffer. The stretch that a joint already has must not become a harder pull,
    which would throw its load and ask for more sub-steps still; so the excess is mended at leisure.
    """
    last = to_f32(solver.joint_columns.substep[j.joint])
    ratio = minimum(solver.h / maximum(last, solver.h), 1.0)
    share, fading = 1.0 - ratio * ratio, select(last > 0.0, _LEISURE / (_LEISURE + solver.bodies.dt), 0.0)
    excused = [(old + (error - old) * share) * fading for error, old in zip(errors, before, strict=True)]
    return [select(abs(one) > _NEGLIGIBLE, one, 0.0) for one in excused]


def _past_limits(j: JointBatch) -> list[Any]:
    return [one.position - clamp(one.position, one.low, one.high) for one in (j.swing, j.axial)]


def gap_size(j: JointBatch, count: int) -> Any:
    errors = [j.errors[i] for i in range(count)] + (_past_limits(j) if count == HELD else [])
    return sqrt(sum((error * error for error in errors[1:]), errors[0] * errors[0]))  # not floats


@formula
def _note_imposed(solver: Solver, j: JointBatch, gap: Any) -> None:
    """Closing what the game has opened is work from outside, which the energy books must allow for."""
    joints, fading = solver.joint_columns, _LEISURE / (_LEISURE + solver.bodies.dt)
    imposed = joints.imposed[j.joint] * fading + abs(gap - joints.gap[j.joint])
    joints.imposed[j.joint] = select(imposed > _NEGLIGIBLE, imposed, 0.0)


@formula
def _point_gap(j: JointBatch) -> Any:
    return gap_size(j, POINT)


@formula
def _whole_gap(j: JointBatch) -> Any:
    return gap_size(j, HELD)


@formula
def _excuse_points(solver: Solver, j: JointBatch) -> None:
    column = solver.joint_columns.excused_holding
    excused = _excuse(solver, j, [j.errors[i] for i in range(POINT)], list(to_f32(column[j.joint])))
    j.excused[0], j.excused[1], j.excused[2] = column[j.joint] = Vec(*excused)


@formula
def _excuse_rest(solver: Solver, j: JointBatch) -> None:
    joints, rows = solver.joint_columns, j.joint
    before = [*to_f32(joints.excused_tilting[rows]), to_f32(joints.excused_stopping[rows])]
    *tilting, stopping = _excuse(solver, j, [j.errors[3], j.errors[4], *_past_limits(j)], before)
    j.excused[3], j.excused[4], j.swing.excused = joints.excused_tilting[rows] = Vec(*tilting)
    j.axial.excused = joints.excused_stopping[rows] = stopping
    j.drive.start = j.axial.position


@subroutine
def load_joints(solver: Solver, index: int) -> None:
    j = solver.joint_batch[index]
    _load_points(solver, j, solver.joints.indices[index])
    if j.general:
        _load_rest(solver, j, solver.joints.indices[index])
    measure_joints(solver, j)
    _note_imposed(solver, j, _whole_gap(j) if j.general else _point_gap(j))
    _excuse_points(solver, j)
    if j.general:
        _excuse_rest(solver, j)
