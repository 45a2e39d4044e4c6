"""The accuracy cases. Each has an answer from mechanics, and its judge gives the distance from it.

The two sides of every contact have the same material, so the engines' ways of mixing them play no part.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy.spatial.transform import Rotation

from .engines import DT
from .level_data import GRAVITY, Data, cuboid, fixture, floor, level_of, mover, pivot, shape, sheet
from .trials import Trace, Trial

_PER_SI = {"%": 100, "mm": 1000, "mm/s": 1000, "rad/s": 1}


class Case(NamedTuple):
    make: Callable[[], Trial]
    limit: float  # an error that a player would hardly notice, in the unit
    unit: str

    def error(self, trial: Trial, trace: Trace) -> float:
        return abs(float(trial.judge(trace))) * _PER_SI[self.unit]


CASES: dict[str, Case] = {}


def case(limit: float, unit: str) -> Callable[[Callable[[], Trial]], None]:
    return lambda make: CASES.update({make.__name__: Case(make, limit, unit)})


def _awake(*entities: Data) -> Data:
    return level_of(entities, sleep=False)


def _weightless(*entities: Data) -> Data:
    return level_of(entities, sleep=False, gravity=(0, 0, 0))


def _on_a_ramp(collider: Data, height: float, degrees: float, turn: tuple[float, float]) -> Data:
    up = Rotation.from_euler("z", degrees, degrees=True).apply((0, 1, 0))
    ramp = fixture(cuboid(60, 2, 8, friction=collider["friction"]), -up, (0, 0, degrees))
    return _awake(ramp, mover(collider, up * height, (*turn, degrees)))


def _travel(trace: Trace) -> float:
    return norm(trace.position[-1] - trace.position[0], axis=1).max()


@case(10, "mm")
def throw() -> Trial:
    """A thrown ball, off its parabola after 3 s"""
    start = np.array([6, 14, 2])
    end = 3 * start - (0, GRAVITY * 9 / 2, 0)
    ball = mover(shape("sphere", radius=0.2), velocity=start)
    return Trial(_awake(ball), 3, lambda trace: norm(trace.position[-1, 0] - end))


@case(1, "%")
def tumble() -> Trial:
    """A tumbling book: change of angular momentum in 20 s"""
    size = np.array([0.24, 0.04, 0.16])

    def change(trace: Trace) -> float:
        turn, moments = Rotation.from_quat(trace.rotation[:, 0]), np.sum(size**2) - size**2
        momentum = turn.apply(moments * turn.apply(trace.spin[:, 0], inverse=True))
        return norm(momentum - momentum[0], axis=1).max() / norm(momentum[0])

    return Trial(_weightless(mover(cuboid(*size), angular_velocity=(1, 2, 9))), 20, change)


@case(2, "%")
def skid() -> Trial:
    """A crate's stopping distance, against v² / 2μg"""
    crate = mover(cuboid(0.8, 0.4, 0.8, friction=0.35), (0, 0.2, 0), velocity=(4.8, 0, 3.6))
    distance = 6**2 / (2 * 0.35 * GRAVITY)
    return Trial(_awake(floor(30, friction=0.35), crate), 3, lambda trace: _travel(trace) / distance - 1)


@case(2, "mm")
def creep() -> Trial:
    """A crate held by friction on a 25° ramp: its travel in 20 s"""
    return Trial(_on_a_ramp(cuboid(0.8, 0.4, 0.8, friction=0.55), 0.2, 25, (0, 20)), 20, _travel)


@case(2, "%")
def log() -> Trial:
    """A log rolling down 4°: its speed, against ⅔ g t sin θ"""
    level = _on_a_ramp(shape("cylinder", radius=0.3, height=1.5, friction=0.7), 0.3, 4, (90, 0))
    speed = 2 / 3 * GRAVITY * 4 * np.sin(np.radians(4))
    return Trial(level, 4, lambda trace: norm(trace.velocity[-1, 0]) / speed - 1)


@case(2, "%")
def bowling() -> Trial:
    """A ball bowled with no spin: its speed after 4 s, against 5/7"""
    ball = mover(shape("sphere", radius=0.11), (-15, 0.11, 0), velocity=(8, 0, 0))
    return Trial(_awake(floor(50), ball), 4, lambda trace: trace.velocity[-1, 0, 0] / (8 * 5 / 7) - 1)


@case(2, "%")
def rebound() -> Trial:
    """A ball's rebound, against e² of its drop"""
    ball = mover(shape("sphere", radius=0.15, restitution=0.75), (0, 3.15, 0))

    def shortfall(trace: Trace) -> float:
        return (trace.position[60:, 0, 1].max() - 0.15) / (3 * 0.75**2) - 1

    return Trial(_awake(floor(10, restitution=0.75), ball), 1.8, shortfall)


@case(0.1, "rad/s")
def flat_drop() -> Trial:
    """A bouncy box dropped flat: the spin that it gains"""
    box = mover(cuboid(0.7, 0.4, 0.5, restitution=0.8), (0, 1.4, 0))
    return Trial(_awake(floor(10, restitution=0.8), box), 1, lambda trace: norm(trace.spin[-1, 0]))


@case(2, "%")
def cradle() -> Trial:
    """A blow through a row of elastic balls: the last one's speed"""
    ball = shape("sphere", radius=0.25, restitution=1.0, friction=0.0)
    row = [mover(ball, (0.502 * i, 0, 0)) for i in range(4)]
    level = _weightless(mover(ball, (-1.5, 0, 0), velocity=(3, 0, 0)), *row)
    return Trial(level, 1, lambda trace: trace.velocity[-1, -1, 0] / 3 - 1)


def _column(count: int, side: float) -> Trial:
    rng, cube = np.random.default_rng(4), cuboid(side, side, side)
    places = (
        rng.uniform(-0.03, 0.03, (count, 3)) * (1, 0, 1) + np.outer(np.arange(count) + 0.5, (0, 1, 0))
    ) * side
    level = _awake(floor(40 * side), *(mover(cube, at, (0, rng.uniform(-10, 10), 0)) for at in places))
    return Trial(level, 15, lambda trace: _travel(trace) / side)


@case(10, "%")
def column() -> Trial:
    """An untidy column of 16 crates: the most that one moves, of its side"""
    return _column(16, 0.8)


@case(10, "%")
def dice() -> Trial:
    """The same for five dice of 16 mm"""
    return _column(5, 0.016)


@case(10, "mm")
def anvil() -> Trial:
    """A block on one 200 times lighter: how far it sinks"""
    carton = mover(cuboid(0.6, 0.6, 0.6, density=40), (0, 0.3, 0))
    return Trial(
        _awake(floor(10), carton, mover(cuboid(0.6, 0.6, 0.6, density=8000), (0, 0.9, 0))), 6, _travel
    )


@case(0, "%")
def pane() -> Trial:
    """Pellets at 50 to 400 m/s that pass through a 2 cm wall"""
    pellet, speeds = shape("sphere", radius=0.03), np.linspace(50, 400, 10)
    pellets = [mover(pellet, (-5, i - 5, 0), velocity=(speed, 0, 0)) for i, speed in enumerate(speeds)]
    level = _weightless(fixture(cuboid(0.02, 20, 20)), *pellets)
    return Trial(level, 0.5, lambda trace: np.mean(trace.position[-1, :, 0] > 0))


@case(0, "%")
def duel() -> Trial:
    """Pairs of pellets, fired at each other, that pass through"""
    pellet, speeds = shape("sphere", radius=0.06), np.linspace(30, 150, 10)
    pellets = [
        mover(pellet, (3.3 * side, i, 0), velocity=(-side * speed, 0, 0))
        for i, speed in enumerate(speeds)
        for side in (-1, 1)
    ]
    return Trial(
        _weightless(*pellets), 0.5, lambda t: np.mean(t.position[-1, ::2, 0] > t.position[-1, 1::2, 0])
    )


@case(1, "mm/s")
def graze() -> Trial:
    """Balls that clear a block by 4 mm: their change of velocity"""
    ball = shape("sphere", radius=0.2)
    balls = [mover(ball, (-3 - 0.03 * i, 0.704, i - 4), velocity=(14, 0, 0)) for i in range(8)]
    level = _weightless(fixture(cuboid(1, 1, 12)), *balls)
    return Trial(level, 0.6, lambda trace: norm(trace.velocity[-1] - trace.velocity[0], axis=1).max())


def _glide(*ground: Data) -> Trial:
    puck = mover(cuboid(0.6, 0.3, 0.6, friction=0.0), (-9, 0.15, -2), (0, 15, 0), velocity=(6, 0, 1.3))
    return Trial(_awake(*ground, puck), 3, lambda trace: np.abs(trace.velocity[10:, 0, 1]).max())


@case(20, "mm/s")
def tiles() -> Trial:
    """A crate gliding over flush tiles: its fastest hop"""
    tile = cuboid(0.8, 0.4, 0.8, friction=0.0)
    return _glide(*(fixture(tile, (0.8 * x - 12, -0.2, 0.8 * z - 4)) for x, z in np.ndindex(30, 11)))


@case(20, "mm/s")
def triangles() -> Trial:
    """The same over a flat mesh"""
    return _glide(fixture(sheet(30, 24, lambda x, z: 0, friction=0.0)))


@case(2, "%")
def swing() -> Trial:
    """A pendulum let go from level: the energy that it loses in 10 s"""
    bob = mover(shape("sphere", radius=0.2), (1.5, 0, 0)) | {"name": "bob"}

    def lost(trace: Trace) -> float:
        kinetic = (np.sum(trace.velocity[-1] ** 2) + 0.4 * 0.2**2 * np.sum(trace.spin[-1] ** 2)) / 2
        return (kinetic + GRAVITY * trace.position[-1, 0, 1]) / (GRAVITY * 1.5)

    return Trial(_awake(bob, pivot(None, "bob", (0, 0, 0))), 10, lost)


@case(2, "%")
def crane() -> Trial:
    """A swinging chain with a load 100 times a link: its stretch"""
    link, count = shape("sphere", radius=0.1), 8
    places = np.outer(np.arange(count) + 0.5, (0.4, -0.3, 0))
    colliders = [link] * (count - 1) + [link | {"density": 100_000}]
    links = [mover(colliders[i], at) | {"name": f"link_{i}"} for i, at in enumerate(places)]
    joints = [
        pivot(f"link_{i - 1}" if i else None, f"link_{i}", at - places[0]) for i, at in enumerate(places)
    ]

    def stretch(trace: Trace) -> float:
        return max(norm(trace.position[:, -1], axis=1).max() / norm(places[-1]) - 1, 0)

    return Trial(_awake(*links, *joints), 6, stretch)


@case(3, "%")
def gyroscope() -> Trial:
    """A wheel on a pivot: its precession, against m g l / I ω"""
    radius, arm, spin = 0.4, 0.15, 45.0
    rate = GRAVITY * arm / (radius**2 / 2 * spin)
    wheel = mover(
        shape("cylinder", radius=radius, height=0.08),
        (arm, 0, 0),
        (0, 0, -90),
        velocity=(0, 0, -rate * arm),
        angular_velocity=(spin, rate, 0),
    )

    def off(trace: Trace) -> float:
        x, _, z = trace.position[:, 0].T
        return np.unwrap(np.arctan2(-z, x))[-1] / (rate * DT * (len(x) - 1)) - 1

    return Trial(_awake(wheel | {"name": "wheel"}, pivot(None, "wheel", (0, 0, 0))), 8, off)
