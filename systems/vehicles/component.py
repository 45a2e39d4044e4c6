"""The vehicle component, and what it reports of its wheels."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...ecs import Component, Entity, RigidBody, Transform, Vec3, World, field
from ...ecs.fields.component import ADDED, Rows
from ...ecs.fields.declaration import special
from ...kernels.elementary_functions import atan2, turn
from ...kernels.vectors import Quat, Vec, as_array, quat, rotate, vec
from ..colliders.collider import Collider
from .parts import Engine, Gearbox, Tire, Wheel
from .state import WheelRecords

RIGHT, UP = Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0)
_CORNERS = np.arange(8)[:, None] >> np.arange(3) & 1
_FULL_LOCK = math.radians(32)
_REAR_TIRE = Tire(peak_slip_angle=math.radians(5))  # stiffer than the front ones, so that the car understeers


class WheelState(NamedTuple):
    """A wheel as the last tick left it."""

    position: np.ndarray
    """Of its centre, in the world."""
    rotation: np.ndarray
    """A quaternion, in the world, with its steering and rolling. Its axle is its x."""
    compression: float
    """How far it has risen, in m."""
    steer: float
    """Its angle to the right, in rad."""
    spin: float
    """How fast it rolls forward, in rad/s."""
    load: float
    """The ground's push along the normal, in N."""
    force: np.ndarray
    """All that the ground puts on it, in the world, in N."""
    slip_ratio: float
    """(ω r − v) / |v|: positive in wheelspin, and −1 when locked."""
    slip_angle: float
    """From where it points to where it goes, to the right, in rad."""
    ground: Entity | None
    """What it stands on, or None in the air."""
    part: int
    """Which part of that collider."""
    point: np.ndarray
    """Where it touched as the tick began, in the world."""
    normal: np.ndarray
    """Of the ground there, or zero in the air."""
    friction: float
    """μ between the tyre and that ground."""


class Vehicle(Component):
    """Wheels, an engine and brakes for the entity's body. Its front is −z, and its top is +y."""

    ecs_key: ClassVar = "polhode.vehicle"
    requires: ClassVar = (RigidBody,)
    ecs_not_in_levels: ClassVar = ("rpm", "local_velocity")

    wheels: tuple[Wheel, ...] = special(
        (), structural=True, doc="Any number. By default, four that fit the collider, all driven."
    )
    engine: Engine = field(Engine(), doc="Its torque and speeds.")
    gearbox: Gearbox = field(Gearbox(), doc="Its ratios.")
    axle_lock: float = field(
        0.3, at_least=0, at_most=1, doc="The share of an axle's torque that may pass to its slower wheel."
    )
    center_lock: float = field(
        0.3, at_least=0, at_most=1, doc="Likewise between axles. With 0, a differential is open."
    )
    anti_lock: bool = field(True, doc="Whether the brakes keep each tyre at its peak grip.")
    traction_control: bool = field(True, doc="Whether the drive does.")
    throttle: float = field(0.0, at_least=-1, at_most=1, doc="Below 0, an automatic gearbox reverses.")
    steer: float = field(0.0, at_least=-1, at_most=1, doc="The share of full lock, to the right.")
    brake: float = field(0.0, at_least=0, at_most=1, doc="The share of each wheel's `brake_torque`.")
    handbrake: float = field(0.0, at_least=0, at_most=1, doc="The share of its `handbrake_torque`.")
    gear: int = field(1, at_least=-1, doc="−1 is reverse and 0 neutral. Past the top gear is the top gear.")
    rpm: float = field(0.0, at_least=0, doc="Set by each tick: the engine's speed.")
    local_velocity: Vec3 = field(
        (0.0, 0.0, 0.0), doc="Set by each tick: its velocity over its ground, in its own frame, in m/s."
    )

    _engaged: int = 0  # the gear of the last tick
    _shifting: float = 0.0  # s left without drive
    _placed: bool = True  # since its last tick, so its wheels start by rolling at its speed

    @property
    def speed(self) -> Any:
        """Forward over its ground, as the last tick left it, in m/s."""
        return 0.0 - vec(self.local_velocity).z

    @property
    def wheel_states(self) -> tuple[WheelState, ...]:
        """The pose, load and slip of each of `wheels`."""
        view = self.ecs_bound_view()
        if not isinstance(view.rows, int):
            raise TypeError("wheels are read one vehicle at a time: iterate over the query")
        entity, wheels = view.world.storage.entity_at(view.rows), self.wheels
        records = records_of(view.world, np.array([entity.id]), np.array([len(wheels)]))
        centers, rotations = wheel_poses(np.array([wheel.position for wheel in wheels]), records)
        pose = entity[Transform]
        turned = quat(pose.rotation)
        centers, rotations = (
            as_array(vec(pose.position) + rotate(turned, centers)),
            as_array(turned * rotations),
        )
        return tuple(_state(view.world, *each) for each in zip(centers, rotations, records, strict=True))

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        collider = sibling(Collider)
        if not self.wheels and (collider is None or not np.isfinite(_bounds(collider)).all()):
            raise ValueError("a vehicle needs wheels, or a collider of finite size to fit four to")

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        if what in (ADDED, "wheels"):
            column, shared = world.storage.columns(cls)["wheels"], world.storage.shared
            for row in np.atleast_1d(rows).tolist():
                if not shared[column.item(row)]:
                    column[row] = shared.keep(_fitted_wheels(world.storage.entity_at(row)[Collider]))

    @classmethod
    def ecs_setup(cls, world: World) -> None:
        store = world.storage.store(cls)

        def note_teleport(rows: Rows, what: str) -> None:
            if store.count and what == "position":
                store.columns["_placed"][rows] = True

        world.storage.store(Transform).watchers.append(note_teleport)


def records_of(world: World, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Until its first tick, a vehicle's wheels hang at rest."""
    return (world.resource(WheelRecords) if world.has_resource(WheelRecords) else WheelRecords()).of(
        ids, counts
    )


def wheel_poses(positions: np.ndarray, records: np.ndarray, ago: float = 0.0) -> tuple[Vec, Quat]:
    """In the vehicle's frame, and rolled back by so many seconds."""
    rolled = records["angle"] - records["spin"] * ago
    return vec(positions) + UP * records["compression"], turn(UP * -records["steer"]) * turn(RIGHT * -rolled)


def _state(world: World, center: np.ndarray, rotation: np.ndarray, record: Any) -> WheelState:
    numbers = ("compression", "steer", "spin", "load", "slip_ratio", "part", "friction")
    return WheelState(
        center,
        rotation,
        slip_angle=float(atan2(record["slip_tangent"].item(), 1.0)),
        ground=Entity(world, int(record["ground"])) if record["ground"] else None,
        **{name: record[name].item() for name in numbers},
        **{name: record[name].copy() for name in ("force", "point", "normal")},
    )


def _bounds(collider: Collider) -> np.ndarray:
    """The lowest and the highest corner of a box around its solid parts."""
    parts = [part for part in collider.parts if not part.sensor] or collider.parts
    with np.errstate(invalid="ignore"):  # a plane's are infinite
        points = [
            as_array(vec(p.position) + rotate(quat(p.rotation), vec(p.shape.bounds[_CORNERS, np.arange(3)])))
            for p in parts
        ]
    return np.array([np.min(points, axis=(0, 1)), np.max(points, axis=(0, 1))])


def _fitted_wheels(collider: Collider) -> tuple[Wheel, ...]:
    """In a road car's proportions, with their centres level with its floor once it has sagged."""
    low, high = _bounds(collider)
    (x, _, z), (width, _, length) = (0.5 * (low + high)).tolist(), (high - low).tolist()
    radius = min(max(length / 12, 2e-3), 1e3)
    sizes: dict[str, Any] = {"radius": radius, "width": radius * 2 / 3, "travel": 0.75 * radius}
    axles: list[tuple[float, dict[str, Any]]] = [(-1, {"max_steer": _FULL_LOCK}), (1, {"tire": _REAR_TIRE})]
    return tuple(
        Wheel((x + side * width / 2, low[1] - 0.3 * radius, z + end * length / 3), **sizes, **own)
        for end, own in axles
        for side in (-1, 1)
    )
