"""The initial warm start: estimates the impulses in a new stack by passing its weight down to the ground.

Left to find them by iteration, a tall stack would drop and rebound before its contacts held it up.
"""

from __future__ import annotations

import numpy as np

from ....ecs import World
from ....kernels import I32, Column, Struct, Tables, formula, kernel
from ....kernels.vectors import dot, rotate, unit
from ...state.bodies import Bodies, center_of
from ...state.pairs import Pairs
from ...state.simulation import simulation_of

_LEVEL = 0.95  # the least cosine between a support's normal and the vertical
_SEATED = 1e-4  # of the thinner body: the widest gap that still bears weight at once


class Support(Struct):
    contact: I32
    upper: I32
    lower: I32
    height: float


class InitialWarmStart(Tables):
    pairs: Pairs
    supports: Column[Support]
    order: Column[int]  # of the supports, from the lowest up
    legs: Column[float]  # by row: how many of its supports reach the ground
    weight: Column[float]  # by row: its own and what rests on it, in N

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs)

    def guess(self) -> None:
        self.reserve(self.pairs.contact_count, "supports")
        if count := list_supports(self):
            self.reserve(len(self.pairs.bodies.ids), "legs", "weight")
            self.order = np.argsort(self.supports["height"][:count], kind="stable")
            pass_weight_down(self)


@formula
def _is_still(bodies: Bodies, row: int) -> bool:
    return dot(bodies.momentum[row], bodies.momentum[row]) == 0.0


@kernel
def list_supports(guess: InitialWarmStart) -> int:
    pairs, bodies, count = guess.pairs, guess.pairs.bodies, 0
    up = -unit(bodies.gravity)
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        a, b, index = pair.rows[0], pair.rows[1], pair.first
        new = not pair.touching and pair.gap <= _SEATED * pair.thickness
        for _ in range(pair.used if new and _is_still(bodies, a) and _is_still(bodies, b) else 0):
            contact, support = pairs.contacts[index], guess.supports[count]
            rise = dot(rotate(contact.frame, contact.normal), up)
            support.contact, support.upper, support.lower = (index, b, a) if rise > 0.0 else (index, a, b)
            support.height = dot(center_of(bodies, b) + rotate(contact.frame, contact.arm_b), up)
            count += abs(rise) > _LEVEL and bodies.state[support.upper].dynamic
            index = contact.next
    return count


@kernel
def pass_weight_down(guess: InitialWarmStart) -> None:
    bodies, down = guess.pairs.bodies, unit(guess.pairs.bodies.gravity)
    for i in range(len(guess.order)):
        for row in (guess.supports[i].upper, guess.supports[i].lower):
            guess.legs[row] = 0.0 if bodies.state[row].dynamic else 1.0
            guess.weight[row] = max(dot(bodies.net_force[row], down), 0.0)
    for i in range(len(guess.order)):
        support = guess.supports[guess.order[i]]
        if guess.legs[support.lower] > 0.0:
            guess.legs[support.upper] += 1.0
        else:
            support.contact = 0  # it is falling too
    for i in range(len(guess.order) - 1, -1, -1):
        support = guess.supports[guess.order[i]]
        if support.contact:
            contact, force = guess.pairs.contacts[support.contact], guess.weight[support.upper]
            force /= guess.legs[support.upper]
            guess.weight[support.lower] += force
            below = bodies.inverse_mass[support.lower] if bodies.state[support.lower].dynamic else 0.0
            contact.load = force * (bodies.inverse_mass[support.upper] + below)
            for k in range(contact.count):
                contact.normal_impulses[k] = force / contact.count
