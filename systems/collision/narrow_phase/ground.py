"""Triangles that are the top of the ground: what overlaps them is lifted out, and never pushed under.

A heightfield's always are. A mesh has two sides, so those of its triangles that face up count as ground only
for a body that was placed in it.
"""

from __future__ import annotations

from ....kernels import formula, local, select, subroutine
from ....kernels.vectors import Vec, cross, dot
from ...colliders.kinds import HEIGHTFIELD
from ...colliders.shape_table import ShapeTable
from .clipping import NEITHER, SpeculativeWindow, build_manifold
from .convex_proxy import ConvexProxy, triangle_normal
from .cylinders import SHALLOW
from .distance import separation_along
from .gjk import Gap
from .manifold import Manifold, PairContext, nearest_point
from .midphase import ProxyPairs

UPWARD = 0.3
"""The cosine with up above which a triangle faces up."""


@formula
def in_column(triangle: ConvexProxy, up: Vec, point: Vec) -> bool:
    """Whether a point lies over or under a triangle that faces up."""
    a, b, c = (triangle.position + corner - point for corner in triangle.axes)
    return (dot(cross(a, b), up) >= 0.0) & (dot(cross(b, c), up) >= 0.0) & (dot(cross(c, a), up) >= 0.0)


@subroutine
def _build_along(
    shape_table: ShapeTable, pairs: ProxyPairs, normal: Vec, margin: float, endless: int, manifold: Manifold
) -> None:
    gap = local(Gap)
    gap.normal, gap.witnessed = normal, False
    gap.distance = separation_along(shape_table, pairs.a, pairs.b, normal)
    build_manifold(shape_table, pairs.a, pairs.b, gap, SpeculativeWindow(margin, 0.0, 1.0), endless, manifold)


@subroutine
def keep_above_ground(
    shape_table: ShapeTable, pairs: ProxyPairs, side: int, context: PairContext, manifold: Manifold
) -> bool:
    """Make a manifold on a triangle, proxy 0 or 1 of the pair, push along its front if it is ground.

    Returns whether it is.
    """
    ground, body = (pairs.b, pairs.a) if side else (pairs.a, pairs.b)
    front, sign, up = triangle_normal(ground), 1.0 - 2 * side, context.up
    depth = -manifold.separations[nearest_point(manifold)] if manifold.time == 0.0 else 0.0
    if shape_table.children[ground.child].kind == HEIGHTFIELD:
        up = (pairs.over_b if side else pairs.over_a).mesh.axes.y
    elif depth < context.least_depth or abs(dot(front, up)) < UPWARD:
        return False
    elif dot(front, up) < 0.0:
        # An underside is no ground, but its inner edges must not push the body aside either.
        front = select(dot(body.position - ground.position, front) < 0.0, -front, front)
        if depth > 2.0 * SHALLOW * body.inner:
            _build_along(shape_table, pairs, front * sign, context.margin, NEITHER, manifold)
        return False
    # Deep in a fine mesh, each triangle alone would leave by the body's nearest side.
    if dot(manifold.normal, front) * sign >= 0.0 and depth <= 2.0 * SHALLOW * body.inner:
        return True
    manifold.count = 0
    if manifold.time == 0.0:
        endless = side if in_column(ground, up, body.position) else NEITHER
        _build_along(shape_table, pairs, front * sign, context.margin, endless, manifold)
    return True
