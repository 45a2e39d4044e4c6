"""Sorts the joint edges into mechanisms, whenever they change, and finds each one's structure."""

from __future__ import annotations

import numpy as np

from ....ecs.fields.entity import ROW_MASK
from ....kernels import I32, Column, Tables, allocate, first_bit, inline, kernel
from ...joints.columns import JointColumns
from ...joints.kinds import GEAR
from ...state.bodies import is_dynamic
from ...state.islands import find_root
from .structure import NO_LINK, Layout, Member, lay_out_alone, lay_out_mechanism
from .tables import JointSolver, Mechanism

_LAYOUTS = (
    "link_layouts",
    "joint_layouts",
    "coordinate_bodies",
    "row_layouts",
    "entry_rows",
    "terms",
    "products",
)
_SPARE_STRUCTURES = 256  # that may be kept although no mechanism has them
_COLOR_BITS = 62


class Graph(Tables):
    columns: JointColumns
    # By edge.
    ends: Column[I32]  # for a gear, the edges of its joints, two each
    root: Column[I32]  # the first edge of its mechanism
    next_edge: Column[I32]  # of its mechanism, or -1
    last_edge: Column[I32]  # by root
    # In the order of the mechanisms.
    members: Column[I32]
    descriptions: Column[int]  # a `Member` for each, as three numbers
    bodies: Column[I32]  # the rows of its dynamic bodies, or -1, two each
    colors: Column[I32]
    starts: Column[I32]  # of each mechanism's members
    hashes: Column[int]  # of each mechanism's descriptions
    # By row.
    link: Column[I32]
    colors_taken: Column[int]


@inline
def _unite(root: Column[I32], a: int, b: int) -> None:
    a, b = find_root(root, a), find_root(root, b)
    root[max(a, b)] = min(a, b)


@inline
def _dynamic_end(graph: Graph, edge: int, side: int) -> int:
    bodies = graph.columns.bodies
    row = bodies.joint_edges.b[edge] if side else bodies.joint_edges.a[edge]
    return row if row >= 0 and is_dynamic(bodies, row) else -1


@inline
def _connect(graph: Graph) -> None:
    """Union-find over the edges, with `link` holding each body's first edge."""
    edges = graph.columns.bodies.joint_edges
    for edge in range(edges.count):
        graph.root[edge] = edge
    for edge in range(edges.count):
        for side in range(2):
            row = _dynamic_end(graph, edge, side)
            if graph.columns.kind[edges.joint[edge]] == GEAR:
                _unite(graph.root, edge, graph.ends[2 * edge + side])
            elif row >= 0:
                if graph.link[row] < 0:
                    graph.link[row] = edge
                _unite(graph.root, edge, graph.link[row])
    for edge in range(edges.count):
        root = graph.root[edge] = find_root(graph.root, edge)
        graph.next_edge[edge] = -1
        if root != edge:
            graph.next_edge[graph.last_edge[root]] = edge
        graph.last_edge[root] = edge
    for row in range(len(graph.link)):
        graph.link[row] = -1


@inline
def _color(graph: Graph, a: int, b: int, overflow: int) -> int:
    """Greedily. Past the last bit, each joint has a colour of its own."""
    taken = (graph.colors_taken[a] if a >= 0 else 0) | (graph.colors_taken[b] if b >= 0 else 0)
    color = first_bit(~taken)
    if color >= _COLOR_BITS:
        return _COLOR_BITS + overflow
    for row in (a, b):
        if row >= 0:
            graph.colors_taken[row] |= 1 << color
    return color


@kernel
def find_mechanisms(graph: Graph) -> int:
    """Returns how many there are. Joints that hold no dynamic body are in none."""
    edges, count, place = graph.columns.bodies.joint_edges, 0, 0
    _connect(graph)
    for root in range(edges.count):
        if graph.root[root] != root:
            continue
        edge, first, links, digest = root, place, 0, 0
        while edge >= 0:
            graph.members[place], graph.last_edge[edge] = edge, place - first
            edge, place = graph.next_edge[edge], place + 1
        for member in range(first, place):
            edge = graph.members[member]
            graph.descriptions[3 * member] = graph.columns.signature[edges.joint[edge]]
            for side in range(2):
                row = graph.bodies[2 * member + side] = _dynamic_end(graph, edge, side)
                end = NO_LINK
                if graph.columns.kind[edges.joint[edge]] == GEAR:
                    end = graph.last_edge[graph.ends[2 * edge + side]]
                elif row >= 0:
                    if graph.link[row] < 0:
                        graph.link[row], links = links, links + 1
                    end = graph.link[row]
                graph.descriptions[3 * member + 1 + side] = end
            graph.colors[member] = _color(
                graph, graph.bodies[2 * member], graph.bodies[2 * member + 1], member - first
            )
            for k in range(3 * member, 3 * member + 3):
                digest = (digest ^ (digest >> 29) ^ (graph.descriptions[k] + 2)) * 0x2545F4914F6CDD1D
        graph.starts[count], graph.hashes[count] = first, digest
        count, place = (count + 1, place) if links else (count, first)
    graph.starts[count] = place
    return count


class Topology:
    """Keeps a joint solver's mechanisms and structures up to date. It is only a cache."""

    def __init__(self, js: JointSolver) -> None:
        self._js, self._graph = js, Graph(columns=js.columns)
        self._version, self._inputs = -1, b""
        self._forget()

    def _forget(self) -> None:
        self._known: dict[int | Member, int] = {}  # structures by hash, or by their one joint; -1 if iterated
        self._used: dict[str, int] = dict.fromkeys(("structures", *_LAYOUTS), 0)
        self._in_use = 0

    def update(self, gear_ends: dict[str, np.ndarray]) -> None:
        """`gear_ends` has the columns `a` and `b` of the joints."""
        graph, bodies = self._graph, self._js.solver.bodies
        edges = bodies.joint_edges
        if edges.version == self._version:
            return
        self._version, count = edges.version, edges.count
        graph.reserve(count + 1, "root", "next_edge", "last_edge", "members", "colors", "starts", "hashes")
        graph.reserve(3 * count, "descriptions", "bodies")
        ends = np.stack([gear_ends[side][edges.joint] & ROW_MASK for side in "ab"], axis=1)
        graph.ends = np.searchsorted(edges.joint, ends).astype(np.int32).ravel()
        graph.link, graph.colors_taken = np.full(bodies.rows, -1, np.int32), np.zeros(bodies.rows, np.int64)
        count = find_mechanisms(graph)
        size = graph.starts.item(count)
        inputs = b"".join(
            a.tobytes() for a in (graph.members[:size], graph.bodies[: 2 * size], graph.hashes[:count])
        )
        if inputs != self._inputs:  # a restore seldom changes them
            self._inputs = inputs
            self._sort(count, size)

    def _sort(self, count: int, size: int) -> None:
        js, graph = self._js, self._graph
        if len(self._known) > 2 * self._in_use + _SPARE_STRUCTURES:
            self._forget()
        starts, descriptions = graph.starts[: count + 1], graph.descriptions[: 3 * size].reshape(-1, 3)
        hashes, firsts, which = np.unique(graph.hashes[:count], return_index=True, return_inverse=True)
        for digest, first in zip(hashes.tolist(), firsts.tolist(), strict=True):
            if digest not in self._known:
                members = [Member(*m) for m in descriptions[starts[first] : starts[first + 1]].tolist()]
                self._known[digest] = self._add(lay_out_mechanism(members))
        structures = np.array([self._known[digest] for digest in hashes.tolist()], np.int32)[which]
        self._in_use = len(hashes)

        # A joint that is iterated is a mechanism by itself, and its colour is its stage.
        structure, is_first = np.repeat(structures, np.diff(starts)), np.zeros(size, bool)
        iterated, bodies = structure < 0, graph.bodies[: 2 * size].reshape(-1, 2)
        is_first[starts[:-1]] = True
        if iterated.any():
            codes = (
                descriptions[iterated, 0] * 4 + (bodies[iterated, 0] >= 0) * 2 + (bodies[iterated, 1] >= 0)
            )
            codes, which = np.unique(codes, return_inverse=True)
            structure[iterated] = np.array([self._alone(code) for code in codes.tolist()])[which]
        firsts = np.flatnonzero(is_first | iterated)
        stage = np.where(iterated, graph.colors[:size], 0)[firsts]
        order = np.lexsort((structure[firsts], stage))
        place = np.empty(len(order), np.int32)
        place[order] = np.arange(len(order))
        of_member = place[np.cumsum(is_first | iterated) - 1]

        js.members, js.mechanisms = graph.members[:size].copy(), allocate(Mechanism, len(firsts))
        js.mechanisms["structure"], js.mechanisms["stage"] = structure[firsts][order], stage[order]
        js.mechanisms["first_member"], js.mechanisms["member_count"] = (
            firsts[order],
            np.diff(firsts, append=size)[order],
        )
        js.mechanism_of = np.zeros(len(js.solver.bodies.ids), np.int32)
        for rows in bodies.T:
            js.mechanisms["body"][of_member[rows >= 0]] = rows[rows >= 0]
            js.mechanism_of[rows[rows >= 0]] = np.where(iterated, -1, of_member + 1)[rows >= 0]

    def _alone(self, code: int) -> int:
        a, b = code >> 1 & 1, code & 1
        member = Member(code >> 2, 0 if a else NO_LINK, a if b else NO_LINK)
        if member not in self._known:
            self._known[member] = self._add(lay_out_alone(member))
        return self._known[member]

    def _add(self, layout: Layout | None) -> int:
        if layout is None:
            return -1
        used = self._used
        terms, products = used["terms"], used["products"]
        layout.terms = [(*term[:-1], term[-1] + terms) for term in layout.terms]
        layout.link_layouts = [
            (a + terms, b + terms, c + products, *rest) for a, b, c, *rest in layout.link_layouts
        ]
        links, *counts = (len(getattr(layout, name)) for name in _LAYOUTS[:5])
        structure = (
            layout.method,
            layout.has_loops,
            links,
            layout.body_count,
            *counts,
            *(used[n] for n in _LAYOUTS[:5]),
        )
        for name, rows in (
            ("structures", [structure]),
            *((name, getattr(layout, name)) for name in _LAYOUTS),
        ):
            self._js.reserve(used[name] + len(rows), name)
            if rows:
                getattr(self._js, name)[used[name] : used[name] + len(rows)] = rows
            used[name] += len(rows)
        return used["structures"] - 1
