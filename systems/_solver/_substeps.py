"""The order of the solver's work in one tick, as phases that threads share."""

from __future__ import annotations

from ...geometry._kernel import WIDTH, inline, kernel, local, prefetch, subroutine
from ...geometry._kernel._lanes import atomic_max
from .._crew import Hand, join, take
from ._body_steps import (
    coast,
    kick,
    load_bodies,
    note_energy,
    remember_velocity,
    set_guesses_aside,
    take_guesses_back,
    write_back,
)
from ._contact_steps import (
    correct_contacts,
    follow_bodies,
    load_contacts,
    measure_contacts,
    store_contacts,
    warm_start_contacts,
)
from ._impacts import bounce
from ._joint_loading import load_joints
from ._joint_steps import correct_joints, measure_joints, warm_start_joints
from ._joint_storing import store_joints
from ._softness import Carry
from ._tables import COLORS, ROUNDS, Solver

_GRAIN = 4  # the fewest batches that are worth handing to another thread
_CACHED_BATCHES = 3000  # 8 MB of them; more have to come from memory in every pass
_ALL_TO_ONE = 1 << 40


@inline
def _take_color(solver: Solver, hand: Hand, color: int) -> bool:
    """Claim some of a colour's batches. Afterwards `hand` counts its joints first, and then its contacts."""
    count = _joints_in(solver, color) + solver.contacts.starts[color + 1] - solver.contacts.starts[color]
    return take(solver.bodies.crew, hand, count, _ALL_TO_ONE if color == COLORS - 1 else _GRAIN)


@inline
def _joints_in(solver: Solver, color: int) -> int:
    return solver.joints.starts[color + 1] - solver.joints.starts[color]


@inline
def _contacts_taken(solver: Solver, hand: Hand, color: int) -> tuple[int, int]:
    first, joints = solver.contacts.starts[color], _joints_in(solver, color)
    return first + max(hand.start - joints, 0), first + hand.stop - joints


@inline
def _joints_taken(solver: Solver, hand: Hand, color: int) -> tuple[int, int]:
    first = solver.joints.starts[color]
    return first + hand.start, first + min(hand.stop, _joints_in(solver, color))


@inline
def _fetch_ahead(solver: Solver, index: int, with_contacts: bool) -> None:
    count = solver.contacts.starts[COLORS]
    if count > _CACHED_BATCHES:
        prefetch(solver.contact_batch, min(index + 1, count - 1))
        members = solver.contacts.members[min(index + 2, count - 1)]
        for lane in range(WIDTH):
            prefetch(solver.velocities, members.a[lane])
            prefetch(solver.velocities, members.b[lane])
            if with_contacts:
                prefetch(solver.pairs.contacts, members.sources[lane])


@subroutine
def _warm_start(solver: Solver, hand: Hand, carry: Carry, moved: bool) -> None:
    for color in range(solver.color_count):
        while _take_color(solver, hand, color):
            start, stop = _joints_taken(solver, hand, color)
            for index in range(start, stop):
                if moved:
                    measure_joints(solver, solver.joint_batch[index])
                warm_start_joints(solver, solver.joint_batch[index], carry)
            start, stop = _contacts_taken(solver, hand, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    follow_bodies(solver, solver.contact_batch[index])
                warm_start_contacts(solver, solver.contact_batch[index], carry)


@subroutine
def _correct(solver: Solver, hand: Hand, softness: float, moved: bool) -> None:
    for color in range(solver.color_count):
        while _take_color(solver, hand, color):
            start, stop = _joints_taken(solver, hand, color)
            for index in range(start, stop):
                if moved:
                    measure_joints(solver, solver.joint_batch[index])
                correct_joints(solver, solver.joint_batch[index], softness, moved)
            start, stop = _contacts_taken(solver, hand, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, False)
                if moved:
                    follow_bodies(solver, solver.contact_batch[index])
                correct_contacts(solver, solver.contact_batch[index], softness)


@subroutine
def _kick(solver: Solver, hand: Hand, seconds: float, bouncy: bool) -> None:
    while take(solver.bodies.crew, hand, solver.body_batches, 4 * _GRAIN):
        for index in range(hand.start, hand.stop):
            if bouncy:
                remember_velocity(solver, solver.body_batch[index])
            kick(solver, solver.body_batch[index], seconds)


@inline
def _resolve_impacts(solver: Solver, hand: Hand, step: int, seconds: float) -> None:
    crew, flags = solver.bodies.crew, solver.flags
    while take(crew, hand, solver.body_batches, 4 * _GRAIN):
        for index in range(hand.start, hand.stop):
            set_guesses_aside(solver, solver.body_batch[index], seconds)
    first = 1 + step * ROUNDS
    for flag in range(first, first + ROUNDS):
        for color in range(solver.color_count):
            while _take_color(solver, hand, color):
                start, stop = _contacts_taken(solver, hand, color)
                for index in range(start, stop):
                    if solver.contact_batch[index].bouncy and bounce(solver, solver.contact_batch[index]):
                        atomic_max(flags, flag, 1)
        if not flags[flag]:
            break
    while take(crew, hand, solver.body_batches, 4 * _GRAIN):
        for index in range(hand.start, hand.stop):
            take_guesses_back(solver, solver.body_batch[index])
    while flags[first] and take(crew, hand, solver.contacts.starts[COLORS], _GRAIN):
        for index in range(hand.start, hand.stop):
            measure_contacts(solver, solver.contact_batch[index])


@kernel
def solve_level(solver: Solver, member: int) -> None:
    hand, crew, h = local(Hand), solver.bodies.crew, solver.h
    join(hand, member)
    while take(crew, hand, solver.body_batches, _GRAIN):
        for index in range(hand.start, hand.stop):
            load_bodies(solver, index)
    for color in range(solver.color_count):
        while _take_color(solver, hand, color):
            start, stop = _joints_taken(solver, hand, color)
            for index in range(start, stop):
                load_joints(solver, index)
            start, stop = _contacts_taken(solver, hand, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                load_contacts(solver, index)
    bouncy = solver.flags[0] != 0
    for step in range(solver.substeps):
        seconds, last = h if step else 0.5 * h, step == solver.substeps - 1
        _kick(solver, hand, seconds, bouncy)
        _warm_start(solver, hand, Carry(1.0, 1.0 if step == 1 else 0.0, 0.0, seconds), False)
        if bouncy:
            _resolve_impacts(solver, hand, step, seconds)
        _correct(solver, hand, h / seconds, False)
        while take(crew, hand, solver.body_batches, _GRAIN):
            for index in range(hand.start, hand.stop):
                coast(solver, solver.body_batch[index])
        if last:
            _kick(solver, hand, 0.5 * h, False)
            _warm_start(solver, hand, Carry(0.0, 0.5 * h / seconds, 1.0, 0.0), True)
        _correct(solver, hand, 0.0, not last)
    for color in range(solver.color_count):
        while _take_color(solver, hand, color):
            start, stop = _joints_taken(solver, hand, color)
            for index in range(start, stop):
                store_joints(solver, solver.joint_batch[index])
            start, stop = _contacts_taken(solver, hand, color)
            for index in range(start, stop):
                _fetch_ahead(solver, index, True)
                store_contacts(solver, index)
    while take(crew, hand, solver.dynamic_batches, _GRAIN):
        for index in range(hand.start, hand.stop):
            if solver.keeps_books:
                note_energy(solver, solver.body_batch[index])
            write_back(solver, solver.body_batch[index])
