"""Moving platforms. They are steered by velocity, never placed, so that friction carries their load."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ...ecs import App, Component, Plugin, Quaternion, RigidBody, Stage, Transform, Vec3, World, field
from ...ecs.fields.declaration import special
from ...geometry.values.validation import FASTEST, LONGEST
from ...kernels.elementary_functions import rotation_vector, turn
from ...kernels.vectors import ZERO, Quat, Vec, conjugate, length, rotate

_BACK_AND_FORTH, _LOOP, _ONCE = range(3)
_THERE = 1e-9  # m and rad: nearer than this is rounding, and chasing it would keep the load awake


class Platform(Component):
    """Makes a kinematic body follow a path, or go to a target pose, carrying what rests on it."""

    _level_points: ClassVar = ("path", "target")

    path: tuple[Vec3, ...] = field((), doc="Points in the world that the entity's origin visits in turn.")
    speed: float = field(1.0, at_least=0, at_most=FASTEST, doc="In m/s.")
    acceleration: float | None = field(
        None, above=0, at_most=FASTEST, doc="In m/s², to ease into and out of each point. Default: at once."
    )
    pause: float = field(0.0, at_least=0, doc="Seconds to wait at each point.")
    mode: Literal["back_and_forth", "loop", "once"] = field(
        "back_and_forth", doc="What follows the last point."
    )
    target: Vec3 | None = field(
        None, at_least=-LONGEST, at_most=LONGEST, doc="A point to go to and stay at, in place of the path."
    )
    target_rotation: Quaternion | None = field(
        None, doc="A rotation to turn to. Without one, the body keeps its angular velocity."
    )
    turn_speed: float = field(1.0, at_least=0, at_most=FASTEST, doc="Toward `target_rotation`, in rad/s.")
    waypoint: int = field(0, at_least=0, doc="The point of the path that it is heading for.")

    _backward: bool = special(False)
    _wait: float = special(0.0)  # s left of a pause
    _pace: float = special(0.0)  # m/s

    def validate(self) -> None:
        if any(abs(x) > LONGEST for point in self.path for x in point):
            raise ValueError(f"path must lie within {LONGEST:g} m of the origin")

    def ecs_companions(self) -> tuple[Component, ...]:
        return (RigidBody(kind="kinematic"),)

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        body = sibling(RigidBody)
        if body is not None and body.kind != "kinematic":
            raise ValueError(f"a platform's rigid body must be of kind kinematic, not {body.kind}")


@dataclass(slots=True)
class _Journey:
    """One platform's columns of the same names, as plain numbers."""

    speed: float
    acceleration: float  # NaN for none
    pause: float
    mode: int
    waypoint: int
    _backward: bool
    _wait: float
    _pace: float

    def follow(self, path: tuple[Any, ...], position: Vec, seconds: float) -> Vec:
        """Where the path leads in this time. Time left over at a point is spent on the next leg."""
        self.waypoint = min(max(self.waypoint, 0), len(path) - 1)
        for _ in range(2 * len(path)):  # bounded, as a path may have no length
            waited = min(self._wait, seconds)
            self._wait, seconds = self._wait - waited, seconds - waited
            if seconds > 0.0:
                position, seconds = self.approach(Vec(*path[self.waypoint]), position, seconds)
            if seconds <= 0.0 or not self._choose_next(len(path)):
                break
            self._wait = self.pause
        return position

    def approach(self, goal: Vec, position: Vec, seconds: float) -> tuple[Vec, float]:
        """The new position, and the time left if it is the goal."""
        distance, pace = length(goal - position), self.speed
        if not math.isnan(self.acceleration):
            gain = self.acceleration * seconds
            can_stop = math.sqrt(0.25 * gain * gain + 2.0 * self.acceleration * distance) - 0.5 * gain
            pace = min(pace, self._pace + gain, max(can_stop, gain))
        if distance > max(pace * seconds, _THERE):
            self._pace = pace
            return position + (goal - position) * (pace * seconds / distance), 0.0
        self._pace = 0.0
        return (position, seconds) if distance <= _THERE else (goal, seconds - distance / pace)

    def _choose_next(self, count: int) -> bool:
        last = self.waypoint == count - 1
        if count == 1 or (last and self.mode == _ONCE):
            return False
        self._backward = self.mode == _BACK_AND_FORTH and (last or (self._backward and self.waypoint > 0))
        self.waypoint = (self.waypoint + (-1 if self._backward else 1)) % count
        return True


def _spin_toward(goal: Quat, rotation: Quat, turn_speed: float, dt: float) -> Vec:
    way = rotation_vector(goal * conjugate(rotation))
    angle = length(way)
    return way * min(1.0 / dt, turn_speed / angle) if angle > _THERE else ZERO


def steer_platforms(world: World) -> None:
    """Give each platform the velocities that take it to where it should be after this tick."""
    platforms, pose, bodies = (world.storage.columns(kind) for kind in (Platform, Transform, RigidBody))
    dt, store = world.dt, world.storage.store(RigidBody)
    for row in world.storage.store(Platform).rows.tolist():
        if not store.present[row]:
            continue
        journey = _Journey(*(platforms[name].item(row) for name in _Journey.__slots__))
        position, rotation = Vec(*pose["position"][row].tolist()), Quat(*pose["rotation"][row].tolist())
        target, goal = platforms["target"][row].tolist(), Quat(*platforms["target_rotation"][row].tolist())
        path, reached = world.storage.shared[platforms["path"].item(row)], position
        if not math.isnan(target[0]):
            reached = journey.approach(Vec(*target), position, dt)[0]
        elif path:
            reached = journey.follow(path, position, dt)
        for name in ("waypoint", "_backward", "_wait", "_pace"):
            platforms[name][row] = getattr(journey, name)

        # A kinematic body has unit mass and inertia, so its momenta are its velocities.
        spin = Vec(*bodies["angular_momentum"][row].tolist())
        if not math.isnan(goal.w):
            spin = _spin_toward(goal, rotation, platforms["turn_speed"].item(row), dt)
        step, arm = reached - position, rotate(rotation, Vec(*bodies["_center"][row].tolist()))
        if any(arm) and any(
            spin
        ):  # the body turns about its centre of mass, but its origin keeps to the path
            step += rotate(turn(spin * dt), arm) - arm
        for name, value in (("momentum", list(step / dt + ZERO)), ("angular_momentum", list(spin + ZERO))):
            if value != bodies[name][row].tolist():
                bodies[name][row] = value
                store.notify(row, name)


class PlatformPlugin(Plugin):
    def build(self, app: App) -> None:
        app.register(Platform)
        app.add_system(Stage.GAMEPLAY, steer_platforms, when=Platform, last=True)
