"""What the joint solver does to a run of batches, at each point of the solver's tick."""

from __future__ import annotations

from typing import Any

from ....kernels import (
    any_lane,
    atomic_max,
    clamp,
    formula,
    inline,
    kernel,
    maximum,
    subroutine,
    to_f64,
)
from ....kernels.vectors import dot
from ...joints.kinds.description import AXES, EVERYTHING
from ..core.joint_passes import (
    BEGIN,
    BEGIN_LAST,
    BOUNCE,
    LOAD,
    MEASURE,
    POSITION,
    POSITION_LAST,
    RELAX,
    REVIEW,
    STORE,
    unpack_pass,
)
from ..core.softness import COMPLIANCE, WarmStart, closing_warm_start, opening_warm_start
from ..core.tables import IMPACT_ITERATIONS
from . import articulated_contacts
from .factorization import assemble, factorize, substitute_backward, substitute_forward
from .kinematics import (
    add_impulse,
    apply_impulses,
    measure_joints,
    predict,
    read_velocities,
    write_velocities,
)
from .loading import load_mechanisms
from .newton import follow_curvature, review
from .points import defer_error, load_points, measure_points, solve_points, store_points, warm_start_points
from .rows import Aim, aim_rows, begin_interval, is_warm_started, set_residuals, switch_rows, wind_winches
from .storing import add_applied_to_totals, add_to_total, store_mechanisms
from .tables import (
    COLORED_CONTACTS,
    DIRECT,
    ITERATED_POINT,
    LIMIT,
    UNTOUCHED,
    Batch,
    JointSolver,
    bodies_of,
    cell,
    coordinates_of,
    joints_of,
    rows_of,
    structure_of,
)

_ATTEMPTS = 8  # at the active set in one pass
_ADDING_ATTEMPTS = 5  # after these, rows only leave it, so that it cannot cycle


@inline
def _note_applied(js: JointSolver, batch: Batch) -> None:
    rows = rows_of(js, batch)[0]
    for number in range(structure_of(js, batch).row_count):
        rows[number].applied += rows[number].impulse - rows[number].first_impulse


@inline
def _add_efforts(js: JointSolver, batch: Batch) -> None:
    (joints, layouts), coordinates = joints_of(js, batch), coordinates_of(js, batch)[0]
    for i in range(structure_of(js, batch).joint_count):
        joint, layout = joints[i], layouts[i]
        for axis in range(-1, AXES * layout.spatial if layout.member >= 0 else -1):
            number = layout.first_coordinate + (layout.drives[axis] if axis >= 0 else layout.main)
            effort = (
                cell(js.columns.efforts, joint.rows, axis) if axis >= 0 else js.columns.effort[joint.rows]
            )
            add_impulse(js, batch, number, number + 1, effort * batch.interval)
            add_to_total(joint, coordinates[number], effort * batch.interval)


@inline
def _begin(js: JointSolver, batch: Batch, warm_start: WarmStart) -> None:
    begin_interval(js, batch, warm_start)
    warm = is_warm_started(js, batch)
    if not warm and not batch.forced and batch.first_group == batch.end_group:
        return
    read_velocities(js, batch)
    if warm:
        _note_applied(js, batch)
    if batch.forced:
        _add_efforts(js, batch)
    articulated_contacts.warm_start(js, batch, warm_start)
    apply_impulses(js, batch)
    write_velocities(js, batch)


@inline
def _undo(js: JointSolver, batch: Batch) -> None:
    structure, bodies, rows = structure_of(js, batch), bodies_of(js, batch)[0], rows_of(js, batch)[0]
    articulated_contacts.undo_sweep(js, batch)
    for i in range(structure.link_count):
        bodies[i].velocity = bodies[i].first_velocity
    for number in range(structure.row_count):
        rows[number].impulse = rows[number].first_impulse


@inline
def _factorize(js: JointSolver, batch: Batch) -> None:
    if not batch.factored:
        factorize(js, batch)
        articulated_contacts.prepare_contacts(js, batch)
        batch.factored = True


@inline
def _solve_active_set(js: JointSolver, batch: Batch, aim: Aim, bouncing: bool) -> bool:
    """Each attempt starts afresh: a contact that met a limit's inertia must not keep that impulse without it.

    A lane whose guess was right repeats it, so no lane's result depends on another's.
    """
    wrong, struck = to_f64(0.0) != 0.0, False
    # One sweep does not settle the contacts, so more attempts would only alternate with them.
    adding = _ADDING_ATTEMPTS if batch.contact == UNTOUCHED else 1 + aim.position
    for attempt in range(_ATTEMPTS):
        _factorize(js, batch)
        set_residuals(js, batch)
        substitute_forward(js, batch)
        struck = articulated_contacts.sweep(js, batch, aim.softness, bouncing)
        substitute_backward(js, batch)
        if attempt == _ATTEMPTS - 1:
            break
        wrong = switch_rows(js, batch, to_f64(0.0) != 0.0, attempt < adding)
        if not any_lane(wrong):
            break
        switch_rows(js, batch, wrong, attempt < adding)
        _undo(js, batch)
    return struck


@inline
def _soften(js: JointSolver, batch: Batch, softness: float) -> None:
    rows, layouts = rows_of(js, batch)
    for number in range(structure_of(js, batch).row_count):
        if layouts[number].role <= LIMIT:
            change = rows[number].impulse * (1.0 / (1.0 + COMPLIANCE * softness) - 1.0)
            rows[number].impulse += change
            add_impulse(js, batch, layouts[number].coordinate, layouts[number].end_coordinate, change)
    apply_impulses(js, batch)


@subroutine
def _solve(js: JointSolver, batch: Batch, aim: Aim, last: bool, bouncing: bool) -> bool:
    """`last` says that the bodies move next. Returns whether a contact was struck."""
    read_velocities(js, batch)
    aim_rows(js, batch, aim)
    struck = _solve_active_set(js, batch, aim, bouncing)
    if last:
        if structure_of(js, batch).method == DIRECT:
            follow_curvature(js, batch)
        else:
            _soften(js, batch, aim.softness)
        switch_rows(js, batch, to_f64(0.0) == 0.0, True)  # for the next pass
    _note_applied(js, batch)
    write_velocities(js, batch)
    return struck


@formula
def _trust(js: JointSolver, batch: Batch) -> Any:
    """As in `measure_points`."""
    bodies = bodies_of(js, batch)[0]
    spin = maximum(*(dot(bodies[k].velocity.angular, bodies[k].velocity.angular) for k in range(2)))
    return clamp(2.0 - spin * (js.solver.h * js.solver.h), 0.0, 1.0)


@subroutine
def _estimate_curvature(js: JointSolver, batch: Batch) -> None:
    """For an iterated joint, which takes no Newton steps."""
    read_velocities(js, batch)
    predict(js, batch)
    rows, trust = rows_of(js, batch)[0], _trust(js, batch)
    for number in range(structure_of(js, batch).row_count):
        rows[number].curvature = rows[number].residual * trust


@inline
def _aim(js: JointSolver, what: int, step: int) -> Aim:
    if what == RELAX:
        return Aim(False, 0.0 if step == js.solver.substeps - 1 else -1.0, 0.0)
    return Aim(True, 1.0, 1.0 if step else 2.0)


@inline
def _measure(js: JointSolver, batch: Batch, last: bool) -> None:
    batch.time_left -= js.solver.h
    add_applied_to_totals(js, batch)
    measure_joints(js, batch, EVERYTHING if batch.forced else 0)
    assemble(js, batch)
    wind_winches(js, batch)
    articulated_contacts.measure(js, batch, last)


@inline
def _run_mechanisms(js: JointSolver, batch: Batch, what: int, step: int) -> None:
    solver, direct = js.solver, structure_of(js, batch).method == DIRECT
    colored, last = batch.contact == COLORED_CONTACTS, step == solver.substeps - 1
    # A direct mechanism is measured just before it is next solved, while it is in the processor's cache.
    if what == (MEASURE if not direct else BEGIN_LAST if last else RELAX):
        _measure(js, batch, last)
    if what == LOAD or what == MEASURE:
        if what == LOAD:
            load_mechanisms(js, batch)
            articulated_contacts.load_contacts(js, batch)
            if batch.bouncy:
                atomic_max(solver.flags, 0, 1)
        if not direct:
            _estimate_curvature(js, batch)
    elif what == BEGIN or what == BEGIN_LAST:
        _begin(js, batch, opening_warm_start(step, solver.h) if what == BEGIN else closing_warm_start(step))
    elif what == REVIEW:
        if batch.contact == UNTOUCHED:  # an impact loses more energy than this would keep
            review(js, batch)
    elif what == STORE:
        articulated_contacts.store(js, batch)
        store_mechanisms(js, batch)
    elif what == BOUNCE:  # `step` is the flag to raise
        if batch.bouncy and direct and step % IMPACT_ITERATIONS == 1:
            _factorize(js, batch)
            articulated_contacts.constrain_accelerations(js, batch)
        # On the tangent the joints do no work, so a bounce keeps energy.
        if batch.bouncy and _solve(js, batch, Aim(False, 0.0, 0.0), False, True):
            atomic_max(solver.flags, step, 1)
    else:
        # With no contacts, a relax pass would change nothing that the next position pass does not.
        idle = what == RELAX and direct and batch.contact == UNTOUCHED and not last
        if not idle and (what == RELAX or colored == (what == POSITION_LAST)):
            _solve(js, batch, _aim(js, what, step), what != RELAX, False)


@inline
def _run_points(js: JointSolver, batch: Batch, what: int, step: int) -> None:
    solver, p = js.solver, js.point_batches[batch.first_body]
    if what == LOAD:
        load_points(js, batch, p)
    last = step == solver.substeps - 1
    if what == LOAD or what == BEGIN_LAST or (what == RELAX and not last):
        measure_points(solver, p)
    if what == LOAD:
        defer_error(js, p)
    elif what == BEGIN or what == BEGIN_LAST:
        warm_start_points(
            solver, p, opening_warm_start(step, solver.h) if what == BEGIN else closing_warm_start(step)
        )
    elif what == POSITION or what == RELAX:
        solve_points(solver, p, _aim(js, what, step))
    elif what == STORE:
        store_points(js, p)


@kernel
def solve_joints(js: JointSolver, request: int) -> None:
    """The solver calls this through its address, so a world with no joints never loads it."""
    what, step, start, stop = unpack_pass(request)
    for index in range(start, stop):
        batch = js.batches[index]
        if structure_of(js, batch).method == ITERATED_POINT:
            _run_points(js, batch, what, step)
        else:
            _run_mechanisms(js, batch, what, step)
