"""Water: buoyancy, drag and flow."""

from __future__ import annotations

from ...ecs import App, Plugin, Stage, Vec3, World, field
from ...geometry.values.validation import FASTEST
from ...kernels import Column, formula, inline, kernel, sqrt
from ...kernels.vectors import Vec, cross, dot, length, matrix, trace, transposed, unrotate
from ..state.bodies import Bodies
from ..state.simulation import simulation
from .binding import ComponentTables
from .drag import Load, LocalMotion, WetParts, add_load, drag, drag_coefficient, local_motion, no_load, plus
from .implicit_drag import Stiffnesses, find_drag_factors, stiffnesses
from .influence import Influence
from .submersion import submerged

_DRY = 1e-9  # a smaller share of a part's volume is rounding
# Drag that goes with u² never quite stills a floating body. The waves that it makes do.
_BOBBING = 0.25  # the damping ratio that they give; a bob is a fifth of the one before
_SWIMMER = 800.0  # kg/m³ of a character, who fills only a part of its capsule and would float like a cork
_GLIDING = 0.1  # the share of that damping which acts along the surface


class Water(Influence):
    """A box of liquid at the entity's transform, whose top is the surface."""

    size: Vec3 = field(above=0, doc="In m.")
    density: float = field(1000.0, above=0, at_most=1e9, doc="In kg/m³.")
    flow: Vec3 = field((0.0, 0.0, 0.0), at_least=-FASTEST, at_most=FASTEST, doc="In world space, in m/s.")
    drag: float = field(
        1.0, at_least=0, at_most=1e9, doc="Multiplies drag and damping; 0 leaves buoyancy alone."
    )


class WaterPlugin(Plugin):
    def build(self, app: App) -> None:
        Water._install(app)
        WetParts.prepare_for(app, Water)
        app.add_system(Stage.DRAG, water, when=Water, last=True)
        app.use_kernels(add_water, find_drag_factors, when=Water)


class Pools(ComponentTables):
    size: Column[Vec]
    density: Column[float]
    flow: Column[Vec]
    drag: Column[float]


def water(world: World) -> None:
    """On each part, F = −ρ V g at the centroid of its submerged volume V, and that share of its drag."""
    simulation(world)
    wet = world.storage.scratch(WetParts)
    wet.refresh()
    add_water(Pools.of(world, Water), wet, stiffnesses(world))


@formula
def _buoyancy(body: LocalMotion, arm: Vec, force: Vec, h: float) -> Load:
    """Its torque changes as the body turns, like a spring's of |F| |r|."""
    w = body.inverse_inertia
    swing = h * sqrt(dot(force, force) * dot(arm, arm)) * trace(w)
    return Load(force, cross(arm, force), 0.0, 0.0, 0.0, swing)


@formula
def _waves(
    bodies: Bodies, row: int, body: LocalMotion, up: Vec, flow: Vec, spring: float, damper: float
) -> Load:
    """Damping in N·s/m at the surface, where buoyancy holds the body like a spring of that many N/m."""
    rate, square = damper * bodies.inverse_mass[row], spring * bodies.inverse_mass[row]
    past, spin = flow - body.velocity, body.to_body * bodies.angular_momentum[row]
    force = (past * _GLIDING + up * (dot(past, up) * (1.0 - _GLIDING))) * damper
    torque = (up * (dot(spin, up) * (1.0 - _GLIDING)) - spin) * rate
    # A wide body rocks up to three times as stiffly as it bobs.
    return Load(force, torque, damper + bodies.dt * spring, 0.0, 0.0, rate + 3.0 * bodies.dt * square)


@inline
def _immerse(pools: Pools, wet: WetParts, tables: Stiffnesses, pool: int, row: int, origin: Vec) -> None:
    """`origin` is the body's, in the water's frame."""
    bodies, density, half = pools.bodies, pools.density[pool], pools.size[pool] * 0.5
    body, run = local_motion(bodies, row), wet.runs[bodies.collider[row]]
    to_water = transposed(matrix(bodies.rotation[pool])) * body.to_world
    flow, gravity = (
        body.to_body * pools.flow[pool],
        body.to_body * (bodies.gravity * bodies.gravity_scale[row]),
    )
    load, waterline, displaced = no_load(), 0.0, 0.0
    for index in range(run.first, run.end):
        part = wet.parts[index]
        middle = origin + to_water * part.center
        under = submerged(wet, part, to_water, -half - middle, half - middle)
        if under.volume > _DRY * part.volume:
            arm = part.center - bodies.center[row] + transposed(to_water) * (under.moment / under.volume)
            drag_scale = (
                0.5
                * density
                * pools.drag[pool]
                * drag_coefficient(wet, row, part)
                * under.volume
                / part.volume
            )
            load = plus(load, drag(wet, part, body, arm, flow, drag_scale, bodies.dt))
            filled = min(bodies.mass[row] / (_SWIMMER * part.volume), 1.0) if bodies.state[row].skin else 1.0
            load = plus(load, _buoyancy(body, arm, gravity * (-density * under.volume * filled), bodies.dt))
            waterline += under.waterline * filled
            displaced += density * under.volume * filled
    if displaced > 0.0:
        spring = density * length(gravity) * waterline
        # What a body displaces includes the mass of its load.
        mass = max(bodies.mass[row], displaced if bodies.constrained[row] else 0.0)
        damper = 2.0 * _BOBBING * pools.drag[pool] * sqrt(spring * mass)
        load = plus(load, _waves(bodies, row, body, to_water.y, flow, spring, damper))
        add_load(bodies, row, tables.of[row], body, load)


@kernel
def add_water(pools: Pools, wet: WetParts, tables: Stiffnesses) -> None:
    bodies = pools.bodies
    for k in range(len(pools.rows)):
        pool = pools.rows[k]
        for i in range(bodies.awake_count):
            row = bodies.awake[i]
            if row != pool and bodies.collider[row] >= 0:
                origin = unrotate(bodies.rotation[pool], bodies.position[row] - bodies.position[pool])
                gap = abs(origin) - pools.size[pool] * 0.5
                if max(gap.x, gap.y, gap.z) < bodies.shape_table.colliders[bodies.collider[row]].radius:
                    _immerse(pools, wet, tables, pool, row, origin)
