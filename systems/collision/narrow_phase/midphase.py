"""A walk over the solids of a collider that may come near a probe: its convex pieces and its triangles.

walk, solid = local(Walk), local(Solid)
set_body(solid, placed, frame)
start_walk(library, placed.collider, solid, probe, margin, walk)
while next_solid(library, probe, walk, solid):
    use(solid)
"""

from __future__ import annotations

from ....kernels import Struct, formula, inline, maximum, minimum, select, subroutine
from ....kernels.vectors import ONES, Mat, Vec, conjugate, dot, length, matrix
from ...colliders.aabb_tree import FAR, Cursor, next_overlap, start_overlap
from ...colliders.shape_table import BOX, MESH, PLANE, Packed, ShapeTable
from .convex_proxy import Placed, Solid, load_piece, load_triangle, outward, set_body, support, tumble


class Walk(Struct):
    margin: float
    first: int  # the collider's first piece
    alone: bool  # it has one piece, and so no tree
    finished: bool  # with its pieces
    in_mesh: bool
    mesh: Solid
    pieces: Cursor
    triangles: Cursor


class Pairs(Struct):
    """A walk over the pairs of solids, one of each of two colliders, that may come near each other."""

    collider_a: int
    paired: bool  # the walk over A's solids has begun for `b`
    a: Solid
    b: Solid
    around_a: Solid
    over_a: Walk
    over_b: Walk


@formula
def _swept(probe: Solid, body: Solid, axes: Mat, low: Vec, high: Vec, margin: float) -> tuple[Vec, Vec]:
    arm, travel = length(probe.position - probe.pivot), probe.travel - body.travel
    swaying = length(probe.turn) * arm + tumble(probe) * probe.outer
    # However it turns, the probe stays in a ball about its pivot.
    pivot, ball = axes * probe.pivot, ONES * (arm + probe.outer)
    low, high = maximum(low - ONES * swaying, pivot - ball), minimum(high + ONES * swaying, pivot + ball)
    reach = length(probe.pivot - body.pivot) + length(travel) + ball.x + probe.rounding
    pad, travel = ONES * (margin + probe.rounding + minimum(length(body.turn), 2.0) * reach), axes * travel
    return minimum(low, low + travel) - pad, maximum(high, high + travel) + pad


@subroutine
def swept_box(
    shape_table: ShapeTable, probe: Solid, body: Solid, axes: Mat, origin: Vec, margin: float
) -> tuple[Vec, Vec]:
    """A box around all that the probe passes in a tick, in a frame that is fixed on another solid's body."""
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
def start_walk(
    shape_table: ShapeTable, collider: int, solid: Solid, probe: Solid, margin: float, walk: Walk
) -> None:
    """Begin a walk. The solid must have been given the collider's body."""
    packed = shape_table.colliders[collider]
    walk.margin, walk.first, walk.alone = margin, packed.first, packed.count == 1
    walk.finished = walk.in_mesh = False
    if packed.count > 1:
        low, high = swept_box(
            shape_table, probe, solid, matrix(conjugate(solid.rotation)), solid.origin, margin
        )
        start_overlap(walk.pieces, packed.root, low, high)


@subroutine
def next_solid(shape_table: ShapeTable, probe: Solid, walk: Walk, solid: Solid) -> bool:
    """Load the next piece or triangle into the solid, or return False."""
    while True:
        if walk.in_mesh:
            if next_overlap(shape_table.nodes, walk.triangles):
                load_triangle(shape_table, walk.mesh, walk.triangles.item, solid)
                return True
            walk.in_mesh = False
        if walk.finished or not (walk.alone or next_overlap(shape_table.nodes, walk.pieces)):
            return False
        walk.finished = walk.alone
        load_piece(shape_table, walk.first + (0 if walk.alone else walk.pieces.item), solid)
        if solid.kind < MESH:
            return True
        walk.mesh, walk.in_mesh = solid, True
        low, high = swept_box(shape_table, probe, solid, solid.axes, solid.position, walk.margin)
        start_overlap(walk.triangles, shape_table.meshes[solid.shape].root, low, high)


@formula
def load_bounds(packed: Packed, solid: Solid) -> None:
    """Make the solid the box around its body's whole collider."""
    solid.axes, solid.half = matrix(conjugate(solid.rotation)), packed.half
    solid.position = solid.origin + outward(solid, packed.center)
    solid.kind, solid.rounding, solid.outer = select(packed.unbounded, PLANE, BOX), 0.0, length(packed.half)


@inline
def start_pairs(shape_table: ShapeTable, a: Placed, b: Placed, margin: float, pairs: Pairs) -> None:
    """Begin a walk over pairs, in the frame whose origin is B's."""
    set_body(pairs.a, a, b.position)
    set_body(pairs.b, b, b.position)
    if not shape_table.colliders[b.collider].simple:
        set_body(pairs.around_a, a, b.position)
        load_bounds(shape_table.colliders[a.collider], pairs.around_a)
    pairs.collider_a, pairs.paired = a.collider, False
    start_walk(shape_table, b.collider, pairs.b, pairs.around_a, margin, pairs.over_b)


@formula
def on_meeting_layers(shape_table: ShapeTable, a: Solid, b: Solid) -> bool:
    of_a, of_b = shape_table.pieces[a.piece], shape_table.pieces[b.piece]
    return ((of_a.layer & of_b.collides_with) != 0) & ((of_b.layer & of_a.collides_with) != 0)


@formula
def sensors_among(shape_table: ShapeTable, a: Solid, b: Solid) -> int:
    """Bit 0 says that A is a sensor, and bit 1 that B is."""
    return select(shape_table.pieces[a.piece].sensor, 1, 0) + select(shape_table.pieces[b.piece].sensor, 2, 0)


@subroutine
def next_pair(shape_table: ShapeTable, pairs: Pairs) -> bool:
    """Load the next two solids whose layers meet into `pairs.a` and `pairs.b`, or return False."""
    while True:
        while pairs.paired and next_solid(shape_table, pairs.b, pairs.over_a, pairs.a):
            if on_meeting_layers(shape_table, pairs.a, pairs.b):
                return True
        if not next_solid(shape_table, pairs.around_a, pairs.over_b, pairs.b):
            return False
        start_walk(shape_table, pairs.collider_a, pairs.a, pairs.b, pairs.over_b.margin, pairs.over_a)
        pairs.paired = True
