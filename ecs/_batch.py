"""Gives the same components to many entities at once, several times faster than one by one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._component import ADDED, Component
from ._entity import ROW_MASK, Entity
from ._fields import Field
from ._world import World

_FEWEST = 8  # below this, NumPy's cost for each call outweighs the gain


def add_to_many(
    world: World,
    entities: Sequence[Entity],
    components: Sequence[Component],
    each: Mapping[Field, Sequence[Any]],
) -> None:
    """As `entity.add(*components)` between ticks, for entities that have no components yet.

    `each` holds numeric fields of those components that have a value of their own for each entity.
    """
    plan = world._plan(None, components, str(entities[0]))
    values = {field: field.kind.check_many(given, len(entities)) for field, given in each.items()}
    if len(entities) < _FEWEST:
        for place, entity in enumerate(entities):
            world._attach(
                entity, _with_values(plan, {field: array[place] for field, array in values.items()})
            )
        return
    rows = np.array([entity.id & ROW_MASK for entity in entities])
    for store, _, cells, _ in _with_values(plan, values):
        store.present[rows] = True
        for name, cell in cells.items():
            store.columns[name][rows] = cell
        store._recount(store.count + len(rows))
    for store, *_ in plan:
        store.notify(rows, ADDED)
    for *_, computed in _with_values(plan, values):
        for field, value in computed:
            if field in values:
                field.set(world, rows, value)
            else:
                for row in rows.tolist():
                    field.set(world, row, value)


def _with_values(plan: list[Any], values: Mapping[Field, Any]) -> list[Any]:
    steps = []
    for store, wanted, cells, computed in plan:
        if own := {field: value for field, value in values.items() if field.owner is store.kind}:
            cells = cells | {field.name: value for field, value in own.items() if field.get is None}
            given = dict(computed) | own
            computed = [
                (field, given[field]) for field in store.kind._fields.values() if field.set and field in given
            ]
        steps.append((store, wanted, cells, computed))
    return steps
