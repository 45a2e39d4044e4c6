"""The numeric half of the factorization A = J M⁻¹ Jᵀ + C = L D Lᵀ, and the solves with it.

A row that is not active gets 1 / D = 0, which takes it out of the system in that lane alone.
"""

from __future__ import annotations

from typing import Any

from ....kernels import any_lane, formula, inline, maximum, subroutine, tail
from ....kernels.vectors import dot
from ...joints.kinds.coordinates import power
from .kinematics import add_impulse, apply_impulses, response
from .tables import Batch, JointSolver, Row, bodies_of, coordinates_of, factors_of, rows_of, structure_of

_ROUNDING = 1e-13  # of its diagonal: a smaller pivot is only rounding error


@formula
def is_used(row: Row) -> bool:
    """Whether it is active in any lane."""
    return any_lane(row.active > 0.0)


@subroutine
def assemble(js: JointSolver, batch: Batch) -> None:
    """Two rows meet through each link that they share."""
    structure, (bodies, links) = structure_of(js, batch), bodies_of(js, batch)
    coordinates, matrix = coordinates_of(js, batch)[0], tail(js.matrix, batch.first_entry)
    for entry in range(structure.entry_count):
        matrix[entry] = 0.0
    for i in range(structure.link_count):
        link, product = links[i], links[i].first_product
        for place in range(link.first_term, link.end_term):
            term = js.terms[place]
            twist = response(bodies[i], coordinates[term.coordinate].jacobians[term.side])
            for partner in range(term.first_partner, link.end_term):
                other = js.terms[partner]
                jacobians, entry = coordinates[other.coordinate].jacobians, js.products[product]
                if term.angular | other.angular:
                    matrix[entry] += dot(jacobians[other.side].angular, twist.angular)
                else:
                    matrix[entry] += power(jacobians[other.side], twist)
                product += 1


@formula
def _inverse_pivot(row: Row, reduced: Any, diagonal: Any) -> Any:
    return row.active / (maximum(reduced, _ROUNDING * diagonal) + row.compliance)


@subroutine
def factorize(js: JointSolver, batch: Batch) -> None:
    """Right-looking: each column is subtracted from the later ones, whose entries include its own."""
    structure, (rows, layouts) = structure_of(js, batch), rows_of(js, batch)
    (factors, entry_rows), matrix = factors_of(js, batch), tail(js.matrix, batch.first_entry)
    for entry in range(structure.entry_count):
        factors[entry] = matrix[entry]
    for number in range(structure.row_count):
        row, first, end = rows[number], layouts[number].first_entry, layouts[number].end_entry
        inverse = row.inverse_pivot = _inverse_pivot(row, factors[first], matrix[first])
        for entry in range(first + 1, end if is_used(row) else 0):
            factor, later = factors[entry] * inverse, layouts[entry_rows[entry]]
            place = later.first_entry
            if not is_used(rows[entry_rows[entry]]):
                pass
            elif later.end_entry - place == end - entry:
                for k in range(end - entry):
                    factors[place + k] -= factor * factors[entry + k]
            else:
                for below in range(entry, end):
                    while entry_rows[place] != entry_rows[below]:
                        place += 1
                    factors[place] -= factor * factors[below]
            factors[entry] = factor


@subroutine
def substitute_forward(js: JointSolver, batch: Batch) -> None:
    """residual ← L⁻¹ residual."""
    (rows, layouts), (factors, entry_rows) = rows_of(js, batch), factors_of(js, batch)
    for number in range(structure_of(js, batch).row_count):
        if is_used(rows[number]):
            residual = rows[number].residual
            for entry in range(layouts[number].first_entry + 1, layouts[number].end_entry):
                rows[entry_rows[entry]].residual -= factors[entry] * residual


@subroutine
def substitute_backward(js: JointSolver, batch: Batch) -> None:
    """residual ← L⁻ᵀ D⁻¹ residual, which is the change of the impulses. It is applied to the bodies."""
    (rows, layouts), (factors, entry_rows) = rows_of(js, batch), factors_of(js, batch)
    for number in range(structure_of(js, batch).row_count - 1, -1, -1):
        row, layout = rows[number], layouts[number]
        change = row.residual * row.inverse_pivot
        if is_used(row):
            for entry in range(layout.first_entry + 1, layout.end_entry):
                change -= factors[entry] * rows[entry_rows[entry]].residual
            row.impulse += change
            add_impulse(js, batch, layout.coordinate, layout.end_coordinate, change)
        row.residual = change
    apply_impulses(js, batch)


@inline
def substitute(js: JointSolver, batch: Batch) -> None:
    substitute_forward(js, batch)
    substitute_backward(js, batch)
