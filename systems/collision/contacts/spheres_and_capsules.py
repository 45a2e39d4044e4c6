"""Balls and capsules against boxes, planes and each other, eight pairs at a time.

In its own axes each of those is a box, which may be flat or endless, with a rounding; and B is a rounded
line. So one formula serves them all. It follows `collide_convex` and `build_manifold`, and takes only what
needs no branch: pairs that stay apart, and pairs that go on touching at one point or two. The rest are handed
back.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple

from ....geometry.shapes.primitive import signed
from ....kernels import (
    Number,
    clamp,
    formula,
    gather,
    lane_bits,
    maximum,
    minimum,
    scatter,
    select,
    subroutine,
    to_f32,
    to_f64,
)
from ....kernels.vectors import ONES, ZERO, Mat, Vec, conjugate, dot, length, matrix, reciprocal, tangents
from ...colliders.kinds import CAPSULE, PLANE, ROUNDED, SPHERE
from ...colliders.shape_table import ShapeTable
from ...state.pairs import NO_POINT, Contact, Pairs
from ..broad_phase.bounds import speculative_margin
from ..narrow_phase.clipping import closing_field, ends_side_by_side
from ..narrow_phase.convex_proxy import tight_rotation_bound, touching
from ..narrow_phase.distance import line_root, line_slope
from ..narrow_phase.gjk import precision, stays_beyond
from ..narrow_phase.pivots import ON_FACE, pivot_between
from ..narrow_phase.separating_axes import largest
from ..narrow_phase.time_of_impact import NEVER, passing_margin, turns_little
from .contact_cache import gravity_drop, slack_of
from .persistence import SAME_SIDE, ContactPoint, inherit, lay_out, load_reach

_UP = Vec(0.0, 1.0, 0.0)
_WRITTEN = tuple(  # all but two whole blocks
    name
    for name in Contact.__annotations__
    if name not in ("load", "pivot", "triangle_a", "triangle_b", "next", "part_a", "part_b", "count")
)


class _RoundManifolds(NamedTuple):
    """Of eight pairs, in A's axes and from its origin."""

    normal: Vec
    distance: Number
    first: Vec  # points on A, and their separations, which are NO_POINT for those that are not there
    first_gap: Number
    second: Vec
    second_gap: Number
    place: Vec  # of B
    reach: Number  # see `load_reach`
    time: Number
    pivot: Number
    settled: Any  # the lanes for which all this holds


def _proxy(shape_table: ShapeTable, collider: Any, axis: Vec, position: Vec, travel: Vec, turn: Vec) -> Any:
    """Lanes that pass for a `ConvexProxy`."""
    child = shape_table.children[shape_table.colliders[collider].first]
    shape = {name: getattr(child, name) for name in ("kind", "half", "rounding", "inner", "outer")}
    axes = Mat(ZERO, axis, ZERO)
    return SimpleNamespace(**shape, axes=axes, position=position, pivot=position, travel=travel, turn=turn)


def _nearest_on_line(low: Vec, high: Vec, middle: Vec, arm: Vec) -> Vec:
    """As for one pair, but with the places where the line crosses a face's plane taken in turn."""
    before, after = -1.0, 1.0
    for bounds, m, d in zip(zip(low, high, strict=True), middle, arm, strict=True):
        slowness = 1.0 / select(d == 0.0, 1e-200, d)
        for bound in bounds:
            place = clamp((bound - m) * slowness, -1.0, 1.0)
            slope = line_slope(low, high, middle, arm, place)
            before = maximum(select(slope <= 0.0, place, -1.0), before)
            after = minimum(select(slope >= 0.0, place, 1.0), after)
    return line_root(low, high, middle, arm, before, after)


def _ends_over_face(a: Any, b: Any, high: Vec, arm: Vec, normal: Vec) -> list[tuple[Vec, Number, Any]]:
    """The ends of the stretch of B's line that lies over a face of A, seen along the normal."""
    facing, axis = largest(abs(normal))
    slope = signed(axis, normal) * (1.0 / facing)
    height, rise = dot(b.position - signed(high, normal), slope), dot(arm, slope)
    foot, run = b.position - normal * height, arm - normal * rise
    start, stop = -1.0, 1.0
    for half, f, r in zip(a.half + ONES * (0.25 * touching(a, b)), foot, run, strict=True):
        slowness = 1.0 / select(r == 0.0, 1e-200, r)
        enter, leave = (-half - f) * slowness, (half - f) * slowness
        start, stop = maximum(minimum(enter, leave), start), minimum(maximum(enter, leave), stop)
    return [(foot + run * t, height + rise * t - b.rounding, start <= stop) for t in (start, stop)]


def _points(a: Any, b: Any, high: Vec, arm: Vec, gap: Any, margin: Number) -> list[tuple[Vec, Number]]:
    """The ends of B's line and the nearest point, each with NO_POINT unless it is needed."""
    line_a, line_b = (-a.half, a.half), (b.position - arm, b.position + arm)
    over, beside = (
        _ends_over_face(a, b, high, arm, gap.normal),
        ends_side_by_side(a, b, *line_a, *line_b, gap.normal),
    )
    lines = (a.kind != SPHERE) & (b.kind == CAPSULE)
    ends = [select(a.kind == CAPSULE, *either) for either in zip(beside, over, strict=True)]
    ends = [(point, select(there & lines, separation, NO_POINT)) for point, separation, there in ends]
    covered = minimum(ends[0][1], ends[1][1]) <= gap.distance + 0.25 * touching(a, b)
    base, gradient = closing_field(a, b, gap.normal)
    return [
        (p, select(s - maximum(base + dot(p, gradient), 0.0) <= margin, maximum(s, gap.distance), NO_POINT))
        for p, s in (*ends, (gap.point, select(covered, NO_POINT, gap.distance)))
    ]


def _two_of(points: list[tuple[Vec, Number]], tolerance: Number) -> tuple[Any, Any, Any]:
    """Those of three points that are there, and whether they are no more than two."""
    there = [separation < NO_POINT for _, separation in points]
    later = select(there[1], points[1], points[2])
    first = select(there[0], points[0], later)
    second = select(there[0], later, points[2])
    apart = second[0] - first[0]
    distinct = (there[0] | there[1]) & (dot(apart, apart) > tolerance * tolerance)
    return first, (second[0], select(distinct, second[1], NO_POINT)), ~(there[0] & there[1] & there[2])


@formula
def _collide(pairs: Pairs, lanes: Any) -> _RoundManifolds:
    """It also notes where the pairs lie now."""
    bodies, pair = pairs.bodies, pairs.pairs[lanes]
    rows = pair.rows[0], pair.rows[1]
    back = conjugate(bodies.rotation[rows[0]])
    into_a, turn = matrix(back), back * bodies.rotation[rows[1]]
    place = into_a * (bodies.position[rows[1]] - bodies.position[rows[0]])
    of_a, of_b = (bodies.motion[row] for row in rows)
    straight = into_a * (of_b.travel - of_a.travel)
    travel = straight + into_a * bodies.gravity * (
        gravity_drop(bodies, rows[1]) - gravity_drop(bodies, rows[0])
    )
    a = _proxy(bodies.shape_table, bodies.collider[rows[0]], _UP, ZERO, ZERO, into_a * of_a.turn)
    b = _proxy(
        bodies.shape_table, bodies.collider[rows[1]], matrix(turn) * _UP, place, travel, into_a * of_b.turn
    )

    high, arm = Vec(a.half.x, select(a.kind == PLANE, 0.0, a.half.y), a.half.z), b.axes.y * b.half.y
    on_line = _nearest_on_line(-a.half, high, place, arm)
    on_box = clamp(on_line, -a.half, high)
    apart = length(on_line - on_box)
    normal, distance = (on_line - on_box) * reciprocal(apart), apart - (a.rounding + b.rounding)
    gap = SimpleNamespace(normal=normal, distance=distance, point=on_box + normal * a.rounding)

    margin, rotation_reach = (
        speculative_margin(bodies, to_f64(pair.thickness)),
        tight_rotation_bound(a, b) + tight_rotation_bound(b, a),
    )
    in_contact, beyond = (
        distance <= touching(a, b),
        stays_beyond(normal, distance, travel, margin + rotation_reach),
    )
    direct = in_contact | (stays_beyond(normal, distance, travel, 0.0) & turns_little(a, b, rotation_reach))
    points = _points(a, b, high, arm, gap, passing_margin(margin, in_contact, travel))
    points = [(point, select(beyond, NO_POINT, separation)) for point, separation in points]
    first, second, few = _two_of(points, touching(a, b))
    settled = (direct | beyond) & few & (apart > select(a.kind == PLANE, precision(b, b), precision(a, b)))

    pair.place, pair.turn, pair.gap = place, turn, minimum(first[1], second[1])
    pair.slack = slack_of(bodies, pair, place, first[1] < NO_POINT, margin, distance)
    reach, time = load_reach(margin, straight, normal), select(in_contact, 0.0, NEVER)
    on_face = (a.kind & ROUNDED == 0) & (largest(abs(normal))[0] > ON_FACE)
    pivot = pivot_between(a, b, normal, on_face, b.kind & ROUNDED == 0)
    return _RoundManifolds(
        normal, distance, first[0], first[1], second[0], second[1], place, reach, time, pivot, settled
    )


@formula
def _store(pairs: Pairs, lanes: Any, manifolds: _RoundManifolds) -> None:
    """Renew the pairs' contacts. Their materials stay, and lanes that are not settled keep everything."""
    pair, normal = pairs.pairs[lanes], to_f32(manifolds.normal)
    old = gather(pairs.contacts, pair.first)
    new = SimpleNamespace(**{name: v[:] if type(v) is list else v for name, v in vars(old).items()})
    candidates = [
        ContactPoint(
            to_f32(point),
            to_f32(point - manifolds.place + manifolds.normal * select(gap < NO_POINT, gap, 0.0)),
            to_f32(gap),
        )
        for point, gap in ((manifolds.first, manifolds.first_gap), (manifolds.second, manifolds.second_gap))
    ]
    tangent, across = tangents(normal)
    middle = lay_out(new, candidates, tangent, across, to_f32(manifolds.reach))
    new.frame = to_f32(pairs.bodies.rotation[pair.rows[0]])
    new.normal, new.tangent, new.arm_a, new.arm_b = normal, tangent, middle.on_a, middle.on_b
    inherit(new, old, len(candidates))
    alike = dot(old.normal, normal) > SAME_SIDE
    new.normal_impulses = [select(alike, impulse, 0.0) for impulse in new.normal_impulses]
    new.friction_impulse, new.rolling_impulse = select(
        alike, (new.friction_impulse, new.rolling_impulse), (ZERO, ZERO)
    )
    _, on_b, separation = select(
        manifolds.second_gap < manifolds.first_gap, tuple(candidates[1]), tuple(candidates[0])
    )
    foot = select(pair.grounded == 1, on_b, on_b - normal * separation)
    new.foot, new.time = select(pair.grounded != 0, (foot, to_f32(manifolds.time)), (old.foot, old.time))

    renewed, fields = manifolds.settled & (manifolds.first_gap < NO_POINT), {}
    for name in _WRITTEN:
        now, was = getattr(new, name), getattr(old, name)
        fields[name] = (
            list(select(renewed, tuple(now), tuple(was))) if type(was) is list else select(renewed, now, was)
        )
    scatter(pairs.contacts, pair.first, **fields)
    pairs.contacts[pair.first].count = select(
        renewed, select(manifolds.second_gap < NO_POINT, 2, 1), old.count
    )
    pairs.contacts[pair.first].pivot = select(renewed, to_f32(manifolds.pivot), old.pivot)
    pair.used = select(renewed | ~manifolds.settled, 1, 0)


@subroutine
def update_round_pairs(pairs: Pairs, lanes: Any, used: bool) -> int:
    """Either all eight pairs have a contact, or none has. Returns a bit for each that is handed back."""
    manifolds = _collide(pairs, lanes)
    if used:
        _store(pairs, lanes, manifolds)
        return lane_bits(~manifolds.settled)
    return lane_bits(~manifolds.settled | (manifolds.first_gap < NO_POINT))
