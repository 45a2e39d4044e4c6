"""Decides in each tick which contacts are solved with their mechanism, and puts mechanisms into batches."""

from __future__ import annotations

from ....kernels import WIDTH, inline, kernel, subroutine
from ...joints.kinds import GEAR
from ...state.bodies import AWAKE
from ..core.tables import ARTICULATED, PILED, PLAIN, slot_of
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

_LIGHT_LINK = 40.0  # a mechanism's mass ÷ a link's, above which its own mass would serve its contacts badly
_BODIES, _JOINTS, _COORDINATES, _ROWS, _ENTRIES, _CONTACTS, _RESPONSES, _POINTS = range(8)  # of `needed`


@inline
def _survey(js: JointSolver) -> None:
    pairs, bodies = js.solver.pairs, js.solver.bodies
    for place in range(len(js.mechanisms)):
        mechanism = js.mechanisms[place]
        mechanism.contact, mechanism.piled, mechanism.mass = UNTOUCHED, False, 0.0
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        js.owner[row] = js.first_contact[row] = 0
        if js.mechanism_of[row] > 0:
            js.mechanisms[js.mechanism_of[row] - 1].mass += bodies.mass[row]
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        one, other = js.mechanism_of[pair.rows[0]], js.mechanism_of[pair.rows[1]]
        if pair.used and one > 0 and other > 0 and one != other:
            js.mechanisms[one - 1].piled = js.mechanisms[other - 1].piled = True


@inline
def assign_contacts(js: JointSolver) -> None:
    """A mechanism takes its contacts with what cannot be pushed, and with loose bodies that are not taken.

    Those are articulated: they feel its whole inertia. No two mechanisms then write to the same body.
    In a pile of mechanisms most contacts are coloured anyway, so there only light links keep theirs.
    """
    solver, pairs, bodies = js.solver, js.solver.pairs, js.solver.bodies
    _survey(js)
    for i in range(pairs.near_count):
        pair = pairs.pairs[pairs.near[i]]
        link, other, solver.pair_roles[i] = pair.rows[0], pair.rows[1], PLAIN
        if js.mechanism_of[link] <= 0:
            link, other = other, link
        mine, theirs = js.mechanism_of[link], js.mechanism_of[other]
        if pair.used == 0 or mine <= 0:
            continue
        mechanism, loose = js.mechanisms[mine - 1], bodies.state[other].dynamic
        in_pile = mechanism.piled and mechanism.mass < _LIGHT_LINK * bodies.mass[link]
        if in_pile or theirs != 0 or (loose and js.owner[other] != 0 and js.owner[other] != mine):
            mechanism.contact, solver.pair_roles[i] = COLORED_CONTACTS, PILED if mechanism.piled else PLAIN
            if theirs > 0:
                js.mechanisms[theirs - 1].contact = COLORED_CONTACTS
            continue
        mechanism.contact = max(mechanism.contact, ARTICULATED_CONTACTS)
        solver.pair_roles[i], js.owner[other], contact = ARTICULATED, mine, pair.first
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
