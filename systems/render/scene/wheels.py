"""The wheels of vehicles, which have no colliders: as solids, and as the overlay's lines."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....ecs import RigidBody, World
from ....geometry import Cylinder
from ....kernels.vectors import Quat, Vec, as_array, quat, rotate, vec
from ...vehicles.component import UP, Vehicle, records_of, wheel_poses
from ...vehicles.tables import STANDARD_GRAVITY, wheel_specs
from .components import Appearance
from .frame import PATTERNS, Batch, Lines, batch, lines
from .palette import linear
from .poses import Poses

_DISC = Cylinder(1, 2)
_ONTO_AXLE = Quat(0.0, 0.0, 0.5**0.5, 0.5**0.5)  # a cylinder's axis is its y
_HUB_RADIUS, _HUB_WIDTH = 0.6, 1.08  # of the tyre's
_RIM = np.linspace(0, 2 * np.pi, 25)
_FORCE_REACH = 3.0  # radii, for a wheel's share of the weight


class _Wheels(NamedTuple):
    rows: np.ndarray  # of their vehicles
    specs: np.ndarray
    records: np.ndarray
    centers: Vec  # in their vehicles' frames
    rotations: Quat


def _gather(world: World, rows: np.ndarray, poses: Poses) -> _Wheels:
    storage = world.storage
    runs = [wheel_specs(storage.shared[key]) for key in storage.columns(Vehicle)["wheels"][rows].tolist()]
    counts = np.array([len(run) for run in runs])
    specs, records = np.concatenate(runs), records_of(world, storage.slots.ids[rows], counts)
    return _Wheels(
        np.repeat(rows, counts), specs, records, *wheel_poses(specs["position"], records, poses.ago)
    )


def wheel_batches(world: World, poses: Poses) -> list[Batch]:
    if not world.storage.has_any(Vehicle):
        return []
    rows = world.storage.store(Vehicle).rows
    rows = rows[world.storage.columns(Appearance)["visible"][rows]]
    if not len(rows):
        return []
    wheels = _gather(world, rows, poses)
    radius, half_width = wheels.specs["radius"], 0.5 * wheels.specs["width"]
    scale = np.stack([radius, half_width, radius, 0 * radius], axis=1)
    placed = {
        "slot": wheels.rows,
        "position": as_array(wheels.centers),
        "rotation": as_array(wheels.rotations * _ONTO_AXLE),
    }
    return [
        batch(_DISC, len(radius), **placed, scale=scale, color=linear("ink"), gloss=0.1),
        batch(
            _DISC,
            len(radius),
            **placed,
            scale=scale * (_HUB_RADIUS, _HUB_WIDTH, _HUB_RADIUS, 0),
            color=linear("white"),
            accent=linear("steel"),
            pattern=PATTERNS.index("checker"),
            pattern_size=2 * radius,
            gloss=0.6,
        ),
    ]


def wheel_lines(world: World, poses: Poses, color: str, force_color: str) -> list[Lines]:
    """Each wheel's rim, a spoke, its travel, and the ground's force on it."""
    if not world.storage.has_any(Vehicle):
        return []
    wheels = _gather(world, world.storage.store(Vehicle).rows, poses)
    rows, specs = wheels.rows, wheels.specs
    center, radius = poses.points(rows, as_array(wheels.centers)), specs["radius"][:, None]
    turned = quat(poses.rotation[rows]) * wheels.rotations
    y, z = (as_array(rotate(turned, axis)) * radius for axis in (UP, Vec(0.0, 0.0, 1.0)))
    rim = center + np.cos(_RIM)[:, None, None] * y + np.sin(_RIM)[:, None, None] * z
    top = poses.points(rows, as_array(vec(specs["position"]) + UP * specs["travel"]))
    weight = STANDARD_GRAVITY * world.storage.columns(RigidBody)["_mass"][rows] / np.bincount(rows)[rows]
    foot = center - wheels.records["normal"] * radius
    force = wheels.records["force"] / weight[:, None] * (_FORCE_REACH * radius)
    return [
        lines(rim[:-1], rim[1:], color, 1.8),
        lines(center, center + y, color, 1.8),
        lines(poses.points(rows, specs["position"]), top, color, 4.0),
        lines(foot, foot + force, force_color, 2.2),
    ]
