"""A heightfield is the top of the ground: a body that overlaps it is lifted out, and never pushed under."""

from __future__ import annotations

from ....kernels import formula, local, subroutine
from ....kernels.vectors import Vec, cross, dot
from ...colliders.shape_table import ShapeTable
from .clipping import SpeculativeWindow, build_manifold
from .convex_proxy import ConvexProxy, triangle_normal
from .distance import separation_along
from .gjk import Gap
from .manifold import ProxyManifold
from .midphase import ProxyPairs


@formula
def _in_column(triangle: ConvexProxy, up: Vec, point: Vec) -> bool:
    a, b, c = (triangle.position + corner - point for corner in triangle.axes)
    return (dot(cross(a, b), up) >= 0.0) & (dot(cross(b, c), up) >= 0.0) & (dot(cross(c, a), up) >= 0.0)


@subroutine
def keep_above_ground(
    shape_table: ShapeTable, pairs: ProxyPairs, side: int, margin: float, found: ProxyManifold
) -> None:
    """Rebuild a manifold on a heightfield's triangle, proxy 0 or 1 of the pair, if it pushes down."""
    ground, body = (pairs.b, pairs.a) if side else (pairs.a, pairs.b)
    gap, traversal = local(Gap), pairs.over_b if side else pairs.over_a
    gap.normal, gap.witnessed = triangle_normal(ground) * (1.0 - 2 * side), False
    if dot(found.manifold.normal, gap.normal) >= 0.0:
        return
    found.manifold.count = 0
    if found.manifold.time == 0.0 and _in_column(ground, traversal.mesh.axes.y, body.position):
        gap.distance = separation_along(shape_table, pairs.a, pairs.b, gap.normal)
        build_manifold(
            shape_table, pairs.a, pairs.b, gap, SpeculativeWindow(margin, 0.0, 1.0), side, found.manifold
        )
