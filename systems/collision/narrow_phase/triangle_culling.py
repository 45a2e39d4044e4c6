"""Passes over those triangles in a probe's AABB that lie clear of one of the probe's own faces.

A long or tilted shape fills little of its AABB. This test takes the mesh's own points, so it costs a fraction
of loading a triangle and measuring its distance.
"""

from __future__ import annotations

from ....kernels import Struct, any_lane, formula, inline, maximum, minimum, select, to_f32
from ....kernels.vectors import ONES, Mat, Vec, dot, length, transposed
from ...colliders.kinds import HULL, PLANE, SPHERE, TRIANGLE
from ...colliders.shape_table import EdgeBlock, ShapeTable
from .convex_proxy import ConvexProxy, visible_turn

_FEW_BLOCKS = 4  # of a hull's edges; with more, the ball around it settles most triangles sooner
_ROUNDING = 1e-6  # of a coordinate: more than float32 loses in a height


class Culling(Struct):
    """A probe as a mesh sees it. The rest is in the probe's own axes."""

    wanted: bool
    to_probe: Mat
    offset: Vec  # of the mesh's origin
    travel: Vec  # of the probe
    room: float  # m: the margin, and how far turning may move its surface


@formula
def start_culling(probe: ConvexProxy, mesh: ConvexProxy, margin: float, culling: Culling) -> None:
    culling.wanted = (probe.kind & (SPHERE | PLANE | TRIANGLE) == 0) & (dot(mesh.turn, mesh.turn) == 0.0)
    culling.to_probe = probe.axes * transposed(mesh.axes)
    culling.offset = probe.axes * (mesh.position - probe.position)
    culling.travel = probe.axes * (probe.travel - mesh.travel)
    turning = length(probe.turn) * length(probe.position - probe.pivot) + visible_turn(probe) * probe.outer
    culling.room = margin + probe.rounding + turning


@formula
def _beyond_a_face(edges: EdgeBlock, corners: Mat, travel: Vec, room: float) -> bool:
    beyond = []
    for k in range(2):
        heights, advance = corners * edges.normals[k], maximum(dot(edges.normals[k], travel), 0.0)
        beyond.append(minimum(minimum(heights.x, heights.y), heights.z) - advance - edges.offsets[k] > room)
    return any_lane(beyond[0] | beyond[1])


@inline
def is_culled(
    shape_table: ShapeTable, probe: ConvexProxy, mesh: ConvexProxy, number: int, culling: Culling
) -> bool:
    packed, travel = shape_table.meshes[mesh.shape], culling.travel
    corners, first = shape_table.triangles[packed.first_triangle + number], packed.first_point
    a = culling.to_probe * shape_table.points[first + corners.a] + culling.offset
    b = culling.to_probe * shape_table.points[first + corners.b] + culling.offset
    c = culling.to_probe * shape_table.points[first + corners.c] + culling.offset
    low, high = minimum(minimum(a, b), c), maximum(maximum(a, b), c)
    apart = maximum(minimum(low, low - travel), -maximum(high, high - travel)) - probe.half
    if maximum(maximum(apart.x, apart.y), apart.z) > culling.room:
        return True
    if probe.kind != HULL:
        return False
    hull = shape_table.hulls[probe.shape]
    room = culling.room + _ROUNDING * dot(abs(low) + abs(high) + abs(travel) + probe.half, ONES)
    wide, wide_travel = to_f32(Mat(a, b, c)), to_f32(travel)
    for block in range(select(hull.edges_count <= _FEW_BLOCKS, hull.edges_count, 0)):
        if _beyond_a_face(shape_table.edges[hull.first_edges + block], wide, wide_travel, room):
            return True
    return False
