"""What lets a file outlive the classes that wrote it.

A file lists the kinds and fields that its world had: its layout. Reading fits the stored state to today's
classes, and checking a replay looks only at what the layout lists.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ...ecs import Component, Event, Resource, Snapshot, World
from ...ecs.fields.declaration import MISSING, Declared
from ...ecs.fields.kinds import Choice, Reference, Shared
from ...ecs.snapshot import Kinds, arrays_in, hash_of
from ...ecs.storage.shared_values import still_used
from ...ecs.storage.views import encode
from ...geometry.values.value import Value, digest
from .codec import with_values

Layout = dict[str, dict[str, dict[str, Any]]]
"""By family, kind and field: "entity", "shared", a list of choices, or None for a plain number."""

_FAMILIES = {"components": Component, "resources": Resource, "events": Event}
_LAST_TICK = 2**53


@dataclasses.dataclass(frozen=True)
class State:
    """A world's state, live or from a file, with all that it takes to read it."""

    data: dict[str, Any]
    shared: dict[int, Any]
    layout: Layout
    kinds: Kinds = dataclasses.field(default_factory=dict)  # of a live state

    @classmethod
    def of(cls, snapshot: Snapshot, world: World) -> State:
        return cls(snapshot.state, snapshot.shared, layout_of(world), world.storage.named_classes)

    @property
    def tick(self) -> int:
        return self.data["tick"]

    def used(self) -> dict[int, Any]:
        """The part of the shared table that this state refers to."""
        return still_used(self.shared, arrays_in([self.data["components"], self.data.get("events")]))


def layout_of(world: World) -> Layout:
    layout: Layout = {family: {} for family in _FAMILIES}
    for kind in (*world.storage.named_classes.values(), *world.storage.resources):
        family = next(name for name, base in _FAMILIES.items() if issubclass(kind, base))
        stored = {name: f for name, f in kind.ecs_fields.items() if not f.transient and f.get is None}
        layout[family][kind.ecs_key] = {name: _meaning(field.kind) for name, field in stored.items()}
    return layout


def _meaning(kind: Any) -> Any:
    if isinstance(kind, Choice):
        return [choice if isinstance(choice, int | str) else str(choice) for choice in kind.choices]
    return "entity" if isinstance(kind, Reference) else "shared" if isinstance(kind, Shared) else None


def checked_layout(stored: Any) -> Layout:
    return {family: {key: dict(fields) for key, fields in stored[family].items()} for family in _FAMILIES}


def checked_tick(tick: Any) -> int:
    if type(tick) is not int or not 0 <= tick < _LAST_TICK:
        raise ValueError("a tick is not a whole number in range")
    return tick


def hash_within(layout: Layout, snapshot: Snapshot, world: World) -> str:
    """The hash that the state would have without the kinds and fields that are not in `layout`."""
    state = snapshot.state

    def known(family: str, key: str, values: dict[str, Any]) -> dict[str, Any]:
        declared = world.storage.class_named(_FAMILIES[family], key).ecs_fields
        return {n: v for n, v in values.items() if n in layout[family][key] or n not in declared}

    def listed(family: str, kinds: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(key, data) for key, data in kinds.items() if key in layout[family]]

    narrowed = {
        "components": {
            key: data | {"columns": known("components", key, data["columns"])}
            for key, data in listed("components", state["components"])
        },
        "resources": {
            key: known("resources", key, data) for key, data in listed("resources", state["resources"])
        },
        "events": {
            name: {
                key: [known("events", key, one) for one in batches] for key, batches in listed("events", box)
            }
            for name, box in state["events"].items()
        },
    }
    return hash_of(state | narrowed, world.storage.named_classes)


def encodes_otherwise(layout: Layout, shared: dict[int, Any], world: World) -> bool:
    """Whether today's classes keep an equal state in other bits: a value's digest, or a choice's place."""
    if any(_key_of(with_values(value)) != key for key, value in shared.items()):
        return True
    for family in ("components", "events"):
        for key, fields in layout[family].items():
            known = world.storage.named_classes.get((id(_FAMILIES[family].ecs_classes), key))
            kind = known or _FAMILIES[family].ecs_classes.get(key)
            for name, field in kind.ecs_fields.items() if kind else ():
                was = fields.get(name)
                if isinstance(was, list) and (_meaning(field.kind) or [])[: len(was)] != was:
                    return True
    return False


def _key_of(value: Any) -> int:
    return value.digest if isinstance(value, Value) else digest(value)


def fitted(stored: State, world: World) -> Snapshot:
    """A stored state as a snapshot of today's classes. Restoring it checks it, and fills in new fields."""
    state = with_values(stored.data)
    values, moved = fitted_values(stored.used())
    entities = len(state["entities"]["ids"])
    for key, data in state["components"].items():
        count = len(data["present"])
        if data["present"].shape != (count,) or not 0 <= checked_tick(data["first"]) <= entities - count:
            raise ValueError(f"its {key} components do not match its entities")
        kind, was = world.storage.class_named(Component, key), stored.layout["components"][key]
        data["columns"] = fitted_columns(kind, data["columns"], count, was, moved)
    _add_required(state["components"], entities, world)
    for box in state["events"].values():
        for key, batches in box.items():
            kind, was = world.storage.class_named(Event, key), stored.layout["events"][key]
            box[key] = [fitted_batch(kind, batch, was, moved, world) for batch in batches]
    checked_tick(state["tick"])
    snapshot = Snapshot(state, values, trusted=False)
    snapshot.kinds = world.storage.named_classes
    return snapshot


def fitted_values(stored: dict[int, Any]) -> tuple[dict[int, Any], dict[int, int]]:
    """The values by today's digests, and the new digest of each that has gained a field since."""
    values = {key: with_values(value) for key, value in stored.items()}
    keys = {key: _key_of(value) for key, value in values.items()}
    moved = {old: new for old, new in keys.items() if old != new}
    return {0: None} | {keys[key]: value for key, value in values.items()}, moved


def fitted_columns(
    kind: type[Declared], columns: dict[str, Any], count: int, was: dict[str, Any], moved: dict[int, int]
) -> dict[str, np.ndarray]:
    fitting = {}
    for name, field in kind.ecs_fields.items():
        if name not in columns:
            continue
        column, dtype = columns[name], field.dtype or field.kind.dtype
        if column.shape != (count, *field.kind.shape) or not np.can_cast(column.dtype, dtype, "same_kind"):
            raise ValueError(f"the stored {kind.__name__}.{name} does not have that field's type")
        column = column.astype(dtype)
        if isinstance(field.kind, Choice) and was[name] != (now := _meaning(field.kind)):
            for place in np.unique(columns[name][columns[name] >= 0]).tolist():
                if was[name][place] not in now:
                    raise ValueError(f"{kind.__name__}.{name} can no longer be {was[name][place]!r}")
                column[columns[name] == place] = now.index(was[name][place])
        elif isinstance(field.kind, Shared) and moved:
            column[:] = [moved.get(key, key) for key in column.tolist()]
        fitting[name] = column
    return fitting


def fitted_batch(
    kind: type[Event], batch: dict[str, Any], was: dict[str, Any], moved: dict[int, int], world: World
) -> dict[str, np.ndarray]:
    (count,) = batch["_tick"].shape
    columns = fitted_columns(kind, batch, count, was, moved)
    for name, field in kind.ecs_fields.items():
        if name not in was and field.default is not MISSING:
            cell = encode(field, field.check(field.default), world)
            columns[name] = np.full((count, *field.kind.shape), cell, field.kind.dtype)
    return columns | {"_tick": batch["_tick"].astype(np.int64, casting="safe")}


def _add_required(components: dict[str, Any], entities: int, world: World) -> None:
    """Bring along, with their defaults, the components that have become required since."""
    queue = [world.storage.class_named(Component, key) for key in components]
    stored = set(components)
    for kind in queue:
        data = components[kind.ecs_key]
        for other in kind.requires:
            if other.ecs_key in stored:
                continue
            blank = {"first": 0, "present": np.zeros(entities, bool), "columns": {}}
            span = components.setdefault(other.ecs_key, blank)["present"][data["first"] :][
                : len(data["present"])
            ]
            if (data["present"] & ~span).any():
                span |= data["present"]
                queue.append(other)
