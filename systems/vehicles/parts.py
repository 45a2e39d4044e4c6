"""What a vehicle is made of. Whatever is left as None is sized to its mass, so any chassis drives well."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

from ...ecs import Vec3
from ...geometry.values.validation import LONGEST, Bounds, number, refusal, vector
from ...geometry.values.value import Value

_SIZE = {"at_least": 1e-3, "at_most": 1e3}  # m
_AMOUNT = {"at_least": 0, "at_most": LONGEST}
_POSITIVE = {"at_least": 1e-12, "at_most": LONGEST}
_SHARE = {"at_least": 0, "at_most": 1}
_RATIO = {"at_least": 1e-3, "at_most": 1e3}


def _key(default: Any, doc: str, **notes: Any) -> Any:
    return field(default=default, metadata={"doc": doc, **notes})


def _check_numbers(part: Any) -> None:
    """Check and store each field that has bounds: a number, or a list of them."""
    for key in fields(part):
        value, notes = getattr(part, key.name), key.metadata
        if "at_most" not in notes or (value is None and key.default is None):
            continue
        bounds = Bounds(None, notes["at_least"], notes["at_most"])
        if not isinstance(key.default, tuple):
            vars(part)[key.name] = number(key.name, value, bounds)
        elif isinstance(value, Sequence) and len(value):
            vars(part)[key.name] = tuple(number(f"each of {key.name}", item, bounds) for item in value)
        else:
            raise refusal(key.name, "a list of one number or more", value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tire(Value):
    """A tyre's slip curves. Its grip rises to μ N at the peak slip, and then falls to that of sliding."""

    friction: float = _key(
        2.0, "Mixed with the ground's as μ = √(μ₁ μ₂), which gives 1 on the default ground.", **_AMOUNT
    )
    peak_slip_ratio: float = _key(0.1, "Where it drives and brakes hardest.", at_least=1e-3, at_most=0.9)
    peak_slip_angle: float = _key(
        math.radians(7), "Where it corners hardest.", angle=True, at_least=1e-3, at_most=math.pi / 3
    )
    sliding_grip: float = _key(0.8, "The share of μ that is left from eight times the peak slip.", **_SHARE)
    rolling_friction: float = _key(
        0.015, "The c of the torque c·N·r, unless the ground's is larger.", **_AMOUNT
    )

    def __post_init__(self) -> None:
        _check_numbers(self)


@dataclass(frozen=True, eq=False)
class Wheel(Value):
    """One wheel and its suspension. Two at the same z, one on each side, form an axle."""

    position: Vec3 = field(metadata={"doc": "Of its centre with no load, in the entity's frame, in m."})
    _: KW_ONLY
    radius: float = _key(0.33, "In m.", **_SIZE)
    width: float = _key(0.22, "As it is drawn, in m.", **_SIZE)
    travel: float = _key(0.25, "How far it can rise to the bump stop, in m.", **_SIZE)
    stiffness: float | None = _key(None, "In N/m. By default it sags by 40% of its travel.", **_AMOUNT)
    damping: float | None = _key(None, "In N·s/m. By default, 45% of critical.", **_AMOUNT)
    anti_roll: float = _key(0.5, "Its anti-roll bar's stiffness over its spring's.", at_least=0, at_most=100)
    max_steer: float = _key(
        0.0,
        "At full lock, for a wheel on the centre line. A negative angle steers the other way.",
        angle=True,
        at_least=-math.pi / 2,
        at_most=math.pi / 2,
    )
    drive: float = _key(1.0, "Its share of the engine's torque, relative to the other wheels'.", **_AMOUNT)
    brake_torque: float | None = _key(None, "In N·m. By default, enough for 2.5 g.", **_AMOUNT)
    handbrake_torque: float | None = _key(None, "In N·m. By default the same, unless it steers.", **_AMOUNT)
    inertia: float | None = _key(
        None, "About its axle, in kg·m². By default the wheels are discs with 6% of the mass.", **_POSITIVE
    )
    tire: Tire = field(default=Tire(), metadata={"doc": "Its grip."})

    def __post_init__(self) -> None:
        _check_numbers(self)
        vars(self)["position"] = vector("position", self.position)
        if not isinstance(self.tire, Tire):
            raise refusal("tire", "a Tire", self.tire)


@dataclass(frozen=True, eq=False, kw_only=True)
class Engine(Value):
    """What drives the wheels. Below `idle_rpm` the clutch slips, so it never stalls."""

    max_torque: float | None = _key(None, "In N·m. By default, enough for 0.7 g in first gear.", **_AMOUNT)
    torque_curve: tuple[float, ...] = _key(
        (0.7, 0.85, 0.95, 1.0, 1.0, 0.85), "Shares of that, at even steps from 0 to `max_rpm`.", **_SHARE
    )
    idle_rpm: float = _key(900.0, "Revolutions a minute.", at_least=0, at_most=1e6)
    max_rpm: float = _key(6500.0, "Where the limiter cuts in.", at_least=1, at_most=1e6)
    braking: float = _key(
        0.15, "The share of `max_torque` that resists at `max_rpm`, off throttle.", **_SHARE
    )
    inertia: float | None = _key(None, "In kg·m². By default, 0.0006 s² times `max_torque`.", **_AMOUNT)

    def __post_init__(self) -> None:
        _check_numbers(self)
        if self.idle_rpm >= self.max_rpm:
            raise ValueError(f"idle_rpm must be below max_rpm ({self.max_rpm:g}), not {self.idle_rpm:g}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Gearbox(Value):
    """The engine turns `final_drive` times a gear's ratio as fast as the wheels."""

    ratios: tuple[float, ...] = _key((3.3, 2.1, 1.5, 1.15, 0.9), "Of the forward gears, falling.", **_RATIO)
    reverse: float = _key(3.3, "The ratio of reverse.", **_RATIO)
    final_drive: float = _key(3.9, "The ratio of the differentials.", **_RATIO)
    shift_time: float = _key(0.2, "Seconds without drive, at each change of gear.", at_least=0, at_most=60)
    automatic: bool = _key(True, "Whether it sets the vehicle's `gear` by itself.")

    def __post_init__(self) -> None:
        _check_numbers(self)
        if any(high >= low for low, high in zip(self.ratios, self.ratios[1:], strict=False)):
            raise refusal("ratios", "in falling order, from first gear to top", self.ratios)
        if not isinstance(self.automatic, bool):
            raise refusal("automatic", "true or false", self.automatic)
