"""The contact cache. A pair's contacts are kept while they still hold, and made again when they do not.

A pair whose bodies have barely moved relative to each other keeps its points, and the solver corrects their
separations for that motion. One with no points is skipped until it could have closed its gap.
"""

from __future__ import annotations

from typing import Any

from ....ecs.body.dynamics import free_axes
from ....kernels import Struct, formula, inline, lane_bits, minimum, select, subroutine, to_f32
from ....kernels.vectors import (
    ONES,
    ZERO,
    Quat,
    Vec,
    WideVec,
    conjugate,
    dot,
    imaginary,
    length,
    rotate,
    unrotate,
)
from ...colliders.aabb_tree import FAR
from ...colliders.kinds import BOX, CURVED, MESH, PLANE, ROUNDED
from ...colliders.shape_table import ShapeTable
from ...state.bodies import AWAKE, CLEAR, EMBEDDED, Bodies, center_of, up_of
from ...state.exclusions import is_excluded
from ...state.pairs import Pair, Pairs, lengthen_chain
from ..broad_phase.bounds import speculative_margin
from ..narrow_phase.manifold import PairContext, drop_farthest
from .collide import Manifolds, MovingCollider, collide
from .persistence import store_manifolds

# How far a pair may move before its points are made again, as a share of the thinner body. Points stay put
# while they are kept, which is right for flat faces but would make a polygon of a ball.
_KEEP_FLAT = 0.005
_KEEP_CURVED = 0.0002
_LOOKAHEAD = 6.0  # ticks of drift for which compounds that are apart try to prove that they will stay so

EMBEDDING = 0.01
"""Of the thinner body: one that is placed deeper than this in another is embedded in it, and not resting."""


class Drift(Struct):
    """`Contact.shift` and `Contact.twist` for eight pairs."""

    shift: WideVec
    twist: WideVec


@formula
def placed(bodies: Bodies, row: int) -> MovingCollider:
    rotation, motion = bodies.rotation[row], bodies.motion[row]
    center = rotate(rotation, bodies.center[row])
    return MovingCollider(
        bodies.collider[row], bodies.position[row], rotation, center, motion.travel, motion.turn
    )


@formula
def gravity_drop(bodies: Bodies, row: int) -> float:
    """The drop that a unit of gravity adds in this tick, so that a fast body keeps to the ground."""
    falls = bodies.state[row].dynamic & (bodies.activity[row] == AWAKE)
    return select(falls, 0.5 * bodies.gravity_scale[row] * (bodies.dt * bodies.dt), 0.0)


@formula
def _falling(bodies: Bodies, row: int, body: MovingCollider) -> MovingCollider:
    return body._replace(travel=body.travel + bodies.gravity * gravity_drop(bodies, row))


@formula
def _relative_pose(bodies: Bodies, a: int, b: int) -> tuple[Vec, Quat]:
    frame = bodies.rotation[a]
    return unrotate(frame, center_of(bodies, b) - bodies.position[a]), conjugate(frame) * bodies.rotation[b]


@formula
def _expected_drift(bodies: Bodies, pair: Pair, place: Vec) -> float:
    """A bound on how far any point of B moves in A's frame in this tick."""
    a, b = bodies.motion[pair.rows[0]], bodies.motion[pair.rows[1]]
    lever = length(place - bodies.center[pair.rows[0]])
    return length(b.travel - a.travel) + a.angle * lever + (a.angle + b.angle) * pair.reach


@formula
def measure_drift(pairs: Pairs, lanes: Any, drift: Drift) -> tuple[int, int]:
    """How eight pairs have moved. Returns bits for those that may keep their contacts, and that have any."""
    bodies, pair = pairs.bodies, pairs.pairs[lanes]
    place, turn = _relative_pose(bodies, pair.rows[0], pair.rows[1])
    change = to_f32(turn) * conjugate(pair.turn)
    shift, twist = to_f32(place - pair.place), imaginary(change) * select(change.w < 0.0, -2.0, 2.0)
    drift.shift, drift.twist = shift, twist
    # The twist is 2 sin(θ/2): the chord, which is how far a point has really gone.
    moved = length(shift) + length(twist) * pair.reach + _expected_drift(bodies, pair, place)
    return lane_bits(moved < pair.slack), lane_bits(pair.used != 0)


@formula
def _lane(lanes: Vec, lane: int) -> Vec:
    return Vec(*(member[lane] for member in lanes))


@inline
def recycle(pairs: Pairs, pair: Pair, drift: Drift, lane: int) -> None:
    """Keep the contacts of a pair that has some."""
    contact, left = pairs.contacts[pair.first], pair.used
    while True:
        contact.frame = pairs.bodies.rotation[pair.rows[0]]
        contact.shift, contact.twist, left = _lane(drift.shift, lane), _lane(drift.twist, lane), left - 1
        if left == 0:
            break
        contact = pairs.contacts[contact.next]


@formula
def slack_of(bodies: Bodies, pair: Pair, place: Vec, used: bool, margin: float, clearance: float) -> float:
    """How far a pair whose contacts have just been made may drift."""
    keeping = minimum(select(pair.curved, _KEEP_CURVED, _KEEP_FLAT) * pair.thickness, 0.5 * margin)
    slack = select(used, keeping, minimum(clearance, FAR) - 0.5 * margin)
    # What was found for a fast pair holds only for that motion.
    return select(_expected_drift(bodies, pair, place) < slack, slack, 0.0)


@inline
def _is_curved(shape_table: ShapeTable, collider: int) -> bool:
    packed = shape_table.colliders[collider]
    for i in range(packed.first, packed.first + packed.count):
        kind = shape_table.children[i].kind
        if kind & CURVED:
            return True
    return False


@formula
def _plain_kind(bodies: Bodies, row: int) -> int:
    """The kind of a body that is one child about its centre of mass, with no belt or rolling friction."""
    packed = bodies.shape_table.colliders[bodies.collider[row]]
    child = bodies.shape_table.children[packed.first]
    material = child.material
    extras = dot(abs(bodies.center[row]) + abs(material.surface_velocity), ONES) + material.rolling_friction
    return select(packed.simple & ~child.placed & (extras == 0.0), child.kind, MESH)


@inline
def _describe(bodies: Bodies, pair: Pair) -> None:
    """What changes only with the pair's colliders and joints."""
    shape_table, a, b = bodies.shape_table, pair.rows[0], pair.rows[1]
    one, other = shape_table.colliders[bodies.collider[a]], shape_table.colliders[bodies.collider[b]]
    pair.sensor, pair.pressing = one.sensor or other.sensor, 0.0
    pair.curved = _is_curved(shape_table, bodies.collider[a]) or _is_curved(shape_table, bodies.collider[b])
    pair.reach = minimum(other.radius + length(bodies.center[b]), FAR)
    pair.thickness = minimum(
        select(bodies.state[a].dynamic, one.thickness, FAR),
        select(bodies.state[b].dynamic, other.thickness, FAR),
    )
    responds = one.solid and other.solid and (bodies.state[a].dynamic or bodies.state[b].dynamic)
    characters = bodies.state[a].skin > 0.0 and bodies.state[b].skin > 0.0  # they keep clear of each other
    pair.solid = responds and not characters and not is_excluded(bodies, a, b)
    kind = _plain_kind(bodies, a)
    pair.is_round = pair.solid & (_plain_kind(bodies, b) & ROUNDED != 0)
    pair.is_round &= kind & (ROUNDED | BOX | PLANE) != 0
    dynamic = bodies.state[a].dynamic, bodies.state[b].dynamic
    pair.grounded = 1 + dynamic[1] if dynamic[0] != dynamic[1] else 0


@formula
def _set_context(bodies: Bodies, pair: Pair, place: Vec, margin: float, context: PairContext) -> None:
    drift = _expected_drift(bodies, pair, place)
    worthwhile = (pair.used == 0) & (2.0 * drift < pair.reach)
    context.lookahead = select(worthwhile, minimum(_LOOKAHEAD * drift, pair.reach), 0.0)
    a, b = (select(bodies.state[row].dynamic, bodies.locks[row], ~0) for row in (pair.rows[0], pair.rows[1]))
    context.margin, context.locked = margin, ONES - free_axes(a & b)
    context.resting = (
        (pair.used > 0) | bodies.state[pair.rows[0]].clamped | bodies.state[pair.rows[1]].clamped
    )
    overlap = bodies.state[pair.rows[pair.grounded >> 1]].overlap
    context.up = select(overlap == CLEAR, ZERO, up_of(bodies))
    context.least_depth = select(
        overlap == EMBEDDED, 0.0, select(overlap == CLEAR, FAR, EMBEDDING * pair.thickness)
    )


@subroutine
def remake(pairs: Pairs, pair: Pair, found: Manifolds, may_allocate: bool) -> bool:
    """False if the pair needs more contacts than it can get now. Set its planes and neighbours first."""
    bodies = pairs.bodies
    if pair.slack < 0.0:
        _describe(bodies, pair)
    a, b, margin = (
        placed(bodies, pair.rows[0]),
        placed(bodies, pair.rows[1]),
        speculative_margin(bodies, pair.thickness),
    )
    found.count, found.clearance = 0, FAR
    place, turn = _relative_pose(bodies, pair.rows[0], pair.rows[1])
    if pair.solid:
        falling_a, falling_b = _falling(bodies, pair.rows[0], a), _falling(bodies, pair.rows[1], b)
        _set_context(bodies, pair, place, margin, found.context)
        collide(bodies.shape_table, falling_a, falling_b, found)
    while not lengthen_chain(pairs, pair, found.count, may_allocate):
        if found.context.plane_count + found.context.neighbour_count == 0:
            return False
        drop_farthest(found)  # filtering comes after contacts are handed out, and must do with those it has
    store_manifolds(pairs, pair, a, b, margin, found)
    pair.place, pair.turn = place, turn
    pair.slack = slack_of(bodies, pair, pair.place, found.count > 0, margin, found.clearance)
    return True
