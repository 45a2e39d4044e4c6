"""The triangles of a glTF's scene, as a viewer shows them before any animation plays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats
from .gltf_data import MAX_ELEMENTS, GltfData, too_large
from .polygons import unstripped

_DRACO, _INSTANCING = "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing"
_UNDERSTOOD = (
    *(_DRACO, _INSTANCING, "KHR_mesh_quantization"),
    # Those that begin so move no vertex.
    *("KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_", "KHR_lights_", "EXT_lights_"),
    *("KHR_xmp", "KHR_animation_pointer", "KHR_technique", "KHR_physics_", "KHR_implicit_shapes"),
)
_LOOKS = ("NORMAL", "TEXCOORD_", "COLOR_0")
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


class _Primitive(NamedTuple):
    points: Floats
    triangles: NDArray[np.int64]
    attributes: dict[str, np.ndarray]  # the joints and weights of a skin, and any looks
    targets: list[int | None]  # the accessor of each morph target's displacements
    material: int | None


class Placed(NamedTuple):
    """A primitive where a node puts it."""

    points: Floats
    triangles: NDArray[np.int64]
    attributes: dict[str, np.ndarray]  # normals, colours and texture coordinates, if looks were asked for
    material: int | None


def read_gltf(content: bytes, folder: Path) -> tuple[Floats, NDArray[np.int64]]:
    return joined(GltfScene(GltfData(content, folder)).parts())


def joined(parts: Iterable[Placed]) -> tuple[Floats, NDArray[np.int64]]:
    vertices, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for points, corners, _, _ in parts:
        vertices.append(points)
        triangles.append(corners + count)
        count += len(points)
    return np.concatenate(vertices), np.concatenate(triangles)


class GltfScene:
    def __init__(self, data: GltfData, *, looks: bool = False) -> None:
        for name in data.tree.get("extensionsRequired", ()):
            if not name.startswith(_UNDERSTOOD):
                raise ValueError(
                    f"it requires the extension {name!r:.80}, which is not supported: export without it"
                )
        self._data, self._room, self._looks = data, MAX_ELEMENTS, looks
        self._meshes: dict[int, list[_Primitive]] = {}
        self._nodes = nodes = data.tree.get("nodes", [])
        children = [child for node in nodes for child in node.get("children", ())]
        self._roots = sorted(set(range(len(nodes))) - set(children))
        if len(set(children)) < len(children):
            raise ValueError("it is damaged: one of its nodes has two parents")
        self.matrices = {root: local_matrix(nodes[root]) for root in self._roots}
        for index in self.below(self._roots):
            for child in nodes[index].get("children", ()):
                self.matrices[child] = product(self.matrices[index], local_matrix(data.item("nodes", child)))
        if len(self.matrices) < len(nodes):
            raise ValueError("it is damaged: its nodes form a circle")

    def below(self, roots: list[int]) -> Iterator[int]:
        """Parents come before their children."""
        waiting = roots[::-1]
        while waiting:
            yield (index := waiting.pop())
            waiting += self._data.item("nodes", index).get("children", [])[::-1]

    def shown(self) -> list[int]:
        """The nodes of the default scene."""
        data, tree = self._data, self._data.tree
        scene = data.item("scenes", tree.get("scene", 0)) if tree.get("scenes") else {"nodes": self._roots}
        return list(dict.fromkeys(self.below(scene.get("nodes", []))))

    def node_named(self, name: str) -> int:
        """By its number, or else its name."""
        if name.isdecimal() and int(name) < len(self._nodes):
            return int(name)
        names = [node.get("name") for node in self._nodes]
        if name not in names:
            raise ValueError(f"it has no node named {name!r:.60}")
        return names.index(name)

    def axes(self, index: int) -> Floats:
        """A node's rotation in the scene, without its scale, shear or mirroring, as columns."""
        x, y, z = self.matrices[index][:3, :3].T
        if (np.cross(x, y) * z).sum() < 0:
            x = -x
        z = np.cross(x, y)
        axes = np.stack([x, np.cross(z, x), z], axis=1)
        lengths = np.sqrt((axes * axes).sum(axis=0))
        return axes / lengths if lengths.all() else np.eye(3)

    def rigid_inverse(self, index: int) -> Floats:
        """From the scene to a node's frame, keeping lengths."""
        back, shift = np.eye(4), np.eye(4)
        back[:3, :3], shift[:3, 3] = self.axes(index).T, -self.matrices[index][:3, 3]
        return product(back, shift)

    def parts(self) -> Iterator[Placed]:
        if not self._nodes:  # a library of meshes
            for mesh in range(len(self._data.tree.get("meshes", ()))):
                yield from self.mesh_at({"mesh": mesh}, np.eye(4), None)
        for index in self.shown():
            yield from self.placed(index)

    def placed(self, index: int, frame: Floats | None = None) -> Iterator[Placed]:
        """A node's own mesh: in the scene, or where `frame` takes it from there."""
        if "mesh" in (node := self._data.item("nodes", index)):
            yield from self.mesh_at(node, self.matrices[index], frame)

    def mesh_at(self, node: dict[str, Any], matrix: Floats, frame: Floats | None) -> Iterator[Placed]:
        data, mesh = self._data, self._data.item("meshes", node["mesh"])
        if node["mesh"] not in self._meshes:
            drawn = (each for each in mesh["primitives"] if "POSITION" in each["attributes"])
            self._meshes[node["mesh"]] = [_primitive(data, each, self._looks) for each in drawn]
        matrices = product(matrix, self._instances(node))
        for points, triangles, attributes, targets, material in self._meshes[node["mesh"]]:
            self._room -= len(matrices) * (len(points) + triangles.size)
            if self._room < 0:
                raise too_large()
            for weight, target in zip(node.get("weights", mesh.get("weights", ())), targets, strict=False):
                if weight and target is not None:
                    points = points + weight * data.accessor(target)
            # The joints alone place a skinned mesh. Its node's transform is ignored.
            skinned = "skin" in node and "JOINTS_0" in attributes
            each = self._skinning(node["skin"], attributes)[None] if skinned else matrices[:, None]
            each = each if frame is None else product(frame, each)
            x, y, z, origin = (each[..., :3, column] for column in range(4))
            mirrored = (np.cross(x, y) * z).sum(axis=(1, 2)) < 0
            corners = np.where(mirrored[:, None, None], triangles[:, ::-1], triangles)
            corners += len(points) * np.arange(len(each))[:, None, None]
            placed = points[:, :1] * x + points[:, 1:2] * y + points[:, 2:] * z + origin
            looks = {
                name: np.tile(rows, (len(each), 1))
                for name, rows in attributes.items()
                if name.startswith(_LOOKS)
            }
            if (n := attributes.get("NORMAL")) is not None:
                turned = n[:, :1] * np.cross(y, z) + n[:, 1:2] * np.cross(z, x) + n[:, 2:] * np.cross(x, y)
                looks["NORMAL"] = np.where(mirrored[:, None, None], -turned, turned).reshape(-1, 3)
            yield Placed(placed.reshape(-1, 3), corners.reshape(-1, 3), looks, material)

    def _instances(self, node: dict[str, Any]) -> Floats:
        given = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        names = [name for name in ("TRANSLATION", "ROTATION", "SCALE") if name in given]
        return _matrix(**{name.lower(): self._data.accessor(given[name]) for name in names}).reshape(-1, 4, 4)

    def _skinning(self, index: int, attributes: dict[str, np.ndarray]) -> Floats:
        """A matrix for each vertex."""
        skin = self._data.item("skins", index)
        joints = np.array([self.matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            binds = self._data.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            joints = product(joints, binds[: len(joints)])
        sets = [name.removeprefix("JOINTS") for name in attributes if name.startswith("JOINTS")]
        used, weights = (np.hstack([attributes[name + n] for n in sets]) for name in ("JOINTS", "WEIGHTS"))
        weights = weights.astype(np.float64)
        weights[~weights.any(axis=1), 0] = 1.0
        weights /= weights.sum(axis=1, keepdims=True)
        blended = np.zeros((len(used), 4, 4))
        for joint, weight in zip(np.where(weights != 0, used, 0).T, weights.T, strict=True):
            blended += weight[:, None, None] * joints[joint]
        return blended


def _primitive(data: GltfData, given: dict[str, Any], looks: bool) -> _Primitive:
    wanted = {
        name: index
        for name, index in given["attributes"].items()
        if name == "POSITION"
        or name.startswith(("JOINTS_", "WEIGHTS_"))
        or (looks and name.startswith(_LOOKS))
    }
    decoded, corners, mode = {}, None, given.get("mode", _TRIANGLES)
    if draco := given.get("extensions", {}).get(_DRACO):
        decoded, corners = _decompressed(bytes(data.view(draco["bufferView"])), draco["attributes"])
        mode = _TRIANGLES
    elif "indices" in given:
        corners = data.accessor(given["indices"])[:, 0].astype(np.int64)
    attributes = {name: data.accessor(index, decoded.get(name)) for name, index in wanted.items()}
    points = attributes.pop("POSITION").astype(np.float64)
    corners = np.arange(len(points)) if corners is None else corners
    if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
        raise ValueError("a face names a vertex that is not there")
    if mode == _STRIP:
        triangles = unstripped(corners)
    elif mode == _FAN:
        triangles = np.stack([corners[1:-1], corners[2:], np.repeat(corners[:1], len(corners[2:]))], axis=1)
    else:  # points and lines have no triangles
        triangles = corners[: len(corners) // 3 * 3 if mode == _TRIANGLES else 0].reshape(-1, 3)
    return _Primitive(
        points,
        triangles,
        attributes,
        [each.get("POSITION") for each in given.get("targets", ())],
        given.get("material"),
    )


def _decompressed(content: bytes, ids: dict[str, int]) -> tuple[dict[str, np.ndarray], NDArray[np.int64]]:
    import DracoPy

    try:
        mesh: Any = DracoPy.decode(content)
        attributes = {name: mesh.get_attribute_by_unique_id(id)["data"] for name, id in ids.items()}
    except Exception as error:  # it has classes of its own
        raise ValueError(f"its Draco data is damaged ({error!r:.100})") from None
    return attributes, np.asarray(getattr(mesh, "faces", ()), np.int64).ravel()


def local_matrix(node: dict[str, Any]) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    return _matrix(**{name: node[name] for name in ("translation", "rotation", "scale") if name in node})


def _matrix(translation: Any = (0, 0, 0), rotation: Any = (0, 0, 0, 1), scale: Any = (1, 1, 1)) -> Floats:
    """T R S, for one transform or for rows of them."""
    translation, rotation, scale = (np.asarray(each, np.float64) for each in (translation, rotation, scale))
    axis, w = rotation[..., None, :3], rotation[..., None, 3:]
    square = (rotation * rotation).sum(axis=-1)[..., None, None]
    twice = 2.0 * np.cross(axis, np.eye(3)) / np.where(square > 0, square, 1.0)
    columns = (np.eye(3) + w * twice + np.cross(axis, twice)) * scale[..., None]
    matrix = np.zeros((*np.broadcast_shapes(columns.shape[:-2], translation.shape[:-1]), 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = columns.swapaxes(-1, -2), translation, 1.0
    return matrix


def product(a: Floats, b: Floats) -> Floats:
    """Without BLAS, whose rounding depends on the machine."""
    terms = [a[..., :, k, None] * b[..., None, k, :] for k in range(4)]
    return terms[0] + terms[1] + terms[2] + terms[3]
