"""The base classes of components and resources."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from .declaration import Declared
from .plain import freeze, thaw

if TYPE_CHECKING:
    from ..storage.views import View
    from ..world import World

Rows: TypeAlias = Any
"""One row as an int, or an array of rows. A row is an entity's slot, the same in every column."""

ADDED, REMOVED = "+", "-"
"""What a watcher is told in place of a field's name: after an addition, and before a removal."""


class Component(Declared):
    """Data on an entity. Declare its fields as in a dataclass; each becomes a NumPy column.

    An instance that you make is a plain value, which `spawn` copies. `entity[Kind]` and `query[Kind]` give
    instances that read and write the world: one entity's values, or arrays of them.
    """

    requires: ClassVar[tuple[type[Component], ...]] = ()
    """Components that come along, with their defaults, unless the entity has them."""

    _accumulates: ClassVar[bool] = False  # every write counts as a change, which saves comparing
    _always_set: ClassVar[tuple[str, ...]] = ()  # fields whose `set` has work to do even for the default

    def _fits(self, sibling: Callable[[type[Any]], Any]) -> None:
        """Raise ValueError if this cannot share an entity with the components that `sibling` looks up."""

    def _brings(self) -> tuple[Component, ...]:
        """Like `requires`, for components whose values depend on this one's."""
        return ()

    @classmethod
    def _changed(cls, world: World, rows: Rows, what: str) -> None:
        """Keep derived columns true. `what` is a field's name, ADDED or REMOVED."""

    @classmethod
    def _watch(cls, world: World) -> None:
        """Called once a world, as it first meets this class: the place to watch other components."""

    def _copy(self) -> Component:
        """A plain value that shares no array with this one. Arrays can be edited, so are checked again."""
        copy, fields = self._blank(), self._fields
        if self._view is None:
            for name, value in self._values.items():
                copy._values[name] = fields[name].check(value) if type(value) is np.ndarray else value
        else:
            copy._values = {name: field.check(getattr(self, name)) for name, field in self._public.items()}
        return copy

    def _bound(self) -> View:
        if self._view is None:
            name = type(self).__name__
            raise TypeError(f"this {name} is not in a world: spawn it, and then use entity[{name}]")
        self._view.verify()
        return self._view


class Resource(Declared):
    """Data that a world has one of. Besides a component's kinds of field, it may hold lists, dicts, arrays,
    entities and a NumPy random generator. It is part of every snapshot and hash."""

    def _save(self) -> dict[str, Any]:
        """A copy of the state as plain data."""
        return {
            name: freeze(getattr(self, name), f"{type(self).__name__}.{name}")
            for name, field in self._fields.items()
            if not field.transient
        }

    def _load(self, data: dict[str, Any], world: World) -> None:
        """Take the state from plain data, which stays unchanged. Fields that it lacks get their defaults."""
        fields = self._fields
        self._values = {name: fields[name].check(thaw(data[name], world)) for name in data if name in fields}

    def _verify(self, world: World) -> None:
        """Raise ValueError if state that came from a file could make a kernel go astray."""
