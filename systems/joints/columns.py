"""The columns of `Joint`, as kernels read them."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from ...ecs import World
from ...kernels import I8, I32, Column, Tables
from ...kernels.vectors import Quat, Vec, as_array, quat, vec
from ..hierarchy.tree import Pose, compose
from ..state.bodies import Bodies
from ..state.simulation import simulation_of
from .component import Joint
from .kinds.description import AXES, SETTINGS


class JointColumns(Tables):
    """By row. `Joint` describes them."""

    kind: Column[I8]
    effort: Column[float]
    efforts: Column[Annotated[Column[float], AXES]]
    break_force: Column[float]
    break_torque: Column[float]
    anchor_a: Column[Vec]
    anchor_b: Column[Vec]
    frame_a: Column[Quat]
    frame_b: Column[Quat]
    first_length: Column[float]
    signature: Column[int]
    settings: Column[Annotated[Column[float], AXES * SETTINGS]]
    gearing: Column[float]
    wheel_a: Column[Vec]
    wheel_b: Column[Vec]
    drum_stop: Column[float]
    paid_out: Column[float]
    position: Column[float]
    rate: Column[float]
    positions: Column[Annotated[Column[float], AXES]]
    rates: Column[Annotated[Column[float], AXES]]
    loads: Column[Annotated[Column[float], 2 * AXES]]
    squared_frequency: Column[float]
    substep: Column[float]
    deferred_error: Column[Vec]
    running: Column[bool]
    has_run: Column[bool]
    last_anchor_a: Column[Vec]
    last_anchor_b: Column[Vec]
    last_anchor_shift: Column[Vec]
    last_limits: Column[Annotated[Column[float], 4]]
    force: Column[Vec]
    torque: Column[Vec]
    # Not columns of the component.
    bodies: Bodies
    overloaded: Column[I32]  # a list of rows

    def __init__(self, world: World) -> None:
        super().__init__(bodies=simulation_of(world).bodies)
        self._layout_version = -1
        self._on_children: dict[str, tuple[np.ndarray, Pose]] = {}

    def redirect(self, on_children: dict[str, tuple[np.ndarray, Pose]]) -> None:
        """By side: the joints that hold a child, and its pose in its body, whose frame the kernels use."""
        if on_children or self._on_children:
            self._on_children, self._layout_version = on_children, -1

    @classmethod
    def of(cls, world: World) -> JointColumns:
        joints = world.storage.scratch(cls)
        if joints._layout_version != world.storage.layout_version:
            joints._layout_version, columns = world.storage.layout_version, world.storage.columns(Joint)
            for name in list(cls.__annotations__)[:-2]:
                setattr(joints, name, columns[f"_{name}" if f"_{name}" in columns else name])
        for side, (rows, pose) in joints._on_children.items():
            anchors, frames = (
                world.storage.columns(Joint)[f"_{name}_{side}"].copy() for name in ("anchor", "frame")
            )
            anchors[rows], frames[rows] = map(
                as_array, compose(pose, (vec(anchors[rows]), quat(frames[rows])))
            )
            setattr(joints, f"anchor_{side}", anchors)
            setattr(joints, f"frame_{side}", frames)
        return joints
