"""Snapshots: a copy of everything that decides a world's future."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.values.value import digest
from .events import Event
from .fields.component import Component, Resource
from .fields.declaration import Field
from .fields.entity import ROW_MASK
from .fields.kinds import Choice, Reference, Shared
from .world import World

Kinds = dict[tuple[int, str], type[Any]]


class Snapshot:
    """The state of a world between two ticks. It never changes, and can be restored any number of times."""

    def __init__(self, state: dict[str, Any], shared: dict[int, Any], *, trusted: bool = True) -> None:
        self.state = state
        """The state as plain data, for code that stores or compares it. Do not change it."""
        self.shared = shared
        """The texts, tuples and shapes that its columns refer to, by digest."""
        self.births: np.ndarray | None = None
        """By row, what tells an entity from others that had its id before a restore. It is in no hash."""
        self.kinds: Kinds = {}
        """The classes that its world knew by name. Another world may have others of the same names."""
        self._trusted = trusted
        self._source: object = None

    def __repr__(self) -> str:
        alive = np.count_nonzero(self.state["entities"]["ids"] > 0)
        return f"<Snapshot at tick {self.tick} of {alive:,} entities, with the hash {self.hash}>"

    @property
    def tick(self) -> int:
        """How many ticks had finished."""
        return self.state["tick"]

    def replaced(self, **parts: Any) -> Snapshot:
        """A copy with other values under these keys of its `state`, for code that works on stored states."""
        copy = Snapshot(self.state | parts, self.shared, trusted=self._trusted)
        copy.births, copy.kinds, copy._source = self.births, self.kinds, self._source
        return copy

    @cached_property
    def hash(self) -> str:
        """Equal for equal states, in any process and on any machine. Cosmetic state does not count."""
        return hash_of(self.state, self.kinds)


def kind_named(kinds: Kinds, family: str, key: str) -> type[Any]:
    """`family` is "components" or "resources". An unknown key gives their base class."""
    base = Component if family == "components" else Resource
    return kinds.get((id(base.ecs_classes), key)) or base.ecs_classes.get(key, base)


def hash_of(state: dict[str, Any], kinds: Kinds) -> str:
    components = state["components"].items()
    counted = {
        "components": {
            key: it for key, it in components if not kind_named(kinds, "components", key).ecs_cosmetic
        },
        "resources": {
            key: data
            for key, data in state["resources"].items()
            if (kind := kind_named(kinds, "resources", key)).ecs_in_hash and not kind.ecs_cosmetic
        },
    }
    return f"{digest(state | counted):016x}"


def cosmetic_digest(snapshot: Snapshot) -> int:
    """Of what its hash leaves out for being cosmetic."""
    state, kinds = snapshot.state, snapshot.kinds
    return digest(
        [
            {key: it for key, it in state[family].items() if kind_named(kinds, family, key).ecs_cosmetic}
            for family in ("components", "resources")
        ]
    )


def arrays_in(data: Any) -> Iterator[np.ndarray]:
    if isinstance(data, np.ndarray):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from arrays_in(item)


def capture(world: World) -> Snapshot:
    state = {
        "tick": world._tick,
        "epoch": world._epoch if world._tick else (0, 0.0, world.settings.tick_rate),
        "entities": world.storage.slots.save(),
        "components": {
            kind.ecs_key: store.save() for kind, store in world.storage.stores.items() if store.count
        },
        "resources": {
            kind.ecs_key: resource.ecs_save() for kind, resource in world.storage.resources.items()
        },
        "events": world.storage.event_queue.save(),
    }
    snapshot, slots = Snapshot(state, world.storage.shared.table), world.storage.slots
    snapshot.births, snapshot._source = slots.births[: slots.used].copy(), world._token
    snapshot.kinds = world.storage.named_classes
    return snapshot


def restore(world: World, snapshot: Snapshot) -> None:
    """Make the world what it was. If the snapshot is refused, the world is left as it is."""
    if snapshot._trusted:
        _load(world, snapshot)
        return
    before = capture(world)
    try:
        _load(world, snapshot)
        _verify(world)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        _load(world, before)
        reason = str(error) if type(error) is ValueError else repr(error)
        raise ValueError(reason if "snapshot" in reason else f"the snapshot is damaged: {reason}") from None
    snapshot._trusted = True


def _load(world: World, snapshot: Snapshot) -> None:
    state = snapshot.state
    components = {
        world.storage.class_named(Component, key): data for key, data in state["components"].items()
    }
    resources = {world.storage.class_named(Resource, key): data for key, data in state["resources"].items()}
    world.storage.event_queue.load(state["events"])
    if len(state["entities"]["ids"]) > len(world.storage.slots.ids):
        world.storage._grow(len(state["entities"]["ids"]))
    world.storage.shared.adopt(snapshot.shared)
    slots, births = world.storage.slots, snapshot.births
    if births is None or snapshot._source is not world._token:
        births = slots.births_here(state["entities"], births)
    slots.load(state["entities"], births)
    for kind in components:
        world.storage.store(kind)
    for kind, store in world.storage.stores.items():
        store.load(components.get(kind))
    tick, time, rate = state["epoch"]
    world._tick, world._epoch = state["tick"], (int(tick), float(time), float(rate))
    world.storage.structure_version += 1
    world.storage.revision += 1
    for kind in [kind for kind in world.storage.resources if kind not in resources]:
        if kind in world._plugin_resources and not snapshot._trusted:
            resources[kind] = {}  # a later release's plugin has more resources than the file knew of
        else:
            del world.storage.resources[kind]
    for kind, data in resources.items():
        if kind not in world.storage.resources:
            world.storage._put_resource(kind.ecs_blank())
        world.storage.resources[kind].ecs_load(data, world)


def _verify(world: World) -> None:
    """Kernels check no bounds, so whatever they use as an index is checked here."""
    ids = world.storage.slots.ids
    used = ids[: world.storage.slots.used]
    if not (abs(used) & ROW_MASK == np.arange(len(used))).all() or not used.all() or not world._epoch[2] > 0:
        raise ValueError("its table of entities is not valid")
    for kind, store in list(world.storage.stores.items()):
        if (store.present & (ids <= 0)).any() or any(
            (store.present & ~world.storage.store(other).present).any()
            for other in kind.requires
            if store.count
        ):
            raise ValueError(f"its {kind.__name__} components do not match its entities")
        for name, column in store.made_columns.items():
            if column.dtype.kind == "i" and (column[~store.present] != store.defaults[name]).any():
                raise ValueError(f"{kind.__name__}.{name} is set for an entity that has none")
        _verify_cells(world, kind, {name: column[store.rows] for name, column in store.made_columns.items()})
    for box in (world.storage.event_queue.pending, world.storage.event_queue.published):
        for kind, batches in box.items():
            for batch in batches:
                if len({len(column) for column in batch.values()} | {len(batch["_tick"])}) != 1:
                    raise ValueError(f"its {kind.__name__} events are not valid")
                _verify_cells(world, kind, batch)
    for resource in world.storage.resources.values():
        resource.ecs_verify(world)


def _verify_cells(world: World, kind: type[Component | Event], columns: dict[str, np.ndarray]) -> None:
    for name, field in kind.ecs_fields.items():
        if name not in columns:
            continue
        if not _in_range(world, field, columns[name]):
            raise ValueError(f"{kind.__name__}.{name} is out of range")
        if isinstance(field.kind, Shared):
            for key in np.unique(columns[name]).tolist():
                field.check(world.storage.shared[key])


def _in_range(world: World, field: Field, cells: np.ndarray) -> bool:
    if isinstance(field.kind, Choice):
        return bool(((cells >= -field.optional) & (cells < len(field.kind.choices))).all())
    if isinstance(field.kind, Reference):
        return bool(((cells >= 0) & (cells & ROW_MASK < max(world.storage.slots.used, 1))).all())
    return field.optional or field.name.startswith("_") or bool(np.isfinite(cells).all())
