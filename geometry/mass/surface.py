"""From triangles as exporters write them to a closed surface wound outward, with a report of each repair."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values.validation import Floats, Indices
from .triangles import (
    EXPORT_ROUNDING,
    Labels,
    area_vectors,
    box_around,
    directed_edges,
    edge_labels,
    first_equal,
    inner,
    longest_side,
    signed_volumes,
)

_PROBES = 32  # points of one shell that are tried against another
_PROBE_SLANT = np.array([0.2137143, 0.3719037, 0.0])  # rays leave along no axis, so they miss edges
_MAX_STITCHED = 20_000  # open edges; a mesh with more is a soup, and not merely cracked


class Surface(NamedTuple):
    triangles: Indices
    shells: Labels  # which connected piece of surface each triangle belongs to
    open_edges: int
    tangled_edges: int  # shared by triangles whose windings cannot be made to agree
    crowded: bool  # the boxes around some solid shells overlap, so the shells themselves may
    cavities: dict[int, int]  # the shell around each
    repairs: tuple[str, ...]

    @property
    def closed(self) -> bool:
        return not self.open_edges and not self.tangled_edges


def repair(vertices: Floats, triangles: Indices) -> Surface:
    """Repair what can be repaired without guessing. `vertices` are welded, and none of them moves."""
    vertices = vertices - vertices[0]
    triangles, repeats = _without_repeats(triangles)
    triangles, stitches = _stitch(vertices, triangles)
    edges, uses = edge_labels(triangles)
    open_edges = int(np.count_nonzero(uses % 2))
    patches, flipped = _agreeing_windings(triangles, edges, uses)
    triangles = _reversed_where(flipped, triangles)
    edges, uses = edge_labels(triangles)
    ways = _ways(triangles)
    tangled = int(np.count_nonzero((np.bincount(edges, ways) != 0) & (uses % 2 == 0)))
    shells = _shells(patches, edges, ways)
    inverted = buried = np.zeros(1, bool)
    crowded, cavities = False, {}
    if not open_edges and not tangled:
        inverted, buried, crowded, cavities = _nest(vertices, triangles, shells)
        kept = ~buried[shells]
        triangles, shells = _reversed_where(inverted[shells], triangles)[kept], shells[kept]
    report = (
        (repeats, "dropped {} that repeated another", "triangle"),
        (stitches, "closed cracks at {}", "T-junction"),
        (int(flipped.sum()), "flipped {} wound against the rest", "triangle"),
        (int(inverted.sum()), "turned {} that lay inside out", "surface"),
        (int(buried.sum()), "left out {} buried in another (a cavity's surface must face inward)", "part"),
    )
    repairs = tuple(text.format(counted(count, noun)) for count, text, noun in report if count)
    return Surface(triangles, shells, open_edges, tangled, crowded, cavities, repairs)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def components(count: int, a: NDArray[np.integer], b: NDArray[np.integer]) -> Labels:
    """Label `count` nodes alike where links a[i]–b[i] connect them."""
    roots = np.arange(count)
    while len(a):  # hook each root to the lowest that it is linked to, and flatten the trees
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while (roots != (above := roots[roots])).any():
            roots = above
        apart = roots[a] != roots[b]
        a, b = roots[a[apart]], roots[b[apart]]
    return np.unique(roots, return_inverse=True)[1].astype(np.intp)


def split_by(labels: Labels, triangles: Indices) -> list[Indices]:
    order = np.argsort(labels, kind="stable")
    return np.split(triangles[order], np.flatnonzero(np.diff(labels[order])) + 1)


def _reversed_where(which: NDArray[np.bool_], triangles: Indices) -> Indices:
    return np.where(which[:, None], triangles[:, ::-1], triangles)


def _ways(triangles: Indices) -> NDArray[np.intp]:
    """+1 or −1 for each directed edge. On a closed surface they cancel along every edge."""
    return np.where(np.less(*directed_edges(triangles)), 1, -1)


def _without_repeats(triangles: Indices) -> tuple[Indices, int]:
    """Drop copies, and the back of a two-sided model, but not the wall between two solids that touch."""
    first = first_equal(np.sort(triangles, axis=1))
    ways = _ways(triangles).reshape(-1, 3).sum(axis=1)
    two_sided = not np.bincount(first, ways).any()
    if not two_sided:
        first = first_equal(np.stack([first, ways], axis=1))
    kept = triangles[first == np.arange(len(first))]
    if len(kept) < len(triangles) and len(_open_edges(kept)) > len(_open_edges(triangles)) and not two_sided:
        return triangles, 0
    return kept, len(triangles) - len(kept)


def _open_edges(triangles: Indices) -> Labels:
    edges, uses = edge_labels(triangles)
    return np.flatnonzero(uses[edges] % 2)


def _stitch(vertices: Floats, triangles: Indices) -> tuple[Indices, int]:
    """Split open edges at the vertices that lie along them, as CAD and boolean tools leave them."""
    gap = EXPORT_ROUNDING * longest_side(vertices)
    stitches = 0
    for _ in range(3):  # a round splits each triangle along one of its edges
        cracks = _open_edges(triangles)
        if not 0 < len(cracks) <= _MAX_STITCHED:
            break
        from scipy.spatial import KDTree

        starts, ends = (corner[cracks] for corner in directed_edges(triangles))
        rim = np.union1d(starts, ends)
        spans = vertices[ends] - vertices[starts]
        lengths = np.sqrt(inner(spans, spans))
        nearby = KDTree(vertices[rim]).query_ball_point(
            vertices[starts] + spans / 2, np.maximum(lengths / 2 - gap, 0), return_sorted=True
        )
        fans: dict[int, list[tuple[int, int, int]]] = {}
        for crack, span, length, found in zip(cracks.tolist(), spans, lengths, nearby, strict=True):
            if not found or crack // 3 in fans:
                continue
            start, end, apex = np.roll(triangles[crack // 3], -(crack % 3)).tolist()
            arms = vertices[rim[found]] - vertices[start]
            aside: Floats = np.cross(arms, span) / length
            order = np.argsort(inner(arms, span), kind="stable")
            between = rim[found][order][inner(aside, aside)[order] <= gap * gap].tolist()
            if between and apex not in between:
                fans[crack // 3] = [(a, b, apex) for a, b in pairwise([start, *between, end])]
                stitches += len(between)
        if not fans:
            break
        triangles = np.concatenate([np.delete(triangles, list(fans), axis=0), *fans.values()], dtype=np.int32)
    return triangles, stitches


def _agreeing_windings(triangles: Indices, edges: Labels, uses: Labels) -> tuple[Labels, NDArray[np.bool_]]:
    """Patches joined by edges of exactly two triangles, and which triangles oppose their patch's majority.

    Each triangle is two nodes, itself and its reverse; neighbours link the nodes that agree.
    """
    count = len(triangles)
    shared = np.flatnonzero(uses[edges] == 2)
    one, other = shared[np.argsort(edges[shared], kind="stable")].reshape(-1, 2).T
    ways = _ways(triangles)
    a, b = one // 3, other // 3 + count * (ways[one] == ways[other])
    labels = components(2 * count, np.append(a, a + count), np.append(b, (b + count) % (2 * count)))
    as_drawn, reverse = labels[:count], labels[count:]
    votes = np.bincount(as_drawn, minlength=2 * count)
    flipped = (votes[as_drawn] < votes[reverse]) | (votes[as_drawn] == votes[reverse]) & (as_drawn > reverse)
    return np.minimum(as_drawn, reverse), flipped


def _shells(patches: Labels, edges: Labels, ways: NDArray[np.intp]) -> Labels:
    """Join patches along the edges that they leave open, so that each shell is closed by itself."""
    count = int(patches.max()) + 1
    pairs, pair_of = np.unique(edges * count + np.repeat(patches, 3), return_inverse=True)
    edge, patch = np.divmod(pairs[np.bincount(pair_of, ways) != 0], count)
    same_edge = edge[1:] == edge[:-1]
    labels = components(count, patch[1:][same_edge], patch[:-1][same_edge])
    return np.unique(labels[patches], return_inverse=True)[1]


def _nest(
    vertices: Floats, triangles: Indices, shells: Labels
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], bool, dict[int, int]]:
    """Which shells are inside out, which are buried in solid, whether any may overlap, and the cavities."""
    volumes = np.bincount(shells, signed_volumes(vertices, triangles))
    inverted, buried = volumes < 0, np.zeros(len(volumes), bool)
    if len(volumes) == 1:
        return inverted, buried, False, {}
    parts = split_by(shells, triangles)
    low, high = np.stack([box_around(vertices[part.ravel()]) for part in parts], axis=1)
    hollow = np.zeros(len(volumes), bool)
    crowded, cavities = False, {}
    order = np.argsort(-np.abs(volumes), kind="stable")
    for rank, shell in enumerate(order):
        larger = order[:rank]
        larger = larger[((low[larger] < high[shell]) & (high[larger] > low[shell])).all(axis=1)]
        if not len(larger):
            continue
        probes = _probes(vertices, parts[shell], float(volumes[shell]))
        inside = [(other, _encloses(vertices[parts[other]], probes)) for other in larger[~buried[larger]]]
        around = [
            other
            for other, hits in inside
            if hits.all() and (low[other] <= low[shell]).all() and (high[other] >= high[shell]).all()
        ]
        if around and not hollow[around[-1]]:
            hollow[shell] = (volumes[shell] < 0) != (volumes[around[-1]] < 0)
            buried[shell] = not hollow[shell]
            inverted[shell] = hollow[shell] and volumes[shell] > 0
            if hollow[shell]:
                cavities[int(shell)] = int(around[-1])
        crowded |= not buried[shell] and len(inside) > len(around)
    return inverted, buried, bool(crowded), cavities


def _probes(vertices: Floats, triangles: Indices, volume: float) -> Floats:
    """Points just within a shell, so that a shell that only touches another has none inside that one."""
    chosen = triangles[:: -(-len(triangles) // _PROBES)]
    outward = area_vectors(vertices, chosen) * np.sign(volume)
    areas = np.sqrt(inner(outward, outward))
    a, b, c = vertices[chosen[areas > 0].T]
    depth = 10 * EXPORT_ROUNDING * longest_side(vertices[triangles.ravel()])
    middles = (a + b + c) / 3
    spots = np.concatenate([middles, *(0.9 * corner + 0.1 * middles for corner in (a, b, c))])
    return spots - np.tile(depth * outward[areas > 0] / areas[areas > 0, None], (4, 1))


def _encloses(corners: Floats, points: Floats) -> NDArray[np.bool_]:
    """Whether a ray from each point crosses a closed shell, given as (n, 3, 3) corners, on balance."""
    corners, points = (x - x[..., 2:] * _PROBE_SLANT for x in (corners, points))
    low, high = corners.min(axis=1), corners.max(axis=1)
    near = (low[:, :2] <= points[:, None, :2]).all(axis=2) & (high[:, :2] >= points[:, None, :2]).all(axis=2)
    point, triangle = np.nonzero(near)
    arms = corners[triangle] - points[point, None]
    after, before = np.roll(arms, -1, axis=1), np.roll(arms, 1, axis=1)
    weights = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]
    facing = (weights > 0).all(axis=1).astype(int) - (weights < 0).all(axis=1)
    ahead = facing * inner(weights, arms[..., 2]) > 0
    return np.bincount(point, facing * ahead, len(points)) != 0
