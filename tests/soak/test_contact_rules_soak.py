"""Groups, ignored pairs, sleep, switching off and edited contacts, changed at random from systems."""

import numpy as np
import pytest

from polhode.ecs import App, Plugin, RigidBody, Stage, Transform
from polhode.game import GamePlugin, load_app, load_snapshot, save_snapshot
from polhode.levels import Level, spawn_prefab
from polhode.systems import CollisionGroup, ContactBegin, Disabled, IgnoreCollision, edit_contacts

LEVEL = """
materials: {ice: {friction: 0.05, friction_mix: min}, rubber: {restitution: 0.6, restitution_mix: mean}}
prefabs:
  crate: {rigid_body: {asleep: true}, collider: {shape: box, size: 0.5, material: ice, layer: [a, b]}}
  ball:
    rigid_body: {}
    collider: [{shape: sphere, radius: 0.3}, {shape: box, size: 0.9, sensor: true, sees_sensors: true}]
  tray: {rigid_body: {}, collider: [{shape: box, size: [1, 0.2, 1], one_way: true}, {shape: box, size: 0.3}]}
entities:
  - {name: floor, collider: {shape: plane}}
  - transform: {position: [0, 1.5, 0]}
    collider: {shape: heightfield, heights: [[0, 0.2, 0], [0.1, 0, 0.1], [0, 0.2, 0]], size: 4, one_way: true,
               holes: [[1, 1]], materials: [ice, rubber], triangle_materials: [[0, 1], [1, 0]]}
"""


class Meddler(Plugin):
    def build(self, app):
        app.add_system(Stage.GAMEPLAY, meddle)
        app.add_system(Stage.COLLISION, edit)
        app.add_system(Stage.EVENTS, lambda world: meddle(world, 1))


def edit(world):
    with edit_contacts(world) as contacts:
        contacts.keep[((contacts.a + contacts.b) % 5 == 0) & ~contacts.involving(world["floor"])] = False
        contacts.friction[contacts.b % 3 == 0] *= 0.5


def meddle(world, turn=0):
    rng, things = np.random.default_rng([world.settings.seed, world.tick, turn]), list(world.query(RigidBody))
    action = rng.integers(24)
    if action < 3 or len(things) < 4:
        spawn_prefab(world, ["crate", "ball", "tray"][action % 3], rng.uniform((-2, 1, -2), (2, 4, 2)))
        return
    one, other = (things[k] for k in rng.choice(len(things), 2, replace=False))
    if action < 6:
        one.add([CollisionGroup(other), IgnoreCollision(other), Disabled()][action - 3])
    elif action < 9:
        one.remove(CollisionGroup, IgnoreCollision, Disabled)
    elif action == 9:
        one.despawn()
    elif action == 10:
        one[RigidBody].asleep = True
    elif action == 11:
        one[RigidBody].velocity = (0, 7, 0)


@pytest.mark.parametrize("seed", range(3))
def test_random_rules_stay_sound(seed, tmp_path):
    app, names = load_app(Level(LEVEL), Meddler(), overrides={"settings.seed": seed}), set()
    app.on(ContactBegin)(lambda hit: names.update((hit.material_a, hit.material_b)))
    for _ in range(2):
        app.tick(120)
        save_snapshot(app, tmp_path / "a.snapshot")
        other = App(GamePlugin(), Meddler())
        load_snapshot(other, tmp_path / "a.snapshot")
        for each in (app, other):
            each.tick(60)
        assert other.hash() == app.hash()
    bodies = app.world.query(RigidBody)
    assert names == {None, "ice", "rubber"} and bodies[Transform].position[:, 1].min() > -0.3
    assert np.linalg.norm(bodies[RigidBody].velocity, axis=1).max() < 30
