"""Plugins such as a user would write. They are in a module so that a new process can load them too."""

import numpy as np

from polhode.ecs import (
    Component,
    Entity,
    Event,
    ForceAccumulator,
    Plugin,
    Resource,
    RigidBody,
    Stage,
    Transform,
)
from polhode.game import Input, Outcome
from polhode.geometry import Box, Sphere
from polhode.systems import Collider


class Steering(Plugin):
    """`move_x` pushes the puck with 10 N, and the game is won at x = 5."""

    def __init__(self, newtons=10.0, from_tick=0):
        self.newtons, self.from_tick = newtons, from_tick

    def build(self, app):
        @app.system(Stage.GAMEPLAY)
        def steer(world):
            newtons = self.newtons if world.tick >= self.from_tick else 10.0
            world["puck"][ForceAccumulator].apply((newtons * world.resource(Input)["move_x"], 0, 0))
            if world["puck"][Transform].position[0] > 5:
                world.resource(Outcome).result = "won"


class Fuse(Component):
    ticks_left: int = 0
    label: str = ""


class Burnt(Event):
    entity: Entity | None = None


class Dispenser(Resource):
    random: np.random.Generator
    dropped: list[Entity]
    counts: dict[str, int]


class Litter(Plugin):
    """Drops bodies of random sizes, and despawns each when its fuse has burnt."""

    def build(self, app):
        app.world.add_resource(Dispenser(np.random.default_rng(3), [], {}))

        @app.system(Stage.GAMEPLAY)
        def litter(world):
            dispenser = world.resource(Dispenser)
            for entity in world.query(Fuse):
                entity[Fuse].ticks_left -= 1
                if entity[Fuse].ticks_left == 0:
                    world.emit(Burnt(entity))
                    entity.despawn()
            if world.tick % 13 == 5:
                size, x, z = dispenser.random.uniform(0.2, 0.4, 3).tolist()
                shape = Sphere(size) if world.tick % 2 else Box((size, size, size))
                dropped = world.spawn(
                    Transform((x, 4, z)),
                    RigidBody(velocity=(0, -5, 0)),
                    Collider(shape),
                    Fuse(int(dispenser.random.integers(20, 70)), f"from tick {world.tick}"),
                    name=f"litter_{world.tick}",
                )
                dispenser.dropped.append(dropped)
                dispenser.counts[type(shape).__name__] = dispenser.counts.get(type(shape).__name__, 0) + 1
