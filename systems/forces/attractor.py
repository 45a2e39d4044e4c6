"""Gravity toward a point."""

from __future__ import annotations

from ...ecs import App, Plugin, Stage, World, field
from ...kernels import Column, kernel, maximum, sqrt
from ...kernels.vectors import dot, reciprocal
from ..state.bodies import center_of
from ..state.simulation import simulation
from .binding import ComponentTables
from .influence import Influence


class Attractor(Influence):
    """Pulls every other body toward the entity's position, with an acceleration of strength / r²."""

    strength: float = field(doc="G·M, in m³/s². A negative one repels.")
    radius: float = field(
        0.0, at_least=0, doc="Within it the pull fades to nothing at the middle, as inside a planet. In m."
    )


class AttractorPlugin(Plugin):
    def build(self, app: App) -> None:
        Attractor._install(app)
        app.add_system(Stage.FORCES, attraction, when=Attractor, last=True)
        app.use_kernels(add_attraction, when=Attractor)


class Attractors(ComponentTables):
    strength: Column[float]
    radius: Column[float]


def attraction(world: World) -> None:
    """F += m · strength · r̂ / r², times each body's `gravity_scale`."""
    simulation(world)
    add_attraction(Attractors.of(world, Attractor))


@kernel
def add_attraction(attractors: Attractors) -> None:
    bodies = attractors.bodies
    for k in range(len(attractors.rows)):
        source = attractors.rows[k]
        middle, strength, radius = (
            bodies.position[source],
            attractors.strength[source],
            attractors.radius[source],
        )
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            if row != source:
                toward = middle - center_of(bodies, row)
                square = maximum(dot(toward, toward), radius * radius)
                pull = strength * bodies.mass[row] * bodies.gravity_scale[row]
                bodies.force[row] += toward * (pull * reciprocal(square * sqrt(square)))
