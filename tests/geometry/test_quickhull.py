"""Our hull and our connected components, against SciPy's."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from polhode.geometry import Hull
from polhode.geometry.mass.surface import components
from polhode.geometry.mass.triangles import EXPORT_ROUNDING

GRID = np.indices((5, 5, 5)).reshape(3, -1).T / 4
RING = np.exp(2j * np.pi * np.arange(24) / 24)
CLOUDS = {
    "cloud": lambda rng: rng.normal(size=(200, 3)),
    "ball": lambda rng: Rotation.random(150, rng).apply([0, 0, 1]),
    "grid": lambda rng: GRID,
    "noisy grid": lambda rng: GRID + rng.normal(size=GRID.shape) * 1e-12,
    "prism": lambda rng: np.array([(z.real, y, z.imag) for z in RING for y in (0, 0.5, 1)]),
    "wafer": lambda rng: rng.normal(size=(100, 3)) * (1, 1, 1e-3),
    "needle": lambda rng: rng.normal(size=(100, 3)) * (1, 1e-2, 1e-2),
}


@pytest.mark.parametrize("kind", CLOUDS)
@pytest.mark.parametrize("seed", range(4))
def test_hulls_agree_with_qhull(kind, seed):
    rng = np.random.default_rng(seed)
    points = CLOUDS[kind](rng)
    points = Rotation.random(None, rng).apply(points) + rng.normal(size=3) if seed else points
    hull, theirs = Hull(points), ConvexHull(points)
    flattened = (
        EXPORT_ROUNDING * np.ptp(points, axis=0).max() * theirs.area
    )  # merging faces may shave this off
    assert hull.mass_properties(1).mass == pytest.approx(theirs.volume, abs=flattened)
    corners = {"grid": 8, "noisy grid": 8, "prism": 48}.get(kind, len(theirs.vertices))
    assert len(hull.vertices) == corners or kind == "wafer"
    assert Hull(rng.permutation(points)) == hull


@pytest.mark.parametrize("links", [0, 100, 300, 1000])
def test_components_agree_with_scipy(links):
    a, b = np.random.default_rng(links).integers(500, size=(2, links))
    expected = connected_components(coo_array((np.ones(links), (a, b)), shape=(500, 500)), directed=False)[1]
    assert components(500, a, b).tolist() == expected.tolist()
