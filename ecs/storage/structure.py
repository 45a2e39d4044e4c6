"""Adds components to entities and takes them away. Every check comes first, so a refusal changes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..fields.component import ADDED, Component
from ..fields.declaration import Field
from ..fields.entity import ROW_MASK, Entity
from ..fields.errors import InvalidValueError
from .store import Store
from .views import check_siblings, encode

if TYPE_CHECKING:
    from ..world import World

Given: TypeAlias = dict[type[Component], Component]


class Addition(NamedTuple):
    """One component, ready to be stored."""

    store: Store
    cells: dict[str, Any]
    settings: list[tuple[Field, Any]]  # for each field's `set`, in the order of the fields


def copies(components: Iterable[Component], label: str) -> Given:
    """Checked copies, which nothing that happens to the originals can change."""
    given: Given = {}
    for component in components:
        if not isinstance(component, Component):
            raise TypeError(f"{label}: {component!r} is not an instance of a subclass of Component")
        if type(component) in given:
            raise InvalidValueError("is given twice", type(component).__name__, entity=label)
        try:
            given[type(component)] = component.ecs_copy()
        except ValueError as error:
            raise _labelled(error, label) from None
    return given


def plan(world: World, entity: Entity | None, given: Given, label: str) -> list[Addition]:
    """Check an addition, with all that it brings along, and encode it, so that `attach` cannot fail."""
    given, queue = dict(given), list(given.values())
    for component in queue:
        for other in (*component.ecs_companions(), *component.requires):
            kind = other if isinstance(other, type) else type(other)
            if kind not in given and (entity is None or kind not in entity):
                given[kind] = other.ecs_blank() if isinstance(other, type) else other
                queue.append(given[kind])
                if given[kind] is not other and kind._required:
                    raise TypeError(f"{label}: its {type(component).__name__} needs a {kind.__name__} too")
    try:
        check_siblings(world, entity, given)
        for component in given.values():
            component.ecs_check_world(world, () if entity is None else entity.id & ROW_MASK)
        return [_addition(world, given[kind]) for kind in sorted(given, key=lambda kind: kind.ecs_key)]
    except ValueError as error:
        raise _labelled(error, label) from None


def _addition(world: World, component: Component) -> Addition:
    fields, values, store = component.ecs_fields, component.ecs_values, world.storage.store(type(component))
    if not values:
        return Addition(store, {}, [])
    cells = {n: encode(fields[n], v, world) for n, v in values.items() if fields[n].set is None}
    # Reading a default keeps it among the values, and that must not count as having given it.
    settings = [
        (field, values[name])
        for name, field in fields.items()
        if field.set
        and name in values
        and (name in component.ecs_always_set or not field.is_default(values[name]))
    ]
    return Addition(store, cells, settings)


def _labelled(error: ValueError, label: str) -> InvalidValueError:
    parts = (
        (error.reason, error.owner, error.field) if isinstance(error, InvalidValueError) else (str(error),)
    )
    return InvalidValueError(*parts, entity=label)


def attach(entity: Entity, additions: list[Addition]) -> None:
    row = entity.id & ROW_MASK
    for store, cells, _ in additions:
        if store.present[row]:
            store.drop(row)
        store.put(row, cells)
    for store, _, _ in additions:
        store.notify(row, ADDED)
    for _, _, settings in additions:
        for field, value in settings:
            field.assign(entity.world, row, value)
    entity.world.storage._finish_structure()


def check_removal(entity: Entity, kinds: tuple[type[Component], ...]) -> None:
    for other in entity.world.storage.stores:
        for kind in kinds:
            if kind in other.requires and other in entity and other not in kinds:
                reason = f"is needed by its {other.__name__}: remove both"
                raise InvalidValueError(reason, kind.__name__, entity=str(entity))


def detach(row: int, stores: Iterable[Store]) -> None:
    for store in sorted((s for s in stores if s.present[row]), key=lambda store: store.kind.ecs_key):
        if store.present[row]:  # it may be named twice
            store.drop(row)
