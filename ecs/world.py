"""The world: entities, their components, resources and events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .events import Event, Events
from .fields.component import Component, Resource
from .fields.entity import ROW_MASK, Entity
from .plugin_storage import Storage
from .query import Query
from .settings import Settings
from .storage.structure import attach, check_removal, copies, detach, plan

R = TypeVar("R", bound=Resource)
E = TypeVar("E", bound=Event)


class World:
    """All the state of a game. In a stage, spawns, despawns, additions and removals wait for its end."""

    def __init__(self) -> None:
        self.settings = Settings()
        """Its `Settings` resource."""
        self.storage = Storage(self)
        """Raw columns, changed rows and scratch data, for plugins that work below the checked views."""
        self._tick = 0
        self._epoch = (0, 0.0, self.settings.tick_rate)  # the tick and time at which this rate took effect
        self.storage.resources[Settings] = self.settings
        self._plugin_resources: set[type[Resource]] = {Settings}
        self._queries: dict[Any, Query] = {}
        self._deferred: list[Callable[[], None]] = []
        self._queries_structure = 0
        self._token = object()  # tells its own snapshots from those of other worlds
        self._spawned: list[int] | None = None  # ids, while the spawns may have to be undone

    @property
    def tick(self) -> int:
        """How many ticks have finished."""
        return self._tick

    @property
    def time(self) -> float:
        """Simulated seconds. A force system sees the time of the state that it is given."""
        tick, time, rate = self._epoch
        return time + (self._tick - tick) / rate + self.storage.time_offset

    @property
    def dt(self) -> float:
        """The length of a tick, in seconds."""
        return 1.0 / self.settings.tick_rate

    def spawn(self, *components: Component, name: str | None = None) -> Entity:
        """Make an entity from copies of these components. A name must be unique."""
        label = "a new entity" if name is None else f"entity {name!r}"
        additions = plan(self, None, copies(components, label), label)
        if self.storage.slots.full:
            self.storage._grow(len(self.storage.slots.ids) * 3 // 2)
        entity = Entity(self, self.storage.slots.take(name))
        self.storage.structure_version += 1
        if self.storage.deferring:
            if self._spawned is not None:
                self._spawned.append(entity.id)
            self._defer(entity, partial(attach, entity, additions))
        else:
            attach(entity, additions)
        return entity

    def __getitem__(self, key: str | int) -> Entity:
        """The living entity with this name or id."""
        if key not in self:
            raise KeyError(f"no entity {'is named' if isinstance(key, str) else 'has the id'} {key!r}")
        return Entity(self, self.storage.slots.by_name[key] if isinstance(key, str) else int(key))

    def __contains__(self, key: str | int | Entity) -> bool:
        """Whether this name, id or handle is that of a living entity here."""
        if isinstance(key, Entity):
            return key.world is self and key.alive
        if isinstance(key, int | np.integer):
            return (
                0 < key < 1 << 63
                and int(key) & ROW_MASK < self.storage.slots.used
                and Entity(self, int(key)).alive
            )
        return key in self.storage.slots.by_name

    def __repr__(self) -> str:
        counts = sorted(
            (-store.count, kind.__name__) for kind, store in self.storage.stores.items() if store.count
        )
        kinds = "".join(f", {-count:,} {name}" for count, name in counts)
        return f"<World at tick {self.tick} ({self.time:.2f} s) of {len(self):,} entities{kinds}>"

    def __len__(self) -> int:
        """How many entities are alive."""
        return len(self.storage.slots)

    def __iter__(self) -> Iterator[Entity]:
        """Each living entity, in the order of slots."""
        return iter(self.query())

    def query(
        self, *kinds: type[Component], without: type[Component] | Iterable[type[Component]] = ()
    ) -> Query:
        """The entities with all these components and none of those `without`, in the order of slots."""
        if self._queries_structure != self.storage.structure_version:
            self._queries, self._queries_structure = {}, self.storage.structure_version
        key = kinds, (without,) if isinstance(without, type) else tuple(without)
        if key not in self._queries:
            chosen = self.storage.slots.ids > 0
            for kind in kinds:
                chosen &= self.storage.store(kind).present
            for kind in key[1]:
                chosen &= ~self.storage.store(kind).present
            self._queries[key] = Query(self, chosen.nonzero()[0])
        return self._queries[key]

    def add_resource(self, resource: R) -> R:
        """Add a resource, or replace the one of its kind."""
        if not isinstance(resource, Resource):
            raise TypeError(f"{resource!r} is not an instance of a subclass of Resource")
        self.storage._put_resource(resource)
        if isinstance(resource, Settings):
            self.settings = resource
        return resource

    def resource(self, kind: type[R]) -> R:
        """The resource of this kind. Raises KeyError if there is none."""
        try:
            return self.storage.resources[kind]  # type: ignore[return-value]
        except KeyError:
            raise KeyError(
                f"this world has no {kind.__name__}: add its plugin, or call add_resource"
            ) from None

    def has_resource(self, kind: type[Resource]) -> bool:
        """Whether there is a resource of this kind."""
        return kind in self.storage.resources

    def emit(self, event: Event) -> None:
        """Post an event. It is published when `Stage.EVENTS` next begins."""
        if not isinstance(event, Event):
            raise TypeError(f"{event!r} is not an instance of a subclass of Event")
        self.storage.event_queue.post(event)

    def events(self, kind: type[E]) -> Events[E]:
        """The events last published. A system that looks once a tick sees each exactly once."""
        return Events(self, kind, self.storage.event_queue.published.get(kind, []))

    # Structural changes.

    def _flush(self) -> list[Exception]:
        """Make the waiting changes, in order. Returns the errors of those that clash with earlier ones."""
        deferring, self.storage.deferring = self.storage.deferring, False
        waiting, self._deferred, refusals = self._deferred, [], []
        try:
            for change in waiting:
                try:
                    change()
                except Exception as refusal:
                    refusals.append(refusal)
        finally:
            self.storage.deferring = deferring
            self.storage.slots.pending_despawns.clear()
        return refusals

    def _add(self, entity: Entity, components: Iterable[Component]) -> None:
        _, label = entity.row, str(entity)
        given = copies(components, label)
        additions = plan(self, entity, given, label)
        if self.storage.deferring:
            self._defer(entity, partial(self._add, entity, list(given.values())))
        else:
            attach(entity, additions)

    def _remove(self, entity: Entity, kinds: tuple[type[Component], ...]) -> None:
        row, stores = entity.row, [self.storage.store(kind) for kind in kinds]
        check_removal(entity, kinds)
        if self.storage.deferring:
            self._defer(entity, partial(self._remove, entity, kinds))
        else:
            detach(row, stores)
            self.storage._finish_structure()

    def _despawn(self, entity: Entity) -> None:
        if not entity.alive:
            return
        if self.storage.deferring:
            self.storage.slots.pending_despawns.add(entity.id)
            self._deferred.append(entity.despawn)
        else:
            for watcher in self.storage.before_despawn:
                watcher(entity)
            if not entity.alive:  # a watcher has despawned it
                return
            row = self.storage.leaving = entity.row
            try:
                detach(row, self.storage.stores.values())
            finally:
                self.storage.leaving = -1
            self.storage.slots.release(entity.id, self._tick)
            self.storage.structure_version += 1
            self.storage._finish_structure()

    def _defer(self, entity: Entity, change: Callable[[], None]) -> None:
        """The change is checked again when its turn comes, since those before it may alter the entity."""
        self._deferred.append(lambda: change() if entity.alive else None)

    def _why_missing(self, entity: Entity, kind: type[Component]) -> str:
        hint = "; what was added in this stage arrives at its end" if self._deferred else ""
        return f"{entity} has no {getattr(kind, '__name__', kind)}{hint}"

    # The edges of a tick.

    def _begin_tick(self) -> None:
        self.storage._ticking = True
        if self.settings.tick_rate != self._epoch[2]:
            self._epoch = (self._tick, self.time, self.settings.tick_rate)

    def _abandon_tick(self) -> None:
        self.storage.deferring, self.storage._ticking, self.storage.time_offset = False, False, 0.0
        self._deferred.clear()
        self.storage.slots.pending_despawns.clear()

    def _end_tick(self) -> None:
        self._tick += 1
        self.storage._ticking = False
        self.storage.slots.forget_despawned(self._tick)
        if self.storage.shared.needs_collection:
            stores, event_queue = self.storage.stores.values(), self.storage.event_queue
            boxes = event_queue.pending, event_queue.published, event_queue.of_frame
            columns = [column for store in stores for column in store.made_columns.values()]
            columns += [np.array([d]) for store in stores for d in store.defaults.values() if type(d) is int]
            columns += [c for box in boxes for batches in box.values() for b in batches for c in b.values()]
            self.storage.shared.collect_garbage(columns)
