"""The shapes that a few numbers describe. Each is centred on its origin, with its axis along y."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats, length, lengths, positive
from ..values.value import Value


class Shape(Value):
    """What a collider is made of. Shapes are immutable, and equal when their content is."""

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of the box around the shape, as two rows."""
        raise NotImplementedError

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        """Those of the solid at a uniform density in kg/m³, in the shape's own frame."""
        raise ValueError(
            f"a {type(self).__name__.lower()} encloses no finite volume, so it has no mass: "
            "keep it on a static or kinematic body"
        )


@dataclass(frozen=True, eq=False)
class Sphere(Shape):
    radius: float

    def __post_init__(self) -> None:
        vars(self).update(radius=length("radius", self.radius))

    @property
    def bounds(self) -> Floats:
        return _centered(self.radius, self.radius, self.radius)

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r = self.radius
        return _solid(density, 4 / 3 * math.pi * r * r * r, (0.4 * r * r,) * 3)


@dataclass(frozen=True, eq=False, init=False)
class Box(Shape):
    """`size` is the full length of each side; one number makes a cube."""

    size: tuple[float, float, float]

    def __init__(self, size: float | Sequence[float] | Floats) -> None:
        vars(self).update(size=lengths("size", size, 3))

    @property
    def bounds(self) -> Floats:
        return _centered(*self.size) / 2

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        x, y, z = self.size
        return _solid(density, x * y * z, ((y * y + z * z) / 12, (x * x + z * z) / 12, (x * x + y * y) / 12))


@dataclass(frozen=True, eq=False)
class _Turned(Shape):
    """A solid of revolution about y. `height` is from end to end."""

    radius: float
    height: float

    def __post_init__(self) -> None:
        vars(self).update(radius=length("radius", self.radius), height=length("height", self.height))

    @property
    def bounds(self) -> Floats:
        return _centered(self.radius, self.height / 2, self.radius)


class Capsule(_Turned):
    """A cylinder with a hemisphere on each end. `height` includes both."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.height < 2 * self.radius:
            raise ValueError(
                f"height is from end to end, so it must be at least twice the radius ({2 * self.radius:g}), "
                f"not {self.height:g}"
            )

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, side = self.radius, self.height - 2 * self.radius
        tube, ball = math.pi * r * r * side, 4 / 3 * math.pi * r * r * r
        # A hemisphere's centre of mass lies 3r/8 beyond the end of the tube.
        across = tube * (r * r / 4 + side * side / 12) + ball * (0.4 * r * r + side * (side / 4 + 3 * r / 8))
        along = (tube / 2 + 0.4 * ball) * r * r
        volume = tube + ball
        return _solid(density, volume, (across / volume, along / volume, across / volume))


class Cylinder(_Turned):
    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, h = self.radius, self.height
        across = r * r / 4 + h * h / 12
        return _solid(density, math.pi * r * r * h, (across, r * r / 2, across))


class Cone(_Turned):
    """Its tip is up. The origin is halfway up, a quarter of the height above the centre of mass."""

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        r, h = self.radius, self.height
        across = 3 * r * r / 20 + 3 * h * h / 80
        return _solid(density, math.pi * r * r * h / 3, (across, 0.3 * r * r, across), center_y=-h / 4)


@dataclass(frozen=True, eq=False)
class Plane(Shape):
    """The half-space below y = 0."""

    @property
    def bounds(self) -> Floats:
        return np.array([[-np.inf, -np.inf, -np.inf], [np.inf, 0.0, np.inf]])


def _centered(x: float, y: float, z: float) -> Floats:
    return np.array([[-x, -y, -z], [x, y, z]])


def _solid(density: float, volume: float, gyration: Sequence[float], center_y: float = 0.0) -> MassProperties:
    """`gyration` holds the moments of inertia per kilogram, in m²."""
    mass = positive("density", density) * volume
    return MassProperties(volume, mass, (0.0, center_y, 0.0), [mass * square for square in gyration])
