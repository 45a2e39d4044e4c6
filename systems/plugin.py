"""The physics plugin: which systems run, and in what order."""

from __future__ import annotations

from ..ecs import App, ForceAccumulator, Plugin, RigidBody, Stage, Transform, World
from ..ecs.body import field_kernels
from ..kernels import POOL_KERNELS
from .characters.platforms import PlatformPlugin
from .characters.plugin import CharacterPlugin
from .colliders.collider import Collider
from .collision.asked_sleep import choose_movers, sleep_as_asked
from .collision.broad_phase import pair_search
from .collision.broad_phase.pair_search import find_pairs
from .collision.contacts import update
from .collision.contacts.update import find_contacts
from .collision.continuous.system import ContinuousCollision, solve_continuous, stop_tunnelling
from .collision.reports import Outbox, find_crossings, find_touches, report_contacts, sort_reports
from .contact_rules.plugin import ContactRulesPlugin
from .dynamics.derivative import derivative, differentiate
from .dynamics.integrators import Integrator
from .dynamics.runge_kutta import begin_stages, take_stage
from .dynamics.symplectic import leap
from .dynamics.torque import add_torques, clear_accumulators, clear_forces, sum_torques
from .dynamics.trial_pose import drift_bodies, restore_bodies
from .flat.plugin import FlatPlugin
from .forces.gravity import add_weight, gravity
from .forces.plugins import FORCE_PLUGINS
from .hierarchy.plugin import HierarchyPlugin
from .joints import placement
from .joints.component import Joint
from .joints.plugin import JointPlugin
from .queries.api import QueryPlugin
from .solver import system as solver
from .solver.contacts.initial_warm_start import InitialWarmStart
from .solver.core.tables import solver_of
from .solver.joints import system as joint_solver
from .solver.system import solve
from .state.changes import sort_bodies, take_in_changes
from .state.simulation import Simulation, simulation_of
from .state.sleep import fall_asleep, settle
from .vehicles.plugin import VehiclePlugin


class PhysicsPlugin(Plugin):
    """Rigid bodies, forces, contacts and joints. Each of its systems can be replaced by name."""

    def build(self, app: App) -> None:
        app.world.add_resource(Simulation().attach(app.world))
        for component in (Transform, RigidBody, ForceAccumulator, Collider):
            app.register(component)

        def take_changes(world: World) -> None:
            """Take in what was spawned, moved and set since the last tick."""
            sim = simulation_of(world)
            sim.bodies.thread_pool.resize(app.threads)
            sim.begin_tick()

        for plugin in (PlatformPlugin(), QueryPlugin(), JointPlugin()):
            app.add_plugin(plugin)

        integrator = Integrator(app)
        for system in (take_changes, find_pairs, find_contacts, choose_movers):
            app.add_system(Stage.COLLISION, system)
        app.add_system(Stage.DRIFT, integrator.drift)
        app.add_system(Stage.DRIFT, integrator.hold_forces, last=True)
        for plugin in FORCE_PLUGINS:
            app.add_plugin(plugin())
        # Plugins of other forces go here. Gravity comes after all of them, so it reaches whomever they wake.
        app.add_system(Stage.FORCES, gravity, last=True)
        app.add_system(Stage.TORQUE, sum_torques)
        app.add_system(Stage.DERIVATIVE, derivative)
        app.add_system(Stage.INTEGRATION, integrator.undo_drift)
        app.add_system(Stage.INTEGRATION, integrator.integrate)
        app.add_system(Stage.INTEGRATION, clear_forces, last=True)
        app.add_system(Stage.SOLVER, solve)
        app.add_system(Stage.SOLVER, stop_tunnelling, last=True)
        app.add_system(Stage.SOLVER, report_contacts, last=True)
        app.add_system(Stage.SLEEP, fall_asleep)
        app.add_plugin(CharacterPlugin())  # after platforms, whose velocities it needs
        app.add_plugin(VehiclePlugin())
        app.add_plugin(HierarchyPlugin())
        app.add_plugin(FlatPlugin())
        app.add_plugin(ContactRulesPlugin())

        app.on_prepare.append(_make_tables)
        app.use_kernels(
            take_in_changes, sort_bodies, add_weight, add_torques, differentiate, leap, clear_accumulators
        )
        app.use_kernels(drift_bodies, restore_bodies)
        app.use_kernels(
            *field_kernels.KERNELS, *placement.KERNELS, when=lambda _: False
        )  # for a game, not a tick
        app.use_kernels(
            begin_stages, take_stage, when=lambda world: world.settings.integrator in ("euler", "rk4")
        )
        app.use_kernels(*pair_search.KERNELS, *update.KERNELS, *solver.KERNELS, find_touches, settle)
        app.use_kernels(*joint_solver.KERNELS, when=Joint)
        app.use_kernels(solve_continuous, sort_reports)
        app.use_kernels(sleep_as_asked, when=lambda world: simulation_of(world).look().sleep_is_asked.any())
        app.use_kernels(find_crossings, when=_has_sensors)
        app.use_kernels(*POOL_KERNELS, when=lambda _: app.threads > 1)


def _make_tables(world: World) -> None:
    """Working out their layouts takes milliseconds, which the first tick should not have to wait for."""
    simulation_of(world).look()
    for tables in (ContinuousCollision, Outbox, InitialWarmStart, solver_of):
        world.storage.scratch(tables)


def _has_sensors(world: World) -> bool:
    return bool(simulation_of(world).look().shape_table.colliders["sensor"].any())
