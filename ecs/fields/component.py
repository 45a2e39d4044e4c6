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

    _accumulates: ClassVar[bool] = False
    """Whether every write counts as a change, which saves comparing."""
    ecs_always_set: ClassVar[tuple[str, ...]] = ()
    """Fields whose `set` has work to do even for the default."""

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        """Raise ValueError if this cannot share an entity with the components that `sibling` looks up."""

    def ecs_validate_write(self, name: str) -> None:
        """`validate`, after a write to this one field of a component that was valid."""
        self.validate()

    def ecs_check_world(self, world: World, rows: Rows) -> None:
        """Raise ValueError if the world has no room for this in place of what these rows have, if any."""

    def ecs_companions(self) -> tuple[Component, ...]:
        """Like `requires`, for components whose values depend on this one's."""
        return ()

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        """Keep derived columns true. `what` is a field's name, ADDED or REMOVED."""

    @classmethod
    def ecs_setup(cls, world: World) -> None:
        """Called once a world, as it first meets this class: the place to watch other components."""

    def ecs_copy(self) -> Component:
        """A plain value that shares no array with this one. Arrays can be edited, so are checked again."""
        copy, fields = self.ecs_blank(), self.ecs_fields
        if self.ecs_view is None:
            for name, value in self.ecs_values.items():
                copy.ecs_values[name] = fields[name].check(value) if type(value) is np.ndarray else value
        else:
            copy.ecs_values = {
                name: field.check(getattr(self, name)) for name, field in self.ecs_public_fields.items()
            }
        return copy

    def ecs_bound_view(self) -> View:
        """`ecs_view`, for a method that needs a world. Raises if this is a plain value, or has gone."""
        if self.ecs_view is None:
            name = type(self).__name__
            raise TypeError(f"this {name} is not in a world: spawn it, and then use entity[{name}]")
        self.ecs_view.verify()
        return self.ecs_view


class Resource(Declared):
    """Data that a world has one of. Besides a component's kinds of field, it may hold lists, dicts, arrays,
    entities and a `Random`. It is part of every snapshot and hash."""

    ecs_in_hash: ClassVar[bool] = True
    """False for definitions that snapshots carry, and that matter only through what is made from them."""

    def ecs_save(self) -> dict[str, Any]:
        """A copy of the state as plain data."""
        return {
            name: freeze(getattr(self, name), field)
            for name, field in self.ecs_fields.items()
            if not field.transient
        }

    def ecs_load(self, data: dict[str, Any], world: World) -> None:
        """Take the state from plain data, which stays unchanged. Fields that it lacks get their defaults."""
        fields = self.ecs_fields
        held = self.ecs_values  # what is the very object that it holds is immutable, and has been checked
        self.ecs_values = {
            name: item if name in held and held[name] is item else fields[name].check(thaw(item, world))
            for name, item in data.items()
            if name in fields
        }

    def ecs_verify(self, world: World) -> None:
        """Raise ValueError if state that came from a file could make a kernel go astray."""
