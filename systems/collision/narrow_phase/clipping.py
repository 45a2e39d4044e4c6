"""From a separating axis to a contact manifold: the two support features are clipped against each other.

The face that is more nearly perpendicular to the normal n is the reference, with normal m and a point q. The
other, incident feature is clipped to its side planes (Sutherland and Hodgman, 1974), and each point p that is
left has the separation (p − q) · m / (n · m), less the convex radii.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import Number, clamp, formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import Vec, cross, dot, length, reciprocal
from ...colliders.aabb_tree import FAR
from ...colliders.kinds import CONE, CURVED, CYLINDER, PLANE, ROUNDED, SPHERE
from ...colliders.materials import GEOMETRIC_MEAN, MAX, mix
from ...colliders.shape_table import ShapeTable
from ...colliders.surfaces import material_of, triangle_number
from .convex_proxy import ConvexProxy, touching
from .distance import separation_along
from .gjk import Gap
from .manifold import ContactPoints, Manifold, append_point, reduce_to_four
from .pivots import ON_FACE, is_on_face, pivot_between
from .support_features import SupportFeature, all_over, clip, support_feature

NEITHER = -1

_OBLIQUE = 0.3  # the cosine below which a face is too steep to the normal to clip against
_NEARLY_FLAT = 0.995  # the cosine above which a face's own normal is tried in place of the one found
_SAME_SIDE_LINE = 1 - 1e-7  # the same, against a round side, whose line of contact moves with the normal
_SIDE_BY_SIDE = 0.1  # of the thinner proxy's half width: how far two lines may part and still lie together


class SpeculativeWindow(NamedTuple):
    """Which points a manifold reports: those that come within `margin` in the share of the tick `ahead`."""

    margin: float
    elapsed: float  # the share of the tick after which the proxies are as they are given
    ahead: float


@inline
def _prefer_face(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    faces: tuple[SupportFeature, SupportFeature],
    gap: Gap,
) -> Vec:
    """A face's normal is exact and steady, so it is taken wherever it parts the proxies almost as well."""
    least = _SAME_SIDE_LINE if minimum(faces[0].count, faces[1].count) == 2 else _NEARLY_FLAT
    for k in range(2):
        normal = faces[k].normal * (1.0 - 2 * k)
        facing = dot(normal, gap.normal)
        if facing > 1.0 - 1e-14:
            break
        allowed = gap.distance - 0.2 * touching(a, b)
        if facing > least and faces[k].count > 2 and separation_along(shape_table, a, b, normal) > allowed:
            return normal
    return gap.normal


@formula
def _note(candidates: ContactPoints, on_a: Vec, separation: float) -> None:
    candidates.on_a[candidates.count], candidates.separations[candidates.count] = on_a, separation
    candidates.count += 1


def ends_side_by_side(
    a: ConvexProxy, b: ConvexProxy, start: Vec, end: Vec, other: Vec, other_end: Vec, normal: Vec
) -> list[tuple[Vec, Number, Any]]:
    """The ends of the stretch along which two lines lie: on A, their separation, and whether they do."""
    along, other_along, ends = end - start, other_end - other, []
    scale, other_scale = reciprocal(dot(along, along)), reciprocal(dot(other_along, other_along))
    for tip in (other, other_end):
        on_a = start + along * clamp(dot(tip - start, along) * scale, 0.0, 1.0)
        offset = other + other_along * clamp(dot(on_a - other, other_along) * other_scale, 0.0, 1.0) - on_a
        together = length(cross(offset, normal)) < _SIDE_BY_SIDE * minimum(a.inner, b.inner)
        ends.append((on_a + normal * a.rounding, dot(offset, normal) - (a.rounding + b.rounding), together))
    return ends


@formula
def _note_lines(
    a: ConvexProxy,
    b: ConvexProxy,
    line_a: SupportFeature,
    line_b: SupportFeature,
    normal: Vec,
    candidates: ContactPoints,
) -> None:
    tips = (line.points[k] for line in (line_a, line_b) for k in range(2))
    for on_a, separation, together in ends_side_by_side(a, b, *tips, normal):  # type: ignore[call-arg]
        count = candidates.count
        _note(candidates, on_a, separation)
        candidates.count = select(together, count + 1, count)


@inline
def _note_features(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    gap: Gap,
    window: SpeculativeWindow,
    endless: int,
    candidates: ContactPoints,
) -> tuple[Vec, bool, bool]:
    """Returns the normal, and for each proxy whether it is that of a face."""
    face_a, face_b, spare = local(SupportFeature), local(SupportFeature), local(SupportFeature)
    normal = gap.normal
    support_feature(shape_table, a, normal, b, face_a)
    support_feature(shape_table, b, -normal, a, face_b)
    if gap.witnessed and not (a.kind | b.kind) & (ROUNDED | PLANE):
        normal = _prefer_face(shape_table, a, b, (face_a, face_b), gap)
    facing_a = dot(face_a.normal, normal) if face_a.count > 2 else 0.0
    facing_b = -dot(face_b.normal, normal) if face_b.count > 2 else 0.0
    if endless == 0 or a.kind == PLANE:
        facing_a, facing_b, face_a.count = 1.0, 0.0, 0
    elif endless == 1 or b.kind == PLANE:
        facing_a, facing_b, face_b.count = 0.0, 1.0, 0
    if maximum(facing_a, facing_b) > _OBLIQUE:
        onto_a = facing_a >= facing_b - 1e-6
        face, points = (face_a, face_b) if onto_a else (face_b, face_a)
        slope, rounding = face.normal * (1.0 / (facing_a if onto_a else facing_b)), a.rounding + b.rounding
        base, gradient = closing_field(a, b, normal)
        near, tolerance = 0, 0.25 * touching(a, b)
        for k in range(points.count):
            closing = maximum(base + dot(points.points[k], gradient), 0.0) * window.ahead
            near |= (dot(points.points[k] - face.points[0], slope) - rounding - closing <= window.margin) << k
        # Where the near corners all lie over the face, they hold off every point that clipping would add.
        if face.count > 0 and not all_over(points, near, face, normal, tolerance):
            points = clip(points, face, normal, tolerance, spare)
        for k in range(points.count):
            height = dot(points.points[k] - face.points[0], slope)
            lift = a.rounding - height if onto_a else a.rounding
            _note(candidates, points.points[k] + normal * lift, height - rounding)
    elif face_a.count == 2 and face_b.count == 2:
        _note_lines(a, b, face_a, face_b, normal, candidates)
    return normal, facing_a > ON_FACE, facing_b > ON_FACE


@formula
def _rolling_radius(proxy: ConvexProxy) -> tuple[int, float]:
    """What rolls is a body that moves, and round if either is. The lower rank, then radius, goes first."""
    kind = proxy.kind
    still = dot(proxy.travel, proxy.travel) + dot(proxy.turn, proxy.turn) == 0.0
    turned = (kind & (CYLINDER | CONE)) != 0
    rank = select(proxy.inner >= FAR, 4, select(still, 2, 0) + select((kind & CURVED) != 0, 0, 1))
    return rank, select(turned, proxy.half.x, proxy.inner)


@inline
def _mix_materials(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, manifold: Manifold) -> None:
    manifold.part_a, manifold.part_b = shape_table.children[a.child].part, shape_table.children[b.child].part
    manifold.triangle_a = triangle_number(shape_table, a.child, a.triangle)
    manifold.triangle_b = triangle_number(shape_table, b.child, b.triangle)
    of_a = material_of(shape_table, a.child, manifold.triangle_a)
    of_b = material_of(shape_table, b.child, manifold.triangle_b)
    rule = maximum(of_a.friction_mix, of_b.friction_mix)
    manifold.friction = mix(of_a.friction, of_b.friction, rule, GEOMETRIC_MEAN)
    rule = maximum(of_a.restitution_mix, of_b.restitution_mix)
    manifold.restitution = mix(of_a.restitution, of_b.restitution, rule, MAX)
    manifold.surface_velocity = of_b.surface_velocity - of_a.surface_velocity
    manifold.rolling = maximum(of_a.rolling_friction, of_b.rolling_friction)
    if manifold.rolling > 0.0:
        (rank_a, radius_a), (rank_b, radius_b) = _rolling_radius(a), _rolling_radius(b)
        radius = radius_a if rank_a < rank_b else radius_b
        manifold.rolling *= minimum(radius_a, radius_b) if rank_a == rank_b else radius


@formula
def closing_field(a: ConvexProxy, b: ConvexProxy, normal: Vec) -> tuple[float, Vec]:
    """The gap at a point p narrows by base + p · gradient in a tick."""
    swing_a, swing_b = cross(normal, a.turn), cross(normal, b.turn)
    return dot(normal, a.travel - b.travel) - dot(a.pivot, swing_a) + dot(b.pivot, swing_b), swing_a - swing_b


@formula
def _closing_by_spin(proxy: ConvexProxy, point: Vec, outward: Vec) -> float:
    """What a cylinder's or cone's turn about its own axis adds to a point's closing. It moves no surface."""
    axis = proxy.axes.y
    closing = dot(proxy.turn, axis) * dot(outward, cross(axis, point - proxy.position))
    return select(proxy.kind & (CYLINDER | CONE) != 0, closing, 0.0)


@subroutine
def _drop_spun_points(
    a: ConvexProxy, b: ConvexProxy, normal: Vec, depth: float, points: ContactPoints
) -> None:
    """The solver fixes a point on its body, so one on a leaning rim would be spun into the ground."""
    (base, gradient), kept = closing_field(a, b, normal), 0
    for k in range(points.count):
        point, separation = points.on_a[k], points.separations[k]
        left = separation + depth - (base + dot(point, gradient))
        spun = _closing_by_spin(a, point, normal) + _closing_by_spin(b, point, -normal)
        points.on_a[kept], points.separations[kept] = point, separation
        kept += (left >= 0.5 * spun) | (left + spun <= 0.0)
    points.count = kept


@subroutine
def build_manifold(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    gap: Gap,
    window: SpeculativeWindow,
    endless: int,
    manifold: Manifold,
) -> float:
    """Fill the manifold, which may get no points. `endless` names a proxy (0 or 1) whose face has no edges.

    Returns the share of a tick in which the first point will close, going straight on.
    """
    candidates, normal, tolerance = local(ContactPoints), gap.normal, touching(a, b)
    candidates.count = 0
    if not gap.witnessed or not (a.kind | b.kind) & SPHERE:
        normal, face_a, face_b = _note_features(shape_table, a, b, gap, window, endless, candidates)
    else:
        face_a, face_b = is_on_face(a, normal), is_on_face(b, normal)
    if (a.kind | b.kind) & (CYLINDER | CONE) and candidates.count > 2:
        _drop_spun_points(a, b, normal, maximum(-gap.distance, 0.0), candidates)
    if gap.witnessed:
        least = FAR
        for k in range(candidates.count):
            least = minimum(candidates.separations[k], least)
        if least > gap.distance + 0.25 * tolerance:
            _note(candidates, gap.point, gap.distance)
    base, gradient = closing_field(a, b, normal)
    kept, soonest = 0, FAR
    for k in range(candidates.count):
        # Clipping is generous, and on a steep face that would add depth.
        point, separation = candidates.on_a[k], maximum(candidates.separations[k], gap.distance)
        closing = maximum(base + dot(point, gradient), 0.0)
        candidates.on_a[kept], candidates.on_b[kept] = (
            point - a.origin,
            point + normal * separation - b.origin,
        )
        candidates.separations[kept] = separation + closing * window.elapsed
        if separation < closing:
            soonest = minimum(separation / closing, soonest)
        kept += separation - closing * window.ahead <= window.margin
    candidates.count, manifold.count, manifold.normal = kept, 0, normal
    if kept == 0:
        return soonest
    if kept > 4:
        reduce_to_four(candidates, tolerance, manifold)
    else:
        for k in range(kept):
            offset = candidates.on_b[k] - candidates.on_b[k - 1 if k > 0 else kept - 1]
            if k == 0 or dot(offset, offset) > tolerance * tolerance:
                append_point(manifold, candidates, k)
    _mix_materials(shape_table, a, b, manifold)
    manifold.pivot = pivot_between(a, b, normal, face_a, face_b)
    return soonest
