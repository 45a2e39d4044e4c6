"""The engine, the gearbox and the differentials.

Open differentials give each wheel a fixed share wᵢ of the torque, so the engine turns at ratio × Σ wᵢ ωᵢ.
Each wheel carries that share of the engine's inertia too. A limited-slip differential adds friction
between its two sides, in proportion to the torque that passes through it.
"""

from __future__ import annotations

import math

from ...kernels import clamp, formula, inline, maximum, minimum, select
from .tables import STANDARD_GRAVITY, Vehicles, VehicleSpec, given_or

_FIRST_GEAR_PULL = 0.7 * STANDARD_GRAVITY  # m/s², by default
_INERTIA_PER_TORQUE = 0.0006  # s², by default
_EARLIEST_SHIFT, _LATEST_SHIFT = 0.55, 0.95  # of the top engine speed, off the throttle and on it
_DOWNSHIFT = 0.8  # of that, in the lower gear: the gap keeps it from hunting
_RPM = 60 / (2 * math.pi)  # in one rad/s


@formula
def _ratio(vehicles: Vehicles, spec: VehicleSpec, gear: int) -> float:
    return vehicles.numbers[spec.reverse + 1 + gear]


@inline
def _choose_gear(vehicles: Vehicles, spec: VehicleSpec, gear: int, rolling: float) -> int:
    """By `rolling`, the shaft's speed if no tyre slipped, so that wheelspin does not shift up."""
    throttle = vehicles.throttle[spec.row]
    if throttle < 0.0 or (throttle == 0.0 and gear < 0):
        return -1
    gear, limit = (
        max(gear, 1),
        spec.max_speed * (_EARLIEST_SHIFT + (_LATEST_SHIFT - _EARLIEST_SHIFT) * throttle),
    )
    while gear < spec.top_gear and rolling * _ratio(vehicles, spec, gear) > limit:
        gear += 1
    while gear > 1 and rolling * _ratio(vehicles, spec, gear - 1) < _DOWNSHIFT * limit:
        gear -= 1
    return gear


@inline
def _shift(vehicles: Vehicles, spec: VehicleSpec, rolling: float, grounded: bool) -> float:
    """Returns the ratio, which is 0 with no drive."""
    row = spec.row
    gear, shifting = min(max(vehicles.gear[row], -1), spec.top_gear), vehicles.shifting[row]
    if spec.automatic and shifting <= 0.0 and grounded:
        gear = vehicles.gear[row] = _choose_gear(vehicles, spec, gear, rolling)
    if gear != vehicles.engaged[row] and not vehicles.placed[row]:
        shifting = spec.shift_time
    vehicles.engaged[row], vehicles.shifting[row] = gear, maximum(shifting - vehicles.scene.bodies.dt, 0.0)
    return 0.0 if shifting > 0.0 else _ratio(vehicles, spec, gear)


@inline
def _torque_share(vehicles: Vehicles, spec: VehicleSpec, speed: float) -> float:
    place = minimum(speed / spec.max_speed, 1.0) * (spec.torque_count - 1) if speed > 0.0 else 0.0
    below = int(place)
    low = vehicles.numbers[spec.first_torque + below]
    high = vehicles.numbers[spec.first_torque + min(below + 1, spec.torque_count - 1)]
    return low + (high - low) * (place - below)


@inline
def drive_wheels(vehicles: Vehicles, spec: VehicleSpec, rolling: float, grounded: bool) -> float:
    """Set each wheel's `drive_torque` and `spin_response`. Returns the torque on them all."""
    row, dt, ratio = spec.row, vehicles.scene.bodies.dt, _shift(vehicles, spec, rolling, grounded)
    shaft, radius = 0.0, 0.0
    for i in range(spec.first, spec.first + spec.count):
        shaft += vehicles.wheels[i].drive * vehicles.records[i].spin
        radius += vehicles.wheels[i].drive * vehicles.wheels[i].radius
    usual = vehicles.scene.bodies.mass[row] * _FIRST_GEAR_PULL * radius / _ratio(vehicles, spec, 1)
    most, throttle = given_or(spec.max_torque, usual), vehicles.throttle[row]
    throttle = maximum(select(spec.automatic and vehicles.engaged[row] < 0, -throttle, throttle), 0.0)
    speed, span = maximum(shaft * ratio, spec.idle_speed), spec.max_speed - spec.idle_speed
    braking = spec.braking * minimum((speed - spec.idle_speed) / span, 1.0) * (1.0 - throttle)
    torque = most * (throttle * _torque_share(vehicles, spec, speed) - braking)
    inertia = given_or(spec.inertia, most * _INERTIA_PER_TORQUE) if speed > spec.idle_speed else 0.0

    coasting, response = shaft, 0.0  # the shaft's next speed with no torque, and what a unit torque adds
    for i in range(spec.first, spec.first + spec.count):
        wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
        work.spin_response = dt / (work.inertia + wheel.drive * inertia * ratio * ratio)
        coasting += (
            wheel.drive * work.spin_response * (record.brake_torque - record.forward_force * wheel.radius)
        )
        response += wheel.drive * wheel.drive * work.spin_response
    if ratio * ratio * response > 0.0:  # the limiter
        torque = minimum(torque, maximum(spec.max_speed - coasting * ratio, 0.0) / (ratio * ratio * response))
    for i in range(spec.first, spec.first + spec.count):
        vehicles.work[i].drive_torque = torque * ratio * vehicles.wheels[i].drive

    engaged = _ratio(vehicles, spec, vehicles.engaged[row])
    shown = spec.idle_speed + throttle * span if engaged == 0.0 else maximum(shaft * engaged, spec.idle_speed)
    vehicles.rpm[row] = shown * _RPM
    return abs(torque * ratio)


@inline
def solve_differential(
    vehicles: Vehicles, spec: VehicleSpec, i: int, torque: float, warm_start: bool
) -> float:
    """The one that wheel `i` stands for: an axle's second wheel has its own, and the first that to the axle
    before. Returns the change of its torque."""
    wheel, record, first = vehicles.wheels[i], vehicles.records[i], spec.first
    partner = first + wheel.driven_partner
    if partner < i:
        a, b, c, d, lock = i, i, partner, partner, vehicles.axle_lock[spec.row]
    elif wheel.previous_axle >= 0:
        a, b, c, lock = i, partner, first + wheel.previous_axle, vehicles.center_lock[spec.row]
        d = first + vehicles.wheels[c].driven_partner
    else:
        return 0.0
    near = vehicles.wheels[a].drive + (vehicles.wheels[b].drive if a != b else 0.0)
    far = vehicles.wheels[c].drive + (vehicles.wheels[d].drive if c != d else 0.0)
    records, work, old = vehicles.records, vehicles.work, record.differential_torque
    wanted = old
    if not warm_start:
        slip = 0.5 * ((records[a].spin + records[b].spin) - (records[c].spin + records[d].spin))
        one = (work[a].spin_response + work[b].spin_response) * (0.5 if a == b else 0.25)
        wanted -= slip / (one + (work[c].spin_response + work[d].spin_response) * (0.5 if c == d else 0.25))
    limit = lock * torque * maximum(near, far)
    record.differential_torque = clamp(wanted, -limit, limit)
    change = record.differential_torque - (0.0 if warm_start else old)
    records[a].spin += 0.5 * change * work[a].spin_response
    records[b].spin += 0.5 * change * work[b].spin_response
    records[c].spin -= 0.5 * change * work[c].spin_response
    records[d].spin -= 0.5 * change * work[d].spin_response
    return abs(change)
