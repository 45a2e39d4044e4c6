"""Changes to a level from outside its file, by dotted key: `crate.rigid_body.mass=3`."""

from __future__ import annotations

import enum
import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..yaml.problems import KeyPath, LevelError, describe
from ..yaml.reading import MAX_DEPTH, Document
from .validators import InvalidError, Patch, list_index


def split_override(text: str) -> tuple[str, str]:
    """The two sides of `KEY=VALUE`."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"--set {text}: write KEY=VALUE, as in settings.tick_rate=120")
    return key.strip(), value.strip()


def parse_value(key: str, text: str) -> Any:
    """A value typed on the command line, read as it would be in a file."""
    if text.startswith("#"):
        return text  # a colour, whose quotes the shell has eaten
    try:
        return Document(text, key).data
    except LevelError as error:
        raise ValueError(f"--set {key}: {error.problems[0].message}") from None


def as_data(value: Any) -> Any:
    """A value from Python as the reader would have given it: lists, dicts and built-in scalars."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, enum.Enum):
        return as_data(value.value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [as_data(item) for item in value]
    raise TypeError(f"an override holds numbers, text, lists and mappings, not a {type(value).__name__}")


def assign(data: Any, steps: Sequence[str], value: Any) -> tuple[Any, KeyPath]:
    """A copy of `data` with `value` at the end of `steps`, and the path taken. Missing keys are added."""
    if not steps:
        return value, ()
    step = steps[0]
    if len(steps) > MAX_DEPTH or not step:
        raise InvalidError("write keys joined by single dots, as in crate.rigid_body.mass")
    if isinstance(data, list):
        index = list_index(step, data)
        if index is None:
            raise InvalidError(f"{describe(step)} is no place in a list of {len(data)}; count from 0")
        item, path = assign(data[index], steps[1:], value)
        return [*data[:index], item, *data[index + 1 :]], (index, *path)
    if data is not None and not isinstance(data, dict):
        raise InvalidError(f"{describe(data)} has no key {describe(step)}; set the whole value")
    copy = Patch() if data is None else type(data)(data)
    copy[step], path = assign(copy.get(step), steps[1:], value)
    return copy, (step, *path)
