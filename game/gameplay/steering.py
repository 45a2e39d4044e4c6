"""What the players share: actions as directions, and arithmetic that gives the same bits on any machine."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ...ecs import World
from ...geometry import quaternions
from ..input.actions import Input
from .outcome import Outcome

UP = np.array([0.0, 1.0, 0.0])
JUMP_PATIENCE = 0.12  # s by which a jump may be early or late: about the scatter of a practised thumb
_MAX_YAW = 1e6  # rad; an inputs file may hold any number


def playing(world: World) -> bool:
    return world.resource(Outcome).result is None


def axis(world: World, action: str, player: int) -> float:
    """An action from −1 to 1, reversed if its name starts with "-". Once the game is over it is 0."""
    value = clamped(world.resource(Input).value(action.removeprefix("-"), player), 1.0) if action else 0.0
    return 0.0 if not playing(world) else -value if action.startswith("-") else value


def pressed(world: World, action: str, player: int) -> bool:
    return world.resource(Input).pressed(action, player) and playing(world)


def view_axes(world: World, player: int) -> tuple[np.ndarray, np.ndarray]:
    """Right and ahead as the camera sees them, both level."""
    return _axes_at(clamped(world.resource(Input).value("view_yaw", player), _MAX_YAW))


@lru_cache(maxsize=16)
def _axes_at(yaw: float) -> tuple[np.ndarray, np.ndarray]:
    right, ahead = quaternions.rotate(quaternions.from_axis_angle(UP, yaw), [(1, 0, 0), (0, 0, -1)])
    return right, ahead


def wanted_way(world: World, player: int) -> np.ndarray:
    """Where the stick points, in the world. Two keys are no faster than one."""
    right, ahead = view_axes(world, player)
    return limited(right * axis(world, "move_x", player) + ahead * axis(world, "move_y", player), 1.0)


def clamped(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def inner(a: np.ndarray, b: np.ndarray) -> float:
    """a · b. NumPy's own goes through BLAS, whose last bits differ between processors."""
    return math.fsum(x * y for x, y in zip(a.tolist(), b.tolist(), strict=True))


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a × b, many times faster than NumPy's own is for one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.array([inner(row, vector) for row in matrix])


def size(vector: np.ndarray) -> float:
    return math.sqrt(inner(vector, vector))


def limited(vector: np.ndarray, limit: float) -> np.ndarray:
    length = size(vector)
    return vector * (limit / length) if length > limit else vector
