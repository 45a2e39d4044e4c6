"""Bodies that are placed inside something are moved apart, and gain no speed from it.

The solver undoes an overlap with velocity, and takes that back out only as far as it converges. That is right
for the slight overlaps of a tick, but would throw a heap of bodies that start inside each other. So their
positions are projected instead: Gauss-Seidel on n · (Δb − Δa) ≥ −s for each manifold, weighted by inverse
mass. The solver is shown contacts that only touch, and the offsets Δ are added after it.

Jointed bodies are left to the solver, which can turn them and knows their joints.
"""

from __future__ import annotations

from ....ecs import World
from ....ecs.body.dynamics import free_axes
from ....kernels import I32, Column, Tables, formula, inline, kernel, maximum, minimum, select
from ....kernels.vectors import ZERO, Vec, dot, length, rotate
from ...state.bodies import AWAKE, CLEAR, EMBEDDED, JUST_PLACED, Bodies
from ...state.pairs import MAX_POINTS, NO_POINT, Contact, Pair, Pairs, next_edge, other_row
from ...state.simulation import simulation_of
from ..narrow_phase.convex_proxy import TOUCH
from .contact_cache import EMBEDDING

_SPEED = 3.0  # m/s at which an overlap is undone,
_STEP = 0.25  # and the most of the thinner body's thickness in a tick
_ITERATIONS = 8
_MOVABLE = 0.01  # of the inverse mass with no locks: with less along the normal, only turning can part them


class InitialOverlaps(Tables):
    pairs: Pairs
    offsets: Column[Vec]  # by row
    jointed: Column[bool]
    listed: Column[I32]  # the pairs that are projected
    listed_count: int
    pending: bool  # some body may be embedded

    def __init__(self, world: World) -> None:
        self._sim, self._restores = simulation_of(world), -1
        super().__init__(pairs=self._sim.pairs)

    def plan(self) -> None:
        """After the narrow phase."""
        sim = self._sim
        if self.pending or sim.newly_placed or self._restores != sim.restores:
            self._restores = sim.restores
            self.reserve(len(sim.bodies.ids), "offsets", "jointed")
            self.reserve(len(self.pairs.pairs), "listed")
            plan_offsets(self)


@formula
def _weights(bodies: Bodies, row: int) -> Vec:
    movable = bodies.state[row].dynamic & (bodies.activity[row] == AWAKE)
    return free_axes(bodies.locks[row]) * select(movable, bodies.inverse_mass[row], 0.0)


@formula
def _least_separation(contact: Contact) -> float:
    least = contact.separations[0]
    for i in range(1, MAX_POINTS):
        least = minimum(least, contact.separations[i])
    return least


@inline
def _is_movable(bodies: Bodies, pair: Pair, normal: Vec) -> bool:
    weights = _weights(bodies, pair.rows[0]) + _weights(bodies, pair.rows[1])
    return dot(weights * normal, normal) > _MOVABLE * maximum(maximum(weights.x, weights.y), weights.z)


@inline
def _review(overlaps: InitialOverlaps, row: int) -> None:
    """A body that was placed is embedded if it overlaps deeply, and then until it only touches."""
    pairs, state = overlaps.pairs, overlaps.pairs.bodies.state[row]
    share, edge = EMBEDDING if state.overlap == JUST_PLACED else TOUCH, state.first_edge
    state.overlap = CLEAR
    while edge:
        pair = pairs.pairs[edge >> 1]
        if pair.used and pair.gap < -share * pair.thickness:
            contact = pairs.contacts[pair.first]
            if pair.used > 1 or _is_movable(pairs.bodies, pair, rotate(contact.frame, contact.normal)):
                state.overlap = EMBEDDED
        edge = next_edge(pairs, edge)


@inline
def _list_pairs(overlaps: InitialOverlaps, row: int, grounded: bool) -> None:
    pairs, bodies = overlaps.pairs, overlaps.pairs.bodies
    edge = bodies.state[row].first_edge
    while edge:
        pair, other = pairs.pairs[edge >> 1], other_row(pairs, edge)
        twice = other < row and bodies.state[other].overlap == EMBEDDED and not pair.grounded
        if (
            pair.used
            and (pair.grounded != 0) == grounded
            and not twice
            and (grounded or not overlaps.jointed[other])
        ):
            overlaps.listed[overlaps.listed_count] = edge >> 1
            overlaps.listed_count += 1
        edge = next_edge(pairs, edge)


@inline
def _project(overlaps: InitialOverlaps, pair: Pair, last: bool) -> None:
    bodies, offsets, a, b, index = (
        overlaps.pairs.bodies,
        overlaps.offsets,
        pair.rows[0],
        pair.rows[1],
        pair.first,
    )
    step = minimum(_SPEED * bodies.dt, _STEP * pair.thickness)
    for _ in range(pair.used):
        contact = overlaps.pairs.contacts[index]
        index, normal = contact.next, rotate(contact.frame, contact.normal)
        if not _is_movable(bodies, pair, normal):
            continue
        opened = dot(offsets[b] - offsets[a], normal)
        if last:
            for i in range(MAX_POINTS):
                if contact.separations[i] < 0.5 * NO_POINT:
                    contact.separations[i] = maximum(contact.separations[i] + opened, 0.0)
            pair.slack = 0.0  # so that they are made again
        else:
            by_a, by_b = _weights(bodies, a) * normal, _weights(bodies, b) * normal
            push = maximum(minimum(-_least_separation(contact), step) - opened, 0.0) / dot(
                by_a + by_b, normal
            )
            offsets[a], offsets[b] = offsets[a] - by_a * push, offsets[b] + by_b * push


@kernel
def plan_offsets(overlaps: InitialOverlaps) -> None:
    pairs, bodies = overlaps.pairs, overlaps.pairs.bodies
    overlaps.pending, overlaps.listed_count = False, 0
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        overlaps.offsets[row], overlaps.jointed[row] = ZERO, False
        if bodies.state[row].overlap != CLEAR:
            _review(overlaps, row)
            overlaps.pending |= bodies.state[row].overlap != CLEAR
    if not overlaps.pending:
        return
    for link in range(bodies.joint_edges.count):
        overlaps.jointed[bodies.joint_edges.b[link]] = True
        if bodies.joint_edges.a[link] >= 0:
            overlaps.jointed[bodies.joint_edges.a[link]] = True
    for grounded in (False, True):  # what cannot be pushed has the last word
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            if bodies.state[row].overlap == EMBEDDED and not overlaps.jointed[row]:
                _list_pairs(overlaps, row, grounded)
    for iteration in range(_ITERATIONS + 1):
        for i in range(overlaps.listed_count):
            _project(overlaps, pairs.pairs[overlaps.listed[i]], iteration == _ITERATIONS)


@kernel
def add_offsets(overlaps: InitialOverlaps) -> None:
    bodies = overlaps.pairs.bodies
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if length(overlaps.offsets[row]) > 0.0:
            bodies.position[row], overlaps.offsets[row] = bodies.position[row] + overlaps.offsets[row], ZERO
            # It may have been pushed into another.
            if bodies.state[row].overlap == CLEAR and bodies.state[row].skin == 0.0:
                bodies.state[row].overlap = JUST_PLACED
