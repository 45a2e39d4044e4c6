"""Brings the contacts of every pair with a moving body up to date."""

from __future__ import annotations

from ...ecs import World
from ...geometry._kernel import (
    Column,
    Tables,
    allocate,
    inline,
    kernel,
    local,
)
from ...geometry._kernel._lanes import atomic_max
from .._bodies import ASLEEP, AWAKE
from .._changes import sort_bodies, update_lists, wake
from .._crew import ALONE, Hand, join, take
from .._simulation import simulation_of
from ._collide import Patches
from ._pairs import Pair, Pairs
from ._seams import mend_seams
from ._upkeep import recycle, remake

STRAY = 0.2
"""Of a body's thickness: sunk less than this, and moving less, it cannot get halfway into anything."""

_MANY_PAIRS = 150  # fewer are not worth sharing among threads
_SHORT_OF_CONTACTS, _SEAMS_TO_CHECK, _SLEEPER_TOUCHED = 0, 16, 32  # flags, far enough apart for threads


class NarrowPhase(Tables):
    pairs: Pairs
    unfinished: Column[bool]  # by place in the active list: it needs more contacts than it has
    grounded_anew: Column[bool]  # by row: it has fresh contacts with a body that is not dynamic
    sunk: Column[bool]  # by row: and it lies deep in one. Both are cleared within the tick
    flags: Column[int]
    only_unfinished: bool

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs, flags=allocate(int, _SLEEPER_TOUCHED + 1))

    def fit(self) -> None:
        if len(self.sunk) < len(self.pairs.bodies.ids):
            self.reserve(len(self.pairs.bodies.ids), "grounded_anew", "sunk")

    def update(self) -> None:
        pairs, flags = self.pairs, self.flags
        if len(self.unfinished) < len(pairs.active):
            self.reserve(len(pairs.active), "unfinished")
        self.fit()
        pairs.bodies.crew.run(update_pairs, self, pairs.active_count > _MANY_PAIRS)
        while flags[_SHORT_OF_CONTACTS] or flags[_SEAMS_TO_CHECK]:
            # Contacts are handed out by one thread, in the order of the pairs, so their rows never vary.
            if flags[_SHORT_OF_CONTACTS]:
                pairs.reserve(pairs.contact_count + 1, "contacts")
            self.only_unfinished = True
            update_pairs(self, ALONE)
            self.only_unfinished = False


def find_contacts(world: World) -> None:
    narrow = world._cache(NarrowPhase)
    while True:
        update_lists(narrow.pairs)
        narrow.update()
        if not narrow.flags[_SLEEPER_TOUCHED] or not wake_touched(narrow):
            break


def choose_movers(world: World) -> None:
    """Bodies with contacts or joints go to the solver, and the rest to the integrator."""
    sort_bodies(simulation_of(world).pairs, True)


@inline
def _remake(narrow: NarrowPhase, pair: Pair, found: Patches, may_allocate: bool) -> bool:
    found.shield_count = 0
    done, state = remake(narrow.pairs, pair, found, may_allocate), narrow.pairs.bodies.state
    if pair.used and state[pair.rows[0]].dynamic != state[pair.rows[1]].dynamic:
        row = pair.rows[1 if state[pair.rows[1]].dynamic else 0]
        if narrow.pairs.bodies.activity[row] == AWAKE:
            narrow.grounded_anew[row] = True
            if pair.gap < -STRAY * pair.thickness:
                narrow.sunk[row] = True
    return done


@inline
def _check_seams(narrow: NarrowPhase, found: Patches) -> None:
    """It reads one pair's contacts to change another's, so one thread does it, once all are made."""
    pairs = narrow.pairs
    narrow.flags[_SEAMS_TO_CHECK] = 0
    for i in range(pairs.bodies.awake_count):
        row = pairs.bodies.awake[i]
        if narrow.grounded_anew[row]:
            narrow.grounded_anew[row] = False
            mend_seams(pairs, row, found)


@kernel
def update_pairs(narrow: NarrowPhase, member: int) -> None:
    hand, found, pairs = local(Hand), local(Patches), narrow.pairs
    activity, touched = pairs.bodies.activity, False
    join(hand, member)
    count = 0 if narrow.only_unfinished and narrow.flags[_SHORT_OF_CONTACTS] == 0 else pairs.active_count
    if member == ALONE:
        narrow.flags[_SHORT_OF_CONTACTS] = 0
    while take(pairs.bodies.crew, hand, count, 16):
        for i in range(hand.start, hand.stop):
            if narrow.only_unfinished and not narrow.unfinished[i]:
                continue
            pair = pairs.pairs[pairs.active[i]]
            done = (pair.slack > 0.0 and recycle(pairs, pair)) or _remake(
                narrow, pair, found, member == ALONE
            )
            narrow.unfinished[i] = not done
            if not done:
                atomic_max(narrow.flags, _SHORT_OF_CONTACTS, 1)
            touched |= (pair.used > 0) & (
                (activity[pair.rows[0]] == ASLEEP) | (activity[pair.rows[1]] == ASLEEP)
            )
    if touched:
        atomic_max(narrow.flags, _SLEEPER_TOUCHED, 1)
    if member != ALONE:
        atomic_max(narrow.flags, _SEAMS_TO_CHECK, 1)
    elif not narrow.flags[_SHORT_OF_CONTACTS]:
        _check_seams(narrow, found)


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


KERNELS = (update_lists, update_pairs, wake_touched, sort_bodies)
