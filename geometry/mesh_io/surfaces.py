"""How a model looks: its triangles with their normals, base colours and textures. It decides no result."""

from __future__ import annotations

import base64
import io
from typing import Any, NamedTuple

import numpy as np

from .files import buffer_beside
from .gltf import GltfScene, Placed
from .gltf_data import GltfData

_LARGEST_TEXTURE = 2048  # texels a side; larger ones are shrunk


class Surface(NamedTuple):
    """Triangles of one material."""

    points: np.ndarray
    normals: np.ndarray
    triangles: np.ndarray
    uv: np.ndarray  # from the image's top left
    colors: np.ndarray  # [n, 3], linear, with the material's factor
    opacity: float
    image: np.ndarray | None  # [height, width, 4] bytes
    wrap: tuple[int, int]  # OpenGL's modes along u and v
    blocky: bool  # whether texels are shown as squares
    gloss: float
    glow: float


class GltfSurfaces:
    """`problems` gathers the textures that cannot be read, whose surfaces keep their plain colours."""

    def __init__(self, data: GltfData) -> None:
        self.scene, self._data = GltfScene(data, looks=True), data
        self.problems: list[str] = []
        self._images: dict[tuple[int, bool], np.ndarray | None] = {}

    def of(self, node: int | None) -> list[Surface]:
        """Of the whole scene, or of one node alone, in its own frame and at the size that it has there."""
        scene = self.scene
        placed = scene.parts() if node is None else scene.placed(node, scene.rigid_inverse(node))
        by_material: dict[int | None, list[Surface]] = {}
        for each in placed:
            if len(each.triangles):
                by_material.setdefault(each.material, []).append(self._surface(each))
        return [_joined(surfaces) for surfaces in by_material.values()]

    def _surface(self, placed: Placed) -> Surface:
        points, triangles, attributes, index = placed
        material = {} if index is None else self._data.item("materials", index)
        pbr, mode = material.get("pbrMetallicRoughness", {}), material.get("alphaMode", "OPAQUE")
        factor, used = pbr.get("baseColorFactor", (1, 1, 1, 1)), pbr.get("baseColorTexture", {})
        texture = self._data.item("textures", used["index"]) if used else {}
        sampler = self._data.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        uv = attributes.get(f"TEXCOORD_{used.get('texCoord', 0)}", np.zeros((len(points), 2)))
        if moved := used.get("extensions", {}).get("KHR_texture_transform"):
            u, v = (uv * moved.get("scale", 1)).T
            turned = (u + 1j * v) * np.exp(-1j * moved.get("rotation", 0))  # decides no result
            uv = np.stack([turned.real, turned.imag], axis=1) + moved.get("offset", 0)
        colors = attributes.get("COLOR_0", np.ones((len(points), 3)))[:, :3] * factor[:3]
        normals = attributes.get("NORMAL")
        if normals is None:  # flat shading, for which no corner is shared
            points, uv, colors = (each[triangles.ravel()] for each in (points, uv, colors))
            normals = np.cross(points[1::3] - points[::3], points[2::3] - points[::3]).repeat(3, axis=0)
            triangles = np.arange(len(points)).reshape(-1, 3)
        sources = [texture, *texture.get("extensions", {}).values()]
        source = next((each["source"] for each in sources if "source" in each), None)
        unlit = "KHR_materials_unlit" in material.get("extensions", {})
        return Surface(
            points,
            normals,
            triangles,
            uv,
            colors,
            factor[3] if mode == "BLEND" else 1.0,
            None if source is None else self._image(source, mode == "OPAQUE"),
            (sampler.get("wrapS", 10497), sampler.get("wrapT", 10497)),
            sampler.get("magFilter") == 9728,
            1.0 - pbr.get("roughnessFactor", 1.0),
            1.0 if unlit else max(material.get("emissiveFactor", (0,))) * ("emissiveTexture" not in material),
        )

    def _image(self, index: int, opaque: bool) -> np.ndarray | None:
        if (index, opaque) not in self._images:
            image = self._data.item("images", index)
            try:
                pixels = read_image(io.BytesIO(self._bytes(image)))
                pixels[..., 3] |= 255 * opaque
            except ValueError as error:
                pixels = None
                name = image.get("name") or image.get("uri", str(index))
                self.problems.append(f"the texture {name!r:.60} is left out: {error}")
            self._images[index, opaque] = pixels
        return self._images[index, opaque]

    def _bytes(self, image: dict[str, Any]) -> bytes:
        if "uri" not in image:
            return bytes(self._data.view(image["bufferView"]))
        if image["uri"].startswith("data:"):
            return base64.b64decode(image["uri"].partition(",")[2] + "==")
        return buffer_beside(self._data.folder, image["uri"])


def read_image(file: Any) -> np.ndarray:
    """[height, width, 4] bytes."""
    from PIL import Image

    try:
        with Image.open(file) as image:
            image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
            return np.array(image.convert("RGBA"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("it is damaged, or is not an image such as PNG, JPEG or WebP") from None


def _joined(surfaces: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(each.points) for each in surfaces)])
    shifted = [
        it._replace(triangles=it.triangles + start) for it, start in zip(surfaces, starts, strict=False)
    ]
    arrays = ("points", "normals", "triangles", "uv", "colors")
    return surfaces[0]._replace(
        **{key: np.concatenate([getattr(it, key) for it in shifted]) for key in arrays}
    )
