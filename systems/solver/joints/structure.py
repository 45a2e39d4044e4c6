"""The symbolic half of the factorization: a mechanism's rows, their order, and where L has entries.

Joints are eliminated by minimum degree (George and Liu, 1989), which on a tree goes from the leaves inward
and adds no entry, so the work is linear in its size (Baraff, "Linear-Time Dynamics using Lagrange
Multipliers").
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...joints.kinds import BALL, FIXED, GEAR, KINDS, SPRING
from ...joints.kinds.description import AXES, DRIVEN, FIRST_ANGLE, KIND_SHIFT, LIMITED, LOCKED
from .tables import DIRECT, DRIVE, ITERATED, ITERATED_POINT, LIMIT, LOCK, VECTOR_DRIVE, WINCH

NO_LINK = -1
"""In place of a link, for a body that is not dynamic or for the world."""

_CHEAP = 150_000  # multiplications for a factorization that any mechanism may take,
_CHEAP_PER_ROW = 300  # and that a larger one may take for each row
_MAX_LOOPS = 600  # more are never cheap, and ordering them would itself take long
_MAX_DEGREE = 10  # joints on a link. All their rows meet, which costs the cube of their number
_POINT = (BALL + 1) << KIND_SHIFT | sum(LOCKED << 3 * axis for axis in range(3))  # whole numbers
_WELD = (FIXED + 1) << KIND_SHIFT | sum(LOCKED << 3 * axis for axis in range(AXES))  # whole numbers


class Member(NamedTuple):
    """A joint of a mechanism. `a` and `b` are links, numbered as they first appear; a gear's are joints."""

    signature: int
    a: int
    b: int

    @property
    def kind(self) -> int:
        return (self.signature >> KIND_SHIFT) - 1


@dataclass
class Layout:
    """A structure, as rows for the tables of the same names. Indices count from its own first."""

    method: int
    has_loops: bool
    body_count: int = 0
    link_layouts: list[tuple[int, ...]] = field(default_factory=list)
    joint_layouts: list[tuple[Any, ...]] = field(default_factory=list)
    row_layouts: list[tuple[int, ...]] = field(default_factory=list)
    coordinate_bodies: list[tuple[int, int, bool]] = field(default_factory=list)
    terms: list[tuple[int, ...]] = field(default_factory=list)
    products: list[int] = field(default_factory=list)
    entry_rows: list[int] = field(default_factory=list)


def lay_out_alone(member: Member) -> Layout:
    """For one joint of a mechanism that is iterated."""
    layout = _lay_out([member], *_split_hubs([member]), [0], [set()], True)
    layout.method = ITERATED_POINT if member.signature == _POINT else ITERATED
    return layout


def lay_out_mechanism(members: list[Member]) -> Layout | None:
    """None if factoring it would cost too much."""
    geared = any(member.kind == GEAR for member in members)
    links = max(max(m.a, m.b) for m in members if m.kind != GEAR) + 1
    anchored = any(NO_LINK in m[1:] for m in members)
    loops = len(members) - links + (not anchored)
    if loops > _MAX_LOOPS and not geared:
        return None
    joints, sources = _split_hubs(members)
    sizes = [len(_rows_of(joint)) for joint in joints]
    budget = max(_CHEAP, _CHEAP_PER_ROW * sum(sizes)) if loops > 0 and not geared else None  # whole numbers
    found = _minimum_degree([_links_of(joints, joint) for joint in joints], sizes, budget)
    return found and _lay_out(members, joints, sources, *found, loops > 0)


def _links_of(joints: list[Member], joint: Member) -> list[int]:
    ends = [joints[joint.a], joints[joint.b]] if joint.kind == GEAR else [joint]
    return [link for end in ends for link in end[1:] if link != NO_LINK]


def _rows_of(joint: Member) -> list[tuple[int, int, int]]:
    """The role, axis and coordinate of each: locks first, then limits, then drives."""
    kind, bits = KINDS[joint.kind], [joint.signature >> 3 * axis for axis in range(AXES)]
    drive = VECTOR_DRIVE if joint.kind == BALL else WINCH if kind.apart and joint.kind != SPRING else DRIVE
    return [
        (role, axis, kind.drives[axis] if bit == DRIVEN else axis)
        for role, bit in ((LOCK, LOCKED), (LIMIT, LIMITED), (drive, DRIVEN))
        for axis in range(AXES)
        if bits[axis] & bit
    ]


def _split_hubs(members: list[Member]) -> tuple[list[Member], list[int]]:
    """A body with many joints becomes several links, welded in a row. Returns each link's source too."""
    joints = [list(member) for member in members]
    ends: dict[int, list[tuple[int, int]]] = {}
    for place, member in enumerate(members):
        for side in (1, 2) if member.kind != GEAR else ():
            ends.setdefault(member[side], []).append((place, side))
    ends.pop(NO_LINK, None)
    sources, share = list(range(len(ends))), _MAX_DEGREE // 3
    for link, own in sorted(ends.items()):
        last = link
        for first in range(share, len(own), share) if len(own) > _MAX_DEGREE else ():
            joints.append([_WELD, last, last := len(sources)])
            sources.append(link)
            for place, side in own[first : first + share]:
                joints[place][side] = last
    return [Member(*joint) for joint in joints], sources


def _minimum_degree(
    links: list[list[int]], sizes: list[int], budget: int | None
) -> tuple[list[int], list[set[int]]] | None:
    """The order of the joints, and for each the later ones that its columns of L reach."""
    sharing: dict[int, list[int]] = {}
    for joint, own in enumerate(links):
        for link in own:
            sharing.setdefault(link, []).append(joint)
    neighbors = [{k for link in own for k in sharing[link]} - {j} for j, own in enumerate(links)]

    def degree(joint: int) -> int:
        return sum(sizes[k] for k in neighbors[joint])  # whole numbers

    degrees = [degree(joint) for joint in range(len(links))]
    queue, order, cost = sorted((d, joint) for joint, d in enumerate(degrees)), [], 0
    while queue:
        queued, joint = heapq.heappop(queue)
        if queued != degrees[joint]:
            continue
        order.append(joint)
        degrees[joint], height = -1, queued + sizes[joint] // 2
        cost += sizes[joint] * height * height // 2
        if budget is not None and cost > budget:
            return None
        for other in neighbors[joint]:  # the queue is ordered, so the order of this set decides nothing
            neighbors[other] = (neighbors[other] | neighbors[joint]) - {joint, other}
            degrees[other] = degree(other)
            heapq.heappush(queue, (degrees[other], other))
    return order, neighbors


def _lay_out(
    members: list[Member],
    joints: list[Member],
    sources: list[int],
    order: list[int],
    later: list[set[int]],
    has_loops: bool,
) -> Layout:
    layout = Layout(DIRECT, has_loops, len(sources))
    rows, first_row, count = [_rows_of(joint) for joint in joints], [0] * len(joints), 0
    for joint in order:
        first_row[joint], count = count, count + len(rows[joint])
    spans = [range(first, first + len(own)) for first, own in zip(first_row, rows, strict=True)]
    place, first_coordinate = _place_joints(layout, len(members), joints, spans)

    columns: list[list[int]] = []
    described = []
    for joint in order:
        below = sorted(row for other in later[joint] for row in spans[other])
        for row, (role, axis, coordinate) in zip(spans[joint], rows[joint], strict=True):
            columns.append([*range(row, spans[joint].stop), *below])
            coordinate += first_coordinate[joint]
            described.append(
                (role, place[joint], axis, coordinate, coordinate + 1 + (joints[joint].kind == GEAR))
            )
    depths = [0] * count
    for row in reversed(range(count)):
        depths[row] = depths[columns[row][1]] + 1 if len(columns[row]) > 1 else 0
    for row, column in enumerate(columns):
        first = len(layout.entry_rows)
        layout.row_layouts.append((*described[row], first, first + len(column), depths[row]))
        layout.entry_rows += column
    _list_terms(layout, sources, columns)
    return layout


def _place_joints(
    layout: Layout, member_count: int, joints: list[Member], spans: list[range]
) -> tuple[dict[int, int], dict[int, int]]:
    """Gears go last, as they read the others' coordinates. Returns each one's place and first coordinate."""
    place, first_coordinate, pairs = {}, {}, layout.coordinate_bodies
    for number in sorted(range(len(joints)), key=lambda number: joints[number].kind == GEAR):
        joint, kind = joints[number], KINDS[joints[number].kind]
        place[number], first_coordinate[number], ends = len(place), len(pairs), []
        for end in joint[1:]:
            if joint.kind == GEAR:
                end = first_coordinate[end] + KINDS[joints[end].kind].main
            elif end == NO_LINK:
                end, layout.body_count = layout.body_count, layout.body_count + 1
            ends.append(end)
        pairs += (
            [pairs[ends[1]], pairs[ends[0]]]
            if joint.kind == GEAR
            else [(ends[0], ends[1], k >= FIRST_ANGLE) for k in range(kind.coordinates)]
        )
        layout.joint_layouts.append(
            (
                *(joint.kind, joint.signature, number if number < member_count else -1, *ends),
                *(
                    first_coordinate[number],
                    kind.coordinates,
                    kind.main,
                    kind.spatial,
                    kind.apart,
                    kind.drives,
                ),
                *(spans[number].start, spans[number].stop),
            )
        )
    return place, first_coordinate


def _list_terms(layout: Layout, sources: list[int], columns: list[list[int]]) -> None:
    terms: list[list[tuple[int, int, int, bool]]] = [[] for _ in sources]
    for row, (_, _, _, first, end, *_) in enumerate(layout.row_layouts):
        for coordinate in range(first, end):
            *ends, angular = layout.coordinate_bodies[coordinate]
            for side, body in enumerate(ends):
                if body < len(sources):
                    terms[body].append((row, coordinate, side, angular))
    for source, own in zip(sources, terms, strict=True):
        first, rows = len(layout.terms), [term[0] for term in own]
        first_row = rows[0] if rows else -1
        pieces = sources.count(source) if len(sources) > sources[-1] + 1 else 1
        layout.link_layouts.append((first, first + len(own), len(layout.products), first_row, source, pieces))
        for term in own:
            partner, start = rows.index(term[0]), layout.row_layouts[term[0]][5]
            entries = {row: start + k for k, row in enumerate(columns[term[0]])}
            layout.terms.append((*term, first + partner))
            layout.products += [entries[row] for row in rows[partner:]]
