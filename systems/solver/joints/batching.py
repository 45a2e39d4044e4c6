"""Decides in each tick which contacts are solved with their mechanism, and puts mechanisms into batches."""

from __future__ import annotations

from ....kernels import WIDTH, inline, kernel, subroutine
from ...joints.kinds import GEAR
from ...state.bodies import AWAKE
from ..core.tables import slot_of
from .tables import (
    ARTICULATED_CONTACTS,
    COLORED_CONTACTS,
    DIRECT,
    ITERATED_POINT,
    UNTOUCHED,
    Batch,
    JointSolver,
    structure_of,
)

_BODIES, _JOINTS, _COORDINATES, _ROWS, _ENTRIES, _CONTACTS, _RESPONSES, _POINTS = range(8)  # of `needed`


@inline
def assign_contacts(js: JointSolver) -> None:
    """A mechanism takes its contacts with what cannot be pushed, and with loose bodies that are not taken.

    Those are articulated: they feel its whole inertia. No two mechanisms then write to the same body.
    """
    solver, pairs, bodies = js.solver, js.solver.pairs, js.solver.bodies
    for place in range(len(js.mechanisms)):
        js.mechanisms[place].contact = UNTOUCHED
    for i in range(bodies.awake_count):
        js.owner[bodies.awake[i]] = js.first_contact[bodies.awake[i]] = 0
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        link, other, solver.articulated[i] = pair.rows[0], pair.rows[1], False
        if js.mechanism_of[link] <= 0:
            link, other = other, link
        mine, theirs = js.mechanism_of[link], js.mechanism_of[other]
        if pair.used == 0 or mine <= 0:
            continue
        mechanism, loose = js.mechanisms[mine - 1], bodies.state[other].dynamic
        if theirs != 0 or (loose and js.owner[other] != 0 and js.owner[other] != mine):
            mechanism.contact = COLORED_CONTACTS
            if theirs > 0:
                js.mechanisms[theirs - 1].contact = COLORED_CONTACTS
            continue
        mechanism.contact = max(mechanism.contact, ARTICULATED_CONTACTS)
        solver.articulated[i], js.owner[other], contact = True, mine, pair.first
        for _ in range(pair.used):
            js.next_contact[contact], js.first_contact[link] = js.first_contact[link], contact
            js.contact_pair[contact], contact = pairs.near[i], pairs.contacts[contact].next


@inline
def _claim(js: JointSolver, what: int, count: int) -> int:
    js.needed[what] += count
    return js.needed[what] - count


@inline
def _group_contacts(js: JointSolver, batch: Batch, joint: int, side: int, link: int) -> None:
    """Lane by lane, the contacts of the link at one side of a joint.

    A lane with fewer has the null contact.
    """
    solver, edges, first, count = js.solver, js.solver.bodies.joint_edges, js.needed[_CONTACTS], 0
    for lane in range(WIDTH):
        edge = js.members[js.mechanisms[batch.mechanisms[lane]].first_member + joint]
        contact, place = js.first_contact[edges.b[edge] if side else edges.a[edge]], 0
        while contact:
            indices, pair = js.contact_indices[first + place], solver.pairs.pairs[js.contact_pair[contact]]
            for other in range(WIDTH if place == count else 0):
                indices.sources[other] = indices.a[other] = indices.b[other] = 0
            indices.sources[lane] = contact
            indices.a[lane], indices.b[lane] = slot_of(solver, pair.rows[0]), slot_of(solver, pair.rows[1])
            contact, place = js.next_contact[contact], place + 1
            count = max(count, place)
    if count:
        structure, group = structure_of(js, batch), js.groups[batch.end_group]
        row = js.link_layouts[structure.first_link + link].first_row
        path = js.row_layouts[structure.first_row + row].depth + 1 if row >= 0 else 0
        group.link, group.first_contact, group.end_contact = link, _claim(js, _CONTACTS, count), first + count
        group.first_response = _claim(js, _RESPONSES, path)
        batch.end_group += 1


@subroutine
def _finish(js: JointSolver, batch: Batch, filled: int, groups: int) -> None:
    structure, seen = structure_of(js, batch), 0
    for lane in range(filled, WIDTH):
        batch.mechanisms[lane] = batch.mechanisms[0]
    batch.first_group = batch.end_group = groups
    if structure.method == ITERATED_POINT:
        batch.first_body = _claim(js, _POINTS, 1)
        return
    batch.first_body = _claim(js, _BODIES, structure.body_count)
    batch.first_joint = _claim(js, _JOINTS, structure.joint_count)
    batch.first_coordinate = _claim(js, _COORDINATES, structure.coordinate_count)
    batch.first_row = _claim(js, _ROWS, structure.row_count)
    batch.first_entry = _claim(js, _ENTRIES, structure.entry_count)
    for place in range(structure.joint_count if batch.contact != UNTOUCHED else 0):
        joint = js.joint_layouts[structure.first_joint + place]
        for side in range(2 if joint.kind != GEAR and joint.member >= 0 else 0):
            link = joint.b if side else joint.a
            # Links are numbered as they first appear, so this meets each body once.
            if (
                link == seen
                and link < structure.link_count
                and js.link_layouts[structure.first_link + link].source == link
            ):
                _group_contacts(js, batch, joint.member, side, link)
                seen += 1


@kernel
def make_batches(js: JointSolver, level: int) -> int:
    """Of the awake mechanisms at this level. Returns a measure of their work, in batches of contacts."""
    solver, count, groups, start, work = js.solver, 0, 0, 0, 0
    for what in range(len(js.needed)):
        js.needed[what] = 0
    solver.joint_stages, solver.joints_touch_colors, stage = 0, False, -1
    while start < len(js.mechanisms):
        head, end = js.mechanisms[start], start
        while (
            end < len(js.mechanisms)
            and js.mechanisms[end].structure == head.structure
            and js.mechanisms[end].stage == head.stage
        ):
            end += 1
        direct = js.structures[head.structure].method == DIRECT
        for contact in range(COLORED_CONTACTS + 1 if direct else 1):
            filled = 0
            for place in range(start, end + 1):
                if place < end:
                    row = js.mechanisms[place].body
                    if (
                        js.mechanisms[place].contact != contact
                        or solver.bodies.activity[row] != AWAKE
                        or solver.level[row] != level
                    ):
                        continue
                    js.batches[count].mechanisms[filled] = place
                    filled += 1
                if filled == WIDTH or (place == end and filled):
                    if stage != head.stage:
                        stage, solver.joint_starts[solver.joint_stages] = head.stage, count
                        solver.joint_stages += 1
                    batch = js.batches[count]
                    batch.structure, batch.contact = head.structure, contact
                    _finish(js, batch, filled, groups)
                    solver.joints_touch_colors |= contact == COLORED_CONTACTS
                    count, groups, filled = count + 1, batch.end_group, 0
                    work += js.structures[head.structure].row_count if direct else 1
        start = end
    solver.joint_starts[solver.joint_stages] = count
    return work
