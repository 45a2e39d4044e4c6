"""A spring: a distance joint's coordinate, with a drive and no limits."""

from __future__ import annotations

from typing import Any

from .description import UNLIMITED, AxisSettings, Kind


def _settings(joint: Any) -> tuple[AxisSettings, ...]:
    rest = joint.first_length if joint.rest_length is None else joint.rest_length
    damping = joint.damping or 0.0
    return (AxisSettings(target=rest, stiffness=joint.stiffness, damping=damping, max_force=UNLIMITED),)


KIND = Kind("spring", ("rest_length", "stiffness", "damping"), _settings, coordinates=1, apart=True)
