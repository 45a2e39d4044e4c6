"""Works out from a component's fields how a level writes it.

A component may adjust that with these class attributes:

- `ecs_not_in_levels`: fields that are results or running state, which a level cannot give.
- `_level_points`: fields that hold points in the world, which a `repeat` moves along with each copy.
- `_level_turned(keys, rotation)`: the keys in the world, from those in a prefab that is turned so.
- `_from_level(**keys)`: called in place of the constructor, where a key's unit depends on another key.
"""

from __future__ import annotations

import dataclasses
import inspect
import math
import types
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from ...ecs import Entity, Settings, Transform
from ...ecs.fields.declaration import MISSING, Declared
from ...geometry.values.value import Value
from .overrides import as_data
from .poses import POSE, Rotation
from .validators import (
    Choice,
    Either,
    Flag,
    InvalidError,
    Key,
    Many,
    Number,
    Record,
    Row,
    Schema,
    Text,
    Validator,
)


class Reference(NamedTuple):
    """An entity's name, until the entity exists."""

    name: str


class _EntityName(Text):
    wanted = "an entity's name"

    def read(self, value: Any) -> Reference:
        return Reference(super().read(value))


class _PythonOnly(Validator):
    wanted = "nothing, as only Python can set it"

    def read(self, value: Any) -> Any:
        raise InvalidError("a level cannot hold this kind of value; set it from Python")

    def schema(self) -> Schema:
        return {"not": {}}


@cache
def validator_of(kind: type[Declared]) -> Record:
    """Reads a component or a resource into the keyword arguments for `maker(kind)`."""
    if kind is Transform:
        return POSE
    hidden = kind.ecs_not_in_levels
    keys = {
        name: _key(field.hint, field.default, field.doc, {**field.bounds, "degrees": field.angle})
        for name, field in kind.ecs_public_fields.items()
        if name not in hidden and (field.get is None or field.set is not None)
    }
    return Record(keys, doc=summary(kind))


def settings_validator() -> Record:
    """Not cached, since a plugin may add an integrator."""
    return validator_of.__wrapped__(Settings)


def maker(kind: type[Any]) -> Callable[..., Any]:
    return getattr(kind, "_from_level", kind)


def summary(kind: type) -> str:
    """The first paragraph of a class's own docstring."""
    text = inspect.cleandoc(vars(kind).get("__doc__") or "")
    return "" if text.startswith(f"{kind.__name__}(") else " ".join(text.split("\n\n")[0].split())


def _key(hint: Any, default: Any, doc: str, number: dict[str, Any]) -> Key:
    validator = _validator(hint, number)
    if default is MISSING or default is dataclasses.MISSING:
        return Key(validator, doc, required=True)
    return Key(
        validator, doc, None if isinstance(validator, Rotation) else _as_written(default, number["degrees"])
    )


def _as_written(default: Any, degrees: bool) -> Any:
    if isinstance(default, tuple | list):
        return [_as_written(item, degrees) for item in default]
    if isinstance(default, Value) or (isinstance(default, float) and not math.isfinite(default)):
        return None
    return round(math.degrees(default), 9) if degrees and isinstance(default, float) else as_data(default)


def _validator(hint: Any, number: dict[str, Any]) -> Validator:
    """`number` holds the options of every number inside the value."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        validators = [_validator(option, number) for option in arguments if option is not types.NoneType]
        validators.sort(
            key=lambda validator: isinstance(validator, Text)
        )  # which would take a whole number too
        return Either(*validators) if len(validators) > 1 else validators[0]
    if origin is Annotated:
        return _array(arguments[1], Number(**number))
    if origin is Literal:
        return Choice(arguments)
    if origin is tuple and arguments:
        if arguments[-1] is ...:
            return Many(_validator(arguments[0], number))
        return Row([_validator(argument, number) for argument in arguments])
    if hint in (float, int):
        return Number(whole=hint is int, **number)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and hint.__dataclass_params__.init:  # type: ignore[attr-defined]
        return value_validator(hint)
    return {bool: Flag, str: Text, Entity: _EntityName}.get(hint, _PythonOnly)()


def _array(note: Any, number: Number) -> Validator:
    if note == "quaternion":
        return Rotation()
    validator: Validator = number
    for count in reversed(note):
        validator = Row([validator] * count)
    return (
        Either(Row([number] * 3), validator) if note == (3, 3) else validator
    )  # a diagonal may stand for a tensor


@cache
def value_validator(kind: type[Any]) -> Record:
    """Reads a dataclass. Its fields' metadata may hold `doc`, `angle` and the bounds that `field` takes."""
    hints, keys = get_type_hints(kind, include_extras=True), {}
    for field in dataclasses.fields(kind):
        if field.init and not field.name.startswith("_"):
            notes = field.metadata
            number = {bound: notes.get(bound) for bound in ("above", "at_least", "at_most")}
            default = field.default if field.default_factory is dataclasses.MISSING else None
            number["degrees"] = notes.get("angle", False)
            keys[field.name] = _key(hints[field.name], default, notes.get("doc", ""), number)
    return Record(keys, build=maker(kind), doc=summary(kind))
