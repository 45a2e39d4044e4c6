"""The flat feature that a solid turns toward a direction: a face, a line or a point of its core."""

from __future__ import annotations

import math
from typing import Annotated

from ....kernels import Column, Struct, first_bit, formula, inline, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross, dot, unit
from ...colliders.shape_table import BOX, CAPSULE, CONE, CYLINDER, HULL, PLANE, TRIANGLE, ShapeTable
from .convex_proxy import Solid, farthest_vertex, outward, radial, signed, triangle_normal

MAX_SIDES = 24  # a face with more is thinned out
MAX_POINTS = 2 * MAX_SIDES + 8  # of one outline clipped by another

_LEVEL = 2e-3  # rad: a disc tilted less than this stands on points that are fixed on it
_HALF_TANGENTS = (math.sqrt(2) - 1, 1.0, math.sqrt(2) + 1)  # tan(θ / 2) at 45°, 90° and 135°


class Outline(Struct):
    """Points in order round a convex face, either way; or the ends of a line; or one. A plane has none."""

    count: int
    normal: Vec  # outward; zero for a sphere or capsule
    points: Annotated[Column[Vec], MAX_POINTS]


@formula
def _box_face(solid: Solid, local: Vec, outline: Outline) -> None:
    size, sides = abs(local), [axis * h for axis, h in zip(solid.axes, solid.half, strict=True)]
    faces = [(signed(Vec(1.0, 1.0, 1.0), local)[k], solid.axes[k], *sides[k:], *sides[:k]) for k in range(3)]
    by_x_or_y = select(size.x > size.y, faces[0], faces[1])
    sign, axis, out, u, v = select((size.z > size.x) & (size.z > size.y), faces[2], by_x_or_y)
    middle = solid.position + out * sign
    outline.count, outline.normal = 4, axis * sign
    for k, corner in enumerate((middle + (u + v), middle - (u - v), middle - (u + v), middle + (u - v))):
        outline.points[k] = corner


@inline
def _hull_face(shape_table: ShapeTable, solid: Solid, local: Vec, outline: Outline) -> None:
    """Of the faces at the farthest vertex, the one that looks most nearly that way."""
    hull, vertex = (
        shape_table.hulls[solid.shape],
        shape_table.vertices[farthest_vertex(shape_table, solid.shape, local)],
    )
    best, row = -2.0, 0
    for link in range(vertex.first, vertex.first + vertex.count):
        candidate = hull.first_face + shape_table.links[link]
        facing = dot(shape_table.faces[candidate].normal, local)
        best, row = select(facing > best, (facing, candidate), (best, row))
    face = shape_table.faces[row]
    outline.count, outline.normal = minimum(face.count, MAX_SIDES), outward(solid, face.normal)
    for k in range(outline.count):
        link = face.first + (k if face.count <= MAX_SIDES else k * face.count // MAX_SIDES)
        point = shape_table.vertices[hull.first_vertex + shape_table.links[link]].point
        outline.points[k] = solid.position + outward(solid, point)


@formula
def _disc(solid: Solid, other: Solid, local: Vec, side: float, outline: Outline) -> None:
    """Eight points of the rim, one being the lowest. On a disc much larger than the other solid they crowd
    together beside that one, where the true edge matters."""
    radius = solid.half.x
    crowding = minimum(0.6 * (other.outer + other.rounding) / radius, 1.0)
    tilted = local.x * local.x + local.z * local.z > _LEVEL * _LEVEL
    lowest = select(tilted, local, ZERO)
    first = radial(select(crowding < 0.5, solid.axes * (other.position - solid.position), lowest))
    crowding = select(crowding < 0.5, crowding, 1.0)
    u, v = outward(solid, first) * radius, outward(solid, Vec(first.z, 0.0, -first.x)) * radius
    middle = solid.position + solid.axes.y * (side * solid.half.y)
    outline.count, outline.normal = 8, solid.axes.y * side
    outline.points[0], outline.points[4] = middle + u, middle - u
    for k, tangent in enumerate(_HALF_TANGENTS, 1):
        t = tangent * crowding
        scale = 1.0 / (1.0 + t * t)
        along, across = middle + u * ((1.0 - t * t) * scale), v * (2.0 * t * scale)
        outline.points[k], outline.points[8 - k] = along + across, along - across


@formula
def _flank(solid: Solid, local: Vec, outline: Outline) -> float:
    """The straight line up the side of a cylinder or cone. Returns how nearly it looks that way."""
    out, up, cone = radial(local), Vec(0.0, solid.half.y, 0.0), solid.kind == CONE
    normal = select(cone, unit(out * (2.0 * solid.half.y) + Vec(0.0, solid.half.x, 0.0)), out)
    rim = out * solid.half.x
    outline.count, outline.normal = 2, outward(solid, normal)
    outline.points[0] = solid.position + outward(solid, rim - up)
    outline.points[1] = solid.position + outward(solid, select(cone, up, rim + up))
    return dot(normal, local)


@formula
def _triangle(solid: Solid, direction: Vec, outline: Outline) -> None:
    normal = triangle_normal(solid)
    outline.count, outline.normal = 3, select(dot(normal, direction) < 0.0, -normal, normal)
    for k, corner in enumerate(solid.axes):
        outline.points[k] = solid.position + corner


@formula
def _line(solid: Solid, outline: Outline) -> None:
    arm = solid.axes.y * solid.half.y
    outline.count = select(solid.kind == PLANE, 0, select(solid.half.y > 0.0, 2, 1))
    outline.normal = select(solid.kind == PLANE, solid.axes.y, ZERO)
    outline.points[0] = select(solid.kind == PLANE, solid.position, solid.position - arm)
    outline.points[1] = solid.position + arm


@subroutine
def outline_toward(
    shape_table: ShapeTable, solid: Solid, direction: Vec, other: Solid, outline: Outline
) -> None:
    """Fill the outline with the feature that holds the solid's farthest point along a unit direction."""
    kind, local = solid.kind, solid.axes * direction
    if kind == BOX:
        _box_face(solid, local, outline)
    elif kind <= CAPSULE or kind == PLANE:
        _line(solid, outline)
    elif kind == TRIANGLE:
        _triangle(solid, direction, outline)
    elif kind == HULL:
        _hull_face(shape_table, solid, local, outline)
    else:
        side = 1.0 if kind == CYLINDER and local.y > 0.0 else -1.0
        if _flank(solid, local, outline) < side * local.y:
            _disc(solid, other, local, side, outline)


@formula
def _winding(face: Outline, normal: Vec) -> Vec:
    """The normal, or its opposite: the one about which the face runs counter-clockwise."""
    p, q, r = (face.points[k] for k in range(3))
    return select(dot(cross(q - p, r - p), normal) < 0.0, -normal, normal)


@formula
def _fence(start: Vec, end: Vec, axis: Vec, tolerance: float) -> tuple[Vec, float]:
    """The plane through a side of a face, moved out a little: inward · p ≥ offset holds inside."""
    inward = cross(axis, end - start)
    return inward, dot(inward, start) - tolerance * (abs(inward.x) + abs(inward.y) + abs(inward.z))


@inline
def all_over(outline: Outline, chosen: int, face: Outline, normal: Vec, tolerance: float) -> bool:
    """Whether those of an outline's points whose bits are set lie over a face, seen along the normal."""
    start, axis, least = face.points[face.count - 1], _winding(face, normal), 0.0
    for side in range(face.count):
        inward, offset = _fence(start, face.points[side], axis, tolerance)
        start, bits = face.points[side], chosen
        while bits:
            least = minimum(dot(inward, outline.points[first_bit(bits)]) - offset, least)
            bits &= bits - 1
    return least >= 0.0


@inline
def clip(outline: Outline, face: Outline, normal: Vec, tolerance: float, spare: Outline) -> Outline:
    """What of an outline lies over a face, seen along the normal. It overwrites both that and the spare."""
    start, axis = face.points[face.count - 1], _winding(face, normal)
    for side in range(face.count):
        inward, offset = _fence(start, face.points[side], axis, tolerance)
        start, count, kept = face.points[side], outline.count, 0
        if count == 0:
            break
        before = outline.points[count - 1]
        was = dot(inward, before) - offset
        for k in range(count):
            point = outline.points[k]
            now = dot(inward, point) - offset
            # A line has one edge, not two.
            if (was < 0.0) != (now < 0.0) and (k > 0 or count > 2):
                spare.points[kept] = before + (point - before) * (was / (was - now))
                kept += 1
            spare.points[kept] = point
            kept = minimum(kept + (now >= 0.0), MAX_POINTS - 2)
            before, was = point, now
        spare.count = kept
        outline, spare = spare, outline
    return outline
