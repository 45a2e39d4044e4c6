"""Turns each kind's own fields into what the solver reads: a signature, and the settings of six axes."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

from ...ecs import World
from .kinds import BALL, DISTANCE, KINDS
from .kinds.description import AXES, FREE, KIND_SHIFT, LOCK, SETTINGS, AxisSettings
from .kinds.distance import SHORTEST
from .placement import Columns

_STIFFNESSES = slice(AxisSettings._fields.index("stiffness"), None, SETTINGS)
_SHORTEST_WINCHED = 1e-3  # m: a rope that is wound in further would have no direction


def derive(world: World, columns: Columns, row: int) -> bool:
    """Bring the solver's columns up to date. Returns whether they changed."""
    number = columns["kind"].item(row)
    values = {name: _value(world, columns[name], row) for name in KINDS[number].options if name in columns}
    axes = KINDS[number].settings(SimpleNamespace(**values, first_length=columns["_first_length"].item(row)))
    if number == DISTANCE and axes[0].high < SHORTEST:
        number, axes = BALL, (LOCK,) * 3
    signature = (number + 1) << KIND_SHIFT | sum(
        axis.bits << 3 * k for k, axis in enumerate(axes)
    )  # whole numbers
    settings = [cell for axis in (*axes, *(FREE,) * (AXES - len(axes))) for cell in axis]
    cells: dict[str, Any] = {"_signature": signature, "_settings": settings}
    if "ratio" in values:
        cells["_gearing"] = 1.0 if values["ratio"] is None else values["ratio"]
    if "pulleys" in values:
        cells["_wheel_a"], cells["_wheel_b"] = map(list, values["pulleys"])
    if KINDS[number].apart and "limits" in values:
        cells["_drum_stop"] = max((values["limits"] or (0.0,))[0], _SHORTEST_WINCHED)
    changed = [name for name, cell in cells.items() if columns[name][row].tolist() != cell]
    if "_signature" in changed or columns["_settings"][row, _STIFFNESSES].tolist() != settings[_STIFFNESSES]:
        columns["_squared_frequency"][row] = 0.0
    for name in changed:
        columns[name][row] = cells[name]
    return bool(changed)


def _value(world: World, column: Any, row: int) -> Any:
    cell = column.item(row)
    if type(cell) is int:
        return world.storage.shared[cell]
    return None if math.isnan(cell) else cell
