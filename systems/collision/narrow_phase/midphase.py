"""The mid phase: a traversal of those child shapes and triangles of a collider that may come near a probe.

traversal, proxy = local(Traversal), local(ConvexProxy)
set_body(proxy, placed, frame)
start_traversal(shape_table, placed.collider, proxy, probe, margin, traversal)
while next_proxy(shape_table, probe, traversal, proxy):
    use(proxy)
"""

from __future__ import annotations

from ....kernels import Struct, formula, inline, maximum, minimum, select, subroutine
from ....kernels.vectors import ONES, Mat, Vec, conjugate, dot, length, matrix
from ...colliders.aabb_tree import FAR, Cursor, next_overlap, start_overlap
from ...colliders.kinds import BOX, PLANE, TRIANGULATED
from ...colliders.shape_table import PackedCollider, ShapeTable
from .convex_proxy import (
    ConvexProxy,
    MovingCollider,
    load_child,
    load_triangle,
    outward,
    set_body,
    support,
    visible_turn,
)


class Traversal(Struct):
    margin: float
    first: int  # the collider's first child
    alone: bool  # it has one child, and so no tree
    finished: bool  # with its children
    in_mesh: bool
    mesh: ConvexProxy
    children: Cursor
    triangles: Cursor


class ProxyPairs(Struct):
    """A traversal over the pairs of proxies, one of each of two colliders, that may come near each other."""

    collider_a: int
    paired: bool  # the traversal over A's proxies has begun for `b`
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
    reach = length(probe.pivot - body.pivot) + length(travel) + ball.x + probe.rounding
    pad, travel = ONES * (margin + probe.rounding + minimum(length(body.turn), 2.0) * reach), axes * travel
    return minimum(low, low + travel) - pad, maximum(high, high + travel) + pad


@subroutine
def swept_box(
    shape_table: ShapeTable, probe: ConvexProxy, body: ConvexProxy, axes: Mat, origin: Vec, margin: float
) -> tuple[Vec, Vec]:
    """A box around all that the probe passes in a tick, in a frame that is fixed on another proxy's body."""
    if probe.kind == PLANE:
        return ONES * -FAR, ONES * FAR
    low = high = ONES
    for k in range(3):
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
    traversal: Traversal,
) -> None:
    """Begin a traversal. The proxy must have been given the collider's body."""
    packed = shape_table.colliders[collider]
    traversal.margin, traversal.first, traversal.alone = margin, packed.first, packed.count == 1
    traversal.finished = traversal.in_mesh = False
    if packed.count > 1:
        low, high = swept_box(
            shape_table, probe, proxy, matrix(conjugate(proxy.rotation)), proxy.origin, margin
        )
        start_overlap(traversal.children, packed.root, low, high)


@subroutine
def next_proxy(shape_table: ShapeTable, probe: ConvexProxy, traversal: Traversal, proxy: ConvexProxy) -> bool:
    """Load the next child or triangle into the proxy, or return False."""
    while True:
        if traversal.in_mesh:
            if next_overlap(shape_table.nodes, traversal.triangles):
                load_triangle(shape_table, traversal.mesh, traversal.triangles.item, proxy)
                return True
            traversal.in_mesh = False
        if traversal.finished or not (traversal.alone or next_overlap(shape_table.nodes, traversal.children)):
            return False
        traversal.finished = traversal.alone
        load_child(shape_table, traversal.first + (0 if traversal.alone else traversal.children.item), proxy)
        if not proxy.kind & TRIANGULATED:
            return True
        traversal.mesh, traversal.in_mesh = proxy, True
        low, high = swept_box(shape_table, probe, proxy, proxy.axes, proxy.position, traversal.margin)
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
    set_body(pairs.a, a, b.position)
    set_body(pairs.b, b, b.position)
    if not shape_table.colliders[b.collider].simple:
        set_body(pairs.around_a, a, b.position)
        load_bounds(shape_table.colliders[a.collider], pairs.around_a)
    pairs.collider_a, pairs.paired = a.collider, False
    start_traversal(shape_table, b.collider, pairs.b, pairs.around_a, margin, pairs.over_b)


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


@subroutine
def next_pair(shape_table: ShapeTable, pairs: ProxyPairs) -> bool:
    """Load the next two proxies whose layers meet into `pairs.a` and `pairs.b`, or return False."""
    while True:
        while pairs.paired and next_proxy(shape_table, pairs.b, pairs.over_a, pairs.a):
            if on_meeting_layers(shape_table, pairs.a, pairs.b):
                return True
        if not next_proxy(shape_table, pairs.around_a, pairs.over_b, pairs.b):
            return False
        start_traversal(shape_table, pairs.collider_a, pairs.a, pairs.b, pairs.over_b.margin, pairs.over_a)
        pairs.paired = True
