import base64
import json

import numpy as np
import pytest
import trimesh

from polhode.game.cli import main
from polhode.geometry import Hull, load_mesh, load_points

BOX = trimesh.creation.box((1, 2, 3))
QUADS = [(0, 1, 3, 2), (0, 2, 6, 4), (0, 4, 5, 1), (1, 5, 7, 3), (2, 3, 7, 6), (4, 6, 7, 5)]
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


def written(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def obj_cube(offset=0, quads=QUADS):
    lines = [f"v {x + offset} {y} {z} 0.5 0.5 0.5" for x, y, z in CORNERS]
    lines += ["f " + " ".join(f"{i - 8}/1/1" for i in quad) for quad in quads]
    return "\n".join(["o würfel", "mtllib missing.mtl", "vt 0 0", "vn 0 1 0", *lines, ""])


def gltf(uri, **more):
    """The box, with its indices and positions in one buffer."""
    data = BOX.faces.astype("<u4").tobytes() + BOX.vertices.astype("<f4").tobytes()
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 1}, "indices": 0}]}],
        "buffers": [{"uri": uri or "data:;base64," + base64.b64encode(data).decode(), "byteLength": 240}],
        "bufferViews": [{"buffer": 0, "byteLength": 144}, {"buffer": 0, "byteOffset": 144, "byteLength": 96}],
        "accessors": [
            {"bufferView": 0, "componentType": 5125, "count": 36, "type": "SCALAR"},
            {"bufferView": 1, "componentType": 5126, "count": 8, "type": "VEC3"},
        ],
    }
    return json.dumps(tree | more), data


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("box.OBJ", BOX.export(file_type="obj")),
        ("box.STL", BOX.export(file_type="stl")),
        ("solid.stl", b"solid made by CAD".ljust(80) + BOX.export(file_type="stl")[80:]),
        ("text.stl", "\ufeff" + BOX.export(file_type="stl_ascii").replace("\n", "\r\n")),
        ("箱.ply", BOX.export(file_type="ply")),
        ("text.ply", BOX.export(file_type="ply", encoding="ascii")),
        ("box.Glb", BOX.export(file_type="glb")),
        ("box.gltf", gltf(None)[0]),
    ],
    ids=lambda value: ascii(value[:10]),
)
def test_every_format(tmp_path, name, content):
    mesh = load_mesh(written(tmp_path / name, content))
    assert len(mesh.vertices) == 8
    assert mesh.mass_properties().inertia == pytest.approx(np.diag([6500, 5000, 2500]), abs=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_obj_with_quads_several_objects_and_relative_indices(tmp_path, encoding):
    text = (obj_cube() + obj_cube(4)).replace("f -8/1/1 ", "f -8/1/1 \\\n").replace("\n", "\r\n")
    solid = load_mesh(written(tmp_path / "two.obj", text.encode(encoding))).mass_properties()
    assert (solid.volume, *solid.center_of_mass) == pytest.approx((2, 2.5, 0.5, 0.5))


@pytest.mark.parametrize("start", range(6))
def test_concave_obj_polygons_keep_their_notch(tmp_path, start):
    outline = np.roll([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)], start, axis=0)
    lines = [f"v {x} {y} {z}" for z in (0, 1) for x, y in outline] + ["f 6 5 4 3 2 1", "f 7 8 9 10 11 12"]
    lines += [f"f {i + 1} {(i + 1) % 6 + 1} {(i + 1) % 6 + 7} {i + 7}" for i in range(6)]
    mesh = load_mesh(written(tmp_path / "l.obj", "\n".join(lines)))
    assert trimesh.Trimesh(mesh.vertices, mesh.triangles).area == pytest.approx(14)
    assert mesh.mass_properties().volume == pytest.approx(3)


def test_ply_of_quads_and_triangles_and_a_point_cloud(tmp_path):
    header = "ply\nformat ascii 1.0\nelement vertex 8\n" + "".join(f"property float {x}\n" for x in "xyz")
    points = "end_header\n" + "".join(f"{x} {y} {z}\n" for x, y, z in CORNERS)
    faces = "".join(f"{len(f)} {' '.join(map(str, f))}\n" for f in [(0, 1, 3), (0, 3, 2), *QUADS[1:]])
    solid = header + "element face 7\nproperty list uchar int vertex_indices\n" + points + faces
    assert load_mesh(written(tmp_path / "a.ply", solid)).mass_properties().volume == pytest.approx(1)
    assert Hull(load_points(written(tmp_path / "b.ply", header + points))) == Hull(CORNERS)


def test_gltf_nodes_nest_repeat_and_mirror(tmp_path):
    nodes = [
        {"children": [1, 2], "translation": [0, 10, 0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]},
        {"mesh": 0, "translation": [9, 0, 0], "scale": [2, 2, 2]},
        {"mesh": 0, "scale": [-1, 1, 1]},
    ]
    text, data = gltf("the%20box.bin", nodes=nodes)
    written(tmp_path / "the box.bin", data)
    mesh = load_mesh(written(tmp_path / "scene.gltf", text))
    solid = mesh.mass_properties()
    assert (solid.volume, *solid.center_of_mass) == pytest.approx((54, 0, 18, 0))
    assert not mesh.repairs


def test_a_gltf_reads_nothing_outside_its_folder(tmp_path):
    outside = written(tmp_path / "box.bin", gltf(None)[1])
    for uri in ("../box.bin", "..%2Fbox.bin", "..\\box.bin", str(outside), outside.as_uri()):
        with pytest.raises(ValueError, match="outside its folder"):
            load_mesh(written(tmp_path / "model" / "box.gltf", gltf(uri)[0]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "just some words", "no triangles"),
        ("a.obj", "v 0 0 0\nv 0,5 1 1", "line 2"),
        ("a.obj", "v 0 0 0\nf 1 2 3", "names vertex 3"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3", "NaN"),
        ("a.stl", BOX.export(file_type="stl")[:300], "cut short"),
        ("a.ply", BOX.export(file_type="ply")[:-20], "damaged"),
        ("a.glb", b"", "damaged"),
        ("a.gltf", gltf("gone.bin")[0], "gone.bin.*no such file"),
        ("a.gltf", gltf(None, extensionsRequired=["EXT_meshopt_compression"])[0], "EXT_meshopt"),
        ("a.gltf", gltf(None)[0].replace('"count": 8', '"count": 9999999999'), "limit"),
        ("a.fbx", "", "must end in"),
    ],
    ids=lambda value: ascii(value[:10]),
)
def test_bad_files_are_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*({cause})"):
        load_mesh(written(tmp_path / name, content))


def test_mass_command(tmp_path, capsys):
    inverted = trimesh.Trimesh(BOX.vertices, BOX.faces[:, ::-1])
    path = str(written(tmp_path / "box.stl", inverted.export(file_type="stl")))
    assert main(["mass", path, "--density", "500", "--json"]) == 0
    output = capsys.readouterr()
    result = json.loads(output.out)
    assert "inside out" in output.err
    assert (result["volume"], result["mass"], *result["center_of_mass"]) == pytest.approx((6, 3000, 0, 0, 0))
    assert result["principal_moments"] == pytest.approx([1250, 2500, 3250])
    for moment, axis in zip(result["principal_moments"], result["principal_axes"], strict=True):
        assert np.array(result["inertia"]) @ axis == pytest.approx(moment * np.array(axis))
    assert main(["mass", path]) == 0
    assert "6500" in capsys.readouterr().out


def test_mass_command_on_an_open_mesh_and_bad_input(tmp_path, capsys):
    path = str(written(tmp_path / "open.obj", obj_cube(quads=QUADS[1:])))
    assert main(["mass", path, "--method", "voxels", "--resolution", "10", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["volume"] == pytest.approx(1)
    for words, cause in [
        ([path], "--method voxels"),
        ([path, "--density", "nan"], "--density"),
        ([path, "--resolution", "9999"], "--resolution"),
        ([str(tmp_path / "gone.obj")], "no such file"),
    ]:
        assert main(["mass", *words]) == 2
        assert cause in capsys.readouterr().err
