"""The narrow phase: the manifolds on which two colliders touch, or will in this tick."""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import Vec, dot
from ...colliders.aabb_tree import FAR
from ...colliders.kinds import TRIANGLE
from ...colliders.shape_table import ChildShape, ShapeTable
from ..internal_edges.filtering import filter_internal_edges
from ..narrow_phase.convex_proxy import (
    TOUCH,
    ConvexProxy,
    MovingCollider,
    load_child,
    pose_at,
    set_body,
    triangle_normal,
)
from ..narrow_phase.ground import UPWARD, keep_above_ground
from ..narrow_phase.manifold import (
    BATCH,
    MAX_MANIFOLDS,
    SAME_NORMAL,
    Manifold,
    Manifolds,
    PairContext,
    ProxyManifold,
    merge,
    nearest_point,
)
from ..narrow_phase.midphase import ProxyPairs, next_pair, on_meeting_layers, sensors_among, start_pairs_ahead
from ..narrow_phase.one_way import LANDING_DEPTH, RESTING_DEPTH, lets_through
from ..narrow_phase.sensors import sensed
from ..narrow_phase.time_of_impact import collide_convex

__all__ = [
    "MAX_MANIFOLDS",
    "Manifold",
    "Manifolds",
    "MovingCollider",
    "collide",
    "flush_within",
    "sensed",
]


@formula
def flush_within(shape_table: ShapeTable, a: int, b: int) -> float:
    """Between these two colliders, a step lower than this is no step, in metres."""
    return TOUCH * minimum(
        minimum(shape_table.colliders[a].thickness, shape_table.colliders[b].thickness), 2.0
    )


@formula
def _name_proxies(found: ProxyManifold, a: ConvexProxy, b: ConvexProxy) -> None:
    found.children[0], found.triangles[0], found.children[1], found.triangles[1] = (
        a.child,
        a.triangle,
        b.child,
        b.triangle,
    )


@formula
def _half_width(child: ChildShape, other: ChildShape) -> float:
    """A surface has none, so it takes the other's."""
    return select(child.inner < FAR, child.inner, other.inner)


@inline
def _passes(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, found: ProxyManifold, context: PairContext
) -> bool:
    """Whether a one-way surface lets it through. This comes after filtering, which may turn the normal."""
    of_a, of_b = shape_table.children[found.children[0]], shape_table.children[found.children[1]]
    if not (of_a.one_way | of_b.one_way):
        return False
    manifold, a.child, b.child = found.manifold, found.children[0], found.children[1]
    depth = -manifold.separations[found.nearest] / (RESTING_DEPTH if context.resting else LANDING_DEPTH)
    return lets_through(shape_table, a, manifold.normal, depth > _half_width(of_b, of_a)) or lets_through(
        shape_table, b, -manifold.normal, depth > _half_width(of_a, of_b)
    )


@subroutine
def _report(shape_table: ShapeTable, pairs: ProxyPairs, out: Manifolds) -> None:
    a, b = local(ConvexProxy), local(ConvexProxy)
    if out.found_count:
        pose_at(pairs.a, 0.0, a)
        pose_at(pairs.b, 0.0, b)
        a.pivot, a.travel, b.pivot, b.travel = pairs.pivot_a, pairs.travel_a, pairs.pivot_b, pairs.travel_b
        filter_internal_edges(shape_table, a, b, out)
    for k in range(out.found_count):
        out.dropped |= out.found[k].manifold.count == 0
        if out.found[k].manifold.count > 0 and not _passes(shape_table, a, b, out.found[k], out.context):
            merge(out.found[k].manifold, out.context.tolerance, out)
    out.found_count = 0


@inline
def _drop_downward(out: Manifolds, up: Vec) -> None:
    """The underside of a thin slab must not hold down a body that is being lifted out of its top."""
    kept = 0
    for k in range(out.count):
        out.manifolds[kept] = out.manifolds[k]
        kept += dot(out.manifolds[k].normal, up) > -UPWARD
    out.count = kept


@subroutine
def _collide_children(shape_table: ShapeTable, a: MovingCollider, b: MovingCollider, out: Manifolds) -> None:
    pairs, context = local(ProxyPairs), out.context
    context.colliders[0], context.colliders[1] = a.collider, b.collider
    context.tolerance = flush_within(shape_table, a.collider, b.collider)
    out.count, out.found_count, clearance, rising = 0, 0, context.margin + context.lookahead, 0
    start_pairs_ahead(shape_table, a, b, context.margin, context.lookahead, pairs)
    while next_pair(shape_table, pairs):
        if sensors_among(shape_table, pairs.a, pairs.b):
            continue
        found = out.found[out.found_count]
        manifold, found.on_face = found.manifold, False
        manifold.time, distance = collide_convex(shape_table, pairs.a, pairs.b, context, manifold)
        clearance = minimum(distance, clearance)
        for side in range(2):
            proxy = pairs.b if side else pairs.a
            if manifold.count > 0 and proxy.kind == TRIANGLE:
                rising |= keep_above_ground(shape_table, pairs, side, context, manifold) << side
                found.on_face = abs(dot(manifold.normal, triangle_normal(proxy))) > SAME_NORMAL
        if manifold.count > 0:
            _name_proxies(found, pairs.a, pairs.b)
            found.nearest = nearest_point(manifold)
            out.found_count += 1
            if out.found_count == BATCH:
                _report(shape_table, pairs, out)
    _report(shape_table, pairs, out)
    if rising:
        _drop_downward(out, select(rising == 1, context.up, -context.up))
    out.clearance = maximum(minimum(clearance, context.margin) if pairs.met_mesh else clearance, 0.0)


@inline
def collide(shape_table: ShapeTable, a: MovingCollider, b: MovingCollider, out: Manifolds) -> None:
    """Report the points that are within the margin of touching, or that the expected motion brings that near.

    Set `out.context` first. Separations are those at the start of the tick, or carried back to it in a
    straight line from the impact.
    """
    packed_a, packed_b = shape_table.colliders[a.collider], shape_table.colliders[b.collider]
    if not (packed_a.simple and packed_b.simple) or out.context.plane_count + out.context.neighbour_count:
        _collide_children(shape_table, a, b, out)
        return
    first, second = local(ConvexProxy), local(ConvexProxy)
    set_body(first, a, b.position)
    set_body(second, b, b.position)
    load_child(shape_table, packed_a.first, first)
    load_child(shape_table, packed_b.first, second)
    out.count, out.clearance = 0, 0.0
    if on_meeting_layers(shape_table, first, second) and not sensors_among(shape_table, first, second):
        manifold = out.manifolds[0]
        manifold.time, distance = collide_convex(shape_table, first, second, out.context, manifold)
        out.count, out.clearance = minimum(manifold.count, 1), maximum(distance, 0.0)
