from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Plane, Sphere

CONVEX = ("sphere", "capsule", "box", "cylinder", "cone", "hull")
PAIRS = [*combinations_with_replacement(CONVEX, 2), *(("triangle", kind) for kind in CONVEX)]
CUBE = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5


def random_pair(narrow, kinds, rng):
    size = 10 ** rng.uniform(-2, 2)
    turns = Rotation.random(2, rng=rng)
    if rng.random() < 0.3:  # parallel faces and edges are the degenerate cases
        turns = Rotation.from_euler("xyz", rng.integers(0, 4, (2, 3)) * np.pi / 2)
    places = size * rng.uniform(-0.5, 0.5, (2, 3))
    bodies = [
        narrow.Body(narrow.shape(k, rng, size), p, t) for k, p, t in zip(kinds, places, turns, strict=True)
    ]
    return size, *(bodies if rng.random() < 0.5 else bodies[::-1])


def outside(body, point, directions):
    return (directions @ point - body.height(directions)).max()


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_distance_and_depth_are_the_best_along_any_direction(narrow, kinds):
    rng = np.random.default_rng(PAIRS.index(kinds))
    directions = Rotation.random(500, rng=rng).apply((1, 0, 0))
    for _ in range(25):
        size, a, b = random_pair(narrow, kinds, rng)
        distance, normal, point = narrow.gap(a, b)
        assert narrow.separation(a, b, normal) == pytest.approx(distance, abs=1e-6 * size)
        assert distance > narrow.best_separation(a, b, rng) - 1e-4 * size
        assert outside(a, point, directions) < 2e-3 * size
        assert outside(b, point + normal * distance, directions) < 2e-3 * size


@pytest.mark.parametrize("other", ["cylinder", "box"])
def test_a_cylinder_that_nearly_touches_has_the_best_normal(narrow, other):
    rng = np.random.default_rng(7)
    for _ in range(200):
        size, a, b = random_pair(narrow, ("cylinder", other), rng)
        b.position += size * rng.uniform(-1, 1, 3)  # so that rims meet too
        distance, normal, _ = narrow.gap(a, b)
        b.position += normal * (size * rng.choice([2e-3, 1e-5, -1e-5, -2e-3]) - distance)
        best = narrow.best_separation(a, b, rng)
        (manifold,) = narrow.collide(a, b, margin=0.01 * size)
        assert manifold.separations.min() == pytest.approx(narrow.gap(a, b)[0], abs=3e-4 * size)
        assert narrow.separation(a, b, manifold.normal) > best - 3e-4 * size


def test_depth_of_hulls_is_that_of_their_minkowski_difference(narrow):
    rng = np.random.default_rng(0)
    for _ in range(40):
        a, b = (
            narrow.Body(narrow.shape("hull", rng), rng.uniform(-0.1, 0.1, 3), t)
            for t in Rotation.random(2, rng=rng)
        )
        on_a, on_b = (body.rotation.apply(body.shape.vertices.copy()) + body.position for body in (a, b))
        planes = ConvexHull((on_b[:, None] - on_a).reshape(-1, 3)).equations
        assert narrow.gap(a, b)[0] == pytest.approx(planes[:, 3].max(), abs=1e-8)


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_a_manifold_reaches_the_true_depth_with_points_on_both_solids(narrow, kinds):
    rng = np.random.default_rng(PAIRS.index(kinds))
    directions = Rotation.random(500, rng=rng).apply((1, 0, 0))
    for _ in range(40):
        size, a, b = random_pair(narrow, kinds, rng)
        distance, normal, _ = narrow.gap(a, b)
        b.position += normal * (size * rng.choice([0, -1e-5, -1e-3, -5e-3]) - distance)
        distance = narrow.gap(a, b)[0]
        (manifold,) = narrow.collide(a, b, margin=0.01 * size)
        assert manifold.separations.min() == pytest.approx(distance, abs=6e-4 * size)
        assert narrow.separation(a, b, manifold.normal) == pytest.approx(distance, abs=6e-4 * size)
        assert np.allclose(
            (manifold.on_b - manifold.on_a) @ manifold.normal, manifold.separations, atol=1e-9 * size
        )
        assert max(outside(a, point, directions) for point in manifold.on_a) < 2e-3 * size
        assert max(outside(b, point, directions) for point in manifold.on_b) < 2e-3 * size
        b.position += normal * size * 0.05
        assert not narrow.collide(a, b, margin=0.01 * size)
        assert 0 <= narrow.bench.manifolds[0]["clearance"] <= narrow.gap(a, b)[0] + 1e-9 * size


@pytest.mark.parametrize("kind", CONVEX)
def test_every_shape_meets_a_plane_at_its_lowest_point(narrow, kind):
    rng = np.random.default_rng(1)
    for tilt, turn in zip(*(Rotation.random(20, rng=rng) for _ in range(2)), strict=True):
        up, body = tilt.apply((0, 1, 0)), narrow.Body(narrow.shape(kind, rng), rng.uniform(-50, 50, 3), turn)
        body.position += up * (body.height(-up) - 0.002)
        plane = narrow.Body(Plane(), rotation=tilt)
        for pair, normal in (((plane, body), up), ((body, plane), -up)):
            (manifold,) = narrow.collide(*pair)
            assert np.allclose(manifold.normal, normal)
            assert manifold.separations.min() == pytest.approx(-0.002, abs=1e-9)


@pytest.mark.parametrize("shape", [Box(1), Hull(CUBE)], ids=["box", "hull"])
@pytest.mark.parametrize("far", [0, 1e6])
@pytest.mark.parametrize("sunk", [0, 1e-3])
def test_aligned_cubes_touch_at_four_clean_corners(narrow, shape, far, sunk):
    (manifold,) = narrow.collide(narrow.Body(shape, (far, 0, far)), narrow.Body(shape, (far, 1 - sunk, far)))
    assert np.allclose(manifold.normal, (0, 1, 0), atol=1e-12)
    assert sorted(map(tuple, (manifold.on_a - (far, 0, far)).round(9))) == sorted(
        map(tuple, CUBE[CUBE[:, 1] > 0])
    )
    assert np.allclose(manifold.separations, -sunk, atol=1e-12)


@pytest.mark.parametrize(
    "floor", [Box((30, 1, 30)), Cylinder(15, 1), Hull(CUBE, scale=(30, 1, 30))], ids=repr
)
@pytest.mark.parametrize(
    ("shape", "degrees", "count"),
    [
        (Cylinder(0.5, 1), 0, 4),
        (Cone(0.6, 1), 0, 4),
        (Cylinder(0.5, 1), 90, 2),
        (Capsule(0.5, 2), 90, 2),
        (Sphere(0.5), 0, 1),
    ],
)
def test_round_shapes_are_held_squarely_under_their_centre_even_near_a_rim(
    narrow, floor, shape, degrees, count
):
    for angle in np.linspace(0, 6, 7):
        at = (14 * np.cos(angle), 0.9999, 14 * np.sin(angle))
        body = narrow.Body(
            shape, at, Rotation.from_euler("yzy", (50 * angle, degrees, -57.3 * angle + 90), degrees=True)
        )
        (manifold,) = narrow.collide(narrow.Body(floor), body)
        assert len(manifold.separations) == count
        assert np.allclose(manifold.normal, (0, 1, 0), atol=1e-9)
        assert np.allclose(manifold.on_b.mean(axis=0), (at[0], 0.4999, at[2]), atol=1e-6)


@pytest.mark.parametrize("kind", CONVEX)
def test_shapes_in_the_very_same_place_are_pushed_apart(narrow, kind):
    body = narrow.Body(narrow.shape(kind, np.random.default_rng(0)))
    (manifold,) = narrow.collide(body, body)
    assert np.linalg.norm(manifold.normal) == pytest.approx(1)
    assert manifold.separations.min() == pytest.approx(
        narrow.separation(body, body, manifold.normal), abs=1e-3
    )
