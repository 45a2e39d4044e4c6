"""PLY, STL, glTF and height images, in the forms that tools write."""

import base64
import json
import struct
import subprocess
import sys
import zlib

import DracoPy
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from polhode.geometry import Heightfield, load_mesh

# A U-shaped prism: two concave octagons, and walls of quads and triangles.
OUTLINE = [(0, 0), (6, 0), (6, 6), (4, 6), (4, 2), (2, 2), (2, 6), (0, 6)]
PRISM = [(x, y, z) for z in (0, 1) for x, y in OUTLINE]
WALLS = [(i, (i + 1) % 8, (i + 1) % 8 + 8, i + 8) for i in range(8)]
FACES = [tuple(range(7, -1, -1)), tuple(range(8, 16)), (0, 1, 9), (0, 9, 8), *WALLS[1:]]
POINTS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], "<f4")
CORNERS = np.array([0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3], "<u2")


@pytest.fixture
def load(tmp_path):
    def load(ending, content):
        (tmp_path / f"a.{ending}").write_bytes(content)
        return load_mesh(tmp_path / f"a.{ending}")

    return load


def ply(kind, faces=FACES, newline="\n", element="face"):
    header = f"ply\nformat {kind} 1.0\ncomment Gehäuse\nelement vertex 16\nproperty uchar red\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += (
        f"element {element} {len(faces)}\nproperty list uchar int vertex_indices\nproperty short flags\n"
    )
    rows = [("Bfff", (9, *point)) for point in PRISM] + [(f"B{len(f)}ih", (len(f), *f, 5)) for f in faces]
    if kind == "ascii":
        body = "".join(" ".join(map(str, row)) + newline for _, row in rows).encode()
    else:
        body = b"".join(struct.pack(("<" if "little" in kind else ">") + code, *row) for code, row in rows)
    return (header + "end_header\n").replace("\n", newline).encode("cp1252") + body


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_of_mixed_and_concave_faces_loads_whole_or_not_at_all(load, kind, newline):
    content = ply(kind, newline=newline)
    mesh = load("ply", content)
    assert mesh.mass_properties().volume == pytest.approx(28)
    assert trimesh.Trimesh(mesh.vertices, mesh.triangles).area == pytest.approx(2 * 28 + 32)
    assert len(load("ply", ply(kind, WALLS, newline)).triangles) == 16
    for size in range(0, len(content) - 2, 7):
        with pytest.raises(ValueError, match="cut short"):
            load("ply", content[:size])


def test_ply_of_strips(load):
    strips = [(8, 0, 9, 1, 10, 2, -1, 10, 2, 11, 3)]
    mesh = load("ply", ply("binary_little_endian", strips, element="tristrips"))
    surface = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert surface.area == pytest.approx(14) and surface.is_winding_consistent


def test_stl_may_have_bytes_after_its_triangles_but_none_too_few(load):
    shape = trimesh.Trimesh(POINTS, CORNERS.reshape(-1, 3))
    binary, text = shape.export(file_type="stl"), shape.export(file_type="stl_ascii")
    for content in (
        binary + b"\r\n",
        binary + bytes(512),
        binary[:80] + bytes(4) + binary[84:],
        text.upper().encode(),
        text.encode("utf-16"),
    ):
        assert load("stl", content).mass_properties().volume == pytest.approx(1 / 6)
    for content in (
        binary[:-1],
        b"solid" + binary[5:-60],
        text[:-30].encode(),
        text[: text.rindex("facet n")].encode(),
    ):
        with pytest.raises(ValueError, match="cut short"):
            load("stl", content)


class Gltf:
    def __init__(self):
        self.blob, self.views, self.accessors = b"", [], []

    def view(self, content, **more):
        self.views.append({"buffer": 0, "byteOffset": len(self.blob), "byteLength": len(content), **more})
        self.blob += content + bytes(-len(content) % 4)
        return len(self.views) - 1

    def add(self, array, dtype="<f4", **more):
        array = np.array(array, dtype).reshape(len(array), -1)
        code = {"f4": 5126, "u2": 5123, "i2": 5122, "u1": 5121}[array.dtype.str[1:]]
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array.shape[1]]
        accessor = {
            "bufferView": self.view(array.tobytes()),
            "componentType": code,
            "count": len(array),
            "type": kind,
        }
        self.accessors.append({key: value for key, value in (accessor | more).items() if value is not None})
        return len(self.accessors) - 1

    def primitive(self, points=None, **attributes):
        position = self.add(POINTS) if points is None else points
        return {"attributes": {"POSITION": position, **attributes}, "indices": self.add(CORNERS, "<u2")}

    def file(self, primitive=None, nodes=({"mesh": 0},), **more):
        meshes = [{"primitives": [primitive or self.primitive()]}]
        buffers = [
            {"byteLength": len(self.blob), "uri": "data:;base64," + base64.b64encode(self.blob).decode()}
        ]
        tree = {"nodes": nodes, "meshes": meshes, "accessors": self.accessors, "bufferViews": self.views}
        return json.dumps({"asset": {"version": "2.0"}, "buffers": buffers} | tree | more).encode()


def assert_points(mesh, expected, tolerance=1e-6):
    gaps = np.abs(mesh.vertices[:, None] - np.array(expected)).max(axis=2)
    assert len(mesh.vertices) == len(expected) and gaps.min(axis=0).max() < tolerance and not mesh.repairs


def test_gltf_instances_under_a_deep_tree_with_a_camera_and_another_scene(load):
    file, turns = Gltf(), Rotation.random(3, 1)
    places, scales = [(10, 0, 0), (20, 0, 0), (30, 0, 0)], np.array([(1, 2, 3), (-1, 1, 1), (2, 2, 2)])
    attributes = {
        "TRANSLATION": file.add(places),
        "ROTATION": file.add(turns.as_quat()),
        "SCALE": file.add(scales),
    }
    nodes = [
        {"children": [k + 1], "translation": [0, 1, 0], "name": "world", "camera": 0} for k in range(1500)
    ]
    nodes += [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}, {"mesh": 0}]
    required = ["EXT_mesh_gpu_instancing", "KHR_materials_unlit"]
    content = file.file(
        None, nodes, scenes=[{"nodes": [1501]}, {"nodes": [0]}], scene=1, extensionsRequired=required
    )
    expected = [turns[k].apply(POINTS * scales[k]) + places[k] + (0, 1500, 0) for k in range(3)]
    assert_points(load("gltf", content), np.concatenate(expected))


def test_gltf_skins_and_morphs_take_their_default_pose(load):
    file = Gltf()
    weights = file.add([(255, 0, 0, 0)] * 3 + [(51, 204, 0, 0)], "u1", normalized=True)
    primitive = file.primitive(JOINTS_0=file.add([(0, 1, 0, 0)] * 4, "u1"), WEIGHTS_0=weights)
    primitive["targets"] = [{"POSITION": file.add([(0, 0, 0), (4, 0, 0), (0, 0, 0), (0, 0, 0)])}]
    nodes = [{"scale": [0.01] * 3, "children": [1, 2, 3]}, {}, {"translation": [0, 0, 500]}]
    nodes.append({"mesh": 0, "skin": 0, "weights": [0.5], "translation": [7, 7, 7]})
    skins = [{"joints": [1, 2], "inverseBindMatrices": file.add([np.diag([100, 100, 100, 1])] * 2)}]
    assert_points(
        load("gltf", file.file(primitive, nodes, skins=skins)), [(0, 0, 0), (3, 0, 0), (0, 1, 0), (0, 0, 5)]
    )


def test_gltf_accessors_may_be_sparse_normalized_or_interleaved(load):
    file = Gltf()
    sparse = {"count": 3, "indices": {"bufferView": file.view(bytes([1, 2, 3])), "componentType": 5121}}
    sparse["values"] = {"bufferView": file.view(POINTS[1:].tobytes())}
    padded = file.view(np.pad(POINTS, ((0, 0), (1, 1)), constant_values=9).tobytes(), byteStride=20)
    for points in (
        file.add(POINTS, bufferView=None, sparse=sparse),
        file.add(POINTS * 32767, "<i2", normalized=True),
        file.add(POINTS, bufferView=padded, byteOffset=4),
    ):
        assert_points(load("gltf", file.file(file.primitive(points))), POINTS)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_gltf_strips_and_fans(load, mode, order):
    file, square = Gltf(), np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = load("gltf", file.file({"attributes": {"POSITION": file.add(square[order])}, "mode": mode}))
    surface = trimesh.Trimesh(mesh.vertices, mesh.triangles)
    assert (
        surface.area == 1
        and surface.face_normals.tolist() == [[0, 0, 1]] * 2
        and len(surface.edges_unique) == 5
    )


def test_gltf_with_draco(load):
    file, packed = Gltf(), DracoPy.encode(POINTS, CORNERS.reshape(-1, 3), quantization_bits=16)
    primitive = file.primitive(file.add(POINTS, bufferView=None))
    draco = {"bufferView": file.view(packed), "attributes": {"POSITION": 0}}
    primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    assert_points(
        load("gltf", file.file(primitive, extensionsRequired=[*primitive["extensions"]])), POINTS, 1e-4
    )
    draco["bufferView"] = file.view(packed[:20])
    with pytest.raises(ValueError, match="Draco data is damaged"):
        load("gltf", file.file(primitive))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensionsRequired": ["ACME_bend"]}, "requires the extension 'ACME_bend'"),
        ({"nodes": [{"children": [1]}, {"children": [0], "mesh": 0}]}, "circle"),
        ({"nodes": [{"mesh": -1}]}, r"meshes\[-1\]"),
        ({"buffers": [{"uri": "data:;base64,AAAA"}]}, "cut short"),
    ],
)
def test_a_gltf_that_cannot_be_read_truly_is_refused(load, changes, cause):
    with pytest.raises(ValueError, match=cause):
        load("gltf", Gltf().file(**changes))


def png(pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows, columns, channels = pixels.shape
    header = struct.pack(">IIBBBBB", columns, rows, 16, (0, 4, 2, 6)[channels - 1], 0, 0, 0)
    lines = pixels.astype(">u2").view(np.uint8).reshape(rows, -1)
    filtered = lines - np.pad(lines, ((0, 0), (2 * channels, 0)))[:, : lines.shape[1]]
    data = zlib.compress(b"".join(b"\1" + line.tobytes() for line in filtered))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def tiff(pixels, compress):
    data = pixels.astype("<u2").tobytes()
    data = zlib.compress(data) if compress else data
    tags = {
        256: pixels.shape[1],
        257: len(pixels),
        258: 16,
        259: 8 if compress else 1,
        262: 2,
        273: 110,
        277: 3,
        279: len(data),
    }
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + data


def test_height_images_keep_all_16_bits_with_alpha_or_colour(tmp_path):
    grey, alpha = np.random.default_rng(0).integers(0, 65536, (2, 5, 7))
    colour, path = np.dstack([grey] * 3), tmp_path / "heights"
    images = [png(np.dstack(channels)) for channels in ([grey], [grey, alpha], [colour], [colour, alpha])]
    for content in (*images, tiff(colour, False), tiff(colour, True)):
        path.write_bytes(content)
        assert (Heightfield.from_image(path, 1).heights == grey / 65535).all()
    path.write_bytes(b"P6 7 5 65535\n" + colour.astype(">u2").tobytes())
    with pytest.raises(ValueError, match="would be read at 8 bits"):
        Heightfield.from_image(path, 1)


def test_plain_files_need_no_mesh_library(tmp_path):
    (tmp_path / "a.ply").write_bytes(ply("ascii"))
    (tmp_path / "a.gltf").write_bytes(Gltf().file())
    program = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "trimesh", "coacd", "manifold3d", "DracoPy"]))
from polhode.geometry import load_mesh
print([round(load_mesh(name).mass_properties().volume, 2) for name in ("a.ply", "a.gltf")])
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "[28.0, 0.17]\n"
    )
