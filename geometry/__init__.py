"""Shapes, mass properties and quaternions."""

from . import quaternions
from ._heightfield import Heightfield
from ._hull import Hull
from ._mass import MassProperties
from ._mesh import Mesh
from ._mesh_files import load_mesh, load_points
from ._shapes import Box, Capsule, Cone, Cylinder, Plane, Shape, Sphere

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
