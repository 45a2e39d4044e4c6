"""Keeps the simulation in step with the joints: its joint edges, whom a change wakes, and what goes."""

from __future__ import annotations

import numpy as np

from ...ecs import App, Entity, Plugin, RigidBody, Stage, Transform, World
from ...ecs.body.dynamics import DYNAMIC
from ...ecs.fields.component import ADDED, REMOVED, Rows
from ...ecs.fields.entity import ROW_MASK
from ...kernels import kernel
from ...kernels.vectors import dot
from ..colliders.disabled import Disabled
from ..hierarchy.carriers import carriers, poses_in_carriers, watch_carriers
from ..hierarchy.component import Parent
from ..state.bodies import AWAKE, DISTURBED, RESHAPED, is_dynamic, pair_key
from ..state.simulation import simulation, simulation_of
from .columns import JointColumns
from .component import Joint, JointBreak
from .derived import derive
from .kinds import GEAR, HINGE, KINDS, SLIDER

_RELINKING = (ADDED, REMOVED, "collide", "broken")
_DERIVED_FROM = {option for kind in KINDS for option in kind.options} - {"frame", "frame_b"}
_CLEARED_BY_BREAKING = ("_loads", "_squared_frequency", "_force", "_torque", "_substep", "_has_run")


class JointPlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(Joint)
        app.add_system(Stage.SOLVER, _Watcher(app.world).break_joints, when=Joint, last=True)
        app.add_system(Stage.SLEEP, keep_motors_awake, when=Joint)
        app.use_kernels(find_overloads, reset_sleep_timers, when=Joint)


class _Watcher:
    def __init__(self, world: World) -> None:
        self._world, self._sim, self._store = world, simulation_of(world), world.storage.store(Joint)
        self._orphans: list[int] = []  # rows of joints whose body went before they arrived
        self._linked = b""
        self._store.watchers.append(self._changed)
        world.storage.store(Transform).watchers.append(self._pose_changed)
        world.storage.store(RigidBody).watchers.append(self._body_changed)
        world.storage.store(Disabled).watchers.append(self._switched)
        watch_carriers(world, self._outdate)
        self._sim.after_restore.append(self._restored)
        world.storage.before_despawn.append(self._release)
        self._outdate()

    def _outdate(self) -> None:
        self._sim.relink = self._relink

    def _restored(self) -> None:
        """A file from before the solver's present columns has only the fields that they are derived from."""
        self._outdate()
        if self._store.count:
            columns, rows = self._store.columns, self._store.rows
            for row in rows[columns["_signature"][rows] == 0].tolist():
                derive(self._world, columns, row)

    def _changed(self, rows: Rows, what: str) -> None:
        if what in ("effort", "efforts"):
            return
        columns, sim = self._store.columns, self._sim
        if what in _RELINKING:
            self._outdate()
        for row in [rows] if type(rows) is int else np.atleast_1d(rows).tolist():
            signature = columns["_signature"].item(row)
            if what in _DERIVED_FROM and not derive(self._world, columns, row):
                continue  # so a game may set a motor in every tick, and its machine can still sleep
            if signature != columns["_signature"].item(row):
                self._outdate()
            for name in _CLEARED_BY_BREAKING if what == "broken" else ("_has_run",) * (what == "ratio"):
                columns[name][row] = 0
            held = [columns[side].item(row) & ROW_MASK for side in "ba" if columns[side].item(row)]
            if columns["kind"].item(row) == GEAR:
                held = [self._geared_body(joint) for joint in held if self._store.present[joint]]
            held = carriers(self._world, np.array(held, int)).tolist()
            for body in held:
                sim.touch(body, DISTURBED)
            if what in _RELINKING and len(held) == 2:  # either side finds their pair; a floor has many more
                sim.touch(held[0 if is_dynamic(sim.bodies, held[0]) else 1], RESHAPED)

    def _geared_body(self, joint: int) -> int:
        """The row of the body through which a gear on this joint joins islands."""
        bodies, ids = (
            self._world.storage.store(RigidBody),
            np.array([self._store.columns[s][joint] for s in "ab"]),
        )
        a, b = carriers(self._world, np.where(ids == 0, -1, ids & ROW_MASK)).tolist()
        moves = bodies.present[b] and bodies.columns["kind"][b] == DYNAMIC
        return b if moves or a < 0 else a

    def _body_changed(self, rows: Rows, what: str) -> None:
        """Mechanisms are made of dynamic bodies."""
        edges = self._sim.bodies.joint_edges
        if what in (ADDED, REMOVED, "kind") and edges.count and not self._sim.relink:
            rows = np.atleast_1d(rows)
            if np.any(edges.jointed[rows[rows < len(edges.jointed)]]):
                self._outdate()

    def _switched(self, rows: Rows, _: str) -> None:
        """The joints of a body that is switched off wait for it."""
        self._pose_changed(rows, REMOVED)
        self._outdate()

    def _pose_changed(self, rows: Rows, what: str) -> None:
        """An entity that loses its transform is no body, so its joints become orphans."""
        if what == REMOVED and self._store.count:
            edges = self._sim.look().joint_edges
            for own, other in ((edges.a, edges.b), (edges.b, edges.a)):
                held = other[np.isin(own, rows)]
                self._sim.touch(held[held >= 0], DISTURBED)
                if len(held):
                    self._outdate()

    def _links(self) -> bytes:
        """All that the joint edges and mechanisms follow from; or nothing, if hierarchies have a part."""
        storage, columns, rows = self._world.storage, self._store.columns, self._store.rows
        if storage.has_any(Parent):
            return b""
        present = (storage.store(kind).present for kind in (Transform, RigidBody, Disabled))
        joints = (columns[name][rows] for name in ("a", "b", "kind", "broken", "collide", "_signature"))
        parts = (storage.slots.ids, storage.columns(RigidBody)["kind"], *present, rows, *joints)
        return b"".join(part.tobytes() for part in parts)

    def _relink(self) -> None:
        bodies, storage = self._sim.bodies, self._world.storage
        edges, columns, rows = bodies.joint_edges, self._store.columns, self._store.rows
        if not (len(rows) or edges.count):
            self._orphans, self._linked = [], b""
            return
        linked, self._linked = self._linked, self._links()
        if linked and linked == self._linked:  # as after most restores
            return
        a, b, gear = columns["a"][rows], columns["b"][rows], columns["kind"][rows] == GEAR
        ids = np.where(storage.store(Transform).present, storage.slots.ids, -1)
        whole = ((a == 0) | (ids[a & ROW_MASK] == a)) & (ids[b & ROW_MASK] == b) & ~gear
        live = whole & ~columns["broken"][rows]
        named = {"a": np.where(a == 0, -1, a & ROW_MASK), "b": b & ROW_MASK}
        body_a, body_b = (carriers(self._world, named[side]).copy() for side in "ab")
        live &= body_a != body_b  # two parts of one body
        off = storage.store(Disabled).present
        live &= ~(off[body_b] | (off[body_a] & (body_a >= 0)))
        on_children = {side: live & (named[side] != body) for side, body in (("a", body_a), ("b", body_b))}
        JointColumns.of(self._world).redirect(
            {
                side: (rows[chosen], poses_in_carriers(self._world, named[side][chosen]))
                for side, chosen in on_children.items()
                if chosen.any()
            }
        )
        for i in np.flatnonzero(gear).tolist():
            ends = np.array([a[i], b[i]])
            places = np.minimum(np.searchsorted(rows, ends & ROW_MASK), len(rows) - 1)
            geared = np.isin(columns["kind"][rows[places]], (HINGE, SLIDER)) & whole[places]
            whole[i] = (geared & (storage.slots.ids[rows[places]] == ends)).all()
            live[i] = whole[i] and live[places].all() and not columns["broken"][rows[i]]
            if live[i]:
                body_a[i], body_b[i] = (self._geared_body(joint) for joint in rows[places].tolist())
        self._orphans = rows[~whole].tolist()
        rows, a, b = rows[live], body_a[live], body_b[live]
        apart = (a >= 0) & ~columns["collide"][rows]
        edges.joint, edges.a, edges.b = (column.astype(np.int32) for column in (rows, a, b))
        edges.count, edges.excluded = len(rows), np.unique(pair_key(a[apart], b[apart]))
        edges.jointed = np.zeros(len(ids), bool)
        edges.jointed[b] = edges.jointed[a[a >= 0]] = True
        edges.version += 1
        bodies.lists_are_stale = True

    def _release(self, entity: Entity) -> None:
        """A body takes its joints along, and a joint its gears."""
        store = self._store
        if store.count and (Transform in entity or Joint in entity):
            rows = store.rows
            held = rows[(store.columns["a"][rows] == entity.id) | (store.columns["b"][rows] == entity.id)]
            self._discard(held.tolist())

    def _discard(self, rows: list[int]) -> None:
        for entity in [self._world.storage.entity_at(row) for row in rows]:
            if entity.alive and Transform in entity:  # it is more than a joint
                entity.remove(Joint)
            else:
                entity.despawn()

    def break_joints(self, world: World) -> None:
        """Break the joints that carried too much in this tick."""
        edges, joints = simulation(world).look().joint_edges, JointColumns.of(world)
        if self._orphans:
            self._discard(self._orphans)
        if len(joints.overloaded) < edges.count:
            joints.reserve(edges.count, "overloaded")
        count = find_overloads(joints)
        for row in joints.overloaded[:count].tolist() if count else ():
            entity = world.storage.entity_at(row)
            joint = entity[Joint]
            world.emit(JointBreak(entity, joint.a, joint.b, joint.force, joint.torque))
            joint.broken = True


@kernel
def find_overloads(joints: JointColumns) -> int:
    """A limit of None is NaN, which nothing exceeds."""
    edges, count = joints.bodies.joint_edges, 0
    for edge in range(edges.count):
        row = joints.overloaded[count] = edges.joint[edge]
        force, max_force = joints.force[row], joints.break_force[row]
        torque, max_torque = joints.torque[row], joints.break_torque[row]
        count += (dot(force, force) > max_force * max_force) | (dot(torque, torque) > max_torque * max_torque)
    return count


def keep_motors_awake(world: World) -> None:
    """However slowly a motor turns, it must go on."""
    simulation(world)
    reset_sleep_timers(JointColumns.of(world))


@kernel
def reset_sleep_timers(joints: JointColumns) -> None:
    bodies, edges = joints.bodies, joints.bodies.joint_edges
    for edge in range(edges.count):
        if joints.running[edges.joint[edge]]:
            for body in (edges.a[edge], edges.b[edge]):
                if body >= 0 and bodies.activity[body] == AWAKE:
                    bodies.state[body].still_for = 0.0
