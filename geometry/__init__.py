"""Shapes, mass properties and quaternions."""

from . import quaternions
from .mass.properties import MassProperties
from .mesh_io.loading import load_mesh, load_points
from .shapes.box import Box
from .shapes.capsule import Capsule
from .shapes.cone import Cone
from .shapes.cylinder import Cylinder
from .shapes.flat import Circle, chain, polygon
from .shapes.heightfield import Heightfield
from .shapes.hull import Hull
from .shapes.mesh import Mesh
from .shapes.plane import Plane
from .shapes.shape import Shape
from .shapes.sphere import Sphere

__all__ = [
    "Box",
    "Capsule",
    "Circle",
    "Cone",
    "Cylinder",
    "Heightfield",
    "Hull",
    "MassProperties",
    "Mesh",
    "Plane",
    "Shape",
    "Sphere",
    "chain",
    "load_mesh",
    "load_points",
    "polygon",
    "quaternions",
]
