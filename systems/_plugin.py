"""The physics plugin: which systems run, and in what order."""

from __future__ import annotations

from ..ecs import App, ForceAccumulator, Plugin, RigidBody, Stage, Transform, World
from ._changes import sort_bodies, take_in_changes
from ._characters._controller import CharacterPlugin
from ._collider import Collider
from ._crew import lead, serve
from ._derivative import derivative, differentiate
from ._forces._gravity import add_weight, gravity
from ._forces._plugins import FORCE_PLUGINS
from ._integration._explicit import begin_stages, take_stage
from ._integration._symplectic import leap
from ._integration._systems import Integrator
from ._platforms import PlatformPlugin
from ._queries._api import QueryPlugin
from ._simulation import Simulation, simulation_of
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
            sort_bodies(sim.pairs, True)

        # Characters come after platforms, whose velocities they need.
        for plugin in (PlatformPlugin(), CharacterPlugin(), QueryPlugin()):
            app.add_plugin(plugin)

        integrator = Integrator(app)
        app.add_system(Stage.COLLISION, take_changes, last=True)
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

        app._uses(
            take_in_changes, sort_bodies, add_weight, add_torques, differentiate, leap, clear_accumulators
        )
        app._uses(begin_stages, take_stage, when=lambda world: world.settings.integrator in ("euler", "rk4"))
        app._uses(lead, serve, when=lambda _: app.threads > 1)
