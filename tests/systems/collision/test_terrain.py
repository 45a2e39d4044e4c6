"""Curved ground, in every form that it can take: what pushes, what is lifted out, and what falls asleep."""

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Sphere
from polhode.systems import Collider, Part, PhysicsPlugin, cast_shape, contacts_of

KINDS = ("sphere", "capsule", "box", "cylinder", "cone", "hull", "sledge")
FORMS = ("heightfield", "mesh", "chunks", "prisms", "prism bodies")


def body_of(kind, size, rng):
    runners = [Part(Box(size * np.array((1, 0.3, 0.2))), position=(0, 0, z * size)) for z in (-0.4, 0.4)]
    return {
        "sphere": Sphere(size / 2),
        "capsule": Capsule(size / 4, size),
        "box": Box(size * np.array((1, 0.5, 0.8))),
        "cylinder": Cylinder(size / 2, size / 2),
        "cone": Cone(size / 2, size * 0.6),
        "hull": Hull(size * rng.uniform(-0.5, 0.5, (16, 3)) * (1, 0.6, 1)),
        "sledge": runners,
    }[kind]


def hills(rng, cell, count):
    """Slopes of up to about 12°."""
    x, z = np.meshgrid(*[np.arange(count + 1) * cell] * 2)
    waves = rng.uniform(0.2, 0.6, (2, 2)) / cell
    heights = sum(0.08 / max(a, b) * np.sin(a * x + rng.uniform(0, 7)) * np.cos(b * z) for a, b in waves)
    return Heightfield(heights, count * cell)


def lay(world, form, land, **material):
    points, triangles = land.vertices, land.triangles
    if form in ("heightfield", "mesh"):
        world.spawn(Collider(land if form == "heightfield" else Mesh(points, triangles), **material))
    elif form == "chunks":
        chunk = np.floor(points[triangles].mean(axis=1)[:, ::2] / land.size[0] * 4) @ (1, 10)
        for name in np.unique(chunk):
            world.spawn(Collider(Mesh(points, triangles[chunk == name]), **material))
    else:
        down = np.array((0, land.size[0] / 8, 0))
        prisms = [Part(Hull([*corners, *(corners - down)]), **material) for corners in points[triangles]]
        for parts in [prisms] if form == "prisms" else prisms:
            world.spawn(Collider(parts))


def stray_angles(kind, form, seed):
    """For each loaded contact, how far its normal lies outside those of the facets under the body."""
    rng, app = np.random.default_rng(seed), App(PhysicsPlugin())
    size = 10 ** rng.uniform(-1, 0.3)
    cell = size * 10 ** rng.uniform(-0.3 if "prism" in form else -0.6, 0.5)
    land = hills(rng, cell, 12 if "prism" in form else 32)
    lay(app.world, form, land, friction=rng.choice([0, 0.4]))
    corners = land.vertices[land.triangles]
    facets = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets /= np.linalg.norm(facets, axis=1, keepdims=True)
    low, high, edge = corners.min(axis=1)[:, ::2], corners.max(axis=1)[:, ::2], land.size[0] / 2
    speed, heading = rng.uniform(1, 12) * size**0.5, rng.choice([0, rng.uniform(-0.4, 0.4)])
    start, turn = (
        np.array((size - edge, 9 * size + cell, 0)),
        Rotation.from_euler("y", rng.choice([0, rng.uniform(0, 7)])),
    )
    start[1] -= cast_shape(app.world, Sphere(0.6 * size), start, (0, -1, 0)).distance
    body = app.world.spawn(
        Transform(start, turn.as_quat()),
        RigidBody(velocity=(speed, 0, speed * heading)),
        Collider(body_of(kind, size, rng)),
    )
    for _ in range(100):
        app.tick()
        at = body[Transform].position[::2]
        if np.abs(at).max() > edge - 0.8 * size:
            return
        reach = 0.75 * size + np.linalg.norm(body[RigidBody].velocity) / 60
        near = facets[((low < at + reach) & (high > at - reach)).all(axis=1)]
        for contact in contacts_of(body):
            if contact.force > 0:
                yield np.degrees(nnls(near.T, contact.normal)[1])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_smooth_ground_pushes_only_along_its_own_normals(kind, form):
    seeds = range(1 if "prism" in form else 2)  # hundreds of hulls are slow to make
    angles = [angle for seed in seeds for angle in stray_angles(kind, form, 10 * KINDS.index(kind) + seed)]
    assert len(angles) > 5 and max(angles) < 0.5


@pytest.mark.parametrize("z", np.linspace(-6, 6, 16)[::2])
def test_a_box_glides_over_hills(z):
    x, across = np.meshgrid(np.arange(-32.0, 33), np.arange(-16.0, 17))
    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Heightfield(0.8 * np.sin(x / 4) * np.cos(across / 5), (64, 32)), friction=0))
    start = (-19, 0.8 * np.sin(-19 / 4) * np.cos(z / 5) + 0.3, z)
    box = app.world.spawn(Transform(start), RigidBody(velocity=(7, 0, 0)), Collider(Box((0.8, 0.4, 0.8))))
    app.tick(26)
    while app.world.tick < 300 and abs(box[Transform].position[2]) < 14:
        before = np.array(box[RigidBody].velocity)
        app.tick()
        assert np.linalg.norm((box[RigidBody].velocity - before)[::2]) < 0.3


@pytest.mark.parametrize("form", ["heightfield", "mesh", "chunks", "slab"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_partly_sunk_comes_out_on_top(kind, form):
    rng = np.random.default_rng(KINDS.index(kind))
    for sunk in (0.2, 0.5, 0.7, 0.95):
        app, size, cell = App(PhysicsPlugin()), 10 ** rng.uniform(-1, 0.3), 10 ** rng.uniform(-0.7, 0.7)
        land = Heightfield(np.zeros((17, 17)), 16 * cell * size)
        if form == "slab":
            slab = Hull(np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 1, 0.5), scale=(9, 0.05 * size, 9))
            app.world.spawn(Collider(Mesh(slab.vertices, slab.triangles)))
        else:
            lay(app.world, form, land)
        collider = Collider(body_of(kind, size, rng))
        low, high = collider.parts[0].shape.bounds[:, 1]
        x, z = rng.uniform(-0.3, 0.3, 2) * size
        body = app.world.spawn(
            Transform((x, -low - sunk * (high - low), z)), RigidBody(lock=("rx", "rz")), collider
        )
        heights = []
        for _ in range(60):
            app.tick()
            heights.append(body[Transform].position[1] + low)
        assert abs(heights[-1]) < 0.01 * size and max(heights) < 0.02 * size, (sunk, size, cell)
        assert np.allclose(body[Transform].position[::2], (x, z), atol=0.05 * size), (sunk, size, cell)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "probe", [Box(0.6), Capsule(0.3, 1.8), Sphere(0.2), Cylinder(0.4, 0.3), Cone(0.4, 1)], ids=repr
)
def test_a_cast_slides_along_a_floor_to_the_ramp_at_its_end(form, probe):
    rng, world = np.random.default_rng(0), App(PhysicsPlugin()).world
    lay(world, form, Heightfield(np.tile(0.3 * np.maximum(np.arange(9) - 6, 0), (9, 1)), 8))
    for sunk in (0, 0, 0, 1e-4, 2e-3):
        start, heading = (
            np.array((-3.2, 2, rng.uniform(-1, 1))),
            (1, 0, rng.choice([0, rng.uniform(-0.3, 0.3)])),
        )
        start[1] -= cast_shape(world, probe, start, (0, -1, 0)).distance + sunk
        assert cast_shape(world, probe, start, heading, max_distance=4) is None
        hit = cast_shape(world, probe, start, heading)
        assert 2 - 1e-6 <= hit.point[0] < 2.1
        assert np.allclose(hit.normal, np.array((-0.3, 1, 0)) / np.hypot(0.3, 1), atol=1e-3)


def test_a_cast_along_a_floor_stops_at_a_low_lip():
    world = App(PhysicsPlugin()).world
    for x in range(5):
        world.spawn(Transform((x, -0.5 + 0.005 * (x == 4), 0)), Collider(Box(1)))
    hit = cast_shape(world, Box(0.6), (0, 0.299, 0), (1, 0, 0))
    assert hit.distance == pytest.approx(3.2, abs=1e-5) and np.allclose(hit.normal, (-1, 0, 0))
