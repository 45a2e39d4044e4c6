"""The stages of a tick, and the systems in them."""

from __future__ import annotations

import enum
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from .fields.component import Component
from .world import World

System: TypeAlias = Callable[[World], object]


class Stage(enum.Enum):
    """A tick runs these in order, but for RENDER, which runs once a frame.

    FORCES to DERIVATIVE are the force pass, which `rk4` runs four times on trial states: their systems
    change nothing but ForceAccumulator.
    """

    INPUT = "input"
    """Reads the player's actions."""
    GAMEPLAY = "gameplay"
    """Rules, spawns, impulses and motors."""
    COLLISION = "collision"
    """Finds contacts."""
    DRIFT = "drift"
    """Moves bodies to the pose at which forces are evaluated."""
    FORCES = "forces"
    """Adds to each `ForceAccumulator`."""
    TORQUE = "torque"
    """Turns forces at points and in the body's frame into world forces and torques."""
    DRAG = "drag"
    """Damping, drag and buoyancy."""
    DERIVATIVE = "derivative"
    """Fills `StateDerivative`."""
    INTEGRATION = "integration"
    """Moves the bodies that touch nothing."""
    SOLVER = "solver"
    """Moves the bodies that have contacts or joints."""
    SLEEP = "sleep"
    """Puts resting islands to sleep."""
    EVENTS = "events"
    """Publishes events, calls their handlers, and then runs systems that judge what happened."""
    RENDER = "render"
    """Runs once a frame, and is no part of a tick."""


TICK = tuple(stage for stage in Stage if stage is not Stage.RENDER)
FORCE_PASS = (Stage.FORCES, Stage.TORQUE, Stage.DRAG, Stage.DERIVATIVE)


@dataclass
class _Entry:
    system: System
    name: str
    when: tuple[type[Component], ...]
    last: bool


def _name(system: System | str) -> str:
    return (
        system if isinstance(system, str) else getattr(system, "__name__", type(system).__name__).lstrip("_")
    )


class Schedule:
    def __init__(self, world: World) -> None:
        self._world = world
        self._stages: dict[Stage, list[_Entry]] = {stage: [] for stage in Stage}
        self._plans: dict[int, tuple[tuple[Stage, ...], list[list[System]]]] = {}
        self._planned_version = -1
        self.timings: dict[str, float] | None = None  # seconds by system, while profiling

    def add(
        self,
        stage: Stage,
        system: System,
        before: System | str | None,
        after: System | str | None,
        when: Iterable[type[Component]],
        last: bool,
    ) -> None:
        entries = self._stages[Stage(stage)]
        neighbor = before or after
        if before and after:
            raise ValueError("give before or after, not both")
        if neighbor:
            found, place = self._find(neighbor)
            if found is not entries:
                raise ValueError(f"the system {_name(neighbor)!r} is not in {stage}")
            last, place = entries[place].last, place + bool(after)
        else:
            place = len(entries) if last else sum(not entry.last for entry in entries)
        entries.insert(place, self._entry(system, tuple(when), last))
        self.replan()

    def replace(self, old: System | str, new: System | None) -> None:
        entries, place = self._find(old)
        entries[place : place + 1] = [] if new is None else [self._entry(new, (), entries[place].last)]
        self.replan()

    def names(self, stage: Stage) -> list[str]:
        return [entry.name for entry in self._stages[stage]]

    def replan(self) -> None:
        self._planned_version = -1

    def _entry(self, system: System, when: tuple[type[Component], ...], last: bool) -> _Entry:
        if not callable(system):
            raise TypeError(f"a system is a function of the world, not {system!r}")
        for kind in when:
            if not (isinstance(kind, type) and issubclass(kind, Component)):
                raise TypeError(f"`when` takes subclasses of Component, not {kind!r}")
        return _Entry(system, _name(system), when, last)

    def _find(self, system: System | str) -> tuple[list[_Entry], int]:
        for entries in self._stages.values():
            for place, entry in enumerate(entries):
                if system in (entry.system, entry.name):
                    return entries, place
        known = ", ".join(name for stage in Stage for name in self.names(stage))
        raise KeyError(f"there is no system {_name(system)!r}; there are: {known}")

    def _plan(self, stages: tuple[Stage, ...]) -> list[list[System]]:
        """The systems that have something to do, stage by stage."""
        world = self._world
        if self._planned_version != world.storage.kinds_version:
            self._plans, self._planned_version = {}, world.storage.kinds_version
        # Hashing a tuple of enums would cost more than a small tick can spare.
        if id(stages) not in self._plans:
            plan = [
                [
                    entry.system if self.timings is None else self._timed(entry, self.timings)
                    for entry in self._stages[stage]
                    if not entry.when or any(map(world.storage.has_any, entry.when))
                ]
                for stage in stages
            ]
            self._plans[id(stages)] = stages, plan
        return self._plans[id(stages)][1]

    def _timed(self, entry: _Entry, timings: dict[str, float]) -> System:
        def timed(world: World) -> None:
            counted, start = sum(timings.values()), time.perf_counter()
            entry.system(world)
            nested = sum(timings.values()) - counted
            timings[entry.name] = timings.get(entry.name, 0.0) + time.perf_counter() - start - nested

        return timed

    def run(self, stages: tuple[Stage, ...]) -> None:
        world, plan = self._world, self._plan(stages)
        outermost, world.storage.deferring = not world.storage.deferring, True
        try:
            for place in range(len(plan)):
                for system in plan[place]:
                    world.storage.revision += 1
                    system(world)
                if world._deferred and outermost:
                    world._flush()
                    plan = self._plan(stages)
        finally:
            world.storage.revision += 1
            if outermost:
                world.storage.deferring, world.storage.time_offset = False, 0.0
                if world._deferred:
                    world._flush()
