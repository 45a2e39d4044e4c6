"""The limit on a world's collision layers, checked where a collider is given."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...ecs import Component, World
from ...ecs.fields.component import Rows
from ...ecs.fields.entity import ROW_MASK
from .parts import Compound

MAX_LAYERS = 63  # a bit each, in a positive int64
EVERY_LAYER = (1 << MAX_LAYERS) - 1


def too_many(name: str) -> ValueError:
    return ValueError(f"layer {name!r} is one too many: a world can name {MAX_LAYERS} layers at a time")


class LayerCount:
    """The names that a world's colliders use. Those that have gone out of use stay until room is needed."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._names: set[str] = set()
        self._waiting: set[str] = set()  # of colliders that arrive at the end of the stage
        self._time = (0, 0)  # the tick, and the count of restores
        self._stale = False  # some collider may have a name that `_names` lacks

    def admit(self, kind: type[Component], compounds: Iterable[Compound], replaced: Rows) -> None:
        """Raise ValueError unless there is room for these, once the colliders in those rows have gone."""
        world, slots = self._world, self._world.storage.slots
        names = {name for compound in compounds for name in compound.layer_names}
        if self._time != (world.tick, slots.restores):
            self._stale |= self._time[1] != slots.restores
            self._time, self._waiting = (world.tick, slots.restores), set()
        if self._stale or (not names <= self._names and len(self._names | names) > MAX_LAYERS):
            leaving = [*np.atleast_1d(replaced).tolist(), *(id & ROW_MASK for id in slots.pending_despawns)]
            staying = self._in_use(kind, leaving) | self._waiting
            if len(staying | names) > MAX_LAYERS:
                raise too_many(max(names - staying, default=max(staying, default="")))
            # They may stay after all, if the change is refused for another reason.
            self._names, self._stale = staying, bool(leaving)
        self._names |= names
        if world.storage.deferring:
            self._waiting |= names

    def _in_use(self, kind: type[Component], leaving: list[int]) -> set[str]:
        storage = self._world.storage
        keys = storage.columns(kind)["_compound"][np.setdiff1d(storage.store(kind).rows, leaving)]
        return {name for key in np.unique(keys).tolist() for name in storage.shared[key].layer_names}
