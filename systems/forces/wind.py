"""Wind, and the drag and lift of air."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...ecs import App, Plugin, Stage, Vec3, World, field
from ...geometry.values.validation import FASTEST, Floats, numbers
from ...kernels import (
    WIDTH,
    Column,
    Tables,
    allocate,
    formula,
    inline,
    kernel,
    lane_bits,
    local,
    maximum,
    select,
)
from ...kernels.thread_pool import WorkRange, claim_work, start_work
from ...kernels.vectors import ZERO, Vec, cross, dot, length, matrix, rotate, unrotate, vec
from ..state.bodies import ASLEEP, DISTURBED, batches, eight
from ..state.pairs import Pairs, next_edge
from ..state.simulation import MANY_BODIES, simulation, simulation_of
from .drag import (
    LocalMotion,
    WetPart,
    WetParts,
    add_load,
    drag,
    drag_coefficient,
    load_on,
    local_motion,
    no_load,
    plainly_swept,
    plus,
    swept,
)
from .gusts import Air, Stream, gust_waves, wind_and_gust
from .implicit_drag import Stiffnesses, find_drag_factors, stiffnesses, takes_one_step
from .influence import Influence

_LIFT = 3 / 8  # ½ A r / V of a ball, so that its lift coefficient is `magnus` times r ω / u
_SLEEPER_STRIDE = 8  # ticks between looks at one sleeper; a gust takes far longer to rise
_FELT = 0.04  # m/s²: a weaker push does not get a body up to waking speed before it would sleep again
_CAUTION = 0.5  # the share of a sleeper's estimated hold that the wind may take up


class Wind(Influence):
    """Moving air. Winds add. A world with no wind is a vacuum, and one with any has air everywhere."""

    velocity: Vec3 = field((0.0, 0.0, 0.0), at_least=-FASTEST, at_most=FASTEST, doc="In world space, in m/s.")
    size: Vec3 | None = field(
        None, above=0, doc="Of the box at the entity's transform where it blows; everywhere."
    )
    gust: float = field(0.0, at_least=0, at_most=FASTEST, doc="The most that gusts add or take away, in m/s.")
    gust_period: float = field(4.0, at_least=1e-3, doc="The usual time from one gust to the next, in s.")
    seed: int = field(0, doc="Chooses the gusts, together with the world's seed.")


class WindPlugin(Plugin):
    def build(self, app: App) -> None:
        Wind._install(app)
        WetParts.prepare_for(app, Wind)
        app.add_system(Stage.COLLISION, wake_by_gusts, when=Wind)
        app.add_system(Stage.DRAG, wind, when=Wind, last=True)
        app.use_kernels(add_wind, find_drag_factors, when=Wind)
        app.use_kernels(find_gusted, when=lambda world: world.storage.columns(Wind)["gust"].any())
        app.use_kernels(sample_wind, when=lambda _: False)  # no tick needs it, but drawing may


class Weather(Tables):
    air: Air
    wet: WetParts
    stiffnesses: Stiffnesses
    pairs: Pairs
    points: Column[Vec]  # for `wind_at`, which overwrites them with velocities

    def __init__(self, world: World) -> None:
        sim = simulation_of(world)
        super().__init__(air=Air(bodies=sim.bodies), wet=world.storage.scratch(WetParts), pairs=sim.pairs)
        self._seen: tuple[float, ...] = ()
        self._gusty = False

    _content: tuple[object, ...] = ()

    def refresh(self, world: World) -> Weather:
        settings, store = world.settings, world.storage.store(Wind)
        if self._seen != (
            seen := (store.revision, world.storage.structure_version, settings.seed, settings.air_density)
        ):
            self._seen = seen
            rows = store.rows  # a restore or a spawn seldom changes the winds themselves
            content = (
                seen[2:],
                rows.tobytes(),
                *(store.columns[name][rows].tobytes() for name in Wind.ecs_public_fields),
            )
            if content != self._content:
                self._content = content
                self._pack(world)
        if self._gusty:
            self.air.time = world.time
        return self

    def _pack(self, world: World) -> None:
        settings, store, self._gusty = world.settings, world.storage.store(Wind), False
        self.air.streams, self.air.density = allocate(Stream, store.count), settings.air_density
        for index, row in enumerate(store.rows.tolist()):
            velocity, size, gust, period, seed = (
                store.columns[name][row].tolist() for name in Wind.ecs_public_fields
            )
            waves = gust_waves(vec(velocity), gust, period, (settings.seed, seed))
            self.air.streams[index] = row, velocity, size, gust > 0, waves
            self._gusty |= gust > 0


def wind_at(world: World, points: ArrayLike) -> Floats:
    """The velocity of the air now, gusts included, at one point or at an (n, 3) array of them."""
    shape = np.shape(points)
    if shape == (0, 3):
        return np.zeros(shape)
    wanted = (3,) if len(shape) == 1 else (None, 3)
    values = numbers("points", points, wanted, "a point or a list of [x, y, z] points")
    simulation_of(world).look()
    weather = world.storage.scratch(Weather).refresh(world)
    weather.points = values.reshape(-1, 3)
    sample_wind(weather)
    return values


def wind(world: World) -> None:
    """On each part, F = ½ ρ C_d A |u| u, at the centroid of the area A that it shows the flow u past it."""
    sim, weather = simulation(world), world.storage.scratch(Weather).refresh(world)
    weather.wet.refresh()
    if weather.stiffnesses is not (tables := stiffnesses(world)):
        weather.stiffnesses = tables
    sim.bodies.thread_pool.run(add_wind, weather, sim.bodies.awake_count > MANY_BODIES)


def wake_by_gusts(world: World) -> None:
    """Wake the sleepers that a gust might now slide, roll or tip."""
    weather = world.storage.scratch(Weather).refresh(world)
    if weather._gusty:
        sim = simulation_of(world)
        sim.look()
        weather.wet.refresh()
        if find_gusted(weather, world.tick % _SLEEPER_STRIDE, vec(world.settings.gravity)):
            sim.touch([], DISTURBED)


@kernel
def sample_wind(weather: Weather) -> None:
    for i in range(len(weather.points)):
        steady, gust = wind_and_gust(weather.air, weather.points[i])
        weather.points[i] = steady + gust


@formula
def _lift(body: LocalMotion, carried: float, velocity: Vec, reach: float) -> Vec:
    """F = m' ω × v. With `reach` = h / 2m it is the tick's mean, which turns v and keeps its length."""
    b = body.spin * carried
    lift = cross(b, velocity)
    return (lift + cross(b, lift) * reach) * (1.0 / (1.0 + dot(b, b) * (reach * reach)))


@inline
def _blow_on(weather: Weather, row: int) -> None:
    wet, air, bodies = weather.wet, weather.air, weather.air.bodies
    run, z = wet.runs[bodies.collider[row]], weather.stiffnesses.of[row]
    body, load, lift, lift_torque = local_motion(bodies, row), no_load(), ZERO, ZERO
    for index in range(run.first, run.end):
        part = wet.parts[index]
        steady, gust = wind_and_gust(air, bodies.position[row] + body.to_world * part.center)
        arm, flow = part.center - bodies.center[row], body.to_body * (steady + gust)
        drag_scale = 0.5 * air.density * drag_coefficient(wet, row, part)
        load = plus(load, drag(wet, part, body, arm, flow, drag_scale, bodies.dt))
        if wet.magnus[row] != 0.0:
            carried, mobility = (
                wet.magnus[row] * _LIFT * air.density * part.volume,
                bodies.dt * bodies.inverse_mass[row],
            )
            reach = select(takes_one_step(weather.stiffnesses, row), 0.5 * mobility, 0.0)
            force = _lift(body, carried, body.velocity + cross(body.spin, arm) - flow, reach)
            lift, lift_torque = lift + force, lift_torque + cross(arm, force)
            z.linear += abs(carried) * length(body.spin) * mobility
    z.air_drag, z.air = add_load(bodies, row, z, body, load)
    if wet.magnus[row] != 0.0:
        bodies.force[row] += body.to_world * lift
        bodies.body_torque[row] += lift_torque


@formula
def _are_plain(wet: WetParts, rows: Any) -> bool:
    collider = wet.bodies.collider[rows]
    plain = (collider >= 0) & wet.runs[maximum(collider, 0)].plain & (wet.magnus[rows] == 0.0)
    return lane_bits(plain) == (1 << WIDTH) - 1


@formula
def _only_part(wet: WetParts, rows: Any) -> WetPart:
    return wet.parts[wet.runs[wet.bodies.collider[rows]].first]


@formula
def _middle(wet: WetParts, rows: Any) -> Vec:
    return wet.bodies.position[rows] + matrix(wet.bodies.rotation[rows]) * _only_part(wet, rows).center


@formula
def _blow_on_eight(weather: Weather, rows: Any, wind: Vec) -> None:
    """`_blow_on` for bodies that need none of its loops and branches, as most do not."""
    wet, bodies = weather.wet, weather.air.bodies
    body, part, z = local_motion(bodies, rows), _only_part(wet, rows), weather.stiffnesses.of[rows]
    arm, drag_scale = (
        part.center - bodies.center[rows],
        0.5 * weather.air.density * drag_coefficient(wet, rows, part),
    )
    past = body.to_body * wind - body.velocity - cross(body.spin, arm)
    load = load_on(part, body, arm, past, plainly_swept(part, past), drag_scale, bodies.dt)
    z.air_drag, z.air = add_load(bodies, rows, z, body, load)


@kernel
def add_wind(weather: Weather, worker: int) -> None:
    work, bodies = local(WorkRange), weather.air.bodies
    start_work(work, worker)
    while claim_work(bodies.thread_pool, work, batches(bodies.awake_count), 8):
        for batch in range(work.start, work.stop):
            rows = eight(bodies.awake, batch)
            if _are_plain(weather.wet, rows):
                steady, gust = wind_and_gust(weather.air, _middle(weather.wet, rows))
                _blow_on_eight(weather, rows, steady + gust)
                continue
            for i in range(batch * WIDTH, min((batch + 1) * WIDTH, bodies.awake_count)):
                if bodies.collider[bodies.awake[i]] >= 0:
                    _blow_on(weather, bodies.awake[i])


@inline
def _hold(pairs: Pairs, row: int, weight: float) -> float:
    """The force in N that a sleeper's contacts resist before it slides, tips or rolls: a low estimate."""
    collider = pairs.bodies.shape_table.colliders[pairs.bodies.collider[row]]
    friction, rolling, heaviest, points = 1.0, 0.0, weight, 0
    edge = pairs.bodies.state[row].first_edge
    while edge:
        index = pairs.pairs[edge >> 1].first
        for _ in range(pairs.pairs[edge >> 1].used):
            contact, push = pairs.contacts[index], 0.0
            for k in range(contact.count):
                push += contact.normal_impulses[k]
            if push > 0.0:
                friction, rolling = min(friction, contact.friction), max(rolling, contact.rolling)
                heaviest, points = max(heaviest, push), points + contact.count
            index = contact.next
        edge = next_edge(pairs, edge)
    if points == 0 or weight == 0.0:
        return 0.0
    # The foot of a pile n bodies high tips n times as easily as one alone.
    footing = 0.5 * min(collider.thickness, collider.radius) * (weight / heaviest) if points >= 3 else rolling
    return weight * min(friction, footing / length(collider.half))


@kernel
def find_gusted(weather: Weather, first: int, gravity: Vec) -> bool:
    wet, air, bodies, found = weather.wet, weather.air, weather.air.bodies, False
    for row in range(first, bodies.rows, _SLEEPER_STRIDE):
        # One with changes wakes anyway, and may no longer be the body that fell asleep.
        if (
            bodies.activity[row] != ASLEEP
            or bodies.changes[row]
            or not bodies.state[row].dynamic
            or bodies.collider[row] < 0
        ):
            continue
        run, rotation = wet.runs[bodies.collider[row]], bodies.rotation[row]
        push = change = 0.0
        for index in range(run.first, run.end):
            part = wet.parts[index]
            steady, gust = wind_and_gust(air, bodies.position[row] + rotate(rotation, part.center))
            drag_scale = 0.5 * air.density * drag_coefficient(wet, row, part)
            calm, now = unrotate(rotation, steady), unrotate(rotation, steady + gust)
            force = now * (drag_scale * swept(wet, part, now)[0])
            push += length(force)
            change += length(force - calm * (drag_scale * swept(wet, part, calm)[0]))
        weight = bodies.mass[row] * abs(bodies.gravity_scale[row]) * length(gravity)
        if change > _FELT * bodies.mass[row] and push > _CAUTION * _hold(weather.pairs, row, weight):
            bodies.changes[row] |= DISTURBED
            found = True
    return found
