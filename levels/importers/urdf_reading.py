"""Parses a URDF file into links and joints, in its own frames and units."""

from __future__ import annotations

import math
import re
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...kernels.elementary_functions import turn
from ...kernels.vectors import Quat, Sym, Vec
from ...systems.hierarchy.tree import Pose
from ..yaml.problems import describe, suggest

MAX_BYTES = 16 * 2**20
JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar", "spherical")


class Geometry(NamedTuple):
    pose: Pose
    kind: str
    sizes: dict[str, Any]


class Inertial(NamedTuple):
    pose: Pose
    mass: float
    tensor: Sym


class Link(NamedTuple):
    name: str
    inertial: Inertial | None
    collisions: list[Geometry]
    color: tuple[float, ...] | None
    friction: float | None


class Joint(NamedTuple):
    name: str
    kind: str
    parent: str
    child: str
    pose: Pose
    axis: Vec
    limits: tuple[float, float] | None
    effort: float
    damping: float
    friction: float
    mimic: tuple[str, float, float] | None  # the leader, a multiplier and an offset


@contextmanager
def within(kind: str, name: str) -> Generator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{kind} {describe(name)}: {error}") from None


def read_robot(path: Path) -> tuple[dict[str, Link], list[Joint]]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        robot = ElementTree.fromstring(path.read_bytes().lstrip().removesuffix(b"\n\0"))
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not well-formed XML: {error}") from None
    if any("xacro" in each.tag or re.search(r"\$\{|\$\(optenv", str(each.attrib)) for each in robot.iter()):
        raise ValueError("it has xacro macros; expand them first, with `xacro FILE`")
    if robot.find("link") is None:
        raise ValueError("it has no <link> within a <robot>")
    colors = {each.get("name"): _color(each) for each in robot.iter("material") if _color(each)}
    links: dict[str, Link] = {}
    for element in robot.findall("link"):
        with within("link", name := element.get("name", "")):
            if name in links:
                raise ValueError("there are two of this name")
            links[name] = _link(element, name, colors)
    return links, [_joint(element, links) for element in robot.findall("joint")]


def _numbers(element: Element | None, key: str, *default: float) -> tuple[float, ...]:
    """As many as the default has. One that is NaN marks the attribute as required."""
    text = None if element is None else element.get(key)
    try:
        values = (
            default
            if text is None
            else tuple(float(word.rstrip(".")) for word in text.replace(",", " ").split())
        )
    except ValueError:
        values = ()
    if len(values) != len(default) or not all(map(math.isfinite, values)):
        wanted = "a number" if len(default) == 1 else f"{len(default)} numbers"
        raise ValueError(f"`{key}` must be {wanted}, not {describe(text)}")
    return values


def _number(element: Element | None, key: str, default: float = math.nan) -> float:
    return _numbers(element, key, default)[0]


def _pose(owner: Element) -> Pose:
    origin = owner.find("origin")
    roll, pitch, yaw = _numbers(origin, "rpy", 0, 0, 0)
    rotation: Quat = turn(Vec(0.0, 0.0, yaw)) * turn(Vec(0.0, pitch, 0.0)) * turn(Vec(roll, 0.0, 0.0))
    return Vec(*_numbers(origin, "xyz", 0.0, 0.0, 0.0)), rotation


def _color(material: Element | None) -> tuple[float, ...] | None:
    color = None if material is None else material.find("color")
    return (
        None
        if color is None
        else tuple(min(max(c, 0.0), 1.0) for c in _numbers(color, "rgba", 1, 1, 1, 1)[:3])
    )


def _geometry(owner: Element) -> Geometry:
    shape = owner.find("geometry/*")
    if shape is None:
        raise ValueError("a <collision> has no <geometry>")
    sizes: dict[str, Any] = {}
    if shape.tag == "mesh":
        one = len(shape.get("scale", "").split()) == 1
        sizes = {
            "file": shape.get("filename", ""),
            "scale": _number(shape, "scale") if one else list(_numbers(shape, "scale", 1, 1, 1)),
        }
    elif shape.tag == "box":
        sizes = {"size": list(_numbers(shape, "size", *[math.nan] * 3))}
    elif shape.tag in ("sphere", "cylinder", "capsule"):
        sizes = {"radius": _number(shape, "radius")}
        if shape.tag != "sphere":
            sizes["height"] = _number(shape, "length") + 2 * sizes["radius"] * (shape.tag == "capsule")
    elif shape.tag != "plane":
        raise ValueError(
            f"the geometry <{shape.tag}> is not one of box, sphere, cylinder, capsule, plane and mesh"
        )
    return Geometry(_pose(owner), shape.tag, sizes)


def _link(element: Element, name: str, colors: dict[Any, Any]) -> Link:
    inertial, material = None, element.find("visual/material")
    if (given := element.find("inertial")) is not None:
        moments = (
            _number(given.find("inertia"), f"i{axes}", 0.0) for axes in ("xx", "yy", "zz", "xy", "xz", "yz")
        )
        inertial = Inertial(_pose(given), _number(given.find("mass"), "value", 0.0), Sym(*moments))
        if inertial.mass < 0:
            raise ValueError("its mass is negative")
    friction = element.find("contact/lateral_friction")
    return Link(
        name,
        inertial,
        [_geometry(each) for each in element.findall("collision")],
        None if material is None else _color(material) or colors.get(material.get("name")),
        None if friction is None else _number(friction, "value"),
    )


def _joint(element: Element, links: dict[str, Link]) -> Joint:
    with within("joint", name := element.get("name", "")):
        kind, limit, dynamics, mimic = (
            element.get("type", ""),
            *map(element.find, ("limit", "dynamics", "mimic")),
        )
        if kind not in JOINT_TYPES:
            raise ValueError(f"unknown type {describe(kind)}; {suggest(kind, JOINT_TYPES)}")
        parent, child = (
            "" if end is None else end.get("link", "") for end in map(element.find, ("parent", "child"))
        )
        for end in (parent, child):
            if end not in links:
                raise ValueError(f"no link is named {describe(end)}; {suggest(end, links)}")
        low, high = _number(limit, "lower", 0.0), _number(limit, "upper", 0.0)
        bounded = (
            kind in ("revolute", "prismatic")
            and limit is not None
            and bool({"lower", "upper"} & set(limit.attrib))
        )
        axis = Vec(*_numbers(element.find("axis"), "xyz", 1.0, 0.0, 0.0))
        if not any(axis) and kind in ("revolute", "continuous", "prismatic", "planar"):
            raise ValueError("its axis is 0 0 0")
        return Joint(
            *(name, kind, parent, child, _pose(element), axis),
            (low, high) if bounded and low <= high else None,
            abs(_number(limit, "effort", 0.0)),
            *(abs(_number(dynamics, "damping", 0.0)), abs(_number(dynamics, "friction", 0.0))),
            None
            if mimic is None
            else (mimic.get("joint", ""), _number(mimic, "multiplier", 1.0), _number(mimic, "offset", 0.0)),
        )
