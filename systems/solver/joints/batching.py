"""Decides in each tick which contacts are solved with their mechanism, and puts mechanisms into batches."""

from __future__ import annotations

from ....kernels import WIDTH, Struct, inline, kernel, local, subroutine
from ...joints.kinds import GEAR
from ...state.bodies import AWAKE, batches, pad
from ..core.tables import ARTICULATED, IDLE_SLOTS, PILED, PLAIN, slot_of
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
# Places in `needed`.
_BODIES, _JOINTS, _COORDINATES, _ROWS, _ENTRIES, _CONTACTS, _RESPONSES, _POINTS, _BODY_BATCHES = range(9)


@inline
def _survey(js: JointSolver) -> None:
    pairs, bodies = js.solver.pairs, js.solver.bodies
    for place in range(len(js.mechanisms)):
        mechanism = js.mechanisms[place]
        mechanism.contact, mechanism.piled, mechanism.mass = UNTOUCHED, False, 0.0
        mechanism.isolated = js.structures[mechanism.structure].method == DIRECT
    for edge in range(bodies.joint_edges.count):
        a, b = bodies.joint_edges.a[edge], bodies.joint_edges.b[edge]
        for link, other in ((a, b), (b, a)):
            if (
                a >= 0
                and js.mechanism_of[link] > 0
                and js.mechanism_of[other] == 0
                and bodies.activity[other] == AWAKE
            ):
                js.mechanisms[js.mechanism_of[link] - 1].isolated = False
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
        mechanism.isolated &= bodies.activity[other] != AWAKE and not loose
        in_pile = mechanism.piled and mechanism.mass < _LIGHT_LINK * bodies.mass[link]
        if in_pile or theirs != 0 or (loose and js.owner[other] != 0 and js.owner[other] != mine):
            mechanism.isolated = False
            mechanism.contact, solver.pair_roles[i] = COLORED_CONTACTS, PILED if mechanism.piled else PLAIN
            if theirs > 0:
                js.mechanisms[theirs - 1].contact, js.mechanisms[theirs - 1].isolated = (
                    COLORED_CONTACTS,
                    False,
                )
            continue
        mechanism.contact = max(mechanism.contact, ARTICULATED_CONTACTS)
        solver.pair_roles[i], js.owner[other], contact = ARTICULATED, mine, pair.first
        for _ in range(pair.used):
            js.next_contact[contact], js.first_contact[link] = js.first_contact[link], contact
            mechanism.isolated &= pairs.contacts[contact].restitution == 0.0
            js.contact_pair[contact], contact = pairs.near[i], pairs.contacts[contact].next
    for i in range(bodies.awake_count):
        own = js.mechanism_of[bodies.awake[i]]
        solver.isolated[bodies.awake[i]] = own > 0 and js.mechanisms[own - 1].isolated != 0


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
def _place(js: JointSolver, batch: Batch, groups: int) -> None:
    """Give it room in the workspace, and its contacts."""
    structure, seen = structure_of(js, batch), 0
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


@inline
def _list_links(js: JointSolver, batch: Batch) -> None:
    """Give the links of isolated mechanisms their slots, in batches of bodies that hold no others."""
    solver, edges, count = js.solver, js.solver.bodies.joint_edges, js.needed[_BODY_BATCHES] * WIDTH
    for lane in range(WIDTH):
        mechanism = js.mechanisms[batch.mechanisms[lane]]
        for member in range(mechanism.first_member, mechanism.first_member + mechanism.member_count):
            for row in (edges.a[js.members[member]], edges.b[js.members[member]]):
                if row >= 0 and js.mechanism_of[row] > 0 and solver.slot[row] == 0:
                    solver.slot[row], solver.rows[count] = IDLE_SLOTS + count, row
                    count += 1
    pad(solver.rows, count)
    solver.isolated_stages += 1
    js.needed[_BODY_BATCHES] = solver.isolated_starts[solver.isolated_stages] = batches(count)


class _Progress(Struct):
    batches: int
    groups: int  # of contacts
    stage: int
    work: int


@inline
def _add_batch(js: JointSolver, filled: int, done: _Progress) -> None:
    solver, batch = js.solver, js.batches[done.batches]
    head = js.mechanisms[batch.mechanisms[0]]
    batch.structure, batch.contact = head.structure, head.contact
    for lane in range(filled, WIDTH):
        batch.mechanisms[lane] = batch.mechanisms[0]
    if head.isolated:
        _list_links(js, batch)
    if head.isolated or done.stage != head.stage:
        done.stage, solver.joint_starts[solver.joint_stages] = (
            -1 if head.isolated else head.stage,
            done.batches,
        )
        solver.joint_stages += 1
    _place(js, batch, done.groups)
    solver.joints_touch_colors |= head.contact == COLORED_CONTACTS
    done.batches, done.groups = done.batches + 1, batch.end_group
    done.work += structure_of(js, batch).row_count if structure_of(js, batch).method == DIRECT else 1


@inline
def _batch_run(js: JointSolver, start: int, end: int, level: int, isolated: bool, done: _Progress) -> None:
    """Of a run of mechanisms with one structure and stage."""
    direct = js.structures[js.mechanisms[start].structure].method == DIRECT
    for contact in range(COLORED_CONTACTS + 1 if direct else 1 - isolated):
        filled = 0
        for place in range(start, end):
            mechanism = js.mechanisms[place]
            if (
                mechanism.contact == contact
                and (mechanism.isolated != 0) == isolated
                and js.solver.bodies.activity[mechanism.body] == AWAKE
                and js.solver.level[mechanism.body] == level
            ):
                js.batches[done.batches].mechanisms[filled] = place
                filled += 1
            if filled == WIDTH or (place == end - 1 and filled):
                _add_batch(js, filled, done)
                filled = 0


@kernel
def make_batches(js: JointSolver, level: int) -> int:
    """Of the awake mechanisms at this level. Returns a measure of their work, in batches of contacts."""
    solver, done = js.solver, local(_Progress)
    for what in range(len(js.needed)):
        js.needed[what] = 0
    js.needed[_BODY_BATCHES] = solver.isolated_starts[0] = solver.body_batches
    solver.joints_touch_colors, done.batches, done.groups, done.stage, done.work = False, 0, 0, -1, 0
    for isolated in (True, False):
        start = 0
        while start < len(js.mechanisms):
            head, end = js.mechanisms[start], start
            while (
                end < len(js.mechanisms)
                and js.mechanisms[end].structure == head.structure
                and js.mechanisms[end].stage == head.stage
            ):
                end += 1
            _batch_run(js, start, end, level, isolated, done)
            start = end
    solver.joint_starts[solver.joint_stages] = done.batches
    return done.work
