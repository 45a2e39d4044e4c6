import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Mesh, Sphere
from polhode.geometry.shapes.mesh import _decomposed

BOX = trimesh.creation.box((1, 2, 3))
V, T = np.array(BOX.vertices), np.array(BOX.faces)
SIDE_MISSING = T[BOX.face_normals[:, 0] < 0.5]


def cubes(*placements):
    """Cubes given as (lowest corner, side); a negative side winds one inward."""
    vertices = [(V / (1, 2, 3) + 0.5) * abs(side) + corner for corner, side in placements]
    triangles = [T[:, :: int(np.sign(side))] + 8 * i for i, (_, side) in enumerate(placements)]
    return np.concatenate(vertices), np.concatenate(triangles)


L_OF_CUBES = cubes(((0, 0, 0), 1), ((1, 0, 0), 1), ((0, 1, 0), 1))


def with_t_junction():
    a, b, c = T[0]
    return np.vstack([V, 0.7 * V[a] + 0.3 * V[b]]), np.vstack([T[1:], (a, 8, c), (8, b, c)])


@pytest.mark.parametrize(
    ("vertices", "triangles", "report"),
    [
        (V, T, None),
        (V[T].reshape(-1, 3), np.arange(36).reshape(-1, 3), None),
        (V, T[:, ::-1], "inside out"),
        (V, np.vstack([T[:1, ::-1], T[1:]]), "flipped 1 triangle "),
        (V, np.vstack([T, T[3]]), "dropped 1 triangle "),
        (V, np.vstack([T, T[:, ::-1]]), "dropped 12 triangles"),
        (*with_t_junction(), "1 T-junction"),
    ],
)
def test_the_box_weighs_the_same_however_it_is_written(vertices, triangles, report):
    mesh = Mesh(vertices, triangles)
    solid = mesh.mass_properties()
    assert solid.mass == pytest.approx(6000, abs=1e-9)
    assert solid.inertia == pytest.approx(np.diag([6500, 5000, 2500]), abs=1e-9)
    assert [report in text for text in mesh.repairs] == ([True] if report else [])


def test_far_from_the_origin():
    offset = np.array([1e6 + 0.1, -1e6 / 3, 1e6 / 7])
    solid = Mesh(V + offset, T).mass_properties()
    assert solid.mass == pytest.approx(6000, rel=1e-9)
    assert solid.center_of_mass == pytest.approx(offset, abs=1e-6)
    assert solid.inertia == pytest.approx(np.diag([6500, 5000, 2500]), abs=1e-6)


def test_seams_split_by_rounding_are_welded():
    ball = trimesh.creation.icosphere(2)
    soup = ball.triangles.reshape(-1, 3) + np.random.default_rng(0).uniform(-5e-7, 5e-7, (960, 3))
    mesh = Mesh(soup, np.arange(960).reshape(-1, 3))
    assert len(mesh.vertices) == len(ball.vertices)
    assert mesh.mass_properties().volume == pytest.approx(ball.volume, rel=1e-5)


def test_an_open_mesh_is_refused_with_the_way_out():
    for use in (Mesh.mass_properties, Mesh.decomposed):
        with pytest.raises(ValueError, match=r"4 open edges.*hull.*voxels"):
            use(Mesh(V, SIDE_MISSING))


def test_an_l_is_not_its_hull():
    mesh = Mesh(*L_OF_CUBES)
    assert mesh.mass_properties().volume == pytest.approx(3)
    assert mesh.mass_properties().center_of_mass == pytest.approx((5 / 6, 5 / 6, 1 / 2))
    assert not mesh.repairs


def test_a_mirrored_mesh_stays_outward():
    mesh = Mesh(*L_OF_CUBES, scale=(-1, 1, 2))
    assert mesh.mass_properties().center_of_mass == pytest.approx((-5 / 6, 5 / 6, 1))
    assert not mesh.repairs


@pytest.mark.parametrize(
    ("placements", "volume", "report"),
    [
        ([((0, 0, 0), 4), ((1, 1, 1), -2)], 56, None),
        ([((0, 0, 0), -4), ((1, 1, 1), 2)], 56, "turned 2 surfaces"),
        ([((0, 0, 0), 8), ((1, 1, 1), -4), ((2, 2, 2), 1)], 449, None),
        ([((0, 0, 0), 4), ((1, 1, 1), 2)], 64, "left out 1 part"),
        ([((0, 0, 0), 2), ((3, 3, 3), -1)], 9, "turned 1 surface"),
        ([((0, 0, 0), 1), ((1, 1, 0), 1)], 2, None),
        ([((0, 0, 0), 3), ((2, 2, 2), 2)], 34, "overlap"),
    ],
)
def test_several_shells(placements, volume, report):
    mesh = Mesh(*cubes(*placements))
    assert mesh.mass_properties().volume == pytest.approx(volume)
    assert [report in text for text in mesh.repairs] == ([True] if report else [])
    assert Mesh(*cubes(*placements), voxels=16).mass_properties().volume == pytest.approx(volume)


@pytest.mark.parametrize("seed", range(8))
def test_tetrahedra_agree_with_trimesh_whatever_is_flipped(seed):
    rng = np.random.default_rng(seed)
    shape = trimesh.creation.torus(2, 0.5, 12, 8) if seed % 2 else trimesh.creation.icosphere(2)
    vertices = shape.vertices * rng.uniform(0.9, 1.1, (len(shape.vertices), 1)) * rng.uniform(0.3, 3, 3)
    vertices = Rotation.random(rng=rng).apply(vertices) + rng.normal(size=3)
    oracle = trimesh.Trimesh(vertices, shape.faces)
    scrambled = np.where(rng.random((len(shape.faces), 1)) < 0.5, shape.faces, shape.faces[:, ::-1])
    solid = Mesh(vertices, rng.permutation(scrambled)).mass_properties(1)
    assert solid.volume == pytest.approx(oracle.volume, rel=1e-12)
    assert solid.center_of_mass == pytest.approx(oracle.center_mass, abs=1e-12)
    assert solid.inertia == pytest.approx(oracle.moment_inertia, abs=1e-10)


def test_a_fine_mesh_nears_the_closed_form():
    ball = trimesh.creation.icosphere(4)
    inertia = Sphere(1).mass_properties().inertia
    assert Mesh(ball.vertices, ball.faces).mass_properties().inertia == pytest.approx(
        inertia, rel=5e-3, abs=1e-6
    )


def test_voxel_error_shrinks_with_resolution():
    errors = np.zeros(3)
    for turn in Rotation.random(4, rng=0):
        vertices, triangles = turn.apply(L_OF_CUBES[0]), L_OF_CUBES[1]
        exact = Mesh(vertices, triangles).mass_properties()
        for index, resolution in enumerate((8, 32, 128)):
            solid = Mesh(vertices, triangles, voxels=resolution).mass_properties()
            errors[index] += np.linalg.norm(solid.inertia - exact.inertia) / np.linalg.norm(exact.inertia) / 4
    assert errors[2] < errors[1] / 4 < errors[0] / 16
    assert errors[2] < 1e-3


@pytest.mark.parametrize(
    "triangles", [T, SIDE_MISSING, SIDE_MISSING[:, ::-1], T[BOX.face_normals[:, 1] == 0]]
)
@pytest.mark.parametrize("resolution", [7, 16])
def test_voxels_weigh_a_box_with_sides_missing(triangles, resolution):
    solid = Mesh(V, triangles, voxels=resolution).mass_properties()
    assert solid.mass == pytest.approx(6000)
    assert solid.inertia == pytest.approx(Box((1, 2, 3)).mass_properties().inertia)


def test_voxels_weigh_a_soup_of_loose_triangles_but_no_sheet():
    ball = trimesh.creation.icosphere(2)
    middles = ball.triangles.mean(axis=1, keepdims=True)
    soup = (middles + 0.995 * (ball.triangles - middles)).reshape(-1, 3)
    solid = Mesh(soup, np.arange(960).reshape(-1, 3), voxels=40).mass_properties()
    assert solid.volume == pytest.approx(ball.volume, rel=0.02)
    with pytest.raises(ValueError, match="no voxel"):
        Mesh(V, T[:1], voxels=16).mass_properties()


def test_convex_shells_need_no_coacd(monkeypatch):
    monkeypatch.setattr("polhode.geometry.shapes.decomposition._cut", None)
    pair = Mesh(*cubes(((0, 0, 0), 1), ((3, 0, 0), 2)))
    assert sorted(piece.mass_properties().volume for piece in pair.decomposed().pieces) == pytest.approx(
        [1, 8]
    )
    assert not pair.pieces
    assert pair != pair.decomposed()
    ball = trimesh.creation.icosphere(4)
    (piece,) = Mesh(ball.vertices, ball.faces).decomposed().pieces
    assert len(piece.vertices) <= 256
    assert -ConvexHull(piece.vertices).equations[:, 3].max() > 0.975


def test_a_concave_mesh_is_cut_once_and_keeps_its_own_mass(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("polhode.geometry.shapes.decomposition.cache_folder", lambda: tmp_path)

    def cut():
        _decomposed.cache_clear()
        return Mesh(*L_OF_CUBES).decomposed(), capfd.readouterr()

    mesh, output = cut()
    assert "convex pieces" in output.err
    assert not output.out
    assert mesh.mass_properties() == Mesh(*L_OF_CUBES).mass_properties()
    points = np.random.default_rng(0).uniform(-0.5, 2.5, (4000, 3))
    planes = [ConvexHull(piece.vertices).equations for piece in mesh.pieces]
    covered = np.any([(points @ p[:, :3].T + p[:, 3] < 0).all(axis=1) for p in planes], axis=0)
    boxes = np.abs(points[:, None] - [(1, 0.5, 0.5), (0.5, 1, 0.5)]) - [(1, 0.5, 0.5), (0.5, 1, 0.5)]
    distances = boxes.max(axis=2).min(axis=1)
    assert covered[distances < -0.01].all()
    assert not covered[distances > 0.05].any()

    again, output = cut()
    assert (again, output.err) == (mesh, "")
    (entry,) = (tmp_path / "pieces").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"0.5", b"0.4", 1))
    monkeypatch.setattr("polhode.geometry.shapes.decomposition._run_coacd", lambda *_: [V])
    assert len(cut()[0].pieces) == 1, "a damaged entry is made anew"
