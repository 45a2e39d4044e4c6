"""Which side of a contact is a face, and the radius on which the other rocks on it."""

from __future__ import annotations

from typing import Any

from ....kernels import Number, formula, maximum, select
from ....kernels.vectors import Vec, dot
from ...colliders.kinds import BOX, CAPSULE, CYLINDER, PLANE
from .convex_proxy import ConvexProxy

ON_FACE = 1 - 1e-6
"""The cosine above which a contact's normal is that of a face."""

_ON_SIDE = 5e-3  # the cosine with a rod's axis, below which a normal is that of its side
_SHARP = 1e-9  # m: the radius of an edge or a corner


@formula
def is_on_face(proxy: ConvexProxy, normal: Vec) -> Any:
    """Without looking for support features, so a hull's faces are not found."""
    x, y, z = abs(proxy.axes * normal)
    facing = select(proxy.kind == BOX, maximum(maximum(x, z), y), y)
    return (proxy.kind & (BOX | CYLINDER | PLANE) != 0) & (facing > ON_FACE)


def _is_on_side(proxy: ConvexProxy, normal: Vec) -> Any:
    return (proxy.kind & (CAPSULE | CYLINDER) != 0) & (abs(dot(proxy.axes.y, normal)) < _ON_SIDE)


def _tilts(proxy: ConvexProxy, normal: Vec, turn: Vec) -> Any:
    """A rod that tilts, rather than rolls, is as flat as a face."""
    rolling = dot(proxy.axes.y, turn)
    return _is_on_side(proxy, normal) & (2.0 * rolling * rolling < dot(turn, turn))


def _radius(proxy: ConvexProxy, normal: Vec) -> Number:
    return maximum(select(_is_on_side(proxy, normal), proxy.half.x, 0.0) + proxy.rounding, _SHARP)


@formula
def pivot_between(a: ConvexProxy, b: ConvexProxy, normal: Vec, face_a: Any, face_b: Any) -> Number:
    """`Manifold.pivot`."""
    rods = _tilts(a, normal, b.turn - a.turn), _tilts(b, normal, b.turn - a.turn)
    face_a, face_b = select(face_a | face_b, (face_a, face_b), rods)
    return select(face_a & ~face_b, _radius(b, normal), select(face_b & ~face_a, -_radius(a, normal), 0.0))
