"""Builds the trees of `aabb_tree.py` from the top down, and edits them one item at a time."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from ...kernels import (
    I32,
    WIDTH,
    Column,
    Number,
    Struct,
    Tables,
    first_bit,
    formula,
    inline,
    kernel,
    lane_bits,
    lane_numbers,
    local,
    maximum,
    minimum,
    select,
    splat,
    subroutine,
    to_f32,
    to_f64,
)
from ...kernels.vectors import ONES, ZERO, Vec, Vec32
from .aabb_tree import FAR, MAX_DEPTH, Node, rounded_outward

_BEYOND = ONES * (1000 * FAR)  # a box from +_BEYOND to -_BEYOND is empty, and adds nothing to a union
_SPATIAL_DEPTH = MAX_DEPTH - 11  # deeper nodes split by count; 11 levels of that hold any int32 of items


class Entry(Struct):
    center: Vec32
    row: I32


class Tree(Tables):
    """One tree, whose root is node 0. A parent always comes before its children."""

    nodes: Column[Node]
    node_count: int
    place: Column[I32]  # by item: node × WIDTH + lane, or -1
    # What the next build is made from, by row.
    items: Column[I32]
    low: Column[Vec]
    high: Column[Vec]
    entries: Column[Entry]

    def build(self, low: Any, high: Any, items: Any = None) -> None:
        """Start again from (n, 3) boxes, for distinct items that default to 0 ... n - 1."""
        count = len(low)
        self.low, self.high = (np.ascontiguousarray(a, float).reshape(count, 3) for a in (low, high))
        self.items = np.ascontiguousarray(np.arange(count) if items is None else items, np.int32)
        self.reserve(int(self.items.max(initial=-1)) + 1, "place")
        self.place[:] = -1
        self.reserve(count, "entries")
        self.reserve(count // 3 + WIDTH, "nodes")
        while not build_tree(self):
            self.reserve(2 * len(self.nodes), "nodes")


def tree_nodes(low: Any, high: Any) -> np.ndarray:
    """The nodes of a tree over items 0 ... n - 1, to be copied into a longer column."""
    tree = Tree()
    tree.build(low, high)
    return tree.nodes[: tree.node_count]


@formula
def _add_node(tree: Tree, parent: int, depth: int) -> Node:
    node = tree.nodes[tree.node_count]
    tree.node_count += 1
    node.low, node.high, node.child = to_f32(_BEYOND), to_f32(-_BEYOND), splat(0)
    node.parent, node.depth = parent, depth
    return node


@formula
def _write_lane(tree: Tree, place: int, low: Vec, high: Vec) -> None:
    node, chosen = tree.nodes[place >> 3], lane_numbers() == (place & 7)
    node.low, node.high = select(chosen, to_f32(low), node.low), select(chosen, to_f32(high), node.high)


@formula
def _link(tree: Tree, place: int, child: int) -> None:
    node = tree.nodes[place >> 3]
    node.child = select(lane_numbers() == (place & 7), splat(child), node.child)


@formula
def _lane_box(node: Node, lane: int) -> tuple[Vec, Vec]:
    return Vec(*(side[lane] for side in node.low)), Vec(*(side[lane] for side in node.high))


@formula
def node_bounds(node: Node) -> tuple[Vec, Vec]:
    """The box around all of a node's children."""
    low, high = _lane_box(node, 0)
    for lane in range(1, WIDTH):
        a, b = _lane_box(node, lane)
        low, high = minimum(low, a), maximum(high, b)
    return low, high


@formula
def write_box(tree: Tree, item: int, low: Vec, high: Vec) -> None:
    """Change an item's box and not its ancestors': follow with `refit`. Cheaper when many items move."""
    _write_lane(tree, tree.place[item], *rounded_outward(low, high))


@formula
def _put(tree: Tree, place: int, item: int, low: Vec, high: Vec) -> None:
    tree.place[item] = place
    _link(tree, place, ~item)
    write_box(tree, item, low, high)


@subroutine
def refit(tree: Tree) -> None:
    """Fit every node's box to its children."""
    for index in range(tree.node_count - 1, 0, -1):
        node = tree.nodes[index]
        low, high = node_bounds(node)
        _write_lane(tree, node.parent, low, high)


@subroutine
def _refit_above(tree: Tree, place: int) -> None:
    node = tree.nodes[place >> 3]
    while node.parent >= 0:
        low, high = node_bounds(node)
        above = tree.nodes[node.parent >> 3]
        old_low, old_high = _lane_box(above, node.parent & 7)
        change = abs(low - old_low) + abs(high - old_high)
        if change.x + change.y + change.z == 0.0:
            return
        _write_lane(tree, node.parent, low, high)
        node = above


@inline
def move_item(tree: Tree, item: int, low: Vec, high: Vec) -> None:
    """Change the box of an item that is in the tree."""
    write_box(tree, item, low, high)
    _refit_above(tree, tree.place[item])


@inline
def remove_item(tree: Tree, item: int) -> None:
    """Take an item out, if it is in."""
    place = tree.place[item]
    if place >= 0:
        tree.place[item] = -1
        _link(tree, place, 0)
        _write_lane(tree, place, _BEYOND, -_BEYOND)
        _refit_above(tree, place)


@formula
def _area(low: Vec, high: Vec) -> Number:
    size = maximum(high - low, ZERO)
    return size.x * size.y + size.y * size.z + size.z * size.x


@formula
def _cheapest_lane(node: Node, low: Vec, high: Vec) -> tuple[int, Number]:
    """The used lane whose box grows least by taking in another, and that growth."""
    a, b = to_f64(node.low), to_f64(node.high)
    growth = select(node.child != 0, _area(minimum(a, low), maximum(b, high)) - _area(a, b), float("inf"))
    least = growth[0]
    for lane in range(1, WIDTH):
        least = minimum(least, growth[lane])
    return first_bit(lane_bits(growth == least)) & 7, least


@subroutine
def insert_item(tree: Tree, item: int, low: Vec, high: Vec) -> bool:
    """Add an item to a built tree; `place` must reach it. False means no room: build the tree again."""
    index = 0
    while True:
        node = tree.nodes[index]
        lane, growth = _cheapest_lane(node, low, high)
        child, free, place = node.child[lane], lane_bits(node.child == 0), index * WIDTH + lane
        if free != 0 and (child <= 0 or growth > 0.0):
            place = index * WIDTH + first_bit(free)
            break
        if child > 0:
            index = child
            continue
        if tree.node_count == len(tree.nodes) or node.depth + 1 == MAX_DEPTH:
            return False
        # The lane's item moves down into a new node, where the next turn finds room beside it.
        index = tree.node_count
        _add_node(tree, place, node.depth + 1)
        _link(tree, place, index)
        _link(tree, index * WIDTH, child)
        old_low, old_high = _lane_box(node, lane)
        _write_lane(tree, index * WIDTH, old_low, old_high)
        tree.place[~child] = index * WIDTH
    _put(tree, place, item, low, high)
    _refit_above(tree, place)
    return True


class _Runs(Struct):
    """A node's entries, cut into one run for each child."""

    start: Annotated[Column[int], WIDTH]
    size: Annotated[Column[int], WIDTH]


@inline
def _halve_in_space(entries: Column[Entry], start: int, stop: int) -> int:
    """Sort entries to either side of the middle of their longest extent; return where the second begins."""
    low: Vec = entries[start].center
    high: Vec = low
    for i in range(start + 1, stop):
        low, high = minimum(low, entries[i].center), maximum(high, entries[i].center)
    size = high - low
    axis = 0 if size.x >= max(size.y, size.z) else 1 if size.y > size.z else 2
    middle = ((low + high) * 0.5)[axis]
    held, cut = local(Entry), start
    for i in range(start, stop):  # swapping every time spares a branch that cannot be predicted
        held.center, held.row = entries[i].center, entries[i].row
        entries[i] = entries[cut]
        entries[cut] = held
        cut += held.center[axis] < middle
    return cut


@inline
def _cut_into_runs(tree: Tree, node: Node, runs: _Runs) -> int:
    runs.start[0], runs.size[0] = node.start, node.stop - node.start
    for count in range(1, WIDTH):
        largest = 0
        for i in range(1, count):
            if runs.size[i] > runs.size[largest]:
                largest = i
        start, size = runs.start[largest], runs.size[largest]
        if size <= WIDTH:
            return count
        cut = _halve_in_space(tree.entries, start, start + size) if node.depth < _SPATIAL_DEPTH else start
        first = cut - start if start < cut < start + size else size >> 1
        runs.size[largest], runs.start[count], runs.size[count] = first, start + first, size - first
    return WIDTH


@kernel
def build_tree(tree: Tree) -> bool:
    """Build from `items`, `low` and `high`. False means that `nodes` is too short."""
    for row in range(len(tree.items)):
        low, high = rounded_outward(tree.low[row], tree.high[row])
        tree.entries[row].center, tree.entries[row].row = (low + high) * 0.5, row
    tree.node_count = 0
    root = _add_node(tree, -1, 0)
    root.start, root.stop = 0, len(tree.items)
    runs, index = local(_Runs), 0
    while index < tree.node_count:
        node, place = tree.nodes[index], index * WIDTH
        count = _cut_into_runs(tree, node, runs)
        spare = WIDTH - count
        for run in range(count):
            start, size = runs.start[run], runs.size[run]
            if size - 1 <= spare:  # its items fit in this node
                spare -= size - 1
                for i in range(start, start + size):
                    row = tree.entries[i].row
                    _put(tree, place, tree.items[row], tree.low[row], tree.high[row])
                    place += 1
            elif tree.node_count == len(tree.nodes):
                return False
            else:
                _link(tree, place, tree.node_count)
                child = _add_node(tree, place, node.depth + 1)
                child.start, child.stop = start, start + size
                place += 1
        index += 1
    refit(tree)
    return True
