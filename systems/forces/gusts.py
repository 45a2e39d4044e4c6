"""The velocity of the air: a pure function of the winds, the seed, the time and the place."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated, Any

from ...geometry.values.value import digest
from ...kernels import Column, Struct, Tables, floor, formula, inline, select
from ...kernels.vectors import Vec, dot, length, unit
from ..state.bodies import Bodies
from .influence import holds

# Each wave's frequency in cycles per `gust_period`, and its share of `gust`. Slow waves are the strong ones.
_WAVES = ((0.43, 0.3), (1.0, 0.4), (1.87, 0.2), (3.61, 0.1))
_WAVE_COUNT = len(_WAVES)
_VEER = Vec(0.6, 0.2, 0.6)  # how far a gust's direction strays from the wind's: least up and down
_SLANT = 0.5  # how far its front is from square to the wind


class Wave(Struct):
    amplitude: Vec  # m/s
    per_metre: Vec  # cycles
    per_second: float
    phase: float


class Stream(Struct):
    """One wind."""

    row: int
    velocity: Vec
    size: Vec  # NaN for everywhere
    gusty: bool
    waves: Annotated[Column[Wave], _WAVE_COUNT]


class Air(Tables):
    bodies: Bodies
    streams: Column[Stream]
    time: float
    density: float


def gust_waves(velocity: Vec, gust: float, period: float, seeds: tuple[int, int]) -> list[tuple[Any, ...]]:
    """Waves that drift along with the wind, so that a gust reaches what stands upwind first."""
    heading, speed = unit(velocity), max(length(velocity), gust, 1e-3)
    waves = []
    for (cycles, share), (veer, slant, detuning, phase) in zip(_WAVES, _dice(seeds), strict=True):
        per_second = cycles * (1.0 + 0.15 * detuning) / period
        per_metre = (slant * _SLANT - heading) * (per_second / speed)
        waves.append(
            (tuple(unit(heading + veer * _VEER) * (gust * share)), tuple(per_metre), per_second, phase)
        )
    return waves


@lru_cache(maxsize=256)
def _dice(seeds: tuple[int, int]) -> list[tuple[Vec, Vec, float, float]]:
    """Numbers from −1 to 1, from a hash: a library's generator might change its stream."""
    rolls = [[digest([*seeds, wave, k]) / (1 << 62) - 1.0 for k in range(8)] for wave in range(_WAVE_COUNT)]
    return [(Vec(*roll[:3]), Vec(*roll[3:6]), roll[6], roll[7]) for roll in rolls]


@formula
def _swell(wave: Wave, point: Vec, time: float) -> Vec:
    """Two parabolas, which make a smooth wave from −1 to 1 for a tenth of a sine's cost."""
    cycles = dot(wave.per_metre, point) + (wave.per_second * time + wave.phase)
    x = cycles - floor(cycles) - 0.5
    return wave.amplitude * (8.0 * x * (1.0 - 2.0 * abs(x)))


@inline
def wind_and_gust(air: Air, point: Vec) -> tuple[Vec, Vec]:
    """The steady wind at a point, or at eight, and what gusts add to it now."""
    steady = gust = point * 0.0
    for index in range(len(air.streams)):
        stream = air.streams[index]
        more_steady, more_gust = steady + stream.velocity, gust
        if stream.gusty:
            for k in range(_WAVE_COUNT):
                more_gust += _swell(stream.waves[k], point, air.time)
        if stream.size.x == stream.size.x:
            inside = holds(air.bodies, stream.row, stream.size, point)
            steady, gust = select(inside, more_steady, steady), select(inside, more_gust, gust)
        else:
            steady, gust = more_steady, more_gust
    return steady, gust
