"""Robots from URDF files: a body for each moving link, a joint for each joint, and z up turned to y up."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ...geometry import MassProperties
from ...kernels.elementary_functions import turn
from ...kernels.vectors import IDENTITY, ZERO, Mat, Quat, Vec, quaternion, rotate, tangents, transposed, unit
from ...systems.hierarchy.tree import Pose, compose
from ..yaml.problems import describe, suggest
from ..yaml.typed import as_flag, as_number
from .formats import Imported
from .urdf_bodies import Solid, lowest_point, mass_of, pose_keys, solid_of
from .urdf_reading import Joint, Link, read_robot, within

_Z_TO_Y = Quat(-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))
_FLAGS = ("fixed", "hold", "on_floor", "self_collision")
_OPTIONS = (*_FLAGS, "positions")
_KINDS = {"revolute": "hinge", "continuous": "hinge", "prismatic": "slider", "spherical": "ball"}
_MASSLESS = 1e-4  # of the robot's mass: what a massless link between two joints is given,
_MASSLESS_GYRATION = 0.1  # m: and its radius of gyration


def as_level(name: str) -> dict[str, Any]:
    robot = {"name": "robot", "file": {"path": name, "hold": True, "on_floor": True}}
    return {"entities": [{"name": "floor", "collider": {"shape": "plane"}}, robot]}


def read(path: Path, folder: Path, options: dict[str, Any]) -> Imported:
    for key, value in options.items():
        if key not in _OPTIONS:
            raise ValueError(f"unknown option {describe(key)}; {suggest(key, _OPTIONS)}")
        if not isinstance(as_flag(value), bool if key in _FLAGS else dict):
            wanted = "true or false" if key in _FLAGS else "a mapping from joints to degrees or metres"
            raise ValueError(f"{key} must be {wanted}, not {describe(value)}")
    return _Robot(path, folder, {key: as_flag(value) for key, value in options.items()}).imported()


class _Robot:
    def __init__(self, path: Path, folder: Path, options: dict[str, Any]) -> None:
        self.path, self.folder, self.options = path, folder, options
        self.links, joints = read_robot(path)
        self.root, self.joints = _tree(self.links, joints)
        self.moving = {joint.name: joint for joint in self.joints if joint.kind != "fixed"}
        self.positions = self._start_positions()
        self.warnings: list[str] = []
        self.poses: dict[str, Pose] = {self.root: (ZERO, _Z_TO_Y)}  # in the frame of the entity that holds it
        self.bodies: dict[str, tuple[str, Pose]] = {
            self.root: (self.root, (ZERO, IDENTITY))
        }  # and in its body's
        for joint in self.joints:
            self._place(joint)

    def _start_positions(self) -> dict[str, float]:
        """In rad or m: as given, or else as near to 0 as the limits allow."""
        scalar = {name: j for name, j in self.moving.items() if _KINDS.get(j.kind) in ("hinge", "slider")}
        positions = {
            name: min(max(0.0, j.limits[0]), j.limits[1]) if j.limits else 0.0 for name, j in scalar.items()
        }
        for name, given in self.options.get("positions", {}).items():
            if name not in scalar:
                raise ValueError(
                    f"positions: no hinge or slider is named {describe(name)}; {suggest(name, scalar)}"
                )
            value: Any = as_number(given)
            if type(value) not in (int, float) or not math.isfinite(value):
                raise ValueError(f"positions: {name} must be a number, not {describe(given)}")
            positions[name] = value if scalar[name].kind == "prismatic" else math.radians(value)
        followers = {name: joint.mimic for name, joint in scalar.items() if joint.mimic}
        for name, (leader, _, _) in followers.items():
            if leader not in scalar or leader == name:
                raise ValueError(
                    f"joint {describe(name)}: it mimics {describe(leader)}, which is no other hinge or slider"
                )
        for _ in followers:  # a leader may itself follow another
            positions |= {
                name: positions[leader] * ratio + offset
                for name, (leader, ratio, offset) in followers.items()
            }
        return positions

    def _place(self, joint: Joint) -> None:
        motion = unit(joint.axis) * self.positions.get(joint.name, 0.0) if joint.kind != "fixed" else ZERO
        moved: Pose = (motion, IDENTITY) if joint.kind == "prismatic" else (ZERO, turn(motion))
        self.poses[joint.child] = compose(compose(self.poses[joint.parent], joint.pose), moved)
        body, pose = self.bodies[joint.parent]
        fixed = joint.kind == "fixed"
        self.bodies[joint.child] = (
            (body, compose(pose, joint.pose)) if fixed else (joint.child, (ZERO, IDENTITY))
        )

    def _is_fixed(self) -> bool:
        """As in PyBullet, a root of mass 0 is; and so is one named "world"."""
        inertial = self.links[self.root].inertial
        welded = [self.links[name].inertial for name, (body, _) in self.bodies.items() if body == self.root]
        massless = (
            inertial is not None
            and inertial.mass == 0
            and not (self.moving and any(i and i.mass for i in welded))
        )
        return self.options.get("fixed", self.root == "world" or massless)

    def imported(self) -> Imported:
        fixed, groups = (
            self._is_fixed(),
            {name: [] for name, (body, _) in self.bodies.items() if name == body},
        )
        for name, (body, pose) in self.bodies.items():
            with within("link", name):
                scenery = fixed and body == self.root and not self.moving
                solids = [
                    solid_of(g, pose, self.path, self.folder, scenery) for g in self.links[name].collisions
                ]
            groups[body].append((self.links[name], pose, solids))
        if self.options.get("on_floor"):
            self._lift(groups, fixed)
        masses = {body: mass_of(links, self.warnings) for body, links in groups.items()}
        total = math.fsum(each.mass for each in masses.values() if each) or 1.0 / _MASSLESS
        entities = []
        for body, links in groups.items():
            entities.append(self._body(body, links))
            if not (fixed and body == self.root):
                entities[-1]["rigid_body"] = _mass_keys(masses[body], _MASSLESS * total)
        entities += [
            {"name": name, "parent": body, "transform": pose_keys(pose)}
            for name, (body, pose) in self.bodies.items()
            if name != body
        ]
        for joint in self.moving.values():
            entities += self._joint(joint)
        return Imported({"transform": {}, "entities": entities}, self.warnings)

    def _lift(self, groups: dict[str, list[Any]], fixed: bool) -> None:
        solids = [(solid, body) for body, links in groups.items() for _, _, own in links for solid in own]
        lowest = min(
            (lowest_point(solid, self.poses[body]) for solid, body in solids if solid.shape), default=0.0
        )
        rise = Vec(0.0, max(-lowest, 0.0) if fixed else -lowest, 0.0)
        self.poses = {name: (position + rise, rotation) for name, (position, rotation) in self.poses.items()}

    def _body(self, name: str, links: list[tuple[Link, Pose, list[Solid]]]) -> dict[str, Any]:
        keys: dict[str, Any] = {"name": name, "transform": pose_keys(self.poses[name])}
        parts = [
            solid.keys | ({} if link.friction is None else {"friction": link.friction})
            for link, _, solids in links
            for solid in solids
        ]
        if parts:
            keys["collider"] = parts
            if self.moving and not self.options.get("self_collision"):
                keys["collision_group"] = {"owner": ".."}
            if color := next((link.color for link, _, solids in links if link.color and solids), None):
                keys["appearance"] = {"color": "#" + bytes(round(255 * c) for c in color).hex()}
        return keys

    def _name(self, joint: str) -> str:
        return f"{joint}_joint" if joint in self.links else joint

    def _joint(self, joint: Joint) -> list[dict[str, Any]]:
        if joint.kind == "floating":
            return []
        (anchor, rotation), name = compose(self.poses[joint.parent], joint.pose), self._name(joint.name)
        axis = unit(rotate(rotation, joint.axis))
        ends = {"a": self.bodies[joint.parent][0], "b": joint.child, "anchor": list(anchor)}
        if joint.kind == "planar":
            keys = {"kind": "six_axis", "frame": _frame(axis), "y": {}, "z": {}, "rx": {}}
            return [{"name": name, "joint": ends | keys}]
        kind, keys = _KINDS[joint.kind], {}
        scale = math.degrees(1.0) if kind == "hinge" else 1.0
        if kind != "ball":
            keys["axis"] = list(axis)
            keys |= (
                {"angle": self.positions[joint.name] * scale}
                if kind == "hinge"
                else {"anchor_b": list(self.poses[joint.child][0])}
            )
        if joint.limits:
            keys["limits"] = [limit * scale for limit in joint.limits]
        motors = [{"damping": joint.damping}] * (joint.damping > 0) + [{"max_force": joint.friction}] * (
            joint.friction > 0
        )
        if self.options.get("hold") and not joint.mimic:
            motors = [{"max_force": joint.effort or None}]
        entities = [
            {"name": name, "joint": {"kind": kind, **ends, **keys, "motor": motors[0] if motors else None}}
        ]
        if len(motors) > 1 and kind != "ball":  # a joint has one motor, so its friction is a joint of its own
            axes = {each: {} for each in ("x", "y", "z", "rx", "ry", "rz")}
            axes["rx" if kind == "hinge" else "x"] = {"motor": motors[1]}
            entities.append({"joint": {"kind": "six_axis", **ends, "frame": _frame(axis), **axes}})
        if joint.mimic and kind != "ball":
            entities.append(
                {
                    "joint": {
                        "kind": "gear",
                        "a": self._name(joint.mimic[0]),
                        "b": name,
                        "ratio": joint.mimic[1],
                    }
                }
            )
        return entities


def _tree(links: dict[str, Link], joints: list[Joint]) -> tuple[str, list[Joint]]:
    """The root link, and the joints with each after its parent's."""
    children: dict[str, list[Joint]] = {name: [] for name in links}
    held: dict[str, Joint] = {}
    for joint in joints:
        if held.setdefault(joint.child, joint) is not joint:
            raise ValueError(
                f"link {describe(joint.child)} is the child of two joints, but a robot is a tree"
            )
        children[joint.parent].append(joint)
    roots = [name for name in links if name not in held]
    if len(roots) > 1:
        raise ValueError(
            f"links {describe(roots[0])} and {describe(roots[1])} both have no parent; join them"
        )
    ordered = list(children[roots[0]]) if roots else []
    for joint in ordered:
        ordered += children[joint.child]
    if len(ordered) < len(joints):
        lost = next(joint for joint in joints if joint not in ordered)
        raise ValueError(f"link {describe(lost.child)} is its own ancestor, but a robot is a tree")
    return roots[0], ordered


def _frame(x: Vec) -> dict[str, Any]:
    return {"quaternion": list(quaternion(transposed(Mat(x, *tangents(x)))))}


def _mass_keys(properties: MassProperties | None, least: float) -> dict[str, Any]:
    if properties is None:
        return {
            "mass": least,
            "center_of_mass": [0, 0, 0],
            "inertia": [least * _MASSLESS_GYRATION * _MASSLESS_GYRATION] * 3,
        }
    return {
        "mass": properties.mass,
        "center_of_mass": properties.center_of_mass.tolist(),
        "inertia": properties.inertia.tolist(),
    }
