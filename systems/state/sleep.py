"""Puts islands to sleep once all their bodies have been still for a while."""

from __future__ import annotations

from ...ecs import World
from ...kernels import formula, inline, kernel, minimum, sqrt
from ...kernels.vectors import ZERO, Vec, conjugate, cross, dot, imaginary, length
from .bodies import ASLEEP, Bodies, angular_velocity_of, start_pose, velocity_of
from .changes import stop
from .islands import ANCHORED, DRIVEN, Islands, join_supports, label_islands
from .simulation import simulation
from .sleep_events import BodySleep, BodyWake, post, sleeper_mark

_TIME_TO_SLEEP = 0.5  # s
_SLEEP_SPEED = (
    0.02  # m/s at any point of a body 1 m across or more; it goes as the square root of smaller sizes
)
_QUICK_SLEEP = (
    4.0  # a body that is this squared times slower waits this many times less: it could not get away
)
_UNSUPPORTED_SPEED = 1e-6  # m/s: with nothing to rest on, a slow body would never have stopped by itself
_STEADY = 0.1  # a deceleration that grows by less than this share in a tick is steady
_MUST_STAY_AWAKE = 4  # a bit of an island's marks


def fall_asleep(world: World) -> None:
    if world.settings.sleep:
        simulation(world)
        islands = world.storage.scratch(Islands).fit()
        if settle(islands):
            post_sleep_events(world, islands)


def post_sleep_events(world: World, islands: Islands) -> None:
    post(world, BodyWake, islands.woken[: islands.woken_count])
    post(world, BodySleep, islands.slept[: islands.slept_count])
    islands.woken_count = islands.slept_count = 0


@inline
def _speed_and_size(bodies: Bodies, row: int) -> tuple[float, float]:
    """Speed is measured from the poses, so that being pushed out of an overlap counts as motion."""
    position, rotation = start_pose(bodies, row)
    collider = bodies.collider[row]
    radius = bodies.shape_table.colliders[collider].radius if collider >= 0 else 0.5
    chord = 2.0 * length(imaginary(bodies.rotation[row] * conjugate(rotation)))
    return (length(bodies.position[row] - position) + chord * radius) / bodies.dt, 2.0 * radius


@inline
def put_to_sleep(islands: Islands, row: int, root: int) -> None:
    bodies = islands.pairs.bodies
    mark = sleeper_mark(bodies.ids[row])
    if bodies.state[row].dynamic and bodies.state[row].sleeper != mark:
        islands.slept[islands.slept_count], bodies.state[row].sleeper = bodies.ids[row], mark
        islands.slept_count += 1
    bodies.activity[row], bodies.lists_are_stale = ASLEEP, True
    bodies.momentum[row], bodies.angular_momentum[row] = ZERO, ZERO
    bodies.state[row].next_sleeper = row if row == root else bodies.state[root].next_sleeper
    bodies.state[root].next_sleeper = row
    bodies.state[row].last_speed = bodies.state[row].earlier_speed = 0.0
    stop(bodies, row)


@formula
def _mean_speed(bodies: Bodies, row: int) -> float:
    """√(2 E / m), from the momenta, which position correction does not disturb."""
    linear, spin = velocity_of(bodies, row), angular_velocity_of(bodies, row)
    return sqrt(dot(linear, linear) + abs(dot(spin, bodies.angular_momentum[row])) * bodies.inverse_mass[row])


@formula
def _is_driven(bodies: Bodies, row: int) -> bool:
    """By more than its weight. Its settling onto its contacts could then hide a slow start for a while."""
    across, torque = cross(bodies.net_force[row], bodies.gravity), bodies.net_torque[row]
    return dot(across, across) + dot(torque, torque) > 0.0


@inline
def _note_speed(islands: Islands, row: int, speed: float) -> None:
    bodies = islands.pairs.bodies
    state = bodies.state[row]
    earlier, state.earlier_speed, state.last_speed = state.earlier_speed, state.last_speed, speed
    speeds = Vec(state.last_speed, state.earlier_speed, earlier)
    islands.energies[row] = speeds * speeds * bodies.mass[row]


@inline
def _is_gathering_speed(energies: Vec) -> bool:
    """From an island's Σ m v² in the last three ticks: whether it is, or is about to turn back and do so.

    Damping takes the same share of the speed in each tick, and so ends in rest. A steady force takes the same
    amount, and so ends in a reversal unless it is friction, which a few ticks more will show.
    """
    now, last, earlier = sqrt(energies.x), sqrt(energies.y), sqrt(energies.z)
    loss, last_loss = last - now, earlier - last
    if now > last or now > earlier or now < last_loss:
        return True
    return loss > 0.0 and (last_loss - loss) * now < 0.5 * loss * loss and loss - last_loss < _STEADY * loss


@kernel
def settle(islands: Islands) -> bool:
    """Returns whether there are events to post."""
    bodies, candidates = islands.pairs.bodies, False
    supports, islands.support_count = islands.support_count, 0
    for i in range(bodies.moving_count):
        row = bodies.moving[i]
        state = bodies.state[row]
        if state.dynamic:
            if state.sleeper:
                islands.woken[islands.woken_count] = bodies.ids[row]
                islands.woken_count += state.sleeper == sleeper_mark(bodies.ids[row])
                state.sleeper = 0
            speed, size = _speed_and_size(bodies, row)
            slow = _SLEEP_SPEED * sqrt(minimum(size, 1.0))
            _note_speed(islands, row, _mean_speed(bodies, row) if speed < slow else speed)
            waited = bodies.dt * (
                _QUICK_SLEEP
                if speed * _QUICK_SLEEP * _QUICK_SLEEP < slow and not _is_driven(bodies, row)
                else 1.0
            )
            state.still_for = minimum(state.still_for + waited, _TIME_TO_SLEEP) if speed < slow else 0.0
            candidates |= state.still_for >= _TIME_TO_SLEEP
        else:
            linear, angular = bodies.momentum[row], bodies.angular_momentum[row]
            if dot(linear, linear) + dot(angular, angular) == 0.0:
                put_to_sleep(islands, row, row)
    if not candidates:
        return islands.woken_count > 0
    label_islands(islands)
    join_supports(islands, supports)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        root = islands.root[row]
        floating = not islands.marks[root] & ANCHORED and _speed_and_size(bodies, row)[0] > _UNSUPPORTED_SPEED
        if floating or bodies.state[row].still_for < _TIME_TO_SLEEP:
            islands.marks[root] |= _MUST_STAY_AWAKE
        if row != root:
            islands.energies[root] += islands.energies[row]
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        root = islands.root[row]
        if not (
            islands.marks[root] & (_MUST_STAY_AWAKE | DRIVEN) or _is_gathering_speed(islands.energies[root])
        ):
            put_to_sleep(islands, row, root)
    return islands.woken_count + islands.slept_count > 0
