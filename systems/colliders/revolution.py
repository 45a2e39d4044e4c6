"""The axis that a collider's large round parts share, if they have one: a top's, or a spool's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...kernels.vectors import ZERO, Quat, Vec, cross, length, rotate, unit
from .kinds import SPHERE

_ALIGNED = 1e-3  # rad, and a share of the largest part's radius
_LARGE = 0.7  # of that radius
_Y = Vec(0.0, 1.0, 0.0)


class RoundPart(NamedTuple):
    kind: int
    radius: float
    position: Sequence[float]
    rotation: Iterable[float]


def axis_of_revolution(parts: Sequence[RoundPart]) -> tuple[bool, Vec, Vec]:
    """Whether there is one, a point of it, and its direction. Balls about one centre have no direction."""
    if not parts:
        return False, ZERO, ZERO
    largest = max(parts, key=lambda part: part.radius)
    point = Vec(*largest.position)
    for least in (0.0, _LARGE * largest.radius):
        chosen = [part for part in parts if part.radius >= least]
        directions = [rotate(Quat(*part.rotation), _Y) for part in chosen if part.kind != SPHERE]
        offsets = [Vec(*part.position) - point for part in chosen if part is not largest]
        directions += [unit(offset) for offset in offsets if length(offset) > _ALIGNED * largest.radius]
        if all(length(cross(directions[0], other)) <= _ALIGNED for other in directions[1:]):
            return True, point, directions[0] if directions else ZERO
    return False, ZERO, ZERO
