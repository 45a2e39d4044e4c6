"""The physics plugin: forces, integration, collision, joints and queries."""

from ._parts import Part

__all__ = ["Part"]
