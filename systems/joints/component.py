"""The joint component, and its event."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from ...ecs import Component, Entity, Event, InvalidValueError, Quaternion, Transform, Vec3, World, field
from ...ecs.fields.component import Rows
from ...ecs.fields.declaration import special
from ...geometry.values.validation import LONGEST
from ...kernels.vectors import as_array
from .derived import derive
from .kinds import DISTANCE, UNLIMITED
from .motor import Motor
from .placement import Placement

_USED_BY = {
    "limits": ("hinge", "slider", "distance"),
    "motor": ("hinge", "slider"),
    "swing_limit": ("ball",),
    "twist_limits": ("ball",),
    "rest_length": ("spring",),
    "stiffness": ("spring",),
    "damping": ("spring",),
}
_WITHIN_REACH = {"at_least": -LONGEST, "at_most": LONGEST}


def _placement(world: World, rows: Rows) -> Placement:
    return Placement(world, world.storage.columns(Joint), rows)


def _anchor(side: str) -> dict[str, Any]:
    return _WITHIN_REACH | {
        "get": lambda world, rows: as_array(_placement(world, rows).anchor(side)),
        "set": lambda world, rows, point: _placement(world, rows).set_anchor(side, point),
    }


def _set_axis(world: World, rows: Rows, axis: np.ndarray) -> None:
    _check_axis(axis)
    _placement(world, rows).set_axis(axis)


def _check_axis(axis: np.ndarray) -> None:
    if not axis.any(-1).all():
        raise InvalidValueError("must not be [0, 0, 0]: give its direction", "Joint", "axis")


def _finish_placing(world: World, row: int, _: bool) -> None:
    columns = world.storage.columns(Joint)
    if columns["kind"][row] >= DISTANCE:
        columns["_first_length"][row] = _placement(world, row).travel()
    derive(world, columns, row)


class Joint(Component):
    """Holds body `b` to body `a`, or to the world. Its angle or travel is b's relative to a.

    Anchors and the axis are given in the world, as the bodies stand when the joint is added.
    """

    ecs_not_in_levels: ClassVar = ("angle", "broken")
    _level_points: ClassVar = ("anchor", "anchor_b")
    ecs_always_set: ClassVar = ("anchor", "anchor_b", "axis")

    kind: Literal["fixed", "ball", "hinge", "slider", "distance", "spring"] = special(
        constant=True, doc="Which motions it allows."
    )
    b: Entity = special(constant=True, doc="The body that it holds.")
    a: Entity | None = special(None, constant=True, doc="What it holds `b` to. Default: the world.")
    anchor: Vec3 | None = special(
        None, **_anchor("a"), doc="Where it holds `a`. Default: b's origin, or a's for a distance or spring."
    )
    anchor_b: Vec3 | None = special(None, **_anchor("b"), doc="Where it holds `b`. Default: `anchor`.")
    axis: Vec3 = special(
        (0.0, 1.0, 0.0),
        get=lambda world, rows: as_array(_placement(world, rows).axis()),
        set=_set_axis,
        doc="What a hinge turns about, a slider runs along and a ball twists about. "
        "Setting it zeroes `angle`.",
    )
    angle: float = special(
        0.0,
        angle=True,
        get=lambda world, rows: _placement(world, rows).angle(),
        set=lambda world, rows, angle: _placement(world, rows).set_angle(angle),
        doc="About the axis; a hinge counts whole turns. Setting it moves the zero, not the bodies.",
    )
    limits: tuple[float, float] | None = field(
        None,
        doc="The least and most angle of a hinge (in a level, in degrees), travel of a slider, or length of "
        "a distance joint, which by default keeps its first length. `[0, L]` is a rope.",
    )
    motor: Motor | None = field(None, doc="Drives a hinge or a slider.")
    swing_limit: float | None = field(
        None, at_least=0, at_most=math.pi, angle=True, doc="How far a ball's axis may lean."
    )
    twist_limits: tuple[float, float] | None = field(
        None, at_least=-math.pi, at_most=math.pi, angle=True, doc="The least and most angle of a ball."
    )
    rest_length: float | None = field(
        None, at_least=0, at_most=LONGEST, doc="Of a spring, in m. Default: its first length."
    )
    stiffness: float | None = field(None, at_least=0, at_most=UNLIMITED, doc="Of a spring, in N/m.")
    damping: float | None = field(None, at_least=0, at_most=UNLIMITED, doc="Of a spring, in N·s/m.")
    break_force: float | None = field(None, at_least=0, doc="It breaks if it carries more, in N.")
    break_torque: float | None = field(None, at_least=0, doc="It breaks if it carries more, in N·m.")
    collide: bool = field(False, doc="Whether `a` and `b` still collide with each other.")
    broken: bool = field(False, doc="A broken joint does nothing.")

    # Fixed in each entity's frame.
    _anchor_a: Vec3 = (0.0, 0.0, 0.0)
    _anchor_b: Vec3 = (0.0, 0.0, 0.0)
    _frame_a: Quaternion = (0.0, 0.0, 0.0, 1.0)
    _frame_b: Quaternion = (0.0, 0.0, 0.0, 1.0)
    _first_length: float = 0.0
    _just_placed: bool = special(False, get=lambda *_: False, set=_finish_placing)  # a spawn sets it last
    # The public fields as the solver reads them. Each kind has one coordinate to limit and drive.
    _low: float = 0.0
    _high: float = 0.0
    _speed: float = 0.0
    _target: float = 0.0
    _stiffness: float = 0.0
    _damping: float = 0.0
    _most_force: float = 0.0
    # What the solver left: that coordinate, and the forces that it ended the tick with, row by row.
    _position: float = 0.0
    _holding: Vec3 = (0.0, 0.0, 0.0)
    _tilting: Vec3 = (0.0, 0.0, 0.0)  # two rows, and then the swing limit's
    _stopping: float = 0.0
    _driving: float = 0.0
    _substep: float = 0.0  # s
    _excused_holding: Vec3 = (0.0, 0.0, 0.0)  # errors that are left from softer sub-steps
    _excused_tilting: Vec3 = (0.0, 0.0, 0.0)
    _excused_stopping: float = 0.0
    _running: bool = False  # its motor has half its speed or more, or is closing on its target
    _strain: float = 0.0  # 1/s²: its load per mass and per size
    _work: float = 0.0  # J: the most that its motor or spring can have given in the last tick
    _doubt: float = 0.0  # the share of its impulses that a warm start leaves out
    _gap: float = 0.0  # the size of its errors as the last tick ended, in m and rad
    _imposed: float = 0.0  # how far it has lately been opened between ticks, as by a shortened rope
    _force: Vec3 = (0.0, 0.0, 0.0)
    _torque: Vec3 = (0.0, 0.0, 0.0)

    @property
    def travel(self) -> Any:
        """How far a slider has run along its axis, or the length of a distance joint or spring, in m."""
        view = self.ecs_bound_view()
        return _placement(view.world, view.rows).travel()

    @property
    def force(self) -> np.ndarray:
        """What it put on `b`, on average over the last tick in which they were awake, in N."""
        return np.array(self._force)

    @property
    def torque(self) -> np.ndarray:
        """Likewise, about `anchor_b`, in N·m."""
        return np.array(self._torque)

    def validate(self) -> None:
        kind = self.kind
        if self.a == self.b:
            raise InvalidValueError("is also `a`: a joint needs two different bodies", "Joint", "b")
        for name, kinds in _USED_BY.items():
            if kind not in kinds and getattr(self, name) is not None:
                reason = f"is for a {' or '.join(kinds)} joint, not a {kind} joint"
                raise InvalidValueError(reason, "Joint", name)
        for name in ("limits", "twist_limits"):
            low, high = getattr(self, name) or (0, 0)
            if low > high:
                raise InvalidValueError("are reversed: give the least first", "Joint", name)
            if kind == "distance" and low < 0:
                raise InvalidValueError("are lengths, which cannot be below 0", "Joint", name)
        if kind == "spring" and self.stiffness is None:
            raise ValueError("a spring needs a stiffness")
        if "axis" in getattr(self, "ecs_values", ()):
            _check_axis(self.axis)

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        for name, body in (("a", self.a), ("b", self.b)):
            if body is not None and not body.alive:
                raise InvalidValueError(f"{body} has been despawned", "Joint", name)
            # During a stage, a body that has just been spawned is still waiting for its components.
            if body is not None and not (body.world.storage.deferring or Transform in body):
                raise InvalidValueError(f"{body} is no body: it has no transform", "Joint", name)

    def ecs_copy(self) -> Component:
        copy, values = Joint.__new__(Joint), super().ecs_copy().ecs_values
        given_b = values.get("anchor_b")
        copy.ecs_view, copy.ecs_values = None, values | {"axis": self.axis, "_just_placed": True}
        anchor = given_b if self.anchor is None and self.kind not in ("distance", "spring") else self.anchor
        copy.ecs_values |= {"anchor": anchor, "anchor_b": anchor if given_b is None else given_b}
        return copy

    @classmethod
    def _from_level(cls, **keys: Any) -> Joint:
        if keys.get("kind") == "hinge":
            if keys.get("limits"):
                keys["limits"] = tuple(map(math.radians, keys["limits"]))
            if (motor := keys.get("motor")) and motor.target is not None:
                keys["motor"] = dataclasses.replace(motor, target=math.radians(motor.target))
        return cls(**keys)


class JointBreak(Event):
    """A joint carried more than its `break_force` or `break_torque`, and is now `broken`."""

    joint: Entity = field(doc="The entity that has the joint.")
    a: Entity | None = field(doc="Its first body, or None for the world.")
    b: Entity = field(doc="Its second body.")
    force: Vec3 = field(doc="What it carried as it broke, in N.")
    torque: Vec3 = field(doc="What it carried as it broke, in N·m.")
