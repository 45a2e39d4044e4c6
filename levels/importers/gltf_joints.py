"""A glTF joint's limits and drives, as a six-axis joint, or a ball for a cone; and a rope for a distance."""

from __future__ import annotations

import math
from typing import Any

from ...kernels.vectors import Vec, conjugate, dot, imaginary, length, rotate, vec
from .gltf_bodies import Body
from .gltf_nodes import Nodes, floats

_AXES = ("x", "y", "z", "rx", "ry", "rz")
_UNITS = (Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0))
_UNBOUNDED = 1e6  # m or rad
_NARROW = 0.1  # m or rad: a soft limit with less play than this acts as a spring
_ALIGNED = 1e-4  # the sine of half the angle between two frames that count as one


def joints_of(nodes: Nodes, index: int, bodies: dict[int, Body]) -> list[dict[str, Any]]:
    given = nodes.physics(index)["joint"]
    other, described = given["connectedNode"], nodes.item("physicsJoints", given["joint"])
    ends = [nodes.nearest(each, "motion") if each in nodes.names else None for each in (index, other)]
    if ends[0] == ends[1]:
        nodes.warn(index, "its joint is left out, as neither end can move apart from the other")
        return []
    if other not in nodes.names:
        nodes.warn(index, "its joint is left out, as the connected node is not in the scene")
        return []
    (anchor, frame), (anchor_b, frame_b) = nodes.pose(index), nodes.pose(other)
    a, b = (
        nodes.names[next(each for each in (body, nodes.nearest(node, "collider"), node) if each is not None)]
        for body, node in zip(ends, (index, other), strict=True)
    )
    common = {"a": a, "b": b, "anchor": floats(anchor), "anchor_b": floats(anchor_b)}
    common["collide"] = given.get("enableCollision", False)

    limits, drives = described.get("limits", ()), described.get("drives", ())
    aligned = length(imaginary(conjugate(frame) * frame_b)) < _ALIGNED
    if aligned and not drives and (ball := _ball(limits, frame)) is not None:
        return [{"kind": "ball", **common, **ball}]
    axes: dict[str, Any] = {name: {} for name in _AXES}
    ropes = []
    for limit in limits:
        names = _names(limit)
        if names == _AXES[:3] and limit.get("max", _UNBOUNDED) > 0 and "stiffness" not in limit:
            span = [max(limit.get("min", 0.0), 0.0), limit.get("max", _UNBOUNDED)]
            ropes.append({"kind": "distance", **common, "limits": span})
        else:
            axes |= {name: _limited(nodes, index, limit, name) for name in names}
    for drive in drives:
        name = _AXES[range(3)[drive["axis"]] + 3 * (drive["type"] == "angular")]
        scale = 1.0
        if drive.get("mode") == "acceleration":
            moving = [bodies[end] for end in ends if end is not None and "kind" not in bodies[end].keys]
            scale = _effective_mass(moving, name, anchor, rotate(frame, _UNITS[drive["axis"]]))
        if axes[name] is not None and (motor := _motor(drive, name, scale)):
            axes[name] = axes[name] | {"motor": motor}
    if ropes and all(axis == {} for axis in axes.values()):
        return ropes
    frames = {"frame": {"quaternion": floats(frame)}, "frame_b": {"quaternion": floats(frame_b)}}
    free = {name: axis for name, axis in axes.items() if axis is not None}
    return [{"kind": "six_axis", **common, **frames, **free}, *ropes]


def _names(limit: dict[str, Any]) -> tuple[str, ...]:
    linear, angular = limit.get("linearAxes", ()), limit.get("angularAxes", ())
    if not {*linear, *angular} <= {0, 1, 2}:
        raise ValueError("its joint has an axis that is not 0, 1 or 2")
    return tuple(_AXES[k] for k in sorted({*linear, *(3 + k for k in angular)}))


def _ball(limits: list[dict[str, Any]], frame: Any) -> dict[str, Any] | None:
    """Its keys, if the limits are those of a ball: free, or in a cone."""
    locked = {name for each in limits if each.get("min") == each.get("max") == 0 for name in _names(each)}
    turning = sorted((each for each in limits if "angularAxes" in each), key=lambda each: -len(_names(each)))
    if any("stiffness" in each for each in limits) or not locked >= {"x", "y", "z"}:
        return None
    if not turning:
        return {}
    cone, *twists = turning
    if len(_names(cone)) != 2 or cone.get("min", 0) > 0 or not 0 < cone.get("max", 0) <= math.pi:
        return None
    (axis,) = {0, 1, 2} - set(cone["angularAxes"])
    keys = {"axis": floats(rotate(frame, _UNITS[axis])), "swing_limit": math.degrees(cone["max"])}
    if len(twists) > 1 or any(each["angularAxes"] != [axis] for each in twists):
        return None
    for each in twists:
        span = max(each.get("min", -math.pi), -math.pi), min(each.get("max", math.pi), math.pi)
        keys["twist_limits"] = [math.degrees(angle) for angle in span]
    return keys


def _written(value: float, axis: str) -> float:
    return math.degrees(value) if axis.startswith("r") else value


def _limited(nodes: Nodes, index: int, limit: dict[str, Any], axis: str) -> dict[str, Any] | None:
    """None locks the axis."""
    low, high = limit.get("min", -_UNBOUNDED), limit.get("max", _UNBOUNDED)
    if len(_names(limit)) > 1:
        low = -high
        if 0 < high < _UNBOUNDED or limit.get("min", 0) > 0:
            nodes.warn(index, "its joint's round limit is kept along each axis apart, and without a minimum")
    if "stiffness" in limit:
        if high - low < _NARROW:
            if low != high:
                nodes.warn(index, "its joint's narrow soft limit is a spring toward the middle")
            spring = {"stiffness": limit["stiffness"], "damping": limit.get("damping", 0.0)}
            return {"motor": spring | {"target": _written((low + high) / 2, axis)}}
        nodes.warn(index, "its joint's soft limit is hard")
    if low > high or (low, high) == (-_UNBOUNDED, _UNBOUNDED):
        return {}
    return None if low == high == 0 else {"limits": [_written(low, axis), _written(high, axis)]}


def _motor(drive: dict[str, Any], axis: str, scale: float) -> dict[str, Any] | None:
    stiffness, damping = (scale * drive.get(key, 0.0) for key in ("stiffness", "damping"))
    if not (stiffness or damping):
        return None
    motor = {"speed": drive.get("velocityTarget", 0.0), "damping": damping}
    if stiffness:
        motor |= {"stiffness": stiffness, "target": _written(drive.get("positionTarget", 0.0), axis)}
    return motor | ({"max_force": drive["maxForce"]} if "maxForce" in drive else {})


def _effective_mass(bodies: list[Body], name: str, anchor: Vec, axis: Vec) -> float:
    """Of the two bodies along the axis, or about it through the anchor, as they first stand."""
    inverse = 0.0
    for body in bodies:
        if name.startswith("r"):
            turned = Vec(*(dot(vec(row), axis) for row in body.mass.inertia_about(floats(anchor))))
            inverse += 1 / dot(turned, axis)
        else:
            inverse += 1 / body.mass.mass
    return 1 / inverse if inverse else 1.0
