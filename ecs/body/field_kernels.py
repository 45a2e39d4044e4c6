"""Kernels behind a body's fields. In Python, the same formulas take several times as long."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...kernels import I8, Column, Tables, formula, inline, kernel, select
from ...kernels.vectors import ZERO, Quat, Vec, dot, rotate
from .dynamics import (
    ALL_LOCKS,
    DYNAMIC,
    STATIC,
    allowed_angular_momentum,
    angular_momentum_of,
    free_axes,
    spin_of,
)

if TYPE_CHECKING:
    from ..world import World


class BodyColumns(Tables):
    position: Column[Vec]
    rotation: Column[Quat]
    kind: Column[I8]
    locks: Column[I8]
    center: Column[Vec]
    axes: Column[Quat]
    inverse_mass: Column[float]
    inverse_moments: Column[Vec]
    momentum: Column[Vec]
    angular_momentum: Column[Vec]
    asked_spin: Column[Vec]
    spin_is_asked: Column[bool]
    rows: Column[int]  # for the kernels that take many
    values: Column[Vec]
    _layout: int  # of the world, when the columns were bound

    def __init__(self, _: World) -> None:
        super().__init__(_layout=-1)


@formula
def _frame(body: BodyColumns, row: int) -> Quat:
    return body.rotation[row] * body.axes[row]


@formula
def _held(body: BodyColumns, row: int) -> int:
    return select(body.kind[row] == STATIC, ALL_LOCKS, body.locks[row])


@formula
def _spin(body: BodyColumns, row: int) -> Vec:
    return spin_of(_frame(body, row), body.inverse_moments[row], body.angular_momentum[row])


@kernel
def read_spin(body: BodyColumns, row: int) -> tuple[float, float, float]:
    spin = _spin(body, row)
    return spin.x, spin.y, spin.z


@kernel
def read_spins(body: BodyColumns) -> None:
    for i in range(len(body.rows)):
        body.values[i] = _spin(body, body.rows[i])


@kernel
def read_center(body: BodyColumns, row: int) -> tuple[float, float, float]:
    center = body.position[row] + rotate(body.rotation[row], body.center[row])
    return center.x, center.y, center.z


@kernel
def write_velocity(body: BodyColumns, row: int, x: float, y: float, z: float) -> None:
    body.momentum[row] = Vec(x, y, z) * free_axes(_held(body, row)) / body.inverse_mass[row] + ZERO


@formula
def _set_spin(body: BodyColumns, row: int, spin: Vec) -> None:
    allowed = spin * free_axes(_held(body, row) >> 3) + ZERO
    body.angular_momentum[row] = (
        angular_momentum_of(_frame(body, row), body.inverse_moments[row], allowed) + ZERO
    )
    body.asked_spin[row], body.spin_is_asked[row] = allowed, dot(allowed, allowed) > 0.0


@kernel
def write_spin(body: BodyColumns, row: int, x: float, y: float, z: float) -> None:
    _set_spin(body, row, Vec(x, y, z))


@kernel
def write_spins(body: BodyColumns) -> None:
    for i in range(len(body.rows)):
        _set_spin(body, body.rows[i], body.values[i])


@inline
def _respect_locks(body: BodyColumns, row: int) -> None:
    body.asked_spin[row], body.spin_is_asked[row] = ZERO, False
    locks = _held(body, row)
    if locks:
        body.momentum[row] = body.momentum[row] * free_axes(locks) + ZERO
        moments, angular_momentum = body.inverse_moments[row], body.angular_momentum[row]
        body.angular_momentum[row] = (
            allowed_angular_momentum(_frame(body, row), moments, locks, angular_momentum) + ZERO
        )


@kernel
def add_impulse(body: BodyColumns, row: int, linear: Vec, angular: Vec, fastest: float) -> bool:
    """Returns False, and changes nothing, if that could mean a speed above `fastest`."""
    dynamic = select(body.kind[row] == DYNAMIC, 1.0, 0.0)
    momentum = body.momentum[row] + linear * dynamic
    angular_momentum = body.angular_momentum[row] + angular * dynamic
    if not (
        _within(momentum, fastest / body.inverse_mass[row])
        and _within(angular_momentum, fastest / body.inverse_moments[row].x)
    ):
        return False
    body.momentum[row], body.angular_momentum[row] = momentum, angular_momentum
    _respect_locks(body, row)
    return True


@formula
def _within(v: Vec, limit: float) -> bool:
    return (abs(v.x) <= limit) & (abs(v.y) <= limit) & (abs(v.z) <= limit)


KERNELS = (read_spin, read_spins, read_center, write_velocity, write_spin, write_spins, add_impulse)
