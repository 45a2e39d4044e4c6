"""No ghost contacts on seams: an edge that lies hidden behind another contact cannot push.

A crate sinks a hair into one tile and so meets the side of the next. That contact is behind the plane of the
first, its shield. It is built again along the shield's normal if the whole tile is behind that plane, or else
along the tile's own upper face, which is right for the foot of a ramp. A real lip allows neither, and stays.
"""

from __future__ import annotations

from ....kernels import formula, local, maximum, select, subroutine
from ....kernels.vectors import Vec, dot
from ...colliders.shape_table import PLANE, ShapeTable
from ..narrow_phase.clipping import NEITHER, Window, build_patch
from ..narrow_phase.convex_proxy import Solid, load_piece, load_triangle, support
from ..narrow_phase.distance import separation_along
from ..narrow_phase.gjk import Gap
from ..narrow_phase.manifold import SAME_NORMAL, Found, Patch, Patches, Shield, nearest_point
from ..narrow_phase.support_features import Outline, outline_toward


@formula
def set_shield(shield: Shield, patch: Patch, k: int, mover: int, origin_a: Vec) -> None:
    """The plane through a patch's point k, in the frame whose origin is B's."""
    shield.mover, shield.depth = mover, maximum(-patch.separations[k], 0.0)
    shield.normal = select(mover == 1, patch.normal, -patch.normal)
    shield.point = select(mover == 1, patch.on_a[k] + origin_a, patch.on_b[k])


@formula
def hides(shield: Shield, normal: Vec, point: Vec, tolerance: float) -> bool:
    """Whether a contact, with its normal toward the mover and its point on the obstacle, may be a ghost."""
    return (dot(normal, shield.normal) < SAME_NORMAL) & (
        dot(point - shield.point, shield.normal) <= tolerance
    )


@formula
def _hides_found(shield: Shield, found: Found, origin_a: Vec, tolerance: float) -> bool:
    patch, k, of_b = found.patch, found.nearest, shield.mover == 1
    point = select(of_b, patch.on_a[k] + origin_a, patch.on_b[k])
    return hides(shield, select(of_b, patch.normal, -patch.normal), point, tolerance)


@subroutine
def _rebuild(
    shape_table: ShapeTable, a: Solid, b: Solid, shield: Shield, margin: float, tolerance: float, found: Found
) -> bool:
    """Build a hidden patch again along a normal that the shield allows. False if there is none."""
    for k in range(2):
        solid = b if k else a
        load_piece(shape_table, found.pieces[k], solid)
        if found.triangles[k] >= 0:
            load_triangle(shape_table, solid, found.triangles[k], solid)
    obstacle, mover = (a, b) if shield.mover == 1 else (b, a)
    if maximum(a.kind, b.kind) == PLANE:
        return False
    sign, allowed = 2.0 * shield.mover - 1.0, -(shield.depth + tolerance)
    normal, endless = shield.normal, NEITHER
    rise = dot(support(shape_table, obstacle, normal) - shield.point, normal) + obstacle.rounding
    distance = separation_along(shape_table, obstacle, mover, normal)
    if rise > tolerance or distance < allowed:
        face = local(Outline)
        outline_toward(shape_table, obstacle, normal, mover, face)
        normal = face.normal
        if face.count < 3 or dot(normal, found.patch.normal) * sign > SAME_NORMAL:
            return False
        distance = separation_along(shape_table, obstacle, mover, normal)
        if distance < allowed:
            return False
        if found.patch.time <= 1.0 and dot(b.travel - a.travel, found.patch.normal) < 0.0:
            # The mover is about to come over this face, and must be lifted by it from then on.
            endless = 1 - shield.mover
    gap = local(Gap)
    gap.normal, gap.distance, gap.witnessed = normal * sign, distance, False
    build_patch(shape_table, a, b, gap, Window(margin, 0.0, 1.0), endless, found.patch)
    return True


@formula
def _later(found: Found, other: Found) -> bool:
    farther = found.patch.separations[found.nearest] > other.patch.separations[other.nearest]
    return (found.patch.time > other.patch.time) | ((found.patch.time == other.patch.time) & farther)


@formula
def _same_solid(found: Found, other: Found, side: int) -> bool:
    return (found.pieces[side] == other.pieces[side]) & (found.triangles[side] == other.triangles[side])


@subroutine
def remove_ghosts(
    shape_table: ShapeTable, a: Solid, b: Solid, margin: float, tolerance: float, out: Patches
) -> None:
    """Check each patch found against the given shields, and against the others. The solids are scratch.

    A ghost touches later than the true contact, or less deeply. So each is checked only against those that do
    not come after it, and as they are once they have been checked themselves.
    """
    own, order = local(Shield), out.order
    for k in range(out.found_count):
        place = k
        while place > 0 and _later(out.found[order[place - 1]], out.found[k]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = k
    for place in range(out.found_count):
        found = out.found[order[place]]
        for k in range(-out.shield_count, 2 * out.found_count):
            shield = own
            if k < 0:
                shield = out.shields[k + out.shield_count]
            else:
                other, mover = out.found[order[k >> 1]], k & 1
                if k >> 1 > place and _later(other, found):
                    break
                if other.patch.count == 0 or _same_solid(found, other, 1 - mover):
                    continue
                set_shield(own, other.patch, other.nearest, mover, a.origin)
            if _hides_found(shield, found, a.origin, tolerance) and _rebuild(
                shape_table, a, b, shield, margin, tolerance, found
            ):
                found.nearest = nearest_point(found.patch)
                break
