"""Typed, checked fields, and the base of the classes that declare them: components, resources and events."""

from __future__ import annotations

import copy
import inspect
import re
import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, dataclass_transform, get_args, get_type_hints

import numpy as np

from .entity import Entity
from .errors import InvalidValueError
from .kinds import Kind, Quaternion, Vec3, kind_of

if TYPE_CHECKING:
    from ..storage.views import View

MISSING: Any = type("Missing", (), {"__repr__": lambda _: "MISSING"})()


class Field:
    """One field of a class. A name that starts with `_` is a column that only kernels and hooks use."""

    name: str
    owner: type

    def __init__(self, default: Any = MISSING, **options: Any) -> None:
        self.default = default
        self.bounds = {k: options[k] for k in ("above", "at_least", "at_most") if options.get(k) is not None}
        self.doc: str = options.get("doc", "")
        self.angle: bool = options.get("angle", False)
        self.dtype: Any = options.get("dtype")
        self.transient: bool = options.get("transient", False)
        self.structural: bool = options.get("structural", False)
        self.constant: bool = options.get("constant", False)
        self.get: Callable[..., Any] | None = options.get("get")
        self.set: Callable[..., None] | None = options.get("set")
        self.guard: Callable[..., None] | None = options.get("guard")
        self.convert: Callable[[Any], Any] | None = options.get("convert")

    @cached_property
    def hint(self) -> Any:
        """The annotation. It is resolved on first use, so it may name a class that is defined later."""
        holder = type(
            "Holder", (), {"__annotations__": {"it": inspect.get_annotations(self.owner)[self.name]}}
        )
        module = sys.modules.get(self.owner.__module__)
        known = {"Entity": Entity, "Quaternion": Quaternion, "Vec3": Vec3} | (vars(module) if module else {})
        return get_type_hints(holder, known, include_extras=True)["it"]

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.hint, self.bounds)[0]

    @cached_property
    def optional(self) -> bool:
        return kind_of(self.hint, self.bounds)[1]

    def check(self, value: Any) -> Any:
        if value is None and self.optional:
            return None
        try:
            return self.kind.check(self.convert(value) if self.convert else value)
        except ValueError as error:
            raise InvalidValueError(str(error), self.owner.__name__, self.name) from None

    def add_choice(self, word: str) -> None:
        """Let a `Literal` field take one more word."""
        self.hint = Literal[(*get_args(self.hint), word)]  # type: ignore[valid-type]
        self.kind = kind_of(self.hint, self.bounds)[0]

    def is_default(self, checked: Any) -> bool:
        if isinstance(checked, np.ndarray):
            return tuple(checked.tolist()) == self.default
        return checked == self.default

    def assign(self, world: Any, rows: Any, checked: Any) -> None:
        """Call `set`, which the field must have."""
        assert self.set is not None
        self.set(world, rows, checked)

    def __get__(self, instance: Declared | None, _: type | None = None) -> Any:
        if instance is None:
            return self
        if instance.ecs_view is not None:
            return instance.ecs_view.read(self)
        try:
            return instance.ecs_values[self.name]
        except KeyError:
            return instance.ecs_values.setdefault(self.name, self.check(copy.deepcopy(self.default)))

    def __set__(self, instance: Declared, value: Any) -> None:
        if instance.ecs_view is not None:
            instance.ecs_view.write(self, value)
            return
        before = dict(instance.ecs_values)
        instance.ecs_values[self.name] = self.check(value)
        try:
            instance._validate()
        except ValueError:
            instance.ecs_values = before
            raise


class _CosmeticField(Field):
    """Warns when a game's own code reads it within a tick, which hashes would then not fully cover."""

    def __get__(self, instance: Declared | None, _: type | None = None) -> Any:
        value = super().__get__(instance)
        if instance is None:
            return value
        world = instance.ecs_view.world if instance.ecs_view else vars(instance).get("_world")
        # A resource's list or array is read in order to be written, so only the sync test can judge that.
        if world is not None and world.storage._ticking and (instance.ecs_view or not _is_container(value)):
            reader = sys._getframe(1)
            if reader.f_code.co_name != "validate" and not reader.f_globals.get("__name__", "").startswith(
                "polhode."
            ):
                warnings.warn(
                    f"{self.owner.__name__}.{self.name} is cosmetic, and no hash covers it, but a tick has "
                    "read it: keep what the game depends on in a component or resource that is not cosmetic",
                    RuntimeWarning,
                    stacklevel=2,
                )
        return value


def _is_container(value: Any) -> bool:
    return isinstance(value, list | dict | np.ndarray)


def field(
    default: Any = MISSING,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    angle: bool = False,
    doc: str = "",
) -> Any:
    """A field with bounds or a description. An `angle` is in radians in Python and in degrees in a level."""
    return Field(default, above=above, at_least=at_least, at_most=at_most, angle=angle, doc=doc)


def special(default: Any = MISSING, **options: Any) -> Any:
    """A field with the engine's own options, besides those of `field`.

    - `dtype`: of the column. `transient`: left out of snapshots and hashes, and reset by a restore.
    - `set(world, rows, checked)` does the writing; `rows` is one row or an array of them. With
      `get(world, rows)` as well, there is no column. `guard(world, rows, checked)` may refuse a write.
    - `convert(value)`: applied before the check.
    - `structural`: a write must also pass every `ecs_check_siblings`.
    - `constant`: it cannot be written once the component is in a world.
    """
    return Field(default, **options)


@dataclass_transform()
class Declared:
    """Turns annotations into fields, and gives the class a checking constructor."""

    __slots__ = ("ecs_values", "ecs_view")
    ecs_fields: ClassVar[dict[str, Field]] = {}
    """The declared fields, by name."""
    ecs_public_fields: ClassVar[dict[str, Field]] = {}
    """Those whose names do not start with `_`."""
    ecs_not_in_levels: ClassVar[tuple[str, ...]] = ()
    """Fields that a level may not set."""
    _required: ClassVar[tuple[str, ...]] = ()
    ecs_key: ClassVar[str]
    """The name in snapshots: by default, the class's in snake_case. A library's may be `library.name`."""
    ecs_level_key: ClassVar[str]
    """The name in levels: `ecs_key` without its library."""
    ecs_classes: ClassVar[dict[str, type[Any]]]
    """Every component, resource or event class by key, for restoring a snapshot in a new process."""

    ecs_cosmetic: ClassVar[bool] = False
    """Whether it was declared with `cosmetic=True`, which leaves it out of hashes and replay checks."""

    def __init_subclass__(cls, cosmetic: bool | None = None) -> None:
        if cosmetic is not None:
            cls.ecs_cosmetic = cosmetic
        if Declared in cls.__bases__:
            cls.ecs_classes = {}
            return
        cls.ecs_fields = dict(cls.ecs_fields)
        for name, hint in inspect.get_annotations(cls).items():
            if "ClassVar" not in str(hint):
                given = vars(cls).get(name, MISSING)
                made = cls.ecs_fields[name] = given if isinstance(given, Field) else Field(given)
                made.name, made.owner = name, cls
                if cls.ecs_cosmetic:
                    made.__class__ = _CosmeticField
                setattr(cls, name, made)
        cls.ecs_public_fields = {name: f for name, f in cls.ecs_fields.items() if not name.startswith("_")}
        cls._required = tuple(name for name, f in cls.ecs_public_fields.items() if f.default is MISSING)
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__).lower()
        cls.ecs_key = vars(cls).get("ecs_key", words)
        cls.ecs_level_key = cls.ecs_key.rpartition(".")[2]
        cls.ecs_classes[cls.ecs_key] = cls

    def __init__(self, *positional: Any, **named: Any) -> None:
        fields, title = self.ecs_public_fields, type(self).__name__
        given = dict(zip(fields, positional, strict=False), **named)
        if len(given) != len(positional) + len(named):
            raise TypeError(f"{title} takes each of {', '.join(fields) or 'no fields'} at most once")
        for name in given:
            if name not in fields:
                raise TypeError(f"{title} has no field {name!r}; it has {', '.join(fields) or 'none'}")
        for name in self._required:
            if name not in given:
                raise TypeError(f"{title} needs a value for {name!r}")
        self.ecs_view: View | None = None
        """The `world`, `store` and `rows` that this reads and writes, or None for a plain value."""
        self.ecs_values: dict[str, Any] = {name: fields[name].check(value) for name, value in given.items()}
        """What a plain value was given, by field."""
        self._validate()

    @classmethod
    def ecs_blank(cls) -> Self:
        """An instance with nothing given, and nothing checked."""
        blank = cls.__new__(cls)
        object.__setattr__(blank, "ecs_view", None)
        object.__setattr__(blank, "ecs_values", {})
        return blank

    def validate(self) -> None:
        """Override this to raise ValueError where fields contradict each other."""

    def _validate(self) -> None:
        try:
            self.validate()
        except InvalidValueError:
            raise
        except ValueError as error:
            raise InvalidValueError(str(error), type(self).__name__) from None

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None:
            if name in self.ecs_fields and self.ecs_view is not None:
                self.ecs_view.write(self.ecs_fields[name], value)
                return
            if name[0] != "_" and not hasattr(type(self), name):  # a misspelt field would be lost silently
                raise AttributeError(f"{type(self).__name__} has no field {name!r}")
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in self.ecs_public_fields}
        shown = (f"{k}={v.tolist() if isinstance(v, np.ndarray) else v!r}" for k, v in values.items())
        return f"{type(self).__name__}({', '.join(shown)})"
