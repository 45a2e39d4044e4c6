"""The convex proxy: one child shape or triangle of a moving collider, and its support function.

Both proxies of a pair lie in one frame, which has the world's axes and its origin near them, so a pair far
from the world's origin loses no precision. A proxy is a core, plus the convex radius `rounding` all round it.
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
from ....kernels.elementary_functions import SMALL_ANGLE, small_turn
from ....kernels.elementary_functions import turn as quaternion_of_turn
from ....kernels.vectors import (
    IDENTITY,
    ZERO,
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
from ...colliders.kinds import CONE, HULL, REVOLVED, SPHERE, TRIANGLE, primitive_support
from ...colliders.shape_table import ChildShape, ShapeTable

TOUCH = 1e-3
"""Surfaces this near count as touching, or as flush: a share of the thinner proxy's half width, up to 1 m."""

_CORE = 0.2  # of a proxy's half width: the radius of the ball that stands for it, where it is cast as one


class MovingCollider(NamedTuple):
    """A collider in the world, and the motion expected of it in this tick."""

    collider: int
    position: Vec  # of the entity's origin
    rotation: Quat
    center: Vec  # from the origin to the centre of mass, in world axes
    travel: Vec  # of the centre of mass
    turn: Vec  # a rotation vector


class ConvexProxy(Struct):
    kind: int
    shape: int  # its row of the shape table's hulls
    child: int  # its row of the shape table's children
    triangle: int  # its place in that child's mesh, or -1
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
def set_body(proxy: ConvexProxy, placed: MovingCollider, frame: Vec) -> None:
    """Give a proxy its body, in the frame whose origin lies at `frame`. Do it before loading a child."""
    origin = placed.position - frame
    proxy.origin, proxy.pivot, proxy.rotation = origin, origin + placed.center, placed.rotation
    proxy.travel, proxy.turn = placed.travel, placed.turn


@formula
def _describe(proxy: ConvexProxy, child: ChildShape, row: int) -> None:
    proxy.kind, proxy.shape, proxy.child, proxy.triangle = child.kind, child.shape, row, -1
    proxy.half, proxy.rounding, proxy.inner, proxy.outer = (
        child.half,
        child.rounding,
        child.inner,
        child.outer,
    )


@inline
def load_child(shape_table: ShapeTable, row: int, proxy: ConvexProxy) -> None:
    """Make the proxy that child of its body. For a mesh it is only the frame that its triangles lie in."""
    child = shape_table.children[row]
    rotation, position = proxy.rotation, proxy.origin
    if child.placed:
        position += rotate(rotation, child.position)
        rotation = rotation * child.rotation
    proxy.axes, proxy.position = matrix(conjugate(rotation)), position
    _describe(proxy, child, row)


@formula
def load_triangle(shape_table: ShapeTable, mesh: ConvexProxy, number: int, proxy: ConvexProxy) -> None:
    """Make the proxy a triangle of a loaded mesh child, which may be the same struct."""
    packed = shape_table.meshes[mesh.shape]
    corners = shape_table.triangles[packed.first_triangle + number]
    a, b, c = (shape_table.points[packed.first_point + k] for k in (corners.a, corners.b, corners.c))
    middle, back = (a + b + c) * (1 / 3), transposed(mesh.axes)
    a, b, c = back * (a - middle), back * (b - middle), back * (c - middle)
    proxy.position = mesh.position + back * middle
    proxy.axes, proxy.kind, proxy.child, proxy.triangle = Mat(a, b, c), TRIANGLE, mesh.child, number
    proxy.rounding, proxy.inner = 0.0, FAR
    proxy.outer = length(maximum(maximum(abs(a), abs(b)), abs(c)))


@formula
def make_ball(proxy: ConvexProxy, center: Vec, radius: float) -> None:
    """Make the proxy a sphere, or a point, at rest."""
    proxy.kind, proxy.axes, proxy.half, proxy.outer = SPHERE, matrix(IDENTITY), ZERO, 0.0
    proxy.position, proxy.origin, proxy.pivot, proxy.travel, proxy.turn = center, center, center, ZERO, ZERO
    proxy.rounding, proxy.inner = radius, radius


@formula
def reduce_to_core(proxy: ConvexProxy) -> None:
    """It lies at the centroid, since a cone whose bulk is through a mesh is pushed out on the far side."""
    proxy.position = proxy.position - proxy.axes.y * select(proxy.kind == CONE, 0.5 * proxy.half.y, 0.0)
    proxy.kind, proxy.half, proxy.outer, proxy.rounding = SPHERE, ZERO, 0.0, _CORE * proxy.inner


@formula
def outward(proxy: ConvexProxy, local: Vec) -> Vec:
    """A vector in the proxy's own axes, in those of the frame."""
    return transposed(proxy.axes) * local


@formula
def triangle_normal(proxy: ConvexProxy) -> Vec:
    a, b, c = proxy.axes
    return unit(cross(b - a, c - a))


@formula
def touching(a: ConvexProxy, b: ConvexProxy) -> float:
    """The distance within which these two count as touching, in metres."""
    return TOUCH * minimum(minimum(a.inner, b.inner), 1.0)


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
def _highest_of(lanes: Vec) -> Vec:
    return Vec(*map(highest, lanes))


@inline
def hull_extent(shape_table: ShapeTable, proxy: ConvexProxy, axes: Mat) -> tuple[Vec, Vec]:
    """The least and most of its vertices along three axes, in one pass over them."""
    hull, turn = shape_table.hulls[proxy.shape], axes * transposed(proxy.axes)
    low = high = turn * shape_table.blocks[hull.first_block].points
    for block in range(hull.first_block + 1, hull.first_block + hull.block_count):
        points = turn * shape_table.blocks[block].points
        low, high = minimum(points, low), maximum(points, high)
    middle = axes * proxy.position
    return middle - _highest_of(-low), middle + _highest_of(high)


@formula
def _on_triangle(proxy: ConvexProxy, heights: Vec) -> Vec:
    a, b, c = proxy.axes
    return select(heights.z > maximum(heights.x, heights.y), c, select(heights.y > heights.x, b, a))


@subroutine
def support(shape_table: ShapeTable, proxy: ConvexProxy, direction: Vec) -> Vec:
    """The point of the core that lies farthest along a direction. Not for a plane."""
    local, kind = proxy.axes * direction, proxy.kind
    if kind == TRIANGLE:
        return proxy.position + _on_triangle(proxy, local)
    if kind == HULL:
        point = shape_table.vertices[farthest_vertex(shape_table, proxy.shape, local)].point
    else:
        point = primitive_support(kind, proxy.half, local)
    return proxy.position + outward(proxy, point)


@formula
def visible_turn(proxy: ConvexProxy) -> float:
    """How far it turns in a tick, in radians, leaving out what its symmetry hides."""
    turn, axis, kind = proxy.turn, proxy.axes.y, proxy.kind
    turned = (kind & REVOLVED) != 0
    return select(kind == SPHERE, 0.0, length(select(turned, cross(turn, axis), turn)))


@inline
def rotation_bound(proxy: ConvexProxy, other: ConvexProxy) -> float:
    """A bound on how far its body's turning moves its surface in a tick, where that is near the other."""
    arm = abs(proxy.position - proxy.pivot)
    bound = length(proxy.turn) * (arm.x + arm.y + arm.z + proxy.outer)
    if bound > 0.25 * minimum(proxy.inner, other.inner):
        return tight_rotation_bound(proxy, other)
    return bound


@formula
def tight_rotation_bound(proxy: ConvexProxy, other: ConvexProxy) -> float:
    """The same, at more cost."""
    angle = length(proxy.turn)
    own = angle * length(proxy.position - proxy.pivot) + visible_turn(proxy) * proxy.outer
    near = length(other.position - proxy.pivot) + length(other.travel - proxy.travel)
    return minimum(own, angle * (near + other.outer + other.rounding))


@formula
def shift(proxy: ConvexProxy, offset: Vec) -> None:
    proxy.position, proxy.origin, proxy.pivot = (
        p + offset for p in (proxy.position, proxy.origin, proxy.pivot)
    )


@formula
def _copy(source: ConvexProxy, target: ConvexProxy) -> None:
    for name in ConvexProxy.__annotations__:
        setattr(target, name, getattr(source, name))


@subroutine
def pose_at(proxy: ConvexProxy, time: float, later: ConvexProxy) -> None:
    """Fill `later` with the proxy as it will be after this share of the tick."""
    _copy(proxy, later)
    angle = proxy.turn * time
    square = dot(angle, angle)
    if square == 0.0:
        shift(later, proxy.travel * time)
    else:
        turn = matrix(small_turn(angle) if square < SMALL_ANGLE * SMALL_ANGLE else quaternion_of_turn(angle))
        pivot = proxy.pivot + proxy.travel * time
        later.axes = proxy.axes * transposed(turn)
        later.position = pivot + turn * (proxy.position - proxy.pivot)
        later.origin = pivot + turn * (proxy.origin - proxy.pivot)
        later.pivot = pivot
