"""Convex hulls, in a form that does not depend on the order of the points, or on how faces were cut.

Vertices are sorted, coplanar triangles are merged into faces, each face starts at its lowest vertex, and
the faces are sorted. Triangles are fans over those faces.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..mass.properties import DEFAULT_DENSITY, MassProperties, exact_sum
from ..mass.triangles import (
    EXPORT_ROUNDING,
    area_vectors,
    box_around,
    has_volume,
    inner,
    longest_side,
    mass_by_tetrahedra,
    signed_volumes,
)
from ..values.validation import SHORTEST, Floats, Indices, coordinates, frozen, indices, scale_factors
from .quickhull import quickhull
from .shape import Shape

Face = tuple[int, ...]

# How far a face may be from flat, as shares of the hull's size; the first that gives sound faces is used.
_FLATNESS = (EXPORT_ROUNDING, 1e-13, -1.0)
_NO_VOLUME = "points must enclose a volume: give at least 4 that do not lie in one plane"


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Hull(Shape):
    """The smallest convex solid around `points`. `scale` is one factor or three, and is baked in.

    `faces` are polygons of indices into `vertices`, counter-clockwise from outside.
    """

    vertices: Floats
    """Its corners, as an (n, 3) array."""
    faces: tuple[Face, ...]
    """Each face's corners, as indices into `vertices`."""

    def __init__(self, points: ArrayLike, *, scale: ArrayLike = 1.0) -> None:
        vertices, faces = _wrap(coordinates("points", points, scale_factors(scale)).tobytes())
        vars(self).update(vertices=vertices, faces=faces)

    def __repr__(self) -> str:
        return f"<Hull of {len(self.vertices)} vertices and {len(self.faces)} faces>"

    @cached_property
    def triangles(self) -> Indices:
        """The faces cut into triangles, counter-clockwise from outside."""
        return frozen(_fans(self.faces))

    @property
    def bounds(self) -> Floats:
        return box_around(self.vertices)

    def mass_properties(self, density: float = DEFAULT_DENSITY) -> MassProperties:
        return mass_by_tetrahedra(self.vertices, self.triangles, density)

    def _to_data(self) -> dict[str, Any]:
        return {
            "vertices": self.vertices,
            "corners": np.fromiter(chain.from_iterable(self.faces), np.int32),
            "face_sizes": np.fromiter(map(len, self.faces), np.int32),
        }

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        vertices = coordinates("vertices", data["vertices"])
        corners = indices("corners", data["corners"], (None,), "a list of indices", len(vertices)).tolist()
        sizes = indices("face_sizes", data["face_sizes"], (None,), "a list of counts", len(corners))
        faces = tuple(tuple(corners[a:b]) for a, b in pairwise([0, *np.cumsum(sizes).tolist()]))
        whole = sizes.all() and sizes.sum() == len(corners) and len(set(corners)) == len(vertices)
        if not whole or not _is_closed(faces):
            raise ValueError("faces of the stored hull do not form a closed surface")
        if not _is_solid(vertices, _fans(faces)):
            raise ValueError("faces of the stored hull enclose no volume")
        hull = cls.__new__(cls)
        vars(hull).update(vertices=frozen(vertices), faces=faces)
        return hull


@lru_cache(maxsize=256)
def _wrap(packed: bytes) -> tuple[Floats, tuple[Face, ...]]:
    """The finished vertices and faces; cached, as a level repeats a few kinds of rock many times."""
    points = np.unique(np.frombuffer(packed).reshape(-1, 3), axis=0)
    size = longest_side(points)
    if len(points) < 4 or size < SHORTEST:
        raise ValueError(_NO_VOLUME)
    local = (points - points[0]) / size
    triangles, normals = _triangles(local)
    if not _is_solid(local, triangles):
        raise ValueError(_NO_VOLUME)
    for flatness in _FLATNESS:
        faces = _merge(local, triangles, normals, flatness)
        if _is_closed(faces):
            used = sorted(set(chain.from_iterable(faces)))
            number = {old: new for new, old in enumerate(used)}
            renumbered = (_lowest_first([number[old] for old in face]) for face in faces)
            return frozen(points[used]), tuple(sorted(renumbered))
    raise ValueError("points lie too nearly in line for a sound hull: round them, or thin them out")


def _triangles(points: Floats) -> tuple[Indices, Floats]:
    """Outward triangles, largest first, and their unit normals."""
    triangles, normals = quickhull(points)
    if not len(triangles):
        raise ValueError(_NO_VOLUME)
    areas = inner(area_vectors(points, triangles), normals)
    order = np.lexsort((*np.sort(triangles, axis=1).T, -areas.astype(np.float32)))
    return triangles[order], normals[order]


def _merge(points: Floats, triangles: Indices, normals: Floats, flatness: float) -> list[Face]:
    """Grow a face from each triangle over the neighbours that lie in its plane."""
    corners, xyz, planes = triangles.tolist(), points.tolist(), normals.tolist()
    owner = {edge: index for index, triangle in enumerate(corners) for edge in _edges(triangle)}
    taken = [False] * len(corners)
    faces: list[Face] = []

    def lies_in_plane(seed: int, other: int) -> bool:
        (nx, ny, nz), (mx, my, mz), (ox, oy, oz) = planes[seed], planes[other], xyz[corners[seed][0]]
        return nx * mx + ny * my + nz * mz > 0 and all(
            abs(nx * (x - ox) + ny * (y - oy) + nz * (z - oz)) <= flatness
            for x, y, z in (xyz[corner] for corner in corners[other])
        )

    for seed in range(len(corners)):
        if taken[seed]:
            continue
        taken[seed] = True
        group = [seed]
        for member in group:
            for start, end in _edges(corners[member]):
                other = owner.get((end, start), seed)
                if not taken[other] and lies_in_plane(seed, other):
                    taken[other] = True
                    group.append(other)
        members = [tuple(corners[member]) for member in group]
        boundary = _boundary(members) if len(group) > 1 else None
        faces += [boundary] if boundary and _is_convex(points, boundary, normals[seed], flatness) else members
    # A vertex that only two faces share lies along their common edge.
    uses = Counter(chain.from_iterable(faces))
    return [tuple(corner for corner in face if uses[corner] > 2) for face in faces]


def _boundary(triangles: list[Face]) -> Face | None:
    """The boundary of a set of triangles, if it is one loop."""
    edges = {edge for triangle in triangles for edge in _edges(triangle)}
    rim = sorted((start, end) for start, end in edges if (end, start) not in edges)
    following = dict(rim)
    loop = [rim[0][0]] if rim else []
    while loop and len(loop) < len(rim) and loop[-1] in following:
        loop.append(following[loop[-1]])
    return tuple(loop) if len(set(loop)) == len(rim) else None


def _is_convex(points: Floats, face: Face, normal: Floats, slack: float) -> bool:
    here = points[list(face)]
    before, after = np.roll(here, 1, axis=0), np.roll(here, -1, axis=0)
    chords = after - before
    bulges = inner(np.cross(here - before, chords), normal)
    return bool((bulges >= -slack * np.sqrt(inner(chords, chords))).all())


def _is_closed(faces: list[Face] | tuple[Face, ...]) -> bool:
    """Whether every edge is used once in each direction."""
    edges = [edge for face in faces for edge in _edges(face)]
    return (
        all(len(set(face)) == len(face) >= 3 for face in faces)
        and len(set(edges)) == len(edges)
        and set(edges) == {(end, start) for start, end in edges}
    )


def _is_solid(points: Floats, triangles: Indices) -> bool:
    return has_volume(exact_sum(signed_volumes(points - points[0], triangles)), points)


def _edges(face: Face) -> list[tuple[int, int]]:
    return list(pairwise((*face, face[0])))


def _lowest_first(face: list[int]) -> Face:
    first = face.index(min(face))
    return (*face[first:], *face[:first])


def _fans(faces: tuple[Face, ...]) -> Indices:
    return np.array([(face[0], b, c) for face in faces for b, c in pairwise(face[1:])], np.int32)
