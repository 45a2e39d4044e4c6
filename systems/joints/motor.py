"""What drives a hinge or a slider."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from ...geometry.values.validation import Bounds, number
from ...geometry.values.value import Value
from .kinds import UNLIMITED


def _number(default: float | None, doc: str, least: float = -UNLIMITED) -> Any:
    return field(default=default, metadata={"doc": doc} | ({} if least else {"at_least": 0}))


@dataclass(frozen=True, eq=False, kw_only=True)
class Motor(Value):
    """Holds a speed; or, given a `target`, pulls toward it like a damped spring.

    A hinge's units are radians and N·m, and a slider's are metres and N. A motor cannot be edited: give the
    joint a new one.
    """

    speed: float = _number(0.0, "In rad/s or m/s. With 0 the motor is a brake.")
    max_force: float | None = _number(None, "In N·m or N. Default: as much as it takes.", 0)
    target: float | None = _number(None, "The angle or travel to go to. In a level, an angle is in degrees.")
    stiffness: float = _number(0.0, "Toward `target`, in N·m/rad or N/m.", 0)
    damping: float = _number(
        0.0, "Toward `speed`, in N·m·s/rad or N·s/m. Without a `target`, 0 holds the speed rigidly.", 0
    )

    def __post_init__(self) -> None:
        for key in fields(self):
            value, least = getattr(self, key.name), key.metadata.get("at_least", -UNLIMITED)
            if value is None and key.default is None:
                continue
            object.__setattr__(self, key.name, number(key.name, value, Bounds(None, least, UNLIMITED)))
        if self.target is None and self.stiffness:
            raise ValueError("stiffness needs a target to pull toward")
        if self.target is not None and not self.stiffness:
            raise ValueError("target needs a stiffness, or nothing pulls toward it")
