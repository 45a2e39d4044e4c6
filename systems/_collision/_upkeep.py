"""One pair's contacts: kept while they still hold, and made again when they do not.

A pair whose bodies have barely moved relative to each other keeps its points, and the solver corrects their
separations for that motion. One with no points is skipped until it could have closed its gap.
"""

from __future__ import annotations

from ...geometry._kernel import formula, inline, maximum, minimum, select, subroutine
from ...geometry._vectors import Quat, Vec, conjugate, imaginary, length, rotate, unrotate
from .._bodies import AWAKE, Bodies, center_of, pair_key
from ._bounds import skin
from ._collide import Patches, Placed, collide, collide_shielded
from ._contacts import store_patches
from ._library import BOX, HULL, PLANE, Library
from ._pairs import Pair, Pairs, lengthen_chain
from ._tree import FAR

# How far a pair may move before its points are made again, as a share of the thinner body. Points stay put
# while they are kept, which is right for flat faces but would make a polygon of a ball.
_KEEP_FLAT = 0.005
_KEEP_CURVED = 0.0002


@formula
def placed(bodies: Bodies, row: int) -> Placed:
    rotation, motion = bodies.rotation[row], bodies.motion[row]
    center = rotate(rotation, bodies.center[row])
    return Placed(bodies.collider[row], bodies.position[row], rotation, center, motion.travel, motion.turn)


@formula
def _falling(bodies: Bodies, row: int, body: Placed) -> Placed:
    """With the drop that gravity adds in this tick, so that a fast body skimming the ground keeps to it."""
    falls = bodies.state[row].dynamic & (bodies.activity[row] == AWAKE)
    drop = bodies.gravity * select(falls, 0.5 * bodies.gravity_scale[row] * (bodies.dt * bodies.dt), 0.0)
    return body._replace(travel=body.travel + drop)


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
def recycle(pairs: Pairs, pair: Pair) -> bool:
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
def is_excluded(bodies: Bodies, key: int) -> bool:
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
        select(bodies.state[a].dynamic, one.thickness, FAR),
        select(bodies.state[b].dynamic, other.thickness, FAR),
    )
    pushes = one.solid and other.solid and (bodies.state[a].dynamic or bodies.state[b].dynamic)
    pair.solid = pushes and not is_excluded(bodies, pair_key(a, b))


@subroutine
def remake(pairs: Pairs, pair: Pair, found: Patches, may_allocate: bool) -> bool:
    """False if the pair needs more contacts than it can get now. Set the shields of `found` first."""
    bodies = pairs.bodies
    if pair.slack < 0.0:
        _describe(bodies, pair)
    a, b, margin = placed(bodies, pair.rows[0]), placed(bodies, pair.rows[1]), skin(bodies, pair.thickness)
    found.count, found.clearance = 0, FAR
    if pair.solid:
        falling_a, falling_b = _falling(bodies, pair.rows[0], a), _falling(bodies, pair.rows[1], b)
        if found.shield_count:
            collide_shielded(bodies.library, falling_a, falling_b, margin, found)
        else:
            collide(bodies.library, falling_a, falling_b, margin, found)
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
