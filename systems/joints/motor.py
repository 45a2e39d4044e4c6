"""What drives a joint, and what one axis of a six-axis joint may do."""

from __future__ import annotations

import dataclasses
import math
import reprlib
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from ...ecs import Vec3
from ...geometry.values.validation import Bounds, number
from ...geometry.values.value import Value
from .kinds.description import UNLIMITED


def _notes(doc: str, **bounds: float) -> dict[str, Any]:
    return {"doc": doc, **bounds}


def _number(name: str, value: Any, low: float = -UNLIMITED) -> float:
    if type(value) is float and low <= value <= UNLIMITED:
        return value + 0.0
    return number(name, value, Bounds(None, low, UNLIMITED)) + 0.0


def _numbers(name: str, value: Any, count: int) -> Any:
    """One number, or so many."""
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != count:
        return _number(name, value)
    return tuple(_number(name, member) for member in value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Motor(Value):
    """Holds a speed; or, given a `target`, pulls toward it like a damped spring.

    Its units are radians and N·m for an angle, and metres and N for a length. On a ball joint, `speed` and
    `target` are vectors in a's own axes. A motor cannot be edited: give the joint a new one.
    """

    speed: float | Vec3 = field(
        default=0.0, metadata=_notes("In rad/s or m/s. With 0 the motor is a brake, or friction.")
    )
    max_force: float | None = field(
        default=None, metadata=_notes("In N·m or N. Default: as much as it takes.", at_least=0)
    )
    target: float | Vec3 | None = field(
        default=None,
        metadata=_notes("The angle, travel or rotation vector to go to. In a level, angles are in degrees."),
    )
    stiffness: float = field(default=0.0, metadata=_notes("Toward `target`, in N·m/rad or N/m.", at_least=0))
    damping: float = field(
        default=0.0,
        metadata=_notes(
            "Toward `speed`, in N·m·s/rad or N·s/m. Without a `target`, 0 holds the speed rigidly.",
            at_least=0,
        ),
    )

    def __post_init__(self) -> None:
        vars(self).update(
            speed=_numbers("speed", self.speed, 3),
            max_force=None if self.max_force is None else _number("max_force", self.max_force, 0),
            target=None if self.target is None else _numbers("target", self.target, 3),
            stiffness=_number("stiffness", self.stiffness, 0),
            damping=_number("damping", self.damping, 0),
        )
        if self.target is None and self.stiffness:
            raise ValueError("stiffness needs a target to pull toward")
        if self.target is not None and not self.stiffness:
            raise ValueError("target needs a stiffness, or nothing pulls toward it")


@dataclass(frozen=True, eq=False, kw_only=True)
class Axis(Value):
    """An axis of a six-axis joint that is not locked. With no fields it is free."""

    limits: tuple[float, float] | None = field(
        default=None,
        metadata=_notes("The least and most travel or angle. In a level, angles are in degrees."),
    )
    motor: Motor | None = field(default=None, metadata=_notes("What drives it."))

    def __post_init__(self) -> None:
        if self.limits is not None:
            limits = vars(self)["limits"] = _numbers("limits", self.limits, 2)
            if type(limits) is not tuple or limits[0] > limits[1]:
                raise ValueError(f"limits must be two numbers, the least first, not {limits}")
        if not isinstance(self.motor, Motor | None):
            raise ValueError(f"motor must be a Motor, not {reprlib.repr(self.motor)}")
        check_scalar(self.motor)


def check_scalar(motor: Motor | None) -> None:
    if motor and tuple in (type(motor.speed), type(motor.target)):
        raise ValueError("a motor's speed and target are vectors only on a ball joint")


def in_radians(value: Any) -> Any:
    """Limits, a motor or an axis whose angles a level gave in degrees."""
    if isinstance(value, Motor):
        return dataclasses.replace(value, target=in_radians(value.target))
    if isinstance(value, Axis):
        return Axis(limits=in_radians(value.limits), motor=in_radians(value.motor))
    if isinstance(value, Real):
        return math.radians(value)
    return None if value is None else tuple(map(math.radians, value))
