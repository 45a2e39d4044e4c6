"""Threads that share a kernel's work.

Every member of the crew runs the same kernel, `work(tables, member)`, as a series of phases:

    hand = local(Hand)
    join(hand, member)
    while take(crew, hand, count, grain):
        for item in range(hand.start, hand.stop): ...

A phase ends for everyone when its last block is done. Blocks go to whoever claims them first, so nobody
waits for a member that has not turned up. Items of one phase must not depend on each other, and all
members must go through the same phases; then the result cannot depend on who did what.
"""

from __future__ import annotations

import os
import threading
import weakref
from typing import Any

from ..geometry._kernel import Column, Kernel, Struct, Tables, allocate, inline, kernel, subroutine
from ..geometry._kernel._lanes import atomic_add, atomic_max, atomic_read, call_at, pause

ALONE = -1
"""The member's number when there is no crew."""

_LINE = 16  # counters a pair of cache lines apart do not slow each other
_GATE, _INSIDE, _DONE, _CLAIMS = (_LINE * k for k in range(4))
_BLOCKS_EACH = 4  # enough for a fast member to help out a slow one
_PATIENCE = 40_000  # spins, about a millisecond, before an idle member goes to sleep
_FAILED = 1 << 60  # added to the count of blocks done, which releases every barrier


class Crew(Tables):
    counters: Column[int]
    size: int
    work: int  # the addresses of the kernel and of its tables
    tables: int

    def __init__(self) -> None:
        super().__init__(size=1)
        self._asked = 1
        self._bell = _Bell()

    def resize(self, threads: int) -> None:
        if threads == self._asked:
            return
        self._bell.dismiss()
        self._asked, self._bell = threads, _Bell()
        # More threads than cores would spin at barriers while the ones that they wait for cannot run.
        size = self.size = min(threads, usable_cores())
        self.counters = allocate(int, _CLAIMS + _LINE * _BLOCKS_EACH * size)
        weakref.finalize(self, self._bell.dismiss)
        for member in range(1, size):
            arguments = weakref.ref(self), self._bell, member
            self._bell.threads.append(threading.Thread(target=_work, args=arguments, daemon=True))
            self._bell.threads[-1].start()

    def run(self, work: Kernel[[Any, int], None], tables: Tables, worth_sharing: bool) -> None:
        bell = self._bell
        if not (worth_sharing and bell.threads):
            work(tables, ALONE)
            return
        if bell.sleeping:
            with bell.condition:
                bell.condition.notify_all()
        if not lead(self, work.address, tables._address):
            raise RuntimeError(f"the kernel {work.function.__name__} failed: run with one thread to see why")


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _Bell:
    """Wakes the members that have gone to sleep."""

    def __init__(self) -> None:
        self.condition = threading.Condition()
        self.threads: list[threading.Thread] = []
        self.sleeping = 0
        self.dismissed = False

    def dismiss(self) -> None:
        with self.condition:
            self.dismissed = True
            self.condition.notify_all()
        for thread in self.threads:
            if thread is not threading.current_thread():
                thread.join()


def _work(reference: weakref.ref[Crew], bell: _Bell, member: int) -> None:
    while True:
        with bell.condition:
            bell.sleeping += 1
            if not bell.dismissed:
                bell.condition.wait()
            bell.sleeping -= 1
        crew = reference()
        if crew is None or bell.dismissed:
            return
        serve(crew, member)
        del crew


@kernel
def lead(crew: Crew, work: int, tables: int) -> bool:
    counters = crew.counters
    for i in range(_DONE, len(counters), _LINE):
        counters[i] = 0
    crew.work, crew.tables = work, tables
    atomic_add(counters, _GATE, 1)  # odd: open
    if not call_at(work, tables, 0):
        atomic_max(counters, _DONE, _FAILED)
    atomic_add(counters, _GATE, 1)
    while atomic_read(counters, _INSIDE) > 0:
        pause()
    return counters[_DONE] < _FAILED


@kernel
def serve(crew: Crew, member: int) -> None:
    counters, served, idle = crew.counters, 0, 0
    while idle < _PATIENCE:
        gate = atomic_read(counters, _GATE)
        if gate & 1 == 0 or gate == served:
            idle += 1
            pause()
            continue
        atomic_add(counters, _INSIDE, 1)
        if atomic_read(counters, _GATE) == gate and not call_at(crew.work, crew.tables, member):
            atomic_max(counters, _DONE, _FAILED)
        atomic_add(counters, _INSIDE, -1)
        served, idle = gate, 0


class Hand(Struct):
    """One member's place in the work."""

    start: int
    stop: int
    member: int
    phase: int
    due: int  # blocks in all phases so far
    block: int
    step: int  # +1 through its own blocks, -1 through a neighbour's last ones, 0 between phases
    finished: int


@inline
def join(hand: Hand, member: int) -> None:
    hand.member, hand.phase, hand.due, hand.step = member, 0, 0, 0


@inline
def take(crew: Crew, hand: Hand, count: int, grain: int) -> bool:
    """Claim some of `count` items, at least `grain` if there are so many. False when all are done."""
    if hand.member != ALONE:
        return _claim(crew, hand, count, grain)
    hand.start, hand.stop, hand.step = 0, count, 1 - hand.step
    return hand.step == 1


@subroutine
def _claim(crew: Crew, hand: Hand, count: int, grain: int) -> bool:
    if count == 0:
        return False
    counters, blocks = crew.counters, max(1, min(count // grain, _BLOCKS_EACH * crew.size))
    home = hand.member * blocks // crew.size  # the same in every phase, so that data stays in one cache
    if hand.step == 0:
        hand.phase += 1
        hand.due += blocks
        hand.block, hand.step, hand.finished = home - 1, 1, 0
    while hand.finished < blocks:
        hand.block = (hand.block + hand.step + blocks) % blocks
        if atomic_max(counters, _CLAIMS + _LINE * hand.block, hand.phase) < hand.phase:
            hand.start, hand.stop = count * hand.block // blocks, count * (hand.block + 1) // blocks
            hand.finished += 1
            return True
        if hand.step < 0:
            break
        hand.block, hand.step = home, -1
    atomic_add(counters, _DONE, hand.finished)
    while atomic_read(counters, _DONE) < hand.due:
        pause()
    hand.step = 0
    return False
