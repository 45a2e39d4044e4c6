"""Whether a sensor overlaps something solid, at any time in a tick and at its end."""

from __future__ import annotations

from ....kernels import formula, inline, local, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross
from ...colliders.aabb_tree import FAR, Cursor, next_overlap, start_overlap
from ...colliders.kinds import MESH, PLANE, TRIANGULATED
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, MovingCollider, load_child, pose_at, set_body, touching
from .distance import closest
from .gjk import Gap
from .midphase import ProxyPairs, next_pair, on_meeting_layers, sensors_among, start_pairs
from .time_of_impact import time_of_impact

_INSIDE = 0.01  # of the touching distance: how near counts as inside
_OFF_THE_GRID = Vec(0.0, 1.2345e-9, 2.7183e-9)  # of a mesh's size: keeps a line off the edges of tidy meshes


@inline
def _watchers(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy) -> int:
    """Bit 0 says that A is a sensor that reports B, and bit 1 the reverse."""
    sensors = sensors_among(shape_table, a, b)
    if sensors == 3:
        return shape_table.children[a.child].sees_sensors + 2 * shape_table.children[b.child].sees_sensors
    return sensors


@subroutine
def _overlaps(shape_table: ShapeTable, a: ConvexProxy, b: ConvexProxy) -> tuple[bool, bool]:
    """During the tick, and at its end."""
    later_a, later_b, gap, near = local(ConvexProxy), local(ConvexProxy), local(Gap), _INSIDE * touching(a, b)
    gap.approximate = False
    pose_at(a, 1.0, later_a)
    pose_at(b, 1.0, later_b)
    closest(shape_table, later_a, later_b, ZERO, near, gap)
    if gap.distance <= near:
        return True, True
    return time_of_impact(shape_table, a, b, near, gap) <= 1.0, False


@formula
def _crossing(shape_table: ShapeTable, mesh: ConvexProxy, number: int, point: Vec) -> int:
    """Where the line along x through a point crosses a triangle: 1 before it, 2 after it, or 0."""
    packed = shape_table.meshes[mesh.shape]
    corners = shape_table.triangles[packed.first_triangle + number]
    a, b, c = (shape_table.points[packed.first_point + k] - point for k in (corners.a, corners.b, corners.c))
    u, v, w = cross(b, c).x, cross(c, a).x, cross(a, b).x
    through = ((u > 0.0) & (v > 0.0) & (w > 0.0)) | ((u < 0.0) & (v < 0.0) & (w < 0.0))
    return select(through, select((a.x * u + b.x * v + c.x * w) * u > 0.0, 2, 1), 0)


@inline
def _encloses(shape_table: ShapeTable, mesh: ConvexProxy, point: Vec) -> bool:
    """A point is inside if the surface lies an odd number of times on each side of it."""
    point = mesh.axes * (point - mesh.position) + _OFF_THE_GRID * mesh.outer
    cursor, odd, line = local(Cursor), 0, Vec(FAR, 0.0, 0.0)
    start_overlap(cursor, shape_table.meshes[mesh.shape].root, point - line, point + line)
    while next_overlap(shape_table.nodes, cursor):
        odd ^= _crossing(shape_table, mesh, cursor.item, point)
    return odd == 3


@subroutine
def _ends_inside_mesh(
    shape_table: ShapeTable, zone: MovingCollider, visitor: MovingCollider
) -> tuple[int, int]:
    """Triangles notice only what touches them, but a closed mesh that is a sensor stands for its volume.

    Returns the parts of the two, or -1.
    """
    mesh, proxy, later_mesh, later = (
        local(ConvexProxy),
        local(ConvexProxy),
        local(ConvexProxy),
        local(ConvexProxy),
    )
    set_body(mesh, zone, zone.position)
    set_body(proxy, visitor, zone.position)
    of_zone, of_visitor = shape_table.colliders[zone.collider], shape_table.colliders[visitor.collider]
    for row in range(of_zone.first, of_zone.first + of_zone.count):
        if shape_table.children[row].sensor and shape_table.children[row].kind == MESH:
            load_child(shape_table, row, mesh)
            pose_at(mesh, 1.0, later_mesh)
            for other in range(of_visitor.first, of_visitor.first + of_visitor.count):
                load_child(shape_table, other, proxy)
                if not proxy.kind & (PLANE | TRIANGULATED) and _watchers(shape_table, mesh, proxy) & 1:
                    pose_at(proxy, 1.0, later)
                    if on_meeting_layers(shape_table, mesh, proxy) and _encloses(
                        shape_table, later_mesh, later.position
                    ):
                        return shape_table.children[row].part, shape_table.children[other].part
    return -1, -1


@subroutine
def sensed(shape_table: ShapeTable, a: MovingCollider, b: MovingCollider) -> int:
    """Bit 0: a sensor of A finds a part of B at some time in the motion. Bit 1: the reverse.

    Bits 2 and 3 say the same of the motion's end.
    """
    pairs, bits = local(ProxyPairs), 0
    start_pairs(shape_table, a, b, 0.0, pairs)
    while next_pair(shape_table, pairs):
        sensor = _watchers(shape_table, pairs.a, pairs.b)
        if sensor << 2 & ~bits:
            during, after = _overlaps(shape_table, pairs.a, pairs.b)
            bits |= sensor * during | (sensor << 2) * after
    for side in range(2):
        zone, visitor = (b, a) if side else (a, b)
        if (
            not shape_table.colliders[zone.collider].simple
            and _ends_inside_mesh(shape_table, zone, visitor)[0] >= 0
        ):
            bits |= 0b0101 << side
    return bits


@subroutine
def sensed_parts(shape_table: ShapeTable, zone: MovingCollider, visitor: MovingCollider) -> tuple[int, int]:
    """A sensor of the zone and the part that it finds, given that there is one."""
    if shape_table.colliders[zone.collider].count + shape_table.colliders[visitor.collider].count == 2:
        return 0, 0
    pairs = local(ProxyPairs)
    start_pairs(shape_table, zone, visitor, 0.0, pairs)
    while next_pair(shape_table, pairs):
        if _watchers(shape_table, pairs.a, pairs.b) & 1 and _overlaps(shape_table, pairs.a, pairs.b)[0]:
            return shape_table.children[pairs.a.child].part, shape_table.children[pairs.b.child].part
    return _ends_inside_mesh(shape_table, zone, visitor)
