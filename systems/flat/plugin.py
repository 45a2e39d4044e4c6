"""Every body gets the locks that keep it in its plane, so the rest of the physics needs to know nothing."""

from __future__ import annotations

from ...ecs import App, Plugin, RigidBody, Stage, World
from ...ecs.body.dynamics import LOCKS
from ..characters.component import Character

_OUT_OF_PLANE = ("z", "rx", "ry")
_BITS = sum(1 << LOCKS.index(name) for name in _OUT_OF_PLANE)  # whole numbers


class FlatPlugin(Plugin):
    """For an app that has the rest of the physics."""

    def build(self, app: App) -> None:
        app.add_system(Stage.COLLISION, keep_flat, before="take_changes")


def keep_flat(world: World) -> None:
    """In two dimensions, lock z, rx and ry of each body that is new, or whose locks have been set."""
    if world.settings.dimensions == 2:
        storage = world.storage
        bodies = storage.store(RigidBody)
        loose = bodies.rows[bodies.columns["_locks"][bodies.rows] & _BITS != _BITS]
        for row in loose.tolist():
            body = storage.entity_at(row)[RigidBody]
            spin, body.lock = body.angular_velocity[2], (*body.lock, *_OUT_OF_PLANE)
            body.angular_velocity = (0.0, 0.0, spin)
        if storage.has_any(Character):  # its controller sets its velocity below the locks
            bodies.columns["momentum"][storage.store(Character).rows, 2] = 0.0
