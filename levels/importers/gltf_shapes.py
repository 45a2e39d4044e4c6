"""The geometry of a glTF collider or trigger, at the size that its node has in the scene."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...geometry.mesh_io.gltf import joined, local_matrix, product
from ...geometry.shapes.tessellation import ball_facets
from ...kernels.elementary_functions import sincos
from .gltf_nodes import Nodes

_EVEN = 1e-4  # relative: scales that differ by less are one, as files hold float32
_SIDES, _RINGS = 24, 6  # of a hull that stands for a round shape
_ENDLESS = 1e4  # m: the length of a plane that is bounded on one axis only
_CORNERS = (np.arange(8)[:, None] >> np.arange(3) & 1) - 0.5


def shape_keys(nodes: Nodes, index: int, geometry: dict[str, Any]) -> dict[str, Any] | None:
    """None for a node that its scale of 0 turns off."""
    stretch = nodes.stretch(index)
    if not stretch[:3, :3].any():
        return None
    if "shape" in geometry:
        return _implicit(
            nodes, index, nodes.item("shapes", geometry["shape"], "KHR_implicit_shapes"), stretch
        )
    scene = nodes.scene
    if "mesh" in geometry:
        placed = list(scene.mesh_at({"mesh": geometry["mesh"]}, stretch, None))
    elif "node" in geometry:
        placed, matrices = [], {geometry["node"]: stretch}
        for each in scene.below([geometry["node"]]):
            node = nodes[each]
            matrices |= {k: product(matrices[each], local_matrix(nodes[k])) for k in node.get("children", ())}
            frame = scene.rigid_inverse(index) if "skin" in node else None  # its joints place it in the scene
            placed += scene.mesh_at(node, matrices[each], frame) if "mesh" in node else ()
    else:
        raise ValueError("its geometry names no shape, node or mesh")
    return mesh_keys(*joined(placed), hull=geometry.get("convexHull", False))


def mesh_keys(points: np.ndarray, triangles: np.ndarray, *, hull: bool) -> dict[str, Any]:
    if not len(triangles):
        raise ValueError("its collision mesh has no triangles")
    if hull:
        return _hull(points)
    points, places = np.unique(points + 0.0, axis=0, return_inverse=True)  # glTF splits them at seams
    return {"shape": "mesh", "vertices": points.tolist(), "triangles": places.ravel()[triangles].tolist()}


def _hull(points: np.ndarray) -> dict[str, Any]:
    return {"shape": "hull", "points": np.unique(points + 0.0, axis=0).tolist()}


def _implicit(nodes: Nodes, index: int, shape: dict[str, Any], stretch: np.ndarray) -> dict[str, Any] | None:
    kind, matrix = shape.get("type"), stretch[:3, :3]
    sizes, (x, y, z) = shape.get(str(kind), {}), np.abs(np.diag(matrix)).tolist()
    square = np.abs(matrix - np.diag(np.diag(matrix))).max() <= _EVEN * max(x, y, z)
    circular = square and math.isclose(x, z, rel_tol=_EVEN)
    uniform = circular and math.isclose(x, y, rel_tol=_EVEN)
    height, top, bottom = (
        sizes.get("height", 0.5),
        sizes.get("radiusTop", 0.25),
        sizes.get("radiusBottom", 0.25),
    )
    if kind == "plane":
        return _plane(nodes, index, sizes, x, z)
    if kind == "box":
        size = np.array(sizes.get("size", (1, 1, 1)), float)
        if square:
            return {"shape": "box", "size": (size * (x, y, z)).tolist()}
        points = _CORNERS * size
    elif kind == "sphere":
        if uniform:
            return {"shape": "sphere", "radius": sizes.get("radius", 0.5) * x}
        points = _ball() * sizes.get("radius", 0.5)
    elif kind == "capsule":
        if uniform and top == bottom:
            return {"shape": "capsule", "radius": top * x, "height": (height + 2 * top) * x}
        points = np.concatenate([_ball() * top + (0, height / 2, 0), _ball() * bottom - (0, height / 2, 0)])
    elif kind == "cylinder":
        if circular and top in (bottom, 0):
            return {"shape": "cylinder" if top else "cone", "radius": bottom * x, "height": height * y}
        sine, cosine = sincos(np.arange(_SIDES) * (math.tau / _SIDES))
        ring = np.stack([sine, 0 * sine, cosine], axis=1)
        points = np.concatenate([ring * top + (0, height / 2, 0), ring * bottom - (0, height / 2, 0)])
    else:
        nodes.warn(index, f"the shape {kind!r:.40} is not known, so it is left out")
        return None
    matrix = matrix * np.where(np.diag(matrix) < 0, -1.0, 1.0)  # the draft takes scales without their signs
    return _hull(points[:, :1] * matrix[:, 0] + points[:, 1:2] * matrix[:, 1] + points[:, 2:] * matrix[:, 2])


def _ball() -> np.ndarray:
    return np.round(ball_facets(_SIDES, _RINGS).reshape(-1, 3), 12)


def _plane(nodes: Nodes, index: int, sizes: dict[str, Any], x: float, z: float) -> dict[str, Any]:
    if "sizeX" not in sizes and "sizeZ" not in sizes:
        if sizes.get("doubleSided"):
            nodes.warn(index, "an endless plane is solid below, and not double-sided")
        return {"shape": "plane"}
    x, z = x * sizes.get("sizeX", _ENDLESS) / 2, z * sizes.get("sizeZ", _ENDLESS) / 2
    corners = [[-x, 0, -z], [-x, 0, z], [x, 0, z], [x, 0, -z]]
    return {"shape": "mesh", "vertices": corners, "triangles": [[0, 1, 2], [0, 2, 3]]}
