"""Gives eight joints their forces back, with what the choice of sub-steps and the energy books need."""

from __future__ import annotations

from typing import Any

from ....kernels import formula, maximum, minimum, select, subroutine, to_f64
from ....kernels.vectors import ZERO, Vec, dot, length, reciprocal, trace, unit
from ...joints.kinds import DISTANCE, FIXED, SLIDER
from ..core.joint_tables import HELD, POINT, JointBatch
from ..core.softness import ALLOWED_ERROR, STIFFNESS
from ..core.tables import IDLE_SLOTS, Solver
from ..core.twists import load_motion, relative, squared_spin
from .equations import along, answer, rates, wrench
from .loading import gap_size
from .steps import held_size

_SMALLEST = 0.05  # m: the size that a joint's stretch is judged by, however short its arms
_MOST_TURN = 0.45  # rad in a sub-step; a gyroscope's precession errs by a 24th of its square
_PER_SPIN = ALLOWED_ERROR * (STIFFNESS / _MOST_TURN) * (STIFFNESS / _MOST_TURN)
_CREEP = 1e-4  # m/s and rad/s: a servo that is slower has arrived, or is blocked
_BENDING = 2.0  # a joint may bend by this many times fewer radians than it may stretch by sizes


def _size(j: JointBatch) -> Any:
    return maximum(length(j.anchor_a) + length(j.anchor_b), _SMALLEST)


def _whipping(j: JointBatch, force: Vec) -> Any:
    """As a strain: a link under tension swings about its centre at a rate that the sub-step has to follow."""
    squares = []
    for inertia, arm in ((j.inverse_inertia_a, j.arm_a), (j.inverse_inertia_b, j.arm_b)):
        line = unit(arm)
        squares.append((trace(inertia) - dot(line, inertia * line)) * length(arm))
    chained = (j.a >= IDLE_SLOTS) & (j.b >= IDLE_SLOTS)
    return select(chained, maximum(*squares) * length(force) * (ALLOWED_ERROR * STIFFNESS * STIFFNESS), 0.0)


def _store_strain(solver: Solver, j: JointBatch, count: int, strain: Any) -> None:
    """A blow that is over within the tick calls for no more sub-steps, so only the lasting share counts."""
    share = minimum(j.lasting * j.interval / maximum(held_size(j, count), 1e-30), 1.0)
    whirling = length(Vec(*(j.bends[i] for i in range(POINT)))) * (2.0 / solver.h) / _size(j)
    spinning = squared_spin(load_motion(solver.velocities, j.a, j.b)) * _PER_SPIN
    solver.joint_columns.strain[j.joint] = maximum(strain * share, maximum(whirling, spinning))
    solver.joint_columns.substep[j.joint] = solver.h


def _store_held(solver: Solver, j: JointBatch, count: int) -> tuple[list[Any], list[Any]]:
    """Returns the forces along the held rows, and the accelerations that they alone would cause."""
    joints, rate = solver.joint_columns, 1.0 / solver.bodies.dt
    forces = [j.impulses[i] / j.interval + 0.0 for i in range(count)]  # + 0 turns -0 into +0, for the hash
    joints.holding[j.joint], joints.gap[j.joint] = Vec(*forces[:POINT]), gap_size(j, count)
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
    solver.joint_columns.work[j.joint], solver.joint_columns.running[j.joint] = 0.0, False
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
    closing = select(motor.target > axial.position, rate, -rate) > _CREEP
    servo = (motor.stiffness > 0.0) & (j.kind < DISTANCE)
    joints.running[rows] = (rate * motor.speed > 0.5 * (motor.speed * motor.speed)) & (
        motor.speed != 0.0
    ) | servo & closing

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
