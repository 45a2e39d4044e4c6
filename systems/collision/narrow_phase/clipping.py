"""From the gap between two solids to a patch: their facing outlines are clipped against each other."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import Number, clamp, formula, inline, local, maximum, minimum, select, sqrt, subroutine
from ....kernels.vectors import Vec, cross, dot, length, reciprocal
from ...colliders.aabb_tree import FAR
from ...colliders.shape_table import CAPSULE, CONE, CYLINDER, PLANE, SPHERE, ShapeTable
from .convex_proxy import Solid, touching
from .distance import separation_along
from .gjk import Gap
from .manifold import Patch, Spots, append_point, choose_four
from .support_features import Outline, all_over, clip, outline_toward

NEITHER = -1

_OBLIQUE = 0.3  # the cosine below which a face is too steep to the normal to clip against
_NEARLY_FLAT = 0.995  # the cosine above which a face's own normal is tried in place of the one found
_SAME_FLANK = 1 - 1e-7  # the same, against a round side, whose line of contact moves with the normal
_SIDE_BY_SIDE = 0.1  # of the thinner solid's half width: how far two lines may part and still lie together


class Window(NamedTuple):
    """Which points a patch reports: those that come within `margin` in the share of the tick `ahead`."""

    margin: float
    elapsed: float  # the share of the tick after which the solids are as they are given
    ahead: float


@inline
def _prefer_face(
    shape_table: ShapeTable, a: Solid, b: Solid, faces: tuple[Outline, Outline], gap: Gap
) -> Vec:
    """A face's normal is exact and steady, so it is taken wherever it parts the solids almost as well."""
    least = _SAME_FLANK if minimum(faces[0].count, faces[1].count) == 2 else _NEARLY_FLAT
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
def _note(spots: Spots, on_a: Vec, separation: float) -> None:
    spots.on_a[spots.count], spots.separations[spots.count] = on_a, separation
    spots.count += 1


def ends_side_by_side(
    a: Solid, b: Solid, start: Vec, end: Vec, other: Vec, other_end: Vec, normal: Vec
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
def _note_lines(a: Solid, b: Solid, line_a: Outline, line_b: Outline, normal: Vec, spots: Spots) -> None:
    tips = (line.points[k] for line in (line_a, line_b) for k in range(2))
    for on_a, separation, together in ends_side_by_side(a, b, *tips, normal):  # type: ignore[call-arg]
        count = spots.count
        _note(spots, on_a, separation)
        spots.count = select(together, count + 1, count)


@inline
def _note_features(
    shape_table: ShapeTable, a: Solid, b: Solid, gap: Gap, window: Window, endless: int, spots: Spots
) -> Vec:
    face_a, face_b, spare = local(Outline), local(Outline), local(Outline)
    normal = gap.normal
    outline_toward(shape_table, a, normal, b, face_a)
    outline_toward(shape_table, b, -normal, a, face_b)
    if gap.witnessed and a.kind > CAPSULE and b.kind > CAPSULE and maximum(a.kind, b.kind) != PLANE:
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
            _note(spots, points.points[k] + normal * lift, height - rounding)
    elif face_a.count == 2 and face_b.count == 2:
        _note_lines(a, b, face_a, face_b, normal, spots)
    return normal


@formula
def _rolling_radius(solid: Solid) -> tuple[int, float]:
    """What rolls is a body that moves, and round if either is. The lower rank, then radius, goes first."""
    kind = solid.kind
    still = dot(solid.travel, solid.travel) + dot(solid.turn, solid.turn) == 0.0
    turned = (kind == CYLINDER) | (kind == CONE)
    rank = select(solid.inner >= FAR, 4, select(still, 2, 0) + select(turned | (kind <= CAPSULE), 0, 1))
    return rank, select(turned, solid.half.x, solid.inner)


@inline
def _mix_materials(shape_table: ShapeTable, a: Solid, b: Solid, patch: Patch) -> None:
    of_a, of_b = shape_table.pieces[a.piece], shape_table.pieces[b.piece]
    patch.part_a, patch.part_b = of_a.part, of_b.part
    patch.friction = sqrt(of_a.friction * of_b.friction)
    patch.restitution = maximum(of_a.restitution, of_b.restitution)
    patch.surface_velocity = of_b.surface_velocity - of_a.surface_velocity
    patch.rolling = maximum(of_a.rolling_friction, of_b.rolling_friction)
    if patch.rolling > 0.0:
        (rank_a, radius_a), (rank_b, radius_b) = _rolling_radius(a), _rolling_radius(b)
        radius = radius_a if rank_a < rank_b else radius_b
        patch.rolling *= minimum(radius_a, radius_b) if rank_a == rank_b else radius


@formula
def closing_field(a: Solid, b: Solid, normal: Vec) -> tuple[float, Vec]:
    """The gap at a point p narrows by base + p · gradient in a tick."""
    swing_a, swing_b = cross(normal, a.turn), cross(normal, b.turn)
    return dot(normal, a.travel - b.travel) - dot(a.pivot, swing_a) + dot(b.pivot, swing_b), swing_a - swing_b


@subroutine
def build_patch(
    shape_table: ShapeTable, a: Solid, b: Solid, gap: Gap, window: Window, endless: int, patch: Patch
) -> float:
    """Fill the patch, which may get no points. `endless` names a solid (0 or 1) whose face has no edges.

    Returns the share of a tick in which the first point will close, going straight on.
    """
    spots, normal, tolerance = local(Spots), gap.normal, touching(a, b)
    spots.count = 0
    if not gap.witnessed or minimum(a.kind, b.kind) != SPHERE:
        normal = _note_features(shape_table, a, b, gap, window, endless, spots)
    if gap.witnessed:
        least = FAR
        for k in range(spots.count):
            least = minimum(spots.separations[k], least)
        if least > gap.distance + 0.25 * tolerance:
            _note(spots, gap.point, gap.distance)
    base, gradient = closing_field(a, b, normal)
    kept, soonest = 0, FAR
    for k in range(spots.count):
        # Clipping is generous, and on a steep face that would add depth.
        point, separation = spots.on_a[k], maximum(spots.separations[k], gap.distance)
        closing = maximum(base + dot(point, gradient), 0.0)
        spots.on_a[kept], spots.on_b[kept] = point - a.origin, point + normal * separation - b.origin
        spots.separations[kept] = separation + closing * window.elapsed
        if separation < closing:
            soonest = minimum(separation / closing, soonest)
        kept += separation - closing * window.ahead <= window.margin
    spots.count, patch.count, patch.normal = kept, 0, normal
    if kept == 0:
        return soonest
    if kept > 4:
        choose_four(spots, tolerance, patch)
    else:
        for k in range(kept):
            offset = spots.on_b[k] - spots.on_b[k - 1 if k > 0 else kept - 1]
            if k == 0 or dot(offset, offset) > tolerance * tolerance:
                append_point(patch, spots, k)
    _mix_materials(shape_table, a, b, patch)
    return soonest
