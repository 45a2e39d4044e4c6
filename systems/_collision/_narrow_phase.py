"""Brings the contacts of every pair with a moving body up to date.

A pair whose bodies have barely moved relative to each other keeps its points, and the solver corrects their
separations for that motion. One with no points is skipped until it could have closed its gap.
"""

from __future__ import annotations

from ...ecs import World
from ...geometry._kernel import (
    Column,
    Tables,
    allocate,
    formula,
    inline,
    kernel,
    local,
    maximum,
    minimum,
    select,
    subroutine,
)
from ...geometry._kernel._lanes import atomic_max
from ...geometry._vectors import Quat, Vec, conjugate, imaginary, length, rotate, unrotate
from .._bodies import ASLEEP, Bodies, center_of, pair_key
from .._changes import sort_bodies, update_lists, wake
from .._crew import ALONE, Hand, join, take
from .._simulation import simulation_of
from ._bounds import skin
from ._collide import Patches, Placed, collide
from ._contacts import store_patches
from ._library import BOX, HULL, PLANE, Library
from ._pairs import Pair, Pairs, lengthen_chain
from ._tree import FAR

# How far a pair may move before its points are made again, as a share of the thinner body. Points stay put
# while they are kept, which is right for flat faces but would make a polygon of a ball.
_KEEP_FLAT = 0.005
_KEEP_CURVED = 0.0002
_MANY_PAIRS = 150  # fewer are not worth sharing among threads
_SHORT_OF_CONTACTS, _SLEEPER_TOUCHED = 0, 16  # flags, far enough apart for threads


class NarrowPhase(Tables):
    pairs: Pairs
    unfinished: Column[bool]  # by place in the active list: it needs more contacts than it has
    flags: Column[int]
    only_unfinished: bool

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs, flags=allocate(int, _SLEEPER_TOUCHED + 1))

    def update(self) -> None:
        pairs, flags = self.pairs, self.flags
        if len(self.unfinished) < len(pairs.active):
            self.reserve(len(pairs.active), "unfinished")
        pairs.bodies.crew.run(update_pairs, self, pairs.active_count > _MANY_PAIRS)
        while flags[_SHORT_OF_CONTACTS]:
            # Contacts are handed out by one thread, in the order of the pairs, so their rows never vary.
            pairs.reserve(pairs.contact_count + 1, "contacts")
            flags[_SHORT_OF_CONTACTS], self.only_unfinished = 0, True
            update_pairs(self, ALONE)
            self.only_unfinished = False


def find_contacts(world: World) -> None:
    narrow = world._cache(NarrowPhase)
    while True:
        update_lists(narrow.pairs)
        narrow.update()
        if not narrow.flags[_SLEEPER_TOUCHED] or not wake_touched(narrow):
            break


def choose_movers(world: World) -> None:
    """Bodies with contacts or joints go to the solver, and the rest to the integrator."""
    sort_bodies(simulation_of(world).pairs, True)


@formula
def placed(bodies: Bodies, row: int) -> Placed:
    rotation, motion = bodies.rotation[row], bodies.motion[row]
    center = rotate(rotation, bodies.center[row])
    return Placed(bodies.collider[row], bodies.position[row], rotation, center, motion.travel, motion.turn)


@formula
def _relative_pose(bodies: Bodies, a: int, b: int) -> tuple[Vec, Quat]:
    frame = bodies.rotation[a]
    return unrotate(frame, center_of(bodies, b) - bodies.position[a]), conjugate(frame) * bodies.rotation[b]


@formula
def _expected_stray(bodies: Bodies, pair: Pair, place: Vec) -> float:
    """A bound on how far any point of B moves in A's frame in this tick."""
    a, b = bodies.motion[pair.rows[0]], bodies.motion[pair.rows[1]]
    lever = length(place - bodies.center[pair.rows[0]])
    return length(b.travel - a.travel) + a.angle * lever + (a.angle + b.angle) * pair.reach


@inline
def _recycle(pairs: Pairs, pair: Pair) -> bool:
    bodies = pairs.bodies
    place, turn = _relative_pose(bodies, pair.rows[0], pair.rows[1])
    change = turn * conjugate(pair.turn)
    shift, twist = place - pair.place, imaginary(change) * select(change.w < 0.0, -2.0, 2.0)
    # The twist is 2 sin(θ/2): the chord, which is how far a point has really gone.
    if not length(shift) + length(twist) * pair.reach + _expected_stray(bodies, pair, place) < pair.slack:
        return False
    index = pair.first
    for _ in range(pair.used):
        contact = pairs.contacts[index]
        contact.frame, contact.shift, contact.twist = bodies.rotation[pair.rows[0]], shift, twist
        index = contact.next
    return True


@inline
def _is_excluded(bodies: Bodies, key: int) -> bool:
    keys, low, high = bodies.links.excluded, 0, len(bodies.links.excluded)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low < len(keys) and keys[low] == key


@inline
def _is_curved(library: Library, collider: int) -> bool:
    packed = library.colliders[collider]
    for i in range(packed.first, packed.first + packed.count):
        kind = library.pieces[i].kind
        if kind != BOX and kind != HULL and kind < PLANE:
            return True
    return False


@inline
def _describe(bodies: Bodies, pair: Pair) -> None:
    """What changes only with the pair's colliders and joints."""
    library, a, b = bodies.library, pair.rows[0], pair.rows[1]
    one, other = library.colliders[bodies.collider[a]], library.colliders[bodies.collider[b]]
    pair.sensor = one.sensor or other.sensor
    pair.curved = _is_curved(library, bodies.collider[a]) or _is_curved(library, bodies.collider[b])
    pair.reach = minimum(other.radius + length(bodies.center[b]), FAR)
    pair.thickness = minimum(
        select(bodies.state[a].dynamic, one.thickness, FAR), select(bodies.state[b].dynamic, other.thickness, FAR)
    )
    pushes = one.solid and other.solid and (bodies.state[a].dynamic or bodies.state[b].dynamic)
    pair.solid = pushes and not _is_excluded(bodies, pair_key(a, b))


@subroutine
def _remake(pairs: Pairs, pair: Pair, found: Patches, may_allocate: bool) -> bool:
    """False if the pair needs more contacts than it can get now."""
    bodies = pairs.bodies
    if pair.slack < 0.0:
        _describe(bodies, pair)
    a, b, margin = placed(bodies, pair.rows[0]), placed(bodies, pair.rows[1]), skin(bodies, pair.thickness)
    found.count, found.clearance = 0, FAR
    if pair.solid:
        collide(bodies.library, a, b, margin, found)
    if not lengthen_chain(pairs, pair, found.count, may_allocate):
        return False
    store_patches(pairs, pair, a, b, margin, found)
    pair.place, pair.turn = _relative_pose(bodies, pair.rows[0], pair.rows[1])
    if found.count:
        slack = minimum(select(pair.curved, _KEEP_CURVED, _KEEP_FLAT) * pair.thickness, 0.5 * margin)
    else:
        slack = maximum(minimum(found.clearance, FAR) - 0.5 * margin, 0.0)
    # What was found for a fast pair holds only for that motion.
    pair.slack = slack if _expected_stray(bodies, pair, pair.place) < slack else 0.0
    return True


@kernel
def update_pairs(narrow: NarrowPhase, member: int) -> None:
    hand, found, pairs = local(Hand), local(Patches), narrow.pairs
    activity, touched = pairs.bodies.activity, False
    join(hand, member)
    while take(pairs.bodies.crew, hand, pairs.active_count, 16):
        for i in range(hand.start, hand.stop):
            if narrow.only_unfinished and not narrow.unfinished[i]:
                continue
            pair = pairs.pairs[pairs.active[i]]
            done = (pair.slack > 0.0 and _recycle(pairs, pair)) or _remake(pairs, pair, found, member == ALONE)
            narrow.unfinished[i] = not done
            if not done:
                atomic_max(narrow.flags, _SHORT_OF_CONTACTS, 1)
            touched |= (pair.used > 0) & ((activity[pair.rows[0]] == ASLEEP) | (activity[pair.rows[1]] == ASLEEP))
    if touched:
        atomic_max(narrow.flags, _SLEEPER_TOUCHED, 1)


@kernel
def wake_touched(narrow: NarrowPhase) -> bool:
    pairs, bodies = narrow.pairs, narrow.pairs.bodies
    narrow.flags[_SLEEPER_TOUCHED] = 0
    for i in range(pairs.active_count):
        pair = pairs.pairs[pairs.active[i]]
        for side in range(2 if pair.used else 0):
            row = pair.rows[side]
            if bodies.activity[row] == ASLEEP and bodies.state[row].dynamic:
                wake(bodies, row)
    return bodies.lists_are_stale


KERNELS = (update_lists, update_pairs, wake_touched, sort_bodies)
