"""The mid phase: a traversal of those child shapes and triangles of a collider that may come near a probe.

traversal, proxy = local(Traversal), local(ConvexProxy)
set_body(proxy, placed, frame)
start_traversal(shape_table, placed.collider, proxy, probe, margin, 0.0, traversal)
while next_proxy(shape_table, probe, traversal, proxy):
    use(proxy)
"""

from __future__ import annotations

from ....kernels import Struct, formula, inline, maximum, minimum, select, subroutine
from ....kernels.vectors import ONES, Mat, Vec, conjugate, cross, dot, length, matrix, transposed
from ...colliders.aabb_tree import FAR, Cursor, next_overlap, start_overlap
from ...colliders.kinds import BOX, HULL, PLANE, ROUNDED, TRIANGULATED
from ...colliders.shape_table import PackedCollider, ShapeTable
from .convex_proxy import (
    ConvexProxy,
    MovingCollider,
    hull_extent,
    load_child,
    load_triangle,
    outward,
    reduce_to_core,
    set_body,
    support,
    visible_turn,
)
from .triangle_culling import Culling, is_culled, start_culling

_STRAIGHT = 0.1  # of a child's half width: while its arm × angle² is less, it is taken along its arc's chord


class Traversal(Struct):
    margin: float
    first: int  # the collider's first child
    alone: bool  # it has one child, and so no tree
    finished: bool  # with its children
    in_mesh: bool
    met_mesh: bool
    mesh: ConvexProxy
    children: Cursor
    triangles: Cursor
    culling: Culling


class ProxyPairs(Struct):
    """A traversal over the pairs of proxies, one of each of two colliders, that may come near each other."""

    collider_a: int
    paired: bool  # the traversal over A's proxies has begun for `b`
    lookahead: float  # m beyond the margin within which convex children are offered too
    cores: bool  # B's proxies are reduced to their cores
    met_mesh: bool  # so that something may lie within the lookahead, and not have been offered
    pivot_a: Vec  # the bodies' own motions
    travel_a: Vec
    pivot_b: Vec
    travel_b: Vec
    a: ConvexProxy
    b: ConvexProxy
    around_a: ConvexProxy
    over_a: Traversal
    over_b: Traversal


@formula
def _swept(
    probe: ConvexProxy, body: ConvexProxy, axes: Mat, low: Vec, high: Vec, margin: float
) -> tuple[Vec, Vec]:
    arm, travel = length(probe.position - probe.pivot), probe.travel - body.travel
    rotation_reach = length(probe.turn) * arm + visible_turn(probe) * probe.outer
    # However it turns, the probe stays in a ball about its pivot.
    pivot, ball = axes * probe.pivot, ONES * (arm + probe.outer)
    low, high = (
        maximum(low - ONES * rotation_reach, pivot - ball),
        minimum(high + ONES * rotation_reach, pivot + ball),
    )
    # As the body sees it, the probe goes round the other way: along the tangent, give or take angle² / 2.
    offset, angle = probe.pivot - body.pivot, length(body.turn)
    stray = minimum(angle, 2.0) * (length(travel) + ball.x + probe.rounding)
    stray += select(angle < 1.0, 0.5 * angle * angle, minimum(angle, 2.0)) * length(offset)
    travel = axes * select(angle < 1.0, travel - cross(body.turn, offset), travel)
    pad = ONES * (margin + probe.rounding + stray)
    return minimum(low, low + travel) - pad, maximum(high, high + travel) + pad


@subroutine
def swept_box(
    shape_table: ShapeTable, probe: ConvexProxy, body: ConvexProxy, axes: Mat, origin: Vec, margin: float
) -> tuple[Vec, Vec]:
    """A box around all that the probe passes in a tick, in a frame that is fixed on another proxy's body."""
    if probe.kind == PLANE:
        return ONES * -FAR, ONES * FAR
    middle, half = axes * probe.position, abs(axes * transposed(probe.axes)) * probe.half
    low, high = middle - half, middle + half
    if probe.kind == HULL:
        low, high = hull_extent(shape_table, probe, axes)
    for k in range(0 if probe.kind & (BOX | HULL | ROUNDED) else 3):
        axis = axes[k]
        low = Vec(low.y, low.z, dot(axis, support(shape_table, probe, -axis)))
        high = Vec(high.y, high.z, dot(axis, support(shape_table, probe, axis)))
    low, high = _swept(probe, body, axes, low, high, margin)
    return low - axes * origin, high - axes * origin


@inline
def start_traversal(
    shape_table: ShapeTable,
    collider: int,
    proxy: ConvexProxy,
    probe: ConvexProxy,
    margin: float,
    lookahead: float,
    traversal: Traversal,
) -> None:
    """Begin a traversal. The proxy must have been given the collider's body."""
    packed = shape_table.colliders[collider]
    traversal.margin, traversal.first, traversal.alone = margin, packed.first, packed.count == 1
    traversal.finished = traversal.in_mesh = traversal.met_mesh = False
    if packed.count > 1:
        low, high = swept_box(
            shape_table, probe, proxy, matrix(conjugate(proxy.rotation)), proxy.origin, margin + lookahead
        )
        start_overlap(traversal.children, packed.root, low, high)


@subroutine
def next_proxy(shape_table: ShapeTable, probe: ConvexProxy, traversal: Traversal, proxy: ConvexProxy) -> bool:
    """Load the next child or triangle into the proxy, or return False."""
    while True:
        if traversal.in_mesh:
            while next_overlap(shape_table.nodes, traversal.triangles):
                number, culling = traversal.triangles.item, traversal.culling
                if not (culling.wanted and is_culled(shape_table, probe, traversal.mesh, number, culling)):
                    load_triangle(shape_table, traversal.mesh, number, proxy)
                    return True
            traversal.in_mesh = False
        if traversal.finished or not (traversal.alone or next_overlap(shape_table.nodes, traversal.children)):
            return False
        traversal.finished = traversal.alone
        load_child(shape_table, traversal.first + (0 if traversal.alone else traversal.children.item), proxy)
        if not proxy.kind & TRIANGULATED:
            return True
        traversal.mesh, traversal.in_mesh, traversal.met_mesh = proxy, True, True
        low, high = swept_box(shape_table, probe, proxy, proxy.axes, proxy.position, traversal.margin)
        start_culling(probe, proxy, traversal.margin, traversal.culling)
        start_overlap(traversal.triangles, shape_table.meshes[proxy.shape].root, low, high)


@formula
def load_bounds(packed: PackedCollider, proxy: ConvexProxy) -> None:
    """Make the proxy the box around its body's whole collider."""
    proxy.axes, proxy.half = matrix(conjugate(proxy.rotation)), packed.half
    proxy.position = proxy.origin + outward(proxy, packed.center)
    proxy.kind, proxy.rounding, proxy.outer = select(packed.unbounded, PLANE, BOX), 0.0, length(packed.half)


@inline
def start_pairs(
    shape_table: ShapeTable, a: MovingCollider, b: MovingCollider, margin: float, pairs: ProxyPairs
) -> None:
    """Begin a traversal over pairs, in the frame whose origin is B's."""
    start_pairs_ahead(shape_table, a, b, margin, 0.0, pairs)


@inline
def start_pairs_ahead(
    shape_table: ShapeTable,
    a: MovingCollider,
    b: MovingCollider,
    margin: float,
    lookahead: float,
    pairs: ProxyPairs,
) -> None:
    set_body(pairs.a, a, b.position)
    set_body(pairs.b, b, b.position)
    if not shape_table.colliders[b.collider].simple:
        set_body(pairs.around_a, a, b.position)
        load_bounds(shape_table.colliders[a.collider], pairs.around_a)
    pairs.collider_a, pairs.lookahead = a.collider, lookahead
    pairs.paired = pairs.cores = pairs.met_mesh = False
    pairs.pivot_a, pairs.travel_a, pairs.pivot_b, pairs.travel_b = (
        pairs.a.pivot,
        a.travel,
        pairs.b.pivot,
        b.travel,
    )
    start_traversal(shape_table, b.collider, pairs.b, pairs.around_a, margin, lookahead, pairs.over_b)


@formula
def on_meeting_layers(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy) -> bool:
    of_a, of_b = shape_table.children[a.child], shape_table.children[b.child]
    return ((of_a.layer & of_b.collides_with) != 0) & ((of_b.layer & of_a.collides_with) != 0)


@formula
def sensors_among(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy) -> int:
    """Bit 0 says that A is a sensor, and bit 1 that B is."""
    return select(shape_table.children[a.child].sensor, 1, 0) + select(
        shape_table.children[b.child].sensor, 2, 0
    )


@formula
def _move_by_itself(proxy: ConvexProxy, pivot: Vec, travel: Vec) -> None:
    """Give a child its own travel, and have it turn about its own middle.

    Far from its body's centre it goes nearly straight. Counted as turning, that would widen every bound.
    """
    arm = proxy.position - pivot
    tangent = cross(proxy.turn, arm)
    inward, limit = cross(proxy.turn, tangent), _STRAIGHT * proxy.inner
    straight = (
        (dot(inward, inward) < limit * limit) & (proxy.inner < FAR) & (dot(proxy.turn, proxy.turn) < 1.0)
    )
    own = proxy.position, travel + tangent + inward * 0.5
    proxy.pivot, proxy.travel = select(straight, own, (pivot, travel))


@subroutine
def next_pair(shape_table: ShapeTable, pairs: ProxyPairs) -> bool:
    """Load the next two proxies whose layers meet into `pairs.a` and `pairs.b`, or return False."""
    while True:
        while pairs.paired and next_proxy(shape_table, pairs.b, pairs.over_a, pairs.a):
            if on_meeting_layers(shape_table, pairs.a, pairs.b):
                if not pairs.over_a.alone:
                    _move_by_itself(pairs.a, pairs.pivot_a, pairs.travel_a)
                return True
        pairs.met_mesh |= pairs.paired and pairs.over_a.met_mesh
        pairs.a.pivot, pairs.a.travel = pairs.pivot_a, pairs.travel_a
        pairs.b.pivot, pairs.b.travel = pairs.pivot_b, pairs.travel_b
        if not next_proxy(shape_table, pairs.around_a, pairs.over_b, pairs.b):
            pairs.met_mesh |= pairs.over_b.met_mesh
            return False
        if pairs.cores:
            reduce_to_core(pairs.b)
        if not pairs.over_b.alone:
            _move_by_itself(pairs.b, pairs.pivot_b, pairs.travel_b)
        margin = pairs.over_b.margin
        start_traversal(
            shape_table, pairs.collider_a, pairs.a, pairs.b, margin, pairs.lookahead, pairs.over_a
        )
        pairs.paired = True
