"""Brings eight joints from their components into a batch, and their forces back."""

from __future__ import annotations

from typing import Any

from ...geometry._kernel import any_lane, clamp, formula, maximum, minimum, select, subroutine, to_f32, to_f64
from ...geometry._vectors import IDENTITY, ZERO, Vec, dot, length, reciprocal, rotate, unit
from .._bodies import start_pose
from .._joints._kinds import BALL, DISTANCE, FIXED, SLIDER, UNLIMITED
from ._joint_rows import along, answer, rates, wrench
from ._joint_steps import held_size, measure_joints
from ._joint_tables import HELD, POINT, JointBatch
from ._softness import GIVE, STIFFNESS
from ._tables import IDLE_SLOTS, Members, Solver, lanes_of
from ._twists import load_motion, relative

_SHORTEST_ROD = 1e-5  # m: a shorter one has no direction to speak of, and is solved as a ball joint
_SMALLEST = 0.05  # m: the size that a joint's stretch is judged by, however short its arms
_LEISURE = 0.5  # s
_NEGLIGIBLE = 1e-9  # m and rad; fading on would end in subnormal numbers, which are slow
_MOST_TURN = 0.45  # rad in a sub-step; a gyroscope's precession errs by a 24th of its square
_PER_SPIN = GIVE * (STIFFNESS / _MOST_TURN) * (STIFFNESS / _MOST_TURN)
_BENDING = 2.0  # a joint may bend by this many times fewer radians than it may stretch by sizes


def _side(solver: Solver, rows: Any, slots: Any, anchor: Vec) -> tuple[Vec, Vec, Any]:
    """A centre, the anchor from it, and the turn that a stance leaves out. An idle side is a point."""
    bodies, known, idle = solver.bodies, maximum(rows, 0), slots < IDLE_SLOTS
    position, rotation = select(rows < 0, (ZERO, IDENTITY), start_pose(bodies, known))
    center = select(idle, anchor, bodies.center[known])
    return position + rotate(rotation, center), anchor - center, select(idle, rotation, IDENTITY)


def _links(members: Members) -> list[Any]:
    """Spare lanes repeat the first, so they work out and store the same values."""
    columns = (members.sources, members.a, members.b)
    return [select(lanes_of(members.sources) < 0, column[0], lanes_of(column)) for column in columns]


@formula
def _load_points(solver: Solver, j: JointBatch, members: Members) -> None:
    links, joints = solver.bodies.links, solver.joint_columns
    link, j.a, j.b = _links(members)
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
    j.general = j.limited | j.swings | any_lane(joints.kind[rows] != BALL)


@formula
def _load_rest(solver: Solver, j: JointBatch, members: Members) -> None:
    links, joints, link, rows = solver.bodies.links, solver.joint_columns, _links(members)[0], j.joint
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


@formula
def _excuse_points(solver: Solver, j: JointBatch) -> None:
    column = solver.joint_columns.excused_holding
    excused = _excuse(solver, j, [j.errors[i] for i in range(POINT)], list(to_f32(column[j.joint])))
    j.excused[0], j.excused[1], j.excused[2] = column[j.joint] = Vec(*excused)


@formula
def _excuse_rest(solver: Solver, j: JointBatch) -> None:
    joints, rows = solver.joint_columns, j.joint
    past = [one.position - clamp(one.position, one.low, one.high) for one in (j.swing, j.axial)]
    before = [*to_f32(joints.excused_tilting[rows]), to_f32(joints.excused_stopping[rows])]
    *tilting, stopping = _excuse(solver, j, [j.errors[3], j.errors[4], *past], before)
    j.excused[3], j.excused[4], j.swing.excused = joints.excused_tilting[rows] = Vec(*tilting)
    j.axial.excused = joints.excused_stopping[rows] = stopping
    j.drive.start = j.axial.position


@subroutine
def load_joints(solver: Solver, index: int) -> None:
    j = solver.joint_batch[index]
    _load_points(solver, j, solver.joints.members[index])
    if j.general:
        _load_rest(solver, j, solver.joints.members[index])
    measure_joints(solver, j)
    _excuse_points(solver, j)
    if j.general:
        _excuse_rest(solver, j)


def _size(j: JointBatch) -> Any:
    return maximum(length(j.anchor_a) + length(j.anchor_b), _SMALLEST)


def _whipping(j: JointBatch, force: Vec) -> Any:
    """As a strain: a link under tension swings about its centre at a rate that the sub-step has to follow."""
    squares = []
    for inertia, arm in ((j.inverse_inertia_a, j.arm_a), (j.inverse_inertia_b, j.arm_b)):
        line = unit(arm)
        squares.append((inertia.xx + inertia.yy + inertia.zz - dot(line, inertia * line)) * length(arm))
    chained = (j.a >= IDLE_SLOTS) & (j.b >= IDLE_SLOTS)
    return select(chained, maximum(*squares) * length(force) * (GIVE * STIFFNESS * STIFFNESS), 0.0)


def _store_strain(solver: Solver, j: JointBatch, count: int, strain: Any) -> None:
    """A blow that is over within the tick calls for no more sub-steps, so only the lasting share counts."""
    share = minimum(j.lasting * j.interval / maximum(held_size(j, count), 1e-30), 1.0)
    whirling = length(Vec(*(j.bends[i] for i in range(POINT)))) * (2.0 / solver.h) / _size(j)
    m = load_motion(solver.velocities, j.a, j.b)
    spinning = maximum(dot(m.angular_a, m.angular_a), dot(m.angular_b, m.angular_b)) * _PER_SPIN
    solver.joint_columns.strain[j.joint] = maximum(strain * share, maximum(whirling, spinning))
    solver.joint_columns.substep[j.joint] = solver.h


def _store_held(solver: Solver, j: JointBatch, count: int) -> tuple[list[Any], list[Any]]:
    """Returns the forces along the held rows, and the accelerations that they alone would cause."""
    joints, rate = solver.joint_columns, 1.0 / solver.bodies.dt
    forces = [j.impulses[i] / j.interval + 0.0 for i in range(count)]  # + 0 turns -0 into +0, for the hash
    joints.holding[j.joint] = Vec(*forces[:POINT])
    joints.force[j.joint] = to_f64(j.total.linear) * rate + ZERO
    joints.torque[j.joint] = to_f64(j.total.angular) * rate + ZERO
    return forces, rates(j, count, answer(j, *wrench(j, forces)))


def _most_work(j: JointBatch) -> Any:
    """A spring gives the energy that it has lost, and a motor at most its impulse times its speed."""
    motor, row = j.drive, j.axial.row

    def stored(position: Any) -> Any:
        stretch = abs(to_f64(position) - to_f64(motor.target))
        force = minimum(stretch * motor.stiffness, to_f64(motor.most))
        return force * (stretch - 0.5 * force * reciprocal(to_f64(motor.stiffness)))

    impulse = dot(row.linear, j.total.linear) + dot(row.angular, j.total.angular)
    return stored(motor.start) - stored(j.axial.position) + abs(impulse * motor.speed) + 0.0


@formula
def _store_points(solver: Solver, j: JointBatch) -> None:
    solver.joint_columns.work[j.joint] = 0.0
    forces, loads = _store_held(solver, j, POINT)
    _store_strain(solver, j, POINT, maximum(length(Vec(*loads)) / _size(j), _whipping(j, Vec(*forces))))


@formula
def _store_all(solver: Solver, j: JointBatch) -> None:
    joints, rows, axial, motor = solver.joint_columns, j.joint, j.axial, j.drive
    forces, loads = _store_held(solver, j, HELD)
    stopping, leaning = axial.stop / j.interval + 0.0, j.swing.stop / j.interval + 0.0
    joints.tilting[rows], joints.stopping[rows] = Vec(forces[3], forces[4], leaning), stopping
    joints.driving[rows], joints.position[rows] = motor.impulse / motor.interval + 0.0, axial.position + 0.0
    joints.work[rows] = _most_work(j)
    rate = along(axial.row, relative(j, load_motion(solver.velocities, j.a, j.b)))
    joints.running[rows] = rate * motor.speed > 0.5 * (motor.speed * motor.speed)

    apart, slides = j.kind >= DISTANCE, j.kind == SLIDER
    per_size = 1.0 / (_size(j) + select(apart, axial.position, 0.0))
    stretch = length(Vec(loads[0], loads[1], select(slides, 0.0, loads[2]))) * per_size
    bending = length(Vec(loads[3], loads[4], select(slides, loads[2], 0.0))) * _BENDING
    at_limit = abs(stopping) * reciprocal(axial.mass)
    at_limit *= select(apart | slides, per_size, select(j.kind == FIXED, _BENDING, 1.0))
    strain = maximum(maximum(stretch, bending), maximum(at_limit, abs(leaning) * reciprocal(j.swing.mass)))
    turns_freely = (j.kind != FIXED) & ~slides
    whipping = _whipping(j, j.total.linear * (1.0 / solver.bodies.dt))
    _store_strain(solver, j, HELD, maximum(strain, select(turns_freely, whipping, 0.0)))


@subroutine
def store_joints(solver: Solver, j: JointBatch) -> None:
    if j.general:
        _store_all(solver, j)
    else:
        _store_points(solver, j)
