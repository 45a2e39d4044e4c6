"""What the rest of the tick may do to a character's planned move."""

from __future__ import annotations

from ...ecs import World
from ...ecs.body.dynamics import free_axes
from ...kernels import inline, kernel
from ...kernels.vectors import ZERO, dot
from ..state.bodies import AWAKE, in_solver
from ..state.pairs import MAX_POINTS, NO_POINT, Pair, Pairs, next_edge, other_row
from ..state.simulation import simulation
from .tables import Characters, characters_of, is_jointed


def filter_character_contacts(world: World) -> None:
    """Give the solver a character's contacts with the ground only while a body or joint may push it."""
    choose_contacts(characters_of(world))


def take_character_forces(world: World) -> None:
    """Hand the forces on each character to the controller, which moves it by them in the next tick."""
    simulation(world)
    take_forces(characters_of(world))


@inline
def _make_smooth(pairs: Pairs, pair: Pair, side: int) -> None:
    """Its feet are the controller's, and obstacles stop only its capsule."""
    index = pair.first
    for _ in range(pair.used):
        contact = pairs.contacts[index]
        contact.friction = contact.restitution = contact.rolling = 0.0
        contact.friction_impulse, contact.rolling_impulse, index = ZERO, ZERO, contact.next
        for k in range(MAX_POINTS if (contact.part_b if side else contact.part_a) else 0):
            contact.separations[k], contact.normal_impulses[k] = NO_POINT, 0.0


@kernel
def choose_contacts(characters: Characters) -> None:
    pairs, bodies = characters.pairs, characters.pairs.bodies
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if bodies.activity[row] != AWAKE:
            continue
        coupled, edge = is_jointed(bodies, row), bodies.state[row].first_edge
        while edge:
            coupled |= pairs.pairs[edge >> 1].used > 0 and bodies.state[other_row(pairs, edge)].dynamic
            edge = next_edge(pairs, edge)
        edge = bodies.state[row].first_edge
        while edge:
            pair = pairs.pairs[edge >> 1]
            if pair.grounded:
                pair.used = pair.used if coupled else 0
                _make_smooth(pairs, pair, edge & 1)
            pair.slack, edge = min(pair.slack, 0.0), next_edge(pairs, edge)  # so that they are made again


@kernel
def take_forces(characters: Characters) -> None:
    bodies = characters.pairs.bodies
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if bodies.activity[row] != AWAKE or not bodies.state[row].dynamic:
            continue
        force, free, hold = bodies.net_force[row], free_axes(bodies.locks[row]), ZERO
        if in_solver(bodies, row):
            hold = characters.hold[row] * bodies.mass[row]
            if bodies.has_drag_factors:  # as `derivative` has done for the free bodies
                factors = bodies.drag_factors[row]
                force = force * (1.0 - factors.linear) - factors.flow * dot(force, factors.flow)
        weight = bodies.gravity * (bodies.mass[row] * bodies.gravity_scale[row])
        characters.acceleration[row] = (force - weight) * free * bodies.inverse_mass[row] + ZERO
        bodies.net_force[row] = hold * free
