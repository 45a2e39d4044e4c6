"""Rays against the scene, in closed form for every shape."""

from __future__ import annotations

from ...geometry.shapes.rays import MISS, RayInterval, clipped, entry, ray_triangle, whole_line
from ...kernels import formula, inline, kernel, local, subroutine
from ...kernels.vectors import ZERO, Vec, dot
from ..colliders.kinds import HULL, TRIANGLE, primitive_ray_cast
from ..colliders.shape_table import ShapeTable
from ..collision.narrow_phase.convex_proxy import ConvexProxy, load_child, outward
from .scene import Scene
from .search import (
    UNTURNED,
    Best,
    Search,
    enter_next_body,
    improves,
    keep,
    next_child,
    report,
    set_round_probe,
    start_best,
    start_bodies,
)

_CUT_WIDTH = 1e-6  # of a hull's size: two pieces of a mesh that are this near are joined


@subroutine
def _through_hull(shape_table: ShapeTable, shape: int, origin: Vec, direction: Vec) -> RayInterval:
    hull, interval = shape_table.hulls[shape], whole_line()
    for row in range(hull.first_face, hull.first_face + hull.face_count):
        interval = clipped(
            interval, origin, direction, shape_table.faces[row].normal, shape_table.faces[row].offset
        )
    return interval


@inline
def _enter(shape_table: ShapeTable, search: Search) -> tuple[float, Vec]:
    """Where a ray from the frame's origin enters the proxy."""
    proxy, kind = search.proxy, search.proxy.kind
    if kind == TRIANGLE:
        # From the mesh's own points: the proxy's corners are rounded differently for each triangle.
        proxy = search.mesh
    origin, direction = proxy.axes * -proxy.position, proxy.axes * search.direction
    if kind == TRIANGLE:
        mesh = shape_table.meshes[proxy.shape]
        corners, first = shape_table.triangles[mesh.first_triangle + search.proxy.triangle], mesh.first_point
        a, b, c = (
            shape_table.points[first + corners.a],
            shape_table.points[first + corners.b],
            shape_table.points[first + corners.c],
        )
        distance, normal = ray_triangle(origin, direction, a, b, c)
    elif kind == HULL:
        distance, normal = entry(_through_hull(shape_table, proxy.shape, origin, direction))
    else:
        distance, normal = primitive_ray_cast(kind, proxy.half, proxy.rounding, origin, direction)
    return distance, outward(proxy, normal)


@inline
def _in_same_part(shape_table: ShapeTable, search: Search, point: Vec) -> bool:
    """A mesh that was cut into hulls is still one shape: from inside it, the cuts are not surfaces."""
    packed, part = shape_table.colliders[search.packed], shape_table.children[search.proxy.child].part
    other = local(ConvexProxy)
    other.origin, other.rotation = search.proxy.origin, search.proxy.rotation
    for step in (-1, 1):
        row = search.proxy.child + step
        while packed.first <= row < packed.first + packed.count and shape_table.children[row].part == part:
            load_child(shape_table, row, other)
            interval = _through_hull(shape_table, other.shape, other.axes * (point - other.position), ZERO)
            if interval.leave > 0.0:
                return True
            row += step
    return False


@formula
def _aim(search: Search, origin: Vec, direction: Vec, limit: float, layers: int, sensors: bool) -> None:
    set_round_probe(search.probe, UNTURNED, 0.0, 0.0, 1.0)
    search.origin, search.direction, search.limit, search.margin = origin, direction, limit, 0.0
    search.layers, search.own_layers, search.sensors, search.nearest = layers, 0, sensors, False


@subroutine
def _trace(
    scene: Scene, place: int, origin: Vec, direction: Vec, limit: float, layers: int, sensors: bool
) -> None:
    shape_table, search, best = scene.bodies.shape_table, local(Search), local(Best)
    _aim(search, origin, direction, limit, layers, sensors)
    start_best(best, limit)
    start_bodies(search)
    while enter_next_body(scene, search):
        while next_child(shape_table, search):
            distance, normal = _enter(shape_table, search)
            if distance == MISS or not improves(best, search, distance):
                continue
            if search.proxy.kind != HULL or not _in_same_part(shape_table, search, ZERO):
                keep(best, search, distance, direction * distance, normal)
                search.limit = distance
    report(scene, place, best)


@kernel
def trace_rays(scene: Scene, origin: Vec, direction: Vec, limit: float, layers: int, sensors: bool) -> None:
    """Trace this ray; or, if its direction is zero, those in the scene's columns."""
    many = dot(direction, direction) == 0.0
    for place in range(len(scene.origins) if many else 1):
        if many:
            origin, direction, limit = scene.origins[place], scene.directions[place], scene.limits[place]
        _trace(scene, place, origin, direction, limit, layers, sensors)


@kernel
def trace_through(scene: Scene, origin: Vec, direction: Vec, limit: float, layers: int, sensors: bool) -> int:
    """List every surface that a ray enters, in any order. There may be more than there was room for."""
    shape_table, search, hit, count = scene.bodies.shape_table, local(Search), local(Best), 0
    _aim(search, origin, direction, limit, layers, sensors)
    start_bodies(search)
    while enter_next_body(scene, search):
        while next_child(shape_table, search):
            distance, normal = _enter(shape_table, search)
            if distance == MISS or distance > limit:
                continue
            before = direction * (distance - _CUT_WIDTH * search.proxy.outer)
            if search.proxy.kind != HULL or not _in_same_part(shape_table, search, before):
                keep(hit, search, distance, direction * distance, normal)
                if count < len(scene.found):
                    report(scene, count, hit)
                count += 1
    return count
