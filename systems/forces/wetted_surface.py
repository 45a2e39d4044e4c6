"""A shape as air and water meet it: the area that it shows, its resistance to spin, and a closed surface."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry import Hull, Mesh, Shape
from ...geometry.mass.properties import exact_sum
from ...geometry.mass.triangles import Labels, inner
from ...geometry.shapes.mesh import envelope_of, surface_of
from ...geometry.shapes.primitive import FlowModel, primitive_of
from ...geometry.values.validation import Floats

_HULL_DRAG, _MESH_DRAG = 0.8, 1.0  # drag coefficients, typical at Reynolds numbers from 10⁴ to 10⁵
_SKIN = 0.03  # drag along a surface, as a share of drag across it; it is all that slows a ball's spin
_PARALLEL = 1e-12  # the variance of unit normals that is only rounding
_MAX_PANELS = 96  # each costs about 2 ns a tick, and with so many a boulder's area is within 3%
_NO_PANELS = np.zeros((0, 2, 3))


class WettedSurface(NamedTuple):
    """A shape in its own frame.

    Along a unit vector u it shows the area `disc` + `tube` |u × ŷ| + `faces` · |u| + Σ |aᵢ · u|.
    """

    drag_coefficient: float
    volume: float
    center: Floats  # of that volume
    radius: float  # of a ball about `center` that holds it
    disc: float
    tube: float
    faces: tuple[float, float, float]  # the areas of flat faces that look along x, y and z
    panels: Floats  # (n, 2, 3): half the area vector aᵢ of a set of parallel faces, and their centroid
    mean_area: float  # shown, over all directions: a quarter of the surface's, by Cauchy's formula
    spin: Floats  # ½ ∮ (r × n)(r × n)ᵀ dA, plus the skin's share; in m⁴
    # The surface is `facets`, times `scale`, with its upper and lower halves then drawn `stretch` apart each.
    facets: Floats  # (n, 3, 3); shapes of one kind share one array
    scale: tuple[float, float, float]
    stretch: float
    facet_volume: float  # what that surface encloses


@lru_cache(maxsize=1024)
def wetted_surface_of(shape: Shape) -> WettedSurface:
    (facets, scale, stretch, area, radius), coefficient = _flow_model(shape)
    solid = shape.mass_properties(1.0)
    corners = facets * scale
    corners[..., 1] += np.sign(corners[..., 1]) * stretch
    corners -= solid.center_of_mass
    facet_volume = exact_sum(inner(corners[:, 0], _areas(corners))) / 3
    wetted = _exposed(shape, corners, solid.center_of_mass)
    (disc, tube, faces), panels = area or (0.0, 0.0, (0.0, 0.0, 0.0)), _NO_PANELS
    if area is None:
        panels = _panels(wetted)
        panels[:, 1] += solid.center_of_mass
    radius = radius or math.sqrt(inner(corners, corners).max())
    return WettedSurface(
        *(coefficient, solid.volume, solid.center_of_mass, radius, disc, tube, faces, panels),
        *(_surface_area(wetted) / 4, _spin_tensor(wetted), facets, scale, stretch, facet_volume),
    )


def _flow_model(shape: Shape) -> tuple[FlowModel, float]:
    """With its drag coefficient."""
    if primitive := primitive_of(shape):
        return primitive.flow_of(shape), primitive.drag_coefficient
    if isinstance(shape, Hull):
        return FlowModel(shape.vertices[shape.triangles]), _HULL_DRAG
    if not isinstance(shape, Mesh):
        raise TypeError(f"air and water cannot act on a {type(shape).__name__}")
    if surface_of(shape).closed:
        return FlowModel(shape.vertices[surface_of(shape).triangles]), _MESH_DRAG
    pieces = shape.decomposed().pieces
    return FlowModel(np.concatenate([piece.vertices[piece.triangles] for piece in pieces])), _MESH_DRAG


def _exposed(shape: Shape, corners: Floats, center: Floats) -> Floats:
    """The faces that meet a flow. Those of a cup hide each other, and its hull is then nearer the truth."""
    hull = envelope_of(shape) if isinstance(shape, Mesh) else None
    if hull is None:
        return corners
    around = hull.vertices[hull.triangles] - center
    return around if _surface_area(around) < _surface_area(corners) else corners


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., (1, 2, 0)] * b[..., (2, 0, 1)] - a[..., (2, 0, 1)] * b[..., (1, 2, 0)]


def _areas(corners: Floats) -> Floats:
    return _cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _surface_area(corners: Floats) -> float:
    areas = _areas(corners)
    return exact_sum(np.sqrt(inner(areas, areas)))


def _panels(corners: Floats) -> Floats:
    """Parallel faces, whichever way they look, show the flow their areas in one ratio, and so act as one."""
    areas = _areas(corners)
    sizes = np.sqrt(inner(areas, areas))
    areas, corners, sizes = areas[sizes > 0], corners[sizes > 0], sizes[sizes > 0]
    axes = np.abs(areas).argmax(axis=1)
    areas *= np.sign(np.take_along_axis(areas, axes[:, None], axis=1))
    sets = _alike(areas / sizes[:, None], sizes, np.unique(axes, return_inverse=True)[1])
    centroids = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
    totals = np.stack([np.bincount(sets, x) for x in (*areas.T, *(sizes * centroids.T), sizes)], axis=1)
    return np.stack([totals[:, :3] / 2, totals[:, 3:6] / totals[:, 6:]], axis=1)


def _alike(normals: Floats, sizes: Floats, sets: Labels) -> Labels:
    """Halve the sets whose normals stray most, until each is parallel or there are too many."""
    while (count := int(sets.max()) + 1) < _MAX_PANELS:
        totals = np.bincount(sets, sizes)
        offsets = np.array([x - (np.bincount(sets, sizes * x) / totals)[sets] for x in normals.T])
        spreads = np.array([np.bincount(sets, sizes * x * x) / totals for x in offsets])
        losses = np.where(spreads.max(axis=0) > _PARALLEL, totals * np.sqrt(spreads.max(axis=0)), 0.0)
        worst = np.argsort(-losses, kind="stable")[: min(count // 4 + 1, _MAX_PANELS - count)]
        beyond = offsets[spreads.argmax(axis=0)[sets], np.arange(len(sets))] > 0
        halved = np.unique(
            2 * sets + (beyond & np.isin(sets, worst[losses[worst] > 0])), return_inverse=True
        )[1]
        if halved.max() < count:
            break
        sets = halved
    return sets


def _spin_tensor(corners: Floats) -> Floats:
    """The middles of a triangle's edges integrate a quadratic exactly."""
    areas = _areas(corners)
    sizes = np.sqrt(inner(areas, areas))[:, None, None]
    points = (corners + corners[:, (1, 2, 0)]) / 2
    levers = _cross(points, areas[:, None] / np.where(sizes > 0, sizes, 1.0))
    skin = inner(points, points)[..., None, None] * np.eye(3) - points[..., None] * points[..., None, :]
    terms = (levers[..., None] * levers[..., None, :] + _SKIN * skin) * (sizes[..., None] / 6)
    return np.cumsum(terms.reshape(-1, 3, 3), axis=0)[-1]  # unlike sum, its order is promised
