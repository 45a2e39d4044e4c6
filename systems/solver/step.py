"""The order of the solver's work in one tick, as phases that threads share."""

from __future__ import annotations

from ...kernels import WIDTH, atomic_max, inline, kernel, local, prefetch, subroutine
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from .contacts.restitution import bounce
from .contacts.steps import (
    load_contacts,
    measure_contacts,
    solve_contacts,
    store_contacts,
    update_contacts,
    warm_start_contacts,
)
from .core.bodies import (
    integrate_position,
    integrate_velocity,
    load_bodies,
    note_energy,
    remember_velocity,
    resume_warm_start,
    suspend_warm_start,
    write_back,
)
from .core.softness import WarmStart
from .core.tables import COLORS, IMPACT_ITERATIONS, Solver
from .joints.loading import load_joints
from .joints.steps import correct_joints, measure_joints, warm_start_joints
from .joints.storing import store_joints

_GRAIN = 4  # the fewest batches that are worth handing to another thread
_CACHED_BATCHES = 3000  # 8 MB of them; more have to come from memory in every pass
_ALL_TO_ONE = 1 << 40


@inline
def _take_color(solver: Solver, work: WorkRange, color: int) -> bool:
    """Claim some of a colour's batches. Afterwards `work` counts its joints first, and then its contacts."""
    count = _joints_in(solver, color) + solver.contacts.starts[color + 1] - solver.contacts.starts[color]
    return claim_work(solver.bodies.thread_pool, work, count, _ALL_TO_ONE if color == COLORS - 1 else _GRAIN)


@inline
def _joints_in(solver: Solver, color: int) -> int:
    return solver.joints.starts[color + 1] - solver.joints.starts[color]


@inline
def _contacts_taken(solver: Solver, work: WorkRange, color: int) -> tuple[int, int]:
    first, joints = solver.contacts.starts[color], _joints_in(solver, color)
    return first + max(work.start - joints, 0), first + work.stop - joints


@inline
def _joints_taken(solver: Solver, work: WorkRange, color: int) -> tuple[int, int]:
    first = solver.joints.starts[color]
    return first + work.start, first + min(work.stop, _joints_in(solver, color))


@inline
def _fetch_ahead(solver: Solver, index: int, with_contacts: bool) -> None:
    count = solver.contacts.starts[COLORS]
    if count > _CACHED_BATCHES:
        prefetch(solver.contact_batch, min(index + 1, count - 1))
        indices = solver.contacts.indices[min(index + 2, count - 1)]
        for lane in range(WIDTH):
            prefetch(solver.velocities, indices.a[lane])
            prefetch(solver.velocities, indices.b[lane])
            if with_contacts:
                prefetch(solver.pairs.contacts, indices.sources[lane])


@subroutine
def _warm_start(solver: Solver, work: WorkRange, warm_start: WarmStart, moved: bool) -> None:
    for color in range(solver.color_count):
        while _take_color(solver, work, color):
            start, stop = _joints_taken(solver, work, color)
            for index in range(start, stop):
                if moved:
                    measure_joints(solver, solver.joint_batch[index])
                warm_start_joints(solver, solver.joint_batch[index], warm_start)
            start, stop = _contacts_taken(solver, work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    update_contacts(solver, solver.contact_batch[index])
                warm_start_contacts(solver, solver.contact_batch[index], warm_start)


@subroutine
def _solve(solver: Solver, work: WorkRange, softness: float, moved: bool) -> None:
    for color in range(solver.color_count):
        while _take_color(solver, work, color):
            start, stop = _joints_taken(solver, work, color)
            for index in range(start, stop):
                if moved:
                    measure_joints(solver, solver.joint_batch[index])
                correct_joints(solver, solver.joint_batch[index], softness, moved)
            start, stop = _contacts_taken(solver, work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    update_contacts(solver, solver.contact_batch[index])
                solve_contacts(solver, solver.contact_batch[index], softness)


@subroutine
def _integrate_velocities(solver: Solver, work: WorkRange, seconds: float, bouncy: bool) -> None:
    while claim_work(solver.bodies.thread_pool, work, solver.body_batches, 4 * _GRAIN):
        for index in range(work.start, work.stop):
            if bouncy:
                remember_velocity(solver, solver.body_batch[index])
            integrate_velocity(solver, solver.body_batch[index], seconds)


@inline
def _resolve_impacts(solver: Solver, work: WorkRange, step: int, seconds: float) -> None:
    thread_pool, flags = solver.bodies.thread_pool, solver.flags
    while claim_work(thread_pool, work, solver.body_batches, 4 * _GRAIN):
        for index in range(work.start, work.stop):
            suspend_warm_start(solver, solver.body_batch[index], seconds)
    first = 1 + step * IMPACT_ITERATIONS
    for flag in range(first, first + IMPACT_ITERATIONS):
        for color in range(solver.color_count):
            while _take_color(solver, work, color):
                start, stop = _contacts_taken(solver, work, color)
                for index in range(start, stop):
                    if solver.contact_batch[index].bouncy and bounce(solver, solver.contact_batch[index]):
                        atomic_max(flags, flag, 1)
        if not flags[flag]:
            break
    while claim_work(thread_pool, work, solver.body_batches, 4 * _GRAIN):
        for index in range(work.start, work.stop):
            resume_warm_start(solver, solver.body_batch[index])
    while flags[first] and claim_work(thread_pool, work, solver.contacts.starts[COLORS], _GRAIN):
        for index in range(work.start, work.stop):
            measure_contacts(solver, solver.contact_batch[index])


@kernel
def solve_level(solver: Solver, worker: int) -> None:
    work, thread_pool, h = local(WorkRange), solver.bodies.thread_pool, solver.h
    start_work(work, worker)
    while claim_work(thread_pool, work, solver.body_batches, _GRAIN):
        for index in range(work.start, work.stop):
            load_bodies(solver, index)
    for color in range(solver.color_count):
        while _take_color(solver, work, color):
            start, stop = _joints_taken(solver, work, color)
            for index in range(start, stop):
                load_joints(solver, index)
            start, stop = _contacts_taken(solver, work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                load_contacts(solver, index)
    bouncy = solver.flags[0] != 0
    for step in range(solver.substeps):
        seconds, last = h if step else 0.5 * h, step == solver.substeps - 1
        _integrate_velocities(solver, work, seconds, bouncy)
        _warm_start(solver, work, WarmStart(1.0, 1.0 if step == 1 else 0.0, 0.0, seconds), False)
        if bouncy:
            _resolve_impacts(solver, work, step, seconds)
        _solve(solver, work, h / seconds, False)
        while claim_work(thread_pool, work, solver.body_batches, _GRAIN):
            for index in range(work.start, work.stop):
                integrate_position(solver, solver.body_batch[index])
        if last:
            _integrate_velocities(solver, work, 0.5 * h, False)
            _warm_start(solver, work, WarmStart(0.0, 0.5 * h / seconds, 1.0, 0.0), True)
        _solve(solver, work, 0.0, not last)
    for color in range(solver.color_count):
        while _take_color(solver, work, color):
            start, stop = _joints_taken(solver, work, color)
            for index in range(start, stop):
                store_joints(solver, solver.joint_batch[index])
            start, stop = _contacts_taken(solver, work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                store_contacts(solver, index)
    while claim_work(thread_pool, work, solver.dynamic_batches, _GRAIN):
        for index in range(work.start, work.stop):
            if solver.keeps_books:
                note_energy(solver, solver.body_batch[index])
            write_back(solver, solver.body_batch[index])
