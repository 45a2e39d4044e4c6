"""Islands: the sets of awake dynamic bodies that contacts and joints hold together."""

from __future__ import annotations

from ...ecs import World
from ...kernels import I8, I32, Column, Tables, inline, subroutine
from ...kernels.vectors import Vec
from .bodies import AWAKE, Bodies
from .pairs import Pairs
from .simulation import simulation_of

# Bits of an island's `marks`.
ANCHORED = 1  # it touches, or is joined to, something that cannot be pushed
DRIVEN = 2  # and that thing is moving


class Islands(Tables):
    pairs: Pairs
    root: Column[I32]  # by row: the lowest row of its island
    marks: Column[I8]  # by root
    supports: Column[I32]  # pairs of rows that rest on each other with no contact, as a car on its ground
    support_count: int  # of rows; they count for sleep alone, and for one tick
    woken: Column[int]  # the ids of this tick's events
    woken_count: int
    slept: Column[int]
    slept_count: int
    energies: Column[Vec]  # by root: Σ m v² in this tick and the two before

    def __init__(self, world: World) -> None:
        super().__init__(pairs=simulation_of(world).pairs)

    def fit(self) -> Islands:
        if len(self.root) < len(self.pairs.bodies.ids):
            self.reserve(len(self.pairs.bodies.ids), "root", "marks", "energies", "woken", "slept")
        return self


@inline
def find_root(root: Column[I32], row: int) -> int:
    while root[row] != row:
        root[row] = root[root[row]]
        row = root[row]
    return row


@inline
def is_member(bodies: Bodies, row: int) -> bool:
    return row >= 0 and bodies.activity[row] == AWAKE and bodies.state[row].dynamic


@subroutine
def _connect(islands: Islands, a: int, b: int) -> None:
    bodies = islands.pairs.bodies
    if not is_member(bodies, b):
        a, b = b, a
    if not is_member(bodies, b):
        return
    if is_member(bodies, a):
        a, b = find_root(islands.root, a), find_root(islands.root, b)
        islands.root[max(a, b)] = min(a, b)
    else:
        islands.marks[b] |= ANCHORED | (DRIVEN if a >= 0 and bodies.activity[a] == AWAKE else 0)


@subroutine
def label_islands(islands: Islands) -> None:
    pairs, bodies = islands.pairs, islands.pairs.bodies
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        islands.root[row], islands.marks[row] = row, 0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        if pair.used:
            _connect(islands, pair.rows[0], pair.rows[1])
    for link in range(bodies.joint_edges.count):
        _connect(islands, bodies.joint_edges.a[link], bodies.joint_edges.b[link])
    _flatten(islands)


@inline
def join_supports(islands: Islands, count: int) -> None:
    """Merge labelled islands by the first `count` rows of `supports`."""
    for i in range(0, count, 2):
        _connect(islands, islands.supports[i], islands.supports[i + 1])
    if count:
        _flatten(islands)


@inline
def _flatten(islands: Islands) -> None:
    bodies = islands.pairs.bodies
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        root = islands.root[row] = islands.root[islands.root[row]]  # lower rows are already flat
        islands.marks[root] |= islands.marks[row]
