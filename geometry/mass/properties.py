"""Mass, centre of mass and inertia tensor, and how they move, turn and add.

Sums go through `math.fsum`, which rounds once: results depend on neither order nor machine.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..values.validation import Floats, coordinates, frozen, numbers, positive
from ..values.value import Value

DEFAULT_DENSITY = 1000.0  # kg/m³: water's

_AXIS_PAIRS = ((0, 1), (0, 2), (1, 2))
_JACOBI_SWEEPS = 16  # convergence is quadratic, and five sweeps are usual
_NEGLIGIBLE = 1e-17  # a product of inertia this small beside its two moments is below their rounding
_TYPED_PRECISION = 1e-3  # of the largest moment: a plate's moments, copied to four digits, still pass


@dataclass(frozen=True, eq=False, init=False)
class MassProperties(Value):
    """`volume` in m³, `mass` in kg, `center_of_mass` in m, and `inertia` in kg·m² about that centre.

    `inertia` is a 3×3 tensor in the same axes as the centre; three moments may stand for a diagonal one.
    """

    volume: float
    """In m³."""
    mass: float
    """In kg."""
    center_of_mass: Floats
    """In m."""
    inertia: Floats
    """The 3×3 tensor about the centre of mass, in kg·m²."""

    def __init__(self, volume: float, mass: float, center_of_mass: ArrayLike, inertia: ArrayLike) -> None:
        vars(self).update(
            volume=0.0 if volume == 0 else positive("volume", volume),
            mass=positive("mass", mass),
            center_of_mass=frozen(numbers("center_of_mass", center_of_mass, (3,), "3 numbers")),
            inertia=frozen(_tensor(inertia)),
        )

    @classmethod
    def of_points(cls, positions: ArrayLike, masses: ArrayLike) -> MassProperties:
        """Point masses: c = Σ mᵢ xᵢ / Σ mᵢ and I = Σ mᵢ (‖rᵢ‖² 1 − rᵢ rᵢᵀ). One mass may stand for all."""
        points = coordinates("positions", positions)
        each = np.full(len(points), masses) if np.isscalar(masses) else masses
        weights = numbers("masses", each, (len(points),), "one number, or one for each position")
        if weights.min() < 0:
            raise ValueError("masses must not be negative")
        mass = positive("the sum of masses", exact_sum(weights))
        center = np.array([exact_sum(weights * x) for x in points.T]) / mass
        arms = (points - center).T
        spread = [[exact_sum(weights * (a * b)) for b in arms] for a in arms]
        return cls(0.0, mass, center, inertia_from_spread(spread))

    @classmethod
    def combined(cls, parts: Iterable[MassProperties]) -> MassProperties:
        """Several bodies, given in one frame, as one. `a + b` does the same for two."""
        parts = list(parts)
        if not parts:
            raise ValueError("parts must hold at least one set of mass properties")
        if len(parts) == 1:
            return parts[0]
        centers = cls.of_points([part.center_of_mass for part in parts], [part.mass for part in parts])
        tensors = np.array([centers.inertia, *(part.inertia for part in parts)]).reshape(-1, 9)
        inertia = np.reshape([exact_sum(entries) for entries in tensors.T], (3, 3))
        return cls(math.fsum(part.volume for part in parts), centers.mass, centers.center_of_mass, inertia)

    def __add__(self, other: MassProperties) -> MassProperties:
        return self.combined((self, other))

    @property
    def principal_moments(self) -> Floats:
        """The eigenvalues of `inertia`, ascending."""
        return self._principal[0]

    @property
    def principal_axes(self) -> Floats:
        """A rotation matrix A whose columns are the axes of `principal_moments`: I = A diag(moments) Aᵀ."""
        return self._principal[1]

    @cached_property
    def _principal(self) -> tuple[Floats, Floats]:
        moments, axes = diagonalize(self.inertia)
        return frozen(moments), frozen(axes)

    def inertia_about(self, point: ArrayLike) -> Floats:
        """The parallel-axis theorem: I + m (‖r‖² 1 − r rᵀ), r running from `point` to the centre."""
        arm = self.center_of_mass - numbers("point", point, (3,), "3 numbers")
        return self.inertia + self.mass * inertia_from_spread(arm[:, None] * arm)

    def translated(self, offset: ArrayLike) -> MassProperties:
        """The same solid, moved by `offset`."""
        center = self.center_of_mass + numbers("offset", offset, (3,), "3 numbers")
        return MassProperties(self.volume, self.mass, center, self.inertia)

    def rotated(self, rotation: ArrayLike) -> MassProperties:
        """Turned about the origin by a quaternion [x, y, z, w]: R c and R I Rᵀ."""
        turn = _rotation_matrix(rotation)
        center = _product(turn, self.center_of_mass[:, None])[:, 0]
        return MassProperties(self.volume, self.mass, center, _product(_product(turn, self.inertia), turn.T))

    def with_mass(self, mass: float) -> MassProperties:
        """The same body at the density that gives it this mass."""
        inertia = self.inertia * (positive("mass", mass) / self.mass)
        return MassProperties(self.volume, mass, self.center_of_mass, inertia)


def exact_sum(values: Floats) -> float:
    return math.fsum(np.ascontiguousarray(values).data)  # type: ignore[arg-type]


def inertia_from_spread(spread: ArrayLike) -> Floats:
    """I = trace(C) 1 − C, from the second moments C = ∫ r rᵀ dm."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = np.asarray(spread).tolist()
    return np.array([[yy + zz, -xy, -xz], [-xy, xx + zz, -yz], [-xz, -yz, xx + yy]]) + 0.0


def checked_inertia(inertia: ArrayLike) -> Floats:
    """Three moments or a 3×3 tensor as a tensor. Raises ValueError if no rigid body could have it."""
    tensor = _tensor(inertia)
    smallest, middle, largest = diagonalize(tensor)[0].tolist()
    moments = f"its principal moments are {smallest:.6g}, {middle:.6g} and {largest:.6g}"
    if smallest <= 0:
        raise ValueError(f"inertia is impossible: {moments}, and each must be above 0")
    if largest - (smallest + middle) > _TYPED_PRECISION * largest:
        raise ValueError(f"inertia is impossible: {moments}, and none may exceed the sum of the other two")
    return tensor


def diagonalize(tensor: Floats) -> tuple[Floats, Floats]:
    """Ascending eigenvalues of a symmetric 3×3, and right-handed eigenvectors as columns.

    Jacobi's rotations need only + − × ÷ √, so unlike LAPACK they give the same bits everywhere.
    """
    a = tensor.tolist()
    axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    for _ in range(_JACOBI_SWEEPS):
        if not any([_annul(a, axes, p, q) for p, q in _AXIS_PAIRS]):  # noqa: C419 (all three must run)
            break
    order = sorted(range(3), key=lambda k: a[k][k])
    # An eigenvector's sign is free: point the first two along their largest components.
    u, v = (axes[k] if max(axes[k], key=abs) > 0 else [-x for x in axes[k]] for k in order[:2])
    w = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
    return np.array([a[k][k] for k in order]), np.array([u, v, w]).T.copy() + 0.0


def _annul(a: list[list[float]], axes: list[list[float]], p: int, q: int) -> bool:
    """Turn axes p and q in their plane until a[p][q] is zero. False if it already was."""
    product = a[p][q]
    if abs(product) <= _NEGLIGIBLE * (abs(a[p][p]) + abs(a[q][q])):
        return False
    cot_double = (a[q][q] - a[p][p]) / (2 * product)
    tan = math.copysign(1.0, cot_double) / (abs(cot_double) + math.sqrt(cot_double * cot_double + 1))
    cos = 1 / math.sqrt(tan * tan + 1)
    sin = tan * cos
    r = 3 - p - q
    rp, rq = cos * a[r][p] - sin * a[r][q], sin * a[r][p] + cos * a[r][q]
    a[p][p] -= tan * product
    a[q][q] += tan * product
    a[p][q] = a[q][p] = 0.0
    a[r][p] = a[p][r] = rp
    a[r][q] = a[q][r] = rq
    old = list(zip(axes[p], axes[q], strict=True))
    axes[p], axes[q] = [cos * x - sin * y for x, y in old], [sin * x + cos * y for x, y in old]
    return True


def _tensor(inertia: ArrayLike) -> Floats:
    wanted = "3 moments or a 3×3 tensor"
    if np.array(inertia, object).ndim == 1:
        return np.diag(numbers("inertia", inertia, (3,), wanted))
    tensor = numbers("inertia", inertia, (3, 3), wanted)
    half = tensor / 2  # so that no sum can overflow
    if np.abs(half - half.T).max() > _TYPED_PRECISION * np.abs(half).max():
        raise ValueError("inertia must be symmetric")
    return half + half.T


def _product(a: Floats, b: Floats) -> Floats:
    """The matrix product, in a fixed order that BLAS does not promise."""
    return a[:, 0:1] * b[0] + a[:, 1:2] * b[1] + a[:, 2:3] * b[2]


def _rotation_matrix(rotation: ArrayLike) -> Floats:
    x, y, z, w = numbers("rotation", rotation, (4,), "a quaternion [x, y, z, w]").tolist()
    s = 2 / positive("the length of rotation", x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )
