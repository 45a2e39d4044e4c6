"""What wind, water and attractors share: each acts within a box, or everywhere, and wakes whom it reaches."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

import numpy as np

from ...ecs import App, Component, Stage, Transform, Vec3, World
from ...ecs.fields.component import REMOVED, Rows
from ...ecs.fields.declaration import special
from ...kernels import Column, formula, inline, kernel, select
from ...kernels.vectors import ONES, Quat, Vec, conjugate, dot, imaginary, matrix, unrotate
from ..state.bodies import ASLEEP, DISTURBED, INERT, Bodies
from ..state.simulation import simulation_of
from .binding import ComponentTables

_EVERYWHERE = 1e30  # m
# Less than this is no move, or two resting bodies that both attract would keep each other awake for ever.
_NOTICED_TRAVEL = 0.005  # m
_NOTICED_TURN = 0.0025  # the sine of half the angle


class Influence(Component):
    """Base of components that act on other bodies. It remembers what the sleepers last knew of it."""

    requires: ClassVar = (Transform,)
    _edited: bool = True
    _known_position: Vec3 = (0.0, 0.0, 0.0)
    _known_rotation: Annotated[Any, (4,)] = special((0.0, 0.0, 0.0, 0.0))
    _known_reach: Vec3 = (0.0, 0.0, 0.0)  # half the world-aligned box around it

    @classmethod
    def _install(cls, app: App) -> None:
        world, sim = app.world, simulation_of(app.world)
        store = world.storage.store(cls)

        def note(rows: Rows, what: str) -> None:
            if what != REMOVED:
                store.columns["_edited"][rows] = True
                return
            bodies = sim.look()
            middle, reach = store.columns["_known_position"][rows], store.columns["_known_reach"][rows]
            state = bodies.state[: bodies.rows]
            near = ((state["low"] <= middle + reach) & (state["high"] >= middle - reach)).all(axis=1)
            sim.touch(np.flatnonzero(near & (bodies.activity[: bodies.rows] == ASLEEP)), DISTURBED)

        def wake(world: World) -> None:
            sim.look()
            if wake_near_changes(Influences.of(world, cls)):
                sim.touch([], DISTURBED)

        wake.__name__ = f"wake_by_{cls.ecs_key}"
        store.watchers.append(note)
        app.register(cls)
        app.add_system(Stage.COLLISION, wake, when=cls)
        app.use_kernels(wake_near_changes, when=cls)


class Influences(ComponentTables):
    size: Column[Vec]  # NaN for everywhere; empty if the component has no size
    edited: Column[bool]
    known_position: Column[Vec]
    known_rotation: Column[Quat]
    known_reach: Column[Vec]


@formula
def holds(bodies: Bodies, row: int, size: Vec, point: Vec) -> bool:
    """Whether the box of that size at an entity's transform holds the point. Boxes that abut share none."""
    p = unrotate(bodies.rotation[row], point - bodies.position[row]) * 2.0
    return (
        (-size.x <= p.x)
        & (p.x < size.x)
        & (-size.y <= p.y)
        & (p.y < size.y)
        & (-size.z <= p.z)
        & (p.z < size.z)
    )


@formula
def _touches(bodies: Bodies, row: int, middle: Vec, reach: Vec) -> bool:
    below, above = middle + reach - bodies.state[row].low, bodies.state[row].high - (middle - reach)
    return (below.x >= 0) & (below.y >= 0) & (below.z >= 0) & (above.x >= 0) & (above.y >= 0) & (above.z >= 0)


@inline
def _has_moved(influences: Influences, row: int) -> bool:
    travel = influences.bodies.position[row] - influences.known_position[row]
    turn = imaginary(influences.bodies.rotation[row] * conjugate(influences.known_rotation[row]))
    return (
        dot(travel, travel) > _NOTICED_TRAVEL * _NOTICED_TRAVEL
        or dot(turn, turn) > _NOTICED_TURN * _NOTICED_TURN
    )


@kernel
def wake_near_changes(influences: Influences) -> bool:
    """Disturb the bodies where an influence was or now is, if it has changed. Returns whether any were."""
    bodies, disturbed = influences.bodies, False
    for i in range(len(influences.rows)):
        source = influences.rows[i]
        edited = influences.edited[source]
        if not (edited or _has_moved(influences, source)):
            continue
        middle, rotation, reach = bodies.position[source], bodies.rotation[source], ONES * _EVERYWHERE
        if len(influences.size):
            size = influences.size[source]
            reach = select(size.x == size.x, abs(matrix(rotation)) * size * 0.5, reach)
        old_middle, old_reach = influences.known_position[source], influences.known_reach[source]
        for row in range(bodies.rows):
            # An edit also gives those about to fall asleep the time to feel it.
            concerned = bodies.activity[row] != INERT if edited else bodies.activity[row] == ASLEEP
            if concerned and (
                _touches(bodies, row, middle, reach) or _touches(bodies, row, old_middle, old_reach)
            ):
                bodies.changes[row] |= DISTURBED
                disturbed = True
        influences.known_position[source], influences.known_rotation[source] = middle, rotation
        influences.known_reach[source], influences.edited[source] = reach, False
    return disturbed
