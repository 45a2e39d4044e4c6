"""A traversal of the children and triangles that a probe may meet, nearer ones mostly first.

    start_bodies(search, ...)
    while next_body(scene, search):
        enter_body(shape_table, search, collider, position, rotation)
        while next_child(shape_table, search):
            use(search.proxy)

Proxies lie in a frame with the world's axes, whose origin is where the probe starts.
"""

from __future__ import annotations

from typing import Any

from ...kernels import Column, Struct, formula, inline, select, subroutine
from ...kernels.vectors import ONES, ZERO, Mat, Quat, Vec, conjugate, matrix, transposed
from ..colliders.aabb_tree import Cursor, Node, next_nearby, next_sweep, start_nearby, start_sweep
from ..colliders.kinds import CAPSULE, SPHERE, TRIANGULATED
from ..colliders.shape_table import ShapeTable
from ..colliders.surfaces import material_of, triangle_number
from ..collision.narrow_phase.convex_proxy import ConvexProxy, load_child, load_triangle
from .scene import Scene

UNTURNED = Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0))


class Search(Struct):
    # Set by the caller.
    probe: ConvexProxy
    origin: Vec  # of the frame, in the world
    direction: Vec  # of the probe's motion; zero if it stays put
    limit: float  # how many times `direction` it goes; lower it as hits are found
    margin: float  # m around the probe
    nearest: bool  # the probe is a point, and `limit` the square of how far around it to look
    layers: int  # a child must be on one of these
    own_layers: int  # and, unless this is 0, collide with one of these
    sensors: bool
    # What was found last.
    row: int
    proxy: ConvexProxy
    # The traversal's own.
    packed: int
    alone: bool  # the collider has one child, which is yet to come
    in_mesh: bool
    mesh: ConvexProxy
    bodies: Cursor
    children: Cursor
    triangles: Cursor


@formula
def set_round_probe(probe: ConvexProxy, axes: Mat, half_side: float, radius: float, inner: float) -> None:
    """Make the probe a capsule, a sphere or a point, at the frame's origin."""
    probe.kind, probe.axes, probe.half = (
        select(half_side > 0.0, CAPSULE, SPHERE),
        axes,
        Vec(0.0, half_side, 0.0),
    )
    probe.position, probe.origin, probe.pivot = ZERO, ZERO, ZERO
    probe.rounding, probe.inner, probe.outer = radius, inner, half_side


@formula
def probe_extent(search: Search, axes: Mat) -> Vec:
    """Half the size of a box around the probe, along these axes."""
    probe = search.probe
    return abs(axes * transposed(probe.axes)) * probe.half + ONES * (probe.rounding + search.margin)


@subroutine
def _start(search: Search, cursor: Cursor, root: int, axes: Mat, origin: Vec) -> None:
    """Begin on a tree whose own frame has these axes and this origin."""
    middle, half = axes * (search.probe.position - origin), probe_extent(search, axes)
    if search.nearest:
        start_nearby(cursor, root, middle, search.limit)
    else:
        start_sweep(cursor, root, middle - half, middle + half, axes * search.direction, search.limit)


@subroutine
def _next(nodes: Column[Node], search: Search, cursor: Cursor) -> bool:
    cursor.limit = search.limit
    return next_nearby(nodes, cursor) if search.nearest else next_sweep(nodes, cursor)


@inline
def start_bodies(search: Search) -> None:
    _start(search, search.bodies, 0, UNTURNED, -search.origin)


@inline
def next_body(scene: Scene, search: Search) -> bool:
    """Put the next entity in `search.row`, or return False."""
    while _next(scene.tree.nodes, search, search.bodies):
        search.row = search.bodies.item
        if not scene.excluded[search.row]:
            return True
    return False


@subroutine
def enter_body(shape_table: ShapeTable, search: Search, collider: int, position: Vec, rotation: Quat) -> None:
    """Begin on the children of a collider that has this pose in the world."""
    packed, proxy = shape_table.colliders[collider], search.proxy
    proxy.origin, proxy.rotation = position - search.origin, rotation
    search.packed, search.alone, search.in_mesh = collider, packed.count == 1, False
    search.children.size = 0
    if packed.count > 1:
        _start(search, search.children, packed.root, matrix(conjugate(rotation)), proxy.origin)


@inline
def enter_next_body(scene: Scene, search: Search) -> bool:
    """`next_body` and `enter_body` in one, for the body where it is now."""
    if not next_body(scene, search):
        return False
    bodies, row = scene.bodies, search.row
    enter_body(bodies.shape_table, search, bodies.collider[row], bodies.position[row], bodies.rotation[row])
    return True


@formula
def _admitted(shape_table: ShapeTable, search: Search, row: int) -> Any:
    child = shape_table.children[row]
    willing = (search.own_layers == 0) | ((child.collides_with & search.own_layers) != 0)
    return ((child.layer & search.layers) != 0) & willing & (search.sensors | ~child.sensor)


@subroutine
def next_child(shape_table: ShapeTable, search: Search) -> bool:
    """Load the body's next convex child shape or triangle into `search.proxy`, or return False."""
    proxy = search.proxy
    while True:
        if search.in_mesh and _next(shape_table.nodes, search, search.triangles):
            load_triangle(shape_table, search.mesh, search.triangles.item, proxy)
            return True
        search.in_mesh = False
        row = shape_table.colliders[search.packed].first
        if search.alone:
            search.alone = False
        elif _next(shape_table.nodes, search, search.children):
            row += search.children.item
        else:
            return False
        if _admitted(shape_table, search, row):
            load_child(shape_table, row, proxy)
            if not proxy.kind & TRIANGULATED:
                return True
            search.mesh, search.in_mesh = proxy, True
            _start(search, search.triangles, shape_table.meshes[proxy.shape].root, proxy.axes, proxy.position)


class Best(Struct):
    """The best answer so far."""

    distance: float
    row: int
    child: int
    triangle: int
    point: Vec  # in the world
    normal: Vec


@formula
def start_best(best: Best, distance: float) -> None:
    """Accept answers up to and including this distance."""
    best.distance, best.row, best.child, best.triangle = distance, -1, 0, -1
    best.point, best.normal = ZERO, ZERO


@inline
def improves(best: Best, search: Search, distance: float) -> bool:
    """Ties go to the lowest slot, then child, then triangle, so the traversal's order decides nothing."""
    if distance != best.distance or best.row < 0:
        return distance <= best.distance
    if search.row != best.row:
        return search.row < best.row
    proxy = search.proxy
    return proxy.child < best.child or (proxy.child == best.child and proxy.triangle < best.triangle)


@formula
def keep(best: Best, search: Search, distance: float, point: Vec, normal: Vec) -> None:
    best.distance, best.point, best.normal = distance, search.origin + point, normal
    best.row, best.child, best.triangle = search.row, search.proxy.child, search.proxy.triangle


@inline
def report(scene: Scene, place: int, best: Best) -> None:
    found = scene.found[place]
    found.row, found.distance, found.point, found.normal = (
        best.row,
        best.distance,
        best.point,
        best.normal + ZERO,
    )
    found.part, found.triangle, found.material = -1, -1, 0
    if best.row >= 0:
        shape_table = scene.bodies.shape_table
        found.part = shape_table.children[best.child].part
        found.triangle = triangle_number(shape_table, best.child, best.triangle)
        found.material = material_of(shape_table, best.child, found.triangle).name
