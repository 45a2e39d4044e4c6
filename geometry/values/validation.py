"""The validators of numbers and vectors. Each gives a clean value, or a ValueError that names the field."""

from __future__ import annotations

import math
import reprlib
import sys
from collections.abc import Sequence
from numbers import Integral, Real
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
UNIT_TOLERANCE = 1e-15  # a quaternion that is read and written back must keep its bits


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Values are shared between entities and known by their content, so their arrays are read-only."""
    array.flags.writeable = False
    return array


class Bounds:
    """The finite numbers that lie within some limits."""

    def __init__(
        self, above: float | None = None, at_least: float | None = None, at_most: float | None = None
    ) -> None:
        self.limits = above, at_least, at_most
        self.low = -sys.float_info.max if above is None else math.nextafter(above, math.inf)
        self.low = self.low if at_least is None else max(self.low, at_least)
        self.high = sys.float_info.max if at_most is None else min(at_most, sys.float_info.max)

    def hold(self, values: Any) -> Any:
        """Whether a number, or each of an array, is within them."""
        return (values >= self.low) & (values <= self.high)

    def describe(self, noun: str, unit: float = 1.0) -> str:
        """As in "a number from 0 to 1". The limits are shown multiplied by `unit`."""
        above, low, high = (None if limit is None else f"{limit * unit:,.7g}" for limit in self.limits)
        if low and high and not above:
            return f"{noun} from {low} to {high}"
        words = zip(("above", "at least", "at most"), (above, low, high), strict=True)
        text = " and ".join(f"{word} {limit}" for word, limit in words if limit)
        return f"{noun} of {text}" if text.startswith("at ") else f"{noun} {text}".strip()


FINITE = Bounds()
POSITIVE = Bounds(above=0)
NOT_NEGATIVE = Bounds(at_least=0)
_COORDINATE = Bounds(at_least=-LONGEST, at_most=LONGEST)


def refusal(field: str, wanted: str, value: Any) -> ValueError:
    """The error for a value that is not what was wanted. `field` is empty if the caller adds the place."""
    shown = value.tolist() if isinstance(value, np.ndarray | np.generic) and value.size < 100 else value
    return ValueError(f"{field} must be {wanted}, not {' '.join(reprlib.repr(shown).split())}".lstrip())


def is_number(value: Any, bounds: Bounds = FINITE) -> bool:
    """Whether this is a finite number within bounds. True and False are not numbers."""
    if type(value) is not float:
        if isinstance(value, bool) or not isinstance(value, int | Real):
            return False
        value = value.item() if isinstance(value, np.generic) else value
    return bounds.low <= value <= bounds.high


def number(field: str, value: Any, bounds: Bounds = FINITE) -> float:
    if not is_number(value, bounds):
        raise refusal(field, bounds.describe("a finite number"), value)
    return float(value) + 0.0  # so that -0.0 and 0.0 give one digest


def whole_number(field: str, value: Any, bounds: Bounds = NOT_NEGATIVE) -> int:
    if not isinstance(value, int | Integral) or not is_number(value, bounds):
        raise refusal(field, bounds.describe("a whole number"), value)
    return int(value)


def positive(field: str, value: Any) -> float:
    return number(field, value, POSITIVE)


def vector(field: str, value: Any, size: int = 3) -> tuple[float, ...]:
    """`size` numbers within ±LONGEST."""
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if (type(items) in (tuple, list) or isinstance(items, Sequence)) and len(items) == size:
        clean = tuple(
            [
                float(item) + 0.0
                for item in items
                if (type(item) is float and -LONGEST <= item <= LONGEST) or is_number(item, _COORDINATE)
            ]
        )
        if len(clean) == size:
            return clean
    raise refusal(field, f"{size} finite numbers within ±{LONGEST:g}", value)


def unit_quaternion(value: Any) -> tuple[float, ...]:
    q = vector("rotation", value, 4)
    squared = math.fsum(x * x for x in q)
    if squared < 1e-24:
        raise ValueError("rotation must be a quaternion [x, y, z, w] that is not zero")
    return q if abs(squared - 1) <= UNIT_TOLERANCE else tuple(x / math.sqrt(squared) for x in q)


def numeric_array(field: str, value: Any, wanted: str, kinds: str = "fiu") -> NDArray[Any]:
    """The value as an array of any shape, whose dtype is of one of these kinds. It may not be a copy."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{field} must be {wanted}, but its rows differ in length".lstrip()) from None
    if array.dtype.kind not in kinds:
        raise refusal(field, wanted, value)
    return array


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
        raise refusal(field, f"{count} numbers", value)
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
    array = numeric_array(field, value, wanted, kinds)
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits or not array.size:
        raise refusal(field, wanted, value)
    return array
