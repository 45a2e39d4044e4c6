"""Spreads independent jobs over local processes or a Dask cluster, and outlives workers that die."""

from __future__ import annotations

import logging
import multiprocessing
import signal
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, TypeVar

from ...kernels import usable_cores
from ..support.errors import summary
from ..support.extras import require

Job = TypeVar("Job")
Result = TypeVar("Result")

_ATTEMPTS = 3  # a job that takes this many workers down with it is itself the cause
_MAX_DEFAULT_WORKERS = 60  # Windows cannot wait on more than 63 handles at once
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a job that raised an error, or that killed every worker it was given to."""

    message: str


_KILLED = Failure("the worker died each time that it ran this")


def spread(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, Result | Failure]]:
    """Yield `(index, function(jobs[index]))` for every job, in the order in which they finish.

    `workers` is the number of local processes, by default one for each core; where one is enough, the
    jobs run in this process. `scheduler` is the address of a Dask cluster to use instead. The function
    goes to each worker once, so bind what all jobs share to it with `functools.partial`. Closing the
    generator stops the work.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    if workers is not None and scheduler is not None:
        raise ValueError("give workers or a scheduler, not both: a cluster brings its own workers")
    count = min(workers or min(usable_cores(), _MAX_DEFAULT_WORKERS), len(jobs))
    if jobs and scheduler is not None:
        return _on_cluster(function, jobs, scheduler)
    if count > 1:
        return _on_pool(function, jobs, count)
    return ((index, _attempt(function, job)) for index, job in enumerate(jobs))


def _attempt(function: Callable[[Job], Result], job: Job) -> Result | Failure:
    try:
        return function(job)
    except Exception as error:
        return Failure(summary(error))


class _Worker:
    """A process with a pipe of its own.

    In the standard library's pools one death breaks every job in flight, and hides which was to blame.
    """

    def __init__(self) -> None:
        # Forking would copy the solver's threads' locks, and only Linux does it safely at all.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self.job: int | None = None

    def send(self, message: object) -> None:
        with suppress(OSError):  # a dead worker shows itself at the next read
            self.pipe.send(message)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle
    with suppress(EOFError, ConnectionError):  # the caller has gone
        pipe.send("started")
        function = pipe.recv()
        while True:
            pipe.send(_attempt(function, pipe.recv()))


def _on_pool(
    function: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Generator[tuple[int, Result | Failure]]:
    waiting = deque(range(len(jobs)))
    deaths: Counter[int | None] = Counter()  # by job; None counts those that died before their first
    pool: list[_Worker] = []
    try:
        while waiting or any(worker.job is not None for worker in pool):
            while len(pool) < min(count, len(waiting) + sum(worker.job is not None for worker in pool)):
                pool.append(_Worker())
            ready = wait([worker.pipe for worker in pool])
            for worker in [worker for worker in pool if worker.pipe in ready]:
                job = worker.job
                try:
                    result = worker.pipe.recv()
                except (EOFError, OSError):
                    worker.stop()
                    pool.remove(worker)
                    deaths[job] += 1
                    if deaths[None] >= _ATTEMPTS * count:
                        raise ChildProcessError(
                            "worker processes fail to start; a script must start them under "
                            "`if __name__ == '__main__':`, or use workers=1"
                        ) from None
                    if job is not None and deaths[job] < _ATTEMPTS:
                        waiting.appendleft(job)
                    elif job is not None:
                        yield job, _KILLED
                    continue
                if waiting:
                    if job is None:
                        worker.send(function)
                    worker.job = waiting.popleft()
                    worker.send(jobs[worker.job])
                else:
                    worker.stop()
                    pool.remove(worker)
                if job is not None:
                    yield job, result
    finally:
        for worker in pool:
            worker.stop()


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from looking inside an argument, where it would take tuples for tasks of its own."""

    content: Any


def _unseal(sealed: _Sealed) -> Any:
    return sealed.content


def _attempt_sealed(function: Callable[[Any], Result], job: _Sealed) -> Result | Failure:
    return _attempt(function, job.content)


def _on_cluster(
    function: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Generator[tuple[int, Result | Failure]]:
    distributed = require("distributed", extra="cluster", purpose="using a scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("polhode").warning("the cluster at %s has no workers yet; waiting", address)
        # A task rather than scattered data, so that the scheduler can make it again when a worker dies.
        # pure=False, or Dask would hand out the results of an earlier sweep with the same arguments.
        shared = client.submit(_unseal, _Sealed(function), pure=False)
        futures = [client.submit(_attempt_sealed, shared, _Sealed(job), pure=False) for job in jobs]
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = _KILLED
            except CancelledError:
                raise ConnectionError(f"the scheduler at {address} has gone, or cancelled the work") from None
            except Exception as error:
                raise ConnectionError(f"the cluster at {address} could not do the work: {error!r}") from None
            yield indices[future.key], result
