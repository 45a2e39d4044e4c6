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
_UNDONE = ((1 << 31) - 1) << ROW_BITS  # an id that no entity gets


class Entity:
    """A handle, which names one entity for ever.

    Once that is despawned, or a restore undoes its spawn, using the handle raises `DeadEntityError`.
    """

    __slots__ = ("_alive_at", "_birth", "_name", "id", "world")

    def __init__(self, world: World, id: int) -> None:
        self.world = world
        """The world that it belongs to."""
        self.id = id
        """A number that identifies it along one history. After a restore, a new entity may get the same."""
        self._birth = world.storage.slots.birth_of(id)
        self._name = world.storage.slots.name_of(id)
        self._alive_at = -1  # the `structure_version` at which it was last found alive

    @property
    def name(self) -> str | None:
        """The name that it was spawned with, if any."""
        return self._name

    @property
    def alive(self) -> bool:
        """Whether it exists now."""
        return self.world.storage.slots.holds(self.id, self._birth)

    @property
    def row(self) -> int:
        """Its row in every raw column."""
        storage = self.world.storage
        if self._alive_at != storage.structure_version:
            if not storage.slots.holds(self.id, self._birth):
                raise DeadEntityError(f"{self} has been despawned")
            self._alive_at = storage.structure_version
        return self.id & ROW_MASK

    def __contains__(self, kind: type[Component]) -> bool:
        """Whether it has a component of this kind."""
        row, store = self.row, self.world.storage.stores.get(kind)
        return store is not None and store.present.item(row)

    def __getitem__(self, kind: type[C]) -> C:
        """Its component of this kind, which reads and writes the world. Raises KeyError if it has none."""
        storage = self.world.storage
        current = self._alive_at == storage.structure_version == storage._bound_at
        if current and (bound := storage._bound.get((kind, self.id))) is not None:
            return bound  # type: ignore[return-value]
        row, store = self.row, storage.stores.get(kind)
        if store is None or not store.present.item(row):
            raise KeyError(self.world._why_missing(self, kind))
        return store.view_of(self)

    def get(self, kind: type[C]) -> C | None:
        """The component, or None if the entity has none."""
        return self[kind] if kind in self else None  # noqa: SIM401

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
        if not (isinstance(other, Entity) and self.id == other.id and self.world is other.world):
            return False
        low, high = sorted((self._birth, other._birth))
        return low == high or high <= ~low

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return f"entity {self.id & ROW_MASK}" if self._name is None else f"entity {self._name!r}"

    def __repr__(self) -> str:
        name = "" if self._name is None else f" {self._name!r}"
        return f"<Entity {self.id & ROW_MASK}v{self.id >> ROW_BITS}{name}>"


def stored_id(entity: Entity) -> int:
    """What the state holds for a handle: its id, unless its spawn was undone and so another may get that."""
    slots, row = entity.world.storage.slots, entity.id & ROW_MASK
    if row >= slots.used or (latest := abs(slots.ids.item(row))) < entity.id:
        return _UNDONE
    return entity.id if latest > entity.id or slots.was_born(row, entity._birth) else _UNDONE


def handle(world: World, id: int, birth: int) -> Entity:
    """The handle of the entity that had this id and birth, whichever has the id now."""
    entity = Entity(world, id)
    if entity._birth >= 0 and entity._birth != birth:
        entity._name = None
    entity._birth = birth
    return entity


@dataclass(frozen=True, eq=False)
class _Names(Value):
    """Shared by snapshots, and hashed once, for as long as no name comes or goes."""

    ids: np.ndarray
    names: tuple[str, ...]


class Slots:
    """Which rows are in use. The lowest free row is reused first, so the free list needs no saving.

    The same history must give the same ids, so after a restore they are given out again. Each restore
    therefore begins a new *branch*, and an entity's *birth* is the branch in which it was spawned. Id and
    birth together are unique. Births are in no hash, and decide no result.
    """

    def __init__(self) -> None:
        self.ids = np.zeros(0, np.int64)  # negated once the entity has gone
        self.births = np.zeros(0, np.int64)
        self.restores = 0  # at least; no branch has a higher number
        self.branch = 0  # whoever simulates the very same ticks again sets it back to what it was in them
        self.used = 0  # rows that have ever held an entity
        self.by_name: dict[str, int] = {}
        self.pending_despawns: set[int] = set()  # they go when this stage ends; their names are free already
        self._names: dict[int, str] = {}
        self._despawned: list[tuple[int, int, str]] = []  # tick, id, name
        self._free: list[int] = []
        self._saved_names: _Names | None = None

    def __len__(self) -> int:
        return self.used - len(self._free)

    def holds(self, id: int, birth: int | None = None) -> bool:
        row = id & ROW_MASK
        if row >= self.used or self.ids.item(row) != id:
            return False
        return self.births.item(row) == birth or birth is None or self.was_born(row, birth)

    def birth_of(self, id: int) -> int:
        """If its row has passed to another, only a bound is known, which is given as its complement."""
        row = id & ROW_MASK
        return self.births.item(row) if row < self.used and abs(self.ids.item(row)) == id else ~self.restores

    def was_born(self, row: int, birth: int) -> bool:
        actual = self.births.item(row)
        return actual == birth or actual <= ~birth

    def forget_names(self) -> None:
        """Leave every entity nameless, so that the same level can be spawned again."""
        self.by_name, self._names, self._saved_names = {}, {}, None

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
        self.births[row] = self.branch
        if name is not None:
            self.by_name[name], self._names[id], self._saved_names = id, name, None
        return id

    def undo_take(self, id: int) -> None:
        """Undo the latest `take` that still stands."""
        row, earlier = id & ROW_MASK, id - (1 << ROW_BITS)
        if earlier >> ROW_BITS:
            self.ids[row] = -earlier
            heapq.heappush(self._free, row)
        else:
            self.ids[row], self.used = 0, row
        if (name := self._names.pop(id, None)) is not None:
            del self.by_name[name]
            self.by_name.update((name, old) for old in self.pending_despawns if self._names.get(old) == name)
            self._saved_names = None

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

    def births_here(self, data: dict[str, Any], births: np.ndarray | None) -> np.ndarray:
        """For a state from a file or another world: a handle lives on if its id has the same name there."""
        ids, names = data["ids"], data["names"]
        count = min(len(ids), self.used)
        same = np.flatnonzero(abs(ids[:count]) == abs(self.ids[:count]))
        if births is None:
            births = np.zeros(len(ids), np.int64)
            births[same] = self.births[same]
        elif births.shape != ids.shape or not ((births >= 0) & (births < 1 << 62)).all():
            raise ValueError("its table of entities is not valid")
        births = births.astype(np.int64)
        self.restores = max(self.restores, int(births.max(initial=0))) + 1
        theirs = dict(zip(names.ids.tolist(), names.names, strict=True))
        for id in theirs.keys() | self._names.keys():
            if self.holds(id) and (row := id & ROW_MASK) < len(ids) and ids[row] == id:
                births[row] = self.births[row] if theirs.get(id) == self._names.get(id) else self.restores
        return births

    def load(self, data: dict[str, Any], births: np.ndarray) -> None:
        ids, names = data["ids"], data["names"]
        self.branch = self.restores = self.restores + 1
        self.ids[: self.used] = 0
        self.used = len(ids)
        self.ids[: self.used], self.births[: self.used] = ids, births
        self._free = (ids < 0).nonzero()[0].tolist()
        self._despawned = [(int(tick), int(id), str(name)) for tick, id, name in data["departed"]]
        if names is not self._saved_names:
            self._names = dict(zip(names.ids.tolist(), names.names, strict=True))
            self.by_name = {name: id for id, name in self._names.items()}
            self._saved_names = names
