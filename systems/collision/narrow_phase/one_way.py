"""One-way surfaces: a part that holds only what comes onto it from its own +y side."""

from __future__ import annotations

from ....kernels import inline, subroutine
from ....kernels.vectors import Vec, dot, rotate
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy

_FROM_ABOVE = 0.3  # the least cosine between a contact's normal and the part's +y

# Of the other shape's half width: sunk deeper than this, it is on its way through.
LANDING_DEPTH = 0.05
RESTING_DEPTH = 0.5  # for one that is held already, and may be pressed in


@subroutine
def _own_up(shape_table: ShapeTable, proxy: ConvexProxy) -> Vec:
    return rotate(proxy.rotation * shape_table.children[proxy.child].rotation, Vec(0.0, 1.0, 0.0))


@inline
def lets_through(shape_table: ShapeTable, proxy: ConvexProxy, normal: Vec, deep: bool) -> bool:
    """Whether a proxy is one-way, and does not hold what it meets along this outward normal."""
    if not shape_table.children[proxy.child].one_way:
        return False
    return deep or dot(normal, _own_up(shape_table, proxy)) < _FROM_ABOVE


@inline
def pass_each_other(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, normal: Vec, deep: bool) -> bool:
    """The normal points from A to B."""
    return lets_through(shape_table, a, normal, deep) or lets_through(shape_table, b, -normal, deep)
