"""Springs, dampers, anti-roll bars and bump stops.

With a compression c that changes at the rate ċ₀ as the tick begins and ċ₁ as it ends, the strut pushes with

    F = k c̄ + k_bar (c̄ − c̄_other) + d (ċ₀ + ċ₁) / 2,   where c̄ = c + h (ċ₀ + ċ₁) / 4.

That is the implicit midpoint rule, which is stable at any stiffness and leaves all damping to the damper.
By virtual work, the load along a normal that leans by θ from the strut is F / cos θ.
"""

from __future__ import annotations

from ...kernels import clamp, formula, inline, maximum, minimum, sqrt
from ...kernels.vectors import Vec, dot, reciprocal
from .axes import push, rate_along
from .state import WheelRecord
from .tables import STANDARD_GRAVITY, Velocity, WheelSpec, WheelWork, given_or

_SAG = 0.4  # of the travel, by default
_DAMPING_RATIO = 0.45
_BLOW_OFF = 3.0  # m/s: a damper's force stops rising here, as a real one's does, so that a kerb is no ramp
_NEAR_STOP = 0.1  # of the travel
_STOP_CORRECTION, _FASTEST_CORRECTION = 0.2, 1.0  # of the overlap in a tick; m/s
_SHARPEST_BUMP = 2.0  # m/s in a tick
_NO_STOP = -1e30  # m/s
_AVERAGING = 0.15  # s
_STEADY_ACCELERATION = 30.0  # m/s²: more than this from outside is a collision, which will not last


@formula
def stiffness_of(wheel: WheelSpec, mass: float) -> float:
    """`mass` is the wheel's share of its vehicle's."""
    return given_or(wheel.stiffness, mass * STANDARD_GRAVITY / (_SAG * wheel.travel))


@formula
def _chassis_rate(record: WheelRecord, normal: Vec, chassis: Velocity) -> float:
    return dot(normal, chassis.linear) + dot(record.lever, chassis.angular)


@formula
def compare_with_forecast(record: WheelRecord, chassis: Velocity, dt: float) -> None:
    """Average what cargo, a trailer or the wind adds to ċ₁, or the damper would hold part of their load.

    Call it while the record still has the last tick's normal.
    """
    error, limit = (
        _chassis_rate(record, record.normal, chassis) - record.expected_rate,
        _STEADY_ACCELERATION * dt,
    )
    record.unforeseen_rate += (clamp(error, -limit, limit) - record.unforeseen_rate) * minimum(
        dt / _AVERAGING, 1.0
    )


@inline
def prepare_suspension(
    wheel: WheelSpec, record: WheelRecord, work: WheelWork, chassis: Velocity, up: Vec, mass: float, dt: float
) -> None:
    """The velocities are those at the start of the tick."""
    normal, room = work.normal, wheel.travel - work.compression
    work.cosine, work.start_rate = dot(normal.direction, up), rate_along(normal, chassis, work.ground)
    damping = given_or(wheel.damping, 2.0 * _DAMPING_RATIO * sqrt(work.stiffness * mass))
    damping *= _BLOW_OFF / maximum(abs(work.start_rate) / work.cosine, _BLOW_OFF)
    spring = work.stiffness * (1.0 + wheel.anti_roll)
    work.resistance = (0.25 * dt * spring + 0.5 * damping) / (work.cosine * work.cosine)
    # Only a fall along the strut brings the stop into play early: a slope ahead may end within the tick.
    fall = maximum(dot(work.ground.linear - chassis.linear, up), 0.0) * dt
    work.least_rate = _NO_STOP
    if room < 0.0:
        work.least_rate = minimum(-room * _STOP_CORRECTION / dt, _FASTEST_CORRECTION) * work.cosine
    elif room < fall + _NEAR_STOP * wheel.travel:
        work.least_rate = -room * work.cosine / dt
    # A tyre folds over a kerb. So beyond ending that fall, the stop turns the wheel aside only so fast.
    work.least_rate = minimum(work.least_rate, work.start_rate + fall * work.cosine / dt + _SHARPEST_BUMP)
    work.mean_compression = work.compression = minimum(work.compression, wheel.travel)
    normal.bias = record.unforeseen_rate


@inline
def solve_suspension(
    wheel: WheelSpec,
    record: WheelRecord,
    work: WheelWork,
    partner: WheelWork,
    chassis: Velocity,
    ground: Velocity,
    dt: float,
) -> float:
    """Returns the change of the load."""
    response, bar = work.normal.response, work.stiffness * wheel.anti_roll
    free = rate_along(work.normal, chassis, ground) - response * record.load
    strut = (work.stiffness + bar) * work.compression - bar * partner.mean_compression
    load = (strut / work.cosine - work.resistance * (work.start_rate + free)) / (
        1.0 + work.resistance * response
    )
    load = maximum(maximum(load, (work.least_rate - free) * reciprocal(response)), 0.0)
    travel = 0.25 * dt * (work.start_rate + free + response * load) / work.cosine
    change, record.load = load - record.load, load
    work.mean_compression = clamp(work.compression - travel, 0.0, wheel.travel)
    push(work.normal, change, chassis, ground)
    return abs(change)


@formula
def finish_suspension(wheel: WheelSpec, record: WheelRecord, work: WheelWork, chassis: Velocity) -> None:
    record.compression = clamp(2.0 * work.mean_compression - work.compression, 0.0, wheel.travel)
    record.lever = work.normal.lever
    record.expected_rate = _chassis_rate(record, record.normal, chassis)
