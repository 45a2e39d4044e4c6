"""Reads a level's `expect` block, and runs the level against it."""

from __future__ import annotations

import difflib
import math
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ecs import App, Entity, Event, Plugin, RigidBody
from ...levels import Level, LevelError, Problem
from ...levels.level import spelling
from ...levels.schema.expect import CONSERVED, KEYS
from ...levels.yaml.problems import describe, suggest
from ...levels.yaml.typed import as_flag, as_number, as_one_of
from ..gameplay.loading import LevelLike, as_level, load_app
from ..gameplay.measures import Measures
from ..gameplay.runner import DEFAULT_SECONDS, tick_count
from ..input.actions import Controls
from ..input.script import InputScript, last_change
from ..support.files import StrPath
from .conditions import Condition, at_rest, conserved, events_seen, is_number, requirement

_MODES = ("at", "always", "eventually")
_DEFAULT_WITHIN = 0.01
_SHORT = {"x": "position.x", "y": "position.y", "z": "position.z", "spin": "angular_velocity.length"}
# Keys that mean something only beside another.
_HELPERS = {"a": "event", "b": "event", "count": "event", "within": "conserved"}


@dataclass
class _Expectation:
    index: int
    subject: str
    conditions: dict[str, Condition]
    mode: str
    first: int
    last: int | None  # None is the end of the run

    def failure(self, tick: int, end: int, time: float) -> tuple[str, str] | bool:
        """After a tick: the key and message if it has failed, True if it has passed, and else False."""
        if tick < self.first:
            return False
        for condition in self.conditions.values():
            if condition.watch:
                condition.watch()
        over = tick >= (end if self.last is None else self.last)
        if self.mode == "at" and not over:
            return False
        values = {key: condition.read() for key, condition in self.conditions.items()}
        unmet = next((key for key, each in self.conditions.items() if not each.accepts(values[key])), None)
        if unmet is None:
            return over or self.mode == "eventually"
        if self.mode == "eventually" and not over:
            return False
        condition, now = self.conditions[unmet], f"{time:.6g} s (tick {tick})"
        found = condition.show(values[unmet])
        if self.mode == "eventually":
            wanted = " and ".join(each.wanted for each in self.conditions.values())
            return unmet, f"{self.subject}expected {wanted} by {now}, but that never was; last found {found}"
        always = " throughout" if self.mode == "always" else ""
        return unmet, f"{self.subject}expected {condition.wanted}{always}, but found {found} at {now}"


def _as_meant(item: Any) -> Any:
    """With quoted numbers and words in capitals read as plain ones."""
    if not isinstance(item, dict):
        return item
    words = {"event": Event.ecs_classes, "conserved": CONSERVED, "outcome": ("won", "lost")}
    meant = {key: as_one_of(item[key], names) for key, names in words.items() if key in item}
    meant |= {key: as_number(item[key]) for key in ("at", "from", "until", "within") if key in item}
    return (
        item | meant | {key: as_flag(item[key]) for key in ("always", "eventually", "at_rest") if key in item}
    )


class _Reader:
    """Reads one item, and collects its problems."""

    def __init__(self, level: Level, app: App, index: int) -> None:
        self._level, self._app, self._index = level, app, index
        self._item = _as_meant(level.expect[index])
        self.problems: list[Problem] = []

    def _fault(self, key: str | None, message: str) -> None:
        path = ("expect", self._index) if key is None else ("expect", self._index, key)
        self.problems.append(self._level.problem(path, f"{key or 'expect'}: {message}"))

    @contextmanager
    def _under(self, key: str) -> Generator[None]:
        try:
            yield
        except ValueError as error:
            self._fault(key, str(error))

    def read(self) -> _Expectation | None:
        item = self._item
        if not isinstance(item, dict):
            self._fault(None, f"write a mapping, as in {{at: 1, outcome: won}}, not {describe(item)}")
            return None
        mode, first, last = self._timing()
        named = {key: self._entity(key) for key in ("entity", "a", "b") if key in item}
        entities = {key: entity for key, entity in named.items() if entity is not None}
        conditions = {}
        for key in item if len(entities) == len(named) else ():
            if key in _HELPERS and _HELPERS[key] not in item:
                self._fault(key, f"this goes with `{_HELPERS[key]}`")
            elif key not in (*_MODES, *_HELPERS, "from", "until", "entity"):
                with self._under(key):
                    conditions[key] = self._condition(key, entities)
        if not conditions and not self.problems:
            self._fault(None, "this expects nothing; add a condition, such as speed: {below: 1}")
        subject = f"{entities['entity'].name}: " if "entity" in entities else ""
        return _Expectation(self._index, subject, conditions, mode, first, last)

    def _timing(self) -> tuple[str, int, int | None]:
        item, ticks = self._item, {}
        for key in ("at", "from", "until"):
            if key in item:
                with self._under(key):
                    if not is_number(item[key]) or item[key] < 0:
                        raise ValueError(f"give a time in seconds, at least 0, not {describe(item[key])}")
                    ticks[key] = tick_count(self._app.world, None, item[key])
        modes = [key for key in _MODES if key in item]
        for key in modes:
            if key != "at" and item[key] is not True:
                self._fault(key, f"write `{key}: true`, and any limits as `from` and `until`")
        if len(modes) > 1:
            self._fault(modes[1], f"give only one of {', '.join(_MODES)}")
        mode = modes[0] if modes else "always" if "conserved" in item else "at"
        if "at" in item and "until" in item:
            self._fault("until", "`at` already says when")
        elif mode == "at" and "event" not in item and "conserved" not in item:
            for key in {"from", "until"} & item.keys():
                self._fault(key, "this needs `always: true` or `eventually: true`")
        first, last = ticks.get("from", 0), ticks.get("at", ticks.get("until"))
        if last is not None and first > last:
            self._fault("from", "this comes after the end")
        return mode, first, last

    def _entity(self, key: str) -> Entity | None:
        world, given = self._app.world, self._item[key]
        name = given if isinstance(given, str) else spelling(self._level, ("expect", self._index, key))
        if name and name not in world:
            name = as_one_of(name, filter(None, world.query().names))
        if name and name in world:
            return world[name]
        hint = suggest(name or "", filter(None, world.query().names))
        self._fault(key, f"no entity is named {describe(given)}; {hint}")
        return None

    def _condition(self, key: str, entities: dict[str, Entity]) -> Condition:
        world, item, entity = self._app.world, self._item, entities.get("entity")
        given = item[key]
        if key == "event":
            if not isinstance(given, str) or given not in Event.ecs_classes:
                raise ValueError(f"unknown event {describe(given)}; {suggest(str(given), Event.ecs_classes)}")
            return events_seen(
                world, Event.ecs_classes[given], [*entities.values()], item.get("count", _SOME)
            )
        if key == "conserved":
            within = item.get("within", _DEFAULT_WITHIN)
            if given not in CONSERVED:
                raise ValueError(f"unknown total {describe(given)}; {suggest(str(given), CONSERVED)}")
            if not is_number(within) or within < 0:
                raise ValueError(f"within must be a share such as 0.01, not {describe(within)}")
            if entity is not None:
                raise ValueError("totals are over all the dynamic bodies, so leave out `entity`")
            return conserved(world, given, within)
        if key == "outcome" and given not in ("won", "lost", None):
            raise ValueError(f"must be won, lost or null, not {describe(given)}")
        if entity is None and key in KEYS and key != "outcome":
            raise ValueError("say whose, with `entity: NAME`")
        if key == "at_rest" and entity is not None:
            if not isinstance(given, bool) or RigidBody not in entity:
                raise ValueError("must be true or false, and of an entity with a rigid_body")
            return at_rest(entity, given)
        return self._measured(key, entity)

    def _measured(self, key: str, entity: Entity | None) -> Condition:
        name = key if entity is None else f"{entity.name}.{_SHORT.get(key, key)}"
        name = "outcome.result" if key == "outcome" else name
        try:
            measures = Measures(self._app, (name,))
        except ValueError as error:
            likely = difflib.get_close_matches(key[:60], KEYS, n=1, cutoff=0.7) if key not in KEYS else []
            reason = str(error).removeprefix(f"measure {name}: ")
            raise ValueError(f"unknown key; did you mean {likely[0]!r}?" if likely else reason) from None

        def read() -> Any:
            return measures.values()[name]

        words, accepts = requirement(self._item[key], read())
        timed = name.startswith("time_to_")
        return Condition(f"{key} {words}", read, accepts, (lambda: measures(self._app)) if timed else None)


_SOME = {"at_least": 1}


def read_expectations(level: Level, app: App) -> list[_Expectation]:
    """`app` holds the level, newly spawned. Raises LevelError."""
    readers = [_Reader(level, app, index) for index in range(len(level.expect))]
    expectations = [reader.read() for reader in readers]
    if problems := [problem for reader in readers for problem in reader.problems]:
        raise LevelError(problems)
    return [each for each in expectations if each is not None]


def inputs_beside(level: Level) -> Path | None:
    """NAME.inputs.yaml, if it lies beside NAME.yaml."""
    path = level.path and level.path.with_suffix(".inputs.yaml")
    return path if path and path.is_file() else None


def check_expectations(
    level: LevelLike,
    *plugins: Plugin,
    inputs: InputScript | StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> list[Problem]:
    """Run a level, and return the items of its `expect` block that were false, each with what was found.

    `inputs` defaults to the file NAME.inputs.yaml beside the level. Raises LevelError for an unsound level.
    """
    level = as_level(level, overrides)
    app = load_app(level, *plugins)
    world, pending = app.world, read_expectations(level, app)
    script = inputs or inputs_beside(level) or InputScript([])
    script = script if isinstance(script, InputScript) else InputScript.read(script)
    Controls.of(app).play(script)
    rate = world.settings.tick_rate
    ends = [each.last for each in pending if each.last is not None]
    settled = max([last_change(script, rate), *(each.first for each in pending)]) + math.ceil(
        DEFAULT_SECONDS * rate
    )
    end = max([*ends, settled if len(ends) < len(pending) else 0])
    failures = []
    while pending:
        verdicts = [(each, each.failure(world.tick, end, world.time)) for each in pending]
        for each, verdict in verdicts:
            if isinstance(verdict, tuple):
                failures.append(level.problem(("expect", each.index, verdict[0]), verdict[1], at_key=True))
        if pending := [each for each, verdict in verdicts if not verdict]:
            app.tick()
    return sorted(failures, key=lambda problem: (problem.line, problem.column))
