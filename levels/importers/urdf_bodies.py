"""Makes one body of the links that fixed joints hold together: its collider and its mass properties."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...geometry import Box, Capsule, Cylinder, Hull, MassProperties, Shape, Sphere, load_points
from ...kernels.vectors import Mat, Quat, as_array, full, matrix, quaternion, vec
from ...systems.hierarchy.tree import Pose, compose
from ..yaml.problems import describe
from .urdf_reading import Geometry, Link, within

_DENSITY = 1000.0  # kg/m³, for links with no <inertial>
_SINGULAR = 1e-6  # a ratio of moments below which the inertia is a point mass's, and no solid's
_GYRATION = 0.02  # m: the radius of gyration of a mass that has neither inertia nor shape
_Y_TO_Z = Quat(
    math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)
)  # URDF's cylinders lie along z, and its planes face it
_PRIMITIVES = {"box": Box, "sphere": Sphere, "cylinder": Cylinder, "capsule": Capsule}


class Solid(NamedTuple):
    keys: dict[str, Any]  # of a collider's part
    shape: Shape | None  # None if it is scenery with no volume
    pose: Pose


def pose_keys(pose: Pose) -> dict[str, Any]:
    return {"position": list(pose[0]), "rotation": {"quaternion": list(pose[1])}}


def find_mesh(name: str, robot: Path) -> Path:
    """A package is the nearest folder above the robot that has its name, or that has the rest of the path."""
    scheme, _, rest = unquote(name).replace("\\", "/").rpartition("://")
    folders = [robot.parent] if scheme == "file" else list(robot.absolute().parents)
    for folder in folders:
        for tail in (rest, rest.partition("/")[2]) if scheme in ("package", "model") else (rest,):
            if (folder / tail).is_file():
                return folder / tail
    raise ValueError(f"the mesh {describe(name)} is not found in {robot.parent}, or a folder above it")


def solid_of(geometry: Geometry, frame: Pose, robot: Path, folder: Path, static: bool) -> Solid:
    """A mesh is its convex hull, as in PyBullet and MuJoCo, but for scenery's."""
    kind, sizes, pose, shape = geometry.kind, geometry.sizes, compose(frame, geometry.pose), None
    if kind in ("cylinder", "capsule", "plane"):
        pose = pose[0], pose[1] * _Y_TO_Z
    if kind == "mesh":
        path = find_mesh(sizes["file"], robot)
        if static:
            sizes = sizes | {"file": Path(os.path.relpath(path, folder)).as_posix()}
        else:
            shape = Hull(load_points(path), scale=sizes["scale"])
            kind, sizes = "hull", {"points": shape.vertices.tolist()}
    elif kind != "plane":
        shape = _PRIMITIVES[kind](**sizes)
    return Solid({"shape": kind, **sizes, **pose_keys(pose)}, shape, pose)


def _placed(properties: MassProperties, pose: Pose) -> MassProperties:
    return properties.rotated(tuple(pose[1])).translated(tuple(pose[0]))


def _from_shapes(solids: list[Solid]) -> MassProperties | None:
    parts = [_placed(solid.shape.mass_properties(_DENSITY), solid.pose) for solid in solids if solid.shape]
    return MassProperties.combined(parts) if parts else None


def _given(link: Link, frame: Pose, solids: list[Solid], warnings: list[str]) -> MassProperties | None:
    if link.inertial is None or link.inertial.mass == 0:
        return None
    pose, mass = compose(frame, link.inertial.pose), link.inertial.mass
    given = MassProperties(0, mass, (0, 0, 0), as_array(full(link.inertial.tensor)))
    least, middle, most = given.principal_moments.tolist()
    if least <= _SINGULAR * most:
        shaped = _from_shapes(solids)
        inertia = shaped.with_mass(mass).inertia if shaped else [mass * _GYRATION * _GYRATION] * 3
        return MassProperties(0, mass, tuple(pose[0]), inertia)
    if (lack := 0.5 * (most - least - middle)) > 0:
        if lack > 0.005 * most:
            warnings.append(f"link {describe(link.name)}: no solid has this inertia; two moments were raised")
        axes = quaternion(Mat(*map(vec, given.principal_axes)))
        given = MassProperties(0, mass, (0, 0, 0), (least + lack, middle + lack, most)).rotated(tuple(axes))
    return _placed(given, pose)


def mass_of(links: list[tuple[Link, Pose, list[Solid]]], warnings: list[str]) -> MassProperties | None:
    """From the links' own <inertial>; if none has one, from their shapes. None if it is massless."""
    parts = []
    for link, frame, solids in links:
        with within("link", link.name):
            parts += filter(None, [_given(link, frame, solids, warnings)])
    if parts:
        return MassProperties.combined(parts)
    if any(link.inertial for link, _, _ in links):
        return None
    return _from_shapes([solid for _, _, solids in links for solid in solids])


def lowest_point(solid: Solid, frame: Pose) -> float:
    """Its least y in the world."""
    position, rotation = compose(frame, solid.pose)
    up = matrix(rotation).y
    if isinstance(solid.shape, Hull):
        return position.y + min(up.x * x + up.y * y + up.z * z for x, y, z in solid.shape.vertices.tolist())
    keys, radius = solid.keys, solid.keys.get("radius", 0.0)
    half = keys.get("height", 2 * radius) / 2
    if keys["shape"] == "box":
        return position.y - math.fsum(abs(u) * size for u, size in zip(up, keys["size"], strict=True)) / 2
    if keys["shape"] == "cylinder":
        return position.y - abs(up.y) * half - radius * math.sqrt(up.x * up.x + up.z * up.z)
    return position.y - abs(up.y) * (half - radius) - radius
