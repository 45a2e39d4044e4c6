"""Handles to entities, and the table of slots, generations and names behind them."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ...geometry.values.value import Value
from .errors import DeadEntityError, InvalidValueError

if TYPE_CHECKING:
    from ..world import World
    from .component import Component

C = TypeVar("C", bound="Component")

ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1
"""An id is a generation, counted from 1, above a row. So no id is 0, which columns use for None."""

_REMEMBERED_TICKS = 64  # a despawned entity's name outlives the events that tell of it, and the frame


class Entity:
    """A handle. It stays safe after its entity is despawned: using it then raises `DeadEntityError`."""

    __slots__ = ("_name", "id", "world")

    def __init__(self, world: World, id: int) -> None:
        self.world = world
        """The world that it belongs to."""
        self.id = id
        """A number that identifies it in its world."""
        self._name = world.storage.slots.name_of(id)

    @property
    def name(self) -> str | None:
        """The name that it was spawned with, if any."""
        return self._name

    @property
    def alive(self) -> bool:
        """Whether it exists now."""
        return self.world.storage.slots.holds(self.id)

    @property
    def row(self) -> int:
        """Its row in every raw column."""
        if not self.alive:
            raise DeadEntityError(f"{self} has been despawned")
        return self.id & ROW_MASK

    def __contains__(self, kind: type[Component]) -> bool:
        """Whether it has a component of this kind."""
        row, store = self.row, self.world.storage.stores.get(kind)
        return store is not None and bool(store.present[row])

    def __getitem__(self, kind: type[C]) -> C:
        """Its component of this kind, which reads and writes the world. Raises KeyError if it has none."""
        if kind not in self:
            raise KeyError(self.world._why_missing(self, kind))
        return self.world.storage.stores[kind].view_of(self)

    def get(self, kind: type[C]) -> C | None:
        """The component, or None if the entity has none."""
        return self.world.storage.stores[kind].view_of(self) if kind in self else None

    def add(self, *components: Component) -> None:
        """Add components, or replace those of the same kinds."""
        self.world._add(self, components)

    def remove(self, *kinds: type[Component]) -> None:
        """Remove the components of these kinds, if it has them."""
        self.world._remove(self, kinds)

    def despawn(self) -> None:
        """Remove the entity. Doing so again does nothing."""
        self.world._despawn(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and self.id == other.id and self.world is other.world

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return f"entity {self.id & ROW_MASK}" if self._name is None else f"entity {self._name!r}"

    def __repr__(self) -> str:
        name = "" if self._name is None else f" {self._name!r}"
        return f"<Entity {self.id & ROW_MASK}v{self.id >> ROW_BITS}{name}>"


@dataclass(frozen=True, eq=False)
class _Names(Value):
    """Shared by snapshots, and hashed once, for as long as no name comes or goes."""

    ids: np.ndarray
    names: tuple[str, ...]


class Slots:
    """Which rows are in use. The lowest free row is reused first, so the free list needs no saving."""

    def __init__(self) -> None:
        self.ids = np.zeros(0, np.int64)  # negated once the entity has gone
        self.used = 0  # rows that have ever held an entity
        self.by_name: dict[str, int] = {}
        self.pending_despawns: set[int] = (
            set()
        )  # ids that go when this stage ends; their names are free already
        self._names: dict[int, str] = {}
        self._despawned: list[tuple[int, int, str]] = []  # tick, id, name
        self._free: list[int] = []
        self._saved_names: _Names | None = None

    def __len__(self) -> int:
        return self.used - len(self._free)

    def holds(self, id: int) -> bool:
        row = id & ROW_MASK
        return row < self.used and self.ids.item(row) == id

    def name_of(self, id: int) -> str | None:
        name = self._names.get(id)
        if name is None and self._despawned and not self.holds(id):
            return next((name for _, gone, name in reversed(self._despawned) if gone == id), None)
        return name

    @property
    def full(self) -> bool:
        return not self._free and self.used == len(self.ids)

    def take(self, name: str | None) -> int:
        if name is not None and not isinstance(name, str):
            raise InvalidValueError(f"the name {name!r} is not text")
        if name in self.by_name and self.by_name[name] not in self.pending_despawns:
            raise InvalidValueError(f"the name {name!r} is taken")
        row = heapq.heappop(self._free) if self._free else self.used
        self.used = max(self.used, row + 1)
        id = self.ids[row] = (((-self.ids.item(row) >> ROW_BITS) + 1) << ROW_BITS) | row
        if name is not None:
            self.by_name[name], self._names[id], self._saved_names = id, name, None
        return id

    def release(self, id: int, tick: int) -> None:
        self.ids[id & ROW_MASK] = -id
        heapq.heappush(self._free, id & ROW_MASK)
        if (name := self._names.pop(id, None)) is not None:
            if self.by_name.get(name) == id:
                del self.by_name[name]
            self._despawned.append((tick, id, name))
            self._saved_names = None

    def forget_despawned(self, tick: int) -> None:
        if self._despawned and self._despawned[0][0] < tick - _REMEMBERED_TICKS:
            self._despawned = [entry for entry in self._despawned if entry[0] >= tick - _REMEMBERED_TICKS]

    def save(self) -> dict[str, Any]:
        if self._saved_names is None:
            ids = sorted(self._names)
            self._saved_names = _Names(np.array(ids, np.int64), tuple(self._names[id] for id in ids))
        return {
            "ids": self.ids[: self.used].copy(),
            "names": self._saved_names,
            "departed": self._despawned[:],
        }

    def load(self, data: dict[str, Any]) -> None:
        ids, names = data["ids"], data["names"]
        self.ids[: self.used] = 0
        self.used = len(ids)
        self.ids[: self.used] = ids
        self._free = np.flatnonzero(ids < 0).tolist()
        self._despawned = [(int(tick), int(id), str(name)) for tick, id, name in data["departed"]]
        if names is not self._saved_names:
            self._names = dict(zip(names.ids.tolist(), names.names, strict=True))
            self.by_name = {name: id for id, name in self._names.items()}
            self._saved_names = names
