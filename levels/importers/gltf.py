"""Scenes from glTF and GLB files: an entity for each node, with its look, its physics and its `extras`."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.mesh_io.files import content_of
from ...geometry.mesh_io.gltf import joined
from ...geometry.mesh_io.gltf_data import GltfData
from ...kernels.elementary_functions import atan2
from ...kernels.vectors import Vec, cross, dot, rotate, vec
from ..yaml.problems import LevelError, describe, suggest
from ..yaml.reading import Document
from ..yaml.typed import as_flag
from .formats import ExtraKey, Imported
from .gltf_bodies import Body, body_of, parts_of
from .gltf_joints import joints_of
from .gltf_nodes import Nodes, floats, pose_keys

# In `extras`, these make a node move by itself. The first kind needs a collider, and the second brings one.
_BODIES, _CHARACTERS = ("rigid_body", "vehicle", "driver", "roller", "flyer"), ("character", "walker")
_OPTIONS = ("solid", "camera")
_NOT_FROM_EXTRAS = ("name", "file", "entities", "repeat")
_VIEW_DISTANCE = 10.0  # m, in a scene with no meshes
_SAME_SIZE = 5  # decimals to which two nodes' scales must agree, to be drawn as copies of one model


def as_level(name: str) -> dict[str, Any]:
    return {"entities": [{"file": {"path": name, "camera": True}}]}


def read(path: Path, folder: Path, options: dict[str, Any]) -> Imported:
    for key, value in options.items():
        if key not in _OPTIONS:
            raise ValueError(f"unknown option {describe(key)}; {suggest(key, _OPTIONS)}")
        if not isinstance(as_flag(value), bool):
            raise ValueError(f"{key} must be true or false, not {describe(value)}")
    try:
        nodes = Nodes(GltfData(content_of(path), path.parent))
        solid = as_flag(options.get("solid", not any(map(nodes.physics, nodes.shown))))
        entities = _entities(nodes, Path(os.path.relpath(path, folder)).as_posix(), solid)
        cameras = [index for index in nodes.shown if "camera" in nodes[index]]
        if cameras and as_flag(options.get("camera")) and (keys := _camera(nodes, cameras[0])):
            entities[nodes.shown.index(cameras.pop(0))].setdefault("camera", keys)
        for index in cameras:
            nodes.warn(index, "its camera is not used; the level's `camera` is")
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is damaged ({error!r:.100})") from None
    return Imported({"transform": {}, "entities": entities}, list(dict.fromkeys(nodes.warnings)))


def _entities(nodes: Nodes, file: str, solid: bool) -> list[dict[str, Any]]:
    drawn = any("mesh" in nodes[index] for index in nodes.shown)
    models: dict[tuple[Any, ...], int] = {}
    entities, extras, parts = {}, {}, {}
    for index in nodes.shown:
        with nodes.blaming(index):
            node, extras[index] = nodes[index], _extras(nodes, index)
            moves = "motion" in nodes.physics(index) or any(k in extras[index] for k in _BODIES + _CHARACTERS)
            parent = None if moves else _parent(nodes, index)
            keys = {"name": nodes.names[index], "transform": pose_keys(nodes.pose(index, parent))}
            keys |= {} if parent is None else {"parent": nodes.names[parent]}
            parts[index] = parts_of(nodes, index, _own_mesh_as(node, extras[index]) if solid else None)
            keys |= {"collider": _single([part.keys for part in parts[index]])} if parts[index] else {}
            if "mesh" in node:
                plain = not {"skin", "weights"} & node.keys() and "instancing" not in str(
                    node.get("extensions")
                )
                look = node["mesh"], *np.round(nodes.stretch(index), _SAME_SIZE).ravel().tolist()
                keys["appearance"] = {"model": f"{file}#{models.setdefault(look, index) if plain else index}"}
            elif drawn and parts[index] and "appearance" not in extras[index]:
                keys["appearance"] = {"visible": False}
            entities[index] = keys
    bodies: dict[int, Body] = {}
    more: list[dict[str, Any]] = []
    for index in nodes.shown:
        if "motion" in nodes.physics(index):
            with nodes.blaming(index):
                own = [(each, part) for each in nodes.carried_by(index) for part in parts[each]]
                bodies[index] = body_of(nodes, index, own)
                entities[index]["rigid_body"] = bodies[index].keys
                more += bodies[index].joints
    for index in nodes.shown:
        if "joint" in nodes.physics(index):
            with nodes.blaming(index):
                joints = joints_of(nodes, index, bodies)
                entities[index] |= {"joint": joints[0]} if joints else {}
                more += joints[1:]
        if "joint" in entities[index]:
            entities[index].setdefault("appearance", {"visible": not drawn})
    _report_ignored(nodes)
    unseen = [{"joint": joint, "appearance": {"visible": False}} for joint in more]
    return [*(_laid_over(entities[index], extras[index]) for index in nodes.shown), *unseen]


def _parent(nodes: Nodes, index: int) -> int | None:
    """A skin does not bend, so it goes with the first body among its joints."""
    joints = nodes.data.item("skins", nodes[index]["skin"])["joints"] if "skin" in nodes[index] else ()
    for joint in joints:
        if joint in nodes.names and (body := nodes.nearest(joint, "motion")) is not None:
            if body in nodes.scene.below([index]):
                break
            nodes.warn(index, f"its skin does not bend; it moves with {describe(nodes.names[body])}")
            return body
    return nodes.parents.get(index)


def _single(parts: list[dict[str, Any]]) -> Any:
    """One part is a mapping, so that `extras` and overrides can change its keys."""
    return parts[0] if len(parts) == 1 else parts


def _own_mesh_as(node: dict[str, Any], extras: dict[str, Any]) -> str | None:
    collider = extras.get("collider", {})
    if "mesh" not in node or any(key in extras for key in _CHARACTERS):
        return None
    if not isinstance(collider, dict) or "shape" in collider:
        return None
    return "hull" if collider.get("sensor") or any(key in extras for key in _BODIES) else "mesh"


def _extras(nodes: Nodes, index: int) -> dict[str, Any]:
    """Blender's custom properties are flat, so a key may be dotted, and text in braces is YAML."""
    given, keys = nodes[index].get("extras"), {}
    for key, value in given.items() if isinstance(given, dict) else ():
        first, *rest = key.strip().split(".")
        if first in _NOT_FROM_EXTRAS:
            nodes.warn(index, f"the custom property {describe(key)} is ignored")
            continue
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            try:
                value = Document(value, key).data
            except LevelError as error:
                nodes.warn(
                    index, f"the custom property {describe(key)} is not YAML: {error.problems[0].message}"
                )
        elif not rest and first not in ("prefab", "parent") and (value == "" or value in (0, 1)):
            value = False if value == 0 else {}
        for step in reversed(rest):
            value = {step: value}
        keys = _laid_over(keys, {ExtraKey(first): value})
    return keys


def _laid_over(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)) or "shape" in own.keys() & base.keys():
        return own
    return base | {key: _laid_over(base.get(key), value) for key, value in own.items()}


def _camera(nodes: Nodes, index: int) -> dict[str, Any] | None:
    """It orbits a point amid the meshes, but short of any that it looks at, which would push it in."""
    if (lens := nodes.data.item("cameras", nodes[index]["camera"]).get("perspective")) is None:
        return None
    eye, rotation = nodes.pose(index)
    ahead = rotate(rotation, Vec(0.0, 0.0, -1.0))
    points, triangles = joined(nodes.scene.parts())
    a, b, c = (vec(corner) - eye for corner in points[triangles.T])
    sides = np.array([dot(cross(p, q), ahead) for p, q in ((a, b), (b, c), (c, a))])
    hit = ((sides >= 0).all(axis=0) | (sides <= 0).all(axis=0)) & sides.any(axis=0)
    hits = dot(cross(a, b), c)[hit] / sides.sum(axis=0)[hit]
    depths = np.sort(dot(a, ahead))
    middle = depths[len(depths) // 2] if len(depths) else _VIEW_DISTANCE
    distance = float(max(min([middle, *(0.95 * hits[hits > 0])]), 0.1))
    pitch = math.degrees(atan2(-ahead.y, math.sqrt(ahead.x * ahead.x + ahead.z * ahead.z)))
    return {
        "target": floats(eye + ahead * distance),
        "distance": distance,
        "yaw": math.degrees(atan2(-ahead.x, -ahead.z)),
        "pitch": min(max(pitch, -89.0), 89.0),
        "fov": min(max(math.degrees(lens["yfov"]), 1.0), 150.0),
    }


def _report_ignored(nodes: Nodes) -> None:
    for animation in nodes.data.tree.get("animations", ()):
        for channel in animation.get("channels", ()):
            if (index := channel["target"].get("node")) in nodes.names:
                nodes.warn(index, "its animation is not played; a `mover` moves things along a path")
    for index in nodes.shown:
        if "KHR_lights_punctual" in nodes[index].get("extensions", ()):
            nodes.warn(index, "its light is not used; the level's `scenery` is")
