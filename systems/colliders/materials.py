"""What a surface is like, and how two surfaces' numbers mix."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, get_args

from ...geometry.values.validation import LONGEST, Bounds, Floats, number, vector
from ...geometry.values.value import Value
from ...kernels import formula, maximum, minimum, select, sqrt

Mix: TypeAlias = Literal["geometric_mean", "mean", "min", "product", "max"]
MIXES: tuple[str, ...] = get_args(Mix)

# As kernels number them. Of two surfaces' rules, the higher is used.
NO_RULE, GEOMETRIC_MEAN, MEAN, MIN, PRODUCT, MAX = range(6)

STILL = (0.0, 0.0, 0.0)
_COEFFICIENT = Bounds(at_least=0, at_most=LONGEST)
_FRACTION = Bounds(at_least=0, at_most=1)


@dataclass(frozen=True, eq=False)
class Material(Value):
    """The surface of some of a mesh's or a heightfield's triangles."""

    name: str
    """What hits and events call it."""
    _: KW_ONLY
    friction: float = 0.5
    """Coulomb's coefficient μ."""
    restitution: float = 0.0
    """The share of the approach speed that a bounce returns, from 0 to 1."""
    rolling_friction: float = 0.0
    """c of the resisting torque c·N·r."""
    surface_velocity: Sequence[float] | Floats = STILL
    """Of a conveyor's surface, in world space, in m/s."""
    friction_mix: Mix | None = None
    """How its friction mixes with another surface's."""
    restitution_mix: Mix | None = None
    """How its restitution does."""

    def __post_init__(self) -> None:
        vars(self).update(checked_surface(self), name=material_name("name", self.name))


def checked_surface(surface: Any) -> dict[str, Any]:
    """The fields that a `Material` and a `Part` share, in their standard forms."""
    for field in ("friction_mix", "restitution_mix"):
        rule = getattr(surface, field)
        if rule is not None and not (isinstance(rule, str) and rule in MIXES):
            raise ValueError(f"{field} must be one of {', '.join(MIXES)}, not {reprlib.repr(rule)}")
    belt = surface.surface_velocity
    return {
        "friction": number("friction", surface.friction, _COEFFICIENT),
        "restitution": number("restitution", surface.restitution, _FRACTION),
        "rolling_friction": number("rolling_friction", surface.rolling_friction, _COEFFICIENT),
        "surface_velocity": STILL if belt is STILL else vector("surface_velocity", belt),
    }


def material_name(field: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{field} must be a material's name, not {reprlib.repr(value)}")
    return str(value)


def rule_number(rule: str | None) -> int:
    return NO_RULE if rule is None else 1 + MIXES.index(rule)


@formula
def mix(a: float, b: float, rule: int, default: int) -> float:
    rule = select(rule == NO_RULE, default, rule)
    mixed = maximum(a, b)
    for other, value in (
        (GEOMETRIC_MEAN, sqrt(a * b)),
        (MEAN, 0.5 * (a + b)),
        (MIN, minimum(a, b)),
        (PRODUCT, a * b),
    ):
        mixed = select(rule == other, value, mixed)
    return mixed
