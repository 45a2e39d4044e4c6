"""Which bodies have contacts that follow their axis, and how it moves: see `contacts/turning.py`."""

from __future__ import annotations

from ....kernels import formula, gather, inline, scatter, select
from ....kernels.vectors import ZERO, Quat, Vec, dot, rotate, unrotate
from .tables import BodyBatch, Solver

_SPINNING = 0.05  # rad in a tick, below which the axis of a balanced body need not be followed
_BALANCED = 1e-3  # of its radius: a centre of mass this near to the middle of its round part is at it
_ROUND = 0.01  # a relative spread of the moments below which the principal axes say nothing of the shape
_SYMMETRIC = 0.1  # of that spread: two moments this near are taken as equal


@formula
def _axis_of_symmetry(inverse_moments: Vec) -> Vec:
    a, b, c = inverse_moments
    near = select(a - c > _ROUND * c, _SYMMETRIC * (a - c), -1.0)
    return Vec(select(b - c < near, 1.0, 0.0), 0.0, select(a - b < near, 1.0, 0.0))


@inline
def find_axis(solver: Solver, row: int) -> bool:
    """Note it in the principal frame. With no round parts, as in a top made of a hull, inertia tells."""
    bodies, axis = solver.bodies, solver.axes_of_revolution[solver.slot[row]]
    direction, point = ZERO, ZERO
    if bodies.collider[row] >= 0:
        packed = bodies.shape_table.colliders[bodies.collider[row]]
        offset, spinning = packed.axis_point - bodies.center[row], bodies.motion[row].angle > _SPINNING
        unbalanced = dot(offset, offset) > (_BALANCED * _BALANCED) * (packed.radius * packed.radius)
        if packed.has_axis and (spinning or unbalanced):
            direction = unrotate(bodies.axes[row], packed.axis)
            point = unrotate(bodies.axes[row], offset) if unbalanced else ZERO
        elif spinning and bodies.state[row].dynamic:
            direction = _axis_of_symmetry(bodies.inverse_moments[row])
    followed = dot(direction, direction) + dot(point, point) > 0.0
    axis.direction, axis.point, axis.followed = direction, point, followed
    axis.swing = axis.shift = ZERO
    return followed


@formula
def load_axes(solver: Solver, batch: BodyBatch) -> None:
    axes = gather(solver.axes_of_revolution, batch.slots)
    batch.axis, batch.axis_point = axes.direction, axes.point
    batch.precessing = axes.followed


@formula
def publish_axes(solver: Solver, batch: BodyBatch, turned_before: Quat) -> None:
    before, after = batch.start * turned_before, batch.start * batch.turned
    direction, point = rotate(before, batch.axis), rotate(before, batch.axis_point)
    swing, shift = rotate(after, batch.axis) - direction, rotate(after, batch.axis_point) - point
    scatter(
        solver.axes_of_revolution,
        batch.slots,
        direction=direction,
        followed=batch.precessing,
        point=point,
        swing=swing,
        shift=shift,
    )
