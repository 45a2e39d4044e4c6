"""A convex shape or a point against the scene: casts, overlaps and nearest points."""

from __future__ import annotations

from typing import Annotated

from ...ecs.body.dynamics import DYNAMIC
from ...geometry.shapes.primitive import radial
from ...geometry.shapes.rays import MISS
from ...kernels import Column, Struct, Tables, formula, inline, kernel, local, select, subroutine
from ...kernels.vectors import ZERO, Mat, Quat, Vec, conjugate, dot, length, matrix, unit
from ..colliders.kinds import CONE, CYLINDER, PLANE, TRIANGULATED
from ..colliders.shape_table import ShapeTable
from ..collision.internal_edges.filtering import hides
from ..collision.narrow_phase.convex_proxy import ConvexProxy, load_child, outward, support, touching
from ..collision.narrow_phase.distance import closest
from ..collision.narrow_phase.gjk import Gap, stays_beyond
from ..collision.narrow_phase.manifold import ContactPlane
from ..collision.narrow_phase.time_of_impact import conservative_advance
from ..state.bodies import kind_of
from ..state.exclusions import is_excluded
from .scene import Scene
from .search import (
    Best,
    Search,
    enter_next_body,
    improves,
    keep,
    next_child,
    report,
    start_best,
    start_bodies,
)

CAST, AROUND, NEAREST, DEEP = range(4)

_NEAR = 1e-3  # of the touching distance: how near a cast comes, which is at most a micrometre
_MAX_NEAR = 1e-6  # m
_LEVEL = 1e-9  # rad: a path that dips less than this into a surface runs along it
_RESTING = 0.2  # of the probe's half width: sunk deeper, it is inside a thing and not on its surface
_MAX_SURFACES = 3  # that a cast slides along at once: a floor and two walls
_LONGEST_CAST = 1e9  # m: beyond it, rounding alone would bring a shape down on a plane that it glides over


class ShapeQuery(Tables):
    """The fields from `kind` to `outer` are those of a `ConvexProxy`."""

    scene: Scene
    kind: int
    shape: int
    half: Vec
    rounding: float
    inner: float
    outer: float
    _geometry: object  # which those were last taken from


@subroutine
def cast_proxy(shape_table: ShapeTable, search: Search, travel: Vec, graze: float, gap: Gap) -> float:
    """The share of `travel` after which the probe meets the proxy, or MISS. The gap is that of the meeting.

    A probe that already touches or overlaps the proxy meets it at once, unless it is moving out, or will be
    no deeper than `graze`.
    """
    proxy, probe = search.proxy, search.probe
    start, near = probe.position, _NEAR * touching(proxy, probe)
    gap.approximate = False
    closest(shape_table, proxy, probe, travel, near, gap)
    hit, share = conservative_advance(shape_table, proxy, probe, travel, near, near, gap)
    probe.position = start
    if not hit or dot(gap.normal, travel) >= -_LEVEL * length(travel):
        return MISS
    return MISS if stays_beyond(gap.normal, gap.distance, travel * (1.0 - share), -graze) else share


class _Surfaces(Struct):
    """The planes of surfaces that a cast slides along, in the probe's frame."""

    count: int
    planes: Annotated[Column[ContactPlane], _MAX_SURFACES]


@inline
def _is_flush(shape_table: ShapeTable, search: Search, surfaces: _Surfaces) -> bool:
    """Whether the proxy lies wholly behind one of the surfaces."""
    proxy = search.proxy
    for k in range(0 if proxy.kind == PLANE else surfaces.count):
        plane = surfaces.planes[k]
        rise = dot(support(shape_table, proxy, plane.normal) - plane.point, plane.normal) + proxy.rounding
        if rise <= touching(proxy, search.probe):
            return True
    return False


@inline
def _first_hit(scene: Scene, search: Search, surfaces: _Surfaces, farthest: float, best: Best) -> None:
    shape_table, gap, proxy, probe = scene.bodies.shape_table, local(Gap), search.proxy, search.probe
    search.limit, search.margin = farthest, _MAX_NEAR
    start_best(best, farthest)
    start_bodies(search)
    while enter_next_body(scene, search):
        while next_child(shape_table, search):
            if _is_flush(shape_table, search, surfaces):
                continue
            # Not the best distance so far: rounding would then depend on the order of the traversal.
            beyond = length(proxy.position) + proxy.outer + proxy.rounding + probe.outer + probe.rounding
            reach = min(2.0 * beyond, _LONGEST_CAST)
            distance = reach * cast_proxy(shape_table, search, search.direction * reach, 0.0, gap)
            if improves(best, search, distance):
                keep(best, search, distance, gap.point, gap.normal)
                search.limit = distance


@inline
def _find_surface(scene: Scene, search: Search, hit: Best, plane: ContactPlane) -> bool:
    """Fill the plane from what the probe touches at its start and slides along, if that hides the hit."""
    shape_table, gap, deepest, probe = scene.bodies.shape_table, local(Gap), local(Best), search.probe
    tolerance, gap.approximate = touching(probe, probe), False
    search.limit, search.margin = 0.0, tolerance
    start_best(deepest, tolerance)
    start_bodies(search)
    while enter_next_body(scene, search):
        while next_child(shape_table, search):
            closest(shape_table, search.proxy, probe, ZERO, tolerance, gap)
            plane.normal, plane.point = gap.normal, gap.point
            sliding = (
                gap.witnessed
                and gap.distance > -_RESTING * probe.inner
                and dot(gap.normal, search.direction) >= -_LEVEL
            )
            if (
                sliding
                and hides(plane, hit.normal, hit.point - search.origin, tolerance)
                and improves(deepest, search, gap.distance)
            ):
                keep(deepest, search, gap.distance, gap.point, gap.normal)
    plane.normal, plane.point, plane.depth = (
        deepest.normal,
        deepest.point - search.origin,
        max(-deepest.distance, 0.0),
    )
    return deepest.row >= 0


@inline
def _cast(scene: Scene, search: Search, best: Best) -> None:
    """With internal-edge filtering: a hit behind a surface that the probe slides along may be on a seam.

    The cast is then made again from just clear of that surface, and without what lies wholly behind it.
    """
    surfaces, farthest, probe = local(_Surfaces), min(search.limit, _LONGEST_CAST), search.probe
    surfaces.count, lift = 0, ZERO
    while True:
        probe.position = lift
        _first_hit(scene, search, surfaces, farthest, best)
        if best.row < 0 or surfaces.count == _MAX_SURFACES:
            return
        plane, probe.position = surfaces.planes[surfaces.count], ZERO
        if not _find_surface(scene, search, best, plane):
            return
        wanted = plane.depth + 2.0 * _NEAR * touching(probe, probe) - dot(lift, plane.normal)
        if wanted <= 1e-6 * _NEAR * touching(probe, probe):  # it is clear of that one already
            return
        surfaces.count, lift = surfaces.count + 1, lift + plane.normal * wanted


@formula
def _exit_cylinder_or_cone(proxy: ConvexProxy, gap: Gap) -> None:
    """The way out of a cylinder or cone from the frame's origin, which a polytope only comes near."""
    point, up, cone = proxy.axes * -proxy.position, Vec(0.0, 1.0, 0.0), proxy.kind == CONE
    radius, half_height = proxy.half.x, proxy.half.y
    side = unit(radial(point) + up * select(cone, 0.5 * radius / half_height, 0.0))
    end = select(cone | (point.y < 0.0), -up, up)
    by_side = dot(side, point - radial(point) * radius + up * half_height)
    by_end = dot(end, point) - half_height
    gap.distance, normal = select(by_side > by_end, (by_side, side), (by_end, end))
    gap.normal = outward(proxy, normal)
    gap.point = gap.normal * -gap.distance


@subroutine
def _approach(shape_table: ShapeTable, search: Search, best: Best, depth_in_widths: float) -> None:
    """Improve `best` by the entered body's children; if a depth is given, only by those sunk that deep."""
    gap, proxy, probe = local(Gap), search.proxy, search.probe
    gap.approximate = False
    while next_child(shape_table, search):
        closest(shape_table, proxy, probe, ZERO, max(best.distance, 0.0) + touching(proxy, probe), gap)
        if search.nearest and gap.distance < 0.0 and proxy.kind & (CYLINDER | CONE):
            _exit_cylinder_or_cone(proxy, gap)
        shallow = -gap.distance < 2.0 * depth_in_widths * min(proxy.inner, probe.inner)
        if depth_in_widths > 0.0 and (shallow or shape_table.children[proxy.child].one_way):
            continue
        if gap.witnessed and improves(best, search, gap.distance):
            keep(best, search, gap.distance, gap.point, gap.normal)
            if search.nearest:
                search.limit = max(gap.distance, 0.0) * max(gap.distance, 0.0)


@inline
def _list(scene: Scene, count: int, best: Best, probe_row: int) -> int:
    if best.row < 0:
        return count
    if count < len(scene.found):
        report(scene, count, best)
        scene.found[count].probe_row = probe_row
    return count + 1


@inline
def _find_deep(scene: Scene, search: Search, best: Best, depth_in_widths: float) -> int:
    """Each solid child of each of `probe_rows` in turn is the probe."""
    bodies, shape_table, count = scene.bodies, scene.bodies.shape_table, 0
    for place in range(len(scene.probe_rows)):
        row = scene.probe_rows[place]
        packed = shape_table.colliders[bodies.collider[row]]
        search.origin, search.probe.origin, search.probe.rotation = (
            bodies.position[row],
            ZERO,
            bodies.rotation[row],
        )
        for number in range(packed.first, packed.first + packed.count):
            child = shape_table.children[number]
            if child.sensor or child.one_way or child.kind & (PLANE | TRIANGULATED):
                continue
            load_child(shape_table, number, search.probe)
            search.layers, search.own_layers = child.collides_with, child.layer
            start_bodies(search)
            while enter_next_body(scene, search):
                seen_from_there = search.row < row and kind_of(bodies, search.row) == DYNAMIC
                if search.row != row and not (seen_from_there or is_excluded(bodies, row, search.row)):
                    start_best(best, 0.0)
                    _approach(shape_table, search, best, depth_in_widths)
                    count = _list(scene, count, best, row)
    return count


@formula
def _set_probe(search: Search, query: ShapeQuery, axes: Mat) -> None:
    probe = search.probe
    for name in ("kind", "shape", "half", "rounding", "inner", "outer"):
        setattr(probe, name, getattr(query, name))
    probe.axes, probe.position, probe.origin, probe.pivot = axes, ZERO, ZERO, ZERO


@kernel
def run_shape_query(
    query: ShapeQuery,
    how: int,
    origin: Vec,
    rotation: Quat,
    direction: Vec,
    limit: float,
    layers: int,
    sensors: bool,
) -> int:
    """Returns the number of answers. One kernel serves them all, so that GJK is compiled once.

    `limit` is how far to cast or to look around; for DEEP, the depth in widths of the thinner proxy.
    """
    scene, search, best, count = query.scene, local(Search), local(Best), 0
    _set_probe(search, query, matrix(conjugate(rotation)))
    search.origin, search.direction, search.limit, search.margin = origin, direction, limit, _MAX_NEAR
    search.layers, search.own_layers, search.sensors, search.nearest = layers, 0, sensors, how == NEAREST
    if how == DEEP:
        return _find_deep(scene, search, best, limit)
    if how == CAST:
        _cast(scene, search, best)
        return _list(scene, 0, best, 0)
    search.limit, search.margin = (limit * limit, 0.0) if how == NEAREST else (0.0, limit + _MAX_NEAR)
    start_best(best, limit)
    start_bodies(search)
    while enter_next_body(scene, search):
        _approach(scene.bodies.shape_table, search, best, 0.0)
        if how == AROUND:
            count = _list(scene, count, best, 0)
            start_best(best, limit)
    return _list(scene, count, best, 0)
