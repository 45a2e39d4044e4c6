"""Support features: what a proxy turns toward a direction, which is a face, a line or a point of its core."""

from __future__ import annotations

import math
from typing import Annotated

from ....geometry.shapes.primitive import radial, signed
from ....kernels import Column, Struct, first_bit, formula, inline, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross, dot, unit
from ...colliders.kinds import BOX, CONE, CYLINDER, HULL, PLANE, ROUNDED, TRIANGLE
from ...colliders.shape_table import ShapeTable
from .convex_proxy import ConvexProxy, farthest_vertex, outward, support, triangle_normal

MAX_SIDES = 24  # a face with more is thinned out
MAX_POINTS = 2 * MAX_SIDES + 8  # of one feature clipped by another

_LEVEL = 2e-3  # rad: a disc tilted less than this stands on points that are fixed on it
_HALF_TANGENTS = (math.sqrt(2) - 1, 1.0, math.sqrt(2) + 1)  # tan(θ / 2) at 45°, 90° and 135°


class SupportFeature(Struct):
    """Points in order round a convex face, either way; or the ends of a line; or one. A plane has none."""

    count: int
    normal: Vec  # outward; zero for a sphere or capsule
    points: Annotated[Column[Vec], MAX_POINTS]


@formula
def _box_face(proxy: ConvexProxy, local: Vec, feature: SupportFeature) -> None:
    size, sides = abs(local), [axis * h for axis, h in zip(proxy.axes, proxy.half, strict=True)]
    faces = [(signed(Vec(1.0, 1.0, 1.0), local)[k], proxy.axes[k], *sides[k:], *sides[:k]) for k in range(3)]
    by_x_or_y = select(size.x > size.y, faces[0], faces[1])
    sign, axis, out, u, v = select((size.z > size.x) & (size.z > size.y), faces[2], by_x_or_y)
    middle = proxy.position + out * sign
    feature.count, feature.normal = 4, axis * sign
    for k, corner in enumerate((middle + (u + v), middle - (u - v), middle - (u + v), middle + (u - v))):
        feature.points[k] = corner


@inline
def _hull_face(shape_table: ShapeTable, proxy: ConvexProxy, local: Vec, feature: SupportFeature) -> None:
    """Of the faces at the farthest vertex, the one that looks most nearly that way."""
    hull, vertex = (
        shape_table.hulls[proxy.shape],
        shape_table.vertices[farthest_vertex(shape_table, proxy.shape, local)],
    )
    best, row = -2.0, 0
    for link in range(vertex.first, vertex.first + vertex.count):
        candidate = hull.first_face + shape_table.links[link]
        facing = dot(shape_table.faces[candidate].normal, local)
        best, row = select(facing > best, (facing, candidate), (best, row))
    face = shape_table.faces[row]
    feature.count, feature.normal = minimum(face.count, MAX_SIDES), outward(proxy, face.normal)
    for k in range(feature.count):
        link = face.first + (k if face.count <= MAX_SIDES else k * face.count // MAX_SIDES)
        point = shape_table.vertices[hull.first_vertex + shape_table.links[link]].point
        feature.points[k] = proxy.position + outward(proxy, point)


@formula
def _disc(proxy: ConvexProxy, other: ConvexProxy, local: Vec, side: float, feature: SupportFeature) -> None:
    """Eight points of the rim, one being the lowest. On a disc much larger than the other proxy they crowd
    together beside that one, where the true edge matters."""
    radius = proxy.half.x
    crowding = minimum(0.6 * (other.outer + other.rounding) / radius, 1.0)
    tilted = local.x * local.x + local.z * local.z > _LEVEL * _LEVEL
    lowest = select(tilted, local, ZERO)
    first = radial(select(crowding < 0.5, proxy.axes * (other.position - proxy.position), lowest))
    crowding = select(crowding < 0.5, crowding, 1.0)
    u, v = outward(proxy, first) * radius, outward(proxy, Vec(first.z, 0.0, -first.x)) * radius
    middle = proxy.position + proxy.axes.y * (side * proxy.half.y)
    feature.count, feature.normal = 8, proxy.axes.y * side
    feature.points[0], feature.points[4] = middle + u, middle - u
    for k, tangent in enumerate(_HALF_TANGENTS, 1):
        t = tangent * crowding
        scale = 1.0 / (1.0 + t * t)
        along, across = middle + u * ((1.0 - t * t) * scale), v * (2.0 * t * scale)
        feature.points[k], feature.points[8 - k] = along + across, along - across


@formula
def _side_line(proxy: ConvexProxy, local: Vec, feature: SupportFeature) -> float:
    """The straight line up the side of a cylinder or cone. Returns how nearly it looks that way."""
    out, up, cone = radial(local), Vec(0.0, proxy.half.y, 0.0), proxy.kind == CONE
    normal = select(cone, unit(out * (2.0 * proxy.half.y) + Vec(0.0, proxy.half.x, 0.0)), out)
    rim = out * proxy.half.x
    feature.count, feature.normal = 2, outward(proxy, normal)
    feature.points[0] = proxy.position + outward(proxy, rim - up)
    feature.points[1] = proxy.position + outward(proxy, select(cone, up, rim + up))
    return dot(normal, local)


@formula
def _triangle(proxy: ConvexProxy, direction: Vec, feature: SupportFeature) -> None:
    normal = triangle_normal(proxy)
    feature.count, feature.normal = 3, select(dot(normal, direction) < 0.0, -normal, normal)
    for k, corner in enumerate(proxy.axes):
        feature.points[k] = proxy.position + corner


@formula
def _line(proxy: ConvexProxy, feature: SupportFeature) -> None:
    arm = proxy.axes.y * proxy.half.y
    feature.count = select(proxy.kind == PLANE, 0, select(proxy.half.y > 0.0, 2, 1))
    feature.normal = select(proxy.kind == PLANE, proxy.axes.y, ZERO)
    feature.points[0] = select(proxy.kind == PLANE, proxy.position, proxy.position - arm)
    feature.points[1] = proxy.position + arm


@subroutine
def support_feature(
    shape_table: ShapeTable, proxy: ConvexProxy, direction: Vec, other: ConvexProxy, feature: SupportFeature
) -> None:
    """Find the feature that holds the proxy's farthest point along a unit direction."""
    kind, local = proxy.kind, proxy.axes * direction
    if kind == BOX:
        _box_face(proxy, local, feature)
    elif kind & (ROUNDED | PLANE):
        _line(proxy, feature)
    elif kind == TRIANGLE:
        _triangle(proxy, direction, feature)
    elif kind == HULL:
        _hull_face(shape_table, proxy, local, feature)
    elif kind & (CYLINDER | CONE):
        side = 1.0 if kind == CYLINDER and local.y > 0.0 else -1.0
        if _side_line(proxy, local, feature) < side * local.y:
            _disc(proxy, other, local, side, feature)
    else:
        feature.count, feature.normal, feature.points[0] = 1, ZERO, support(shape_table, proxy, direction)


@formula
def _winding(face: SupportFeature, normal: Vec) -> Vec:
    """The normal, or its opposite: the one about which the face runs counter-clockwise."""
    p, q, r = (face.points[k] for k in range(3))
    return select(dot(cross(q - p, r - p), normal) < 0.0, -normal, normal)


@formula
def _side_plane(start: Vec, end: Vec, axis: Vec, tolerance: float) -> tuple[Vec, float]:
    """The plane through a side of a face, moved out a little: inward · p ≥ offset holds inside."""
    inward = cross(axis, end - start)
    return inward, dot(inward, start) - tolerance * (abs(inward.x) + abs(inward.y) + abs(inward.z))


@inline
def all_over(
    feature: SupportFeature, chosen: int, face: SupportFeature, normal: Vec, tolerance: float
) -> bool:
    """Whether those of a feature's points whose bits are set lie over a face, seen along the normal."""
    start, axis, least = face.points[face.count - 1], _winding(face, normal), 0.0
    for side in range(face.count):
        inward, offset = _side_plane(start, face.points[side], axis, tolerance)
        start, bits = face.points[side], chosen
        while bits:
            least = minimum(dot(inward, feature.points[first_bit(bits)]) - offset, least)
            bits &= bits - 1
    return least >= 0.0


@inline
def clip(
    feature: SupportFeature, face: SupportFeature, normal: Vec, tolerance: float, spare: SupportFeature
) -> SupportFeature:
    """What of a feature lies over a face, seen along the normal. It overwrites both that and the spare."""
    start, axis = face.points[face.count - 1], _winding(face, normal)
    for side in range(face.count):
        inward, offset = _side_plane(start, face.points[side], axis, tolerance)
        start, count, kept = face.points[side], feature.count, 0
        if count == 0:
            break
        before = feature.points[count - 1]
        was = dot(inward, before) - offset
        for k in range(count):
            point = feature.points[k]
            now = dot(inward, point) - offset
            # A line has one edge, not two.
            if (was < 0.0) != (now < 0.0) and (k > 0 or count > 2):
                spare.points[kept] = before + (point - before) * (was / (was - now))
                kept += 1
            spare.points[kept] = point
            kept = minimum(kept + (now >= 0.0), MAX_POINTS - 2)
            before, was = point, now
        spare.count = kept
        feature, spare = spare, feature
    return feature
