"""Switching an entity's physics off."""

from __future__ import annotations

from typing import ClassVar

from ...ecs import Component, Transform


class Disabled(Component):
    """Takes the entity out of the physics until it is removed: its body, its collider and its joints.

    It keeps its pose and its velocities.
    """

    ecs_key: ClassVar = "polhode.disabled"
    requires: ClassVar = (Transform,)
