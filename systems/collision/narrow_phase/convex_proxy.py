"""One convex piece or triangle of a moving collider, set out for the narrow phase, and its support function.

Both solids of a pair lie in one frame, which has the world's axes and its origin near them, so a pair far
from the world's origin loses no precision. A solid is a core, plus `rounding` all round it.
"""

from __future__ import annotations

from typing import NamedTuple

from ....kernels import (
    WIDTH,
    Number,
    Struct,
    first_bit,
    formula,
    inline,
    lane_bits,
    maximum,
    minimum,
    select,
    splat,
    subroutine,
    to_f64,
)
from ....kernels.elementary_functions import turn as quaternion_of_turn
from ....kernels.vectors import (
    Mat,
    Quat,
    Vec,
    conjugate,
    cross,
    dot,
    length,
    matrix,
    rotate,
    transposed,
    unit,
)
from ...colliders.aabb_tree import FAR
from ...colliders.shape_table import BOX, CAPSULE, CONE, CYLINDER, HULL, SPHERE, TRIANGLE, Piece, ShapeTable

TOUCH = 1e-3
"""Surfaces this near count as touching, or as flush: a share of the thinner solid's half width, up to 1 m."""


class Placed(NamedTuple):
    """A collider in the world, and the motion expected of it in this tick."""

    collider: int
    position: Vec  # of the entity's origin
    rotation: Quat
    center: Vec  # from the origin to the centre of mass, in world axes
    travel: Vec  # of the centre of mass
    turn: Vec  # a rotation vector


class Solid(Struct):
    kind: int
    shape: int  # its row of the library's hulls
    piece: int  # its row of the library's pieces
    triangle: int  # its place in that piece's mesh, or -1
    axes: Mat  # its own x, y and z as rows; for a triangle, its corners about `position`
    position: Vec
    half: Vec
    rounding: float
    inner: float
    outer: float
    # Of its body:
    origin: Vec
    rotation: Quat
    pivot: Vec  # the centre of mass
    travel: Vec
    turn: Vec


@formula
def set_body(solid: Solid, placed: Placed, frame: Vec) -> None:
    """Give a solid its body, in the frame whose origin lies at `frame`. Do it before loading a piece."""
    origin = placed.position - frame
    solid.origin, solid.pivot, solid.rotation = origin, origin + placed.center, placed.rotation
    solid.travel, solid.turn = placed.travel, placed.turn


@formula
def _describe(solid: Solid, piece: Piece, row: int) -> None:
    solid.kind, solid.shape, solid.piece, solid.triangle = piece.kind, piece.shape, row, -1
    solid.half, solid.rounding, solid.inner, solid.outer = (
        piece.half,
        piece.rounding,
        piece.inner,
        piece.outer,
    )


@inline
def load_piece(shape_table: ShapeTable, row: int, solid: Solid) -> None:
    """Make the solid that piece of its body. For a mesh it is only the frame that its triangles lie in."""
    piece = shape_table.pieces[row]
    rotation, position = solid.rotation, solid.origin
    if piece.placed:
        position += rotate(rotation, piece.position)
        rotation = rotation * piece.rotation
    solid.axes, solid.position = matrix(conjugate(rotation)), position
    _describe(solid, piece, row)


@formula
def load_triangle(shape_table: ShapeTable, mesh: Solid, number: int, solid: Solid) -> None:
    """Make the solid a triangle of a loaded mesh piece, which may be the same struct."""
    packed = shape_table.meshes[mesh.shape]
    corners = shape_table.triangles[packed.first_triangle + number]
    a, b, c = (shape_table.points[packed.first_point + k] for k in (corners.a, corners.b, corners.c))
    middle, back = (a + b + c) * (1 / 3), transposed(mesh.axes)
    a, b, c = back * (a - middle), back * (b - middle), back * (c - middle)
    solid.position = mesh.position + back * middle
    solid.axes, solid.kind, solid.piece, solid.triangle = Mat(a, b, c), TRIANGLE, mesh.piece, number
    solid.rounding, solid.inner = 0.0, FAR
    solid.outer = length(maximum(maximum(abs(a), abs(b)), abs(c)))


@formula
def outward(solid: Solid, local: Vec) -> Vec:
    """A vector in the solid's own axes, in those of the frame."""
    return transposed(solid.axes) * local


@formula
def triangle_normal(solid: Solid) -> Vec:
    a, b, c = solid.axes
    return unit(cross(b - a, c - a))


@formula
def touching(a: Solid, b: Solid) -> float:
    """The distance within which these two count as touching, in metres."""
    return TOUCH * minimum(minimum(a.inner, b.inner), 1.0)


@formula
def signed(size: Vec, direction: Vec) -> Vec:
    return Vec(*(select(d < 0.0, -s, s) for s, d in zip(size, direction, strict=True)))


@formula
def highest(lanes: Number) -> float:
    values = [lanes[k] for k in range(WIDTH)]
    while len(values) > 1:
        half = len(values) // 2
        values = [maximum(a, b) for a, b in zip(values[:half], values[half:], strict=True)]
    return values[0]


@inline
def farthest_vertex(shape_table: ShapeTable, shape: int, direction: Vec) -> int:
    """The row of `vertices` that lies farthest along a direction in the hull's own axes."""
    hull = shape_table.hulls[shape]
    wide = to_f64(direction)
    best, blocks = dot(shape_table.blocks[hull.first_block].points, wide), splat(0)
    for block in range(1, hull.block_count):
        heights = dot(shape_table.blocks[hull.first_block + block].points, wide)
        blocks = select(heights > best, splat(block), blocks)
        best = maximum(heights, best)
    lane = first_bit(lane_bits(best == highest(best))) & (WIDTH - 1)
    return hull.first_vertex + blocks[lane] * WIDTH + lane


@formula
def radial(direction: Vec) -> Vec:
    """The unit vector square to y that is nearest to a direction."""
    flat = Vec(direction.x, 0.0, direction.z)
    return select(dot(flat, flat) > 1e-200, unit(flat), Vec(1.0, 0.0, 0.0))


@formula
def _on_turned(solid: Solid, local: Vec) -> Vec:
    rim, up = radial(local) * solid.half.x, Vec(0.0, solid.half.y, 0.0)
    top = select(solid.kind == CONE, up, rim + up)
    return select(dot(top, local) > dot(rim - up, local), top, rim - up)


@formula
def _on_triangle(solid: Solid, heights: Vec) -> Vec:
    a, b, c = solid.axes
    return select(heights.z > maximum(heights.x, heights.y), c, select(heights.y > heights.x, b, a))


@subroutine
def support(shape_table: ShapeTable, solid: Solid, direction: Vec) -> Vec:
    """The point of the core that lies farthest along a direction. Not for a plane."""
    local, kind = solid.axes * direction, solid.kind
    if kind == TRIANGLE:
        return solid.position + _on_triangle(solid, local)
    if kind == HULL:
        point = shape_table.vertices[farthest_vertex(shape_table, solid.shape, local)].point
    elif kind == BOX or kind <= CAPSULE:
        point = signed(solid.half, local)
    else:
        point = _on_turned(solid, local)
    return solid.position + outward(solid, point)


@formula
def tumble(solid: Solid) -> float:
    """How far it turns in a tick, in radians, leaving out what its symmetry hides."""
    turn, axis, kind = solid.turn, solid.axes.y, solid.kind
    turned = (kind == CAPSULE) | (kind == CYLINDER) | (kind == CONE)
    return select(kind == SPHERE, 0.0, length(select(turned, cross(turn, axis), turn)))


@inline
def sway(solid: Solid, other: Solid) -> float:
    """A bound on how far its body's turning moves its surface in a tick, where that is near the other."""
    arm = abs(solid.position - solid.pivot)
    bound = length(solid.turn) * (arm.x + arm.y + arm.z + solid.outer)
    if bound > 0.25 * minimum(solid.inner, other.inner):
        return tight_sway(solid, other)
    return bound


@formula
def tight_sway(solid: Solid, other: Solid) -> float:
    """The same, at more cost."""
    angle = length(solid.turn)
    own = angle * length(solid.position - solid.pivot) + tumble(solid) * solid.outer
    near = length(other.position - solid.pivot) + length(other.travel - solid.travel)
    return minimum(own, angle * (near + other.outer + other.rounding))


@formula
def shift(solid: Solid, offset: Vec) -> None:
    solid.position, solid.origin, solid.pivot = (
        p + offset for p in (solid.position, solid.origin, solid.pivot)
    )


@formula
def _copy(source: Solid, target: Solid) -> None:
    for name in Solid.__annotations__:
        setattr(target, name, getattr(source, name))


@subroutine
def pose_at(solid: Solid, time: float, later: Solid) -> None:
    """Fill `later` with the solid as it will be after this share of the tick."""
    _copy(solid, later)
    if time > 0.0:
        turn = matrix(quaternion_of_turn(solid.turn * time))
        pivot = solid.pivot + solid.travel * time
        later.axes = solid.axes * transposed(turn)
        later.position = pivot + turn * (solid.position - solid.pivot)
        later.origin = pivot + turn * (solid.origin - solid.pivot)
        later.pivot = pivot
