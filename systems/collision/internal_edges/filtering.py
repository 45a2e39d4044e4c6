"""Internal-edge filtering: an edge that lies hidden behind another contact's plane cannot push.

A crate sinks a hair into one tile and so meets the side of the next. That contact is behind the plane of the
first. It is built again along that plane's normal if the whole tile is behind that plane, or else
along the tile's own upper face, which is right for the foot of a ramp. A real lip allows neither, and stays.
"""

from __future__ import annotations

from ....kernels import formula, local, maximum, select, subroutine
from ....kernels.vectors import Vec, dot
from ...colliders.kinds import PLANE
from ...colliders.shape_table import ShapeTable
from ..narrow_phase.clipping import NEITHER, SpeculativeWindow, build_manifold
from ..narrow_phase.convex_proxy import ConvexProxy, load_child, load_triangle, support
from ..narrow_phase.distance import separation_along
from ..narrow_phase.gjk import Gap
from ..narrow_phase.manifold import (
    SAME_NORMAL,
    ContactPlane,
    Manifold,
    Manifolds,
    ProxyManifold,
    nearest_point,
)
from ..narrow_phase.support_features import SupportFeature, support_feature


@formula
def set_plane(plane: ContactPlane, manifold: Manifold, k: int, mover: int, origin_a: Vec) -> None:
    """The plane through a manifold's point k, in the frame whose origin is B's."""
    plane.mover, plane.depth = mover, maximum(-manifold.separations[k], 0.0)
    plane.normal = select(mover == 1, manifold.normal, -manifold.normal)
    plane.point = select(mover == 1, manifold.on_a[k] + origin_a, manifold.on_b[k])


@formula
def hides(plane: ContactPlane, normal: Vec, point: Vec, tolerance: float) -> bool:
    """Whether a contact, with its normal toward the mover and its point on the obstacle, may be a ghost."""
    return (dot(normal, plane.normal) < SAME_NORMAL) & (dot(point - plane.point, plane.normal) <= tolerance)


@formula
def _hides_found(plane: ContactPlane, found: ProxyManifold, origin_a: Vec, tolerance: float) -> bool:
    manifold, k, of_b = found.manifold, found.nearest, plane.mover == 1
    point = select(of_b, manifold.on_a[k] + origin_a, manifold.on_b[k])
    return hides(plane, select(of_b, manifold.normal, -manifold.normal), point, tolerance)


@subroutine
def _rebuild(
    shape_table: ShapeTable,
    a: ConvexProxy,
    b: ConvexProxy,
    plane: ContactPlane,
    margin: float,
    tolerance: float,
    found: ProxyManifold,
) -> bool:
    """Build a hidden manifold again along a normal that the plane allows. False if there is none."""
    for k in range(2):
        proxy = b if k else a
        load_child(shape_table, found.children[k], proxy)
        if found.triangles[k] >= 0:
            load_triangle(shape_table, proxy, found.triangles[k], proxy)
    obstacle, mover = (a, b) if plane.mover == 1 else (b, a)
    if (a.kind | b.kind) & PLANE:
        return False
    sign, allowed = 2.0 * plane.mover - 1.0, -(plane.depth + tolerance)
    normal, endless = plane.normal, NEITHER
    rise = dot(support(shape_table, obstacle, normal) - plane.point, normal) + obstacle.rounding
    distance = separation_along(shape_table, obstacle, mover, normal)
    if rise > tolerance or distance < allowed:
        face = local(SupportFeature)
        support_feature(shape_table, obstacle, normal, mover, face)
        normal = face.normal
        if face.count < 3 or dot(normal, found.manifold.normal) * sign > SAME_NORMAL:
            return False
        distance = separation_along(shape_table, obstacle, mover, normal)
        if distance < allowed:
            return False
        if found.manifold.time <= 1.0 and dot(b.travel - a.travel, found.manifold.normal) < 0.0:
            # The mover is about to come over this face, and must be lifted by it from then on.
            endless = 1 - plane.mover
    gap = local(Gap)
    gap.normal, gap.distance, gap.witnessed = normal * sign, distance, False
    build_manifold(shape_table, a, b, gap, SpeculativeWindow(margin, 0.0, 1.0), endless, found.manifold)
    return True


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
def filter_internal_edges(
    shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy, margin: float, tolerance: float, out: Manifolds
) -> None:
    """Check each manifold found against the given planes, and against the others. The proxies are scratch.

    A ghost touches later than the true contact, or less deeply. So each is checked only against those that do
    not come after it, and as they are once they have been checked themselves.
    """
    own, order = local(ContactPlane), out.order
    for k in range(out.found_count):
        place = k
        while place > 0 and _later(out.found[order[place - 1]], out.found[k]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = k
    for place in range(out.found_count):
        found = out.found[order[place]]
        for k in range(-out.plane_count, 2 * out.found_count):
            plane = own
            if k < 0:
                plane = out.planes[k + out.plane_count]
            else:
                other, mover = out.found[order[k >> 1]], k & 1
                if k >> 1 > place and _later(other, found):
                    break
                if other.manifold.count == 0 or _same_proxy(found, other, 1 - mover):
                    continue
                set_plane(own, other.manifold, other.nearest, mover, a.origin)
            if _hides_found(plane, found, a.origin, tolerance) and _rebuild(
                shape_table, a, b, plane, margin, tolerance, found
            ):
                found.nearest = nearest_point(found.manifold)
                break
