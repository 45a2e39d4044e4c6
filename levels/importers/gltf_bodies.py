"""A glTF node's colliders and triggers with their materials and filters, and its motion."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...geometry import Box, Capsule, Cone, Cylinder, Hull, MassProperties, Sphere
from ...geometry.mesh_io.gltf import joined
from ...kernels.vectors import IDENTITY, normalized, quat, rotate, vec
from ...systems.colliders.materials import MIXES
from .gltf_nodes import Nodes, floats, pose_keys
from .gltf_shapes import mesh_keys, shape_keys

_FRICTION = 0.6  # of a material that gives none
_NOTICEABLE = 0.005  # of the greatest moment; less is the file's rounding
# In the draft's order, in which the earlier of two is used.
_MIXES = {"average": "mean", "minimum": "min", "maximum": "max", "multiply": "product"}
_DEFAULT_LAYER = "default"
_PRIMITIVES = {"box": Box, "sphere": Sphere, "capsule": Capsule, "cylinder": Cylinder, "cone": Cone}


class Piece(NamedTuple):
    keys: dict[str, Any]  # of a collider's part
    sizes: dict[str, Any]  # those of them that make its shape


def parts_of(nodes: Nodes, index: int, own_mesh_as: str | None) -> list[Piece]:
    """`own_mesh_as` is the shape that its mesh is given, if it has neither a collider nor a trigger."""
    physics, parts = nodes.physics(index), []
    if (collider := physics.get("collider")) and (sizes := shape_keys(nodes, index, collider["geometry"])):
        parts.append(Piece(sizes | _material(nodes, index, collider) | _filter(nodes, collider), sizes))
    if (trigger := physics.get("trigger")) and index not in nodes.in_compounds:
        for each in trigger.get("nodes", [index]):
            member = nodes.physics(each)["trigger"]
            if sizes := shape_keys(nodes, each, member["geometry"]):
                pose = {} if each == index else pose_keys(nodes.pose(each, index))
                parts.append(Piece(sizes | pose | {"sensor": True} | _filter(nodes, trigger | member), sizes))
    if own_mesh_as and not collider and not trigger:
        points, triangles = joined(nodes.scene.placed(index, nodes.scene.rigid_inverse(index)))
        if len(triangles) and nodes.stretch(index)[:3, :3].any():
            sizes = mesh_keys(points, triangles, hull=own_mesh_as == "hull")
            parts.append(Piece(sizes, sizes))
    return parts


def _material(nodes: Nodes, index: int, collider: dict[str, Any]) -> dict[str, Any]:
    if "physicsMaterial" not in collider:
        return {}
    material = nodes.item("physicsMaterials", collider["physicsMaterial"])
    static, dynamic = (material.get(key, _FRICTION) for key in ("staticFriction", "dynamicFriction"))
    if static != dynamic:
        nodes.warn(index, f"its static friction of {static:g} is not used; the dynamic one of {dynamic:g} is")
    keys = {"friction": dynamic, "restitution": material.get("restitution", 0.0)}
    for name in ("friction", "restitution"):
        if (mode := material.get(f"{name}Combine")) is None:
            # Scenery keeps no rule, so that the level's own bodies and tyres meet it in their usual way.
            keys |= {} if nodes.nearest(index, "motion") is None else {f"{name}_mix": "mean"}
            continue
        if mode not in _MIXES:
            raise ValueError(f"{name}Combine must be one of {', '.join(_MIXES)}, not {mode!r:.40}")
        keys[f"{name}_mix"] = _MIXES[mode]
        used = {each.get(f"{name}Combine") for each in nodes.listed("physicsMaterials")}
        for other in list(_MIXES)[list(_MIXES).index(mode) + 1 :]:
            if other in used and MIXES.index(_MIXES[other]) > MIXES.index(_MIXES[mode]):
                nodes.warn(index, f"where its {name}Combine of {mode} meets one of {other}, that one is used")
    return keys


def _filter(nodes: Nodes, collider: dict[str, Any]) -> dict[str, Any]:
    """What has no filter is on the default layer, which every filter meets."""
    if "collisionFilter" not in collider:
        return {}
    given = nodes.item("collisionFilters", collider["collisionFilter"])
    keys: dict[str, Any] = {"layer": given.get("collisionSystems") or [_DEFAULT_LAYER]}
    if "collideWithSystems" in given or "notCollideWithSystems" in given:
        every = [
            name for each in nodes.listed("collisionFilters") for name in each.get("collisionSystems", ())
        ]
        met = {*given.get("collideWithSystems", every), _DEFAULT_LAYER}
        keys["collides_with"] = sorted(met - set(given.get("notCollideWithSystems", ())))
    return keys


class Body:
    """`keys` are its `rigid_body`'s, and `joints` hold it about the axes on which its inertia is infinite."""

    def __init__(self, nodes: Nodes, index: int, parts: list[tuple[int, Piece]]) -> None:
        self._nodes, self._index, self._parts = nodes, index, parts
        self.keys: dict[str, Any] = {}
        self.joints: list[dict[str, Any]] = []

    @cached_property
    def mass(self) -> MassProperties:
        """In the scene's frame, with a mesh taken as its hull. Only drives of acceleration need it."""
        nodes, index, keys = self._nodes, self._index, self.keys
        solids = [
            _placed(_solid(part.sizes), nodes.pose(each, index))
            for each, part in self._parts
            if not part.keys.get("sensor")
        ]
        whole = MassProperties.combined(solids) if solids else Sphere(0.5).mass_properties().with_mass(1.0)
        whole = whole.with_mass(keys.get("mass", whole.mass))
        center, inertia = keys.get("center_of_mass", whole.center_of_mass), keys.get("inertia", whole.inertia)
        return _placed(MassProperties(0, whole.mass, center, inertia), nodes.pose(index))


def _solid(sizes: dict[str, Any]) -> MassProperties:
    sizes = dict(sizes)
    maker = _PRIMITIVES.get(sizes.pop("shape"))
    return (maker(**sizes) if maker else Hull(sizes.get("points") or sizes["vertices"])).mass_properties()


def _placed(properties: MassProperties, pose: Any) -> MassProperties:
    return properties.rotated(tuple(pose[1])).translated(tuple(pose[0]))


def body_of(nodes: Nodes, index: int, parts: list[tuple[int, Piece]]) -> Body:
    motion, body, (_, rotation) = nodes.physics(index)["motion"], Body(nodes, index, parts), nodes.pose(index)
    keys, moments = body.keys, motion.get("inertiaDiagonal")
    for key, name in (("velocity", "linearVelocity"), ("angular_velocity", "angularVelocity")):
        if any(motion.get(name, ())):
            # A mirrored node's x is reversed, and so is the sense of every turn.
            mirror = (
                ((-1, 1, 1) if key == "velocity" else (1, -1, -1)) if nodes.stretch(index)[0, 0] < 0 else 1
            )
            keys[key] = floats(rotate(rotation, vec(np.multiply(motion[name], mirror, dtype=float))))
    # In glTF, 0 stands for infinity.
    immovable, unturnable = motion.get("mass") == 0, moments is not None and not any(moments)
    if motion.get("isKinematic") or (immovable and unturnable):
        keys["kind"] = "kinematic"
        return body
    if motion.get("mass") or (immovable and moments):
        keys["mass"] = motion["mass"] or 1.0
    if "centerOfMass" in motion:
        keys["center_of_mass"] = floats((nodes.stretch(index)[:3, :3] * motion["centerOfMass"]).sum(axis=1))
    if "gravityFactor" in motion:
        keys["gravity_scale"] = motion["gravityFactor"]
    if immovable or unturnable:
        keys["lock"] = ["x", "y", "z"] if immovable else ["rx", "ry", "rz"]
        if keys.pop("velocity" if immovable else "angular_velocity", None):
            nodes.warn(
                index, "what has infinite mass or inertia is locked, so it does not keep its first speed"
            )
    if moments is not None and any(moments):
        axes = normalized(quat(motion.get("inertiaOrientation", tuple(IDENTITY))))
        finite = [moment or max(moments) for moment in moments]
        if (lack := max(finite) - math.fsum(finite) / 2) > 0:
            if lack > _NOTICEABLE * max(finite):
                nodes.warn(index, "no solid has this inertia; its two lesser moments were raised")
            finite = [moment if moment == max(finite) else moment + lack for moment in finite]
        keys["inertia"] = MassProperties(0, 1, (0, 0, 0), finite).rotated(tuple(axes)).inertia.tolist()
        if not all(moments):
            turning = [name for name, moment in zip(("rx", "ry", "rz"), moments, strict=True) if moment]
            frame = {"quaternion": floats(rotation * axes)}
            free = {name: {} for name in ("x", "y", "z", *turning)}
            body.joints.append({"kind": "six_axis", "b": nodes.names[index], "frame": frame, **free})
    return body
