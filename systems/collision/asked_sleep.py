"""Puts to sleep the bodies that were spawned asleep, or told to sleep.

It comes after the tick's contacts have been found, so that a stack sleeps as one island, and wakes as one.
"""

from __future__ import annotations

from ...ecs import World
from ...kernels import Tables, inline, kernel
from ...kernels.vectors import dot
from ..state.bodies import CLEAR, Bodies
from ..state.changes import sort_bodies
from ..state.islands import DRIVEN, Islands, label_islands
from ..state.simulation import simulation_of
from ..state.sleep import post_sleep_events, put_to_sleep
from .contacts.update import NarrowPhase

_UNWILLING = 4  # a bit of an island's marks


class AskedSleep(Tables):
    islands: Islands
    narrow: NarrowPhase

    def __init__(self, world: World) -> None:
        super().__init__(islands=world.storage.scratch(Islands), narrow=world.storage.scratch(NarrowPhase))


def choose_movers(world: World) -> None:
    """Bodies with contacts or joints go to the solver, and the rest to the integrator, unless they sleep."""
    sim = simulation_of(world)
    sort_bodies(sim.pairs, True)
    sim.contacts_are_open = True
    if sim.sleep_asked:
        sim.sleep_asked = False
        if world.settings.sleep and sim.bodies.sleep_is_asked.any():
            asked = world.storage.scratch(AskedSleep)
            asked.islands.fit()
            sleep_as_asked(asked)
            post_sleep_events(world, asked.islands)
            sort_bodies(sim.pairs, True)
        sim.bodies.sleep_is_asked[:] = False


@inline
def _is_left_alone(bodies: Bodies, row: int) -> bool:
    pushes = bodies.momentum[row], bodies.angular_momentum[row], bodies.force[row], bodies.torque[row]
    for push in pushes:
        if dot(push, push) > 0.0:
            return False
    return not bodies.turning[row]


@kernel
def sleep_as_asked(asked: AskedSleep) -> None:
    """An island sleeps if all its bodies were told to, and nothing has pushed them since."""
    islands, bodies = asked.islands, asked.islands.pairs.bodies
    for i in range(bodies.moving_count):
        row = bodies.moving[i]
        if not bodies.state[row].dynamic and _is_left_alone(bodies, row):
            put_to_sleep(islands, row, row)
    label_islands(islands)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if not (bodies.sleep_is_asked[row] and _is_left_alone(bodies, row)):
            islands.marks[islands.root[row]] |= _UNWILLING
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if not islands.marks[islands.root[row]] & (_UNWILLING | DRIVEN):
            put_to_sleep(islands, row, islands.root[row])
            bodies.state[row].overlap, asked.narrow.sunk[row] = CLEAR, False
