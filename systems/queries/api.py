"""The queries as users call them.

All take the same filters. `layers` names the layers to look at, None being all. `exclude` is an entity or
several to pass over. Sensors count only with `sensors=True`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...ecs import App, Entity, Plugin, RigidBody, World
from ...ecs.body.dynamics import DYNAMIC
from ...geometry import Heightfield, Mesh, Plane, Shape
from ...geometry.values.validation import Floats, positive, unit_quaternion
from ...kernels import select
from ...kernels.vectors import IDENTITY, ZERO, Quat, Vec, as_array, rotate, unit, vec
from ..colliders.aabb_tree_building import build_tree
from ..colliders.kinds import SPHERE
from ..state.simulation import simulation_of
from . import arguments as checked
from .arguments import Excluded, Layers
from .rays import trace_rays, trace_through
from .scene import Scene, present_scene, refresh_scene
from .shape_casts import AROUND, CAST, DEEP, NEAREST, ShapeQuery, run_shape_query

_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_SAME_DISTANCE = 1e-9  # as a share of it
_PROBES_AT_ONCE = 4  # few enough that a heap of bodies in one place is noticed after little work


@dataclass(frozen=True, eq=False, slots=True)
class Hit:
    """A point on a collider. `part` is a place in its `parts`, and `normal` points out of its surface."""

    entity: Entity
    """What was hit."""
    part: int
    """The index of the part of its collider."""
    point: Floats
    """Where, in the world."""
    normal: Floats
    """The unit normal of the surface there."""
    distance: float
    """From the start of the query, in m."""
    triangle: int = -1
    """Its index in the `triangles` of that part's shape, or −1."""
    material: str | None = None
    """The name of the material there, if it has one."""


@dataclass(frozen=True, eq=False)
class Hits:
    """Arrays with a row for each ray. A miss has an infinite distance, part −1, id 0 and NaN vectors.

    `hits[i]` is ray i's `Hit`, or None.
    """

    hit: NDArray[np.bool_]
    """Whether each ray hit anything."""
    part: NDArray[np.int64]
    """The index of the collider's part that each hit."""
    point: Floats
    """Where each hit, in the world."""
    normal: Floats
    """The unit normal of the surface there."""
    distance: Floats
    """Along each ray, in m."""
    ids: NDArray[np.int64]
    """The `id` of the entity that each hit."""
    triangle: NDArray[np.int64]
    """The index of the triangle that each hit, or −1."""
    _world: World = field(repr=False)
    _materials: NDArray[np.int64] = field(repr=False)
    _material_names: dict[int, str] = field(repr=False)

    @property
    def material(self) -> NDArray[np.object_]:
        """The name of the material that each hit, or None."""
        keys, which = np.unique(self._materials, return_inverse=True)
        return np.array([self._material_names.get(key) for key in keys.tolist()], object)[which]

    def __len__(self) -> int:
        """How many rays were cast."""
        return len(self.hit)

    def __getitem__(self, ray: int) -> Hit | None:
        """One ray's `Hit`, or None if it missed."""
        if not self.hit[ray]:
            return None
        entity = Entity(self._world, self.ids.item(ray))
        surface = self.triangle.item(ray), self._material_names.get(self._materials.item(ray))
        return Hit(
            entity, self.part.item(ray), self.point[ray], self.normal[ray], self.distance.item(ray), *surface
        )


class Overlap(NamedTuple):
    """Two bodies, and how deep one is in the other, in m."""

    a: Entity
    """One of the two entities."""
    b: Entity
    """The other."""
    depth: float
    """How far they penetrate, in m."""


def _hit(world: World, found: Any) -> Hit | None:
    row, part, distance, point, normal, _, triangle, material = found.item()
    if row < 0:
        return None
    name = simulation_of(world).bodies.shape_table.material_names[material] if material else None
    return Hit(world.storage.entity_at(row), part, point.copy(), normal.copy(), distance, triangle, name)


def _without(
    world: World, scene: Scene, exclude: Excluded, kernel: Callable[..., Any], *arguments: Any
) -> Any:
    if type(exclude) is tuple and not exclude:
        return kernel(*arguments)
    listed = checked.excluded_rows(world, exclude)
    rows = listed[0] if len(listed) == 1 else listed  # NumPy is far quicker with one index than with a list
    scene.excluded[rows] = True
    try:
        return kernel(*arguments)
    finally:
        scene.excluded[rows] = False


def cast_ray(
    world: World,
    origin: ArrayLike,
    direction: ArrayLike,
    *,
    max_distance: float = math.inf,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> Hit | None:
    """The first surface that a ray enters from outside. So it passes out of a shape that it starts in."""
    scene = present_scene(world)
    ray = (
        checked.point("origin", origin),
        checked.unit_direction("direction", checked.point("direction", direction)),
    )
    limit, mask = checked.distance("max_distance", max_distance), checked.layer_mask(scene, layers)
    _without(world, scene, exclude, trace_rays, scene, *ray, limit, mask, bool(sensors))
    return _hit(world, scene.found[0])


def cast_ray_all(
    world: World,
    origin: ArrayLike,
    direction: ArrayLike,
    *,
    max_distance: float = math.inf,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> list[Hit]:
    """Every surface that a ray enters from outside, the nearest first."""
    scene, exclude = present_scene(world), checked.reusable(exclude)
    arguments = (
        scene,
        checked.point("origin", origin),
        checked.unit_direction("direction", checked.point("direction", direction)),
        checked.distance("max_distance", max_distance),
        checked.layer_mask(scene, layers),
        bool(sensors),
    )
    while (count := _without(world, scene, exclude, trace_through, *arguments)) > len(scene.found):
        scene.reserve(count, "found")
    found = np.sort(scene.found[:count], order=["distance", "row", "part", "triangle"])
    hits, last = [], {}
    for hit in filter(None, (_hit(world, each) for each in found)):
        # A ray through an edge enters both of its triangles.
        if hit.distance > last.get((hit.entity, hit.part), -1.0) * (1.0 + _SAME_DISTANCE):
            hits.append(hit)
        last[hit.entity, hit.part] = hit.distance
    return hits


def cast_rays(
    world: World,
    origins: ArrayLike,
    directions: ArrayLike,
    *,
    max_distance: ArrayLike = math.inf,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> Hits:
    """`cast_ray` for (n, 3) arrays. One origin, direction or distance may stand for all."""
    scene = present_scene(world)
    origins, directions = checked.points("origins", origins), checked.points("directions", directions)
    directions = as_array(checked.unit_direction("each direction", vec(directions)))
    limits = checked.distances("max_distance", max_distance)
    counts = {*origins.shape[:-1], *directions.shape[:-1], *limits.shape} or {1}
    if len(counts) > 1:
        raise ValueError(
            f"origins, directions and max_distance are for different numbers of rays: {sorted(counts)}"
        )
    (count,) = counts
    scene.origins = np.ascontiguousarray(np.broadcast_to(origins, (count, 3)))
    scene.directions = np.ascontiguousarray(np.broadcast_to(directions, (count, 3)))
    scene.limits = np.ascontiguousarray(np.broadcast_to(limits, count))
    scene.reserve(count, "found")
    mask = checked.layer_mask(scene, layers)
    _without(world, scene, exclude, trace_rays, scene, ZERO, ZERO, 0.0, mask, bool(sensors))
    found = scene.found[:count]
    hit, ids = found["row"] >= 0, np.zeros(count, np.int64)
    ids[hit] = world.storage.slots.ids[found["row"][hit]]
    point, normal = (np.where(hit[:, None], found[name], np.nan) for name in ("point", "normal"))
    part, triangle, material = (found[name].copy() for name in ("part", "triangle", "material"))
    distance, names = np.where(hit, found["distance"], np.inf), scene.bodies.shape_table.material_names
    return Hits(hit, part, point, normal, distance, ids, triangle, world, material, names)


def _new_query(world: World) -> ShapeQuery:
    return ShapeQuery(scene=present_scene(world), _geometry=None)


def _run_query(
    world: World,
    how: int,
    probe: tuple[Shape, Any, Any] | Vec,
    limit: float,
    filters: tuple[Layers, Excluded, bool] = (None, (), False),
    direction: Vec = ZERO,
) -> np.ndarray:
    """The answers, by slot. The probe is a point, or a shape with its position and rotation."""
    scene, query = present_scene(world), world.storage.scratch(_new_query)
    if isinstance(probe, Vec):
        origin, rotation, query._geometry = probe, IDENTITY, None
        query.kind, query.half, query.rounding, query.inner, query.outer = (
            SPHERE,
            ZERO,
            0.0,
            1.0,
            0.0,
        )  # type: ignore[assignment]
    else:
        if not isinstance(probe[0], Shape) or isinstance(probe[0], Plane | Mesh | Heightfield):
            raise ValueError(
                f"shape must be bounded and convex, such as a Sphere, Box or Hull, not {probe[0]!r}"
            )
        geometry = scene.bodies.shape_table.geometry(probe[0])
        rotation = IDENTITY if probe[2] is _UNTURNED else Quat(*unit_quaternion(probe[2]))
        origin = checked.point("position", probe[1]) + rotate(rotation, geometry.middle)
        if geometry is not query._geometry:
            query._geometry = geometry
            query.kind, query.shape, query.half = geometry.kind, geometry.row, Vec(*geometry.half)
            query.rounding, query.inner, query.outer = geometry.rounding, geometry.inner, geometry.outer
    layers, exclude, sensors = filters
    exclude = checked.reusable(exclude)
    arguments = (
        query,
        how,
        origin,
        rotation,
        direction,
        limit,
        checked.layer_mask(scene, layers),
        bool(sensors),
    )
    while (count := _without(world, scene, exclude, run_shape_query, *arguments)) > len(scene.found):
        scene.reserve(count, "found")
    found = scene.found[:count]
    return found[np.argsort(found["row"], kind="stable")] if count > 1 else found


def cast_shape(
    world: World,
    shape: Shape,
    position: ArrayLike,
    direction: ArrayLike,
    *,
    rotation: ArrayLike = _UNTURNED,
    max_distance: float = math.inf,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> Hit | None:
    """The first thing that a convex shape meets as it moves without turning. `distance` is how far it gets.

    What it touches or overlaps at the start stops it at distance 0, unless it is moving along or out of that.
    """
    heading = checked.unit_direction("direction", checked.point("direction", direction))
    limit = checked.distance("max_distance", max_distance)
    found = _run_query(world, CAST, (shape, position, rotation), limit, (layers, exclude, sensors), heading)
    return _hit(world, found[0]) if len(found) else None


def overlapping(
    world: World,
    shape: Shape,
    position: ArrayLike,
    *,
    rotation: ArrayLike = _UNTURNED,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> list[Entity]:
    """The entities that a convex shape touches or overlaps, in the order of their slots."""
    found = _run_query(world, AROUND, (shape, position, rotation), 0.0, (layers, exclude, sensors))
    return [world.storage.entity_at(row) for row in found["row"].tolist()]


def closest_point(
    world: World,
    point: ArrayLike,
    *,
    max_distance: float = math.inf,
    layers: Layers = None,
    exclude: Excluded = (),
    sensors: bool = False,
) -> Hit | None:
    """The nearest point of any collider's surface. Inside a convex shape, its distance is negative."""
    limit = checked.distance("max_distance", max_distance)
    found = _run_query(world, NEAREST, checked.point("point", point), limit, (layers, exclude, sensors))
    return _hit(world, found[0]) if len(found) else None


def explode(
    world: World,
    center: ArrayLike,
    *,
    radius: float,
    impulse: float | None = None,
    speed: float | None = None,
    layers: Layers = None,
    exclude: Excluded = (),
) -> list[Entity]:
    """Push the dynamic bodies within `radius` away from a point, and return them.

    Give an `impulse` in N·s, or a `speed` in m/s to throw light and heavy bodies alike; a negative one pulls.
    It acts at each body's nearest point, and falls linearly from the centre to nothing at the radius.
    """
    if (impulse is None) == (speed is None):
        raise ValueError("give either impulse or speed")
    strength = checked.number("impulse", impulse) if speed is None else checked.number("speed", speed)
    origin, radius = checked.point("center", center), positive("radius", radius)
    found = _run_query(world, AROUND, origin, radius, (layers, exclude, False))
    store = world.storage.store(RigidBody)
    rows = found["row"]
    found = found[
        store.present[rows] & (store.columns["kind"][rows] == DYNAMIC) & (found["distance"] < radius)
    ]
    if not len(found):
        return []
    rows = np.ascontiguousarray(found["row"])
    bodies: RigidBody = store.view_of_many(
        rows, world.storage.slots.ids[rows], world.storage.slots.births[rows]
    )
    # A body that holds the centre has no near side: it is pushed through its centre of mass.
    outside, middle = found["distance"] > 0.0, vec(bodies.world_center)
    away = select(outside, -vec(found["normal"]), unit(middle - origin))
    sizes = strength * (1.0 - np.maximum(found["distance"], 0.0) / radius)
    sizes = sizes if speed is None else sizes * store.columns["_mass"][rows]
    bodies.apply_impulse(as_array(away * sizes), at=as_array(select(outside, vec(found["point"]), middle)))
    return [world.storage.entity_at(row) for row in rows.tolist()]


def deep_overlaps(world: World, *, share: float = 0.25, at_most: int = 1000) -> list[Overlap]:
    """Pairs that would collide, and overlap by at least this share of the thinner one's width.

    The solver throws such bodies apart, so in a level that has just been loaded they are usually mistakes.
    The search stops at `at_most` pairs, as n bodies in one place make n²/2 of them.
    """
    scene, bodies = present_scene(world), world.storage.store(RigidBody)
    share, at_most = positive("share", share), int(positive("at_most", at_most))
    dynamic = bodies.present & (bodies.columns["kind"] == DYNAMIC) & (scene.seen["collider"] != 0)
    probe_rows, depths = np.flatnonzero(dynamic).astype(np.int32), {}
    for start in range(0, len(probe_rows), _PROBES_AT_ONCE):
        scene.probe_rows = probe_rows[start : start + _PROBES_AT_ONCE]
        found = _run_query(world, DEEP, ZERO, share)
        for a, b, gap in zip(
            *(found[name].tolist() for name in ("probe_row", "row", "distance")), strict=True
        ):
            pair = min(a, b), max(a, b)
            depths[pair] = max(depths.get(pair, 0.0), -gap)
        if len(depths) >= at_most:
            break
    pairs = sorted(depths)[:at_most]
    return [Overlap(world.storage.entity_at(a), world.storage.entity_at(b), depths[a, b]) for a, b in pairs]


class QueryPlugin(Plugin):
    def build(self, app: App) -> None:
        # Nothing tells in advance that a game will ask, so the first tick does not load these.
        app.use_kernels(
            refresh_scene, build_tree, trace_rays, trace_through, run_shape_query, when=lambda _: False
        )
