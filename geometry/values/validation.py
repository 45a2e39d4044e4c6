"""Checks on what shapes are made from. Each returns a clean value, or raises ValueError naming the field."""

from __future__ import annotations

import reprlib
import sys
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]

# Metres. Inertia grows with the fifth power of length, and this range keeps it a normal float.
SHORTEST = 1e-9
LONGEST = 1e12
FASTEST = 1e6
"""m/s and rad/s, of whatever drives bodies: its square, times any area and density, is far from overflow."""


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Values are shared between entities and known by their content, so their arrays are read-only."""
    array.flags.writeable = False
    return array


def positive(field: str, value: Any) -> float:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= sys.float_info.max:
        raise ValueError(f"{field} must be a finite number above 0, not {reprlib.repr(value)}")
    return float(value)


def length(field: str, value: Any) -> float:
    metres = positive(field, value)
    if not SHORTEST <= metres <= LONGEST:
        raise ValueError(f"{field} must be between {SHORTEST:g} and {LONGEST:g} m, not {metres:g}")
    return metres


def lengths(field: str, value: Any, count: int) -> tuple[float, ...]:
    """`count` lengths, for which one number may stand."""
    if isinstance(value, Real):
        return (length(field, value),) * count
    if not isinstance(value, list | tuple | np.ndarray) or np.shape(np.array(value, object)) != (count,):
        raise ValueError(f"{field} must be {count} numbers, not {reprlib.repr(value)}")
    return tuple(length(field, item) for item in value)


def numbers(field: str, value: Any, shape: tuple[int | None, ...], wanted: str) -> Floats:
    """A fresh, finite float64 array of that shape, None being any extent. `wanted` says so in words."""
    array = _array(field, value, shape, wanted, "iuf").astype(np.float64, order="C")
    if not np.isfinite(array).all():
        raise ValueError(f"{field} must be finite, but holds NaN or infinity")
    array += 0.0  # so that -0.0 and 0.0 give one digest
    return array


def coordinates(field: str, value: Any, scale: Floats | None = None) -> Floats:
    points = numbers(field, value, (None, 3), "a list of [x, y, z] points")
    if scale is not None:
        with np.errstate(over="ignore"):
            points = points * scale + 0.0
    if np.abs(points).max() > LONGEST:
        raise ValueError(f"{field} must lie within {LONGEST:g} m of the origin")
    return points


def scale_factors(value: Any) -> Floats:
    """Three factors, for which one may stand. A negative one mirrors."""
    factors = numbers("scale", (value,) * 3 if isinstance(value, Real) else value, (3,), "1 or 3 numbers")
    if not factors.all():
        raise ValueError("scale must not be 0")
    return factors


def indices(field: str, value: Any, shape: tuple[int | None, ...], wanted: str, count: int) -> Indices:
    """A fresh int32 array of indices into `count` vertices."""
    array = _array(field, value, shape, wanted, "iu")
    for index in (array.min(), array.max()):
        if not 0 <= index < count:
            raise ValueError(f"{field} must number the vertices from 0 to {count - 1}, but holds {index}")
    return array.astype(np.int32, order="C")


def _array(field: str, value: Any, shape: tuple[int | None, ...], wanted: str, kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{field} must be {wanted}, but its rows differ in length") from None
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits or not array.size or array.dtype.kind not in kinds:
        raise ValueError(f"{field} must be {wanted}, not {' '.join(reprlib.repr(value).split())}")
    return array
