"""The base class of all shapes."""

from __future__ import annotations

from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..values.validation import Floats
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
