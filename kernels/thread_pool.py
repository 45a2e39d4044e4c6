"""Threads that share a kernel's work.

Every worker of the pool runs the same kernel, `work(tables, worker)`, as a series of phases:

    work = local(WorkRange)
    start_work(work, worker)
    while claim_work(pool, work, count, grain):
        for item in range(work.start, work.stop): ...

A phase ends for everyone when its last block is done. Blocks go to whoever claims them first, so nobody
waits for a worker that is still asleep. Items of one phase must not depend on each other, and all
workers must go through the same phases; then the result cannot depend on who did what.
"""

from __future__ import annotations

import threading
import timeit
import weakref
from functools import cache
from typing import Any

from .host.cores import usable_cores
from .language.decorators import inline, subroutine
from .language.lanes import atomic_add, atomic_max, atomic_read, call_at, pause
from .language.memory import Column, Struct, Tables, allocate
from .runtime.kernel import Kernel, kernel

SINGLE_THREADED = -1
"""The worker's number when there is no pool."""

_LINE = 16  # counters a pair of cache lines apart do not slow each other
_EPOCH, _ACTIVE, _DONE, _CLAIMS = (_LINE * k for k in range(4))
_BLOCKS_EACH = 4  # enough for a fast worker to help out a slow one
_SPIN_SECONDS = 1e-3  # how long an idle worker spins before it goes to sleep
_FAILED = 1 << 60  # added to the count of blocks done, which releases every barrier


class ThreadPool(Tables):
    """Worker threads, and the counters by which they claim work and wait at barriers."""

    counters: Column[int]
    size: int
    spins: int  # before an idle worker goes to sleep
    work: int  # the addresses of the kernel and of its tables
    tables: int

    def __init__(self) -> None:
        super().__init__(size=1)
        self._asked = 1
        self._signal = _WakeSignal()

    def resize(self, threads: int) -> None:
        if threads == self._asked:
            return
        self._signal.stop()
        self._asked, self._signal = threads, _WakeSignal()
        # More threads than cores would spin at barriers while the ones that they wait for cannot run.
        size = self.size = min(threads, usable_cores())
        self.counters = allocate(int, _CLAIMS + _LINE * _BLOCKS_EACH * size)
        weakref.finalize(self, self._signal.stop)
        for worker in range(1, size):
            arguments = weakref.ref(self), self._signal, worker
            self._signal.threads.append(threading.Thread(target=_work, args=arguments, daemon=True))
            self._signal.threads[-1].start()

    def run(self, work: Kernel[[Any, int], None], tables: Tables, worth_sharing: bool) -> None:
        signal = self._signal
        if not (worth_sharing and signal.threads):
            work(tables, SINGLE_THREADED)
            return
        if signal.sleeping:
            self.spins = _spins_before_sleep()
            with signal.condition:
                signal.condition.notify_all()
        if not dispatch(self, work.address, tables.header_address):
            raise RuntimeError(f"the kernel {work.function.__name__} failed: run with one thread to see why")


@cache
def _spins_before_sleep() -> int:
    """A spin takes from 1 to 70 ns, depending on the CPU, so time some."""
    idle, trial = ThreadPool(), 2000
    idle.counters, idle.spins = allocate(int, _CLAIMS), trial
    return int(trial * _SPIN_SECONDS / min(timeit.repeat(lambda: run_worker(idle, 1), number=1, repeat=4)))


class _WakeSignal:
    """Wakes the workers that have gone to sleep."""

    def __init__(self) -> None:
        self.condition = threading.Condition()
        self.threads: list[threading.Thread] = []
        self.sleeping = 0
        self.stopped = False

    def stop(self) -> None:
        with self.condition:
            self.stopped = True
            self.condition.notify_all()
        for thread in self.threads:
            if thread is not threading.current_thread():
                thread.join()


def _work(reference: weakref.ref[ThreadPool], signal: _WakeSignal, worker: int) -> None:
    while True:
        with signal.condition:
            signal.sleeping += 1
            if not signal.stopped:
                signal.condition.wait()
            signal.sleeping -= 1
        pool = reference()
        if pool is None or signal.stopped:
            return
        run_worker(pool, worker)
        del pool


@kernel
def dispatch(pool: ThreadPool, work: int, tables: int) -> bool:
    """Offer a kernel to the workers, take part as worker 0, and wait for the rest. False if it raised."""
    counters = pool.counters
    for i in range(_DONE, len(counters), _LINE):
        counters[i] = 0
    pool.work, pool.tables = work, tables
    atomic_add(counters, _EPOCH, 1)  # an odd epoch means that there is work
    if not call_at(work, tables, 0):
        atomic_max(counters, _DONE, _FAILED)
    atomic_add(counters, _EPOCH, 1)
    while atomic_read(counters, _ACTIVE) > 0:
        pause()
    return counters[_DONE] < _FAILED


@kernel
def run_worker(pool: ThreadPool, worker: int) -> None:
    counters, last_epoch, idle = pool.counters, 0, 0
    while idle < pool.spins:
        epoch = atomic_read(counters, _EPOCH)
        if epoch & 1 == 0 or epoch == last_epoch:
            idle += 1
            pause()
            continue
        atomic_add(counters, _ACTIVE, 1)
        if atomic_read(counters, _EPOCH) == epoch and not call_at(pool.work, pool.tables, worker):
            atomic_max(counters, _DONE, _FAILED)
        atomic_add(counters, _ACTIVE, -1)
        last_epoch, idle = epoch, 0


POOL_KERNELS = (dispatch, run_worker)


class WorkRange(Struct):
    """The items that a worker has claimed, and its place among the phases."""

    start: int
    stop: int
    worker: int
    phase: int
    due: int  # blocks in all phases so far
    block: int
    step: int  # +1 through its own blocks, -1 through a neighbour's last ones, 0 between phases
    finished: int


@inline
def start_work(work: WorkRange, worker: int) -> None:
    work.worker, work.phase, work.due, work.step = worker, 0, 0, 0


@inline
def claim_work(pool: ThreadPool, work: WorkRange, count: int, grain: int) -> bool:
    """Claim some of `count` items, at least `grain` if there are so many. False when all are done."""
    if work.worker != SINGLE_THREADED:
        return _claim(pool, work, count, grain)
    work.start, work.stop, work.step = 0, count, 1 - work.step
    return work.step == 1


@subroutine
def _claim(pool: ThreadPool, work: WorkRange, count: int, grain: int) -> bool:
    if count == 0:
        return False
    counters, blocks = pool.counters, max(1, min(count // grain, _BLOCKS_EACH * pool.size))
    home = work.worker * blocks // pool.size  # the same in every phase, so that data stays in one cache
    if work.step == 0:
        work.phase += 1
        work.due += blocks
        work.block, work.step, work.finished = home - 1, 1, 0
    while work.finished < blocks:
        work.block = (work.block + work.step + blocks) % blocks
        if atomic_max(counters, _CLAIMS + _LINE * work.block, work.phase) < work.phase:
            work.start, work.stop = count * work.block // blocks, count * (work.block + 1) // blocks
            work.finished += 1
            return True
        if work.step < 0:
            break
        work.block, work.step = home, -1
    atomic_add(counters, _DONE, work.finished)
    while atomic_read(counters, _DONE) < work.due:
        pause()
    work.step = 0
    return False
