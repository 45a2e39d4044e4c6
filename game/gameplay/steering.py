"""What the players share: actions as directions, and arithmetic that gives the same bits on any machine."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ...ecs import World
from ...geometry import quaternions
from ...kernels import formula, select
from ...kernels.vectors import ZERO, Vec, length, vec
from ..input.actions import Input
from ..input.players import qualified
from .outcome import Outcome

UP = np.array([0.0, 1.0, 0.0])
JUMP_PATIENCE = 0.12  # s by which a jump may be early or late: about the scatter of a practised thumb
_MAX_YAW = 1e6  # rad; an inputs file may hold any number


def playing(world: World) -> bool:
    return world.resource(Outcome).result is None


def axis(world: World, action: str, player: int) -> float:
    """An action from −1 to 1, reversed if its name starts with "-". Once the game is over it is 0."""
    name, sign = _signed(action, player)
    value = world.resource(Input)[name] if action else 0.0
    return sign * clamped(value, 1.0) if value and playing(world) else 0.0


@lru_cache(maxsize=256)
def _signed(action: str, player: int) -> tuple[str, float]:
    return qualified(player, action.removeprefix("-")), -1.0 if action.startswith("-") else 1.0


def pressed(world: World, action: str, player: int) -> bool:
    return world.resource(Input).pressed(action, player) and playing(world)


def view_axes(world: World, player: int) -> tuple[Vec, Vec]:
    """Right and ahead as the camera sees them, both level."""
    return _axes_at(world.resource(Input).value("view_yaw", player))


@lru_cache(maxsize=16)
def _axes_at(yaw: float) -> tuple[Vec, Vec]:
    turn = quaternions.from_axis_angle(UP, clamped(yaw, _MAX_YAW))
    right, ahead = quaternions.rotate(turn, [(1, 0, 0), (0, 0, -1)])
    return vec(right), vec(ahead)


def wanted_way(world: World, player: int) -> Vec:
    """Where the stick points, in the world. Two keys are no faster than one."""
    right, ahead = view_axes(world, player)
    x, y = axis(world, "move_x", player), axis(world, "move_y", player)
    return at_most(right * x + ahead * y, 1.0) if x or y else ZERO


@formula
def at_most(vector: Vec, limit: float) -> Vec:
    norm = length(vector)
    return vector * select(norm > limit, limit / select(norm > limit, norm, 1.0), 1.0)


def clamped(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def inner(a: np.ndarray, b: np.ndarray) -> float:
    """a · b. NumPy's own goes through BLAS, whose last bits differ between processors."""
    return math.fsum(x * y for x, y in zip(a.tolist(), b.tolist(), strict=True))


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.array([inner(row, vector) for row in matrix])


def size(vector: np.ndarray) -> float:
    return math.sqrt(inner(vector, vector))


def limited(vector: np.ndarray, limit: float) -> np.ndarray:
    length = size(vector)
    return vector * (limit / length) if length > limit else vector
