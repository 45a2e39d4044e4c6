"""The physics plugin: forces, integration, collision, joints and queries."""

from ._collider import Collider
from ._forces._attractor import Attractor
from ._forces._constant import ConstantForce
from ._parts import Part
from ._plugin import PhysicsPlugin

__all__ = ["Attractor", "Collider", "ConstantForce", "Part", "PhysicsPlugin"]
