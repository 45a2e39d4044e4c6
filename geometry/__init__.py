"""Shapes, mass properties and quaternions."""

from . import quaternions
from .mass.properties import MassProperties
from .mesh_io.loading import load_mesh, load_points
from .shapes.heightfield import Heightfield
from .shapes.hull import Hull
from .shapes.mesh import Mesh
from .shapes.primitives import Box, Capsule, Cone, Cylinder, Plane, Shape, Sphere

__all__ = [
    "Box",
    "Capsule",
    "Cone",
    "Cylinder",
    "Heightfield",
    "Hull",
    "MassProperties",
    "Mesh",
    "Plane",
    "Shape",
    "Sphere",
    "load_mesh",
    "load_points",
    "quaternions",
]
