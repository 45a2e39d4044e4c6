"""The separating axis test (SAT), for the two pairs that are worth it: two boxes, and a triangle with a hull.

The separation along a unit axis n is min n · b − max n · a, and the axes to try are the face normals and the
cross products of edges (Ericson, *Real-Time Collision Detection*, 4.4.1 and 5.2.1).

Each gives the true depth of an overlap, and a lower bound on the distance otherwise. Faces go before edges,
and A's before B's, unless the other is clearly better, so that a resting body keeps its axis.
"""

from __future__ import annotations

from ....geometry.shapes.primitive import signed
from ....kernels import (
    WIDTH,
    Number,
    first_bit,
    formula,
    inline,
    lane_bits,
    minimum,
    select,
    splat,
    sqrt,
    to_f32,
)
from ....kernels.vectors import Mat, Vec, cross, dot, reciprocal, transposed, unit
from ...colliders.aabb_tree import FAR
from ...colliders.shape_table import EdgeBlock, ShapeTable
from .convex_proxy import ConvexProxy, highest, outward, touching
from .gjk import Gap, stays_beyond

_PARALLEL = 1e-6  # the squared sine below which two edges give no axis of their own
_FACE_BIAS, _EDGE_BIAS = 0.1, 0.2  # of the touching distance: by how much a later axis must be better


@formula
def largest(values: Vec) -> tuple[float, Vec]:
    """The largest member, and the unit vector of its axis."""
    best = select(values.y >= values.x, (values.y, Vec(0.0, 1.0, 0.0)), (values.x, Vec(1.0, 0.0, 0.0)))
    return select(values.z > best[0], (values.z, Vec(0.0, 0.0, 1.0)), best)


@formula
def _signed_root(square: float) -> float:
    return select(square < 0.0, -1.0, 1.0) * sqrt(abs(square))


@formula
def _box_faces(a: ConvexProxy, b: ConvexProxy, turned: Mat, offset: Vec) -> tuple[float, Vec]:
    """The best of two boxes' face normals, in A's axes. `turned` takes B's axes to A's."""
    back = transposed(turned)
    seen_from_b = back * offset
    gap_a, axis_a = largest(abs(offset) - a.half - abs(turned) * b.half)
    gap_b, axis_b = largest(abs(seen_from_b) - b.half - abs(back) * a.half)
    by_a, by_b = (gap_a, signed(axis_a, offset)), (gap_b, turned * signed(axis_b, seen_from_b))
    return select(gap_b > gap_a + _FACE_BIAS * touching(a, b), by_b, by_a)


@formula
def _box_edges(a: ConvexProxy, b: ConvexProxy, turned: Mat, offset: Vec) -> tuple[float, int]:
    """The best of the nine axes perpendicular to an edge of each box: its gap, and 4 × A's axis + B's."""
    r, size = [tuple(row) for row in turned], [tuple(row) for row in abs(turned)]
    half_a, half_b, t = tuple(a.half), tuple(b.half), tuple(offset)
    best, pair = -FAR, 0
    for i in range(3):
        for j in range(3):
            i1, i2, j1, j2 = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
            reach = half_a[i1] * size[i2][j] + half_a[i2] * size[i1][j]
            reach += half_b[j1] * size[i][j2] + half_b[j2] * size[i][j1]
            gap = abs(t[i2] * r[i1][j] - t[i1] * r[i2][j]) - reach
            squared = r[i1][j] * r[i1][j] + r[i2][j] * r[i2][j]
            score = select(squared > _PARALLEL, gap * abs(gap) / squared, -FAR)
            best, pair = select(score > best, (score, 4 * i + j), (best, pair))
    return _signed_root(best), pair


@inline
def between_boxes(a: ConvexProxy, b: ConvexProxy, travel: Vec, slack: float, gap: Gap) -> None:
    turned, offset = a.axes * transposed(b.axes), a.axes * (b.position - a.position)
    distance, axis = _box_faces(a, b, turned, offset)
    normal = outward(a, axis)
    if not stays_beyond(normal, distance, travel, slack):
        by_edges, pair = _box_edges(a, b, turned, offset)
        if by_edges > distance + _EDGE_BIAS * touching(a, b):
            distance, normal = by_edges, unit(cross(a.axes[pair >> 2], b.axes[pair & 3]))
            normal = select(dot(normal, b.position - a.position) < 0.0, -normal, normal)
    gap.normal, gap.distance, gap.witnessed = normal, distance, False


@formula
def _lowest(heights: Vec) -> Number:
    return minimum(minimum(heights.x, heights.y), heights.z)


@formula
def _score_block(edges: EdgeBlock, corners: Mat, block: int, best: tuple) -> tuple:
    """Raise each lane's best (face gap, its code, signed square of an edge gap, its code).

    Where a side of the triangle climbs over one of an edge's faces and falls over the other, a blend of the
    two normals is perpendicular to it: that is their axis, and the same blend of heights gives its gap.
    """
    face, face_code, edge, edge_code = best
    over = [corners * edges.normals[k] - Vec(1.0, 1.0, 1.0) * edges.offsets[k] for k in range(2)]
    for k, heights in enumerate(over):
        gap = _lowest(heights)
        face, face_code = select(gap > face, (gap, splat(4 * block + k)), (face, face_code))
    for side in range(3):
        left, right = (heights[(side + 1) % 3] - heights[side] for heights in over)
        u, v = abs(right), abs(left)
        gap = _lowest(over[0] * u + over[1] * v)
        score = gap * abs(gap) / (u * u + v * v + u * v * edges.twice_cosine)
        better = (left * right < 0.0) & (score > edge)
        edge, edge_code = select(better, (score, splat(4 * block + side)), (edge, edge_code))
    return face, face_code, edge, edge_code


@formula
def _winner(scores: Number, codes: Number) -> tuple[float, int, int]:
    best = highest(scores)
    lane = first_bit(lane_bits(scores == best)) & (WIDTH - 1)
    return best, lane, codes[lane]


@formula
def _by_edges(
    shape_table: ShapeTable, hull: ConvexProxy, corners: Mat, edges: EdgeBlock, lane: int, side: int
) -> tuple:
    """In the hull's axes: its outward axis, the gap, its point, and whether the two edges truly cross."""
    packed = shape_table.hulls[hull.shape]
    left, right = (shape_table.faces[packed.first_face + edges.faces[k][lane]].normal for k in range(2))
    tail, head = (shape_table.vertices[packed.first_vertex + edges.ends[k][lane]].point for k in range(2))
    start, along = corners[side], corners[select(side == 2, 0, side + 1)] - corners[side]
    axis = unit(left * abs(dot(right, along)) + right * abs(dot(left, along)))
    across = cross(head - tail, along)
    scaled = across * reciprocal(dot(across, across))
    s, t = dot(cross(start - tail, along), scaled), dot(cross(start - tail, head - tail), scaled)
    crossing = (s > 0.0) & (s < 1.0) & (t > 0.0) & (t < 1.0)
    return axis, _lowest(corners * axis) - dot(axis, tail), tail + (head - tail) * s, crossing


@formula
def _seen_from(hull: ConvexProxy, triangle: ConvexProxy) -> Mat:
    offset = triangle.position - hull.position
    return Mat(*(hull.axes * (corner + offset) for corner in triangle.axes))


@inline
def between_triangle_and_hull(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, gap: Gap) -> None:
    """Improve on a gap that holds the triangle's own normal. Axes are ranked in float32, then measured."""
    hull, corners, touch = shape_table.hulls[b.shape], _seen_from(b, a), touching(a, b)
    wide, best = to_f32(corners), (to_f32(-FAR), splat(0), to_f32(-FAR), splat(0))
    for block in range(hull.first_edges, hull.first_edges + hull.edges_count):
        best = _score_block(shape_table.edges[block], wide, block, best)
    by_face, lane, code = _winner(best[0], best[1])
    gap.witnessed = False
    if by_face > gap.distance + _FACE_BIAS * touch:
        face = shape_table.faces[hull.first_face + shape_table.edges[code >> 2].faces[code & 3][lane]]
        gap.normal, gap.distance = -outward(b, face.normal), _lowest(corners * face.normal) - face.offset
    square, lane, code = _winner(best[2], best[3])
    if square > -FAR / 2 and _signed_root(square) > gap.distance + _EDGE_BIAS * touch:
        axis, distance, point, crossing = _by_edges(
            shape_table, b, corners, shape_table.edges[code >> 2], lane, code & 3
        )
        if distance > gap.distance and dot(axis, axis) > 0.0:
            gap.normal, gap.distance, gap.witnessed = -outward(b, axis), distance, crossing
            gap.point = b.position + outward(b, point + axis * distance)
