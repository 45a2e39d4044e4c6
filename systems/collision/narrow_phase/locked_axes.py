"""The way out of an overlap for two bodies that cannot move along some axes, as in a 2D game.

Thin bodies overlap least along their locked axis, where no contact can push. Stretching space along that axis
leaves the plane of free motion as it is, and makes every way out but those within it long. So EPA on the
stretched shapes finds the least depth within the freedom that the bodies have.
"""

from __future__ import annotations

from ....kernels import formula, local, maximum, minimum, subroutine
from ....kernels.vectors import ONES, ZERO, Mat, Vec, dot, unit
from ...colliders.kinds import PLANE, TRIANGLE
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, pose_at, triangle_normal
from .distance import separation_along
from .epa import find_depth
from .gjk import Gap, Simplex, find_distance

_MOSTLY_LOCKED = 0.75  # of a normal's squared length
_THROUGH = 0.5  # of the thinner half width: sunk less along a locked axis, it only lies against a backdrop
_STRETCH = 100.0  # times the ratio of the smaller body's size to that depth


@formula
def _stretch(proxy: ConvexProxy, factors: Vec) -> None:
    """Its support function then is that of the stretched core."""
    proxy.axes, proxy.position = Mat(*(axis * factors for axis in proxy.axes)), proxy.position * factors


@formula
def is_locked_in(a: ConvexProxy, b: ConvexProxy, locked: Vec, gap: Gap) -> bool:
    """`locked` has 1 for each axis that neither body can move along."""
    along = dot(gap.normal * locked, gap.normal) > _MOSTLY_LOCKED
    return along & (gap.distance < -_THROUGH * minimum(a.inner, b.inner)) & (dot(locked, ONES) < 3.0)


@subroutine
def leave_within_freedom(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, locked: Vec, gap: Gap
) -> None:
    """Replace the gap, unless one body is sunk in the middle of a floor or backdrop."""
    if (a.kind | b.kind) & PLANE:
        return
    if (a.kind | b.kind) & TRIANGLE:
        face = triangle_normal(a if a.kind == TRIANGLE else b)
        if dot(face * locked, face) > _MOSTLY_LOCKED:
            return
    size = minimum(a.outer + a.rounding, b.outer + b.rounding)
    factors = ONES + locked * maximum(_STRETCH * size / -gap.distance, 1.0)
    long_a, long_b, simplex, found = local(ConvexProxy), local(ConvexProxy), local(Simplex), local(Gap)
    pose_at(a, 0.0, long_a)
    pose_at(b, 0.0, long_b)
    _stretch(long_a, factors)
    _stretch(long_b, factors)
    found.normal, found.witnessed = gap.normal, True
    if not find_distance(shape_table, long_a, long_b, ZERO, 1e30, 1e30, simplex, found):
        find_depth(shape_table, long_a, long_b, simplex, found)
    normal = unit(found.normal * (ONES - locked))
    distance = separation_along(shape_table, a, b, normal)
    if dot(normal, normal) > 0.0 and -2.0 * size < distance < 0.0:
        gap.normal, gap.distance, gap.witnessed = normal, distance, True
        gap.point = (found.point - found.normal * a.rounding) / factors + normal * a.rounding
