"""Where an entity is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from ...geometry.values.validation import numeric_array, refusal
from ...kernels import select
from ...kernels.elementary_functions import atan2, sincos
from ...kernels.vectors import Quat, as_array, matrix, normalized, quat, rotate, unrotate, vec
from ..fields.component import ADDED, REMOVED, Component, Rows
from ..fields.declaration import field, special
from ..fields.kinds import Quaternion, Vec3

if TYPE_CHECKING:
    from ..world import World

FARTHEST = 1e12  # m; beyond it a float64 cannot tell millimetres apart


def _about_z(angle: Any) -> np.ndarray:
    half = 0.5 * numeric_array("angle", angle, "a number")
    if not np.isfinite(half).all():
        raise refusal("angle", "a finite number", angle)
    sine, cosine = sincos(half if half.ndim else float(half))
    return as_array(Quat(0.0, 0.0, sine, cosine))


class Transform(Component):
    """The pose of an entity's origin, which need not be its centre of mass."""

    position: Vec3 = field((0.0, 0.0, 0.0), at_least=-FARTHEST, at_most=FARTHEST, doc="In m.")
    rotation: Quaternion = field((0.0, 0.0, 0.0, 1.0), doc="From the entity's frame to the world's.")
    # The pose when the last tick began. A zero quaternion, as after a restore, stands for the present pose.
    _previous_position: Vec3 = special((0.0, 0.0, 0.0), transient=True)
    _previous_rotation: Annotated[Any, (4,)] = special((0.0, 0.0, 0.0, 0.0), transient=True)

    @classmethod
    def flat(cls, x: float, y: float, angle: float = 0.0) -> Transform:
        """A pose in the plane z = 0, turned counter-clockwise by an angle in radians."""
        return cls((x, y, 0.0), _about_z(angle))

    @property
    def angle(self) -> Any:
        """Its turn about z, counter-clockwise, from −π to π. Setting it replaces the whole rotation."""
        x, y, z, w = quat(self.rotation)
        return atan2(2.0 * (w * z + x * y), 1.0 - 2.0 * (y * y + z * z))

    @angle.setter
    def angle(self, angle: Any) -> None:
        self.rotation = _about_z(angle)

    @property
    def matrix(self) -> np.ndarray:
        """R, the rotation as a 3×3 matrix."""
        return as_array(matrix(quat(self.rotation)))

    def to_world(self, point: Any) -> np.ndarray:
        """p = x + R p₀: a point of the entity's frame in the world."""
        return as_array(vec(self.position) + rotate(quat(self.rotation), vec(point)))

    def to_local(self, point: Any) -> np.ndarray:
        """A point of the world in the entity's frame."""
        return as_array(unrotate(quat(self.rotation), vec(point) - vec(self.position)))

    def interpolated(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Position and rotation a fraction `alpha` through the last tick. A set pose does not glide."""
        view = self.ecs_bound_view()
        position, rotation, start, turn = (view.store.columns[name][view.index] for name in self.ecs_fields)
        a, b = quat(turn), quat(rotation)
        overlap = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
        weight = select(overlap == 0.0, 0.0, 1.0 - alpha)
        blend = normalized(a * select(overlap < 0.0, -weight, weight) + b * (1.0 - weight))
        position = position + (start - position) * np.asarray(weight)[..., None]
        offsets = view.world.storage.pose_offsets
        if offsets is not None and len(offsets[0]) == len(view.store.present):
            position, blend = position + offsets[0][view.index], quat(offsets[1][view.index]) * blend
        return position, as_array(blend)

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        if what not in (ADDED, REMOVED):
            world.storage.columns(cls)["_previous_rotation"][rows] = 0.0
