"""What a sweep can measure at the end of a run, by dotted name."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ecs import App, Entity, RigidBody, Transform
from ...ecs.fields.declaration import Declared
from ...kernels.vectors import length, vec
from ...levels.schema.validators import list_index
from ...levels.yaml.problems import describe, suggest
from ...systems import Totals, totals
from .outcome import result_of

_OF_THE_RUN = ("time_to_win", "time_to_lose", "time", "tick", "energy", *Totals.__annotations__)
# `ball.position` stands for `ball.transform.position`, and so on.
_SHORT = {"position": Transform, "rotation": Transform, "velocity": RigidBody, "angular_velocity": RigidBody}


class Measures:
    """Made before a run, to which it is an observer. Raises ValueError for a name that means nothing."""

    def __init__(self, app: App, names: tuple[str, ...]) -> None:
        self._world = app.world
        self._times: dict[str | None, float] = {}  # when each outcome was first seen
        self._readers = {name: self._reader(app, name) for name in names}

    def __call__(self, app: App) -> None:
        self._times.setdefault(result_of(app.world), app.world.time)

    def values(self) -> dict[str, Any]:
        """Plain values. That of an entity which has gone is None."""
        return {name: read() for name, read in self._readers.items()}

    def _reader(self, app: App, name: str) -> Callable[[], Any]:
        try:
            read, steps = self._start(app, name)
            _plain(read(), steps)
        except ValueError as error:
            raise ValueError(f"measure {name}: {error}") from None
        return lambda: _plain(read(), steps)

    def _start(self, app: App, name: str) -> tuple[Callable[[], Any], list[str]]:
        """A function for what the first words of the name stand for, and the words that are left."""
        world, words = app.world, name.split(".")
        for count in range(len(words) - 1, 0, -1):  # an entity's name may have dots in it
            if ".".join(words[:count]) in world:
                return _of_entity(app, world[".".join(words[:count])], words[count:])
        if words[0] in _OF_THE_RUN:
            return lambda: self._of_run(words[0]), words[1:]
        resources = {
            kind.ecs_key: kind for kind in world.storage.resources if not kind.ecs_key.startswith("_")
        }
        if words[0] in resources:
            return lambda: world.resource(resources[words[0]]), words[1:]
        if name in world:
            raise ValueError(f"say what to measure of it, as in {name}.position.y")
        names = [*_OF_THE_RUN, *filter(None, world.query().names), *resources]
        raise ValueError(
            f"no entity, resource or measure is named {describe(words[0])}; {suggest(words[0], names)}"
        )

    def _of_run(self, name: str) -> Any:
        world = self._world
        if name.startswith("time_to_"):
            return self._times.get("won" if name == "time_to_win" else "lost")
        if name in ("time", "tick"):
            return getattr(world, name)
        return np.asarray(getattr(totals(world), name)).tolist()


def _of_entity(app: App, entity: Entity, words: list[str]) -> tuple[Callable[[], Any], list[str]]:
    first = words[0]
    if first == "alive":
        return lambda: entity.alive, words[1:]
    kind = RigidBody if first == "speed" else _SHORT.get(first) or app.components.get(first)
    if kind is None:
        known = ["speed", "alive", *_SHORT, *(key for key, kind in app.components.items() if kind in entity)]
        raise ValueError(f"{entity} has no {describe(first)}; {suggest(first, known)}")
    if kind not in entity:
        raise ValueError(f"{entity} has no {kind.ecs_level_key}")
    steps = (
        ["velocity", "length", *words[1:]] if first == "speed" else words if first in _SHORT else words[1:]
    )
    return lambda: entity.get(kind) if entity.alive else None, steps


def _plain(value: Any, steps: list[str]) -> Any:
    """Follow fields and places in vectors, to a value that JSON and CSV can hold."""
    for step in steps:
        if value is not None:
            value = _step(value, step)
    if isinstance(value, Entity):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item, []) for item in value]
    if value is None or isinstance(value, int | float | str):
        return value
    raise ValueError(
        f"name one of its fields: {', '.join(_fields_of(value)) or 'it has none that can be measured'}"
    )


def _step(value: Any, step: str) -> Any:
    if isinstance(value, np.ndarray | list | tuple):
        if step == "length" and np.shape(value) == (3,):
            return float(length(vec(value)))
        if (index := list_index(step, list(value))) is None:
            raise ValueError(f"{describe(step)} is no part of a list of {len(value)}; use x, y, z or length")
        return value[index]
    if step not in _fields_of(value):
        raise ValueError(f"there is no field {describe(step)}; {suggest(step, _fields_of(value))}")
    found = getattr(value, step)
    in_degrees = (
        step in value.ecs_public_fields and value.ecs_public_fields[step].angle and isinstance(found, float)
    )
    return math.degrees(found) if in_degrees else found


def _fields_of(value: Any) -> list[str]:
    if not isinstance(value, Declared):
        return []
    kind = type(value)
    return [
        *kind.ecs_public_fields,
        *(n for n in dir(kind) if n[0] != "_" and isinstance(getattr(kind, n), property)),
    ]
