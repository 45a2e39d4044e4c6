"""The systems of vehicles: waking them, finding and applying the wheels' forces, and letting them sleep."""

from __future__ import annotations

from ...ecs import App, Plugin, Stage, World
from ...kernels import kernel
from ..colliders.aabb_tree_building import build_tree
from ..queries.scene import present_scene, refresh_scene
from ..state.bodies import ASLEEP, AWAKE, DISTURBED, FORCED
from ..state.islands import Islands
from ..state.simulation import simulation, simulation_of
from .component import Vehicle
from .step import cast_wheels, ground_row, is_running, solve_wheels
from .tables import Vehicles, vehicles_of


class VehiclePlugin(Plugin):
    """For an app that has the rest of the physics."""

    def build(self, app: App) -> None:
        app.register(Vehicle)
        app.add_system(Stage.COLLISION, wake_vehicles, before="take_changes", when=Vehicle)
        app.add_system(Stage.COLLISION, solve_vehicles, last=True, when=Vehicle)
        app.add_system(Stage.FORCES, wheel_forces, before="gravity", when=Vehicle)
        app.add_system(Stage.SLEEP, link_vehicle_islands, before="fall_asleep", when=Vehicle)
        app.use_kernels(refresh_scene, build_tree, when=Vehicle)
        app.use_kernels(
            find_disturbed, cast_wheels, solve_wheels, add_wheel_forces, list_grounds, when=Vehicle
        )
        sim = simulation_of(app.world)
        app.world.storage.store(Vehicle).watchers.append(lambda rows, _: sim.touch(rows, DISTURBED))


def wake_vehicles(world: World) -> None:
    """Wake those whose ground has gone, changed or begun to move."""
    vehicles = vehicles_of(world)
    if count := find_disturbed(vehicles):
        simulation_of(world).touch(vehicles.woken[:count], DISTURBED)


def solve_vehicles(world: World) -> None:
    """Find the ground, turn the wheels, and work out their forces for this tick."""
    sim, vehicles = simulation(world), vehicles_of(world)
    if sim.bodies.awake_count:
        present_scene(world)
        cast_wheels(vehicles)
        if count := solve_wheels(vehicles):
            sim.touch(vehicles.woken[:count], DISTURBED)


def wheel_forces(world: World) -> None:
    """F += the wheels' forces, on each vehicle and on what it stands on."""
    simulation(world)
    add_wheel_forces(vehicles_of(world))


def link_vehicle_islands(world: World) -> None:
    """Have each vehicle sleep and wake together with its ground."""
    if world.settings.sleep:
        vehicles, islands = vehicles_of(world), world.storage.scratch(Islands)
        islands.reserve(2 * len(vehicles.records), "supports")
        list_grounds(vehicles, islands)


@kernel
def find_disturbed(vehicles: Vehicles) -> int:
    bodies, count = vehicles.scene.bodies, 0
    for place in range(len(vehicles.specs)):
        spec, disturbed = vehicles.specs[place], False
        for i in range(spec.first, spec.first + spec.count if bodies.activity[spec.row] == ASLEEP else 0):
            if vehicles.records[i].ground:
                row = ground_row(bodies, vehicles.records[i])
                disturbed |= row < 0 or bodies.activity[row] == AWAKE or bodies.changes[row] > FORCED
        vehicles.woken[count] = spec.row
        count += disturbed
    return count


@kernel
def add_wheel_forces(vehicles: Vehicles) -> None:
    """A vehicle that has woken since `solve_vehicles` gets the forces that it fell asleep with."""
    bodies = vehicles.scene.bodies
    for place in range(len(vehicles.specs)):
        spec = vehicles.specs[place]
        for i in range(spec.first, spec.first + spec.count if is_running(bodies, spec.row) else 0):
            record = vehicles.records[i]
            bodies.force[spec.row] += record.force
            bodies.torque[spec.row] += record.torque
            row = ground_row(bodies, record)
            if row >= 0 and is_running(bodies, row):
                bodies.force[row] += record.ground_force
                bodies.torque[row] += record.ground_torque


@kernel
def list_grounds(vehicles: Vehicles, islands: Islands) -> None:
    bodies, count = vehicles.scene.bodies, 0
    for place in range(len(vehicles.specs)):
        spec = vehicles.specs[place]
        for i in range(spec.first, spec.first + spec.count if is_running(bodies, spec.row) else 0):
            row = ground_row(bodies, vehicles.records[i])
            if row >= 0:
                islands.supports[count], islands.supports[count + 1] = row, spec.row
                count += 2
    islands.support_count = count
