"""The scenes that are timed. Each loads another part of an engine, and judges whether its run was sound.

All surfaces have the same friction, so the engines' different ways of mixing it play no part.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import norm

from .level_data import Data, cuboid, fixture, floor, level_of, mover, pivot, shape, sheet, stone
from .trials import Trace, Trial

TOYS = (
    cuboid(0.9, 0.5, 0.7),
    shape("sphere", radius=0.4),
    shape("capsule", radius=0.3, height=1.2),
    cuboid(0.6, 0.6, 0.6),
)


def grid(counts: tuple[int, int, int], gap: float, lowest: float) -> np.ndarray:
    """Points around the y axis, a layer at a time, from a given height."""
    x, y, z = counts
    cells = np.array([(i, j, k) for j, k, i in np.ndindex(y, z, x)])
    return (cells - ((x - 1) / 2, 0, (z - 1) / 2)) * gap + (0, lowest, 0)


def poured(colliders: tuple[Any, ...], counts: tuple[int, int, int], seconds: float) -> Trial:
    """Bodies that fall, turned at random, into a pit that just holds them."""
    rng, spots = np.random.default_rng(1), grid(counts, 1.4, 1.0)
    half = 0.7 * max(counts[0], counts[2]) + 0.5
    walls = [
        fixture(cuboid(2, 80, 2 * half + 4), (x * (half + 1), 40, z * (half + 1)), (0, 90 * z, 0))
        for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    bodies = [
        mover(collider, at + rng.uniform(-0.05, 0.05, 3), rng.uniform(0, 360, 3))
        for collider, at in zip(itertools.cycle(colliders), spots)
    ]

    def in_the_pit(trace: Trace) -> bool:
        end = trace.position[-1]
        fallen = end[:, 1].mean() < 0.6 * spots[:, 1].mean()
        return fallen and end[:, 1].min() > 0.1 and np.abs(end[:, ::2]).max() < half

    return Trial(level_of([floor(2 * half + 4), *walls, *bodies], sleep=False), seconds, in_the_pit)


def _stands(trace: Trace) -> bool:
    return norm(trace.position[-1] - trace.position[0], axis=1).max() < 0.2


def toybox() -> Trial:
    """72 mixed bodies: the fixed cost of a tick"""
    return poured(TOYS, (3, 8, 3), 6)


def silo() -> Trial:
    """2,940 boxes, balls and capsules, poured: changing contacts"""
    return poured(TOYS, (14, 15, 14), 3.5)


def barrels() -> Trial:
    """600 cylinders, poured: curved sides and rims"""
    return poured((shape("cylinder", radius=0.35, height=0.9),), (10, 6, 10), 3)


def jacks() -> Trial:
    """500 compounds of five boxes, poured: child shapes that interlock"""
    arms = [cuboid(0.2, 0.2, 0.4, position=(0, 0, z)) for z in (-0.3, 0.3)]
    arms += [cuboid(0.2, 0.4, 0.2, position=(0, y, 0)) for y in (-0.3, 0.3)]
    return poured(([cuboid(1, 0.2, 0.2, position=(0, 0, 0)), *arms],), (10, 5, 10), 3)


def masts() -> Trial:
    """16 compounds of 24 boxes in a row, felled on a mesh of 20,000 triangles"""

    def height(x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return 0.3 * np.sin(0.5 * x) * np.cos(0.3 * z)

    mast = [cuboid(0.8, 1.5, 0.8, position=(0, 1.5 * (k - 11.5), 0)) for k in range(24)]
    masts = [mover(mast, (0, 19, 4 * k - 30), (0, 0, (-1) ** k * (15 + k))) for k in range(16)]

    def felled(trace: Trace) -> bool:
        return trace.position[-1, :, 1].min() > 0 and trace.position[-1, :, 1].max() < 3

    return Trial(level_of([fixture(sheet(100, 100, height)), *masts], sleep=False), 6, felled)


def hail() -> Trial:
    """400 bouncy bodies at 150 m/s in a closed room: continuous collision"""
    rng, bouncy = np.random.default_rng(4), {"restitution": 0.95}
    walls = [
        fixture(cuboid(*np.where(axis, 1, 82), **bouncy), side * 40.5 * axis)
        for axis in np.eye(3)
        for side in (-1, 1)
    ]
    kinds = itertools.cycle([shape("sphere", radius=0.4, **bouncy), cuboid(0.8, 0.6, 0.7, **bouncy)])
    ways = rng.standard_normal((400, 3))
    stones = [
        mover(next(kinds), at, rng.uniform(0, 360, 3), velocity=150 * way / norm(way))
        for at, way in zip(grid((10, 4, 10), 7, -10), ways, strict=True)
    ]
    return Trial(
        level_of([*walls, *stones], sleep=False), 2, lambda trace: np.abs(trace.position[-1]).max() < 40
    )


def serpents() -> Trial:
    """90 chains of 8 links with swing limits, dropped in a pile: mechanisms in contact"""
    rng, link, entities, pairs = np.random.default_rng(5), cuboid(0.2, 0.2, 0.4), [floor(60)], []
    for head in grid((9, 5, 2), 1, 1) * (0.5, 0.8, 2.2) + rng.uniform(-0.1, 0.1, (90, 3)) * (1, 1, 0):
        head[1] += 0.4 * (head[2] > 0)
        for i in range(8):
            pairs += [(len(entities) - 1, len(entities))] * (i > 0)
            entities.append(mover(link, np.add(head, (0, 0, 0.5 * i))))
    return _linked(entities, pairs, 4, axis=(0, 0, 1), swing_limit=40)


def cabins() -> Trial:
    """100 stacks of 20 crossed beams, awake: resting contacts"""
    beam = cuboid(3, 0.5, 0.5)
    beams = [
        mover(beam, np.add(site, (side * odd, layer / 2, side * (1 - odd))), (0, 90 * odd, 0))
        for site in grid((10, 1, 10), 5, 0.25)
        for layer, odd in enumerate([0, 1] * 5)
        for side in (-1, 1)
    ]
    return Trial(level_of([floor(60), *beams], sleep=False), 2.5, _stands)


def keep() -> Trial:
    """A round tower of 1,440 bricks, awake: one large island"""
    brick, around, radius = cuboid(1.6, 0.6, 1), 60, 17
    angles = [(course, 2 * np.pi * (i + course / 2) / around) for course, i in np.ndindex(24, around)]
    bricks = [
        mover(brick, (radius * np.sin(a), 0.3 + 0.6 * course, radius * np.cos(a)), (0, np.degrees(a), 0))
        for course, a in angles
    ]
    return Trial(level_of([floor(50), *bricks], sleep=False), 2.5, _stands)


def debris() -> Trial:
    """8,000 slabs tumbling in space: integration and bounds"""
    rng, slab, drift = np.random.default_rng(2), cuboid(1.2, 0.3, 0.7), np.array([1.0, -1.5, 0.5])
    slabs = [
        mover(slab, at, rng.uniform(0, 360, 3), velocity=drift, angular_velocity=rng.normal(0, 2, 3))
        for at in grid((20, 20, 20), 2.8, 0)
    ]

    def drifted(trace: Trace) -> bool:
        return norm(trace.position[-1] - trace.position[0] - 2 * drift, axis=1).max() < 0.4

    return Trial(level_of(slabs, gravity=(0, 0, 0), sleep=False), 2, drifted)


def _linked(entities: list[Data], pairs: list[tuple[int, int]], seconds: float, **limits: Any) -> Trial:
    """Ball joints midway between pairs of entities. A run is sound if no pair ends 50% farther apart."""
    places = np.array([entity["transform"]["position"] for entity in entities])
    named = [entity | {"name": f"link_{i}"} for i, entity in enumerate(entities)]
    joints = [pivot(f"link_{a}", f"link_{b}", (places[a] + places[b]) / 2, **limits) for a, b in pairs]
    moves, (a, b) = np.array(["rigid_body" in entity for entity in entities]), np.transpose(pairs)

    def holds(trace: Trace) -> bool:
        end = places.copy()
        end[moves] = trace.position[-1]
        return (norm(end[a] - end[b], axis=1) / norm(places[a] - places[b], axis=1)).max() < 1.5

    return Trial(level_of(named + joints, sleep=False), seconds, holds)


def chains() -> Trial:
    """80 swinging chains of 12 links: many small jointed islands"""
    link, hook, entities, pairs = shape("capsule", radius=0.1, height=0.4), cuboid(0.1, 0.1, 0.1), [], []
    for chain, i in np.ndindex(80, 13):
        slope = np.radians(10 + chain)
        at = (0.6 * i * np.sin(slope), -0.6 * i * np.cos(slope), 1.5 * chain)
        pairs += [(len(entities) - 1, len(entities))] * (i > 0)
        entities.append(mover(link, at, (0, 0, 10 + chain)) if i else fixture(hook, at))
    return _linked(entities, pairs, 4)


def hammock() -> Trial:
    """1,200 beads and 2,390 joints, hung by two edges: one jointed island"""
    bead, rows, columns = shape("sphere", radius=0.2), 42, 30
    arc = np.linspace(-0.9, 0.9, rows)
    entities = [
        (mover if 0 < row < rows - 1 else fixture)(bead, (14 * np.sin(a), -14 * np.cos(a), 0.6 * column))
        for (row, a), column in itertools.product(enumerate(arc), range(columns))
    ]
    for entity in entities[columns:-columns]:
        entity["rigid_body"]["velocity"] = (1.5, 0, 0.5)
    along = [(i, i + columns) for i in range((rows - 1) * columns)]
    across = [(i, i + 1) for i in range(columns, (rows - 1) * columns) if (i + 1) % columns]
    return _linked(entities, along + across, 3)


def scree() -> Trial:
    """900 convex stones on a mesh of 28,800 triangles"""
    rng = np.random.default_rng(3)

    def height(x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return 0.004 * (x * x + z * z) + 0.6 * np.cos(0.7 * x + np.sin(0.5 * z))

    stones = itertools.cycle([stone(rng, rng.uniform(0.35, 0.7, 3), 16) for _ in range(12)])
    spots = [(x, y + height(x, z), z) for x, y, z in grid((15, 4, 15), 1.9, 2)]
    bodies = [mover(next(stones), at, rng.uniform(0, 360, 3)) for at in spots]

    def on_the_ground(trace: Trace) -> bool:
        x, y, z = trace.position[-1].T
        return np.min(y - height(x, z)) > 0 and np.mean(y - height(x, z)) < 2

    return Trial(level_of([fixture(sheet(120, 96, height)), *bodies], sleep=False), 3.5, on_the_ground)


def depot() -> Trial:
    """6,400 crates that fall asleep, and 12 rolling balls: a quiet level"""
    crate, ball = cuboid(1, 0.8, 1.2), shape("sphere", radius=0.4)
    crates = [mover(crate, at) for at in grid((80, 1, 80), 2, 0.4)]
    balls = [mover(ball, (-50, 0.4, 85 + i), velocity=(5, 0, 0)) for i in range(12)]

    def quiet(trace: Trace) -> bool:
        moved = norm(trace.position[-1] - trace.position[0], axis=1)
        return moved[: len(crates)].max() < 0.05 and moved[len(crates) :].min() > 10

    return Trial(level_of([floor(200), *crates, *balls]), 15, quiet)


SCENES: dict[str, Callable[[], Trial]] = {
    scene.__name__: scene
    for scene in (
        toybox,
        cabins,
        keep,
        silo,
        barrels,
        jacks,
        scree,
        masts,
        hail,
        chains,
        serpents,
        hammock,
        debris,
        depot,
    )
}
