"""Soft constraints (Catto, "Soft Constraints", GDC 2011), and warm starting between sub-steps.

A spring of frequency ω and damping ratio ζ, integrated implicitly over h, is a constraint with the bias
velocity β C / h and the compliance γ, where β = ω h / (2 ζ + ω h) and γ = 1 / (ω h (2 ζ + ω h)).
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....kernels import Number, formula, maximum, minimum, select

STIFFNESS = 1.1
"""A contact's natural frequency times the sub-step.

In a tall stack a pass corrects only a small share ε of the slowest mode, so with two passes that mode obeys
x⃛ + COMPLIANCE ẍ + 2 ε ẋ + ε BIAS_RATE x = 0. It is stable only if BIAS_RATE / COMPLIANCE, which is this
squared, is below 2. More stiffness has to come from more sub-steps.
"""
_DAMPING_RATIO = 10.0  # high, because the slowest modes of a stack are damped in proportion to it

BIAS_RATE = STIFFNESS / (2 * _DAMPING_RATIO + STIFFNESS)
"""β: the share of an overlap that one sub-step sets out to undo."""
COMPLIANCE = 1 / (STIFFNESS * (2 * _DAMPING_RATIO + STIFFNESS))
"""γ: the share of its impulse by which a soft constraint falls short."""
ALLOWED_ERROR = 0.01
"""Of its size: how far a body may sink into another, or a joint stretch, before more sub-steps are taken."""
MAX_CORRECTION_SPEED = 3.0
"""m/s: bodies that overlap deeply are eased apart, not thrown."""


class WarmStart(NamedTuple):
    """How much of the impulses so far to apply again before a pass."""

    whole: float  # this much,
    lasting: float  # and up to this much more of the part that is a steady load and not an impact
    continued: float  # 1 if that adds to the same impulses, 0 if it starts those of a new sub-step
    interval: float  # s that a new sub-step's impulses act over


@formula
def warm_start_share(warm_start: WarmStart, lasting_impulse: Number, impulse: Number) -> Any:
    """`lasting_impulse` is half a sub-step of the load that the constraint came into the tick with."""
    return warm_start.whole + minimum(lasting_impulse / maximum(impulse, 1e-30), warm_start.lasting)


@formula
def opening_warm_start(step: int, h: float) -> WarmStart:
    """For a sub-step. The first is half as long, so the second adds as much of the steady load again."""
    return WarmStart(1.0, select(step == 1, 1.0, 0.0), 0.0, select(step == 0, 0.5 * h, h))


@formula
def closing_warm_start(step: int) -> WarmStart:
    """For the half step that follows the last sub-step."""
    return WarmStart(0.0, select(step == 0, 1.0, 0.5), 1.0, 0.0)
