"""The physics plugin: forces, integration, collision, joints and queries."""

from ._collider import Collider
from ._parts import Part
from ._plugin import PhysicsPlugin

__all__ = ["Collider", "Part", "PhysicsPlugin"]
