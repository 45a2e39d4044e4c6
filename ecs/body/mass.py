"""Works out a body's mass, centre and inertia from its collider and from what the user gave."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ...geometry.mass.properties import MassProperties
from ...kernels.vectors import Mat, quaternion, vec

_SHAPELESS = MassProperties(0, 1, (0, 0, 0), (0.1, 0.1, 0.1))  # a ball of 1 kg, 1 m across


@lru_cache(maxsize=4096)
def mass_cells(
    shape: MassProperties | None,
    mass: tuple[float] | None,
    center: tuple[float, ...] | None,
    inertia: tuple[float, ...] | None,
    dynamic: bool,
) -> tuple[MassProperties, dict[str, Any]]:
    """The body's mass properties, and the cells that kernels read.

    Bodies that are not dynamic get unit mass and inertia in those cells, so that P and L are v and ω.
    """
    shape = shape or _SHAPELESS
    scaled = shape if mass is None else shape.with_mass(*mass)
    body = MassProperties(
        scaled.volume,
        scaled.mass,
        scaled.center_of_mass if center is None else center,
        scaled.inertia if inertia is None else np.reshape(inertia, (3, 3)),
    )
    axes = tuple(quaternion(Mat(*map(vec, body.principal_axes)))) if dynamic else (0.0, 0.0, 0.0, 1.0)
    return body, {
        "_mass": body.mass,
        "_center": body.center_of_mass,
        "_inverse_mass": 1.0 / body.mass if dynamic else 1.0,
        "_inverse_moments": 1.0 / body.principal_moments if dynamic else np.ones(3),
        "_axes": np.array(axes),
    }
