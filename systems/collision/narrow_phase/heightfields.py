"""A heightfield is the top of the ground: a body that overlaps it is lifted out, and never pushed under."""

from __future__ import annotations

from ....kernels import formula, local, subroutine
from ....kernels.vectors import Vec, cross, dot
from ...colliders.shape_table import ShapeTable
from .clipping import Window, build_patch
from .convex_proxy import Solid, triangle_normal
from .distance import separation_along
from .gjk import Gap
from .manifold import Found
from .midphase import Pairs


@formula
def _in_column(triangle: Solid, up: Vec, point: Vec) -> bool:
    a, b, c = (triangle.position + corner - point for corner in triangle.axes)
    return (dot(cross(a, b), up) >= 0.0) & (dot(cross(b, c), up) >= 0.0) & (dot(cross(c, a), up) >= 0.0)


@subroutine
def keep_above_ground(shape_table: ShapeTable, pairs: Pairs, side: int, margin: float, found: Found) -> None:
    """Mend a patch on a heightfield's triangle, which is solid 0 or 1 of the pair, if it pushes down."""
    ground, body = (pairs.b, pairs.a) if side else (pairs.a, pairs.b)
    gap, walk = local(Gap), pairs.over_b if side else pairs.over_a
    gap.normal, gap.witnessed = triangle_normal(ground) * (1.0 - 2 * side), False
    if dot(found.patch.normal, gap.normal) >= 0.0:
        return
    found.patch.count = 0
    if found.patch.time == 0.0 and _in_column(ground, walk.mesh.axes.y, body.position):
        gap.distance = separation_along(shape_table, pairs.a, pairs.b, gap.normal)
        build_patch(shape_table, pairs.a, pairs.b, gap, Window(margin, 0.0, 1.0), side, found.patch)
