"""What each character touches once the tick has moved everything, as contacts and their events.

It keeps clear of things by its skin, so the narrow phase sees no touch. It touches what its move met or what
reaches its skin, until they have clearly parted.
"""

from __future__ import annotations

from ...ecs import World
from ...kernels import inline, kernel, local
from ...kernels.vectors import IDENTITY, ZERO, dot, length
from ..colliders.surfaces import triangle_number
from ..collision.reports import name_surfaces
from ..state.bodies import center_of
from ..state.pairs import (
    CONTACT_BEGIN,
    CONTACT_END,
    NO_POINT,
    Contact,
    Pair,
    Pairs,
    lengthen_chain,
    next_edge,
    other_row,
    report,
)
from ..state.simulation import simulation
from .pushing import inverse_effective_mass
from .shape_casts import find_nearest
from .tables import (
    Characters,
    Mover,
    Touch,
    characters_of,
    is_jointed,
    is_loose,
    is_ready,
    point_velocity,
    prepare,
)

_REACHED = 0.25  # skins beyond its own, within which a thing touches
_PARTED = 2.0  # and within which it goes on touching, besides a tick's walk


def update_character_contacts(world: World) -> None:
    """Begin and end the characters' contacts."""
    pairs, characters = simulation(world).pairs, characters_of(world)
    while not find_character_touches(characters):
        pairs.reserve(len(pairs.contacts) + 1, "contacts")


@inline
def _has_pushed(pairs: Pairs, pair: Pair) -> bool:
    index = pair.first
    for _ in range(pair.used):
        if pairs.contacts[index].impulse > 0.0:
            return True
        index = pairs.contacts[index].next
    return False


@inline
def _find_touch(characters: Characters, mover: Mover, other: int, touching: bool, touch: Touch) -> bool:
    bodies, touches = characters.scene.bodies, characters.touches[characters.place[mover.row]]
    for k in range(touches.count if touches.owner == bodies.ids[mover.row] else 0):
        met = touches.items[k]
        if met.other == bodies.ids[other]:
            touch.point, touch.normal, touch.force = met.point, met.normal, met.force
            return True
    skin = max(mover.skin, bodies.state[other].skin)
    reach = skin - mover.skin + (_PARTED if touching else _REACHED) * skin
    if touching and bodies.state[other].dynamic:  # what is pushed along gets ahead, and is caught up with
        reach += length(characters.walk[mover.row]) * characters.dt
    found = find_nearest(characters, mover, other, reach)
    touch.point, touch.normal, touch.force = mover.hit.point, mover.hit.normal, 0.0
    return found


@inline
def _begin(characters: Characters, mover: Mover, edge: int, touch: Touch) -> None:
    pairs, bodies, pair = characters.pairs, characters.pairs.bodies, characters.pairs.pairs[edge >> 1]
    other, inverse_mass = other_row(pairs, edge), bodies.inverse_mass[mover.row]
    closing = point_velocity(bodies, other, touch.point)
    for row in (other, mover.row):  # a character's body has only the velocity that the meeting left it
        touches = characters.touches[characters.place[row] if characters.present[row] else 0]
        if touches.owner == bodies.ids[row]:
            closing = touches.velocity if row == other else closing - touches.velocity
    if is_loose(characters, other):
        inverse_mass += inverse_effective_mass(bodies, other, touch.point, touch.normal)
    entry, pair.touching = report(pairs, CONTACT_BEGIN, pair.ids[0], pair.ids[1]), True
    entry.point, entry.normal = touch.point, touch.normal * (2.0 * (edge & 1) - 1.0) + ZERO
    entry.speed = max(dot(closing, touch.normal), 0.0)
    entry.impulse = entry.speed / inverse_mass
    name_surfaces(bodies, pair, pairs.contacts[pair.first], entry)


@inline
def _note_surface(characters: Characters, mover: Mover, edge: int, contact: Contact) -> None:
    """The other's part and triangle, which only a collider of several has to be searched for."""
    bodies, other, part, triangle = characters.pairs.bodies, other_row(characters.pairs, edge), 0, -1
    table, reach = bodies.shape_table, _PARTED * mover.skin
    several = not table.colliders[bodies.collider[other]].simple
    if several and (mover.hit.row == other or find_nearest(characters, mover, other, reach)):
        part = table.children[mover.hit.child].part
        triangle = triangle_number(table, mover.hit.child, mover.hit.triangle)
    contact.part_a, contact.triangle_a = (part, triangle + 1) if edge & 1 else (0, 0)
    contact.part_b, contact.triangle_b = (0, 0) if edge & 1 else (part, triangle + 1)


@inline
def _review(characters: Characters, mover: Mover, edge: int) -> None:
    pairs, bodies, pair = characters.pairs, characters.pairs.bodies, characters.pairs.pairs[edge >> 1]
    mover.hit.row = -1
    other, touch, pushed = other_row(pairs, edge), local(Touch), _has_pushed(pairs, pair)
    loose, found = bodies.state[other].dynamic, _find_touch(characters, mover, other, pair.touching, touch)
    characters.loaded[mover.row] |= pushed and loose
    characters.pressed[mover.row] |= pushed and not loose
    first_of_two = characters.present[other] and other > mover.row
    second_of_two = characters.present[other] and other < mover.row
    pair.pressing = (touch.force if found else 0.0) + (pair.pressing if second_of_two else 0.0)
    if found and pair.used == 0:  # a contact with no points, for `contacts_of`
        lengthen_chain(pairs, pair, 1, True)
        contact = pairs.contacts[pair.first]
        contact.frame, contact.normal, contact.count = IDENTITY, touch.normal * (2.0 * (edge & 1) - 1.0), 0
        contact.arm_b = touch.point - center_of(bodies, pair.rows[1])
        _note_surface(characters, mover, edge, contact)
    if found and not (pushed or pair.touching):  # `report_contacts` begins those that the solver pushed
        _begin(characters, mover, edge, touch)
    elif pair.touching and not (found or pushed or first_of_two):
        pair.touching = False
        report(pairs, CONTACT_END, pair.ids[0], pair.ids[1])
    pair.gap = 0.0 if pair.touching or pushed else NO_POINT


@inline
def _contacts_wanted(characters: Characters) -> int:
    wanted = 0
    for place in range(len(characters.rows)):
        wanted += characters.pairs.bodies.state[characters.rows[place]].degree
    return wanted


@kernel
def find_character_touches(characters: Characters) -> bool:
    """False, with nothing done, if the pool of contacts might run out."""
    pairs, bodies, mover = characters.pairs, characters.pairs.bodies, local(Mover)
    if pairs.contact_count + _contacts_wanted(characters) > len(pairs.contacts):
        return False
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if not is_ready(characters, row):
            continue
        prepare(characters, mover, row)
        characters.loaded[row], characters.pressed[row] = is_jointed(bodies, row), False
        edge = bodies.state[row].first_edge
        while edge:
            _review(characters, mover, edge)
            edge = next_edge(pairs, edge)
    return True
