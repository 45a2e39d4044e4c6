"""What the wheels remember from tick to tick. A world has none of it until a vehicle has run."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from ...ecs import Resource, World
from ...kernels import Struct, allocate
from ...kernels.vectors import Vec


class WheelRecord(Struct):
    vehicle: int  # its id
    compression: float  # m, as the tick ends
    steer: float  # rad, to the right
    angle: float  # rad, rolled forward
    spin: float  # rad/s
    # The contact.
    ground: int  # an id, or 0 in the air
    part: int
    point: Vec
    normal: Vec
    friction: float
    slip_ratio: float
    slip_tangent: float  # of the slip angle
    forward_deflection: float  # m by which the tread of a standing tyre has given
    side_deflection: float
    combined_slip: float  # σ, up to 1
    # The solution, which is the next tick's warm start.
    load: float  # N
    forward_force: float
    side_force: float
    brake_torque: float  # N·m, with rolling friction and traction control
    differential_torque: float
    # What it puts on the two bodies, about their centres of mass.
    force: Vec
    torque: Vec
    ground_force: Vec
    ground_torque: Vec
    # For estimating what the solver does to them: see `suspension` and `ground`.
    lever: Vec
    expected_rate: float  # m/s
    unforeseen_rate: float
    ground_velocity: Vec
    ground_spin: Vec
    steady_load: float  # N


_NAMES = WheelRecord.dtype().names or ()


class WheelRecords(Resource):
    """A record for each wheel, in the order of the vehicles' slots."""

    ecs_key: ClassVar = "polhode.wheel_records"

    def __init__(self) -> None:
        super().__init__()
        self._records = allocate(WheelRecord, 0)

    @classmethod
    def ecs_blank(cls) -> WheelRecords:
        return cls()

    def of(self, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The records of these vehicles, in the order of their slots, which have so many wheels each.

        One that is new, or has gained or lost wheels, gets blank ones. Only the whole set is not a copy.
        """
        owners, old = np.repeat(ids, counts), self._records
        if np.array_equal(owners, old["vehicle"]):
            return old
        new = allocate(WheelRecord, len(owners))
        known = dict(zip(*np.unique(old["vehicle"], return_counts=True), strict=True))
        kept = [id for id, count in zip(ids, counts, strict=True) if known.get(id) == count]
        new[np.isin(owners, kept)] = old[np.isin(old["vehicle"], kept)]
        new["vehicle"] = owners
        return new

    def keep_only(self, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
        self._records = self.of(ids, counts)
        return self._records

    def ecs_save(self) -> dict[str, Any]:
        return {name: self._records[name].copy() for name in _NAMES}

    def ecs_load(self, data: dict[str, Any], world: World) -> None:
        self._records = allocate(WheelRecord, len(data.get("vehicle", ())))
        for name in _NAMES:
            self._records[name] = data.get(name, 0)

    def ecs_verify(self, world: World) -> None:
        if not all(np.isfinite(self._records[name]).all() for name in _NAMES):
            raise ValueError("its wheels' state is not finite")
