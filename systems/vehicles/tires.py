"""A tyre's force, solved together with its wheel's spin and brake.

The tread slips over the ground at s = (v_x − ω r, v_y). With the peak slip ratio κ and angle α, the combined
slip is σ = ‖(s_x / κ, s_y / tan α)‖ / |v|. The force opposes it with the size μ N σ (2 − σ) up to σ = 1, and
then eases to the sliding grip. So driving, braking and cornering share one circle of grip.

Below the peak that is a damper, s = −R F, whose compliance R falls with the speed. It is solved for the slip
at the end of the tick, so it is stable at any speed. A standing tyre also has a deflection, which makes the
damper a spring, and keeps a parked car from creeping.
"""

from __future__ import annotations

from ...kernels import clamp, formula, inline, maximum, minimum, select, sqrt, subroutine
from .axes import push, rate_along
from .state import WheelRecord
from .tables import Velocity, WheelSpec, WheelWork

_SLOWEST = 0.5  # m/s: slips are measured against at least this speed
_SLIDING = 8.0  # the σ from which a tyre has its sliding grip
_RESTORING = 0.3  # of the deflection, in a tick
_ROLLING = 0.1  # m/s, at which rolling has renewed the tread within a tick
_LOCKING = 1.0  # m/s, below which anti-lock brakes let the wheel stop
_LEAST_SLIP = 0.5  # of the peak slip ratio, which the aids allow however hard the tyre corners
_NEWTON_STEPS = 3


@formula
def _combined_slip(wheel: WheelSpec, work: WheelWork, forward: float, side: float) -> float:
    x, y = forward / wheel.peak_slip_ratio, side / wheel.peak_slip_tangent
    return sqrt(x * x + y * y) / work.speed


@inline
def prepare_tire(wheel: WheelSpec, record: WheelRecord, work: WheelWork, dt: float) -> None:
    ahead, aside = work.ahead, work.aside
    slip, work.speed = ahead - record.spin * wheel.radius, maximum(abs(ahead), _SLOWEST)
    past_peak = clamp((_combined_slip(wheel, work, slip, aside) - 1.0) / (_SLIDING - 1.0), 0.0, 1.0)
    loss = (1.0 - wheel.sliding_grip) * past_peak * past_peak * (3.0 - 2.0 * past_peak)
    work.grip = record.friction * (1.0 - loss)
    x, y = record.forward_deflection, record.side_deflection
    if record.combined_slip < 1.0:
        x, y = x + slip * dt, y + aside * dt
    else:  # the tread slides back
        x, y = x * (1.0 - _RESTORING), y * (1.0 - _RESTORING)
    kept = maximum(1.0 - abs(record.spin * wheel.radius) / _ROLLING, 0.0)
    record.forward_deflection, record.side_deflection = x * kept, y * kept
    work.forward_bias, work.side_bias = x * kept * (_RESTORING / dt), y * kept * (_RESTORING / dt)


@inline
def prepare_brake(
    wheel: WheelSpec, record: WheelRecord, work: WheelWork, drag: float, traction_control: bool
) -> None:
    """Choose the slip that the brake aims for, and its torque's bounds. `drag` is rolling friction's."""
    ahead, cornering = work.ahead, work.aside / (wheel.peak_slip_tangent * work.speed)
    peak = wheel.peak_slip_ratio * sqrt(maximum(1.0 - cornering * cornering, _LEAST_SLIP * _LEAST_SLIP))
    gain, offset, near, far = (
        1.0,
        0.0,
        work.brake_torque + drag,
        -work.brake_torque - drag,
    )  # it stops the wheel
    if work.row >= 0 and work.brake_torque > 0.0:
        if not work.locks and abs(ahead) > _LOCKING:
            way = select(ahead > 0.0, -1.0, 1.0)
            gain, near, far = peak, way * drag, way * near
    elif work.row >= 0 and traction_control and abs(work.drive_torque) > drag:
        way = select(work.drive_torque > 0.0, -1.0, 1.0)
        gain, offset, near, far = 0.0, way * peak * work.speed, way * drag, -work.drive_torque
        if record.spin * way > 0.0:  # the engine is slowing it, and so is the drag
            near, far = -near, far - way * drag
    work.slip_gain, work.slip_offset = gain, offset
    work.least_torque, work.most_torque = minimum(near, far), maximum(near, far)
    record.brake_torque = clamp(record.brake_torque, work.least_torque, work.most_torque)


@subroutine
def _friction(
    slip_x: float, slip_y: float, give_x: float, give_y: float, limit: float
) -> tuple[float, float]:
    """F = −s / (give + λ), with the least λ ≥ 0 for which ‖F‖ ≤ limit: so a sliding tyre opposes its slip."""
    for _ in range(_NEWTON_STEPS):
        x, y = -slip_x / give_x, -slip_y / give_y
        square = x * x + y * y
        if square <= limit * limit:
            return x, y
        more = (sqrt(square) / limit - 1.0) * square / (x * x / give_x + y * y / give_y)
        give_x, give_y = give_x + more, give_y + more
    x, y = -slip_x / give_x, -slip_y / give_y
    scale = limit / maximum(sqrt(x * x + y * y), limit)
    return x * scale, y * scale


@inline
def solve_brake_alone(record: WheelRecord, work: WheelWork) -> float:
    """For a wheel with no grip. Returns the change of its torque."""
    torque = clamp(
        record.brake_torque - record.spin / work.spin_response, work.least_torque, work.most_torque
    )
    change, record.brake_torque = torque - record.brake_torque, torque
    record.spin += change * work.spin_response
    return abs(change)


@inline
def solve_tire(
    wheel: WheelSpec, record: WheelRecord, work: WheelWork, chassis: Velocity, ground: Velocity
) -> float:
    """Returns the change of its force."""
    radius, forward, side, turning = wheel.radius, work.forward, work.side, work.spin_response
    old_x, old_y, torque = record.forward_force, record.side_force, record.brake_torque
    ahead = rate_along(forward, chassis, ground) + work.forward_bias
    aside = rate_along(side, chassis, ground) + work.side_bias
    slip = record.combined_slip = minimum(
        _combined_slip(wheel, work, ahead - record.spin * radius, aside), 1.0
    )
    # The speeds without this tyre's force and this brake's torque.
    ahead, aside = ahead - forward.response * old_x, aside - side.response * old_y
    spin = record.spin - (torque - old_x * radius) * turning
    x, y, limit, gain = 0.0, 0.0, work.grip * record.load, work.slip_gain
    if limit > 0.0:
        compliance = work.speed / (record.friction * record.load * (2.0 - slip))
        give_x, give_y = (
            compliance * wheel.peak_slip_ratio,
            compliance * wheel.peak_slip_tangent + side.response,
        )
        rolling = give_x + forward.response + radius * radius * turning
        x, y = _friction(ahead - (spin + torque * turning) * radius, aside, rolling, give_y, limit)
        wanted = ((1.0 - gain) * (ahead + forward.response * x) - work.slip_offset) / radius
        excess = spin + (torque - x * radius) * turning - wanted
        if (excess > 0.0 and torque > work.least_torque) or (excess < 0.0 and torque < work.most_torque):
            # Let the brake reach its aim; if it cannot, it is at a bound.
            x, y = _friction(
                gain * ahead + work.slip_offset, aside, give_x + gain * forward.response, give_y, limit
            )
            wanted = ((1.0 - gain) * (ahead + forward.response * x) - work.slip_offset) / radius
            needed = (wanted - spin) / turning + x * radius
            torque = clamp(needed, work.least_torque, work.most_torque)
            if torque != needed:
                x, y = _friction(ahead - (spin + torque * turning) * radius, aside, rolling, give_y, limit)
    else:
        wanted = ((1.0 - gain) * ahead - work.slip_offset) / radius
        torque = clamp((wanted - spin) / turning, work.least_torque, work.most_torque)
    record.forward_force, record.side_force, record.brake_torque = x, y, torque
    record.spin = spin + (torque - x * radius) * turning
    push(forward, x - old_x, chassis, ground)
    push(side, y - old_y, chassis, ground)
    return abs(x - old_x) + abs(y - old_y)


@formula
def report_slip(
    wheel: WheelSpec, record: WheelRecord, work: WheelWork, chassis: Velocity, ground: Velocity
) -> None:
    ahead = rate_along(work.forward, chassis, ground)
    speed = maximum(abs(ahead), _SLOWEST)
    record.slip_ratio = (record.spin * wheel.radius - ahead) / speed
    record.slip_tangent = rate_along(work.side, chassis, ground) / speed
