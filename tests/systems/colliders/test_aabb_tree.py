import numpy as np
import pytest

from polhode.kernels import I32, Column, Tables, allocate, kernel, local
from polhode.kernels.vectors import Vec, vec
from polhode.systems.colliders.aabb_tree import (
    MAX_DEPTH,
    Cursor,
    Node,
    next_nearby,
    next_overlap,
    next_sweep,
    start_nearby,
    start_overlap,
    start_sweep,
)
from polhode.systems.colliders.aabb_tree_building import Tree, insert_item, move_item, remove_item, tree_nodes

OVERLAP, SWEEP, NEARBY = range(3)
INSERT, MOVE, REMOVE = range(3)


class Walk(Tables):
    nodes: Column[Node]
    visits: Column[I32]


@kernel
def walk(data: Walk, root: int, how: int, low: Vec, high: Vec, direction: Vec, limit: float) -> None:
    cursor = local(Cursor)
    if how == OVERLAP:
        start_overlap(cursor, root, low, high)
        while next_overlap(data.nodes, cursor):
            data.visits[cursor.item] += 1
    elif how == SWEEP:
        start_sweep(cursor, root, low, high, direction, limit)
        while next_sweep(data.nodes, cursor):
            data.visits[cursor.item] += 1
    else:
        start_nearby(cursor, root, low, limit * limit)
        while next_nearby(data.nodes, cursor):
            data.visits[cursor.item] += 1


@kernel
def edit(tree: Tree, how: int, item: int, low: Vec, high: Vec) -> bool:
    if how == INSERT:
        return insert_item(tree, item, low, high)
    if how == MOVE:
        move_item(tree, item, low, high)
    else:
        remove_item(tree, item)
    return True


def visits(nodes, count, how, low, high, direction=(0, 0, 0), limit=0.0, root=0):
    data = Walk(nodes=nodes, visits=np.zeros(count, np.int32))
    walk(data, root, how, vec(low), vec(high), vec(direction), limit)
    return data.visits


def brute_force(low, high, how, a, b, direction, limit):
    if how == OVERLAP:
        return ((low <= b) & (high >= a)).all(1)
    if how == NEARBY:
        return np.linalg.norm(np.clip(a, low, high) - a, axis=1) <= limit
    with np.errstate(divide="ignore"):
        times = np.sort([(low - b) / direction, (high - a) / direction], axis=0)
    return np.maximum(times[0].max(1), 0) <= np.minimum(times[1].min(1), limit)


def check(nodes, low, high, present, rng, root=0):
    slack = 1e-6 * (1 + np.abs(low) + np.abs(high))
    for how in (OVERLAP, SWEEP, NEARBY) * 8:
        a = low[rng.integers(len(low))] + rng.normal(size=3)
        direction = rng.normal(size=3) * (rng.random(3) < 0.7)
        question = how, a, a + rng.random(3) * 3, direction, rng.random() * 8
        seen = visits(nodes, len(low), *question, root=root)
        assert (seen >= (present & brute_force(low, high, *question))).all()
        assert (seen <= (present & brute_force(low - slack, high + slack, *question))).all()


@pytest.mark.parametrize("count", [1, 8, 9, 65, 3000])
@pytest.mark.parametrize("layout", ["scattered", "equal", "doubling", "far away"])
def test_walks_match_brute_force(layout, count):
    rng = np.random.default_rng(count)
    low = {
        "scattered": rng.normal(size=(count, 3)) * 5,
        "equal": np.ones((count, 3)),
        "doubling": np.eye(3)[np.arange(count) % 3] * 2.0 ** (np.arange(count) // 3 % 190 - 100)[:, None],
        "far away": rng.normal(size=(count, 3)) * 5 + 1e6,
    }[layout]
    high = low + (rng.random((count, 3)) if layout in ("scattered", "far away") else 0.0)
    nodes = tree_nodes(low, high)
    assert nodes["depth"].max() < MAX_DEPTH
    column = allocate(Node, len(nodes) + 5)
    column[5:] = nodes
    check(column, low, high, np.ones(count, bool), rng, root=5)


def test_edits_keep_walks_right():
    rng = np.random.default_rng(1)
    low, high, present = np.zeros((400, 3)), np.zeros((400, 3)), np.zeros(400, bool)
    tree, rebuilds = Tree(place=np.zeros(400, np.int32)), 0
    tree.build(low[present], high[present])
    for step in range(2000):
        item = int(rng.integers(400))
        how = int(rng.choice([MOVE, REMOVE])) if present[item] else INSERT
        low[item] = rng.normal(size=3) * 5
        high[item], present[item] = low[item] + rng.random(3), how != REMOVE
        if not edit(tree, how, item, vec(low[item]), vec(high[item])):
            tree.build(low[present], high[present], np.flatnonzero(present))
            rebuilds += 1
        if step % 100 == 0:
            check(tree.nodes, low, high, present, rng)
    assert 0 < rebuilds < 20


def test_endless_boxes_and_grazing_rays():
    endless = np.full(3, np.inf)
    nodes = tree_nodes([-endless, (0, 0, 0)], [endless, (1, 1, 1)])
    assert visits(nodes, 2, OVERLAP, -endless, endless).tolist() == [1, 1]
    assert visits(nodes, 2, SWEEP, (-5, 1, 0), (-5, 1, 0), (1, 0, 0), np.inf).tolist() == [1, 1]
    assert visits(nodes, 2, SWEEP, (-5, 2, 0), (-5, 2, 0), (1, 0, 0), np.inf).tolist() == [1, 0]
