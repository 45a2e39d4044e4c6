"""What a plugin may use of a world below its checked views."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .events import EventQueue
from .fields.component import Component, Resource, Rows
from .fields.declaration import Declared
from .fields.entity import Entity, Slots
from .storage.shared_values import SharedValues
from .storage.store import Store

if TYPE_CHECKING:
    from .world import World

T = TypeVar("T")
D = TypeVar("D", bound=Declared)
_CAPACITY_STEP = 64  # rows


class Storage:
    """A world's raw columns, change notices and scratch data. Nothing here checks a value."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.slots = Slots()
        """Which rows hold entities: `slots.ids` by row, of which the first `slots.used` have been used."""
        self.stores: dict[type[Component], Store] = {}
        """The stores made so far, by component."""
        self.resources: dict[type[Resource], Resource] = {}
        """The resources, by kind."""
        self.named_classes: dict[tuple[int, str], type[Any]] = {}
        """The components, resources and events that this world has met."""
        self.shared = SharedValues()
        """Texts, tuples and shapes, by the digests that columns hold for them."""
        self.event_queue = EventQueue(world)
        """The events, as columns."""
        self.scratch_data: dict[Any, Any] = {}
        """What `scratch` has made."""
        self.deferring = False
        """Whether a stage is running, so that spawns and despawns wait for its end."""
        self._ticking = False
        """Whether a tick is running."""
        self.pose_offsets: tuple[np.ndarray, np.ndarray] | None = None
        """By row, a shift and a turn that `Transform.interpolated` adds, so that corrections can fade in."""
        self.time_offset = 0.0
        """How far into the tick the state lies that forces are evaluated for, in s."""
        self.asleep: Callable[[Rows], Any] = lambda rows: np.zeros(np.shape(rows), bool)
        """Answers `RigidBody.asleep`. The physics sets it."""
        self._center_of_mass: Callable[[Rows], Any] = lambda rows: np.zeros(3)
        """What torques are taken about, in each entity's frame. `RigidBody` sets it."""
        self.before_despawn: list[Callable[[Entity], None]] = []
        """Functions to call with each entity that is about to go."""
        self._bound: dict[tuple[type[Component], int], Component] = {}
        """What `entity[Kind]` has lately given, by kind and id."""
        self._bound_at = -1
        """The `structure_version` for which `_bound` holds."""
        self.leaving = -1
        """The row of the entity whose components are being removed because it is going, or −1."""
        self.after_structure: list[Callable[[], None]] = []
        """Functions to call once a spawn, despawn, addition or removal is complete."""
        self.revision = 0
        """Rises when any value may have changed."""
        self.structure_version = 0
        """Rises when an entity gains or loses a component."""
        self._kinds_version = 0
        """Rises when a component comes into use or goes out of it."""
        self.layout_version = 0
        """Rises when the columns move in memory."""

    def store(self, kind: type[Component]) -> Store:
        """A component's columns, the rows that have it, and the watchers of its changes."""
        if kind not in self.stores:
            if not (isinstance(kind, type) and issubclass(kind, Component)):
                raise TypeError(f"{kind!r} is not a subclass of Component")
            self.stores[kind] = Store(self._world, self._claim_name(kind))
            kind.ecs_setup(self._world)
        return self.stores[kind]

    def columns(self, kind: type[Component]) -> dict[str, np.ndarray]:
        """A component's arrays by field, with a row for each slot. They move when `layout_version` rises."""
        return (self.stores.get(kind) or self.store(kind)).columns

    def has_any(self, kind: type[Component]) -> bool:
        """Whether some entity has this component."""
        return kind in self.stores and self.stores[kind].count > 0

    def scratch(self, make: Callable[[World], T]) -> T:
        """This world's one `make(world)`: derived data, which is in no snapshot and must decide no result."""
        try:
            return self.scratch_data[make]
        except KeyError:
            pass
        made = self.scratch_data[make] = make(self._world)
        return made

    def _put_resource(self, resource: Resource) -> None:
        """Make it the world's resource of its kind."""
        self.resources[self._claim_name(type(resource))] = resource
        if resource.ecs_cosmetic:
            vars(resource)["_world"] = self._world

    def _finish_structure(self) -> None:
        """Call the functions of `after_structure`."""
        for watcher in self.after_structure:
            watcher()

    def entity_at(self, row: int) -> Entity:
        """The handle of the entity in a row."""
        return Entity(self._world, abs(self.slots.ids.item(row)))

    def _claim_name(self, kind: type[D]) -> type[D]:
        """Reserve a class's `ecs_key` in this world. Raises TypeError if another class has it."""
        holder = self.named_classes.setdefault((id(kind.ecs_classes), kind.ecs_key), kind)
        if holder is not kind:
            both = " and ".join(f"{k.__module__}.{k.__qualname__}" for k in (holder, kind))
            raise TypeError(f"{both} are both called {kind.ecs_key!r} in levels and snapshots: rename one")
        return kind

    def class_named(self, family: type[D], key: str) -> type[D]:
        """The subclass of `Component`, `Resource` or `Event` that a snapshot's key stands for."""
        kind = self.named_classes.get((id(family.ecs_classes), key)) or family.ecs_classes.get(key)
        if kind is None:
            what = family.__name__.lower()
            raise ValueError(f"the snapshot has an unknown {what}, {key!r}: add the plugin that defines it")
        return kind

    def _grow(self, capacity: int) -> None:
        """Make room for at least so many entities."""
        capacity = max(-(-capacity // _CAPACITY_STEP), 1) * _CAPACITY_STEP
        slots = self.slots
        slots.ids = np.concatenate([slots.ids, np.zeros(capacity - len(slots.ids), np.int64)])
        slots.births = np.concatenate([slots.births, np.zeros(capacity - len(slots.births), np.int64)])
        for store in self.stores.values():
            store.grow(capacity)
        self.layout_version += 1
