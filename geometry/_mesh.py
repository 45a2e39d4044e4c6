"""Triangle meshes, which may be concave or open."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Floats, Indices, coordinates, frozen, indices, scale_factors
from ._hull import Hull
from ._mass import DEFAULT_DENSITY, MassProperties
from ._shapes import Shape
from ._triangles import area_vectors, box_around, mass_by_tetrahedra, weld

_TRIPLES = "a list of three whole numbers for each triangle"


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Mesh(Shape):
    """`triangles` index `vertices`, counter-clockwise from outside. Seams are welded and `scale` baked in."""

    vertices: Floats
    triangles: Indices
    pieces: tuple[Hull, ...]

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, *, scale: ArrayLike = 1.0) -> None:
        factors = scale_factors(scale)
        points = coordinates("vertices", vertices, factors)
        corners = indices("triangles", triangles, (None, 3), _TRIPLES, len(points))
        mirrored = np.count_nonzero(factors < 0) % 2
        points, corners = weld(points, corners[:, ::-1] if mirrored else corners)
        if not area_vectors(points, corners).any():
            raise ValueError("triangles must have some area, but each is a line or a point")
        vars(self).update(vertices=frozen(points), triangles=frozen(corners), pieces=())

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.vertices)} vertices and {len(self.triangles)} triangles>"

    @property
    def bounds(self) -> Floats:
        return box_around(self.vertices)

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        return mass_by_tetrahedra(self.vertices, self.triangles, density)

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        vertices = coordinates("vertices", data["vertices"])
        triangles = indices("triangles", data["triangles"], (None, 3), _TRIPLES, len(vertices))
        pieces = tuple(data["pieces"])
        if not all(isinstance(piece, Hull) for piece in pieces):
            raise ValueError("pieces of the stored mesh must be hulls")
        mesh = cls.__new__(cls)
        vars(mesh).update(vertices=frozen(vertices), triangles=frozen(triangles), pieces=pieces)
        return mesh
