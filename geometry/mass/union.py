"""The union of a mesh's parts, so that where they overlap they are weighed once."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..values.validation import Floats, Indices
from .surface import Surface, split_by


def union(vertices: Floats, surface: Surface) -> tuple[Floats, Indices] | None:
    """One closed surface around all the parts, with their cavities; None if a part is no 2-manifold."""
    import manifold3d

    library: Any = manifold3d
    origin = vertices[0]  # its tolerance grows with the coordinates

    def solid(triangles: Indices) -> Any:
        used, corners = np.unique(triangles, return_inverse=True)
        arrays = vertices[used] - origin, np.ascontiguousarray(corners.reshape(-1, 3), np.uint64)
        return library.Manifold(library.Mesh64(*arrays))

    shells = dict(
        zip(np.unique(surface.shells).tolist(), split_by(surface.shells, surface.triangles), strict=True)
    )
    solids = {label: solid(triangles) for label, triangles in shells.items() if label not in surface.cavities}
    for cavity, around in surface.cavities.items():
        solids[around] -= solid(shells[cavity][:, ::-1])
    whole = library.Manifold.batch_boolean(list(solids.values()), library.OpType.Add)
    if whole.status() != library.Error.NoError or whole.is_empty():
        return None
    mesh = whole.to_mesh64()
    return np.array(mesh.vert_properties)[:, :3] + origin, np.array(mesh.tri_verts, np.int32)
