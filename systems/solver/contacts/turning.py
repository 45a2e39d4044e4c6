"""Moves a contact with its bodies as they turn, from one sub-step to the next.

A contact's normal and arms otherwise keep their directions through a tick, which is right for a ball that
rolls and for a crate that slides. Three cases need more.

- **A solid of revolution** that precesses or rocks. Past an arm r that stays behind, n · (ω × r) reads as a
  speed that the surface does not have, and the contact drives the spin of a top or the swing of a roly-poly
  toy. The normal meets the body's axis e at some point p + l e. That point belongs to the body, so the arm
  changes by δp + l δe.
- **Anything else that rocks**, such as a plank on a log or a hook on a peg. A righting torque that comes half
  a tick late feeds the swing. The contact goes with the centre of the pivot, and the normal with the face.
- **A load on a turning platform**, which would creep outward along the tangent. Its contact turns with the
  slower of the two bodies.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import any_lane, clamp, formula, gather, select, subroutine
from ....kernels.vectors import ONES, ZERO, Quat, Vec, cross, dot, length, rotate
from ...dynamics.free_rotation import steady_turn
from ..core.tables import ContactBatch, Solver
from ..core.twists import Motion, load_motion, relative
from .equations import POINTS, normal_velocities, total

_UPRIGHT = 1e-6  # the squared sine below which an axis lies along the normal, and meets it anywhere
_NEARLY_UPRIGHT = 3e-3  # and below which its heading no longer turns the manifold's points
_FARTHEST = 4.0  # arms' lengths for l, which a coin that is nearly flat would exceed
_MISS = 0.1  # of an arm: a normal that passes farther from the axis is that of a corner, or of another part
_FLAT = 0.02  # of a manifold's radius: a point that is no higher than this lies flat with the rest
_TURNING = 1e-4  # rad in a tick, below which nothing is moved
_GYROSCOPIC = 0.05  # rad in a sub-step, above which ω h is too rough a measure of a pivot's swing
_STABLE = 0.01  # of an arm: how far above the centre of mass a pivot's centre must be, for a body to rock
_FAR_MORE = 4.0  # a ratio: of a platform's arm to its load's, or of a pivot's mass or radius to its rocker's


class _Side(NamedTuple):
    turns: Any
    is_platform: Any
    rocks: Any


def _side(
    arm: Vec, push: Vec, spin: Vec, body: Any, other: Any, other_arm: Vec, pivot: Any, dt: float
) -> _Side:
    """`pivot` is positive if this side is the face. A thick body on a loose ball only rolls off it."""
    turns, squared = dot(spin, spin) * (dt * dt) > _TURNING * _TURNING, dot(arm, arm)
    light, other_light = dot(body.inverse_mass, ONES), dot(other.inverse_mass, ONES)
    wide = squared > (_FAR_MORE * _FAR_MORE) * dot(other_arm, other_arm)
    depth = -dot(arm, push)
    height = abs(pivot) - depth
    steady = (pivot <= 0.0) | (light > _FAR_MORE * other_light) | (pivot > _FAR_MORE * depth)
    rocks = steady & (height * abs(height) > (_STABLE * _STABLE) * squared)
    return _Side(turns, turns & (wide | (light == 0.0)), turns & rocks)


@formula
def note_turning(solver: Solver, c: ContactBatch, motion: Motion) -> None:
    """As the tick begins."""
    of_a, of_b, dt = gather(solver.solver_bodies, c.a), gather(solver.solver_bodies, c.b), solver.bodies.dt
    a = _side(c.arm_a, -c.normal, motion.angular_a, of_a, of_b, c.arm_b, c.pivot, dt)
    b = _side(c.arm_b, c.normal, motion.angular_b, of_b, of_a, c.arm_a, -c.pivot, dt)
    flat = total([select(c.separations[i] < _FLAT * c.radius, 1.0, 0.0) for i in POINTS]) > 2.0
    carried = flat & (a.is_platform | b.is_platform) & a.turns & b.turns
    rocking = a.rocks | b.rocks | (a.is_platform & (c.pivot > 0.0)) | (b.is_platform & (c.pivot < 0.0))
    rocking &= (~flat | (c.pivot != 0.0)) & ~carried
    c.carried, c.any_carried = select(carried, 1.0, 0.0), any_lane(carried)
    c.rocker = select(rocking, select((c.pivot > 0.0) | ((c.pivot == 0.0) & b.rocks), 1.0, -1.0), 0.0)
    c.precessing = of_a.precessing + of_b.precessing
    c.following = any_lane(rocking | (c.precessing > 0.0))
    c.lag_along = c.lag_across = 0.0


class _AxisChange(NamedTuple):
    applies: Any  # the contact is on a round part of a body that is precessing
    arm: Vec
    heading: Any  # rad about the normal


def _change_by_axis(arm: Vec, normal: Vec, axis: Any) -> _AxisChange:
    """As the axis tilts, the point that is followed lies no farther out than the contact: a rim's centre."""
    arm, lean = arm - axis.point, axis.direction - normal * dot(axis.direction, normal)
    along, sideways = dot(arm, axis.direction), cross(normal, lean)
    scale, most = 1.0 / (dot(lean, lean) + _UPRIGHT), _FARTHEST * length(arm)
    place = clamp((dot(arm, lean) + _UPRIGHT * along) * scale, -most, most)
    precession = sideways * (dot(axis.swing, sideways) * scale)
    change = precession * place + (axis.swing - precession) * clamp(place, -abs(along), abs(along))
    miss = cross(arm - lean * place, normal)
    applies = (dot(miss, miss) < (_MISS * _MISS) * dot(arm, arm)) & (axis.followed > 0.0)
    heading = dot(axis.swing, sideways) / (dot(lean, lean) + _NEARLY_UPRIGHT)
    return _AxisChange(applies, *select(applies, (axis.shift + change, heading), (ZERO, 0.0)))


def _turn_points(c: ContactBatch, angle: Any) -> None:
    scale = 1.0 / (1.0 + 0.25 * (angle * angle))
    sine, cosine = angle * scale, (1.0 - 0.25 * (angle * angle)) * scale
    for i in POINTS:
        u, v = c.along[i], c.across[i]
        c.along[i], c.across[i] = cosine * u - sine * v, cosine * v + sine * u


def _turn_frame(c: ContactBatch, turn: Quat) -> None:
    c.normal, c.tangent, c.bitangent = (rotate(turn, axis) for axis in (c.normal, c.tangent, c.bitangent))


def _rock(c: ContactBatch, m: Motion, h: float, a: _AxisChange, b: _AxisChange) -> tuple[Vec, Vec]:
    """Turns the normal, and returns the change of each arm."""
    of_b, outward = c.rocker > 0.0, abs(c.pivot) * c.rocker
    arm, spin, tilt = select(of_b, (c.arm_b, m.angular_b, m.angular_a), (c.arm_a, m.angular_a, m.angular_b))
    by_axis, change = select(of_b, b[:2], a[:2])
    center, normal = arm + c.normal * outward, c.normal
    by_axis &= dot(spin, spin) * (h * h) > _GYROSCOPIC * _GYROSCOPIC
    change = select(by_axis, change, rotate(steady_turn(spin * h), center) - center)
    _turn_frame(c, steady_turn((tilt - normal * dot(tilt, normal)) * select(outward != 0.0, h, 0.0)))
    change -= (c.normal - normal) * outward
    on_face = change + (m.linear_b - m.linear_a) * (c.rocker * h)
    return select(of_b, (on_face, change), (change, on_face))


@formula
def _follow(solver: Solver, c: ContactBatch, motion: Motion) -> None:
    a, b = (
        _change_by_axis(arm, c.normal, gather(solver.axes_of_revolution, slots))
        for arm, slots in ((c.arm_a, c.a), (c.arm_b, c.b))
    )
    on_a, on_b = select(c.rocker != 0.0, _rock(c, motion, solver.h, a, b), (a.arm, b.arm))
    wanted = 1.0 - c.carried
    c.arm_a, c.arm_b = c.arm_a + on_a * wanted, c.arm_b + on_b * wanted
    _turn_points(c, select(abs(a.heading) > abs(b.heading), a.heading, b.heading) * wanted)


@formula
def _carry(c: ContactBatch, motion: Motion, h: float) -> None:
    a, b = motion.angular_a, motion.angular_b
    turn = steady_turn(select(dot(a, a) < dot(b, b), a, b) * (c.carried * h))
    _turn_frame(c, turn)
    c.arm_a, c.arm_b = rotate(turn, c.arm_a), rotate(turn, c.arm_b)


@formula
def _slip(c: ContactBatch, motion: Motion) -> tuple[Any, Any]:
    linear = relative(c, motion)[0]
    return dot(linear, c.tangent), dot(linear, c.bitangent)


@formula
def _lag_friction(c: ContactBatch, motion: Motion, before: tuple[Any, Any], last: bool) -> None:
    """Until the last sub-step, velocities are those of the chord just travelled, so friction aims at that."""
    lag = (c.carried + abs(c.rocker)) * select(last, 0.0, 0.5)
    along, across = ((old - new) * lag for old, new in zip(before, _slip(c, motion), strict=True))
    c.belt_along += along - c.lag_along
    c.belt_across += across - c.lag_across
    c.lag_along, c.lag_across = along, across


@formula
def _halfway(solver: Solver, c: ContactBatch, motion: Motion) -> Motion:
    changes = load_motion(solver.changes, c.a, c.b)
    return Motion(*(change - rate * (0.5 * solver.h) for change, rate in zip(changes, motion, strict=True)))


@formula
def _opened(c: ContactBatch, changes: Motion) -> tuple[Any, ...]:
    return tuple(normal_velocities(c, changes))


@formula
def _keep_separations(c: ContactBatch, changes: Motion, before: tuple[Any, ...]) -> None:
    for i, after in enumerate(normal_velocities(c, changes)):
        c.first_separations[i] += before[i] - after


@subroutine
def turn_contacts(solver: Solver, c: ContactBatch, last: bool) -> None:
    """After positions have been integrated.

    Separations are J times the whole tick's motion. The old J still counts up to the middle of the sub-step.
    """
    motion = load_motion(solver.velocities, c.a, c.b)
    changes = _halfway(solver, c, motion)
    before, slip = _opened(c, changes), _slip(c, motion)
    if c.following:
        _follow(solver, c, motion)
    if c.any_carried:
        _carry(c, motion, solver.h)
    _keep_separations(c, changes, before)
    _lag_friction(c, motion, slip, last)
