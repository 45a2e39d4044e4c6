"""The narrow phase: the patches on which two colliders touch, or will in this tick."""

from __future__ import annotations

from ....kernels import formula, inline, local, maximum, minimum, subroutine
from ...colliders.shape_table import HEIGHTFIELD, ShapeTable
from ..internal_edges.filtering import remove_ghosts
from ..narrow_phase.convex_proxy import TOUCH, Placed, Solid, load_piece, pose_at, set_body
from ..narrow_phase.heightfields import keep_above_ground
from ..narrow_phase.manifold import BATCH, MAX_PATCHES, Found, Patch, Patches, merge, nearest_point
from ..narrow_phase.midphase import Pairs, next_pair, on_meeting_layers, sensors_among, start_pairs
from ..narrow_phase.sensors import sensed
from ..narrow_phase.time_of_impact import meet

__all__ = [
    "MAX_PATCHES",
    "Patch",
    "Patches",
    "Placed",
    "collide",
    "collide_shielded",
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
def _name_solids(found: Found, a: Solid, b: Solid) -> None:
    found.pieces[0], found.triangles[0], found.pieces[1], found.triangles[1] = (
        a.piece,
        a.triangle,
        b.piece,
        b.triangle,
    )


@subroutine
def _report(shape_table: ShapeTable, pairs: Pairs, margin: float, tolerance: float, out: Patches) -> None:
    if out.found_count + out.shield_count > 1:
        a, b = local(Solid), local(Solid)
        pose_at(pairs.a, 0.0, a)
        pose_at(pairs.b, 0.0, b)
        remove_ghosts(shape_table, a, b, margin, tolerance, out)
    for k in range(out.found_count):
        if out.found[k].patch.count > 0:
            merge(out.found[k].patch, tolerance, out)
    out.found_count = 0


@subroutine
def collide_shielded(shape_table: ShapeTable, a: Placed, b: Placed, margin: float, out: Patches) -> None:
    """Like `collide`, with the shields in `out` standing for contacts with other colliders."""
    pairs, tolerance = local(Pairs), flush_within(shape_table, a.collider, b.collider)
    out.count, out.found_count, clearance = 0, 0, margin
    start_pairs(shape_table, a, b, margin, pairs)
    while next_pair(shape_table, pairs):
        if sensors_among(shape_table, pairs.a, pairs.b):
            continue
        found = out.found[out.found_count]
        found.patch.time, distance = meet(shape_table, pairs.a, pairs.b, margin, found.patch)
        clearance = minimum(distance, clearance)
        for side in range(2):
            piece = pairs.b.piece if side else pairs.a.piece
            if found.patch.count > 0 and shape_table.pieces[piece].kind == HEIGHTFIELD:
                keep_above_ground(shape_table, pairs, side, margin, found)
        if found.patch.count > 0:
            _name_solids(found, pairs.a, pairs.b)
            found.nearest = nearest_point(found.patch)
            out.found_count += 1
            if out.found_count == BATCH:
                _report(shape_table, pairs, margin, tolerance, out)
    _report(shape_table, pairs, margin, tolerance, out)
    out.clearance = maximum(clearance, 0.0)


@inline
def collide(shape_table: ShapeTable, a: Placed, b: Placed, margin: float, out: Patches) -> None:
    """Report the points that are within `margin` of touching, or that the expected motion brings that near.

    Separations are those at the start of the tick, or carried back to it in a straight line from the impact.
    """
    packed_a, packed_b = shape_table.colliders[a.collider], shape_table.colliders[b.collider]
    if not (packed_a.simple and packed_b.simple):
        out.shield_count = 0
        collide_shielded(shape_table, a, b, margin, out)
        return
    first, second = local(Solid), local(Solid)
    set_body(first, a, b.position)
    set_body(second, b, b.position)
    load_piece(shape_table, packed_a.first, first)
    load_piece(shape_table, packed_b.first, second)
    out.count, out.clearance = 0, 0.0
    if on_meeting_layers(shape_table, first, second) and not sensors_among(shape_table, first, second):
        patch = out.patches[0]
        patch.time, distance = meet(shape_table, first, second, margin, patch)
        out.count, out.clearance = minimum(patch.count, 1), maximum(distance, 0.0)
