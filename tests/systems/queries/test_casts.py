"""Every query against every shape, checked by membership tests and support functions written here."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.ecs import App, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Plane, Sphere
from polhode.systems import (
    Collider,
    Part,
    PhysicsPlugin,
    cast_ray,
    cast_rays,
    cast_shape,
    closest_point,
    overlapping,
)

HULL = Hull(np.random.default_rng(0).normal(size=(14, 3)) * 0.5 + (0.2, 0, 0))
CONVEX = [Sphere(0.7), Box((1.5, 0.6, 1)), Capsule(0.4, 1.8), Cylinder(0.6, 1.2), Cone(0.7, 1.5), HULL]
TARGETS = [*CONVEX, Mesh(HULL.vertices, HULL.triangles), Plane()]
FACES = ConvexHull(HULL.vertices).equations


def name(shape):
    return type(shape).__name__


class Posed:
    def __init__(self, shape, position, rotation):
        self.shape, self.position, self.rotation = shape, np.array(position, float), rotation

    def outside(self, points):
        """Positive outside and negative inside; near the surface, about the distance to it."""
        p, s = self.rotation.inv().apply(np.atleast_2d(points) - self.position), self.shape
        across, y = np.hypot(p[:, 0], p[:, 2]), p[:, 1]
        match s:
            case Sphere():
                return np.hypot(across, y) - s.radius
            case Box():
                return (abs(p) - np.divide(s.size, 2)).max(1)
            case Capsule():
                return np.hypot(across, np.maximum(abs(y) - s.height / 2 + s.radius, 0)) - s.radius
            case Cylinder():
                return np.maximum(across - s.radius, abs(y) - s.height / 2)
            case Cone():
                side = (across * s.height + (y - s.height / 2) * s.radius) / np.hypot(s.radius, s.height)
                return np.maximum(side, -y - s.height / 2)
            case Plane():
                return y
        return (p @ FACES[:, :3].T + FACES[:, 3]).max(1)

    def reach(self, directions):
        """How far the shape extends along each unit vector."""
        directions = np.atleast_2d(directions)
        d, s = self.rotation.inv().apply(directions), self.shape
        across, y = np.hypot(d[:, 0], d[:, 2]), d[:, 1]
        match s:
            case Sphere():
                own = s.radius
            case Box():
                own = abs(d) @ s.size / 2
            case Capsule():
                own = s.radius + abs(y) * (s.height / 2 - s.radius)
            case Cylinder():
                own = across * s.radius + abs(y) * s.height / 2
            case Cone():
                own = np.maximum(y * s.height / 2, across * s.radius - y * s.height / 2)
            case Plane():
                own = np.where(y > 1 - 1e-12, 0, np.inf)
            case _:
                own = (d @ HULL.vertices.T).max(1)
        return own + directions @ self.position


def world_with(shape, rng):
    """The shape is turned and moved both within its entity and with it."""
    body, part, position, offset = *Rotation.random(2, rng=rng), *rng.normal(size=(2, 3))
    world = App(PhysicsPlugin()).world
    parts = [Part(Sphere(1), sensor=True), Part(shape, position=offset, rotation=part.as_quat())]
    world.spawn(Transform(position, body.as_quat()), Collider(parts))
    return world, Posed(shape, position + body.apply(offset), body * part)


def units(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("shape", TARGETS, ids=name)
def test_rays_enter_where_marching_does(shape):
    rng = np.random.default_rng(1)
    world, target = world_with(shape, rng)
    origins = target.position + rng.normal(size=(300, 3)) * rng.choice([0.3, 1.5], (300, 1))
    directions = units(target.position + rng.normal(size=(300, 3)) * 0.5 - origins)
    directions[:60] = target.rotation.apply(np.tile([*np.eye(3), *-np.eye(3)], (10, 1)))
    hits, steps = cast_rays(world, origins, directions, max_distance=6), np.linspace(0, 6, 601)
    marched = origins[:, None] + directions[:, None] * steps[:, None]
    inside = target.outside(marched.reshape(-1, 3)).reshape(300, -1) < 0
    assert inside[:, 0].any() and not hits.hit[inside[:, 0]].any()
    assert not (inside & ~inside[:, :1] & (steps < hits.distance[:, None])).any()
    met, normals, points = hits.hit, hits.normal[hits.hit], hits.point[hits.hit]
    assert met.sum() > 40 and (hits.part[met] == 1).all()
    assert np.allclose(points, origins[met] + directions[met] * hits.distance[met, None], atol=1e-12)
    assert abs(target.outside(points)).max() < 1e-9
    assert np.allclose(target.reach(normals), (normals * points).sum(1), atol=1e-9)
    assert ((normals * directions[met]).sum(1) < 0).all()


@pytest.mark.parametrize("shape", TARGETS[:-1], ids=name)
def test_rays_along_the_axes_from_far_away(shape):
    world, target = App(PhysicsPlugin()).world, Posed(shape, (0, 0, 0), Rotation.identity())
    world.spawn(Collider(shape))
    for axis in (*np.eye(3), *-np.eye(3)):
        hit = cast_ray(world, axis * 1e6, -axis)
        assert abs(target.outside(hit.point)) < 1e-8
        assert target.outside(hit.point + axis * 1e-3) > 0
        assert np.linalg.norm(hit.normal) == pytest.approx(1) and hit.normal @ axis > 0


@pytest.mark.parametrize("shape", TARGETS, ids=name)
@pytest.mark.parametrize("probe", CONVEX, ids=name)
def test_casts_stop_at_the_first_touch(probe, shape):
    rng = np.random.default_rng(2)
    world, target = world_with(shape, rng)
    met, angles = 0, np.linspace(0, 2 * np.pi, 2000)[:, None]
    for rotation in Rotation.random(12, rng=rng):
        start = target.position + target.rotation.apply(units(rng.normal(size=3) * 0.3 + (0, 1, 0)) * 6)
        direction = units(target.position + rng.normal(size=3) * 0.9 - start)
        hit = cast_shape(world, probe, start, direction, rotation=rotation.as_quat())
        if hit is None:  # then a plane along the path must part them
            u = units(np.cross(direction, (1, 2, 3)))
            normals = u * np.cos(angles) + np.cross(direction, u) * np.sin(angles)
            assert (target.reach(normals) + Posed(probe, start, rotation).reach(-normals)).min() < 2e-3
            continue
        met += 1
        stopped = Posed(probe, start + direction * hit.distance, rotation)
        # They share the point, and a plane that the probe was still approaching parts them.
        assert abs(target.outside(hit.point)) < 1e-5 and abs(stopped.outside(hit.point)) < 1e-5
        assert abs(target.reach(hit.normal) + stopped.reach(-hit.normal)) < 1e-5
        assert hit.normal @ direction < 0
        turned = {"rotation": rotation.as_quat()}
        assert cast_shape(world, probe, start, direction, max_distance=hit.distance - 1e-3, **turned) is None
        assert not overlapping(world, probe, stopped.position + hit.normal * 1e-3, **turned)
        assert overlapping(world, probe, stopped.position + direction * 1e-3, **turned)
    assert met >= 4


@pytest.mark.parametrize("shape", TARGETS, ids=name)
def test_closest_points(shape):
    rng = np.random.default_rng(3)
    world, target = world_with(shape, rng)
    for point in target.position + rng.normal(size=(40, 3)) * rng.choice([0.2, 3], (40, 1)):
        hit, outside = closest_point(world, point), target.outside(point)[0]
        assert abs(target.outside(hit.point)) < 1e-4
        assert np.allclose(hit.point + hit.normal * hit.distance, point, atol=1e-4)
        if outside > 0:
            assert hit.normal @ point - target.reach(hit.normal) == pytest.approx(hit.distance, abs=1e-7)
            assert closest_point(world, point, max_distance=hit.distance * 0.999) is None
        else:
            assert hit.distance == pytest.approx(-outside if isinstance(shape, Mesh) else outside, abs=1e-4)


def test_trees_give_what_asking_each_triangle_and_body_gives():
    rng = np.random.default_rng(4)
    field = Heightfield(rng.random((6, 6)), 10)
    loose = [Part(CONVEX[i % 6], position=rng.normal(size=3) * (3, 1, 3)) for i in range(20)]
    whole, apart = App(PhysicsPlugin()).world, App(PhysicsPlugin()).world
    whole.spawn(Collider([Part(field), *loose]))
    parts = [*(Part(Mesh(field.vertices[t], [(0, 1, 2)])) for t in field.triangles), *loose]
    entities = [apart.spawn(Collider(part)) for part in parts]
    questions = (
        lambda world, **only: cast_ray(world, start, direction, **only),
        lambda world, **only: cast_shape(world, CONVEX[3], start, direction, **only),
        lambda world, **only: closest_point(world, start, **only),
    )
    for _ in range(6):
        start = rng.normal(size=3) + np.array([0, 6, 0])
        direction = rng.uniform(-4, 4, 3) * (1, 0, 1) - start
        for ask in questions:
            each = [ask(apart, exclude=entities[:i] + entities[i + 1 :]) for i in range(len(entities))]
            nearest = min(hit.distance for hit in each if hit)
            assert ask(apart).distance == nearest
            assert ask(whole).distance == pytest.approx(nearest, abs=1e-5)


def test_no_ray_slips_between_triangles():
    rng = np.random.default_rng(5)
    field, world = Heightfield(rng.random((20, 20)) * 0.1, 7), App(PhysicsPlugin()).world
    world.spawn(Collider(field))
    corners = field.vertices[field.triangles]
    seams = np.concatenate([field.vertices, (corners[:, 0] + corners[:, 1]) / 2, corners[:, 1:].mean(1)])
    seams = seams[(abs(seams) < 3.4).all(1)]
    for origins in (seams + np.array([0, 9, 0]), np.array([0.3, 20, -1])):
        assert np.allclose(cast_rays(world, origins, seams - origins).point, seams, atol=1e-9)
