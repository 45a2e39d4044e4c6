"""Spawning in bulk: the same components for many entities at once, and all of a spawn or none of it."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .fields.component import ADDED, Component
from .fields.declaration import Field
from .fields.entity import ROW_MASK, Entity
from .snapshot import capture, restore
from .storage.structure import Addition, attach, copies, plan
from .world import World

_MIN_BATCH = 8  # below this, NumPy's cost for each call outweighs the gain


@contextmanager
def all_or_nothing(world: World) -> Generator[None]:
    """If the block raises, undo its spawns, what it added to entities, and its changes to the settings."""
    if not world.storage.deferring:
        before = capture(world)
        try:
            yield
        except BaseException:
            restore(world, before)
            raise
        return
    settings, waiting, outer = world.settings.ecs_save(), len(world._deferred), world._spawned
    spawned = world._spawned = [] if outer is None else outer
    first = len(spawned)
    try:
        yield
    except BaseException:
        while len(spawned) > first:
            world.storage.slots.undo_take(spawned.pop())
        del world._deferred[waiting:]
        world.settings.ecs_load(settings, world)
        world.storage.structure_version += 1
        raise
    finally:
        world._spawned = outer


@contextmanager
def at_once(world: World) -> Generator[None]:
    """Even inside a system, the block's spawns and additions do not wait for the end of the stage."""
    deferring, world.storage.deferring = world.storage.deferring, False
    try:
        yield
    finally:
        world.storage.deferring = deferring
        if deferring:
            world._deferred.append(
                lambda: None
            )  # so that the schedule looks again at which systems have work


def add_to_many(
    world: World,
    entities: Sequence[Entity],
    components: Sequence[Component],
    each: Mapping[Field, Sequence[Any]],
) -> None:
    """As `entity.add(*components)`, for entities that have no components yet.

    `each` holds numeric fields of those components that have a value of their own for each entity.
    """
    label = str(entities[0])
    additions = plan(world, None, copies(components, label), label)
    values = {field: field.kind.check_many(given, len(entities)) for field, given in each.items()}
    if world.storage.deferring:
        world._deferred.append(partial(_attach_many, world, entities, additions, values))
    else:
        _attach_many(world, entities, additions, values)


def _attach_many(
    world: World, entities: Sequence[Entity], additions: list[Addition], values: Mapping[Field, Any]
) -> None:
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
    world.storage._finish_structure()


def _with_values(additions: list[Addition], values: Mapping[Field, Any]) -> list[Addition]:
    changed = []
    for store, cells, settings in additions:
        if own := {field: value for field, value in values.items() if field.owner is store.kind}:
            cells = cells | {field.name: value for field, value in own.items() if field.set is None}
            given = dict(settings) | own
            settings = [(f, given[f]) for f in store.kind.ecs_fields.values() if f.set and f in given]
        changed.append(Addition(store, cells, settings))
    return changed
