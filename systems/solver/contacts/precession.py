"""Moves a contact's arms with the axis of a spinning top, wheel or coin, from one sub-step to the next.

Arms otherwise keep their directions through a tick, which is right for a body that rolls. But when a spin ω
precesses past an arm r that stays behind, n · (ω × r) reads as a speed that the surface does not have, and
the contact drives the spin.

On a solid of revolution the contact's normal meets the axis e, at l e from the centre of mass. That point
belongs to the body, so the arm changes by l δe.
"""

from __future__ import annotations

from typing import Any

from ....kernels import clamp, formula, gather
from ....kernels.vectors import Vec, cross, dot, length
from ..core.tables import ContactBatch, Solver
from .equations import POINTS

_UPRIGHT = 1e-6  # the squared sine below which an axis lies along the normal, and meets it anywhere
_FARTHEST = 4.0  # arms' lengths for l, which a coin that is nearly flat would exceed


def _change_of_arm(arm: Vec, normal: Vec, axis: Vec, swing: Vec) -> Vec:
    """As the axis tilts, the point that is followed lies no farther out than the contact: a rim's centre."""
    along, lean = dot(arm, axis), axis - normal * dot(axis, normal)
    scale, most = 1.0 / (dot(lean, lean) + _UPRIGHT), _FARTHEST * length(arm)
    place = clamp((dot(arm, lean) + _UPRIGHT * along) * scale, -most, most)
    sideways = cross(normal, lean)
    precession = sideways * (dot(swing, sideways) * scale)
    return precession * place + (swing - precession) * clamp(place, -abs(along), abs(along))


@formula
def follow_axes(solver: Solver, c: ContactBatch) -> None:
    """Separations are measured as Δθ × r over the whole tick, so what came before the change is kept."""
    opened: Any = 0.0
    for side, sign in (("a", -1.0), ("b", 1.0)):
        slots, arm = getattr(c, side), getattr(c, f"arm_{side}")
        axis = gather(solver.symmetry_axes, slots)
        change = _change_of_arm(arm, c.normal, axis.direction, axis.swing)
        spin = gather(solver.velocities, slots).angular
        turned = gather(solver.changes, slots).angular - spin * (0.5 * solver.h)
        opened += dot(c.normal, cross(turned, change)) * sign
        setattr(c, f"arm_{side}", arm + change)
    for i in POINTS:
        c.first_separations[i] -= opened
