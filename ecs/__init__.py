"""Entities, components, systems and the app that runs them."""

from .app import App, Plugin
from .body.force_accumulator import ForceAccumulator, StateDerivative
from .body.rigid_body import RigidBody
from .body.transform import Transform
from .clock import Frame
from .events import Event, Events
from .fields.component import Component, Resource
from .fields.declaration import field
from .fields.entity import Entity
from .fields.errors import DeadEntityError, InvalidValueError
from .fields.kinds import Quaternion, Vec3
from .fields.random_numbers import Random
from .plugin_storage import Storage
from .query import Query
from .schedule import Stage
from .settings import Settings
from .snapshot import Snapshot
from .world import World

__all__ = [
    "App",
    "Component",
    "DeadEntityError",
    "Entity",
    "Event",
    "Events",
    "ForceAccumulator",
    "Frame",
    "InvalidValueError",
    "Plugin",
    "Quaternion",
    "Query",
    "Random",
    "Resource",
    "RigidBody",
    "Settings",
    "Snapshot",
    "Stage",
    "StateDerivative",
    "Storage",
    "Transform",
    "Vec3",
    "World",
    "field",
]
