"""Vehicles as kernels see them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ...ecs import World
from ...kernels import I32, Column, Struct, Tables, allocate, formula, select
from ...kernels.elementary_functions import sincos
from ...kernels.vectors import Sym, Vec
from ..queries.scene import Scene, present_scene
from ..state.simulation import simulation_of
from .component import Vehicle
from .parts import Engine, Gearbox, Wheel
from .state import WheelRecord, WheelRecords

STANDARD_GRAVITY = 9.81  # m/s², which the defaults are sized for
_SAME_AXLE = 0.1  # of a radius: wheels that are nearer than this along z
_RAD_PER_S = 2 * np.pi / 60  # in one rpm
_DESIGN = ("wheels", "engine", "gearbox")


class WheelSpec(Struct):
    """A `Wheel` and its `Tire`, with NaN for None. Other wheels are counted from its vehicle's first."""

    position: Vec
    radius: float
    width: float
    travel: float
    stiffness: float
    damping: float
    anti_roll: float  # the mean of its axle's
    max_steer: float
    drive: float  # a vehicle's add up to 1, or 0
    brake_torque: float
    handbrake_torque: float
    inertia: float
    friction: float
    peak_slip_ratio: float
    peak_slip_tangent: float
    sliding_grip: float
    rolling_friction: float
    ackermann: float  # its x, over its distance ahead of the line that the turning centre lies on
    partner: int  # the other wheel of its axle, or itself
    driven_partner: int  # the same, if both are driven
    previous_axle: int  # for the first driven wheel of an axle, that of the axle before; otherwise -1


class VehicleSpec(Struct):
    row: int
    first: int  # of its run of wheels
    count: int
    max_torque: float
    idle_speed: float  # rad/s
    max_speed: float
    braking: float
    inertia: float
    first_torque: int  # of its run of `numbers`: the torque curve
    torque_count: int
    reverse: int  # of another: the ratios from reverse to top gear, with the final drive
    top_gear: int
    shift_time: float
    automatic: bool


class Velocity(Struct):
    linear: Vec
    angular: Vec


class Mobility(Struct):
    """The change of a body's velocities from a unit force and torque that last a tick."""

    linear: Vec
    angular: Sym


class Axis(Struct):
    """One direction of a contact: its Jacobians, and what a unit force along it does in a tick."""

    direction: Vec
    lever: Vec
    ground_lever: Vec
    linear: Vec
    angular: Vec
    ground_linear: Vec
    ground_angular: Vec
    response: float  # m/s per N, of both bodies
    bias: float  # m/s, added to the rate


class WheelWork(Struct):
    """One wheel during its vehicle's solve."""

    row: int  # of the ground, or -1
    new_ground: bool
    shared: int  # the first wheel on that body, whose `ground` and `share` serve them all
    ground: Velocity
    share: float  # of the forces, which that body is heavy enough to take
    belt: Vec  # m/s: the ground's surface velocity
    rolling_friction: float
    normal: Axis
    forward: Axis
    side: Axis
    # The suspension.
    stiffness: float
    compression: float  # m, as the tick begins
    mean_compression: float  # through the tick
    cosine: float  # between the normal and the vehicle's up
    start_rate: float  # m/s, away from the ground
    resistance: float  # N per m/s of the rate at either end of the tick
    least_rate: float  # that the bump stop allows
    # The tyre.
    ahead: float  # m/s of the hub over the ground, as the tick begins
    aside: float
    speed: float  # m/s, that slips are measured against
    grip: float  # μ, less what sliding takes
    forward_bias: float  # m/s, which undo the deflection
    side_bias: float
    # The wheel's turning.
    axle: Vec  # its x, in the world
    inertia: float  # its own
    spin_response: float  # rad/s per N·m, with its share of the engine's inertia
    start_spin: float
    drive_torque: float
    brake_torque: float  # the most that there is
    locks: bool  # the brakes may stop it at any speed
    least_torque: float  # of the brakes, as they aim for a slip of `slip_gain` v + `slip_offset`
    most_torque: float
    slip_gain: float
    slip_offset: float


class Vehicles(Tables):
    scene: Scene
    specs: Column[VehicleSpec]
    wheels: Column[WheelSpec]
    numbers: Column[float]
    records: Column[WheelRecord]
    work: Column[WheelWork]
    riders: Column[I32]  # by row: how many vehicles stand on it
    woken: Column[I32]
    # The component's columns, by row.
    axle_lock: Column[float]
    center_lock: Column[float]
    anti_lock: Column[bool]
    traction_control: Column[bool]
    throttle: Column[float]
    steer: Column[float]
    brake: Column[float]
    handbrake: Column[float]
    gear: Column[int]
    rpm: Column[float]
    local_velocity: Column[Vec]
    engaged: Column[int]
    shifting: Column[float]
    placed: Column[bool]


@formula
def given_or(given: float, default: float) -> float:
    return select(given == given, given, default)


def _partners(wheels: tuple[Wheel, ...], middle: float) -> list[int]:
    partners = list(range(len(wheels)))
    for i, one in enumerate(wheels):
        for j, other in enumerate(wheels[:i]):
            abreast = abs(one.position[2] - other.position[2]) <= _SAME_AXLE * one.radius
            opposite = (one.position[0] - middle) * (other.position[0] - middle) < 0
            if abreast and opposite and partners[i] == i and partners[j] == j:
                partners[i], partners[j] = j, i
    return partners


def _middle(values: list[float]) -> float:
    return 0.5 * (min(values) + max(values))


@lru_cache(maxsize=256)
def wheel_specs(wheels: tuple[Wheel, ...]) -> np.ndarray:
    specs, middle = allocate(WheelSpec, len(wheels)), _middle([wheel.position[0] for wheel in wheels])
    fixed = [wheel for wheel in wheels if not wheel.max_steer] or wheels
    pivot, drive, last_axle = _middle([wheel.position[2] for wheel in fixed]), 0.0, -1
    for wheel in wheels:
        drive += wheel.drive
    for i, (wheel, partner) in enumerate(zip(wheels, _partners(wheels, middle), strict=True)):
        ahead, (sine, cosine) = pivot - wheel.position[2], sincos(wheel.tire.peak_slip_angle)
        driven_partner = partner if wheel.drive and wheels[partner].drive else i
        leads = wheel.drive > 0 and driven_partner >= i
        values = (vars(wheel) | vars(wheel.tire)) | {
            "anti_roll": 0.5 * (wheel.anti_roll + wheels[partner].anti_roll) if partner != i else 0.0,
            "drive": wheel.drive and wheel.drive / drive,
            "peak_slip_tangent": sine / cosine,
            "ackermann": (wheel.position[0] - middle) / ahead if abs(ahead) > wheel.radius else 0.0,
            "partner": partner,
            "driven_partner": driven_partner,
            "previous_axle": last_axle if leads else -1,
        }
        last_axle = i if leads else last_axle
        for name in specs.dtype.names or ():
            specs[name][i] = np.nan if values[name] is None else values[name]
    return specs


def _powertrain(engine: Engine, gearbox: Gearbox, numbers: list[float]) -> tuple[Any, ...]:
    """The fields of a `VehicleSpec` from `max_torque` on. Its curve and ratios are appended to `numbers`."""
    first = len(numbers)
    numbers += engine.torque_curve
    numbers += [gearbox.final_drive * ratio for ratio in (-gearbox.reverse, 0.0, *gearbox.ratios)]
    return (
        np.nan if engine.max_torque is None else engine.max_torque,
        engine.idle_rpm * _RAD_PER_S,
        engine.max_rpm * _RAD_PER_S,
        engine.braking,
        np.nan if engine.inertia is None else engine.inertia,
        first,
        len(engine.torque_curve),
        first + len(engine.torque_curve),
        len(gearbox.ratios),
        gearbox.shift_time,
        gearbox.automatic,
    )


class _Binding:
    """Keeps a world's tables true to its components."""

    def __init__(self, world: World) -> None:
        self.vehicles = Vehicles(scene=present_scene(world))
        self.seen, self.layout, self.designs = (-1, -1), -1, b""

    def update(self, world: World) -> None:
        storage, vehicles = world.storage, self.vehicles
        store = storage.store(Vehicle)
        if self.layout != storage.layout_version:
            self.layout = storage.layout_version
            for name, column in store.columns.items():
                if name not in _DESIGN:
                    setattr(vehicles, name.lstrip("_"), column)
            vehicles.reserve(len(storage.slots.ids), "riders")
        if self.seen == (storage.structure_version, store.revision):
            return
        self.seen = storage.structure_version, store.revision
        designs = np.stack([store.rows, *(store.columns[name][store.rows] for name in _DESIGN)], axis=1)
        if designs.tobytes() != self.designs:
            self.designs = designs.tobytes()
            self._pack(world, designs.tolist())
        if not world.has_resource(WheelRecords):
            world.add_resource(WheelRecords())
        records = world.resource(WheelRecords)
        vehicles.records = records.keep_only(storage.slots.ids[store.rows], vehicles.specs["count"])

    def _pack(self, world: World, designs: list[list[int]]) -> None:
        shared, vehicles = world.storage.shared, self.vehicles
        runs = {key: wheel_specs(shared[key]) for key in {design[1] for design in designs}}
        numbers: list[float] = []
        specs, count = [], 0
        for row, wheels, engine, gearbox in designs:
            specs.append(
                (row, count, len(runs[wheels]), *_powertrain(shared[engine], shared[gearbox], numbers))
            )
            count += len(runs[wheels])
        vehicles.specs, vehicles.numbers = np.array(specs, VehicleSpec.dtype()), np.array(numbers)
        vehicles.wheels = np.concatenate([runs[design[1]].view(np.uint8) for design in designs]).view(
            WheelSpec.dtype()
        )
        vehicles.reserve(count, "work")
        vehicles.reserve(count + len(specs), "woken")


def vehicles_of(world: World) -> Vehicles:
    """For the systems of a tick, in a world that has vehicles."""
    binding = world.storage.scratch(_Binding)
    simulation_of(world).look()
    binding.update(world)
    return binding.vehicles
