"""The physics plugin: forces, integration, collision, joints and queries."""

from ._characters._component import Character
from ._collider import Collider
from ._events import ContactBegin, ContactEnd, SensorEnter, SensorExit
from ._forces._attractor import Attractor
from ._forces._constant import ConstantForce
from ._forces._water import Water
from ._forces._wind import Wind, wind_at
from ._joints._component import Joint, JointBreak
from ._joints._motor import Motor
from ._parts import Part
from ._platforms import Platform
from ._plugin import PhysicsPlugin
from ._queries._api import (
    Hit,
    Hits,
    Overlap,
    cast_ray,
    cast_rays,
    cast_shape,
    closest_point,
    deep_overlaps,
    explode,
    overlapping,
)
from ._totals import Totals, totals
from ._touching import Contact, contacts_of

__all__ = [
    "Attractor",
    "Character",
    "Collider",
    "ConstantForce",
    "Contact",
    "ContactBegin",
    "ContactEnd",
    "Hit",
    "Hits",
    "Joint",
    "JointBreak",
    "Motor",
    "Overlap",
    "Part",
    "PhysicsPlugin",
    "Platform",
    "SensorEnter",
    "SensorExit",
    "Totals",
    "Water",
    "Wind",
    "cast_ray",
    "cast_rays",
    "cast_shape",
    "closest_point",
    "contacts_of",
    "deep_overlaps",
    "explode",
    "overlapping",
    "totals",
    "wind_at",
]
