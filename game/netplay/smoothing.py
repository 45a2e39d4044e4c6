"""Fades a rollback's corrections in on screen. Nothing here reaches the simulation."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager

import numpy as np

from ...ecs import Transform, World
from ...kernels import Column, Tables, kernel, load_kernels, select
from ...kernels.vectors import IDENTITY, ZERO, Quat, Vec, conjugate, dot, normalized

_FADE = 0.1  # s in which a correction falls to about a third
_LONGEST = 3.0  # m; a greater correction is a teleport, which must not glide
_UNSEEN = 1e-4  # m, and about half as many radians


class Corrections(Tables):
    """By row."""

    ids: Column[int]
    position: Column[Vec]
    rotation: Column[Quat]
    shown_ids: Column[int]  # whose offsets these are
    shift: Column[Vec]
    turn: Column[Quat]
    old_position: Column[Vec]
    old_rotation: Column[Quat]

    def __init__(self, world: World) -> None:
        super().__init__()
        self._world, self._layout = world, -1
        load_kernels([note_poses, add_corrections, fade_corrections])  # now, and not in the first rollback

    def _bind(self) -> None:
        storage = self._world.storage
        if self._layout != storage.layout_version:
            self._layout, self.ids, poses = (
                storage.layout_version,
                storage.slots.ids,
                storage.columns(Transform),
            )
            self.position, self.rotation = poses["position"], poses["rotation"]
            known = len(self.turn)
            self.reserve(len(self.ids), "shown_ids", "shift", "turn", "old_position", "old_rotation")
            np.asarray(self.turn)[known:, 3] = 1.0

    @contextmanager
    def rolling_back(self) -> Generator[None]:
        """The block must end on the tick that it began on."""
        self._bind()
        note_poses(self)
        yield
        self._bind()
        add_corrections(self)
        self._show()

    def fade(self, seconds: float) -> None:
        if self._world.storage.pose_offsets is not None:
            self._bind()
            self._show()
            if not fade_corrections(self, 1.0 / (1.0 + seconds / _FADE)):
                self._world.storage.pose_offsets = None

    def _show(self) -> None:
        self._world.storage.pose_offsets = self.shift[: len(self.ids)], self.turn[: len(self.ids)]


@kernel
def note_poses(tables: Corrections) -> None:
    for row in range(len(tables.ids)):
        if tables.shown_ids[row] != tables.ids[row]:
            tables.shown_ids[row], tables.shift[row], tables.turn[row] = tables.ids[row], ZERO, IDENTITY
        tables.old_position[row], tables.old_rotation[row] = tables.position[row], tables.rotation[row]


@kernel
def add_corrections(tables: Corrections) -> None:
    for row in range(len(tables.ids)):
        shift = tables.shift[row] + (tables.old_position[row] - tables.position[row])
        turn = tables.turn[row] * (tables.old_rotation[row] * conjugate(tables.rotation[row]))
        if tables.shown_ids[row] != tables.ids[row] or dot(shift, shift) > _LONGEST * _LONGEST:
            shift, turn = ZERO, IDENTITY
        tables.shift[row], tables.turn[row] = shift, select(turn.w < 0.0, -turn, turn)


@kernel
def fade_corrections(tables: Corrections, kept: float) -> bool:
    """Returns whether any can still be seen."""
    seen = False
    for row in range(len(tables.ids)):
        shift, turn = tables.shift[row] * kept, normalized(tables.turn[row] * kept + IDENTITY * (1.0 - kept))
        axis = Vec(turn.x, turn.y, turn.z)
        if (
            tables.shown_ids[row] != tables.ids[row]
            or dot(shift, shift) + dot(axis, axis) < _UNSEEN * _UNSEEN
        ):
            shift, turn = ZERO, IDENTITY
        else:
            seen = True
        tables.shift[row], tables.turn[row] = shift, turn
    return seen


KERNELS = (note_poses, add_corrections, fade_corrections)
