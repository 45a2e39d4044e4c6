"""The parts of an expectation: something to read from the world, and what it must be."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...ecs import Entity, Event, RigidBody, World
from ...geometry.values.validation import is_number
from ...kernels.vectors import cross, length, vec
from ...levels.schema.expect import BOUNDS
from ...levels.yaml.problems import describe, suggest
from ...levels.yaml.typed import as_flag, as_number
from ...systems import totals

_EQUAL = 1e-9  # how near a bare number must be: it allows for rounding and for nothing else
_REST = 0.05  # m/s and rad/s
_COMPARE: dict[str, Any] = dict(
    zip(BOUNDS, (operator.gt, operator.lt, operator.ge, operator.le), strict=True)
)


@dataclass(frozen=True)
class Condition:
    wanted: str
    """As in "speed above 1"."""
    read: Callable[[], Any]
    accepts: Callable[[Any], bool]
    watch: Callable[[], object] | None = None
    """For one that depends on the past: to be called for every tick that it covers."""
    show: Callable[[Any], str] = lambda value: shown(value)


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    return f"{value:.10g}" if isinstance(value, float) else describe(value)


def _numbers(value: Any) -> list[float] | None:
    items = value if isinstance(value, list) else [value]
    return items if items and all(map(is_number, items)) else None


def _distance(a: Any, b: Any) -> float:
    ours, theirs = _numbers(a), _numbers(b)
    if ours is None or theirs is None or len(ours) != len(theirs):
        return math.inf
    return math.dist(ours, theirs)


def _typed_like(given: Any, sample: Any) -> Any:
    """With a quoted number or truth value read as one, where that is what belongs."""
    if isinstance(given, dict):
        return {key: _typed_like(value, 0) for key, value in given.items()}
    if isinstance(sample, bool):
        return as_flag(given)
    if _numbers(sample) is None:
        return given
    return [*map(as_number, given)] if isinstance(given, list) else as_number(given)


def requirement(given: Any, sample: Any) -> tuple[str, Callable[[Any], bool]]:
    """Words and a test for what a level asks of a value like `sample`. Raises ValueError."""
    given = _typed_like(given, sample)
    if not isinstance(given, dict):
        if _numbers(given):
            _check_like(given, sample)
            return shown(given), lambda value: _distance(value, given) <= _EQUAL
        if None not in (given, sample) and type(given) is not type(sample):
            raise ValueError(f"this is a value like {shown(sample)}, so it cannot be {describe(given)}")
        return shown(given), lambda value: value == given
    keys = (*BOUNDS, "near", "within")
    if not given:
        raise ValueError(f"say what it must be, with {', '.join(keys[:-1])}")
    for key, value in given.items():
        if key not in keys:
            raise ValueError(f"unknown key {describe(key)}; {suggest(key, keys)}")
        if not (_numbers(value) if key == "near" else is_number(value)):
            raise ValueError(f"{key} must be a number, not {describe(value)}")
        if key != "within":
            _check_like(value, sample)
    if ("near" in given) != ("within" in given) or given.get("within", 0) < 0:
        raise ValueError("`near` and `within` go together, as in {near: 2, within: 0.1}")
    bounds = {key: value for key, value in given.items() if key in BOUNDS}

    def accepts(value: Any) -> bool:
        if "near" in given and not _distance(value, given["near"]) <= given["within"]:
            return False
        return all(is_number(value) and _COMPARE[key](value, bound) for key, bound in bounds.items())

    words = [f"{key.replace('_', ' ')} {shown(bound)}" for key, bound in bounds.items()]
    if "near" in given:
        words.append(f"within {shown(given['within'])} of {shown(given['near'])}")
    return " and ".join(words), accepts


def _check_like(given: Any, sample: Any) -> None:
    if sample is not None and (_distance(given, sample) == math.inf or np.ndim(given) != np.ndim(sample)):
        hint = "; use `near` and `within`, or one part of it, as in velocity.y" * isinstance(sample, list)
        raise ValueError(f"this is a value like {shown(sample)}, which {shown(given)} cannot bound{hint}")


def at_rest(entity: Entity, wanted: bool) -> Condition:
    def read() -> list[float] | None:
        if not entity.alive or (body := entity.get(RigidBody)) is None:
            return None
        return [float(length(vec(body.velocity))), float(length(vec(body.angular_velocity)))]

    return Condition(
        "at rest" if wanted else "moving",
        read,
        lambda speeds: speeds is not None and (max(speeds) < _REST) == wanted,
        show=lambda speeds: "{:.4g} m/s and {:.4g} rad/s".format(*speeds) if speeds else "nothing",
    )


def events_seen(world: World, kind: type[Event], entities: list[Entity], count: Any) -> Condition:
    seen = 0

    def watch() -> None:
        nonlocal seen
        if kind in world.storage.event_queue.published:
            events = world.events(kind)
            for entity in entities:
                events = events.involving(entity)
            seen += len(events)

    words, accepts = requirement(count, 0)
    between = " of " + " and ".join(str(entity.name) for entity in entities) if entities else ""
    return Condition(f"{words} {kind.ecs_level_key}{between}", lambda: seen, accepts, watch)


def conserved(world: World, quantity: str, within: float) -> Condition:
    """The change counts against the most that was ever in play, since the total itself may be 0."""
    start: Any = None
    now: Any = None
    scale = 0.0

    def watch() -> None:
        nonlocal start, now, scale
        now, in_play = _total(world, quantity)
        start = now if start is None else start
        scale = max(scale, in_play, _distance(start, np.zeros(np.shape(start)).tolist()))

    def read() -> float:
        return _distance(now, start) / scale if scale else 0.0

    def show(change: float) -> str:
        return f"a change of {100 * change:.3g}%, from {shown(start)} to {shown(now)}"

    wanted = f"{quantity} conserved within {100 * within:g}%"
    return Condition(wanted, read, lambda change: change <= within, watch, show)


def _total(world: World, quantity: str) -> tuple[Any, float]:
    """The total, and the sum of the sizes of its moving parts."""
    sums = totals(world)
    if quantity == "energy":
        return sums.energy, sums.kinetic_energy
    bodies = world.query(RigidBody)
    body = bodies.where(np.asarray(bodies[RigidBody].kind) == "dynamic")[RigidBody]
    momentum = vec(body.momentum)
    if quantity == "momentum":
        return sums.momentum.tolist(), math.fsum(length(momentum))
    orbit = length(cross(vec(body.world_center), momentum))
    return sums.angular_momentum.tolist(), math.fsum(orbit + length(vec(body.angular_momentum)))
