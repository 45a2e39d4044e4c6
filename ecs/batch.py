"""Gives the same components to many entities at once, several times faster than one by one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .fields.component import ADDED, Component
from .fields.declaration import Field
from .fields.entity import ROW_MASK, Entity
from .storage.structure import Addition, attach, copies, plan
from .world import World

_MIN_BATCH = 8  # below this, NumPy's cost for each call outweighs the gain


def add_to_many(
    world: World,
    entities: Sequence[Entity],
    components: Sequence[Component],
    each: Mapping[Field, Sequence[Any]],
) -> None:
    """As `entity.add(*components)` between ticks, for entities that have no components yet.

    `each` holds numeric fields of those components that have a value of their own for each entity.
    """
    label = str(entities[0])
    additions = plan(world, None, copies(components, label), label)
    values = {field: field.kind.check_many(given, len(entities)) for field, given in each.items()}
    if len(entities) < _MIN_BATCH:
        for place, entity in enumerate(entities):
            attach(entity, _with_values(additions, {field: array[place] for field, array in values.items()}))
        return
    rows, additions = np.array([entity.id & ROW_MASK for entity in entities]), _with_values(additions, values)
    for store, cells, _ in additions:
        store.present[rows] = True
        for name, cell in cells.items():
            store.columns[name][rows] = cell
        store._recount(store.count + len(rows))
    for store, _, _ in additions:
        store.notify(rows, ADDED)
    for _, _, settings in additions:
        for field, value in settings:
            if field in values:
                field.assign(world, rows, value)
            else:
                for row in rows.tolist():
                    field.assign(world, row, value)


def _with_values(additions: list[Addition], values: Mapping[Field, Any]) -> list[Addition]:
    changed = []
    for store, cells, settings in additions:
        if own := {field: value for field, value in values.items() if field.owner is store.kind}:
            cells = cells | {field.name: value for field, value in own.items() if field.set is None}
            given = dict(settings) | own
            settings = [(f, given[f]) for f in store.kind.ecs_fields.values() if f.set and f in given]
        changed.append(Addition(store, cells, settings))
    return changed
