"""Internal-edge filtering: no contact may push in a direction that the ground's surface does not have.

Each triangle, child shape and tile is collided by itself, so a body that has sunk a hair into one, or that is
about to, meets the edge of the next. Two tests find such ghost contacts, and neither needs a mesh's
adjacency, so they hold across child shapes and separate bodies too.

- A true contact's normal n is a normal of the whole surface at its point p, so a small ball that touches p on
  the side of n touches nothing else. If a neighbour cuts into that ball, the edge is internal.
- Across a gap there is no neighbour to find. There an edge is a ghost if it lies behind the plane of an
earlier contact that it stands steeply to: the side of the next plank, to a crate that rests on this one.

A ghost is made again along the face that carries the neighbouring surface on. A real lip has none, and stays.
"""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, dot, length, unit
from ...colliders.kinds import CURVED, PLANE, TRIANGLE
from ...colliders.shape_table import ShapeTable
from ..narrow_phase.clipping import NEITHER, SpeculativeWindow, build_manifold
from ..narrow_phase.convex_proxy import (
    ConvexProxy,
    load_child,
    load_triangle,
    make_ball,
    pose_at,
    shift,
    support,
    touching,
    triangle_normal,
)
from ..narrow_phase.distance import closest, separation_along
from ..narrow_phase.gjk import Gap
from ..narrow_phase.manifold import (
    SAME_NORMAL,
    ContactPlane,
    Manifold,
    Manifolds,
    PairContext,
    ProxyManifold,
    nearest_point,
)
from ..narrow_phase.midphase import Traversal, next_proxy, on_meeting_layers, start_traversal
from ..narrow_phase.support_features import SupportFeature, support_feature

_BALL = 2.0  # tolerances: the radius of the ball, which must reach across a step that counts as flush
_CUT = 2e-8  # of that radius: how deep a neighbour must cut, which is a normal that is 0.01° off
_LIFT = 0.4  # of that radius: how far above the top of a side face the ball's centre is put
_PIERCING = 0.5  # of the mover's half width: how far behind a face's plane it may end without a contact
_WHIRLING = 1.0  # rad in a tick: beyond it, a point's velocity says nothing of where it will be
_STEEP = 0.5  # the cosine below which a contact stands steeply to a plane


@formula
def hides(plane: ContactPlane, normal: Vec, point: Vec, tolerance: float) -> bool:
    """Whether a contact, with its normal toward the mover and its point on the obstacle, may be a ghost."""
    behind = dot(point - plane.point, plane.normal) <= tolerance
    return (dot(normal, plane.normal) < SAME_NORMAL) & behind


@formula
def _toward(manifold: Manifold, mover: int) -> Vec:
    return select(mover == 1, manifold.normal, -manifold.normal)


@formula
def _on_obstacle(manifold: Manifold, k: int, mover: int, origin_a: Vec) -> Vec:
    """In the frame whose origin is B's."""
    return select(mover == 1, manifold.on_a[k] + origin_a, manifold.on_b[k])


@formula
def _set_plane(plane: ContactPlane, found: ProxyManifold, mover: int, origin_a: Vec) -> None:
    manifold, k = found.manifold, found.nearest
    plane.mover, plane.depth = mover, maximum(-manifold.separations[k], 0.0)
    plane.normal, plane.point = _toward(manifold, mover), _on_obstacle(manifold, k, mover, origin_a)


@formula
def _later(found: ProxyManifold, other: ProxyManifold) -> bool:
    farther = found.manifold.separations[found.nearest] > other.manifold.separations[other.nearest]
    return (found.manifold.time > other.manifold.time) | (
        (found.manifold.time == other.manifold.time) & farther
    )


@formula
def _same_proxy(found: ProxyManifold, other: ProxyManifold, side: int) -> bool:
    return (found.children[side] == other.children[side]) & (found.triangles[side] == other.triangles[side])


@subroutine
def _load(shape_table: ShapeTable, found: ProxyManifold, a: ConvexProxy, b: ConvexProxy) -> None:
    for k in range(2):
        proxy = b if k else a
        load_child(shape_table, found.children[k], proxy)
        if found.triangles[k] >= 0:
            load_triangle(shape_table, proxy, found.triangles[k], proxy)


@inline
def _build_over_face(
    shape_table: ShapeTable,
    obstacle: ConvexProxy,
    mover: ConvexProxy,
    side: int,
    normal: Vec,
    margin: float,
    manifold: Manifold,
) -> None:
    """Take the points that will be over the face when the tick ends, and carry back those that are closing.

    A fast body that will have left the face by then, but passed behind it first, is taken where it lands. One
    that rides on the face is taken where it is, since the next face may not yet bear all of it.
    """
    later, gap, travel = local(ConvexProxy), local(Gap), mover.travel - obstacle.travel
    a, b = (obstacle, later) if side else (later, obstacle)
    closing, share = maximum(-dot(travel, normal), 0.0), 1.0
    for _ in range(2):
        pose_at(mover, 0.0, later)
        shift(later, (travel + normal * closing) * share)
        if length(later.turn) > _WHIRLING:
            later.turn = ZERO
        gap.normal, gap.witnessed = normal * (2.0 * side - 1.0), False
        gap.distance = separation_along(shape_table, obstacle, later, normal)
        build_manifold(shape_table, a, b, gap, SpeculativeWindow(margin, 0.0, 1.0), NEITHER, manifold)
        riding = gap.distance <= touching(obstacle, mover) and closing <= margin
        piercing = closing > maximum(gap.distance, 0.0) + _PIERCING * mover.inner
        if manifold.count > 0 or not (riding or piercing):
            return
        share = 0.0 if riding else maximum(gap.distance, 0.0) / closing


@subroutine
def _rebuild(
    shape_table: ShapeTable,
    obstacle: ConvexProxy,
    mover: ConvexProxy,
    plane: ContactPlane,
    context: PairContext,
    found: ProxyManifold,
) -> bool:
    """Make a ghost again, given the plane of the surface beside it. False if it is a true contact."""
    face, tolerance = local(SupportFeature), context.tolerance
    support_feature(shape_table, obstacle, plane.normal, mover, face)
    normal = face.normal
    center = mover.position + (mover.travel - obstacle.travel) * minimum(found.manifold.time, 1.0)
    if (
        obstacle.kind == TRIANGLE and abs(dot(normal, plane.normal)) < _STEEP
    ):  # in a corner, either side may be meant
        normal = select(dot(center - obstacle.position, normal) < 0.0, -normal, normal)
    flush = face.count > 2 and abs(dot(face.points[0] - plane.point, normal)) <= plane.reach
    own = abs(dot(normal, found.manifold.normal)) > SAME_NORMAL
    if own and dot(normal, plane.normal) > _STEEP:
        return False
    if own or not flush:
        normal = plane.normal
        rise = dot(support(shape_table, obstacle, normal) - plane.point, normal) + obstacle.rounding
        # Seen from behind, a room's wall would pass for the top of its floor.
        if rise > tolerance or dot(center - plane.point, normal) < 0.0:
            return False
    rebuilt = local(Manifold)
    for _ in range(2 if obstacle.kind == TRIANGLE else 1):
        _build_over_face(shape_table, obstacle, mover, plane.mover, normal, context.margin, rebuilt)
        # Past the mover's middle, this was the wrong side of the triangle.
        in_front = flush and not own and dot(mover.position - face.points[0], normal) > 0.0
        if rebuilt.count == 0 or in_front or rebuilt.separations[nearest_point(rebuilt)] > -mover.inner:
            rebuilt.time = found.manifold.time
            found.manifold, found.nearest = rebuilt, nearest_point(rebuilt)
            return True
        normal = -normal
    return False


@subroutine
def _deepest_cut(
    shape_table: ShapeTable,
    obstacle: ConvexProxy,
    mover: ConvexProxy,
    ball: ConvexProxy,
    hint: Vec,
    context: PairContext,
    plane: ContactPlane,
) -> bool:
    """Fill the plane from the obstacle's neighbour that cuts deepest into the ball, if any does."""
    other, traversal, gap, deepest = local(ConvexProxy), local(Traversal), local(Gap), 0.0
    other.origin, other.rotation, gap.approximate = obstacle.origin, obstacle.rotation, False
    other.pivot, other.travel, other.turn = ZERO, ZERO, ZERO
    # The obstacle's own flat faces count too, unless it may have turned away from the normal since.
    exact = (obstacle.kind & CURVED) == 0 and dot(obstacle.turn, obstacle.turn) == 0.0
    for k in range(1 + (context.neighbour_count if plane.mover == context.mover else 0)):
        collider = context.colliders[1 - plane.mover]
        if k > 0:
            neighbour = context.neighbours[k - 1]
            collider, other.origin, other.rotation = neighbour.collider, neighbour.origin, neighbour.rotation
        start_traversal(shape_table, collider, other, ball, 0.0, 0.0, traversal)
        while next_proxy(shape_table, ball, traversal, other):
            itself = k == 0 and other.child == obstacle.child and other.triangle == obstacle.triangle
            if (
                (itself and not exact)
                or shape_table.children[other.child].sensor
                or not on_meeting_layers(shape_table, other, mover)
            ):
                continue
            closest(shape_table, other, ball, ZERO, 0.0, gap)
            if gap.distance < deepest:
                deepest, plane.normal, plane.point = gap.distance, gap.normal, gap.point
                if other.kind == TRIANGLE:  # the ball's centre may be on either side of it
                    normal = triangle_normal(other)
                    plane.normal = select(dot(normal, hint) < 0.0, -normal, normal)
    return deepest < 0.0


@subroutine
def _filter_by_neighbours(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    side: int,
    up: Vec,
    context: PairContext,
    found: ProxyManifold,
) -> None:
    """`side` is the mover's, and `up` is the normal of its earliest contact."""
    obstacle, mover = (a, b) if side else (b, a)
    manifold, normal, k = found.manifold, _toward(found.manifold, side), found.nearest
    # Together these tell the mover's side of a surface; each alone fails somewhere. A ghost that is itself
    # the earliest contact counts once, or a cone's rim that has slipped under an edge would be held there.
    hint = select(dot(up, normal) < SAME_NORMAL, up, ZERO) + normal
    hint += unit(mover.position - _on_obstacle(manifold, k, side, a.origin)) * 2.0
    ball, gap, plane, radius = local(ConvexProxy), local(Gap), local(ContactPlane), _BALL * context.tolerance
    # Clipping is generous, and the obstacle may have turned by the impact, so the point is put back on it.
    away, lift = normal * (radius if obstacle.kind == TRIANGLE else mover.outer + mover.rounding), ZERO
    if abs(dot(normal, up)) < _STEEP and (obstacle.kind != TRIANGLE or found.on_face):
        # A side face is tested at its top: the foot of a lip has a neighbour, but its top has none.
        reach = mover.outer + mover.rounding + length(mover.travel - obstacle.travel)
        upward = unit(hint - normal * dot(hint, normal))
        away = (upward + normal) * reach
        if obstacle.kind != TRIANGLE:  # from within a solid neighbour, the nearest face might be a side
            lift = unit(up - normal * dot(up, normal)) * (_LIFT * radius)
    make_ball(ball, _on_obstacle(manifold, k, side, a.origin) + away, 0.0)
    gap.approximate = False
    closest(shape_table, obstacle, ball, ZERO, 1e30, gap)
    make_ball(ball, gap.point + normal * radius + lift, radius * (1.0 - _CUT))
    plane.mover, plane.reach = side, 2.0 * radius
    if _deepest_cut(shape_table, obstacle, mover, ball, hint, context, plane):
        _rebuild(shape_table, obstacle, mover, plane, context, found)


@inline
def _is_hidden(out: Manifolds, found: ProxyManifold, mover: int, origin_a: Vec) -> bool:
    """An internal edge belongs to a neighbour too, and so lies behind the plane of that one's contact."""
    context, plane, normal = out.context, local(ContactPlane), _toward(found.manifold, mover)
    point = _on_obstacle(found.manifold, found.nearest, mover, origin_a)
    for k in range(out.found_count):
        other = out.found[k]
        if not _same_proxy(found, other, 1 - mover):
            _set_plane(plane, other, mover, origin_a)
            if hides(plane, normal, point, context.tolerance):
                return True
    return context.neighbour_count > 0 and mover == context.mover


@subroutine
def _filter_across_gap(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    plane: ContactPlane,
    context: PairContext,
    found: ProxyManifold,
) -> bool:
    obstacle, mover = (a, b) if plane.mover else (b, a)
    _load(shape_table, found, a, b)
    if (a.kind | b.kind) & PLANE:
        return False
    # A table's leg may hang below the plane that its top rests on.
    lowest = dot(support(shape_table, mover, -plane.normal) - plane.point, plane.normal) - mover.rounding
    plane.reach = 0.0
    return lowest >= -(plane.depth + context.tolerance) and _rebuild(
        shape_table, obstacle, mover, plane, context, found
    )


@inline
def _filter_by_planes(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, place: int, out: Manifolds
) -> None:
    context, found, own = out.context, out.found[out.order[place]], local(ContactPlane)
    for k in range(-context.plane_count, 2 * place):
        plane = context.planes[k + context.plane_count] if k < 0 else own
        if k >= 0:
            other = out.found[out.order[k >> 1]]
            if other.manifold.count == 0 or _same_proxy(found, other, 1 - (k & 1)):
                continue
            _set_plane(own, other, k & 1, a.origin)
        normal = _toward(found.manifold, plane.mover)
        point = _on_obstacle(found.manifold, found.nearest, plane.mover, a.origin)
        steep = abs(dot(normal, plane.normal)) < _STEEP
        if k < 0:  # that plane may be a ghost's that touches at the same moment, and is yet to be filtered
            steep &= dot(normal, context.earliest) < _STEEP
        if (
            steep
            and hides(plane, normal, point, context.tolerance)
            and _filter_across_gap(shape_table, a, b, plane, context, found)
        ):
            return


@subroutine
def filter_internal_edges(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, out: Manifolds) -> None:
    """Filter the manifolds that were found. The proxies have the two bodies, and are otherwise scratch."""
    context, order = out.context, out.order
    for k in range(out.found_count):  # a ghost touches later than the true contact, or less deeply
        place = k
        while place > 0 and _later(out.found[order[place - 1]], out.found[k]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = k
    for k in range(out.found_count):
        found = out.found[k]
        for mover in range(2):
            on_edge = found.triangles[1 - mover] >= 0 and not found.on_face
            found.suspect[mover] = on_edge or _is_hidden(out, found, mover, a.origin)
    for place in range(out.found_count):
        found = out.found[order[place]]
        for mover in range(2):
            if found.manifold.count > 0 and found.suspect[mover]:
                _load(shape_table, found, a, b)
                up = _toward(out.found[order[0]].manifold, mover)
                if context.neighbour_count > 0 and mover == context.mover:
                    up = context.earliest
                if not (a.kind | b.kind) & PLANE:
                    _filter_by_neighbours(shape_table, a, b, mover, up, context, found)
        if found.manifold.count > 0:
            _filter_by_planes(shape_table, a, b, place, out)
