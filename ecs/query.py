"""Bulk access to the entities that have certain components."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .fields.component import Component
from .fields.entity import Entity, handle

if TYPE_CHECKING:
    from .world import World

C = TypeVar("C", bound=Component)
_FEW = 256  # entities, whose handles are kept for the next loop
_SHOWN = 8  # names, when it is printed


class Query:
    """Entities in a fixed order. `query[Kind].field` has a row for each, and iterating gives handles."""

    def __init__(self, world: World, rows: np.ndarray) -> None:
        self._world, self._rows, self._ids = world, rows, world.storage.slots.ids[rows]
        self._births = world.storage.slots.births[rows]
        self._ids.setflags(write=False)
        self._views: dict[type, Any] = {}
        self._handles: tuple[Entity, ...] | None = None

    def __len__(self) -> int:
        """How many entities match."""
        return len(self._rows)

    def __repr__(self) -> str:
        first = [self._world.storage.slots.name_of(id) or f"#{id}" for id in self._ids[:_SHOWN].tolist()]
        return f"<Query of {len(self):,} entities: {', '.join(first + ['...'] * (len(self) > _SHOWN))}>"

    def __iter__(self) -> Iterator[Entity]:
        """Each entity's handle."""
        if self._handles is not None:
            return iter(self._handles)
        handles = map(partial(handle, self._world), self._ids.tolist(), self._births.tolist())
        if len(self._rows) > _FEW:
            return handles
        self._handles = tuple(handles)
        return iter(self._handles)

    def __getitem__(self, kind: type[C]) -> C:
        """The component of all of them: each field is an array that reads and writes the world."""
        if kind not in self._views:
            store = self._world.storage.store(kind)
            if not store.present[self._rows].all():
                raise KeyError(f"not every entity of this query has a {kind.__name__}: add it to the query")
            self._views[kind] = store.view_of_many(self._rows, self._ids, self._births)
        return self._views[kind]

    @property
    def ids(self) -> np.ndarray:
        """Each entity's `id`."""
        return self._ids

    @property
    def names(self) -> list[str | None]:
        """Each entity's name, or None."""
        return [self._world.storage.slots.name_of(id) for id in self._ids.tolist()]

    def where(self, mask: Any) -> Query:
        """The entities for which `mask`, an array of booleans, is true."""
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != self._rows.shape:
            raise ValueError(f"where() needs {len(self)} booleans, not {mask.dtype} of shape {mask.shape}")
        narrowed = Query(self._world, self._rows[mask])
        narrowed._ids, narrowed._births = self._ids[mask], self._births[mask]
        return narrowed
