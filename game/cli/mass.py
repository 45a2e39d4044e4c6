"""`polhode mass`: weigh a mesh file."""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...geometry import MassProperties, load_mesh
from ...geometry.mass.properties import DEFAULT_DENSITY
from ...geometry.mass.voxels import MAX_RESOLUTION
from .output import print_json, tell

_DEFAULT_RESOLUTION = 128  # cells a side: within about 0.1% for a compact model, in under a second
_NOISE = 1e-12  # beside the largest number of its kind, a smaller one is rounding and is shown as 0


class Method(StrEnum):
    tetrahedra = "tetrahedra"
    voxels = "voxels"


def command(
    file: Annotated[Path, typer.Argument(metavar="MESH", help="An OBJ, STL, PLY, glTF or GLB file.")],
    density: Annotated[float, typer.Option(metavar="D", help="In kg/m³.")] = DEFAULT_DENSITY,
    method: Annotated[
        Method | None,
        typer.Option(help="tetrahedra (the default) is exact; voxels also serves a mesh that is not closed."),
    ] = None,
    resolution: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=2,
            max=MAX_RESOLUTION,
            help=f"Voxels along each side of its box ({_DEFAULT_RESOLUTION}); implies --method voxels.",
        ),
    ] = None,
    scale: Annotated[float, typer.Option(metavar="S", help="Metres in one unit of the file.")] = 1.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Print the volume, mass, centre of mass and inertia of a mesh."""
    for flag, value in (("--density", density), ("--scale", scale)):
        if not 0 < value < math.inf:
            raise ValueError(f"{flag} must be a finite number above 0, not {value:g}")
    method = method or (Method.voxels if resolution else Method.tetrahedra)
    if method is Method.tetrahedra and resolution:
        tell("note: tetrahedra are exact, so --resolution has no effect")
    voxels = (resolution or _DEFAULT_RESOLUTION) if method is Method.voxels else None
    mesh = load_mesh(file, scale=scale, voxels=voxels)
    try:
        solid = mesh.mass_properties(density)
    except ValueError as error:
        reason = str(error).replace("weigh it by voxels", "weigh it by voxels (--method voxels)")
        raise ValueError(f"{file}: {reason}") from None
    for repair in mesh.repairs:
        tell(f"{file}: warning: {repair}")
    if as_json:
        print_json(
            {
                "volume": solid.volume,
                "mass": solid.mass,
                "center_of_mass": solid.center_of_mass,
                "inertia": solid.inertia,
                "principal_moments": solid.principal_moments,
                "principal_axes": solid.principal_axes.T,
                "density": density,
                "method": method.value,
                "resolution": voxels,
                "triangles": len(mesh.triangles),
                "repairs": mesh.repairs,
            }
        )
    else:
        how = f"{voxels} voxels a side" if voxels else "signed tetrahedra"
        print(f"{file}: {len(mesh.triangles):,} triangles at {density:g} kg/m³, by {how}")
        print(_table(solid, float(abs(mesh.bounds).max())))


def _table(solid: MassProperties, reach: float) -> str:
    largest = float(solid.principal_moments[2])
    sections = (
        ("volume, m³", [[solid.volume]], 0.0),
        ("mass, kg", [[solid.mass]], 0.0),
        ("centre of mass, m", [solid.center_of_mass], reach),
        ("inertia about it, kg·m²", solid.inertia, largest),
        ("principal moments, kg·m²", [solid.principal_moments], 0.0),
        ("their axes, one a row", solid.principal_axes.T, 1.0),
    )
    return "\n".join(
        f"{'' if index else label:<25}{_row(row, size)}"
        for label, rows, size in sections
        for index, row in enumerate(rows)
    )


def _row(values: Iterable[float], size: float) -> str:
    return "".join(f"{value if abs(value) > _NOISE * size else 0.0:>16.8g}" for value in values)
