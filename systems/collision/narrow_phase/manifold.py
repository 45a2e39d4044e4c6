"""Contact manifolds: up to four points that share a normal and a material."""

from __future__ import annotations

from typing import Annotated

from ....kernels import Column, Struct, formula, inline, local, maximum, minimum, select, subroutine
from ....kernels.vectors import ZERO, Quat, Vec, cross, dot, length
from ...colliders.aabb_tree import FAR
from .support_features import MAX_POINTS

MAX_MANIFOLDS = 8  # for one pair of colliders; past that the nearest are kept
MAX_PLANES = 8
MAX_NEIGHBOURS = 24
BATCH = 48  # manifolds that are compared with each other before they are merged

SAME_NORMAL = 1 - 1e-8
"""The cosine above which two normals are one: 0.00014 rad, or a hop of 1.4 mm/s at 10 m/s."""

_SAME_POINT = 1e-3  # of a manifold's width: a point that adds less than this to it is left out
_LEVEL = 0.02  # a slope: across a manifold that is flatter than this, width counts for more than depth


class Manifold(Struct):
    normal: Vec  # from A to B, in world axes
    count: int
    on_a: Annotated[Column[Vec], 4]  # from A's origin, in world axes
    on_b: Annotated[Column[Vec], 4]  # from B's
    separations: Annotated[Column[float], 4]  # at the start of the tick
    time: float  # the share of the tick after which the proxies touch; above 1 if they are not expected to
    part_a: int
    part_b: int
    triangle_a: int  # its place in the shape's `triangles`, or -1
    triangle_b: int
    friction: float
    restitution: float
    rolling: float  # m: the resisting torque per newton of normal force
    surface_velocity: Vec  # B's minus A's
    pivot: float  # m: the radius on which B rocks on a face of A, or minus A's on a face of B; otherwise 0


class ProxyManifold(Struct):
    """A manifold between two proxies, before it is merged."""

    manifold: Manifold
    children: Annotated[Column[int], 2]  # of A and of B
    triangles: Annotated[Column[int], 2]
    nearest: int  # its point of least separation
    on_face: bool  # its normal is that of its triangle
    suspect: Annotated[Column[bool], 2]  # it may be a ghost, with A or with B as the mover


class ContactPlane(Struct):
    """A plane that one collider of the pair, the mover, is already kept in front of."""

    mover: int  # 0 for A, 1 for B
    normal: Vec  # toward the mover
    point: Vec  # from B's origin
    depth: float  # how far the mover has sunk behind it: 0 or more
    reach: float  # how near to `point` a face must pass, to carry this surface on


class Neighbour(Struct):
    """A third collider that may cover the edges of one of a pair."""

    row: int  # of its entity
    collider: int
    origin: Vec  # from B's
    rotation: Quat


class PairContext(Struct):
    """What the narrow phase knows of a pair besides its two colliders."""

    margin: float  # m: points this near are reported
    lookahead: float  # m beyond it, up to which the clearance of a compound is worth knowing
    locked: Vec  # 1 for each world axis along which neither body can move
    up: Vec  # against gravity, if a body may be embedded in a mesh; otherwise zero
    least_depth: float  # m at which it counts as embedded, or FAR
    resting: bool  # the pair had contacts in the last tick, which a one-way surface goes by
    # For internal-edge filtering between bodies: the dynamic side, and what else it touches.
    mover: int
    earliest: Vec  # the normal of its first contact, which is no ghost
    plane_count: int
    planes: Annotated[Column[ContactPlane], MAX_PLANES]
    neighbour_count: int
    neighbours: Annotated[Column[Neighbour], MAX_NEIGHBOURS]
    # Set by `collide`.
    colliders: Annotated[Column[int], 2]
    tolerance: float  # m: a step lower than this is no step


class Manifolds(Struct):
    count: int
    clearance: float  # when there are none: a lower bound on the distance, or 0 if it is not known
    manifolds: Annotated[Column[Manifold], MAX_MANIFOLDS]
    dropped: bool  # internal-edge filtering left one with no points. The caller clears it
    context: PairContext  # set by the caller
    found_count: int
    found: Annotated[Column[ProxyManifold], BATCH]
    order: Annotated[Column[int], BATCH]


class ContactPoints(Struct):
    """Points that a manifold is chosen from."""

    count: int
    on_a: Annotated[Column[Vec], MAX_POINTS]
    on_b: Annotated[Column[Vec], MAX_POINTS]
    separations: Annotated[Column[float], MAX_POINTS]


@formula
def append_point(target: Manifold | ContactPoints, source: Manifold | ContactPoints, k: int) -> None:
    n = target.count
    target.on_a[n], target.on_b[n], target.separations[n] = (
        source.on_a[k],
        source.on_b[k],
        source.separations[k],
    )
    target.count = n + 1


@inline
def nearest_point(manifold: Manifold | ContactPoints) -> int:
    best = 0
    for k in range(1, manifold.count):
        best = select(manifold.separations[k] < manifold.separations[best], k, best)
    return best


@formula
def _area(p: Vec, q: Vec, r: Vec, normal: Vec) -> float:
    return dot(cross(q - p, r - p), normal)


@subroutine
def reduce_to_four(candidates: ContactPoints, tolerance: float, manifold: Manifold) -> None:
    """Fill the manifold with the deepest point and those that span most with it. Set its normal first."""
    points, normal, middle = candidates.on_b, manifold.normal, ZERO
    for k in range(candidates.count):
        middle += points[k]
    middle /= candidates.count
    first, best = 0, -FAR
    for k in range(candidates.count):
        score = _LEVEL * length(points[k] - middle) - candidates.separations[k]
        first, best = select(score > best, (k, score), (first, best))
    p, floor = points[first], candidates.separations[first]
    second, best = first, tolerance
    for k in range(candidates.count):
        score = _discounted(
            length(cross(points[k] - p, normal)), candidates.separations[k] - floor, tolerance
        )
        second, best = select(score > best, (k, score), (second, best))
    q, width = points[second], length(points[second] - p)
    least = maximum(tolerance, _SAME_POINT * width) * width
    third, best = first, least
    for k in range(candidates.count):
        score = _discounted(abs(_area(p, q, points[k], normal)), candidates.separations[k] - floor, tolerance)
        third, best = select(score > best, (k, score), (third, best))
    r = points[third]
    normal = select(_area(p, q, r, normal) < 0.0, -normal, normal)
    fourth, best = first, least
    for k in range(candidates.count):
        s = points[k]
        added = -minimum(minimum(_area(p, q, s, normal), _area(q, r, s, normal)), _area(r, p, s, normal))
        score = _discounted(added, candidates.separations[k] - floor, tolerance)
        fourth, best = select(score > best, (k, score), (fourth, best))
    manifold.count = 0
    append_point(manifold, candidates, first)
    for k in (second, third, fourth):
        if k != first:
            append_point(manifold, candidates, k)


@formula
def _discounted(score: float, height: float, tolerance: float) -> float:
    """Points that carry weight now go before those that only may."""
    return score * (0.1 + 0.9 * tolerance / (tolerance + 0.1 * maximum(height, 0.0)))


@formula
def _alike(a: Manifold, b: Manifold) -> bool:
    slip = a.surface_velocity - b.surface_velocity
    same = (a.friction == b.friction) & (a.restitution == b.restitution) & (a.rolling == b.rolling)
    return same & (dot(slip, slip) == 0.0) & (dot(a.normal, b.normal) > SAME_NORMAL)


@inline
def _least_separation(manifold: Manifold) -> float:
    return manifold.separations[nearest_point(manifold)]


@inline
def _is_nearer(manifold: Manifold, other: Manifold, tolerance: float) -> bool:
    return manifold.time < other.time or _least_separation(manifold) < _least_separation(other) - tolerance


@subroutine
def _farthest(out: Manifolds) -> int:
    place = 0
    for k in range(1, out.count):
        place = select(
            _least_separation(out.manifolds[k]) > _least_separation(out.manifolds[place]), k, place
        )
    return place


@inline
def merge(manifold: Manifold, tolerance: float, out: Manifolds) -> None:
    """Add a manifold to those reported: into one like it, or beside them, or in place of the farthest."""
    for k in range(out.count):
        known = out.manifolds[k]
        if _alike(known, manifold):
            if _is_nearer(manifold, known, tolerance):  # events name what is really touched
                known.part_a, known.triangle_a = manifold.part_a, manifold.triangle_a
                known.part_b, known.triangle_b = manifold.part_b, manifold.triangle_b
            candidates = local(ContactPoints)
            candidates.count = 0
            for i in range(known.count):
                append_point(candidates, known, i)
            for i in range(manifold.count):
                append_point(candidates, manifold, i)
            reduce_to_four(candidates, tolerance, known)
            known.time = minimum(known.time, manifold.time)
            return
    if out.count < MAX_MANIFOLDS:
        out.manifolds[out.count] = manifold
        out.count += 1
        return
    place = _farthest(out)
    if _least_separation(out.manifolds[place]) > _least_separation(manifold):
        out.manifolds[place] = manifold


@subroutine
def drop_farthest(out: Manifolds) -> None:
    out.manifolds[_farthest(out)] = out.manifolds[out.count - 1]
    out.count -= 1
