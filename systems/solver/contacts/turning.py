"""Moves a contact with its bodies as they turn, from one sub-step to the next.

A contact's normal and arms otherwise keep their directions through a tick, which is right for a ball that
rolls and for a crate that slides. Two cases need more.

- **A solid of revolution** that precesses or rocks. Past an arm r that stays behind, n · (ω × r) reads as a
  speed that the surface does not have, and the contact drives the spin of a top or the swing of a roly-poly
  toy. The normal meets the body's axis e at some point p + l e. That point belongs to the body, so the arm
  changes by δp + l δe.
- **A load on a turning platform**, which would creep outward along the tangent. Its contact turns with the
  slower of the two bodies.
"""

from __future__ import annotations

from typing import Any

from ....kernels import any_lane, clamp, formula, gather, maximum, minimum, select, subroutine
from ....kernels.vectors import Vec, cross, dot, length, rotate
from ...dynamics.free_rotation import steady_turn
from ..core.tables import PRECESSING, ContactBatch, Solver
from ..core.twists import Motion, load_motion, relative
from .equations import POINTS, normal_velocities, total

_UPRIGHT = 1e-6  # the squared sine below which an axis lies along the normal, and meets it anywhere
_NEARLY_UPRIGHT = 3e-3  # and below which its heading no longer turns the manifold's points
_FARTHEST = 4.0  # arms' lengths for l, which a coin that is nearly flat would exceed
_MISS = 0.1  # of an arm: a normal that passes farther from the axis is that of a corner, or of another part
_FLAT = 0.02  # of a manifold's radius: a point that is no higher than this lies flat with the rest
_TURNING = 1e-3  # rad in a tick, for a platform
_PLATFORM = 2.0  # times as long as its load's, for a platform's arm


@formula
def note_turning(solver: Solver, c: ContactBatch, motion: Motion) -> None:
    """As the tick begins."""
    flat = total([select(c.separations[i] < _FLAT * c.radius, 1.0, 0.0) for i in POINTS]) > 2.0
    spin = minimum(dot(motion.angular_a, motion.angular_a), dot(motion.angular_b, motion.angular_b))
    a, b, dt = dot(c.arm_a, c.arm_a), dot(c.arm_b, c.arm_b), solver.bodies.dt
    unequal = maximum(a, b) > (_PLATFORM * _PLATFORM) * minimum(a, b)
    carried = flat & unequal & (spin * (dt * dt) > _TURNING * _TURNING)
    c.lag_along = c.lag_across = 0.0
    c.carried, c.any_carried = select(carried, 1.0, 0.0), any_lane(carried)
    most = maximum(*(gather(solver.solver_bodies, slots).tumbling for slots in (c.a, c.b)))
    c.precessing = any_lane(most == PRECESSING)


def _change_of_arm(arm: Vec, normal: Vec, axis: Any) -> tuple[Vec, Any]:
    """Also the axis' turn about the normal.

    As the axis tilts, the point that is followed lies no farther out than the contact: it is a rim's centre.
    """
    arm, lean = arm - axis.point, axis.direction - normal * dot(axis.direction, normal)
    along, sideways = dot(arm, axis.direction), cross(normal, lean)
    scale, most = 1.0 / (dot(lean, lean) + _UPRIGHT), _FARTHEST * length(arm)
    place = clamp((dot(arm, lean) + _UPRIGHT * along) * scale, -most, most)
    precession = sideways * (dot(axis.swing, sideways) * scale)
    change = precession * place + (axis.swing - precession) * clamp(place, -abs(along), abs(along))
    miss = cross(arm - lean * place, normal)
    on_round_part = select(dot(miss, miss) < (_MISS * _MISS) * dot(arm, arm), 1.0, 0.0)
    heading = dot(axis.swing, sideways) / (dot(lean, lean) + _NEARLY_UPRIGHT)
    return (axis.shift + change) * on_round_part, heading * on_round_part


@formula
def _follow_axes(solver: Solver, c: ContactBatch) -> None:
    (a, turn_a), (b, turn_b) = (
        _change_of_arm(arm, c.normal, gather(solver.axes_of_revolution, slots))
        for arm, slots in ((c.arm_a, c.a), (c.arm_b, c.b))
    )
    wanted = 1.0 - c.carried
    c.arm_a, c.arm_b = c.arm_a + a * wanted, c.arm_b + b * wanted
    half = select(abs(turn_a) > abs(turn_b), turn_a, turn_b) * (0.5 * wanted)
    scale = 1.0 / (1.0 + half * half)
    sine, cosine = (half + half) * scale, (1.0 - half * half) * scale
    for i in POINTS:
        u, v = c.along[i], c.across[i]
        c.along[i], c.across[i] = cosine * u - sine * v, cosine * v + sine * u


def _slip(c: ContactBatch, motion: Motion) -> tuple[Any, Any]:
    linear = relative(c, motion)[0]
    return dot(linear, c.tangent), dot(linear, c.bitangent)


@formula
def _carry(c: ContactBatch, motion: Motion, h: float, last: bool) -> None:
    """Until the last sub-step, velocities are those of the chord just travelled, so friction aims at that."""
    a, b, before = motion.angular_a, motion.angular_b, _slip(c, motion)
    turn = steady_turn(select(dot(a, a) < dot(b, b), a, b) * (c.carried * h))
    for name in ("normal", "tangent", "bitangent", "arm_a", "arm_b"):
        setattr(c, name, rotate(turn, getattr(c, name)))
    lag = select(last, 0.0, 0.5)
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
    before = _opened(c, changes)
    if c.precessing:
        _follow_axes(solver, c)
    if c.any_carried:
        _carry(c, motion, solver.h, last)
    _keep_separations(c, changes, before)
