"""A bounding-volume tree with eight children a node, whose boxes are tested in one SIMD step.

Boxes are float32, rounded outward, so a walk may offer an item that just misses but never skips one that
hits. Links count from the root, so a tree's nodes can be copied anywhere in a longer column. The order of
a walk depends on the tree's history: no result may depend on it. `_tree_building.py` makes and edits trees.

    cursor = local(Cursor)
    start_overlap(cursor, root, low, high)
    while next_overlap(nodes, cursor):
        use(cursor.item)
"""

from __future__ import annotations

from typing import Annotated

from ...kernels import (
    I32,
    WIDTH,
    Column,
    Number,
    Struct,
    WideInt,
    clamp,
    first_bit,
    formula,
    inline,
    lane_bits,
    maximum,
    minimum,
    select,
    to_f32,
    to_f64,
)
from ...kernels.vectors import ONES, Vec, WideVec, dot

MAX_DEPTH = 24
"""Levels of nodes. Building and inserting both keep to it, so a cursor's stack cannot overflow."""

FAR = 1e30
"""m. Boxes are cut off here, so that an endless one is still finite in float32."""

_STACK = (WIDTH - 1) * MAX_DEPTH + 1
_ROUNDING = 1 / (1 << 23)  # twice float32's relative error
_GRAZE = 1e-12  # relative: a path along a box's face counts as inside, whatever float64 makes of it


class Node(Struct):
    """Four cache lines. A free lane has child 0, and a box turned inside out, which nothing hits."""

    low: WideVec
    high: WideVec
    child: WideInt  # a node if positive, counted from the root; ~item if negative
    parent: I32  # node × WIDTH + lane; -1 at the root
    depth: I32
    start: I32  # the node's run of entries, while building
    stop: I32
    padding: Annotated[Column[I32], 4]


class Cursor(Struct):
    """A walk in progress."""

    item: int  # the one found last
    limit: float  # how far a sweep goes, in lengths of its direction; lower it as hits are found
    root: int
    size: int
    low: Vec
    high: Vec
    slowness: Vec  # 1 / direction
    pending: Annotated[Column[I32], _STACK]
    reached: Annotated[Column[float], _STACK]


@formula
def rounded_outward(low: Vec, high: Vec) -> tuple[Vec, Vec]:
    """A box that still holds this one once it is stored as float32."""
    low, high, tiny = clamp(low, ONES * -FAR, ONES * FAR), clamp(high, ONES * -FAR, ONES * FAR), ONES / FAR
    return low - (abs(low) * _ROUNDING + tiny), high + (abs(high) * _ROUNDING + tiny)


@formula
def _start(cursor: Cursor, root: int) -> None:
    cursor.root, cursor.size = root, 1
    cursor.pending[0] = 0
    cursor.reached[0] = 0.0


@formula
def start_overlap(cursor: Cursor, root: int, low: Vec, high: Vec) -> None:
    """Begin a walk over the items whose boxes touch this one."""
    _start(cursor, root)
    cursor.low, cursor.high = rounded_outward(low, high)


@formula
def _overlapping(node: Node, cursor: Cursor) -> int:
    low, high, a, b = to_f32(cursor.low), to_f32(cursor.high), node.low, node.high
    return lane_bits(
        (a.x <= high.x) & (a.y <= high.y) & (a.z <= high.z) & (b.x >= low.x) & (b.y >= low.y) & (b.z >= low.z)
    )


@inline
def next_overlap(nodes: Column[Node], cursor: Cursor) -> bool:
    """Put the next item in `cursor.item`, or return False."""
    size = cursor.size
    while size > 0:
        size -= 1
        child = cursor.pending[size]
        if child < 0:
            cursor.item, cursor.size = ~child, size
            return True
        node = nodes[cursor.root + child]
        hits = _overlapping(node, cursor)
        while hits:
            cursor.pending[size] = node.child[first_bit(hits)]
            size += 1
            hits &= hits - 1
    cursor.size = 0
    return False


@formula
def start_sweep(cursor: Cursor, root: int, low: Vec, high: Vec, direction: Vec, limit: float) -> None:
    """Begin a walk over what a box meets as it moves by up to `limit × direction`. A ray has low = high."""
    _start(cursor, root)
    margin = (abs(low) + abs(high) + ONES) * _GRAZE
    cursor.low, cursor.high, cursor.limit = low - margin, high + margin, limit
    cursor.slowness = Vec(*(1.0 / select(abs(d) < 1e-200, 1e-200, d) for d in direction))


@formula
def _entered(node: Node, cursor: Cursor) -> tuple[int, Number]:
    """The lanes that a sweep enters, and when. In float64, as a ray may start far from small boxes."""
    first = (to_f64(node.low) - cursor.high) * cursor.slowness
    second = (to_f64(node.high) - cursor.low) * cursor.slowness
    enter, leave = 0.0, cursor.limit
    for a, b, slowness in zip(first, second, cursor.slowness, strict=True):
        enter = maximum(select(slowness < 0.0, b, a) * (1.0 - _GRAZE), enter)
        leave = minimum(select(slowness < 0.0, a, b), leave)
    return lane_bits((enter <= leave) & (node.low.x <= node.high.x)), enter


@inline
def _push_nearest_last(cursor: Cursor, node: Node, hits: int, reached: Number) -> None:
    base = cursor.size
    while hits:
        lane = first_bit(hits)
        hits &= hits - 1
        at = cursor.size
        cursor.size = at + 1
        while at > base and cursor.reached[at - 1] < reached[lane]:
            cursor.pending[at] = cursor.pending[at - 1]
            cursor.reached[at] = cursor.reached[at - 1]
            at -= 1
        cursor.pending[at] = node.child[lane]
        cursor.reached[at] = reached[lane]


@inline
def _pop_within_limit(cursor: Cursor) -> bool:
    while cursor.size > 0:
        cursor.size -= 1
        if cursor.reached[cursor.size] <= cursor.limit:
            cursor.item = ~cursor.pending[cursor.size]
            return True
    return False


@inline
def next_sweep(nodes: Column[Node], cursor: Cursor) -> bool:
    """Put the next item that is met within `cursor.limit` in `cursor.item`, near ones mostly first."""
    while _pop_within_limit(cursor):
        if cursor.item >= 0:
            return True
        node = nodes[cursor.root + ~cursor.item]
        hits, reached = _entered(node, cursor)
        _push_nearest_last(cursor, node, hits, reached)
    return False


@formula
def start_nearby(cursor: Cursor, root: int, point: Vec, limit: float) -> None:
    """Begin a walk over the items within a distance of a point. Here `limit` is that distance squared."""
    _start(cursor, root)
    cursor.low, cursor.limit = point, limit


@formula
def _within(node: Node, cursor: Cursor) -> tuple[int, Number]:
    gap = clamp(to_f64(cursor.low), to_f64(node.low), to_f64(node.high)) - cursor.low
    squared = dot(gap, gap)
    return lane_bits((squared <= cursor.limit) & (node.low.x <= node.high.x)), squared


@inline
def next_nearby(nodes: Column[Node], cursor: Cursor) -> bool:
    """Like `next_sweep`, for a walk begun by `start_nearby`."""
    while _pop_within_limit(cursor):
        if cursor.item >= 0:
            return True
        node = nodes[cursor.root + ~cursor.item]
        hits, squared = _within(node, cursor)
        _push_nearest_last(cursor, node, hits, squared)
    return False


MAX_LISTED = _STACK


@inline
def start_among(nodes: Column[Node], places: Column[I32], cursor: Cursor, first: int, end: int) -> None:
    """Narrow a walk that `start_overlap` has begun to the items in a range of at most `MAX_LISTED`."""
    cursor.size = 0
    for item in range(first, end):
        if places[item] >= 0 and _overlapping(nodes[places[item] >> 3], cursor) >> (places[item] & 7) & 1:
            cursor.pending[cursor.size] = ~item
            cursor.size += 1
