"""Finds the ground under a wheel, by lowering a ball of its radius along the suspension.

A ball rolls onto a kerb as a wheel does, and on flush tiles or triangles it always meets a face first.
"""

from __future__ import annotations

from ...geometry.shapes.rays import MISS
from ...kernels import clamp, formula, inline, local, maximum, select, sqrt
from ...kernels.vectors import ZERO, Vec, cross, dot, reciprocal, rotate, unit
from ..colliders.kinds import TRIANGLE
from ..colliders.materials import GEOMETRIC_MEAN, mix
from ..colliders.shape_table import EVERY_LAYER, ShapeTable
from ..colliders.surfaces import material_of, triangle_number
from ..collision.narrow_phase.convex_proxy import ConvexProxy, triangle_normal
from ..collision.narrow_phase.gjk import Gap
from ..collision.narrow_phase.one_way import lets_through
from ..queries.scene import Scene
from ..queries.search import (
    UNTURNED,
    Best,
    Search,
    enter_body,
    improves,
    keep,
    next_body,
    next_child,
    set_round_probe,
    start_best,
    start_bodies,
)
from ..queries.shape_casts import cast_proxy
from ..state.exclusions import is_excluded
from .component import UP
from .state import WheelRecord
from .tables import WheelSpec, WheelWork

_HEADROOM = 0.5  # radii above the bump stop, where the cast starts, so that a hard landing keeps its ground
_STEEPEST = 0.3  # the least cosine between a normal and the vehicle's up; the chassis meets what is steeper
_NEVER = 1e30  # m
_TIE = 1e-3  # radii that the search looks beyond its best hit, so that its order decides nothing


@inline
def _take_material(
    shape_table: ShapeTable, hit: Best, wheel: WheelSpec, record: WheelRecord, work: WheelWork
) -> None:
    """The only place where a wheel reads the material of what it has hit."""
    material = material_of(shape_table, hit.child, triangle_number(shape_table, hit.child, hit.triangle))
    record.part = shape_table.children[hit.child].part
    record.friction = mix(wheel.friction, material.friction, material.friction_mix, GEOMETRIC_MEAN)
    work.rolling_friction = maximum(wheel.rolling_friction, material.rolling_friction)
    work.belt = material.surface_velocity


@formula
def _onto_side(a: Vec, b: Vec, up: Vec, radius: float) -> tuple[float, Vec]:
    """How far the ball falls from the origin to a segment, or _NEVER, and the point that it meets."""
    side = b - a
    square, rise, along, height = dot(side, side), dot(side, up), dot(side, a), dot(a, up)
    # Where it meets the line. Along that the fall is convex, so beyond an end, that end is met.
    level, half = square - rise * rise, square * height - along * rise
    root = half * half - level * (square * (dot(a, a) - radius * radius) - along * along)
    fall = (-half - sqrt(maximum(root, 0.0))) * reciprocal(level)
    point = a + side * clamp((-along - fall * rise) * reciprocal(square), 0.0, 1.0)
    depth = -dot(point, up)
    room = radius * radius - (dot(point, point) - depth * depth)
    return select(room > 0.0, depth - sqrt(maximum(room, 0.0)), _NEVER), point


@inline
def _onto_triangle(
    triangle: ConvexProxy, normal: Vec, height: float, up: Vec, radius: float, gap: Gap
) -> float:
    """The fall of a ball that starts `height` clear of the triangle's plane. It fills in the gap."""
    distance = height / dot(normal, up)
    a, b, c = (
        triangle.position + triangle.axes.x,
        triangle.position + triangle.axes.y,
        triangle.position + triangle.axes.z,
    )
    center = up * -distance
    x, y = dot(cross(a - center, b - a), normal), dot(cross(b - center, c - b), normal)
    z = dot(cross(c - center, a - c), normal)
    if min(x, y, z) >= 0.0 or max(x, y, z) <= 0.0:
        gap.normal, gap.point = normal, center - normal * radius
        return distance
    first, second, third = (
        _onto_side(a, b, up, radius),
        _onto_side(b, c, up, radius),
        _onto_side(c, a, up, radius),
    )
    nearer = select(first[0] < second[0], first, second)
    distance, point = select(nearer[0] < third[0], nearer, third)
    gap.normal, gap.point = unit(up * -distance - point), point
    return distance


@inline
def _meet(shape_table: ShapeTable, search: Search, up: Vec, reach: float, hit: Best) -> None:
    """Triangles, which most roads are made of, have a closed form unless the ball starts in their plane."""
    gap, proxy, radius, height, normal = local(Gap), search.proxy, search.probe.rounding, 0.0, ZERO
    if proxy.kind == TRIANGLE:
        normal = triangle_normal(proxy)
        normal = select(dot(normal, proxy.position) > 0.0, -normal, normal)
        height = -dot(normal, proxy.position) - radius
    if height > 0.0:
        if height > search.limit * dot(normal, up):
            return
        distance = _onto_triangle(proxy, normal, height, up, radius, gap)
    else:
        share = cast_proxy(shape_table, search, up * -reach, 0.0, gap)
        if share == MISS:
            return
        # A cast stops just short. Going the rest of the way keeps a seam's edge from winning a tie.
        distance = share * reach + gap.distance / maximum(dot(gap.normal, up), _STEEPEST)
    if lets_through(shape_table, proxy, gap.normal, distance < 0.0):
        return
    if dot(gap.normal, up) >= _STEEPEST and improves(hit, search, distance):
        keep(hit, search, distance, gap.point, gap.normal)
        search.limit = maximum(distance, 0.0) + _TIE * radius


@inline
def _lower_ball(scene: Scene, search: Search, row: int, up: Vec, hit: Best) -> None:
    bodies, reach = scene.bodies, search.limit
    start_best(hit, reach)
    start_bodies(search)
    while next_body(scene, search):
        other = search.row
        if other != row and not is_excluded(bodies, row, other):
            enter_body(
                bodies.shape_table,
                search,
                bodies.collider[other],
                bodies.position[other],
                bodies.rotation[other],
            )
            while next_child(bodies.shape_table, search):
                _meet(bodies.shape_table, search, up, reach, hit)


@inline
def cast_wheel(scene: Scene, row: int, wheel: WheelSpec, record: WheelRecord, work: WheelWork) -> int:
    """Fill in the contact's row, compression, point, normal and material. Returns the ground's id, or 0."""
    bodies, search, hit = scene.bodies, local(Search), local(Best)
    up, reach = rotate(bodies.rotation[row], UP), wheel.travel + _HEADROOM * wheel.radius
    set_round_probe(search.probe, UNTURNED, 0.0, wheel.radius, wheel.radius)
    search.origin = bodies.position[row] + rotate(bodies.rotation[row], wheel.position) + up * reach
    search.direction, search.limit, search.margin, search.nearest = -up, reach, 0.0, False
    search.layers, search.own_layers, search.sensors = EVERY_LAYER, 0, False
    if bodies.collider[row] >= 0:
        chassis = bodies.shape_table.children[bodies.shape_table.colliders[bodies.collider[row]].first]
        search.layers, search.own_layers = chassis.collides_with, chassis.layer
    _lower_ball(scene, search, row, up, hit)
    work.row, work.compression, record.point, record.normal = (
        hit.row,
        reach - hit.distance,
        hit.point,
        hit.normal,
    )
    if hit.row < 0:
        record.part, record.friction, work.rolling_friction, work.belt = 0, 0.0, wheel.rolling_friction, ZERO
        return 0
    _take_material(bodies.shape_table, hit, wheel, record, work)
    return bodies.ids[hit.row]
