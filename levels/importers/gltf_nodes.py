"""A glTF scene's nodes: their names, their poses without scale, and the bodies that they belong to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...geometry.mesh_io.gltf import GltfScene, product
from ...geometry.mesh_io.gltf_data import GltfData
from ...kernels.vectors import Mat, conjugate, normalized, quaternion, unrotate, vec
from ...systems.hierarchy.tree import Pose
from ..yaml.problems import describe

PHYSICS = "KHR_physics_rigid_bodies"


def pose_keys(pose: Pose) -> dict[str, Any]:
    return {"position": floats(pose[0]), "rotation": {"quaternion": floats(pose[1])}}


def floats(numbers: Any) -> list[float]:
    return [float(number) for number in numbers]


class Nodes:
    def __init__(self, data: GltfData) -> None:
        self.data, self.scene = data, GltfScene(data)
        self.shown = self.scene.shown()
        self.parents = {child: index for index in self.shown for child in self[index].get("children", ())}
        self.warnings: list[str] = []
        self.names: dict[int, str] = {}
        given = {index: str(self[index].get("name") or "").strip() for index in self.shown}
        taken, used = set(given.values()), {"", ".."}
        for index, name in given.items():
            if name in used:  # glTF's names need not differ
                name = f"{name.strip('.') or 'node'}_{index}"
                while name in taken or name in used:
                    name += "_"
            used.add(name)
            self.names[index] = name
        self.in_compounds = {
            each for index in self.shown for each in self.physics(index).get("trigger", {}).get("nodes", ())
        }

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.data.item("nodes", index)

    def physics(self, index: int) -> dict[str, Any]:
        return self[index].get("extensions", {}).get(PHYSICS, {})

    def listed(self, kind: str, extension: str = PHYSICS) -> list[Any]:
        return self.data.tree.get("extensions", {}).get(extension, {}).get(kind, [])

    def item(self, kind: str, index: Any, extension: str = PHYSICS) -> dict[str, Any]:
        items = self.listed(kind, extension)
        if type(index) is not int or not 0 <= index < len(items):
            raise ValueError(f"it names {kind}[{index!r:.20}], which is not there")
        return items[index]

    def pose(self, index: int, within: int | None = None) -> Pose:
        """In the scene, or in another node's frame."""
        position = vec(self.scene.matrices[index][:3, 3])
        rotation = normalized(quaternion(Mat(*map(vec, self.scene.axes(index)))))
        if within is None:
            return position, rotation
        origin, frame = self.pose(within)
        return unrotate(frame, position - origin), conjugate(frame) * rotation

    def stretch(self, index: int) -> np.ndarray:
        """What is left of its matrix without the pose: scale, shear and mirroring."""
        stretch = product(self.scene.rigid_inverse(index), self.scene.matrices[index])
        stretch[:3, 3] = 0.0
        return stretch

    def nearest(self, index: int | None, key: str) -> int | None:
        """Itself or its nearest ancestor that has this of the physics' keys."""
        while index is not None and key not in self.physics(index):
            index = self.parents.get(index)
        return index

    def carried_by(self, body: int) -> list[int]:
        return [index for index in self.scene.below([body]) if self.nearest(index, "motion") == body]

    def warn(self, index: int, message: str) -> None:
        self.warnings.append(f"node {describe(self.names[index])}: {message}")

    @contextmanager
    def blaming(self, index: int) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            reason = error if isinstance(error, ValueError) else f"it is damaged ({error!r:.100})"
            raise ValueError(f"node {describe(self.names[index])}: {reason}") from None
