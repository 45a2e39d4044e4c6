"""The validators of a level's values. Each reads a value, and describes itself as JSON Schema."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...geometry.values.validation import Bounds, is_number
from ..yaml.problems import KeyPath, describe, suggest
from ..yaml.typed import as_flag, as_number, as_one_of
from .flat import TURNING_KEYS, reading_flat

Schema = dict[str, Any]

_LARGEST_WHOLE = 2**63 - 1  # columns hold 64-bit integers
_MAX_FAULTS = 20  # in one list: a mesh with a fault in every row is told of the first few


class Fault(NamedTuple):
    """Something wrong with the value at `path`, counted from the value that was being read."""

    path: KeyPath
    message: str
    at_key: bool = False
    omission: bool = False  # something is missing, which is no fault in a prefab


def omission(message: str) -> Fault:
    return Fault((), message, at_key=True, omission=True)


class InvalidError(Exception):
    """Carries faults outward; each level of nesting adds its key, so sound values cost no bookkeeping."""

    def __init__(self, faults: str | Iterable[Fault]) -> None:
        self.faults = [Fault((), faults)] if isinstance(faults, str) else list(faults)

    def under(self, *steps: str | int) -> list[Fault]:
        return [fault._replace(path=(*steps, *fault.path)) for fault in self.faults]


class Validator:
    """`wanted` says in words what the validator accepts."""

    wanted: str

    def read(self, value: Any) -> Any:
        raise NotImplementedError

    def schema(self) -> Schema:
        raise NotImplementedError

    def refuse(self, value: Any, hint: str = "") -> InvalidError:
        return InvalidError(f"expected {self.wanted}, found {describe(value)}{hint and '; '}{hint}")


@dataclass(frozen=True)
class Number(Validator):
    whole: bool = False
    degrees: bool = False  # read as radians
    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.above, self.at_least, self.at_most)

    @property
    def wanted(self) -> str:  # type: ignore[override]
        noun = "a whole number" if self.whole else "an angle in degrees" if self.degrees else "a number"
        return self.bounds.describe(noun, math.degrees(1) if self.degrees else 1.0)

    def _limits(self) -> list[float | None]:
        limits = (self.above, self.at_least, self.at_most)
        return [math.degrees(limit) if limit and self.degrees else limit for limit in limits]

    def read(self, value: Any) -> Any:
        if not is_number(value) and not is_number(value := as_number(value)):
            raise self.refuse(value, _number_hint(value))
        if self.whole and (value != int(value) or abs(value) > _LARGEST_WHOLE):
            raise self.refuse(value)
        number = int(value) if self.whole else math.radians(value) if self.degrees else float(value)
        if not self.bounds.hold(number):
            raise self.refuse(value)
        return number

    def schema(self) -> Schema:
        limits = zip(("exclusiveMinimum", "minimum", "maximum"), self._limits(), strict=True)
        kind: Schema = {"type": "integer" if self.whole else "number"}
        return kind | {word: limit for word, limit in limits if limit is not None}


def _number_hint(value: Any) -> str:
    text = str(value) if isinstance(value, str | float) else ""
    for pattern, hint in (
        (r"(?i)[-+]?\.?(nan|inf|infinity)", "numbers must be finite"),
        (r"[-+]?\d+,\d+", "write decimals with a point, as in 0.5, and no thousands separators"),
        (r"[-+]?0\d+", "leave out the leading zeros"),
        (r"[−–—].*", "write the minus sign as a plain '-'"),
        (
            r"[-+]?[\d.]+([ _'\xa0][-\d.]+)+",
            "write each number with no separators, and commas between numbers",
        ),
        (r"[-+]?[\d.]+\s*\D+\d?", "leave out the unit: all are SI, and angles are degrees"),
    ):
        if re.fullmatch(pattern, text[:100]):
            return hint
    return ""


class Flag(Validator):
    wanted = "true or false"

    def read(self, value: Any) -> bool:
        if isinstance(flag := as_flag(value), bool):
            return flag
        raise self.refuse(value)

    def schema(self) -> Schema:
        return {"type": "boolean"}


class Text(Validator):
    wanted = "text"

    def read(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        if type(value) is int:
            return str(value)
        raise self.refuse(value, "put it in quotes" if isinstance(value, float | bool) else "")

    def schema(self) -> Schema:
        return {"type": ["string", "integer"]}


class Choice(Validator):
    def __init__(self, choices: Iterable[Any]) -> None:
        self.choices = tuple(choices)
        self.wanted = "one of " + ", ".join(map(str, self.choices))

    def read(self, value: Any) -> Any:
        value = as_one_of(value, self.choices)
        if any(value == choice and type(value) is type(choice) for choice in self.choices):
            return value
        if isinstance(value, str):
            raise InvalidError(f"unknown value {describe(value)}; {suggest(value, map(str, self.choices))}")
        raise self.refuse(value)

    def schema(self) -> Schema:
        return {"enum": list(self.choices)}


class Row(Validator):
    """A list with one validator for each place, such as a vector or a pair of limits."""

    def __init__(self, validators: Sequence[Validator]) -> None:
        self.validators = tuple(validators)
        self.numeric = all(isinstance(validator, Number) for validator in validators)
        alike = len({_several(validator) for validator in validators}) == 1
        self.accepts = _safe_range(validators)
        self.wanted = f"a list of {len(validators)} {_several(validators[0]) if alike else 'values'}"

    def read(self, value: Any) -> tuple[Any, ...]:
        if type(value) is list and len(value) == 2 and (third := self._flat_third()) is not None:
            value = [*value, third]
        if type(value) is not list or len(value) != len(self.validators):
            raise self.refuse(value, self._hint(value) if self.numeric else "")
        low, high = self.accepts
        for item in value:  # a short cut, since most of a level is vectors
            if (type(item) is not float and type(item) is not int) or not low < item < high:
                break
        else:
            return tuple(map(float, value))
        return _read_each(self.validators, value)

    def _flat_third(self) -> int | None:
        """What a level of two dimensions may leave out of a vector: 1 for a size or a count, or else 0."""
        last = self.validators[-1]
        if len(self.validators) != 3 or not isinstance(last, Number) or not reading_flat():
            return None
        return int(last.whole or not last.bounds.hold(0))

    def _hint(self, value: Any) -> str:
        if isinstance(value, list) and len(value) > len(self.validators):
            return "if one has a decimal comma, write it with a point, as in 0.5"
        return f"write it like {[1, 0.5, 2, 0][: len(self.validators)]}"

    def schema(self) -> Schema:
        items = [validator.schema() for validator in self.validators]
        alike = all(item == items[0] for item in items)
        count, least = len(items), len(items) - (self._flat_third() is not None)
        return {"type": "array", "items": items[0] if alike else items, "minItems": least, "maxItems": count}


def _several(validator: Validator) -> str:
    """What a list of these is a list of."""
    if isinstance(validator, Number):
        return "whole numbers" if validator.whole else "angles in degrees" if validator.degrees else "numbers"
    if isinstance(validator, Row | Many | Choice):
        return validator.wanted.replace("a list", "lists", 1).replace("one of", "some of", 1)
    return (
        "mappings" if isinstance(validator, Record) else "texts" if isinstance(validator, Text) else "values"
    )


def _safe_range(validators: Sequence[Validator]) -> tuple[float, float]:
    """The open range in which every one of these validators reads a number as it is; it may be empty."""
    validator = validators[0]
    if (
        not isinstance(validator, Number)
        or validator.whole
        or validator.degrees
        or any(other != validator for other in validators)
    ):
        return 0.0, 0.0
    return validator.bounds.low, validator.bounds.high


class Many(Validator):
    """A list of any length. Where its items are words, one word alone stands for a list of one."""

    def __init__(self, item: Validator) -> None:
        self.item = item
        self.of_words = isinstance(item, Text | Choice)
        self.wanted = f"a list of {_several(item)}"

    def read(self, value: Any) -> tuple[Any, ...]:
        if type(value) is list:
            return _read_each([self.item] * len(value), value)
        if self.of_words and isinstance(value, str):
            return (self.item.read(value),)
        raise self.refuse(value)

    def schema(self) -> Schema:
        many = {"type": "array", "items": self.item.schema()}
        return {"anyOf": [many, self.item.schema()]} if self.of_words else many


def _read_each(validators: Sequence[Validator], values: list[Any]) -> tuple[Any, ...]:
    items, faults = [], []
    for index, value in enumerate(values):
        try:
            items.append(validators[index].read(value))
        except InvalidError as error:
            faults += error.under(index)
            if len(faults) >= _MAX_FAULTS:
                break
    if faults:
        raise InvalidError(faults)
    return tuple(items)


class Either(Validator):
    """The first of several validators that fits."""

    def __init__(self, *validators: Validator) -> None:
        self.validators = validators
        self._takes_text = any(isinstance(validator, Text) for validator in validators)
        self.wanted = ", or ".join(validator.wanted for validator in validators)

    def read(self, value: Any) -> Any:
        if self._takes_text and isinstance(value, str):
            return next(each for each in self.validators if isinstance(each, Text)).read(value)
        near: list[InvalidError] = []
        for validator in self.validators:
            try:
                return validator.read(value)
            except InvalidError as error:
                # A validator that got as far as the value's items is the one that the writer meant.
                if any(fault.path for fault in error.faults) or (
                    isinstance(validator, Record) and type(value) is dict
                ):
                    near.append(error)
        if near:
            raise min(near, key=lambda error: (len(error.faults), -len(error.faults[0].path)))
        raise self.refuse(value, _number_hint(value))

    def schema(self) -> Schema:
        return {"anyOf": [validator.schema() for validator in self.validators]}


class Key(NamedTuple):
    """One key of a record. `default` is as a file would give it, and serves only to describe."""

    validator: Validator
    doc: str = ""
    default: Any = None
    required: bool = False


class Patch(dict[str, Any]):
    """A mapping that an override made on its way down: `gravity.1=-3` where the file has no gravity."""


class Record(Validator):
    """A mapping with known keys, read into keyword arguments, or into what `build` makes of those.

    A key with no value counts as left out.
    """

    wanted = "a mapping of keys to values"

    def __init__(
        self, keys: dict[str, Key], *, build: Callable[..., Any] | None = None, doc: str = ""
    ) -> None:
        self.keys, self.build, self.doc = keys, build, doc
        self._readers = {name: key.validator.read for name, key in keys.items()}
        self._required = [name for name, key in keys.items() if key.required]

    def read(self, value: Any) -> Any:
        if not isinstance(value, dict):
            if value is not None:
                raise self.refuse(value, f"its keys are {', '.join(self.keys)}" if self.keys else "write {}")
            value = {}
        arguments, faults = {}, []
        for name, item in value.items():
            read = self._readers.get(name)
            if read is None:
                faults.append(
                    Fault((name,), f"unknown key {describe(name)}; {suggest(name, self.keys)}", True)
                )
            elif item is not None:
                if name in TURNING_KEYS and is_number(item) and self._turns_flat(name):
                    item = [0, 0, item]
                try:
                    arguments[name] = read(self._patched(name, item) if type(item) is Patch else item)
                except InvalidError as error:
                    faults += error.under(name)
        for name in self._required:
            if value.get(name) is None and not any(f"mean {name!r}" in fault.message for fault in faults):
                faults.append(omission(f"{name!r} is missing; add it as {self.keys[name].validator.wanted}"))
        if faults:
            raise InvalidError(faults)
        return built(self.build, arguments) if self.build else arguments

    def _turns_flat(self, name: str) -> bool:
        return name in TURNING_KEYS and isinstance(self.keys[name].validator, Row) and reading_flat()

    def _patched(self, name: str, patch: Patch) -> Any:
        default = self.keys[name].default
        if not isinstance(default, list) or any(list_index(step, default) is None for step in patch):
            return dict(patch)
        changes = {list_index(step, default): item for step, item in patch.items()}
        return [changes.get(index, item) for index, item in enumerate(default)]

    def schema(self) -> Schema:
        properties = {}
        for name, key in self.keys.items():
            notes = {"description": key.doc or None, "default": key.default}
            validator = Either(key.validator, Number()) if self._turns_flat(name) else key.validator
            properties[name] = validator.schema() | {word: it for word, it in notes.items() if it is not None}
        # No key is marked as required, since a prefab may supply it.
        schema = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
        return schema | ({"description": self.doc} if self.doc else {})


def built(build: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """`build(**arguments)`, with a refusal placed at the key that it speaks of."""
    try:
        return build(**arguments)
    except ValueError as error:
        raise InvalidError([blame(error, arguments)]) from None


def blame(error: Exception, keys: Iterable[str]) -> Fault:
    """A fault at the first of `keys` that the error's message names, or else at the whole mapping."""
    message = getattr(error, "reason", None) or str(error)
    if field := getattr(error, "field", ""):
        return Fault((field,), message)
    # One letter is more often an article than a key.
    named = [(found.start(), key) for key in keys if key[1:] and (found := re.search(rf"\b{key}\b", message))]
    return Fault((min(named)[1],), message) if named else Fault((), message, True)


def list_index(step: str, items: Sequence[Any]) -> int | None:
    """The place in a list that one step of a dotted key names: a number from 0, or x, y, z or w."""
    index = "xyzw".index(step) if step in ("x", "y", "z", "w") else int(step) if step.isdecimal() else None
    return index if index is not None and index < len(items) else None


VECTOR = Row([Number()] * 3)
