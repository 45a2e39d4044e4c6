"""Dynamic bodies under the wheels.

The solver runs after the wheels, so what holds such a body up is unknown here. It is taken to accelerate as
it did in the last tick, and to answer any change in the wheels' forces as a free body would. That is exact
for a free body. One that kept its velocity under the last tick's load is being held, and is taken to stay so.

A force that lasts a whole tick would fling a very light body. So one for which the springs' ω h would pass
√½ takes only a share of the forces at once, and the rest of the load as a slow average.
"""

from __future__ import annotations

from ...kernels import formula, inline, local, maximum, minimum, subroutine
from ...kernels.vectors import ZERO, Sym, Vec, cross, dot, length
from ..state.bodies import Bodies, angular_velocity_of, center_of, is_dynamic, velocity_of
from .axes import find_mobility
from .state import WheelRecord
from .tables import Mobility, Vehicles, VehicleSpec, WheelWork

_STIFFEST = 0.5  # (ω h)² of the springs on the body's own mass
_IMMOVABLE = Sym(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_HELD = 0.1  # m/s²: the most that a held body accelerates under the wheel
_AVERAGING = 0.1  # s
_HARDEST_PUSH = 300.0  # m/s²: the most that the average may give a body, should it come loose


@inline
def count_riders(vehicles: Vehicles, spec: VehicleSpec) -> None:
    """Find the wheels that share a body, and count the vehicle once on each."""
    for i in range(spec.first, spec.first + spec.count):
        work, shared = vehicles.work[i], spec.first
        while vehicles.work[shared].row != work.row:
            shared += 1
        work.shared = shared
        if shared == i and work.row >= 0:
            vehicles.riders[work.row] += 1


@subroutine
def _find_share(vehicles: Vehicles, spec: VehicleSpec, first: int) -> float:
    bodies, row, mobility = vehicles.scene.bodies, vehicles.work[first].row, local(Mobility)
    find_mobility(bodies, row, bodies.dt * vehicles.riders[row], mobility)
    stiffness = 0.0
    for i in range(first, spec.first + spec.count):
        if vehicles.work[i].row == row:
            normal = vehicles.records[i].normal
            lever = cross(vehicles.records[i].point - center_of(bodies, row), normal)
            response = dot(mobility.linear * normal, normal) + dot(mobility.angular * lever, lever)
            stiffness += vehicles.work[i].stiffness * response * bodies.dt
    return _STIFFEST / maximum(stiffness, _STIFFEST)


@inline
def prepare_ground(vehicles: Vehicles, spec: VehicleSpec, i: int, mobility: Mobility) -> None:
    """Set its present velocities and its mobility. Vehicles that share a body split its mass."""
    bodies, work = vehicles.scene.bodies, vehicles.work[i]
    work.ground.linear, work.ground.angular = (
        velocity_of(bodies, work.row),
        angular_velocity_of(bodies, work.row),
    )
    work.share, seconds = 0.0, 0.0
    if is_dynamic(bodies, work.row):
        work.share = _find_share(vehicles, spec, i) if work.shared == i else vehicles.work[work.shared].share
        record = vehicles.records[i]
        arm = record.point - center_of(bodies, work.row)
        change = (
            work.ground.linear - record.ground_velocity + cross(work.ground.angular - record.ground_spin, arm)
        )
        if work.new_ground or length(change) > _HELD * bodies.dt:
            seconds = bodies.dt * work.share * vehicles.riders[work.row]
    if seconds > 0.0:
        find_mobility(bodies, work.row, seconds, mobility)
    else:
        mobility.linear, mobility.angular = ZERO, _IMMOVABLE


@inline
def foresee_ground(record: WheelRecord, work: WheelWork) -> None:
    """Advance its velocities to the end of the tick."""
    ground = work.ground
    linear, angular = ground.linear, ground.angular
    if work.new_ground:
        record.steady_load = 0.0
    elif work.share > 0.0:
        ground.linear += linear - record.ground_velocity
        ground.angular += angular - record.ground_spin
    record.ground_velocity, record.ground_spin = linear, angular


@formula
def react(bodies: Bodies, record: WheelRecord, work: WheelWork) -> tuple[Vec, Vec]:
    """The force and torque on a dynamic body."""
    rest = minimum((1.0 - work.share) * record.load, _HARDEST_PUSH * bodies.mass[work.row])
    record.steady_load += (rest - record.steady_load) * minimum(bodies.dt / _AVERAGING, 1.0)
    force = ZERO - record.force * work.share - record.normal * record.steady_load
    return force, cross(record.point - center_of(bodies, work.row), force)
