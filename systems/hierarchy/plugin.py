"""The system that carries children along with their roots' bodies."""

from __future__ import annotations

import numpy as np

from ...ecs import App, Plugin, Stage, World
from ...ecs.body.dynamics import KINEMATIC, STATIC
from ...kernels import I32, Column, Tables, kernel
from ...kernels.vectors import ZERO, Quat, Vec, cross
from ..state.bodies import AWAKE, Bodies, angular_velocity_of, center_of, kind_of, start_pose, velocity_of
from ..state.changes import NO_ROTATION, wake
from ..state.simulation import simulation, simulation_of
from .component import Parent, Root
from .tree import compose, generations, parent_rows
from .watcher import hierarchy_watcher


class HierarchyPlugin(Plugin):
    """For an app that has the rest of the physics."""

    def build(self, app: App) -> None:
        app.add_system(Stage.SLEEP, follow_parents, last=True, when=Parent)
        app.use_kernels(carry_children, when=Parent)
        hierarchy_watcher(app.world)


class Children(Tables):
    bodies: Bodies
    rows: Column[I32]  # each comes after its parent
    parents: Column[I32]
    roots: Column[I32]
    position: Column[Vec]  # by row, in the parent's frame
    rotation: Column[Quat]


class _Order:
    def __init__(self, world: World) -> None:
        self.children = Children(bodies=simulation_of(world).bodies)
        self.seen, self.links = (-1, -1), b""

    def update(self, world: World) -> Children:
        storage, children = world.storage, self.children
        if self.seen != (seen := (storage.structure_version, storage.layout_version)):
            self.seen, links = seen, storage.store(Parent)
            children.position, children.rotation = links.columns["position"], links.columns["rotation"]
            if self.links != (state := links.rows.tobytes() + links.columns["entity"][links.rows].tobytes()):
                self.links = state
                self._sort(world)
        return children

    def _sort(self, world: World) -> None:
        links, children = world.storage.store(Parent), self.children
        roots, rows = np.arange(len(links.present), dtype=np.int32), [np.zeros(0, int)]
        for generation in generations(links, np.setdiff1d(world.storage.store(Root).rows, links.rows)):
            roots[generation] = roots[parent_rows(links, generation)]
            rows.append(generation)
        order = np.concatenate(rows)
        children.rows, children.parents = order.astype(np.int32), parent_rows(links, order).astype(np.int32)
        children.roots = roots[order]


def follow_parents(world: World) -> None:
    """Put each child where its parent has taken it, and give its body the velocities of that place."""
    simulation(world)
    carry_children(world.storage.scratch(_Order).update(world))


@kernel
def carry_children(children: Children) -> None:
    bodies = children.bodies
    for i in range(len(children.rows)):
        row, parent, root = children.rows[i], children.parents[i], children.roots[i]
        if kind_of(bodies, root) == STATIC and bodies.activity[row] != AWAKE:
            continue
        inner, moving = (children.position[row], children.rotation[row]), bodies.activity[root] == AWAKE
        bodies.position[row], bodies.rotation[row] = compose(
            (bodies.position[parent], bodies.rotation[parent]), inner
        )
        if kind_of(bodies, row) == KINEMATIC:  # which has unit mass and inertia
            velocity, spin = ZERO, ZERO
            if moving:
                wake(bodies, row)
                spin = angular_velocity_of(bodies, root)
                velocity = velocity_of(bodies, root) + cross(
                    spin, center_of(bodies, row) - center_of(bodies, root)
                )
            bodies.momentum[row], bodies.angular_momentum[row] = velocity, spin
        bodies.previous_rotation[row] = NO_ROTATION
        if moving:
            bodies.previous_position[row], bodies.previous_rotation[row] = compose(
                start_pose(bodies, parent), inner
            )
