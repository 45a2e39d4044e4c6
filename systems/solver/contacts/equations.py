"""The equations of eight contact manifolds, solved by projected Gauss-Seidel on accumulated impulses.

A manifold's points lie in one plane, so the relative twist at its middle describes them all. The point at
(u, v) has the normal velocity vₙ = n·Δv + v (t·Δω) − u (b·Δω), which is its Jacobian row J, and the normal
impulses add up to one force and two torques. With K = J M⁻¹ Jᵀ, the points are solved against each other
through K's off-diagonal terms, and the bodies are touched once.
"""

from __future__ import annotations

from typing import Any

from ....kernels import Number, formula, maximum, minimum, select, sqrt
from ....kernels.vectors import ZERO, Sym, Vec, cross, dot, inverse, reciprocal, trace
from ...state.pairs import MAX_POINTS
from ..core.tables import ContactBatch, Impulses
from ..core.twists import Motion, apply, articulated_twist, is_articulated, relative

POINTS = range(MAX_POINTS)
_COUPLED = ((0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3))
_SYMMETRIC_ORDER = (0, 1, 2, 3, 2, 1, 0)  # there and back, so that no corner is favoured
_TINY = 1e-30
_REGULARIZATION = 1e-4  # of K's diagonal; well above float32's rounding
# Of the inverse mass with no locks. A point with less is held by them, and takes no impulse.
_MIN_LINEAR, _MIN_ANGULAR = 1e-4, 1e-5


def normal_velocities(c: ContactBatch, motion: Motion) -> list[Any]:
    """J v at each point; or, given changes of pose, the change of its separation."""
    linear, angular = relative(c, motion)
    middle, pitch, roll = dot(linear, c.normal), dot(angular, c.tangent), dot(angular, c.bitangent)
    return [middle + (c.across[i] * pitch - c.along[i] * roll) for i in POINTS]


def total(values: Any) -> Any:
    return (values[0] + values[1]) + (values[2] + values[3])


def _normal_wrench(c: ContactBatch, normals: Any) -> tuple[Vec, Vec]:
    pitch, roll = (total([normals[i] * arms[i] for i in POINTS]) for arms in (c.across, c.along))
    return c.normal * total(normals), c.tangent * pitch - c.bitangent * roll


def _friction_wrench(c: ContactBatch, friction: Vec) -> tuple[Vec, Vec]:
    return c.tangent * friction.x + c.bitangent * friction.y, c.normal * (friction.z * c.radius)


def _roll_torque(c: ContactBatch, roll: Vec) -> Vec:
    return c.tangent * roll.x + c.bitangent * roll.y + c.normal * roll.z


def apply_normal_impulses(c: ContactBatch, motion: Motion, normals: list[Any]) -> Motion:
    return apply(c, motion, *_normal_wrench(c, normals))


def apply_all(c: ContactBatch, motion: Motion, normals: list[Any], friction: Vec, roll: Vec) -> Motion:
    (normal, tilt), (drag, twist) = _normal_wrench(c, normals), _friction_wrench(c, friction)
    return apply(c, motion, normal + drag, tilt + twist + _roll_torque(c, roll))


def _inverse_effective_mass(c: ContactBatch, *wrenches: tuple[Vec | None, Vec | None]) -> Sym:
    """J M⁻¹ Jᵀ, for the rows of J that are these three unit wrenches."""
    on_a, on_b = (
        [angular if linear is None else cross(arm, linear) for linear, angular in wrenches]
        for arm in (c.arm_a, c.arm_b)
    )
    spin_a, spin_b = [c.inverse_inertia_a * t for t in on_a], [c.inverse_inertia_b * t for t in on_b]  # type: ignore[operator]
    inverse_mass = c.inverse_mass_a + c.inverse_mass_b

    def entry(i: int, k: int) -> Any:
        turning = dot(on_a[i], spin_a[k]) + dot(on_b[i], spin_b[k])  # type: ignore[arg-type]
        one, other = wrenches[i][0], wrenches[k][0]
        if is_articulated(c):
            one, other = one or ZERO, other or ZERO
            sides = ((articulated_twist(c, s, other, on[k]), on[i]) for s, on in (("a", on_a), ("b", on_b)))  # type: ignore[arg-type]
            a, b = (dot(one, linear) + dot(torque, angular) for (linear, angular), torque in sides)  # type: ignore[arg-type]
            return a + b
        return turning if one is None or other is None else turning + dot(one, inverse_mass * other)

    return Sym(entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2), entry(1, 2))


def _min_inverse_mass(c: ContactBatch) -> Any:
    """Locks can leave an impulse only rounding errors to act through. Dividing by those would fling it."""
    x, y, z = c.inverse_mass_a + c.inverse_mass_b
    turning = trace(c.inverse_inertia_a) * dot(c.arm_a, c.arm_a)
    turning += trace(c.inverse_inertia_b) * dot(c.arm_b, c.arm_b)
    return select(x + y + z > 0.0, _MIN_LINEAR * (x + y + z), _MIN_ANGULAR * turning)


@formula
def prepare(c: ContactBatch) -> None:
    """Work out the effective masses, (J M⁻¹ Jᵀ)⁻¹."""
    inverse_mass_matrix = _inverse_effective_mass(c, (c.normal, None), (None, c.tangent), (None, c.bitangent))
    points = [Vec(1.0, c.across[i], -c.along[i]) for i in POINTS]
    columns = [inverse_mass_matrix * point for point in points]
    min_inverse_mass = _min_inverse_mass(c)
    for i in POINTS:
        own = dot(points[i], columns[i])
        c.normal_masses[i] = reciprocal(select(own > min_inverse_mass, own, 0.0))
    for place, (i, k) in enumerate(_COUPLED):
        c.couplings[place] = dot(points[i], columns[k])
    slip = _inverse_effective_mass(c, (c.tangent, None), (c.bitangent, None), (None, c.normal * c.radius))
    # Locks, or a single point, can leave a direction with no inverse mass. A little is added, to invert it.
    scale = trace(slip)
    unit = slip * reciprocal(scale)
    c.inverse_tangent_mass = slip
    c.tangent_mass = inverse(unit + Sym(1e-5, 1e-5, 1e-5, 0.0, 0.0, 0.0)) * reciprocal(scale)
    c.rolling_mass = 1.5 * reciprocal(trace(c.inverse_inertia_a + c.inverse_inertia_b))


def solve_normal(
    c: ContactBatch, impulses: Impulses, motion: Motion, targets: list[Any], mass_scales: list[Any]
) -> Motion:
    """λ ← max(s (λ − m (vₙ − target)), 0) at each point, with the mass scale s = 1 / (1 + γ)."""
    speeds, before = normal_velocities(c, motion), [impulses.normal_impulses[i] for i in POINTS]
    normal_masses = [c.normal_masses[i] * mass_scales[i] for i in POINTS]
    # Each point's unclamped impulse, given the others'. Its own does not change that.
    wanted = [before[i] * mass_scales[i] - normal_masses[i] * (speeds[i] - targets[i]) for i in POINTS]
    normals = list(before)
    for i in _SYMMETRIC_ORDER:
        new = maximum(wanted[i], 0.0)
        change, normals[i] = new - normals[i], new
        for k in POINTS:
            if k != i:
                wanted[k] = (
                    wanted[k]
                    - normal_masses[k] * c.couplings[_COUPLED.index((min(i, k), max(i, k)))] * change
                )
    for i in POINTS:
        impulses.normal_impulses[i] = normals[i]
    return apply_normal_impulses(c, motion, [normals[i] - before[i] for i in POINTS])


def solve_block(
    c: ContactBatch,
    impulses: Impulses,
    motion: Motion,
    targets: list[Any],
    mass_scales: list[Any],
    lanes: Any,
) -> Motion:
    """In these lanes, solve the points that push all at once, so that a square hit gives no spin.

    One step of an active-set method: (K + Γ) Δλ = r by Gaussian elimination, as far as keeps λ ≥ 0. Four
    points make K singular, so a little is added to its diagonal.
    """
    speeds, before = normal_velocities(c, motion), [impulses.normal_impulses[i] for i in POINTS]
    own = [reciprocal(c.normal_masses[i]) for i in POINTS]
    rest = [targets[i] - speeds[i] - own[i] * (1.0 / mass_scales[i] - 1.0) * before[i] for i in POINTS]
    active = [lanes & (own[i] > 0.0) & ((before[i] > 0.0) | (rest[i] > 0.0)) for i in POINTS]
    rest = [select(active[i], rest[i], 0.0) for i in POINTS]
    k = {(i, i): select(active[i], own[i] * (1.0 / mass_scales[i] + _REGULARIZATION), 1.0) for i in POINTS}
    k |= {(i, j): select(active[i] & active[j], c.couplings[n], 0.0) for n, (i, j) in enumerate(_COUPLED)}
    pivots = []
    for i in POINTS:
        pivots.append(1.0 / k[i, i])
        for j in POINTS[i + 1 :]:
            factor = k[i, j] * pivots[i]
            rest[j] = rest[j] - factor * rest[i]
            for m in POINTS[j:]:
                k[j, m] = k[j, m] - factor * k[i, m]
    change, share = list(rest), 1.0
    for i in reversed(POINTS):
        for j in POINTS[i + 1 :]:
            change[i] = change[i] - k[i, j] * change[j]
        change[i] = change[i] * pivots[i]
        share = minimum(select(change[i] < 0.0, before[i] / maximum(-change[i], _TINY), 1.0), share)
    after = [maximum(before[i] + change[i] * share, 0.0) for i in POINTS]
    for i in POINTS:
        impulses.normal_impulses[i] = after[i]
    return apply_normal_impulses(c, motion, [after[i] - before[i] for i in POINTS])


def _within(wanted: Vec, limit: Number) -> Vec:
    square = dot(wanted, wanted)
    return wanted * select(square > limit * limit, limit / sqrt(maximum(square, _TINY)), 1.0)


@formula
def solve_friction(c: ContactBatch, impulses: Impulses, motion: Motion) -> Motion:
    """Coulomb's law, ‖λₜ‖ ≤ μ Σ λₙ. Sliding and twisting share the limit, so a spinning puck goes farther."""
    linear, angular = relative(c, motion)
    slip = Vec(
        dot(linear, c.tangent) + c.belt_along,
        dot(linear, c.bitangent) + c.belt_across,
        dot(angular, c.normal) * c.radius,
    )
    before, limit = (
        impulses.friction_impulse,
        c.friction * total([impulses.normal_impulses[i] for i in POINTS]),
    )
    sticking = before - c.tangent_mass * slip
    # Shortening that impulse would not oppose the slip, unless the effective mass is isotropic.
    step = dot(slip, slip) / maximum(dot(slip, c.inverse_tangent_mass * slip), _TINY)
    sliding = _within(before - slip * step, limit)
    impulses.friction_impulse = after = select(dot(sticking, sticking) <= limit * limit, sticking, sliding)
    return apply(c, motion, *_friction_wrench(c, after - before))


@formula
def solve_rolling(c: ContactBatch, impulses: Impulses, motion: Motion) -> Motion:
    spin, before = motion.angular_b - motion.angular_a, impulses.rolling_impulse
    turning = Vec(dot(spin, c.tangent), dot(spin, c.bitangent), dot(spin, c.normal))
    limit = c.rolling * total([impulses.normal_impulses[i] for i in POINTS])
    impulses.rolling_impulse = after = _within(before - turning * c.rolling_mass, limit)
    return apply(c, motion, ZERO, _roll_torque(c, after - before))
