"""Copies of one scene in one world, which share SIMD lanes and threads but never meet.

Each has a run of rows, and gives the bits that it would give alone. Such a world cannot be restored: each
copy is reset instead.
"""

from __future__ import annotations

import numpy as np

from ...ecs import World
from ...kernels import I32, Column, Tables, allocate, as_bytes, kernel, load_kernels
from .pairs import Pairs, drop_pair
from .simulation import simulation_of


class Copies(Tables):
    pairs: Pairs
    chosen: Column[int]
    freed: Column[I32]

    def __init__(self, world: World, count: int) -> None:
        """Just after the last has been spawned."""
        sim = self._sim = simulation_of(world)
        super().__init__(pairs=sim.pairs)
        load_kernels([forget_pairs])
        bodies, used = sim.look(), world.storage.slots.used
        self._rows = np.arange(used).reshape(count, -1)
        bodies.copy_rows, sim.pairs.free_by_copy = used // count, allocate(np.int32, count)
        columns = [
            c for store in world.storage.stores.values() if store.count for c in store.columns.values()
        ]
        columns += [bodies.state, bodies.motion, bodies.activity, bodies.changes, bodies.constrained]
        rows = (as_bytes(column[:used]).reshape(count, -1) for column in columns)
        runs = (each.view(f"V{each.shape[1]}").ravel() for each in rows)  # NumPy copies single items fastest
        self._columns = [(column, column.copy()) for column in runs]

    def reset(self, chosen: np.ndarray) -> None:
        """Make these copies what they were before the first tick."""
        self.chosen = np.asarray(chosen, np.int64)
        self.reserve(self.pairs.pair_count, "freed")
        forget_pairs(self)
        for column, start in self._columns:
            column[chosen] = start[chosen]
        self._sim.dirty = self._sim.bodies.lists_are_stale = True


@kernel
def forget_pairs(copies: Copies) -> None:
    """A copy's free list is left in ascending order, which is that in which new pairs would be numbered."""
    pairs, bodies, freed, reports = copies.pairs, copies.pairs.bodies, copies.freed, copies.pairs.report_count
    for i in range(len(copies.chosen)):
        copy, count = copies.chosen[i], 0
        for row in range(copy * bodies.copy_rows, (copy + 1) * bodies.copy_rows):
            while bodies.state[row].first_edge:
                drop_pair(pairs, bodies.state[row].first_edge >> 1)
                pairs.report_count = reports
        index = pairs.free_by_copy[copy]
        while index:
            place = count
            while place and freed[place - 1] < index:
                freed[place], place = freed[place - 1], place - 1
            freed[place], index, count = index, pairs.pairs[index].first, count + 1
        for place in range(count):
            pairs.pairs[freed[place]].first, index = index, freed[place]
        pairs.free_by_copy[copy] = index
