"""Turns each kind's own keys into what the solver knows: the limits and the drive of one coordinate."""

from __future__ import annotations

import math

from ...ecs import World
from .kinds import BALL, DISTANCE, FIXED, SPRING, UNLIMITED
from .placement import Columns

_SPEED_HOLDING = 1e30  # a damping so high that the motor misses its speed only for want of force


def derive(world: World, columns: Columns, row: int) -> bool:
    """Bring the solver's columns up to date. Returns whether they changed."""
    kind, first = columns["kind"].item(row), columns["_first_length"].item(row)
    limits = world.storage.shared[columns["twist_limits" if kind == BALL else "limits"].item(row)]
    usual = (first, first) if kind == DISTANCE else (0.0, 0.0) if kind == FIXED else (-UNLIMITED, UNLIMITED)
    low, high = (min(max(limit, -UNLIMITED), UNLIMITED) for limit in limits or usual)
    cells = {"_low": -UNLIMITED if kind == DISTANCE and low == 0.0 else low, "_high": high}
    cells |= dict.fromkeys(("_speed", "_target", "_stiffness", "_damping", "_most_force"), 0.0)
    if kind == SPRING:
        rest, stiffness, damping = (columns[n].item(row) for n in ("rest_length", "stiffness", "damping"))
        cells["_target"] = first if math.isnan(rest) else rest
        cells["_damping"] = 0.0 if math.isnan(damping) else damping
        cells["_stiffness"], cells["_most_force"] = stiffness, UNLIMITED
    elif motor := world.storage.shared[columns["motor"].item(row)]:
        cells["_speed"], cells["_target"], cells["_stiffness"] = (
            motor.speed,
            motor.target or 0.0,
            motor.stiffness,
        )
        cells["_damping"] = motor.damping or (_SPEED_HOLDING if motor.target is None else 0.0)
        cells["_most_force"] = UNLIMITED if motor.max_force is None else motor.max_force
    changed = [name for name, cell in cells.items() if columns[name].item(row) != cell]
    for name in changed:
        columns[name][row] = cells[name]
    return bool(changed)
