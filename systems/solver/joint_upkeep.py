"""Keeps the simulation in step with the joints: its links, whom a change wakes, and what breaks or goes."""

from __future__ import annotations

import numpy as np

from ...ecs import App, Entity, Plugin, Stage, Transform, World
from ...ecs.fields.component import ADDED, REMOVED, Rows
from ...ecs.fields.entity import ROW_MASK
from ...kernels import kernel
from ...kernels.vectors import dot
from ..joints.component import Joint, JointBreak
from ..joints.derived import derive
from ..state.bodies import AWAKE, DISTURBED, RESHAPED, is_dynamic, pair_key
from ..state.simulation import simulation, simulation_of
from .core.joint_tables import bind_joints
from .core.tables import Solver
from .substeps import rate_joint_errors
from .system import solver_of

_RELINKING = (ADDED, REMOVED, "collide", "broken")
_DERIVED_FROM = ("limits", "twist_limits", "motor", "rest_length", "stiffness", "damping")
_FORCES = ("_holding", "_tilting", "_stopping", "_driving", "_strain", "_force", "_torque", "_substep")


class JointPlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(Joint)
        app.add_system(Stage.SOLVER, _Upkeep(app.world).break_joints, when=Joint, last=True)
        app.add_system(Stage.SLEEP, keep_motors_awake, when=Joint)
        app.use_kernels(rate_joint_errors, _find_overloads, _stir_running, when=Joint)


class _Upkeep:
    def __init__(self, world: World) -> None:
        self._world, self._sim, self._store = world, simulation_of(world), world.storage.store(Joint)
        self._orphans: list[int] = []  # rows of joints whose body went before they arrived
        self._store.watchers.append(self._changed)
        world.storage.store(Transform).watchers.append(self._pose_changed)
        self._sim.after_restore.append(self._outdate)
        world.storage.before_despawn.append(self._release)
        self._outdate()

    def _outdate(self) -> None:
        self._sim.relink = self._relink

    def _changed(self, rows: Rows, what: str) -> None:
        columns, sim = self._store.columns, self._sim
        if what in _RELINKING:
            self._outdate()
        for row in np.atleast_1d(rows).tolist():
            if what in _DERIVED_FROM and not derive(self._world, columns, row):
                continue  # so a game may set a motor in every tick, and its machine can still sleep
            for name in _FORCES if what == "broken" else ():
                columns[name][row] = 0.0
            held = [columns[side].item(row) & ROW_MASK for side in "ba" if columns[side].item(row)]
            for body in held:
                sim.touch(body, DISTURBED)
            if what in _RELINKING and len(held) == 2:  # either side finds their pair; a floor has many more
                sim.touch(held[0 if is_dynamic(sim.bodies, held[0]) else 1], RESHAPED)

    def _pose_changed(self, rows: Rows, what: str) -> None:
        """An entity that loses its transform is no body, so its joints become orphans."""
        if what == REMOVED and self._store.count:
            links = self._sim.look().joint_edges
            for own, other in ((links.a, links.b), (links.b, links.a)):
                held = other[np.isin(own, rows)]
                self._sim.touch(held[held >= 0], DISTURBED)
                if len(held):
                    self._outdate()

    def _relink(self) -> None:
        world, columns, rows, bodies = self._world, self._store.columns, self._store.rows, self._sim.bodies
        a, b = columns["a"][rows], columns["b"][rows]
        ids = np.where(world.storage.store(Transform).present, world.storage.slots.ids, -1)
        whole = ((a == 0) | (ids[a & ROW_MASK] == a)) & (ids[b & ROW_MASK] == b)
        self._orphans, live = rows[~whole].tolist(), whole & ~columns["broken"][rows]
        rows, a, b = rows[live], np.where(a == 0, -1, a & ROW_MASK)[live], b[live] & ROW_MASK
        links, apart = bodies.joint_edges, (a >= 0) & ~columns["collide"][rows]
        links.joint, links.a, links.b = (column.astype(np.int32) for column in (rows, a, b))
        links.count, links.excluded = len(rows), np.unique(pair_key(a[apart], b[apart]))
        bodies.lists_are_stale = True

    def _release(self, body: Entity) -> None:
        """A body takes its joints along."""
        store = self._store
        if store.count and Transform in body:
            rows = store.rows
            held = rows[(store.columns["a"][rows] == body.id) | (store.columns["b"][rows] == body.id)]
            self._discard(held.tolist())

    def _discard(self, rows: list[int]) -> None:
        for entity in map(self._world.storage.entity_at, rows):
            if Transform in entity:  # it is more than a joint
                entity.remove(Joint)
            else:
                entity.despawn()

    def break_joints(self, world: World) -> None:
        """Break the joints that carried too much in this tick."""
        links, solver = simulation(world).bodies.joint_edges, world.storage.scratch(solver_of)
        if self._orphans:
            self._discard(self._orphans)
        bind_joints(solver.joint_columns, world)
        solver.joint_columns.reserve(links.count, "overloaded")
        count = _find_overloads(solver)
        for row in solver.joint_columns.overloaded[:count].tolist() if count else ():
            entity = world.storage.entity_at(row)
            joint = entity[Joint]
            world.emit(JointBreak(entity, joint.a, joint.b, joint.force, joint.torque))
            joint.broken = True


@kernel
def _find_overloads(solver: Solver) -> int:
    """A limit of None is NaN, which nothing exceeds."""
    links, joints, count = solver.bodies.joint_edges, solver.joint_columns, 0
    for link in range(links.count):
        row = joints.overloaded[count] = links.joint[link]
        force, most_force = joints.force[row], joints.break_force[row]
        torque, most_torque = joints.torque[row], joints.break_torque[row]
        count += (dot(force, force) > most_force * most_force) | (
            dot(torque, torque) > most_torque * most_torque
        )
    return count


def keep_motors_awake(world: World) -> None:
    """However slowly a motor turns, it must go on."""
    solver = world.storage.scratch(solver_of)
    simulation(world)
    bind_joints(solver.joint_columns, world)
    _stir_running(solver)


@kernel
def _stir_running(solver: Solver) -> None:
    bodies, links = solver.bodies, solver.bodies.joint_edges
    for link in range(links.count):
        if solver.joint_columns.running[links.joint[link]]:
            for body in (links.a[link], links.b[link]):
                if body >= 0 and bodies.activity[body] == AWAKE:
                    bodies.state[body].still_for = 0.0
