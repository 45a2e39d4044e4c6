"""How a kind of joint describes itself.

A joint has six axes, of which a kind uses as many as it needs: 0 to 2 are lengths and 3 to 5 are angles. Each
may be locked, limited and driven, and each of those is one row of the solver.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

AXES = 6

UNLIMITED = 1e15
"""Stands for no limit, and leaves room in float32 to be multiplied."""

RIGID = 1e30
"""A damping so high that a motor misses its speed only for want of force."""

LOCKED, LIMITED, DRIVEN = 1, 2, 4
"""Bits of a signature, which has three for each axis and then the kind. It decides a joint's rows."""
KIND_SHIFT = 3 * AXES
EVERYTHING = sum((LIMITED | DRIVEN) << 3 * axis for axis in range(AXES))  # whole numbers

FIRST_ANGLE = 3
"""A joint's coordinates from this one on are angles, and are made by `set_angle`."""


class AxisSettings(NamedTuple):
    """An axis' limits, and a drive whose force is k (target − position) + c (speed − rate), up to a bound."""

    low: float = -UNLIMITED
    high: float = UNLIMITED
    speed: float = 0.0
    target: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    max_force: float = 0.0

    @property
    def bits(self) -> int:
        limited = self.low > -UNLIMITED or self.high < UNLIMITED
        return (LOCKED if self.low == self.high == 0.0 else LIMITED * limited) | DRIVEN * (self.max_force > 0)


SETTINGS = len(AxisSettings._fields)
FREE, LOCK = AxisSettings(), AxisSettings(0.0, 0.0)


class Kind(NamedTuple):
    name: str
    options: tuple[str, ...]  # the fields of `Joint` that it takes
    settings: Callable[[Any], tuple[AxisSettings, ...]]  # of its first axes, from an object with those fields
    coordinates: int = AXES  # how many `measure` fills in
    main: int = 0  # the axis of `Joint.position`, `speed` and `effort`
    drives: tuple[int, ...] = tuple(range(AXES))  # the coordinate that each axis drives. It limits its own
    spatial: bool = False  # it has `Joint.positions`, `speeds` and `efforts`
    apart: bool = False  # its anchors are two points, and not one


def axis_settings(limits: Any, motor: Any, member: int = 0) -> AxisSettings:
    """From a pair of limits and a `Motor`, either of which may be None. `member` picks from its vectors."""
    low, high = (min(max(limit, -UNLIMITED), UNLIMITED) for limit in limits or FREE[:2])
    if motor is None:
        return AxisSettings(low, high)
    speed, target = (v[member] if type(v) is tuple else v or 0.0 for v in (motor.speed, motor.target))
    damping = motor.damping or (RIGID if motor.target is None else 0.0)
    max_force = UNLIMITED if motor.max_force is None else motor.max_force
    return AxisSettings(low, high, speed, target, motor.stiffness, damping, max_force)
