"""Standing forces, such as a thruster's."""

from __future__ import annotations

from typing import ClassVar, Literal

from ...ecs import App, Component, Plugin, Stage, Transform, Vec3, World, field
from ...ecs.fields.component import Rows
from ...kernels import I8, Column, kernel
from ...kernels.vectors import Vec, outer, rotate
from ..state.bodies import DISTURBED
from ..state.simulation import simulation, simulation_of
from .binding import ComponentTables, is_awake

_BODY_SPACE = 1  # the cell of `space` for "body"


class ConstantForce(Component):
    """A force and a torque that act on the entity's body in every tick, until they are changed or removed."""

    requires: ClassVar = (Transform,)
    force: Vec3 = field((0.0, 0.0, 0.0), doc="In N.")
    torque: Vec3 = field((0.0, 0.0, 0.0), doc="In N·m.")
    space: Literal["world", "body"] = field(
        "world", doc="With body, the force and torque turn with the body."
    )
    at: Vec3 | None = field(None, doc="Where the force acts, in the entity's frame; the centre of mass.")


class ConstantForcePlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(ConstantForce)
        app.add_system(Stage.FORCES, constant_forces, when=ConstantForce, last=True)
        app.use_kernels(add_constant_forces, when=ConstantForce)
        sim = simulation_of(app.world)

        def wake(rows: Rows, _: str) -> None:
            sim.touch(rows, DISTURBED)

        app.world.storage.store(ConstantForce).watchers.append(wake)


class ConstantForces(ComponentTables):
    force: Column[Vec]
    torque: Column[Vec]
    space: Column[I8]
    at: Column[Vec]  # NaN for None


def constant_forces(world: World) -> None:
    """F += force, and τ += torque. `sum_torques` adds (at − centre) × force."""
    simulation(world)
    add_constant_forces(ConstantForces.of(world, ConstantForce))


@kernel
def add_constant_forces(standing: ConstantForces) -> None:
    bodies = standing.bodies
    for i in range(len(standing.rows)):
        row = standing.rows[i]
        if is_awake(bodies, row):
            force, torque, at = standing.force[row], standing.torque[row], standing.at[row]
            rotation = bodies.rotation[row]
            if standing.space[row] == _BODY_SPACE:
                force, torque = rotate(rotation, force), rotate(rotation, torque)
            if at.x == at.x:
                bodies.leverage[row] += outer(at - bodies.center[row], force)
                bodies.turning[row] = True
            bodies.force[row] += force
            bodies.torque[row] += torque
