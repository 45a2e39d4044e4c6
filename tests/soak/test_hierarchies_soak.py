"""Prefabs that are spawned, stuck together, broken off and despawned at random, from a system."""

import numpy as np
import pytest

from polhode.ecs import App, Plugin, RigidBody, Stage, Transform
from polhode.game import GamePlugin, load_app, load_snapshot, save_snapshot
from polhode.levels import Level, spawn_prefab
from polhode.systems import Collider, Parent, root_of

LEVEL = """
prefabs:
  crate: {rigid_body: {}, collider: {shape: box, size: 0.5}}
  lamp:
    rigid_body: {mass: 40}
    collider: {shape: cylinder, radius: 0.2, height: 0.6}
    entities:
      - {name: arm, parent: .., transform: {position: [0, 0.5, 0]}, collider: {shape: box, size: 0.3}}
      - {parent: arm, transform: {position: [0.3, 0, 0]}, prefab: crate}
entities:
  - collider: {shape: plane}
"""


class Meddler(Plugin):
    def build(self, app):
        app.add_system(Stage.GAMEPLAY, meddle)
        app.add_system(Stage.EVENTS, lambda world: meddle(world, 1))


def meddle(world, turn=0):
    rng, things = (
        np.random.default_rng([world.settings.seed, world.tick, turn]),
        list(world.query(Collider))[1:],
    )
    action = rng.integers(24)
    if action < 2 or len(things) < 4:
        spawn_prefab(world, ["crate", "lamp"][action % 2], rng.uniform((-2, 2, -2), (2, 6, 2)))
        return
    one, other = (things[k] for k in rng.choice(len(things), 2, replace=False))
    if action < 5 and root_of(one) != root_of(other):
        one.add(Parent(other))
    elif action in (5, 6, 7):
        one.remove(Parent)
    elif action == 8:
        one.despawn()
    elif action == 9:
        one[Collider].density = rng.uniform(200, 2000)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_workshop_stays_sound(seed, tmp_path):
    app = load_app(Level(LEVEL), Meddler(), overrides={"settings.seed": seed})
    app.tick(200)
    save_snapshot(app, tmp_path / "a.snapshot")
    other = App(GamePlugin(), Meddler())
    load_snapshot(other, tmp_path / "a.snapshot")
    for each in (app, other):
        each.tick(100)
    assert other.hash() == app.hash()
    children = app.world.query(Parent)
    assert len(children) > 3
    for child in children:
        link = child[Parent]
        assert link.entity[Transform].to_world(link.position) == pytest.approx(child[Transform].position)
    bodies = app.world.query(RigidBody)
    assert bodies[Transform].position[:, 1].min() > -0.3
    assert np.linalg.norm(bodies[RigidBody].velocity, axis=1).max() < 40
