"""What the narrow phase reports: patches of up to four points that share a normal and a material."""

from __future__ import annotations

from typing import Annotated

from ....kernels import Column, Struct, formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import ZERO, Vec, cross, dot, length
from ...colliders.aabb_tree import FAR
from .support_features import MAX_POINTS

MAX_PATCHES = 8  # for one pair of colliders; past that the nearest are kept
MAX_SHIELDS = 8
BATCH = 48  # patches that are compared with each other before they are merged

SAME_NORMAL = 1 - 1e-8
"""The cosine above which two normals are one: 0.00014 rad, or a hop of 1.4 mm/s at 10 m/s."""

_SAME_POINT = 1e-3  # of a patch's width: a point that adds less than this to it is left out
_LEVEL = 0.02  # a slope: across a patch that is flatter than this, width counts for more than depth


class Patch(Struct):
    normal: Vec  # from A to B, in world axes
    count: int
    on_a: Annotated[Column[Vec], 4]  # from A's origin, in world axes
    on_b: Annotated[Column[Vec], 4]  # from B's
    separations: Annotated[Column[float], 4]  # at the start of the tick
    time: float  # the share of the tick after which the solids touch; above 1 if they are not expected to
    part_a: int
    part_b: int
    friction: float
    restitution: float
    rolling: float  # m: the resisting torque per newton of normal force
    surface_velocity: Vec  # B's minus A's


class Found(Struct):
    """A patch between two solids, before it is merged."""

    patch: Patch
    pieces: Annotated[Column[int], 2]  # of A and of B
    triangles: Annotated[Column[int], 2]
    nearest: int  # its point of least separation


class Shield(Struct):
    """A plane that one collider of the pair, the mover, is already kept in front of."""

    mover: int  # 0 for A, 1 for B
    normal: Vec  # toward the mover
    point: Vec  # from B's origin
    depth: float  # how far the mover has sunk behind it: 0 or more


class Patches(Struct):
    count: int
    clearance: float  # when there are none: a lower bound on the distance, or 0 if it is not known
    patches: Annotated[Column[Patch], MAX_PATCHES]
    shield_count: int
    shields: Annotated[Column[Shield], MAX_SHIELDS]
    found_count: int
    found: Annotated[Column[Found], BATCH]
    order: Annotated[Column[int], BATCH]


class Spots(Struct):
    """Points that a patch is chosen from."""

    count: int
    on_a: Annotated[Column[Vec], MAX_POINTS]
    on_b: Annotated[Column[Vec], MAX_POINTS]
    separations: Annotated[Column[float], MAX_POINTS]


@formula
def append_point(target: Patch | Spots, source: Patch | Spots, k: int) -> None:
    n = target.count
    target.on_a[n], target.on_b[n], target.separations[n] = (
        source.on_a[k],
        source.on_b[k],
        source.separations[k],
    )
    target.count = n + 1


@inline
def nearest_point(patch: Patch | Spots) -> int:
    best = 0
    for k in range(1, patch.count):
        best = select(patch.separations[k] < patch.separations[best], k, best)
    return best


@formula
def _area(p: Vec, q: Vec, r: Vec, normal: Vec) -> float:
    return dot(cross(q - p, r - p), normal)


@subroutine
def choose_four(spots: Spots, tolerance: float, patch: Patch) -> None:
    """Fill the patch with the deepest point and those that span the most with it. Its normal must be set."""
    points, normal, middle = spots.on_b, patch.normal, ZERO
    for k in range(spots.count):
        middle += points[k]
    middle /= spots.count
    first, best = 0, -FAR
    for k in range(spots.count):
        score = _LEVEL * length(points[k] - middle) - spots.separations[k]
        first, best = select(score > best, (k, score), (first, best))
    p, floor = points[first], spots.separations[first]
    second, best = first, tolerance
    for k in range(spots.count):
        score = _discounted(length(cross(points[k] - p, normal)), spots.separations[k] - floor, tolerance)
        second, best = select(score > best, (k, score), (second, best))
    q, width = points[second], length(points[second] - p)
    least = maximum(tolerance, _SAME_POINT * width) * width
    third, best = first, least
    for k in range(spots.count):
        score = _discounted(abs(_area(p, q, points[k], normal)), spots.separations[k] - floor, tolerance)
        third, best = select(score > best, (k, score), (third, best))
    r = points[third]
    normal = select(_area(p, q, r, normal) < 0.0, -normal, normal)
    fourth, best = first, least
    for k in range(spots.count):
        s = points[k]
        added = -minimum(minimum(_area(p, q, s, normal), _area(q, r, s, normal)), _area(r, p, s, normal))
        score = _discounted(added, spots.separations[k] - floor, tolerance)
        fourth, best = select(score > best, (k, score), (fourth, best))
    patch.count = 0
    append_point(patch, spots, first)
    for k in (second, third, fourth):
        if k != first:
            append_point(patch, spots, k)


@formula
def _discounted(score: float, height: float, tolerance: float) -> float:
    """Points that carry weight now go before those that only may."""
    return score * (0.1 + 0.9 * tolerance / (tolerance + 0.1 * maximum(height, 0.0)))


@formula
def _alike(a: Patch, b: Patch) -> bool:
    slip = a.surface_velocity - b.surface_velocity
    same = (a.friction == b.friction) & (a.restitution == b.restitution) & (a.rolling == b.rolling)
    return same & (dot(slip, slip) == 0.0) & (dot(a.normal, b.normal) > SAME_NORMAL)


@inline
def merge(patch: Patch, tolerance: float, out: Patches) -> None:
    """Add a patch to those reported: into one like it, or beside them, or in place of the farthest."""
    for k in range(out.count):
        known = out.patches[k]
        if _alike(known, patch):
            spots = local(Spots)
            spots.count = 0
            for i in range(known.count):
                append_point(spots, known, i)
            for i in range(patch.count):
                append_point(spots, patch, i)
            choose_four(spots, tolerance, known)
            known.time = minimum(known.time, patch.time)
            return
    if out.count < MAX_PATCHES:
        out.patches[out.count] = patch
        out.count += 1
        return
    place, farthest = -1, patch.separations[nearest_point(patch)]
    for k in range(MAX_PATCHES):
        separation = out.patches[k].separations[nearest_point(out.patches[k])]
        if separation > farthest:
            place, farthest = k, separation
    if place >= 0:
        out.patches[place] = patch
