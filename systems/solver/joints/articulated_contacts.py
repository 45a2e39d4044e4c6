"""Contacts that feel a whole mechanism's inertia, solved between the forward and the backward substitution.

For a link with Z = L⁻¹ J M⁻¹, which is zero off its path to the root, and with y = L⁻¹ × the residuals:
its velocity once the joints have answered is V + Zᵀ D⁻¹ y, an impulse f on it changes y by −Z f, and its
inverse inertia within the mechanism is M⁻¹ − Zᵀ D⁻¹ Z. So each contact is solved exactly against the joints.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import (
    formula,
    gather,
    inline,
    scatter,
    select,
    subroutine,
    tail,
    to_f32,
    to_f64,
)
from ....kernels.vectors import ONES, ZERO, Mat, Sym, Vec, cross, outer
from ...joints.kinds.coordinates import NOTHING, Spatial, power
from ..contacts.equations import prepare
from ..contacts.restitution import bounce
from ..contacts.steps import (
    defer_overlaps,
    load_manifolds,
    measure_contacts,
    solve_contacts,
    store_contacts,
    warm_start_contacts,
)
from ..contacts.turning import turn_contacts
from ..core.softness import WarmStart
from ..core.tables import ArticulatedContact, Solver
from ..core.twists import load_motion, store_motion
from .factorization import is_used, substitute
from .kinematics import response, row_rate, write_velocity
from .tables import (
    Batch,
    Body,
    ContactGroup,
    JointSolver,
    bodies_of,
    coordinates_of,
    factors_of,
    rows_of,
    structure_of,
)

_MOBILITY = 1e-3  # of the mechanism's inverse mass, added to a link's: its joints may hold it quite still


class _InverseInertia(NamedTuple):
    """A symmetric 6×6 matrix."""

    linear: Sym
    coupling: Mat  # from a torque to a velocity
    angular: Sym


def _diagonal(v: Vec) -> Sym:
    return Sym(v.x, v.y, v.z, 0.0, 0.0, 0.0)


def _square(a: Vec, b: Vec) -> Sym:
    return Sym(a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z)


@formula
def _own(body: Body) -> _InverseInertia:
    return _InverseInertia(_diagonal(body.inverse_mass), to_f64(Mat(ZERO, ZERO, ZERO)), body.inverse_inertia)


@formula
def _reduced(w: _InverseInertia, z: Spatial, inverse_pivot: Any) -> _InverseInertia:
    scaled = z * -inverse_pivot
    return _InverseInertia(
        w.linear + _square(z.linear, scaled.linear),
        w.coupling + outer(z.linear, scaled.angular),
        w.angular + _square(z.angular, scaled.angular),
    )


@formula
def _set_inertias(
    solver: Solver, c: ArticulatedContact, body: Body, w: _InverseInertia, inverse_mass: Any
) -> None:
    """The other side has its own."""
    floor = to_f32(ONES * inverse_mass)
    link = (floor, to_f32(w.linear) + _diagonal(floor * _MOBILITY), to_f32(w.coupling), to_f32(w.angular))
    for side in "ab":
        slots = getattr(c, side)
        other = gather(solver.solver_bodies, slots)
        own = (
            other.inverse_mass,
            _diagonal(other.inverse_mass),
            Mat(ZERO, ZERO, ZERO),
            other.inverse_inertia,
        )
        names = ("inverse_mass", "linear", "coupling", "inverse_inertia")
        for name, value in zip(names, select(slots == body.slots, link, own), strict=True):
            setattr(c, f"{name}_{side}", value)
    c.applied_linear, c.applied_angular = ZERO, ZERO


@subroutine
def _prepare(
    solver: Solver, c: ArticulatedContact, body: Body, w: _InverseInertia, inverse_mass: Any
) -> None:
    _set_inertias(solver, c, body, w, inverse_mass)
    prepare(c)


@inline
def _find_responses(js: JointSolver, batch: Batch, group: ContactGroup) -> _InverseInertia:
    (bodies, links), (rows, layouts) = bodies_of(js, batch), rows_of(js, batch)
    (factors, entry_rows), coordinates = factors_of(js, batch), coordinates_of(js, batch)[0]
    body, link, z = bodies[group.link], links[group.link], tail(js.responses, group.first_response)
    w, number = _own(body), link.first_row
    for depth in range(layouts[number].depth + 1 if number >= 0 else 0):
        z[depth] = NOTHING
    for place in range(link.first_term, link.end_term):
        term = js.terms[place]
        z[layouts[term.row].depth] += response(body, coordinates[term.coordinate].jacobians[term.side])
    while number >= 0:
        layout = layouts[number]
        if is_used(rows[number]):
            own = z[layout.depth]
            w = _reduced(w, own, rows[number].inverse_pivot)
            for entry in range(layout.first_entry + 1, layout.end_entry):
                z[layouts[entry_rows[entry]].depth] -= own * factors[entry]
        number = entry_rows[layout.first_entry + 1] if layout.depth else -1
    return w


@subroutine
def prepare_contacts(js: JointSolver, batch: Batch) -> None:
    """After each factorization."""
    bodies = bodies_of(js, batch)[0]
    for place in range(batch.first_group, batch.end_group):
        group = js.groups[place]
        w = _find_responses(js, batch, group)
        for index in range(group.first_contact, group.end_contact):
            _prepare(js.solver, js.contacts[index], bodies[group.link], w, bodies[0].inverse_total_mass)


@inline
def load_contacts(js: JointSolver, batch: Batch) -> None:
    bodies, batch.bouncy = bodies_of(js, batch)[0], False
    for place in range(batch.first_group, batch.end_group):
        group = js.groups[place]
        for index in range(group.first_contact, group.end_contact):
            c, body = js.contacts[index], bodies[group.link]
            load_manifolds(js.solver, c, js.contact_indices[index])
            _prepare(js.solver, c, body, _own(body), body.inverse_mass.x)
            defer_overlaps(js.solver, c)
            batch.bouncy |= c.bouncy


@formula
def _take_impulse(c: ArticulatedContact, body: Body) -> Spatial:
    """What the contact has put on the link since this was last asked."""
    on_b, linear, angular = c.b == body.slots, to_f64(c.applied_linear), to_f64(c.applied_angular)
    c.applied_linear, c.applied_angular = ZERO, ZERO
    arm = to_f64(select(on_b, c.arm_b, c.arm_a))
    return Spatial(linear, cross(arm, linear) + angular) * select(on_b, 1.0, -1.0)


@inline
def warm_start(js: JointSolver, batch: Batch, share: WarmStart) -> None:
    """The impulses are left in the links, to be applied with their own masses."""
    bodies = bodies_of(js, batch)[0]
    for place in range(batch.first_group, batch.end_group):
        group = js.groups[place]
        for index in range(group.first_contact, group.end_contact):
            warm_start_contacts(js.solver, js.contacts[index], share)
            bodies[group.link].impulse += _take_impulse(js.contacts[index], bodies[group.link])


@inline
def contacts_of(js: JointSolver, batch: Batch) -> tuple[int, int]:
    if batch.first_group == batch.end_group:
        return 0, 0
    return js.groups[batch.first_group].first_contact, js.groups[batch.end_group - 1].end_contact


@inline
def measure(js: JointSolver, batch: Batch, last: bool) -> None:
    first, end = contacts_of(js, batch)
    for index in range(first, end):
        c = js.contacts[index]
        if c.following or c.any_carried:
            turn_contacts(js.solver, c, last)
        measure_contacts(js.solver, c)


@inline
def store(js: JointSolver, batch: Batch) -> None:
    first, end = contacts_of(js, batch)
    for index in range(first, end):
        store_contacts(js.solver, js.contacts[index], js.contact_indices[index])


@formula
def _save(solver: Solver, c: ArticulatedContact) -> None:
    c.saved_impulses, c.saved_total, c.saved_speed = c.impulses, c.total, c.speed
    for k, value in enumerate(load_motion(solver.velocities, c.a, c.b)):
        c.saved_motion[k] = value


@formula
def _restore(solver: Solver, c: ArticulatedContact) -> None:
    c.impulses, c.total, c.speed = c.saved_impulses, c.saved_total, c.saved_speed
    motion = load_motion(solver.velocities, c.a, c.b)
    store_motion(solver.velocities, c.a, c.b, motion._make(c.saved_motion[k] for k in range(4)))


@inline
def undo_sweep(js: JointSolver, batch: Batch) -> None:
    first, end = contacts_of(js, batch)
    for index in range(end - 1, first - 1, -1):
        _restore(js.solver, js.contacts[index])


@subroutine
def sweep(js: JointSolver, batch: Batch, softness: float, bouncing: bool) -> bool:
    """Solve each contact once, or resolve its impact. Returns whether any was struck."""
    (bodies, links), (rows, layouts) = bodies_of(js, batch), rows_of(js, batch)
    entry_rows, struck = factors_of(js, batch)[1], False
    for place in range(batch.first_group, batch.end_group):
        group = js.groups[place]
        body, z = bodies[group.link], tail(js.responses, group.first_response)
        velocity, number = body.velocity, links[group.link].first_row
        while number >= 0:
            velocity += z[layouts[number].depth] * (rows[number].inverse_pivot * rows[number].residual)
            number = entry_rows[layouts[number].first_entry + 1] if layouts[number].depth else -1
        write_velocity(js.solver, body, velocity)
        impulse = to_f64(NOTHING)
        for index in range(group.first_contact, group.end_contact):
            c = js.contacts[index]
            _save(js.solver, c)
            if not bouncing:
                solve_contacts(js.solver, c, softness)
            elif c.bouncy:
                struck |= bounce(js.solver, c)
            impulse += _take_impulse(c, body)
        body.velocity, number = body.velocity + response(body, impulse), links[group.link].first_row
        while number >= 0:
            rows[number].residual -= power(z[layouts[number].depth], impulse)
            number = entry_rows[layouts[number].first_entry + 1] if layouts[number].depth else -1
    return struck


@formula
def _read_acceleration(solver: Solver, body: Body) -> None:
    body.velocity = Spatial(to_f64(gather(solver.accelerations, body.slots).linear), NOTHING.angular)


@formula
def _write_acceleration(solver: Solver, body: Body) -> None:
    scatter(solver.accelerations, body.slots, linear=body.velocity.linear, angular=body.velocity.angular)


@subroutine
def constrain_accelerations(js: JointSolver, batch: Batch) -> None:
    """A bounce allows for the acceleration in its sub-step, of which joints may leave a link only a part."""
    structure, bodies, (rows, layouts) = structure_of(js, batch), bodies_of(js, batch)[0], rows_of(js, batch)
    for i in range(structure.body_count):
        _read_acceleration(js.solver, bodies[i])
    for number in range(structure.row_count):
        rows[number].first_impulse = rows[number].impulse
        rows[number].residual = -row_rate(js, batch, layouts[number])
    substitute(js, batch)
    for number in range(structure.row_count):
        rows[number].impulse = rows[number].first_impulse
    for i in range(structure.link_count):
        _write_acceleration(js.solver, bodies[i])
