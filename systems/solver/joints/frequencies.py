"""The fastest motion in a mechanism that a sub-step has to resolve. It decides the sub-step level.

A link under tension swings about its joints like a stiff pendulum: the geometric stiffness K of Tournier et
al., "Stable Constrained Dynamics" (2015). The largest ω² of K against the mechanism's inertia is found by
power iteration. Springs and whirling anchors have frequencies too. Each is kept as (ω ÷ its allowed ω h)².
"""

from __future__ import annotations

from typing import Any

from ....kernels import (
    Number,
    any_lane,
    formula,
    inline,
    kernel,
    maximum,
    minimum,
    select,
    subroutine,
    tail,
    to_f64,
)
from ....kernels.vectors import ZERO, Vec, cross, dot, length, reciprocal, rotate, trace, unit
from ...joints.kinds import GEAR
from ...joints.kinds.coordinates import NOTHING, Spatial, power
from ...joints.kinds.description import AXES
from ...state.bodies import Bodies
from ...state.islands import is_member
from ..core.softness import ALLOWED_ERROR, STIFFNESS
from ..core.substeps import MAX_LEVEL, level_for, request_substeps
from .batching import assign_contacts
from .factorization import substitute
from .kinematics import apply_impulses, row_rate
from .loading import STIFFEST, settings_of
from .tables import (
    DIRECT,
    DRIVE,
    LIMIT,
    UNTOUCHED,
    Batch,
    Body,
    JointSolver,
    WideJoint,
    bodies_of,
    coordinates_of,
    joints_of,
    rows_of,
    structure_of,
)

# The allowed ω h.
_SWING = 0.8  # of a link under tension, which is stable up to 2
_ORBIT = 0.1  # of an anchor or an undamped spring: energy errs by about a quarter of its square
_CONTRACTION = 0.15  # of a Newton step, which goes with h
_SPIN = 0.45  # of any body: a gyroscope's precession errs by a 24th of its square

SMALLEST = 0.05
"""m: the size that a joint's motion and stretch are judged by, however short its arms."""
PER_STRAIN = 1.0 / (STIFFNESS * STIFFNESS * ALLOWED_ERROR)
"""Turns an iterated joint's acceleration ÷ size into a squared frequency: see `substeps.py`."""
MEASURED = 1e-30
"""Added to a squared frequency, since 0 says that it is not known."""

_ITERATIONS = 3
_SEED = Spatial(Vec(0.7, -0.9, 0.8), Vec(1.0, 0.9, -1.1))  # no axis of symmetry; its sign alternates by link


@formula
def _spring_frequency(js: JointSolver, rows: Any, axis: int, inverse_mass: Number) -> Number:
    """Nothing for one whose damping hides what the usual sub-step adds, or that no level can resolve."""
    s, h = settings_of(js, rows, axis), js.usual_substep
    squared = s.stiffness * inverse_mass
    matters = (s.damping == 0.0) | (
        s.stiffness * h - reciprocal(inverse_mass) * (STIFFEST / h) > 0.2 * s.damping
    )
    resolvable = squared * (h * h) < STIFFEST * (1 << MAX_LEVEL)
    return select(
        matters & resolvable, squared * select(s.damping == 0.0, 1.0 / (_ORBIT * _ORBIT), 1.2 / STIFFEST), 0.0
    )


def _arms(joint: WideJoint, a: Body, b: Body, apart: int) -> tuple[Vec, Vec, Vec]:
    """To each body's anchor, and the rope between them."""
    arm_a = rotate(a.pose.rotation, joint.geometry.anchor_a)
    gap = (b.pose.position + joint.arm_b) - (a.pose.position + arm_a)
    return select(apart != 0, arm_a, arm_a + gap), joint.arm_b, gap


@formula
def _swing_bound(joint: WideJoint, a: Body, b: Body, apart: int) -> tuple[Any, Any]:
    """ω², if its links were held by nothing else. Also the joint's size."""
    (arm_a, arm_b, gap), bound = _arms(joint, a, b, apart), 0.0
    sideways = select(apart != 0, 1.0 / maximum(length(gap), SMALLEST), 0.0)
    for body, arm in ((a, arm_a), (b, arm_b)):
        across = trace(body.inverse_inertia) * dot(arm, arm) - dot(arm, body.inverse_inertia * arm)
        linear = maximum(maximum(body.inverse_mass.x, body.inverse_mass.y), body.inverse_mass.z)
        bound = maximum(bound, across * (reciprocal(length(arm)) + sideways) + linear * sideways)
    size = length(arm_a) + length(arm_b) + select(apart != 0, length(gap), 0.0)
    return bound * joint.tension, maximum(size, SMALLEST)


@formula
def _orbit(joint: WideJoint, a: Body, b: Body, apart: int) -> Any:
    """How fast its arms, and its rope, change direction."""
    arm_a, arm_b, gap = _arms(joint, a, b, apart)
    swing_a, swing_b = cross(a.velocity.angular, arm_a), cross(b.velocity.angular, arm_b)
    across = cross((b.velocity.linear + swing_b) - (a.velocity.linear + swing_a), unit(gap))
    rates = ((swing_a, arm_a), (swing_b, arm_b), (select(apart != 0, across, ZERO), gap))
    x, y, z = (dot(speed, speed) / maximum(dot(arm, arm), SMALLEST * SMALLEST) for speed, arm in rates)
    return maximum(maximum(x, y), z) * (1.0 / (_ORBIT * _ORBIT))


@formula
def _add_stiffness(joint: WideJoint, a: Body, b: Body, apart: int) -> None:
    """K V. An arm r under a force F resists turning across it by F r, and a rope of length l by F / l."""
    arm_a, arm_b, gap = _arms(joint, a, b, apart)
    moved = [
        body.velocity.linear + cross(body.velocity.angular, arm) for body, arm in ((a, arm_a), (b, arm_b))
    ]
    pull = (moved[1] - moved[0]) * select(apart != 0, joint.tension / maximum(length(gap), SMALLEST), 0.0)
    for body, arm, force in ((a, arm_a, -pull), (b, arm_b, pull)):
        across = cross(body.velocity.angular, arm) * (joint.tension * reciprocal(length(arm)))
        body.impulse += Spatial(force, cross(arm, across + force))


@inline
def _fastest_swing(js: JointSolver, batch: Batch) -> Any:
    structure, bodies = structure_of(js, batch), bodies_of(js, batch)[0]
    (joints, layouts), (rows, row_layouts) = joints_of(js, batch), rows_of(js, batch)
    kinetic, elastic = to_f64(0.0), to_f64(0.0)
    for i in range(structure.body_count):
        bodies[i].velocity = _SEED * ((1.0 - 2.0 * (i & 1)) * (i < structure.link_count))
    for iteration in range(_ITERATIONS + 1):
        for i in range(structure.joint_count):
            if layouts[i].kind != GEAR and layouts[i].member >= 0:
                _add_stiffness(joints[i], bodies[layouts[i].a], bodies[layouts[i].b], layouts[i].apart)
        kinetic, elastic = to_f64(0.0), to_f64(0.0)
        for i in range(structure.link_count):
            body = bodies[i]
            kinetic += power(body.first_velocity, body.velocity)  # the impulse that gave it this velocity
            elastic += power(body.impulse, body.velocity)
            body.first_velocity, body.velocity = body.impulse, NOTHING
        apply_impulses(js, batch)
        if iteration < _ITERATIONS:
            for number in range(structure.row_count):
                rows[number].residual = -row_rate(js, batch, row_layouts[number])
            substitute(js, batch)
    return elastic * reciprocal(kinetic)


@subroutine
def rate_mechanisms(js: JointSolver, batch: Batch) -> None:
    """Store each joint's squared frequency. It uses up the bodies' velocities and the rows' impulses."""
    structure, bodies, h = structure_of(js, batch), bodies_of(js, batch)[0], js.solver.h
    (joints, layouts), (rows, row_layouts) = joints_of(js, batch), rows_of(js, batch)
    matrix, coordinates = tail(js.matrix, batch.first_entry), coordinates_of(js, batch)[0]
    fastest, swing, direct = to_f64(0.0), to_f64(0.0), structure.method == DIRECT
    for i in range(structure.joint_count):
        joint, layout = joints[i], layouts[i]
        if layout.kind == GEAR or layout.member < 0:
            continue
        bound, size = _swing_bound(joint, bodies[layout.a], bodies[layout.b], layout.apart)
        swing = maximum(swing, bound * (4.0 if direct else 1.0) / (_SWING * _SWING))
        if batch.contact == UNTOUCHED and direct:  # an impact loses more energy than this would keep
            fastest = maximum(fastest, _orbit(joint, bodies[layout.a], bodies[layout.b], layout.apart))
        for number in range(layout.first_row, layout.end_row):
            row, own = rows[number], row_layouts[number]
            linear = coordinates[own.coordinate].jacobians[1].linear
            per_size = select(dot(linear, linear) > 0.0, 1.0 / size, 1.0)
            if own.role >= DRIVE:
                fastest = maximum(
                    fastest, _spring_frequency(js, joint.rows, own.axis, matrix[own.first_entry])
                )
            if own.role <= LIMIT and not direct:
                load = minimum(abs(row.steady_load), abs(row.impulse) / row.interval)
                fastest = maximum(fastest, load * matrix[own.first_entry] * per_size * PER_STRAIN)
    converging = bodies[0].contraction * (1.0 / (_CONTRACTION * h))
    fastest = maximum(fastest, converging * converging * (1.0 if batch.contact == UNTOUCHED else 0.1))
    uncertain = swing * (js.usual_substep * js.usual_substep) > 0.5
    if direct and any_lane(uncertain):
        swing = select(uncertain, minimum(swing, _fastest_swing(js, batch) / (_SWING * _SWING)), swing)
    for i in range(structure.joint_count):
        if layouts[i].member >= 0:
            js.columns.squared_frequency[joints[i].rows] = maximum(fastest, swing) + MEASURED


@formula
def _mobility(bodies: Bodies, row: int, anchor: Vec) -> tuple[float, float, float]:
    """Bounds on a body's inverse mass at an anchor and on its inverse inertia, and ω² per newton there."""
    arm, turning = anchor - bodies.center[row], bodies.inverse_moments[row]
    return bodies.inverse_mass[row] + dot(arm, arm) * turning.x, turning.x, length(arm) * turning.y


@inline
def _guess(js: JointSolver, edge: int, weight: float) -> float:
    """For a joint that has not been measured: the whole mechanism may hang from it."""
    bodies, columns = js.solver.bodies, js.columns
    joint, linear, angular, fastest = bodies.joint_edges.joint[edge], 0.0, 0.0, 0.0
    for side in range(2):
        row = bodies.joint_edges.b[edge] if side else bodies.joint_edges.a[edge]
        if is_member(bodies, row):
            own = _mobility(bodies, row, columns.anchor_b[joint] if side else columns.anchor_a[joint])
            swing = (
                (own[2] + bodies.inverse_mass[row] * reciprocal(columns.first_length[joint])) * 4.0 * weight
            )
            spin = bodies.motion[row].angle / (bodies.dt * _ORBIT)
            linear, angular = linear + own[0], angular + own[1]
            fastest = max(fastest, swing / (_SWING * _SWING), spin * spin)
    for axis in range(AXES):
        fastest = max(fastest, _spring_frequency(js, joint, axis, linear if axis < 3 else angular))
    return fastest


@kernel
def rate_joints(js: JointSolver, substeps: int) -> None:
    """Ask for the sub-steps that the joints need, and give the mechanisms their contacts."""
    solver, bodies, edges = js.solver, js.solver.bodies, js.solver.bodies.joint_edges
    h = js.usual_substep = bodies.dt / substeps
    for place in range(len(js.mechanisms)):
        mechanism = js.mechanisms[place]
        if not is_member(bodies, mechanism.body):
            continue
        first, mass, known, fastest, spin = mechanism.first_member, 0.0, True, 0.0, 0.0
        for member in range(first, first + mechanism.member_count):
            edge = js.members[member]
            squared = js.columns.squared_frequency[edges.joint[edge]]
            fastest, known = max(fastest, squared), known and squared > 0.0
            for row in (edges.a[edge], edges.b[edge]):
                if is_member(bodies, row):
                    mass, spin = mass + bodies.mass[row], max(spin, bodies.motion[row].angle)
        spin /= substeps * _SPIN
        request_substeps(bodies, mechanism.body, max(fastest * h * h, spin * spin))
        for member in range(first, first if known else first + mechanism.member_count):
            guess = level_for(_guess(js, js.members[member], mass * length(bodies.gravity)) * h * h)
            solver.min_level[mechanism.body] = max(solver.min_level[mechanism.body], guess)
    assign_contacts(js)
