"""A restored world goes on exactly as the saved one did, and nothing but the state decides the future."""

import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from polhode.ecs import App, ForceAccumulator, RigidBody, Transform
from polhode.game import Controls, InputScript, load_app, load_snapshot, save_snapshot
from polhode.geometry import Box, Capsule, Plane, Sphere
from polhode.levels import Level
from polhode.systems import Collider, ContactBegin, Joint, PhysicsPlugin, cast_ray, overlapping

SCENES = Path(__file__).parent / "scenes"
LEVEL, INPUTS = SCENES / "everything.yaml", SCENES / "everything.inputs.yaml"
SAVES = (0, 52, 170)  # at the start, in mid-impact and late
END = 200


def with_inputs(app):
    Controls.of(app).play(InputScript.read(INPUTS))
    return app


def history(app, between=None):
    """For each tick to the end: its hash, its events and its entities' ids."""
    world, seen = app.world, {}
    while world.tick < END:
        if between:
            between(app)
        app.tick()
        events = {kind.__name__: repr(world.events(kind)) for kind in world.storage.event_queue.published}
        seen[world.tick] = app.hash(), events, world.storage.slots.ids[: world.storage.slots.used].tolist()
    return seen


def assert_same(found, unbroken):
    assert found
    for tick, facts in found.items():
        assert facts == unbroken[tick], f"tick {tick}"


@pytest.fixture(scope="module")
def new_app(games):
    return lambda level=LEVEL, **options: with_inputs(load_app(level, games.Litter(), **options))


@pytest.fixture(scope="module")
def unbroken(new_app):
    return history(new_app())


@pytest.fixture(scope="module")
def saved(new_app, tmp_path_factory):
    """An app that was saved on its way, its history, and each snapshot with its file."""
    folder, snapshots = tmp_path_factory.mktemp("saves"), {}

    def save(app):
        if (tick := app.world.tick) in SAVES:
            save_snapshot(app, folder / str(tick))
            snapshots[tick] = app.snapshot(), folder / str(tick)

    app = new_app()
    return app, history(app, save), snapshots


def test_the_scene_has_what_it_is_meant_to(unbroken, saved):
    app, _, snapshots = saved
    kinds = {kind for _, events, _ in unbroken.values() for kind in events}
    assert kinds >= {"ContactBegin", "ContactEnd", "SensorEnter", "SensorExit", "JointBreak", "Burnt"}
    impacts = [
        tick for tick, (_, events, _) in unbroken.items() if "'ball'" in events.get("ContactBegin", "")
    ]
    assert any(SAVES[1] - 5 <= tick <= SAVES[1] for tick in impacts), impacts
    app.restore(snapshots[SAVES[2]][0])
    assert app.world["sleeper_0"][RigidBody].asleep
    assert app.world["motor"][Joint].angle > 2 * math.pi
    assert max(id >> 32 for id in unbroken[END][2]) > 1  # slots are used again


def test_saving_changes_nothing(unbroken, saved):
    assert_same(saved[1], unbroken)


@pytest.mark.parametrize("tick", SAVES)
def test_restoring_into_the_same_world(unbroken, saved, tick):
    app, _, snapshots = saved
    app.restore(snapshots[tick][0])
    assert app.hash() == snapshots[tick][0].hash
    assert_same(history(app), unbroken)


@pytest.mark.parametrize("tick", SAVES)
def test_restoring_into_a_world_with_another_history(unbroken, saved, new_app, tick):
    app = new_app(SCENES / "heap.yaml")
    for index in range(80):
        app.world.spawn(
            Transform((index, 0.4, 30)), RigidBody(), Collider(Sphere(0.5), layer=f"other {index % 3}")
        )
    app.tick(70)
    snapshot, file = saved[2][tick]
    app.restore(snapshot) if tick == SAVES[2] else load_snapshot(app, file)
    assert_same(history(app), unbroken)


RESUME = """
import json, sys
from polhode.ecs import App
from polhode.game import *
from replay_games import Litter
level, inputs, end, *files = sys.argv[1:]
hashes = []
for file in (*files, None):
    app = App(GamePlugin(), Litter()) if file else load_app(level, Litter())
    if file:
        load_snapshot(app, file)
    Controls.of(app).play(InputScript.read(inputs))
    hashes.append({app.tick() or app.world.tick: app.hash() for _ in range(int(end) - app.world.tick)})
print(json.dumps(hashes))
"""


def test_restoring_in_a_new_process_with_another_hash_seed(unbroken, saved):
    files = [saved[2][tick][1] for tick in reversed(SAVES)]
    run = subprocess.run(
        [sys.executable, "-c", RESUME, LEVEL, INPUTS, str(END), *files],
        cwd=SCENES.parent,
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    runs = json.loads(run.stdout)
    assert [len(hashes) for hashes in runs] == [END - tick for tick in (*reversed(SAVES), 0)]
    for hashes in runs:
        assert hashes == {tick: unbroken[int(tick)][0] for tick in hashes}


def test_threads_change_nothing(unbroken, new_app):
    assert_same(history(new_app(threads=3)), unbroken)


def test_the_order_of_keys_in_the_file_changes_nothing(unbroken, new_app):
    def reversed_keys(data):
        if isinstance(data, dict):
            return {key: reversed_keys(data[key]) for key in reversed(data)}
        return list(map(reversed_keys, data)) if isinstance(data, list) else data

    text = json.dumps(reversed_keys(yaml.safe_load(LEVEL.read_text())))
    assert_same(history(new_app(Level(text))), unbroken)


def test_the_order_in_which_components_are_added_changes_nothing():
    hashes = set()
    for order in ((0, 1, 2), (2, 1, 0), (1, 2, 0), (2, 0, 1)):
        for at_once in (True, False):
            app = App(PhysicsPlugin())
            app.world.spawn(Collider(Plane()))
            parts = (
                Transform((0, 1, 0), (0.1, 0.2, 0.3, 0.9)),
                RigidBody(velocity=(1, 0, 0), angular_velocity=(1, 2, 3)),
                Collider(Box((0.5, 0.25, 1)), density=8),
            )
            if at_once:
                app.world.spawn(*(parts[index] for index in order))
            else:
                entity = app.world.spawn()
                for index in order:
                    entity.add(parts[index])
            app.tick(40)
            hashes.add(app.hash())
    assert len(hashes) == 1


def test_looking_changes_nothing(unbroken, new_app):
    def look(app):
        app.advance(0.0)
        app.world.query(Transform)[Transform].interpolated(0.5)
        assert cast_ray(app.world, (0, 30, 0), (0, -1, 0))
        assert overlapping(app.world, Sphere(3), (0, 0, 0))

    assert_same(history(new_app(), look), unbroken)


def meddle(world, seed):
    """Random changes that depend only on the seed and the state."""
    chance = random.Random(f"{seed} {world.tick}")
    for _ in range(chance.choice((0, 0, 1, 2))):
        bodies, action = list(world.query(RigidBody)), chance.random()
        vector = [chance.uniform(-1, 1) for _ in range(3)]
        if action < 0.35 or not bodies:
            shape = chance.choice((Sphere(0.3), Box((0.6, 0.4, 0.5)), Capsule(0.2, 0.9)))
            collider = Collider(shape, density=20, sensor=action < 0.03)
            world.spawn(Transform((2 * vector[0], 0.8 + vector[1] / 2, 2 * vector[2])), RigidBody(), collider)
        elif action < 0.55:
            chance.choice(bodies).despawn()
        elif action < 0.75:
            chance.choice(bodies)[ForceAccumulator].apply(
                [50 * x for x in vector], at=(0, 0.1, 0), space="body"
            )
        elif action < 0.85:
            chance.choice(bodies)[RigidBody].apply_impulse(vector)
        elif action < 0.9:
            chance.choice(bodies)[Transform].position += (0, 0.5, 0)
        elif action < 0.95:
            chance.choice(bodies)[Collider].shape = Sphere(0.25)
        else:
            chance.choice(bodies)[RigidBody].kind = chance.choice(("dynamic", "kinematic"))


@pytest.mark.parametrize("seed", range(4))
def test_random_saves_and_restores_reach_the_unbroken_run(tmp_path, seed):
    def start():
        app = App(PhysicsPlugin())
        app.world.spawn(Collider(Plane()))
        meddle(app.world, seed)
        return app

    def step(app):
        app.tick()
        meddle(app.world, seed)  # so that saves also hold changes that no tick has taken in
        return app.hash()

    app = start()
    expected = [app.hash(), *(step(app) for _ in range(120))]
    apps, chance = [start(), app], random.Random(seed)
    app, saves = apps[0], [apps[0].snapshot()]
    while app.world.tick < 120:
        action = chance.random()
        if action < 0.2:
            saves.append(app.snapshot())
        elif action < 0.26:
            app = chance.choice(apps)
            app.restore(chance.choice(saves[-3:]))
        elif action < 0.3:
            save_snapshot(app, tmp_path / "save")
            app = chance.choice([*apps, App(PhysicsPlugin())])
            load_snapshot(app, tmp_path / "save")
        assert step(app) == expected[app.world.tick], f"tick {app.world.tick}"


def test_a_restored_state_can_be_saved_with_events_that_this_world_has_never_posted(tmp_path):
    first, second = App(PhysicsPlugin()), App(PhysicsPlugin())
    first.world.spawn(Collider(Plane()))
    first.world.spawn(Transform((0, 0.5, 0)), RigidBody(), Collider(Box(1)))
    first.tick()
    second.restore(first.snapshot())
    save_snapshot(second, tmp_path / "a.snapshot")
    load_snapshot(second, tmp_path / "a.snapshot")
    assert len(second.world.events(ContactBegin)) == 1 and second.hash() == first.hash()
