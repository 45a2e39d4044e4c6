"""The settings of a world."""

from __future__ import annotations

from typing import Literal

from .fields.component import Resource
from .fields.declaration import field
from .fields.kinds import Vec3


class Settings(Resource):
    """Every world has these. They may be changed between ticks."""

    tick_rate: float = field(60.0, at_least=1, at_most=100_000, doc="Ticks in a second.")
    substeps: int = field(
        4, at_least=1, at_most=256, doc="The solver's steps in a tick. Islands under heavy load take more."
    )
    gravity: Vec3 = field((0.0, -9.81, 0.0), doc="In m/s².")
    integrator: Literal["symplectic", "euler", "semi_implicit", "rk4"] = field(
        "symplectic", doc="Moves the bodies that touch nothing."
    )
    sleep: bool = field(True, doc="Whether bodies at rest stop costing time.")
    air_density: float = field(1.225, at_least=0, doc="In kg/m³. There is air only in a world with wind.")
    seed: int = field(0, doc="Chooses the gusts, and whatever else is random.")
    dimensions: Literal[2, 3] = field(
        3, doc="With 2, bodies move along x and y and turn about z, and no more."
    )
    max_substeps: int = field(
        8192, at_least=1, doc="The most sub-steps that an island takes, for a frame with a budget."
    )
    min_bounce_speed: float = field(
        0.0,
        at_least=0,
        doc="In m/s. A slower approach does not bounce, nor one that gravity gives in four sub-steps.",
    )
