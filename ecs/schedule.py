"""The stages of a tick, and the systems in them."""

from __future__ import annotations

import enum
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from .failures import Failures, is_built_in
from .fields.component import Component
from .redefinition import redefines
from .world import World

System: TypeAlias = Callable[[World], object]


class Stage(enum.Enum):
    """A tick runs these in order, but for RENDER, which runs once a frame.

    FORCES to DERIVATIVE are the force pass. It sees trial poses, and `rk4` runs it four times, so its
    systems change nothing but ForceAccumulator.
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
    DRAG = "drag"
    """Damping, drag and buoyancy."""
    TORQUE = "torque"
    """Turns forces at points and in the body's frame into world forces and torques."""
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
FORCE_PASS = (Stage.FORCES, Stage.DRAG, Stage.TORQUE, Stage.DERIVATIVE)


@dataclass
class _Entry:
    system: System
    name: str
    when: tuple[type[Component], ...]
    last: bool
    original: System | None = None  # which `system` has replaced


def name_of(system: System | str) -> str:
    return (
        system if isinstance(system, str) else getattr(system, "__name__", type(system).__name__).lstrip("_")
    )


class Schedule:
    def __init__(self, world: World) -> None:
        self._world = world
        self._stages: dict[Stage, list[_Entry]] = {stage: [] for stage in Stage}
        self._plans: dict[int, tuple[tuple[Stage, ...], list[list[_Entry]]]] = {}
        self._planned_version = -1
        self.failures = Failures()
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
        entry = self._entry(system, tuple(when), last)
        if neighbor and self._find(neighbor)[0] is not entries:
            raise ValueError(f"the system {name_of(neighbor)!r} is not in {stage}")
        earlier = next((place for place, old in enumerate(entries) if redefines(system, old.system)), None)
        if earlier is not None:
            old = entries[earlier]
            if self._find(neighbor)[1] == earlier if neighbor else old.last == last:
                entries[earlier] = replace(old, system=system, when=entry.when)
                self.replan()
                return
            del entries[earlier]
        if neighbor:
            place = self._find(neighbor)[1]
            entry.last, place = entries[place].last, place + bool(after)
        else:
            place = len(entries) if last else sum(not entry.last for entry in entries)
        entries.insert(place, entry)
        self.replan()

    def replace(self, old: System | str, new: System | None) -> None:
        entries, place = self._find(old)
        was = entries[place]
        if new is None:
            del entries[place]
        else:
            entry = self._entry(new, (), was.last)
            entries[place] = replace(entry, name=was.name, original=was.original or was.system)
        self.replan()

    def names(self, stage: Stage) -> list[str]:
        return [entry.name for entry in self._stages[stage]]

    def systems(self, stages: tuple[Stage, ...]) -> list[System]:
        return [entry.system for stage in stages for entry in self._stages[stage]]

    def replan(self) -> None:
        self._planned_version = -1

    def _entry(self, system: System, when: tuple[type[Component], ...], last: bool) -> _Entry:
        if not callable(system):
            raise TypeError(f"a system is a function of the world, not {system!r}")
        for kind in when:
            if not (isinstance(kind, type) and issubclass(kind, Component)):
                raise TypeError(f"`when` takes subclasses of Component, not {kind!r}")
        return _Entry(system, name_of(system), when, last)

    def _find(self, system: System | str) -> tuple[list[_Entry], int]:
        for entries in self._stages.values():
            for place, entry in enumerate(entries):
                if system in (entry.system, entry.name, entry.original, name_of(entry.system)):
                    return entries, place
        known = ", ".join(name for stage in Stage for name in self.names(stage))
        raise KeyError(f"there is no system {name_of(system)!r}; there are: {known}")

    def _plan(self, stages: tuple[Stage, ...]) -> list[list[_Entry]]:
        """The systems that have something to do, stage by stage."""
        world = self._world
        if self._planned_version != world.storage._kinds_version:
            self._plans, self._planned_version = {}, world.storage._kinds_version
        # Hashing a tuple of enums would cost more than a small tick can spare.
        if id(stages) not in self._plans:
            plan = [
                [
                    entry if self.timings is None else self._timed(entry, self.timings)
                    for entry in self._stages[stage]
                    if not entry.when or any(map(world.storage.has_any, entry.when))
                ]
                for stage in stages
            ]
            self._plans[id(stages)] = stages, plan
        return self._plans[id(stages)][1]

    def _timed(self, entry: _Entry, timings: dict[str, float]) -> _Entry:
        def timed(world: World) -> None:
            counted, start = sum(timings.values()), time.perf_counter()
            entry.system(world)
            nested = sum(timings.values()) - counted
            timings[entry.name] = timings.get(entry.name, 0.0) + time.perf_counter() - start - nested

        timed.__module__ = getattr(entry.system, "__module__", "")
        return replace(entry, system=timed)

    def run(self, stages: tuple[Stage, ...]) -> None:
        """What a system raises goes to `failures`, and the others still run."""
        world, storage, plan = self._world, self._world.storage, self._plan(stages)
        outermost, storage.deferring = not storage.deferring, True
        try:
            for place in range(len(plan)):
                for entry in plan[place]:
                    storage.revision += 1
                    try:
                        entry.system(world)
                    except BaseException as error:
                        self._failed(error, entry, stages[place])
                if world._deferred and outermost:
                    for error in world._flush():
                        where = f"Raised at the end of {stages[place]}, in tick {world.tick}."
                        self.failures.hold(error, where)
                    plan = self._plan(stages)
        finally:
            storage.revision += 1
            if outermost:
                storage.deferring, storage.time_offset = False, 0.0

    def _failed(self, error: BaseException, entry: _Entry, stage: Stage) -> None:
        where = f"Raised in the system {entry.name!r} of {stage}, in tick {self._world.tick}."
        # After anything but a refusal, the engine's tables may be half written, and kernels check no bounds.
        if stage is not Stage.RENDER and is_built_in(entry.system) and not isinstance(error, ValueError):
            error.add_note(where)
            raise error
        self.failures.hold(error, where)
