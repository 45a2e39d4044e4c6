"""A vehicle's tick: its wheels' forces, found by Gauss-Seidel on the velocities that the tick ends with."""

from __future__ import annotations

import math

from ...ecs.fields.entity import ROW_MASK
from ...kernels import floor, formula, inline, kernel, local, maximum, select
from ...kernels.elementary_functions import atan2, sincos
from ...kernels.vectors import ZERO, Vec, cross, dot, rotate, unit, unrotate
from ..state.bodies import ASLEEP, AWAKE, Bodies, angular_velocity_of, center_of, velocity_of
from .axes import find_mobility, push_chassis, set_axis
from .casts import cast_wheel
from .component import UP
from .ground import count_riders, foresee_ground, prepare_ground, react
from .powertrain import drive_wheels, solve_differential
from .state import WheelRecord
from .suspension import (
    compare_with_forecast,
    finish_suspension,
    prepare_suspension,
    solve_suspension,
    stiffness_of,
)
from .tables import (
    STANDARD_GRAVITY,
    Mobility,
    Vehicles,
    VehicleSpec,
    Velocity,
    WheelSpec,
    given_or,
)
from .tires import prepare_brake, prepare_tire, report_slip, solve_brake_alone, solve_tire

_MAX_ITERATIONS = 16
_TOLERANCE = 1e-2  # of a wheel's share of the weight: the largest change that ends the iterations
_WHEEL_MASS = 0.06  # of the vehicle's, by default
_BRAKING = 2.5 * STANDARD_GRAVITY  # m/s², by default
_BEARING_LOAD = 0.3  # of its share of the weight: what rolling friction acts on in a wheel with less load
_TURNING = 0.05  # m/s at the tread, which keeps a vehicle awake
_SETTLING = 0.01  # travels a second, likewise: so it sleeps within about 0.3% of its sag


@formula
def is_running(bodies: Bodies, row: int) -> bool:
    return (bodies.activity[row] == AWAKE) & bodies.state[row].dynamic


@inline
def ground_row(bodies: Bodies, record: WheelRecord) -> int:
    """The row of what the wheel stood on, or -1 if there was nothing or it has gone."""
    row = record.ground & ROW_MASK
    return row if record.ground > 0 and row < bodies.rows and bodies.ids[row] == record.ground else -1


@formula
def _read_velocity(bodies: Bodies, row: int, velocity: Velocity) -> None:
    velocity.linear, velocity.angular = velocity_of(bodies, row), angular_velocity_of(bodies, row)


@formula
def _lose_contact(record: WheelRecord) -> None:
    record.load, record.forward_force, record.side_force = 0.0, 0.0, 0.0
    record.forward_deflection, record.side_deflection, record.unforeseen_rate = 0.0, 0.0, 0.0
    record.compression, record.slip_ratio, record.slip_tangent = 0.0, 0.0, 0.0
    record.combined_slip = 1.0  # a tyre that lands is sliding


@inline
def _find_ground(vehicles: Vehicles, spec: VehicleSpec) -> None:
    bodies, row, chassis = vehicles.scene.bodies, spec.row, local(Velocity)
    _read_velocity(bodies, row, chassis)
    for i in range(spec.first, spec.first + spec.count):
        wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
        if vehicles.placed[row]:
            record.ground, record.spin, record.brake_torque, record.differential_torque = 0, 0.0, 0.0, 0.0
        if record.ground:
            compare_with_forecast(record, chassis, bodies.dt)
        ground = cast_wheel(vehicles.scene, row, wheel, record, work)
        if ground == 0 or record.ground == 0:
            _lose_contact(record)
        work.new_ground, record.ground = ground != record.ground, ground
        work.stiffness = stiffness_of(wheel, bodies.mass[row] / spec.count)
    count_riders(vehicles, spec)


@inline
def _steer(wheel: WheelSpec, record: WheelRecord, steer: float) -> Vec:
    """Ackermann's geometry: all the axles meet at one turning centre. Returns the wheel's heading."""
    sine, cosine, record.steer = 0.0, 1.0, 0.0
    if steer * wheel.max_steer != 0.0:
        sine, cosine = sincos(steer * wheel.max_steer)
        cosine -= wheel.ackermann * sine
        record.steer = atan2(sine, cosine)
    return unit(Vec(sine, 0.0, -cosine))


@inline
def _prepare_contact(
    vehicles: Vehicles, spec: VehicleSpec, i: int, chassis: Velocity, mobility: Mobility
) -> None:
    bodies, record, work, ground = (
        vehicles.scene.bodies,
        vehicles.records[i],
        vehicles.work[i],
        local(Mobility),
    )
    prepare_ground(vehicles, spec, i, ground)
    normal, dt = record.normal, bodies.dt
    arm, ground_arm = record.point - center_of(bodies, spec.row), record.point - center_of(bodies, work.row)
    # The forces last a tick, so they act along the axes of its middle.
    half_turn = normal * (0.5 * dt * dot(chassis.angular, normal))
    forward = unit(cross(normal, work.axle + cross(half_turn, work.axle)))
    side = cross(forward, normal)
    set_axis(work.normal, normal, arm, mobility, ground_arm, ground)
    set_axis(work.forward, forward, arm, mobility, ground_arm, ground)
    set_axis(work.side, side, arm, mobility, ground_arm, ground)
    # The slip, in the wheel's own axes, as the tick begins; and what turning adds to it by the end.
    swing = cross(chassis.angular, arm)
    sweep = chassis.linear + swing - work.ground.linear
    slip = sweep - cross(work.ground.angular, ground_arm) - work.belt
    work.ahead, work.aside = (
        dot(slip + cross(half_turn, slip), forward),
        dot(slip + cross(half_turn, slip), side),
    )
    bias = cross(half_turn, swing * 2.0 - slip) - cross(work.ground.angular, sweep) * dt - work.belt
    work.forward.bias, work.side.bias = dot(bias, forward), dot(bias, side)


@inline
def _prepare_wheels(vehicles: Vehicles, spec: VehicleSpec, chassis: Velocity, mobility: Mobility) -> float:
    """Returns the torque on the driven wheels."""
    bodies, row = vehicles.scene.bodies, spec.row
    up, mass, rolling, driven = rotate(bodies.rotation[row], UP), bodies.mass[row] / spec.count, 0.0, 0.0
    for i in range(spec.first, spec.first + spec.count):
        wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
        heading = rotate(bodies.rotation[row], _steer(wheel, record, vehicles.steer[row]))
        work.axle, work.mean_compression, work.speed = cross(heading, up), 0.0, 1.0
        work.ahead, work.aside = dot(chassis.linear, heading), 0.0
        if work.row >= 0:
            _prepare_contact(vehicles, spec, i, chassis, mobility)
            prepare_suspension(wheel, record, work, chassis, up, mass, bodies.dt)
            foresee_ground(record, work)
        if work.row >= 0 or vehicles.placed[row]:
            rolling, driven = rolling + wheel.drive * work.ahead / wheel.radius, driven + wheel.drive
        if vehicles.placed[row]:
            record.spin = work.ahead / wheel.radius
        usual = mass * _BRAKING * wheel.radius
        handbrake = given_or(wheel.handbrake_torque, select(wheel.max_steer == 0.0, usual, 0.0))
        handbrake *= vehicles.handbrake[row]
        work.brake_torque = vehicles.brake[row] * given_or(wheel.brake_torque, usual) + handbrake
        work.locks, work.start_spin = handbrake > 0.0 or not vehicles.anti_lock[row], record.spin
        work.inertia = given_or(wheel.inertia, 0.5 * _WHEEL_MASS * mass * wheel.radius * wheel.radius)
    return drive_wheels(vehicles, spec, rolling / maximum(driven, 1e-30), driven > 0.0)


@inline
def _warm_start(vehicles: Vehicles, spec: VehicleSpec, chassis: Velocity, mobility: Mobility) -> None:
    """Advance the velocities by the known forces, and by those that the wheels had in the last tick."""
    bodies, row = vehicles.scene.bodies, spec.row
    weight = bodies.gravity * (bodies.gravity_scale[row] * bodies.mass[row])
    chassis.linear += mobility.linear * (weight + bodies.force[row])
    chassis.angular += mobility.angular * bodies.torque[row]
    least_load = _BEARING_LOAD * STANDARD_GRAVITY * bodies.mass[row] / spec.count
    for i in range(spec.first, spec.first + spec.count):
        wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
        if work.row >= 0:
            prepare_tire(wheel, record, work, bodies.dt)
            push_chassis(work.normal, record.load, chassis)
            push_chassis(work.forward, record.forward_force, chassis)
            push_chassis(work.side, record.side_force, chassis)
        drag = work.rolling_friction * maximum(record.load, least_load) * wheel.radius
        prepare_brake(wheel, record, work, drag, vehicles.traction_control[row])
        torque = work.drive_torque + record.brake_torque - record.forward_force * wheel.radius
        record.spin += torque * work.spin_response


@inline
def _iterate(vehicles: Vehicles, spec: VehicleSpec, chassis: Velocity, torque: float) -> None:
    bodies, end = vehicles.scene.bodies, spec.first + spec.count
    tolerance = _TOLERANCE * STANDARD_GRAVITY * bodies.mass[spec.row] / spec.count
    for iteration in range(_MAX_ITERATIONS):
        change = 0.0
        for i in range(spec.first, end):
            turning = solve_differential(vehicles, spec, i, torque, iteration == 0)
            change = maximum(change, turning / vehicles.wheels[i].radius)
        for i in range(spec.first, end):
            wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
            if work.row >= 0:
                ground, partner = vehicles.work[work.shared].ground, vehicles.work[spec.first + wheel.partner]
                change = maximum(
                    change, solve_suspension(wheel, record, work, partner, chassis, ground, bodies.dt)
                )
                change = maximum(change, solve_tire(wheel, record, work, chassis, ground))
            else:
                change = maximum(change, solve_brake_alone(record, work) / wheel.radius)
        if change < tolerance and iteration > 0:
            return


@inline
def _finish(vehicles: Vehicles, spec: VehicleSpec, chassis: Velocity) -> None:
    bodies, row = vehicles.scene.bodies, spec.row
    restless = vehicles.throttle[row] != 0.0 or vehicles.shifting[row] > 0.0
    carried, grounded = ZERO, 0.0
    for i in range(spec.first, spec.first + spec.count):
        wheel, record, work = vehicles.wheels[i], vehicles.records[i], vehicles.work[i]
        angle = record.angle + record.spin * bodies.dt
        record.angle = angle - (2 * math.pi) * floor(angle * (0.5 / math.pi))
        restless |= abs(record.spin * wheel.radius) > _TURNING
        # A wheel rolls forward about its −x, and what spins it up comes out of the chassis.
        record.torque = work.axle * (work.inertia * (record.spin - work.start_spin) / bodies.dt)
        record.force, record.ground_force, record.ground_torque = ZERO, ZERO, ZERO
        if work.row >= 0:
            finish_suspension(wheel, record, work, chassis)
            restless |= abs(work.start_rate) > _SETTLING * wheel.travel
            report_slip(wheel, record, work, chassis, vehicles.work[work.shared].ground)
            grip = work.forward.direction * record.forward_force + work.side.direction * record.side_force
            record.force = grip + record.normal * record.load
            record.torque += cross(record.point - center_of(bodies, row), record.force)
            arm = center_of(bodies, row) - center_of(bodies, work.row)
            carried += record.ground_velocity + cross(record.ground_spin, arm) + work.belt
            grounded += 1.0
            if work.share > 0.0:
                record.ground_force, record.ground_torque = react(bodies, record, work)
    velocity = chassis.linear - carried / maximum(grounded, 1.0)
    turned = velocity - cross(chassis.angular, velocity) * bodies.dt  # into the frame that the tick ends with
    vehicles.local_velocity[row], vehicles.placed[row] = unrotate(bodies.rotation[row], turned), False
    if restless:
        bodies.state[row].still_for = 0.0


@kernel
def cast_wheels(vehicles: Vehicles) -> None:
    for place in range(len(vehicles.specs)):
        if is_running(vehicles.scene.bodies, vehicles.specs[place].row):
            _find_ground(vehicles, vehicles.specs[place])


@kernel
def solve_wheels(vehicles: Vehicles) -> int:
    """Returns how many sleeping bodies the wheels have come onto, which are listed in `woken`."""
    bodies, chassis, mobility, woken = vehicles.scene.bodies, local(Velocity), local(Mobility), 0
    for place in range(len(vehicles.specs)):
        spec = vehicles.specs[place]
        if is_running(bodies, spec.row):
            _read_velocity(bodies, spec.row, chassis)
            find_mobility(bodies, spec.row, bodies.dt, mobility)
            torque = _prepare_wheels(vehicles, spec, chassis, mobility)
            _warm_start(vehicles, spec, chassis, mobility)
            _iterate(vehicles, spec, chassis, torque)
            _finish(vehicles, spec, chassis)
    for place in range(len(vehicles.specs)):
        spec = vehicles.specs[place]
        for i in range(spec.first, spec.first + spec.count if is_running(bodies, spec.row) else 0):
            row = vehicles.work[i].row
            if row >= 0:
                vehicles.riders[row] = 0
                vehicles.woken[woken] = row
                woken += bodies.activity[row] == ASLEEP and bodies.state[row].dynamic
    return woken
