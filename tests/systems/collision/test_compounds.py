"""Meshes and compounds, within one pair."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Mesh, Plane, Sphere
from polhode.systems import Part

CUBE = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
LYING = Rotation.from_euler("x", 90, degrees=True)
SLIDERS = {  # each is 1 tall
    "box": lambda s: (Box(s), None),
    "sphere": lambda s: (Sphere(s / 2), None),
    "hull": lambda s: (Hull(CUBE, scale=s), None),
    "cone": lambda s: (Cone(s / 2, s), None),
    "drum": lambda s: (Cylinder(s / 2, s), None),
    "wheel": lambda s: (Cylinder(s / 2, s), LYING),
    "capsule": lambda s: (Capsule(s / 2, 2 * s), LYING),
    "table": lambda s: (
        [Part(Box((s / 4, s, s / 4)), position=(x * s, 0, z * s)) for x, _, z in CUBE[CUBE[:, 1] > 0]],
        None,
    ),
}
TILES = [Part(Box(1), position=(x, -0.5, z)) for x in range(-6, 7) for z in range(-6, 7)]
FLOORS = {"grid": Heightfield(np.zeros((13, 13)), 12), "tiles": TILES}


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("slider", SLIDERS)
def test_a_flat_floor_pushes_only_straight_up(narrow, floor, slider):
    rng = np.random.default_rng(0)
    ground = narrow.Body(FLOORS[floor])
    for _ in range(60):
        size = 10 ** rng.uniform(-1.3, 0.3)
        shape, pose = SLIDERS[slider](size)
        height = size * rng.choice([0, -1e-4, -4e-3, 1e-4, 0.3])
        x, z = rng.uniform(-1, 1, 2) * rng.choice([1, size / 2]) + rng.choice([0, 0.5])
        turned = Rotation.from_euler("y", rng.choice([0, rng.uniform(0, 7)])) * (pose or Rotation.identity())
        travel = rng.uniform(-1, 1, 3) * 10 ** rng.uniform(-3, 0.3)
        travel[1] = -max(height, 0) * rng.uniform(1.1, 3) - 0.003
        body = narrow.Body(shape, (x, size / 2 + height, z), turned, travel)
        sign = rng.choice([1, -1])
        manifolds = narrow.collide(*(ground, body)[::sign], margin=0.02 * size)
        assert len(manifolds) == 1
        assert np.allclose(manifolds[0].normal, (0, sign, 0), atol=2e-4)
        assert np.allclose(manifolds[0].separations, height, atol=1e-3 * size)


def test_a_lip_still_stops_a_crate(narrow):
    rng = np.random.default_rng(1)
    for _ in range(50):
        lip, gap = rng.uniform(0.01, 0.05), rng.uniform(0, 0.1)
        floor = [
            Part(Box((4, 1, 4)), position=(-2, -0.5, 0)),
            Part(Box((4, 1, 4)), position=(2, lip - 0.5, 0)),
        ]
        crate = narrow.Body(Box(1), (-0.5 - gap, 0.499, 0), travel=(gap + rng.uniform(0.01, 1), -0.003, 0))
        stop, support = sorted(
            narrow.collide(narrow.Body(floor), crate), key=lambda manifold: manifold.normal[1]
        )
        assert np.allclose([stop.normal, support.normal], [(-1, 0, 0), (0, 1, 0)])
        assert np.allclose(stop.separations, gap, atol=1e-4)


@pytest.mark.parametrize("built_of", ["triangles", "parts"])
def test_the_foot_of_a_ramp_lifts_a_crate_instead_of_stopping_it(narrow, built_of):
    rng = np.random.default_rng(2)
    for _ in range(50):
        rise, gap = rng.uniform(0.2, 3), rng.uniform(0, 0.1)
        wedge = Hull([(x, y, z) for x, y in ((0, 0), (4, 0), (4, rise)) for z in (-2, 2)])
        grid = Heightfield([[0, 0, rise]] * 3, (8, 4))
        floor = grid if built_of == "triangles" else [Part(Plane()), Part(wedge)]
        at = (-0.5 - gap, 0.499, rng.uniform(-1, 1))
        crate = narrow.Body(Box(1), at, travel=(gap + rng.uniform(0.01, 1), -0.003, 0))
        ramp, level = sorted(
            narrow.collide(narrow.Body(floor), crate), key=lambda manifold: manifold.normal[1]
        )
        assert np.allclose(
            [ramp.normal, level.normal], [np.array([-rise, 4, 0]) / np.hypot(rise, 4), (0, 1, 0)]
        )


@pytest.mark.parametrize("kind", ["sphere", "capsule", "box", "cylinder", "cone", "hull"])
def test_rough_ground_is_met_at_its_nearest_triangle(narrow, kind):
    rng = np.random.default_rng(3)
    land = Heightfield(rng.uniform(-0.2, 0.2, (5, 5)), 2)
    pose = Rotation.random(rng=rng)
    ground = narrow.Body([Part(land, position=(3, 2, 1), rotation=pose.as_quat())], (-3, -2, -1))
    triangles = [narrow.Body(Mesh(land.vertices[t], [[0, 1, 2]]), rotation=pose) for t in land.triangles]
    for _ in range(4):
        body = narrow.Body(
            narrow.shape(kind, rng),
            pose.apply((*rng.uniform(-0.4, 0.4, 1), 1.2, 0)),
            Rotation.random(rng=rng),
        )
        distance, normal, _ = min(
            (narrow.gap(triangle, body) for triangle in triangles), key=lambda gap: gap[0]
        )
        body.position -= normal * (distance - 1e-4)
        assert min(p.separations.min() for p in narrow.collide(ground, body)) == pytest.approx(1e-4, abs=2e-4)


def test_manifolds_name_their_parts_and_mix_their_materials(narrow):
    floor = [
        Part(Box(2), position=(-1, -1, 0), friction=0.1, restitution=0.7, surface_velocity=(2, 0, 0)),
        Part(Box(2), position=(1, -1, 0), friction=0.9, rolling_friction=0.2),
        Part(Box(2), position=(0, -1, 0), layer="ghost"),
    ]
    log = Part(
        Capsule(0.25, 2), rotation=(0, 0, 1, 1), friction=0.4, restitution=0.3, collides_with=["default"]
    )
    manifolds = narrow.collide(narrow.Body(floor), narrow.Body([log], (0, 0.25, 0), travel=(0, -0.003, 0)))
    left, right = sorted(manifolds, key=lambda manifold: manifold.part_a)
    assert [left.part_a, right.part_a, left.part_b] == [0, 1, 0]
    assert np.allclose([left.friction, left.restitution, left.rolling], [0.2, 0.7, 0])
    assert np.allclose([right.friction, right.restitution, right.rolling], [0.6, 0.3, 0.05])
    assert np.allclose([left.surface_velocity, right.surface_velocity], [(-2, 0, 0), (0, 0, 0)])


def test_a_slab_on_a_fine_mesh_stands_on_its_own_corners(narrow):
    ground = narrow.Body(Heightfield(np.zeros((61, 61)), 3))
    (manifold,) = narrow.collide(ground, narrow.Body(Box((2, 0.2, 2)), (0.013, 0.098, 0.021)))
    assert np.allclose(manifold.normal, (0, 1, 0))
    assert np.allclose(np.abs(manifold.on_b - (0.013, 0.098, 0.021)), (1, 0.1, 1), atol=0.06)


@pytest.mark.parametrize("slider", SLIDERS)
def test_a_body_buried_past_its_middle_is_lifted_out_of_a_heightfield(narrow, slider):
    shape, pose = SLIDERS[slider](1.0)
    for sign in (1, -1):
        pair = narrow.Body(FLOORS["grid"]), narrow.Body(shape, (0.3, -0.2, 0.1), pose)
        deepest = min(narrow.collide(*pair[::sign]), key=lambda manifold: manifold.separations.min())
        assert np.allclose(deepest.normal, (0, sign, 0))
        assert np.allclose(deepest.separations.min(), -0.7)


def test_no_part_of_a_swinging_compound_reaches_a_mesh_unseen(narrow):
    """Culling and each part's own sweep, against its corners' heights all through the tick."""
    rng, met = np.random.default_rng(5), 0
    field = Heightfield(np.zeros((41, 41)), 40)
    ground = narrow.Body(Mesh(field.vertices, field.triangles))
    for _ in range(200):
        hull, arm = Hull(rng.uniform(-1, 1, (8, 3)) * (0.8, 0.2, 0.3)), np.array((rng.uniform(1, 15), 0, 0))
        parts = [Part(hull, position=arm), Part(Sphere(0.1), position=(0, 30, 0))]
        turned = Rotation.from_euler("xy", rng.uniform(-0.7, 0.7, 2))
        motion = rng.normal(size=3) * 0.1, rng.normal(size=3) * 10 ** rng.uniform(-2.5, -1)
        height = rng.uniform(0.01, 0.3) - turned.apply(hull.vertices + arm)[:, 1].min()
        body = narrow.Body(parts, (0, height, 0), turned, *motion)
        poses = [body.at(time) for time in np.linspace(0, 1, 9)]
        lowest = min((pose.rotation.apply(hull.vertices + arm) + pose.position)[:, 1].min() for pose in poses)
        if abs(lowest) > 0.04:
            assert bool(narrow.collide(ground, body)) == (lowest < 0)
            met += lowest < 0
    assert met > 20
