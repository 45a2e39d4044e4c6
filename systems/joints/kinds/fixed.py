"""A weld: all six axes are locked."""

from __future__ import annotations

from ....kernels import Column, formula
from .coordinates import Coordinate, Frames, set_angle, set_offsets, sine_about
from .description import LOCK, Kind

KIND = Kind("fixed", (), lambda _: (LOCK,) * 6)


@formula
def measure(frames: Frames, out: Column[Coordinate]) -> None:
    set_offsets(frames, out)
    for k in range(3):
        set_angle(out[3 + k], *sine_about(frames, k))
