"""Entities, components, systems and the app that runs them."""

from ._app import App, Plugin
from ._clock import Frame
from ._component import Component, Resource
from ._entity import Entity
from ._errors import DeadEntityError, InvalidValueError
from ._events import Event, Events
from ._fields import field
from ._forces import ForceAccumulator, StateDerivative
from ._kinds import Quaternion, Vec3
from ._query import Query
from ._rigid_body import RigidBody
from ._schedule import Stage
from ._settings import Settings
from ._snapshot import Snapshot
from ._transform import Transform
from ._world import World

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
    "Resource",
    "RigidBody",
    "Settings",
    "Snapshot",
    "Stage",
    "StateDerivative",
    "Transform",
    "Vec3",
    "World",
    "field",
]
