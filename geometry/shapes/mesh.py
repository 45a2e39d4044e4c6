"""Triangle meshes, which may be concave or open."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..mass.properties import DEFAULT_DENSITY, MassProperties
from ..mass.surface import Surface, counted, repair
from ..mass.triangles import area_vectors, box_around, mass_by_tetrahedra, weld
from ..mass.union import union
from ..mass.voxels import checked_resolution, mass_by_voxels
from ..values.validation import Floats, Indices, coordinates, frozen, indices, positive, scale_factors
from .hull import Hull
from .shape import Shape

_TRIPLES = "a list of three whole numbers for each triangle"
_WAY_OUT = "Repair it, use a hull, weigh it by voxels, or give the body a mass"
_SLIGHTEST_OVERLAP = 1e-10  # of the volume; less is the rounding of parts that only touch
_UNION_VOXELS = 128


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Mesh(Shape):
    """`triangles` index `vertices`, counter-clockwise from outside. Seams are welded and `scale` baked in.

    With `voxels`, the mesh is weighed on a grid of that many cells a side, and need not be closed.
    `pieces` is empty until `decomposed` fills it.
    """

    vertices: Floats
    """An (n, 3) array, welded and scaled."""
    triangles: Indices
    """An (n, 3) array of indices into `vertices`."""
    voxels: int | None
    """Cells a side of the grid that it is weighed on, or None to weigh it exactly."""
    pieces: tuple[Hull, ...]
    """The convex hulls that it collides with when it moves."""
    _envelope: Hull | None  # around all the pieces, for drag; stored, as they are, since Qhull made it

    def __init__(
        self, vertices: ArrayLike, triangles: ArrayLike, *, scale: ArrayLike = 1.0, voxels: int | None = None
    ) -> None:
        voxels = None if voxels is None else checked_resolution(voxels)
        factors = scale_factors(scale)
        points = coordinates("vertices", vertices, factors)
        corners = indices("triangles", triangles, (None, 3), _TRIPLES, len(points))
        mirrored = np.count_nonzero(factors < 0) % 2
        points, corners = weld(points, corners[:, ::-1] if mirrored else corners)
        if not area_vectors(points, corners).any():
            raise ValueError("triangles must have some area, but each is a line or a point")
        vars(self).update(
            vertices=frozen(points), triangles=frozen(corners), voxels=voxels, pieces=(), _envelope=None
        )

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.vertices)} vertices and {len(self.triangles)} triangles>"

    @property
    def bounds(self) -> Floats:
        return box_around(self.vertices)

    @property
    def repairs(self) -> tuple[str, ...]:
        """What has to be repaired before the mesh can be weighed, in words. `triangles` stays as drawn."""
        surface = self._surface
        if self.voxels or self._united is None:
            return surface.repairs
        return (*surface.repairs, self._united[1])

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        """Those of the mesh itself, never of a hull: by signed tetrahedra, or by `voxels` if that is set."""
        unit = self._at_unit_density
        return unit.with_mass(positive("density", density) * unit.volume)

    def decomposed(self) -> Mesh:
        """The same mesh with its convex `pieces`, which it needs in order to move. Cached on disk."""
        if not self.pieces:
            self.mass_properties()  # a mesh that cannot be weighed is refused before the long wait
        return in_pieces(self)

    @cached_property
    def _surface(self) -> Surface:
        return repair(self.vertices, self.triangles)

    @cached_property
    def _united(self) -> tuple[MassProperties, str] | None:
        """If parts of it overlap: the mass of their union at unit density, and what was done."""
        surface = self._surface
        if not surface.crowded:
            return None
        if (whole := union(self.vertices, surface)) is None:
            mass = mass_by_voxels(self.vertices, surface.triangles, 1.0, _UNION_VOXELS)
            return mass, "weighed it by voxels, since its parts may overlap and could not be joined"
        mass, apart = (
            mass_by_tetrahedra(*whole, 1.0),
            mass_by_tetrahedra(self.vertices, surface.triangles, 1.0),
        )
        overlaps = apart.volume - mass.volume > _SLIGHTEST_OVERLAP * apart.volume
        return (mass, "joined parts that overlap, so that they are weighed once") if overlaps else None

    @cached_property
    def _at_unit_density(self) -> MassProperties:
        surface = self._surface
        if self.voxels:
            return mass_by_voxels(self.vertices, surface.triangles, 1.0, self.voxels)
        if self.pieces and not surface.closed:  # its body was given a mass, which has to be spread somehow
            return MassProperties.combined(piece.mass_properties(1.0) for piece in self.pieces)
        if self._united is not None:
            return self._united[0]
        if surface.open_edges:
            raise ValueError(
                f"the mesh is not closed: it has {counted(surface.open_edges, 'open edge')}. {_WAY_OUT}"
            )
        if surface.tangled_edges:
            edges = counted(surface.tangled_edges, "edge")
            raise ValueError(f"the mesh has no one inside: its triangles disagree along {edges}. {_WAY_OUT}")
        return mass_by_tetrahedra(self.vertices, surface.triangles, 1.0)

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        vertices = coordinates("vertices", data["vertices"])
        triangles = indices("triangles", data["triangles"], (None, 3), _TRIPLES, len(vertices))
        voxels = None if data["voxels"] is None else checked_resolution(data["voxels"])
        pieces = tuple(data["pieces"])
        envelope = data["_envelope"] if pieces else None
        if pieces and not all(isinstance(hull, Hull) for hull in (*pieces, envelope)):
            raise ValueError("pieces of the stored mesh must be hulls")
        mesh = cls.__new__(cls)
        vars(mesh).update(
            vertices=frozen(vertices),
            triangles=frozen(triangles),
            voxels=voxels,
            pieces=pieces,
            _envelope=envelope,
        )
        return mesh


def surface_of(mesh: Mesh) -> Surface:
    """The mesh's triangles, repaired for weighing."""
    return mesh._surface


def envelope_of(mesh: Mesh) -> Hull | None:
    """The hull around a decomposed mesh's pieces."""
    return mesh._envelope


def in_pieces(mesh: Mesh) -> Mesh:
    """As `decomposed`, but an open mesh is taken too."""
    return mesh if mesh.pieces else _decomposed(mesh)


@lru_cache(maxsize=32)
def _decomposed(mesh: Mesh) -> Mesh:
    """Cached by content, so that a hundred chairs share one set of pieces."""
    from .decomposition import decompose, envelope

    whole = copy.copy(mesh)
    vars(whole).pop("digest", None)
    pieces = decompose(mesh.vertices, mesh._surface)
    vars(whole).update(pieces=pieces, _envelope=envelope(pieces))
    return whole
