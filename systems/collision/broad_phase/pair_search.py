"""Keeps a pair for every two entities whose fat AABBs overlap.

Only an entity that has left its fat AABB looks for new pairs. It looks in two trees, one of static colliders
and one of the rest. The trees are caches: what they offer is checked against the fat AABBs and then sorted,
so their shape cannot change a result.
"""

from __future__ import annotations

from typing import Annotated

from ....ecs import World
from ....ecs.body.dynamics import KINEMATIC, STATIC
from ....kernels import (
    I32,
    WIDTH,
    Column,
    Struct,
    Tables,
    allocate,
    any_lane,
    atomic_add,
    formula,
    inline,
    kernel,
    lane_bits,
    lane_numbers,
    local,
    select,
    subroutine,
    to_f32,
)
from ....kernels.thread_pool import WorkRange, claim_work, start_work
from ....kernels.vectors import Vec
from ...colliders.aabb_tree import Cursor, next_overlap, start_among, start_overlap
from ...colliders.aabb_tree_building import (
    Tree,
    build_tree,
    insert_item,
    move_item,
    refit,
    remove_item,
    write_box,
)
from ...state.bodies import CLEAR, JUST_PLACED, Bodies, batches, eight, kind_of, pair_key
from ...state.changes import can_pair, update_lists, wake
from ...state.pairs import Pairs, add_pair, drop_pair, next_edge, other_row
from ...state.simulation import MANY_BODIES, simulation_of
from .bounds import boxes_overlap, expect_motion, fat_box, needs_new_box, present_box

_WEAR = 8  # a tree is built again when its items have moved so many times each,
_INSERTION_WEAR = 32  # counting an insertion as this many moves
_BUILD_COST = 32  # and the fixed cost of a build as this many items
_WORN_OUT = 1 << 40
_MANY_MOVED = 60  # fewer are not worth sharing among threads
_FEW_KINEMATIC = 16
_FEW_PARTNERS = 2 * WIDTH


class TrackedTree(Tables):
    """A tree, and how badly it needs building again."""

    tree: Tree
    wear: int
    size: int


@formula
def _is_worn(tracked: TrackedTree) -> bool:
    return tracked.wear > _WEAR * (tracked.size + _BUILD_COST)


class _Partners(Struct):
    """The first rows that one is paired with, and then -1."""

    rows: Annotated[Column[I32], _FEW_PARTNERS]


class BroadPhase(Tables):
    bodies: Bodies
    pairs: Pairs
    static: TrackedTree
    others: TrackedTree
    outgrown: Column[I32]  # for each batch of the moving list, a bit for each lane that needs a new box
    moved: Column[I32]  # the rows that have new boxes
    moved_count: int
    has_moved: Column[bool]  # by row
    disturbing: Column[bool]  # by row: it was placed from outside, so it wakes those that it comes near
    partners: Column[_Partners]  # by row, of those that have moved
    partner_counts: Column[I32]
    fresh: Column[int]  # the keys of pairs to be made
    found: Column[int]  # one number: how many, which may be more than there was room for
    low: Column[Vec]  # what a tree is built from
    high: Column[Vec]
    items: Column[I32]
    # While they are few, continuous collision finds these without searching among the dynamic bodies.
    kinematic: Annotated[Column[I32], _FEW_KINEMATIC]
    kinematic_count: int

    def __init__(self, world: World) -> None:
        sim = simulation_of(world)
        super().__init__(bodies=sim.bodies, pairs=sim.pairs, found=allocate(int, 1))
        self._sim, self._capacity, self._restores = sim, -1, -1

    def _keep_up(self) -> None:
        capacity = len(self.bodies.ids)
        if capacity != self._capacity:
            self._capacity = capacity
            self.reserve(capacity, "outgrown", "moved", "has_moved", "disturbing", "low", "high", "items")
            self.reserve(capacity, "partners", "partner_counts")
            for tree in (self.static.tree, self.others.tree):
                tree.reserve(capacity, "place", fill=-1)
        if self._restores != self._sim.restores:
            self._restores = self._sim.restores
            if not refit_to_state(self):
                self._rebuild(True)

    def _rebuild(self, all_of_them: bool = False) -> None:
        for tracked in (self.static, self.others):
            if all_of_them or _is_worn(tracked):
                count = list_leaves(self, tracked is self.static)
                tracked.tree.build(self.low[:count], self.high[:count], self.items[:count])
                tracked.wear, tracked.size = 0, count

    def update(self) -> None:
        sim, bodies = self._sim, self.bodies
        self._keep_up()
        update_lists(self.pairs)
        bodies.thread_pool.run(check_boxes, self, bodies.moving_count > MANY_BODIES)
        moved, placed, worn = replace_boxes(self, sim.boxes_wanted)
        sim.newly_placed = placed > 0
        sim.boxes_wanted = False
        if worn:
            self._rebuild()
        if moved:
            bodies.thread_pool.run(query_pairs, self, moved > _MANY_MOVED)
            while (count := self.found.item(0)) > len(self.fresh):
                self.reserve(count, "fresh")
                self.found[0] = 0
                bodies.thread_pool.run(query_pairs, self, moved > _MANY_MOVED)
            if count:
                self.fresh[:count].sort()
                sim.make_room(count)
            add_pairs(self)


def find_pairs(world: World) -> None:
    world.storage.scratch(BroadPhase).update()


@kernel
def list_leaves(broad: BroadPhase, static: bool) -> int:
    bodies, count = broad.bodies, 0
    for row in range(bodies.rows):
        state = bodies.state[row]
        if state.boxed and (kind_of(bodies, row) == STATIC) == static:
            broad.low[count], broad.high[count], broad.items[count] = state.low, state.high, row
            count += 1
    return count


@formula
def _touches_leaf(tree: Tree, row: int, low: Vec, high: Vec) -> bool:
    node, low, high = tree.nodes[tree.place[row] >> 3], to_f32(low), to_f32(high)
    a, b = node.low, node.high
    hits = (
        (a.x <= high.x) & (a.y <= high.y) & (a.z <= high.z) & (b.x >= low.x) & (b.y >= low.y) & (b.z >= low.z)
    )
    return lane_bits(hits) >> (tree.place[row] & 7) & 1 != 0


@kernel
def refit_to_state(broad: BroadPhase) -> bool:
    """After a restore, give the leaves their boxes. False if the trees must be built again instead."""
    bodies, far = broad.bodies, 0
    if broad.static.tree.node_count == 0 or _worn(broad):
        return False
    for row in range(len(bodies.ids)):
        state, home, away = bodies.state[row], broad.others.tree, broad.static.tree
        if kind_of(bodies, row) == STATIC:
            home, away = away, home
        if away.place[row] >= 0 or (home.place[row] >= 0) != state.boxed:
            return False
        if state.boxed:
            far += not _touches_leaf(home, row, state.low, state.high)
            write_box(home, row, state.low, state.high)
    refit(broad.static.tree)
    refit(broad.others.tree)
    broad.others.wear += far * _INSERTION_WEAR
    return not _worn(broad)


@subroutine
def _update_leaf(broad: BroadPhase, row: int, low: Vec, high: Vec, refit_now: bool) -> None:
    """Put a row in the tree that it belongs in, if any, and in no other."""
    home, away = broad.others, broad.static
    if kind_of(broad.bodies, row) == STATIC:
        home, away = away, home
    remove_item(away.tree, row)
    home.wear += 1
    if broad.bodies.collider[row] < 0:
        remove_item(home.tree, row)
    elif home.tree.place[row] >= 0:
        if refit_now or kind_of(broad.bodies, row) == STATIC:
            move_item(home.tree, row, low, high)
        else:
            write_box(home.tree, row, low, high)
    elif not _is_worn(home) and insert_item(home.tree, row, low, high):
        home.wear += _INSERTION_WEAR
    else:
        home.wear = _WORN_OUT


@inline
def _worn(broad: BroadPhase) -> bool:
    return _is_worn(broad.static) or _is_worn(broad.others)


@kernel
def check_boxes(broad: BroadPhase, worker: int) -> None:
    work, bodies = local(WorkRange), broad.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.moving_count), 16):
        for batch in range(work.start, work.stop):
            rows = eight(bodies.moving, batch)
            expect_motion(bodies, rows)
            any_collider = len(bodies.shape_table.colliders) > 0
            broad.outgrown[batch] = lane_bits(needs_new_box(bodies, rows)) if any_collider else 0


@inline
def _buffer_move(broad: BroadPhase, row: int) -> None:
    if not broad.has_moved[row]:
        broad.moved[broad.moved_count], broad.has_moved[row] = row, True
        broad.moved_count += 1


@formula
def _note_placed(bodies: Bodies, a: int, b: int) -> None:
    for state in (bodies.state[a], bodies.state[b]):
        unmarked = (
            state.dynamic & (state.overlap == CLEAR) & (state.skin == 0.0)
        )  # a character sees to itself
        state.overlap = select(unmarked, JUST_PLACED, state.overlap)


@formula
def _forget_partners(broad: BroadPhase, row: int) -> None:
    broad.partner_counts[row] = 0
    for place in range(_FEW_PARTNERS):
        broad.partners[row].rows[place] = -1


@inline
def _note_partner(broad: BroadPhase, row: int, other: int) -> None:
    if broad.disturbing[row]:
        _note_placed(broad.bodies, row, other)
    broad.partners[row].rows[broad.partner_counts[row] & (_FEW_PARTNERS - 1)] = other
    broad.partner_counts[row] += 1


@inline
def _review_pairs(broad: BroadPhase) -> None:
    """Drop the pairs that have parted, and note the others.

    Where most pairs are concerned, going through them in order is faster than following their links. Links
    are then followed only to drop a pair, so that the order of free pairs is the same either way.
    """
    pairs, bodies, edges = broad.pairs, broad.bodies, 0
    for i in range(broad.moved_count):
        _forget_partners(broad, broad.moved[i])
        edges += bodies.state[broad.moved[i]].degree
    in_order = 3 * edges > pairs.pair_count
    for index in range(1, pairs.pair_count if in_order else 0):
        a, b = pairs.pairs[index].rows[0], pairs.pairs[index].rows[1]  # a free pair has 0 for both
        if a != b and (broad.has_moved[a] | broad.has_moved[b]) and boxes_overlap(bodies, a, b):
            for row, other in ((a, b), (b, a)):
                if broad.has_moved[row]:
                    _note_partner(broad, row, other)
    for i in range(broad.moved_count):
        row = broad.moved[i]
        edge = bodies.state[row].first_edge
        while edge and broad.partner_counts[row] < bodies.state[row].degree:
            following, other = next_edge(pairs, edge), other_row(pairs, edge)
            if not boxes_overlap(bodies, row, other):
                drop_pair(pairs, edge >> 1)
            elif not in_order:
                _note_partner(broad, row, other)
            edge = following


@kernel
def replace_boxes(broad: BroadPhase, scan: bool) -> tuple[int, int, bool]:
    """Give new boxes to those that need them, and drop the pairs that have parted."""
    bodies = broad.bodies
    broad.kinematic_count *= not scan
    for row in range(bodies.rows if scan else 0):
        if kind_of(bodies, row) == KINEMATIC and bodies.collider[row] >= 0:
            if broad.kinematic_count < _FEW_KINEMATIC:
                broad.kinematic[broad.kinematic_count] = row
            broad.kinematic_count += 1
        if bodies.state[row].needs_box:
            bodies.state[row].needs_box, broad.disturbing[row] = False, True
            _buffer_move(broad, row)
    placed = broad.moved_count
    for batch in range(batches(bodies.moving_count)):
        for lane in range(WIDTH if broad.outgrown[batch] else 0):
            if broad.outgrown[batch] >> lane & 1:
                _buffer_move(broad, bodies.moving[batch * WIDTH + lane])
    few = broad.moved_count < broad.others.tree.node_count
    for i in range(broad.moved_count):
        row = broad.moved[i]
        state = bodies.state[row]
        state.boxed = bodies.collider[row] >= 0
        if state.boxed:
            state.low, state.high = (
                present_box(bodies, row)
                if kind_of(bodies, row) == STATIC
                else fat_box(bodies, row, bodies.collider[row])
            )
        _update_leaf(broad, row, state.low, state.high, few)
    if not few:
        refit(broad.others.tree)
    _review_pairs(broad)
    return broad.moved_count, placed, _worn(broad)


@inline
def _paired(pairs: Pairs, a: int, b: int) -> bool:
    if pairs.bodies.state[a].degree > pairs.bodies.state[b].degree:
        a, b = b, a
    edge = pairs.bodies.state[a].first_edge
    while edge and other_row(pairs, edge) != b:
        edge = next_edge(pairs, edge)
    return edge != 0


@inline
def start_neighbors(bodies: Bodies, tree: Tree, cursor: Cursor, row: int, low: Vec, high: Vec) -> None:
    """Begin a walk over what a body may meet. The copies of a batch share one space, but never meet."""
    start_overlap(cursor, 0, low, high)
    if bodies.copy_rows:
        first = row - row % bodies.copy_rows
        start_among(tree.nodes, tree.place, cursor, first, first + bodies.copy_rows)


@inline
def _is_partner(broad: BroadPhase, row: int, other: int) -> bool:
    if broad.bodies.state[row].degree > _FEW_PARTNERS:
        return _paired(broad.pairs, row, other)
    rows = broad.partners[row].rows
    return any_lane((rows[lane_numbers()] == other) | (rows[lane_numbers() + WIDTH] == other))


@kernel
def query_pairs(broad: BroadPhase, worker: int) -> None:
    work, cursor, bodies = local(WorkRange), local(Cursor), broad.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, broad.moved_count, 8):
        for i in range(work.start, work.stop):
            row = broad.moved[i]
            state = bodies.state[row]
            for search in range(0 if not state.boxed else 1 if kind_of(bodies, row) == STATIC else 2):
                tree = broad.static.tree if search else broad.others.tree
                start_neighbors(bodies, tree, cursor, row, state.low, state.high)
                while next_overlap(tree.nodes, cursor):
                    other = cursor.item
                    if (other <= row and broad.has_moved[other]) or _is_partner(broad, row, other):
                        continue
                    if boxes_overlap(bodies, row, other) and can_pair(bodies, row, other):
                        place = atomic_add(broad.found, 0, 1)
                        if place < len(broad.fresh):
                            broad.fresh[place] = pair_key(row, other)


@kernel
def add_pairs(broad: BroadPhase) -> None:
    bodies, colliders = broad.bodies, broad.bodies.shape_table.colliders
    for i in range(broad.found[0]):
        a, b = broad.fresh[i] >> 32, broad.fresh[i] & 0xFFFFFFFF
        if colliders[bodies.collider[a]].radius < colliders[bodies.collider[b]].radius:
            a, b = b, a
        add_pair(broad.pairs, a, b)
        if broad.disturbing[a] or broad.disturbing[b]:
            wake(bodies, a)
            wake(bodies, b)
            _note_placed(bodies, a, b)
    for i in range(broad.moved_count):
        broad.has_moved[broad.moved[i]] = broad.disturbing[broad.moved[i]] = False
    broad.moved_count = broad.found[0] = 0


KERNELS = (refit_to_state, list_leaves, check_boxes, replace_boxes, query_pairs, add_pairs, build_tree)
