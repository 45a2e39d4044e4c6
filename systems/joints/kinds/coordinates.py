"""What the kinds of joint are built from: coordinates C(x, q) of two bodies, with Ċ = J_a V_a + J_b V_b.

Each body carries a frame whose origin is its anchor and whose x is the joint's axis. The frames are parallel
when the joint is made. Everything here is in float64, for eight joints at once.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

from ....kernels import Column, Group, Number, Struct, floor, formula, select, sqrt
from ....kernels.elementary_functions import atan2
from ....kernels.vectors import (
    ZERO,
    Mat,
    Quat,
    Vec,
    conjugate,
    cross,
    dot,
    imaginary,
    matrix,
    rotate,
    transposed,
)

UNIT_AXES = (Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0))


class Spatial(Group):
    """A twist (v, ω), a wrench (F, τ) or a row of a Jacobian, at a body's centre of mass."""

    __slots__ = ("linear", "angular")  # noqa: RUF023 - the order in memory
    dimensions = (2, 3)
    row_type = Vec

    def __init__(self, linear: Vec, angular: Vec) -> None:
        self.linear, self.angular = linear, angular

    def __add__(self, other: Spatial) -> Spatial:
        return Spatial(self.linear + other.linear, self.angular + other.angular)

    def __sub__(self, other: Spatial) -> Spatial:
        return Spatial(self.linear - other.linear, self.angular - other.angular)

    def __mul__(self, other: Number) -> Spatial:
        return Spatial(self.linear * other, self.angular * other)


NOTHING = Spatial(ZERO, ZERO)

Wide64: TypeAlias = Annotated[Any, "f64", "wide"]
Vec64: TypeAlias = Annotated[Vec, "f64", "wide"]
Quat64: TypeAlias = Annotated[Quat, "f64", "wide"]
Spatial64: TypeAlias = Annotated[Spatial, "f64", "wide"]


class Pose(Struct):
    position: Vec64  # of the centre of mass
    rotation: Quat64


class Geometry(Struct):
    """What stays the same through a tick."""

    anchor_a: Vec64  # from the centre of mass, in the entity's frame
    anchor_b: Vec64
    frame_a: Quat64
    frame_b: Quat64
    anchor_velocity: Vec64  # at which the game moves b's anchor away from a's
    target: Vec64  # of a ball's motor
    target_turn: Quat64  # the same, as a quaternion
    ratio: Wide64
    offset: Wide64  # of a gear
    wheel_a: Vec64  # of a pulley
    wheel_b: Vec64


class BareCoordinate(Struct):
    """For a trial pose, where the compiler then leaves out all work on Jacobians."""

    value: Wide64


class Coordinate(BareCoordinate):
    jacobians: Annotated[Column[Spatial64], 2]  # for a and for b


class Frames(NamedTuple):
    arm_a: Vec  # from the centre of mass to the anchor
    arm_b: Vec
    gap: Vec  # from a's anchor to b's
    axes: Mat  # of a's frame, as rows
    turn: Quat  # b's frame as seen from a's


class Turn(NamedTuple):
    """A rotation as a twist about x, and then a swing, which is the quaternion (0, y, z, w)."""

    twist: Number  # rad, from −π to π
    y: Number
    z: Number
    w: Number


@formula
def power(wrench: Spatial, twist: Spatial) -> Number:
    return dot(wrench.linear, twist.linear) + dot(wrench.angular, twist.angular)


@formula
def frames_of(joint: Geometry, a: Pose, b: Pose, time_left: float) -> Frames:
    arm_a, arm_b = rotate(a.rotation, joint.anchor_a), rotate(b.rotation, joint.anchor_b)
    gap = (b.position - a.position) + (arm_b - arm_a) - joint.anchor_velocity * time_left
    frame = a.rotation * joint.frame_a
    return Frames(
        arm_a, arm_b, gap, transposed(matrix(frame)), conjugate(frame) * (b.rotation * joint.frame_b)
    )


@formula
def swing_and_twist(q: Quat) -> Turn:
    x, y, z, w = select(q.w < 0.0, -q, q)
    size = sqrt(x * x + w * w)
    # Swung right round, it has no twist to speak of.
    sine, cosine = select(size > 1e-6, (x / (size + 1e-30), w / (size + 1e-30)), (0.0, 1.0))
    return Turn(2.0 * atan2(sine, cosine), cosine * y - sine * z, sine * y + cosine * z, size)


@formula
def unwound(angle: Number, near: Number) -> Number:
    """The angle plus the whole turns that bring it closest to `near`."""
    return angle + math.tau * floor((near - angle) * (1 / math.tau) + 0.5)


def set_coordinate(out: Coordinate, value: Number, on_a: Spatial, on_b: Spatial) -> None:
    out.value = value
    if hasattr(out, "jacobians"):
        out.jacobians[0], out.jacobians[1] = on_a, on_b


def set_length(out: Coordinate, value: Number, direction: Vec, arm_a: Vec, arm_b: Vec) -> None:
    on_a, on_b = Spatial(-direction, cross(direction, arm_a)), Spatial(direction, cross(arm_b, direction))
    set_coordinate(out, value, on_a, on_b)


def set_angle(out: Coordinate, value: Number, axis: Vec) -> None:
    set_coordinate(out, value, Spatial(ZERO, -axis), Spatial(ZERO, axis))


def set_offsets(frames: Frames, out: Column[Coordinate]) -> None:
    """Coordinates 0 to 2: the gap along a's axes. Those turn with a, so its arm reaches to b's anchor."""
    for k, axis in enumerate(frames.axes):
        set_length(out[k], dot(axis, frames.gap), axis, frames.arm_a + frames.gap, frames.arm_b)


def sine_about(frames: Frames, k: int) -> tuple[Number, Vec]:
    """2 qₖ, which is zero for no turn about axis k, and its Jacobian, from q̇ = ½ (ω, 0) q."""
    v, axes = list(imaginary(frames.turn)), list(frames.axes)
    i, j = (k + 1) % 3, (k + 2) % 3
    return 2.0 * v[k], axes[k] * frames.turn.w + axes[i] * v[j] - axes[j] * v[i]


def angle_about(frames: Frames, k: int, near: Number) -> tuple[Number, Vec]:
    """2 atan2(qₖ, w), counting whole turns, and its Jacobian."""
    (sine, row), w = sine_about(frames, k), frames.turn.w
    along = transposed(frames.axes) * imaginary(frames.turn)
    axis = (row * w + along * (0.5 * sine)) * (1.0 / (w * w + 0.25 * sine * sine + 1e-12))
    return unwound(2.0 * atan2(0.5 * sine, w), near), axis
