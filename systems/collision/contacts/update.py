"""Brings the contacts of every pair with a moving body up to date.

Pairs go through in runs. Eight at a time are checked for whether they may keep their contacts, which leaves
a queue of those that may not; their contacts are fetched into the cache meanwhile. The spheres and capsules
among them are made again in eights, and the rest one by one.
"""

from __future__ import annotations

from typing import Annotated

from ....ecs import World
from ....kernels import (
    I32,
    WIDTH,
    Column,
    Struct,
    Tables,
    allocate,
    atomic_add,
    atomic_max,
    first_bit,
    formula,
    inline,
    kernel,
    lane_numbers,
    local,
    minimum,
    prefetch,
)
from ....kernels.thread_pool import SINGLE_THREADED, WorkRange, claim_work, start_work
from ...state.bodies import ASLEEP, AWAKE, batches
from ...state.changes import sort_bodies, update_lists, wake
from ...state.pairs import Pair, Pairs
from ...state.simulation import simulation_of
from .collide import Manifolds
from .contact_cache import Drift, measure_drift, recycle, remake
from .initial_overlap import InitialOverlaps, add_offsets, plan_offsets
from .internal_edges_between_bodies import filter_between_bodies
from .spheres_and_capsules import update_round_pairs

SAFE_FRACTION = 0.2
"""Of a body's thickness: sunk less than this, and moving less, it cannot get halfway into anything."""

_MANY_PAIRS = 400  # fewer are not worth sharing among threads
_RUN = 512  # pairs; what they need fits in the second-level cache
_CACHED_PAIRS = 60_000  # 8 MB of them; more have to come from memory in every tick
_WORD = 64  # bits
_UNFINISHED, _POOL_EMPTY, _SLEEPER_TOUCHED = 0, 16, 32  # flags, far enough apart for threads
_FRESH = 1 << 32


class NarrowPhase(Tables):
    pairs: Pairs
    unfinished: Column[bool]  # by place in the active list: it needs more contacts than it has
    # By row, and cleared within the tick. The ground is whatever is not dynamic.
    grounds: Column[int]  # how many grounds it has contacts with, plus _FRESH for each that has new ones
    sunk: Column[bool]  # it lies deep in one, or will reach one that has no contact to stop it
    flags: Column[int]
    resuming: bool  # after the pool of contacts has grown

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs, flags=allocate(int, _SLEEPER_TOUCHED + 1))

    def fit(self) -> None:
        if len(self.sunk) < len(self.pairs.bodies.ids):
            self.reserve(len(self.pairs.bodies.ids), "grounds", "sunk")

    def update(self) -> None:
        pairs, flags = self.pairs, self.flags
        if len(self.unfinished) < len(pairs.active):
            self.reserve(len(pairs.active), "unfinished")
        self.fit()
        pairs.bodies.thread_pool.run(update_pairs, self, pairs.active_count > _MANY_PAIRS)
        while flags[_POOL_EMPTY]:
            pairs.reserve(pairs.contact_count + 1, "contacts")
            flags[_POOL_EMPTY], self.resuming = 0, True
            update_pairs(self, SINGLE_THREADED)
            self.resuming = False


class _Queue(Struct):
    count: int
    places: Annotated[Column[I32], _RUN]


class _Run(Struct):
    """Those of a run of pairs whose contacts are to be made again, by their places in the active list."""

    start: int
    round_pairs: Annotated[Column[_Queue], 2]  # without contacts, and with
    others: Annotated[Column[int], _RUN // _WORD]  # a bit each, from `start`
    sleeper_touched: bool


def find_contacts(world: World) -> None:
    narrow = world.storage.scratch(NarrowPhase)
    while True:
        update_lists(narrow.pairs)
        narrow.update()
        if not narrow.flags[_SLEEPER_TOUCHED] or not wake_touched(narrow):
            break
    world.storage.scratch(InitialOverlaps).plan()


@inline
def _note_contacts(narrow: NarrowPhase, pair: Pair, fresh: bool, run: _Run) -> None:
    activity = narrow.pairs.bodies.activity
    if (activity[pair.rows[0]] == ASLEEP) | (activity[pair.rows[1]] == ASLEEP):
        run.sleeper_touched = True
    row = pair.rows[pair.grounded >> 1 & 1]
    if pair.grounded and activity[row] == AWAKE:
        atomic_add(narrow.grounds, row, 1 + _FRESH * fresh)
        if fresh and pair.gap < -SAFE_FRACTION * pair.thickness:
            narrow.sunk[row] = True


@formula
def _mark(run: _Run, place: int, wanted: int) -> None:
    offset = place - run.start
    run.others[offset >> 6] = run.others[offset >> 6] | (wanted << (offset & (_WORD - 1)))


@inline
def _sort_out(narrow: NarrowPhase, stop: int, run: _Run) -> None:
    """Recycle the contacts that still hold, and queue the other pairs."""
    pairs, drift, uncached = narrow.pairs, local(Drift), narrow.pairs.active_count > _CACHED_PAIRS
    run.round_pairs[0].count = run.round_pairs[1].count = 0
    for word in range(len(run.others)):
        run.others[word] = 0
    for first in range(run.start, stop, WIDTH):
        for place in range(first + 2 * WIDTH, minimum(first + 3 * WIDTH, stop) if uncached else 0):
            prefetch(pairs.pairs, pairs.active[place])
        kept, used = measure_drift(pairs, pairs.active[minimum(lane_numbers() + first, stop - 1)], drift)
        real = (1 << minimum(stop - first, WIDTH)) - 1
        bits = real & kept & used
        while bits:
            lane, bits = first_bit(bits), bits & (bits - 1)
            pair = pairs.pairs[pairs.active[first + lane]]
            recycle(pairs, pair, drift, lane)
            _note_contacts(narrow, pair, False, run)
        bits = real & ~kept
        while bits:
            place, bits = first + first_bit(bits), bits & (bits - 1)
            pair = pairs.pairs[pairs.active[place]]
            prefetch(pairs.contacts, pair.first)
            queue, wide = run.round_pairs[1 if pair.used else 0], pair.is_round & (pair.slack >= 0.0)
            queue.places[queue.count] = place
            queue.count += wide
            _mark(run, place, 1 - wide)


@inline
def _update_round_pairs(narrow: NarrowPhase, run: _Run) -> None:
    pairs = narrow.pairs
    for used in range(2):
        queue = run.round_pairs[used]
        for first in range(0, queue.count, WIDTH):
            places = queue.places[minimum(lane_numbers() + first, queue.count - 1)]
            left = update_round_pairs(pairs, pairs.active[places], used == 1)
            for lane in range(minimum(queue.count - first, WIDTH) if used or left else 0):
                place = queue.places[first + lane]
                pair = pairs.pairs[pairs.active[place]]
                if left >> lane & 1:
                    _mark(run, place, 1)
                elif pair.used:
                    _note_contacts(narrow, pair, True, run)


@inline
def _remake(narrow: NarrowPhase, place: int, found: Manifolds, may_allocate: bool, run: _Run) -> bool:
    pair = narrow.pairs.pairs[narrow.pairs.active[place]]
    found.context.plane_count = found.context.neighbour_count = 0
    found.dropped = False
    done = remake(narrow.pairs, pair, found, may_allocate)
    narrow.unfinished[place] = not done
    if done and pair.used:
        _note_contacts(narrow, pair, True, run)
    elif done and found.dropped and pair.grounded:
        narrow.sunk[pair.rows[pair.grounded >> 1]] = True
    return done


@inline
def _update_run(narrow: NarrowPhase, stop: int, found: Manifolds, may_allocate: bool, run: _Run) -> None:
    _sort_out(narrow, stop, run)
    _update_round_pairs(narrow, run)
    for word in range(len(run.others)):
        bits = run.others[word]
        while bits:
            place, bits = run.start + _WORD * word + first_bit(bits), bits & (bits - 1)
            if not _remake(narrow, place, found, may_allocate, run):
                atomic_max(narrow.flags, _UNFINISHED, 1)


@inline
def _finish(narrow: NarrowPhase, found: Manifolds, run: _Run) -> None:
    """Contacts are handed out by one thread, in the order of the pairs, so their rows never vary."""
    for place in range(narrow.pairs.active_count if narrow.flags[_UNFINISHED] else 0):
        if narrow.unfinished[place] and not _remake(narrow, place, found, True, run):
            narrow.flags[_POOL_EMPTY] = 1
            return
    narrow.flags[_UNFINISHED] = 0


@kernel
def update_pairs(narrow: NarrowPhase, worker: int) -> None:
    work, found, run, pairs = local(WorkRange), local(Manifolds), local(_Run), narrow.pairs
    bodies, run.sleeper_touched = pairs.bodies, False
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, 0 if narrow.resuming else batches(pairs.active_count), 16):
        stop = minimum(work.stop * WIDTH, pairs.active_count)
        for start in range(work.start * WIDTH, stop, _RUN):
            run.start = start
            _update_run(narrow, minimum(start + _RUN, stop), found, worker == SINGLE_THREADED, run)
    while claim_work(bodies.thread_pool, work, 1, 1):
        _finish(narrow, found, run)
    # A body's pairs with the ground are its own, so bodies can be filtered side by side.
    while claim_work(bodies.thread_pool, work, 0 if narrow.flags[_POOL_EMPTY] else bodies.awake_count, 64):
        for i in range(work.start, work.stop):
            row = bodies.awake[i]
            grounds, narrow.grounds[row] = narrow.grounds[row], 0
            if grounds > _FRESH and grounds & (_FRESH - 1) > 1:
                filter_between_bodies(pairs, row, found)
    if run.sleeper_touched:
        atomic_max(narrow.flags, _SLEEPER_TOUCHED, 1)


@kernel
def wake_touched(narrow: NarrowPhase) -> bool:
    pairs, bodies = narrow.pairs, narrow.pairs.bodies
    narrow.flags[_SLEEPER_TOUCHED] = 0
    for i in range(pairs.active_count):
        pair = pairs.pairs[pairs.active[i]]
        for side in range(2 if pair.used else 0):
            row = pair.rows[side]
            if bodies.activity[row] == ASLEEP and bodies.state[row].dynamic:
                wake(bodies, row)
    return bodies.lists_are_stale


KERNELS = (update_lists, update_pairs, wake_touched, sort_bodies, plan_offsets, add_offsets)
