"""GJK: the distance between two convex cores, from their support functions.

Gilbert, Johnson and Keerthi, "A Fast Procedure for Computing the Distance Between Complex Objects in
Three-Dimensional Space", 1988. The distance is that of the origin from the Minkowski difference B − A, whose
support point along −n is w = s_B(−n) − s_A(n). With v the simplex's point nearest to the origin and n = v /
|v|, n · w ≤ distance ≤ |v|, and each step adds w to the simplex until the two bounds meet.
"""

from __future__ import annotations

from typing import Annotated

from ....kernels import Column, Struct, clamp, formula, inline, maximum, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross, dot, length, reciprocal
from ...colliders.aabb_tree import FAR
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, support

MAX_CORNERS = 63  # of the polytope that a simplex grows into: a bit each in an int64
_MAX_STEPS = 64  # flat shapes need about 5 and round ones about 25
_PRECISION = 1e-9  # of the smaller proxy's size; normals on round shapes are good to its square root
_ROUGH = 0.7  # of the distance: a lower bound that will do for a first look
_ROUNDING = 1e-13  # of the larger proxy's size: what float64 leaves of a distance


class Gap(Struct):
    """How two proxies A and B lie to each other."""

    approximate: bool  # set by the caller: a good separating axis will do, and it may come without a point
    witnessed: bool  # `point` is set
    normal: Vec  # from A to B
    distance: float  # along the normal; negative where they overlap
    point: Vec  # on A's surface; that on B's is point + normal × distance


class Simplex(Struct):
    """Points of the set B − A, and the point of A that each came from."""

    count: int
    weights: Vec  # of the first three, for the point nearest to the origin
    corners: Annotated[Column[Vec], MAX_CORNERS]
    on_a: Annotated[Column[Vec], MAX_CORNERS]


@formula
def precision(a: ConvexProxy, b: ConvexProxy) -> float:
    """In metres."""
    size_a, size_b = a.outer + a.rounding, b.outer + b.rounding
    return _PRECISION * minimum(size_a, size_b) + _ROUNDING * maximum(size_a, size_b)


@formula
def stays_beyond(normal: Vec, distance: float, travel: Vec, slack: float) -> bool:
    """Whether a gap stays wider than `slack` while B moves by `travel`."""
    return distance + minimum(dot(normal, travel), 0.0) > slack


@formula
def _along_edge(p: Vec, q: Vec) -> tuple[Vec, float]:
    edge = q - p
    share = clamp(-dot(p, edge) * reciprocal(dot(edge, edge)), 0.0, 1.0)
    return p + edge * share, share


@formula
def _within_triangle(p: Vec, q: Vec, r: Vec) -> tuple[Vec, Vec]:
    normal = cross(q - p, r - p)
    scale = reciprocal(dot(normal, normal))
    # Going by the normal keeps the direction exact however near the origin is.
    point = normal * (dot(normal, p) * scale)
    u, v = dot(cross(r - p, p), normal) * scale, dot(cross(p, q - p), normal) * scale
    return point, Vec(select(scale > 0.0, 1.0 - u - v, -1.0), u, v)


@formula
def _on_border(p: Vec, q: Vec, r: Vec) -> tuple[Vec, Vec]:
    (x, s), (y, t), (z, u) = _along_edge(p, q), _along_edge(p, r), _along_edge(q, r)
    best = select(dot(x, x) <= dot(y, y), (x, Vec(1.0 - s, s, 0.0)), (y, Vec(1.0 - t, 0.0, t)))
    return select(dot(best[0], best[0]) <= dot(z, z), best, (z, Vec(0.0, 1.0 - u, u)))


@subroutine
def nearest_on_triangle(p: Vec, q: Vec, r: Vec) -> tuple[Vec, Vec]:
    """The point nearest to the origin, and its weights."""
    point, weights = _within_triangle(p, q, r)
    if minimum(minimum(weights.x, weights.y), weights.z) >= 0.0:
        return point, weights
    return _on_border(p, q, r)


@formula
def _faces_origin(p: Vec, q: Vec, r: Vec, opposite: Vec) -> bool:
    normal = cross(q - p, r - p)
    return dot(normal, p) * dot(normal, opposite - p) >= 0.0


@formula
def _move(simplex: Simplex, source: int, target: int) -> None:
    simplex.corners[target], simplex.on_a[target] = simplex.corners[source], simplex.on_a[source]


@inline
def _shrink(simplex: Simplex) -> Vec:
    """Keep the corners that the point nearest to the origin needs, and return it. Four hold the origin."""
    corners = simplex.corners
    point, weights = corners[0], Vec(1.0, 0.0, 0.0)
    if simplex.count == 2:
        point, share = _along_edge(corners[0], corners[1])
        weights = Vec(1.0 - share, share, 0.0)
    elif simplex.count == 3:
        point, weights = nearest_on_triangle(corners[0], corners[1], corners[2])
    elif simplex.count == 4:
        least, dropped = FAR, -1
        for k in range(3):
            p, q, r = corners[3 if k == 0 else 0], corners[3 if k == 1 else 1], corners[3 if k == 2 else 2]
            if _faces_origin(p, q, r, corners[k]):
                candidate, shares = nearest_on_triangle(p, q, r)
                if dot(candidate, candidate) < least:
                    least, dropped, point, weights = dot(candidate, candidate), k, candidate, shares
        if dropped < 0:
            return ZERO
        _move(simplex, 3, dropped)
    x, y, z, count = weights.x, weights.y, weights.z, 3
    if z <= 0.0:
        count = 2
    if y <= 0.0:
        count, y, z = count - 1, z, 0.0
        _move(simplex, count, 1)
    if x <= 0.0:
        count, x = count - 1, z if count == 3 else y
        y, z = y if count == 2 else 0.0, 0.0
        _move(simplex, count, 0)
    simplex.count, simplex.weights = count, Vec(x, y, z)
    return point


@formula
def blend(weights: Vec, p: Vec, q: Vec, r: Vec) -> Vec:
    """Corners without weight may hold anything."""
    return (
        p * weights.x
        + select(weights.y != 0.0, q * weights.y, ZERO)
        + select(weights.z != 0.0, r * weights.z, ZERO)
    )


@inline
def find_distance(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    travel: Vec,
    slack: float,
    rough_beyond: float,
    simplex: Simplex,
    gap: Gap,
) -> bool:
    """Fill the gap, starting from its normal. False if the cores touch: the simplex then holds the origin."""
    normal, distance, proven = gap.normal, FAR, -FAR
    rounding, tolerance = a.rounding + b.rounding, precision(a, b)
    simplex.count = 0
    for _ in range(_MAX_STEPS):
        on_a = support(shape_table, a, normal)
        corner = support(shape_table, b, -normal) - on_a
        least = dot(normal, corner)
        if least > proven:
            proven, gap.normal = least, normal
        if stays_beyond(normal, least - rounding, travel, slack):
            gap.normal, gap.distance, gap.witnessed = normal, least - rounding, False
            return True
        if proven - rounding > maximum(rough_beyond, _ROUGH * (distance - rounding)):
            gap.distance, gap.witnessed = proven - rounding, False
            return True
        if distance - least <= tolerance:
            break
        simplex.corners[simplex.count], simplex.on_a[simplex.count] = corner, on_a
        simplex.count += 1
        nearest = _shrink(simplex)
        nearer = length(nearest)
        if nearer <= tolerance:
            return False
        if nearer >= distance:
            break
        normal, distance = nearest / nearer, nearer
    on_a = blend(simplex.weights, simplex.on_a[0], simplex.on_a[1], simplex.on_a[2])
    gap.point, gap.distance = on_a + gap.normal * a.rounding, distance - rounding
    return True
