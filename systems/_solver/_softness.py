"""How soft constraints are, and how their impulses carry from one sub-step to the next."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...geometry._kernel import Number, formula, maximum, minimum

STIFFNESS = 1.1
"""A contact's natural frequency times the sub-step.

In a tall stack a pass corrects only a small share ε of the slowest mode, so with two passes that mode obeys
x⃛ + COMPLIANCE ẍ + 2 ε ẋ + ε MENDING x = 0. It is stable only if MENDING / COMPLIANCE, which is this squared,
is below 2. More stiffness has to come from more sub-steps.
"""
_DAMPING_RATIO = 10.0  # high, because the slowest modes of a stack are damped in proportion to it

MENDING = STIFFNESS / (2 * _DAMPING_RATIO + STIFFNESS)
"""The share of an overlap that one sub-step sets out to undo."""
COMPLIANCE = 1 / (STIFFNESS * (2 * _DAMPING_RATIO + STIFFNESS))
"""The share of its impulse by which a soft constraint falls short."""
GIVE = 0.01
"""Of its size: how far a body may sink into another, or a joint stretch, before more sub-steps are taken."""
FASTEST_MENDING = 3.0
"""m/s: bodies that overlap deeply are eased apart, not thrown."""


class Carry(NamedTuple):
    """How much of the impulses so far to apply again before a pass."""

    whole: float  # this much,
    lasting: float  # and up to this much more of the part that is a lasting load and not a blow
    continued: float  # 1 if that adds to the same impulses, 0 if it starts those of a new sub-step
    interval: float  # s that a new sub-step's impulses act over


@formula
def carried_share(carry: Carry, lasting_impulse: Number, impulse: Number) -> Any:
    """`lasting_impulse` is half a sub-step of the load that the constraint came into the tick with."""
    return carry.whole + minimum(lasting_impulse / maximum(impulse, 1e-30), carry.lasting)
