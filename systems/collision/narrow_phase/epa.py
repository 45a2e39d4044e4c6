"""EPA, the expanding polytope algorithm: the penetration depth of two overlapping convex cores.

Van den Bergen, "Proximity Queries and Penetration Depth Computation on 3D Game Objects", 2001. The depth is
the least of n · s(n) over unit vectors n, where s is the support function of B − A. A polytope inside that
set grows along the normal of its face nearest to the origin, until that face lies on the set's boundary.
"""

from __future__ import annotations

from typing import Annotated

from ....kernels import (
    Column,
    Struct,
    first_bit,
    formula,
    inline,
    local,
    maximum,
    minimum,
    select,
    subroutine,
)
from ....kernels.vectors import Mat, Vec, cross, dot, tangents, unit
from ...colliders.aabb_tree import FAR
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, support
from .cylinders import SHALLOW
from .gjk import MAX_CORNERS, Gap, Simplex, blend, nearest_on_triangle, precision

_MAX_FACES = 2 * MAX_CORNERS
_ROUGH = 0.05  # of a deep overlap: how much longer a way out will do. Round shapes converge only slowly


class _Face(Struct):
    normal: Vec
    depth: float  # of the origin behind it
    a: int
    b: int
    c: int


class _Polytope(Struct):
    count: int
    faces: Annotated[Column[_Face], _MAX_FACES]
    horizon: Annotated[Column[int], MAX_CORNERS]  # bit j of item i: an open edge runs from corner i to j


@subroutine
def _probe(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, direction: Vec, simplex: Simplex
) -> float:
    """Put the corner of B − A along a direction after the last, uncounted, and return its height."""
    on_a = support(shape_table, a, -direction)
    corner = support(shape_table, b, direction) - on_a
    simplex.corners[simplex.count], simplex.on_a[simplex.count] = corner, on_a
    return dot(direction, corner)


@formula
def _free_directions(simplex: Simplex) -> Mat:
    """Its first 4 − count rows are perpendicular to the simplex."""
    p, q, r = (simplex.corners[k] for k in range(3))
    x, y, z = Vec(1.0, 0.0, 0.0), Vec(0.0, -1.0, 0.0), Vec(0.0, 0.0, 1.0)
    around_line, off_plane = Mat(*tangents(unit(q - p)), z), Mat(unit(cross(q - p, r - p)), y, z)
    return select(simplex.count == 1, Mat(y, x, z), select(simplex.count == 2, around_line, off_plane))


@inline
def _inflate(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, simplex: Simplex, gap: Gap) -> bool:
    """Grow the simplex to a tetrahedron. False if B − A is flat, which gives the gap its normal."""
    while simplex.count < 4:
        directions = _free_directions(simplex)
        widest, best = precision(a, b), -1
        for k in range(2 * (4 - simplex.count)):
            direction = directions[k >> 1] * (1.0 - 2 * (k & 1))
            width = _probe(shape_table, a, b, direction, simplex) - dot(direction, simplex.corners[0])
            if width > widest:
                widest, best = width, k
        if best < 0:
            gap.normal = -directions.x
            return False
        _probe(shape_table, a, b, directions[best >> 1] * (1.0 - 2 * (best & 1)), simplex)
        simplex.count += 1
    return True


@subroutine
def _add_face(polytope: _Polytope, simplex: Simplex, a: int, b: int, c: int) -> None:
    if polytope.count < _MAX_FACES:
        face, p = polytope.faces[polytope.count], simplex.corners[a]
        normal = unit(cross(simplex.corners[b] - p, simplex.corners[c] - p))
        face.normal, face.a, face.b, face.c = normal, a, b, c
        face.depth = dot(normal, p) if dot(normal, normal) > 0.0 else FAR
        polytope.count += 1


@formula
def _open_edges(polytope: _Polytope, face: _Face) -> None:
    """An edge that two removed faces share is not on the horizon."""
    horizon = polytope.horizon
    for i, j in ((face.a, face.b), (face.b, face.c), (face.c, face.a)):
        shared = (horizon[j] >> i) & 1
        horizon[j] = horizon[j] & ~(1 << i)
        horizon[i] = horizon[i] | ((1 - shared) << j)


@inline
def _grow(polytope: _Polytope, simplex: Simplex, tolerance: float) -> None:
    """Take in the probed corner: replace the faces that it sees by a fan from the horizon."""
    new = simplex.count
    simplex.count += 1
    for i in range(new):
        polytope.horizon[i] = 0
    for k in range(polytope.count - 1, -1, -1):
        face = polytope.faces[k]
        if dot(face.normal, simplex.corners[new]) - face.depth > tolerance:
            _open_edges(polytope, face)
            polytope.count -= 1
            polytope.faces[k] = polytope.faces[polytope.count]
    for i in range(new):
        ends = polytope.horizon[i]
        while ends:
            _add_face(polytope, simplex, i, first_bit(ends), new)
            ends &= ends - 1


@inline
def _witness(polytope: _Polytope, simplex: Simplex, target: Vec) -> Vec:
    """The point of A for a point on the polytope. Coplanar faces tie in depth, so each is tried."""
    least, point, corners = FAR, simplex.on_a[0], simplex.corners
    for k in range(polytope.count):
        face = polytope.faces[k]
        height = dot(face.normal, target) - face.depth
        if height * height < least:
            miss, weights = nearest_on_triangle(
                corners[face.a] - target, corners[face.b] - target, corners[face.c] - target
            )
            if dot(miss, miss) < least:
                least = dot(miss, miss)
                point = blend(weights, simplex.on_a[face.a], simplex.on_a[face.b], simplex.on_a[face.c])
    return point


@subroutine
def find_depth(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, simplex: Simplex, gap: Gap) -> None:
    """Fill the gap, from a simplex that holds the origin."""
    on_a, depth = blend(simplex.weights, simplex.on_a[0], simplex.on_a[1], simplex.on_a[2]), 0.0
    if _inflate(shape_table, a, b, simplex, gap):
        polytope, corners, tolerance = local(_Polytope), simplex.corners, precision(a, b)
        polytope.count, depth = 0, FAR
        inverted = dot(cross(corners[1] - corners[0], corners[2] - corners[0]), corners[3] - corners[0]) > 0.0
        i, j = (2, 1) if inverted else (1, 2)
        _add_face(polytope, simplex, 0, i, j)
        _add_face(polytope, simplex, 0, 3, i)
        _add_face(polytope, simplex, 0, j, 3)
        _add_face(polytope, simplex, i, 3, j)
        roughness, shallow = _ROUGH if gap.approximate else 0.0, SHALLOW * minimum(a.inner, b.inner)
        while simplex.count < MAX_CORNERS and polytope.count > 0:
            nearest = polytope.faces[0]
            for k in range(1, polytope.count):
                if polytope.faces[k].depth < nearest.depth:
                    nearest = polytope.faces[k]
            if nearest.depth == FAR:
                break
            height = _probe(shape_table, a, b, nearest.normal, simplex)
            if height < depth:
                depth, gap.normal = height, -nearest.normal
            if depth - nearest.depth <= tolerance + roughness * maximum(nearest.depth - shallow, 0.0):
                break
            _grow(polytope, simplex, 1e-3 * tolerance)
        if depth == FAR:
            depth = 0.0
        on_a = _witness(polytope, simplex, gap.normal * -depth)
    gap.point, gap.distance = on_a + gap.normal * a.rounding, -depth - (a.rounding + b.rounding)
