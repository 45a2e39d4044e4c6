"""Shows a game's system the contacts that the solver is about to get, and takes in its changes."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ecs import Entity, World
from ...geometry.values.validation import LONGEST, Floats
from ...kernels import Column, Struct, Tables, inline, kernel, minimum
from ...kernels.vectors import ZERO, Vec, cross, dot, rotate, unrotate
from ..collision.contacts.initial_overlap import InitialOverlaps
from ..state.bodies import CLEAR, center_of, pair_key
from ..state.pairs import MAX_POINTS, NO_POINT, Contact, Pair, Pairs
from ..state.simulation import simulation_of

_WRITABLE = {
    "keep": (0, 1),
    "friction": (0, LONGEST),
    "restitution": (0, 1),
    "surface_velocity": (-LONGEST, LONGEST),
}


@dataclass(frozen=True, eq=False, slots=True)
class TickContacts:
    """Arrays with a row for each manifold of the awake bodies. Write into the last four, in place."""

    a: NDArray[np.int64]
    """The `id` of one of the two entities."""
    b: NDArray[np.int64]
    """That of the other."""
    part_a: NDArray[np.int64]
    """The index of the part of a's collider."""
    part_b: NDArray[np.int64]
    """The same for b."""
    triangle_a: NDArray[np.int64]
    """The index of the triangle in that part of a, or −1."""
    triangle_b: NDArray[np.int64]
    """The same for b."""
    point: Floats
    """The middle of the manifold, in the world."""
    normal: Floats
    """From a to b."""
    separation: Floats
    """Of the nearest point as the tick began, in m. It is positive for a contact that is only on its way."""
    keep: NDArray[np.bool_]
    """Set it to False to drop the contact in this tick."""
    friction: Floats
    """As mixed from the two surfaces."""
    restitution: Floats
    """Likewise."""
    surface_velocity: Floats
    """Of b's surface relative to a's, in the world, in m/s. What lies along the normal is left out."""

    def __len__(self) -> int:
        """How many there are."""
        return len(self.a)

    def involving(self, entity: Entity) -> NDArray[np.bool_]:
        """Whether each is a contact of this entity."""
        return (self.a == entity.id) | (self.b == entity.id)


class _Row(Struct):
    a: int
    b: int
    part_a: int
    part_b: int
    triangle_a: int
    triangle_b: int
    point: Vec
    normal: Vec
    separation: float
    keep: bool
    friction: float
    restitution: float
    surface_velocity: Vec


class Listing(Tables):
    pairs: Pairs
    overlaps: InitialOverlaps
    listed: Column[_Row]
    edited: Column[_Row]
    dropped: Column[int]  # the keys of the pairs that lose a contact

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs, overlaps=world.storage.scratch(InitialOverlaps))


@contextmanager
def edit_contacts(world: World) -> Generator[TickContacts]:
    """`with edit_contacts(world) as contacts:`, in a system of `Stage.COLLISION`. Changes last one tick."""
    sim = simulation_of(world)
    if not sim.contacts_are_open:
        raise RuntimeError(
            "contacts can be edited only after they are found: use a system of Stage.COLLISION"
        )
    listing = world.storage.scratch(Listing)
    while (count := list_contacts(listing)) > len(listing.listed):
        listing.reserve(count, "listed", "dropped")
    rows: Any = np.frombuffer(bytearray(listing.listed[:count].tobytes()), listing.listed.dtype)
    columns = {name: rows[name] for name in _Row.__annotations__}
    for name, column in columns.items():
        column.flags.writeable = name in _WRITABLE
    sim.contacts_are_open = False  # a second listing would not survive this one's drops
    try:
        yield TickContacts(**columns)
    finally:
        sim.contacts_are_open = True
    for name, (low, high) in _WRITABLE.items():
        if not (sound := (columns[name] >= low) & (columns[name] <= high)).all():
            raise ValueError(
                f"a contact's {name} must be from {low:g} to {high:g}, not {columns[name][~sound][0]}"
            )
    listing.edited = rows
    if dropped := apply_edits(listing):
        exclusions = sim.bodies.exclusions
        exclusions.dropped, sim.has_dropped = np.union1d(exclusions.dropped, listing.dropped[:dropped]), True


@inline
def _describe(pairs: Pairs, pair: Pair, contact: Contact, row: _Row) -> None:
    frame, across = contact.frame, cross(contact.normal, contact.tangent)
    row.a, row.b, row.part_a, row.part_b = pair.ids[0], pair.ids[1], contact.part_a, contact.part_b
    row.triangle_a, row.triangle_b = contact.triangle_a - 1, contact.triangle_b - 1
    row.point = center_of(pairs.bodies, pair.rows[1]) + rotate(frame, contact.arm_b)
    row.normal, row.separation = rotate(frame, contact.normal), NO_POINT
    for i in range(MAX_POINTS):
        row.separation = minimum(row.separation, contact.separations[i] + dot(contact.shift, contact.normal))
    row.keep, row.friction, row.restitution = True, contact.friction, contact.restitution
    row.surface_velocity = rotate(frame, contact.tangent * contact.belt_along + across * contact.belt_across)


@kernel
def list_contacts(listing: Listing) -> int:
    """Returns how many there are, which may be more than there was room for."""
    pairs, count = listing.pairs, 0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        index = pair.first
        for _ in range(pair.used):
            if count < len(listing.listed):
                _describe(pairs, pair, pairs.contacts[index], listing.listed[count])
            index, count = pairs.contacts[index].next, count + 1
    return count


@inline
def _rewrite(contact: Contact, old: _Row, new: _Row) -> bool:
    """Returns whether anything was changed."""
    change = new.surface_velocity - old.surface_velocity
    if dot(change, change) > 0.0:
        belt = unrotate(contact.frame, new.surface_velocity)
        contact.belt_along = dot(belt, contact.tangent)
        contact.belt_across = dot(belt, cross(contact.normal, contact.tangent))
    contact.friction, contact.restitution = new.friction, new.restitution
    return dot(change, change) > 0.0 or new.friction != old.friction or new.restitution != old.restitution


@inline
def _release(listing: Listing, pair: Pair) -> None:
    """A body that was placed inside what it may pass through is not moved out of it."""
    for side in range(2):
        row = pair.rows[side]
        listing.pairs.bodies.state[row].overlap = CLEAR
        if row < len(listing.overlaps.offsets):
            listing.overlaps.offsets[row] = ZERO


@kernel
def apply_edits(listing: Listing) -> int:
    """Returns how many pairs have lost a contact."""
    pairs, place, dropped = listing.pairs, 0, 0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        index, target, kept, changed = pair.first, pair.first, 0, False
        for _ in range(pair.used):
            contact, row = pairs.contacts[index], listing.edited[place]
            changed |= _rewrite(contact, listing.listed[place], row)
            if row.keep:
                following = pairs.contacts[target].next
                pairs.contacts[target] = contact
                pairs.contacts[target].next = following
                target, kept = following, kept + 1
            index, place = contact.next, place + 1
        if kept < pair.used:
            listing.dropped[dropped], dropped = pair_key(pair.rows[0], pair.rows[1]), dropped + 1
            pair.used, pair.gap, changed = kept, pair.gap if kept else NO_POINT, True
            _release(listing, pair)
        if changed:
            pair.slack = -1.0  # the next tick starts from the materials again
    return dropped
