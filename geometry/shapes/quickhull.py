"""The triangles of a convex hull, by Quickhull (Barber, Dobkin and Huhdanpaa, 1996).

Which triangles a point can see is decided exactly, in integers, so the surface is always closed and
convex, however many points share a plane, and it is the same on every machine.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from ..mass.triangles import inner
from ..values.validation import Floats, Indices

_GRID = float(1 << 52)  # points are rounded to multiples of its inverse
_ROUNDING = 1e-14  # a point that is no further outside a triangle's plane lies in it
_NONE = np.zeros(0, np.intp)


class _Triangle:
    __slots__ = ("corners", "exact_plane", "outside", "plane")

    def __init__(self, corners: tuple[int, int, int], exact: list[list[int]]) -> None:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = (exact[corner] for corner in corners)
        ux, uy, uz, vx, vy, vz = bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        offset, length = x * ax + y * ay + z * az, math.sqrt(x * x + y * y + z * z) or 1.0
        self.corners, self.exact_plane = corners, (x, y, z, offset)
        self.plane = x / length, y / length, z / length, offset / length / _GRID
        self.outside = _NONE  # the points that it is to be tested with, the furthest first

    def faces(self, point: list[int]) -> bool:
        x, y, z, offset = self.exact_plane
        return x * point[0] + y * point[1] + z * point[2] > offset

    def edges(self) -> tuple[tuple[int, int], ...]:
        a, b, c = self.corners
        return (a, b), (b, c), (c, a)


def quickhull(points: Floats) -> tuple[Indices, Floats]:
    """Outward triangles and their unit normals; none, if the points lie in one plane.

    Every coordinate must be from −1 to 1.
    """
    exact: list[list[int]] = np.rint(points * _GRID).astype(np.int64).tolist()
    fresh = _tetrahedron(points, exact)
    owner = {edge: triangle for triangle in fresh for edge in triangle.edges()}
    waiting = deque(_share_out(points, np.arange(len(points)), fresh) if fresh else ())
    while waiting:
        first = waiting.popleft()
        if not len(first.outside):  # it has been replaced
            continue
        eye, visible, horizon = int(first.outside[0]), [first], []
        seen = {first}
        for triangle in visible:
            for a, b in triangle.edges():
                if (neighbour := owner[b, a]) in seen:
                    continue
                if neighbour.faces(exact[eye]):
                    seen.add(neighbour)
                    visible.append(neighbour)
                else:
                    horizon.append((a, b))
        orphans = np.concatenate([triangle.outside for triangle in visible])[1:]
        for triangle in visible:
            triangle.outside = _NONE
            for edge in triangle.edges():
                del owner[edge]
        fresh = [_Triangle((a, b, eye), exact) for a, b in horizon]
        owner.update((edge, triangle) for triangle in fresh for edge in triangle.edges())
        waiting += _share_out(points, orphans, fresh)
    triangles = dict.fromkeys(owner.values())
    corners = np.array([triangle.corners for triangle in triangles], np.int32).reshape(-1, 3)
    return corners, np.array([triangle.plane[:3] for triangle in triangles]).reshape(-1, 3)


def _tetrahedron(points: Floats, exact: list[list[int]]) -> list[_Triangle]:
    """A large one, to start from."""
    a = int(points[:, np.ptp(points, axis=0).argmax()].argmin())
    arms = points - points[a]
    b = int(inner(arms, arms).argmax())
    areas = np.cross(arms, arms[b])
    c = int(inner(areas, areas).argmax())
    heights = inner(arms, np.array(_Triangle((a, b, c), exact).plane[:3]))
    d = int(np.abs(heights).argmax())
    if abs(heights[d]) <= _ROUNDING:
        return []
    b, c = (c, b) if heights[d] > 0 else (b, c)
    return [_Triangle(corners, exact) for corners in ((a, b, c), (b, a, d), (c, b, d), (a, c, d))]


def _share_out(points: Floats, chosen: np.ndarray, triangles: list[_Triangle]) -> list[_Triangle]:
    """Give each chosen point to the triangle that it is furthest outside, and return those that got any."""
    if not len(chosen):
        return []
    planes, (x, y, z) = np.array([triangle.plane for triangle in triangles]), points[chosen].T[:, :, None]
    heights = x * planes[:, 0] + y * planes[:, 1] + z * planes[:, 2] - planes[:, 3]
    nearest, height = heights.argmax(axis=1), heights.max(axis=1)
    order = np.flatnonzero(height > _ROUNDING)
    order = order[np.lexsort((-height[order], nearest[order]))]
    start, chosen = 0, chosen[order]
    for triangle, count in zip(triangles, np.bincount(nearest[order]).tolist(), strict=False):
        triangle.outside, start = chosen[start : start + count], start + count
    return [triangle for triangle in triangles if len(triangle.outside)]
