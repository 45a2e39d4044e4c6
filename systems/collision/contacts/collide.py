"""The narrow phase: the manifolds on which two colliders touch, or will in this tick."""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, subroutine
from ...colliders.kinds import HEIGHTFIELD
from ...colliders.shape_table import ShapeTable
from ..internal_edges.filtering import filter_internal_edges
from ..narrow_phase.convex_proxy import TOUCH, ConvexProxy, MovingCollider, load_child, pose_at, set_body
from ..narrow_phase.heightfields import keep_above_ground
from ..narrow_phase.manifold import (
    BATCH,
    MAX_MANIFOLDS,
    Manifold,
    Manifolds,
    ProxyManifold,
    merge,
    nearest_point,
)
from ..narrow_phase.midphase import ProxyPairs, next_pair, on_meeting_layers, sensors_among, start_pairs
from ..narrow_phase.sensors import sensed
from ..narrow_phase.time_of_impact import collide_convex

__all__ = [
    "MAX_MANIFOLDS",
    "Manifold",
    "Manifolds",
    "MovingCollider",
    "collide",
    "collide_with_planes",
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


@subroutine
def _report(
    shape_table: ShapeTable, pairs: ProxyPairs, margin: float, tolerance: float, out: Manifolds
) -> None:
    if out.found_count + out.plane_count > 1:
        a, b = local(ConvexProxy), local(ConvexProxy)
        pose_at(pairs.a, 0.0, a)
        pose_at(pairs.b, 0.0, b)
        filter_internal_edges(shape_table, a, b, margin, tolerance, out)
    for k in range(out.found_count):
        if out.found[k].manifold.count > 0:
            merge(out.found[k].manifold, tolerance, out)
    out.found_count = 0


@subroutine
def collide_with_planes(
    shape_table: ShapeTable, a: MovingCollider, b: MovingCollider, margin: float, out: Manifolds
) -> None:
    """Like `collide`, with the planes in `out` standing for contacts with other colliders."""
    pairs, tolerance = local(ProxyPairs), flush_within(shape_table, a.collider, b.collider)
    out.count, out.found_count, clearance = 0, 0, margin
    start_pairs(shape_table, a, b, margin, pairs)
    while next_pair(shape_table, pairs):
        if sensors_among(shape_table, pairs.a, pairs.b):
            continue
        found = out.found[out.found_count]
        found.manifold.time, distance = collide_convex(shape_table, pairs.a, pairs.b, margin, found.manifold)
        clearance = minimum(distance, clearance)
        for side in range(2):
            child = pairs.b.child if side else pairs.a.child
            if found.manifold.count > 0 and shape_table.children[child].kind == HEIGHTFIELD:
                keep_above_ground(shape_table, pairs, side, margin, found)
        if found.manifold.count > 0:
            _name_proxies(found, pairs.a, pairs.b)
            found.nearest = nearest_point(found.manifold)
            out.found_count += 1
            if out.found_count == BATCH:
                _report(shape_table, pairs, margin, tolerance, out)
    _report(shape_table, pairs, margin, tolerance, out)
    out.clearance = maximum(clearance, 0.0)


@inline
def collide(
    shape_table: ShapeTable, a: MovingCollider, b: MovingCollider, margin: float, out: Manifolds
) -> None:
    """Report the points that are within `margin` of touching, or that the expected motion brings that near.

    Separations are those at the start of the tick, or carried back to it in a straight line from the impact.
    """
    packed_a, packed_b = shape_table.colliders[a.collider], shape_table.colliders[b.collider]
    if not (packed_a.simple and packed_b.simple):
        out.plane_count = 0
        collide_with_planes(shape_table, a, b, margin, out)
        return
    first, second = local(ConvexProxy), local(ConvexProxy)
    set_body(first, a, b.position)
    set_body(second, b, b.position)
    load_child(shape_table, packed_a.first, first)
    load_child(shape_table, packed_b.first, second)
    out.count, out.clearance = 0, 0.0
    if on_meeting_layers(shape_table, first, second) and not sensors_among(shape_table, first, second):
        manifold = out.manifolds[0]
        manifold.time, distance = collide_convex(shape_table, first, second, margin, manifold)
        out.count, out.clearance = minimum(manifold.count, 1), maximum(distance, 0.0)
