"""One adapter for each engine. Each runs in its engine's own environment, which has NumPy and no more.

An adapter module has a class `Engine(job, threads)` with `step()`, `states()` and `close()`. `states` gives
a row for each dynamic body: position, quaternion, velocity and angular velocity.
"""

from __future__ import annotations

from typing import Any, NamedTuple


class Body(NamedTuple):
    """A body as the peers are given it."""

    collider: dict[str, Any]  # as in a level, with its material filled in. A "compound" has boxes as `parts`
    mass: float  # 0 if it is static
    position: tuple[float, ...]
    quaternion: tuple[float, ...]
    velocity: tuple[float, ...]
    spin: tuple[float, ...]
    fast: bool  # a user would ask for continuous collision


class Pivot(NamedTuple):
    """A ball joint between two bodies, by their numbers, with its anchor in each one's frame."""

    a: int
    b: int
    anchor: tuple[float, ...]
    in_a: tuple[float, ...]
    in_b: tuple[float, ...]
    swing: float | None  # rad by which the bodies' own z axes may part


class Job(NamedTuple):
    level: str
    bodies: list[Body]
    pivots: list[Pivot]
    gravity: tuple[float, ...]
    sleep: bool
    ticks: int
    every: int  # ticks between rows of the trace


class BindingLimitError(Exception):
    """The engine's Python binding cannot hold this job."""


DT = 1 / 60


def halves(collider: dict[str, Any]) -> tuple[float, ...]:
    """Half a box's sides, or a round shape's radius after half its straight length."""
    kind = collider["shape"]
    if kind == "box":
        return tuple(side / 2 for side in collider["size"])
    if kind == "sphere":
        return (collider["radius"],)
    return collider["height"] / 2 - (collider["radius"] if kind == "capsule" else 0), collider["radius"]
