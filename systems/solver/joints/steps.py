"""What the solver does to a batch of joints in each sub-step: measure, warm start and correct."""

from __future__ import annotations

from typing import Any

from ....kernels import clamp, formula, gather, inline, maximum, minimum, select, sqrt, subroutine
from ....kernels.elementary_functions import atan2
from ....kernels.vectors import (
    IDENTITY,
    ZERO,
    Mat,
    Vec,
    cross,
    dot,
    length,
    matrix,
    reciprocal,
    rotate,
    transposed,
)
from ...joints.kinds import BALL, DISTANCE, HINGE, SLIDER, turn_between, unwound
from ..core.joint_tables import HELD, POINT, JointBatch
from ..core.softness import WarmStart, warm_start_share
from ..core.tables import IDLE_SLOTS, Solver
from ..core.twists import Motion, load_motion, relative, squared_spin, store_motion
from .equations import (
    Pass,
    Six,
    aim_of,
    along,
    drive,
    factorize,
    give,
    hold,
    push_along,
    rates,
    reduce,
    stop,
    wrench,
)

_WORLD = Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0))


def _follow(solver: Solver, j: JointBatch) -> tuple[Vec, Any, Any]:
    """Take the bodies' poses and inertias. Returns the way from a's anchor to b's, and both rotations."""
    a, b = gather(solver.solver_bodies, j.a), gather(solver.solver_bodies, j.b)
    j.inverse_mass_a, j.inverse_inertia_a = a.inverse_mass, a.inverse_inertia
    j.inverse_mass_b, j.inverse_inertia_b = b.inverse_mass, b.inverse_inertia
    turn_a, turn_b = (
        select(j.a < IDLE_SLOTS, IDENTITY, a.rotation),
        select(j.b < IDLE_SLOTS, IDENTITY, b.rotation),
    )
    moved = gather(solver.changes, j.b).linear - gather(solver.changes, j.a).linear
    arm_b = j.arm_b = rotate(turn_b, j.anchor_b)
    arm_a = j.arm_a = j.offset + moved + arm_b
    return arm_a - rotate(turn_a, j.anchor_a), turn_a, turn_b


def _bend(solver: Solver, j: JointBatch) -> tuple[Six, Vec, Any]:
    """The relative acceleration of coasting times a lead, the relative velocity as A sees it, and that lead.

    The lead is half a sub-step. It fades out, and so does the warm start, once a body turns by more than a
    radian in a sub-step: there both are bad guesses, which would feed the spin without bound.
    """
    m, gyroscopic = load_motion(solver.velocities, j.a, j.b), load_motion(solver.accelerations, j.a, j.b)
    sliding, turning = relative(j, m)
    swing_a = cross(gyroscopic.angular_a, j.arm_a) + cross(
        m.angular_a, cross(m.angular_a, j.arm_a) + sliding * 2.0
    )
    swing_b = cross(gyroscopic.angular_b, j.arm_b) + cross(m.angular_b, cross(m.angular_b, j.arm_b))
    angular = gyroscopic.angular_b - gyroscopic.angular_a - cross(m.angular_a, turning)
    followed = clamp(2.0 - squared_spin(m) * (solver.h * solver.h), 0.0, 1.0)
    j.trust, lead = minimum(j.trust, followed), followed * (0.5 * solver.h)
    return ((swing_b - swing_a) * lead, angular * lead), sliding, lead


@formula
def _measure_points(solver: Solver, j: JointBatch) -> None:
    gap, bend = _follow(solver, j)[0], _bend(solver, j)[0]
    for i, (error, bent) in enumerate(zip(gap, bend[0], strict=True)):
        j.errors[i], j.bends[i] = error, bent
    factorize(j, POINT)


@formula
def _measure_all(solver: Solver, j: JointBatch) -> None:
    """Each kind picks its rows. A row that it does not use is all zero."""
    gap, turn_a, turn_b = _follow(solver, j)
    frame, axial = turn_a * j.frame_a, j.axial
    (x, y, z), turn = transposed(matrix(frame)), turn_between(frame, turn_b * j.frame_b)
    slides, apart, ball = j.kind == SLIDER, j.kind >= DISTANCE, j.kind == BALL
    twisting = x + (y * turn.z - z * turn.y) * (1.0 / maximum(turn.w, 0.1))  # halfway between the two axes

    # A slider holds its twist in place of a third direction.
    for i, direction in enumerate(select(slides, Mat(y, z, ZERO), _WORLD)):
        j.rows[i].linear, j.rows[i].angular = select(apart, ZERO, direction), ZERO
        j.errors[i] = dot(j.rows[i].linear, gap)
    j.rows[2].angular, j.errors[2] = select(slides, (twisting, turn.twist), (ZERO, j.errors[2]))
    tilts = ((y * turn.w - x * turn.z, turn.y), (z * turn.w + x * turn.y, turn.z))
    for i, (direction, sine) in enumerate(tilts, POINT):
        j.rows[i].linear = ZERO
        j.rows[i].angular, j.errors[i] = select(apart | ball, (ZERO, 0.0), (direction, 2.0 * sine))

    distance, (bend, sliding, lead) = length(gap), _bend(solver, j)
    line = select(apart & (distance > 0.0), gap * reciprocal(distance), x)
    angle = select(j.kind == HINGE, unwound(turn.twist, axial.position), turn.twist)
    axial.row.linear, axial.row.angular, axial.position = select(
        slides | apart, (line, ZERO, dot(line, gap)), (ZERO, twisting, angle)
    )
    across = cross(sliding, line)
    arc = dot(across, across) * lead * reciprocal(maximum(distance, length(across) * solver.h))
    axial.bend = along(axial.row, bend) + select(apart, arc, 0.0)
    for i, bent in enumerate(rates(j, HELD, bend)):
        j.bends[i] = bent
    factorize(j, HELD)

    sine = sqrt(turn.y * turn.y + turn.z * turn.z)
    j.swing.row.linear, j.swing.row.angular = ZERO, (y * turn.y + z * turn.z) * reciprocal(sine)
    j.swing.position, j.swing.bend = 2.0 * atan2(sine, turn.w), along(j.swing.row, bend)
    # Forced more than 60° out of line, a joint would have its last impulses thrown back in new directions.
    bent = j.errors[3] * j.errors[3] + j.errors[4] * j.errors[4]
    j.trust = minimum(j.trust, clamp(1.5 - 0.5 * bent, 0.0, 1.0))


@subroutine
def _reduce(j: JointBatch, swing: bool) -> None:
    reduce(j, j.swing if swing else j.axial)


@subroutine
def measure_joints(solver: Solver, j: JointBatch) -> None:
    """At the start of the tick, and after the bodies have coasted."""
    if not j.general:
        _measure_points(solver, j)
        return
    _measure_all(solver, j)
    if j.limited or j.driven:
        _reduce(j, False)
    if j.swings:
        _reduce(j, True)


def held_size(j: JointBatch, count: int) -> Any:
    """A measure of the impulses, to tell a lasting load from a blow."""
    impulses = [j.impulses[i] for i in range(count)] + ([j.axial.stop, j.swing.stop] if count == HELD else [])
    squares = [impulse * impulse for impulse in impulses]
    return sqrt(sum(squares[1:], squares[0]))  # not floats


def _carry_held(
    solver: Solver, j: JointBatch, count: int, motion: Motion, warm_start: WarmStart
) -> tuple[Motion, Any]:
    share = warm_start_share(warm_start, j.lasting * (0.5 * solver.h), held_size(j, count)) * j.trust
    motion = give(j, motion, *wrench(j, [j.impulses[i] * share for i in range(count)]))
    for i in range(count):
        j.impulses[i] *= share + warm_start.continued
    j.interval = select(warm_start.continued > 0.0, j.interval * (share + 1.0), warm_start.interval)
    return motion, share


@formula
def _carry_points(solver: Solver, j: JointBatch, motion: Motion, warm_start: WarmStart) -> Motion:
    return _carry_held(solver, j, POINT, motion, warm_start)[0]


@formula
def _carry_all(solver: Solver, j: JointBatch, motion: Motion, warm_start: WarmStart) -> Motion:
    motion, share = _carry_held(solver, j, HELD, motion, warm_start)
    motor, interval = j.drive, select(warm_start.continued > 0.0, 0.5 * solver.h, warm_start.interval)
    motor.impulse, motor.interval = motor.impulse * (interval / motor.interval), interval
    motor.pull = motor.stiffness * (motor.target - j.axial.position)
    for coordinate, driving in ((j.axial, motor.impulse), (j.swing, 0.0)):
        motion = push_along(j, coordinate, motion, coordinate.stop * share + driving)
        coordinate.stop *= share + warm_start.continued
    return motion


@inline
def warm_start_joints(solver: Solver, j: JointBatch, warm_start: WarmStart) -> None:
    motion = load_motion(solver.velocities, j.a, j.b)
    motion = (
        _carry_all(solver, j, motion, warm_start)
        if j.general
        else _carry_points(solver, j, motion, warm_start)
    )
    store_motion(solver.velocities, j.a, j.b, motion)


@formula
def _hold_points(j: JointBatch, motion: Motion, aim: Pass) -> Motion:
    return hold(j, POINT, motion, aim)


@formula
def _hold_all(j: JointBatch, motion: Motion, aim: Pass) -> Motion:
    return hold(j, HELD, motion, aim)


@formula
def _hold_cramped(j: JointBatch, motion: Motion, aim: Pass) -> Motion:
    return hold(j, HELD, motion, aim, cramped=True)


@inline
def correct_joints(solver: Solver, j: JointBatch, softness: float, moved: bool) -> None:
    """`softness` is as for contacts. `moved` says that the bodies have just coasted."""
    motion, aim = load_motion(solver.velocities, j.a, j.b), aim_of(solver.h, softness, moved)
    if j.general:
        motion = _hold_cramped(j, motion, aim) if j.cramped else _hold_all(j, motion, aim)
        if j.driven:
            motion = drive(j, motion, aim)
        if j.swings:
            motion = stop(j, j.swing, motion, aim)
        if j.limited:
            motion = stop(j, j.axial, motion, aim)
    else:
        motion = _hold_points(j, motion, aim)
    store_motion(solver.velocities, j.a, j.b, motion)
