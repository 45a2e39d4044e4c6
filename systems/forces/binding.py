"""Hands the columns of a force's component to its kernels."""

from __future__ import annotations

from typing import Self

from ...ecs import Component, World
from ...kernels import Column, Tables, formula
from ..state.bodies import AWAKE, Bodies
from ..state.simulation import simulation_of


class ComponentTables(Tables):
    """Each column of a subclass that is named like one of the component's is that column, by row."""

    bodies: Bodies
    rows: Column[int]  # the entities that have the component
    _layout: int  # of the world, when the columns were bound

    @classmethod
    def of(cls, world: World, kind: type[Component]) -> Self:
        """The world's one instance for that component, brought up to date."""
        tables = world.storage.scratch_data.get((cls, kind))
        if tables is None:
            tables = world.storage.scratch_data[cls, kind] = cls(
                bodies=simulation_of(world).bodies, _layout=-1
            )
        store = world.storage.stores[kind]
        if tables._layout != world.storage.layout_version:
            tables._layout = world.storage.layout_version
            for name, column in store.columns.items():
                if name.lstrip("_") in tables.field_names():
                    setattr(tables, name.lstrip("_"), column)
        if tables.rows is not store.rows:
            tables.rows = store.rows
        return tables


@formula
def is_awake(bodies: Bodies, row: int) -> bool:
    """Whether forces act on it."""
    return (bodies.activity[row] == AWAKE) & bodies.state[row].dynamic
