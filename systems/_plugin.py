"""The physics plugin: which systems run, and in what order."""

from __future__ import annotations

from ..ecs import App, ForceAccumulator, Plugin, RigidBody, Stage, Transform, World
from ._changes import sort_bodies, take_in_changes
from ._characters._controller import CharacterPlugin
from ._collider import Collider
from ._collision import _broad_phase, _narrow_phase
from ._collision._broad_phase import find_pairs
from ._collision._narrow_phase import choose_movers, find_contacts
from ._collision._reports import Outbox, find_crossings, find_touches, report_contacts, sort_reports
from ._collision._sweep import Sweep, stop_tunnelling, sweep_strays
from ._crew import lead, serve
from ._derivative import derivative, differentiate
from ._forces._gravity import add_weight, gravity
from ._forces._plugins import FORCE_PLUGINS
from ._integration._explicit import begin_stages, take_stage
from ._integration._symplectic import leap
from ._integration._systems import Integrator
from ._joints._plugin import JointPlugin
from ._platforms import PlatformPlugin
from ._queries._api import QueryPlugin
from ._simulation import Simulation, simulation_of
from ._sleep import fall_asleep, settle
from ._solver import _system
from ._solver._first_loads import Stacks
from ._solver._system import solve, solver_of
from ._torque import add_torques, clear_accumulators, clear_forces, sum_torques


class PhysicsPlugin(Plugin):
    """Rigid bodies, forces, contacts and joints. Each of its systems can be replaced by name."""

    def build(self, app: App) -> None:
        app.world.add_resource(Simulation().attach(app.world))
        for component in (Transform, RigidBody, ForceAccumulator, Collider):
            app.register(component)

        def take_changes(world: World) -> None:
            """Take in what was spawned, moved and set since the last tick."""
            sim = simulation_of(world)
            sim.bodies.crew.resize(app.threads)
            sim.begin_tick()

        # Characters come after platforms, whose velocities they need.
        for plugin in (PlatformPlugin(), CharacterPlugin(), QueryPlugin(), JointPlugin()):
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
        app.add_system(Stage.INTEGRATION, integrator.integrate)
        app.add_system(Stage.INTEGRATION, clear_forces, last=True)
        app.add_system(Stage.SOLVER, solve)
        app.add_system(Stage.SOLVER, stop_tunnelling, last=True)
        app.add_system(Stage.SOLVER, report_contacts, last=True)
        app.add_system(Stage.SLEEP, fall_asleep)

        app._preparations.append(_make_tables)
        app._uses(
            take_in_changes, sort_bodies, add_weight, add_torques, differentiate, leap, clear_accumulators
        )
        app._uses(begin_stages, take_stage, when=lambda world: world.settings.integrator in ("euler", "rk4"))
        app._uses(*_broad_phase.KERNELS, *_narrow_phase.KERNELS, *_system.KERNELS, find_touches, settle)
        app._uses(sweep_strays, sort_reports)
        app._uses(find_crossings, when=_has_sensors)
        app._uses(lead, serve, when=lambda _: app.threads > 1)


def _make_tables(world: World) -> None:
    """Working out their layouts takes milliseconds, which the first tick should not have to wait for."""
    simulation_of(world).look()
    for tables in (Sweep, Outbox, Stacks, solver_of):
        world._cache(tables)


def _has_sensors(world: World) -> bool:
    return bool(simulation_of(world).look().library.colliders["sensor"].any())
