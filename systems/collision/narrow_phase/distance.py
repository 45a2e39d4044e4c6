"""The gap between any two proxies: in closed form where there is one, and otherwise by GJK and EPA."""

from __future__ import annotations

from ....geometry.shapes.primitive import signed
from ....kernels import (
    Number,
    clamp,
    formula,
    inline,
    lane_numbers,
    local,
    maximum,
    select,
    subroutine,
    to_f64,
)
from ....kernels.vectors import ZERO, Vec, cross, dot, length, reciprocal, unit
from ...colliders.aabb_tree import FAR
from ...colliders.kinds import (
    BOX,
    CYLINDER,
    HULL,
    PLANE,
    ROUNDED,
    SPHERE,
    TRIANGLE,
    flatness,
)
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, highest, outward, support, triangle_normal
from .cylinders import SHALLOW, by_rims, by_side
from .epa import find_depth
from .gjk import Gap, Simplex, find_distance, nearest_on_triangle, precision, stays_beyond
from .separating_axes import between_boxes, between_triangle_and_hull, largest

_UP = Vec(0.0, 1.0, 0.0)


@formula
def _between_cores(a: ConvexProxy, b: ConvexProxy, on_a: Vec, offset: Vec, gap: Gap) -> bool:
    """Fill the gap from the cores' nearest points. False if they touch, which leaves no normal."""
    distance = length(offset)
    normal = offset * reciprocal(distance)
    gap.normal, gap.point = normal, on_a + normal * a.rounding
    gap.distance = distance - (a.rounding + b.rounding)
    return distance > precision(a, b)


@formula
def _lines(a: ConvexProxy, b: ConvexProxy, gap: Gap) -> bool:
    u, v, offset = a.axes.y, b.axes.y, b.position - a.position
    cosine, along_a, along_b = dot(u, v), dot(u, offset), dot(v, offset)
    s = clamp((along_a - cosine * along_b) * reciprocal(1.0 - cosine * cosine), -a.half.y, a.half.y)
    t = clamp(s * cosine - along_b, -b.half.y, b.half.y)
    s = clamp(t * cosine + along_a, -a.half.y, a.half.y)
    return _between_cores(a, b, a.position + u * s, offset + v * t - u * s, gap)


@formula
def _box_and_point(box: ConvexProxy, b: ConvexProxy, point: Vec, gap: Gap) -> bool:
    nearest = clamp(point, -box.half, box.half)
    return _between_cores(box, b, box.position + outward(box, nearest), outward(box, point - nearest), gap)


@formula
def line_slope(low: Vec, high: Vec, middle: Vec, arm: Vec, place: Number) -> Number:
    """Half the rate at which the squared distance from a box grows along a line, at middle + place × arm."""
    point = middle + arm * place
    return dot(arm, point - clamp(point, low, high))


@formula
def line_root(low: Vec, high: Vec, middle: Vec, arm: Vec, before: Number, after: Number) -> Vec:
    """The point where that slope is zero, given two places between which it is straight."""
    below, above = (line_slope(low, high, middle, arm, place) for place in (before, after))
    share = select(above > below, clamp(-below * reciprocal(above - below), 0.0, 1.0), 0.5)
    return middle + arm * (before + (after - before) * share)


@formula
def _line_nearest_box(half: Vec, middle: Vec, arm: Vec) -> Vec:
    """The point of middle ± arm that is nearest to a box.

    The squared distance has a slope that rises linearly between the ends and the six places where the line
    crosses a face's plane. Those are eight lanes, and the root lies between two of them.
    """
    lane = lane_numbers()
    side = to_f64(select((lane & 1) == 0, -1.0, 1.0))
    places = side
    for k, (h, m, d) in enumerate(zip(half, middle, arm, strict=True)):
        places = select((lane >> 1) == k, (side * h - m) * (1.0 / select(d == 0.0, 1e-200, d)), places)
    places = clamp(places, -1.0, 1.0)
    slopes = line_slope(-half, half, middle, arm, places)
    before, after = (
        highest(select(slopes <= 0.0, places, -1.0)),
        highest(select(slopes >= 0.0, -places, -1.0)),
    )
    return line_root(-half, half, middle, arm, before, -after)


@formula
def _over_triangle(triangle: ConvexProxy, point: Vec, border: float) -> bool:
    """Whether a point lies over a triangle, and at least `border` from its sides."""
    a, b, c = (corner - point for corner in triangle.axes)
    normal, inside = cross(b - a, c - a), True
    for p, q in ((a, b), (b, c), (c, a)):
        area = dot(cross(p, q), normal)
        inside = inside & (area * abs(area) >= border * border * dot(normal, normal) * dot(q - p, q - p))
    return inside


@formula
def _nearest_side(a: ConvexProxy, point: Vec) -> tuple[Vec, float, Vec]:
    """The face of a box, or the end of a cylinder, that a point is farthest outside: normal, height, axis."""
    point = a.axes * point
    axis = select(a.kind == BOX, largest(abs(point) - a.half)[1], _UP)
    return outward(a, signed(axis, point)), dot(axis, a.half), axis


@formula
def _over_side(a: ConvexProxy, axis: Vec, point: Vec, border: float) -> bool:
    point = a.axes * point
    flat = point - point * axis
    beyond = select(a.kind == BOX, largest(abs(flat) - a.half - axis * FAR)[0], length(flat) - a.half.x)
    return beyond <= -border


@inline
def _by_face(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, travel: Vec, slack: float, gap: Gap
) -> bool:
    """Try the face of A that is turned to B. It is the answer if B's lowest point lies well over it."""
    offset, normal, height, axis = b.position - a.position, a.axes.y, 0.0, ZERO
    if a.kind == TRIANGLE:
        normal = triangle_normal(a)
        normal = select(dot(normal, offset) < 0.0, -normal, normal)
    elif a.kind != PLANE:
        normal, height, axis = _nearest_side(a, offset)
    lowest = support(shape_table, b, -normal) - a.position
    above = dot(normal, lowest) - height
    gap.normal, gap.distance, gap.point = normal, above - b.rounding, a.position + (lowest - normal * above)
    if a.kind == PLANE:
        return True
    if stays_beyond(normal, gap.distance, travel, slack):
        gap.witnessed = False
        return True
    if above < (-SHALLOW * b.inner if gap.approximate else 0.0):
        return False
    depth = maximum(-above, 0.0)
    return _over_triangle(a, lowest, depth) if a.kind == TRIANGLE else _over_side(a, axis, lowest, depth)


@inline
def _by_ball(a: ConvexProxy, b: ConvexProxy, travel: Vec, slack: float, gap: Gap) -> bool:
    """Try the ball around B on a triangle. It settles a sphere, and most triangles of a mesh."""
    offset = a.position - b.position
    nearest = nearest_on_triangle(a.axes.x + offset, a.axes.y + offset, a.axes.z + offset)[0]
    if not _between_cores(a, b, b.position + nearest, -nearest, gap):
        return False
    gap.distance -= b.outer
    gap.witnessed = b.kind == SPHERE
    return gap.witnessed or stays_beyond(gap.normal, gap.distance, travel, slack)


@formula
def _reverse(gap: Gap) -> None:
    gap.point, gap.normal = gap.point + gap.normal * gap.distance, -gap.normal


@subroutine
def _between_cylinders(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, travel: Vec, slack: float, gap: Gap
) -> bool:
    """For when the end of A has been tried. On failure, the gap has a normal to start from."""
    if not _lines(a, b, gap):
        gap.normal = _UP
        return False
    guess = gap.normal
    gap.distance, gap.witnessed = separation_along(shape_table, a, b, guess), False
    if stays_beyond(guess, gap.distance, travel, slack):
        return True
    gap.witnessed = True
    if by_side(a, b, gap):
        return True
    if by_side(b, a, gap) or _by_face(shape_table, b, a, -travel, slack, gap):
        _reverse(gap)
        return True
    gap.normal = guess
    return by_rims(a, b, guess, gap)


@subroutine
def _in_general(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    travel: Vec,
    slack: float,
    rough_beyond: float,
    gap: Gap,
) -> None:
    gap.witnessed = True
    if not a.kind & (CYLINDER | BOX | TRIANGLE | PLANE):
        normal = unit(b.position - a.position)
        gap.normal = select(dot(normal, normal) > 0.0, normal, _UP)
    elif _by_face(shape_table, a, b, travel, slack, gap):
        return
    elif a.kind == CYLINDER and b.kind == CYLINDER:
        if _between_cylinders(shape_table, a, b, travel, slack, gap):
            return
    elif a.kind == BOX and b.kind == CYLINDER and by_side(b, a, gap):
        _reverse(gap)
        return
    elif (
        a.kind == TRIANGLE
        and b.kind == HULL
        and gap.approximate
        and shape_table.hulls[b.shape].edges_count > 0
    ):
        between_triangle_and_hull(shape_table, a, b, gap)
        return
    simplex = local(Simplex)
    if not find_distance(shape_table, a, b, travel, slack, rough_beyond, simplex, gap):
        find_depth(shape_table, a, b, simplex, gap)


@inline
def closest(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, travel: Vec, slack: float, gap: Gap
) -> None:
    """Fill the gap between two proxies. Set `gap.approximate` first.

    It may stop, without a point, at any axis along which they stay more than `slack` apart while B moves by
    `travel`: the distance is then a lower bound. Two planes never meet.
    """
    roughly_closest(shape_table, a, b, travel, slack, FAR, gap)


@subroutine
def roughly_closest(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    travel: Vec,
    slack: float,
    rough_beyond: float,
    gap: Gap,
) -> None:
    """`closest`, but for a distance above `rough_beyond` any good lower bound will do."""
    swapped = flatness(a.kind) < flatness(b.kind)
    if swapped:
        a, b, travel = b, a, -travel
    gap.witnessed, done = True, False
    if a.kind & ROUNDED:
        done = _lines(a, b, gap)
    elif a.kind == BOX and b.kind & ROUNDED:
        point = a.axes * (b.position - a.position)
        if b.kind != SPHERE:
            point = _line_nearest_box(a.half, point, a.axes * b.axes.y * b.half.y)
        done = _box_and_point(a, b, point, gap)
    elif a.kind == BOX and b.kind == BOX and gap.approximate:
        between_boxes(a, b, travel, slack, gap)
        done = True
    elif a.kind == TRIANGLE:
        done = _by_ball(a, b, travel, slack, gap)
    elif b.kind == PLANE:
        gap.normal, gap.distance, gap.witnessed, done = _UP, FAR, False, True
    if not done:
        _in_general(shape_table, a, b, travel, slack, rough_beyond, gap)
    if swapped:
        _reverse(gap)


@subroutine
def separation_along(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, normal: Vec) -> float:
    """How far all of B lies beyond all of A. A plane counts only along its own normal."""
    on_a = a.position if a.kind == PLANE else support(shape_table, a, normal)
    on_b = b.position if b.kind == PLANE else support(shape_table, b, -normal)
    return dot(normal, on_b - on_a) - (a.rounding + b.rounding)
