"""The equations of eight contacts.

All of a contact's points lie in one plane, so they are described by the relative twist at its middle. A
point at (u, v) closes at n·Δv + v (t·Δω) − u (b·Δω), and the pushes add up to one force and two torques. The
points are solved against each other through their couplings, and the bodies are touched once.
"""

from __future__ import annotations

from typing import Any

from ...geometry._kernel import Number, formula, maximum, select, sqrt
from ...geometry._vectors import ZERO, Sym, Vec, cross, dot, inverse, reciprocal, trace
from .._collision._pairs import MAX_POINTS
from ._tables import ContactBatch, Impulses
from ._twists import Motion, apply, relative

POINTS = range(MAX_POINTS)
_COUPLED = ((0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3))
_SWEEP = (0, 1, 2, 3, 2, 1, 0)  # there and back, so that no corner is favoured
_TINY = 1e-30
# Of what it would yield with no locks. A point that yields less is held by them, and is not pushed.
_LEAST_SLIDE, _LEAST_TURN = 1e-4, 1e-5


def opening(c: ContactBatch, motion: Motion) -> list[Any]:
    """How fast each point opens; or, given changes of pose, how far it has."""
    linear, angular = relative(c, motion)
    middle, pitch, roll = dot(linear, c.normal), dot(angular, c.tangent), dot(angular, c.bitangent)
    return [middle + (c.across[i] * pitch - c.along[i] * roll) for i in POINTS]


def total(values: Any) -> Any:
    return (values[0] + values[1]) + (values[2] + values[3])


def _push_wrench(c: ContactBatch, pushes: Any) -> tuple[Vec, Vec]:
    pitch, roll = (total([pushes[i] * arms[i] for i in POINTS]) for arms in (c.across, c.along))
    return c.normal * total(pushes), c.tangent * pitch - c.bitangent * roll


def _rub_wrench(c: ContactBatch, rub: Vec) -> tuple[Vec, Vec]:
    return c.tangent * rub.x + c.bitangent * rub.y, c.normal * (rub.z * c.radius)


def _roll_torque(c: ContactBatch, roll: Vec) -> Vec:
    return c.tangent * roll.x + c.bitangent * roll.y + c.normal * roll.z


def apply_pushes(c: ContactBatch, motion: Motion, pushes: list[Any]) -> Motion:
    return apply(c, motion, *_push_wrench(c, pushes))


def apply_all(c: ContactBatch, motion: Motion, pushes: list[Any], rub: Vec, roll: Vec) -> Motion:
    (push, tilt), (drag, twist) = _push_wrench(c, pushes), _rub_wrench(c, rub)
    return apply(c, motion, push + drag, tilt + twist + _roll_torque(c, roll))


def _response(c: ContactBatch, *wrenches: tuple[Vec | None, Vec | None]) -> Sym:
    """The speeds along three unit wrenches that each of them causes."""
    on_a, on_b = (
        [angular if linear is None else cross(arm, linear) for linear, angular in wrenches]
        for arm in (c.arm_a, c.arm_b)
    )
    spin_a, spin_b = [c.inverse_inertia_a * t for t in on_a], [c.inverse_inertia_b * t for t in on_b]  # type: ignore[operator]
    inverse_mass = c.inverse_mass_a + c.inverse_mass_b

    def entry(i: int, k: int) -> Any:
        turning = dot(on_a[i], spin_a[k]) + dot(on_b[i], spin_b[k])  # type: ignore[arg-type]
        one, other = wrenches[i][0], wrenches[k][0]
        return turning if one is None or other is None else turning + dot(one, inverse_mass * other)

    return Sym(entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2), entry(1, 2))


def _least_response(c: ContactBatch) -> Any:
    """Locks can leave a push only rounding errors to act through. Dividing by those would fling the body."""
    x, y, z = c.inverse_mass_a + c.inverse_mass_b
    turning = trace(c.inverse_inertia_a) * dot(c.arm_a, c.arm_a)
    turning += trace(c.inverse_inertia_b) * dot(c.arm_b, c.arm_b)
    return select(x + y + z > 0.0, _LEAST_SLIDE * (x + y + z), _LEAST_TURN * turning)


@formula
def weigh(c: ContactBatch) -> None:
    """Work out how the contact answers impulses, from the bodies' masses."""
    response = _response(c, (c.normal, None), (None, c.tangent), (None, c.bitangent))
    points = [Vec(1.0, c.across[i], -c.along[i]) for i in POINTS]
    answers = [response * point for point in points]
    least = _least_response(c)
    for i in POINTS:
        own = dot(points[i], answers[i])
        c.masses[i] = reciprocal(select(own > least, own, 0.0))
    for place, (i, k) in enumerate(_COUPLED):
        c.couplings[place] = dot(points[i], answers[k])
    slip = _response(c, (c.tangent, None), (c.bitangent, None), (None, c.normal * c.radius))
    # Locks, or a single point, can leave a direction with no response. A little is added, to invert it.
    scale = trace(slip)
    unit = slip * reciprocal(scale)
    c.slip_response = slip
    c.grip = inverse(unit + Sym(1e-5, 1e-5, 1e-5, 0.0, 0.0, 0.0)) * reciprocal(scale)
    c.rolling_mass = 1.5 * reciprocal(trace(c.inverse_inertia_a + c.inverse_inertia_b))


def push(c: ContactBatch, impulses: Impulses, motion: Motion, floors: list[Any], keeps: list[Any]) -> Motion:
    """Push so that no point opens slower than its floor. A soft point keeps only a share of that push."""
    speeds, before = opening(c, motion), [impulses.pushes[i] for i in POINTS]
    masses = [c.masses[i] * keeps[i] for i in POINTS]
    # What each point would push with, given the others. Its own push does not change that.
    wanted = [before[i] * keeps[i] - masses[i] * (speeds[i] - floors[i]) for i in POINTS]
    pushes = list(before)
    for i in _SWEEP:
        new = maximum(wanted[i], 0.0)
        change, pushes[i] = new - pushes[i], new
        for k in POINTS:
            if k != i:
                wanted[k] = (
                    wanted[k] - masses[k] * c.couplings[_COUPLED.index((min(i, k), max(i, k)))] * change
                )
    for i in POINTS:
        impulses.pushes[i] = pushes[i]
    return apply_pushes(c, motion, [pushes[i] - before[i] for i in POINTS])


def _within(wanted: Vec, limit: Number) -> Vec:
    square = dot(wanted, wanted)
    return wanted * select(square > limit * limit, limit / sqrt(maximum(square, _TINY)), 1.0)


@formula
def rub(c: ContactBatch, impulses: Impulses, motion: Motion) -> Motion:
    """Coulomb friction. Sliding and twisting share one limit, so a spinning puck slides farther."""
    linear, angular = relative(c, motion)
    slip = Vec(
        dot(linear, c.tangent) + c.belt_along,
        dot(linear, c.bitangent) + c.belt_across,
        dot(angular, c.normal) * c.radius,
    )
    before, limit = impulses.rub, c.friction * total([impulses.pushes[i] for i in POINTS])
    sticking = before - c.grip * slip
    # Shortening that impulse would not oppose the slip, unless the body yields alike in all directions.
    step = dot(slip, slip) / maximum(dot(slip, c.slip_response * slip), _TINY)
    sliding = _within(before - slip * step, limit)
    impulses.rub = after = select(dot(sticking, sticking) <= limit * limit, sticking, sliding)
    return apply(c, motion, *_rub_wrench(c, after - before))


@formula
def resist_rolling(c: ContactBatch, impulses: Impulses, motion: Motion) -> Motion:
    spin, before = motion.angular_b - motion.angular_a, impulses.roll
    turning = Vec(dot(spin, c.tangent), dot(spin, c.bitangent), dot(spin, c.normal))
    limit = c.rolling * total([impulses.pushes[i] for i in POINTS])
    impulses.roll = after = _within(before - turning * c.rolling_mass, limit)
    return apply(c, motion, ZERO, _roll_torque(c, after - before))
