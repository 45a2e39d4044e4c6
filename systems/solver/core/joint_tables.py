"""The solver's view of the joints, and its scratch memory for them."""

from __future__ import annotations

from typing import Annotated

from ....ecs import World
from ....kernels import I8, I32, Column, Struct, Tables, Wide, WideInt
from ....kernels.vectors import Quat, Vec, WideQuat, WideSym, WideVec
from ...joints.component import Joint

HELD = 5
"""Rows that a joint can hold at zero: three at its point, and two across its axis."""
POINT = 3


class JointColumns(Tables):
    """Columns of `Joint`, by row, where they are described."""

    kind: Column[I8]
    swing_limit: Column[float]
    break_force: Column[float]
    break_torque: Column[float]
    anchor_a: Column[Vec]
    anchor_b: Column[Vec]
    frame_a: Column[Quat]
    frame_b: Column[Quat]
    low: Column[float]
    high: Column[float]
    speed: Column[float]
    target: Column[float]
    stiffness: Column[float]
    damping: Column[float]
    most_force: Column[float]
    position: Column[float]
    holding: Column[Vec]
    tilting: Column[Vec]
    stopping: Column[float]
    driving: Column[float]
    substep: Column[float]
    excused_holding: Column[Vec]
    excused_tilting: Column[Vec]
    excused_stopping: Column[float]
    running: Column[bool]
    strain: Column[float]
    work: Column[float]
    doubt: Column[float]
    gap: Column[float]
    imposed: Column[float]
    force: Column[Vec]
    torque: Column[Vec]
    overloaded: Column[I32]  # no column, but a list of rows
    layout: int  # the world's, when they were bound


def bind_joints(joints: JointColumns, world: World) -> None:
    if joints.layout != world.storage.layout_version:
        columns = world.storage.columns(Joint)
        for name in list(JointColumns.__annotations__)[:-2]:
            setattr(joints, name, columns[f"_{name}" if f"_{name}" in columns else name])
        joints.layout = world.storage.layout_version


class Wrench(Struct):
    linear: WideVec
    angular: WideVec


class Coordinate(Struct):
    """A way in which a joint may move, within limits: its angle or travel, or a ball's swing."""

    row: Wrench  # its rate is this times the relative twist
    reduced: Wrench  # a unit impulse along it, with what the held rows must add to stay still
    mass: Wide  # the impulse that changes its rate by 1
    position: Wide
    excused: Wide  # of the way past a limit
    bend: Wide
    low: Wide
    high: Wide
    stop: Wide  # the limits' impulse


class Drive(Struct):
    """A motor or a spring. Its force is k (target − position) + c (speed − rate), up to `most`."""

    speed: Wide
    target: Wide
    stiffness: Wide
    damping: Wide
    most: Wide
    pull: Wide  # the first term, as this sub-step began
    impulse: Wide
    interval: Wide  # s that it acts over
    start: Wide  # the position as the tick began


class JointBatch(Struct):
    """Eight joints in world axes. Plain ball joints use only the fields above `kind`, and three rows."""

    a: WideInt
    b: WideInt
    arm_a: WideVec  # both end at b's anchor, so that an impulse keeps angular momentum
    arm_b: WideVec
    inverse_mass_a: WideVec
    inverse_mass_b: WideVec
    inverse_inertia_a: WideSym
    inverse_inertia_b: WideSym
    impulses: Annotated[Column[Wide], HELD]  # on B, in the current sub-step
    errors: Annotated[Column[Wide], HELD]
    excused: Annotated[Column[Wide], HELD]  # of those, not to be mended in this tick
    bends: Annotated[Column[Wide], HELD]  # half of what each rate gains in a sub-step of coasting
    pivots: Annotated[Column[Wide], HELD]  # 1 / D, of the rows' response L D Lᵀ
    factors: Annotated[Column[Wide], HELD * (HELD - 1) // 2]  # L
    total: Wrench  # of all sub-steps
    lasting: Wide  # the size of the forces that it came into the tick with
    interval: Wide  # s over which `impulses` act
    trust: Wide  # the share of them that the next sub-step starts from
    offset: WideVec  # from a's centre of mass to b's, as the tick began
    anchor_a: WideVec  # from the centre of mass, in the entity's frame
    anchor_b: WideVec
    joint: WideInt  # a row
    locks: WideInt  # of both bodies
    general: bool  # in some lane it is no plain ball joint
    limited: bool
    driven: bool
    swings: bool
    cramped: bool  # some lane has locks
    padding: Annotated[Column[I8], 27]
    kind: WideInt
    frame_a: WideQuat
    frame_b: WideQuat
    rows: Annotated[Column[Wrench], HELD]
    axial: Coordinate
    drive: Drive
    swing: Coordinate
    slacks: Annotated[Column[Wide], HELD]  # added to the rows' response, in the lanes with locks
