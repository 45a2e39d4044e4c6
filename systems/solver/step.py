"""The order of the solver's work in one tick, as phases that threads share.

A batch of isolated mechanisms is instead taken through the whole tick by one thread, while it is in the
processor's cache.
"""

from __future__ import annotations

from ...kernels import WIDTH, Struct, atomic_max, call_at, inline, kernel, local, prefetch, subroutine
from ...kernels.thread_pool import SINGLE_THREADED, WorkRange, claim_work, start_work
from .contacts.restitution import bounce
from .contacts.steps import (
    load_contacts,
    measure_contacts,
    solve_contacts,
    store_contacts,
    update_contacts,
    warm_start_contacts,
)
from .core import joint_passes
from .core.bodies import (
    integrate_position,
    integrate_velocity,
    load_bodies,
    remember_velocity,
    resume_warm_start,
    suspend_warm_start,
    write_back,
)
from .core.joint_passes import pack_pass
from .core.softness import WarmStart, closing_warm_start, opening_warm_start
from .core.tables import COLORS, IMPACT_ITERATIONS, REJECTED, Solver

_GRAIN = 4  # the fewest batches that are worth handing to another thread
_CACHED_BATCHES = 3000  # 8 MB of them; more have to come from memory in every pass
_ALL_TO_ONE = 1 << 40


class _Part(Struct):
    """What is stepped together, and a thread's share of the present phase."""

    work: WorkRange
    first_body: int  # batches of them
    dynamic_bodies: int
    bodies: int
    colors: int
    first_stage: int  # of the joint solver
    end_stage: int


@inline
def _claim_bodies(solver: Solver, part: _Part, count: int, grain: int) -> bool:
    return claim_work(solver.bodies.thread_pool, part.work, count, grain)


@inline
def _bodies_taken(part: _Part) -> tuple[int, int]:
    return part.first_body + part.work.start, part.first_body + part.work.stop


@inline
def _claim_color(solver: Solver, work: WorkRange, color: int) -> bool:
    count = solver.contacts.starts[color + 1] - solver.contacts.starts[color]
    return claim_work(solver.bodies.thread_pool, work, count, _ALL_TO_ONE if color == COLORS - 1 else _GRAIN)


@inline
def _contacts_taken(solver: Solver, work: WorkRange, color: int) -> tuple[int, int]:
    return solver.contacts.starts[color] + work.start, solver.contacts.starts[color] + work.stop


@subroutine
def _joints(solver: Solver, part: _Part, what: int, step: int) -> None:
    work = part.work
    for stage in range(part.first_stage, part.end_stage):
        first = solver.joint_starts[stage]
        while claim_work(solver.bodies.thread_pool, work, solver.joint_starts[stage + 1] - first, 1):
            request = pack_pass(what, step, first + work.start, first + work.stop)
            if not call_at(solver.joint_kernel, solver.joint_tables, request):
                solver.joints_failed = True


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
def _warm_start(solver: Solver, part: _Part, warm_start: WarmStart, moved: bool) -> None:
    for color in range(part.colors):
        while _claim_color(solver, part.work, color):
            start, stop = _contacts_taken(solver, part.work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    update_contacts(solver, solver.contact_batch[index], True)
                warm_start_contacts(solver, solver.contact_batch[index], warm_start)


@subroutine
def _solve(solver: Solver, part: _Part, softness: float, moved: bool) -> None:
    for color in range(part.colors):
        while _claim_color(solver, part.work, color):
            start, stop = _contacts_taken(solver, part.work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    update_contacts(solver, solver.contact_batch[index], False)
                solve_contacts(solver, solver.contact_batch[index], softness)


@subroutine
def _integrate_velocities(solver: Solver, part: _Part, seconds: float, bouncy: bool) -> None:
    while _claim_bodies(solver, part, part.bodies, 4 * _GRAIN):
        start, stop = _bodies_taken(part)
        for index in range(start, stop):
            if bouncy:
                remember_velocity(solver, solver.body_batch[index])
            integrate_velocity(solver, solver.body_batch[index], seconds)


@inline
def _resolve_impacts(solver: Solver, part: _Part, step: int, seconds: float) -> None:
    thread_pool, flags, work = solver.bodies.thread_pool, solver.flags, part.work
    while _claim_bodies(solver, part, part.bodies, 4 * _GRAIN):
        start, stop = _bodies_taken(part)
        for index in range(start, stop):
            suspend_warm_start(solver, solver.body_batch[index], seconds)
    first = 1 + step * IMPACT_ITERATIONS
    for flag in range(first, first + IMPACT_ITERATIONS):
        for color in range(part.colors):
            while _claim_color(solver, part.work, color):
                start, stop = _contacts_taken(solver, part.work, color)
                for index in range(start, stop):
                    if solver.contact_batch[index].bouncy and bounce(solver, solver.contact_batch[index]):
                        atomic_max(flags, flag, 1)
        _joints(solver, part, joint_passes.BOUNCE, flag)
        if not flags[flag]:
            break
    while _claim_bodies(solver, part, part.bodies, 4 * _GRAIN):
        start, stop = _bodies_taken(part)
        for index in range(start, stop):
            resume_warm_start(solver, solver.body_batch[index])
    while flags[first] and claim_work(thread_pool, work, solver.contacts.starts[COLORS], _GRAIN):
        for index in range(work.start, work.stop):
            measure_contacts(solver, solver.contact_batch[index])


@subroutine
def _step(solver: Solver, part: _Part) -> None:
    h = solver.h
    while _claim_bodies(solver, part, part.bodies, _GRAIN):
        start, stop = _bodies_taken(part)
        for index in range(start, stop):
            load_bodies(solver, index, index < part.first_body + part.dynamic_bodies)
    for color in range(part.colors):
        while _claim_color(solver, part.work, color):
            start, stop = _contacts_taken(solver, part.work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                load_contacts(solver, index)
    _joints(solver, part, joint_passes.LOAD, 0)
    bouncy = solver.flags[0] != 0
    for step in range(solver.substeps):
        seconds, last = h if step else 0.5 * h, step == solver.substeps - 1
        _integrate_velocities(solver, part, seconds, bouncy)
        _warm_start(solver, part, opening_warm_start(step, h), False)
        _joints(solver, part, joint_passes.BEGIN, step)
        if bouncy:
            _resolve_impacts(solver, part, step, seconds)
        _joints(solver, part, joint_passes.POSITION, step)
        _solve(solver, part, h / seconds, False)
        if solver.joints_touch_colors:
            _joints(solver, part, joint_passes.POSITION_LAST, step)
        while _claim_bodies(solver, part, part.bodies, _GRAIN):
            start, stop = _bodies_taken(part)
            for index in range(start, stop):
                integrate_position(solver, solver.body_batch[index])
        _joints(solver, part, joint_passes.MEASURE, step)
        if last:
            _integrate_velocities(solver, part, 0.5 * h, False)
            _warm_start(solver, part, closing_warm_start(step), True)
            _joints(solver, part, joint_passes.BEGIN_LAST, step)
        _solve(solver, part, 0.0, not last)
        _joints(solver, part, joint_passes.RELAX, step)
    if part.first_stage < solver.isolated_stages:
        _joints(solver, part, joint_passes.REVIEW, 0)
        if solver.level[solver.rows[part.first_body * WIDTH]] >= REJECTED:
            return
    for color in range(part.colors):
        while _claim_color(solver, part.work, color):
            start, stop = _contacts_taken(solver, part.work, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                store_contacts(solver, solver.contact_batch[index], solver.contacts.indices[index])
    while _claim_bodies(solver, part, part.dynamic_bodies, _GRAIN):
        start, stop = _bodies_taken(part)
        for index in range(start, stop):
            write_back(solver, solver.body_batch[index])
    _joints(solver, part, joint_passes.STORE, 0)


@kernel
def solve_level(solver: Solver, worker: int) -> None:
    shared, own = local(_Part), local(_Part)
    start_work(shared.work, worker)
    start_work(own.work, SINGLE_THREADED)
    # These come first, when no flag has been raised, so they resolve no impacts.
    while claim_work(solver.bodies.thread_pool, shared.work, solver.isolated_stages, 1):
        for stage in range(shared.work.start, shared.work.stop):
            own.first_body, own.colors, own.first_stage, own.end_stage = (
                solver.isolated_starts[stage],
                0,
                stage,
                stage + 1,
            )
            own.bodies = own.dynamic_bodies = solver.isolated_starts[stage + 1] - own.first_body
            _step(solver, own)
    shared.first_body, shared.dynamic_bodies, shared.bodies = 0, solver.dynamic_batches, solver.body_batches
    shared.colors, shared.first_stage, shared.end_stage = (
        solver.color_count,
        solver.isolated_stages,
        solver.joint_stages,
    )
    if solver.dynamic_batches:
        _step(solver, shared)
