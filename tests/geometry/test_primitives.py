"""Every registered primitive's parts, held against each other. A new shape is tested here with no edit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Hull, Plane
from polhode.geometry.shapes.primitive import primitives
from polhode.kernels.vectors import Vec, as_array, vec
from polhode.systems import Collider, PhysicsPlugin, cast_ray

BOUNDED = [it for it in primitives() if it.support]
pytestmark = pytest.mark.parametrize("primitive", BOUNDED, ids=lambda it: it.key)


def example(primitive):
    sizes = iter((0.3, 0.9, 0.5, 0.7, 0.4, 0.6))
    return primitive.shape(
        **{
            name: next(sizes) if it.axes == 1 else [next(sizes) for _ in range(it.axes)]
            for name, it in primitive.dimensions.items()
        }
    )


def directions(count):
    spread = np.random.default_rng(0).normal(size=(count, 3))
    return np.vstack([np.eye(3), -np.eye(3), spread / np.linalg.norm(spread, axis=1, keepdims=True)])


def farthest(primitive, shape, along):
    core = primitive.core(shape)
    return as_array(primitive.support(Vec(*core.half), vec(along))) + core.rounding * along


def test_the_support_function_agrees_with_the_bounds_the_core_and_the_mass(primitive):
    shape, along = example(primitive), directions(3000)
    core, points = primitive.core(shape), farthest(primitive, shape, along)
    assert np.array([points.min(axis=0), points.max(axis=0)]) == pytest.approx(shape.bounds)
    assert shape.bounds[1] == pytest.approx(np.add(core.half, core.rounding))
    assert np.linalg.norm(points, axis=1).max() == pytest.approx(core.outer + core.rounding, rel=0.01)
    widths = ((points - farthest(primitive, shape, -along)) * along).sum(axis=1)
    assert widths.min() == pytest.approx(2 * core.inner, rel=0.02)
    exact, wrapped = shape.mass_properties(), Hull(points[:1000]).mass_properties()
    assert wrapped.volume == pytest.approx(exact.volume, rel=0.03)
    assert wrapped.center_of_mass == pytest.approx(exact.center_of_mass, abs=0.005)
    assert wrapped.principal_moments == pytest.approx(exact.principal_moments, rel=0.05)


def test_a_ray_enters_where_the_normal_supports_the_shape(primitive):
    shape, world = example(primitive), App(PhysicsPlugin()).world
    world.spawn(Collider(shape))
    for along in directions(50):
        hit = cast_ray(world, 3 * along + 0.01, -along)
        height = farthest(primitive, shape, hit.normal[None])[0] @ hit.normal
        assert hit.point @ hit.normal == pytest.approx(height) and np.linalg.norm(
            hit.normal
        ) == pytest.approx(1)
        assert cast_ray(world, (0, 0, 0), along) is None and cast_ray(world, 3 * along, along) is None


@pytest.mark.parametrize("own", [True, False], ids=["as registered", "from the support function"])
def test_its_surfaces_enclose_its_volume(primitive, own):
    shape = example(primitive)
    primitive, volume = (
        primitive if own else replace(primitive, model=None, flow=None),
        shape.mass_properties().volume,
    )
    flow = primitive.flow_of(shape)
    corners = flow.facets * flow.scale
    corners[..., 1] += np.sign(corners[..., 1]) * flow.stretch
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.05)
    model, scale = primitive.model_of(shape, 36)
    drawn = model.vertices[:, :3] * scale[:3] + model.vertices[:, 3:4] * (0, scale[3], 0)
    assert ConvexHull(drawn).volume == pytest.approx(volume, rel=0.03)


def test_it_lands_on_a_floor(primitive):
    shape, app = example(primitive), App(PhysicsPlugin())
    app.world.spawn(Collider(Plane()))
    body = app.world.spawn(Transform((0, 1, 0)), RigidBody(), Collider(shape))
    app.tick(45)
    assert body[Transform].position[1] == pytest.approx(shape.bounds[1, 1], abs=0.005)
