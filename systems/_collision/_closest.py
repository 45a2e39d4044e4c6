"""The gap between any two solids: in closed form where there is one, and otherwise by GJK and EPA."""

from __future__ import annotations

from ...geometry._kernel import (
    clamp,
    formula,
    inline,
    lane_numbers,
    local,
    maximum,
    minimum,
    select,
    sqrt,
    subroutine,
    to_f64,
)
from ...geometry._vectors import ZERO, Mat, Vec, cross, dot, length, reciprocal, transposed, unit
from ._epa import find_depth
from ._gjk import Gap, Simplex, find_distance, precision, stays_beyond
from ._library import BOX, CAPSULE, CYLINDER, PLANE, SPHERE, TRIANGLE, Library
from ._solid import Solid, highest, outward, signed, support, touching, triangle_normal
from ._tree import FAR

_SHALLOW = 0.1  # of a solid's half width: sunk less than this into a face, it leaves by that face
_PARALLEL = 1e-6  # the squared sine below which two edges give no axis of their own
_UP = Vec(0.0, 1.0, 0.0)


@formula
def _between_cores(a: Solid, b: Solid, on_a: Vec, offset: Vec, gap: Gap) -> bool:
    """Fill the gap from the cores' nearest points. False if they touch, which leaves no normal."""
    distance = length(offset)
    normal = offset * reciprocal(distance)
    gap.normal, gap.point = normal, on_a + normal * a.rounding
    gap.distance = distance - (a.rounding + b.rounding)
    return distance > precision(a, b)


@formula
def _lines(a: Solid, b: Solid, gap: Gap) -> bool:
    u, v, offset = a.axes.y, b.axes.y, b.position - a.position
    cosine, along_a, along_b = dot(u, v), dot(u, offset), dot(v, offset)
    s = clamp((along_a - cosine * along_b) * reciprocal(1.0 - cosine * cosine), -a.half.y, a.half.y)
    t = clamp(s * cosine - along_b, -b.half.y, b.half.y)
    s = clamp(t * cosine + along_a, -a.half.y, a.half.y)
    return _between_cores(a, b, a.position + u * s, offset + v * t - u * s, gap)


@formula
def _box_and_point(box: Solid, b: Solid, point: Vec, gap: Gap) -> bool:
    nearest = clamp(point, -box.half, box.half)
    return _between_cores(box, b, box.position + outward(box, nearest), outward(box, point - nearest), gap)


@formula
def _line_nearest_box(half: Vec, middle: Vec, arm: Vec) -> Vec:
    """The point of middle ± arm that is nearest to a box.

    The squared distance has a slope that rises linearly between the ends and the six places where the line
    crosses a face's plane. Those are eight lanes, and the root lies between two of them.
    """

    def slope(t: float) -> float:
        point = middle + arm * t
        return dot(arm, point - minimum(maximum(point, -half), half))

    lane = lane_numbers()
    side = to_f64(select((lane & 1) == 0, -1.0, 1.0))
    places = side
    for k, (h, m, d) in enumerate(zip(half, middle, arm, strict=True)):
        places = select((lane >> 1) == k, (side * h - m) * (1.0 / select(d == 0.0, 1e-200, d)), places)
    places = clamp(places, -1.0, 1.0)
    slopes = slope(places)
    low, high = highest(select(slopes <= 0.0, places, -1.0)), -highest(select(slopes >= 0.0, -places, -1.0))
    below, above = slope(low), slope(high)
    share = select(above > below, clamp(-below * reciprocal(above - below), 0.0, 1.0), 0.5)
    return middle + arm * (low + (high - low) * share)


@formula
def _largest(values: Vec) -> tuple[float, Vec]:
    """The largest member, and the unit vector of its axis."""
    best = select(values.y >= values.x, (values.y, _UP), (values.x, Vec(1.0, 0.0, 0.0)))
    return select(values.z > best[0], (values.z, Vec(0.0, 0.0, 1.0)), best)


@formula
def _box_faces(a: Solid, b: Solid, turned: Mat, offset: Vec) -> tuple[float, Vec]:
    """The best of two boxes' face normals, in A's axes. `turned` takes B's axes to A's."""
    back = transposed(turned)
    seen_from_b = back * offset
    gap_a, axis_a = _largest(abs(offset) - a.half - abs(turned) * b.half)
    gap_b, axis_b = _largest(abs(seen_from_b) - b.half - abs(back) * a.half)
    by_a, by_b = (gap_a, signed(axis_a, offset)), (gap_b, turned * signed(axis_b, seen_from_b))
    return select(gap_b > gap_a + 0.1 * touching(a, b), by_b, by_a)


@formula
def _box_edges(a: Solid, b: Solid, turned: Mat, offset: Vec) -> tuple[float, int]:
    """The best of the nine axes square to an edge of each box: its gap, and 4 × A's axis + B's."""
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
    return select(best < 0.0, -1.0, 1.0) * sqrt(abs(best)), pair


@inline
def _boxes(a: Solid, b: Solid, travel: Vec, slack: float, gap: Gap) -> None:
    """By separating axes. Faces go before edges, and A's before B's, so that a resting box keeps its axis."""
    turned, offset = a.axes * transposed(b.axes), a.axes * (b.position - a.position)
    distance, axis = _box_faces(a, b, turned, offset)
    normal = outward(a, axis)
    if not stays_beyond(normal, distance, travel, slack):
        by_edges, pair = _box_edges(a, b, turned, offset)
        if by_edges > distance + 0.2 * touching(a, b):
            distance, normal = by_edges, unit(cross(a.axes[pair >> 2], b.axes[pair & 3]))
            normal = select(dot(normal, b.position - a.position) < 0.0, -normal, normal)
    gap.normal, gap.distance, gap.witnessed = normal, distance, False


@formula
def _over_triangle(triangle: Solid, point: Vec) -> bool:
    a, b, c = (corner - point for corner in triangle.axes)
    normal = cross(b - a, c - a)
    return (
        (dot(cross(a, b), normal) >= 0.0)
        & (dot(cross(b, c), normal) >= 0.0)
        & (dot(cross(c, a), normal) >= 0.0)
    )


@formula
def _nearest_side(a: Solid, point: Vec) -> tuple[Vec, float, Vec]:
    """The face of a box, or the end of a cylinder, that a point is farthest outside: normal, height, axis."""
    point = a.axes * point
    axis = select(a.kind == BOX, _largest(abs(point) - a.half)[1], _UP)
    return outward(a, signed(axis, point)), dot(axis, a.half), axis


@formula
def _over_side(a: Solid, axis: Vec, point: Vec) -> bool:
    point = a.axes * point
    flat = point - point * axis
    return select(
        a.kind == BOX, _largest(abs(flat) - a.half)[0] <= 0.0, dot(flat, flat) <= a.half.x * a.half.x
    )


@inline
def _by_face(library: Library, a: Solid, b: Solid, travel: Vec, slack: float, gap: Gap) -> bool:
    """Try the face of A that is turned to B. It is the answer if B's lowest point lies over it."""
    offset, normal, height, axis = b.position - a.position, a.axes.y, 0.0, ZERO
    if a.kind == TRIANGLE:
        normal = triangle_normal(a)
        normal = select(dot(normal, offset) < 0.0, -normal, normal)
    elif a.kind != PLANE:
        normal, height, axis = _nearest_side(a, offset)
    lowest = support(library, b, -normal) - a.position
    above = dot(normal, lowest) - height
    gap.normal, gap.distance, gap.point = normal, above - b.rounding, a.position + (lowest - normal * above)
    if a.kind == PLANE:
        return True
    if stays_beyond(normal, gap.distance, travel, slack):
        gap.witnessed = False
        return True
    if above < (-_SHALLOW * b.inner if gap.rough else 0.0):
        return False
    return _over_triangle(a, lowest) if a.kind == TRIANGLE else _over_side(a, axis, lowest)


@subroutine
def _in_general(library: Library, a: Solid, b: Solid, travel: Vec, slack: float, gap: Gap) -> None:
    if a.kind < CYLINDER:
        normal = unit(b.position - a.position)
        gap.normal = select(dot(normal, normal) > 0.0, normal, _UP)
    elif _by_face(library, a, b, travel, slack, gap):
        return
    simplex = local(Simplex)
    if not find_distance(library, a, b, travel, slack, simplex, gap):
        find_depth(library, a, b, simplex, gap)


@subroutine
def closest(library: Library, a: Solid, b: Solid, travel: Vec, slack: float, gap: Gap) -> None:
    """Fill the gap between two solids. Set `gap.rough` first.

    It may stop, without a point, at any axis along which they stay more than `slack` apart while B moves by
    `travel`: the distance is then a lower bound. Two planes never meet.
    """
    swapped = a.kind < b.kind
    if swapped:
        a, b, travel = b, a, -travel
    gap.witnessed, done = True, False
    if a.kind <= CAPSULE:
        done = _lines(a, b, gap)
    elif a.kind == BOX and b.kind <= CAPSULE:
        point = a.axes * (b.position - a.position)
        if b.kind != SPHERE:
            point = _line_nearest_box(a.half, point, a.axes * b.axes.y * b.half.y)
        done = _box_and_point(a, b, point, gap)
    elif a.kind == BOX and b.kind == BOX and gap.rough:
        _boxes(a, b, travel, slack, gap)
        done = True
    elif b.kind == PLANE:
        gap.normal, gap.distance, gap.witnessed, done = _UP, FAR, False, True
    if not done:
        _in_general(library, a, b, travel, slack, gap)
    if swapped:
        gap.point, gap.normal = gap.point + gap.normal * gap.distance, -gap.normal


@subroutine
def separation_along(library: Library, a: Solid, b: Solid, normal: Vec) -> float:
    """How far all of B lies beyond all of A. A plane counts only along its own normal."""
    on_a = a.position if a.kind == PLANE else support(library, a, normal)
    on_b = b.position if b.kind == PLANE else support(library, b, -normal)
    return dot(normal, on_b - on_a) - (a.rounding + b.rounding)
