import numpy as np
import pytest
from PIL import Image
from scipy.integrate import quad
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.geometry import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Heightfield,
    Hull,
    MassProperties,
    Mesh,
    Plane,
    Sphere,
)
from polhode.geometry.mass.properties import checked_inertia
from polhode.geometry.values.value import value_from_data

CUBE = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5


def same(a, b, tolerance=1e-12):
    assert a.mass == pytest.approx(b.mass, rel=tolerance)
    assert a.center_of_mass == pytest.approx(b.center_of_mass, abs=tolerance)
    assert a.inertia == pytest.approx(b.inertia, abs=tolerance * b.inertia.max())


@pytest.mark.parametrize(
    ("shape", "radius_squared"),
    [
        (Sphere(0.7), lambda y: 0.49 - y * y),
        (Cylinder(0.7, 3), lambda y: 0.49),
        (Cone(0.7, 3), lambda y: (0.7 * (1.5 - y) / 3) ** 2),
        (Capsule(0.7, 3), lambda y: 0.49 - max(abs(y) - 0.8, 0) ** 2),
        (Capsule(0.7, 1.4), lambda y: 0.49 - y * y),
    ],
)
def test_round_shapes_weigh_what_their_slices_do(shape, radius_squared):
    def total(per_kilogram):
        def disc(y):
            return 30 * np.pi * radius_squared(y) * per_kilogram(y)

        return quad(disc, *shape.bounds[:, 1], points=(-0.8, 0.8))[0]

    mass = total(lambda y: 1)
    center = total(lambda y: y) / mass
    across = total(lambda y: radius_squared(y) / 4 + (y - center) ** 2)
    moments = (across, total(lambda y: radius_squared(y) / 2), across)
    same(shape.mass_properties(30), MassProperties(mass / 30, mass, (0, center, 0), moments))


def test_four_cubes_in_a_row_are_one_box():
    cubes = [Box(0.5).mass_properties().translated((x, 0, 0)) for x in (-0.75, -0.25, 0.25, 0.75)]
    same(MassProperties.combined(cubes), Box((2, 0.5, 0.5)).mass_properties())
    same(cubes[1] + cubes[2], Box((1, 0.5, 0.5)).mass_properties())


def test_scale_two_gives_8_times_the_mass_and_32_times_the_inertia():
    hull = Hull(np.random.default_rng(0).normal(size=(20, 3)))
    for make in (
        lambda s: Hull(hull.vertices, scale=s),
        lambda s: Mesh(hull.vertices, hull.triangles, scale=s),
    ):
        small, large = make(1).mass_properties(), make(2).mass_properties()
        assert large.mass == pytest.approx(8 * small.mass)
        assert large.inertia == pytest.approx(32 * small.inertia)


@pytest.mark.parametrize("seed", range(10))
def test_a_moved_box_equals_the_hull_of_its_moved_corners(seed):
    rng = np.random.default_rng(seed)
    size, offset, turn = rng.uniform(0.1, 3, 3), rng.normal(size=3), Rotation.random(rng=rng)
    moved = Box(size).mass_properties(7).rotated(3 * turn.as_quat()).translated(offset)
    hull = Hull(turn.apply(CUBE * size) + offset)
    assert [len(face) for face in hull.faces] == [4] * 6
    same(hull.mass_properties(7), moved)
    same(hull.mass_properties().with_mass(moved.mass), moved)


def test_point_masses_and_the_parallel_axis_theorem():
    rng = np.random.default_rng(1)
    points, masses, pivot = rng.normal(size=(9, 3)), rng.uniform(1, 2, 9), np.array([1.0, -2, 3])
    cloud = MassProperties.of_points(points, masses)
    about = sum(m * (r @ r * np.eye(3) - np.outer(r, r)) for m, r in zip(masses, points - pivot, strict=True))
    assert cloud.center_of_mass == pytest.approx(np.average(points, 0, masses))
    assert cloud.inertia_about(pivot) == pytest.approx(about)
    assert MassProperties.of_points([(1, 0, 0), (-1, 0, 0)], 2).principal_moments.tolist() == [0, 4, 4]


@pytest.mark.parametrize("moments", [(1, 2, 2.5), (1, 1, 2), (3, 3, 3), (1e-8, 1, 1), (1, 1 + 1e-12, 1.5)])
def test_principal_axes_are_ascending_and_right_handed(moments):
    for turn in Rotation.random(20, rng=2):
        body = MassProperties(1, 1, (0, 0, 0), moments).rotated(turn.as_quat())
        axes = body.principal_axes
        assert body.principal_moments == pytest.approx(moments, abs=1e-14)
        assert axes * body.principal_moments @ axes.T == pytest.approx(body.inertia, abs=1e-14)
        assert axes @ axes.T == pytest.approx(np.eye(3), abs=1e-14)
        assert np.linalg.det(axes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("field", "make"),
    [
        ("radius", lambda: Sphere(0)),
        ("radius", lambda: Sphere(True)),
        ("radius", lambda: Sphere(10**400)),
        ("radius", lambda: Cone("1", 1)),
        ("height", lambda: Cylinder(1, np.nan)),
        ("height", lambda: Capsule(1, 1.5)),
        ("size", lambda: Box((1, -1, 1))),
        ("size", lambda: Box((1, 1))),
        ("points", lambda: Hull(CUBE * (1, 1, 0))),
        ("points", lambda: Hull([(0, 0, 0), (1, 0)])),
        ("points", lambda: Hull(CUBE * np.inf)),
        ("scale", lambda: Hull(CUBE, scale=(1, 0, 1))),
        ("triangles", lambda: Mesh(CUBE, [(0, 1, 8)])),
        ("triangles", lambda: Mesh(CUBE, [(0, 1, -1)])),
        ("triangles", lambda: Mesh(CUBE, [(0, 1, 2.5)])),
        ("triangles", lambda: Mesh(CUBE, [(0, 1, 1)])),
        ("triangles", lambda: Mesh(CUBE, [])),
        ("voxels", lambda: Mesh(CUBE, [(0, 1, 2)], voxels=10_000)),
        ("heights", lambda: Heightfield([[0, 1]], (1, 1))),
        ("heights", lambda: Heightfield([[0, 1], [0]], (1, 1))),
        ("density", lambda: Box(1).mass_properties(0)),
        ("plane", lambda: Plane().mass_properties()),
        ("rotation", lambda: Box(1).mass_properties().rotated((0, 0, 0, 0))),
        ("inertia is impossible", lambda: checked_inertia((1, 1, 3))),
        ("inertia is impossible", lambda: checked_inertia([[1, 2, 0], [2, 1, 0], [0, 0, 1]])),
        ("inertia must be symmetric", lambda: checked_inertia([[1, 0.1, 0], [0, 1, 0], [0, 0, 1]])),
    ],
)
def test_bad_values_are_refused_by_name(field, make):
    with pytest.raises(ValueError, match=field):
        make()


def prism(sides):
    angles = 2 * np.pi * np.arange(sides) / sides
    return np.array([(np.cos(a), y, np.sin(a)) for a in angles for y in (-1, 1)])


def test_hull_faces_survive_order_inner_points_and_export_rounding():
    rng = np.random.default_rng(3)
    lattice = np.indices((4, 4, 4)).reshape(3, -1).T / 3 - 0.5
    assert Hull(rng.permutation(lattice)) == Hull(CUBE)
    for turn in Rotation.random(10, rng=rng):
        assert sorted(map(len, Hull(turn.apply(prism(12)).astype(np.float32)).faces)) == [4] * 12 + [12] * 2
        assert sorted(map(len, Hull(turn.apply(lattice).astype(np.float32)).faces)) == [4] * 6


@pytest.mark.parametrize("noise", [0, 1e-15, 1e-9, 1e-6, 3e-6, 1e-5, 1e-2])
def test_hulls_are_closed_outward_and_hold_their_points(noise):
    rng = np.random.default_rng(4)
    lattice = np.indices((4, 4, 4)).reshape(3, -1).T / 3
    for clean in [lattice, prism(40), lattice * (1, 1, 1e-2)] * 3:
        points = clean + noise * rng.normal(size=clean.shape)
        hull = Hull(points)
        assert len(hull.vertices) + len(hull.faces) - sum(map(len, hull.faces)) / 2 == 2
        assert hull.mass_properties().volume == pytest.approx(ConvexHull(points).volume, abs=1e-4)
        for face in hull.faces:
            corners = hull.vertices[list(face)]
            normal = np.cross(corners - corners[0], np.roll(corners, -1, 0) - corners[0]).sum(0)
            assert ((points - corners.mean(0)) @ normal).max() <= 1e-4 * np.linalg.norm(normal)


def test_shapes_are_stored_finished(monkeypatch):
    hull = Hull(prism(5))
    mesh = Mesh(hull.vertices, hull.triangles).decomposed()
    shapes = [Sphere(1), Box((1, 2, 3)), Capsule(1, 3), Cylinder(1, 3), Cone(1, 3), Plane(), hull, mesh]
    shapes.append(Heightfield(np.eye(3), (2, 5)))
    monkeypatch.setattr("polhode.geometry.shapes.hull._wrap", None)
    monkeypatch.setattr("polhode.geometry.shapes.mesh.weld", None)
    assert [value_from_data(type(shape).__name__, shape._to_data()) for shape in shapes] == shapes
    assert len(set(shapes)) == len(shapes)


def test_damaged_shapes_are_refused():
    hull = Hull(CUBE)
    mesh = Mesh(hull.vertices, hull.triangles)
    for shape, key, value in [
        (hull, "corners", hull._to_data()["corners"] + 1),
        (hull, "corners", hull._to_data()["corners"][::-1]),
        (hull, "face_sizes", np.array([4, 4, 4, 4, 8, 0])),
        (hull, "vertices", hull.vertices * 0),
        (mesh, "triangles", mesh.triangles - 1),
        (mesh, "pieces", [Sphere(1)]),
        (mesh, "pieces", 3),
    ]:
        with pytest.raises(ValueError, match=r"stored|must"):
            value_from_data(type(shape).__name__, shape._to_data() | {key: value})


def test_heightfield_rows_run_along_z_and_face_up():
    field = Heightfield([[0, 1, 2], [3, 4, 5]], (4, 1))
    assert field.vertices[[0, 2, 3]].tolist() == [[-2, 0, -0.5], [2, 2, -0.5], [-2, 3, 0.5]]
    a, b, c = field.vertices[field.triangles.T]
    assert np.cross(b - a, c - a)[:, 1].tolist() == [2] * 4
    assert field.bounds.tolist() == [[-2, 0, -0.5], [2, 5, 0.5]]


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, ()), (np.uint16, ()), (np.uint8, (3,))])
def test_heightfield_from_an_image(tmp_path, dtype, channels):
    shades = np.array([[0, 0.2, 1], [0.4, 0.6, 0.8]])
    pixels = np.rint(np.multiply.outer(shades, np.ones(channels)) * np.iinfo(dtype).max).astype(dtype)
    Image.fromarray(pixels).save(tmp_path / "hills.png")
    assert Heightfield.from_image(tmp_path / "hills.png", 8, height=5).heights == pytest.approx(5 * shades)
    (tmp_path / "hills.png").write_text("not a picture")
    with pytest.raises(ValueError, match=r"hills\.png: cannot be read"):
        Heightfield.from_image(tmp_path / "hills.png", 8)
