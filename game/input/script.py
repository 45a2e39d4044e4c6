"""Scripts of input, as written in an `--inputs` file."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...ecs import World
from ...levels.yaml.problems import KeyPath, LevelError, Problem, describe, suggest
from ...levels.yaml.reading import Document
from ...levels.yaml.typed import as_flag, as_number, as_one_of
from ..support.files import StrPath
from .actions import STANDARD_ACTIONS, Input
from .players import checked_player, qualified

_LATEST = 1e12  # seconds or ticks: beyond any run, and still exact as a count of ticks
_EXAMPLE = "{at: 1.5, move_x: 1}"
_STARTS = ("at", "tick")
_LENGTHS = ("for", "for_ticks")
_WORDS = (*_STARTS, *_LENGTHS, "tap", "player", *STANDARD_ACTIONS)
_MISTAKEN = {"time": "at", "seconds": "for", "duration": "for", "ticks": "for_ticks", "press": "tap"}


class _Span(NamedTuple):
    """A time, which becomes ticks once the tick rate is known."""

    amount: float
    in_seconds: bool

    def ticks(self, rate: float) -> int:
        return math.floor(self.amount * (rate if self.in_seconds else 1) + 0.5)


class _Step(NamedTuple):
    action: str
    value: float
    start: _Span
    length: _Span | None


class InputScript:
    """What to press and when: a list of entries such as `{"at": 1.5, "for": 0.5, "move_x": 1}`.

    An entry starts `at` a time in seconds or at a `tick`. Its other keys are actions, which keep their values
    `for` seconds, `for_ticks`, or else until they are set again. `tap` names actions to press for one tick.
    They are the first player's, unless the entry names another `player`.
    """

    def __init__(self, entries: Sequence[Mapping[str, Any]]) -> None:
        self._steps, faults = _parse(entries)
        if faults:
            places = ("inputs" + "".join(f"[{step!r}]" for step in path) for path, _ in faults)
            raise LevelError(Problem(at, 0, 0, why) for at, (_, why) in zip(places, faults, strict=True))

    @classmethod
    def read(cls, path: StrPath) -> InputScript:
        """Read a YAML or JSON file. Raises LevelError, which lists every problem with its line."""
        document = Document.read(os.fspath(path))
        script = cls.__new__(cls)
        script._steps, faults = _parse([] if document.data is None else document.data)
        if faults:
            raise LevelError(document.problem(*fault) for fault in faults)
        return script

    def _changes(self, rate: float) -> Iterator[tuple[str, int, float]]:
        """Action, tick and value. A later change of the same tick replaces an earlier one."""
        ends: dict[str, int] = {}
        for action, value, begin, length in sorted(self._steps, key=lambda step: step.start.ticks(rate)):
            start = begin.ticks(rate)
            end = ends.pop(action, None)
            if end is not None and end < start:  # otherwise this step takes over from the one that lasts
                yield action, end, 0.0
            yield action, start, value
            if length is not None:
                ends[action] = start + max(length.ticks(rate), 1)
        for action, end in ends.items():
            yield action, end, 0.0


def script_warnings(script: InputScript, world: World) -> Iterator[str]:
    """After a run: what had no chance to act."""
    rate, asked = world.settings.tick_rate, sorted(world.resource(Input)._asked)
    if not script._steps:
        yield "it has no entries"
    played = (step.action for step in script._steps if step.start.ticks(rate) < world.tick)
    for action in dict.fromkeys(played):
        if action not in asked:
            hint = f"; {suggest(action, asked)}" if asked else ""
            yield f"no system read the action {describe(action)}{hint}"


def last_change(script: InputScript, rate: float) -> int:
    """The last tick at which the script changes an action."""
    return max((tick for _, tick, _ in script._changes(rate)), default=0)


def script_data(script: InputScript) -> list[Any]:
    """The script as plain data, for hashing."""
    return list(script._steps)


def _parse(entries: Any) -> tuple[list[_Step], list[tuple[KeyPath, str]]]:
    if not isinstance(entries, list | tuple):
        return [], [((), f"inputs are a list of entries such as `- {_EXAMPLE}`, not {describe(entries)}")]
    steps: list[_Step] = []
    faults: list[tuple[KeyPath, str]] = []
    for index, entry in enumerate(entries):
        found: list[tuple[KeyPath, str]] = []
        if isinstance(entry, Mapping):
            steps += _parse_entry(entry, found)
        else:
            found.append(((), f"an entry is a mapping such as {_EXAMPLE}, not {describe(entry)}"))
        faults += [((index, *path), message) for path, message in found]
    return steps, faults


def _parse_entry(entry: Mapping[str, Any], faults: list[tuple[KeyPath, str]]) -> list[_Step]:
    meant = {as_one_of(key, _WORDS): value for key, value in entry.items()}
    if len(meant) < len(entry):
        faults.append(((), "a key is given twice, in two spellings"))
    entry = {key: value if key == "tap" else as_flag(as_number(value)) for key, value in meant.items()}
    start, length = _span(entry, _STARTS, faults), _span(entry, _LENGTHS, faults)
    if not any(key in entry for key in (*_STARTS, "time")):
        faults.append(((), "say when this happens, with `at` (seconds) or `tick`"))
    player: Any = entry.pop("player", 1)
    whose = 1
    try:
        whose = checked_player(int(player) if isinstance(player, float) and player.is_integer() else player)
    except ValueError as error:
        faults.append((("player",), str(error)))
    presses: list[tuple[str, float, _Span | None]] = []
    for key, value in entry.items():
        if key in _STARTS + _LENGTHS:
            continue
        if key == "tap":
            names = value if isinstance(value, list | tuple) else [value]
            if not all(isinstance(name, str) and name for name in names):
                faults.append(
                    ((key,), f"tap takes an action's name or a list of them, not {describe(value)}")
                )
            presses += [(as_one_of(name, STANDARD_ACTIONS), 1.0, length or _Span(1, False)) for name in names]
        elif key in _MISTAKEN:
            faults.append(((key,), f"{key!r} cannot name an action; did you mean {_MISTAKEN[key]!r}?"))
        elif not isinstance(key, str) or not key or ":" in key:
            faults.append(((key,), f"{describe(key)} cannot name an action; write `name: value`"))
        elif isinstance(value, int | float) and abs(value) < math.inf:
            presses.append((key, float(value), length))
        else:
            faults.append(((key,), f"{key} must be a finite number, true or false, not {describe(value)}"))
    if not presses and not faults:
        faults.append(((), f"this entry sets no action; write it like {_EXAMPLE}"))
    return (
        [_Step(qualified(whose, action), value, start, span) for action, value, span in presses]
        if start
        else []
    )


def _span(entry: Mapping[str, Any], keys: tuple[str, str], faults: list[tuple[KeyPath, str]]) -> _Span | None:
    """The time under one of two keys: the first is in seconds, and the second in ticks."""
    given = [key for key in keys if key in entry]
    if len(given) == 2:
        faults.append(((keys[1],), f"give `{keys[0]}` or `{keys[1]}`, not both"))
    if len(given) != 1:
        return None
    key, in_seconds = given[0], given[0] == keys[0]
    value = entry[key]
    number = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= _LATEST
    if number and (in_seconds or value == int(value)) and (value > 0 or keys is _STARTS):
        return _Span(value, in_seconds)
    unit = "a number of seconds" if in_seconds else "a whole number of ticks"
    minimum = "at least 0" if keys is _STARTS else "above 0"
    faults.append(((key,), f"{key} must be {unit}, {minimum} and at most {_LATEST:g}, not {describe(value)}"))
    return None
