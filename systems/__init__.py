"""The physics plugin: forces, integration, collision, joints and queries."""

from .characters.component import Character
from .characters.platforms import Platform
from .colliders.collider import Collider
from .colliders.disabled import Disabled
from .colliders.filters import CollisionGroup, IgnoreCollision
from .colliders.materials import Material
from .colliders.parts import Part
from .collision.events import ContactBegin, ContactEnd, SensorEnter, SensorExit
from .collision.touching import Contact, contacts_of
from .contact_rules.editing import TickContacts, edit_contacts
from .dynamics.custom_integrators import add_integrator
from .dynamics.evaluation import evaluate_derivative
from .forces.attractor import Attractor
from .forces.constant import ConstantForce
from .forces.water import Water
from .forces.wind import Wind, wind_at
from .hierarchy.component import Parent, children_of, root_of
from .hierarchy.merging import part_owner
from .joints.component import Joint, JointBreak
from .joints.motor import Axis, Motor
from .plugin import PhysicsPlugin
from .queries.api import (
    Hit,
    Hits,
    Overlap,
    cast_ray,
    cast_ray_all,
    cast_rays,
    cast_shape,
    closest_point,
    deep_overlaps,
    explode,
    overlapping,
)
from .state.sleep_events import BodySleep, BodyWake
from .state.totals import Totals, totals
from .vehicles.component import Vehicle, WheelState
from .vehicles.parts import Engine, Gearbox, Tire, Wheel

__all__ = [
    "Attractor",
    "Axis",
    "BodySleep",
    "BodyWake",
    "Character",
    "Collider",
    "CollisionGroup",
    "ConstantForce",
    "Contact",
    "ContactBegin",
    "ContactEnd",
    "Disabled",
    "Engine",
    "Gearbox",
    "Hit",
    "Hits",
    "IgnoreCollision",
    "Joint",
    "JointBreak",
    "Material",
    "Motor",
    "Overlap",
    "Parent",
    "Part",
    "PhysicsPlugin",
    "Platform",
    "SensorEnter",
    "SensorExit",
    "TickContacts",
    "Tire",
    "Totals",
    "Vehicle",
    "Water",
    "Wheel",
    "WheelState",
    "Wind",
    "add_integrator",
    "cast_ray",
    "cast_ray_all",
    "cast_rays",
    "cast_shape",
    "children_of",
    "closest_point",
    "contacts_of",
    "deep_overlaps",
    "edit_contacts",
    "evaluate_derivative",
    "explode",
    "overlapping",
    "part_owner",
    "root_of",
    "totals",
    "wind_at",
]
