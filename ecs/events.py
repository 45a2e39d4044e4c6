"""Events: records of what happened in a tick, kept as columns so that thousands cost little."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np

from .fields.declaration import Declared
from .fields.entity import stored_id
from .fields.kinds import Reference
from .storage.store import require_column
from .storage.views import encode

if TYPE_CHECKING:
    from .world import World

Batch: TypeAlias = dict[str, np.ndarray]
"""Some events of one kind, as a column for each field. A batch is never changed once it is made."""


class Event(Declared):
    """Something that happened. Declare its fields as for a component."""

    def __init_subclass__(cls) -> None:  # it cannot be cosmetic
        super().__init_subclass__()


E = TypeVar("E", bound=Event)


class Events(Generic[E]):
    """Events of one kind, in order. Iterate for one at a time, or read a field, as in `hits.impulse`, for an
    array."""

    def __init__(self, world: World, kind: type[E], batches: list[Batch]) -> None:
        self._world, self._kind, self._batches = world, kind, batches

    def __len__(self) -> int:
        """How many there are."""
        return sum(len(batch["_tick"]) for batch in self._batches)

    def __iter__(self) -> Iterator[E]:
        """Each event, in the order of posting."""
        if not self._batches:
            return iter(())
        return (self._event(batch, row) for batch in self._batches for row in range(len(batch["_tick"])))

    def __getitem__(self, index: int) -> E:
        """One event by its place."""
        row = range(len(self))[index]
        for batch in self._batches:
            if row < len(batch["_tick"]):
                return self._event(batch, row)
            row -= len(batch["_tick"])
        raise IndexError(index)

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("_") or name not in self._kind.ecs_fields:
            raise AttributeError(f"these events have no field {name!r}")
        return self._kind.ecs_fields[name].kind.decode_many(self._column(name), self._world)

    def involving(self, entity: Any) -> Events[E]:
        """Those that name this entity in any field."""
        if not self._batches:
            return self
        names = [name for name, f in self._kind.ecs_fields.items() if isinstance(f.kind, Reference)]
        batches = []
        for batch in self._batches:
            named = np.zeros(len(batch["_tick"]), bool)
            for name in names:
                named |= batch[name] == stored_id(entity)
            batches.append({name: column[named] for name, column in batch.items()})
        return Events(self._world, self._kind, batches)

    def _column(self, name: str) -> np.ndarray:
        """A field's raw cells: ids for entities."""
        kind = self._kind.ecs_fields[name].kind
        return np.concatenate([np.zeros((0, *kind.shape), kind.dtype), *(b[name] for b in self._batches)])

    def _event(self, batch: Batch, row: int) -> E:
        event, fields = self._kind.ecs_blank(), self._kind.ecs_fields
        event.ecs_values = {
            n: f.kind.decode(batch[n][row], self._world) for n, f in fields.items() if n in batch
        }
        return event

    def __repr__(self) -> str:
        return repr(list(self))


class EventQueue:
    """Events wait in `pending` until the tick publishes them; then they stay for one whole tick."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.pending: dict[type[Event], list[Batch]] = {}
        self.published: dict[type[Event], list[Batch]] = {}
        self.of_frame: dict[type[Event], list[Batch]] = {}  # all since the frame began; no part of the state

    def post(self, event: Event) -> None:
        cells = {}
        for name, field in event.ecs_fields.items():
            require_column(field)
            cells[name] = np.empty((1, *field.kind.shape), field.kind.dtype)
            cells[name][0] = encode(field, getattr(event, name), self._world)
        self.post_batch(type(event), cells | {"_tick": np.full(1, self._world.tick)})

    def post_batch(self, kind: type[Event], batch: Batch) -> None:
        """Post raw cells, with their `_tick`. The queue then owns them."""
        self.pending.setdefault(self._world.storage._claim_name(kind), []).append(batch)

    def publish(self) -> None:
        if self.pending or self.published:
            self.published, self.pending = self.pending, {}

    def save(self) -> dict[str, Any]:
        boxes = {"pending": self.pending, "published": self.published}
        return {
            name: {kind.ecs_key: batches[:] for kind, batches in box.items()} for name, box in boxes.items()
        }

    def load(self, data: dict[str, Any]) -> None:
        storage = self._world.storage
        self.pending, self.published = (
            {
                storage._claim_name(storage.class_named(Event, key)): list(batches)
                for key, batches in data[name].items()
            }
            for name in ("pending", "published")
        )
